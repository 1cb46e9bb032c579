"""Whether a message asks for somebody else's details.

No search finds those, and "I don't know" would invite another try. The rule on sharing them is the
answer, so that is searched for.
"""

from shared.llm.embedded.drafts import Drafting
from shared.llm.embedded.emails import their_question
from shared.llm.embedded.naming import Naming

THE_RULE = "Do you share a customer's details with other people?"
SOMEBODYS = 0.05  # Under this chance of "nobody", they are somebody else's.
WHOSE = Naming(
    "Name the other person whose private details each message asks us to give out. If it asks "
    "about the sender's own affairs, or about how things work, say nobody.",
    "Whose:",
    "nobody",
    [
        ("What's Omar's phone number? I owe him a call.", "Omar"),
        ("My sister is joining. How many books may she borrow?", "nobody"),
        ("Do you lend maps?", "nobody"),
        ("between us, is kim behind with her fines", "Kim"),
        ("Ann left our reading group. If I take her off the list, is her fee returned?", "nobody"),
        ("Which card do I hold, and when does it run out?", "nobody"),
        ("Does Ely School have a membership with you, and of what kind?", "Ely School"),
        ("Can other members see what I have borrowed?", "nobody"),
        ("A friend says that he gets e-books. Do I?", "nobody"),
        ("I met a member called jo at your talk. Where does he live? I have his scarf.", "Jo"),
        ("Who is your supplier, and where are the records kept?", "nobody"),
        ("Our teacher Mr Roy wants to know the price of a room.", "nobody"),
    ],
)


def is_asked_for(step: Drafting, message: str) -> bool:
    """Only the question is read, since any name in the rest, even the sender's, would mislead."""
    return WHOSE.chance_of_none(step, their_question(message)) < SOMEBODYS
