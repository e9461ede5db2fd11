"""The thread that publishes each axis's summary. It reads the history, so no event waits for it."""

import threading
from collections import defaultdict
from pathlib import Path

from edge.history.curves import Column
from edge.history.reader import read_history
from edge.history.summariser import Life
from edge.messages import Message, StateMessage, StrokeMessage
from edge.mqtt.outbox import Outbox
from edge.problems import ProblemLog
from edge.service.history_writer import HistoryWriter

# For the strokes that an event came with to reach the disk.
_LOOK_S, _MOST_LOOKS = 0.02, 50
# These change with each heartbeat, and viewers take them from the state.
_NO_NEWS = {"time", "skipped"}
# While strokes keep coming and bring no event, only one state in so many is followed by one.
_BUSY_STATES = 10


class Summaries(threading.Thread):
    """One follows a state message, if anything has happened since the last."""

    def __init__(
        self, folder: Path, writer: HistoryWriter, outbox: Outbox, problem_log: ProblemLog
    ) -> None:
        super().__init__(name="summaries", daemon=True)
        self._folder, self._writer = folder, writer
        self._outbox, self._problem_log = outbox, problem_log
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._due: dict[str, StateMessage] = {}
        self._strokes: dict[str, int] = defaultdict(int)
        # The last state with the strokes until then, and how many in a row were passed over.
        self._last: dict[str, tuple[StateMessage, int]] = {}
        self._passed: dict[str, int] = defaultdict(int)
        self._finishing = False
        self._told: dict[str, object] = {}
        self._past_days: dict[str, dict[float, Column]] = defaultdict(dict)
        outbox.observers.append(self._observe)

    @property
    def idle(self) -> bool:
        return not self._due

    def finish(self) -> None:
        """No more strokes will come, so none is waited for."""
        with self._changed:
            if not self._finishing:
                self._due |= {axis: state for axis, (state, _) in self._last.items()}
            self._finishing = True
            self._changed.notify()

    def close(self) -> None:
        self._closing.set()
        with self._changed:
            self._changed.notify()
        if self.is_alive():
            self.join(5)

    def _observe(self, message: Message) -> None:
        with self._changed:
            if isinstance(message, StrokeMessage):
                self._strokes[message.axis] += 1
            elif isinstance(message, StateMessage):
                axis, strokes = message.axis, self._strokes[message.axis]
                last, before = self._last.get(axis, (None, strokes))
                busy = strokes > before and last and last.seq == message.seq and not self._finishing
                self._last[axis] = message, strokes
                self._passed[axis] = (self._passed[axis] + 1) % _BUSY_STATES if busy else 0
                if not self._passed[axis]:
                    self._due[axis] = message
                    self._changed.notify()

    def run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._due or self._closing.is_set())
            for _ in range(_MOST_LOOKS):
                if self._writer.idle or self._closing.wait(_LOOK_S):
                    break
            if self._closing.is_set():
                return
            with self._changed:
                due = list(self._due.values())
            for state in due:
                self._publish(state)
                with self._changed:
                    if self._due[state.axis] is state:
                        del self._due[state.axis]

    def _publish(self, state: StateMessage) -> None:
        axis, key = state.axis, f"summary {state.axis}"
        news = (
            state.model_dump(exclude=_NO_NEWS),
            self._strokes[axis],
            self._writer.latest_saved.get(axis),
        )
        # While the disk fails, the one that the broker has says more than a new one could.
        if news == self._told.get(axis) or self._writer.failing:
            return
        if not (record := self._writer.saved.get(axis)):
            return
        try:
            with read_history(self._folder) as history:
                summary = Life(history, record, state, self._past_days[axis]).sendable()
        except Exception as error:
            # Whatever it is, monitoring and alarms must go on.
            problem = f"axis {axis}: its history cannot be summed up for the live page"
            self._problem_log.report(key, problem, error)
        else:
            self._told[axis] = news
            self._problem_log.resolve(key, f"axis {axis}: has a summary again")
            self._outbox.retain(summary)
