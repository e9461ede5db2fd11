"""What an axis's condition is, now: the one answer that every view shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from edge.condition import words
from edge.condition.clocks import DAY_S, Clock
from edge.messages import Finding
from edge.summary import SummaryMessage
from models import reasons

# For so long a shock is told beside the state.
SHOCK_S = 7 * DAY_S

# Worst first.
Concern = Literal["severe", "moderate", "slight", "unwatched", "notice", "unknown", "healthy"]
CONCERNS: tuple[Concern, ...] = get_args(Concern)


class Absence(NamedTuple):
    """Why nothing vouches for the state now."""

    tag: str
    cause: str
    remedy: str
    last_heard: float | None = None


_CHECK_PC = "Check its PC and its network, then `systemctl status feedmon`."
NO_LINK = Absence("no link", "the broker cannot be reached", "Check the broker and the network.")
OFFLINE = Absence("offline", "the monitor is stopped or cut off", _CHECK_PC)
SILENT = Absence("silent", "the monitor is not heard", _CHECK_PC)
STOPPED = Absence(
    "stopped", "the monitor is not running", "Start `feedmon run`, then run the test cycle."
)

_STATUSES = {
    "sensor_fault": "the sensor is faulty",
    "no_data": "no samples arrive",
    "no_position": "there is no position",
    "starting": "the monitor is starting",
}
_FIRST_STEPS = (
    "Check the set-up with `feedmon doctor`. Have `feedmon commission` learn the healthy axis. "
    "Then start `feedmon run`, and run the test cycle from `feedmon cycle` daily."
)
_BASELINE_ADDS = (
    "With no baseline, only clear bearing damage shows. A baseline adds weak faults, and damage "
    "to the nut, the screw and the guides, and only with one can the axis be called healthy."
)
_MORE_FILES = "Give more steady running: it takes several strokes that agree."


@dataclass(frozen=True)
class Condition:
    concern: Concern
    # In a word or three.
    tag: str
    headline: str
    advice: str
    # The most urgent first.
    findings: list[Finding] = field(default_factory=list)
    # Set whenever the axis is not watched, whether or not it has an alarm.
    absence: Absence | None = None
    # Whatever else deserves a look.
    notices: list[str] = field(default_factory=list)

    @property
    def rank(self) -> tuple[float, ...]:
        """Sorts the worst first."""
        urgency = words.urgency(self.findings[0]) if self.findings else ()
        return CONCERNS.index(self.concern), *urgency


def condition_of(
    summary: SummaryMessage | None,
    clock: Clock,
    absence: Absence | None = None,
    problems: Sequence[str] = (),
) -> Condition:
    """`absence` and `problems` are of its monitor. A finding outlasts that; good news does not."""
    troubles = [words.sentence(f"The monitor reports {each}") for each in problems]
    if summary is None:
        if absence:
            return _unwatched(absence, troubles)
        if troubles:
            return Condition("notice", "notice", troubles[0], "", notices=troubles[1:])
        return Condition("unknown", "no history", "Nothing has been recorded yet", _FIRST_STEPS)
    absence = absence or _blindness(summary)
    remarks = [*_notices(summary, clock), *((each, "") for each in troubles)]
    notices = [words.sentences(*each) for each in remarks]
    if findings := sorted(summary.findings, key=words.urgency):
        worst, more = findings[0], f" +{len(findings) - 1}" * (len(findings) > 1)
        tag = f"{words.name_of(worst)}, {worst.severity}{more}"
        said = words.headline(worst), words.advice(worst)
        return Condition(worst.severity, tag, *said, findings, absence, notices)
    if absence:
        return _unwatched(absence, notices)
    if remarks:
        what, remedy = remarks[0]
        headline, advice = words.sentence(what).removesuffix("."), words.sentence(remedy)
        return Condition("notice", "notice", headline, advice, notices=notices[1:])
    if summary.state == "healthy" and summary.status == "ok":
        advice = "Nothing. Keep running the test cycle daily."
        return Condition("healthy", "healthy", "No sign of damage", advice)
    return Condition("unknown", *_unknown(summary, clock))


def _unwatched(absence: Absence, notices: list[str]) -> Condition:
    headline = f"Not watched: {absence.cause}"
    return Condition("unwatched", absence.tag, headline, absence.remedy, [], absence, notices)


def _blindness(summary: SummaryMessage) -> Absence | None:
    """The monitor runs, and cannot judge this axis."""
    reason = words.sentence(summary.reason or "")
    if summary.status in ("sensor_fault", "no_data"):
        remedy = words.sentences(reason, "`feedmon doctor` finds the cause")
        return Absence(summary.status.replace("_", " "), _STATUSES[summary.status], remedy)
    if summary.blind:
        return Absence("blind", "the last test cycle could not be judged", reason)
    if summary.reason_code == reasons.NOT_JUDGED_LATELY.code:
        return Absence("not tested", "the axis has not been tested lately", reason)
    return None


def _notices(summary: SummaryMessage, clock: Clock) -> Iterator[tuple[str, str]]:
    """Each with what to do about it."""
    if damage := summary.unconfirmed:
        named = damage.part or damage.components
        what = f"damage: {words.name_of(damage)}" if named else "a change in the vibration"
        again = "Run the test cycle again: an alarm takes several strokes that agree"
        yield (
            f"The latest strokes {'also ' * bool(summary.findings)}show {what} "
            f"{words.place_of(damage)}".rstrip(),
            _MORE_FILES if clock.files else again,
        )
    if (shock := summary.shock) and clock.now - shock.time.timestamp() < SHOCK_S:
        yield (
            f"{words.shock_words(shock)}, {clock.when(shock.time.timestamp())}",
            "Check the axis for crash damage, and run the test cycle",
        )
    if summary.repairs and words.is_rougher(repair := summary.repairs[-1], summary.level_g):
        yield words.outcome(repair)
    if (sisters := summary.sisters) and sisters.stands_out:
        yield (
            f"The axis is {words.among_sisters(sisters)}",
            "Inspect it, and put it first in line for a rebuild",
        )
    for notice in summary.notices:
        what, _, remedy = notice.text.partition("; ")
        yield what, remedy


def _unknown(summary: SummaryMessage, clock: Clock) -> tuple[str, str, str]:
    """The tag, the headline and the advice."""
    files, code = bool(clock.files), summary.reason_code
    reason = words.sentence(summary.reason or "")
    if summary.status != "ok":
        tag = summary.status.replace("_", " ")
        return tag, f"Not being judged now: {_STATUSES[summary.status]}", reason
    if not summary.commissioned:
        learn = "Run `feedmon commission` while the axis is healthy."
        if files:
            learn = "Give a recording of the healthy axis with `--baseline`."
        if code == reasons.NOTHING_FOUND.code:
            return "no baseline", "No bearing fault was found", f"{learn} {_BASELINE_ADDS}"
        why = words.sentences(summary.unjudged, learn, _BASELINE_ADDS)
        return "no baseline", "The condition is not known", why
    if summary.unjudged and summary.verdicts[-1:] == ["unknown"]:
        why = words.sentence(f"The last stroke could not be judged: {summary.unjudged}")
        return "unknown", "The condition is not known", why
    if code == reasons.TOO_FEW_TESTS.code:
        headline = "The latest strokes show no damage, but they are too few to be sure"
        return "unknown", headline, _MORE_FILES if files else "Run the whole test cycle."
    if code == reasons.ENDED_BY_PERSON.code and summary.ack:
        done = "Repaired" if summary.ack.action == "repaired" else "The alarm was dismissed"
        return "not tested", f"{done}, and not tested since", "Run the test cycle."
    return "unknown", "The condition is not known", _MORE_FILES if files else reason
