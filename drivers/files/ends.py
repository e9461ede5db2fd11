"""Missing samples at either end of a file are padding or a half-written row, and no fault."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from drivers.files.table import Chunk

log = logging.getLogger(__name__)

# More may be a sensor that failed, so it is mentioned.
_FEW_ROWS = 100
# A longer stretch is not held back in memory, and stays missing.
_MOST_HELD_ROWS = 4_000_000


def trimmed(chunks: Iterable[Chunk], vibration: int, path: Path) -> Iterator[Chunk]:
    """`vibration` is the number of its column. Only the time comes before it."""
    held: list[Chunk] = []
    held_rows, skipped_rows, begun = 0, 0, False
    for chunk in chunks:
        present = np.flatnonzero(~np.isnan(chunk.values[: vibration + 1]).any(axis=0))
        start, stop = (int(present[0]), int(present[-1]) + 1) if len(present) else (0, 0)
        rows = len(chunk.values[0])
        if not (begun or stop):
            skipped_rows += rows
            continue
        if stop or held_rows > _MOST_HELD_ROWS:
            yield from held
            held, held_rows = [], 0
        if stop:
            start = 0 if begun else start
            skipped_rows, begun = skipped_rows + start, True
            yield _part(chunk, start, stop)
        if stop < rows:
            held.append(_part(chunk, stop, rows))
            held_rows += rows - stop
    if begun and (left_out := skipped_rows + held_rows) > _FEW_ROWS:
        log.warning(
            "%r: %d rows at its ends have no sample, and are left out.", str(path), left_out
        )


def _part(chunk: Chunk, start: int, stop: int) -> Chunk:
    return Chunk(chunk.row + start, [column[start:stop] for column in chunk.values], chunk.segment)
