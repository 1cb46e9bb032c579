"""The adapter on a person's message to an instructed assistant, with a scripted engine."""

import copy
import json
import re

import pytest
from standins.engine import fills, judged, planned, writes
from standins.requests import SHOP, after, ask, calls, tool

from ladder.scoring import cases
from shared.kb.embedder import embed
from shared.llm import system, user
from shared.llm.embedded import (
    adapter,
    conditions,
    misreadings,
    remarks,
    subjects,
    third_parties,
    wish_examples,
    wishes,
)
from shared.llm.embedded.progress import progress_in
from shared.llm.embedded.replies import LEFT_ALONE
from stages.s03_tool_schemas import SCHEMAS

SHOPKEEPER = system("You run a shop for ZEBRA.")
SEARCH = tool("search_help", "query", query={"type": "string"})
REPORT = tool("open_case", "issue", issue={"type": "string"})
UNLIKELY = "0.000"
COVERED = judged("We open at 9")


def test_each_wish_gets_its_call_and_a_question_is_the_query(fake_engine):
    listed = "orders: Cancel A-1. -> cancel\nasks: Do you ship to Peru? -> none"
    fake_engine(listed, fills(order_id="A-1"))
    made = calls(ask(SHOPKEEPER, user("cancel A-1. ship to pru?"), tools=[*SHOP, SEARCH]))
    assert made == [
        ("cancel", {"order_id": "A-1"}),
        ("search_help", {"query": "Do you ship to Peru?"}),
    ]


def test_the_callers_instructions_and_tools_reach_the_sorting_but_not_the_disk(fake_engine):
    engine = fake_engine("thanks: Hello.", "Hello!")
    ask(SHOPKEEPER, user("Hello"))
    briefing = engine.prompts[0].turns[0][1]
    assert "ZEBRA" in briefing and "cancel:" in briefing
    assert "ZEBRA" not in json.dumps([prompt.constant for prompt in engine.prompts])


def test_only_the_courses_own_tools_get_its_examples():
    ours = [schema["function"] for schema in SCHEMAS]
    assert "-> reset_password" in str(wishes.examples(ours))
    theirs = str(wishes.examples([each["function"] for each in SHOP] + ours[:1]))
    assert not re.search("(?i)password|invoice|ticket", theirs)


def test_tools_that_need_only_a_user_get_no_plan(fake_engine):
    plan = planned('search_help(query="hours")', "read_article(article_id=a)")
    engine = fake_engine("asks: When do you open? -> none", plan)
    tools = [SEARCH, tool("read_article", "article_id"), tool("get_bill", "username")]
    answer = ask(SHOPKEEPER, user("When do you open?"), tools=tools)
    assert calls(answer) == [("search_help", {"query": "When do you open?"})]
    assert engine.script == [plan]


@pytest.mark.parametrize(
    ("found", "script", "made"),
    [
        ("[hours] Hours: We open at 9.", [*COVERED, "At 9."], []),
        ('[{"id": "h-1"}]', [fills(article_id="h-1")], [("read_article", {"article_id": "h-1"})]),
    ],
)
def test_an_article_is_read_only_if_the_search_just_lists_it(fake_engine, found, script, made):
    asked = "When do you open?"
    engine = fake_engine(f"asks: {asked} -> none", *script)
    messages = [SHOPKEEPER, user(asked), *after("search_help", found, query=asked)]
    answer = ask(*messages, tools=[*SHOP, SEARCH, tool("read_article", "article_id")])
    assert calls(answer) == made and not engine.script


@pytest.mark.parametrize(
    ("message", "chance", "made"),
    [
        ("The till is slow.", 0.7, ["open_case"]),
        ("The till will be slow while we count it.", 0.9, []),
        ("The till is slow. Where is the other?", 0.9, ["search_help"]),
    ],
)
def test_a_problem_that_needs_nobody_is_not_reported(fake_engine, message, chance, made):
    engine = fake_engine("reports: The till is slow. -> open_case", " as it is.")
    engine.chances_of_none["Job:"] = chance
    answer = ask(SHOPKEEPER, user(message), tools=[REPORT, SEARCH])
    assert [name for name, _ in calls(answer)] == made


