"""A really full, and a really read-only disk: unshare -rm python -m benchmarks.reliability.disks.

`unshare` gives it mounts of its own, so it needs no root and touches no real disk.
"""

import json
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from edge.history.reader import read_history
from edge.service.state_dir import acknowledge
from tests.edge.broker import Broker, Subscriber, mosquitto, wait_for
from tests.edge.service.rig import Machine, moves


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while filler.write(bytes(4096)):
            pass


def outage(machine, mes, fault, mend):
    """An alarm is raised while the disk fails. Did it go out, and is it stored afterwards?"""
    machine.play(moves(6, fault))
    alarm = mes.wait("event", to=fault)
    wait_for(lambda: mes.payloads("status")[-1].get("storage") == "failing")
    problem = mes.payloads("status")[-1]["problems"][0]
    mend()
    mended = time.monotonic()
    wait_for(lambda: mes.payloads("status")[-1]["storage"] == "ok")
    found = {
        "problem": problem,
        "recovered_s": round(time.monotonic() - mended, 1),
        "events_all_stored": machine.stored("events") == mes.payloads("event"),
        "strokes_all_stored": machine.stored("strokes") == mes.payloads("stroke"),
        "capture_stored": (machine.state_dir / alarm["capture"]).exists(),
    }
    # A standing alarm only gets worse, so the next one needs this one ended.
    with read_history(machine.state_dir) as history:
        acknowledge(history, "x", "repaired", "test", None)
    wait_for(lambda: mes.payloads("state")[-1]["state"] != fault)
    return found


def run(folder, broker, mes):
    machine = Machine(folder, broker.url, commissioned=False)
    disk, results = machine.state_dir, {}
    disk.mkdir()
    mount("-t", "tmpfs", "-o", "size=20m", "tmpfs", disk)
    try:
        with machine.running():
            machine.play(moves(6))
            fill(disk)
            results["fills up"] = outage(machine, mes, "outer_race", (disk / "filler").unlink)
        fill(disk)
        with machine.running():
            results["full at start"] = outage(machine, mes, "inner_race", (disk / "filler").unlink)
        mount("-o", "remount,bind,ro", disk)
        with machine.running():
            results["read-only at start"] = outage(
                machine, mes, "ball", lambda: mount("-o", "remount,bind,rw", disk)
            )
    finally:
        subprocess.run(["umount", disk], check=True)
    return results


def main():
    with (
        tempfile.TemporaryDirectory() as name,
        Broker(mosquitto(), Path(name)) as broker,
        Subscriber(broker.url) as mes,
    ):
        print(json.dumps(run(Path(name), broker, mes), indent=2))


if __name__ == "__main__":
    main()
