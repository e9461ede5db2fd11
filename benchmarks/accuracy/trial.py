"""What the accuracy trials share: strokes, judges, and counting."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from drivers.block import Block, Track
from drivers.files.manifest import read_manifest
from drivers.files.recording import Recording
from drivers.replay import ReplaySource
from edge.condition.setup import TestSetup
from edge.config.settings import DebounceSettings
from edge.judges import shipped_judge
from edge.pipeline.alarm import AxisAlarm
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import extract_strokes
from edge.text import moment
from models.diagnosis.judge import Judge
from models.diagnosis.judgement import Judgement
from models.diagnosis.learning import commission
from models.diagnosis.memory import StrokeMemory
from models.inference.load import load_network
from models.physics.bearing import Orders
from models.physics.components import Mechanics
from models.stroke import Samples, Stroke
from models.verdicts import PARTS, Verdict

LEAD_MM = 10.0
_NETWORKS = {}
Row = tuple[str, object]


def manifest(name: str) -> list[Recording]:
    return read_manifest(Path(os.environ["FEEDMON_DATA"]) / name / "manifest.csv")


def strokes_in(blocks: Iterable[Block], cycle=None) -> Iterator[Stroke]:
    extracted = extract_strokes(blocks, "x", LEAD_MM, cycle=cycle)
    return (
        found.stroke
        for found in extracted
        if isinstance(found, ExtractedStroke) and not found.fault
    )


def strokes_of(*recordings: Recording) -> list[Stroke]:
    source = ReplaySource(recordings, "x")
    source.open()
    return list(strokes_in(source.blocks()))


def strokes_from(samples: Samples, rate_hz: float, rpm: float) -> list[Stroke]:
    track = Track(samples.astype(np.float32))
    return list(strokes_in([Block(0, rate_hz, {"x": track}, rpm=rpm)]))


class Judges:
    def commissioned(self, healthy: Iterable[Stroke], known: Orders | Mechanics) -> Judge:
        mechanics = known if isinstance(known, Mechanics) else Mechanics(known)
        learnt = commission(healthy, mechanics)
        if learnt.model.id not in _NETWORKS:
            _NETWORKS[learnt.model.id] = load_network(learnt.model)
        return Judge(learnt.model, _NETWORKS[learnt.model.id], mechanics, learnt.baseline)

    uncommissioned = staticmethod(shipped_judge)


Judged = Sequence[tuple[str, Sequence[Judgement]]]


def passing(judged: Judged, test) -> int:
    """How many recordings pass `test(label, verdicts)`."""
    return sum(test(label, {each.verdict for each in found}) for label, found in judged)


def count(judged: Judged, test) -> str:
    return f"{passing(judged, test)} of {len(judged)}"


def right(label: str, verdicts: set[Verdict]) -> bool:
    return verdicts == {label}


def wrong(label: str, verdicts: set[Verdict]) -> bool:
    return bool(verdicts & set(PARTS) - {label})


def new_alarm() -> AxisAlarm:
    return AxisAlarm("x", DebounceSettings(), moment(0), TestSetup(baseline="learnt"))


def states(judged: Iterable[tuple[Stroke, Judgement]]) -> Iterator[Verdict]:
    """The state after each stroke."""
    alarm = new_alarm()
    for stroke, judgement in judged:
        alarm.vote(stroke, judgement)
        yield alarm.state


def weakest_db(shows, lowest: int = -24, highest: int = 8) -> int:
    """The least level at which `shows(level)`, to a whole dB."""
    return lowest + bisect_left(range(lowest, highest), True, key=shows)


def mixed(first: Samples, second: Samples, gain_db: float, like: Stroke) -> Stroke:
    both = first / first.std() + second / second.std() * 10 ** (gain_db / 20)
    return strokes_from(both * first.std(), like.raw_rate_hz, like.rpm)[0]


def settled(judge: Judge, strokes: Iterable[Stroke]) -> AxisAlarm:
    """The state that these strokes lead to, with no memory of any before them."""
    judge.memory, alarm = StrokeMemory(), new_alarm()
    for stroke in strokes:
        alarm.vote(stroke, judge.judge(stroke))
    return alarm
