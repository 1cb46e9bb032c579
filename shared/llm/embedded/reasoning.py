"""A second look at whether a text answers a question, in which the model reasons aloud.

Asked only to copy, it misses an answer that must be inferred, such as a no that follows from a
limit. Reasoning finds most of those, but takes several seconds, so it is for doubtful cases.
"""

import re
from collections.abc import Callable

from shared.llm.embedded.prompts import Prompt, Text, Turn, worked

TASK = (
    "Think about whether the text answers the question, in whatever words it is asked. An answer "
    "may follow from a limit, a list or a rule, and a no is an answer too. If the text is about a "
    "different thing, or does not mention what is wanted, the answer is unknown."
)
BEGUN, VERDICT = "They want to know", "\nAnswer:"
# Each is a text, a question, and the reasoning. The answer is known where that has a quote.
EXAMPLES = [
    (
        "Parking: Bicycles go in the yard. There is no charge for parking.",
        "Does it cost anything to leave my car?",
        'if parking costs money. The text says "There is no charge for parking." So it is free.',
    ),
    (
        "Loans: You may borrow up to 6 books.",
        "What is the most pages that I can photocopy?",
        "the limit on photocopies. The text gives a limit on borrowed books, which is a different"
        " thing. It does not mention photocopies.",
    ),
    (
        "Stock: We lend books and maps. We don't lend films.",
        "can i take a DVD home",
        'if DVDs are lent. The text says "We don\'t lend films." A DVD is a film, so no.',
    ),
    (
        "Holds: Place a hold from the Catalogue page.",
        "How do I cancel a hold?",
        "how to cancel a hold. The text tells how to place one. It does not mention cancelling.",
    ),
    (
        "Cards: Mislaid cards are replaced at the desk. Bring some ID.",
        "My dog chewed up my pass. Where do I get another?",
        'where to get a new pass. The text says "Mislaid cards are replaced at the desk." A pass '
        "is a card, so at the desk.",
    ),
    (
        "Groups: Reading groups must have at least 4 people.",
        "What is the maximum size of a reading group?",
        "the maximum size of a group. The text gives the minimum, which is a different thing. It "
        "does not mention a maximum.",
    ),
    (
        "Rooms: Rooms are for members aged 16 or over. Book one at the desk.",
        "Could my son of 12 have one for his homework?",
        'if a child of 12 may have a room. The text says "Rooms are for members aged 16 or over."'
        " 12 is under 16, so no.",
    ),
    (
        "Holds: A book on hold is kept for 5 days.",
        "I left my scarf there on Monday. How long will you keep it?",
        "how long a lost scarf is kept. The text is about books on hold, which is a different "
        "thing. It does not mention lost property.",
    ),
    (
        "Printing: Printing is 10 cents a page. Scanning is free.",
        "What would my thesis of 80 pages come to?",
        'the price of printing 80 pages. The text says "Printing is 10 cents a page." So it '
        "follows from that.",
    ),
    (
        "Fines: Fines are paid at the desk. Ask there for a receipt.",
        "Do fines go up after a month?",
        "if fines increase. The text tells where fines are paid. It does not mention an increase.",
    ),
    (
        "Joining: Membership is for life. A shelf takes up to 40 books.",
        "Will I be made to join again every year?",
        'if membership must be renewed. The text says "Membership is for life." So no.',
    ),
    (
        "Lift: The lift stops if its door is held. Press the bell for help.",
        "How many seconds before the lift stops?",
        "the number of seconds. The text tells why the lift stops. It does not mention a time.",
    ),
    (
        "Talks: Tickets are free. A ticket admits one person, and is good for one evening.",
        "I went on Tuesday. Will the same stub get me in on Friday?",
        'if a ticket can be used again. The text says "A ticket admits one person, and is good '
        'for one evening." So no.',
    ),
    (
        "Hours: We open at 9.\nHelp: A librarian answers letters within a week.",
        "When does the cafe start serving lunch?",
        "when the cafe serves lunch. The text gives the library's hours, which is a different "
        "thing. It does not mention the cafe.",
    ),
]
CITED = re.compile(r'The text \w+ "?(.+?)(?:"|\. |\.?$)')
NOT_THERE = "does not mention"  # Having said so, it may still guess at an answer.
SOURCE = re.compile(r"(?m)^\[\S+\] ")
LONGEST = 110  # Tokens of reasoning.
DOUBT = 0.4  # Up to this chance of "unknown" after the reasoning, the text has the answer.

Ask = Callable[[Prompt, int], Text]


def words_that_answer(ask: Ask, text: str, question: str) -> str:
    """What the model cites as the answer. It is empty if it finds none."""
    prompt = Prompt([("user", asking(SOURCE.sub("", text), question))], examples(), BEGUN)
    thought = ask(prompt._replace(stop=["\n"]), LONGEST).text
    if not (cited := CITED.search(thought)) or NOT_THERE in thought:
        return ""
    verdict = prompt._replace(begun=BEGUN + thought + VERDICT, weigh=[" unknown"])
    return cited[1] if float(ask(verdict, 1).text) <= DOUBT else ""


def asking(text: str, question: str) -> str:
    return f"Text: {text}\nQuestion: {question}"


def examples() -> list[Turn]:
    asked = []
    for text, question, thought in EXAMPLES:
        answer = "known" if '"' in thought else "unknown"
        asked.append((asking(text, question), f"{BEGUN} {thought}{VERDICT} {answer}"))
    return worked(TASK, asked)
