"""Turns what the pipeline finds on one axis into messages and records."""

import logging
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from drivers.block import SourceKind
from drivers.settings import is_live
from edge.condition.findings import subject
from edge.condition.level import with_baseline
from edge.condition.sisters import compare
from edge.config import Config
from edge.history.acks import Ack
from edge.history.captures import REFERENCE, Capture, capture_path
from edge.history.latest import Latest
from edge.history.records import AxisRecord, continues
from edge.history.transaction import Commissioned, StrokeEntry
from edge.history.trend import stroke_point
from edge.messages import EventMessage, StateMessage, StrokeMessage
from edge.mqtt.retained import roots_of
from edge.mqtt.sender import Sender
from edge.pipeline.axis import AxisPipeline
from edge.pipeline.outgoing import event_message, heading, stroke_message
from edge.pipeline.results import Change, JudgedStroke, MoveSamples
from edge.service.clock import SteadyClock, WallClock
from edge.service.history_writer import MAX_HELD, Work
from edge.text import timestamp
from models import reasons
from models.diagnosis.judge import Judge
from models.stroke import Direction
from models.verdicts import FAULTS

log = logging.getLogger("feedmon")

# A longer pause between two ticks, or a step of the wall clock, ends a monitored stretch.
_BREAK_S = 10.0
# The record and the latest strokes are written this often at least, and to spare the disk, the
# strokes no more often.
_SAVE_S = 60.0


