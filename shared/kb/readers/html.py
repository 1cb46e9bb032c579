"""HTML to the Markdown of what its reader sees."""

import re
from dataclasses import replace

from turbohtml import Document, Element, Markdown, Node, Text, cssom

from shared.base.errors import LadderError

NEVER_TEXT = """title, script, style, template, noscript, svg, img, hr, video, audio, canvas,
    select, input, object, dialog:not([open]), pre button, button[class*=copy i], .headerlink,
    .hash-link, .linenos, .lineno, .rouge-gutter, .lntd:first-child, .lnt, .ln"""
HIDDEN = """[hidden], [aria-hidden=true], .hidden:not([class*=':block'], [class*=':flex']),
    .d-none:not([class*=-block], [class*=-flex]), .hide, .is-hidden, .sr-only, .visually-hidden,
    .visibility-hidden, .screen-reader-text"""
HIDING_STYLE = re.compile(r"display\W+none|visibility\W+hidden", re.I)
OPENS_ON_A_CLICK = """[role=tabpanel], [hidden=until-found], .tab-pane, .tabbed-block, .collapse,
    .tab-content, .faq-answer, .accordion-content, .accordion-body, .accordion-panel"""
LOOKS_LIKE_A_BLOCK = re.compile(r"\s*(#{1,6}\s|```|~~~)")
PICTURE = re.compile(r"\.(png|jpe?g|gif|svg|webp)\b|/article_attachments/", re.I)
MAX_TABLE_CHARACTERS = 10_000_000
STYLE = Markdown(
    inline=Markdown.Inline(ignore_emphasis=True, sup="^"),
    links=Markdown.Links(skip_internal=True),
    escaping=Markdown.Escaping("none", asterisks=False, underscores=False),
)


def drop_unseen(page: Document) -> None:
    _label_tabs(page)
    _name_icons(page)
    hidden = page.select(HIDDEN)
    hidden += [e for e in page.select("[style]") if HIDING_STYLE.search(e.attr("style") or "")]
    for sheet in page.select("style"):
        for rule in cssom.StyleSheet(sheet.text).rules:
            is_plain = re.fullmatch(r"[\w.#, -]+", rule.selector_text)
            if is_plain and HIDING_STYLE.search(rule.style.text):
                hidden += _matching(page, rule.selector_text)
    hidden += [a for a in page.select("a[href^='#']") if a.text.strip() in ("#", "¶", "§")]
    hidden += _hidden_columns(page)
    opened = {button.attr("aria-controls") for button in page.select("[aria-controls]")} - {""}
    for element in hidden:
        on_request = element.matches(OPENS_ON_A_CLICK) or element.attr("id", "") in opened
        # A page that was saved with a dialog open has all its content marked as hidden.
        whole_page = element.matches("html, body, :is(main, :has(main)):not([hidden])")
        if not on_request and not whole_page:
            element.extract()
    page.remove(NEVER_TEXT)


def _name_icons(page: Document) -> None:
    """A picture may be all that a link holds, or all that a cell in a table of plans does."""
    for link in page.select("a[href]:has(img)"):
        address = link.attr("href") or ""
        if not link.text.strip() and not PICTURE.search(address):
            link.set_text(link.select("img")[0].attr("alt") or address)
    for cell in page.select("td"):
        icon = cell.select_one("img, svg, [aria-label]:not([hidden], [style]), .sr-only")
        if icon is not None and cell.text.strip() == icon.text.strip():
            name = icon.attr("alt") or icon.attr("aria-label") or icon.text.strip()
            file = (icon.attr("src") or "").rpartition("/")[2].partition(".")[0]
            cell.set_text(name if 0 < len(name) <= 30 else file[:30])


def _hidden_columns(page: Document) -> list[Element]:
    """GitBook marks only the header. A card's hidden target is its link, so that stays."""
    cells = []
    for table in page.select("table:has(th[data-hidden])"):
        rows = [row.select(":scope > *") for row in table.select("tr")]
        for column, header in enumerate(rows[0]):
            if header.matches("[data-hidden]:not([data-card-target])"):
                cells += [row[column] for row in rows if column < len(row)]
    return cells


