"""The axes of the machine whose configuration the server was given, read from its history."""

import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from edge.condition.clocks import Calendar
from edge.condition.summary import condition_of
from edge.config import Config
from edge.errors import ServiceError, UsageError
from edge.history.curves import Column
from edge.history.database import NAME, history_folder
from edge.history.latest import KeptStroke
from edge.history.reader import read_history
from edge.history.records import TRIAL_SUFFIX
from edge.history.summariser import Life
from edge.report.content import MAP_COLUMNS
from edge.report.stored import absence_of
from edge.service.state_dir import daemon_running
from edge.subscriber.plant import AxisKey, Now, ShownAxis, spark_of
from edge.summary import SummaryMessage
from models.diagnosis.judgement import Profile

# The history is read again only once it has changed, and no more often than this.
_READ_S = 1.0


@dataclass
class Read:
    steady_s: float
    written: tuple[float, ...]
    summary: SummaryMessage | None = None
    trouble: str | None = None
    # With these two, which only an axis's own page needs.
    whole: bool = False
    kept: list[KeptStroke] = field(default_factory=list)
    profiles: list[tuple[float, Profile]] = field(default_factory=list)


class LocalAxes:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.keys = [(config.machine.name, axis) for axis in config.axes]
        self._lock = threading.Lock()
        self._read: dict[AxisKey, Read] = {}
        self._past_days: dict[AxisKey, dict[float, Column]] = defaultdict(dict)

    def shown(self, key: AxisKey, now: Now) -> ShownAxis | None:
        """None unless this PC has its history."""
        read, folder = self.read(key, now), self._folder(key)
        if not (folder and read and (summary := read.summary)):
            return None
        absence = absence_of(summary, daemon_running(folder), now.wall_s)
        condition = condition_of(summary, Calendar(now.wall_s), absence)
        return ShownAxis(summary, condition, spark_of(summary))

    def read(self, key: AxisKey, now: Now, whole: bool = False) -> Read | None:
        """None for an axis of another machine."""
        if not (folder := self._folder(key)):
            return None
        with self._lock:
            last, written = self._read.get(key), _written(folder, key[1])
            fresh = last and (last.written == written or now.steady_s < last.steady_s + _READ_S)
            if last and fresh and last.whole >= whole:
                return last
            self._read[key] = read = Read(now.steady_s, written, whole=whole)
            try:
                self._fill(read, folder, key)
            except (ServiceError, UsageError, OSError) as error:
                read.trouble = f"this PC's history is not shown: {error}"
            return read

    def _fill(self, read: Read, folder: Path, key: AxisKey) -> None:
        with read_history(folder) as history:
            if record := history.records().get(key[1]):
                life = Life(history, record, record.state, self._past_days[key])
                read.summary = life.sendable()
                if read.whole:
                    read.kept, read.profiles = life.kept_strokes(), life.profiles(MAP_COLUMNS)

    def _folder(self, key: AxisKey) -> Path | None:
        (machine, axis), own = key, self._config.machine
        if axis.removesuffix(TRIAL_SUFFIX) not in self._config.axes:
            return None
        if machine not in (own.name, f"{own.name}-replay"):
            return None
        return history_folder(own.state_dir, replay=machine != own.name)


def _written(folder: Path, axis: str) -> tuple[float, ...]:
    """The daemon writes to SQLite's log, and `feedmon ack` to the folder."""
    times = []
    for path in (folder, folder / f"{NAME}-wal", folder / "latest" / axis):
        with suppress(OSError):
            times.append(path.stat().st_mtime)
    return tuple(times)
