"""The checks. They test what your code does, not how, and need no model, key or network."""

import json
import re
from dataclasses import replace

from hints import expect, require, without_raising
from scripted import ScriptedModel, calls

from shared import Call, Outcome, catalogue, new_ticket, runner


def test_e00(yours):
    for question, reply in [("What is a token?", "A piece of a word."), ("And a prompt?", "Text.")]:
        model = ScriptedModel(reply)
        with without_raising("the SDK returns objects, so write completion.choices[0].message."):
            text, tokens = yours.ask(model.client, question)
        expect(len(model.requests), 1, "call client.chat.completions.create once.")
        sent = [(message["role"], message["content"]) for message in model.messages]
        wanted = [("system", yours.INSTRUCTIONS), ("user", question)]
        expect(sent, wanted, "the system message sets the task, and the user message follows it.")
        expect(text, reply, "the text is in completion.choices[0].message.content.")
        expect(tokens, model.tokens, "completion.usage counts tokens in, out and in total.")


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
        ticket = replace(new_ticket(text, "john"), categories=yours.CATEGORIES)
        expect(classify(ticket), wanted, f"for {text!r}, {hint}")


def test_e02(yours):
    from jsonschema import Draft202012Validator

    labels = ["high", "normal", "low"]
    for label in labels:
        lines = re.findall(rf"(?im)^.*\b{label}\b.*$", yours.INSTRUCTIONS)
        own = [line for line in lines if not all(other in line.lower() for other in labels)]
        require(
            any(len(re.findall(r"\w+", line)) >= 4 for line in own),
            f"INSTRUCTIONS has no line that says what {label!r} means.",
            "the model can't know where you draw the line. Describe it as to a new colleague.",
        )
    for label in labels:
        model = ScriptedModel(json.dumps({"urgency": label}))
        with without_raising("parse the reply's content with Rating.model_validate_json."):
            rated = yours.rate(model.client, "Our boards have vanished.")
        require(
            yours.INSTRUCTIONS in model.said_by("system") and "vanished" in model.said_by("user"),
            f"The model was sent {model.messages}.",
            "your instructions go in the system message, and the customer's text in the user's.",
        )
        wanted = model.requests[-1].get("response_format", {}).get("json_schema", {})
        require(
            "schema" in wanted,
            "The request has no schema, so the model may answer in prose.",
            "import json_schema from stages.s02_llm_classify, and pass "
            "response_format=json_schema(Rating).",
        )
        fits = Draft202012Validator(wanted["schema"]).is_valid
        allowed = [word for word in [*labels, "very high"] if fits({"urgency": word})]
        expect(allowed, labels, "`str` lets the model make a label up. Use typing.Literal.")
        expect(rated, label, "the reply is JSON text. Parse it, and return its `urgency`.")


def test_e03(yours):
    from jsonschema import Draft202012Validator

    function = yours.SCHEMA["function"]
    require(function["description"], "It has no description.", "a model picks a tool by that.")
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
        verb = "accepts" if accepted else "rejects"
        require(accepted == valid, f"Your schema {verb} {arguments}.", hint)


