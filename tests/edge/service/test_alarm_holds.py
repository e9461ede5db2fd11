"""No trial, clock, failing disk, rename or other axis ends an alarm or leaves a stale `healthy`."""

import json
import shutil
import threading
import time
from contextlib import suppress

import pytest
from typer.testing import CliRunner

from drivers.block import Block
from drivers.errors import InputError
from drivers.files.recording import Recording
from drivers.replay import ReplaySource
from edge.cli.app import app
from edge.config import load_config
from edge.errors import ServiceError
from edge.judges import commissioning_path
from edge.service.daemon import run_daemon
from edge.service.state_dir import current_history
from tests.edge.broker import Subscriber, wait_for
from tests.edge.service.network import Relay, SlowRetained
from tests.edge.service.rig import Machine, Scripted, changes, joined, moves, no_room

ALARM = [("unknown", "healthy"), ("healthy", "outer_race")]
YEAR_S = 365 * 86_400


def feedmon(machine, command, *options):
    arguments = [command, "--config", str(machine.path), *map(str, options)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def page(machine):
    path = machine.path.with_name("report.html")
    feedmon(machine, "report", "--out", path)
    return path.read_text()


def retained(broker):
    with Subscriber(broker.url) as late:
        late.client.publish("end", "{}", qos=1)
        wait_for(lambda: any(heard.topic == "end" for heard in late.heard))
    return {heard.topic: heard.payload for heard in late.heard if heard.retained}


def test_doctor_and_the_report_agree_that_a_cycle_could_not_be_judged(machine, mes):
    machine.replay(moves(6), moves(4, level_g=0.004))
    assert "mounting" in mes.wait("event", kind="state", to="unknown")["reason"]
    assert "could not be judged: vibration" in page(machine)
    done = CliRunner().invoke(app, ["doctor", "--config", str(machine.path), "--json"])
    (check,) = (c for c in json.loads(done.stdout)["checks"] if c["name"] == "state")
    assert check["result"] == "failed" and "mounting" in check["remedy"]


def test_a_trial_leaves_a_live_alarm_alone(machine, mes, broker):
    machine.replay(moves(6, "outer_race"), kind="nidaq")
    feedmon(machine, "ack", "--by", "Ana")
    machine.replay(kind="nidaq")
    before = machine.stored("states")["x"], machine.stored("events", "x")
    machine.replay(moves(6))
    assert (machine.stored("states")["x"], machine.stored("events", "x")) == before
    assert mes.wait("state", axis="x (trial)", state="healthy")["source"] == "sim"
    assert retained(broker)["feedmon/vmc/x/state"] == before[0]
    machine.replay(moves(2), kind="nidaq")
    after = retained(broker)
    assert set(after) == {"feedmon/vmc/status", "feedmon/vmc/x/state", "feedmon/vmc/x/summary"}
    for field in ("state", "since", "ack"):
        assert after["feedmon/vmc/x/state"][field] == before[0][field]


def test_the_report_of_a_live_axis_leaves_out_the_trial_before_it(machine):
    machine.replay(moves(6, "outer_race"))
    machine.replay(moves(6), kind="nidaq")
    assert "Alarm: outer race" not in page(machine)


def raise_alarm_unstored(machine, mes):
    """The disk fails, an alarm is raised, and the power goes before the disk is mended."""
    machine.replay(moves(6))
    with no_room(), machine.running():
        machine.play(moves(6, "outer_race"))
        mes.wait("state", state="outer_race")
        with pytest.raises(ServiceError, match=r"is outer_race, but .* cannot be written"):
            feedmon(machine, "ack")
    assert machine.stored("states")["x"]["state"] == "healthy"
    return mes.wait("event", to="outer_race"), len(mes.heard)


def check_survived(mes, alarm, heard):
    wait_for(lambda: mes.payloads("status")[-1]["online"] is False)
    states = [each.payload for each in mes.heard[heard:] if each.topic.endswith("/state")]
    assert {(state["state"], state["since"]) for state in states} == {("outer_race", alarm["time"])}
    events = list({event["id"]: event for event in mes.payloads("event")}.values())
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert changes(events) == ALARM and events[-1]["seq"] > alarm["seq"]


def test_an_alarm_raised_while_the_disk_fails_survives(machine, mes):
    alarm, heard = raise_alarm_unstored(machine, mes)
    assert "outer race is damaged" in page(machine)
    assert "outer_race acknowledged" in feedmon(machine, "ack", "--by", "Ana")
    machine.replay(moves(2))
    check_survived(mes, alarm, heard)
    assert machine.stored("states")["x"]["ack"]["by"] == "Ana"


def test_it_survives_a_broker_that_comes_late_or_only_for_a_later_start(tmp_path, broker, mes):
    with Relay(broker.port) as relay:
        machine = Machine(tmp_path, relay.url, mqtt="keepalive_s = 1")
        alarm, heard = raise_alarm_unstored(machine, mes)
        relay.up = False
        with machine.running():
            machine.play(moves(1))
        with machine.running():
            machine.play(moves(1))
            relay.up = True
            mes.wait("event", seq=alarm["seq"] + 2)
    check_survived(mes, alarm, heard)
    stored = sorted(machine.stored("events"), key=lambda event: event["seq"])
    assert stored[-2:] == mes.payloads("event")[-2:]


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_it_survives_a_slow_broker_and_its_event_reaches_the_history(
    tmp_path, broker, mes, monkeypatch, protocol
):
    # Far shorter than the broker takes, so no fixed wait can be what saves it.
    monkeypatch.setattr("edge.mqtt.retained.UNHEARD_S", 0.1)
    with SlowRetained(broker.port) as relay:
        machine = Machine(tmp_path, relay.url, mqtt=f'protocol = "{protocol}"')
        alarm, heard = raise_alarm_unstored(machine, mes)
        relay.delay_s = 3
        machine.replay(moves(2))
    check_survived(mes, alarm, heard)
    (stored,) = (event for event in machine.stored("events") if event["to"] == "outer_race")
    for field in ("id", "seq", "time", "kind", "from", "reason_code", "severity", "component"):
        assert stored[field] == alarm[field]


def test_it_comes_back_from_a_broker_that_sends_it_after_everything_else(tmp_path, broker, mes):
    with SlowRetained(broker.port, in_turn=False) as relay:
        machine = Machine(tmp_path, relay.url)
        alarm, _ = raise_alarm_unstored(machine, mes)
        relay.delay_s = 2
        with machine.running():
            wait_for(lambda: len(mes.payloads("event", to="outer_race")) == 2)
    assert mes.payloads("event", to="outer_race")[-1]["finding"]["id"] == alarm["finding"]["id"]
    assert retained(broker)["feedmon/vmc/x/state"]["state"] == "outer_race"


def test_it_survives_the_loss_of_the_state_folder_but_is_not_taken_by_another_pc(machine, broker):
    machine.replay(moves(6, "outer_race"), kind="nidaq")
    shutil.rmtree(machine.state_dir)
    machine.replay(moves(6), kind="nidaq")
    assert machine.stored("states")["x"]["state"] == "outer_race"
    other = Machine(machine.path.parent / "other", broker.url)
    other.replay(kind="nidaq")
    assert other.stored("states")["x"]["state"] == "unknown"


def test_with_neither_disk_nor_broker_a_running_monitor_is_not_called_healthy(
    machine, broker, monkeypatch
):
    machine.replay(moves(6))
    broker.stop()
    monkeypatch.setattr("edge.service.state_dir._cannot_be_written", lambda folder: True)
    with machine.running(), current_history(machine.config) as history:
        assert history.states()["x"].state == "unknown"


def shifted_clock(monkeypatch, seconds):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + seconds)


