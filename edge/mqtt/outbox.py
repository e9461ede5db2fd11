"""What waits for the broker, and in which order it goes.

paho's own queue would deliver an old retained state after a fresh one, so nothing is left to it:
each connection has a new client, and starts again from here.
"""

import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from edge.messages import (
    AxisMessage,
    EventMessage,
    Message,
    StateMessage,
    StatusMessage,
    StrokeMessage,
)
from edge.mqtt.topics import topic_key
from edge.problems import ProblemLog

MAX_QUEUED = 1000
MAX_IN_FLIGHT = 10
DENIED_RETRY_S = 5.0
# An event that the broker has acknowledged comes back to us within this, if it was allowed.
ECHO_S = 2.0
MAX_HANG_UPS = 3


@dataclass(frozen=True)
class OutgoingMessage:
    number: int
    topic: str
    payload: str = field(compare=False)
    retain: bool = False
    event_id: str | None = None
    # Of a stroke: when the block that ended it arrived, by time.monotonic().
    arrived: float | None = None


@dataclass
class _EventQueue:
    """One axis's events. Each waits for the answer to the last, or a denial would reorder them."""

    # By id, in order.
    waiting: dict[str, OutgoingMessage] = field(default_factory=dict)
    due: float = 0.0
    # When the first should have come back, if the broker has acknowledged it and no more.
    echo_due: float = math.inf
    # A login may write what it cannot read. So once an echo has failed, each later event is sent
    # once all the same; these have been.
    sent_unproven: set[str] | None = None
    # Connections lost while the first was on its way.
    hang_ups: int = 0

    def next(self, now: float) -> OutgoingMessage | None:
        waiting = iter(self.waiting.values())
        first = next(waiting, None)
        if self.due <= now or self.sent_unproven is None:
            return first if self.due <= now else None
        if len(self.sent_unproven) >= len(self.waiting) - 1:
            return None
        return next((each for each in waiting if each.event_id not in self.sent_unproven), None)

    def is_first(self, event_id: str | None) -> bool:
        return event_id == next(iter(self.waiting), None)


