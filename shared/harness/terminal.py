"""Trace events in a terminal or a pipe. All text is printed as text, never as markup."""

import io
import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click
from rich.console import Console
from rich.text import Text

from shared.base import settings
from shared.base.trace import Event

INDENT = 10
STYLES = {
    "request": "bold",
    "model": "magenta",
    "tool": "yellow",
    "proposal": "yellow",
    "rule": "yellow",
    "retry": "yellow",
    "replaced": "yellow",
    "search": "cyan",
    "records": "cyan",
    "articles": "cyan",
    "category": "bold green",
    "reply": "bold green",
    "notice": "bold yellow",
}
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")  # For terminals that aren't UTF-8.
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def plain(text: str) -> str:
    """Text that can't move the cursor, retitle the window or show a key."""
    return CONTROLS.sub("?", settings.redact(text).replace("\r\n", "\n"))


def print_json(value: Any) -> None:
    print(settings.redact(json.dumps(value)), flush=True)


class Terminal:
    """A watcher that draws each event as it happens."""

    def __init__(self, wire: bool = False, step: bool = False, as_json: bool = False) -> None:
        self.wire, self.step, self.as_json = wire, step, as_json
        self.silent = as_json and not (wire or step)
        self.out, self.err = console(stderr=as_json), console(stderr=True)
        self._spinner: Any = None

    def __call__(self, event: Event) -> None:
        if event.kind == "waiting":
            self._wait(event)
            return
        self.stop_waiting()
        if event.kind == "notice":
            self.row("notice", event.text, to=self.err)
        elif not self.silent:
            self._draw(event)

    def _draw(self, event: Event) -> None:
        if self.step and event.kind != "request" and sys.stdin.isatty():
            self._pause()
        if event.kind == "stage":
            self.out.print(f"\n{event.text}\n{'-' * len(event.text)}", style="bold")
            return
        self.row(event.kind, event.text)
        for line in event.details:
            self.row("", line, "dim")
        if self.wire and event.kind == "model":
            self._show_wire(event.data["request"], dict(event.data["response"]))

    def _show_wire(self, request: dict[str, Any], response: dict[str, Any]) -> None:
        self.row("wire", "the request")
        self.out.out(plain(json.dumps(request, indent=2, ensure_ascii=False)))
        for step in response.pop("x_steps", ()):
            for verb, text in step.items():
                self.row("wire", f"the small model {verb}")
                self.out.out(plain(text))
        self.row("wire", "the response")
        self.out.out(plain(json.dumps(response, indent=2, ensure_ascii=False)))

    def row(self, label: str, text: str, style: str = "", to: Console | None = None) -> None:
        to = to or self.out
        for line in Text(plain(text)).wrap(to, max(min(to.width, 100) - INDENT, 20)):
            margin = (label.ljust(INDENT), STYLES.get(label, "blue"))
            to.print(Text.assemble(margin, (line.plain.rstrip(), style)), soft_wrap=True)
            label = ""

    def _pause(self) -> None:
        self.err.print("press a key", style="dim", end="\r")
        click.getchar()
        self.err.print(" " * 11, end="\r")

    def _wait(self, event: Event) -> None:
        if self.err.is_terminal:
            spinner = "dots" if self.err.encoding == "utf-8" else "line"
            self._spinner = self._spinner or self.err.status("", spinner=spinner)
            self._spinner.update(Text(plain(event.text), "dim"))
            self._spinner.start()
        elif not event.data.get("quiet") and (event.data.get("progress") or not self.silent):
            self.row("...", event.text, to=self.err)

    def stop_waiting(self) -> None:
        if self._spinner:
            self._spinner.stop()

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        from rich import box
        from rich.table import Table

        self.stop_waiting()
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name in header:
            table.add_column(name, overflow="fold")
        for row in rows:
            table.add_row(*(Text(plain(str(cell))) for cell in row))
        self.out.print(table)

    def result(self, value: Any, text: str) -> None:
        """A command's result: the value with --json, and otherwise the text."""
        self.stop_waiting()
        if self.as_json:
            print_json(value)
        else:
            self.out.print(plain(text))

    def listing(self, rows: Sequence[dict[str, Any]], when_empty: str) -> None:
        if self.as_json:
            for row in rows:
                print_json(row)
        elif rows:
            self.table(list(rows[0]), [list(row.values()) for row in rows])
        else:
            self.out.print(when_empty)
