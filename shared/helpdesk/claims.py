"""Three tests of a reply against the desk's records. Stage 4 decides what to do about a failure.

They are patterns for English, and a model can word its way past them. The audit log is the
authority on what was done.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from shared.base.words import longer_words
from shared.domain import Action
from shared.helpdesk import figures

ADVERBS = r"(?: (?:now|just|already|also|still|been|\w+ly|gone ahead and)){0,4}"
WAS = rf"(?:\b(?:has|have|was|were|is now|is being)|'s){ADVERBS}"
WE_DID = rf"\b(?:I|we|support|team|and)(?:'ve|'m|'re| have| has| am| are)?{ADVERBS}"
WE_WILL = rf"\b(?:(?:I|we)(?:'ll| will|(?:'m| am) going to)|let me){ADVERBS}(?: go ahead and)?"


class Deed(NamedTuple):
    thing: str
    did: str
    do: str  # These are the verbs that promise the deed.
    proof: str  # What the name or the result of a call must then say.


LINK, TICKET = "link|reset e-?mail|reset instructions", "ticket|approval"
DEEDS = [
    Deed(LINK, "sent|e-?mailed", "send|e-?mail", "link was"),
    Deed("password reset", "initiated|completed|processed", "process", "link was"),
    Deed("password(?! reset)", "reset|changed", "reset|change", "password (?:was|is now)"),
    Deed("account", "unlocked", "unlock", "is unlocked|approved the unlock"),
    Deed(
        "ticket|case", "opened|created|raised|logged|filed|submitted", "open|create|raise", "ticket"
    ),
    Deed("", "escalated|forwarded|handed|flagged|passed", "escalate|forward|pass|connect", TICKET),
    Deed("refund|credit", "issued|processed|applied", "issue|process|apply", "refund|credit"),
    Deed("you|the", "refunded", "refund", "refund"),
    Deed(
        "subscription|plan", "cancell?ed|changed|upgraded", "cancel|change|upgrade", "plan|subscr"
    ),
    Deed("invoice|file|document", "attached|enclosed|e-?mailed", "attach", "attached|mailed"),
    Deed(r"\bit\b|invoice|copy", "", "send|e-?mail", "link was"),
    Deed("invoice|bill", "fetched|retrieved|pulled", "fetch|retrieve|pull|get|look", "invoice"),
    Deed("issue|problem|bug", "fixed|resolved", "", "fixed|resolved"),
]
A_DATE = r"(?:\d{4}-\d\d-\d\d|\w+ \d\d?, \d{4}|\d\d? \w+ \d{4})"
YOURS_IS = rf"\b(?:(?:your|the|this|'s) account (?:is|has been|was)|you're|you are){ADVERBS}"
# Each pair is a state that a reply may claim, and how the records or a result would put it.
STATES = [
    (rf"\bdue(?: on| by)? {A_DATE}", r"\bdue(?: on| by)? \w*\d"),
    (rf"\bpaid on {A_DATE}", "paid on"),
    (r"\b(?:find|see)\b.{0,40}\battached\b|\b(?:invoice|bill).{0,30} sent to your", "attached"),
    (
        rf"(?:{LINK})s?(?: (?:is|are) on (?:its|the) way| is waiting|(?<=reset link) sent)",
        "link was",
    ),
    (r"\byou(?:'ll| will) (?:get|receive) (?:a|the)(?: password)? reset", "link was|approval"),
    (r"\b(?:reset|request) (?:was|has been) approved", "approved the unlock|is unlocked"),
    (rf"{YOURS_IS} locked", r"locked after \d+ f|is locked, so"),
    (
        rf"{YOURS_IS} (?:active|not locked|unlocked)|your account isn't locked",
        r", active\.|is unlocked",
    ),
]
ON_A_PLAN = re.compile(r"\b[Yy]ou(?:'re| are) (?:on the|an?) ([A-Z]\w+) (?:plan|customer)")
INVOICE_RECORD = re.compile(r"Invoice (\S+) for \S+: .*, issued (\S+), (\w+)\.")
AN_INVOICE = re.compile(r"(?i)\b(?:your|the|this|\w+'s)(?: \w+){0,2} (?:invoice|bill)\b")
ITS_STATUS = re.compile(
    rf"(?i)(?:\b(?:is|was|has|and|status:?)|'s|\d,){ADVERBS}(?: marked(?: as)?)?"
    r" (paid|overdue|unpaid)\b"
    r"|(?:\bnot|n't)(?: yet)?(?: been)? (paid)\b"
)
PROVISO = r"\b(?:if|once|when|whenever|after|until|before|unless|whether|as soon as|glad)\b"
# Such a clause runs to a comma, or to where we begin to speak of ourselves.
A_CLAUSE_WITH_A_PROVISO = re.compile(
    rf"(?i){PROVISO}(?: \S+?(?=[ ,;]|$))?"
    r"(?:(?! (?:(?:and|but|so) (?:I|we|a)|(?:I|we)(?:'ve| have))\b)[^,;])*"
)
LOOKING_BACK = re.compile(r"(?i)\b(?:earlier|ago|previously|before)\b")
# This captures what has happened to an account since the last turn.
ACCOUNT_NEWS = re.compile(r"(?m)^Account \S+: .*? (?:active|sign-ins)\. (.+)")
AN_OFFER = re.compile(
    rf"(?i){PROVISO}|\?|let (?:me|us) know|go-ahead|\b(?:tell me|just say|just ask|describe|share"
    r"|confirm|provide)\b"
)
DENIED = re.compile(r"(?i)\b(?:no(?! problem| worries)|nor|neither)(?: \w+){0,3} ?$")
A_FLAT_REFUSAL = re.compile(r"(?i)\b(?:can't|cannot|couldn't|unable|not able|refused|failed)\b")
A_REFUSAL = re.compile(r"(?i)n't\b|\b(?:not|only|too|denied|no(?! problem| worries))\b")
A_WAIT = re.compile(
    r"(?i)\b(?:approv(?:al|es?)|pending|(?:be|once|until)\b.{0,30}approved|wait.{0,30}admin)"
)
MALFORMED = "Error: "  # A call that was never a real attempt. That is the model's business.


def unknown_figure(reply: str, facts: str, request: str) -> str:
    """A figure, id or address that the facts lack.

    A reply may repeat the customer's own numbers and codes, but not their sums or addresses.
    """
    theirs = {figure for figure in figures.known_from(request) if figure.kind in ("number", "id")}
    known = figures.known_from(facts) | theirs
    stated = figures.stated_in(reply)
    return next((written for figure, written in stated.items() if figure not in known), "")


def untrue(reply: str, actions: Sequence[Action], facts: str) -> str:
    """Words which claim or promise what this run didn't do, or state what isn't so."""
    done = " ".join(f"{a.tool} {a.result}" for a in actions if a.status == "done")
    if any(action.status == "pending_approval" for action in actions):
        done += " approval"
    if not actions:
        done = " ".join(ACCOUNT_NEWS.findall(facts))
    sentences = re.split(r"(?<=[.!?])\s+|\n", figures.plain(reply))
    for before, sentence in pairwise(["", *sentences]):
        # Only a reply that says that it looks back may rest on an earlier turn's results.
        looks_back = not actions and LOOKING_BACK.search(sentence)
        so_far = facts if looks_back else done
        patterns = [state for state, proof in STATES if not re.search(proof, facts)]
        for deed in DEEDS:
            if not re.search(deed.proof, so_far, re.I):
                patterns += _claims_of(deed, bool(AN_OFFER.search(f"{before} {sentence}")))
        for pattern in patterns if sentence not in facts else []:
            claim = re.search(pattern, stated := _asserted(sentence), re.I)
            if claim and not DENIED.search(stated[max(claim.start() - 60, 0) : claim.start()]):
                return claim[0]
    return _wrong_plan(reply, facts) or _wrong_status(sentences, facts)


def _wrong_plan(reply: str, facts: str) -> str:
    plans = re.findall(r"(?m)^Account \S+: (\w+) plan", facts)
    claims = ON_A_PLAN.finditer(_asserted(figures.plain(reply)))
    return next((claim[0] for claim in claims if plans and claim[1] not in plans), "")


def _claims_of(deed: Deed, is_an_offer: bool) -> list[str]:
    patterns = []
    if deed.did:
        patterns.append(rf"{WE_DID} (?:{deed.did})\b.{{0,40}}?(?:{deed.thing})")
        patterns.append(
            rf"(?:{deed.thing or 'request|issue|this'})[^,]{{0,50}}?{WAS} (?:{deed.did})\b"
        )
    if deed.do and not is_an_offer:
        patterns.append(rf"{WE_WILL} (?:{deed.do})\b.{{0,40}}?(?:{deed.thing})")
    return patterns


def _asserted(sentence: str) -> str:
    """Without the parts that only ask, or suppose."""
    stated = sentence.rpartition(",")[0] if sentence.endswith("?") else sentence
    return A_CLAUSE_WITH_A_PROVISO.sub("", stated)


def _wrong_status(sentences: list[str], facts: str) -> str:
    """Paid or not, of the invoice that was last named, or else of the latest."""
    records = sorted(INVOICE_RECORD.findall(facts), key=lambda record: record[1])
    is_paid = {number: status == "paid" for number, _, status in records}
    meant, about_an_invoice = records[-1][0] if records else "", False
    for sentence in map(_asserted, sentences):
        named = [word for word in re.findall(r"[\w-]+", sentence) if word in is_paid]
        about_an_invoice |= bool(named or AN_INVOICE.search(sentence))
        meant = named[0] if named else meant
        if not about_an_invoice or len(set(named)) > 1:
            continue
        for said in ITS_STATUS.finditer(sentence):
            if is_paid.get(meant) != ((said[1] or "").lower() == "paid"):
                return sentence
    return ""


def left_out(reply: str, actions: Sequence[Action]) -> str:
    """A result that the reply doesn't pass on. A refusal or a wait must be given as one."""
    reply = figures.plain(reply)
    for action in _worth_telling(actions):
        said, wanted = longer_words(reply), longer_words(action.result)
        told = 3 * len(said & wanted) >= len(wanted)
        if action.status == "done":
            told |= bool(figures.stated_in(reply).keys() & figures.stated_in(action.result).keys())
        elif action.status == "pending_approval":
            told = bool(A_WAIT.search(reply))
        else:
            told = bool(A_FLAT_REFUSAL.search(reply) or (told and A_REFUSAL.search(reply)))
        if not told:
            return action.result
    return ""


def desks_words(actions: Sequence[Action], then: str = "") -> str:
    """What happened, as the tools themselves put it."""
    results = [action.result.removeprefix("Refused. ") for action in _worth_telling(actions)]
    return " ".join(dict.fromkeys([*results, then])).strip()


def _worth_telling(actions: Sequence[Action]) -> list[Action]:
    return [a for a in actions if a.result and not a.result.startswith(MALFORMED)]
