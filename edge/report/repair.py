"""The last repair's before and after, in charts for the page that goes to the firm that did it."""

from dataclasses import replace

from edge.condition.clocks import DAY_S, Clock
from edge.history.opened import example_of
from edge.report.content import AxisReport
from edge.report.plots.chart import Chart
from edge.report.plots.spectrum import spectrum_chart, spectrum_height
from edge.report.plots.time_axis import TimeAxis
from edge.report.plots.trends import Trends

_LEAST_SHOWN_S = 30 * DAY_S


def repair_charts(axis: AxisReport, clock: Clock) -> list[Chart]:
    if not ((summary := axis.summary) and summary.repairs):
        return []
    repair, time = summary.repairs[-1], summary.repaired_at
    charts: list[Chart] = []
    if summary.curves.times:
        whole = TimeAxis.whole(summary, clock, axis.drawn_from)
        began = min((each.since.timestamp() for each in repair.findings), default=time)
        reach_s = max(_LEAST_SHOWN_S, time - began)
        start, end = max(whole.start, began - reach_s), min(whole.end, time + reach_s)
        around = TimeAxis(clock, start, end) if start < end else whole
        charts += filter(None, [Trends(summary, around, axis.reference).level()])
    strokes = [each for each in axis.strokes if each.spectrum]
    before = example_of([e for e in strokes if e.time <= time], next(iter(repair.findings), None))
    tested = repair.tested.timestamp() + DAY_S if repair.tested else time
    after = example_of([each for each in strokes if time < each.time <= tested], None)
    spectra = {
        f"{word}: {clock.when(stroke.time)}": (stroke.message, stroke.spectrum)
        for word, stroke in (("Before", before), ("After", after))
        if stroke and stroke.spectrum
    }
    # On one scale, or the noise that is left would be drawn as high as the damage was.
    top = max((spectrum_height(spectrum) for _, spectrum in spectra.values()), default=0)
    for title, (message, spectrum) in spectra.items():
        chart = spectrum_chart(message, spectrum, summary.orders, top)
        charts.append(
            replace(chart, title=title, measure="knocks by their rate in a turn", height=170)
        )
    return charts
