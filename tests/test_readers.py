"""What a reader of the page sees, and nothing else, from each kind of file."""

# ruff: noqa: E501

import json
import random
from pathlib import Path

import pytest
from test_ingest import pdf

from shared.base import files, settings
from shared.kb.scan import scan


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        found = scan([tmp_path])
        assert not found.problems
        return found.documents[name]

    return read


SCRIPT = '<script src="w.js"></script>'
TABLE = "| Plan | Days |\n| --- | --- |\n| Grove | 365 |"
MARKDOWN = {
    "link": ("Get it [here](https://x.example/a_(b)?c=1&d=é).", None),
    "reference link": ("[Mail us][m]\n\n[m]: mailto:a@x.example", "[Mail us](mailto:a@x.example)"),
    "picture": ("See ![a chart](c.png) this.", "See this."),
    "picture as a link": ("[![App Store](b.png)](https://x.example) [![](s.png)](big.png)", "[App Store](https://x.example)"),
    "plain text": ("Tea & cake [hot]\nMon    9-5", None),
    "colour codes": ("\x1b[32mDone\x1b[0m\u200b.", "Done."),
    "switched off": ("{false && <p>no</p>}\n{% if false %}\nno\n{% endif %}\nA.", "A."),
    "icons": ('| SSO | API |\n|-|-|\n| <Icon icon="check" /> | <Soon /> |', "| SSO | API |\n| --- | --- |\n| check | Soon |"),
    "escapes": (r"Pay \$5 \(net\) for my\_plan\.", "Pay $5 (net) for my_plan."),
    "escaped heading": (r"\# Not a heading", None),
    "meant backslashes": (r"Open \\server\share, then run find -exec rm {} \;", None),
    "stars": ("Call __init__ & get 2*3*4.", None),
    "placeholder": ("Type <your name> in the <title> tag, as List<String>.", None),
    "unfenced XML": ('Add <action id="x">yes</action> to it.', None),
    "template variable": ("Write {{ticket.id}} or /users/{id}.", None),
    "markup in code": ("Use `<!-- a -->`, `{% b %}` and `[c](d)`.", None),
    "code in a list": (f"1. Paste:\n\n    ~~~js\n    {SCRIPT}\n    ~~~", f"1. Paste:\n   ```js\n   {SCRIPT}\n   ```"),
    "indented code": (f"Old:\n\n    {SCRIPT}", f"Old:\n\n```\n{SCRIPT}\n```"),
    "titled code": ('```js title="a.js"\nimport a from "a";\n```', 'a.js\n\n```js\nimport a from "a";\n```'),
    "padded table": ("| Plan    | Days |\n| ------- | ---: |\n| Grove   |  365 |", TABLE),
    "HTML table": ("<table>\n    <tr>\n        <th>Plan</th>\n        <th>Days</th>\n    </tr>\n\n    <tr><td>Grove</td><td>365</td></tr>\n</table>", TABLE),
    "pipe in a cell": ("| A | B |\n| --- | --- |\n| `a\\|b` | c |", None),
    "picture in a list": ('* One\n<div class="b"><img src={url("a.png")} /></div>\n* Two', "- One\n- Two"),
    "comment": ("A <!-- no --> b.\n\n<!--\nno\n\n```\nno\n```\n-->\nC.", "A b.\n\nC."),
    "comment across paragraphs": ("A. <!-- no\n\nno --> B.", "A. B."),
    "other comments": ("{/* no\n\nno */}\n{% comment %}\nno\n{% endcomment %}\nA {{/* no */}}b.\n[//]: # (no)", "A b."),
    "hidden HTML": ("<div hidden>\n\n# No\n\n- no\n\n</div>\n\nA <span style={{display: 'none'}}>no</span>b.", "A b."),
    "imports": ("import {\n  A,\n} from 'a';\nexport const b = () => {\n  no();\n\n  no();\n};\n\nimport duties apply.", "import duties apply."),
    "structured data": ('<head>\n  <script type="application/ld+json">{`\n\n{"no": 1}`}</script>\n</head>\n\nA.', "A."),
    "Docusaurus note": (":::tip[On a Mac?]\nHold Option.\n:::\n\n## Keys {#keys}", "**On a Mac?**\n\nHold Option.\n\n## Keys"),
    "Docusaurus details": ("<details>\n<summary>Why?</summary>\n\nBecause.\n</details>", "Why?\n\nBecause."),
    "Mintlify": (
        '<Steps>\n  <Step title="Install">\n    Run [it](a.md):\n\n    ```sh\n    a  b\n    ```\n  </Step>\n</Steps>\n<Card title="Next" href="/b" />',
        "**Install**\n\nRun [it](a.md):\n\n```sh\na  b\n```\n\n[Next](/b)",
    ),
    "MkDocs": ('!!! note "Mind"\n\n    A <!-- no -->step.\n\n=== "Mac"\n\n    1. Open\n\n[Go](a.md){ .md-button }', "**Mind**\n\nA step.\n\n**Mac**\n\n1. Open\n\n[Go](a.md)"),
    "GitBook": ('{% tabs %}\n{% tab title="iOS" %}\nWe <mark style="color:red;">**can**</mark>.&#x20;\n{% endtab %}\n{% endtabs %}\n{% embed url="https://v.example" %}', "**iOS**\n\nWe **can**.\n\n<https://v.example>"),
    "Hugo": ('{{% note %}}\nSee [it]({{< relref "a.md" >}}).\n{{% /note %}}\n{{< highlight go >}}\n# a <b>\n{{< /highlight >}}', "See [it](a.md).\n\n```\n# a <b>\n```"),
    "Jekyll": ("See [it]({{ site.baseurl }}/a) or [that]({% link b.md %}).\n{: .note }", "See [it](/a) or [that](b.md)."),
}  # fmt: skip


