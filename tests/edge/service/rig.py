"""A daemon on a thread, with a simulated axis that moves when the test says so."""

import queue
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np

from drivers.block import Block, Gap, Track
from drivers.sim.source import simulate
from edge.config import load_config
from edge.history.reader import read_history
from edge.judges import commissioning_path
from edge.messages import Message
from edge.pipeline.extractor import extract_strokes
from edge.service.daemon import run_daemon
from models.diagnosis.commissioning import Origin, save_commissioning
from models.diagnosis.learning import commission
from models.physics.catalogue import find_bearing
from models.physics.components import Mechanics
from tests.edge import made
from tests.edge.broker import wait_for

# Short, to be cheap, and long enough to name a part.
STROKE = {"stroke_mm": 250, "wait_s": 0.2, "dwell_s": 0.3}


@cache
def moves(count, fault=None, axis="x", **settings):
    settings = STROKE | {"moves": count, "fault": fault} | settings
    return tuple(simulate(axis, find_bearing("6205"), **settings))


@cache
def commissioning():
    """As from recordings, which go with a trial and with a live source."""
    strokes = [each.stroke for each in extract_strokes(moves(8, seed=9), "x", 10)]
    learnt = commission(strokes, Mechanics(find_bearing("6205")))
    return replace(learnt, origin=Origin("files", 10))


def write_config(folder, url, more="", mqtt="", axis=""):
    folder.mkdir(exist_ok=True)
    path = folder / "feedmon.toml"
    path.write_text(
        f'[machine]\nname = "vmc"\nstate_dir = "state"\n[mqtt]\nurl = "{url}"\n{mqtt}\n'
        f'[axes.x]\nbearing = "6205"\nlead_mm = 10\n{axis}\n'
        f'[axes.x.source]\ndriver = "sim"\n{more}\n'
    )
    return path


class Scripted:
    """A source of the given blocks."""

    def __init__(self, blocks, axis="x", paced=False, kind="sim"):
        self._blocks, self.axes, self.paced, self.kind = blocks, (axis,), paced, kind

    def open(self):
        pass

    def blocks(self):
        return iter(self._blocks)

    def close(self):
        pass


def joined(*runs, index=0):
    """One run after another, on one sample count."""
    for run in runs:
        for number, block in enumerate(run):
            yield replace(block, index=index, gap=block.gap if number else Gap("next run"))
            index += len(block)


class Machine:
    def __init__(self, folder, url, commissioned=True, **config):
        self.path = write_config(folder, url, **config)
        self.config = load_config(self.path)
        self.state_dir = self.config.machine.state_dir
        self._runs = queue.Queue()
        if commissioned:
            save_commissioning(commissioning(), commissioning_path(self.config, "x"))

    def replay(self, *runs, index=0, kind="sim"):
        """To the end, on this thread."""
        source = Scripted(joined(*runs, index=index), kind=kind)
        run_daemon(self.config, threading.Event(), [source])

    @contextmanager
    def running(self, source=None):
        stop = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            sources = [source or Scripted(self._blocks())]
            self._daemon = pool.submit(run_daemon, self.config, stop, sources)
            try:
                if not source:
                    self.play()
                yield self
            finally:
                stop.set()
                self._daemon.result()

    def play(self, *runs):
        """Returns once the pipeline has taken them all."""
        done = threading.Event()
        self._runs.put((runs, done))
        wait_for(lambda: done.is_set() or self._daemon.done())
        if self._daemon.done():
            self._daemon.result()

    def _blocks(self):
        index = 0
        while True:
            try:
                runs, done = self._runs.get(timeout=0.05)
            except queue.Empty:
                yield Block(index, 10_000, {"x": Track(np.zeros(0, np.float32), np.zeros(0))})
                continue
            for block in joined(*runs, index=index):
                yield block
                index += len(block)
            done.set()

    def stored(self, what, *arguments):
        with read_history(self.state_dir) as history:
            found = getattr(history, what)(*arguments)
            if isinstance(found, dict):
                return {axis: made.sent(each) for axis, each in found.items()}
            return [made.sent(each) if isinstance(each, Message) else each for each in found]


def changes(events, kind="state"):
    return [(event["from"], event["to"]) for event in events if event["kind"] == kind]


@contextmanager
def no_room():
    """The kernel refuses every write to a file, for root too."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