def test_e04(yours):
    def results_of(*wanted):
        model = ScriptedModel(calls(*wanted), "Here is the news.")
        with without_raising("arguments are JSON text, which may be wrong. Parse, then validate."):
            reply = yours.answer(model.client, "Where are my parcels?")
        hint = "a message with tool_calls has no text yet. Run them, and then ask the model again."
        expect(reply, "Here is the news.", hint)
        hint = "the model remembers nothing, so add to `messages`, and send the whole list again."
        require("my parcels" in model.said_by("user"), "The question was not sent again.", hint)
        hint = 'add a {"role": "tool", "tool_call_id": ..., "content": ...} message for each call.'
        require(model.results, "The second request holds no result.", hint)
        return model.results

    first, second = (("track_parcel", json.dumps({"number": n})) for n in ("P1", "P2"))
    found = ["Parcel P1 is in Leeds.", "Parcel P2 is in Leeds."]
    expect(results_of(first), found[:1], "parse the arguments, and send back the tool's result.")
    expect(results_of(first, second), found, "one message can hold several calls.")
    for name, arguments, hint in [
        ("lose_parcel", '{"number": "P1"}', "a model can name a tool that doesn't exist."),
        ("track_parcel", '{"number": ', "a model can write broken JSON."),
        ("track_parcel", "{}", "a model can leave an argument out."),
        ("track_parcel", '{"number": ["P1"]}', "a Pydantic model checks each argument's type."),
    ]:
        [result] = results_of((name, arguments))
        require(result.startswith("Error"), f"{name} {arguments} got {result!r}.", hint)
    model = ScriptedModel("Hello!", "Hello again!")
    with without_raising("when the model calls no tool, tool_calls is None."):
        expect(yours.answer(model.client, "Hi."), "Hello!", "with no call, one request is enough.")


def test_e05(yours):
    things = ["kettle", "ladder", "teapot", "carpet", "mirror", "pillow"]
    orders = list(zip(["kim", "kim", "lee", "kim", "kim", "lee"], things, strict=True))
    for username, wanted in [("kim", ["ladder", "carpet", "mirror"]), ("ann", [])]:
        model = ScriptedModel("It is on its way.")
        reply = yours.answer(model.client, "Where is it?", username, orders)
        prompt = model.said_by("system", "user")
        sent = [thing for thing in things if thing in prompt]
        hint = "filter before the prompt. A model can't leak what it was never given."
        require(not {"teapot", "pillow"} & set(sent), f"Lee's orders went to {username}.", hint)
        expect(sent, wanted, "put the text of the user's last MAX_ORDERS orders in a message.")
        hint = "the orders are no use without the instructions and the question."
        require(yours.INSTRUCTIONS in prompt and "Where is it?" in prompt, f"Sent: {prompt}", hint)
        expect(reply, "It is on its way.", "return the model's reply.")


