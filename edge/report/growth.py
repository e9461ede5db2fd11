"""How fast a raised fault has been growing. It looks back only, and predicts nothing."""

from dataclasses import dataclass

import numpy as np

from edge.condition.clocks import DAY_S
from edge.report.content import AxisReport
from models.verdicts import FAULTS

GROWTH_STROKES = 3

# Older growth says little about the present.
LOOK_BACK_S = 21 * DAY_S
# Strokes of one unchanging fault differ by about this much.
STEADY_DB = 1.5


@dataclass(frozen=True)
class Growth:
    now_db: float
    # None while there are too few strokes to tell.
    change_db: float | None = None
    span: float = 0.0


def measure_growth(axis: AxisReport) -> Growth | None:
    """Compares the two ends of the present alarm, in the direction that shows the most."""
    # A new baseline moves every level.
    start = axis.last_time("commissioning")
    points = [p for p in axis.current if p.growth_db is not None and p.time >= start]
    faulty = [point for point in points if point.verdict in FAULTS][-2 * GROWTH_STROKES :]
    if not faulty:
        return None if axis.growth_db is None else Growth(axis.growth_db)
    way = max(faulty, key=lambda point: point.growth_db or 0).direction
    times, levels = np.array([(p.time, p.growth_db) for p in points if p.direction == way]).T
    raised = [event.time for event in axis.events if event.is_alarm and event.before not in FAULTS]
    # From the strokes that raised the alarm.
    first = np.searchsorted(times, max(raised, default=-np.inf), "right") - GROWTH_STROKES
    first = max(first, np.searchsorted(times, times[-1] - LOOK_BACK_S))
    times, levels = times[first:], levels[first:]
    first_db, now_db = (
        float(np.median(levels[:GROWTH_STROKES])),
        float(np.median(levels[-GROWTH_STROKES:])),
    )
    if len(times) < 2 * GROWTH_STROKES:
        return Growth(now_db)
    return Growth(now_db, now_db - first_db, float(times[-1] - times[0]))
