"""An axis's condition in plain words: what is wrong, since when, how fast, and what to do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from markupsafe import Markup

from edge.condition.clocks import DAY_S, Clock, counted
from edge.report import words
from edge.report.content import AxisReport, Finding
from edge.report.growth import STEADY_DB, measure_growth
from edge.report.words import TROUBLES, describe, sentence
from edge.sentences import say
from models import reasons
from models.verdicts import FAULTS, PARTS, Verdict

RECENT_STROKES = 10
# A shock is told beside the state for so long.
SHOCK_S = 7 * DAY_S

_FIRST_STEPS = Markup(
    "Check the set-up with <code>feedmon doctor</code>. Have <code>feedmon commission</code> "
    "learn the healthy axis, if it has not yet. Then start <code>feedmon run</code>, and run the "
    "test cycle from <code>feedmon cycle</code> daily. Each run adds to the trends on this page."
)
_REPLAYED = Markup(
    "Recordings were replayed for this axis, and they have a history of their own. "
    "Add <code>--replay</code> to <code>feedmon report</code> to see it."
)
_MORE_FILES = "Give more steady running: a state takes several strokes that agree."


class Fact(NamedTuple):
    label: str
    value: str
    detail: str = ""


class Lead(NamedTuple):
    # good, watch, bad or none: a class of the style sheet.
    tone: str
    headline: str
    advice: str


@dataclass(frozen=True)
class Story:
    tone: str
    headline: str
    advice: str
    tag: str
    # What the drawing of the axis marks.
    finding: Finding = field(default_factory=Finding)
    facts: list[Fact] = field(default_factory=list)
    # Of the latest judged strokes, the newest last.
    verdicts: list[Verdict] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def tell(axis: AxisReport, clock: Clock) -> Story:
    if axis.source is None:
        notes = list(map(sentence, axis.problems))
        if axis.absence:
            cause, remedy = axis.absence[:2]
            return Story("none", f"Nothing is known: {cause}", remedy, "not watched", notes=notes)
        advice = _REPLAYED if axis.replayed else _FIRST_STEPS
        return Story("none", "Nothing has been recorded yet", advice, "no history")
    # A stopped monitor cannot let its last `healthy` lapse, so the report has to.
    idle_s = clock.now - (axis.last_judged or 0)
    lapsed = axis.state == "healthy" and bool(axis.absence) and idle_s > axis.lapse_hours * 3600
    finding = Finding() if lapsed else axis.finding
    verdicts, notices = _latest_verdicts(axis), list(_notices(axis, clock))
    sign = _early_sign(axis, verdicts)
    lead = _lead(axis, finding, sign, verdicts, bool(notices))

    tag = ", ".join(filter(None, [words.name_of(finding), axis.severity]))
    if finding.verdict == "healthy" and lead.tone != "good":
        tag = "in doubt" if sign else "not watched"
    was = "healthy before" if axis.state == "healthy" and tag != "healthy" else ""
    facts = [Fact("State", tag.capitalize(), was)]
    if axis.since is not None and not was:
        facts.append(Fact("Since", clock.when(axis.since), clock.ago(axis.since)))
    if finding.verdict in FAULTS:
        facts.append(_growth(axis, clock))
    if (judged := axis.last_judged) is not None:
        facts.append(Fact("Last judged", clock.when(judged), clock.ago(judged)))
    notes = list(_notes(axis, clock, verdicts))
    return Story(*lead, tag, sign or finding, facts, verdicts, notices, notes)


def _latest_verdicts(axis: AxisReport) -> list[Verdict]:
    points = axis.current[-RECENT_STROKES:]
    verdicts = [p.verdict for p in points for _ in range(min(p.strokes, RECENT_STROKES))]
    return verdicts[-RECENT_STROKES:]


def _early_sign(axis: AxisReport, verdicts: list[Verdict]) -> Finding | None:
    """What the last stroke each way shows, where that is a fault and no alarm is raised."""
    faults = [verdict for verdict in verdicts[-2:] if verdict in FAULTS]
    if axis.state in FAULTS or not faults:
        return None
    if axis.current[-1].time <= axis.last_time("ack", "dismissed"):
        return None
    example = axis.example
    shown = example.finding if example else None
    return shown if shown and shown.verdict == faults[-1] else Finding(faults[-1])


def _lead(
    axis: AxisReport,
    finding: Finding,
    sign: Finding | None,
    verdicts: list[Verdict],
    has_notices: bool,
) -> Lead:
    if finding.verdict in FAULTS:
        # With no baseline, a severity may understate the damage.
        advice = words.repair(finding, axis.severity if axis.commissioned else None, axis.reason)
        return Lead(words.tone_of(finding), words.headline(finding), advice)
    if sign:
        what = f"damage: {words.name_of(sign)}" if sign.is_named else "a change in the vibration"
        confirm = "Run the test cycle again: an alarm takes several strokes that agree."
        advice = _MORE_FILES if axis.source == "files" else _remedy(axis) or confirm
        return Lead("watch", f"The latest strokes show {what}", advice)
    if finding.verdict == "unknown":
        headline = words.headline(finding)
        if axis.points and axis.points[-1].time <= axis.repaired_at:
            headline = "Repaired, and the new part has not been judged yet"
        elif verdicts and axis.state == "unknown" and _just_found_sound(axis):
            headline = "The latest strokes show no damage, but they are too few to be sure"
        return Lead("none", headline, _advice_when_unknown(axis))
    if axis.absence and not axis.absence.expected:
        return Lead("none", f"Not watched: {axis.absence.cause}", axis.absence.remedy)
    if axis.status in TROUBLES and not axis.absence:
        cause, remedy = TROUBLES[axis.status]
        return Lead("none", f"Not watched: {cause}", remedy)
    advice = "Look into the notices below." if has_notices else "Nothing."
    return Lead("good", words.headline(finding), f"{advice} Keep running the test cycle daily.")


def _just_found_sound(axis: AxisReport) -> bool:
    """As against strokes whose `healthy` has since been taken away."""
    last = axis.points[-1]
    unchanged = axis.source == "files" or last.time > (axis.since or 0)
    return last.verdict == "healthy" and unchanged and not (axis.blind or axis.absence)


def _remedy(axis: AxisReport) -> str | None:
    """For whatever keeps strokes from being judged now."""
    if axis.absence:
        return axis.absence.remedy
    if axis.status in TROUBLES:
        doctor = Markup("{} <code>feedmon doctor</code> finds the cause.")
        return doctor.format(TROUBLES[axis.status][1])
    return None


def _advice_when_unknown(axis: AxisReport) -> str:
    if axis.blind:
        return sentence(f"The last test cycle could not be judged: {axis.blind}")
    if axis.unjudged and axis.points and axis.points[-1].verdict == "unknown":
        return sentence(f"Find out why the last stroke could not be judged: {axis.unjudged}")
    if axis.reason in (say(reasons.NOT_STORED), say(reasons.CLOCK_BEHIND)):
        return sentence(f"The state is unknown because {axis.reason}")
    if axis.source == "files":
        return _MORE_FILES
    # A reason has its remedy after a semicolon.
    told = sentence(axis.reason) if axis.reason and ";" in axis.reason else None
    return _remedy(axis) or told or "Run the test cycle, with the tool clear of the work."


def _growth(axis: AxisReport, clock: Clock) -> Fact:
    growth = measure_growth(axis)
    if growth is None:
        return Fact("Growth", "Not known")
    times = 10 ** (min(growth.now_db, 80) / 20)
    sound = "when healthy" if axis.commissioned else "in a sound bearing"
    now = f"impacts now {times:.{int(times < 10)}f} times as strong as {sound}"
    if growth.change_db is None:
        return Fact("Growth", "Too early to tell", now)
    span = clock.span(growth.span)
    if abs(growth.change_db) < STEADY_DB:
        return Fact("Growth", f"Steady for {span}", now)
    way = "Up" if growth.change_db > 0 else "Down"
    return Fact("Growth", f"{way} {abs(growth.change_db):.0f} dB in {span}", now)


def _notices(axis: AxisReport, clock: Clock) -> Iterator[str]:
    shocks = [e for e in axis.events if e.kind == "shock" and clock.now - e.time < SHOCK_S]
    if shocks:
        others = f", after {counted(len(shocks) - 1, 'other')}" if shocks[1:] else ""
        yield (
            f"{describe(shocks[-1])}, {clock.when(shocks[-1].time)}{others}. "
            "Check the axis for crash damage, and run the test cycle."
        )
    yield from map(sentence, axis.notices)


def _notes(axis: AxisReport, clock: Clock, verdicts: list[Verdict]) -> Iterator[str]:
    """What bears on the verdict, then whatever weakens it."""
    if axis.state in FAULTS:
        if axis.blind:
            yield sentence(f"The last test cycle could not be judged: {axis.blind}")
        if axis.state in PARTS and verdicts and axis.state not in verdicts:
            yield "The alarm stands though the latest strokes are quiet: a spall can wear smooth."
        yield from _acknowledgement(axis, clock)
    yield from _repair(axis, clock)
    if axis.absence:
        heard = axis.absence.last_heard
        then = "" if heard is None else f" It was last heard on {clock.when(heard)}."
        yield f"{sentence(axis.absence.cause)}{then} This page shows what was known before."
    elif axis.status in TROUBLES and axis.state != "healthy":
        cause, remedy = TROUBLES[axis.status]
        yield f"{sentence(f'{cause}, so nothing is being judged')} {remedy}"
    yield from map(sentence, axis.problems)
    if unjudged := sum(point.strokes for point in axis.points if point.verdict == "unknown"):
        total = counted(sum(point.strokes for point in axis.points), "stroke")
        why = sentence(f" The latest: {axis.unjudged}") if axis.unjudged else ""
        yield f"{unjudged:,} of {total} could not be judged.{why}"
    if axis.skipped and axis.state == "unknown":
        counts = (f"{reason.replace('_', ' ')} ({n:,})" for reason, n in axis.skipped.items())
        yield f"Moves that were skipped: {', '.join(counts)}."
    if not axis.commissioned:
        yield Markup(
            "This axis was never commissioned, so there is no baseline and weak faults are missed. "
            "Run <code>feedmon commission</code> while it is healthy."
        )
    example = axis.example
    if example and example.evidence and example.evidence.get("outer_db") is None:
        yield "The bearing's orders are not set, so the damaged part of it cannot be named."
    if axis.source in ("sim", "replay"):
        origin = "a simulated axis" if axis.source == "sim" else "replayed recordings"
        yield f"These results come from {origin}, not from a live sensor."


def _acknowledgement(axis: AxisReport, clock: Clock) -> Iterator[str]:
    if axis.source == "files":
        return
    acks = [e for e in axis.events if e.kind == "ack" and e.time >= (axis.since or 0)]
    if acks:
        note = f": “{acks[-1].detail}”" if acks[-1].detail else "."
        yield f"{describe(acks[-1])} on {clock.when(acks[-1].time)}{note}"
    if axis.finding.is_named:
        yield Markup(
            "After the change: <code>feedmon ack --repaired</code>, run the new part in, and "
            "commission again."
        )


def _repair(axis: AxisReport, clock: Clock) -> Iterator[str]:
    if (repaired_at := axis.repaired_at) < 0:
        return
    if axis.points and axis.points[0].time <= repaired_at:
        yield (
            f"Repaired on {clock.when(repaired_at)}. Evidence from before then is of the old part, "
            "and is marked so below."
        )
    if axis.commissioned and -1 < axis.last_time("commissioning") < repaired_at:
        yield Markup(
            "The baseline is still the old part's. Once the new one is run in, "
            "run <code>feedmon commission</code>."
        )