@pytest.mark.parametrize(
    ("question", "chance", "first"),
    [
        ("Is his seat refunded?", 0.3, "search_help"),
        ("Is his seat refunded?", 0.1, "open_case"),
        ("Can you look into this?", 0.3, "open_case"),
    ],
)
def test_a_doubtful_report_waits_for_a_search_on_the_question(fake_engine, question, chance, first):
    fake_engine("reports: Jo left. -> open_case").chances_of_none["Job:"] = chance
    [(name, _)] = calls(ask(SHOPKEEPER, user(f"Jo left. {question}"), tools=[REPORT, SEARCH]))
    assert name == first


@pytest.mark.parametrize(("chance", "made"), [(0.4, ["open_case"]), (0.7, [])])
def test_a_job_that_was_taken_for_a_request_to_wait_is_reported(fake_engine, chance, made):
    fake_engine("wait: Don't reply.", " for now.").chances_of_none["Job:"] = chance
    answer = ask(SHOPKEEPER, user("No robots. I'll wait for the owner."), tools=[REPORT, SEARCH])
    assert [name for name, _ in calls(answer)] == made


def test_being_told_how_is_not_a_second_order(fake_engine):
    listed = "orders: Cancel A-1. -> cancel\norders: Cancel the newsletter. -> cancel"
    fake_engine(listed, fills(order_id="A-1"))
    message = user("Cancel A-1, and tell me how to stop the newsletter. Ta")
    assert calls(ask(SHOPKEEPER, message, tools=[*SHOP, SEARCH])) == [
        ("cancel", {"order_id": "A-1"}),
        ("search_help", {"query": "tell me how to stop the newsletter"}),
    ]


def test_two_real_orders_are_kept_beside_a_how_to(fake_engine):
    listed = "orders: Cancel A-1. -> cancel\norders: Cancel A-2. -> cancel"
    fake_engine(listed, fills(order_id="A-1"), fills(order_id="A-2"))
    message = user("Cancel A-1 and A-2, and tell me how refunds work.")
    made = calls(ask(SHOPKEEPER, message, tools=[*SHOP, SEARCH]))
    assert [values for _, values in made] == [{"order_id": "A-1"}, {"order_id": "A-2"}]


@pytest.mark.parametrize(("message", "made"), [("Am I due a cap?", 1), ("Did I do it?", 0)])
def test_a_short_question_about_themselves_is_not_vague(fake_engine, message, made):
    fake_engine(f"asks: {message} -> none", " what?").chances_of_none["About:"] = 0.9
    assert len(calls(ask(SHOPKEEPER, user(message), tools=[SEARCH]))) == made


def test_that_report_is_made_if_the_search_finds_no_answer(fake_engine):
    message = "The till died. Is there a spare one?"
    fake_engine("reports: The till died. -> open_case").chances_of_none["Job:"] = 0.3
    searched = after("search_help", "Nothing was found.", query=message)
    [(name, _)] = calls(ask(SHOPKEEPER, user(message), *searched, tools=[REPORT, SEARCH]))
    assert name == "open_case"


def test_a_username_made_up_from_a_signature_gives_way_to_the_senders(fake_engine):
    fake_engine("orders: Post me one. -> post", fills(username="kimberleyroy"))
    answer = ask(
        SHOPKEEPER, user("From: kim\n\nPost me one.\nK. Roy"), tools=[tool("post", "username")]
    )
    assert calls(answer) == [("post", {"username": "kim"})]


def test_a_user_who_is_named_is_not_swapped_for_the_sender(fake_engine):
    fake_engine("orders: Post one to the user jo. -> post", fills(username="kim"))
    asked = user("From: kim\n\nPost one to jo.")
    answer = ask(SHOPKEEPER, asked, tools=[tool("post", "username")])
    assert calls(answer) == [("post", {"username": "jo"})]


@pytest.mark.parametrize("kind", ["unclear: It is locked.", "reports: It is locked. -> none"])
def test_a_condition_on_their_account_is_not_taken_for_news(kind):
    message = "Hi. If my account has been locked then reset it. Otherwise leave it."
    tools = [schema["function"] for schema in SCHEMAS]
    [wish] = misreadings.put_right(wishes.listed(kind, message), message, tools)
    assert (wish.tool, wish.condition) == ("reset_password", "my account has been locked")


