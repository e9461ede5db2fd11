"""A report's content, gathered while `analyze` runs, in a history of its own in memory."""

import os
import uuid
from collections import Counter, deque
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from edge.condition.clocks import DAY_S, Calendar, Recordings
from edge.history.database import in_memory
from edge.history.earlier import MOST_STROKES, Label, least_needed
from edge.history.latest import KeptStroke, Latest
from edge.history.reader import History
from edge.history.records import AxisRecord
from edge.history.summariser import Life
from edge.history.transaction import StrokeEntry, Transaction, write
from edge.history.trend import stroke_point
from edge.messages import StateMessage
from edge.pipeline.axis import AxisPipeline
from edge.pipeline.outgoing import event_message, heading, stroke_message
from edge.pipeline.results import Change, JudgedStroke, Result
from edge.report.content import Report
from edge.report.stored import axis_report
from edge.text import moment


class Analysis:
    """Keeps a few numbers for each stroke, and the samples of only a few strokes."""

    def __init__(self, machine: str, axis: AxisPipeline, dated: bool) -> None:
        self._machine, self._axis, self._dated = machine, axis, dated
        self._db = in_memory()
        self._files: list[str] = []
        self._skipped: Counter[str] = Counter()
        self._strokes: dict[Label, KeptStroke] = {}
        # On the report's clock: the last stroke, and when things that the state dates happened.
        self._time = moment(0)
        self._times: dict[str, datetime] = {}

    def add(self, result: Result) -> None:
        if isinstance(result, JudgedStroke):
            self._add_stroke(result)
        elif isinstance(result, Change):
            self._add_change(result)
        else:
            self._skipped[result.reason] += 1

    def close(self) -> None:
        self._db.close()

    def report(self) -> Report:
        alarm, judge = self._axis.alarm, self._axis.judge
        state = StateMessage(
            **heading(self._machine, self._axis.name, "replay", self._time),
            **alarm.public(),
            commissioned=judge.commissioned,
            commissioned_at=judge.commissioned_at,
            skipped=self._skipped,
            heartbeat_s=30,
        )
        state.status, state.last_judged = "ok", self._times.get("judged")
        state.since = self._times.get("state", self._time)
        for finding in state.findings:
            finding.since = self._times.get(finding.id, self._time)
        if state.shock:
            state.shock = state.shock.model_copy(update={"time": self._times["shock"]})
        record = AxisRecord(condition=alarm.snapshot(), state=state, orders=judge.orders)
        history = History(self._db, Path(os.devnull))
        life = Life(history, record, state, strokes=list(self._strokes.values()))
        clock = (
            Calendar(self._time.timestamp(), self._files)
            if self._dated
            else Recordings(self._files)
        )
        return Report(self._machine, clock, [axis_report(life, clock)])

    def _add_stroke(self, judged: JudgedStroke) -> None:
        self._files.append(judged.file or "")
        self._time = judged.time if self._dated else moment(len(self._files) * DAY_S)
        judged, time = replace(judged, time=self._time), self._time.timestamp()
        message = stroke_message(self._machine, "replay", judged)
        entry = StrokeEntry(judged.axis, stroke_point(time, judged), message)
        write(self._db, Transaction(strokes=deque([entry])))
        if message.verdict != "unknown":
            self._times["judged"] = self._time
        elif judged.judgement.obstacle != "baseline":
            return
        new = Label(time, message.direction, message.verdict)
        # Samples of the last of each verdict, so that one odd stroke does not hide the evidence.
        for label, kept in self._strokes.items():
            if isinstance(kept, Latest) and label[1:] == new[1:]:
                self._strokes[label] = KeptStroke(
                    kept.time, kept.message, kept.spectrum, kept.profile
                )
        self._strokes[new] = Latest.of(time, judged, message)
        if len(self._strokes) > MOST_STROKES:
            del self._strokes[least_needed(list(self._strokes))]

    def _add_change(self, change: Change) -> None:
        time = change.time if self._dated else self._time
        self._times[change.kind] = time
        if change.finding:
            self._times.setdefault(change.finding.id, time)
        event = event_message(self._machine, "replay", replace(change, time=time), uuid.uuid4())
        write(self._db, Transaction(events=deque([event])))
