import json
import re

import numpy as np
import pytest
import soundfile

from edge.commissioning import run as commissioning
from edge.config import load_config
from edge.judges import commissioning_path, load_judges, shipped_judge
from models.physics.catalogue import find_bearing
from tests.simulated import simulate_track

CONFIG = """
[machine]
name = "vmc"
state_dir = "state"
[axes.x]
bearing = "{bearing}"
lead_mm = 10
[axes.x.source]
driver = "sim"
pace = 0
"""


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "feedmon.toml"
    path.write_text(CONFIG.format(bearing="6205"))
    return path


@pytest.fixture(autouse=True)
def no_sensitivity_search(request, monkeypatch):
    """It is the slow part, and one test covers it."""
    if "summary" not in request.node.name:
        monkeypatch.setattr(commissioning, "weakest_fault_db", lambda *_: None)


def recording(folder, name, **settings):
    track = simulate_track(orders=find_bearing("6205"), moves=1, **settings)
    soundfile.write(folder / name, track.accel_g[10_000:35_000], 10_000, "FLOAT")
    return folder / name


def commission(feedmon, config, *arguments):
    return feedmon("commission", "--config", config, *arguments)


def test_the_summary_gives_speeds_and_sensitivity_and_analyze_uses_the_baseline(feedmon, config):
    healthy = recording(config.parent, "healthy.wav")
    status, out, _ = commission(feedmon, config, healthy, "--rpm", 600)
    assert status == 0
    assert "600 rpm: 1 stroke, 2.5 s" in out
    assert "simulated race fault at -" in out and "Learnt as normal: lines at" in out

    faulty = recording(config.parent, "faulty.wav", fault="outer_race", seed=1)
    _, out, _ = feedmon("analyze", faulty, "--rpm", 600, "--config", config, "--json")
    stroke = json.loads(out)
    assert stroke["verdict"] == "outer_race"
    assert stroke["evidence"]["summary"].endswith("over baseline")


def test_a_direction_that_was_not_learnt_is_said(feedmon, config, tmp_path):
    track = simulate_track(orders=find_bearing("6205"), moves=1)
    columns = np.c_[np.arange(len(track.accel_g)) / 10_000, track.accel_g, track.position_mm]
    np.savetxt(tmp_path / "out.csv", columns, "%.6f", ",", header="time_s,accel_g,position_mm")
    assert "Only direction + was learnt" in commission(feedmon, config, tmp_path / "out.csv")[1]


def test_with_no_files_it_listens_live_for_the_time_given(feedmon, config):
    status, out, _ = commission(feedmon, config, "--seconds", 18.5)
    assert status == 0
    assert "600 rpm, direction +: 2 strokes" in out and "600 rpm, direction -: 2 strokes" in out


def test_a_refused_or_interrupted_run_leaves_the_earlier_commissioning(
    feedmon, config, monkeypatch
):
    healthy = recording(config.parent, "healthy.wav")
    commission(feedmon, config, healthy, "--rpm", 600)
    stored = commissioning_path(load_config(config), "x")
    earlier = stored.read_bytes()

    faulty = recording(config.parent, "faulty.wav", fault="outer_race")
    status, _, errors = commission(feedmon, config, healthy, faulty, "--rpm", 600)
    assert status == 2
    assert "faulty.wav already shows outer-race damage" in errors

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as late:
        late.setattr(commissioning, "weakest_fault_db", interrupt)
        assert commission(feedmon, config, healthy, "--rpm", 900)[0] != 0
    assert stored.read_bytes() == earlier

    _, out, _ = commission(feedmon, config, healthy, "--rpm", 900, "--add")
    assert "600 rpm" in out and "900 rpm" in out
    assert (stored.parent / "previous" / stored.name).read_bytes() == earlier


def test_add_needs_something_to_add_to(feedmon, config):
    status, _, errors = commission(feedmon, config, "--add")
    assert (status, errors.count("\n")) == (2, 1)
    assert "leave out --add" in errors


def test_a_changed_bearing_keeps_the_baseline(feedmon, config):
    commission(feedmon, config, recording(config.parent, "healthy.wav"), "--rpm", 600)
    shipped = shipped_judge(None).model_id
    config.write_text(CONFIG.format(bearing="6203"))
    judge = load_judges(load_config(config))["x"]
    assert (judge.model_id, judge.commissioned) == (shipped, True)


