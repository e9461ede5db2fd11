"""The top of an axis's page: its condition, then the facts behind it and whatever weakens it."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from edge.condition import words
from edge.condition.clocks import Calendar, Clock, counted
from edge.condition.summary import Concern, Condition
from edge.condition.words import Fact
from edge.messages import Finding, Learnt
from edge.summary import Repair, SummaryMessage
from models.verdicts import FAULTS, Verdict

# Classes of the style sheet.
TONES: dict[Concern, str] = {
    "severe": "bad",
    "moderate": "poor",
    "slight": "watch",
    "unwatched": "away",
    "notice": "info",
    "unknown": "none",
    "healthy": "good",
}
_ACCEPTED = {
    "noise": "with a noise that was inspected and accepted",
    "damage": "with known damage, from which the growth and the charts count",
    "sensor": "with a changed or moved sensor; the level is carried over",
}


@dataclass(frozen=True)
class Story:
    # One list for each of the condition's findings.
    findings: list[list[Fact]] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def tell(summary: SummaryMessage | None, condition: Condition, clock: Clock) -> Story:
    if summary is None:
        return Story()
    findings = [_finding_facts(each, clock) for each in condition.findings]
    facts = list(_facts(summary, condition, clock))
    return Story(findings, facts, list(_notes(summary, condition, clock)))


def verdict_tone(verdict: Verdict) -> str:
    return "bad" if verdict in FAULTS else "good" if verdict == "healthy" else "none"


def tally(summary: SummaryMessage) -> str:
    names = {"bad": "faulty", "good": "healthy", "none": "not judged"}
    if not summary.commissioned:
        names["none"] = "with no verdict"
    counts = Counter(names[verdict_tone(each)] for each in summary.verdicts)
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


def learnt_words(learnt: Learnt) -> str:
    level = f"at a level of {words.in_g(learnt.level_g)}" if learnt.level_g else None
    return ", ".join(filter(None, (level, *(_ACCEPTED[each] for each in learnt.accepted))))


def repair_tone(repair: Repair) -> str:
    if not repair.strokes:
        return "none"
    return "watch" if words.outcome(repair)[1] else "good"


def repair_facts(repair: Repair, clock: Clock) -> list[Fact]:
    after = ""
    if repair.tested:
        strokes = f"{repair.faulty:,} of {counted(repair.strokes, 'stroke')} faulty"
        after = f"{clock.when(repair.tested.timestamp())}; {strokes}"
    return [
        Fact("Level before the damage", words.in_g(repair.healthy_g)),
        Fact("Before the repair", words.in_g(repair.before_g)),
        Fact("After the repair", words.in_g(repair.after_g), after),
    ]


def _dated(label: str, time: float, clock: Clock) -> Fact:
    return Fact(label, clock.when(time), clock.ago(time))


def _finding_facts(finding: Finding, clock: Clock) -> list[Fact]:
    severity = Fact(
        "Severity", finding.severity.capitalize(), f"mend it {words.HOW_SOON[finding.severity]}"
    )
    facts = severity, _dated("Found", finding.since.timestamp(), clock), words.growth(finding)
    return [*facts, *filter(None, [words.outlook(finding, clock)])]


def _facts(summary: SummaryMessage, condition: Condition, clock: Clock) -> Iterator[Fact]:
    if condition.concern == "healthy":
        yield _dated("Healthy since", summary.since.timestamp(), clock)
    if level := _level(summary, clock):
        yield level
    if sisters := summary.sisters:
        median = f"theirs is {words.in_g(sisters.median_g)}"
        yield Fact("Among its type", words.sentence(words.among_sisters(sisters))[:-1], median)
    if summary.repairs:
        outcome, _, levels = words.outcome(summary.repairs[-1])[0].partition(": ")
        yield Fact(f"Repair of {clock.day(summary.repaired_at)}", outcome, levels)
    if summary.last_judged:
        yield _dated("Last judged", summary.last_judged.timestamp(), clock)


def _level(summary: SummaryMessage, clock: Clock) -> Fact | None:
    """Against the axis's first, whatever baseline it has had since."""
    # A commissioning clears the state's, until the next test.
    drawn_g = filter(None, reversed(summary.curves.values.get("level_g", [])))
    if (now_g := summary.level_g or next(drawn_g, 0)) <= 0:
        return None
    if summary.repairs and not summary.repairs[-1].strokes:
        return Fact("Level", words.in_g(now_g), "before the repair")
    if not summary.first_level:
        return Fact("Level", words.in_g(now_g))
    time, first_g = summary.first_level[0].timestamp(), summary.first_level[1]
    db = 20 * (math.log10(now_g) - math.log10(first_g))
    change = "as" if abs(db) < 1 else f"{abs(db):.0f} dB {'more' if db > 0 else 'less'} than"
    return Fact(
        "Level",
        words.in_g(now_g),
        f"{change} on {clock.day(time)}" if isinstance(clock, Calendar) else f"{change} at first",
    )


def _notes(summary: SummaryMessage, condition: Condition, clock: Clock) -> Iterator[str]:
    files = bool(clock.files)
    judged = [each for each in summary.verdicts if each != "unknown"]
    if (absence := condition.absence) and absence.last_heard is not None:
        heard = clock.when(absence.last_heard)
        yield f"The monitor was last heard on {heard}. This is what was known then."
    if condition.findings and judged and not set(judged) & set(FAULTS):
        yield "The alarm stands though the latest strokes are quiet: a spall can wear smooth."
    if condition.findings and not isinstance(clock, Calendar):
        yield "To tell how fast it grows, give the files' dates in a manifest's `time` column."
    if not files and any(each.component or each.part for each in condition.findings):
        # Without it, one repair would end every finding.
        which = " --finding ID" * (len(condition.findings) > 1)
        yield f"After the repair: `feedmon ack --repaired{which}`, run it in, and commission again."
    if learnt := next(reversed(summary.baselines), None):
        if learnt.accepted:
            yield f"Commissioned on {clock.day(learnt.time.timestamp())}, {learnt_words(learnt)}."
        if learnt.time.timestamp() < summary.repaired_at:
            yield "The baseline is from before the repair. After the run-in: `feedmon commission`."
    if summary.commissioned and summary.unjudged and condition.concern != "unknown":
        yield words.sentence(f"A recent stroke could not be judged: {summary.unjudged}")
    if summary.skipped and summary.state == "unknown":
        counts = (f"{why.replace('_', ' ')} ({n:,})" for why, n in summary.skipped.items())
        yield f"Moves that were skipped: {', '.join(counts)}."
    if not summary.commissioned and condition.concern != "unknown":
        yield "This axis has no baseline, so only clear bearing damage shows."
    if summary.strokes and not summary.orders:
        yield "The bearing's orders are not set, so its damaged part cannot be named."
    if not (summary.live or files):
        origin = "a simulated axis" if summary.source == "sim" else "replayed recordings"
        yield f"These results come from {origin}, not from a live sensor."