@pytest.mark.parametrize(("source", "seen"), MARKDOWN.values(), ids=list(MARKDOWN))
def test_markdown_in_a_file_and_in_a_cell(read, tmp_path, source, seen):
    (tmp_path / "rows.jsonl").write_text(json.dumps({"id": "row", "text": source}))
    assert read("a.md", source).text == (seen or source)
    assert scan([tmp_path]).documents["row"].text == (seen or source)


HTML = {
    "merged cells": (
        "<table><caption>Limits</caption><tr><th rowspan=2>Plan<th colspan=2>Days<tr><th>Min<th>Max<tr><td>Grove<td colspan=2><a href=a>365</a></table>",
        "Limits\n\n| Plan | Days Min | Days Max |\n| --- | --- | --- |\n| Grove | [365](a) | [365](a) |",
    ),
    "blocks in cells": ("<table><tr><td><p>Plan</p><td><b>Days</b><tr><td>Grove<td><p>365</p></table>", TABLE),
    "hidden column": ("<table><tr><th>Plan<th data-hidden>No<th>Days<tr><td>Grove<td>no<td>365</table>", TABLE),
    "anchor sign": ("<h2>Keys<a href=#keys>¶</a></h2>", "## Keys"),
    "ticks": ('<table><tr><th>SSO<th>API<tr><td><img src=a.png alt=Yes><td><svg aria-label="No"></svg></table>', "| SSO | API |\n| --- | --- |\n| Yes | No |"),
    "table in a step": ("<ol><li>Pick:<table><tr><th>A<th>B<tr><td>1<td>2</table><li>Pay</ol>", "1. Pick:\n   | A | B |\n   | --- | --- |\n   | 1 | 2 |\n\n2. Pay"),
    "table as a box": ("<table><tr><td><p>Mind.</p><pre>a\n  b</pre></table>", "Mind.\n\n```\na\n  b\n```"),
    "hidden": ('<style>.agents {display: none}</style><p>A.<p class="agents">no<p hidden>no<p style="DISPLAY:none">no<p aria-hidden="true">no<!-- no --><template>no</template>', "A."),
    "tabs": ("<ul><li role=tab>Mac<li role=tab>PC</ul><div role=tabpanel>A.</div><div role=tabpanel hidden>B.</div>", "Mac\n\nA.\n\nPC\n\nB."),
    "accordion": ("<h3><button aria-controls=a>Why?</button></h3><div id=a hidden>Because.</div>", "### Why?\n\nBecause."),
    "sections named like furniture": ('<section id="cookies"><h2>Cookies</h2><p>We set two.</section><aside><p>Mind.</aside>', "## Cookies\n\nWe set two.\n\nMind."),
    "only links": ("<ul><li><a href=w>Windows</a><li><a href=m>Mac</a></ul>", "- [Windows](w)\n- [Mac](m)"),
    "unclosed items": ("<ul>" + "<li>a" * 600, "\n".join(["- a"] * 600)),
}  # fmt: skip
MENU = "<ul><li><a href=1>Other page</a><li><a href=2>Another page</a></ul>"
COOKIES = "<p>We use cookies. Accept all cookies, or change your cookie settings.</p>"
SITES = {
    "landmarks": f"<a href=#m>Skip</a><div role=dialog>{COOKIES}</div><header><h1>Larch</h1></header><aside>{MENU}</aside><main aria-hidden=true><h1>Pay</h1>%s</main>",
    "Zendesk": f"<main><ol class=breadcrumbs><li>Help</ol><aside>{MENU}</aside><article><header><h1>Pay</h1><div class=article-author>Ann</div></header><div class=article-body>%s</div><footer>Helpful?</footer><div class=article-comments>It failed.</div></article></main>",
}  # fmt: skip


