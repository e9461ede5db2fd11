"""The state over time, with what happened marked above it."""

from collections.abc import Sequence

from edge.condition.words import is_alarm
from edge.report.plots.chart import GREEN, INK, MUTED, PURPLE, Chart, Layer
from edge.report.plots.time_axis import TimeAxis
from edge.summary import Look, SummaryMessage

_STRIP = (1.15, 2.25)
# In the order that they are drawn.
_LOOKS: dict[Look, tuple[str, str]] = {
    "at_times": ("healthy when tested", "#d3e4da"),
    "healthy": ("tested, healthy", "#8fd1aa"),
    "slight": ("slight", "#f3c160"),
    "moderate": ("moderate", "#e8743b"),
    "severe": ("severe", "#a51d15"),
}


def state_chart(summary: SummaryMessage, time_axis: TimeAxis, strokes: Sequence[float]) -> Chart:
    periods = {look: list(spans) for look, spans in summary.periods.items()}
    if summary.severity:
        # An alarm lasts, though the summary is not sent again until something changes.
        alarms = (periods.get(each, ()) for each in ("slight", "moderate", "severe"))
        ends = [end for spans in alarms for _, end in spans]
        since = max([summary.since.timestamp(), *ends])
        periods.setdefault(summary.severity, []).append((since, time_axis.end))
    layers = time_axis.bands([(time_axis.start, time_axis.end)], _STRIP, "#e3e7ec", "not known")
    for look, (label, colour) in _LOOKS.items():
        layers += time_axis.bands(periods.get(look, ()), _STRIP, colour, label)
    layers += time_axis.bands(periods.get("unmonitored", ()), (0.85, 1.1), MUTED, "not monitored")
    marks = {
        "alarm": ("inverted_triangle", "#b3261e", [e.time for e in summary.events if is_alarm(e)]),
        "shock": ("star", "#d98200", [each.time for each in summary.events if each.shock]),
        "acknowledgement": ("diamond", PURPLE, [each.time for each in summary.events if each.ack]),
        "commissioning": ("square", GREEN, [each.time for each in summary.baselines]),
    }
    for label, (marker, colour, times) in marks.items():
        if x := time_axis.within([each.timestamp() for each in times]):
            look_of = {"y": 2.75, "marker": marker, "color": colour, "size": 9}
            layers.append(Layer("scatter", {"x": x} | look_of, label))
    if x := time_axis.within(strokes):
        dots = {"x": x, "y": 0.4, "marker": "circle", "color": INK, "fill_alpha": 0, "size": 6}
        layers.append(Layer("scatter", dots, "stroke to open"))
    zooms = time_axis.zooms(summary.findings)
    return Chart("State", "", time_axis.scale, (0, 3.25), layers, 92, "time", {}, zooms=zooms)
