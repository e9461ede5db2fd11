"""Other speeds than the commissioned one, sweeps, and production's rapids."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.accuracy.replayed import by_angle, hit
from benchmarks.accuracy.trial import (
    LEAD_MM,
    Judges,
    Row,
    manifest,
    strokes_in,
    strokes_of,
    weakest_db,
)
from drivers.sim.source import simulate
from edge.pipeline.axis import AxisSetup
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import Change, JudgedStroke, SkippedMove
from models.diagnosis.judge import Judge
from models.physics.catalogue import find_bearing
from models.physics.cycle import Cycle
from models.stroke import PooledRapids
from models.verdicts import FAULTS

_6205 = find_bearing("6205")
_RACES = ("outer_race", "inner_race")
_RAPIDS = {"programme": "rapids", "accel_mm_s2": 4000, "spindle_db": 6}
_HEALTHY_MOVES = 20_000


def one_speed(judges: Judges) -> Iterator[Row]:
    judge = judges.commissioned(strokes_of(*hit("healthy", 900)), _6205)
    right = {
        each: {judge.judge(stroke).verdict for stroke in strokes_of(each)} == {each.label}
        for each in manifest("hit")
    }
    for words, healthy in (("faults named right", False), ("healthy `healthy`", True)):
        found = [ok for each, ok in right.items() if (each.label == "healthy") == healthy]
        yield (f"`hit` commissioned at 900 rpm alone: {words}", f"{sum(found)} of {len(found)}")
    found = []
    for machine in range(100, 105):
        judge = judges.commissioned(strokes_in(simulate(machine=machine, moves=10)), _6205)
        for feed, fault in product((50, 70, 140, 200), (None, *_RACES)):
            run = simulate(
                machine=machine, seed=1, moves=2, feed_mm_s=feed, fault=fault, fault_db=3
            )
            found += [judge.judge(s).verdict == (fault or "healthy") for s in strokes_in(run)]
    yield ("Simulated, half to twice the feed: strokes right", f"{sum(found)} of {len(found)}")


def _sound(
    real: bool, fault: str | None, level_db: float, number: int, part=(0.5, 1.0), **settings
):
    """Blocks of simulated machine `number`, or of real recordings that move as it does."""
    if not real:
        return simulate(machine=number, fault=fault, fault_db=level_db, **settings)
    # The simulator then gives only the spindle, the cuts and the tool changes.
    blocks = by_angle(
        simulate(machine=number, rolling=False, **settings), *hit("healthy", 1200), 0.05, part=part
    )
    if fault:
        blocks = by_angle(blocks, hit(fault, 1200)[number % 3], 0.05 * 10 ** (level_db / 20))
    return blocks


def _commissioned(judges: Judges, real: bool, number: int) -> Judge:
    healthy = _sound(real, None, 0, number, part=(0, 0.5), moves=10)
    return judges.commissioned(strokes_in(healthy), _6205)


def _results(judge: Judge, blocks):
    fresh = Judge(judge.model, judge.network, judge.mechanics, judge.baseline)
    return Pipeline({"x": AxisSetup(fresh, LEAD_MM)}).play(blocks)


def whole_cycle(judges: Judges) -> Iterator[Row]:
    """Each of `hit`'s faults replayed by angle through one test cycle, at its own speed."""
    for real in (True, False):
        levels_db, false_alarms = [], 0
        for number, rpm in enumerate((600, 900, 1200), 100):

            def cycle(seed, part, number=number, rpm=rpm, real=real):
                moves = {"cycle": Cycle("X", 0, 554, 10 * rpm), "moves": 12, "rolling": not real}
                blocks = simulate(machine=number, seed=seed, **moves)
                return list(
                    by_angle(blocks, *hit("healthy", rpm), 0.05, part=part) if real else blocks
                )

            judge = judges.commissioned(strokes_in(cycle(0, (0, 0.5))), _6205)
            healthy = cycle(1, (0.5, 1))
            false_alarms += _last_state(judge, healthy) != "healthy"
            for fault in hit("outer_race", rpm) + hit("inner_race", rpm):

                def named(db, fault=fault, judge=judge, healthy=healthy):
                    blocks = by_angle(healthy, fault, 0.05 * 10 ** (db / 20))
                    return _last_state(judge, blocks) == fault.label

                levels_db.append(weakest_db(named, -28, 3))
        words = "`hit`'s healthy running" if real else "a simulated axis"
        yield f"In {words}: weakest level named, dB", f"{np.mean(levels_db):.1f} {levels_db}"
        yield f"In {words}: cycles with no fault that are not `healthy`", f"{false_alarms} of 3"


