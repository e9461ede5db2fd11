"""The growth, the level, each component's signs and each of the bearing's lines over time."""

from collections.abc import Iterator

import numpy as np

from edge.condition.growth import MODERATE_DB, SEVERE_DB
from edge.condition.level import LEVEL_RPM
from edge.condition.words import component_name
from edge.messages import SEVERITIES
from edge.report.content import BEARING_PARTS
from edge.report.plots.chart import (
    COMPONENT_COLOURS,
    GREEN,
    INK,
    MUTED,
    PART_COLOURS,
    PART_NAMES,
    PURPLE,
    RED,
    Chart,
    Layer,
    Span,
    blamed_lines,
    decibel_range,
    numbers,
    rule,
)
from edge.report.plots.time_axis import TimeAxis
from edge.summary import SummaryMessage
from models.stroke import Floats
from models.verdicts import COMPONENTS


class Trends:
    def __init__(self, summary: SummaryMessage, time_axis: TimeAxis, reference: str) -> None:
        self._summary, self._time_axis = summary, time_axis
        self._measure = f"dB over {reference}"
        self._times = np.array(summary.curves.times)

    def charts(self) -> Iterator[Chart]:
        return filter(None, (self.growth(), self.level(), self.components(), self.parts()))

    def growth(self) -> Chart | None:
        summary, across = self._summary, self._time_axis.range()
        alarms = [span for each in SEVERITIES for span in summary.periods.get(each, ())]
        alarms += [(each.since.timestamp(), np.inf) for each in summary.findings]
        raised = np.zeros(len(self._times), bool)
        for start, end in alarms:
            # The strokes that raised it came just before it.
            first, last = np.searchsorted(self._times, [start, end], "right")
            raised[max(0, first - 1) : last] = True
        values = np.where(raised, self._values("growth_db"), np.nan)
        if not (curve := self._curve(values, "impacts", INK, bold=True)):
            return None
        curve += [
            rule(across, MODERATE_DB, "#e8743b", "moderate"),
            rule(across, SEVERE_DB, RED, "severe"),
        ]
        return self._chart("Growth of the damage", "dB", curve, decibel_range(curve, 15))

    def level(self) -> Chart | None:
        summary, time_axis = self._summary, self._time_axis
        if not (layers := self._curve(self._values("level_g"), "level", INK, True, "g")):
            return None
        for_learnt = [
            e for e in summary.baselines if e.level_g and time_axis.within([e.time.timestamp()])
        ]
        if for_learnt:
            x = [time_axis.x(each.time.timestamp()) for each in for_learnt]
            marks = {"x": x, "y": [each.level_g for each in for_learnt], "marker": "square"}
            layers.append(Layer("scatter", marks | {"color": GREEN, "size": 8}, "commissioned"))
        if summary.sisters and summary.sisters.median_g:
            layers.append(
                rule(time_axis.range(), summary.sisters.median_g, "#1d5fa8", "sisters now")
            )
        top = max(abs(y) for layer in layers for y in layer.values["y"] if y is not None)
        measure = f"g, as at {LEVEL_RPM:.0f} rpm, whatever the baseline"
        return self._chart("Level of the vibration", measure, layers, (0, 1.3 * top + 1e-4))

    def components(self) -> Chart | None:
        named = {name for each in self._summary.findings for name in each.components}
        curves = []
        for name in COMPONENTS:
            look = component_name(name), COMPONENT_COLOURS.get(name, MUTED), name in named
            curves += self._curve(self._values(f"{name}_db"), *look)
        # The bearing alone is shown in more detail below.
        if not {curve.label for curve in curves} - {component_name("bearing")}:
            return None
        return self._chart("Signs of each component", self._measure, curves, decibel_range(curves))

    def parts(self) -> Chart | None:
        findings = self._summary.findings
        blamed = {line for each in findings for line in blamed_lines(each)}
        lines = []
        for part in BEARING_PARTS:
            look = PART_NAMES[part], PART_COLOURS[part], part in blamed
            lines += self._curve(self._values(f"{part}_db"), *look)
        if not lines:
            return None
        title = "Knocking of the fixed bearing"
        return self._chart(title, self._measure, lines, decibel_range(lines))

    def _chart(self, title: str, measure: str, curves: list[Layer], y: Span) -> Chart:
        time_axis = self._time_axis
        repairs = [each.ack.time.timestamp() for each in self._summary.repairs]
        behind = [
            rule(time_axis.range(), 0, "#aab2bc"),
            *time_axis.uprights(repairs, y, PURPLE, "repair"),
        ]
        return Chart(title, measure, time_axis.scale, y, behind + curves, 190, "time")

    def _values(self, name: str) -> Floats:
        return np.array(self._summary.curves.values.get(name, [None] * len(self._times)), float)

    def _curve(
        self, values: Floats, label: str, colour: str, bold: bool, unit: str = "dB"
    ) -> list[Layer]:
        """Empty if nothing was measured."""
        if not np.isfinite(values).any():
            return []
        breaks = [at for at in self._summary.curves.breaks if at < len(values)]
        x = np.insert([self._time_axis.clock.x(time) for time in self._times], breaks, np.nan)
        y = np.insert(values, breaks, np.nan)
        line = {"x": numbers(x, 2), "y": numbers(y, 1 if unit == "dB" else 5), "color": colour}
        return [Layer("line", line | {"line_width": 2.4 if bold else 1.2}, label, unit)]
