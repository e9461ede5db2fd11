"""Recordings played as successive running of one axis."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from drivers.block import Block, Gap, SourceKind
from drivers.files.reader import read_blocks
from drivers.files.recording import Recording


class ReplaySource:
    """A `pace` of 1 is real time, and 0 as fast as the blocks are taken."""

    kind: SourceKind = "replay"

    def __init__(self, recordings: Sequence[Recording], axis: str, pace: float = 0.0) -> None:
        self.axes = (axis,)
        self.paced = pace > 0
        self._recordings = recordings
        self._pace = pace
        self._closed = threading.Event()

    def open(self) -> None:
        # A mistake in the last file should not come out after an hour's replay.
        for recording in dict.fromkeys(self._recordings):
            with closing(read_blocks(recording, self.axes[0])) as blocks:
                next(blocks)

    def blocks(self) -> Iterator[Block]:
        due = time.monotonic()
        for block in self._successive():
            if self.paced:
                due += len(block) / block.rate_hz / self._pace
                self._closed.wait(due - time.monotonic())
            if self._closed.is_set():
                return
            yield block

    def close(self) -> None:
        self._closed.set()

    def _successive(self) -> Iterator[Block]:
        start = 0
        for recording in self._recordings:
            with closing(read_blocks(recording, self.axes[0])) as blocks:
                for block in blocks:
                    last = replace(block, index=start + block.index, time=recording.time)
                    yield last
            end = replace(last.part(len(last), len(last)), gap=Gap("end of file"))
            yield end
            start = end.index