LIVE = """driver = "nidaq"
channel = "Dev1/ai0"
sensitivity_mv_per_g = 100
position = { kind = "encoder", counter = "Dev1/ctr0", counts_per_mm = 1000 }
"""


def rewrite(config, old, new):
    config.write_text(config.read_text().replace(old, new))


def loaded(config):
    problems = {}
    judge = load_judges(load_config(config), None, problems.__setitem__)["x"]
    return judge.commissioned, problems["x"]


@pytest.mark.parametrize("recorded", [False, True])
def test_a_baseline_from_the_simulator_never_judges_the_machine(feedmon, config, recorded):
    files = [config.parent / "sim.tdms"] * recorded
    if recorded:
        feedmon("record", "--config", config, "--out", *files, "--seconds", 13)
    assert commission(feedmon, config, *files, "--seconds", 7)[0] == 0
    assert loaded(config) == (True, None)
    rewrite(config, 'driver = "sim"\npace = 0\n', LIVE)
    commissioned, problem = loaded(config)
    assert not commissioned and "learnt from the simulator" in problem


def test_nor_does_it_replace_one_from_the_machines_recordings(feedmon, config):
    commission(feedmon, config, recording(config.parent, "healthy.wav"), "--rpm", 600)
    status, _, errors = commission(feedmon, config, "--seconds", 7)
    assert status == 2 and "state_dir of its own" in errors
    rewrite(config, 'driver = "sim"\npace = 0\n', LIVE)
    assert loaded(config) == (True, None)


def test_a_changed_channel_sensitivity_or_lead_is_said(feedmon, config):
    rewrite(config, 'driver = "sim"\npace = 0\n', LIVE)
    commission(feedmon, config, recording(config.parent, "healthy.wav"), "--rpm", 600)
    for old, new, used, words in [
        ("ai0", "ai1", False, "dev1/ai0, not dev1/ai1"),
        ("g = 100", "g = 10", False, "100 mV/g, not 10"),
        ("g = 100", "g = 98.7", True, "100 mV/g, not 98.7"),
        ("lead_mm = 10", "lead_mm = 12", False, "10, not 12"),
    ]:
        rewrite(config, old, new)
        commissioned, problem = loaded(config)
        assert commissioned == used and words in problem
        rewrite(config, new, old)


TWO_AXES = """
machine.name = "m"
[axes.x]
lead_mm = 10
cycle = { min_mm = -300, max_mm = 0, feed_mm_min = 9000 }
source = { driver = "sim", pace = 0, position = false }
[axes.z]
lead_mm = 10
bearing = "6205"
cycle = { min_mm = -300, max_mm = 0, feed_mm_min = 9000 }
source = { driver = "sim", pace = 0, wait_s = 45 }
"""


def test_one_run_commissions_every_axis_and_a_refusal_spares_the_others(feedmon, config):
    config.write_text(TWO_AXES)
    status, out, errors = feedmon("commission", "--config", config)
    assert status == 0 and "Axis x: waiting for its test cycle" in errors
    assert len(re.findall(r"(?:89\d|90\d) rpm, direction [+-]: [4-9] strokes", out)) == 4
    judges = load_judges(load_config(config))
    assert judges["x"].commissioned and judges["x"].network is judges["z"].network

    stored = {axis: commissioning_path(load_config(config), axis) for axis in "xz"}
    before = {axis: path.read_bytes() for axis, path in stored.items()}
    rewrite(config, "wait_s = 45", 'fault = "inner_race"')
    rewrite(config, "position = false", "position = false, seed = 1")
    status, _, errors = feedmon("commission", "--config", config)
    assert status == 2 and "axis z already shows inner-race damage" in errors
    assert [stored[axis].read_bytes() == before[axis] for axis in "xz"] == [False, True]


def test_so_do_the_recordings_of_one_run(feedmon, config):
    config.write_text(TWO_AXES.replace(", wait_s = 45", ""))
    feedmon("record", "--config", config, "--out", config.parent / "run.tdms", "--seconds", 52)
    status, out, _ = feedmon("commission", "--config", config, *config.parent.glob("run*.tdms"))
    assert (status, out.count("is commissioned")) == (0, 2)
