"""An axis's summary, from its history. The daemon publishes it, and the report begins with it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import TypeVar

import numpy as np
from pydantic import BaseModel

from edge.condition.clocks import DAY_S
from edge.history.curves import DAILY_AFTER_S, Column, Measured, as_array, curves_of
from edge.history.latest import KeptStroke
from edge.history.opened import example_of, opened
from edge.history.periods import periods_of
from edge.history.reader import History
from edge.history.records import AxisRecord
from edge.history.repairs import named, repairs_of
from edge.messages import Damage, EventMessage, Learnt, Shock, StateMessage
from edge.summary import MOST_SUMMARY_BYTES, BearingOrders, PastEvent, SummaryMessage
from edge.text import moment
from models.diagnosis.judgement import Profile
from models.verdicts import FAULTS

# Of a summary that is sent, and of one that is not.
SENT_POINTS, LOCAL_POINTS = 300, 1500
_VERDICTS, _BASELINES = 10, 20
# Each sort has its own room, or a controller that is off every night would push out the alarms.
_EVENTS = {"alarm": 30, "ack": 30, "shock": 10, "state": 4, "status": 3}
_EVENT_BYTES, _REPAIR_BYTES = 20_000, 12_000

_Part = TypeVar("_Part", bound=BaseModel)


class Life:
    """What the history has of an axis, as read at one moment."""

    def __init__(
        self,
        history: History,
        record: AxisRecord,
        state: StateMessage,
        past_days: dict[float, Column] | None = None,
        strokes: Sequence[KeptStroke] | None = None,
    ) -> None:
        """`past_days` is filled, and saves the next one of this axis nearly all of its reading."""
        self._history, self._record, self._state, axis = history, record, state, state.axis
        # A trial that came before says nothing of the machine.
        self.start = history.live_from(axis) if state.live else -math.inf
        self._events = [e for e in history.notable_events(axis) if e.time.timestamp() >= self.start]
        self.rows = self._measured({} if past_days is None else past_days).between(
            self.start - 1e-3
        )
        self.repairs = repairs_of(self._events, self.rows, state.findings)
        self._repair_times = [each.ack.time.timestamp() for each in self.repairs]
        self._strokes = strokes

    def kept_strokes(self, latest_only: bool = False) -> list[KeptStroke]:
        """The newest last."""
        if self._strokes is not None:
            return list(self._strokes)
        axis = self._state.axis
        # The latest may be among the earlier too, there without their samples.
        found = [*([] if latest_only else self._history.earlier(axis)), *self._history.latest(axis)]
        unique = {(round(each.time, 3), each.message.direction): each for each in found}
        own = (each for each in unique.values() if each.message.live == self._state.live)
        return sorted(own, key=lambda each: each.time)

    def profiles(self, columns: int, drawn_from: float = -math.inf) -> list[tuple[float, Profile]]:
        """A few for each of so many steps of time."""
        if not len(times := self.rows.between(drawn_from).time):
            return []
        start, step_s = max(self.start, drawn_from), max(np.ptp(times) / columns, 1)
        return self._history.profiles(self._state.axis, start, float(step_s))

    def summary(self, points: int = LOCAL_POINTS, drawn_from: float = -math.inf) -> SummaryMessage:
        history, state, orders = self._history, self._state, self._record.orders
        since = max([self.start, *self._repair_times])
        recent = history.recent_strokes(state.axis, _VERDICTS)
        recent = [each for each in recent if each.time.timestamp() >= since]
        unjudged = (each.reason for each in reversed(recent) if each.verdict == "unknown")
        events = list(self._past_events())
        room, unmonitored = Counter(_EVENTS), history.unmonitored(state.axis)
        shown = []
        for sort, event in reversed(events):
            room[sort] -= 1
            shown += [event] * (room[sort] >= 0)
        return SummaryMessage(
            **vars(state),
            curves=curves_of(self.rows.between(drawn_from), self._repair_times, points),
            first_level=self._first_level(),
            periods=periods_of(self._events, state, self.rows, unmonitored, points),
            events=shown[::-1],
            events_left_out=len(shown) < len(events),
            repairs=self.repairs,
            baselines=self._baselines()[-_BASELINES:],
            strokes=[opened(each) for each in self._shown_strokes(since)],
            verdicts=[each.verdict for each in recent],
            unjudged=next(unjudged, None),
            orders=BearingOrders(**asdict(orders), cage=orders.cage) if orders else None,
        )

    def sendable(self) -> SummaryMessage:
        """Within MOST_SUMMARY_BYTES. A note is left out before it is cut."""
        for share in (1, 0.7, 0.5, 0.25, 0.1):
            summary = self.summary(round(share * SENT_POINTS))
            events = _newest(summary.events, share * _EVENT_BYTES)
            summary.events_left_out |= len(events) < len(summary.events)
            summary.events, summary.repairs = events, _newest(self.repairs, share * _REPAIR_BYTES)
            if len(summary.payload().encode()) <= MOST_SUMMARY_BYTES:
                return summary
        # Many findings, each with a long note. Viewers take those from the state.
        summary.findings = [each.model_copy(update={"ack": None}) for each in summary.findings]
        summary.ack, summary.events, summary.strokes = None, [], []
        summary.repairs = [each.model_copy(update={"findings": []}) for each in summary.repairs]
        return summary

    def _measured(self, past_days: dict[float, Column]) -> Measured:
        history, axis = self._history, self._state.axis
        first, last = history.span(axis)
        unit_s = DAY_S if last - first > DAILY_AFTER_S else 3600
        singly = history.singly_from(axis, unit_s)
        settled = (last // DAY_S - 1) * DAY_S if unit_s == DAY_S else -math.inf
        if settled not in past_days:
            past_days.clear()
            past_days[settled] = as_array(history.measured(axis, unit_s, -math.inf, settled))
        past = past_days[settled]
        later = history.measured(axis, unit_s, settled, singly)
        later += history.measured(axis, 0, singly, math.inf)
        return Measured.of(np.concatenate([past[past[:, 0] < singly], as_array(later)]))

    def _first_level(self) -> tuple[datetime, float] | None:
        learnt = [(each.time, each.level_g) for each in self._record.baselines if each.level_g][:1]
        if len(first := np.flatnonzero(self.rows.level_g > 0)[:6]):
            level_g = float(f"{np.median(self.rows.level_g[first]):.3g}")
            learnt.append((moment(self.rows.time[first[0]]), level_g))
        return min((each for each in learnt if each[0].timestamp() >= self.start), default=None)

    def _baselines(self) -> list[Learnt]:
        own = self._record.baselines
        first = own[0].time.timestamp() - 1 if own else math.inf
        times = {each.time for each in self._history.commissionings(self._state.axis)}
        return [*(Learnt(time=moment(time)) for time in sorted(times) if time < first), *own]

    def _shown_strokes(self, since: float) -> list[KeptStroke]:
        """The latest each way, and one that shows the worst finding if those do not."""
        strokes, worst = self.kept_strokes(latest_only=True)[-2:], self._state.findings[:1]
        if worst and not any(each.message.verdict in FAULTS for each in strokes):
            example = example_of([e for e in self.kept_strokes() if e.time >= since], *worst)
            if example and example.message.verdict in FAULTS:
                strokes.insert(0, example)
        return strokes

    def _past_events(self) -> Iterator[tuple[str, PastEvent]]:
        """Each with its sort."""
        last = None
        for event in self._events:
            damage = _damage(event)
            if last and event.ack and event.ack == last.ack:
                # One word may be of several findings.
                last.damage += damage
                continue
            last = PastEvent(time=event.time, kind=event.kind, to=event.after, damage=damage)
            if event.ack:
                last.ack = event.ack
            elif event.kind == "shock":
                last.shock = Shock(
                    time=event.time, peak_g=event.peak_g, position_mm=event.position_mm
                )
            else:
                last.severity = event.severity
                last.reason = event.reason or (event.evidence.summary if event.evidence else None)
            alarm = event.kind == "severity" or event.after in FAULTS
            yield "alarm" if alarm else event.kind, last


def _damage(event: EventMessage) -> list[Damage]:
    if event.finding:
        return [named(event.finding)]
    if event.kind != "state" or event.after not in FAULTS:
        return []
    # From a release before findings.
    told = {"component": event.component, "candidates": event.candidates, "part": event.after}
    return [Damage.model_validate(told | dict.fromkeys(("from_mm", "to_mm"), event.location_mm))]


def _newest(parts: Sequence[_Part], room_bytes: float) -> list[_Part]:
    """As many as fit, and the last in any case."""
    sizes = np.cumsum(
        [len(each.model_dump_json(exclude_unset=True).encode()) for each in reversed(parts)]
    )
    return list(parts[-max(1, int(np.searchsorted(sizes, room_bytes))) :])
