"""`feedmon run` as a process: signals, systemd, exit statuses, and real recordings."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from drivers.files.writer import SUFFIX, RecordingWriter
from edge.judges import load_judges
from tests.edge.broker import Subscriber, wait_for
from tests.edge.service.rig import Scripted, changes, moves

FEEDMON = Path(sys.executable).with_name("feedmon")


@contextmanager
def feedmon_run(config, *options):
    with (
        (config.parent / "log").open("w") as log,
        subprocess.Popen([FEEDMON, "run", "--config", config, *options], stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def told_systemd(monkeypatch):
    """Returns all notifications so far."""
    name, told = f"feedmon-test-{os.getpid()}", []
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    monkeypatch.setenv("WATCHDOG_USEC", "200000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sock:
        sock.bind(f"\0{name}")

        def so_far():
            with suppress(BlockingIOError):
                while True:
                    told.append(sock.recv(100).decode())
            return list(told)

        yield so_far


def test_real_recordings_raise_the_alarm_and_a_kill_leaves_the_will(tmp_path, data, broker, mes):
    files = 5 * [str(data / "hit/Normal_600.wav")] + 5 * [str(data / "hit/OR5_600.wav")]
    config = tmp_path / "feedmon.toml"
    axis = 'bearing = "6205"\nlead_mm = 10\nsource = '
    config.write_text(
        f'[machine]\nname = "vmc"\n[mqtt]\nurl = "{broker.url}"\n[axes.x]\n{axis}'
        f'{{ driver = "replay", files = {json.dumps(files)}, rpm = 600, pace = 0 }}\n'
        # An axis at rest keeps the daemon running.
        f'[axes.y]\n{axis}{{ driver = "sim", wait_s = 3600 }}\n'
    )
    with feedmon_run(config) as process:
        wait_for(lambda: len(mes.payloads("stroke")) == 10, timeout=120)
        mes.wait("event", to="outer_race")
        mes.wait("state", state="outer_race")
        process.kill()
        mes.wait("status", online=False)
    assert changes(mes.payloads("event")) == [("unknown", "outer_race")]
    assert mes.payloads("stroke")[-1]["file"].endswith("OR5_600.wav")
    with Subscriber(broker.url) as late:
        assert late.wait("state", axis="x")["state"] == "outer_race"
        assert late.wait("status")["online"] is False


def test_systemd_hears_of_readiness_and_sigterm_stops_it_cleanly(machine, mes, told_systemd):
    with feedmon_run(machine.path) as process:
        wait_for(lambda: told_systemd().count("WATCHDOG=1") > 2, timeout=120)
        log = (machine.path.parent / "log").read_text()
        mes.wait("state", status="ok")
        told_systemd()
        process.send_signal(signal.SIGTERM)
        wait_for(lambda: told_systemd() and process.poll() is not None)
    assert process.returncode == 0
    assert told_systemd()[0] == "READY=1" and "STOPPING=1" in told_systemd()
    assert "TorchScript on" in log
    assert "counters" in mes.wait("status", online=False)


def test_the_watchdog_is_fed_only_while_the_pipeline_runs(machine, mes, told_systemd, monkeypatch):
    network = type(load_judges(machine.config)["x"].network)
    infer, stalled, resume = network.__call__, threading.Event(), threading.Event()

    def stall(self, windows):
        stalled.set()
        resume.wait()
        return infer(self, windows)

    def blocks():
        yield from moves(2)
        resume.wait()
        finish.wait()

    finish = threading.Event()
    monkeypatch.setattr(network, "__call__", stall)
    with machine.running(Scripted(blocks(), paced=True)):
        wait_for(stalled.is_set)
        before = told_systemd()
        # Absence can only be seen by waiting: here for five of the watchdog's periods.
        resume.wait(1)
        after = told_systemd()
        resume.set()
        wait_for(lambda: len(told_systemd()) > len(after))
        finish.set()
    assert "WATCHDOG=1" in before
    assert after == before


def test_a_replay_has_its_own_name_and_history_and_runs_beside_the_daemon(machine, mes, tmp_path):
    with RecordingWriter(tmp_path / f"worn{SUFFIX}") as writer:
        for block in moves(6, "outer_race"):
            writer.write(block)
    with (
        machine.running(),
        feedmon_run(machine.path, "--replay", tmp_path / f"worn{SUFFIX}") as run,
    ):
        assert run.wait(120) == 0
    alarm = mes.wait("event", to="outer_race")
    assert (alarm["machine"], alarm["source"]) == ("vmc-replay", "replay")
    assert len(mes.payloads("stroke", machine="vmc-replay")) == 6
    assert machine.stored("events") == []
    assert machine.stored("states")["x"]["state"] == "unknown"


@pytest.mark.parametrize(
    ("options", "words"), [(["--replay"], "needs a recording"), (["a.wav"], "add --replay")]
)
def test_replay_options_that_do_not_fit_are_bad_usage(machine, options, words):
    command = [FEEDMON, "run", "--config", machine.path, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert words in done.stderr