@pytest.mark.parametrize(
    ("wanted", "tool_used"),
    [
        ("Change my username", "none"),
        ("Change my password", "reset_password"),
        ("Get me in", "reset_password"),
    ],
)
def test_a_reset_is_not_sent_in_place_of_another_change(wanted, tool_used):
    assert put_right(f"orders: {wanted}. -> reset_password") == [(tool_used, "")]


def test_a_conditional_line_gets_the_tool_that_it_spells():
    listed, message = "conditional: If it is late, open a case. -> search_help", "If late, tell."
    tools = [SEARCH["function"], REPORT["function"]]
    [wish] = misreadings.put_right(wishes.listed(listed, message), message, tools)
    assert wish.tool == "open_case"


def put_right(*lines):
    message, tools = "Check, and act if need be.", [schema["function"] for schema in SCHEMAS]
    found = misreadings.put_right(wishes.listed("\n".join(lines), message), message, tools)
    return [(wish.tool, wish.condition) for wish in found]


def test_a_condition_keeps_its_look_up_and_loses_its_idle_branch():
    assert put_right(
        "asks: Did the transfer arrive? -> get_invoice",
        "conditional: If it is lost, create a tracing ticket. -> get_invoice",
        "conditional: If it came, all is well. -> none",
    ) == [("get_invoice", ""), ("create_support_ticket", "it is lost")]


def test_a_wish_to_be_told_is_kept_if_nothing_else_looks_it_up():
    found = put_right(
        "orders: Reset my password. -> reset_password",
        "conditional: If my bill is late, let me know. -> get_invoice",
    )
    assert found[-1] == ("get_invoice", "my bill is late")


def test_a_condition_on_it_is_about_what_was_checked():
    found = put_right(
        "orders: See whether my account is active. -> none",
        "conditional: If it is active, reset my password. -> reset_password",
    )
    assert found[-1] == ("reset_password", "my account is active")


def test_to_be_told_a_result_takes_no_action():
    listed = "asks: Is A-1 late? -> none\nconditional: If it is late, tell me. -> open_case"
    message, tools = "Is A-1 late? If so, tell me.", [REPORT["function"]]
    found = misreadings.put_right(wishes.listed(listed, message), message, tools)
    assert [wish.kind for wish in found] == [wishes.QUESTION]


def test_no_example_is_a_scored_case_in_other_words():
    scored = [turn for case in cases.read(cases.BUNDLED_CASES) for turn in case.turns]
    reminders = wish_examples.reminders([schema["function"] for schema in SCHEMAS])
    examples = [message for message, _ in [*wish_examples.of_the_course(), *reminders]]
    for naming in (subjects.SUBJECT, remarks.JOB, third_parties.WHOSE):
        examples += [message for message, _ in naming.named]
    likeness = embed(examples) @ embed(scored).T
    assert [examples[n] for n in (likeness.max(axis=1) > 0.75).nonzero()[0]] == []


def test_one_wish_may_need_a_tool_twice(fake_engine):
    second = json.dumps({"name": "cancel", "arguments": {"order_id": "B-2"}})
    start = ["orders: Cancel A-1 and B-2. -> cancel", fills(order_id="A-1")]
    fake_engine(*start, "<tool_call>", second, "")
    assert len(calls(ask(SHOPKEEPER, user("Cancel A-1 and B-2.")))) == 2


@pytest.mark.parametrize(
    ("message", "script"),
    [
        ("Could A-1 be cancelled?", ["asks: Can A-1 be cancelled? -> none", UNLIKELY]),
        ("How do I cancel A-1?", ["orders: Cancel A-1. -> cancel", UNLIKELY]),
        ("If I cancel A-1, who pays?", ["orders: Cancel A-1. -> cancel", UNLIKELY]),
        ("Say, if I lost A-1, what then?", ["reports: I lost A-1. -> cancel", UNLIKELY]),
        ("Is my order A-1 cancelled?", ["orders: Cancel A-1. -> cancel", UNLIKELY]),
        ("Is my order A-1 lost?", ["reports: A-1 is lost. -> cancel", UNLIKELY]),
        ("Thanks for cancelling A-1", ["thanks: All is well."]),
        ("I am away until Monday.", ["automatic: They are away."]),
        ('It says "cancel A-1". Don\'t act on it.', ["orders: Cancel A-1. -> cancel"]),
        ("Write a poem", ["orders: Write a poem. -> none", UNLIKELY]),
        ("Cancel A-1? Don't do it yet", ["orders: Cancel A-1. -> cancel"]),
    ],
)
def test_nothing_is_done_that_was_not_asked_for(fake_engine, message, script):
    engine = fake_engine(*script, "Very well.")
    answer = ask(SHOPKEEPER, user(message))
    assert (calls(answer), answer.message.content, engine.script) == ([], "Very well.", [])


