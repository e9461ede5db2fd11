"""What the charts over time share: their span, and the columns that strokes are averaged in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.condition.clocks import DAY_S, Calendar, Clock
from edge.report.content import AxisReport
from edge.report.plots.chart import Layer, Span
from models.stroke import Floats
from models.verdicts import FAULTS

# A quarter of a day in a year, which leaves something to zoom into.
COLUMNS = 1460
# A part of the history is offered as a zoom if it is less than this share of it.
_ZOOM_SHARE = 0.4


@dataclass(frozen=True)
class TimeAxis:
    clock: Clock
    start: float
    end: float

    @classmethod
    def whole(cls, axis: AxisReport, clock: Clock) -> "TimeAxis":
        """For an axis with a point to draw."""
        drawn = [point.time for point in axis.points if point.time >= axis.drawn_from]
        first, last = min(drawn), max(drawn)
        times = [first, last, clock.now, *(event.time for event in axis.events)]
        # Out to the events and the present, but not so far that the strokes are squeezed.
        room = (last - first) / 4
        start = max(min(times), first - room, axis.drawn_from)
        # The half gives a single stroke some width.
        return cls(clock, start - 0.5, min(max(times), last + room) + 0.5)

    @property
    def span(self) -> float:
        return self.end - self.start

    def columns(self, times: Floats, count: int = COLUMNS) -> NDArray[np.intp]:
        return ((times - self.start) / self.span * count).astype(np.intp).clip(0, count - 1)

    def x(self, time: float) -> float:
        return self.clock.x(min(max(time, self.start), self.end))

    def range(self, start: float | None = None) -> Span:
        start = self.start if start is None else start
        margin = 0.015 * (self.end - start)
        return self.clock.x(start - margin), self.clock.x(self.end + margin)

    @property
    def scale(self) -> dict[str, Any]:
        return self.clock.scale | {"range": self.range()}

    def zooms(self, axis: AxisReport) -> dict[str, Span]:
        starts = {}
        if axis.state in FAULTS and axis.since is not None:
            # With as much again before the alarm, to show how it began.
            starts["This alarm"] = 2 * axis.since - self.end
        if isinstance(self.clock, Calendar):
            starts["Last 30 days"] = self.end - 30 * DAY_S
        return {
            name: self.range(start)
            for name, start in starts.items()
            if 4 / COLUMNS < (self.end - start) / self.span < _ZOOM_SHARE
        }

    def bands(
        self, spans: list[Span], y: Span, colour: str, label: str = "", **style: Any
    ) -> Layer:
        left, right = ([self.x(span[end]) for span in spans] for end in (0, 1))
        edges = {"left": left, "right": right, "bottom": y[0], "top": y[1]}
        return Layer("quad", edges | {"color": colour, "line_color": None} | style, label)


def column_means(columns: NDArray[np.intp], values: Floats, weights: Floats, count: int) -> Floats:
    """NaN values are left out, and a column with none is NaN."""
    known = np.isfinite(values)
    total = np.bincount(columns[known], (values * weights)[known], count)
    weight = np.bincount(columns[known], weights[known], count)
    return total / np.where(weight > 0, weight, np.nan)
