"""Moves with known ramps, and a judge that is quick and easy to steer."""

from dataclasses import replace
from itertools import cycle

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from drivers.block import Block, Track
from edge.pipeline.axis import AxisSetup
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import extract_strokes
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import Change, JudgedStroke, SkippedMove
from models import reasons
from models.diagnosis.baseline import Baseline
from models.diagnosis.judgement import Judgement, Sign
from models.inference.network import Output
from models.stroke import STEP, WINDOW
from models.verdicts import parts_of

RATE = 10_240


def rest(seconds, rate=RATE):
    return np.zeros(round(seconds * rate))


def move(mm, speed=100.0, ramp_mm=5.0, rate=RATE, jerk=False):
    """Speeds, one a sample, of a trapezoidal move or one with S-shaped ramps."""
    up = (np.arange(round(2 * ramp_mm / speed * rate)) + 0.5) / max(2 * ramp_mm / speed * rate, 1)
    if jerk:
        up = np.where(up < 0.5, 2 * up**2, 1 - 2 * (1 - up) ** 2)
    steady = np.ones(round((abs(mm) - 2 * ramp_mm) / speed * rate))
    return np.sign(mm) * speed * np.concatenate([up, steady, up[::-1]])


def noise(samples, rms=0.05, seed=0):
    return (rms * np.random.default_rng(seed).standard_normal(samples)).astype(np.float32)


def travel(*speeds, rate=RATE, seed=0):
    """A track that starts at rest at 0 mm, and ends at rest."""
    speed = np.concatenate([rest(0.5, rate), *speeds, rest(0.5, rate)])
    return Track(noise(len(speed), seed=seed), np.cumsum(speed) / rate)


def round_trips(count):
    return travel(*[move(550), rest(0.5), move(-550), rest(0.5)] * count)


def changed(track, where, accel_g):
    accel = track.accel_g.copy()
    accel[where] = accel_g
    return replace(track, accel_g=accel)


def span(from_s, to_s=None):
    return slice(round(from_s * RATE), to_s and round(to_s * RATE))


def blocks(tracks, sizes=(1024,), rate=RATE, index=0, gap=None, **fields):
    tracks = tracks if isinstance(tracks, dict) else {"x": tracks}
    length, start = len(next(iter(tracks.values())).accel_g), 0
    for size in cycle(sizes):
        if start >= length:
            return
        parts = {name: track.part(start, start + size) for name, track in tracks.items()}
        yield Block(index + start, rate, parts, gap=None if start else gap, **fields)
        start += size


def extracted(track, gate=None, **options):
    return list(extract_strokes(blocks(track, **options), "x", 10.0, gate))


def strokes(track, **options):
    return [
        each.stroke for each in extracted(track, **options) if isinstance(each, ExtractedStroke)
    ]


def skips(results):
    return [each.reason for each in results if isinstance(each, SkippedMove)]


def judged(results):
    return [each for each in results if isinstance(each, JudgedStroke)]


def verdicts(results):
    return [each.judgement.verdict for each in judged(results)]


def changes(results, kind):
    return [each.after for each in results if isinstance(each, Change) and each.kind == kind]


def signs_of(verdict, **fields):
    if verdict == "abnormal":
        return (Sign(**{"reason": reasons.IRREGULAR_IMPACTS} | fields),)
    fields = {"reason": reasons.PART_DAMAGED.of(evidence=verdict), "component": "bearing"} | fields
    return tuple(Sign(part=part, **fields) for part in parts_of(verdict))


class PeakNetwork:
    def __init__(self):
        self.batches = []

    def __call__(self, windows):
        self.batches.append(len(windows))
        return Output(np.abs(windows).max(axis=1, keepdims=True), windows[:, :4])


class PeakJudge:
    """Names the outer race when any window peaks over 0.5 g."""

    def __init__(self, network=None, fault="outer_race"):
        self.network, self.fault = network or PeakNetwork(), fault
        self.neighbours = []
        self.baseline = Baseline((), "2026-01-01T00:00:00+00:00")

    def run_in(self, quieter_db):
        pass

    def inputs(self, stroke):
        return sliding_window_view(stroke.accel_g, WINDOW)[::STEP]

    def conclude(self, stroke, output, neighbours):
        # Whatever shared the batch, the network must have seen just this stroke's windows.
        assert np.array_equal(output.features[:, 0], stroke.accel_g[::STEP][: stroke.windows])
        self.neighbours.append(dict(neighbours[-1]))
        peak = float(output.logits.max())
        verdict = self.fault if peak > 0.5 else "healthy"
        return Judgement(verdict, stroke.rpm, confidence=peak, signs=signs_of(verdict))


def make_pipeline(*names, judge=None):
    judge = judge or PeakJudge()
    return Pipeline({name: AxisSetup(judge, 10.0) for name in names or "x"})


def play(track, **options):
    return list(make_pipeline().play(blocks(track, **options)))
