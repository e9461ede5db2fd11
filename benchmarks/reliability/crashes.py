"""Kills and broken links: python -m benchmarks.reliability.crashes [--rounds 200] [--seed 0]."""

import argparse
import json
import multiprocessing
import os
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import soundfile

from edge.errors import ServiceError, UsageError
from edge.history.reader import read_history
from edge.service.state_dir import acknowledge
from models.diagnosis.commissioning import Origin, save_commissioning
from models.diagnosis.learning import commission
from models.physics.catalogue import find_bearing
from models.physics.components import Mechanics
from models.stroke import Stroke
from tests.edge.broker import Broker, Subscriber, mosquitto, wait_for
from tests.edge.service.network import Relay
from tests.simulated import simulate_track

MISHAPS = ["none", "broker restart", "link silent", "acknowledgements lost"]
# On x and y every stroke changes the state. z's alarm latches, and is ended with `ack --repaired`.
AXES = {
    "x": ("false", ["sound", "worn"]),
    "y": ("false", ["worn", "sound"]),
    "z": ("true", ["worn"]),
}


def write_recordings(folder):
    for name, fault in (("sound", None), ("worn", "outer_race")):
        track = simulate_track("x", find_bearing("6205"), moves=1, fault=fault, fault_db=6)
        soundfile.write(folder / f"{name}.wav", track.accel_g[20_000:35_000], 10_000, "FLOAT")


def write_config(folder, url, repeats):
    text = f'machine = {{ name = "vmc" }}\nmqtt = {{ url = "{url}", keepalive_s = 1 }}\n'
    for axis, (latch, names) in AXES.items():
        files = json.dumps([f"{name}.wav" for name in names] * repeats)
        text += (
            f'[axes.{axis}]\nbearing = "6205"\nlead_mm = 10\n'
            "debounce = { healthy_after = 1, raise_after = 1, of_last = 1, clear_after = 1, "
            f"latch = {latch} }}\n"
            f'source = {{ driver = "replay", files = {files}, rpm = 600, pace = 5 }}\n'
        )
    (folder / "feedmon.toml").write_text(text)


def commission_axes(folder):
    """`healthy` needs a baseline."""
    sound, rate_hz = soundfile.read(folder / "sound.wav", dtype="float32")
    learnt = commission([Stroke(sound, sound, rate_hz, 600)] * 2, Mechanics(find_bearing("6205")))
    for axis in AXES:
        path = folder / "state" / "commissioning" / f"{axis}.safetensors"
        save_commissioning(replace(learnt, origin=Origin("files", 10)), path)


def feedmon_run(folder):
    from edge.cli.app import main

    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    sys.argv = ["feedmon", "run", "--config", str(folder / "feedmon.toml")]
    main()


class Trial:
    def __init__(self, folder, broker, relay, seed):
        self.folder, self.broker, self.relay = folder, broker, relay
        self.random = random.Random(seed)
        self.counts = Counter()
        self.acks = []
        self.context = multiprocessing.get_context("forkserver")
        self.context.set_forkserver_preload(["benchmarks.reliability.warm", "drivers.build"])

    def start(self):
        daemon = self.context.Process(target=feedmon_run, args=(self.folder,), daemon=True)
        daemon.start()
        return daemon

    def progress(self):
        """Events stored, and whether any is undelivered."""
        with suppress(ServiceError), read_history(self.folder / "state") as history:
            stored = sum(record.condition.seq for record in history.records().values())
            return stored, bool(history.undelivered(1))
        return 0, True

    def let_run(self, daemon):
        target = self.progress()[0] + self.random.randint(1, 6)
        wait_for(lambda: self.progress()[0] >= target or not daemon.is_alive())

    def round(self, mishap):
        daemon = self.start()
        if self.random.random() < 0.15:
            self.counts["kills while starting"] += 1
        else:
            self.let_run(daemon)
            self.counts[mishap] += 1
            if mishap == "broker restart":
                self.broker.stop()
            self.relay.up = mishap != "link silent"
            self.relay.down = mishap not in ("link silent", "acknowledgements lost")
            with suppress(UsageError), read_history(self.folder / "state") as history:
                self.acks.append(acknowledge(history, "z", "repaired", "test", None))
            self.let_run(daemon)
            if mishap != "none" and self.random.random() < 0.5:
                self.counts["recoveries before the kill"] += 1
                self.mend()
                wait_for(lambda: not self.progress()[1])
        time.sleep(self.random.uniform(0, 0.3))
        assert daemon.is_alive(), (self.folder / "log").read_text()[-2000:]
        daemon.kill()
        daemon.join()
        self.mend()

    def mend(self):
        self.relay.up = self.relay.down = True
        if not self.broker.running:
            self.broker.start()


def judge(trial, heard, retained):
    state_dir = trial.folder / "state"
    with closing(sqlite3.connect(state_dir / "history.db")) as db:
        (integrity,) = db.execute("PRAGMA integrity_check").fetchone()
    with read_history(state_dir) as history:
        stored = [json.loads(event.payload()) for event in history.events() if event.seq]
    first = {}
    for event in heard:
        first.setdefault((event["axis"], event["seq"]), event)
    faults = Counter()
    for axis in AXES:
        events = [event for event in stored if event["axis"] == axis]
        arrived = [event for event in first.values() if event["axis"] == axis]
        states = [event for event in events if event["kind"] == "state"]
        faults["lost"] += sum(first.get((axis, event["seq"])) != event for event in events)
        faults["published but not stored"] += max(0, len(arrived) - len(events))
        faults["out of order"] += sum(b["seq"] != a["seq"] + 1 for a, b in pairwise(arrived))
        faults["states forgotten"] += sum(a["to"] != b["from"] for a, b in pairwise(states))
        faults["wrong retained states"] += retained[axis] != states[-1]["to"]
    faults["changed duplicates"] = sum(each != first[each["axis"], each["seq"]] for each in heard)
    faults["acks lost"] = len({str(ack.id) for ack in trial.acks} - {each["id"] for each in stored})
    faults["damaged databases"] = (integrity != "ok") + len(list(state_dir.glob("*damaged*.db")))
    return {
        "rounds": dict(trial.counts),
        "events": len(stored),
        "duplicates": len(heard) - len(first),
        "acks": len(trial.acks),
        "faults": dict(faults),
    }


def run(folder, rounds, seed):
    # The broker has to keep what it accepted: that is its half of the bargain.
    config = f"allow_anonymous true\npersistence true\npersistence_location {folder}/"
    write_recordings(folder)
    commission_axes(folder)
    with (
        Broker(mosquitto(), folder, config) as broker,
        Relay(broker.port) as relay,
        Subscriber(broker.url, session="mes") as mes,
    ):
        trial = Trial(folder, broker, relay, seed)
        write_config(folder, relay.url, repeats=500)
        for number in range(rounds):
            trial.round(MISHAPS[number % len(MISHAPS)])
        write_config(folder, relay.url, repeats=1)
        last = trial.start()
        last.join()
        assert last.exitcode == 0, (folder / "log").read_text()[-2000:]
        with Subscriber(broker.url) as late:
            retained = {axis: late.wait("state", axis=axis)["state"] for axis in AXES}
            late.client.publish("trial/end", "{}", qos=1)
            wait_for(lambda: mes.payloads("end"))
        return judge(trial, mes.payloads("event"), retained)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        print(json.dumps(run(Path(name), options.rounds, options.seed), indent=2))


if __name__ == "__main__":
    main()
