"""A report's content, read from the history."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace

from edge.condition.clocks import DAY_S, Calendar, Clock
from edge.condition.summary import STOPPED, Absence, condition_of
from edge.history.reader import History
from edge.history.summariser import Life
from edge.messages import StateMessage
from edge.report.content import MAP_COLUMNS, AxisReport, Report

# A running daemon stores its state far more often than this.
SILENT_S = 600
_REPLAYED = (
    "Recordings were replayed for this axis, and they have a history of their own. "
    "Add `--replay` to `feedmon report` to see it."
)


def stored_report(
    history: History,
    machine: str,
    axes: Iterable[str],
    now: float,
    days: float | None = None,
    running: bool = True,
    replayed: Collection[str] = (),
) -> Report:
    """`replayed` are the axes that `report --replay` would have something to show of."""
    clock, drawn_from = Calendar(now), now - days * DAY_S if days else -math.inf
    records, states, reports = history.records(), history.states(), []
    for name in axes:
        if state := states.get(name):
            life, absence = Life(history, records[name], state), absence_of(state, running, now)
            reports.append(axis_report(life, clock, absence, drawn_from))
        else:
            nothing = condition_of(None, clock)
            nothing = replace(nothing, advice=_REPLAYED) if name in replayed else nothing
            reports.append(AxisReport(name, None, nothing))
    return Report(machine, clock, reports)


def absence_of(state: StateMessage, running: bool, now: float) -> Absence | None:
    """A replay ends by itself, and is not meant to speak of the present."""
    heard = state.time.timestamp()
    if state.source == "replay" or (running and now - heard < SILENT_S):
        return None
    return STOPPED._replace(last_heard=heard)


def axis_report(
    life: Life, clock: Clock, absence: Absence | None = None, drawn_from: float = -math.inf
) -> AxisReport:
    summary = life.summary(drawn_from=drawn_from)
    condition, profiles = (
        condition_of(summary, clock, absence),
        life.profiles(MAP_COLUMNS, drawn_from),
    )
    return AxisReport(summary.axis, summary, condition, life.kept_strokes(), profiles, drawn_from)
