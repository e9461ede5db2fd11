"""CSV and other text exports."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from drivers.files.encoding import open_text
from drivers.files.formats.layout import (
    CLOCK,
    NO_VALUE,
    OVER_RANGE,
    Layout,
    find_layout,
    is_value,
    split,
)
from drivers.files.stated import notes_in, says_spectrum, stated_in
from drivers.files.table import (
    FORMATS,
    SPECTRUM,
    Chunk,
    Column,
    Floats,
    Table,
    Unreadable,
    Unusable,
)
from drivers.files.units import DAY_S

_HEAD_LINES = 2000
_HEAD_CHARACTERS = 500_000
_LONGEST_LINE = 16_384
_BATCH_CHARACTERS = 1 << 20
# Below the samples: an end mark, or a summary.
_MOST_TRAILER_LINES = 100


def open_delimited(path: Path) -> Table:
    with open_text(path) as stream:
        head = read_head(stream)
    layout = find_layout(head)
    notes = notes_in(head[: layout.skip], layout.separator)
    if says_spectrum(notes):
        raise Unusable(SPECTRUM)
    stated = stated_in(notes, layout.decimal)

    def read(picked: Sequence[int], _: int) -> Iterator[Chunk]:
        fields = [layout.numeric[number] for number in picked]
        row, latest = 0, None
        for line, text in _batches(path, layout):
            columns = parse_rows(text, layout, fields, line)
            if not len(columns[0]):
                continue
            if fields[0] in layout.clocks:
                # The time of day runs on through midnight.
                before = columns[0][0] if latest is None else latest
                days = np.rint(np.diff(columns[0], prepend=before) / DAY_S).cumsum()
                columns[0] -= DAY_S * days
                latest = columns[0][-1]
            yield Chunk(row, columns)
            row += len(columns[0])

    return Table(
        [
            Column("time", None, stated)
            if field in layout.clocks
            else Column(layout.names[field], layout.units[field] or None, stated)
            for field in layout.numeric
        ],
        read,
    )


def _batches(path: Path, layout: Layout) -> Iterator[tuple[int, str]]:
    """Whole rows of samples, each batch after the number of its first line."""
    line, held = layout.skip + 1, ""
    with open_text(path) as stream:
        for _ in range(layout.skip):
            stream.readline()
        while text := stream.read(_BATCH_CHARACTERS) + stream.readline(_LONGEST_LINE):
            text = held + _without_cut_row(text, layout)
            # What may be a trailer waits, and is an error only if samples follow it.
            end = _end_of_samples(text, layout)
            text, held = text[:end], text[end:]
            yield line, text
            line += text.count("\n")


def _end_of_samples(text: str, layout: Layout) -> int:
    end = len(text)
    for line in reversed(text.rsplit("\n", _MOST_TRAILER_LINES)):
        if "\n" in line or len(line) > _LONGEST_LINE:
            return len(text)
        first = "".join(split(line, layout.separator)[layout.numeric[0] :][:1])
        if (
            is_value(first)
            or (first and first.casefold() in NO_VALUE)
            or re.fullmatch(OVER_RANGE, first.casefold())
        ):
            break
        end = max(0, end - len(line) - 1)
    return text.find("\n", end) + 1 or len(text) if end else 0


def _without_cut_row(text: str, layout: Layout) -> str:
    """A logger that was switched off leaves half a row, and perhaps zero bytes."""
    whole, end, last = text.rstrip("\0").rpartition("\n")
    cells = split(last[:_LONGEST_LINE], layout.separator)[max(layout.numeric) :]
    return whole + end + (last if cells and cells[0].strip("+-") else "")


def read_head(stream: TextIO) -> list[str]:
    lines: list[str] = []
    left = _HEAD_CHARACTERS
    while len(lines) < _HEAD_LINES and left > 0 and (line := stream.readline(_LONGEST_LINE)):
        lines.append(line)
        left -= len(line)
    if any("\0" in line for line in lines[:2]):
        raise Unreadable(f"its format is not known. Check its extension, or save it as {FORMATS}.")
    if any(len(line) == _LONGEST_LINE for line in lines):
        raise Unreadable(f"it has a line of over {_LONGEST_LINE} characters. Put one sample a row.")
    return lines


def parse_rows(text: str, layout: Layout, fields: Sequence[int], line: int) -> list[Floats]:
    """The given fields of some rows, of which the first is on `line`. Empty rows are left out."""
    width = len(layout.names)
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            frame = pd.read_csv(
                io.StringIO(re.sub(r"(?m)^#[ \t].*", "", text) if "#" in text else text),
                sep=r"\s+" if layout.separator == " " else layout.separator,
                decimal=layout.decimal if layout.decimal != layout.separator else ".",
                # One more, for a separator at the end of a row.
                names=range(width + 1),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        found = re.search(r"(?:line|row) (\d+)", str(error))
        raise _ragged(line + (int(found[1]) - 1 if found else 0), width) from None
    for row in frame[width].dropna().index[:1]:
        raise _ragged(line + row, width)
    frame = frame.dropna(how="all")
    return [_numbers(frame[field], layout, field, line) for field in fields]


def _ragged(line: int, width: int) -> Unreadable:
    return Unreadable(
        f"line {line} does not split into {width} fields like the others.\n"
        "Look there for a stray separator or quote."
    )


def _numbers(cells: pd.Series, layout: Layout, field: int, line: int) -> Floats:
    if cells.dtype.kind in "biuf" and not np.isinf(values := np.array(cells, np.float64)).any():
        return values
    words = cells.fillna("").astype(str).str.normalize("NFKC").str.strip().str.casefold()
    for row in cells.index[words.str.fullmatch(OVER_RANGE)][:1]:
        raise Unusable(
            f"line {line + row} has {str(cells[row])!r} in column "
            f"{layout.names[field] or field + 1!r}: the input was over its range, so the peaks are "
            "lost.\nRecord again with a larger range."
        )
    if field in layout.clocks:
        parts = words.str.extract(CLOCK).replace(",", ".", regex=True).astype(float)
        hours = parts[0].mask(words.str.endswith(("am", "pm")), parts[0] % 12)
        values = (hours + 12 * words.str.endswith("pm")) * 3600 + parts[1] * 60 + parts[2]
    else:
        # The other mark is spoilt, since 1.234 among decimal commas may well be a thousand.
        marks = str.maketrans({".": "?", ",": "?", "−": "-", layout.decimal: "."})
        digits = words.replace({"true": "1", "false": "0"}).str.translate(marks)
        values = pd.to_numeric(digits, errors="coerce")
    for row in cells.index[values.isna() & ~words.isin(NO_VALUE)][:1]:
        raise Unreadable(
            f"line {line + row} has {str(cells[row])[:40]!r} in column "
            f"{layout.names[field] or field + 1!r}, which is not a number like the others.\n"
            "Correct it, or delete the row."
        )
    return np.array(values, np.float64)