class Outbox:
    """Events stay until accepted; strokes give way to newer ones; retained topics are current."""

    def __init__(self, prefix: str, machine: str, problem_log: ProblemLog) -> None:
        self.root = f"{prefix}/{machine}"
        self.status_topic = f"{self.root}/status"
        self._problem_log = problem_log
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._online = False
        # Nothing goes out until the broker's copies have been taken up.
        self.is_open = False
        # With no broker, a stroke that gives way is lost to nobody.
        self.counts_drops = True
        self._tells_denials = True
        self._queue: deque[OutgoingMessage] = deque()
        self._in_flight: list[OutgoingMessage] = []
        self._retained: dict[str, OutgoingMessage] = {}
        self._events: dict[str, _EventQueue] = {}
        self._denied: set[str] = set()
        # When the broker last accepted a stroke or an event.
        self.progress_at = time.monotonic()
        # Each is given every stroke, event and retained message.
        self.observers: list[Callable[[Message], None]] = []
        self.on_message: Callable[[], None] = lambda: None
        self.on_event_delivered: Callable[[str], None] = lambda _id: None
        self.on_stroke_delivered: Callable[[float], None] = lambda _latency_s: None

    def add_stroke(self, message: StrokeMessage, arrived: float) -> None:
        with self._lock:
            self._enqueue(self._outgoing(message, arrived=arrived))
        self._announce(message)

    def add_event(self, message: EventMessage) -> None:
        event_id = str(message.id)
        with self._lock:
            outgoing = self._outgoing(message, event_id=event_id)
            events = self._events.setdefault(outgoing.topic, _EventQueue())
            # One that was numbered anew keeps its place.
            number = events.waiting.get(event_id, outgoing).number
            events.waiting[event_id] = replace(outgoing, number=number)
        self._announce(message)

    def retain(self, message: StateMessage | StatusMessage) -> None:
        with self._lock:
            outgoing = self._outgoing(message, retain=True)
            self._retained[outgoing.topic] = outgoing
            if self._online and self.is_open:
                self._enqueue(outgoing)
        self._announce(message)

    def _announce(self, message: Message) -> None:
        self.on_message()
        # A summary only repeats a state, and perhaps not the newest.
        for observe in self.observers if message.leaf != "summary" else ():
            observe(message)

    def _outgoing(self, message: Message, **fields: Any) -> OutgoingMessage:
        axis = f"/{message.axis}" if isinstance(message, AxisMessage) else ""
        topic = f"{self.root}{axis}/{message.leaf}"
        return OutgoingMessage(next(self._numbers), topic, message.payload(), **fields)

    def _enqueue(self, outgoing: OutgoingMessage) -> None:
        self._queue.append(outgoing)
        while len(self._queue) > MAX_QUEUED:
            oldest = self._queue.popleft()
            if not oldest.retain:
                self._problem_log.count("messages_dropped", self.counts_drops)
            elif oldest == self._retained[oldest.topic]:
                self._queue.append(oldest)

    def connected(self, tells_denials: bool = True) -> None:
        """MQTT 3.1.1 acknowledges a denied publish too. Only hearing it back proves one."""
        with self._lock:
            self._online, self._tells_denials = True, tells_denials
            self._present_first()

    def open(self) -> None:
        with self._lock:
            self.is_open = True
            self._present_first()
        self.on_message()

    def _present_first(self) -> None:
        if self._online and self.is_open:
            for topic, outgoing in reversed(self._retained.items()):
                self._retained[topic] = replace(outgoing, number=0)
                self._queue.appendleft(self._retained[topic])

    def disconnected(self) -> None:
        with self._lock:
            self._online = False
            unanswered = (*self._in_flight, *self._queue)
            self._queue = deque(outgoing for outgoing in unanswered if not outgoing.retain)
            self._in_flight.clear()
            for topic, before in self._events.items():
                events = self._events[topic] = _EventQueue(before.waiting)
                events.hang_ups = before.hang_ups + (before.due == math.inf)
                # The other way that MQTT 3.1.1 allows a broker to deny a publish.
                if events.hang_ups >= MAX_HANG_UPS:
                    events.due = time.monotonic() + DENIED_RETRY_S
                    self._deny(topic, "the broker hangs up on it")

    def repeat_status(self) -> None:
        with self._lock:
            if self.is_open and (status := self._retained.get(self.status_topic)):
                self._enqueue(status)

    def take(self) -> OutgoingMessage | None:
        """The oldest message that may be sent now. Its answer goes to `answered`."""
        now = time.monotonic()
        with self._lock:
            if not self.is_open:
                return None
            for topic, events in self._events.items():
                if events.echo_due <= now:
                    events.echo_due, events.due = math.inf, now + DENIED_RETRY_S
                    events.sent_unproven = events.sent_unproven or set()
                    self._deny(topic, "it did not come back to us")
            heads = list(filter(None, (events.next(now) for events in self._events.values())))
            if self._queue:
                heads.append(self._queue[0])
            outgoing = min(heads, key=lambda head: head.number, default=None)
            if outgoing and outgoing.event_id:
                events = self._events[outgoing.topic]
                if events.is_first(outgoing.event_id):
                    events.due = math.inf
                elif events.sent_unproven is not None:
                    events.sent_unproven.add(outgoing.event_id)
            elif outgoing and len(self._in_flight) < MAX_IN_FLIGHT:
                self._in_flight.append(self._queue.popleft())
            else:
                return None
            return outgoing

    def answered(self, outgoing: OutgoingMessage, denial: str | None = None) -> None:
        now = time.monotonic()
        with self._lock:
            if not outgoing.event_id:
                self._in_flight.remove(outgoing)
            elif not (events := self._events[outgoing.topic]).is_first(outgoing.event_id):
                return
            elif denial:
                events.due = now + DENIED_RETRY_S
            elif self._tells_denials:
                self._delivered(outgoing.topic, outgoing.event_id)
            else:
                events.echo_due = now + ECHO_S
                return
            if denial:
                self._deny(outgoing.topic, denial)
                return
            self._accepted(outgoing.topic)
        if not outgoing.retain:
            self.progress_at = now
        if outgoing.arrived is not None:
            self.on_stroke_delivered(now - outgoing.arrived)

    def echoed(self, topic: str, event_id: object) -> None:
        """An event has come back from the broker."""
        with self._lock:
            for ours in [each for each in self._events if topic_key(each) == topic_key(topic)]:
                if isinstance(event_id, str) and event_id in self._events[ours].waiting:
                    self._delivered(ours, event_id)
                    self._accepted(ours)
                    self.progress_at = time.monotonic()

    def _delivered(self, topic: str, event_id: str) -> None:
        self.on_event_delivered(event_id)
        waiting = self._events[topic].waiting
        del waiting[event_id]
        self._events[topic] = _EventQueue(waiting)

    def _deny(self, topic: str, why: str) -> None:
        self._problem_log.count("publishes_denied")
        if not self._denied:
            remedy = f"let this login write and read {self.root}/#"
            self._problem_log.report(
                "denied", f"broker: denied a publish to {topic} ({why}); {remedy}"
            )
        self._denied.add(topic)

    def _accepted(self, topic: str) -> None:
        self._denied.discard(topic)
        if not self._denied:
            self._problem_log.resolve("denied", "broker: accepts our messages again")

    @property
    def denied(self) -> bool:
        return bool(self._denied)

    @property
    def events_waiting(self) -> int:
        with self._lock:
            return sum(len(events.waiting) for events in self._events.values())

    @property
    def queued(self) -> int:
        """Messages other than events."""
        with self._lock:
            return len(self._queue) + len(self._in_flight)
