"""Every axis that has been heard of, and what that is worth now. No I/O and no clock."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from edge.condition.clocks import Calendar
from edge.condition.summary import (
    NO_LINK,
    OFFLINE,
    SILENT,
    STOPPED,
    Absence,
    Condition,
    condition_of,
)
from edge.messages import Message, StateMessage, StatusMessage
from edge.subscriber.heard import Heard
from edge.subscriber.subscription import ConnectionChange, Ignored, News
from edge.summary import SummaryMessage

MOST_ROWS = 20_000
SPARK_POINTS = 40
_MISSED_HEARTBEATS = 3

# Machine and axis. The axis is empty for a monitor of which no axis has been heard.
AxisKey = tuple[str, str]


class Now(NamedTuple):
    # Only for comparing with the times inside retained messages.
    wall_s: float
    steady_s: float


def present() -> Now:
    return Now(time.time(), time.monotonic())


@dataclass(frozen=True)
class ShownAxis:
    summary: SummaryMessage | None
    condition: Condition
    # The strongest sign at each of the latest points, over the baseline.
    spark_db: tuple[float | None, ...] = ()

    @property
    def unheard(self) -> str | None:
        """A word for why its monitor is not heard, if it is not."""
        absence = self.condition.absence
        tags = (each.tag for each in (NO_LINK, OFFLINE, SILENT, STOPPED))
        return absence.tag if absence and absence.tag in tags else None


def spark_of(summary: SummaryMessage) -> tuple[float | None, ...]:
    values = summary.curves.values
    names = [name for name in values if name.endswith("_db") and name != "growth_db"]
    points = zip(*(values[name][-SPARK_POINTS:] for name in names), strict=True)
    return tuple(max((db for db in point if db is not None), default=None) for point in points)


@dataclass
class _Monitor:
    status: StatusMessage | None = None
    # When that was sent, by the steady clock.
    sent_s: float = 0.0
    # False from a lost connection until it says something new. It may have died meanwhile,
    # and a broker that has crashed sends what it had stored before that.
    confirmed: bool = True


@dataclass
class _Axis:
    state: StateMessage | None = None
    sent_s: float = 0.0
    # Parsed, a plant's summaries would take ten times the memory. So only what a list shows is.
    payload: bytes = b""
    brief: SummaryMessage | None = None
    spark_db: tuple[float | None, ...] = ()
    # The two together.
    current: SummaryMessage | None = None


class Plant:
    def __init__(self, expected: Iterable[AxisKey] = ()) -> None:
        """`expected` are listed even if they are never heard."""
        self.linked = True
        self.ignored = 0
        self._expected = set(expected)
        self._monitors: dict[str, _Monitor] = {}
        self._axes: dict[AxisKey, _Axis] = {}

    def take(self, news: News, now: Now) -> Heard | None:
        """Returns a retained topic's message as it is now held, if that has changed."""
        if isinstance(news, ConnectionChange):
            for monitor in self._monitors.values():
                monitor.confirmed &= news.up
            self.linked = news.up
        elif isinstance(news, Ignored):
            self.ignored += 1
        elif news.leaf in ("status", "state", "summary"):
            if news.message:
                return self._hold(news, news.message, now)
            self._forget(news)
            return news
        return None

    def axes(self, now: Now) -> dict[AxisKey, ShownAxis]:
        keys = {key for key, axis in self._axes.items() if axis.state}
        keys |= {key for key in self._expected if key[1]}
        shown = {key: self.axis(key, now) for key in keys}
        named = {name for name, monitor in self._monitors.items() if monitor.status}
        for machine in (named | {name for name, _ in self._expected}) - {name for name, _ in keys}:
            # A monitor that has named no axis yet is worth a row only when something is wrong.
            if (whole := self.axis((machine, ""), now)).condition.concern != "unknown":
                shown[machine, ""] = whole
        return shown

    def axis(self, key: AxisKey, now: Now) -> ShownAxis:
        """Its summary lacks the history, which `summary` gives."""
        axis, monitor = self._axes.get(key) or _Axis(), self._monitors.get(key[0]) or _Monitor()
        last, sent_s = (axis.state, axis.sent_s) if key[1] else (monitor.status, monitor.sent_s)
        absence = self._absence(monitor, last, sent_s, now)
        problems = [] if absence or not monitor.status else monitor.status.problems
        condition = condition_of(axis.current, Calendar(now.wall_s), absence, problems)
        return ShownAxis(axis.current, condition, axis.spark_db)

    def summary(self, key: AxisKey) -> SummaryMessage | None:
        if not ((axis := self._axes.get(key)) and axis.state):
            return None
        whole = SummaryMessage.model_validate_json(axis.payload) if axis.payload else None
        return SummaryMessage.of(axis.state, whole)

    def _absence(
        self, monitor: _Monitor, last: StateMessage | StatusMessage | None, sent_s: float, now: Now
    ) -> Absence | None:
        age_s = now.steady_s - sent_s
        if not self.linked:
            absence = NO_LINK
        elif monitor.status and not monitor.status.online:
            absence = OFFLINE
        elif not (last and monitor.confirmed) or age_s > _MISSED_HEARTBEATS * last.heartbeat_s + 2:
            absence = SILENT
        else:
            return None
        return absence._replace(last_heard=round(now.wall_s - age_s) if last else None)

    def _hold(self, heard: Heard, message: Message, now: Now) -> Heard | None:
        key = heard.machine, heard.axis
        known = key in self._axes if heard.axis else heard.machine in self._monitors
        if not known and len(self._axes) + len(self._monitors) >= MOST_ROWS:
            self.ignored += 1
            return None
        monitor = self._monitors.setdefault(heard.machine, _Monitor())
        axis = self._axes.setdefault(key, _Axis()) if heard.axis else _Axis()
        held = {"status": monitor.status, "state": axis.state, "summary": axis.brief}[heard.leaf]
        if isinstance(message, StatusMessage) and not message.online:
            # A will has the time at which its monitor connected.
            message = message.model_copy(update={"time": max(message.time, (held or message).time)})
            heard = replace(heard, message=message, payload=message.payload().encode())
        elif heard.retained and held and message.time <= held.time:
            return None
        monitor.confirmed |= not heard.retained or held is not None
        # A live message is fresh whatever its sender's clock says; a retained one may be very old.
        sent_s = now.steady_s - heard.retained * max(0, now.wall_s - message.time.timestamp())
        if isinstance(message, StatusMessage):
            monitor.status, monitor.sent_s = message, sent_s
        elif isinstance(message, SummaryMessage):
            listed = {"repairs": message.repairs[-1:], "verdicts": message.verdicts}
            listed |= {"unjudged": message.unjudged, "time": message.time, "live": message.live}
            axis.payload, axis.spark_db = heard.payload, spark_of(message)
            axis.brief = SummaryMessage.model_construct(**listed)  # type: ignore[arg-type]
        elif isinstance(message, StateMessage):
            axis.state, axis.sent_s = message, sent_s
        axis.current = SummaryMessage.of(axis.state, axis.brief) if axis.state else None
        return heard

    def _forget(self, heard: Heard) -> None:
        if heard.leaf == "state":
            self._axes.pop((heard.machine, heard.axis), None)
        elif heard.leaf == "status" and heard.machine in self._monitors:
            self._monitors[heard.machine].status = None
