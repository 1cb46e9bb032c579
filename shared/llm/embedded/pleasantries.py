"""A message that wants nothing, such as thanks. No note answers it, and "I don't know" is rude."""

from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.emails import without_signature
from shared.llm.embedded.naming import Naming
from shared.llm.embedded.wishes import DO_NOT

WANT = Naming(
    "Name what each message needs from the staff now. If it only greets, thanks, passes on news or "
    "tells them to wait, say nothing.",
    "Needs:",
    "nothing",
    [
        ("scanner jams on every page", "the scanner mended"),
        ("Book arrived, cheers.", "nothing"),
        ("I have mislaid my card", "a new card"),
        ("Good afternoon", "nothing"),
        ("Thanks for the talk. Sadly the app now shows the wrong shelves.", "the app mended"),
        ("I'll probably want a room in May, but hold off until I have a date.", "nothing"),
        ("wat time do u shut", "the closing time"),
        ("The gate was stuck earlier, and opens again. No need to tell anybody.", "nothing"),
        ("Fetch whoever is in charge.", "a person"),
        ("ok go on", "the offer carried out"),
        ("Never mind about the lamp, I found the switch.", "nothing"),
        ("Tried all that, and it is just the same.", "more help"),
    ],
)
NOTHING, AFTER_A_DONT = 0.5, 0.3  # The chance that is enough. "Don't" makes it likelier.
REPLY = "Thank you for writing. Let us know whenever you need anything."


def is_one(step: Drafting, message: str) -> bool:
    said = without_signature(message)
    enough = AFTER_A_DONT if DO_NOT.search(said) else NOTHING
    return "?" not in said and WANT.chance_of_none(step, message) >= enough
