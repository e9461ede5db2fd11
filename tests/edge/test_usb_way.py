"""A USB sensor and nothing else, from `init` to the alarm, in real time through a sound server."""

import signal
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
import soxr

from drivers.calibration import calibration_in_name
from edge.config import load_config
from tests.drivers.sound_server import RATE_HZ, SENSOR, SoundServer
from tests.edge.broker import Broker, Subscriber, wait_for
from tests.edge.mes_example import MesExample
from tests.simulated import simulate_track

FEEDMON = [sys.executable, "-c", "from edge.cli.app import main; main()"]


def feedmon(*words):
    run = subprocess.run([*FEEDMON, *map(str, words)], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


def started(stack, *words):
    command = [*FEEDMON, *map(str, words)]
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(process.terminate)
    return process


def sound(axis, **settings):
    """One test cycle, as the sensor would put it out."""
    cycle = axis.cycle.for_axis("x")
    track = simulate_track("x", axis.mechanics, axis.lead_mm, cycle, moves=13, **settings)
    accel_g = soxr.resample(track.accel_g, 10_000, RATE_HZ)
    return accel_g[:, None] / np.array(calibration_in_name(SENSOR).full_scales)


def test_a_fault_played_into_a_sensor_reaches_the_mes_and_so_does_its_loss(program, tmp_path):
    path, healthy = tmp_path / "feedmon.toml", tmp_path / "healthy.tdms"
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(program("mosquitto"), tmp_path))
        example = stack.enter_context(MesExample(broker, tmp_path))
        mes = stack.enter_context(Subscriber(broker.url))
        server = stack.enter_context(SoundServer(program, tmp_path))
        feedmon(
            *("init", tmp_path, "--travel", "x=-220:0", "--lead-mm", 10, "--bearing", 6205),
            *("--broker", broker.url, "--set", "axes.x.cycle.feed_mm_min=9000"),
            *("--set", "axes.x.source.settle_s=0"),
        )
        axis = load_config(path).axes["x"]
        # A faint hum, since a null sink is silent as no real sensor is.
        server.control("load-module", "module-sine", "sink=sensor", "frequency=50")
        server.control("set-sink-input-volume", "0", "0.0002")
        started(stack, "run", "--config", path)
        mes.wait("state", status="ok", source="usb", live=True)

        recorder = started(stack, "record", "--config", path, "--out", healthy)
        wait_for(lambda: healthy.exists() and healthy.stat().st_size)
        server.play(SENSOR, sound(axis)).wait()
        recorder.send_signal(signal.SIGINT)
        assert "strokes at" in recorder.communicate()[0]
        # A cycle is judged only at its end, so this one can play meanwhile.
        faulty = server.play(SENSOR, sound(axis, seed=1, fault="outer_race"))
        assert "is commissioned" in feedmon("commission", "--config", path, healthy)
        wait_for(lambda: mes.payloads("state")[-1]["commissioned"])

        faulty.wait()
        assert mes.wait("event", kind="state", to="outer_race")["component"] == "bearing"
        assert mes.payloads("stroke")[0]["rpm"] == pytest.approx(900, rel=0.02)

        server.unplug()
        assert "unplugged" in mes.wait("event", kind="status", to="no_data")["reason"]
        server.plug_in()
        server.play(SENSOR, sound(axis))
        wait_for(lambda: mes.payloads("event", kind="status")[-1]["to"] == "ok")
        assert mes.payloads("state")[-1]["state"] == "outer_race"
        counted = wait_for(lambda: [s for s in mes.payloads("status") if s["counters"]["gaps"]])
        assert counted[-1]["counters"]["samples_lost"] > RATE_HZ
        assert len(example.wait("work order")) == 1
