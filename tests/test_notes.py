"""The small model's reply to a message that comes with its own notes, with a scripted engine."""

import pytest
from standins.engine import UNKNOWN, judged, reasoned

from shared.llm import MODEL, client, system, user
from shared.llm.embedded import pleasantries
from shared.llm.embedded.answers import DONT_KNOW
from shared.llm.embedded.notes import notes_in
from shared.llm.embedded.subjects import QUESTION_BACK

BRIEF = "Use the notes, or say I don't know. Be brief."
FILLER = "\n\n".join(f"# Aisle {number}\nTins fill it." for number in range(100, 150))
LONG = f"# Hours\nWe open at 9.\n\n{FILLER}\n\n{BRIEF}"
HOURS, CANCELLED = "[hours] Hours: We open at 9.", "The shop: A-1 is cancelled."
WHEN = "When do you open?"


def reply_to(message, *notes, instructions=BRIEF):
    asked = "\n".join(["Notes:", *notes, "", f"Message: {message}"])
    messages = [system(instructions), user(asked)]
    return client.chat.completions.create(model=MODEL, messages=messages).choices[0].message.content


@pytest.mark.parametrize(
    ("message", "instructions"), [(WHEN, "Translate this."), (f"Hi\n\nMessage: {WHEN}", BRIEF)]
)
def test_a_reply_that_is_not_confined_to_its_notes_is_the_models_own(
    fake_engine, message, instructions
):
    fake_engine("At midnight.")
    assert reply_to(message, HOURS, instructions=instructions) == "At midnight."


@pytest.mark.parametrize(
    ("script", "reply"),
    [
        ([UNKNOWN], DONT_KNOW),
        ([*judged("We open at 9"), "We open at 9 on Sundays."], "We open at 9."),
    ],
)
def test_a_reply_does_not_settle_what_the_notes_never_mention(fake_engine, script, reply):
    fake_engine(*script)
    assert reply_to("Open on Sundays?", HOURS) == reply


@pytest.mark.parametrize("message", [WHEN, "can i come early", "does the shop open early"])
def test_a_doubtful_question_gets_a_second_look_with_or_without_its_mark(fake_engine, message):
    fake_engine(*reasoned('The text says "We open at 9." So yes.'), "At 9.")
    assert reply_to(message, HOURS) == "At 9."


@pytest.mark.parametrize(
    "message", ["My kettle leaks.", "Does not open", "Will do, at 9", "I did what you said."]
)
def test_a_statement_gets_no_second_look(fake_engine, message):
    fake_engine(*reasoned('The text says "We open at 9." So yes.'), "At 9.")
    assert reply_to(message, HOURS) == DONT_KNOW


@pytest.mark.parametrize(
    "draft",
    [
        "A-1 is cancelled, and the courier knows.",
        "A-1 is cancelled. I'll ring you.",
        "A-1 is cancelled. However, I can ring you.",
        "A-1 is cancelled. We refunded it.",
        "A-1 is for you.",
    ],
)
def test_a_report_says_neither_more_nor_less_than_was_done(fake_engine, draft):
    engine = fake_engine(draft)
    assert reply_to("Cancel A-1. Warn the courier.", HOURS, CANCELLED) == "A-1 is cancelled."
    assert HOURS not in engine.prompts[0].turns[-1][1]


@pytest.mark.parametrize("plea", ["Could you cancel A-1?", "can i have A-1 cancelled"])
def test_a_plea_beside_a_deed_gets_no_advice(fake_engine, plea):
    fake_engine("I've cancelled A-1.")
    assert reply_to(plea, HOURS, CANCELLED) == "I've cancelled A-1."


def test_a_question_beside_a_deed_is_answered_by_itself(fake_engine):
    fake_engine(*judged("We open at 9"), "We open at 9.")
    assert reply_to(f"Cancel A-1. {WHEN}", HOURS, CANCELLED) == "A-1 is cancelled. We open at 9."


@pytest.mark.parametrize("instructions", [BRIEF, LONG])
@pytest.mark.parametrize(("message", "chance"), [("Ta!", 0.9), ("Don't cancel it yet.", 0.4)])
def test_a_message_that_wants_nothing_is_not_told_i_dont_know(
    fake_engine, instructions, message, chance
):
    fake_engine().chances_of_none["Needs:"] = chance
    assert reply_to(message, HOURS, instructions=instructions) == pleasantries.REPLY


def test_an_order_after_a_dont_is_not_thanked_for(fake_engine):
    fake_engine(UNKNOWN).chances_of_none["Needs:"] = 0.1
    assert reply_to("I don't want it, cancel it.", HOURS) == DONT_KNOW


@pytest.mark.parametrize("line", ["The limit: 5 a day.", "Step 2: Gold plan, or higher."])
def test_a_line_of_an_article_is_neither_a_deed_nor_a_record(line):
    article, record = f"[a] Limits:\n{line}\nAsk for more.", "Account kim: Gold plan, active."
    notes = notes_in(f"Notes:\n{article}\n{record}\n{CANCELLED}\n\nMessage: Hi")
    assert notes == (article, [record], ["A-1 is cancelled."], "Hi")


