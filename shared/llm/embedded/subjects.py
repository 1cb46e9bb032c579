"""Whether a short message says what it is about.

Asked to list what "it happened again" wants, the small model makes up a fault and reports it. It
does far better when naming the subject is its only task.
"""

import re

from shared.base.words import stems
from shared.llm.embedded import tool_kinds
from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.emails import ASKS, offer_agreed_to, without_signature
from shared.llm.embedded.misreadings import WANTS_A_PERSON, is_unlike_its_examples
from shared.llm.embedded.naming import Naming
from shared.llm.embedded.quoting import SENTENCE_END
from shared.llm.embedded.wishes import A_HUMAN, NO_TOOL, PROBLEM, QUESTION, REQUEST, UNCLEAR, Wish
from shared.llm.wire import Json

TASK = (
    "Name the particular thing that each message is about. If staff would have to write back to "
    "ask what is meant, say unknown."
)
EXAMPLES = [
    ("scanner dead", "the scanner"),
    ("Still the same as last week, very annoying.", "unknown"),
    ("Is there a cafe?", "a cafe"),
    ("We have run into a difficulty and would welcome your advice.", "unknown"),
    ("MANAGER. NOW.", "speaking to a person"),
    ("It says E77 again", "the code E77"),
    ("I pressed it twice and it just sits there", "unknown"),
    ("Is my membership frozen?", "their membership's status"),
    ("I have a query regarding my membership.", "unknown"),
    ("e-books take an age to opn", "the e-books' speed"),
    ("The total looks different from what I thought", "unknown"),
    ("It won't let me in", "signing in"),
    ("heard anything yet?", "unknown"),
    ("fees", "the fees"),
    ("Kindly deal with the attached by Friday.\nAnn Roy\nHistory Department", "unknown"),
    ("Fetch whoever is in charge today", "speaking to a person"),
    ("my son gets that error too", "unknown"),
    ("Your staff were rude and I want to complain.", "a complaint about staff"),
    ("It vanished overnight, and so did the other one", "unknown"),
    ("renew buton is greyed out", "the renew button"),
]
SUBJECT = Naming(TASK, "About:", "unknown", EXAMPLES)
ABOUT_THEMSELVES = re.compile(r"(?i)(do|did|am|are|have) (I|we)\b(?!.*\b(it|that|this)\b)")
# With no subject to go on, the model would ask about one from its examples.
QUESTION_BACK = "Could you tell me more? What do you need, or what has gone wrong?"
LONGEST = 120  # Characters. A longer message nearly always has a subject.
# The chance of "unknown" from which the sender is asked. A needless search does the least harm.
UNSAID = {UNCLEAR: 0.5, PROBLEM: 0.5, REQUEST: 0.6, QUESTION: 0.7}


def is_unsaid(step: Drafting, message: str, kind: str = PROBLEM) -> bool:
    if kind == QUESTION and not ASKS.search(message):
        kind = PROBLEM  # The question is the model's own guess at what they mean.
    return SUBJECT.chance_of_none(step, message) >= UNSAID[kind]


def is_a_long_question(message: str) -> bool:
    said = without_signature(message)
    return len(said) > LONGEST and "?" in said


def is_in_doubt(message: str, found: list[Wish], tools: list[Json]) -> bool:
    """A report or a search can be made of anything. Another tool, if it fits, shows the subject."""
    said = without_signature(message)
    if len(found) != 1 or len(said) > LONGEST or offer_agreed_to(message):
        return False
    [wish] = found
    if (wish.kind == REQUEST and A_HUMAN.search(said)) or WANTS_A_PERSON.fullmatch(wish.text):
        return False  # That person can ask what it is about.
    asked = [each for each in SENTENCE_END.split(said) if "?" in each]
    is_specific = any(len(stems(each)) > 2 or ABOUT_THEMSELVES.match(each) for each in asked)
    is_a_full_question = wish.kind == QUESTION and is_specific
    if wish.kind not in UNSAID or is_a_full_question:
        return False
    general = [NO_TOOL, *tool_kinds.those_that(tool_kinds.for_the_gist, tools)]
    return wish.tool in general or is_unlike_its_examples(said, wish.tool, tools)
