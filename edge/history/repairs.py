"""Each repair, with the axis's level before the damage, before the repair and after it."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby, pairwise

import numpy as np

from edge.condition.clocks import DAY_S
from edge.history.curves import Column, Measured
from edge.messages import Damage, EventMessage, Finding
from edge.summary import Repair
from edge.text import moment

# A new bearing has run in by then, and what comes later is not the repair's doing.
_JUDGED_AFTER_S = 30 * DAY_S
# The rows that a level is the median of: three round trips, or three days.
_ROWS = 6
_NAMING = {"component", "candidates", "part", "from_mm", "to_mm", "reason_code"}


def repairs_of(
    events: Sequence[EventMessage], rows: Measured, raised: Sequence[Finding]
) -> list[Repair]:
    """Oldest first. `raised` are the findings at present."""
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
        since = [e.finding for e in events if e.finding and e.time > repair.ack.time] + [*raised]
        repair.other_damage = any(each.since < repair.ack.time for each in since)
        # A day's row has the mean time of its strokes.
        last_time = (repair.tested or repair.ack.time) + timedelta(days=1)
        new = (each for each in since if repair.ack.time < each.since <= last_time)
        repair.again = next(map(named, new), None)
    return repairs


def named(finding: Finding) -> Damage:
    """Only what it is, and where."""
    return Damage(**finding.model_dump(include=_NAMING, exclude_defaults=True))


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
