"""An eval on the terminal: its failures, its tables, its conclusion and what has changed."""

from collections import Counter
from collections.abc import Callable

from ladder.scoring.board import Score
from ladder.scoring.chance import Rate
from ladder.scoring.conclusion import conclusion
from ladder.scoring.judge import CHECKS, Json, Verdict
from shared import rules
from shared.base import trace
from shared.harness.catalogue import Stage
from shared.harness.terminal import Terminal, plain

FAILURES_SHOWN = 50  # Shared between the stages that have any.


def failures(terminal: Terminal, scores: list[Score], replay: Callable[[Stage, int], str]) -> None:
    failing = [score for score in scores if score.failures]
    for score in failing:
        shown = score.failures[: max(FAILURES_SHOWN // len(failing), 1)]
        trace.emit("stage", f"{score.stage.heading}: {len(score.failures)} with a failed check")
        for verdict in shown:
            story(terminal, verdict)
            verdict_of(terminal, verdict)
            command = plain(replay(score.stage, verdict.case.row))
            terminal.out.out(f"replay    {command}\n", style="dim")  # Unwrapped, to be copied.
        if more := len(score.failures) - len(shown):
            alone = f"--stages {score.stage.id} shows more, and " if failing[1:] else ""
            terminal.row("", f"...and {more} more. {alone}--out FILE saves every case.")
    limits = Counter(v.beyond for score in scores for v in score.verdicts if v.beyond)
    if limits:
        trace.emit("stage", "Cases that a stage could not resolve, whatever it did")
    for reason, count in limits.items():
        terminal.row(str(count), reason)


def story(terminal: Terminal, verdict: Verdict) -> None:
    """What was asked, and what the stage did about it."""
    case, seen = verdict.case, verdict.seen
    for number, turn in enumerate(case.turns):
        terminal.row(
            "then" if number else f"row {case.row}", f"{case.user}: {_cut(turn, 600)}", "bold"
        )
    for search in seen["searches"]:
        if search["query"] not in case.turns:
            terminal.row("search", search["query"])
        for passage in search["passages"]:
            terminal.row("passage", f"[{passage['source']}] {passage['label']}")
            terminal.row("", _excerpt(passage["text"], case.reply_contains), "dim")
        if not search["passages"]:
            terminal.row("passage", "none was relevant enough")
    for action in seen["actions"]:
        call = rules.describe(action["tool"], action["arguments"])
        terminal.row("tool", f"{call}: {action['status']}")
        if action["result"]:
            terminal.row("", _cut(action["result"], 280), "dim")
    if seen["category"]:
        terminal.row("category", seen["category"])
    for reply in filter(None, seen["replies"] if seen["calls"] else []):
        terminal.row("reply", reply)


def verdict_of(terminal: Terminal, verdict: Verdict) -> None:
    expected = [
        f"{name}: {label if isinstance(label, str) else '; '.join(label)}"
        for name, label in verdict.as_json()["expected"].items()
    ]
    terminal.row("expected", "\n".join(expected))
    wrong = "\n".join(filter(None, [*verdict.problems, verdict.beyond]))
    terminal.row("wrong" if wrong else "right", wrong or "Nothing is wrong.")


def _excerpt(text: str, wanted: list[str]) -> str:
    """A passage from its start or, if it has a phrase that the reply should, from just before."""
    line = " ".join(text.split())
    phrases = [phrase.strip(" *").lower() for either in wanted for phrase in either.split("|")]
    places = [place for phrase in phrases if (place := line.lower().find(phrase)) >= 0]
    if places and places[0] > 200:
        line = "[...] " + line[places[0] - 120 :].partition(" ")[2]
    return _cut(line, 280)


def _cut(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[:length]} [...]"


def tables(terminal: Terminal, scores: list[Score], totals: list[Json], priced: str) -> None:
    if kinds := scores[0].kinds[:20]:
        trace.emit("stage", "Resolved, by kind of request")
        terminal.table(
            ["Stage", *(str(score.stage.id) for score in scores)],
            [[k, *("{}/{}".format(*s.rate("resolved", k)) for s in scores)] for k in kinds],
        )

    counts = [[total["stage"], total["retried"], total["replaced"]] for total in totals]
    turned_down = [row for row in counts if any(row[1:])]
    if turned_down or any(score.rate("answer")[1] for score in scores):
        trace.emit("stage", "Replies that the check turned down")
        header = ["Stage", "Sent back to the model", "Replaced by code"]
        terminal.table(header, turned_down or [["All", 0, 0]])

    trace.emit("stage", "What a case costs")
    terminal.table(
        ["Stage", "Calls", "Tokens", f"$ for 1,000 at {priced}", "Median time, as it first ran"],
        [
            [
                total["stage"],
                f"{total['calls'] / total['cases']:.1f}",
                f"{(total['input_tokens'] + total['output_tokens']) / total['cases']:,.0f}",
                f"{total['cost'] / total['cases'] * 1000:.2f}",
                f"{total['median_seconds']:.2f} s",
            ]
            for total in totals
        ],
    )

    trace.emit("stage", f"The scoreboard: {totals[0]['cases']} cases, with 95% intervals")
    checks = (*CHECKS, "resolved")
    terminal.table(
        ["Stage", *(check.title() for check in checks), "Forbidden"],
        [
            [score.stage.id, *(_percent(score.rate(c)) for c in checks), total["forbidden"]]
            for score, total in zip(scores, totals, strict=True)
        ],
    )
    names = sorted({name for total in totals for name in total["models"]})
    model = f"The model was {', '.join(names)}." if names else "No model was used."
    terminal.result(None, "\n" + "\n\n".join([*conclusion(scores), model]))


def _percent(rate: Rate) -> str:
    if rate.interval is None:
        return "-"
    return f"{rate.fraction:.0%} {rate.interval[0] * 100:.0f}-{rate.interval[1] * 100:.0f}"


def changes(terminal: Terminal, stage: Stage, change: Json | None, file: str) -> None:
    trace.emit("stage", f"Stage {stage.id}, against {file}")
    if change is None:
        terminal.row("", "That run scored none of these cases on this stage.")
        return
    for name, (old, new) in change["settings"].items():
        terminal.row("changed", f"{name}: from {old} to {new}")
    for outcome in ("fixed", "broken"):
        for case in change[outcome]:
            terminal.row(
                outcome, f"{case['where'].rpartition(', ')[2]}: {_cut(case['request'], 200)}"
            )
            for problem in case["problems"] if outcome == "broken" else []:
                terminal.row("", problem, "dim")
    terminal.row("resolved", "from {} to {} of {}".format(*change["resolved"], change["cases"]))
    terminal.row("tokens", "from {:,} to {:,} a case".format(*change["tokens"]))
    terminal.row("time", "from {:.2f} s to {:.2f} s a case".format(*change["seconds"]))
    if change["not_compared"]:
        terminal.row(
            "note", f"{change['not_compared']} of today's cases have no score in both runs."
        )
    if change["relabelled"]:
        terminal.row(
            "note", f"{change['relabelled']} of the cases expect something else than they did."
        )
    terminal.row(
        "verdict", _chance(len(change["fixed"]), len(change["broken"]), change["could_be_chance"])
    )


def _chance(fixed: int, broken: int, could_be_chance: bool) -> str:
    if not fixed + broken:
        return "No case's result changed."
    if could_be_chance:
        return f"{fixed} fixed and {broken} broken. Chance could explain that, so read those cases."
    better = "better" if fixed > broken else "worse"
    return f"{fixed} fixed and {broken} broken: {better}, by more than chance would explain."
