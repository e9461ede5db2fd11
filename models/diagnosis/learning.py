"""Learning an axis from healthy running alone."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from models.diagnosis.baseline import Baseline, learn_sound
from models.diagnosis.baseline_collector import BaselineCollector, SpeedSample, are_alike
from models.diagnosis.commissioning import Commissioning, Excerpt
from models.diagnosis.judge import Judge
from models.features.network_inputs import TYPICAL_ORDERS
from models.modelfile import load_model
from models.physics import impacts
from models.physics.bearing import Orders
from models.physics.components import Mechanics
from models.shipped import SHIPPED_MODEL
from models.stroke import RATE_HZ, Stroke
from models.verdicts import FAULTS

# Of each run at each speed, this much is kept for `feedmon train`.
_EXCERPT_SECONDS = 5
_EXCERPTS_A_RUN = 4
_EXCERPTS_A_SPEED = 12
# The faults that `weakest_fault_db` tries, how many at each strength, and how many it may miss.
_STRENGTHS_DB, _TRIALS, _MISSES = range(-30, 10, 3), 10, 2


def commission(strokes: Iterable[Stroke], mechanics: Mechanics) -> Commissioning:
    collector = BaselineCollector(mechanics)
    for stroke in strokes:
        collector.add(stroke)
    return learn(collector.finish(), mechanics.orders)


def learn(
    speeds: list[SpeedSample],
    orders: Orders | None,
    earlier: Commissioning | None = None,
) -> Commissioning:
    """A baseline, added to `earlier`."""
    sounds = list(earlier.baseline.sounds) if earlier else []
    samples = list(earlier.samples) if earlier else []
    rapids = earlier.baseline.rapids if earlier else None
    for speed in speeds:
        sound = learn_sound(speed.strokes)
        if speed.pooled:
            rapids = rapids.merged(sound) if rapids else sound
            continue
        kept = _spread([stroke for stroke, _ in speed.strokes])
        at = next((at for at, old in enumerate(sounds) if are_alike(speed, old)), None)
        if at is None:
            sounds.append(sound)
            samples.append(kept)
        else:
            sounds[at], samples[at] = sounds[at].merged(sound), _thinned(samples[at] + kept)
    baseline = Baseline(tuple(sounds), datetime.now(UTC).isoformat(timespec="seconds"), rapids)
    return Commissioning(load_model(SHIPPED_MODEL), baseline, orders, tuple(samples))


def _spread(strokes: list[Stroke]) -> tuple[Excerpt, ...]:
    """Strokes from all through the run; more of them where they are short."""
    wanted = max(_EXCERPTS_A_RUN, int(_EXCERPTS_A_RUN * _EXCERPT_SECONDS / strokes[0].seconds))
    return tuple(
        Excerpt(stroke.accel_g[: _EXCERPT_SECONDS * RATE_HZ].copy(), stroke.rpm, None)
        for stroke in strokes[:: max(1, len(strokes) // wanted)][:wanted]
    )


def _thinned(excerpts: tuple[Excerpt, ...]) -> tuple[Excerpt, ...]:
    seconds = sum(len(excerpt.accel_g) for excerpt in excerpts) / RATE_HZ
    return excerpts[::2] if seconds > _EXCERPTS_A_SPEED * _EXCERPT_SECONDS else excerpts


def weakest_fault_db(judge: Judge, healthy: Sequence[Stroke]) -> int | None:
    """The lowest power, over the healthy vibration's, at which 8 of 10 simulated faults show."""

    def shows(strength_db: int) -> bool:
        # The same faults at each strength, so that luck does not steer the search.
        rng = np.random.default_rng(1)
        misses = 0
        for trial in range(_TRIALS):
            stroke = healthy[trial % len(healthy)]
            damage = impacts.fault(
                rng,
                "inner_race" if trial % 4 < 2 else "outer_race",
                judge.orders or TYPICAL_ORDERS,
                stroke.rpm / 60,
                len(stroke.accel_g),
            )
            mixed = stroke.accel_g + damage * stroke.accel_g.std() * 10 ** (strength_db / 20)
            faulty = replace(stroke, accel_g=mixed, raw_g=mixed, raw_rate_hz=RATE_HZ)
            misses += judge.judge(faulty).verdict not in FAULTS
            if misses > _MISSES or trial + 1 - misses == _TRIALS - _MISSES:
                break
        return misses <= _MISSES

    at = bisect_left(_STRENGTHS_DB, True, key=shows)
    return _STRENGTHS_DB[at] if at < len(_STRENGTHS_DB) else None
