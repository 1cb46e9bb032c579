"""The LangGraph side trip's tools that reach outside: the weather, the web and a file.

The outside can be slow, down or hostile. So each tool has a time-out, fails as an ordinary result,
and is audited. The two that use the network do so only with LADDER_WEB=on.
"""

import asyncio
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from shared import Ticket, settings, trace
from shared.base.errors import LadderError
from shared.base.loops import in_thread, notebook_safe
from shared.domain import Action
from shared.helpdesk import figures
from shared.kb.documents import PAGES, Document
from shared.kb.embedder import embed
from shared.kb.index import Index, connect_to
from shared.kb.ingest import ingest
from shared.kb.scan import Scan, scan
from shared.rules import PREFIXES, Result, Tool, describe, desk_tool
from stages.s06_vector_db import STORES

PLACES_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
WEB_SECONDS, INGEST_SECONDS = 10, 60
MAX_SENT_CHARACTERS = 100  # Whatever the model puts in an argument leaves this machine.
MAX_PAGES, MAX_PAGE_CHARACTERS = 3, 400
UNTRUSTED, END_OF_UNTRUSTED = "<untrusted_web_text>", "</untrusted_web_text>"
INBOX, INBOX_KB = settings.DATA / "inbox", "staff-inbox"
MAX_FILE_BYTES = 200_000


@notebook_safe
def within[Value](seconds: float, job: Callable[[], Value]) -> Value:
    """A limit on the whole job. An HTTP time-out starts afresh with each byte that arrives."""
    try:
        return asyncio.run(asyncio.wait_for(in_thread(job), seconds))
    except TimeoutError:
        raise LadderError(f"it took more than {seconds:g} seconds") from None


class Found(NamedTuple):
    ours: str = ""  # Our own sentence, which the desk may repeat to a customer.
    theirs: str = ""  # What strangers wrote. Only the model gets it.


def web_tool(fetch: Callable[[str], Found]) -> Tool:
    """Guard a look-up of one piece of text, and audit what was sent."""

    @wraps(fetch)
    def guarded(ticket: Ticket, **arguments: str) -> str:
        [text] = arguments.values()
        result, theirs = _look_up(fetch, text.strip())
        told = PREFIXES[result.status] + result.text
        action = Action(fetch.__name__, arguments, result.status, told)
        ticket.desk.audit(ticket.run, ticket.user, action, result.rule)
        trace.emit("tool", describe(action.tool, arguments))
        trace.emit("rule", result.rule, (told + theirs).splitlines(), status=result.status)
        return told + theirs

    return guarded


def _look_up(fetch: Callable[[str], Found], text: str) -> tuple[Result, str]:
    if not settings.web_is_on():
        rule = "A tool reaches the web only with LADDER_WEB=on."
        return Result("refused", "The web is switched off, so I can't look that up.", rule), ""
    rule = f"A look-up sends at most {MAX_SENT_CHARACTERS} characters, and is given a time-out."
    if not 0 < len(text) <= MAX_SENT_CHARACTERS:
        return Result("refused", f"Give 1 to {MAX_SENT_CHARACTERS} characters.", rule), ""
    try:
        found = within(WEB_SECONDS, partial(fetch, text))
    except LadderError as error:
        return Result("failed", f"I couldn't look that up: {error}.", rule), ""
    except Exception as error:  # Its message may quote the server, so only its kind is passed on.
        problem = f"the service gave no usable answer ({type(error).__name__})"
        return Result("failed", f"I couldn't look that up: {problem}.", rule), ""
    return Result("done", found.ours, rule), found.theirs


@web_tool
def get_weather(city: str) -> Found:
    """Get the weather now in a city, given the city's name alone."""
    places = _get(PLACES_URL, name=city, count=1).get("results")
    if not places:
        raise LadderError("Open-Meteo knows no city of that name")
    place = places[0]
    now = _get(
        FORECAST_URL,
        latitude=place["latitude"],
        longitude=place["longitude"],
        current="temperature_2m,precipitation,wind_speed_10m",
    )["current"]
    where = _one_line(", ".join(filter(None, [place["name"], place.get("country")])), 60)
    return Found(
        ours=f"Open-Meteo reports {now['temperature_2m']:g} degrees Celsius in {where}, with "
        f"{now['precipitation']:g} mm of rain or snow and wind at {now['wind_speed_10m']:g} km/h."
    )


def _get(url: str, **parameters: Any) -> Any:
    return httpx.get(url, params=parameters, timeout=WEB_SECONDS).raise_for_status().json()


@web_tool
def search_web(keywords: str) -> Found:
    """Search the public web. Use it only when asked to, and never for our own product."""
    try:
        from ddgs import DDGS
    except ImportError:
        raise LadderError('ddgs is missing, so run `pip install -e ".[langgraph]"`') from None
    pages = DDGS(timeout=WEB_SECONDS).text(keywords, backend="duckduckgo", max_results=MAX_PAGES)
    lines = [_one_line(f"{p['title']} ({p['href']}): {p['body']}") for p in pages]
    return Found(theirs="\n".join([UNTRUSTED, *lines, END_OF_UNTRUSTED]))


def _one_line(text: str, limit: int = MAX_PAGE_CHARACTERS) -> str:
    """With no angle brackets, a page can't close our marker and go on as if it were us."""
    return " ".join(text.replace("<", " ").replace(">", " ").split())[:limit]


def as_evidence(result: str) -> str:
    """A reply may take figures from the web, but no page can prove what our desk has done."""
    if result.startswith(UNTRUSTED):
        return "; ".join(figures.stated_in(result).values())
    return result


@desk_tool
def ingest_file(ticket: Ticket, file_name: str) -> Result:
    """Add a file from the inbox to the staff's knowledge base. Use it when told to ingest one."""
    if not ticket.user.staff:
        return Result("refused", "Only staff can ingest a file.", "Ingesting is for staff.")
    # The model's text picks from a list of ours. It is never made into a path.
    path = _inbox().get(file_name.strip())
    rule = "Staff may ingest a file from data/inbox, and only staff may read it."
    if path is None:
        return Result("refused", "The inbox has no document of that name.", rule)
    if path.stat().st_size > MAX_FILE_BYTES:
        return Result("refused", "That file is too large. Use `ladder ingest` for it.", rule)
    embed(["ready"])  # The embedder's first download is no part of the time-out.
    within(INGEST_SECONDS, partial(_store, path))
    return Result("done", f"{path.name} is now in the knowledge base {INBOX_KB}.", rule)


def _inbox() -> dict[str, Path]:
    """Its documents, by name. A link could lead anywhere, so it doesn't count."""
    return {
        path.name: path
        for path in INBOX.glob("[!.]*")
        if path.is_file() and not path.is_symlink() and path.suffix.lower() in (*PAGES, ".pdf")
    }


def _store(path: Path) -> None:
    document = _read(path)
    index = Index(INBOX_KB, connect_to(*STORES))
    try:
        ingest(index, Scan({document.id: document}, roots=[Path(document.origin)]))
    finally:
        index.store.close()


def _read(path: Path) -> Document:
    """The file has no say in who reads it, or in which document it replaces."""
    found = scan([path])
    for document in found.documents.values():
        return document._replace(id=path.name, origin=f"data/inbox/{path.name}", access="staff")
    problem = " ".join(found.problems) or f"{path.name} is a draft, so it is not to be published"
    raise LadderError(problem.replace(str(path), path.name))
