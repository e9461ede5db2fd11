"""How the console copes with a plant: `python -m benchmarks.console`. Needs mosquitto."""

import os
import pty
import select
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.plant import MadeUpPlant
from tests.edge.broker import Broker, Subscriber

MACHINES = 500
ROUNDS = 10


def wait_for(terminal, text):
    """Seconds until the text is drawn."""
    start, drawn = time.monotonic(), b""
    while text.encode() not in drawn:
        assert time.monotonic() - start < 60, f"never saw {text!r}"
        if select.select([terminal], [], [], 1)[0]:
            drawn = drawn[-10_000:] + os.read(terminal, 65_536)
    return time.monotonic() - start


def measure(url, plant):
    axes = plant.healthy(MACHINES, days=300)
    terminal, child_end = pty.openpty()
    command = [Path(sys.executable).with_name("feedmon"), "tail", "--url", url]
    size = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    with subprocess.Popen(command, stdin=child_end, stdout=child_end, env=size) as tail:
        try:
            first_s = wait_for(terminal, "AXIS")
            all_s = first_s + wait_for(terminal, f"{len(axes)} healthy")
            delays = []
            for faults in range(1, ROUNDS + 1):
                for axis in axes:
                    plant.stroke(axis)
                plant.state(axes[-faults], "ball", severity="severe")
                delays.append(wait_for(terminal, f"!! {axes[-faults]}"))
            os.write(terminal, b"q")
            usage = os.wait4(tail.pid, 0)[2]
        finally:
            tail.kill()
    print(f"first screen                           {first_s:.2f} s")
    print(f"all {len(axes)} retained axes shown           {all_s:.2f} s")
    print(f"a fault behind {len(axes)} strokes on screen  {median(delays):.2f} s (median)")
    print(f"peak memory                            {usage.ru_maxrss / 1024:.0f} MB")


def main():
    mosquitto = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
    # Mosquitto's own default, which the tests' broker lifts.
    settings = "allow_anonymous true\nmax_queued_messages 1000"
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker(mosquitto, Path(folder), settings) as broker,
        Subscriber(broker.url) as sender,
    ):
        sender.client.on_message = None
        measure(broker.url, MadeUpPlant(sender.client))


if __name__ == "__main__":
    main()
