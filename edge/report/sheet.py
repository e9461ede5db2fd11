"""Strokes and the history as CSV, for spreadsheets."""

import csv
import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from typing import Any, TextIO

from edge.errors import UsageError
from edge.history.reader import History
from edge.history.trend import TrendPoint
from edge.messages import EventMessage, StrokeMessage
from models.files import replacing
from models.verdicts import COMPONENTS

_MEASURED = (
    *("direction", "rpm", "outer_db", "inner_db", "ball_db", "cage_db", "sidebands_db"),
    *(
        "rms_g",
        "rms_db",
        "peak_g",
        "peak_db",
        "kurtosis",
        "kurtosis_db",
        "growth_db",
        "location_mm",
    ),
)
_STROKE = ("verdict", "state", "confidence", "reason", "summary", *_MEASURED)
_JUDGED = ("start_mm", "end_mm", "windows")
_FIRST_COMPONENTS = COMPONENTS[:6]
_LATER = ("level_g", "severity", "doubling_days", *(f"{name}_db" for name in COMPONENTS[6:]))
# After the others, which users' spreadsheets may refer to by place.
_DIAGNOSIS = (
    "component",
    "candidates",
    "order",
    *(f"{name}_db" for name in _FIRST_COMPONENTS),
    "moves",
)
STROKE_COLUMNS = ("machine", "axis", "file", *_STROKE, *_JUDGED, *_DIAGNOSIS, *_LATER)
HISTORY_COLUMNS = (
    *("machine", "axis", "time_utc", "kind", "strokes", *_STROKE, *_JUDGED),
    *("from", "to", "by", "note", "source", "file", *_DIAGNOSIS, "position_mm", *_LATER, "finding"),
)
# A bare sign would start a formula.
_DIRECTIONS = {"+": "plus", "-": "minus", None: None}
_TIME = itemgetter("time")
# Also after what a spreadsheet set to another separator takes for the start of a cell.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@])")
_START = "\ufeffmachine,axis,".encode()

Row = dict[str, Any]


@contextmanager
def open_sheet(
    path: Path, columns: Sequence[str] = STROKE_COLUMNS
) -> Iterator[Callable[[Row], None]]:
    """Yields a function that adds a row."""
    if path.exists() and not _is_export(path):
        # It may well be a recording, as in `analyze --csv a.csv b.csv`.
        raise UsageError(f"{path} exists and is not an earlier export: name a new file for --csv")
    # Excel needs the byte-order mark to read UTF-8.
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        yield row_writer(file, columns)


def row_writer(file: TextIO, columns: Sequence[str]) -> Callable[[Row], None]:
    """Writes the header."""
    writer = csv.writer(file)
    writer.writerow(columns)
    return lambda row: writer.writerow(_cell(row.get(column)) for column in columns)


def stroke_row(stroke: StrokeMessage) -> Row:
    named = {"direction": _DIRECTIONS[stroke.direction], "candidates": " ".join(stroke.candidates)}
    return vars(stroke) | (vars(stroke.evidence) if stroke.evidence else {}) | named


def write_history(history: History, machine: str, axes: Iterable[str], path: Path) -> None:
    """For each axis, in time order: hourly means, the strokes not yet thinned, and events."""
    with open_sheet(path, HISTORY_COLUMNS) as add:
        for axis in axes:
            strokes = (
                stroke_row(each) | {"kind": "stroke", "strokes": 1, "time": each.time.timestamp()}
                for each in history.strokes(axis)
            )
            events = [*map(_event_row, history.events(axis))]
            events += (
                {"time": e.time, "kind": "commissioning"} for e in history.commissionings(axis)
            )
            rows = map(_hour_row, history.hours(axis)), strokes, sorted(events, key=_TIME)
            for row in heapq.merge(*rows, key=_TIME):
                add(row | {"machine": machine, "axis": axis, "time_utc": utc(row["time"])})


def utc(unix_s: float) -> str:
    """Spreadsheets read this form as a date, but not ISO 8601's T and Z."""
    return f"{datetime.fromtimestamp(unix_s, UTC):%Y-%m-%d %H:%M:%S}"


def _hour_row(hour: TrendPoint) -> Row:
    levels = zip((f"{name}_db" for name in COMPONENTS), hour.components_db or (), strict=False)
    return (
        hour._asdict() | dict(levels) | {"kind": "hour", "direction": _DIRECTIONS[hour.direction]}
    )


def _event_row(event: EventMessage) -> Row:
    named, ack = event.finding or event, event.ack
    return {
        "time": event.time.timestamp(),
        "from": event.before,
        "to": event.after,
        "reason": event.reason or (event.evidence and event.evidence.summary),
        "by": ack and ack.by,
        "note": ack and ack.note,
        "finding": event.finding and event.finding.id,
        "component": named.component,
        "candidates": " ".join(named.candidates),
    } | event.model_dump(include={"kind", "severity", "peak_g", "position_mm"})


def _is_export(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_START)) in (_START, b"")


def _cell(value: object) -> object:
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", value)
    return round(value, 5) if isinstance(value, float) else value