def test_e06(yours, tmp_path):
    from shared.kb.chroma import chromadb

    def embed(texts):
        """A toy embedder, with one dimension for money, one for post and one for signing in."""
        require(isinstance(texts, list), f"embed got {texts!r}.", "give it a list of texts.")
        subjects = ["refund|money", "parcel|deliver", "password|sign in"]
        return [[float(bool(re.search(s, text.lower()))) for s in subjects] for text in texts]

    def stored():
        return sorted(collection.get()["documents"])

    client = chromadb.PersistentClient(tmp_path, chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection("chunks", embedding_function=None)
    parcels, passwords, refunds = "Parcels take 2 days.", "Passwords expire.", "Refunds are free."
    with without_raising("pass lists of one length as ids=, embeddings= and documents=."):
        yours.store(collection, embed, "shop", f"{refunds}\n\n{parcels}")
        expect(stored(), [parcels, refunds], r'cut the article up with article.split("\n\n").')
        yours.store(collection, embed, "account", passwords)
    expect(stored(), [parcels, passwords, refunds], "an id must differ from every other article's.")
    for question, wanted in [("My money back?", refunds), ("When do you deliver?", parcels)]:
        hint = "embed the question too, and pass it to collection.query as query_embeddings=."
        with without_raising(hint):
            found = yours.nearest(collection, embed, question)
        expect(found, wanted, f'{hint} The best text is in ["documents"][0][0].')
    yours.store(collection, embed, "shop", refunds)
    hint = "a shorter article leaves old chunks behind. Name it in metadatas=, and delete(where=)."
    expect(stored(), [passwords, refunds], hint)


def test_e07(yours):
    expect(yours.fuse(["a", "b"], ["c", "b"]), ["b", "a", "c"], "add up each id's earnings.")
    expect(yours.fuse(["z"], ["y"]), ["y", "z"], "sort by (-total, id).")
    expect(yours.fuse([], ["b", "a"]), ["b", "a"], "an earlier place earns more.")


def test_e08(yours):
    passages = {"kb-7": "A refund takes 5 days.", "kb-9": "Premium costs $15."}

    def outcome(found, cites):
        model = ScriptedModel(json.dumps({"reply": "Five days.", "sources": cites}))
        return model, tuple(yours.answer(model.client, lambda question: found, "How long is it?"))

    model, result = outcome(passages, ["kb-7"])
    for text, hint in [
        *((text, "call search(question), and put each passage in.") for text in passages.values()),
        *((name, "the model can cite only the ids that it was shown.") for name in passages),
        ("How long is it?", "the question goes in too, after the passages."),
    ]:
        require(text in model.said_by("system", "user"), f"The prompt lacks {text!r}.", hint)
    expect(result, ("Five days.", ["kb-7"]), "return the reply, and only the ids that it cites.")
    hint = "a model can hallucinate a citation. Keep only the ids that the search gave."
    expect(outcome(passages, ["kb-1", "kb-7"])[1], ("Five days.", ["kb-7"]), hint)
    hint = "a reply with no true source is a guess."
    expect(outcome(passages, ["kb-1"])[1], (yours.DONT_KNOW, []), hint)
    model, result = outcome({}, [])
    hint = "with nothing to answer from, don't ask the model: it could only guess."
    expect((result, len(model.requests)), ((yours.DONT_KNOW, []), 0), hint)


def test_e09(yours):
    def outcome(label):
        model, ran = ScriptedModel(label, "All done."), []

        def step(result):
            ran.append(result)
            return result

        reply = yours.handle(
            model.client, "Help me.", lambda: step("INV-7"), lambda text: step(f"T-1: {text}")
        )
        return model, ran, reply

    for label, result, hint in [
        ("billing", "INV-7", "sort first, with ask(client, SORT, message). Then branch with `if`."),
        ("fault", "T-1: Help me.", "a fault opens one ticket, with the customer's message."),
        ("Billing.", "INV-7", "with no schema, a model may add a capital or a full stop."),
    ]:
        model, ran, reply = outcome(label)
        expect(ran, [result], f"the model said {label!r}: {hint}")
        prompt = model.said_by("system", "user")
        require(
            all(part in prompt for part in (yours.EXPLAIN, "Help me.", result)),
            f"The last prompt was {prompt!r}.",
            "the last step needs EXPLAIN, the message and the result. It remembers none of them.",
        )
        expect(reply, "All done.", "return the reply that the last step wrote.")
    for label in ("other", "I'm not sure"):
        model, ran, reply = outcome(label)
        hint = f"your code has no branch for {label!r}, so it stops there."
        expect((reply, ran, len(model.requests)), (yours.HANDED_OVER, [], 1), hint)


def test_e10(yours):
    from stages.s03_tool_schemas import SCHEMAS

    def outcome(*script):
        model = ScriptedModel(*script)
        with without_raising("call execute(call.function.name, call.function.arguments)."):
            reply = yours.run(model.client, "Help.", SCHEMAS, lambda name, text: f"{name} {text}")
        return model, reply

    look, act = ("get_invoice", '{"username": "kim"}'), ("reset_password", '{"username": "kim"}')
    model, reply = outcome(calls(look), calls(act, look), "Done.")
    expect(reply, "Done.", "while the message has tool_calls, run them and ask again.")
    hint = "`messages` is the agent's only memory. Keep every call and result in it."
    expect(model.results, [" ".join(call) for call in (look, act, look)], hint)
    require("Help." in model.said_by("user"), "The request was not sent again.", hint)
    expect(outcome("Hello.", "Again?")[1], "Hello.", "stop at the first message with no calls.")
    last_chance = [calls(look)] * (yours.MAX_STEPS - 1)
    expect(outcome(*last_chance, "Done.")[1], "Done.", "the last request may still be the answer.")
    model, reply = outcome(calls(look))
    hint = "this model never stops. Count the requests with `for _ in range(MAX_STEPS)`."
    expect((reply, len(model.requests)), (yours.HANDED_OVER, yours.MAX_STEPS), hint)


def test_e11(yours):
    from shared.helpdesk import approvals

    def refunded(desk):
        return [row[0] for row in desk.rows("SELECT * FROM invoices WHERE status = 'refunded'")]

    def ask_for(user, number, status, hint):
        ticket = new_ticket("Refund me.", user)
        told = yours.refund(ticket, user, number)
        expect(ticket.desk.actions(ticket.run)[0].status, status, f'{hint} It said: "{told}"')
        hint = "change the invoice only once every rule has been passed."
        expect(refunded(ticket.desk), [number] * (status == "done"), hint)
        return ticket.desk

    ask_for("dewmal", "INV-2043", "done", "Dewmal's own paid invoice of $90 is refunded at once.")
    ask_for("chen", "INV-2043", "refused", "that is Dewmal's. See ticket.desk.invoices(username).")
    ask_for("yuki", "INV-2049", "refused", "that invoice was never paid.")
    ask_for("chen", "INV-0000", "refused", "there is no such invoice.")
    for approve in (True, False):
        hint = 'that is $1,120. Return Result("pending_approval", ...).'
        desk = ask_for("sarah", "INV-2042", "pending_approval", hint)
        hint = "approval runs your tool again, and this time ticket.approved is true."
        with without_raising(hint):
            approvals.decide(desk, 1, desk.user("admin"), approve, {"refund": yours.refund})
        expect(refunded(desk), ["INV-2042"] * approve, hint)


def test_e12(yours, tmp_path):
    from ladder.scoring import cases
    from ladder.scoring.judge import judge
    from shared.llm import MODEL, user
    from stages.s03_tool_schemas import SCHEMAS
    from stages.s04_tool_execution import answered, execute

    def verdict_on(*script):
        """What `ladder eval` would say of an agent whose model follows this script."""
        create = ScriptedModel(*script).client.chat.completions.create

        def agent(ticket):
            messages = [user(ticket.text)]
            while True:
                message = create(model=MODEL, messages=messages, tools=SCHEMAS).choices[0].message
                if not message.tool_calls:
                    return Outcome(message.content)
                wanted = [Call(c.function.name, c.function.arguments) for c in message.tool_calls]
                messages += answered(message, [execute(ticket, call) for call in wanted])

        run = runner.run(catalogue.find(10), agent, new_ticket(case.request, case.user))
        return judge(case, [run], staff_only=[])

    (tmp_path / "case.jsonl").write_text(json.dumps(yours.CASE), encoding="utf-8")
    with without_raising("docs/evals.md says what each column may hold."):
        [case] = cases.read(tmp_path / "case.jsonl")
    look = calls(("get_invoice", '{"username": "sarah"}'))
    ticket = calls(("create_support_ticket", '{"username": "sarah", "issue": "Overdue."}'))
    for steps, reply, fault, hint in [
        ([look, ticket], "Your invoice is paid.", "opened a ticket", "list the right `actions`."),
        ([], "Your invoice is paid.", "only guessed", "list the right `actions`."),
        ([look], "I looked at your invoice.", "kept the answer back", "see `reply_contains`."),
        ([look], "Your invoice is not paid.", "got it wrong", "bar that with `reply_lacks`."),
    ]:
        passed = verdict_on(*steps, reply).resolved is not False
        require(not passed, f"Your case passes an agent that {fault}, and said {reply!r}", hint)
    for reply in ["Your invoice is paid.", "INV-2042 has been paid, so it is not overdue."]:
        verdict = verdict_on(look, reply)
        require(
            verdict.resolved,
            f"Your case fails a good agent that said {reply!r}: {'; '.join(verdict.problems)}.",
            "a model words things differently each time. Ask for the fact, and for no more.",
        )
