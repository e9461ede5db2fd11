"""Hearing the test cycle with no position signal. Prints the figures of docs/accuracy.md."""

from dataclasses import replace
from itertools import product
from typing import Annotated

import numpy as np
import typer

from benchmarks.accuracy.replayed import by_angle, hit, without_position
from benchmarks.accuracy.trial import Judges, strokes_in, weakest_db
from drivers.sim.axis import SimAxis
from drivers.sim.settings import SimSettings
from drivers.sim.source import SimSource, simulate
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import extract_strokes
from edge.pipeline.results import SkippedMove
from edge.pipeline.tones import speed_ratio
from models.physics.catalogue import find_bearing
from models.physics.components import Mechanics
from models.physics.cycle import Cycle
from models.stroke import RATE_HZ
from models.verdicts import FAULTS

FAULT_KINDS = (None, None, "outer_race", "inner_race", "ball", "nut", "screw", "guide", "coupling")
CYCLE = Cycle("X", -560, 0)
BEARING = find_bearing("6205")


def one_cycle(seed: int, idle_db: float):
    """The strokes heard of one cycle between two stretches of production, and the true rpm."""
    rng = np.random.default_rng([7, seed])
    letter, other = rng.permutation(list("XYZ"))[:2]
    cycle = Cycle(letter, -rng.uniform(400, 900), 0, rng.choice([4000, 6000, 6000, 9000]))
    override, ramp_s = rng.uniform(0.5, 1.5), rng.uniform(0.03, 0.5)
    speed = cycle.feed_mm_min / 60 * override
    # Noise is stated against the axis as it moves at this speed.
    moving_db = 16 * np.log10(speed / 100)
    shared = {"pace": 0, "casting": "bed", "accel_mm_s2": speed / ramp_s, "position": False}
    own = SimSettings(
        **shared,
        machine=1000 + seed,
        seed=seed,
        override=override,
        idle_db=idle_db + moving_db,
        fault=FAULT_KINDS[seed % len(FAULT_KINDS)],
        fault_db=rng.uniform(-6, 20),
        pit_mm=-200 if seed % 7 == 0 else None,
    )
    # The other axis runs its own cycle all the while, at the same speed.
    beside = SimSettings(**shared, machine=2000 + seed, override=override, wait_s=rng.uniform(0, 9))
    axes = {
        "x": SimAxis(own.model_copy(update={"programme": "production"}), cycle=cycle),
        "y": SimAxis(beside, cycle=Cycle(other, cycle.min_mm, 0, cycle.feed_mm_min)),
    }
    seconds = 12 * cycle.stroke_mm / speed + 12 * ramp_s + 40

    def blocks():
        before = simulate(programme="patterns", seconds=20, machine=1000 + seed, position=False)
        yield from before
        for block in SimSource(axes).blocks():
            if block.index > seconds * block.rate_hz:
                return
            yield block.__class__(block.index + 200_000, block.rate_hz, block.tracks)

    return list(extract_strokes(blocks(), "x", 10, cycle=cycle)), speed * 6


def cycles(count: int = 100, idle_db: Annotated[list[float], typer.Option()] = (-6,)) -> None:
    for level_db in idle_db:
        errors, half_heard = [], 0
        for seed in range(count):
            items, rpm = one_cycle(seed, level_db)
            rpms = [each.stroke.rpm for each in items if isinstance(each, ExtractedStroke)]
            half_heard += any(getattr(each, "reason", "") == "half_heard" for each in items)
            if rpms:
                errors.append(abs(max(rpms) / rpm - 1))
        print(
            f"Idle noise at {level_db:+g} dB: {len(errors)} of {count} found, {half_heard} half "
            f"heard; feed off by {np.median(errors or 0):.1%}, at most {max(errors, default=0):.1%}"
        )


def timed(cycle: Cycle, seed: int, **control):
    """Of one cycle on a machine of its own: each judged speed's error, and the skips."""
    moves = 2 + len(cycle.steps) + ("hold_at_s" in control)
    settings = {"seed": seed, "machine": 3000 + seed, "moves": moves, "idle_db": -6} | control
    blocks = list(simulate(cycle=cycle, **settings))
    position_mm = np.concatenate([block.tracks["x"].position_mm for block in blocks])
    errors, skips = [], []
    for item in extract_strokes(without_position(blocks), "x", 10, cycle=cycle):
        if isinstance(item, SkippedMove):
            skips.append(item.reason)
            continue
        stop = round(item.clock_s * RATE_HZ)
        travel_mm = position_mm[stop - len(item.stroke.accel_g) : stop]
        right_way = (travel_mm[-1] > travel_mm[0]) == (item.stroke.direction == "+")
        rpm = np.ptp(travel_mm) * 6 / item.stroke.seconds
        errors.append(abs(item.stroke.rpm / rpm - 1) if right_way else np.inf)
    return errors, skips


