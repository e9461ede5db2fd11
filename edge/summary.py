"""The summary: an axis's state with as much of its history as a viewer shows."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from edge.messages import (
    Acknowledgement,
    Count,
    Damage,
    EventKind,
    Figure,
    Finding,
    Learnt,
    Severity,
    Shock,
    StateMessage,
    StrokeMessage,
    Time,
)
from models.verdicts import Verdict

# Some brokers take no more.
MOST_SUMMARY_BYTES = 64_000

UnixTime = Annotated[float, Field(ge=0, lt=2e11)]
Value = Annotated[float, Field(gt=-1e9, lt=1e9)]
Decibels = Annotated[float, Field(ge=-400, le=400)]
Order = Annotated[float, Field(ge=0.01, le=1000)]
# `healthy` lasts a day from each healthy stroke. `at_times` stands for many older such periods.
Look = Literal["healthy", "at_times", "unmonitored", "slight", "moderate", "severe"]


class Curves(BaseModel):
    """The axis's life, oldest first. Each point is the mean of its strokes, in the worse way."""

    times: list[UnixTime] = []
    # The points, counted from 0, that follow a gap or a repair. No line leads to them.
    breaks: list[Count] = []
    # By the name of a stroke's field or of its evidence's: one for each point.
    values: dict[str, list[Value | None]] = {}

    @model_validator(mode="after")
    def _one_for_each_point(self) -> Self:
        if any(len(each) != len(self.times) for each in self.values.values()):
            raise ValueError("each curve needs a value for each of `times`")
        return self


class PastEvent(BaseModel):
    """An event, without what only a machine reads."""

    time: Time
    kind: EventKind
    to: str | None = None
    severity: Severity | None = None
    # What it is about, without the evidence.
    damage: list[Damage] = []
    reason: str | None = None
    ack: Acknowledgement | None = None
    shock: Shock | None = None


class Repair(BaseModel):
    ack: Acknowledgement
    # As they were when it was marked.
    findings: list[Finding] = []
    # `level_g` before they began, before the repair, and after it.
    healthy_g: Figure = None
    before_g: Figure = None
    after_g: Figure = None
    # When `after_g` was measured, and the strokes from the repair until then.
    tested: Time | None = None
    strokes: Count = 0
    faulty: Count = 0
    # The first finding in that time, and whether one from before the repair stayed.
    again: Damage | None = None
    other_damage: bool = False


class BearingOrders(BaseModel):
    """Events for each turn of the screw, in the fixed bearing."""

    outer: Order
    inner: Order
    ball: Order
    cage: Order


class EnvelopeSpectrum(BaseModel):
    """In dB over its own noise floor, at evenly spaced orders."""

    orders: tuple[Annotated[float, Field(ge=0, le=1)], Annotated[Order, Field(gt=1)]]
    band_hz: tuple[Value, Value]
    now_db: list[Decibels] = Field(min_length=2)
    baseline_db: list[Decibels] | None = None

    @model_validator(mode="after")
    def _same_orders(self) -> Self:
        if self.baseline_db is not None and len(self.baseline_db) != len(self.now_db):
            raise ValueError("`baseline_db` needs a value for each of `now_db`")
        return self


class OpenedStroke(BaseModel):
    stroke: StrokeMessage
    spectrum: EnvelopeSpectrum | None = None
    # Each position in mm, with its vibration in dB.
    profile: list[tuple[Value, Decibels]] = []


class SummaryMessage(StateMessage, BaseModel):
    """All that a viewer shows of an axis. Retained, and sent when it changes."""

    leaf = "summary"

    curves: Curves = Curves()
    # When `level_g` was first measured, and what it was.
    first_level: tuple[Time, Annotated[Value, Field(gt=0)]] | None = None
    # From when to when, in Unix seconds.
    periods: dict[Look, list[tuple[UnixTime, UnixTime]]] = {}
    # These four have the newest last.
    events: list[PastEvent] = []
    repairs: list[Repair] = []
    baselines: list[Learnt] = []
    strokes: list[OpenedStroke] = []
    events_left_out: bool = False
    # Of the latest strokes since the last repair, and the reason of the newest `unknown` one.
    verdicts: list[Verdict] = []
    unjudged: str | None = None
    orders: BearingOrders | None = None

    @classmethod
    def of(cls, state: StateMessage, earlier: "SummaryMessage | None" = None) -> Self:
        """The state is repeated more often, and a trial's history is not the machine's."""
        kept = vars(earlier) if earlier and earlier.live == state.live else {}
        return cls.model_construct(**kept | vars(state))

    def payload(self) -> str:
        return self.model_dump_json(exclude_unset=True)

    @property
    def repaired_at(self) -> float:
        return self.repairs[-1].ack.time.timestamp() if self.repairs else float("-inf")