class AxisPublisher:
    """Each method adds to the `Work` that it is given, which is then stored as one."""

    def __init__(
        self,
        pipeline: AxisPipeline,
        name: str,
        kind: SourceKind,
        config: Config,
        sender: Sender,
        wall: WallClock,
        sisters_g: Callable[[str, bool], Sequence[float]] = lambda *_: (),
    ) -> None:
        """`name` is the axis's in topics and in the history."""
        self.name, self._kind = name, kind
        self._pipeline, self._alarm = pipeline, pipeline.alarm
        self._sender, self._prefix = sender, config.mqtt.prefix
        self._clock, self._wall = SteadyClock(), wall
        self._type, self._sisters_g = config.machine.type, sisters_g
        # The last state message.
        self.state = self._state_message(wall.now(), {})
        self._record = AxisRecord(
            condition=self._alarm.snapshot(), state=self.state, unchecked_after=0
        )
        # The last event that the disk had as this run began.
        self._known_seq = 0
        # Events that may yet have to be numbered anew.
        self._unchecked: deque[EventMessage] = deque(maxlen=MAX_HELD)
        self._raise_after = config.axes[pipeline.name].debounce.raise_after
        # An alarm's capture that lacks strokes from before a restart, and their direction.
        self._short_capture: tuple[Capture, Direction | None] | None = None
        self._direction: Direction | None = None
        # The last stroke's captures by finding, for the other events that it causes.
        self._captured: dict[str, str] = {}
        self._latest: dict[Direction | None, Latest] = {}
        self._reference_s = config.history.reference_hours * 3600
        self._stretch: tuple[float, float] | None = None
        self._reference_due = self._heartbeat_due = self._save_due = self._latest_due = 0.0
        self._changed = True

    @property
    def judge(self) -> Judge:
        return self._pipeline.judge

    def restore(
        self,
        record: AxisRecord | None,
        undelivered: Iterable[EventMessage],
        last_reference: float,
        work: Work,
    ) -> None:
        self._note_commissioning(work)
        if last_reference > self._commissioned_at():
            self._reference_due = min(last_reference, self._clock()) + self._reference_s
        if record is None:
            return
        self._known_seq = known_seq = record.known_seq
        roots = roots_of(record, self._prefix)
        self._record = record.model_copy(update={"unchecked_after": known_seq, "roots": roots})
        self._unchecked += (e for e in undelivered if e.axis == self.name and e.seq > known_seq)
        alarm = self._alarm
        alarm.restore(record.condition)
        self._pipeline.running = record.running
        if is_live(self._kind) and not record.live:
            # What a trial found in a recording or a simulation says nothing of the machine.
            self._publish(alarm.start_anew(reasons.NOW_LIVE), work)
            self._pipeline.running, self._reference_due = None, 0.0
        self._publish(alarm.set_up(alarm.setup), work)
        if self._wall.started_behind:
            self._publish(alarm.lapse(reasons.CLOCK_BEHIND), work)
        self._publish(alarm.advance(0, self._wall.now()), work)
        log.info("axis %s: %s since %s", self.name, alarm.state, timestamp(alarm.public()["since"]))

    def recover(self, copy: StateMessage | None, work: Work) -> None:
        """First before anything has been published, and again if the copy comes only later."""
        sent, known_seq = self._record.unchecked_after is None, self._known_seq
        self._record.unchecked_after = None
        if copy and continues(copy, is_live(self._kind), known_seq):
            log.warning("axis %s: the disk lacks what the broker has: %s", self.name, copy.state)
            work.transaction.events += (
                _moved_up(e, copy.seq - known_seq, known_seq) for e in self._unchecked
            )
            self._publish(self._alarm.recover(copy, known_seq, sent), work)
        self._unchecked.clear()
        self._changed = True

    def judge_with(self, judge: Judge, work: Work) -> None:
        self._publish(self._pipeline.judge_with(judge), work)
        self._note_commissioning(work)

    def _note_commissioning(self, work: Work) -> None:
        judge, self._reference_due, self._changed = self.judge, 0.0, True
        if judge.baseline_id:
            work.transaction.commissionings.append(
                Commissioned(self.name, self._commissioned_at(), judge.baseline_id, judge.model_id)
            )

    def _commissioned_at(self) -> float:
        time = self.judge.commissioned_at
        return datetime.fromisoformat(time).timestamp() if time else 0.0

    def stroke(self, judged: JudgedStroke, work: Work) -> StrokeMessage:
        judged, verdict = replace(judged, axis=self.name), judged.judgement.verdict
        message = stroke_message(self._sender.machine, self._kind, judged)
        point = stroke_point(judged.time.timestamp(), judged)
        work.transaction.strokes.append(StrokeEntry(self.name, point, message))
        self._save_due, self._direction, self._captured = 0.0, judged.stroke.direction, {}
        if verdict != "unknown" or judged.judgement.obstacle == "baseline":
            self._changed |= verdict != "unknown" and self.state.last_judged is None
            self._latest[judged.stroke.direction] = Latest.of(point.time, judged, message)
        if verdict == judged.state == "healthy" and self._clock() >= self._reference_due:
            self._reference_due = self._clock() + self._reference_s
            path = capture_path(self.name, judged.time, self._alarm.seq, REFERENCE)
            work.captures.append(Capture(self.name, path, [judged.move], self._kind == "sim"))
        if verdict in FAULTS and self._short_capture:
            capture, direction = self._short_capture
            if direction == self._direction:
                self._capture(capture.path, [*capture.moves, judged.move], work)
        return message

    def skip(self, reason: str) -> None:
        hour = self._record.skipped.setdefault(str(int(self._clock() // 3600)), {})
        hour[reason] = hour.get(reason, 0) + 1

    def change(self, change: Change, work: Work, event_id: uuid.UUID | None = None) -> None:
        change, finding = replace(change, axis=self.name), change.finding
        if not event_id and finding and finding.seq == change.seq:
            # So that it keeps its id if it has to be made again from the broker's copy.
            event_id = uuid.uuid5(uuid.NAMESPACE_URL, f"{self._sender.monitor}/{finding.id}")
        event = event_message(self._sender.machine, self._kind, change, event_id or uuid.uuid4())
        self._changed = True
        if change.missed:
            work.transaction.missed.append(event)
            return
        if change.judgement:
            event.model, event.baseline = self.judge.model_id, self.judge.baseline_id
        if change.kind == "state" and not finding:
            self._short_capture = None
        if change.moves:
            event.capture = self._capture_of(change, work)
        work.transaction.events.append(event)
        if self._record.unchecked_after is not None:
            self._unchecked.append(event)
        trouble = change.after in (*FAULTS, "sensor_fault", "no_data") or change.kind in (
            "severity",
            "shock",
        )
        why = f"by {change.ack.by}" if change.ack else change.reason
        log.log(
            logging.WARNING if trouble else logging.INFO,
            f"axis {self.name}: {change.kind}"
            + (f" {change.before} -> {change.after}" if change.after else "")
            + (f" ({why})" if why else ""),
        )

    def acknowledge(self, waiting: Sequence[Ack], work: Work) -> None:
        record = self._record
        for ack in waiting:
            if ack.axis != self.name or str(ack.id) in record.acks:
                continue
            changes = self._alarm.acknowledge(ack.findings, ack.given)
            if changes:
                for number, change in enumerate(changes):
                    self.change(change, work, ack.event_id(number))
            elif record.unchecked_after is not None:
                continue  # It may be of a finding that only the broker knows so far.
            else:
                log.warning("axis %s: ignored an acknowledgement of an earlier finding", self.name)
            done = {*record.acks, str(ack.id)}
            record.acks = [str(each.id) for each in waiting if str(each.id) in done]
            self._save_due = 0.0

    def conclude(self, work: Work, *, last: bool = False) -> None:
        """Adds the state message and the record, if either is due."""
        clock_s, record = self._clock(), self._record
        self._changed |= _news(self._public()) != _news(dict(self.state))
        if self._latest and (last or self._changed or clock_s >= self._latest_due):
            work.latest |= {(self.name, way): latest for way, latest in self._latest.items()}
            self._latest, self._latest_due = {}, clock_s + _SAVE_S
        time = self._wall.now()
        self._extend_stretch(time.timestamp(), work)
        publish = last or self._changed or clock_s >= self._heartbeat_due
        if not (publish or clock_s >= self._save_due):
            return
        hour = clock_s // 3600
        record.skipped = {key: n for key, n in record.skipped.items() if 0 <= hour - int(key) < 24}
        record.state = self.state = self._state_message(time, record.skipped)
        record.condition, record.orders = self._alarm.snapshot(), self.judge.orders
        record.running = self._pipeline.running
        record.baselines = with_baseline(record.baselines, self.judge.baseline)
        record.sure_time = self._wall.sure_time
        record.roots = record.roots | {f"{self._prefix}/{self._sender.machine}": time}
        work.transaction.records[self.name] = record.model_copy(deep=True)
        self._save_stretch(work)
        self._save_due, self._changed = clock_s + _SAVE_S, False
        if publish:
            work.states.append(self.state)
            self._heartbeat_due = clock_s + self._sender.heartbeat_s

    def _publish(self, changes: Iterable[Change], work: Work) -> None:
        for change in changes:
            self.change(change, work)

    def _capture_of(self, change: Change, work: Work) -> str:
        path = capture_path(self.name, change.time, change.seq, change.after or change.kind)
        if not change.finding:
            work.captures.append(Capture(self.name, path, change.moves, self._kind == "sim"))
            return path
        if change.finding.id not in self._captured:
            self._captured[change.finding.id] = path
            self._capture(path, change.moves, work)
        return self._captured[change.finding.id]

    def _capture(self, path: str, moves: Sequence[MoveSamples], work: Work) -> None:
        """Later strokes make up for missing ones, so that a replay raises the alarm again."""
        work.captures.append(capture := Capture(self.name, path, moves, self._kind == "sim"))
        short = len(moves) < self._raise_after
        self._short_capture = (capture, self._direction) if short else None

    def _public(self) -> dict[str, Any]:
        sisters = compare(self._alarm.level_g, self._sisters_g(self.name, is_live(self._kind)))
        return self._alarm.public() | {"type": self._type, "sisters": sisters}

    def _state_message(
        self, time: datetime, skipped: Mapping[str, Mapping[str, int]]
    ) -> StateMessage:
        return StateMessage(
            **heading(self._sender.machine, self.name, self._kind, time),
            **self._public(),
            commissioned=self.judge.commissioned,
            commissioned_at=self.judge.commissioned_at,
            skipped=sum(map(Counter, skipped.values()), Counter[str]()),
            heartbeat_s=self._sender.heartbeat_s,
            monitor=self._sender.monitor,
        )

    def _extend_stretch(self, time: float, work: Work) -> None:
        watching = self._alarm.status == "ok"
        if self._stretch and not (watching and 0 <= time - self._stretch[1] < _BREAK_S):
            self._save_stretch(work)
            self._stretch = None
        if watching:
            self._stretch = (self._stretch[0] if self._stretch else time, time)

    def _save_stretch(self, work: Work) -> None:
        if self._stretch:
            work.transaction.monitored[self.name, self._stretch[0]] = self._stretch[1]


def _news(state: Mapping[str, Any]) -> object:
    """What is published at once though it is no event. Figures wait for the heartbeat."""
    return (
        state["reason_code"],
        state["blind"],
        [finding.id for finding in state["findings"]],
        [notice.code for notice in state["notices"]],
        state["unconfirmed"] and subject(state["unconfirmed"]),
        state["sisters"] and state["sisters"].stands_out,
    )


def _moved_up(event: EventMessage, by: int, known_seq: int) -> EventMessage:
    event = event.model_copy(deep=True, update={"seq": event.seq + by})
    if event.finding and event.finding.seq > known_seq:
        event.finding.seq += by
    return event