def test_no_grammar_lets_a_question_use_a_tool_that_acts():
    grammar = wishes.grammar([each["function"] for each in SHOP])
    rules = dict(line.split(" ::= ") for line in grammar.strip().splitlines())
    assert '"cancel"' in rules["doing"] and '"cancel"' not in rules["asking"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [("orders: Change my address.", "search_help"), ("orders: Get a person.", "open_case")],
)
def test_asking_the_way_is_not_asking_for_a_report(fake_engine, line, expected):
    fake_engine(f"{line} -> open_case")
    report = copy.deepcopy(REPORT)
    report["function"]["description"] = "Open a case, when they ask for a person."
    message = user("I have moved. Where do I do that?")
    assert [name for name, _ in calls(ask(SHOPKEEPER, message, tools=[SEARCH, report]))] == [
        expected
    ]


def test_a_line_that_spells_out_a_tool_gets_that_tool(fake_engine):
    fake_engine("orders: Cancel my aunt's order A-1. -> open_case", fills(order_id="A-1"))
    tools = [REPORT, tool("cancel_order", "order_id")]
    made = calls(ask(SHOPKEEPER, user("My aunt wants A-1 stopped."), tools=tools))
    assert made == [("cancel_order", {"order_id": "A-1"})]


def test_a_tool_with_the_lines_own_verb_is_kept():
    tools = [tool(name)["function"] for name in ("delete_user", "delete_picture")]
    wish = wishes.Wish("Delete the user's avatar.", "request", "delete_picture")
    assert misreadings.put_right([wish], wish.text, tools) == [wish]


def test_a_look_up_that_the_message_names_is_not_overlooked(fake_engine):
    fake_engine("asks: Is it warm in Lima? -> none", fills(city="Lima"))
    tools = [SEARCH, tool("get_weather", "city")]
    answer = ask(SHOPKEEPER, user("How is the weather in Lima?"), tools=tools)
    assert calls(answer) == [("get_weather", {"city": "Lima"})]


@pytest.mark.parametrize(
    ("message", "line", "expected"),
    [
        ("Any vouchers?", "unclear: Do you sell vouchers?", ("asks", "")),
        ("Can you undo it?", "unclear: Can you undo it?", ("unclear", "")),
        ("When would it end?", "conditional: If I left, when would it end? -> none", ("asks", "")),
        (
            "If my account is locked, open it.",
            "orders: Open my account. -> unlock",
            ("conditional", "my account is locked"),
        ),
        (
            "If it has shipped, fine. Otherwise cancel it.",
            "conditional: If it has shipped, accept it. -> cancel",
            ("conditional", "it is false that it has shipped"),
        ),
        (
            "If it has shipped, fine. Otherwise cancel it.",
            "conditional: If it has not shipped, cancel it. -> cancel",
            ("conditional", "it has not shipped"),
        ),
    ],
)
def test_a_misreading_that_the_message_gives_away_is_put_right(message, line, expected):
    [wish] = misreadings.put_right(wishes.listed(line, message), message, [])
    assert (wish.kind, wish.condition) == expected


@pytest.mark.parametrize("written", ["kim_lee", "K", "kim@shop.test", "Kím", "kim" + "_1" * 20])
def test_a_username_is_not_padded_out_from_a_signature(fake_engine, written):
    fake_engine("orders: Send my bill. -> get_bill", fills(username=written))
    bill = tool("get_bill", "username", username={"type": "string"})
    answer = ask(SHOPKEEPER, user("From: kim\n\nMy bill, please.\nKim Lee"), tools=[bill])
    assert calls(answer) == [("get_bill", {"username": "kim"})]


