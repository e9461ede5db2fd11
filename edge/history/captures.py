"""Waveforms on disk, within their share of the quota."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, auto
from pathlib import Path

import numpy as np

from drivers.block import Block, Gap
from drivers.files.writer import SUFFIX, RecordingWriter
from edge.history.latest import Latest, latest_path, save_latest
from edge.pipeline.results import MoveSamples
from models.files import replacing

REFERENCE = "healthy"
# More than a file needs beside its samples, for each move in it.
_OVERHEAD_BYTES = 100_000


class Need(IntEnum):
    """A file displaces none that is more needed, and only an alarm's goes beyond `REPLACED`."""

    HALF_WRITTEN = auto()
    OLDER_REFERENCE = auto()
    SHOCK = auto()
    REFERENCE = auto()
    # The one that the new file is to overwrite.
    REPLACED = auto()
    OLDER_ALARM = auto()
    # Above older alarms, or a folder full of those would leave the report with no waveform.
    LATEST = auto()
    ALARM = auto()


@dataclass(frozen=True)
class Capture:
    axis: str
    # From the history's folder.
    path: str
    moves: Sequence[MoveSamples]
    simulated: bool = False


def capture_path(axis: str, time: datetime, seq: int, state: str) -> str:
    return f"captures/{axis}/{time:%Y%m%dT%H%M%SZ}-{seq}-{state}{SUFFIX}"


def last_reference(folder: Path, axis: str) -> float:
    """When the newest healthy capture was written, or 0."""
    references = (folder / "captures" / axis).glob(f"*-{REFERENCE}{SUFFIX}")
    return max((path.stat().st_mtime for path in references), default=0.0)


class CaptureStore:
    """Makes room before it writes, so the limit is never passed. Each method says if it wrote."""

    def __init__(self, folder: Path, limit_bytes: float) -> None:
        self._folder = folder
        self._limit_bytes = limit_bytes

    def add_capture(self, capture: Capture) -> bool:
        moves = [each for move in capture.moves for each in (*move.earlier, move)]
        target = self._folder / capture.path
        while moves and not self._make_room(target, sum(_bytes(move) for move in moves)):
            del moves[0]
        if not moves:
            return False
        with (
            replacing(target) as path,
            RecordingWriter(path, capture.simulated) as writer,
        ):
            index = 0
            for move in moves:
                gap = Gap("next move") if index else None
                tracks = {capture.axis: move.track}
                writer.write(Block(index, move.rate_hz, tracks, gap, move.rpm))
                index += len(move.track.accel_g)
        return True

    def add_latest(self, latest: Latest) -> bool:
        target = latest_path(self._folder, latest.message.axis, latest.message.direction)
        if not self._make_room(target, _bytes(latest.move)):
            return False
        with replacing(target) as path:
            save_latest(latest, path)
        return True

    def _make_room(self, new: Path, needed: int) -> bool:
        """Deletes nothing unless that gives the room."""
        # Commissionings are never deleted, but they are in the same folder and take its room.
        fixed = self._folder.glob("commissioning/**/*.safetensors")
        files = {
            path: path.stat()
            for pattern in (f"captures/*/*{SUFFIX}", "latest/*/*.npz")
            for path in self._folder.glob(pattern)
        }
        excess = needed + sum(path.stat().st_size for path in fixed) - self._limit_bytes
        excess += sum(stat.st_size for stat in files.values())
        if excess <= 0:
            return True
        newest_first = sorted(files, key=lambda path: -files[path].st_mtime)
        sizes = [(new, needed), *((path, files[path].st_size) for path in newest_first)]
        doomed = []
        for path in _spare_first(sizes):
            doomed.append(path)
            excess -= files[path].st_size
            if excess <= 0:
                for each in doomed:
                    each.unlink()
                return True
        return False


def drop_least_needed(waiting: deque[Capture]) -> None:
    """Of captures that wait for the disk, the oldest first."""
    paths = [Path(capture.path) for capture in reversed(waiting)]
    ranks = _ranks([(path, 1) for path in paths])
    del waiting[-1 - ranks.index(min(ranks))]


def _need(path: Path) -> Need:
    """Of an axis's newest file of its kind."""
    if path.name.startswith("."):
        return Need.HALF_WRITTEN
    if path.suffix != SUFFIX:
        return Need.LATEST
    kinds = {REFERENCE: Need.REFERENCE, "shock": Need.SHOCK}
    return kinds.get(path.stem.rpartition("-")[2], Need.ALARM)


def _ranks(sizes: Sequence[tuple[Path, int]]) -> list[tuple[Need, int]]:
    """For files given newest first. Among equals, the axis that holds most gives up its oldest."""
    older = {Need.REFERENCE: Need.OLDER_REFERENCE, Need.ALARM: Need.OLDER_ALARM}
    held: Counter[tuple[Path, Need]] = Counter()
    ranks = []
    for path, size in sizes:
        need = _need(path)
        kind = path.parent, need
        rank = older.get(need, need) if kind in held else need
        held[kind] += size
        ranks.append((rank, -held[kind]))
    return ranks


def _spare_first(sizes: Sequence[tuple[Path, int]]) -> list[Path]:
    """The files that the first of these may displace, in the order in which they go."""
    (new, _), *stored = sizes
    (need, _), *ranks = _ranks(sizes)
    ranked = sorted(
        ((Need.REPLACED, 0) if path == new else rank, path)
        for (path, _), rank in zip(stored, ranks, strict=True)
    )
    most = need if need == Need.ALARM else min(need, Need.REPLACED)
    return [path for (rank, _), path in ranked if rank <= most]


def _bytes(move: MoveSamples) -> int:
    arrays = [value for value in vars(move.track).values() if isinstance(value, np.ndarray)]
    return _OVERHEAD_BYTES + sum(array.nbytes for array in arrays)
