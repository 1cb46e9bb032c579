"""What a question brings into the prompt, from pages like a real help centre's."""

import json

import pytest
from conftest import ladder

from shared.base.words import without_name
from shared.kb import keywords
from stages.s06_vector_db import ChromaStore, open_index

STEPS = """\
1. Open Settings from the menu at the top right of any board, and choose the People tab.
2. Find the colleague in the list. If they are not there yet, invite them and wait for them.
3. Press the three dots beside their name and pick Promote from the menu that appears.
4. Type your password in the box, followed by the six digits from your authenticator app.
5. Ask them to click the link in the email that we send, within two days, or it lapses.
6. Check that the crown now shows beside their name, and that the next bill goes to them."""
TABLE = """\
| Feature | Sprout | Sapling | Grove |
| --- | --- | --- | --- |
| Projects you can keep open | 3 | 25 | 200 |
| Guests on each project | 2 | 10 | 50 |
| Storage for attachments | 1 GB | 20 GB | 500 GB |
| Automations run each month | 50 | 2,000 | 40,000 |
| Custom fields on a card | 4 | 30 | 120 |
| Saved filters per person | 5 | 40 | 300 |
| Webhooks per workspace | 1 | 8 | 60 |
| Days that deleted cards are kept | 7 | 30 | 365 |
| Phone support | No | No | Yes |"""
PAGES = {
    "move": f"# Move a workspace\n\nTo move it to another owner, follow these steps:\n\n{STEPS}",
    "plans": f"# Compare plans\n\n{TABLE}",
    "codes": "# Two-factor\n\n## Enable it\n\nScan the square.\n\n## Disable it\n\n"
    "Press the red button to turn off two-factor.",
    "embed": "# Embed the dashboard\n\nEmbed the dashboard in any page, with one option.",
    "agency": "# Agencies\n\n## Option A: embed the dashboard\n\n- Buy a licence.\n- Ring Kim.",
}


def ingest(tmp_path, rows):
    (tmp_path / "docs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert ladder("ingest", tmp_path / "docs.jsonl", "--kb", "larch").code == 0
    return open_index("larch")


@pytest.mark.parametrize(
    ("question", "needed"),
    [
        ("How do I move a workspace to another owner?", STEPS),
        ("How long are deleted cards kept on Grove?", f"\n{TABLE}"),
        ("turn on two-factor", "Scan the square."),
        ("Option A: embed the dashboard", "- Buy a licence.\n- Ring Kim."),
    ],
    ids=["steps", "table", "on", "heading"],
)
def test_the_answer_is_in_the_prompt_whole(home, tmp_path, groq, question, needed):
    ingest(
        tmp_path, [{"id": i, "title": t[2:].split("\n")[0], "text": t} for i, t in PAGES.items()]
    )
    assert ladder("run", 8, question, "--kb", "larch").code == 0
    assert json.dumps(needed)[1:-1] in groq.prompts
    assert needed in ladder("run", 7, question, "--kb", "larch", "--json").json["reply"]


def test_staff_pages_do_not_crowd_out_a_customers(home, tmp_path, monkeypatch):
    rows = [{"id": n, "text": f"Jam recipe {n}.", "access": "staff"} for n in range(50)]
    index = ingest(tmp_path, [*rows, {"id": "a", "text": "Honey."}, {"id": "b", "text": "Tyres."}])
    assert [p.source for p in index.store.nearest("Jam recipe", ["public"], 2)] == ["a", "b"]

    # Chroma's filter takes longer as an index grows, so an ordinary search does without it.
    query, filters = ChromaStore.query, []

    def noting(self, vector, limit, where=None):
        filters.append(where)
        return query(self, vector, limit, where)

    monkeypatch.setattr(ChromaStore, "query", noting)
    assert len(index.nearest("Jam recipe", ["public", "staff"], 20)) == 20
    assert filters == [None]


def test_scoring_only_the_rarer_words_passages_finds_the_same_best(home, tmp_path, monkeypatch):
    rows = [{"id": f"f{n}", "text": ["Jam.", "Tea.", "Rice."][n % 3]} for n in range(30)]
    rows += [{"id": "both", "text": "Quince jam."}, {"id": "one", "text": "Quince pie."}]
    index = ingest(tmp_path, [*rows, {"id": "secret", "text": "Medlar.", "access": "staff"}])
    asked = [("quince jam", ["public"], 2), ("medlar jam", ["public"], 3)]
    in_full = [index.matching(*arguments) for arguments in asked]
    assert [len(hits) for hits in in_full] == [2, 3]
    monkeypatch.setattr(keywords, "MAX_PASSAGES", 3)
    assert [index.matching(*arguments) for arguments in asked] == in_full


@pytest.mark.parametrize(
    ("question", "source"),
    [
        ("How do I enable two-factor authentication in Fernway?", "two-factor"),
        ("Can I get Fernway's bills with a VAT number?", "invoices"),
    ],
)
def test_the_companys_name_does_not_steer_the_search(question, source):
    assert ladder("run", 7, question, "--json").json["sources"][0] == source


@pytest.mark.parametrize(
    ("question", "searched"),
    [
        ("Can I close Close's side panel?", "Can I close side panel?"),
        ("Is Closed a status?", "Is Closed a status?"),
        ("Is mail from help@Close.example safe?", "Is mail from help@Close.example safe?"),
        ("What is Close?", "What is Close?"),
    ],
)
def test_only_the_name_itself_leaves_a_query(question, searched):
    assert without_name("Close", question) == searched
