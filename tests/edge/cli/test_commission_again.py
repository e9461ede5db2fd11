"""A second commissioning, and one of an axis that is not new."""

import json
import re
from pathlib import Path

import pytest
import soundfile

from edge.commissioning import run as commissioning
from tests.edge.service.rig import Machine, moves
from tests.models.diagnosis.axis import BEARING
from tests.simulated import simulate_track

CONFIG = """
machine = { name = "vmc", state_dir = "state" }
[axes.x]
bearing = "6205"
lead_mm = 10
source.driver = "sim"
"""


def recorded(seed=0, **settings):
    name = f"{len(list(Path().glob('*.wav')))}.wav"
    accel_g = simulate_track(orders=BEARING, moves=1, seed=seed, **settings).accel_g
    soundfile.write(name, accel_g[10_000:55_000], 10_000, "FLOAT")
    return name


def figures(said):
    return [float(each) for each in re.search(r"([\d.]+) g, against ([\d.]+) g", said).groups()]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(commissioning, "weakest_fault_db", lambda *_: -12)
    Path("feedmon.toml").write_text(CONFIG)


@pytest.fixture
def commission(feedmon):
    def run(*arguments):
        status, out, errors = feedmon("commission", "-c", "feedmon.toml", "--rpm", 600, *arguments)
        return status, out + errors

    return run


@pytest.fixture
def last_stroke(feedmon):
    def run(**settings):
        files = [recorded(seed, **settings) for seed in range(1, 5)]
        _, out, _ = feedmon("analyze", "-c", "feedmon.toml", "--rpm", 600, "--json", *files)
        return json.loads(out.splitlines()[-1])

    return run


def test_a_rougher_axis_is_refused_with_both_figures_and_its_level_is_never_hidden(
    commission, last_stroke
):
    commission(recorded())
    status, said = commission(recorded(1, level_g=0.055))
    assert status == 0 and figures(said) == pytest.approx([0.055, 0.05], rel=0.1)
    status, said = commission(recorded(2, level_g=0.2))
    assert status == 2 and "is rougher" in said
    assert figures(said) == pytest.approx([0.2, 0.055], rel=0.1)
    assert commission(recorded(2, level_g=0.2), "--force")[0] == 0
    stroke = last_stroke(level_g=0.2)
    assert (stroke["verdict"], stroke["level_g"]) == ("healthy", pytest.approx(0.2, rel=0.1))


def test_a_cold_morning_may_be_added_but_not_a_far_rougher_axis(commission):
    commission(recorded())
    assert commission(recorded(1, level_g=0.1), "--add")[0] == 0
    assert "is rougher" in commission(recorded(2, level_g=0.4), "--add")[1]


@pytest.mark.parametrize(
    ("option", "fault", "verdict"),
    [
        ("--damaged", "outer_race", "outer_race"),
        ("--damaged", "nut", "abnormal"),
        ("--force", "outer_race", "outer_race"),
    ],
)
def test_known_damage_is_a_finding_that_is_followed_from_there(
    commission, last_stroke, option, fault, verdict
):
    status, said = commission(recorded(fault=fault, fault_db=-3), option)
    assert status == 0 and "Known damage" in said and "Learnt as normal" not in said
    same, doubled = (last_stroke(fault=fault, fault_db=db) for db in (-3, 3.5))
    assert {same["verdict"], same["state"], doubled["verdict"], doubled["state"]} == {verdict}
    assert same["growth_db"] < 1 and doubled["growth_db"] == pytest.approx(6.5, abs=1)
    assert same["severity"] != doubled["severity"]
    repaired = last_stroke()
    assert (repaired["verdict"], repaired["state"]) == ("unknown", verdict)


def test_damage_that_cannot_be_heard_is_a_finding_all_the_same(commission, last_stroke):
    commission(recorded())
    assert commission(recorded(5), "--damaged")[0] == 0
    assert last_stroke()["state"] == "abnormal"


@pytest.mark.parametrize("heard", [0, 6], ids=["at once", "after the service has heard it"])
def test_a_new_sensor_carries_the_level_and_the_wear_over(commission, last_stroke, tmp_path, heard):
    assert "no trend to carry over" in commission(recorded(), "--new-sensor")[1]
    machine = Machine(tmp_path, "mqtt://127.0.0.1:1", commissioned=False)
    commission(recorded())
    with machine.running():
        machine.play(moves(6, level_g=0.07))
    worn_g = machine.stored("states")["x"]["level_g"]
    if heard:
        with machine.running():
            machine.play(moves(heard, level_g=0.12))
    assert commission(recorded(level_g=0.12), "--new-sensor")[0] == 0
    stroke = last_stroke(level_g=0.12)
    assert stroke["verdict"] == "healthy"
    assert stroke["level_g"] == pytest.approx(worn_g, rel=0.05)
    assert stroke["growth_db"] == pytest.approx(3, abs=1)
