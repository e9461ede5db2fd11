"""The daemon from its source to the subscriber, while nothing goes wrong."""

import threading
import time
import urllib.request
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from drivers.block import Gap
from drivers.files.recording import Recording
from drivers.replay import ReplaySource
from edge.errors import ServiceError
from edge.judges import load_judges
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import JudgedStroke
from edge.service.daemon import run_daemon
from edge.service.state_dir import daemon_running
from tests.edge.broker import Subscriber, free_port, wait_for
from tests.edge.service.rig import Machine, Scripted, changes, joined, moves

ALARM = [("unknown", "healthy"), ("healthy", "outer_race")]


def test_a_fault_reaches_the_mes_with_its_evidence_and_is_stored(machine, mes, broker):
    machine.replay(moves(6), moves(6, "outer_race"), moves(2, stroke_mm=60))
    last = mes.wait("status", online=False)
    assert last["counters"]["strokes"] == len(mes.payloads("stroke")) == 12
    assert changes(mes.payloads("event")) == ALARM
    assert machine.stored("events") == mes.payloads("event")
    assert machine.stored("strokes") == mes.payloads("stroke")
    alarm = mes.wait("event", to="outer_race")
    judge = load_judges(machine.config)["x"]
    assert (alarm["model"], alarm["baseline"]) == (judge.model_id, judge.baseline_id)
    assert alarm["evidence"]["outer_db"] > alarm["evidence"]["inner_db"]
    with Subscriber(broker.url) as late:
        state = late.wait("state")
    assert (state["state"], state["since"]) == ("outer_race", alarm["time"])
    assert state["last_judged"] == mes.payloads("stroke")[-1]["time"]
    assert state["skipped"] == {"too_short": 2}
    assert [latest.message.verdict for latest in machine.stored("latest", "x")] == 2 * [
        "outer_race"
    ]
    assert len(machine.stored("monitored", "x")) >= 1


def test_the_capture_of_an_alarm_raises_it_again_when_replayed(machine, mes):
    machine.replay(moves(6, rate_hz=25_600), moves(6, "inner_race", rate_hz=25_600))
    capture = machine.state_dir / mes.wait("event", to="inner_race")["capture"]
    (reference,) = capture.parent.glob("*-healthy.*")
    for path, verdicts, state in (
        (capture, 3 * ["inner_race"], "inner_race"),
        (reference, ["healthy"], "unknown"),
    ):
        pipeline = Pipeline.from_config(machine.config, load_judges(machine.config))
        blocks = list(ReplaySource([Recording(path)], "x").blocks())
        results = [each for block in blocks for each in pipeline.push([block])]
        assert {block.rate_hz for block in blocks} == {25_600}
        assert [
            each.judgement.verdict for each in results if isinstance(each, JudgedStroke)
        ] == verdicts
        assert pipeline["x"].alarm.state == state


def test_a_restart_keeps_the_state_and_the_votes_and_announces_nothing_twice(machine, mes):
    machine.replay(moves(6), moves(4, "outer_race"))
    machine.replay(moves(2, "outer_race"))
    machine.replay(moves(2))
    wait_for(lambda: len(mes.payloads("status", online=False)) == 3)
    events = mes.payloads("event")
    assert changes(events) == ALARM
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    alarm = mes.wait("event", to="outer_race")
    assert mes.payloads("state")[-1]["since"] == alarm["time"]
    assert len(list(machine.state_dir.glob("captures/x/*-healthy.*"))) == 1


def test_health_lapses_over_a_long_shutdown(machine, mes, monkeypatch):
    machine.replay(moves(6))
    later = time.time() + 73 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    machine.replay()
    assert "72 hours" in mes.wait("event", to="unknown")["reason"]


def test_a_fault_found_in_a_trial_does_not_pass_for_the_machines(machine, mes):
    machine.replay(moves(6, "outer_race"))
    machine.replay(moves(2), kind="nidaq")
    assert mes.wait("event", kind="state", source="nidaq")["to"] == "unknown"
    assert {state["state"] for state in mes.payloads("state", source="nidaq")} == {"unknown"}


def test_state_and_status_repeat_as_a_heartbeat(tmp_path, broker, mes):
    with Machine(tmp_path, broker.url, mqtt="heartbeat_s = 0.1").running():
        wait_for(lambda: min(len(mes.payloads(leaf)) for leaf in ("state", "status")) > 4)
    assert len({state["time"] for state in mes.payloads("state")}) > 4
    assert not mes.payloads("event")


