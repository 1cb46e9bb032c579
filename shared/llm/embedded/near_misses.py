"""Whether a sentence answers this question, or one that is only like it.

The small model copies how long a delivery takes for how late one may order, and stands by it when
asked. Yet it describes each of them well, and with only the two descriptions it sees the gap.
"""

from shared.llm.embedded.prompts import Ask, Prompt, Turn, worked

DESCRIBE = "Say what the question wants to know, and what the text tells."
# Each is a question, a text, and what the one wants and the other tells.
DESCRIBED = [
    (
        "Does it cost anything to leave my car?",
        "Getting here: There is no charge for parking.",
        "the price of parking. Tells: the price of parking.",
    ),
    (
        "How long is lost property kept?",
        "Holds: A hold is kept for 5 days.",
        "how long lost property is kept. Tells: how long a hold is kept.",
    ),
    (
        "can i take a DVD home",
        "Our stock: We don't lend films.",
        "whether films are lent. Tells: whether films are lent.",
    ),
    (
        "What is the maximum size of a reading group?",
        "Groups: Reading groups must have at least 4 people.",
        "the largest size of a group. Tells: the smallest size of a group.",
    ),
    (
        "My dog chewed up my pass. Where do I get another?",
        "Lost cards: They are replaced at the desk.",
        "where a card is replaced. Tells: where a card is replaced.",
    ),
    (
        "Could my son of 12 have one for his homework?",
        "Rooms: Rooms are for members aged 16 or over.",
        "the age limit for rooms. Tells: the age limit for rooms.",
    ),
    (
        "How do I cancel a hold?",
        "Placing a hold: Place a hold from the Catalogue page.",
        "how to cancel a hold. Tells: how to place a hold.",
    ),
    (
        "What would my thesis of 80 pages come to?",
        "Printing: Printing is 10 cents a page.",
        "the price of printing. Tells: the price of printing.",
    ),
    (
        "How soon must I pay a fine?",
        "Fines: Fines are paid at the desk, in cash or in tokens.",
        "when a fine is due. Tells: where a fine is paid.",
    ),
    (
        "Will I be made to join again every year?",
        "Joining: Membership is for life.",
        "how long membership lasts. Tells: how long membership lasts.",
    ),
    (
        "Until what time may I order for the van?",
        "Deliveries: The van brings your books within 2 days of an order.",
        "the last time to order. Tells: how long delivery takes.",
    ),
    (
        "Why was I told off for my small coffee on the top floor?",
        "Upstairs: Food and drink are not allowed upstairs.",
        "the rule on drinks upstairs. Tells: the rule on drinks upstairs.",
    ),
]
COMPARE = "Would a page on the second subject tell a reader the first? Say yes or no."
COMPARED = [
    ("the price of parking", "that parking is free", "yes"),
    ("how long lost property is kept", "how long a hold is kept", "no"),
    ("whether films are lent", "what is lent", "yes"),
    ("the largest size of a group", "the smallest size of a group", "no"),
    ("who may book a room", "the age limit for rooms", "yes"),
    ("how to cancel a hold", "how to place a hold", "no"),
    ("when a fine is due", "where a fine is paid", "no"),
    ("the number of comics allowed", "the number of items a child may take", "yes"),
    ("the last time to order", "how long delivery takes", "no"),
    ("whether dogs may come in", "the rules on pets", "yes"),
    ("the history of the building", "the opening hours", "no"),
    ("where to renew a loan", "how to renew a loan", "yes"),
]
ENOUGH = 0.2  # The chance of "yes" under which the sentence answers another question.


def is_one(ask: Ask, question: str, sentence: str) -> bool:
    describing, comparing = examples()
    turn = ("user", f"Question: {question}\nText: {sentence}")
    described = ask(Prompt([turn], describing, "Wants:", stop=["\n"]), 60).text
    wants, _, tells = described.strip(" .").partition(". Tells: ")
    if not tells or wants == tells:
        return False
    turn = ("user", f"Wanted: {wants}\nPage: {tells}")
    return float(ask(Prompt([turn], comparing, "Covers it:", weigh=[" yes"]), 1).text) < ENOUGH


def examples() -> tuple[list[Turn], list[Turn]]:
    described = [(f"Question: {q}\nText: {text}", f"Wants: {both}") for q, text, both in DESCRIBED]
    compared = [(f"Wanted: {a}\nPage: {b}", f"Covers it: {so}") for a, b, so in COMPARED]
    return worked(DESCRIBE, described), worked(COMPARE, compared)