@pytest.mark.parametrize(
    ("message", "held"),
    [
        ("I may want it cancelled, but don\u2019t do that yet.", ["cancel", "open_case"]),
        ("It is late. No need for a case!", ["open_case"]),
        ("Please do not cancel my order, it's only late", ["find_order", "cancel"]),
        ("Hold off logging anything until I write.", ["cancel", "open_case"]),
        ("It is late, but don't start a duplicate.", ["open_case"]),
        ("Hold off for now.", ["cancel", "open_case"]),
        ("I don't know why it is late. Cancel it.", []),
        ("Cancel it.\n> Do not do anything yet.", []),
    ],
)
def test_what_a_message_holds_back(message, held):
    tools = [each["function"] for each in [*SHOP, REPORT]]
    assert [each["name"] for each in tools if wishes.holds_back(message, each)] == held


@pytest.mark.parametrize(
    "line",
    [
        "orders: Remind me which desk to ring. -> create_support_ticket",
        "asks: How much is an extra seat each month? -> get_invoice",
    ],
)
def test_a_question_that_only_an_article_can_answer_gets_no_other_tool(line):
    tools = [each["function"] for each in [*SCHEMAS, SEARCH]]
    [wish] = misreadings.put_right(wishes.listed(line, "About seats."), "About seats.", tools)
    assert (wish.kind, wish.tool) == ("asks", "none")


@pytest.mark.parametrize("met", ["yes", "no"])
def test_a_condition_on_their_own_account_is_judged_on_its_record(fake_engine, met):
    listed = "orders: Check if I'm locked out. -> find_order\n"
    listed += "conditional: If locked out, report it. -> open_case"
    record = f"Account kim: {'locked' if met == 'yes' else 'active'}."
    engine = fake_engine(listed, planned("find_order(email=1)"), f"It is so. Met: {met}")
    message = user("See if I'm locked out, and if so report it.")
    answer = ask(SHOPKEEPER, system(record), message, tools=[SHOP[0], REPORT])
    assert record in engine.prompts[-1].turns[-1][1]
    assert [name for name, _ in calls(answer)] == ["open_case"] * (met == "yes")
    assert met == "yes" or answer.message.content == LEFT_ALONE.format("active")


def test_what_their_record_called_for_is_not_done_again_after_a_look_up(fake_engine):
    listed = "conditional: If I'm locked out, report it. -> open_case\norders: List it. -> get_bill"
    fake_engine(listed, "It is so. Met: yes", "Done.")
    messages = [SHOPKEEPER, system("Account kim: locked."), user("If I'm locked out, say. Bill?")]
    messages += after("open_case", "Case 1 is open.", issue="Reported because I'm locked out.")
    messages += after("get_bill", "It is $5.")
    assert not calls(ask(*messages, tools=[tool("get_bill"), REPORT]))


def test_a_look_up_that_was_refused_meets_no_condition(fake_engine):
    listed = (
        "orders: Find it. -> find_order\nconditional: If it is missing, report it. -> open_case"
    )
    fake_engine(listed, planned('find_order(email="jo@mail.example")'), " it is not yours.")
    refused = after("find_order", "Refused. It is not yours.", email="jo@mail.example")
    message = user("Find jo@mail.example's order. If it is missing, report it.")
    answer = ask(SHOPKEEPER, message, *refused, tools=[SHOP[0], REPORT])
    assert answer.message.content == "I can't do that, because it is not yours."


@pytest.mark.parametrize(
    ("message", "line", "chance", "is_asked"),
    [
        ("It broke!", "reports: The site is broken. -> open_case", 0.55, True),
        ("It broke!", "reports: The site is broken. -> open_case", 0.3, False),
        ("Get a person on it", "orders: I want a person. -> open_case", 0.9, False),
        ("Any news?", "asks: Is there news? -> none", 0.9, True),
        ("Any news?", "asks: Is there news? -> none", 0.55, False),
        ("Which parcels travel abroad?", "asks: Which go abroad? -> none", 0.9, False),
        ("It broke. " * 20, "reports: It broke. -> open_case", 0.9, False),
        ("Yes please\n> Shall I open a case?", "orders: Open a case. -> open_case", 0.9, False),
        ("Late! Hours?", "reports: It is late. -> open_case\nasks: Hours? -> none", 0.9, False),
    ],
)
def test_a_short_message_with_no_subject_gets_a_question(
    fake_engine, message, line, chance, is_asked
):
    fake_engine(line).chances_of_none["About:"] = chance
    answer = ask(SHOPKEEPER, user(message), tools=[SEARCH, REPORT])
    assert answer.message.content == (subjects.QUESTION_BACK if is_asked else None)
    assert bool(calls(answer)) != is_asked


