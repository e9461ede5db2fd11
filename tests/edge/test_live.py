"""The fake DAQ and controllers, through the real driver, pipeline, daemon and broker."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest

from drivers.files.recording import Recording
from drivers.files.writer import RecordingWriter
from drivers.replay import ReplaySource
from edge.config import load_config
from edge.judges import load_judges
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import extract_strokes
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import Change, JudgedStroke
from edge.service.daemon import run_daemon
from models.physics.cycle import Cycle
from tests.drivers.fake_daq import RATE_HZ
from tests.drivers.rig import KINDS, Rig, write_config
from tests.edge.broker import Broker, Subscriber
from tests.edge.mes_example import MesExample
from tests.edge.pipeline.rig import move, rest, travel

X_CYCLE = Cycle("X", -560, 0)
SHORT = {"stroke_mm": 300, "dwell_s": 0.5, "fault": "outer_race", "fault_db": 6}


def judge(folder, rig, blocks, axis):
    """One axis alone, since the rig's axes all hear the same vibration."""
    config = load_config(write_config(folder, rig.axes))
    cell = Pipeline.from_config(config, load_judges(config, [axis]))
    results = [result for block in blocks for result in cell.push([block])] + cell.finish()
    return [result for result in results if isinstance(result, JudgedStroke)]


def assert_steady(rig, cut, speed=100):
    end_s = cut.clock_s
    times = np.linspace(end_s - cut.stroke.seconds, end_s, 40)
    speeds = np.abs(np.diff([rig.place(t) for t in times]) / np.diff(times))
    np.testing.assert_allclose(speeds, speed, rtol=0.01)


@pytest.fixture(scope="module")
def live():
    """A healthy round trip and then a faulty one, through every kind of position at once."""
    with Rig(**SHORT, moves=4, onset_s=8, accel_mm_s2=400) as rig:
        for kind in KINDS:
            rig.wire(kind, kind)
        rig.seconds += 1
        blocks = rig.run()
    return rig, blocks


@pytest.mark.parametrize("kind", KINDS)
def test_every_position_source_gives_the_same_verdicts_and_judges_no_ramp(live, tmp_path, kind):
    rig, blocks = live
    judged = judge(tmp_path, rig, blocks, kind)
    # With no baseline, a healthy stroke is one in which nothing is found.
    assert [each.judgement.obstacle for each in judged[:2]] == ["baseline"] * 2
    assert [(each.stroke.direction, each.judgement.verdict) for each in judged] == [
        ("+", "unknown"),
        ("-", "unknown"),
        ("+", "outer_race"),
        ("-", "outer_race"),
    ]
    for each in judged:
        assert_steady(rig, each)


@pytest.mark.parametrize("kind", ["encoder", "mtconnect"])
def test_a_replay_of_the_recorded_blocks_gives_the_live_runs_judgements(live, tmp_path, kind):
    rig, blocks = live
    with RecordingWriter(tmp_path / "run.tdms") as writer:
        for block in blocks:
            writer.write(block)
    replayed = ReplaySource([Recording(tmp_path / "run.tdms")], kind).blocks()
    before, after = (
        [
            (each.judgement.verdict, each.judgement.evidence, each.stroke.windows)
            for each in judge(tmp_path, rig, stream, kind)
        ]
        for stream in (blocks, replayed)
    )
    assert len(before) == 4
    assert after == before


@pytest.mark.parametrize("kind", ["serial", "mtconnect"])
def test_a_link_that_dies_in_mid_stroke_costs_its_own_axis_that_stroke_and_no_more(kind):
    with Rig(**SHORT) as rig:
        rig.wire("x", "encoder")
        rig.wire("y", kind, silent=(2.5, 4))
        rig.seconds += 1
        blocks, late_s = [], []
        for block in rig.blocks():
            blocks.append(block)
            late_s.append(rig.time.now() - (block.index + len(block)) / RATE_HZ)
    # An agent is waited for longer until it has shown itself quick.
    assert np.ptp(late_s[15:]) < 0.001
    assert [cut.stroke.windows for cut in extract_strokes(blocks, "x", 10)] == [23, 23]
    lost, *_, whole = extract_strokes(blocks, "y", 10)
    assert (lost.reason, whole.stroke.direction) == ("no_position", "-")


@pytest.mark.parametrize(("scan_s", "haas"), [(1.0, True), (1.11, False)], ids=["Haas", "Mazak"])
def test_a_position_once_a_second_has_the_test_cycle_judged_with_no_setting(scan_s, haas):
    legs = [(leg.to_mm - leg.from_mm, leg.feed_mm_min / 60, leg.dwell_s) for leg in X_CYCLE.legs]
    truth = travel(rest(6), *(part for mm, v, s in legs for part in (move(mm, v, 10), rest(s))))
    with Rig(scan_s=scan_s, haas=haas, moves=1, stroke_mm=1) as rig:
        rig.truth, rig.seconds = truth, len(truth.accel_g) / RATE_HZ + 1
        rig.wire("x", "mtconnect")
        blocks, times_s = [], []
        for block in rig.blocks():
            blocks.append(block)
            times_s.append(rig.time.now())
    # The longer wait is never a silence, which the daemon would report.
    assert np.diff(times_s).max() < 0.25
    found = [each for each in extract_strokes(blocks, "x", 10) if isinstance(each, ExtractedStroke)]
    assert len(found) >= 0.9 * len(legs)
    for each in found:
        speed = 100 if each.stroke.rpm > 500 else 70
        assert_steady(rig, each, speed)
        assert each.stroke.rpm == pytest.approx(6 * speed, rel=0.05)


