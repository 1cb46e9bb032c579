"""Exercise 4: validate a call.

`arguments` is the text that a model wrote for add_seats(count). Return the count if the text is a
JSON object with exactly that field, a whole number from 1 to 50. Otherwise return None.

    pytest exercises -k e04
"""

import json


def seats_asked_for(arguments: str) -> int | None:
    return json.loads(arguments)["count"]