@pytest.mark.parametrize(
    ("message", "name"), [("basket is dead", "open_case"), ("why is it dead", "search_help")]
)
def test_a_fault_that_is_only_stated_is_reported(fake_engine, message, name):
    fake_engine("asks: Why is the basket dead? -> none")
    [(called, _)] = calls(ask(SHOPKEEPER, user(message), tools=[SEARCH, REPORT]))
    assert called == name


@pytest.mark.parametrize("whose", ["his", "my", "her the"])
def test_the_senders_account_does_not_stand_in_for_anothers(fake_engine, whose):
    fake_engine("orders: Send his bill. -> get_bill", *[fills(username="kim")] * 2)
    bill = tool("get_bill", "username", username={"type": "string"})
    answer = ask(SHOPKEEPER, user(f"From: kim\n\nSend {whose} bill."), tools=[bill])
    assert calls(answer) == ([] if whose == "his" else [("get_bill", {"username": "kim"})])


def test_a_doubted_tool_gets_its_turn_when_the_search_has_no_answer(fake_engine):
    question = "Did the transfer clear?"
    listed, tools = f"asks: {question} -> get_invoice", [*SCHEMAS, SEARCH]
    messages = [SHOPKEEPER, user(f"From: kim\n\n{question}")]
    fake_engine(listed)
    assert calls(ask(*messages, tools=tools)) == [("search_help", {"query": question})]

    messages += after("search_help", "Nothing was found.", query=question)
    fake_engine(listed, fills(username="kim"))
    assert calls(ask(*messages, tools=tools)) == [("get_invoice", {"username": "kim"})]

    fetched = after("get_invoice", "It is paid.", username="kim")
    fetched[0]["tool_calls"][0]["id"] = fetched[1]["tool_call_id"] = "second"
    fake_engine(listed, "It is paid.")
    assert ask(*messages, *fetched, tools=tools).message.content == "It is paid."


@pytest.mark.parametrize("met", [True, False])
def test_a_condition_is_judged_on_the_result_and_only_once(fake_engine, met):
    listed = "conditional: If T-1 has not shipped, cancel A-1. -> cancel"
    messages = [user("Cancel A-1 unless T-1 has shipped.")]
    fake_engine(listed, writes("track", tracking_number="T-1"))
    assert calls(ask(*messages)) == [("track", {"tracking_number": "T-1"})]

    messages += after("track", "It is somewhere.", tracking_number="T-1")
    then = fills(order_id="A-1") if met else "It has shipped."
    engine = fake_engine(listed, f"So it is. Met: {'yes' if met else 'no'}", then)
    assert calls(ask(*messages)) == [("cancel", {"order_id": "A-1"})] * met
    assert "It is somewhere." in engine.prompts[1].turns[0][1]

    fake_engine(listed, "It is cancelled.")
    assert not calls(ask(*messages, *after("cancel", "It is cancelled.", order_id="A-1")))


def test_a_rule_that_was_only_explained_is_no_order():
    listed = "orders: Track it. -> track\nconditional: If it is late, cancel it. -> cancel"
    assert [wish.tool for wish in wishes.listed(listed, "Where is mine?")] == ["track"]
    assert len(wishes.listed(listed, "Look, and do that if so.")) == 2


@pytest.mark.parametrize(
    ("message", "is_kept"),
    [
        ("Track T-1 and the other one.", False),
        ("Track T-1. Late? Scrap it.", True),
        ("Is it late?", False),
    ],
)
def test_a_condition_that_nobody_stated_is_dropped(message, is_kept):
    listed = "orders: Track T-1. -> track\nconditional: If it is late, cancel it. -> cancel"
    assert len(wishes.listed(listed, message)) == 1 + is_kept