@pytest.mark.parametrize("site", SITES.values(), ids=list(SITES))
@pytest.mark.parametrize(("source", "seen"), HTML.values(), ids=list(HTML))
def test_the_article_in_a_saved_page(read, site, source, seen):
    page = read("a.html", "<title>Larch Help</title>" + site % source)
    assert (page.title, page.text) == ("Pay", f"# Pay\n\n{seen}")


@pytest.mark.parametrize("length", [1, 30])
@pytest.mark.parametrize("case", ["merged cells", "only links", "table in a step"])
def test_a_page_with_no_landmarks(read, case, length):
    source, seen = HTML[case]
    prose = " ".join(["Boards hold cards, and cards hold work."] * length)
    page = f"""<div class=cookie-bar>{COOKIES}</div><div><a href=/>Larch</a></div>
        <div><div>{MENU}</div><div><div><h1>Pay</h1><p>{prose}</div><div>{source}</div></div></div>
        <div class=footer>© Larch</div>"""
    assert read("a.html", page).text == f"# Pay\n\n{prose}\n\n{seen}"


def test_content_that_is_named_like_furniture_stays(read):
    table = "<table><tr class=header><th>Plan<th>Days<tr><td>Grove<td>365</table>"
    page = f"<h1>Pay</h1><div class=has-sidebar><h2 id=consent>Consent</h2>{table}</div>"
    assert read("a.html", page).text == f"# Pay\n\n## Consent\n\n{TABLE}"


