"""The level, each component's evidence and each of the bearing's lines over time."""

from collections.abc import Iterator, Sequence

import numpy as np

from edge.condition.growth import MODERATE_DB, SEVERE_DB
from edge.history.trend import TrendPoint
from edge.report.content import BEARING_PARTS, AxisReport, ComponentPoint
from edge.report.plots.chart import (
    BLAMED,
    COMPONENT_COLOURS,
    INK,
    MUTED,
    PART_COLOURS,
    PART_NAMES,
    RED,
    Chart,
    Layer,
    Span,
    decibel_range,
    numbers,
    rule,
)
from edge.report.plots.time_axis import COLUMNS, TimeAxis, column_means
from edge.report.words import COMPONENT_NAMES
from models.verdicts import COMPONENTS

# Every night is a gap on a machine that is switched off. Only longer ones break the curves.
_LONG_GAP = 0.01


class Trends:
    def __init__(self, axis: AxisReport, time_axis: TimeAxis) -> None:
        self._axis, self._time_axis = axis, time_axis
        self._points = [point for point in axis.judged if point.time >= time_axis.start]
        self._long_gaps = [
            (start, end)
            for start, end in axis.unmonitored
            if min(end, time_axis.end) - max(start, time_axis.start) > _LONG_GAP * time_axis.span
        ]

    def charts(self) -> Iterator[Chart]:
        axis, across = self._axis, self._time_axis.range()
        measure = f"dB over {axis.reference}"
        if levels := self._field("rms_db", "overall level", MUTED):
            levels += self._field("growth_db", "impacts", INK, bold=True)
            levels.append(rule(across, MODERATE_DB, "#e9a23b", "moderate"))
            levels.append(rule(across, SEVERE_DB, RED, "severe"))
            yield self._chart("Strength of the vibration", measure, levels, decibel_range(levels))
        elif levels := self._field("rms_g", "overall level", INK, bold=True, unit="g"):
            top = max(level for level in levels[0].values["y"] if level is not None)
            yield self._chart(
                "Strength of the vibration", "g RMS", levels, (0, 1.3 * abs(top) + 1e-4)
            )

        points = [each for each in axis.component_points if each.time >= self._time_axis.start]
        curves = []
        for number, name in enumerate(COMPONENTS):
            values = [point.levels_db[number] for point in points]
            bold = name in (axis.component, *axis.candidates)
            look = COMPONENT_NAMES[name], COMPONENT_COLOURS[name], bold
            curves += self._curve(points, values, *look, "dB")
        # The bearing alone is shown in more detail below.
        if {curve.label for curve in curves} - {COMPONENT_NAMES["bearing"]}:
            yield self._chart("Signs of each component", measure, curves, decibel_range(curves))

        blamed = BLAMED.get(axis.state, ()) if axis.component in (None, "bearing") else ()
        lines = [
            layer
            for part in BEARING_PARTS
            for layer in self._field(
                f"{part}_db", PART_NAMES[part], PART_COLOURS[part], part in blamed
            )
        ]
        if lines:
            title = "Knocking of the bearing under the sensor"
            yield self._chart(title, measure, lines, decibel_range(lines))

    def _chart(self, title: str, measure: str, curves: list[Layer], y: Span) -> Chart:
        time_axis, repaired_at = self._time_axis, self._axis.repaired_at
        behind = [rule(time_axis.range(), 0, "#aab2bc")]
        if self._long_gaps:
            behind.insert(0, time_axis.bands(self._long_gaps, y, "#eef0f3"))
        if repaired_at > time_axis.start:
            before = [(time_axis.start, repaired_at)]
            behind.insert(0, time_axis.bands(before, y, "#e9e2f5", "old part, before the repair"))
        return Chart(title, measure, time_axis.scale, y, behind + curves, 200, "time")

    def _field(
        self, name: str, label: str, colour: str, bold: bool = False, unit: str = "dB"
    ) -> list[Layer]:
        values = [getattr(point, name) for point in self._points]
        return self._curve(self._points, values, label, colour, bold, unit)

    def _curve(
        self,
        points: Sequence[TrendPoint] | Sequence[ComponentPoint],
        values: list[float | None],
        label: str,
        colour: str,
        bold: bool,
        unit: str,
    ) -> list[Layer]:
        """Empty if nothing was measured."""
        series, times = np.array(values, float), np.array([point.time for point in points], float)
        if not np.isfinite(series).any():
            return []
        weights = np.array([getattr(point, "strokes", 1) for point in points], float)
        ways = np.array([point.direction or "" for point in points])
        columns = self._time_axis.columns(times)
        # The worse direction, since a fault may show in one only.
        means = np.fmax.reduce(
            [
                column_means(columns, np.where(ways == way, series, np.nan), weights, COLUMNS)
                for way in set(ways)
            ]
        )
        known = np.isfinite(means)
        times = column_means(columns, times, weights, COLUMNS)[known]
        ends = [(start + end) / 2 for start, end in self._long_gaps] + [self._axis.repaired_at]
        breaks = [at for at in np.searchsorted(times, ends) if 0 < at < len(times)]
        x = np.insert([self._time_axis.x(time) for time in times], breaks, np.nan)
        y = np.insert(means[known], breaks, np.nan)
        line = {"x": numbers(x, 2), "y": numbers(y, 1 if unit == "dB" else 4), "color": colour}
        return [Layer("line", line | {"line_width": 2.4 if bold else 1.2}, label, unit)]
