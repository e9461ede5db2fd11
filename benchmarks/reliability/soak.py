"""Memory and disk over a long replay: python -m benchmarks.reliability.soak [--hours 24]."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from drivers.block import Block
from drivers.files.recording import Recording
from drivers.files.writer import SUFFIX, RecordingWriter
from drivers.replay import ReplaySource
from edge.service.daemon import run_daemon
from edge.service.systemd import start_logging
from tests.edge.broker import Broker, mosquitto, wait_for
from tests.edge.service.rig import Machine, Scripted, changes
from tests.simulated import simulate_track

RATE_HZ = 10_000
QUOTA_MB = 20
# Alarms come and go, so that captures keep pressing on the quota.
PROGRAMME = [(None, 12), (None, 12), ("outer_race", 8)]


def record(folder, orders):
    recordings, seconds = [], 0.0
    for seed, (fault, moves) in enumerate(PROGRAMME):
        path = folder / f"{seed}{SUFFIX}"
        track = simulate_track("x", orders, moves=moves, fault=fault, seed=seed)
        with RecordingWriter(path) as writer:
            writer.write(Block(0, RATE_HZ, {"x": track}))
        seconds += len(track.accel_g) / RATE_HZ
        recordings.append(Recording(path))
    return recordings, seconds


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def disk_mb(folder):
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total / 1e6


def soak(folder, broker, hours, settled_hours):
    history = f"[history]\nquota_mb = {QUOTA_MB}"
    machine = Machine(folder, broker.url, False, axis="debounce = { latch = false }", more=history)
    recordings, seconds = record(folder, machine.config.axes["x"].orders)
    # In another process, or memory that it frees would hide a leak here.
    command = ["commission", "--config", machine.path, recordings[0].path]
    subprocess.run([Path(sys.executable).with_name("feedmon"), *command], check=True, stdout=2)
    rounds = -int(-hours * 3600 // seconds)
    first = 2**32 - round(rounds * seconds * RATE_HZ / 2)
    samples = []

    def blocks():
        for number, block in enumerate(ReplaySource(recordings * rounds, "x").blocks()):
            if number % 100 == 0:
                at_hours = block.index / RATE_HZ / 3600
                samples.append((at_hours, resident_mb(), disk_mb(machine.state_dir)))
                if number % 36_000 == 0:
                    print(
                        "hour {:.0f}: {:.0f} MB, disk {:.1f}".format(*samples[-1]), file=sys.stderr
                    )
            yield replace(block, index=first + block.index)

    heard = folder / "heard"
    listen = ["mosquitto_sub", "-p", str(broker.port), "-h", "127.0.0.1", "-q", "1", "-F", "%t"]
    with heard.open("w") as out, subprocess.Popen([*listen, "-t", "#"], stdout=out) as listener:
        try:
            started = time.process_time()
            run_daemon(machine.config, threading.Event(), [Scripted(blocks(), kind="replay")])
            cpu_s = time.process_time() - started
            judged = sum(point.strokes for point in machine.stored("hours", "x"))
            with suppress(AssertionError):
                wait_for(lambda: heard.read_text().count("/stroke") >= judged)
        finally:
            listener.terminate()
    settled = max(mb for at, mb, _ in samples if at <= settled_hours)
    return {
        "hours": round(rounds * seconds / 3600, 2),
        "strokes_played": rounds * sum(moves for _, moves in PROGRAMME),
        "strokes_in_trend": judged,
        "strokes_heard": heard.read_text().count("/stroke"),
        "alarms_played": rounds,
        "alarms_stored": sum(to == "outer_race" for _, to in changes(machine.stored("events"))),
        "settled_mb": round(settled, 1),
        "growth_percent": round(100 * (max(mb for _, mb, _ in samples) / settled - 1), 2),
        "quota_mb": QUOTA_MB,
        "largest_disk_mb": round(max(mb for *_, mb in samples), 1),
        "cpu_s": round(cpu_s),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--settled-hours", type=float, default=1, help="growth counts from here")
    options = parser.parse_args()
    start_logging()
    with tempfile.TemporaryDirectory() as name, Broker(mosquitto(), Path(name)) as broker:
        print(json.dumps(soak(Path(name), broker, options.hours, options.settled_hours), indent=2))


if __name__ == "__main__":
    main()
