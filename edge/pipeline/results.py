"""What comes out of the pipeline, in the order that it happened."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from drivers.block import Track
from edge.messages import Acknowledgement, EventKind, Finding, Severity, Shock
from models.diagnosis.judgement import Judgement
from models.stroke import Stroke, Travel
from models.verdicts import Verdict

SkipReason = Literal[
    "too_short", "too_fast", "unsteady", "not_enabled", "no_position", "half_heard"
]


@dataclass(frozen=True)
class MoveSamples:
    """Raw samples around a stroke: enough for a replay to gate and judge it again."""

    track: Track
    rate_hz: float
    gated: slice
    # The stated speed, where there is no position.
    rpm: float | None = None
    # The other rapids of a pooled stroke.
    earlier: tuple["MoveSamples", ...] = ()


class StrokeFigures(NamedTuple):
    """What only the axis's condition can say of a stroke, once it has counted."""

    growth_db: float | None = None
    severity: Severity | None = None
    doubling_days: float | None = None
    level_g: float | None = None


@dataclass(frozen=True)
class JudgedStroke:
    """A stroke with its verdict. Any change that it caused follows it."""

    axis: str
    stroke: Stroke
    judgement: Judgement
    # After this stroke's vote.
    state: Verdict
    # The move as the device gave it, ramps included, with `stroke` as the part `gated` of it.
    move: MoveSamples
    file: str | None
    # Seconds of signal since the source started, at the stroke's end.
    clock_s: float
    time: datetime
    figures: StrokeFigures = field(default_factory=StrokeFigures)


@dataclass(frozen=True)
class SkippedMove:
    """A move that was not judged by itself. It is counted and sends no message."""

    axis: str
    reason: str
    travel: Travel | None = None
    # If it joined a pool of rapids: the clock at its end, and its samples at 10 kHz.
    pooled: tuple[float, int] | None = None


@dataclass(frozen=True)
class Change:
    """Becomes an event."""

    axis: str
    kind: EventKind
    before: str | None
    after: str | None
    reason: str | None
    reason_code: str | None
    seq: int
    time: datetime
    # The axis's severity once this change is made.
    severity: Severity | None
    # Of the stroke that caused it, if one did.
    judgement: Judgement | None = None
    # The faulty strokes that raised or narrowed its finding, or a shock's samples.
    moves: tuple[MoveSamples, ...] = ()
    ack: Acknowledgement | None = None
    finding: Finding | None = None
    shock: Shock | None = None
    # An earlier run sent it, and could not store it.
    missed: bool = False


Result = JudgedStroke | SkippedMove | Change