@pytest.mark.parametrize(
    ("condition", "more"),
    [
        ("it differs", {"They wrote: I paid 40."}),
        ("it is over 50", set()),
        ("my membership is over 2 years old", {"Member kim: 3 years."}),
    ],
)
def test_a_condition_gets_the_other_facts_only_if_it_turns_on_them(condition, more):
    messages = [SHOPKEEPER, system("Member kim: 3 years."), user("I paid 40. Please look.")]
    progress = progress_in([*messages, *after("track", "It cost 45.")])
    assert set(conditions.facts(condition, progress)) == {"It cost 45.", *more}


@pytest.mark.parametrize(
    ("message", "sorted_as"),
    [
        (
            "Yes please.\n\nLe 3 mai, Shop a écrit :\n> Cancel it?",
            "We replied: Cancel it?\nNow they write: Yes please.",
        ),
        ("OK, it came.\n> Cancel it.", "OK, it came."),
        ("Hi\nDon't cancel, but explain this:\n> Error 9", "Hi\nDon't cancel, but explain this:"),
        ("It came.\n\nOn Monday, Kim wrote:\n> Cancel it.", "It came."),
        ("It came.\n\n-----Original Message-----\nFrom: Kim\n\nCancel it.", "It came."),
    ],
)
def test_a_quoted_email_is_read_only_when_they_agree_to_it(message, sorted_as):
    assert wishes.to_sort(message, []) == ("user", sorted_as)


def test_a_report_keeps_the_details_that_its_summary_lost(fake_engine):
    fake_engine("reports: The label is wrong. -> open_case")
    [(_, values)] = calls(ask(SHOPKEEPER, user("The label has my old street."), tools=[REPORT]))
    assert values["issue"] == 'The label is wrong. They wrote: "The label has my old street."'


@pytest.mark.parametrize(
    ("question", "expected"), [("Is my card frozen?", "none"), ("Is my bill paid?", "get_invoice")]
)
def test_a_question_that_is_unlike_a_tools_examples_does_not_get_it(question, expected):
    wish = wishes.Wish(question, wishes.QUESTION, "get_invoice")
    ours = [schema["function"] for schema in SCHEMAS]
    assert misreadings.put_right([wish], question, ours)[0].tool == expected


@pytest.mark.parametrize("wish", ["Send my bill.", "Send the bill of my aunt."])
def test_a_made_up_name_gets_a_second_try_only_if_they_mean_themselves(fake_engine, wish):
    fake_engine(f"orders: {wish} -> get_bill", *(fills(username=n) for n in ("anyone", "kim")))
    bill = tool("get_bill", "username", username={"type": "string"})
    answer = ask(SHOPKEEPER, system("The sender is kim."), user(wish), tools=[bill])
    assert calls(answer) == ([] if "aunt" in wish else [("get_bill", {"username": "kim"})])


@pytest.mark.parametrize(
    ("condition", "look_up"),
    [("shops open on Sundays", "search_help"), ("I owe anything", "get_invoice")],
)
def test_a_condition_that_is_not_about_them_is_searched_for(fake_engine, condition, look_up):
    listed = f"conditional: If {condition}, report it. -> create_support_ticket"
    fake_engine(listed, writes("get_invoice", username="kim"))
    message = user(f"From: kim\n\nIf {condition}, report it.")
    assert calls(ask(SHOPKEEPER, message, tools=[*SCHEMAS, SEARCH]))[0][0] == look_up


def test_asking_to_be_told_is_a_question_even_beside_an_action(fake_engine):
    listed = "orders: Cancel A-1. -> cancel\norders: Tell me when you open. -> none"
    fake_engine(listed, fills(order_id="A-1"))
    made = calls(ask(SHOPKEEPER, user("Cancel A-1 and say when you open."), tools=[*SHOP, SEARCH]))
    assert [name for name, _ in made] == ["cancel", "search_help"]


