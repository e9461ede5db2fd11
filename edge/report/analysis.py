"""A report's content, gathered while `analyze` runs."""

import uuid
from dataclasses import replace

from edge.condition.clocks import Recordings
from edge.history.earlier import MOST_STROKES, Label, least_needed
from edge.history.latest import Latest
from edge.history.trend import stroke_point
from edge.pipeline.outgoing import event_message, stroke_message
from edge.pipeline.results import Change, JudgedStroke, Result
from edge.report.content import AxisReport, ComponentPoint, Event, Report, ShownStroke
from edge.sentences import say
from models.physics.bearing import Orders


class Analysis:
    """Keeps a few numbers for each stroke, and the samples of only a few strokes."""

    def __init__(self, machine: str, axis: str, orders: Orders | None, commissioned: bool) -> None:
        self._machine = machine
        self._axis = AxisReport(axis, orders, "files", commissioned)
        self._files: list[str] = []
        self._strokes: dict[Label, ShownStroke] = {}

    def add(self, result: Result) -> None:
        if isinstance(result, JudgedStroke):
            self._add_stroke(result)
        elif isinstance(result, Change):
            self._add_change(result)
        else:
            self._axis.skipped[result.reason] = self._axis.skipped.get(result.reason, 0) + 1

    def report(self) -> Report:
        axis = replace(self._axis, strokes=list(self._strokes.values()))
        return Report(self._machine, Recordings(self._files), [axis])

    def _add_stroke(self, judged: JudgedStroke) -> None:
        axis, verdict = self._axis, judged.judgement.verdict
        self._files.append(judged.file or "")
        time = len(self._files)
        axis.points.append(stroke_point(time, judged))
        if verdict == "unknown":
            axis.unjudged = say(judged.judgement.reason)
            return
        axis.last_judged, message = time, stroke_message(self._machine, "replay", judged).as_json()
        axis.component_points.append(ComponentPoint.of(time, message))
        new = Label(time, judged.stroke.direction, verdict)
        # Samples of the last of each verdict, so that one odd stroke does not hide the evidence.
        for label, stroke in self._strokes.items():
            if stroke.move and (label.way, label.verdict) == (new.way, new.verdict):
                self._strokes[label] = replace(stroke, move=None)
        self._strokes[new] = ShownStroke.of(
            Latest.of(time, judged, stroke_message(self._machine, "replay", judged))
        )
        if len(self._strokes) > MOST_STROKES:
            del self._strokes[least_needed(list(self._strokes))]

    def _add_change(self, change: Change) -> None:
        axis, time = self._axis, len(self._files)
        event = Event.of(
            time, event_message(self._machine, "replay", change, uuid.uuid4()).as_json()
        )
        axis.events.append(event)
        if change.kind in ("state", "severity"):
            axis.severity = change.severity
        if change.kind == "state":
            axis.state, axis.component, axis.candidates, _ = event.finding
            axis.since, axis.reason = time, change.reason
