"""What a report is made from, whether that came from the history, from files or from the broker."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from edge.condition.clocks import Clock
from edge.config.settings import DebounceSettings
from edge.history.latest import Latest
from edge.history.records import Json as Message
from edge.history.trend import TrendPoint
from edge.pipeline.results import MoveSamples
from models.diagnosis.judgement import Profile, Spectrum
from models.physics.bearing import Orders
from models.stroke import Direction
from models.verdicts import COMPONENTS, FAULTS, PARTS, Component, Verdict

BEARING_PARTS = ("outer", "inner", "ball", "cage")


def unix_time(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


class Finding(NamedTuple):
    """What a state, a stroke or an event says is wrong."""

    verdict: Verdict = "unknown"
    component: Component | None = None
    candidates: tuple[Component, ...] = ()
    location_mm: float | None = None

    @classmethod
    def of(cls, verdict: Verdict, message: Message) -> "Finding":
        if verdict not in FAULTS:
            return cls(verdict)
        candidates = tuple(message.get("candidates") or ())
        return cls(verdict, message.get("component"), candidates, message.get("location_mm"))

    @property
    def is_named(self) -> bool:
        return self.verdict in PARTS or self.component is not None


@dataclass(frozen=True)
class Event:
    time: float
    # As in an event message, or "commissioning".
    kind: str
    after: str | None = None
    before: str | None = None
    # The reason, the evidence, or an acknowledgement's note.
    detail: str | None = None
    by: str | None = None
    # The axis's, from then on.
    severity: str | None = None
    finding: Finding = field(default_factory=Finding)
    # Of a shock.
    peak_g: float | None = None
    position_mm: float | None = None

    @classmethod
    def of(cls, time: float, message: Message) -> "Event":
        kind, ack = message["kind"], message.get("ack") or {}
        summary = (message.get("evidence") or {}).get("summary")
        return cls(
            time,
            kind,
            message["to"],
            message["from"],
            detail=ack.get("note") if ack else message.get("reason") or summary,
            by=ack.get("by"),
            severity=message.get("severity"),
            finding=Finding.of(message["to"], message) if kind == "state" else Finding(),
            peak_g=message.get("peak_g"),
            position_mm=message.get("position_mm"),
        )

    @property
    def is_alarm(self) -> bool:
        return self.kind == "state" and self.after in FAULTS


@dataclass(frozen=True)
class ShownStroke:
    """One that the reader can open."""

    time: float
    message: Message
    spectrum: Spectrum | None = None
    profile: Profile | None = None
    move: MoveSamples | None = None

    @classmethod
    def of(cls, latest: Latest) -> "ShownStroke":
        return cls(
            latest.time, latest.message.as_json(), latest.spectrum, latest.profile, latest.move
        )

    @property
    def finding(self) -> Finding:
        return Finding.of(self.message["verdict"], self.message)

    @property
    def evidence(self) -> Message:
        return self.message.get("evidence") or {}


class ComponentPoint(NamedTuple):
    """One stroke's evidence against each component, which the hourly summaries do not keep."""

    time: float
    direction: Direction | None
    # In the order of COMPONENTS.
    levels_db: tuple[float | None, ...]

    @classmethod
    def of(cls, time: float, stroke: Message) -> "ComponentPoint":
        evidence = stroke.get("evidence") or {}
        levels_db = tuple(evidence.get(f"{name}_db") for name in COMPONENTS)
        return cls(time, stroke.get("direction"), levels_db)


class Absence(NamedTuple):
    """Why nothing vouches for the state now."""

    cause: str
    remedy: str
    last_heard: float | None = None
    # A replay ends by itself, and is not meant to speak of the present.
    expected: bool = False


@dataclass
class AxisReport:
    """Times are on the report's clock."""

    name: str
    orders: Orders | None = None
    # None: the axis was never monitored.
    source: str | None = None
    commissioned: bool = False
    state: Verdict = "unknown"
    component: Component | None = None
    candidates: tuple[Component, ...] = ()
    since: float | None = None
    severity: str | None = None
    # Why the state last changed.
    reason: str | None = None
    # Why the last test cycle could not be judged.
    blind: str | None = None
    last_judged: float | None = None
    # For so long `healthy` stands with no stroke judged.
    lapse_hours: float = DebounceSettings().lapse_hours
    # As the monitor has it, for when no stroke is at hand.
    growth_db: float | None = None
    notices: list[str] = field(default_factory=list)
    # Of the monitoring, and not of the axis.
    problems: list[str] = field(default_factory=list)
    # The reason of the latest `unknown` stroke.
    unjudged: str | None = None
    status: str = "ok"
    absence: Absence | None = None
    # Whether `report --replay` would have something to show.
    replayed: bool = False
    # Moves that were not judged, by reason.
    skipped: dict[str, int] = field(default_factory=dict)
    # Earlier points are not drawn, but still count.
    drawn_from: float = -math.inf
    points: list[TrendPoint] = field(default_factory=list)
    component_points: list[ComponentPoint] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    unmonitored: list[tuple[float, float]] = field(default_factory=list)
    # The newest last.
    strokes: list[ShownStroke] = field(default_factory=list)

    @property
    def reference(self) -> str:
        """What 0 dB is."""
        return "baseline" if self.commissioned else "a sound bearing"

    @property
    def finding(self) -> Finding:
        if self.state not in FAULTS:
            return Finding(self.state)
        faulty = (point for point in reversed(self.current) if point.verdict == "abnormal")
        place_mm = next((p.location_mm for p in faulty), None) if self.state == "abnormal" else None
        return Finding(self.state, self.component, self.candidates, place_mm)

    @property
    def repaired_at(self) -> float:
        return self.last_time("ack", "repaired")

    @property
    def judged(self) -> list[TrendPoint]:
        return [point for point in self.points if point.verdict != "unknown"]

    @property
    def current(self) -> list[TrendPoint]:
        """The judged points of the parts that are fitted now."""
        repaired_at = self.repaired_at
        return [point for point in self.judged if point.time > repaired_at]

    @property
    def example(self) -> ShownStroke | None:
        """The stroke to open first. A fault may show in one direction only."""
        repaired_at = self.repaired_at
        strokes = [each for each in self.strokes if each.time > repaired_at] or self.strokes
        agreeing = [each for each in strokes if each.finding.verdict == self.state]
        faulty = [each for each in strokes[-2:] if each.finding.verdict in FAULTS]
        return next(reversed((self.state in FAULTS and agreeing) or faulty or strokes), None)

    def last_time(self, kind: str, after: str | None = None) -> float:
        times = (event.time for event in self.events if (event.kind, event.after) == (kind, after))
        return max(times, default=-math.inf)


@dataclass(frozen=True)
class Report:
    machine: str
    clock: Clock
    axes: list[AxisReport]
