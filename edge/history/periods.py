"""When an axis had an alarm, when it was tested and healthy, and when nothing listened."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from edge.condition.clocks import DAY_S
from edge.history.curves import Measured
from edge.messages import EventMessage, StateMessage
from edge.summary import Look
from models.verdicts import FAULTS

Span = tuple[float, float]

# A daily test is not at the same hour each day.
_TEST_LASTS_S = 1.1 * DAY_S


def periods_of(
    events: Sequence[EventMessage],
    state: StateMessage,
    rows: Measured,
    unmonitored: Sequence[Span],
    most: int,
) -> dict[Look, list[Span]]:
    """At most `most` of `healthy`, and fewer of the others. Those at present last to its `time`."""
    found: dict[Look, list[Span]] = defaultdict(list)
    tests = rows.time[rows.outcome == 1]
    for look, start, end in _states(events, state):
        found[look] += _tested(tests, start, end) if look == "healthy" else [(start, end)]
    if older := found["healthy"][:-most]:
        found["healthy"] = found["healthy"][-most:]
        # An alarm in between is drawn over it.
        found["at_times"] = [(older[0][0], older[-1][1])]
    # A PC that is off every night would fill the list.
    found["unmonitored"] = [(start, end) for start, end in unmonitored if end - start > DAY_S]
    return {
        look: [
            (round(a, 1), round(b, 1)) for a, b in spans[0 if look == "healthy" else -most // 4 :]
        ]
        for look, spans in found.items()
        if spans
    }


def _states(
    events: Sequence[EventMessage], state: StateMessage
) -> Iterator[tuple[Look, float, float]]:
    def look(word: str | None, told: EventMessage | StateMessage) -> Look | None:
        if word in FAULTS or getattr(told, "kind", None) == "severity":
            return told.severity or "slight"
        return "healthy" if word == "healthy" else None

    changes = [
        (each.time.timestamp(), look(each.after, each))
        for each in events
        if each.kind in ("state", "finding", "severity")
    ]
    # Its event may have gone out while the disk was failing.
    changes.append(
        (max([state.since.timestamp(), *(t for t, _ in changes)]), look(state.state, state))
    )
    starts = [next(run) for _, run in groupby(changes, key=lambda change: change[1])]
    for (start, shown), (end, _) in pairwise([*starts, (state.time.timestamp(), None)]):
        if shown and end >= start:
            yield shown, start, end


def _tested(tests: np.ndarray, start: float, end: float) -> list[Span]:
    times = tests[slice(*np.searchsorted(tests, [start - _TEST_LASTS_S, end], "right"))]
    runs = np.split(times, np.flatnonzero(np.diff(times) > _TEST_LASTS_S) + 1)
    return [
        (max(start, float(run[0])), min(end, float(run[-1]) + _TEST_LASTS_S))
        for run in runs
        if len(run)
    ]