CONTROLS = {
    "Feed limit of 3000 to 5800": lambda rng: {"feed_limit_mm_min": rng.uniform(3000, 5800)},
    "150% override, limit of 5000 to 8800": lambda rng: {
        "override": 1.5,
        "feed_limit_mm_min": rng.uniform(5000, 8800),
    },
    "Ramps of 0.5 to 2 s": lambda rng: {"ramp_s": rng.uniform(0.5, 2)},
    "Ramps of 2 s, at 50 mm/s²": lambda rng: {"accel_mm_s2": 50},
    "Dwells off by up to 0.4 s": lambda rng: {"dwell_scatter_s": 0.4},
    "A feed hold of 0.2 to 60 s": lambda rng: {
        "hold_at_s": rng.uniform(0, 74),
        "hold_s": np.exp(rng.uniform(np.log(0.2), np.log(60))),
    },
}
_AT_ONCE = [list(CONTROLS.values())[n] for n in (0, 2, 4, 5)]
CONTROLS["All at once"] = lambda rng: {k: v for draw in _AT_ONCE for k, v in draw(rng).items()}


def controls(count: int = 60, only: int | None = None) -> None:
    """How real controls run the cycle."""
    for name, draw in list(CONTROLS.items())[slice(only, None if only is None else only + 1)]:
        runs = [
            timed(Cycle("XYZ"[seed % 3], -560, 0), seed, **draw(np.random.default_rng([8, seed])))
            for seed in range(count)
        ]
        errors = np.array([error for each, _ in runs for error in each])
        print(
            f"{name}: {sum(bool(each) for each, _ in runs)} of {count} judged, "
            f"{sum('half_heard' in skips for _, skips in runs)} half heard, "
            f"{len(errors) / count:.1f} legs each; {np.sum(errors > 0.02)} of {len(errors)} speeds "
            f"off by over 2%, at most {errors.max():.1%}",
            flush=True,
        )


def production(hours: float = 24) -> None:
    """Drilling, facing and milling on a new machine each hour, with no test cycle in it."""
    taken = half_heard = 0
    # The matcher was tuned on seeds under 200.
    for hour in range(200, 200 + int(hours)):
        cycle = Cycle("XYZ"[hour % 3], -560, 0)
        blocks = simulate(
            cycle=cycle,
            programme="patterns",
            seconds=3600,
            seed=hour,
            machine=hour,
            idle_db=-10,
            position=False,
            rate_hz=5000,
        )
        for item in extract_strokes(blocks, "x", 10, cycle=cycle):
            taken += isinstance(item, ExtractedStroke)
            half_heard += isinstance(item, SkippedMove)
    print(f"{hours:g} hours of production: {taken} strokes and {half_heard} half-heard cycles")


def tones() -> None:
    """How often the tones contradict a right speed, and a wrong one."""
    right, wrong = [], []
    for seed in range(30):

        def heard(seed=seed, **settings):
            blocks = simulate(cycle=CYCLE, moves=13, machine=4000 + seed, idle_db=-6, **settings)
            return list(strokes_in(without_position(blocks), CYCLE))

        sounds = Judges(0).commissioned(heard(), Mechanics(BEARING)).baseline.sounds
        rng = np.random.default_rng([9, seed])
        fault = {"fault": FAULT_KINDS[seed % len(FAULT_KINDS)], "fault_db": rng.uniform(-6, 20)}
        strokes = heard(seed, override=rng.choice([1, rng.uniform(0.6, 1.4)]), **fault)
        off = np.exp(rng.choice([-1, 1]) * rng.uniform(0.04, 0.4))
        for found, share in (right, 1), (wrong, off):
            ratios = (speed_ratio(replace(s, rpm=s.rpm * share), sounds) for s in strokes)
            found.append(any(ratio not in (None, 1) for ratio in ratios))
    print(f"Of 30 cycles, contradicted: {sum(right)} right speeds, {sum(wrong)} off by 4 to 50%")


def sensitivity() -> None:
    """The weakest real fault that is raised, and the place of a pit, heard and with an encoder."""
    [healthy] = hit("healthy", 600)

    def strokes(heard, fault=None, level_db=0.0, part=(0.5, 1.0), **settings):
        blocks = simulate(cycle=CYCLE, moves=13, rolling=False, idle_db=-10, **settings)
        blocks = by_angle(blocks, healthy, 0.05, part=part)
        if fault:
            blocks = by_angle(blocks, fault, 0.05 * 10 ** (level_db / 20))
        return list(strokes_in(without_position(blocks) if heard else blocks, CYCLE))[-12:]

    for heard in (False, True):
        judge = Judges(0).commissioned(strokes(heard, part=(0, 0.5)), Mechanics(BEARING))

        def raised(fault, level_db, heard=heard, judge=judge):
            found = [judge.judge(each).verdict for each in strokes(heard, fault, level_db)]
            return sum(verdict in FAULTS for verdict in found) >= 7

        faults = hit("inner_race", 600) + hit("outer_race", 600)
        weakest = [weakest_db(lambda db, fault=fault: raised(fault, db)) for fault in faults]
        off_mm = [
            abs((judge.judge(stroke).location_mm or np.inf) - at_mm)
            for at_mm, override in product((-480, -300, -90), (0.6, 1.4))
            for stroke in strokes(heard, pit_mm=at_mm, override=override)[-2:]
        ]
        print(f"{'Heard' if heard else 'Encoder'}: {weakest} dB; pits within {max(off_mm):.1f} mm")


app = typer.Typer()
for command in (cycles, controls, production, tones, sensitivity):
    app.command()(command)
if __name__ == "__main__":
    app()