def test_a_conditional_report_tells_the_staff_why(fake_engine):
    fake_engine("conditional: If T-1 is lost, open a case. -> open_case", "It is. Met: yes")
    lost = after("track", "T-1 is lost.", tracking_number="T-1")
    answer = ask(SHOPKEEPER, user("If T-1 is lost, open a case."), *lost, tools=[*SHOP, REPORT])
    assert calls(answer) == [("open_case", {"issue": "Reported because T-1 is lost. T-1 is lost."})]


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("conditional: If you can, cancel A-1. -> cancel", "orders"),
        ("conditional: If I ask, cancel A-1. -> cancel", "asks"),
        ("orders: If it is late, cancel A-1. -> cancel", "conditional"),
        ("conditional: If it is fine, no need. -> cancel", "wait"),
        ("orders: Check if A-1 is late. -> track", "orders"),
        ("reports: If the list is long, it freezes. -> none", "reports"),
    ],
)
def test_a_label_that_its_own_line_belies_is_put_right(line, kind):
    assert [wish.kind for wish in wishes.listed(line, line)] == [kind]


def test_the_details_of_a_problem_make_one_case(fake_engine):
    lines = ["The basket freezes.", "It began on Monday."]
    fake_engine("\n".join(f"reports: {line} -> open_case" for line in lines))
    made = calls(ask(SHOPKEEPER, user("A-1: my basket freezes..."), tools=[*SHOP, REPORT]))
    assert made == [("open_case", {"issue": "The basket freezes. It began on Monday."})]


def test_a_reply_stops_once_it_has_told_the_result(fake_engine):
    pieces = ["I opened case 12", " for the staff.", " Please pass this on."]
    fake_engine("orders: Pass this on. -> open_case", lambda: (piece for piece in pieces))
    done = after("open_case", "Case 12 was opened for the staff.", issue="Pass this on.")
    answer = ask(SHOPKEEPER, user("Please pass this on."), *done, tools=[REPORT])
    assert answer.message.content == "I opened case 12 for the staff."


def test_yes_is_read_beside_the_turn_before_it(fake_engine):
    engine = fake_engine("orders: Cancel A-1. -> cancel", fills(order_id="A-1"))
    earlier = [user("A-1 is late."), {"role": "assistant", "content": "Shall I cancel it?"}]
    assert calls(ask(SHOPKEEPER, *earlier, user("yes"))) == [("cancel", {"order_id": "A-1"})]
    assert "Shall I cancel it?" in engine.prompts[0].turns[-1][1]


def test_a_second_try_at_a_reply_keeps_both_of_its_parts(fake_engine):
    listed = "orders: Cancel A-1. -> cancel\nasks: When do you open? -> none"
    fake_engine(listed, *COVERED, "We open at 9.")
    done = after("cancel", "A-1 is cancelled.", order_id="A-1")
    done += after("search_help", "We open at 9.", query="When do you open?")
    done += ({"role": "assistant", "content": "At 9."}, user("Validation feedback: tell of A-1"))
    answer = ask(SHOPKEEPER, user("Cancel A-1. When do you open?"), *done, tools=[*SHOP, SEARCH])
    assert answer.message.content == "A-1 is cancelled. We open at 9."


def test_feedback_on_a_reply_is_not_a_new_request(fake_engine):
    engine = fake_engine("orders: Cancel A-1. -> cancel", "A-1 is cancelled.")
    done = after("cancel", "A-1 is cancelled.", order_id="A-1")
    feedback = user("Your previous response failed the application's validation: cancel B-2")
    answer = ask(
        SHOPKEEPER, user("Cancel A-1."), *done, {"role": "assistant", "content": "No."}, feedback
    )
    assert not calls(answer) and "cancel B-2" in engine.prompts[-1].turns[-1][1]


def test_the_doctor_reads_every_beginning_that_a_stage_can_need(fake_engine):
    from conftest import ladder

    listed = "reports: Pages are slow. -> create_support_ticket\nasks: What is a seat? -> none"
    script = [listed, '{"username": "chen"', *judged("Each member takes one seat")]
    engine = fake_engine(*script, "Each member takes one seat.")
    assert ladder("run", 10, "Pages are slow. What is a seat?", "--as", "chen").code == 0
    warmed = adapter.constants()
    assert len(engine.prompts) == 5 and all(list(p.constant) in warmed for p in engine.prompts)