def test_a_clock_that_is_a_year_ahead_at_boot_loses_nothing_and_is_a_problem(
    machine, mes, monkeypatch
):
    machine.replay(moves(6))
    with monkeypatch.context() as patch:
        shifted_clock(patch, YEAR_S)
        machine.replay(moves(2))
    assert len(machine.stored("strokes")) == 8
    wait_for(lambda: "jumped ahead" in str(mes.payloads("status")))
    machine.replay(moves(6))
    wait_for(lambda: len(mes.payloads("status", online=False)) == 3)
    assert mes.payloads("status")[-1]["problems"] == []


@pytest.mark.parametrize("behind_s", [YEAR_S, time.time()], ids=["a year", "1970"])
def test_a_clock_that_is_behind_ends_healthy_and_dates_nothing_back(
    machine, mes, monkeypatch, behind_s
):
    machine.replay(moves(6))
    since = machine.stored("states")["x"]["since"]
    shifted_clock(monkeypatch, -behind_s)
    machine.replay()
    assert "clock" in mes.wait("event", kind="state", to="unknown")["reason"]
    assert machine.stored("states")["x"]["since"] > since
    wait_for(lambda: "gone back" in str(mes.payloads("status")))


def test_strokes_are_still_thinned_as_the_machine_runs_on(tmp_path, broker, monkeypatch):
    machine = Machine(tmp_path, broker.url, more="[history]\nstroke_days = 1")
    machine.replay(moves(2))
    shifted_clock(monkeypatch, 2 * 86_400)
    machine.replay(moves(1))
    assert len(machine.stored("strokes")) == 1


