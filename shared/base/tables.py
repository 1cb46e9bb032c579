"""Rows from a CSV, JSON or JSON Lines file, as people really save them."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from shared.base.errors import LadderError
from shared.base.files import MAX_MEGABYTES, read_text

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
LISTS = ("articles", "data", "results", "items", "documents", "pages", "posts", "faqs", "article")
MAX_BAD_LINES = 100
csv.field_size_limit(MAX_MEGABYTES * 1_000_000)


@dataclass(frozen=True)
class Row:
    where: str  # The file and the row, for messages.
    cells: dict[str, Any]
    repeated: frozenset[str] = frozenset()  # Columns that are an error only if someone reads them.
    fault: str = ""  # Why none of its cells can be trusted.

    def cell(self, column: str) -> Any:
        if self.fault:
            raise self.error(self.fault)
        if column in self.repeated:
            raise self.error(f"two columns are '{column}'. Rename one.")
        return self.cells.get(column)

    def text(self, *columns: str) -> str:
        """The first of these columns that holds something."""
        for column in columns:
            value = self.cell(column)
            if isinstance(value, list | dict):
                raise self.error(f"'{column}' must be text, not a list or an object.")
            if value is not None and str(value).strip():
                return str(value).replace("\xa0", " ").strip()
        return ""

    def items(self, column: str, separators: str = ";") -> list[str]:
        """A list: a JSON array, or text with separators or line breaks between the items."""
        value = self.cell(column)
        if not isinstance(value, list):
            text = self.text(column)
            if re.fullmatch(r"""\[\s*(["'].*["'])?\s*\]""", text, re.S):  # A list, written out.
                value = [a or b for a, b in re.findall(r""""([^"]*)"|'([^']*)'""", text)]
            else:
                value = re.split(f"[{re.escape(separators)}\n]", text)
        if any(isinstance(item, list | dict) for item in value):
            raise self.error(f"'{column}' must be a list of texts.")
        return [str(item).strip() for item in value if item is not None and str(item).strip()]

    def error(self, problem: str) -> LadderError:
        return LadderError(f"{self.where}: {problem}")


def read_rows(path: Path, *needed: str) -> list[Row]:
    """Every row that isn't empty. The file must have one of the `needed` columns."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise LadderError(f"{path} is a spreadsheet. Save it as CSV.")
    rows = parse(path, read_text(path), *needed)
    if not rows:
        raise LadderError(f"{path} has no rows. Add at least one.")
    for row in rows:
        if row.fault:
            raise row.error(row.fault)
    return rows


def parse(path: Path, text: str, *needed: str) -> list[Row]:
    """The rows in a file's text, with the faulty ones among them."""
    if fenced := re.fullmatch(r"\s*```\w*(\n.*\n)```\s*", text, re.S):  # Pasted from a chat.
        text = fenced[1]
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    return list((_json_rows if is_json else _csv_rows)(path, text, needed))


def _column(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An object in which a name that is given twice has a list of its values, not the last."""
    values: dict[str, list[Any]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {name: found if len(found) > 1 else found[0] for name, found in values.items()}


def _json_rows(path: Path, text: str, needed: tuple[str, ...]) -> Iterator[Row]:
    decoder, line, end, bad_lines = json.JSONDecoder(object_pairs_hook=keeping_repeats), 1, 0, 0
    while bad_lines < MAX_BAD_LINES and (found := re.compile(r"\S").search(text, end)):
        line += text.count("\n", end, found.start())
        try:
            value, end = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is too deep or too long to read")
            # An error in one line may show only at the start of the next.
            end = text.find("\n{", found.start()) + 1 or len(text)
            last = line + text[found.start() : end].rstrip().count("\n")
            where = f"{path}, row {min(getattr(error, 'lineno', line), last)}"
            yield Row(where, {}, fault=f"{cause}. Write one JSON object a line.")
            bad_lines += 1
        else:
            for offset, item in enumerate(_records(value, needed)):
                where = f"{path}, row {line + offset}"
                if isinstance(item, dict):
                    yield Row(where, keeping_repeats([(_column(k), v) for k, v in item.items()]))
                else:
                    yield Row(where, {}, fault="this is not an object. Write one object a line.")
        line += text.count("\n", found.start(), end)
    if bad_lines == MAX_BAD_LINES:
        yield Row(str(path), {}, fault="so many rows are bad that the rest was not read.")


def _records(value: Any, needed: tuple[str, ...]) -> list[Any]:
    """An export wraps its records, as in {"articles": [...]}, and may be a list of such pages."""
    if isinstance(value, list):
        return [record for item in value for record in _records(item, needed)]
    if isinstance(value, dict) and not any(_column(name) in needed for name in value):
        for name in LISTS:
            if isinstance(value.get(name), list | dict):
                return _records(value[name], needed)
    return [value]


def _csv_rows(path: Path, text: str, needed: tuple[str, ...]) -> Iterator[Row]:
    delimiter, header_row = _find_header(path, text, needed)
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    header = [_column(cell) for cell in next(islice(reader, header_row - 1, None))]
    repeated = frozenset(name for name, uses in Counter(header).items() if uses > 1)
    done = reader.line_num
    for number, cells in enumerate(reader, header_row + 1):
        own_lines, done = lines[done : reader.line_num], reader.line_num
        fault = ""
        if any("\n" in cell for cell in cells) and not _quotes_pair_up(own_lines, delimiter):
            fault = "a quotation mark is never closed. Close it, or write it as two."
        elif any(cell.strip() for cell in cells[len(header) :]):
            fault = f"more cells than columns. Put quotes round text with {delimiter!r}."
        if any(cell.strip() for cell in cells) and not _is_header(cells, header):
            named = dict(zip(header, cells, strict=False))
            yield Row(f"{path}, row {number}", named, repeated, fault)


def _is_header(cells: list[str], header: list[str]) -> bool:
    return len(cells) == len(header) and all(
        map(str.__eq__, map(_column, cells), header, strict=True)
    )


def _quotes_pair_up(lines: list[str], delimiter: str) -> bool:
    """A quote that is never closed swallows the rows after it, up to the next quote."""
    try:
        unpadded = [line.replace(" ", "") for line in lines]
        list(csv.reader(unpadded, delimiter=delimiter, strict=True))
    except csv.Error:
        return False
    return True


def _find_header(path: Path, text: str, needed: tuple[str, ...]) -> tuple[str, int]:
    """The separator and the row that name the most columns. A title may stand above them."""
    found = [
        (len(list(filter(None, cells))), -number, delimiter == ",", delimiter)
        for delimiter in ",;\t|"
        for number, cells in enumerate(
            islice(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 20), 1
        )
        if any(_column(cell) in needed for cell in cells)
    ]
    if not found:
        names = " or ".join(f"'{name}'" for name in needed[:4])
        raise LadderError(f"{path}, row 1: no column is called {names}. Add or rename one.")
    _, number, _, delimiter = max(found)
    return delimiter, -number
