"""LabVIEW measurement files: text in segments, each of which may have a header of its own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby, islice, takewhile
from pathlib import Path

import numpy as np

from drivers.files.encoding import open_text
from drivers.files.formats.layout import Layout, split
from drivers.files.formats.text import open_delimited, parse_rows, read_head
from drivers.files.stated import agree
from drivers.files.table import CHUNK_ROWS, SPECTRUM, Chunk, Column, Segment, Table, Unreadable
from drivers.files.units import DAY_S

_X = "X_Value"
# A step with no exponent is written to six decimals.
_STEP_ROUNDING_S = 5e-7
_KEYS = (_X, "X0", "Delta_X", "Date", "Time", "X_Dimension", "Y_Unit_Label")


@dataclass(frozen=True)
class _Header:
    # By their first cell. A channel's facts stand in its own column.
    rows: dict[str, list[str]]

    def updated(self, lines: Sequence[str], separator: str) -> "_Header":
        rows = (split(line, separator) for line in lines if line.startswith(_KEYS))
        return _Header(self.rows | {row[0]: row for row in rows if row[0] in _KEYS})

    def cell(self, key: str, field: int) -> str:
        return "".join(self.rows.get(key, [])[field : field + 1])

    def number(self, key: str, field: int) -> float:
        """Also reads a date or a time of day, as seconds."""
        cell = self.cell(key, field).replace(",", ".")
        try:
            if key == "Date" and cell:
                return date.fromisoformat(cell.replace("/", "-")).toordinal() * DAY_S
            parts = [float(part) for part in reversed((cell or "0").split(":", 2))]
        except ValueError:
            parts = [np.nan]
        if not all(abs(part) < 1e12 for part in parts):
            raise Unreadable(f"its header has {cell[:40]!r} for {key}. Correct that line.")
        return sum(part * 60.0**power for power, part in enumerate(parts))

    def clock_since(self, other: "_Header", field: int) -> float:
        seconds = self.number("Time", field) - other.number("Time", field)
        if self.cell("Date", field) == other.cell("Date", field):
            return seconds % DAY_S
        return seconds + (self.number("Date", field) - other.number("Date", field))

    def column(self, field: int) -> Column:
        name = self.cell(_X, field)
        if name == _X:
            return Column(_X, "s")
        spectrum = self.cell("X_Dimension", field) == "Frequency"
        unit = self.cell("Y_Unit_Label", field) or None
        return Column(name, unit, problem=SPECTRUM if spectrum else None)


def open_lvm(path: Path) -> Table:
    with open_text(path) as stream:
        head = read_head(stream)
    renamed = _renamed_heading(head)
    head = [renamed.get(line, line) for line in head]
    skip = next((n + 1 for n, line in enumerate(head[:-1]) if line.startswith(_X)), None)
    if skip is None or not head[0].startswith("LabVIEW"):
        return open_delimited(path)
    separator = head[skip - 1][len(_X)]
    if separator not in "\t,;":
        raise Unreadable(f"line {skip} has no tab or comma after {_X}. Save it again.")
    header = _Header({}).updated(head[:skip], separator)
    names = header.rows[_X]
    decimal = "," if separator != "," and re.search(r"\d,\d", head[skip]) else "."
    layout = Layout(separator, decimal, skip, names, [], [])
    cells = split(head[skip], separator)[: len(names)]
    filled = [field for field, cell in enumerate(cells) if cell]
    fields = [0, *(field for field in filled if field and names[field] != "Comment")]

    def read(picked: Sequence[int], _: int) -> Iterator[Chunk]:
        with open_text(path) as stream:
            lines = (renamed.get(line, line) for line in stream)
            wanted = [fields[number] for number in picked]
            yield from _read(lines, layout, header, wanted, 0 in filled)

    return Table([header.column(field) for field in fields], read)


def _renamed_heading(head: list[str]) -> dict[str, str]:
    """The row of names as it is and as LabVIEW writes it, if the time has been given another."""
    steps = next((line for line in head if line.startswith("Delta_X")), "")
    separator = steps[len("Delta_X") :][:1]
    above = list(takewhile(_is_header, head))
    heading = next((line for line in reversed(above) if line.strip()), "*")
    if not separator.strip(" \n") or heading.startswith((_X, "*")) or len(above) == len(head):
        return {}
    channels = sum(map(bool, split(steps, separator)[1:]))
    # With no more fields than channels, the first is no time.
    timed = len(split(head[len(above)].rstrip(), separator)) > channels
    return {heading: _X + separator + heading.partition(separator)[2]} if timed else {}


def _rows(
    text: Iterable[str], layout: Layout, header: _Header
) -> Iterator[tuple[_Header, int, str]]:
    """Batches of rows, each after its header and the number of its first line."""
    line = 1
    for is_header, lines in groupby(text, _is_header):
        while batch := list(islice(lines, CHUNK_ROWS)):
            if is_header:
                header = header.updated(batch, layout.separator)
            elif header.rows[_X] != layout.names:
                raise Unreadable("its segments hold different channels. Save one set a file.")
            elif line > layout.skip:
                yield header, line, "".join(batch)
            line += len(batch)


def _read(
    lines: Iterable[str], layout: Layout, first: _Header, fields: list[int], has_x: bool
) -> Iterator[Chunk]:
    """Segments are laid on one time line, so gaps show."""
    timed = layout.names[fields[0]] == _X
    signal, before = fields[timed and len(fields) > 1], first
    segment = Segment([first.column(field) for field in fields])
    row, count, shift_s, start_s, next_s = 0, 0, 0.0, 0.0, 0.0
    for header, line, text in _rows(lines, layout, first):
        values = parse_rows(text, layout, fields, line)
        if not len(values[0]):
            continue
        step_s = header.number("Delta_X", signal)
        moved_s = header.number("X0", signal) - first.number("X0", signal)
        # Either X runs on from segment to segment, or it starts again and the clock moves.
        restarted = header.number("X0", signal) <= before.number("X0", signal)
        if restarted and header.clock_since(before, signal):
            shift_s = header.clock_since(first, signal) - moved_s
        if timed and has_x:
            values[0] += shift_s
        elif timed:
            late_s = 0.0
            if shift_s + moved_s != start_s:
                late_s = shift_s + moved_s - start_s - count * before.number("Delta_X", signal)
                rounded = "E" not in before.cell("Delta_X", signal).upper()
                late_s *= abs(late_s) > step_s / 2 + rounded * count * _STEP_ROUNDING_S
                start_s, count = shift_s + moved_s, 0
            values[0] = next_s + late_s + step_s * np.arange(len(values[0]))
        columns = [header.column(field) for field in fields]
        if columns != segment.columns or not agree(step_s, before.number("Delta_X", signal)):
            pause_s = float(values[0][0]) - next_s
            segment = Segment(columns, max(pause_s, 0) if abs(pause_s) > step_s else None)
        yield Chunk(row, values, segment)
        row, count = row + len(values[0]), count + len(values[0])
        before, next_s = header, float(values[0][-1]) + step_s


def _is_header(line: str) -> bool:
    return not line.strip("\n\t ,\0") or line[0] == "*" or line[0].isalpha()
