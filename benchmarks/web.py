"""How soon the page shows a change in a large plant: python -m benchmarks.web.

It needs mosquitto and Chromium. One real daemon runs among the made-up machines.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.plant import MadeUpPlant
from tests.edge.broker import Broker, Subscriber, mosquitto, wait_for
from tests.edge.browser import PHONE, chromium, opened
from tests.edge.console.command import Command
from tests.edge.service.rig import write_config

MACHINES, STROKES_A_SECOND, ROUNDS = 500, 100, 3
LIMIT_S = 5.0
WEB = "import typer; from edge.cli.commands.views import web; typer.run(web)"


def keep_moving(plant: MadeUpPlant, axes: list[str], stop: threading.Event) -> None:
    for axis in itertools.cycle(axes):
        plant.stroke(axis)
        if stop.wait(1 / STROKES_A_SECOND):
            return


def measure(folder: Path, parts: ExitStack) -> bool:
    kept = f"persistence true\npersistence_location {folder}/"
    # Mosquitto's own default, which the tests' broker lifts.
    kept += "\nallow_anonymous true\nmax_queued_messages 1000"
    broker = parts.enter_context(Broker(mosquitto(), folder, kept))
    sender = parts.enter_context(Subscriber(broker.url))
    sender.client.on_message = None
    plant = MadeUpPlant(sender.client)
    axes = plant.healthy(MACHINES, days=300)
    command = [sys.executable, "-c", WEB, "--url", broker.url, "--port", "0"]
    env = os.environ | {"XDG_STATE_HOME": str(folder), "XDG_CACHE_HOME": str(folder)}
    web = parts.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env))
    parts.callback(web.terminate)
    started = time.monotonic()
    url = web.stdout.readline().split()[-1]
    browser = parts.enter_context(chromium(shutil.which("chromium")))
    page = parts.enter_context(opened(browser, url, viewport=PHONE))
    delays, stop = defaultdict(list), threading.Event()

    def until(condition: str, name: str | None = None) -> None:
        start = time.monotonic()
        page.wait_for_function(f"() => {condition}", polling=20)
        if name:
            delays[name].append(time.monotonic() - start)

    def count(tone: str) -> str:
        return f"document.querySelector('.counts .{tone} strong').textContent"

    page.reload()
    until(f"{count('good')} == {len(axes)}", "the whole plant, once the page has loaded")
    threading.Thread(target=keep_moving, args=(plant, axes, stop)).start()
    parts.callback(stop.set)
    for number in range(1, ROUNDS + 1):
        with Command("run", "--config", write_config(folder, broker.url)) as daemon:
            until(f"{count('away')} == 0 && document.querySelector('a[href*=\"=vmc&\"]')")
            daemon.process.kill()
            until(f"{count('away')} == 1", "a killed daemon")
        plant.state(axes[-number], "ball", severity="severe")
        until(f"{count('bad')} == {number}", "an alarm")
        broker.stop()
        until(f"{count('good')} == 0", "a broker that goes")
        broker.start()
        wait_for(sender.client.is_connected)
        for axis in axes[::3]:
            plant.status(axis[:-2], axes=list("xyz"))
        until(f"{count('good')} == {len(axes) - number}", "a broker that returns")
    web.terminate()
    usage = os.wait4(web.pid, 0)[2]
    share = (usage.ru_utime + usage.ru_stime) / (time.monotonic() - started)
    for name, seconds in delays.items():
        print(f"{name:44} median {median(seconds):.2f} s, longest {max(seconds):.2f} s")
    print(f"the server: {share:.0%} of a core, {usage.ru_maxrss / 1024:.0f} MB")
    return max(map(max, delays.values())) < LIMIT_S


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        within = measure(Path(scratch), stack)
    sys.exit(not within)
