"""The threads that notify: one for each receiver, so that one that hangs delays no other."""

import logging
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from edge.errors import ServiceError
from edge.history.reader import read_history
from edge.messages import EventMessage, StateMessage
from edge.notify import LEDGER
from edge.notify.ledger import Ledger, troubled
from edge.notify.news import gather, unwatched
from edge.notify.pace import Pace
from edge.notify.receivers import Receiver, SendError
from edge.pipeline.alarm import DAQ_AWAY_S
from edge.problems import ProblemLog
from models.files import replacing

log = logging.getLogger("feedmon")

TICK_S = 0.25
# How long a stop waits for the last messages. What is left goes after the next start.
FAREWELL_S = 8.0


class Notifier:
    def __init__(
        self,
        receivers: Sequence[Receiver],
        machine: str,
        folder: Path,
        problem_log: ProblemLog,
        *,
        trials: bool,
    ) -> None:
        self._machine, self._path, self._trials = machine, folder / LEDGER, trials
        self._problem_log = problem_log
        self._lock, self._saving = threading.Lock(), threading.Lock()
        self._closing = threading.Event()
        # Of each axis whose DAQ is away: its state, and since when.
        self._away: dict[str, tuple[StateMessage, float]] = {}
        self._saved = ""
        self._ledger = self._load(folder, [each.id for each in receivers])
        self._threads = [
            threading.Thread(target=self._serve, args=[each], name="notify", daemon=True)
            for each in receivers
        ]
        log.info("notify: to %s", ", ".join(each.name for each in receivers))

    def start(self) -> None:
        self._save()
        for thread in self._threads:
            thread.start()

    def is_alive(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def close(self) -> None:
        self._closing.set()
        self._save()
        deadline = time.monotonic() + FAREWELL_S
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(0, deadline - time.monotonic()))

    def take(self, events: Iterable[EventMessage], states: Iterable[StateMessage]) -> None:
        """Once they are stored, or the disk has refused them. It waits for no receiver."""
        with self._lock:
            for event in events:
                self._ledger.last_event = str(event.id)
                if event.live or self._trials:
                    self._ledger.take_event(event)
            for state in (each for each in states if each.live or self._trials):
                self._ledger.take_state(state)
                if state.status == "no_data":
                    self._away.setdefault(state.axis, (state, time.monotonic()))
                    continue
                self._away.pop(state.axis, None)
                if troubled(state):
                    self._ledger.add(unwatched(state))
        self._save()

    def _load(self, folder: Path, receivers: Sequence[str]) -> Ledger:
        """With the events that were stored just as the last run died."""
        ledger = Ledger()
        try:
            with suppress(FileNotFoundError):
                ledger = Ledger.model_validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            log.warning("notify: %s cannot be read, so what waited there is not sent", self._path)
        ledger.address(receivers)
        with suppress(ServiceError, ValidationError), read_history(folder) as history:
            for event in history.events_after(ledger.last_event):
                ledger.last_event = str(event.id)
                if event.live:
                    ledger.take_event(event)
        return ledger

    def _save(self) -> None:
        """A disk that fails is reported by the history. Messages go out from memory meanwhile."""
        with self._saving, suppress(OSError):
            with self._lock:
                text = self._ledger.model_dump_json()
            if text != self._saved:
                with replacing(self._path) as partial:
                    partial.write_text(text, encoding="utf-8")
                self._saved = text

    def _serve(self, receiver: Receiver) -> None:
        pace, closing, subject = Pace(), False, f"notify {receiver.id}"
        while not closing:
            closing = self._closing.wait(TICK_S)
            with self._lock:
                for state, since in self._away.values():
                    if time.monotonic() - since >= DAQ_AWAY_S:
                        self._ledger.add(unwatched(state))
                waiting = list(self._ledger.waiting[receiver.id].values())
            if not (pace.is_due(waiting, time.monotonic()) or (closing and waiting)):
                continue
            notification = gather(self._machine, waiting, receiver.most_characters)
            try:
                trouble = receiver.send(notification)
            except SendError as error:
                pace.failed(time.monotonic())
                self._problem_log.report(subject, f"notify: {error}. The message waits")
                continue
            pace.sent(waiting, time.monotonic())
            with self._lock:
                self._ledger.sent(receiver.id, waiting)
            self._save()
            log.info("notify: sent to %s: %s", receiver.name, notification.title)
            if trouble:
                self._problem_log.report(subject, f"notify: {trouble}")
            else:
                self._problem_log.resolve(subject, f"notify: {receiver.name} works again")
