"""Hearing the test cycle with no position signal. Prints the figures of docs/accuracy.md."""

from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from scipy.signal import butter, sosfilt

from benchmarks.accuracy.replayed import by_angle, hit, without_position
from benchmarks.accuracy.trial import Judges, settled, strokes_in, weakest_db
from drivers.block import Block, Track
from drivers.sim.axis import SimAxis
from drivers.sim.settings import SimSettings
from drivers.sim.source import SimSource, simulate
from edge.config.cycle import CycleSettings
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import extract_strokes
from edge.pipeline.hearing.levels import LevelSeries
from edge.pipeline.hearing.listener import Listener
from edge.pipeline.results import SkippedMove
from edge.pipeline.tones import speed_ratio
from models.physics.catalogue import find_bearing
from models.physics.components import Mechanics
from models.physics.cycle import Cycle
from models.stroke import RATE_HZ
from models.verdicts import FAULTS

FAULT_KINDS = (None, None, "outer_race", "inner_race", "ball", "nut", "screw", "guide", "coupling")
CYCLE = Cycle("X", -560, 0)
WARM_UPS = sorted((Path(__file__).parent / "warm_ups").iterdir())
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
        _tell(name, runs)


def _tell(name: str, runs) -> None:
    errors = np.array([error for each, _ in runs for error in each])
    print(
        f"{name}: {sum(bool(each) for each, _ in runs)} of {len(runs)} judged, "
        f"{sum('half_heard' in skips for _, skips in runs)} half heard, "
        f"{len(errors) / len(runs):.1f} legs each; {np.sum(errors > 0.02)} of {len(errors)} speeds "
        f"off by over 2%, at most {errors.max(initial=0):.1%}",
        flush=True,
    )


def warm_up(path: Path, axis: str = "x") -> Cycle:
    return CycleSettings(program=path).for_axis(axis)


def programs(count: int = 12) -> None:
    """Shops' own programs, every other run with an override, a slower ramp and a hold."""
    for words, seeds in ("As written", range(0, count, 2)), ("Disturbed", range(1, count, 2)):
        runs = []
        for path, seed in product(WARM_UPS, seeds):
            rng = np.random.default_rng([10, seed])
            control = {
                "override": rng.uniform(0.6, 1.3),
                "ramp_s": rng.uniform(0.1, 0.5),
                "hold_at_s": rng.uniform(0, 50),
            }
            runs.append(
                timed(warm_up(path, "xy"[seed // 2 % 2]), seed, **control if seed % 2 else {})
            )
        _tell(words, runs)


def production(hours: int = 240, first: int = 300) -> None:
    """Drilling, facing and milling on a new machine each hour. Those under 300 were tuned on."""
    taken = half_heard = 0
    for hour in range(first, first + hours):
        own = Cycle("XYZ"[hour % 3], -560, 0)
        levels = LevelSeries(5000, 500)
        # They share the levels, of which each keeps the same.
        listeners = [Listener(each, levels) for each in (own, *map(warm_up, WARM_UPS))]
        work = {"programme": "patterns", "seconds": 3600, "idle_db": -10, "position": False}
        blocks = simulate(cycle=own, seed=hour, machine=hour, rate_hz=5000, **work)
        for left in range(1799, -1, -1):
            levels.add([block.tracks["x"].accel_g for block in islice(blocks, 20)])
            heard = [each for listener in listeners for each in listener.listen(ends=not left)]
            taken += sum(bool(each.legs) for each in heard)
            half_heard += sum(not each.legs for each in heard)
        print(
            f"{hour - first + 1} hours: {taken} cycles heard, {half_heard} half heard", flush=True
        )


def tones() -> None:
    """How often the tones contradict a right speed, and a wrong one."""
    right, wrong = [], []
    for seed in range(30):

        def heard(seed=seed, **settings):
            blocks = simulate(cycle=CYCLE, moves=13, machine=4000 + seed, idle_db=-6, **settings)
            return list(strokes_in(without_position(blocks), CYCLE))

        sounds = Judges().commissioned(heard(), Mechanics(BEARING)).baseline.sounds
        rng = np.random.default_rng([9, seed])
        fault = {"fault": FAULT_KINDS[seed % len(FAULT_KINDS)], "fault_db": rng.uniform(-6, 20)}
        strokes = heard(seed, override=rng.choice([1, rng.uniform(0.6, 1.4)]), **fault)
        off = np.exp(rng.choice([-1, 1]) * rng.uniform(0.04, 0.4))
        for found, share in (right, 1), (wrong, off):
            ratios = (speed_ratio(replace(s, rpm=s.rpm * share), sounds) for s in strokes)
            found.append(any(ratio not in (None, 1) for ratio in ratios))
    print(f"Of 30 cycles, contradicted: {sum(right)} right speeds, {sum(wrong)} off by 4 to 50%")


def one_sensor(machines: int = 3) -> None:
    """The weakest outer-race fault that is raised on an axis further from the sensor.

    The way there takes so many dB off the axis, and as many again above 2 kHz. The idle machine
    stays at 10 dB under an axis that has the sensor on it.
    """
    for loss_db in 0, 6, 12:
        weakest = []
        for machine in range(machines):

            def strokes(machine=machine, loss_db=loss_db, **settings):
                common = {"machine": machine, "cycle": CYCLE, "moves": 13, "position": False}
                axis, idle = (
                    Track.join([block.tracks["x"] for block in simulate(**common, **each)]).accel_g
                    for each in (settings, {"rolling": False, "idle_db": -10, "seed": 9})
                )
                gain, low = (
                    10 ** (-loss_db / 20),
                    sosfilt(butter(1, 2000, fs=RATE_HZ, output="sos"), axis),
                )
                accel_g = np.float32(gain * (low + gain * (axis - low)) + idle)
                return list(strokes_in([Block(0, RATE_HZ, {"x": Track(accel_g)})], CYCLE))

            if not (healthy := strokes()):
                weakest.append("not heard")
                continue
            judge = Judges().commissioned(healthy, Mechanics(BEARING))

            def raised(fault_db, judge=judge, strokes=strokes):
                faulty = strokes(seed=1, fault="outer_race", fault_db=fault_db)
                return settled(judge, faulty).state in FAULTS

            weakest.append(weakest_db(raised))
        print(f"{loss_db} dB further away: {weakest}", flush=True)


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
        judge = Judges().commissioned(strokes(heard, part=(0, 0.5)), Mechanics(BEARING))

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
for command in (cycles, controls, programs, production, tones, one_sensor, sensitivity):
    app.command()(command)
if __name__ == "__main__":
    app()
