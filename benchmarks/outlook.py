"""Prints the outlook's figures in docs/condition.md. The real recordings are in FEEDMON_DATA."""

import math
from dataclasses import replace
from datetime import timedelta
from functools import cache

import numpy as np
import typer

from benchmarks.accuracy.replayed import by_angle, hit
from benchmarks.accuracy.trial import LEAD_MM, manifest, strokes_in, strokes_of
from drivers.block import Block, Gap, Track
from drivers.replay import ReplaySource
from drivers.sim.source import simulate
from edge.judges import shipped_judge
from edge.pipeline.axis import AxisSetup
from edge.pipeline.pipeline import Pipeline
from edge.text import moment
from models.diagnosis.baseline_collector import BaselineCollector
from models.diagnosis.learning import learn
from models.physics.bearing import Orders
from models.physics.catalogue import find_bearing

START = moment(1.8e9)
BEARING = find_bearing("6205")
CYCLE = {"stroke_mm": 350, "moves": 4, "wait_s": 0.2, "dwell_s": 0.3}
RACES = ("outer_race", "inner_race")
# Faults begin this far under the healthy vibration.
ONSET_DB = -9
FEMTO = Orders(5.611, 7.389, 3.589)


def _joined(blocks):
    return Track.join([block.tracks["x"] for block in blocks])


@cache
def simulated(fault, seed):
    """A test cycle's healthy vibration or, with a fault, its impacts alone at the same power."""
    return _joined(simulate("x", BEARING, seed=seed, fault=fault, rolling=not fault, **CYCLE))


@cache
def real(fault, seed):
    recordings = hit(fault or "healthy", 600)
    silent = simulate("x", BEARING, seed=seed, rolling=False, **CYCLE)
    part = (seed % 3 / 6, 1.0)
    return _joined(by_angle(silent, recordings[0], 0.05, part=part))


@cache
def judge_for(orders):
    return shipped_judge(orders)


def pipeline_of(orders, healthy):
    judge, collector = judge_for(orders), BaselineCollector(judge_for(orders).mechanics, None, True)
    for stroke in healthy:
        collector.add(stroke)
    judge.use_baseline(learn(collector.finish(), judge.orders).baseline if healthy else None)
    return Pipeline({"x": AxisSetup(judge, LEAD_MM)})


def life(sound, seed, doubling_days):
    """The time and the finding after each test cycle, until it is severe."""
    rng = np.random.default_rng(seed)
    pipeline = pipeline_of(BEARING, list(strokes_in([Block(0, 1e4, {"x": sound(None, 0)})])))
    index = 0
    for day in range(round(5 * doubling_days) if doubling_days < math.inf else 90):
        if day and rng.random() < 0.25:
            continue
        days = day + rng.uniform(0, 0.1)
        healthy, impacts = sound(None, rng.integers(1, 9)), sound(RACES[seed % 2], rng.integers(8))
        fault_db = ONSET_DB + 6.02 * days / doubling_days + 6 * (doubling_days == math.inf)
        # A cold axis is louder, and its impacts by half as much.
        cold_db = rng.uniform(-2, 2)
        accel_g = 10 ** (cold_db / 20) * healthy.accel_g
        accel_g += 10 ** ((fault_db + cold_db / 2) / 20) * impacts.accel_g
        track, time = replace(healthy, accel_g=np.float32(accel_g)), START + timedelta(days)
        pipeline.push([Block(index, 1e4, {"x": track}, Gap("next day"), time=time)])
        index += len(accel_g)
        for finding in pipeline["x"].alarm.findings[:1]:
            yield time, finding
            if finding.severity == "severe":
                return


def dates_held(course):
    """For each outlook whose severity came, whether it came between the dates."""
    for time, finding in course:
        came = (t for t, later in course if t > time and later.severity != finding.severity)
        if (outlook := finding.outlook) and (when := next(came, None)):
            yield outlook.earliest <= when <= outlook.latest


def growing(sound, runs):
    right, held, every = 0, 0, []
    for seed, doubling_days in enumerate(np.geomspace(5, 60, runs)):
        course = list(life(sound, seed, doubling_days))
        grown = (f for t, f in course if t - course[0][0] >= timedelta(doubling_days))
        said = next(grown, course[-1][1]).doubling_days
        right += bool(said and abs(said / doubling_days - 1) <= 0.25)
        dates = list(dates_held(course))
        held, every = held + any(dates[:1]), every + dates
    lives = [list(life(sound, seed, math.inf)) for seed in range(runs // 5)]
    dated = sum(any(finding.outlook for _, finding in course) for course in lives)
    return f"{right} of {runs} | {held} of {runs} | {np.mean(every):.0%} | {dated} of {len(lives)}"


def real_life(recordings, orders, learnt, hours):
    """`hours` pass for each step of the number that ends a file's name."""

    def number(time):
        return round((time - START) / timedelta(hours=hours))

    pipeline = pipeline_of(orders, strokes_of(*recordings[:learnt]) if learnt else [])
    course = []
    for recording in recordings[learnt:]:
        time = START + timedelta(hours=hours * int(recording.path.stem[-3:]))
        pipeline.push(list(ReplaySource([replace(recording, time=time)], "x").blocks()))
        course += [(time, finding) for finding in pipeline["x"].alarm.findings[:1]]
    firsts = {finding.severity: number(time) for time, finding in reversed(course)}
    held = list(dates_held(course))
    steps = " | ".join(str(firsts.get(each, "")) for each in ("slight", "moderate", "severe"))
    return f"{steps} | {sum(held)} of {len(held)}"


def main(runs: int = 100) -> None:
    print("| Life | `slight` | `moderate` | `severe` | Dates that held |\n|---|---|---|---|---|")
    for words, learnt in (("", 20), (", no baseline", 0)):
        figures = real_life(manifest("ims"), Orders(7.09, 8.91, 4.2), learnt, 1 / 6)
        print(f"| `ims`{words} | {figures} |", flush=True)
    for name in sorted({each.specimen for each in manifest("femto")}):
        own = [each for each in manifest("femto") if each.specimen == name]
        print(f"| `femto` {name} | {real_life(own, FEMTO, 3, 24)} |", flush=True)
    print("\n| Sound | Doubling time | First dates | All dates | Steady, with dates |")
    print("|---|---|---|---|---|")
    for sound in (simulated, real):
        print(f"| {sound.__name__} | {growing(sound, runs)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
