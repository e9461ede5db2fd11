from dataclasses import replace

import numpy as np
import pytest

from edge.condition.clocks import DAY_S, Calendar, Recordings
from edge.history.latest import Latest
from edge.history.trend import stroke_point
from edge.pipeline.outgoing import stroke_message
from edge.report.content import AxisReport, ComponentPoint, Report, ShownStroke
from edge.report.page import write_report
from edge.report.plots.time_axis import COLUMNS
from edge.report.plots.travel import MAP_COLUMNS
from edge.report.plots.waveform import scalogram
from edge.report.views import view_of
from tests.edge import made
from tests.edge.report.reading import charts, labels, words


def drawn(points, **fields):
    axis = AxisReport("x", points=points, commissioned=True, **fields)
    return view_of(axis, Calendar(points[-1].time))


def outer_curve(view):
    (layer,) = (layer for layer in view.trends[-1].layers if layer.label == "outer race")
    return np.array(layer.values["y"], float)


def shown(judged, **fields):
    return ShownStroke.of(
        Latest.of(
            1, judged, made.stroke(**made.sent(stroke_message("vmc", "sim", judged)) | fields)
        )
    )


def test_the_scalogram_finds_a_burst_in_time_and_frequency():
    time_s = np.arange(4000) / 10_000
    burst = np.sin(2 * np.pi * 2000 * time_s) * np.exp(-(((time_s - 0.3) / 0.002) ** 2))
    bands_hz, sizes = scalogram(burst.astype(np.float32), 10_000)
    band, sample = np.unravel_index(sizes.argmax(), sizes.shape)
    assert bands_hz[band] == pytest.approx(2000, rel=0.06)
    assert sample == pytest.approx(3000, abs=3)


def test_a_long_trend_is_thinned_without_diluting_a_fault_in_one_direction(healthy):
    out, back = (stroke_point(0, judged) for judged in healthy[:2])
    pair = out._replace(outer_db=20), back._replace(outer_db=0)
    curve = outer_curve(drawn([pair[n % 2]._replace(time=n * 1800) for n in range(9000)]))
    assert len(curve) == COLUMNS
    assert curve == pytest.approx(20)


def test_a_curve_breaks_at_a_shutdown_but_not_every_night(healthy):
    days = [*range(100), *range(120, 200)]
    points = [stroke_point(day * DAY_S, healthy[0]) for day in days]
    gaps = [((day + 0.3) * DAY_S, (day + 0.9) * DAY_S) for day in days]
    view = drawn(points, unmonitored=[*gaps, (100 * DAY_S, 119 * DAY_S)])
    assert np.isnan(outer_curve(view)).sum() == 1


def test_the_map_has_a_stripe_for_a_pit_and_a_full_column_for_a_bearing(healthy, pitted, growing):
    strokes = healthy + pitted + growing[-6:]
    travel = drawn([stroke_point(n * DAY_S, each) for n, each in enumerate(strokes)]).travel
    image = travel.layers[0].values
    levels = np.array(image["cells"], float).reshape(image["shape"])
    positions = np.linspace(*travel.y_range, len(levels))
    assert np.nanmax(levels[:, 0]) < 4
    assert positions[levels[:, MAP_COLUMNS // 2] > 6] == pytest.approx(310, abs=15)
    assert np.nanmin(levels[:, -1]) > 6


@pytest.mark.parametrize("clock", [Calendar(1), Recordings(["a.wav"])])
def test_one_stroke_with_no_bearing_is_enough_for_every_figure(tmp_path, healthy, clock):
    axis = AxisReport("x", source="sim", points=[stroke_point(1, healthy[0])])
    axis.strokes = [shown(healthy[0])]
    write_report(Report("vmc", clock, [axis]), tmp_path / "a.html")
    assert len(charts(tmp_path / "a.html")) == 9


def test_pooled_rapids_that_name_the_nut_are_drawn_with_no_direction_or_profile(tmp_path, healthy):
    pooled = replace(healthy[0], judgement=replace(healthy[0].judgement, profile=None))
    evidence = {"order": 9.24, "nut_db": 14.2, "bearing_db": 1.0, "screw_db": None}
    fields = {"verdict": "abnormal", "component": "nut", "moves": 12, "direction": None}
    stroke = shown(pooled, evidence=evidence, **fields)
    axis = AxisReport("x", source="usb", state="abnormal", component="nut", strokes=[stroke])
    axis.points = [stroke_point(1, pooled)._replace(direction=None)]
    axis.component_points = [ComponentPoint.of(1, stroke.message)]
    write_report(Report("vmc", Calendar(1), [axis]), page := tmp_path / "a.html")

    assert "Replace the ball nut" in words(page)
    assert "12 rapid moves" in words(page)
    assert "nut 14 dB" in words(page)
    assert labels(charts(page)["Signs of each component"]) == {"", "near bearing", "nut"}
    assert "new impacts 9.24" in labels(charts(page)["Knocks by their rate"])