def renamed(machine, old, new):
    machine.path.write_text(machine.path.read_text().replace(old, new))
    machine.config = load_config(machine.path)


def test_a_renamed_machine_clears_its_old_topics_unless_another_has_taken_them(machine, broker):
    machine.replay(moves(6))
    renamed(machine, '"vmc"', '"mill"')
    machine.replay()
    assert set(retained(broker)) == {
        "feedmon/mill/status",
        "feedmon/mill/x/state",
        "feedmon/mill/x/summary",
    }
    with Subscriber(broker.url) as other:
        state = json.dumps({"time": "2999-01-01T00:00:00Z"})
        other.client.publish("feedmon/vmc/x/state", state, 1, True).wait_for_publish()
    machine.replay()
    assert "feedmon/vmc/x/state" in retained(broker)


def test_nor_does_it_clear_the_alarm_of_another_pc_that_had_the_same_name(machine, broker):
    machine.replay(moves(2))
    Machine(machine.path.parent / "other", broker.url).replay(moves(6, "outer_race"))
    renamed(machine, '"vmc"', '"mill"')
    machine.replay()
    left = retained(broker)
    assert left["feedmon/vmc/x/state"]["state"] == "outer_race" and "feedmon/vmc/status" in left


@pytest.mark.parametrize(("fault", "stays"), [(None, False), ("outer_race", True)])
def test_a_renamed_axis_leaves_no_healthy_behind_but_keeps_its_alarm(machine, broker, fault, stays):
    machine.replay(moves(6, fault), kind="nidaq")
    renamed(machine, "axes.x", "axes.y")
    run_daemon(machine.config, threading.Event(), [Scripted([], "y", kind="nidaq")])
    assert ("feedmon/vmc/x/state" in retained(broker)) == stays
    assert ("outer race is damaged" in page(machine)) == stays
    if stays:
        feedmon(machine, "ack", "--axis", "x", "--dismiss")
        run_daemon(machine.config, threading.Event(), [Scripted([], "y", kind="nidaq")])
        assert "feedmon/vmc/x/state" not in retained(broker)


def test_an_acknowledgement_keeps_its_own_time(machine, mes):
    machine.replay(moves(6, "outer_race"))
    feedmon(machine, "ack", "--repaired")
    machine.replay()
    event = mes.wait("event", kind="ack")
    assert event["time"] == event["ack"]["time"] == machine.stored("states")["x"]["since"]


def test_the_problem_of_a_bad_acknowledgement_ends_with_its_file(machine, mes):
    with machine.running():
        (bad := machine.state_dir / "ack-000000-x.json").write_text("{")
        wait_for(lambda: "unreadable" in str(mes.payloads("status")))
        bad.unlink()
        wait_for(lambda: not mes.payloads("status")[-1]["problems"])


def test_a_capture_whose_strokes_straddle_a_restart_is_made_up(machine, mes):
    machine.replay(moves(4, "outer_race"))
    machine.replay(moves(6, "outer_race"))
    capture = machine.state_dir / mes.wait("event", to="outer_race")["capture"]
    assert "State: outer_race" in feedmon(machine, "analyze", capture)


class Broken(Scripted):
    def open(self):
        raise InputError("no such file")


@pytest.mark.parametrize("trouble", ["commissioning", "source", "pipeline"])
def test_one_axis_in_trouble_stops_no_other(tmp_path, broker, mes, trouble):
    y = '[axes."feedmon log"]\nbearing = "6205"\nlead_mm = 10\nsource = { driver = "sim" }'
    machine = Machine(tmp_path, broker.url, more=y)
    source = Scripted(joined(moves(6)))
    if trouble == "commissioning":
        commissioning_path(machine.config, "x").write_bytes(b"cut short")
    elif trouble == "source":
        source = Broken([])
    else:
        # No position and no speed.
        track = moves(1)[0].tracks["x"]
        source = Scripted([Block(0, 10_000, {"x": type(track)(track.accel_g)})])
    other = Scripted(moves(6, "outer_race", "feedmon log"), "feedmon log")
    with suppress(InputError):
        run_daemon(machine.config, threading.Event(), [source, other])
    capture = mes.wait("event", axis="feedmon log", to="outer_race")["capture"]
    assert any(map(len, ReplaySource([Recording(machine.state_dir / capture)], "x").blocks()))
    assert "axis x" in mes.wait("status", online=False)["problems"][0]
