"""Everything downstream of the pipeline: the disk, the broker, notifications, the status."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge.config import Config
from edge.errors import ServiceError
from edge.mqtt.connection import BrokerConnection
from edge.mqtt.identity import daemon_id, monitor_id, sparkplug_id
from edge.mqtt.outbox import MAX_QUEUED, Outbox
from edge.mqtt.sender import Sender
from edge.mqtt.sisters import SisterListener
from edge.notify import LEDGER
from edge.problems import ProblemLog
from edge.service import systemd
from edge.service.clock import WallClock
from edge.service.history_writer import HistoryWriter
from edge.service.summaries import Summaries
from edge.sparkplug.node import EdgeNode

if TYPE_CHECKING:
    from edge.notify.notifier import Notifier

log = logging.getLogger("feedmon")

# How long a replay waits for a broker that is away.
PATIENCE_S = 30.0
# How long a stop waits for one that is there. Events stay on disk for the next start.
FAREWELL_S = 3.0
# How long a start waits for one that does not answer.
FIRST_ANSWER_S = 2.0
_LOSSES = ("samples_lost", "messages_dropped", "records_dropped")


class Outputs:
    def __init__(self, config: Config, machine: str, folder: Path) -> None:
        self.problem_log = ProblemLog()
        self.sender = Sender(machine, config.mqtt.heartbeat_s, monitor_id(folder))
        self.outbox = Outbox(config.mqtt.prefix, machine, self.problem_log)
        self.history_writer = HistoryWriter(folder, config.history, self.outbox, self.problem_log)
        sure_times = filter(
            None, (record.sure_time for record in self.history_writer.saved.values())
        )
        self.clock = WallClock(max(sure_times, default=None))
        mqtt, replay = config.mqtt, machine != config.machine.name
        shared = self.outbox, self.problem_log, self.clock.now
        self.connection = BrokerConnection(
            mqtt, daemon_id(mqtt, folder, replay), self.sender, *shared
        )
        self._sparkplug = mqtt.sparkplug and EdgeNode(
            mqtt, sparkplug_id(mqtt, folder, replay), machine, folder, *shared
        )
        machine_type = config.machine.type
        self._sisters = SisterListener(mqtt, self.sender, machine_type) if machine_type else None
        self._summaries = Summaries(folder, self.history_writer, self.outbox, self.problem_log)
        self._config, self._folder = config, folder
        self._notifier: Notifier | None = None
        self._axes: list[str] = []
        self._status: dict[str, Any] = {}
        self._news: object = None
        self._status_due = 0.0
        self._started = time.monotonic()

    def notify_people(self, *, live: bool, trials: bool) -> None:
        """Before `start`. `live` says that some axis is, and `trials` that the others count too."""
        if not self._config.notify:
            # Or the table's return, a year on, would send all that happened meanwhile.
            with suppress(OSError):
                (self._folder / LEDGER).unlink()
        elif live or trials:
            # Apprise takes 0.4 s and 35 MB, which a daemon that notifies nobody is spared.
            from edge.notify.notifier import Notifier
            from edge.notify.receivers import read_receivers

            receivers = read_receivers(self._config.notify.urls_file)
            self._notifier = Notifier(
                receivers, self.sender.machine, self._folder, self.problem_log, trials=trials
            )
            self.history_writer.on_kept = self._notifier.take
        else:
            log.info("notify: this is a trial, so nobody is notified unless you add --notify")

    def start(self, axes: Collection[str], leftovers: Mapping[str, datetime]) -> None:
        """Returns once the broker has answered or failed to, so that its copies can come first."""
        self._started, self._axes = time.monotonic(), list(axes)
        if self._notifier:
            self._notifier.start()
        self._summaries.start()
        self.history_writer.start()
        if self._sparkplug:
            self._sparkplug.start()
        if self._sisters:
            self._sisters.begin(axes)
        self.connection.begin(axes, leftovers)
        self.connection.tried.wait(FIRST_ANSWER_S)

    def sisters_g(self, axis: str, live: bool) -> list[float]:
        return self._sisters.levels_g(axis, live) if self._sisters else []

    @property
    def alive(self) -> bool:
        threads = self.history_writer, self.connection, self._sparkplug, self._notifier
        return all(thread.is_alive() for thread in threads if thread)

    @property
    def crowded(self) -> bool:
        """An unpaced source should wait, so that nothing of it is dropped."""
        backlog = self.outbox.queued > MAX_QUEUED // 2 and not self.connection.absent
        return self.history_writer.crowded or (
            backlog and self._waited_s(self._started) < PATIENCE_S
        )

    def _waited_s(self, since: float) -> float:
        return time.monotonic() - max(since, self.outbox.progress_at)

    def publish_status(self, device: str) -> None:
        """As a heartbeat, and at once when something is lost or goes wrong."""
        if problem := self.clock.problem:
            self.problem_log.report("clock", problem)
        else:
            self.problem_log.resolve("clock", "clock: no longer in doubt")
        counters = self.problem_log.counters | {"events_waiting": self.outbox.events_waiting}
        fields = {
            "storage": "failing" if self.history_writer.failing else "ok",
            "device": device,
            "axes": self._axes,
            "problems": self.problem_log.problems,
        }
        trouble = None if self.connection.absent else self.connection.trouble
        news = (fields, [counters[name] for name in _LOSSES], trouble)
        self._status = fields | {"counters": counters}
        if news != self._news:
            well = "monitoring" + ", with no broker" * self.connection.absent
            summary = trouble or next(iter(self.problem_log.problems), well)
            systemd.notify(f"STATUS={summary.splitlines()[0]}")
        if news != self._news or time.monotonic() >= self._status_due:
            self._news, self._status_due = news, time.monotonic() + self.sender.heartbeat_s
            self.outbox.retain(self.sender.status(self.clock.now(), online=True, **self._status))

    def deliver(self, stop: threading.Event, recover: Callable[[], None]) -> None:
        """At the end of a replay: wait until the broker has it all."""
        if self.connection.absent:
            return
        self._summaries.finish()
        ended = time.monotonic()
        while not (self._delivered or stop.wait(0.02)):
            systemd.notify("WATCHDOG=1")
            recover()
            if self._waited_s(ended) > PATIENCE_S:
                break
        if self.outbox.denied:
            raise ServiceError(
                f"the broker denied messages: let this login write and read {self.outbox.root}/#"
            )
        if not (self._delivered or stop.is_set()):
            cause = (
                self.connection.trouble or "the broker does not answer; check it and the network"
            )
            raise ServiceError(f"{cause}.\nThe events are stored, and the next run delivers them.")

    @property
    def _delivered(self) -> bool:
        # In the order that messages move, so that none slips between two looks.
        idle = self.history_writer.idle and self._summaries.idle
        waiting = not idle or self.outbox.queued or self.outbox.events_waiting
        return self.outbox.is_open and not (waiting or self.connection.trouble)

    def close(self) -> None:
        self._summaries.finish()
        if self.history_writer.is_alive() and self.connection.is_alive():
            self._linger()
            self.connection.leaving = True
            counters = self.problem_log.counters | {"events_waiting": self.outbox.events_waiting}
            status = self._status | {"counters": counters}
            self.outbox.retain(self.sender.status(self.clock.now(), online=False, **status))
            self._linger()
        if self._sparkplug:
            self._sparkplug.close()
        if self._sisters:
            self._sisters.close()
        self._summaries.close()
        self.connection.close()
        self.history_writer.close()
        if self._notifier:
            self._notifier.close()

    def _linger(self) -> None:
        deadline = time.monotonic() + FAREWELL_S / 2
        while not (self._delivered or self.connection.trouble) and time.monotonic() < deadline:
            time.sleep(0.01)
