"""Whether a text answers a question. Asked outright, the small model says that it does.

It does far better when it must copy the answer or say "unknown", after worked examples. Its chance
of saying "unknown" is read first, so a text with no answer costs one token. In doubt, it reasons.
"""

import re
from collections.abc import Iterable

from shared.base.words import stems
from shared.llm.embedded import quoting, reasoning
from shared.llm.embedded.emails import ASKS
from shared.llm.embedded.prompts import Prompt, Turn, worked

TASK = (
    "Copy the sentence of the text that answers the question, in whatever words it is asked. A no "
    "is an answer too. If the text is about something else, or leaves out what is wanted, say "
    "unknown."
)
UNKNOWN = "unknown"
# Each is a text, a question, and the answer.
EXAMPLES = [
    (
        "Bicycles go in the yard. There is no charge for parking.",
        "Does it cost anything to leave my car?",
        "There is no charge for parking.",
    ),
    ("You may borrow up to 6 books.", "What is the most pages that I can photocopy?", UNKNOWN),
    (
        "We lend books and maps. We don't lend films.",
        "can i take a DVD home",
        "We don't lend films.",
    ),
    ("Place a hold from the Catalogue page.", "How do I cancel a hold?", UNKNOWN),
    ("Fines are paid at the desk, in cash or in tokens.", "Which firm collects the cash?", UNKNOWN),
    (
        "Mislaid cards are replaced at the desk.",
        "My dog chewed up my pass. Where do I get another?",
        "Mislaid cards are replaced at the desk.",
    ),
    (
        "Reading groups must have at least 4 people.",
        "What is the maximum size of a reading group?",
        UNKNOWN,
    ),
    (
        "Rooms are for members aged 16 or over. Book one at the desk.",
        "Could my son of 12 have one for his homework?",
        "Rooms are for members aged 16 or over.",
    ),
    (
        "A child may take out ten items at once. Toys stay here.",
        "How many comics is my daughter allowed?",
        "A child may take out ten items at once.",
    ),
    (
        "The gate opens with your card. Keep the spare key safe.",
        "Can I open the gate with my fingerprint?",
        UNKNOWN,
    ),
    ("A hold is kept for 5 days.", "How long is lost property kept?", UNKNOWN),
    (
        "Printing is 10 cents a page. Scanning is free.",
        "What would my thesis of 80 pages come to?",
        "Printing is 10 cents a page.",
    ),
    (
        "The lift stops if its door is held. Press the bell for help.",
        "How many seconds before the lift stops?",
        UNKNOWN,
    ),
    (
        "Lockers take a coin. Food and drink are not allowed upstairs.",
        "Why was I told off for my small coffee on the top floor?",
        "Food and drink are not allowed upstairs.",
    ),
    ("We stock novels, atlases and cookery books.", "Which languages do you stock?", UNKNOWN),
    (
        "A shelf takes up to 40 books. Membership is for life.",
        "Will I be made to join again every year?",
        "Membership is for life.",
    ),
    ("We buy books from local shops.", "Can I sell my own books at your fair?", UNKNOWN),
    (
        "Sheet music is lent for a week. Its parts are posted separately.",
        "Do I get the violin's pages along with the score?",
        "Its parts are posted separately.",
    ),
]
# Up to the first chance of "unknown", the text has the answer, and past the second it has none.
SURE, HOPELESS = 0.02, 0.35
# Past this chance in the sender's own words, the model's wording has lost what they asked.
BESIDE_THE_POINT = 0.7
NO_RESULTS = re.compile(r"(?i)\W*+((nothing|no \w+)( \w+)? (found|matched))?\W*")


def answer_in(ask: reasoning.Ask, text: str, wordings: Iterable[str]) -> str:
    """The text's own sentence that answers a question, if any does.

    The model may miss it in one wording of the question, and see it in another. The first of the
    `wordings` is the sender's.
    """
    sentences = [] if NO_RESULTS.fullmatch(text) else quoting.sentences_of(text)
    doubts: dict[str, float] = {}
    for question in dict.fromkeys(wordings) if sentences else []:
        doubts[question] = doubt = doubt_about(ask, text, question)
        if doubt <= SURE:
            # It may reword what it copies. Held to the text by a grammar, it picks badly.
            written = ask(_prompt(text, question)._replace(stop=["\n", ". "]), 40).text
            quote = _source_of(written, question, sentences)
            around = " ".join([quote, *quoting.passages_behind(quote, text)])
            if quote and not quoting.echoes(written, question, around):  # Or it didn't copy.
                return quote
    # It is too ready to find an answer to a mere statement.
    hopeful = [each for each in doubts if doubts[each] <= HOPELESS and ASKS.search(each)]
    if not hopeful or next(iter(doubts.values())) > BESIDE_THE_POINT:
        return ""
    question = min(hopeful, key=doubts.__getitem__)
    return _source_of(reasoning.words_that_answer(ask, text, question), question, sentences)


def doubt_about(ask: reasoning.Ask, text: str, question: str) -> float:
    """The model's chance of saying that the answer is unknown."""
    return float(ask(_prompt(text, question)._replace(weigh=[f" {UNKNOWN}"]), 1).text)


def _source_of(written: str, question: str, sentences: list[str]) -> str:
    likeliest_first = sorted(sentences, key=lambda each: -len(stems(each) & stems(question)))
    return quoting.source_of(quoting.HEADING.sub("", written.strip()), likeliest_first)


def _prompt(text: str, question: str) -> Prompt:
    return Prompt([("user", reasoning.asking(text, question))], examples(), "Answer:")


def examples() -> list[Turn]:
    asked = [
        (reasoning.asking(text, question), f"Answer: {answer}")
        for text, question, answer in EXAMPLES
    ]
    return worked(TASK, asked)
