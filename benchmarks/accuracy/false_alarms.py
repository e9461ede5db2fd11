"""The model that the threshold comes from, against noise and against real healthy running."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks.accuracy.real import ORDERS, healthy_runs
from benchmarks.accuracy.trial import Judges, Row
from models import thresholds as limit
from models.diagnosis.explain import explain
from models.diagnosis.judge import Judge
from models.diagnosis.pool import Pool
from models.diagnosis.reading import Reading
from models.diagnosis.score import Lines
from models.features.measurement import measure
from models.physics.catalogue import find_bearing
from models.physics.components import Mechanics, Motor
from models.stroke import RATE_HZ, Stroke

# The more families are sought, the more noise gives, so all are described.
_AXIS = Mechanics(
    *map(find_bearing, ("6205", "6203")), 11.3, 1.25, Motor(find_bearing("MOCHU 6204"))
)
# Seconds, the device's rate, and test cycles of twelve strokes.
_NOISES = ((0.5, 10_000, 150), (1, 51_200, 50), (2, 10_000, 100), (5, 10_000, 50), (10, 10_000, 25))
_SCORES = (0, 1, 2, limit.DAMAGE)


def _noise(rng, seconds: float, rate_hz: int) -> Stroke:
    raw_g = 0.05 * rng.standard_normal(int(seconds * rate_hz), np.float32)
    slow_g = raw_g[np.arange(int(seconds * RATE_HZ)) * rate_hz // RATE_HZ]
    position_mm = np.linspace(0, 100 * seconds, len(slow_g))
    return Stroke(slow_g, raw_g, rate_hz, 600, "+", position_mm)


def _scores(judge: Judge, strokes: Iterable[Stroke]) -> Iterator[tuple[float, float]]:
    """Of each stroke by itself, and of the pools once it is in them."""
    pools = list(map(Pool, limit.POOLED_STROKES))
    for stroke in strokes:
        reading = Reading(stroke, measure(stroke), judge.mechanics, judge.baseline.expected(stroke))
        network = judge.log_odds(judge.chances(judge.network(judge.inputs(stroke))), reading)
        for pool in pools:
            pool.add(reading.lines, reading.healthy.strokes, network)
        pooled = (_best(reading, pool.lines(), pool.network) for pool in pools if pool.is_due)
        yield _best(reading, reading.lines, network), max(pooled, default=-1)


def _best(reading: Reading, lines: Lines, network) -> float:
    """Of the combs that the threshold for damage holds for."""
    combs = explain(lines, reading.search, -1, network)
    return max((c.score for c in combs if not c.of_rival and (c.fits or not c.slow)), default=-1)


def _over(scores) -> str:
    return ", ".join(str(np.sum(np.array(scores) >= least)) for least in _SCORES)


def false_alarms(judges: Judges) -> Iterator[Row]:
    model = (limit.CHANCE_AT_ZERO * math.exp(-limit.CHANCE_FALLS * each) for each in _SCORES)
    yield "The model's chance of a score of 0, 1, 2, and the threshold", [f"{p:.1e}" for p in model]
    rng = np.random.default_rng(0)
    for seconds, rate_hz, cycles in _NOISES:
        judge = judges.commissioned([_noise(rng, seconds, rate_hz) for _ in range(6)], _AXIS)
        strokes = (_noise(rng, seconds, rate_hz) for _ in range(12 * cycles))
        single, pooled = zip(*_scores(judge, strokes), strict=True)
        words = f"Noise, {seconds} s at {rate_hz} Hz"
        yield f"{words}: of {len(single)} strokes", _over(single)
        yield f"{words}: of {cycles} cycles, pooled", _over(np.reshape(pooled, (-1, 12)).max(1))

    for name, (learnt, later) in healthy_runs().items():
        single, pooled = zip(
            *_scores(judges.commissioned(learnt, ORDERS[name]), later), strict=True
        )
        highest = f"highest {max(single):.1f}, and {max(pooled):.1f} pooled"
        yield f"`{name}`: of {len(single)} strokes", f"{_over(single)}; {highest}"
