"""Trials on public recordings. No real fault is ever learnt from."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy import signal

from benchmarks.accuracy.trial import (
    Judges,
    Row,
    count,
    manifest,
    mixed,
    passing,
    right,
    states,
    strokes_from,
    strokes_of,
    weakest_db,
    wrong,
)
from models.physics.bearing import Orders
from models.physics.catalogue import find_bearing
from models.stroke import Stroke
from models.verdicts import FAULTS

_6205 = find_bearing("6205")
ORDERS = {
    **dict.fromkeys(("hit", "cwru", "cwru48k", "printer"), _6205),
    **dict.fromkeys(("ims", "ims_survivor"), Orders(7.09, 8.91, 4.20)),
    **dict.fromkeys(("pump_x", "pump_z"), Orders(2.62, 4.38, 1.863)),
    "mfpt": Orders(3.245, 4.755, 2.556),
    "kau": Orders(4.442, 6.558, 2.504),
}


def _judged(judge, recordings):
    return [(each.label, [judge.judge(s) for s in strokes_of(each)]) for each in recordings]


def _healthy(_, verdicts):
    return "healthy" in verdicts


def _faulty(_, verdicts):
    return not verdicts.isdisjoint(FAULTS)


def hit(judges: Judges) -> Iterator[Row]:
    healthy = [each for each in manifest("hit") if each.label == "healthy"]
    faulty = [each for each in manifest("hit") if each.label != "healthy"]
    judge = judges.commissioned(strokes_of(*(replace(r, end_s=2.5) for r in healthy)), _6205)
    later = [replace(each, start_s=2.5) for each in healthy]
    yield "Faults named right", count(_judged(judge, faulty), right)
    yield "Healthy second halves `healthy`", count(_judged(judge, later), right)
    for error in (-6, -3, 3, 6):
        judged = _judged(judge, [replace(r, rpm=r.rpm * (1 + error / 100)) for r in faulty])
        yield f"rpm misstated by {error:+d}%: named right", count(judged, right)
        yield f"rpm misstated by {error:+d}%: named wrong", count(judged, wrong)

    running = {each.rpm: strokes_of(each)[0].raw_g for each in later}
    faults = [(each, strokes_of(each)[0]) for each in faulty]

    for gain_db in (0, -3, -6, -9, -12, -15):
        judged = [
            (
                r.label,
                [judge.judge(mixed(running[r.rpm], s.raw_g[: len(running[r.rpm])], gain_db, s))],
            )
            for r, s in faults
        ]
        named = f"{count(judged, right)}; {passing(judged, wrong)} wrong"
        yield f"Mixed into healthy running at {gain_db} dB: named right", named

    def weakest_named_db(recording, stroke):
        own = running[recording.rpm]
        fault = stroke.raw_g[: len(own)]
        return weakest_db(
            lambda db: judge.judge(mixed(own, fault, db, stroke)).verdict == recording.label
        )

    weakest = np.mean([weakest_named_db(*each) for each in faults])
    yield "Weakest level named, on average, dB", f"{weakest:.1f}"
    pairs = [
        ("compound", [judge.judge(mixed(inner.raw_g, outer.raw_g, 0, inner))])
        for (a, inner), (b, outer) in product(faults, faults)
        if (a.label, b.label, a.rpm) == ("inner_race", "outer_race", b.rpm)
    ]
    yield "Inner and outer mixed: `compound`", count(pairs, right)

    shipped = judges.uncommissioned(_6205)
    yield "Never commissioned: faults named right", count(_judged(shipped, faulty), right)
    yield "Never commissioned: a fault on healthy runs", count(_judged(shipped, healthy), _faulty)
    for words, each in (("Commissioned", judge), ("Never commissioned", shipped)):
        judged = [
            ("none", [each.judge(stroke) for stroke in strokes_from(samples, 10_000, rpm)])
            for samples in _test_signals()
            for rpm in running
        ]
        yield f"{words}: a part named on noise, sine, square or sweep", count(judged, wrong)


def _test_signals():
    time_s = np.arange(50_000) / 10_000
    noise = np.random.default_rng(0).standard_normal(len(time_s))
    yield 0.1 * noise
    yield 0.1 * signal.chirp(time_s, 10, 5, 4900)
    # The outer and inner orders at 600 rpm, and half of each, are among these.
    for hz, wave in product((17.9, 27.1, 35.85, 50, 54.15, 1000), (np.sin, signal.square)):
        yield 0.1 * wave(2 * np.pi * hz * time_s) + 0.002 * noise


def cwru(judges: Judges) -> Iterator[Row]:
    recordings = manifest("cwru")
    healthy = {each.load: each for each in recordings if each.label == "healthy"}
    judge = judges.commissioned(strokes_of(healthy["2"]), _6205)
    judged = _judged(judge, [each for each in recordings if each.label != "healthy"])
    yield "Inner and outer named right", count([j for j in judged if j[0] != "ball"], right)
    yield "Ball named right", count([j for j in judged if j[0] == "ball"], right)
    yield "Faults named wrong", count(judged, wrong)
    left_out = (
        any(
            j.component or j.candidates
            for j in found
            if "bearing" not in (j.component, *j.candidates)
        )
        for _, found in judged
    )
    yield "Faults whose candidates lack the bearing", sum(left_out)
    yield "Faults with a `healthy` stroke", count(judged, _healthy)
    faster = _judged(judge, [each for each in manifest("cwru48k") if each.label != "healthy"])
    yield "Faults recorded at 48 kHz named wrong", count(faster, wrong)
    yield "A part named on the healthy run at 0 hp", count(_judged(judge, [healthy["0"]]), wrong)


def ims(judges: Judges) -> Iterator[Row]:
    for name in ("ims", "ims_survivor"):
        snapshots = {int(each.path.stem): strokes_of(each) for each in manifest(name)}
        early = [stroke for number in range(101) for stroke in snapshots.get(number, [])]
        judge = judges.commissioned(early, ORDERS[name])
        run = [
            (number, s) for number, strokes in snapshots.items() if number > 100 for s in strokes
        ]
        judged = [(stroke, judge.judge(stroke)) for _, stroke in run]
        timed = zip(run, states(judged), strict=True)
        alarms = (f"{number}, `{state}`" for (number, _), state in timed if state in FAULTS)
        yield f"`{name}`: first alarm, at snapshot", next(alarms, "none")


def mfpt(judges: Judges) -> Iterator[Row]:
    judged = _judged(judges.uncommissioned(ORDERS["mfpt"]), manifest("mfpt"))
    yield "Named right", count(judged, right)
    yield "Named wrong", count(judged, wrong)


def other_rigs(judges: Judges) -> Iterator[Row]:
    yield (
        "`kau` named",
        count(_judged(judges.uncommissioned(ORDERS["kau"]), manifest("kau")), right),
    )
    for name in ("pump_x", "pump_z"):
        healthy = [each for each in manifest(name) if each.label == "healthy"]
        faulty = [each for each in manifest(name) if each.label != "healthy"]
        judge = judges.commissioned(strokes_of(*healthy[:3]), ORDERS[name])
        yield f"`{name}`: other healthy runs `healthy`", count(_judged(judge, healthy[3:]), right)
        yield f"`{name}`: faults raised", count(_judged(judge, faulty), _faulty)
        judged = _judged(judges.uncommissioned(ORDERS[name]), healthy)
        yield f"`{name}` never commissioned: a fault on healthy runs", count(judged, _faulty)
    speeds = manifest("printer")
    for rpms in ((600, 1200), (900,), (1200,)):
        judge = judges.commissioned(strokes_of(*(r for r in speeds if r.rpm in rpms)), None)
        yield (
            f"`printer` commissioned at {rpms} rpm: `healthy`",
            count(_judged(judge, speeds), right),
        )


@cache
def healthy_runs() -> dict[str, tuple[list[Stroke], list[Stroke]]]:
    """Of each rig that has them: the strokes to commission on, and its other healthy ones."""
    runs = {}
    for name in ("hit", "cwru", "ims", "ims_survivor", "pump_x", "pump_z", "printer"):
        healthy = [each for each in manifest(name) if each.label == "healthy"]
        if name == "hit":
            learnt = [replace(each, end_s=2.5) for each in healthy]
            healthy = [replace(each, start_s=2.5) for each in healthy]
        elif name.startswith("ims"):
            learnt = [each for each in healthy if int(each.path.stem) <= 100]
        elif name == "printer":
            learnt = [each for each in healthy if each.rpm in (600, 1200)]
        else:
            learnt = [each for each in healthy if each.load == "2"] or healthy[:3]
        runs[name] = strokes_of(*learnt), strokes_of(*(r for r in healthy if r not in learnt))
    return runs
