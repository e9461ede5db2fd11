"""Commissioning beside an alarm that the real service has raised."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile

from edge.commissioning import run as commissioning
from tests.edge.broker import Broker
from tests.edge.cli.test_commission import LIVE, rewrite
from tests.models.diagnosis.axis import BEARING
from tests.models.diagnosis.test_mounting import on_sheet
from tests.simulated import simulate_track

CONFIG = """
machine = {{ name = "vmc", state_dir = "state" }}
mqtt.url = "{url}"
[axes.x]
bearing = "6205"
lead_mm = 10
[axes.x.source]
"""
REPLAY = f'driver = "replay"\npace = 0\nrpm = 600\nfiles = {["nut.wav"] * 6}\n'
STORED = "state/commissioning/x.safetensors"


@pytest.fixture(scope="module")
def raised(program, tmp_path_factory):
    """`before` is the state once commissioned, and `state` once the nut has raised an alarm."""
    folder = tmp_path_factory.mktemp("raised")
    for name, fault in (("good", None), ("nut", "nut")):
        accel_g = simulate_track(orders=BEARING, moves=1, fault=fault, fault_db=-3).accel_g
        soundfile.write(folder / f"{name}.wav", accel_g[10_000:55_000], 10_000, "FLOAT")
    fallen = on_sheet(soundfile.read(folder / "good.wav")[0])
    soundfile.write(folder / "fallen.wav", fallen, 10_000, "FLOAT")

    def feedmon(*arguments):
        command = [Path(sys.executable).with_name("feedmon"), *arguments, "-c", "feedmon.toml"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    with Broker(program("mosquitto"), tmp_path_factory.mktemp("broker")) as broker:
        (folder / "feedmon.toml").write_text(CONFIG.format(url=broker.url) + REPLAY)
        feedmon("commission", "good.wav", "--rpm", "600")
        shutil.copytree(folder / "state", folder / "before")
        feedmon("run")
        yield folder


@pytest.fixture
def commission(feedmon, raised, tmp_path, monkeypatch):
    """Gives the errors, and checks that a refusal stores nothing."""
    monkeypatch.chdir(shutil.copytree(raised, tmp_path / "copy"))
    monkeypatch.setattr(commissioning, "weakest_fault_db", lambda *_: None)

    def run(*arguments):
        before = Path(STORED).read_bytes()
        status, out, errors = feedmon("commission", "-c", "feedmon.toml", "--rpm", 600, *arguments)
        assert ("Stored in" in out) == (status == 0)
        assert status == 0 or Path(STORED).read_bytes() == before
        return errors if status else ""

    return run


@pytest.mark.parametrize("options", [(), ("--force",), ("--add", "--force")])
@pytest.mark.parametrize("name", ["nut.wav", "fallen.wav"])
def test_under_an_alarm_only_healthy_running_is_learnt(commission, name, options):
    errors = commission("good.wav", name, *options)
    assert "raised alarm (abnormal: " in errors and "feedmon ack --repaired" in errors
    assert commission("good.wav", *options) == ""
    assert "raised alarm" in commission(name, *options)


def test_dismissed_damage_takes_force(feedmon, commission):
    assert feedmon("ack", "-c", "feedmon.toml", "--dismiss")[0] == 0
    assert "this running shows damage (repeating impacts at" in commission("nut.wav")
    assert commission("nut.wav", "--force") == ""


def test_a_moved_sensor_gets_a_baseline_of_its_own(feedmon, commission):
    feedmon("ack", "-c", "feedmon.toml", "--dismiss")
    assert "--new-sensor in place of --add" in commission("fallen.wav", "--add")
    assert commission("fallen.wav", "--new-sensor") == ""


def test_a_repair_is_not_put_down_to_the_sensor(feedmon, commission):
    feedmon("ack", "-c", "feedmon.toml", "--repaired")
    assert "has been repaired" in commission("good.wav", "--new-sensor")
    assert commission("good.wav") == commission("good.wav", "--new-sensor") == ""


def test_an_alarm_that_is_raised_during_the_run_counts(commission, monkeypatch):
    Path("state").rename("later")
    Path("before").rename("state")

    def raise_alarm(*_):
        shutil.copytree("later", "state", dirs_exist_ok=True)

    monkeypatch.setattr(commissioning, "weakest_fault_db", raise_alarm)
    assert "raised alarm" in commission("nut.wav", "--force")


def test_a_trials_alarm_does_not_bind_a_live_axis(commission):
    rewrite(Path("feedmon.toml"), REPLAY, LIVE)
    assert commission("nut.wav", "--force") == ""
