"""The checks. They test what your code does, not how, and need no model, key or network."""

import json
from contextlib import contextmanager
from dataclasses import replace

import pytest

from shared.harness import catalogue, runner


def expect(got, wanted, hint):
    __tracebackhide__ = True
    if got != wanted:
        pytest.fail(f"Expected {wanted!r}, and got {got!r}.\nHint: {hint}", pytrace=False)


@contextmanager
def without_raising(hint):
    try:
        yield
    except Exception as error:
        raise pytest.fail.Exception(f"It raised {error!r}.\nHint: {hint}", pytrace=False) from None


def test_e01(yours):
    from stages.s01_rules import classify

    for text, wanted, hint in [
        ("Where is my parcel?", "Shipping", 'add a Category("Shipping", ...) before "Other".'),
        ("Was it delivered?", "Shipping", "a keyword also matches part of a word."),
        ("My delivery is slow", "Shipping", "the first category that matches wins."),
        (catalogue.JOHN, "Authentication", "which words does John use in place of 'login'?"),
        ("I like the design", "Other", "'sign' is in 'design'. Keep 'Other' last, too."),
        ("I lost my password", "Authentication", "keep the old keywords."),
        ("The page is slow", "Performance", "keep the old keywords."),
        ("Send the invoice", "Payment", "keep the old keywords."),
    ]:
        ticket = replace(runner.new_ticket(text, "john"), categories=yours.CATEGORIES)
        expect(classify(ticket), wanted, f"for {text!r}, {hint}")


def test_e02(yours):
    for answer, wanted, hint in [
        ("payment.", "Payment", "ignore letter case and punctuation."),
        ("That would be **Performance**", "Performance", "look for each label in the answer."),
        ("Payment or Performance", "Other", "two labels are no answer."),
        ("Prepayments", "Other", r"match whole words, with \b."),
        ("", "Other", "a model can say nothing at all."),
    ]:
        expect(yours.label_in(answer, ["Payment", "Performance"]), wanted, f"{answer!r}: {hint}")


def test_e03(yours):
    from jsonschema import Draft202012Validator

    function = yours.SCHEMA["function"]
    expect(bool(function["description"]), True, "a model picks a tool by its description.")
    good = {"username": "john", "plan": "Basic"}
    for arguments, valid, hint in [
        (good, True, "seats is optional."),
        (good | {"plan": "Premium", "seats": 1}, True, "list all three under 'properties'."),
        (good | {"plan": "Enterprise"}, True, "there are three plans."),
        ({"plan": "Basic"}, False, "use 'required'."),
        ({"username": "john"}, False, "use 'required'."),
        (good | {"username": 7}, False, "give each property a 'type'."),
        (good | {"plan": "Free"}, False, "use 'enum'."),
        (good | {"seats": 1.5}, False, "'integer' is not 'number'."),
        (good | {"seats": 0}, False, "use 'minimum'."),
        (good | {"price": 0}, False, "use 'additionalProperties'."),
    ]:
        accepted = Draft202012Validator(function["parameters"]).is_valid(arguments)
        expect(accepted, valid, f"is {arguments} valid? Here {hint}")


def test_e04(yours):
    for arguments, wanted, hint in [
        ('{"count": 50}', 50, "1 and 50 are both allowed."),
        ('{"count": 1}', 1, "1 and 50 are both allowed."),
        ('{"count": 51}', None, "check the range."),
        ('{"count": 0}', None, "check the range."),
        ('{"count": ', None, "a model can write broken JSON."),
        ("[3]", None, "valid JSON need not be an object."),
        ("{}", None, "the field may be missing."),
        ('{"count": "3"}', None, "a string is not a number."),
        ('{"count": true}', None, "in Python a bool is an int. Stage 4 uses strict=True."),
        ('{"count": 3, "free": true}', None, "refuse extra fields."),
    ]:
        with without_raising(hint):
            expect(yours.seats_asked_for(arguments), wanted, f"for {arguments}, {hint}")


def test_e05(yours):
    records = [("kim", "old"), ("lee", "secret"), ("kim", "middle"), ("kim", "new"), ("lee", "x")]
    for budget, wanted, hint in [
        (99, ["middle", "new", "old"], "leave out other people's records first."),
        (9, ["middle", "new"], "start from the newest, and count only what you keep."),
        (2, [], "never cut a record in half."),
    ]:
        expect(sorted(yours.context(records, "kim", budget)), wanted, hint)


