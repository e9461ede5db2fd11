"""How each axis is, for Prometheus."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import get_args

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from edge.messages import EventMessage, Message, StateMessage, Status, StrokeMessage, grade
from models.verdicts import COMPONENTS, VERDICTS

# Each gauge's meaning, and the label that it has beside `axis`.
_GAUGES = {
    "state": ("1 for the axis's present state", "state"),
    "status": ("1 for the axis's present status", "status"),
    "component": ("1 for the component to replace", "component"),
    "candidate": ("1 for each component that fits, when several do", "component"),
    "finding": ("1 for each component that a finding names", "component"),
    "evidence_db": ("The last judged stroke's evidence against a component", "component"),
    "notice": ("1 for each change that is too small for an alarm", "code"),
    "code": ("The state as a number: 0 unknown, 1 healthy, above that an alarm", None),
    "severity": ("0 none, 1 slight, 2 moderate, 3 severe", None),
    "growth_db": ("The growth of the worst finding's impacts, or else of the level", None),
    "doubling_days": ("The days in which the worst finding's impacts double", None),
    "level_g": ("The vibration as at 600 rpm, whatever the baseline", None),
    "acknowledged": ("1 once every finding is acknowledged", None),
    "commissioned": ("1 if the axis has a baseline", None),
    "live": ("1 for a real sensor, 0 for a simulation or a replay", None),
    "last_judged_age_seconds": ("Time since a stroke was last judged", None),
    "heartbeat_age_seconds": ("Time since the pipeline last gave the state", None),
    "shock_age_seconds": ("Time since the last shock", None),
    "shock_peak_g": ("The peak of that shock", None),
}


class ConditionMetrics(Collector):
    """`observe` takes the messages on their way to the broker. What is not known has no sample."""

    def __init__(
        self, states: Callable[[], list[StateMessage]], now: Callable[[], datetime]
    ) -> None:
        self._states, self._now = states, now
        self._strokes: dict[str, StrokeMessage] = {}
        # By time.monotonic(), since the wall clock can step.
        self._heartbeats: dict[str, float] = {}

    def observe(self, message: Message) -> None:
        match message:
            case StateMessage():
                self._heartbeats[message.axis] = time.monotonic()
            case StrokeMessage() if message.verdict != "unknown":
                self._strokes[message.axis] = message
            case EventMessage(after="repaired"):
                self._strokes.pop(message.axis, None)

    def collect(self) -> Iterator[Metric]:
        gauges = {
            name: GaugeMetricFamily(
                f"feedmon_axis_{name}", meaning, labels=["axis", label] if label else ["axis"]
            )
            for name, (meaning, label) in _GAUGES.items()
        }
        for state in self._states():
            for (name, *label), value in self._values(state).items():
                if value is not None:
                    gauges[name].add_metric([state.axis, *label], float(value))
        yield from gauges.values()

    def _values(self, state: StateMessage) -> dict[tuple[str, ...], float | None]:
        stroke, heard = self._strokes.get(state.axis), self._heartbeats.get(state.axis)
        evidence, shock = stroke and stroke.evidence, state.shock
        found = {finding.component for finding in state.findings}
        return {
            **{("state", word): state.state == word for word in VERDICTS},
            **{("status", word): state.status == word for word in get_args(Status)},
            **{("component", name): state.component == name for name in COMPONENTS},
            **{("candidate", name): name in state.candidates for name in COMPONENTS},
            **{("finding", name): name in found for name in COMPONENTS},
            **{("evidence_db", name): getattr(evidence, f"{name}_db", None) for name in COMPONENTS},
            **{("notice", notice.code): 1 for notice in state.notices if notice.code},
            ("code",): state.code,
            ("severity",): grade(state.severity),
            ("growth_db",): stroke.growth_db
            if stroke and state.growth_db is None
            else state.growth_db,
            ("doubling_days",): state.findings[0].doubling_days if state.findings else None,
            ("level_g",): state.level_g,
            ("acknowledged",): state.acknowledged,
            ("commissioned",): state.commissioned,
            ("live",): state.live,
            ("last_judged_age_seconds",): self._age_s(state.last_judged),
            ("heartbeat_age_seconds",): heard and time.monotonic() - heard,
            ("shock_age_seconds",): self._age_s(shock.time if shock else None),
            ("shock_peak_g",): shock.peak_g if shock else None,
        }

    def _age_s(self, time: datetime | None) -> float | None:
        return None if time is None else max(0, (self._now() - time).total_seconds())