def _matching(page: Document, selector: str) -> list[Element]:
    try:
        return page.select(selector)
    except ValueError:  # A browser ignores such a rule too.
        return []


def _label_tabs(page: Document) -> None:
    """A row of tabs names its panels from afar. Put each name above its own panel."""
    tabs = page.select("[role=tab], .tabbed-labels > label")
    panels = page.select("[role=tabpanel], .tabbed-block")
    for tab, panel in zip(tabs, panels, strict=True) if len(tabs) == len(panels) else ():
        panel.insert(0, Element("p", children=[Text(tab.text)]))
        tab.extract()


def heading(content: Node) -> str:
    first = content.select_one("h1")
    return first.text if first is not None else ""


def to_markdown(content: Node) -> str:
    for frame in content.select("iframe"):
        address = frame.attr("src") or ""
        frame.replace_with(Element("a", {"href": address}, [Text(frame.attr("title") or address)]))
    content.strip_tags("a:not([href]), a[href^='data:'], a[href^='javascript:'], a[href^='#']")
    for element in content.select("a, p, div, figure, ul > li, blockquote, h1, h2, h3, h4, h5, h6"):
        if not element.text.strip():
            element.replace_with(Text(" "))
    # Join the halves of a list that a picture had split.
    for rest in content.select("ul + ul, ol + ol[start]"):
        first = rest.previous_sibling
        while first is not None and not _shows(first):
            first.extract()
            first = rest.previous_sibling
        if isinstance(first, Element):
            first.extend(list(rest.extract().children))
    line_starts = [child for paragraph in content.select("p") for child in paragraph.children[:1]]
    for text in [*line_starts, *(br.next_sibling for br in content.select("p > br"))]:
        if isinstance(text, Text) and LOOKS_LIKE_A_BLOCK.match(text.data):
            text.data = "\\" + text.data.lstrip()
    for table in reversed(content.select("table")):  # The innermost first.
        _simplify(table)
    markdown = content.to_markdown(replace(STYLE, converters={"table": _pipe_table}))
    return re.sub(r"(?<![ \t])[ \t]++$", "", markdown, flags=re.M)


def _shows(node: Node) -> bool:
    return isinstance(node, Element) or (isinstance(node, Text) and bool(node.data.strip()))


def _simplify(table: Element) -> None:
    """Make each cell one line of text, or else take apart a table that only lays out a page."""
    cells = table.select("th, td")
    has_listing = any("\n" in code.text.strip() for code in table.select("pre"))
    if len(cells) < 2 or has_listing or table.matches("[role=presentation], :has(table, h1, h2)"):
        parts = table.select(":scope > caption, :scope > * > tr > :is(th, td)")
        table.replace_with(*(Element("div", children=list(part.children)) for part in parts))
        return
    for caption in table.select("caption"):
        table.insert_before(Element("p", children=list(caption.extract().children)))
    for code in table.select("pre"):
        code.replace_with(Element("code", children=[Text(code.text.strip())]))
    for cell in cells:
        text = Element("div", children=list(cell.children)).to_markdown(STYLE)
        cell.set_text(" ".join(text.split()).replace("|", "\\|"))


def _pipe_table(table: Element, _: str) -> str:
    try:
        rows = table.rows()  # A merged cell is repeated in each place that it covers.
    except ValueError:
        rows = []
    if not rows or sum(len(cell) + 1 for row in rows for cell in row) > MAX_TABLE_CHARACTERS:
        raise LadderError("one of its tables is too large to read. Split it, or unmerge its cells.")
    is_header = [row.select_one("td") is None for row in table.select("tr")]
    depth = max(1, is_header.index(False) if False in is_header else 1)
    columns = zip(*rows[:depth], strict=True)
    header = [" ".join(dict.fromkeys(names)).strip() for names in columns]
    lines = [header, ["---"] * len(header), *filter(any, rows[depth:])]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