def test_a_word_that_a_pdf_breaks_across_lines_is_whole(read):
    lines = ["We reim-", "burse two-factor and two-", "factor keys."]
    text = read("a.pdf", pdf(") Tj 0 -14 Td (".join(lines))).text
    assert text == "\fWe reimburse two-factor and two-factor keys."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "a.md").write_text("The “café” costs £5.", encoding=encoding)
    (tmp_path / "damaged.md").write_bytes("The “café” costs £5.".encode() + b"\x92")
    found = scan([tmp_path])
    assert [document.text for document in found.documents.values()] == ["The “café” costs £5."]
    assert "damaged.md is not text that we can read. Save it as UTF-8" in found.problems[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_empty_file_is_text(tmp_path, encoding):
    (tmp_path / ".env").write_bytes("".encode(encoding))
    assert files.read_text(tmp_path / ".env") == ""


def test_titles_and_descriptions(read):
    assert read("a.md", "```sh\n# restart\n```").title == "a"
    assert read("b.md", "Pay [now](a.md)\n===\nA.").title == "Pay now"
    page = read("c.md", '+++\ntitle = "Returns"\ndescription = "Send it back"\n+++\n# Back\nA.')
    assert (page.title, page.text) == ("Returns", "# Back\n\nSend it back\n\nA.")


def test_a_partial_is_read_into_its_page_unless_it_is_restricted(tmp_path):
    docs, notes = tmp_path / "docs", tmp_path / "notes"
    docs.mkdir()
    (tmp_path / "outside.mdx").write_text("No.")
    (docs / "_draft.mdx").write_text("---\ndraft: true\n---\nNo.")
    (docs / "a.mdx").write_text(
        "import A from './_a.mdx';\nimport B from './_draft.mdx';\n"
        "import C from '../outside.mdx';\n\n<A />\n<B />\n<C />"
    )
    for words in ("Old.", "New."):
        (docs / "_a.mdx").write_text(words)
        assert [page.text for page in scan([docs], notes).documents.values()] == [words]


def test_only_the_pages_that_changed_are_parsed_again(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.html").write_text("<meta name=access content=staff><h1>A</h1><p>B.")
    first = scan([tmp_path / "docs"], tmp_path).documents
    with monkeypatch.context() as patch:
        patch.delattr("turbohtml.parse")
        assert scan([tmp_path / "docs"], tmp_path).documents == first
    (tmp_path / "docs/a.html").write_text("<p>C.")
    assert scan([tmp_path / "docs"], tmp_path).documents["a.html"].text == "C."


BODY = "<p><span style='a: b'>Open&nbsp;</span><b>Billing</b>.</p>"
EXPORTS = {
    "zendesk.json": {"articles": [
        {"id": 7, "title": "Pay", "body": BODY, "draft": False, "user_segment_id": None, "user_segment_ids": []},
        {"id": 8, "title": "Next", "body": "No.", "draft": True},
    ], "next_page": None},
    "intercom.json": {"type": "list", "data": [
        {"id": "7", "title": "Pay", "description": None, "body": BODY, "state": "published"},
        {"id": "8", "title": "Next", "body": None, "state": "draft"},
    ]},
    "sheet.csv": f"Article ID,Title,Content,Status,Tag,Tag\n7,Pay,{BODY},Published,a,b\n8,Next,No.,Draft,,",
}  # fmt: skip


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_goes_in_as_it_is(tmp_path, name):
    export = EXPORTS[name]
    (tmp_path / name).write_text(export if name.endswith("csv") else json.dumps(export, indent=1))
    (tmp_path / "package.json").write_text('{"name": "site", "description": "Ours"}')
    found = scan([tmp_path])
    [article] = found.documents.values()
    assert article[:3] + article[4:6] == ("7", "Pay", "Open Billing.", "public", "approved")
    assert (list(found.unpublished), found.problems) == (["8"], [])


def test_an_article_that_was_exported_twice_goes_in_once(tmp_path):
    for name in ("zendesk.json", "intercom.json"):
        (tmp_path / name).write_text(json.dumps(EXPORTS[name]))
    found = scan([tmp_path])
    assert (list(found.documents), found.problems) == (["7"], [])


def test_questions_with_no_ids_keep_theirs_when_a_row_is_added(tmp_path):
    for rows in ("", "Why?,Because.\n"):
        (tmp_path / "faq.csv").write_text(f"Question,Answer\n{rows}Can I pay?,Yes.")
        assert scan([tmp_path]).documents["faq.csv#can-i-pay"][1:3] == ("Can I pay?", "Yes.")


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
BAD = {
    "deep.md": "---\na: " + "[" * 5000 + "\n---\nA.",
    "aliases.md": f"---\n{ALIASES}title: *a60\n---\nA.",
    "quotes.md": ">" * 5000 + " A.",
    "comment.md": "A.\n\n<!-- B.",
    "itself.mdx": "import A from './itself.mdx';\n\n<A />",
    "deep.jsonl": "[" * 100_000,
    "spans.html": "<table>" + f"<tr><td colspan=1000>{'a' * 5000}" * 5,
    "caf\udce9.md": "A.",
}


@pytest.mark.parametrize("name", BAD, ids=ascii)
def test_one_bad_file_is_named_and_the_rest_goes_in(tmp_path, name):
    (tmp_path / "good.md").write_text("Good.")
    try:
        (tmp_path / name).write_text(BAD[name])
    except OSError, UnicodeError:
        pytest.skip("This file system refuses the name.")
    found = scan([tmp_path])
    [problem] = found.problems
    assert name.replace("\udce9", "?") in problem
    assert list(found.documents) == ["good.md"]


def test_any_mix_of_markup_keeps_what_is_seen_and_drops_the_rest(read):
    chance = random.Random(11)
    wrappers = ["%s", "<Note>\n%s\n</Note>", ":::note\n%s\n:::", "<div>\n\n%s\n\n</div>"]
    wrappers += ['{%% hint style="info" %%}\n%s\n{%% endhint %%}']
    hiders = ["<!--\n%s\n-->", "{/*\n%s\n*/}", "<div hidden>\n\n%s\n\n</div>"]
    blocks = [
        "%s",
        "## %s",
        "- %s",
        "> %s",
        "```\n%s\n```",
        "[a](%s)",
        "| a | b |\n|-|-|\n| %s | c |",
    ]
    for _ in range(100):
        parts, seen = ["Top."], []
        for number in range(chance.randint(1, 8)):
            hidden = chance.random() < 0.4
            block = chance.choice(blocks) % ("secret" if hidden else f"word{number}")
            block = chance.choice(hiders) % block if hidden else block
            parts.append(chance.choice(wrappers) % block)
            seen += [] if hidden else [f"word{number}"]
        text = read("a.md", "\n\n".join(parts)).text
        assert "secret" not in text and all(word in text for word in seen), parts


def test_the_bundled_articles_come_out_as_they_were_written():
    for article in scan([settings.DATA / "articles"]).documents.values():
        source = (settings.DATA / "articles" / Path(article.origin).name).read_text("utf-8")
        assert article.text == source.split("---\n", 2)[2].strip()
