"""The thread that writes to disk, and only then lets events and states out to the broker.

When the disk fails they go out all the same, and wait in memory to be written later.
"""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from edge.condition.clocks import DAY_S
from edge.config.settings import HistorySettings
from edge.history.captures import Capture, CaptureStore
from edge.history.earlier import keep_stroke
from edge.history.latest import Latest
from edge.history.store import Store
from edge.history.transaction import Transaction
from edge.messages import EventMessage, StateMessage
from edge.mqtt.outbox import MAX_QUEUED, Outbox
from edge.problems import ProblemLog

# Of strokes, and of events, in memory. Further undelivered events wait on disk only.
MAX_HELD = 5000
MAX_CAPTURES = 32
RETRY_S = 2.0
STUCK_S = 20.0
# The rest of the quota covers a transaction in progress and the small files.
DATABASE_SHARE, CAPTURES_SHARE, EARLIER_SHARE = 0.4, 0.5, 0.02


@dataclass
class Work:
    transaction: Transaction = field(default_factory=Transaction)
    states: deque[StateMessage] = field(default_factory=lambda: deque(maxlen=MAX_QUEUED))
    captures: deque[Capture] = field(default_factory=deque)
    latest: dict[tuple[str, str | None], Latest] = field(default_factory=dict)
    # The broker's copies have been taken up, so publishing may begin after this.
    recovered: bool = False

    def absorb(self, later: "Work") -> int:
        """Returns how many records it dropped to stay within bounds."""
        self.states += later.states
        self.captures += later.captures
        self.latest |= later.latest
        self.recovered |= later.recovered
        dropped = self.transaction.absorb(later.transaction, MAX_HELD)
        while len(self.captures) > MAX_CAPTURES:
            self.captures.popleft()
            dropped += 1
        return dropped

    def __bool__(self) -> bool:
        return any(
            (
                *vars(self.transaction).values(),
                self.states,
                self.captures,
                self.latest,
                self.recovered,
            )
        )