def test_a_vague_message_is_asked_about(fake_engine):
    fake_engine(UNKNOWN).chances_of_none["About:"] = 0.9
    assert reply_to("It broke.", HOURS) == QUESTION_BACK


@pytest.mark.parametrize(
    ("script", "reply"),
    [
        (["We open at 9 daily.", *judged("We open at 9")], "We open at 9 daily."),
        (["We open at 7.", *judged("We open at 9")], "We open at 9."),
        (["We open at 7.", UNKNOWN], DONT_KNOW),
    ],
)
def test_a_draft_from_long_instructions_is_held_to_the_part_that_it_drew_on(
    fake_engine, script, reply
):
    engine = fake_engine(*script)
    assert reply_to(f"{WHEN}\n\nBe brief.", instructions=LONG) == reply
    judged_on = engine.prompts[1].turns[-1][1]
    assert "We open at 9." in judged_on and judged_on.count("Tins") <= 2
    assert judged_on.endswith(f"Question: {WHEN}")


@pytest.mark.parametrize(
    ("others", "reply"),
    [([], "Your account is active."), (["Account jo: Gold plan, locked."], DONT_KNOW)],
)
def test_their_standing_is_not_read_from_anothers_record(fake_engine, others, reply):
    fake_engine("I don't know.")
    records = ["Account kim: Gold plan, active.", *others]
    assert reply_to("Is my account locked?", *records, instructions=LONG) == reply


def test_of_two_invoices_the_one_that_the_draft_drew_on_is_quoted(fake_engine):
    old, new = "Bill 11 for kim: $5, paid.", "Bill 12 for kim: $6, paid."
    fake_engine("Your newest is 12, for $6.", *judged(old))
    records = ["Account kim: Gold plan, active.", old, new]
    assert reply_to("What is my newest bill?", *records, instructions=LONG) == new


@pytest.mark.parametrize(
    ("message", "reply"), [("Keep it open for me.", DONT_KNOW), (WHEN, "We open at 9.")]
)
def test_a_section_that_the_draft_ignored_may_answer_only_a_question(fake_engine, message, reply):
    fake_engine("Your parcel is safe.", *judged("We open at 9"))
    assert reply_to(message, instructions=LONG) == reply


@pytest.mark.parametrize(
    ("second_look", "reply"),
    [
        ([*judged("We open at 9"), "0.000", "At 9."], "At 9."),
        ([*judged("We shut at 5"), "0.010", "At 5."], "At 5."),
        ([*judged("We open at 9"), "0.200"], DONT_KNOW),
        ([UNKNOWN], DONT_KNOW),
    ],
)
def test_a_choice_against_the_searchs_order_is_made_again_with_the_best_passage_last(
    fake_engine, second_look, reply
):
    engine, best = fake_engine(*judged("We open at 9"), *second_look), "[cafe] Shut: We shut at 5."
    assert reply_to(WHEN, best, HOURS) == reply
    assert f"{HOURS}\n{best}" in engine.prompts[2].turns[-1][1] and not engine.script


@pytest.mark.parametrize(
    ("question", "second_look", "reply"),
    [
        (WHEN, [], "At 9."),
        ("How early are the doors unlocked?", ["0.010"], "At 9."),
        ("How early is breakfast?", ["0.200"], DONT_KNOW),
    ],
)
def test_the_best_passage_is_judged_alone_only_if_it_lacks_the_questions_words(
    fake_engine, question, second_look, reply
):
    fake_engine(*judged("We open at 9"), *second_look, "At 9.")
    assert reply_to(question, HOURS, "[cafe] Closing: We shut at 5.") == reply


@pytest.mark.parametrize(
    ("fact", "draft"),
    [
        ("We do not take cheques.", "We take cheques."),
        ("We take cheques.", "We can't take cheques."),
        ("Ring the bell.", "Payment is automatic."),
    ],
)
def test_a_draft_may_not_reverse_a_fact_or_make_one_from_a_heading(fake_engine, fact, draft):
    fake_engine(*judged(fact), draft)
    assert reply_to("How do I pay?", f"[payment] Payment: {fact}") == fact


def test_a_draft_may_leave_out_a_denial_on_another_matter(fake_engine):
    fake_engine(*judged("We open at 9"), "We open at 9.")
    assert reply_to(WHEN, "[hours] Hours: We open at 9, and never close early.") == "We open at 9."


@pytest.mark.parametrize(
    ("written", "reply"), [("Hours: We open at 9", "At 9."), ("We open at 9 on Sunday", DONT_KNOW)]
)
def test_an_answer_of_its_own_is_not_taken_for_a_copy(fake_engine, written, reply):
    fake_engine(*judged(written), "At 9.")
    notes = [HOURS, "[post] Post: None comes on Sunday."]
    assert reply_to("Give me your hours for Sunday.", *notes) == reply