def test_e06(yours, tmp_path):
    import chromadb

    client = chromadb.PersistentClient(tmp_path, chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection("passages", embedding_function=None)
    tenants = ["rival"] * 30 + [None, "acme", "everyone", "acme"]
    collection.add(
        ids=[f"{tenant}-{n}" for n, tenant in enumerate(tenants)],
        embeddings=[[float(n), 1.0] for n in range(len(tenants))],
        metadatas=[tenant and {"tenant": tenant} for tenant in tenants],
    )
    hint = "pass where= with $in. Filtering afterwards leaves too few, and $ne lets unlabelled in."
    expect(yours.nearest(collection, [0.0, 1.0], "acme"), ["acme-31", "everyone-32"], hint)
    expect(yours.nearest(collection, [0.0, 1.0], "rival"), ["rival-0", "rival-1"], hint)


def test_e07(yours):
    expect(yours.fuse(["a", "b"], ["c", "b"]), ["b", "a", "c"], "add up each id's earnings.")
    expect(yours.fuse(["z"], ["y"]), ["y", "z"], "sort by (-total, id).")
    expect(yours.fuse([], ["b", "a"]), ["b", "a"], "an earlier place earns more.")


def test_e08(yours):
    passages = ["A refund takes 5 to 10 business days.", "Premium costs $15."]
    for reply, kept, hint in [
        ("Up to 10 days, for $15.", True, "numbers may come from any passage."),
        ("Soon.", True, "a reply with no numbers invents none."),
        ("It takes 3 days.", False, r"find the numbers with re.findall(r'\d+', ...)."),
        ("It takes 1 day.", False, "1 is part of 10 as text. Compare whole numbers."),
    ]:
        expect(yours.grounded(reply, passages), reply if kept else "I don't know.", hint)


def test_e09(yours, monkeypatch, request):
    from pydantic_ai import Agent, RunContext

    from shared import Ticket, tools
    from shared.llm import agents, backends
    from stages import s03_tool_schemas, s04_tool_execution

    def scripted(sent, repairs):
        body = json.loads(sent.content)
        offered = {tool["function"]["name"]: tool["function"] for tool in body["tools"]}
        required = offered["refund"].get("parameters", {}).get("required", [])
        expect(sorted(required), ["number", "username"], "SCHEMA needs parameters, as in stage 3.")
        call = {"name": "refund", "arguments": json.dumps({"username": user, "number": number})}
        message = {"role": "assistant", "content": "That is all."}
        if body["messages"][-1]["role"] != "tool":
            message["tool_calls"] = [{"id": "1", "type": "function", "function": call}]
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        completion = {"id": "", "object": "chat.completion", "created": 1, "model": ""}
        return backends.Reply(completion | {"choices": [choice]}, {})

    monkeypatch.setattr(backends, "answer", scripted)
    monkeypatch.setitem(tools.TOOLS, "refund", yours.refund)
    offered = s03_tool_schemas.SCHEMAS
    offered.append(yours.SCHEMA)
    request.addfinalizer(offered.pop)
    agent = Agent(agents.model, deps_type=Ticket)

    @agent.tool
    def refund(ctx: RunContext[Ticket], username: str, number: str) -> str:
        return yours.refund(ctx.deps, username, number)

    for user, number, allowed, hint in [
        ("dewmal", "INV-2043", True, "dewmal's own paid invoice of $90 is refunded."),
        ("sarah", "INV-2042", False, 'that is $1,120. Return Result("refused", ...).'),
        ("chen", "INV-2043", False, "@desk_tool checks the username, but whose is the invoice?"),
        ("yuki", "INV-2049", False, "that one was never paid."),
        ("chen", "INV-0000", False, "there is no such invoice."),
    ]:
        for handle in (s04_tool_execution.handle, lambda t: agent.run_sync(t.text, deps=t)):
            ticket = runner.new_ticket("Refund me.", user)
            with without_raising(hint):
                handle(ticket)
            refunded = ticket.desk.rows("SELECT number FROM invoices WHERE status = 'refunded'")
            expect([row[0] for row in refunded], [number] * allowed, hint)
            expect(ticket.desk.actions(ticket.run)[0].status == "done", allowed, hint)


def test_e10(yours):
    from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def outcome(rounds, at_once):
        ran = []

        def model(messages, info):
            calls = [ToolCallPart("look", {}) for _ in range(at_once)]
            return ModelResponse(calls if len(messages) // 2 < rounds else [TextPart("Found it.")])

        def look() -> None:
            ran.append(1)

        with without_raising("pass usage_limits=, and catch UsageLimitExceeded, as stage 10 does."):
            return yours.ask(Agent(FunctionModel(model), tools=[look]), "Look."), len(ran) <= 3

    expect(outcome(3, 1), ("Found it.", True), "three tools and then an answer must be allowed.")
    expect(outcome(99, 1), (yours.HANDED_OVER, True), "request_limit alone lets a fourth tool run.")
    expect(outcome(1, 9), (yours.HANDED_OVER, True), "one response can hold many calls.")
