"""A report's content, read from the history."""

import json
import math
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from markupsafe import Markup

from drivers.settings import is_live
from edge.condition.clocks import DAY_S, Calendar
from edge.config import Config
from edge.history.reader import History
from edge.history.records import Json as Message
from edge.report.content import (
    Absence,
    AxisReport,
    ComponentPoint,
    Event,
    Finding,
    Report,
    ShownStroke,
    unix_time,
)
from models.verdicts import FAULTS

# A running daemon stores its state far more often than this.
SILENT_S = 600
_START = Markup("Start <code>feedmon run</code>, then run the test cycle.")


def _json(message: Any) -> Message:
    return dict(json.loads(message.payload()))


def lapse_hours(config: Config) -> dict[str, float]:
    return {name: axis.debounce.lapse_hours for name, axis in config.axes.items()}


def stored_report(
    history: History,
    machine: str,
    axes: Mapping[str, float | None],
    now: float,
    days: float | None = None,
    running: bool = True,
) -> Report:
    """`axes` has each one's `lapse_hours`, or None if it has left the configuration."""
    states, reports = history.states(), []
    for name, hours in axes.items():
        axis = _axis(history, name, _json(states[name]), now, running) if name in states else None
        reports.append(axis := axis or AxisReport(name))
        axis.lapse_hours = hours or axis.lapse_hours
        axis.drawn_from = now - days * DAY_S if days else -math.inf
    return Report(machine, Calendar(now), reports)


def stored_events(history: History, axis: str) -> list[Event]:
    """With the commissionings, in time order."""
    events = [
        Event.of(unix_time(message["time"]), message)
        for message in map(_json, history.events(axis))
    ]
    events += [Event(each.time, "commissioning") for each in history.commissionings(axis)]
    return sorted(events, key=attrgetter("time"))


def _axis(history: History, name: str, state: Message, now: float, running: bool) -> AxisReport:
    record, events = history.records()[name], stored_events(history, name)
    since, start = unix_time(state["since"]), -math.inf
    strokes, finding = _strokes(history, name), Finding.of(state["state"], state)
    if record.live:
        # A trial that came before says nothing of the machine.
        trials = [
            e for e in map(_json, history.events(name)) if e["seq"] and not is_live(e["source"])
        ]
        tried_until = unix_time(trials[-1]["time"]) if trials else -math.inf
        events = [event for event in events if event.time > tried_until]
        if trials:
            start = next((e.time for e in events if e.kind != "commissioning"), since)
        strokes = [each for each in strokes if is_live(each.message["source"])]
    if state["state"] in FAULTS and not any(e.is_alarm and e.time == since for e in events):
        # Its event went out while the disk was failing.
        reason = record.state.findings[0].reason
        events.append(Event(since, "state", state["state"], detail=reason, finding=finding))
    monitored, unmonitored = history.monitored(name), history.unmonitored(name)
    watched = max((end for _, end in monitored), default=now)
    if now - watched > SILENT_S:
        unmonitored.append((watched, now))
    heard = max(unix_time(state["time"]), watched if monitored else 0)
    stopped = not running or now - heard > SILENT_S
    absence = Absence("the monitor is not running", _START, heard, state["source"] == "replay")
    return AxisReport(
        name,
        record.orders,
        state["source"],
        state["commissioned"],
        state["state"],
        finding.component,
        finding.candidates,
        since=since,
        reason=record.state.findings[0].reason if record.state.findings else state["reason"],
        blind=record.condition.blind.text if record.condition.blind else None,
        severity=state["severity"],
        last_judged=unix_time(state["last_judged"]) if state["last_judged"] else None,
        growth_db=state.get("growth_db"),
        notices=[notice["text"] for notice in state.get("notices", ())],
        unjudged=history.last_unjudged(name),
        status=state["status"],
        absence=absence if stopped else None,
        skipped=state["skipped"],
        points=[point for point in history.trend(name) if point.time >= start],
        component_points=[p for p in _component_points(history, name, strokes) if p.time >= start],
        events=sorted(events, key=attrgetter("time")),
        unmonitored=unmonitored,
        strokes=strokes,
    )


def _strokes(history: History, axis: str) -> list[ShownStroke]:
    strokes = [
        ShownStroke(e.time, _json(e.message), e.spectrum, e.profile) for e in history.earlier(axis)
    ]
    # The latest may be among the earlier too, there without their samples.
    strokes += map(ShownStroke.of, history.latest(axis))
    unique = {(round(each.time, 3), each.message["direction"]): each for each in strokes}
    return sorted(unique.values(), key=attrgetter("time"))


def _component_points(
    history: History, axis: str, strokes: list[ShownStroke]
) -> list[ComponentPoint]:
    judged = (
        each for each in map(_json, history.recent_strokes(axis)) if each["verdict"] != "unknown"
    )
    recent = [ComponentPoint.of(unix_time(each["time"]), each) for each in judged]
    older = (each for each in strokes if not recent or each.time < recent[0].time)
    return [ComponentPoint.of(each.time, each.message) for each in older] + recent
