"""The messages. The daemon builds these types, subscribers parse them, and they give the schemas.

A field with a default may be missing: an earlier release did not send it, or it does not apply.
"""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Literal, Self, get_args
from uuid import UUID

from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from drivers.settings import is_live
from edge.text import timestamp
from models.diagnosis.judgement import Evidence
from models.verdicts import (
    CODES,
    COMPONENTS,
    FAULTS,
    VERDICTS,
    Accepted,
    Component,
    Part,
    Verdict,
    parts_of,
)

MAX_NAME, MAX_NOTE = 200, 4000

Severity = Literal["slight", "moderate", "severe"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
Status = Literal["starting", "ok", "no_position", "no_data", "sensor_fault"]
Action = Literal["acknowledged", "repaired", "dismissed"]
# `quiet` is well under its loudest. A spall that wears smooth does that, so it is no better.
Trend = Literal["too_early", "steady", "growing", "quiet"]
EventKind = Literal["state", "finding", "severity", "status", "ack", "shock"]

# What each kind of event goes from, and to.
_ENDS: dict[EventKind, tuple[tuple[str | None, ...], tuple[str | None, ...]]] = {
    "state": (VERDICTS, VERDICTS),
    "finding": (VERDICTS, FAULTS),
    "severity": ((*SEVERITIES, None), SEVERITIES),
    "status": (get_args(Status), get_args(Status)),
    "ack": (FAULTS, get_args(Action)),
    "shock": ((None,), (None,)),
}


def grade(severity: Severity | None) -> int:
    """0 for none, and 3 for `severe`."""
    return (None, *SEVERITIES).index(severity)


def _or_none(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    """A newer monitor's alarm must not be dropped for a detail that this release cannot read."""
    with suppress(ValidationError):
        return validate(value)
    return None


def _known(names: object) -> object:
    return [each for each in names if each in COMPONENTS] if isinstance(names, list) else names


# Every time zone can show these.
_TIMES = Field(ge=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
Time = Annotated[AwareDatetime, _TIMES, PlainSerializer(timestamp, when_used="json")]
Count = Annotated[int, Field(ge=0, le=2**53)]
Share = Annotated[float, Field(ge=0, le=1)]
Figure = Annotated[Annotated[float, Field(gt=-1e9, lt=1e9)] | None, WrapValidator(_or_none)]
Named = Annotated[Component | None, WrapValidator(_or_none)]
Candidates = Annotated[list[Component], BeforeValidator(_known)]
Measured = Annotated[Evidence | None, WrapValidator(_or_none)]
Heartbeat = Annotated[float, Field(gt=0, le=3600)]


class Remark(BaseModel, frozen=True):
    """A reason or a notice."""

    # None where an earlier release gave only the words.
    code: str | None
    text: str


class Acknowledgement(BaseModel):
    action: Action
    by: str = Field(max_length=MAX_NAME)
    note: str | None = Field(max_length=MAX_NOTE)
    time: Time


class Shock(BaseModel):
    time: Time
    peak_g: Figure
    position_mm: Figure


class Outlook(BaseModel):
    """When the next severity is due, at the present rate. It is no remaining life."""

    severity: Severity
    earliest: Time
    latest: Time


class Sisters(BaseModel):
    """The axes of this name on the other machines of this type."""

    count: Count
    # Of their `level_g`, and this axis's over it.
    median_g: Figure
    above_db: Figure
    stands_out: bool


class Learnt(BaseModel):
    """A commissioning."""

    time: Time
    level_g: Figure = None
    accepted: tuple[Accepted, ...] = ()
    # Levels since then are multiplied by it, so that a change of sensor leaves no step.
    gain: float = Field(default=1.0, gt=0, lt=1e9)


class Damage(BaseModel):
    """What strokes show of one fault."""

    component: Named = None
    candidates: Candidates = []
    part: Annotated[Part | None, WrapValidator(_or_none)] = None
    from_mm: Figure = None
    to_mm: Figure = None
    order: Figure = None
    # The RMS of its own impacts, without the healthy noise, and how much that has grown.
    impacts_g: Figure = None
    growth_db: Figure = None
    reason: str | None = None
    reason_code: str | None = None
    evidence: Measured = None

    @property
    def components(self) -> list[Component]:
        """Those that it may be of. With none, it may be of any."""
        return [self.component] if self.component else self.candidates

    @property
    def span_mm(self) -> tuple[float, float] | None:
        return None if self.from_mm is None or self.to_mm is None else (self.from_mm, self.to_mm)

    @property
    def verdict(self) -> Verdict:
        return self.part or "abnormal"

    @property
    def name(self) -> str:
        """In the words of the messages, such as `outer_race` or `screw at 450 mm`."""
        place = f" at {sum(self.span_mm) / 2:z.0f} mm" if self.span_mm else ""
        return (self.part or " or ".join(self.components) or "abnormal") + place


class Finding(Damage):
    """Damage that several strokes have confirmed."""

    id: str
    since: Time
    # Of the event that raised it.
    seq: Count
    severity: Severity
    highest_db: Figure = None
    trend: Trend = "too_early"
    # Only while it is `growing`. A severe finding has no outlook.
    doubling_days: Figure = None
    outlook: Outlook | None = None
    ack: Acknowledgement | None = None


def finding_id(axis: str, since: datetime, *more: object) -> str:
    return hashlib.sha256(repr((axis, timestamp(since), *more)).encode()).hexdigest()[:8]


class Message(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)
    # The last level of its topic.
    leaf: ClassVar[str]

    format: Literal[1] = Field(validation_alias="schema", serialization_alias="schema")
    time: Time
    machine: str

    def payload(self) -> str:
        return self.model_dump_json(exclude=type(self).model_fields.keys() - self.model_fields_set)


class StatusMessage(Message):
    """The monitor itself. Retained, and also the will."""

    leaf = "status"

    online: bool
    version: str
    instance: str
    monitor: str | None = None
    heartbeat_s: Heartbeat
    axes: list[str] = []
    storage: Literal["ok", "failing"] | None = None
    device: Literal["cpu", "cuda"] | None = None
    problems: list[str] = []
    counters: dict[str, Count] = {}


class AxisMessage(Message):
    axis: str
    source: Literal["nidaq", "usb", "replay", "sim"]
    live: bool = False

    @model_validator(mode="after")
    def _tell_live(self) -> Self:
        self.live = is_live(self.source)
        return self


class StateMessage(AxisMessage):
    """An axis's condition. Retained, and repeated as a heartbeat."""

    leaf = "state"

    state: Verdict
    code: Annotated[int, Field(ge=0, le=max(CODES.values()))] = 0
    since: Time
    severity: Severity | None
    component: Named = None
    candidates: Candidates = []
    growth_db: Figure = None
    level_g: Figure = None
    type: str | None = None
    sisters: Sisters | None = None
    ack: Acknowledgement | None
    # Worst first.
    findings: list[Finding] = []
    unconfirmed: Damage | None = None
    notices: list[Remark] = []
    shock: Shock | None = None
    status: Status
    blind: bool = False
    reason: str | None
    reason_code: str | None = None
    last_judged: Time | None
    commissioned: bool
    commissioned_at: Annotated[str, Field(json_schema_extra={"format": "date-time"})] | None
    skipped: dict[str, Count]
    heartbeat_s: Heartbeat
    seq: Count = 0
    monitor: str | None = None

    @property
    def acknowledged(self) -> bool:
        return self.ack is not None and self.ack.action == "acknowledged"

    @model_validator(mode="after")
    def _tell_findings(self) -> Self:
        """Before 0.3.0 an alarm was stored and retained as its state alone."""
        self.code = CODES[self.state]
        if self.state in FAULTS and not self.findings:
            parts = parts_of(self.state)
            self.findings = [
                Finding(
                    id=finding_id(self.axis, self.since, part),
                    component=self.component
                    or ("bearing" if part and not self.candidates else None),
                    candidates=self.candidates,
                    part=part,
                    growth_db=self.growth_db,
                    reason=self.reason if self.status == "ok" else None,
                    since=self.since,
                    seq=self.seq,
                    severity=self.severity or "slight",
                    ack=self.ack,
                )
                for part in parts or (None,)
            ]
        return self


class Grounds(BaseModel):
    """Why a stroke got its verdict. An event that a stroke caused repeats them."""

    reason: str | None = None
    reason_code: str | None = None
    component: Named = None
    candidates: Candidates = []
    confidence: Share | None = None
    probabilities: dict[Verdict, Share] = {}
    evidence: Measured = None
    growth_db: Figure = None
    location_mm: Figure = None
    rpm: Figure = None


class StrokeMessage(Grounds, AxisMessage):
    """One stroke's verdict."""

    leaf = "stroke"

    verdict: Verdict
    # These three are the axis's, once this stroke had counted.
    state: Verdict
    severity: Severity | None = None
    doubling_days: Figure = None
    level_g: Figure = None
    windows: Count
    moves: Annotated[int, Field(ge=1, le=2**53)] = 1
    direction: Literal["+", "-"] | None
    start_mm: Figure
    end_mm: Figure
    file: str | None = None


class EventMessage(Grounds, AxisMessage):
    """A change. Stored until delivered, and the same when delivered again."""

    leaf = "event"
    model_config = ConfigDict(
        json_schema_extra={
            "oneOf": [
                {
                    "properties": {
                        "kind": {"const": kind},
                        "from": {"enum": [*a]},
                        "to": {"enum": [*b]},
                    }
                }
                for kind, (a, b) in _ENDS.items()
            ]
        }
    )

    kind: EventKind
    id: UUID
    seq: Count
    before: str | None = Field(validation_alias="from", serialization_alias="from")
    after: str | None = Field(validation_alias="to", serialization_alias="to")
    severity: Severity | None = None
    finding: Finding | None = None
    ack: Acknowledgement | None = None
    peak_g: Figure = None
    position_mm: Figure = None
    model: str | None = None
    baseline: str | None = None
    capture: str | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        befores, afters = _ENDS[self.kind]
        if self.before not in befores or self.after not in afters:
            raise ValueError(f"`from` or `to` does not fit an event of kind {self.kind}")
        return self
