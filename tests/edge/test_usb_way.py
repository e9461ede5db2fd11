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


# Short, since it is played in real time.
WARM_UP = """G21 G90 G0 X0 Y0 Z0
o1 repeat [3]
G1 X180 F9000\nG4 P0.3\nX0\nG4 P0.3\nY220\nG4 P0.3\nY0\nG4 P0.3\nZ-200 F7000\nG4 P0.3\nZ0\nG4 P0.3
o1 endrepeat"""


def sound(config, seed=0, **damaged):
    """The program, as one sensor would put it out. It is nearest to X."""
    accel_g = 0
    for machine, (name, axis) in enumerate(config.axes.items()):
        settings = {"machine": machine, "seed": seed, "moves": 19, "fault": damaged.get(name)}
        cycle = axis.cycle.for_axis(name)
        track = simulate_track(name, axis.mechanics, axis.lead_mm, cycle, **settings)
        accel_g += track.accel_g[7 * 10_000 :][: 39 * 10_000] / (1 + machine)
    accel_g = soxr.resample(accel_g, 10_000, RATE_HZ)
    return accel_g[:, None] / np.array(calibration_in_name(SENSOR).full_scales)


def test_one_sensor_tells_the_mes_which_of_three_axes_is_damaged_and_of_its_loss(program, tmp_path):
    path, healthy = tmp_path / "feedmon.toml", tmp_path / "healthy.tdms"
    with ExitStack() as stack:
        broker = stack.enter_context(Broker(program("mosquitto"), tmp_path))
        example = stack.enter_context(MesExample(broker, tmp_path))
        mes = stack.enter_context(Subscriber(broker.url))
        server = stack.enter_context(SoundServer(program, tmp_path))
        (tmp_path / "warmup.nc").write_text(WARM_UP)
        feedmon(
            *("init", tmp_path, "--program", tmp_path / "warmup.nc", "--lead-mm", 10),
            *("--bearing", 6205, "--broker", broker.url),
        )
        config = load_config(path)
        # A faint hum, since a null sink is silent as no real sensor is.
        server.control("load-module", "module-sine", "sink=sensor", "frequency=50")
        server.control("set-sink-input-volume", "0", "0.0002")
        started(stack, "run", "--config", path)
        mes.wait("state", status="ok", source="usb", live=True)

        recorder = started(stack, "record", "--config", path, "--out", healthy)
        wait_for(lambda: healthy.exists() and healthy.stat().st_size)
        server.play(SENSOR, sound(config)).wait()
        recorder.send_signal(signal.SIGINT)
        assert "strokes at" in recorder.communicate()[0]
        # A cycle is judged only at its end, so this one can play meanwhile.
        faulty = server.play(SENSOR, sound(config, seed=1, y="outer_race"))
        assert feedmon("commission", "--config", path, healthy).count("is commissioned") == 3
        mes.wait("state", axis="z", commissioned=True)

        faulty.wait()
        assert mes.wait("event", kind="state", to="outer_race", axis="y")["component"] == "bearing"
        for axis, rpm in ("x", 900), ("z", 700):
            mes.wait("state", axis=axis, state="healthy")
            assert mes.wait("stroke", axis=axis)["rpm"] == pytest.approx(rpm, rel=0.02)

        server.unplug()
        assert "unplugged" in mes.wait("event", kind="status", to="no_data")["reason"]
        server.plug_in()
        server.play(SENSOR, sound(config))
        wait_for(lambda: mes.payloads("event", kind="status")[-1]["to"] == "ok")
        assert mes.payloads("state", axis="y")[-1]["state"] == "outer_race"
        counted = wait_for(lambda: [s for s in mes.payloads("status") if s["counters"]["gaps"]])
        assert counted[-1]["counters"]["samples_lost"] > RATE_HZ
        assert len(example.wait("work order")) == 1
