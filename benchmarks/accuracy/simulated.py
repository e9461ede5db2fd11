"""Trials on the simulated axis, which shares no code with the faults that the network learns."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise, product

from benchmarks.accuracy.trial import (
    LEAD_MM,
    Judges,
    Row,
    count,
    right,
    strokes_in,
    wrong,
)
from drivers.sim.source import simulate
from edge.pipeline.axis import AxisSetup
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import JudgedStroke, SkippedMove
from models.physics.bearing import Orders
from models.physics.catalogue import find_bearing
from models.verdicts import FAULTS

_JUDGED = 2000
_ONSET_S, _GROWTH_DB_PER_MIN, _START_DB = 120, 1.0, -25


def _moves(judge, **settings):
    pipeline = Pipeline({"x": AxisSetup(judge, LEAD_MM)})
    blocks = simulate(orders=judge.orders, lead_mm=LEAD_MM, **settings)
    return (
        result for result in pipeline.play(blocks) if isinstance(result, JudgedStroke | SkippedMove)
    )


def production(judges: Judges) -> Iterator[Row]:
    orders = find_bearing("6205")
    judge = judges.commissioned(strokes_in(simulate(orders=orders, moves=10)), orders)
    moves, judged, timed = 0, 0, []
    for result in _moves(judge, programme="production", seed=1):
        moves += 1
        if isinstance(result, JudgedStroke):
            timed.append((result.clock_s, result.state))
            judged += result.judgement.verdict != "unknown"
        if judged == _JUDGED:
            break
    alarms = sum(a not in FAULTS and b in FAULTS for (_, a), (_, b) in pairwise(timed))
    yield f"Alarms in {judged} judged strokes, {judged / moves:.0%} of {moves} moves", alarms
    healthy_s = sum(b - a for (a, state), (b, _) in pairwise(timed) if state == "healthy")
    yield "Share of that time `healthy`", f"{healthy_s / timed[-1][0]:.1%}"

    for fault in ("outer_race", "inner_race"):
        run = _moves(
            judge,
            programme="production",
            seed=2,
            seconds=_ONSET_S + 1800,
            fault=fault,
            fault_db=_START_DB,
            onset_s=_ONSET_S,
            growth_db_per_min=_GROWTH_DB_PER_MIN,
        )
        raised = (r.clock_s for r in run if isinstance(r, JudgedStroke) and r.state == fault)
        minutes = (next(raised, math.inf) - _ONSET_S) / 60
        delay = f"{minutes:.0f} min, {_START_DB + minutes * _GROWTH_DB_PER_MIN:.0f} dB"
        yield f"Growing `{fault}` fault: delay to the alarm, and its strength then", delay


def preloaded(judges: Judges) -> Iterator[Row]:
    orders = Orders(8.3, 9.7, 3.2)
    judge = judges.commissioned(strokes_in(simulate(orders=orders, machine=1, moves=10)), orders)
    for fault_db in (6, -6, -12):
        judged = [
            (fault, [judge.judge(stroke)])
            for fault, slip, seed in product(
                ("outer_race", "inner_race"), (0.002, 0.015), (1, 2, 3)
            )
            for stroke in islice(
                strokes_in(
                    simulate(
                        orders=orders,
                        machine=1,
                        seed=seed,
                        moves=4,
                        fault=fault,
                        fault_db=fault_db,
                        modulation=0.1,
                        slip=slip,
                    )
                ),
                4,
            )
        ]
        yield f"Strokes at {fault_db:+d} dB: named right", count(judged, right)
        yield f"Strokes at {fault_db:+d} dB: named wrong", count(judged, wrong)
