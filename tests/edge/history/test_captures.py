"""Which waveforms give way when their share of the quota is full."""

import os
from collections import deque

import numpy as np
import pytest

from drivers.block import Track
from edge.history.captures import Capture, CaptureStore, drop_least_needed
from edge.history.latest import Latest
from edge.pipeline.results import MoveSamples
from tests.edge import made

MOVE = MoveSamples(Track(np.zeros(250_000, np.float32)), 10_000, slice(0, 1), 600.0)


def capture(name):
    return Capture(name[0], f"captures/{name}.tdms", [MOVE])


def kept(folder, room, names):
    """What is left of these files, written in turn with room for so many."""
    limit_bytes = (room + 0.5) * 1e6
    store = CaptureStore(folder, limit_bytes)
    for age, name in enumerate(names.split()):
        if name.endswith("/plus"):
            store.add_latest(Latest(age, made.stroke(axis=name[0]), None, None, MOVE))
        else:
            store.add_capture(capture(name))
        files = list(folder.glob("*/*/*"))
        for path in files:
            if path.stat().st_mtime > 1e6:
                os.utime(path, (age, age))
        assert sum(path.stat().st_size for path in files) <= limit_bytes
    files.sort(key=lambda path: path.stat().st_mtime)
    return " ".join(f"{path.parent.name}/{path.stem}" for path in files)


@pytest.mark.parametrize("lesser", ["y/{}-shock", "x/{}-shock", "y/{}-healthy", "y/plus"])
def test_nothing_less_needed_displaces_the_capture_of_an_alarm(tmp_path, lesser):
    alarms, others = "x/1-ball x/2-abnormal", " ".join(map(lesser.format, range(3, 8)))
    assert kept(tmp_path / "some", 3, f"{alarms} {others}") == f"{alarms} {lesser.format(7)}"
    assert kept(tmp_path / "none", 2, f"{alarms} {others}") == alarms


@pytest.mark.parametrize(
    ("room", "written", "left"),
    [
        (2, "x/1-ball y/1-shock z/1-ball", "x/1-ball z/1-ball"),
        (2, "x/1-ball y/plus z/1-ball", "x/1-ball z/1-ball"),
        (3, "x/1-ball y/1-ball y/2-ball y/3-ball y/4-ball", "x/1-ball y/3-ball y/4-ball"),
        (3, "x/1-shock y/1-shock y/2-shock y/3-shock y/4-shock", "x/1-shock y/3-shock y/4-shock"),
        (2, "x/1-healthy x/2-healthy y/1-shock y/2-shock", "x/2-healthy y/2-shock"),
        (3, "x/plus x/1-ball x/2-ball x/3-ball x/plus", "x/2-ball x/3-ball x/plus"),
        (2, "x/1-ball x/2-abnormal x/2-abnormal", "x/1-ball x/2-abnormal"),
        (2, "x/1-shock x/.2-ball x/3-shock", "x/1-shock x/3-shock"),
    ],
    ids=[
        "a shock goes for an alarm",
        "so does a latest stroke",
        "an axis with many alarms gives up its own",
        "and one with many shocks",
        "shocks leave the newest reference",
        "old alarms leave the report its stroke",
        "a capture that is made up takes its own place",
        "what a crash left goes first",
    ],
)
def test_the_least_needed_file_gives_way(tmp_path, room, written, left):
    assert kept(tmp_path, room, written) == left


def test_captures_that_wait_for_the_disk_give_way_in_the_same_order():
    names = ["x/1-ball", "x/2-shock", "y/1-shock", "y/2-shock", "y/3-shock"]
    waiting = deque(map(capture, names))
    for gone in ("y/1-shock", "y/2-shock"):
        drop_least_needed(waiting)
        names.remove(gone)
        assert [each.path for each in waiting] == [capture(name).path for name in names]
