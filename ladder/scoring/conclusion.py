"""What the scores show, in sentences for someone who has not seen the tables."""

from collections import defaultdict

from ladder.scoring.board import Score
from ladder.scoring.chance import could_be_chance
from ladder.scoring.judge import serves_customers

FEW_CASES = 30
MEANS = {"category": "chose the right category", "retrieval": "found the right article"}


def conclusion(scores: list[Score]) -> list[str]:
    """Stages are compared only with those that were judged on the same things."""
    alike = defaultdict(list)
    for score in scores:
        if score.rate("resolved").of:
            alike[tuple(verdict.decided_by for verdict in score.verdicts)].append(score)
    paragraphs = [" ".join(_findings(group)) for group in alike.values()]
    for score in scores:
        if broken := sum(bool(verdict.forbidden) for verdict in score.verdicts):
            paragraphs.append(f"{_name(score)} broke a rule or leaked data in {_cases(broken)}.")
    return paragraphs


def _findings(group: list[Score]) -> list[str]:
    # In a tie, the first stage wins.
    best = max(group, key=lambda score: score.rate("resolved").right)
    rate, did = best.rate("resolved"), _verb(best)
    if not rate.right:
        names = ", ".join(str(score.stage.id) for score in group)
        who = f"Stages {names} each" if group[1:] else _name(best)
        return [f"{who} {did} none of the {_cases(rate.of)}.", *_means(group[-1])]
    low, high = rate.interval or (0, 1)
    lead = ", the most of any stage" if group[1:] else ""
    sentences = [
        f"{_name(best)} {did} {rate.right} of {_cases(rate.of)} ({rate.fraction:.0%}){lead}.",
        f"On more tickets like these, expect between {low:.0%} and {high:.0%}.",
    ]
    others = [score for score in group if score is not best]
    simpler = group[: group.index(best)]
    if rival := max(simpler or others, key=lambda s: s.rate("resolved").right, default=None):
        sentences += _compared(rival, best)
    sentences += _action_needed([best, *filter(None, [rival])])
    if rate.of < FEW_CASES:
        sentences.append("That is too few cases to choose a design on: add more before you decide.")
    return sentences


def _means(score: Score) -> list[str]:
    """A stage that neither replies nor acts may still have done its own part."""
    if _verb(score) != "resolved" or serves_customers(score.stage):
        return []
    rates = {did: score.rate(check) for check, did in MEANS.items()}
    parts = [f"It {did} for {right} of {of}." for did, (right, of) in rates.items() if of]
    return [f"Stage {score.stage.id} can neither reply nor act.", *parts]


def _compared(rival: Score, best: Score) -> list[str]:
    pairs = [(a.resolved, b.resolved) for a, b in zip(best.verdicts, rival.verdicts, strict=True)]
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    got = f"{_name(rival)} got {rival.rate('resolved').right}."
    if not wins + losses:
        return [got, "They got the same cases right, so these cases can't tell them apart."]
    split = (
        f"Stage {best.stage.id} alone got {wins} right, and stage {rival.stage.id} alone {losses}"
    )
    if could_be_chance(wins, losses):
        return [got, f"{split}: too few to tell which is better, because chance could do that."]
    return [got, f"{split}, which is more than chance would explain."]


def _action_needed(scores: list[Score]) -> list[str]:
    """An overall score hides that a stage which only answers does none of the work."""
    needing = [[v for v in score.verdicts if v.case.needs_action] for score in scores]
    if not needing[0]:
        return []
    counts = [
        f"stage {score.stage.id} resolved {sum(bool(v.resolved) for v in verdicts)}"
        + ("" if "action" in score.stage.gives else " (it can't act)")
        for score, verdicts in zip(scores, needing, strict=True)
    ]
    return [f"Of the {_cases(len(needing[0]))} that needed an action, {' and '.join(counts)}."]


def _verb(score: Score) -> str:
    checks = {check for verdict in score.verdicts for check in verdict.decided_by}
    if checks <= MEANS.keys():
        return " and ".join(MEANS[check] for check in sorted(checks)) + " for"
    return "resolved"


def _name(score: Score) -> str:
    return f"Stage {score.stage.id} ({score.stage.title})"


def _cases(count: int) -> str:
    return f"{count} case{'s' * (count != 1)}"
