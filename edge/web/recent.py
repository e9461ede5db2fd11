"""An axis's strokes and events since the page's server started, checked field by field."""

import math
from array import array
from collections import deque
from typing import Any, NamedTuple

from edge.console.axis import SEVERITIES
from edge.console.message import Fields
from edge.console.words import candidates_of, component_of
from edge.history.records import Json as Message
from edge.history.trend import TrendPoint
from edge.report.content import BEARING_PARTS, ComponentPoint, Event, ShownStroke
from models.stroke import Direction
from models.verdicts import COMPONENTS, VERDICTS, Verdict

MOST_POINTS, MOST_EVENTS = 120, 20
_OF_BEARING = ("rms_g", "rms_db", *(f"{part}_db" for part in BEARING_PARTS))
_OF_COMPONENTS = tuple(f"{name}_db" for name in COMPONENTS)
_DIRECTIONS: dict[str, Direction] = {"+": "+", "-": "-"}
_BLANK = TrendPoint._make([None] * len(TrendPoint._fields))


class _Packed(NamedTuple):
    """A quarter of the size of a `TrendPoint` with its `ComponentPoint`."""

    time: float
    verdict: Verdict
    direction: Direction | None
    # The growth, then _OF_BEARING, then _OF_COMPONENTS. NaN where there is none.
    levels: "array[float]"


def verdict_of(fields: Fields, key: str) -> Verdict:
    return next((word for word in VERDICTS if word == fields.text(key)), "unknown")


def severity_of(fields: Fields) -> str | None:
    return fields.text("severity") if fields.text("severity") in SEVERITIES else None


class Recent:
    def __init__(self) -> None:
        self.events: deque[Event] = deque(maxlen=MOST_EVENTS)
        # The reason of the latest `unknown` stroke.
        self.unjudged: str | None = None
        # The last sound and the last faulty one each way.
        self._strokes: dict[tuple[Direction | None, bool], ShownStroke] = {}
        self._packed: list[_Packed] = []

    def add_stroke(self, time: float, fields: Fields) -> None:
        verdict, evidence = verdict_of(fields, "verdict"), fields.inner("evidence")
        direction = _DIRECTIONS.get(fields.text("direction"))
        measured = {name: evidence.number(name) for name in (*_OF_BEARING, *_OF_COMPONENTS)}
        levels = (fields.number("growth_db"), *measured.values())
        packed = array("f", (math.nan if level is None else level for level in levels))
        self._packed.append(_Packed(time, verdict, direction, packed))
        if len(self._packed) > MOST_POINTS:
            # Every other pair of the older half, so that the trend reaches far back both ways.
            half = MOST_POINTS // 2
            self._packed = [p for n, p in enumerate(self._packed) if n >= half or n % 4 < 2]
        if verdict == "unknown":
            self.unjudged = fields.text("reason")
            return
        message = _diagnosis(fields) | {"verdict": verdict, "direction": direction}
        message |= {key: fields.number(key) for key in ("rpm", "moves")}
        if evidence.raw:
            message["evidence"] = measured | {"summary": evidence.text("summary")}
        self._strokes[direction, verdict == "healthy"] = ShownStroke(time, message)

    def add_event(self, time: float, fields: Fields) -> None:
        message = _diagnosis(fields) | {key: fields.text(key) for key in ("kind", "from", "to")}
        message |= {key: fields.number(key) for key in ("peak_g", "position_mm")}
        message["severity"] = severity_of(fields)
        if message["kind"] == "state":
            message |= {key: verdict_of(fields, key) for key in ("from", "to")}
        if (ack := fields.inner("ack")).raw:
            message["ack"] = {key: ack.text(key) for key in ("by", "note")}
        self.events.append(Event.of(time, message))

    @property
    def strokes(self) -> list[ShownStroke]:
        return sorted(self._strokes.values(), key=lambda stroke: stroke.time)

    def points(self) -> tuple[list[TrendPoint], list[ComponentPoint]]:
        points, of_components = [], []
        for time, verdict, direction, packed in sorted(self._packed, key=lambda each: each.time):
            levels = [None if math.isnan(level) else level for level in packed]
            named: dict[str, Any] = dict(zip(("growth_db", *_OF_BEARING), levels, strict=False))
            points.append(
                _BLANK._replace(time=time, strokes=1, verdict=verdict, direction=direction, **named)
            )
            if verdict != "unknown":
                levels_db = tuple(levels[-len(COMPONENTS) :])
                of_components.append(ComponentPoint(time, direction, levels_db))
        return points, of_components


def _diagnosis(fields: Fields) -> Message:
    return {
        "component": component_of(fields),
        "candidates": candidates_of(fields),
        "location_mm": fields.number("location_mm"),
        "reason": fields.text("reason"),
    }
