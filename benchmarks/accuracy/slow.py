"""Changes over days, with six strokes of a test cycle each day; and a day's shocks."""

import math
from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy.replayed import by_angle, hit
from benchmarks.accuracy.trial import LEAD_MM, Judges, Row, new_alarm, strokes_in
from drivers.sim.source import simulate
from edge.condition.notices import Notices
from edge.config.settings import GateSettings
from edge.pipeline.extractor import StrokeExtractor
from edge.pipeline.shocks import Shock
from models.physics.catalogue import find_bearing
from models.verdicts import FAULTS

_6205 = find_bearing("6205")
_DB_A_DAY = 0.2


def _days(judges: Judges, machine: int, runs) -> Iterator[tuple[list[str], str]]:
    """The notices that began on each day, and its last state."""
    judge = judges.commissioned(strokes_in(simulate(machine=machine, moves=10)), _6205)
    notices, alarm = Notices(), new_alarm()
    for day, blocks in enumerate(runs):
        begun = []
        for stroke in strokes_in(blocks):
            before, judgement = set(notices.active), judge.judge(stroke)
            notices.add(judgement.drift, day)
            alarm.vote(stroke, judgement)
            begun += set(notices.active) - before
        yield begun, alarm.state


def growing(judges: Judges) -> Iterator[Row]:
    def run(machine, fault, day):
        level_db = first_db + _DB_A_DAY * day if day >= 5 else -60
        if isinstance(fault, str):
            return simulate(machine=machine, moves=6, seed=day + 1, fault=fault, fault_db=level_db)
        healthy = simulate(machine=machine, moves=6, seed=day + 1)
        return by_angle(healthy, fault, 0.05 * 10 ** (level_db / 20))

    real = [hit(label, 600)[0] for label in ("outer_race", "inner_race")]
    for words, faults in (("Simulated", ("outer_race", "inner_race", "nut")), ("`hit`", real)):
        ahead = []
        for machine, fault in enumerate(faults, 100):
            first_db, noticed = -32, None
            runs = (run(machine, fault, day) for day in range(200))
            for day, (begun, state) in enumerate(_days(judges, machine, runs)):
                noticed = noticed or (day if begun else None)
                if state in FAULTS:
                    ahead.append((day - (noticed or day), round(first_db + _DB_A_DAY * day, 1)))
                    break
        yield (
            f"{words} faults growing by 0.2 dB a day: days from notice to alarm, and dB then",
            str(ahead),
        )


def healthy_year(judges: Judges) -> Iterator[Row]:
    def run(day):
        season, rng = math.sin(2 * math.pi * day / 365), np.random.default_rng(day)
        # 2 dB with the seasons, a cold or a warm machine, and the override where it was left.
        return simulate(
            machine=100,
            moves=6,
            seed=day + 1,
            level_g=0.05 * 10 ** (season / 10) * rng.uniform(0.9, 1.3),
            resonance_shift=-0.015 * season,
            feed_mm_s=rng.choice([100, 100, 100, 80, 120]),
        )

    days = list(_days(judges, 100, map(run, range(365))))
    notices = [code for begun, _ in days for code in begun]
    alarms = sum(state in FAULTS for _, state in days)
    yield ("A healthy year", f"{len(notices)} notices {notices or ''}, {alarms} days of alarm")


def shocks(judges: Judges) -> Iterator[Row]:
    count = 0
    for hour in range(24):
        extractor = StrokeExtractor("x", LEAD_MM, GateSettings())
        settings = {"machine": hour, "seed": hour, "backlash_g": 5, "level_g": 0.1, "rate_hz": 5000}
        for block in simulate(programme="production", seconds=3600, **settings):
            count += sum(isinstance(item, Shock) for _, item in extractor.push(block))
    yield ("Shocks in a day of production, with tool changes and 5 g reversals", str(count))
