"""Named arrays as a table, and NumPy's files of them. None is ever unpickled."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivers.files.formats.leaves import Leaf, leaves_of
from drivers.files.formats.notes import Notes
from drivers.files.table import (
    CHUNK_ROWS,
    SPECTRUM,
    Chunk,
    Column,
    Floats,
    Table,
    Unreadable,
    check_channel_count,
)

# NPZ, MAT and HDF5 are unpacked into memory.
_MOST_BYTES = 2 << 30
_MOST_WIDTH = 256


def open_npy(path: Path) -> Table:
    def mapped() -> Table:
        return table_of({"": np.load(path, mmap_mode="r")})

    def read(picked: Sequence[int], row: int) -> Iterator[Chunk]:
        # Mapped anew for each chunk, so that the pages already read do not stay resident.
        while chunk := next(mapped().read(picked, row), None):
            yield chunk
            row += CHUNK_ROWS

    return replace(mapped(), read=read)


def open_npz(path: Path) -> Table:
    arrays = {}
    with path.open("rb") as stream, np.load(stream) as archive:
        check_size(sum(member.file_size for member in archive.zip.infolist()))
        for name in archive:
            # NumPy refuses pickled objects, which are notes if there are plain arrays too.
            with suppress(ValueError):
                arrays[name] = archive[name]
    if not arrays:
        raise Unreadable("its arrays cannot be read without unpickling. Save plain numbers.")
    return table_of(arrays)


def check_size(size: int) -> None:
    if size > _MOST_BYTES:
        raise Unreadable(
            "it unpacks to over 2 GB. Save it as NPY, WAV or TDMS, which are streamed."
        )


def table_of(variables: Mapping[str, object]) -> Table:
    """Of arrays, numbers and texts, in dictionaries and lists to any depth."""
    leaves = list(leaves_of("", "", variables))
    arrays = [leaf for leaf in leaves if isinstance(leaf.value, np.ndarray)]
    check_channel_count(len(arrays))
    arrays = list(_without_copies(arrays))
    notes = Notes([leaf for leaf in leaves if not isinstance(leaf.value, np.ndarray)], arrays)
    signals: list[NDArray[Any]] = []
    columns: list[Column] = []
    for leaf in arrays:
        column = notes.describe(leaf, _column(leaf))
        parts = list(leaf.value.T) if leaf.value.ndim == 2 and not column.problem else [leaf.value]
        signals += parts
        columns += [column] * len(parts)

    def read(picked: Sequence[int], first: int) -> Iterator[Chunk]:
        for row in range(first, len(signals[picked[0]]), CHUNK_ROWS):
            yield Chunk(row, [_values(signals[n], row) * columns[n].factor for n in picked])

    return Table(columns, read)


def _without_copies(arrays: list[Leaf]) -> Iterator[Leaf]:
    """A label that stands twice for the same samples is one channel."""
    firsts: dict[str, Leaf] = {}
    for leaf in arrays:
        first = firsts.setdefault(leaf.name, leaf)
        if first is leaf or not leaf.labelled or not np.array_equal(first.value, leaf.value):
            yield leaf


def _column(leaf: Leaf) -> Column:
    array, problem = leaf.value, None
    if array.dtype.kind == "c":
        problem = SPECTRUM
    elif array.ndim > 2 or array.size > _MOST_WIDTH * len(array):
        problem = (
            f"an array of {' by '.join(map(str, array.shape))} is not a few channels of samples.\n"
            "Save each unbroken signal as one column."
        )
    # arr_0 is what NumPy calls an array that was saved with no name.
    name = re.sub(r"^arr_\d+$", "", leaf.name)
    unit = "s" if array.dtype.kind == "M" else leaf.unit
    return Column(name, unit, group=leaf.group, rows=len(array), problem=problem)


def _values(signal: NDArray[Any], row: int) -> Floats:
    part = signal[row : row + CHUNK_ROWS]
    if part.dtype.kind == "M":
        part = (part - signal[0]) / np.timedelta64(1, "s")
    return np.array(part, np.float64)
