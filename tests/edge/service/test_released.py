"""The state folders that earlier releases wrote."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from edge.judges import load_judges
from edge.service.daemon import run_daemon
from tests.edge.service.rig import Machine
from tests.edge.service.test_alarm_holds import feedmon, page, renamed

# By axis: its state, and its finding's component, place, severity and note.
RELEASED = {
    "0.1.0": {"x": ("outer_race", "bearing", None, "moderate", "Waiting for the stop")},
    "0.2.0": {
        "x": ("outer_race", "bearing", None, "moderate", "Bearing ordered"),
        "y": ("abnormal", "screw", pytest.approx(-150, abs=5), "slight", None),
    },
}


def condition(state):
    (finding,) = state["findings"]
    note = finding["ack"] and finding["ack"]["note"]
    assert (finding["since"], finding["ack"]) == (state["since"], state["ack"])
    return state["state"], finding["component"], finding["from_mm"], finding["severity"], note


def rows(machine, table):
    """As they are on disk, read with none of feedmon's code."""
    uri = f"file:{machine.state_dir}/history.db?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as db:
        query = f"SELECT message FROM {table} ORDER BY number"
        return [json.loads(message) for (message,) in db.execute(query)]


@pytest.fixture(params=RELEASED)
def released(request, data, tmp_path, broker):
    machine = Machine(tmp_path, broker.url, commissioned=False)
    folder = data.parent / "released" / request.param
    shutil.copytree(folder, tmp_path, shutil.copyfile, dirs_exist_ok=True)
    for each in (tmp_path, *filter(lambda path: path.is_dir(), tmp_path.rglob("*"))):
        each.chmod(0o755)
    renamed(machine, "mqtt://127.0.0.1:1", broker.url)
    return machine, RELEASED[request.param]


def test_it_opens_whole_with_no_daemon(released):
    machine, expected = released
    assert {axis: condition(each) for axis, each in machine.stored("states").items()} == expected
    assert len(machine.stored("strokes")) == len(rows(machine, "strokes")) > 0
    text = page(machine)
    assert "outer race is damaged" in text and expected["x"][-1] in text
    for axis, judge in load_judges(machine.config).items():
        assert judge.commissioned and len(machine.stored("latest", axis)) == 2
        earlier = list(machine.state_dir.glob(f"earlier/{axis}/*"))
        assert len(machine.stored("earlier", axis)) == len(earlier)
        for capture in machine.state_dir.glob(f"captures/{axis}/*"):
            output = feedmon(machine, "analyze", capture, "--axis", axis, "--json").splitlines()
            assert json.loads(output[-1])["verdict"] == capture.stem.rpartition("-")[2]


@pytest.mark.parametrize("lost", [None, "history.db"])
def test_the_daemon_goes_on_from_it_and_a_person_can_end_its_alarms(released, mes, lost):
    machine, expected = released
    strokes, events = rows(machine, "strokes"), rows(machine, "events")
    if lost:
        (machine.state_dir / lost).unlink()
    run_daemon(machine.config, threading.Event())
    mes.wait("status", online=False)
    assert {axis: condition(mes.payloads("state", axis=axis)[-1]) for axis in expected} == expected
    if not lost:
        assert rows(machine, "strokes")[: len(strokes)] == strokes
        assert rows(machine, "events")[: len(events)] == events
        for axis in expected:
            numbers = [each["seq"] for each in rows(machine, "events") if each["axis"] == axis]
            assert numbers == list(range(1, len(numbers) + 1))
    feedmon(machine, "ack", "--axis", "x", "--repaired")
    assert machine.stored("states")["x"]["state"] == "unknown"