@pytest.mark.parametrize(
    ("kind", "item", "free"), [("serial", 2, 1), ("grbl", "spindle", 0), ("mtconnect", "ss", 0)]
)
def test_nothing_is_judged_while_the_controller_says_that_the_tool_may_be_cutting(kind, item, free):
    with Rig(**SHORT, enable=True) as rig:
        rig.truth.enabled[: round(4.3 * RATE_HZ)] = False
        rig.wire("x", kind, enable={"kind": "controller", "item": item, "values": [free]})
        rig.seconds += 1
        cutting, travelling = extract_strokes(rig.run(), "x", 10)
    assert cutting.reason == "not_enabled"
    assert isinstance(travelling, ExtractedStroke)


@pytest.mark.parametrize(("missed_s", "directions"), [(0, "+-+-"), (9.5, "")])
def test_a_missing_first_pulse_of_a_trigger_swaps_no_direction(missed_s, directions):
    with Rig(stroke_mm=300, moves=4, wait_s=6) as rig:
        rig.wire("x", "trigger")
        del rig.axes["x"]["position"]["direction_line"]
        rig.daq.signals["Mod3/port0/line0"][: round(missed_s * RATE_HZ)] = False
        found = [c for c in extract_strokes(rig.run(), "x", 10) if isinstance(c, ExtractedStroke)]
    assert "".join(each.stroke.direction for each in found) == directions


def pull_cable(rig, at_s):
    """An open IEPE input steps to the rail, decays, and leaves the converter's own noise."""
    accel = rig.daq.signals["Mod1/ai0"] = rig.truth.accel_g.copy()
    since_s = np.arange(len(accel) - round(at_s * RATE_HZ)) / RATE_HZ
    noise = np.random.default_rng(0).normal(0, 5e-4, len(since_s))
    accel[-len(since_s) :] = np.minimum(120 * np.exp(-since_s / 0.32), 51) + noise


@pytest.mark.parametrize("pulled_s", [2.5, 4.4], ids=["moving", "standing"])
def test_a_pulled_cable_is_a_sensor_fault_within_three_seconds_despite_the_lag(tmp_path, pulled_s):
    with Rig(**SHORT | {"dwell_s": 5}, moves=1) as rig:
        rig.wire("x", "serial")
        pull_cable(rig, pulled_s)
        config = load_config(write_config(tmp_path, rig.axes))
        cell = Pipeline.from_config(config, load_judges(config))
        raised_s = [
            rig.time.now()
            for block in rig.blocks()
            for result in cell.push([block])
            if isinstance(result, Change) and result.after == "sensor_fault"
        ]
    assert pulled_s < raised_s[0] < pulled_s + 2.8


def test_the_mes_hears_of_a_lost_daq_and_a_pulled_cable_and_the_alarm_stays(program, tmp_path):
    with (
        Broker(program("mosquitto"), tmp_path) as broker,
        MesExample(broker, tmp_path) as example,
        Subscriber(broker.url) as mes,
        Rig(**SHORT | {"stroke_mm": 150}, moves=12) as rig,
    ):
        rig.wire("x", "encoder")
        rig.daq.fail("", -201003, 14.3, until_s=17, channel="Mod1")
        pull_cable(rig, 22.5)
        config = load_config(write_config(tmp_path, rig.axes, f'url = "{broker.url}"'))
        # The rig's time waits for the pipeline, so the source is taken as unpaced.
        source = SimpleNamespace(
            kind="nidaq", axes=("x",), paced=False, open=list, close=list, blocks=rig.blocks
        )
        run_daemon(config, threading.Event(), [source])
        status = mes.wait("status", online=False)
        assert len(example.wait("work order: mill x ")) == 1

    assert [event["to"] for event in mes.payloads("event", kind="state")] == ["outer_race"]
    statuses = [event["to"] for event in mes.payloads("event", kind="status")]
    assert statuses == ["ok", "no_data", "starting", "ok", "sensor_fault"]
    assert "unplugged" in mes.payloads("event", to="no_data")[0]["reason"]
    state = mes.payloads("state")[-1]
    assert (state["state"], state["source"]) == ("outer_race", "nidaq")
    assert mes.payloads("stroke")[-1]["verdict"] == "unknown"
    counters = [s["counters"] for s in [*mes.payloads("status"), status] if "counters" in s][-1]
    assert counters["gaps"] == 1
    assert counters["samples_lost"] == pytest.approx(3.5 * RATE_HZ, rel=0.05)
