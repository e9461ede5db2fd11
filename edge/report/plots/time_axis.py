"""What the charts over time share: their span, and what can be zoomed to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from edge.condition.clocks import DAY_S, Calendar, Clock
from edge.messages import Finding
from edge.report.plots.chart import Layer, Span
from edge.summary import SummaryMessage

# A stretch of the history is offered as a zoom if it is between these shares of it.
_ZOOM_SHARES = (0.002, 0.4)


@dataclass(frozen=True)
class TimeAxis:
    clock: Clock
    start: float
    end: float

    @classmethod
    def whole(cls, summary: SummaryMessage, clock: Clock, drawn_from: float) -> "TimeAxis":
        """For an axis with a point to draw."""
        first, last = min(summary.curves.times), max(summary.curves.times)
        marks = [each.time for each in summary.events] + [each.time for each in summary.baselines]
        times = [first, last, clock.now, *(each.timestamp() for each in marks)]
        # Out to the events and the present, but not so far that the strokes are squeezed.
        room = (last - first) / 4
        start = min(first, max(min(times), first - room, drawn_from))
        # A single stroke needs some width.
        edge = 1 if isinstance(clock, Calendar) else DAY_S / 2
        return cls(clock, start - edge, min(max(times), last + room) + edge)

    @property
    def span(self) -> float:
        return self.end - self.start

    def x(self, time: float) -> float:
        return self.clock.x(min(max(time, self.start), self.end))

    def within(self, times: Sequence[float]) -> list[float]:
        return [self.x(time) for time in times if self.start <= time <= self.end]

    def range(self, start: float | None = None) -> Span:
        start = self.start if start is None else start
        margin = 0.015 * (self.end - start)
        return self.clock.x(start - margin), self.clock.x(self.end + margin)

    @property
    def scale(self) -> dict[str, Any]:
        return self.clock.scale | {"range": self.range()}

    def zooms(self, findings: Sequence[Finding]) -> dict[str, Span]:
        starts = {}
        if findings:
            # With as much again before the alarm, to show how it began.
            starts["This alarm"] = 2 * min(each.since for each in findings).timestamp() - self.end
        if isinstance(self.clock, Calendar):
            starts["Last 30 days"] = self.end - 30 * DAY_S
        return {
            name: self.range(start)
            for name, start in starts.items()
            if _ZOOM_SHARES[0] < (self.end - start) / self.span < _ZOOM_SHARES[1]
        }

    def bands(self, spans: Sequence[Span], y: Span, colour: str, label: str = "") -> list[Layer]:
        """None if they are all outside it."""
        spans = [span for span in spans if span[1] > self.start and span[0] < self.end]
        left, right = ([self.x(span[end]) for span in spans] for end in (0, 1))
        edges = {"left": left, "right": right, "bottom": y[0], "top": y[1]}
        return [Layer("quad", edges | {"color": colour, "line_color": None}, label)] * bool(spans)

    def uprights(self, times: Sequence[float], y: Span, colour: str, label: str) -> list[Layer]:
        at = self.within(times)
        line = {"x": [end for x in at for end in (x, x, None)], "y": [*y, None] * len(at)}
        return [Layer("line", line | {"color": colour, "line_width": 1.5}, label)] * bool(at)
