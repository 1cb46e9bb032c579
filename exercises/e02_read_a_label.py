"""Exercise 2: read a label.

With no schema to hold it, a model answers "payment.", or "That would be **Payment**". Return the
one label that the answer names, spelt as in `labels`. If it names none or several, return "Other".

    pytest exercises -k e02
"""


def label_in(answer: str, labels: list[str]) -> str:
    return answer