def test_a_live_source_that_falls_silent_is_reported(machine, mes):
    resume = threading.Event()

    def blocks():
        yield from moves(1)
        resume.wait()

    with machine.running(Scripted(blocks(), paced=True)):
        mes.wait("state", status="no_data")
        resume.set()


@pytest.mark.parametrize("step", [timedelta(days=400), timedelta(days=-400)])
def test_a_step_of_the_wall_clock_changes_no_verdict_and_no_order(machine, mes, monkeypatch, step):
    real = time.time
    with machine.running():
        machine.play(moves(6), moves(2, "outer_race"))
        monkeypatch.setattr(time, "time", lambda: real() + step.total_seconds())
        machine.play(moves(4, "outer_race"))
    mes.wait("status", online=False)
    events = mes.payloads("event")
    assert changes(events) == ALARM
    assert machine.stored("events") == events
    first, last = (datetime.fromisoformat(event["time"]) for event in (events[0], events[-1]))
    assert abs(last - first - step) < timedelta(hours=1)
    verdicts = [stroke["verdict"] for stroke in machine.stored("strokes")]
    assert verdicts == 6 * ["healthy"] + 6 * ["outer_race"]
    assert all(0 <= end - start < 3600 for start, end in machine.stored("monitored", "x"))


def test_the_sample_index_may_pass_two_to_the_32(tmp_path, broker):
    found = []
    for index in (0, 2**32 - 40_000):
        machine = Machine(tmp_path / str(index), broker.url)
        machine.replay(moves(4, "outer_race"), index=index)
        found.append([stroke | {"time": None} for stroke in machine.stored("strokes")])
    assert len(found[0]) == 4
    assert found[0] == found[1]


def test_two_unpaced_axes_are_each_judged_in_full(tmp_path, broker, mes):
    y = '[axes.y]\nbearing = "6205"\nlead_mm = 10\nsource = { driver = "sim" }'
    machine = Machine(tmp_path, broker.url, more=y)
    sources = [Scripted(joined(moves(6))), Scripted(moves(6, "ball", "y", seed=1, machine=1), "y")]
    run_daemon(machine.config, threading.Event(), sources)
    mes.wait("status", online=False)
    axes = [stroke["axis"] for stroke in mes.payloads("stroke")]
    assert [sorted(axes[at : at + 2]) for at in range(0, 12, 2)] == 6 * [["x", "y"]]
    assert mes.payloads("state", axis="x")[-1]["state"] == "healthy"


def test_a_second_daemon_on_one_state_folder_is_refused(machine, mes):
    with machine.running():
        assert daemon_running(machine.state_dir)
        with pytest.raises(ServiceError, match="already running"):
            machine.replay()
    assert not daemon_running(machine.state_dir)
    mes.wait("status", online=False)
    assert len({status["instance"] for status in mes.payloads("status")}) == 1


def test_a_move_from_the_gpu_to_the_cpu_is_reported(machine, mes, monkeypatch):
    network = type(load_judges(machine.config)["x"].network)
    monkeypatch.setattr(network, "device", "cuda")
    with machine.running():
        mes.wait("status", device="cuda")
        monkeypatch.setattr(network, "fallback_reason", "CUDA error: launch failure")
        monkeypatch.setattr(network, "device", "cpu")
        wait_for(lambda: any(each["problems"] for each in mes.payloads("status", device="cpu")))
    assert "launch failure" in mes.wait("status", online=False)["problems"][0]


def test_metrics_show_losses_queues_latency_and_states(tmp_path, broker, mes):
    port = free_port()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def scrape():
        with opener.open(f"http://127.0.0.1:{port}/metrics") as answer:
            families = text_string_to_metric_families(answer.read().decode())
        return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}

    first, second, *rest = moves(6, "outer_race")
    away = replace(first.part(0, 0), gap=Gap("device away", 41))
    with Machine(tmp_path, broker.url, more=f"[metrics]\nport = {port}").running() as machine:
        machine.play([first, away, away, replace(second, gap=away.gap), *rest])
        wait_for(lambda: scrape()["feedmon_stroke_latency_seconds_count",] == 6)
        metrics = scrape()
    assert metrics["feedmon_samples_lost_total",] == 123
    assert metrics["feedmon_gaps_total",] == 1
    assert metrics["feedmon_axis_state", "x", "outer_race"] == 1
    assert metrics["feedmon_axis_state", "x", "healthy"] == 0
    assert metrics["feedmon_queue_depth", "blocks"] == 0
