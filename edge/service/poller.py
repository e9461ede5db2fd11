"""Notices what other commands leave in the state folder, away from the pipeline's thread."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from edge.config import Config
from edge.errors import UsageError
from edge.history.acks import Ack, read_ack, waiting_files
from edge.judges import commissioning_path, load_judges
from edge.problems import ProblemLog
from edge.service.history_writer import HistoryWriter
from models.diagnosis.commissioning import load_commissioning
from models.diagnosis.judge import Judge
from models.errors import ModelError

POLL_S = 0.5


class StateDirPoller(threading.Thread):
    """The pipeline's thread reads `judges` and `acks`, each of which is replaced whole."""

    def __init__(
        self,
        config: Config,
        axes: list[str],
        folder: Path,
        history_writer: HistoryWriter,
        problem_log: ProblemLog,
    ) -> None:
        super().__init__(name="poller", daemon=True)
        self._config = config
        self._folder = folder
        self._history_writer = history_writer
        self._problem_log = problem_log
        self._closing = threading.Event()
        # Stamped before loading, so that a commissioning that lands meanwhile is not missed.
        self._stamps = {axis: self._stamp(axis) for axis in axes}
        self.judges: Mapping[str, Judge] = load_judges(config, axes, self._report)
        self.acks: list[Ack] = []
        self._find_acks()

    def close(self) -> None:
        self._closing.set()
        if self.is_alive():
            self.join()
            self._find_acks()

    def run(self) -> None:
        while not self._closing.wait(POLL_S):
            self._find_acks()
            for axis, before in self._stamps.items():
                if (stamp := self._stamp(axis)) != before:
                    self._stamps[axis] = stamp
                    self._reload(axis)

    def _stamp(self, axis: str) -> tuple[int, ...] | None:
        try:
            stat = commissioning_path(self._config, axis).stat()
        except OSError:
            return None
        return stat.st_ino, stat.st_mtime_ns, stat.st_mode, stat.st_uid

    def _reload(self, axis: str) -> None:
        try:
            if self._stamps[axis]:
                load_commissioning(commissioning_path(self._config, axis))
            self.judges = {**self.judges, **load_judges(self._config, [axis], self._report)}
        except (ModelError, UsageError, OSError) as error:
            self._report(axis, f"keeps its earlier commissioning: {error}")

    def _report(self, axis: str, problem: str | None) -> None:
        if problem:
            self._problem_log.report(f"commissioning {axis}", f"axis {axis}: {problem}")
        else:
            self._problem_log.resolve(
                f"commissioning {axis}", f"axis {axis}: commissioning is usable"
            )

    def _find_acks(self) -> None:
        acks, bad = [], []
        # A disk that fails is the history writer's to report.
        with suppress(OSError):
            for path in waiting_files(self._folder):
                if (ack := read_ack(path)) is None:
                    bad += [path] * path.exists()
                elif not (self._is_recorded(ack) and _removed(path)):
                    acks.append(ack)
        self.acks = acks
        if bad:
            problem = f"storage: {bad[0]} is unreadable or too new; delete it, and ack again"
            self._problem_log.report("ack", problem)
        else:
            self._problem_log.resolve("ack", "storage: the unreadable acknowledgement is gone")

    def _is_recorded(self, ack: Ack) -> bool:
        record = self._history_writer.saved.get(ack.axis)
        return record is not None and str(ack.id) in record.acks


def _removed(path: Path) -> bool:
    with suppress(OSError):
        path.unlink()
    return not path.exists()
