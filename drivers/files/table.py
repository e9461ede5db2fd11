"""What every file format comes down to: named columns of numbers, read a chunk at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
CHUNK_ROWS = 65_536
_MOST_CHANNELS = 1000
# The unit of integer audio, which is read as -1 to 1.
FULL_SCALE = "full scale"
FORMATS = "CSV, WAV, TDMS, LVM, UFF, MAT, HDF5, JSON, NPY or NPZ"
SPECTRUM = (
    "this is a spectrum, not a waveform: its values run along frequency.\n"
    "Export the time waveform of the acceleration."
)


class Unreadable(Exception):
    """What is wrong with a file, then the next step. The caller adds the file's name."""


class Unusable(Unreadable):
    """No option can mend it, so it is reported before anything is asked."""


def check_channel_count(count: int) -> None:
    if count > _MOST_CHANNELS:
        raise Unreadable(f"it has over {_MOST_CHANNELS:,} channels. Export only those needed.")


@dataclass(frozen=True)
class Stated:
    """What a file says of a column. Several values mean that it does not say which holds."""

    rates_hz: tuple[float, ...] = ()
    rpms: tuple[float, ...] = ()
    # From a note that may be about any of the columns.
    units: tuple[str, ...] = ()
    sensitivities: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    # Empty where the file gives none.
    name: str
    unit: str | None = None
    stated: Stated = Stated()
    # These two tell apart the columns of a file that holds several recordings.
    group: str = ""
    rows: int | None = None
    # What the stored numbers have been multiplied by, to be in `unit`.
    factor: float = 1.0
    # The value at which it clips.
    full_scale: float | None = None
    # Why it cannot be read, which matters only if it is needed.
    problem: str | None = None


@dataclass(frozen=True, eq=False)
class Segment:
    """Rows with no break in time and no change of rate, unit or scale."""

    # Those that were asked for, as the file describes them here.
    columns: Sequence[Column]
    # The time that passed since the segment before. None: there was no break.
    pause_s: float | None = None


class Chunk(NamedTuple):
    row: int
    # One array for each column that was asked for.
    values: list[Floats]
    # None in formats that have no segments.
    segment: Segment | None = None


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    # Takes column numbers, and a row before which it may skip if the format lets it seek.
    read: Callable[[Sequence[int], int], Iterator[Chunk]]
    # The unit that the format implies. Unlike a stated one, the user may overrule it.
    usual_unit: str | None = None
    # Damage that it was read in spite of.
    warning: str | None = None
