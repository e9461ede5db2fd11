"""The subscriber that docs/mes.md prints, run as the page says."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from edge.text import moment, timestamp
from tests.edge.broker import Subscriber, wait_for

PAGE = Path(__file__).parents[2] / "docs/mes.md"


class MesExample(ExitStack):
    """Once made it has subscribed, which it shows by printing a state that is then taken back."""

    def __init__(self, broker, folder):
        super().__init__()
        (script,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)
        self._output = folder / "mes.out"
        command = [sys.executable, "-c", script, "127.0.0.1", str(broker.port)]
        state = {"schema": 1, "time": timestamp(moment(0)), "machine": "probe", "axis": "a"}
        state |= {"source": "usb", "live": True, "state": "unknown", "heartbeat_s": 1}
        with ExitStack() as parts, Subscriber(broker.url) as probe:
            out = parts.enter_context(self._output.open("w"))
            parts.callback(parts.enter_context(subprocess.Popen(command, stdout=out)).kill)
            for payload, words in ((json.dumps(state), "probe a"), ("", "removed")):
                probe.client.publish("feedmon/probe/a/state", payload, 1, retain=True)
                self.wait(words)
            self.push(parts.pop_all())

    def lines(self, words):
        return [line for line in self._output.read_text().splitlines() if words in line]

    def wait(self, words):
        return wait_for(lambda: self.lines(words))