class HistoryWriter(threading.Thread):
    def __init__(
        self, folder: Path, settings: HistorySettings, outbox: Outbox, problem_log: ProblemLog
    ) -> None:
        super().__init__(name="history", daemon=True)
        quota_bytes = settings.quota_mb * 1e6
        self._folder = folder
        self._stroke_s = settings.stroke_days * DAY_S
        self._store = Store(folder, quota_bytes * DATABASE_SHARE, self._set_aside)
        self._captures = CaptureStore(folder, quota_bytes * CAPTURES_SHARE)
        self._earlier_bytes = quota_bytes * EARLIER_SHARE
        self._outbox = outbox
        self._problem_log = problem_log
        self._changed = threading.Condition()
        self._incoming = Work()
        self._unsaved = Work()
        self._closing = False
        self._busy_since: float | None = time.monotonic()
        self._retry_at = 0.0
        self._failing = False
        self._thinning = True
        # By axis, the time of the last stroke that was stored in full.
        self.latest_saved: dict[str, float] = {}
        # Each axis's record as it is on disk.
        self.saved, undelivered = self._store.load(MAX_HELD + 1)
        # The disk may hold undelivered events that the outbox does not.
        self._reload = undelivered is None
        # The outbox is full, so new events queue on disk behind the others.
        self._spilling = False
        # Is given each new event and state once, whether or not the broker has room for it.
        self.on_kept: Callable[[list[EventMessage], list[StateMessage]], None] = lambda *_: None
        outbox.on_event_delivered = self._delivered
        self.undelivered = undelivered or []
        self._release(self.undelivered, [])

    def submit(self, work: Work) -> None:
        """Never waits for the disk."""
        if work:
            with self._changed:
                self._problem_log.count("records_dropped", self._incoming.absorb(work))
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        if self.is_alive():
            self.join(STUCK_S)

    @property
    def failing(self) -> bool:
        since = self._busy_since
        return self._failing or (since is not None and time.monotonic() - since > STUCK_S)

    @property
    def idle(self) -> bool:
        """All that was submitted has reached the outbox."""
        with self._changed:
            waiting = self._reload and not self._failing
            return not (self._incoming or self._busy_since or waiting)

    @property
    def queued(self) -> int:
        transactions = (self._incoming.transaction, self._unsaved.transaction)
        return sum(
            len(transaction.strokes) + len(transaction.events) for transaction in transactions
        )

    @property
    def crowded(self) -> bool:
        """An unpaced source should wait."""
        behind = self.queued > 100 or len(self._incoming.captures) > 1
        return behind and not self.failing

    def _delivered(self, event_id: str) -> None:
        self.submit(Work(Transaction(delivered=deque([event_id]))))

    def run(self) -> None:
        closing = False
        while not closing:
            # Read before the work is taken, so that the work has every acknowledgement so far.
            drained = not self._outbox.events_waiting
            with self._changed:
                work, self._incoming, closing = self._incoming, Work(), self._closing
                self._busy_since = time.monotonic()
            self._keep(work, drained, closing)
            with self._changed:
                self._busy_since = None
                if not (self._incoming or self._closing or self._thinning):
                    self._changed.wait(RETRY_S / 4)
        self._store.close()

    def _keep(self, work: Work, drained: bool, closing: bool) -> None:
        events, states = list(work.transaction.events), list(work.states)
        new_events = events
        work.states.clear()
        self._problem_log.count("records_dropped", self._unsaved.absorb(work))
        attempt = bool(events) or closing or time.monotonic() >= self._retry_at
        if attempt:
            self._retry_at = 0.0
            with self._attempting():
                self._save_transaction()
                if self._reload and drained:
                    events = self._store.undelivered(MAX_HELD + 1)
                    self._reload = self._spilling = False
                self._store.update_standby()
                self._save_captures()
        self._release(events, states)
        if work.recovered:
            self._outbox.open()
        if new_events or states:
            self.on_kept(new_events, states)
        if attempt and not self._retry_at:
            with self._attempting():
                self._tidy()
                self._failing = False
                self._problem_log.resolve("storage", "storage: writing again")

    @contextmanager
    def _attempting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self._retry_at = time.monotonic() + RETRY_S
            self._failing, self._thinning = True, False
            cause = getattr(error, "strerror", None) or error
            self._problem_log.report(
                "storage",
                f"storage: cannot write to {self._folder} ({cause}); free space or mend the disk. "
                "Monitoring goes on from memory",
            )

    def _save_transaction(self) -> None:
        transaction = self._unsaved.transaction
        if any(vars(transaction).values()):
            self._store.write(transaction)
            self.saved = self.saved | transaction.records
            self._thinning |= bool(transaction.strokes)
            self._unsaved.transaction = Transaction()

    def _save_captures(self) -> None:
        captures = self._unsaved.captures
        while captures:
            self._problem_log.count("records_dropped", not self._captures.add_capture(captures[0]))
            captures.popleft()

    def _release(self, events: list[EventMessage], states: list[StateMessage]) -> None:
        room = MAX_HELD - self._outbox.events_waiting
        for number, event in enumerate(events):
            if self._spilling or number >= room:
                self._spilling = self._reload = True
            else:
                self._outbox.add_event(event)
        for state in states:
            self._outbox.retain(state)

    def _tidy(self) -> None:
        """What no message waits for."""
        for key, latest in list(self._unsaved.latest.items()):
            self._captures.add_latest(latest)
            keep_stroke(self._folder, latest, self._earlier_bytes)
            self.latest_saved[key[0]] = latest.time
            del self._unsaved.latest[key]
        if self._thinning:
            self._thinning = self._store.thin(time.time(), self._stroke_s)

    def _set_aside(self, aside: Path, damage: str) -> None:
        self._reload = True
        self._problem_log.count("databases_set_aside")
        self._problem_log.report(
            "damage",
            f"storage: the history was damaged ({damage}) and is set aside as {aside.name}; "
            "a new one has begun. Check the disk",
        )