def _last_state(judge: Judge, blocks):
    return [each.state for each in _results(judge, blocks) if isinstance(each, JudgedStroke)][-1]


def sweeps(judges: Judges) -> Iterator[Row]:
    """From rest to 2400 rpm and back, in 6 to 20 s. The faults are as loud as the healthy axis."""
    for real in (True, False):
        found = []
        for number in range(102, 108):
            judge = _commissioned(judges, real, number)
            for fault, seconds in product((None, *_RACES), (6, 12, 20)):
                motion = {
                    "feed_mm_s": 400,
                    "accel_mm_s2": 800 / seconds,
                    "stroke_mm": 200 * seconds,
                }
                blocks = _sound(real, fault, 0, number, seed=seconds, moves=2, **motion)
                judged = (r for r in _results(judge, blocks) if isinstance(r, JudgedStroke))
                found += [each.judgement.verdict == (fault or "healthy") for each in judged]
        words = "`hit` replayed by angle" if real else "Simulated"
        yield (f"Sweeps. {words}: judgements right", f"{sum(found)} of {len(found)}")


def rapids(judges: Judges) -> Iterator[Row]:
    for real in (True, False):
        words, needed = "`hit` replayed by angle" if real else "Simulated", []
        for number, fault in product(range(102, 108), _RACES):
            blocks = _sound(real, fault, -3, number, seed=number, moves=100, **_RAPIDS)
            moves = 0
            for result in _results(_commissioned(judges, real, number), blocks):
                moves += isinstance(result, SkippedMove)
                if isinstance(result, Change) and result.after == fault:
                    needed.append(moves)
                    break
        early = [moves for moves in needed if moves <= 60]
        yield (
            f"{words}: -3 dB race faults named within 60 moves",
            f"{len(early)} of 12, in {min(early, default=0)} to {max(early, default=0)} moves",
        )


def pit_in_rapids(judges: Judges) -> Iterator[Row]:
    needed = []
    for number in range(102, 114):
        at_mm = 150 + 25 * (number % 12)
        blocks = simulate(
            machine=number, seed=number, moves=200, pit_mm=at_mm, pit_db=15, **_RAPIDS
        )
        moves = 0
        for result in _results(_commissioned(judges, False, number), blocks):
            moves += isinstance(result, SkippedMove)
            if isinstance(result, Change) and result.after in FAULTS:
                needed.append(moves)
                break
    yield "Simulated +15 dB pits raised within 200 moves", f"{len(needed)} of 12, in {needed} moves"


def healthy_rapids(judges: Judges) -> Iterator[Row]:
    for real in (True, False):
        alarms, verdicts = 0, []
        for number in range(100, 110):
            blocks = _sound(
                real, None, 0, number, moves=_HEALTHY_MOVES // 10, warm_up=0.3, **_RAPIDS
            )
            for result in _results(_commissioned(judges, real, number), blocks):
                alarms += isinstance(result, Change) and result.after in FAULTS
                if isinstance(result, JudgedStroke) and isinstance(result.stroke, PooledRapids):
                    verdicts.append(result.judgement.verdict)
        yield (
            f"{'`hit` replayed by angle' if real else 'Simulated'}: {_HEALTHY_MOVES:,} moves",
            f"{alarms} alarms; of {len(verdicts)} pooled strokes {verdicts.count('healthy')} "
            f"healthy and {sum(each in FAULTS for each in verdicts)} faulty",
        )
