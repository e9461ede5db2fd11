import time

import numpy as np
import pytest

from benchmarks.histories import DAY_S, AxisHistory
from edge.condition.clocks import Calendar, Recordings
from edge.condition.summary import condition_of
from edge.history.reader import read_history
from edge.report.content import MAP_COLUMNS, AxisReport, Report
from edge.report.page import report_page
from edge.report.plots.waveform import scalogram
from edge.report.stored import stored_report
from edge.report.views import view_of
from edge.summary import SummaryMessage
from tests.edge import made
from tests.edge.report.reading import charts, labels, words


def view_of_history(history, folder):
    history.save(folder)
    with read_history(folder) as stored:
        report = stored_report(stored, "vmc", ["x"], time.time())
    return view_of(*report.axes, report.clock)


def layer(chart, label):
    (found,) = (each.values for each in chart.layers if each.label == label)
    return found


def page_of(folder, clock, state, **fields):
    summary = SummaryMessage(**vars(state), **fields)
    axis = AxisReport("x", summary, condition_of(summary, clock))
    (folder / "a.html").write_text(report_page(Report("vmc", clock, [axis])))
    return folder / "a.html"


def test_the_scalogram_finds_a_burst_in_time_and_frequency():
    time_s = np.arange(4000) / 10_000
    burst = np.sin(2 * np.pi * 2000 * time_s) * np.exp(-(((time_s - 0.3) / 0.002) ** 2))
    bands_hz, sizes = scalogram(burst.astype(np.float32), 10_000)
    band, sample = np.unravel_index(sizes.argmax(), sizes.shape)
    assert bands_hz[band] == pytest.approx(2000, rel=0.06)
    assert sample == pytest.approx(3000, abs=3)


def test_a_week_off_breaks_every_curve_and_is_not_green(tmp_path, failing):
    state, *trends = view_of_history(failing, tmp_path).trends
    middle = 1000 * (time.time() - 46.5 * DAY_S)
    green = layer(state, "tested, healthy")
    assert not any(a < middle < b for a, b in zip(green["left"], green["right"], strict=True))
    for curve in (each.values for chart in trends for each in chart.layers if each.unit):
        x = np.array(curve["x"], float)
        assert not ((x[:-1] < middle) & (middle < x[1:])).any()


def test_the_map_has_a_stripe_for_a_pit_and_a_full_column_for_a_bearing(
    tmp_path, healthy, pitted, growing
):
    history = AxisHistory("x", start := time.time() - 20 * DAY_S)
    history.run(start, 20 * DAY_S, healthy + pitted + growing[-6:], kept=0)
    travel = view_of_history(history, tmp_path).travel
    image = travel.layers[0].values
    levels = np.array(image["cells"], float).reshape(image["shape"])
    positions = np.linspace(*travel.y_range, len(levels))
    assert np.nanmax(levels[:, 0]) < 4
    assert positions[levels[:, MAP_COLUMNS // 2] > 6] == pytest.approx(310, abs=15)
    assert np.nanmin(levels[:, -1]) > 6


@pytest.mark.parametrize("clock", [Calendar(DAY_S), Recordings(["a.wav"])])
def test_one_point_is_enough_for_a_chart(tmp_path, clock):
    curves = {"times": [DAY_S], "values": {"level_g": [0.05], "outer_db": [1]}}
    drawn = charts(page_of(tmp_path, clock, made.state(), curves=curves))
    assert len(drawn) == 3
    assert all(chart["x"]["range"][0] < chart["x"]["range"][1] for chart in drawn.values())


def test_each_finding_has_its_own_evidence_and_acknowledgement(tmp_path):
    ack = {"action": "acknowledged", "by": "Ana", "note": "Bearing ordered", "time": made.TIME}
    stroke = made.evidence(summary="ball line 20 dB over baseline")
    findings = [
        made.finding(component="bearing", part="ball", reason=stroke["summary"], ack=ack),
        made.finding(
            id="2", component="nut", reason="impacts from the nut; inspect it", evidence=stroke
        ),
    ]
    state = made.state(state="ball", findings=findings)
    first, second = words(page_of(tmp_path, Calendar(1.8e9), state)).split(
        "Also: Replace the ball nut"
    )
    assert "Ball line 20 dB" in first and "Bearing ordered" in first
    assert "Impacts from the nut. Not yet acknowledged feedmon ack --finding 2" in second
    assert "--repaired --finding ID" in second


def test_pooled_rapids_that_name_the_nut_are_drawn_and_ask_for_the_test_cycle(tmp_path):
    evidence = made.evidence(order=9.24, nut_db=14.2, bearing_db=1.0)
    named = {"verdict": "abnormal", "component": "nut", "evidence": evidence}
    spectrum = {"orders": (0, 30), "band_hz": (1000, 2000), "now_db": [0] * 300}
    page = page_of(
        tmp_path,
        Calendar(made.TIME.timestamp()),
        made.state(state="abnormal", component="nut"),
        curves={"times": [1.8e9], "values": {"nut_db": [14], "bearing_db": [1]}},
        strokes=[{"stroke": made.stroke(moves=12, direction=None, **named), "spectrum": spectrum}],
    )
    for said in (
        "Replace the ball nut",
        "12 rapid moves",
        "nut 14 dB",
        "run the test cycle to measure",
    ):
        assert said in words(page)
    assert labels(charts(page)["Signs of each component"]) == {"", "fixed bearing", "nut"}
    assert "new impacts 9.24" in labels(charts(page)["Knocks by their rate"])
