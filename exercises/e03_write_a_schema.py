"""Exercise 3: write a schema.

Describe `change_plan` to a model. It needs a `username` and a `plan` (Basic, Premium or
Enterprise), may have a whole number of `seats` from 1 up, and takes nothing else.

    pytest exercises -k e03
"""

SCHEMA = {
    "type": "function",
    "function": {"name": "change_plan", "description": "", "parameters": {"type": "object"}},
}
