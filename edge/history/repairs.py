"""Each repair, with the axis's level before the damage, before the repair and after it."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from edge.condition.clocks import DAY_S
from edge.history.curves import Column, Measured
from edge.messages import EventMessage
from edge.summary import Repair
from edge.text import moment

# A new bearing has run in by then, and what comes later is not the repair's doing.
_JUDGED_AFTER_S = 30 * DAY_S
# The rows that a level is the median of: three round trips, or three days.
_ROWS = 6


def repairs_of(events: Sequence[EventMessage], rows: Measured) -> list[Repair]:
    """Oldest first."""
    marked = (each for each in events if each.ack and each.ack.action == "repaired")
    # There is an event for each finding.
    repairs = [
        Repair(ack=ack, findings=[each.finding for each in own if each.finding])
        for ack, own in groupby(marked, key=lambda each: each.ack)
        if ack
    ]
    times = [-np.inf, *(each.ack.time.timestamp() for each in repairs), np.inf]
    for repair, (last, time), later in zip(repairs, pairwise(times), times[2:], strict=False):
        _measure(repair, rows.between(last, time), rows.between(time, later))
    return repairs


def _measure(repair: Repair, before: Measured, after: Measured) -> None:
    # The new component may have been tested before anyone marked the repair.
    repair.before_g = _level(before.level_g[before.faulty][-_ROWS:]) or _level(
        before.level_g[-_ROWS:]
    )
    began = min((each.since for each in repair.findings), default=repair.ack.time).timestamp()
    # Of all that time, since the damage was there for a while before it was found.
    repair.healthy_g = _level(before.level_g[~before.faulty & (before.time < began)])
    if len(after.time):
        after = after.between(-np.inf, after.time[0] + _JUDGED_AFTER_S)
        repair.after_g, repair.tested = _level(after.level_g[-_ROWS:]), moment(after.time[-1])
        repair.strokes = int(after.strokes.sum())
        repair.faulty = int(after.strokes[after.faulty].sum())


def _level(levels_g: Column) -> float | None:
    known = levels_g[np.isfinite(levels_g)]
    return float(f"{np.median(known):.3g}") if len(known) else None
