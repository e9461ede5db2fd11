"""Strokes and the history as CSV, for spreadsheets."""

import csv
import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path

from edge.errors import UsageError
from edge.history.reader import History
from edge.history.records import Json as Message
from edge.report.stored import stored_events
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
# After the others, which users' spreadsheets may refer to by place.
_DIAGNOSIS = ("component", "candidates", "order", *(f"{name}_db" for name in COMPONENTS), "moves")
STROKE_COLUMNS = ("machine", "axis", "file", *_STROKE, *_JUDGED, *_DIAGNOSIS)
HISTORY_COLUMNS = (
    *("machine", "axis", "time_utc", "kind", "strokes", *_STROKE, *_JUDGED),
    *("from", "to", "by", "note", "source", "file", *_DIAGNOSIS, "position_mm"),
)
# A bare sign would start a formula.
_DIRECTIONS = {"+": "plus", "-": "minus"}
# Also after what a spreadsheet set to another separator takes for the start of a cell.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@])")
_START = "\ufeffmachine,axis,".encode()


@contextmanager
def open_sheet(
    path: Path, columns: Sequence[str] = STROKE_COLUMNS
) -> Iterator[Callable[[Message], None]]:
    """Yields a function that adds a stroke message, or any other row."""
    if path.exists() and not _is_export(path):
        # It may well be a recording, as in `analyze --csv a.csv b.csv`.
        raise UsageError(f"{path} exists and is not an earlier export: name a new file for --csv")
    # Excel needs the byte-order mark to read UTF-8.
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(columns)

        def add(message: Message) -> None:
            row = message | (message.get("evidence") or {})
            row["direction"] = _DIRECTIONS.get(row.get("direction", ""))
            row["candidates"] = " ".join(row.get("candidates") or ())
            writer.writerow(_cell(row.get(column)) for column in columns)

        yield add


def write_history(history: History, machine: str, axes: Iterable[str], path: Path) -> None:
    """For each axis, in time order: hourly means, the strokes not yet thinned, and events."""
    with open_sheet(path, HISTORY_COLUMNS) as add:
        for axis in axes:
            hours = (p._asdict() | {"kind": "hour"} for p in history.trend(axis, strokes=0))
            strokes = (
                message.as_json()
                | {"kind": "stroke", "strokes": 1, "time": message.time.timestamp()}
                for message in history.strokes(axis)
            )
            events: Iterable[Message] = (
                {"time": e.time, "kind": e.kind, "from": e.before, "to": e.after, "by": e.by}
                | {"note" if e.kind == "ack" else "reason": e.detail}
                | {"component": e.finding.component, "candidates": e.finding.candidates}
                | {"peak_g": e.peak_g, "position_mm": e.position_mm}
                for e in stored_events(history, axis)
            )
            for row in heapq.merge(hours, strokes, events, key=itemgetter("time")):
                # Spreadsheets read this form as a date, but not ISO 8601's T and Z.
                time = f"{datetime.fromtimestamp(row['time'], UTC):%Y-%m-%d %H:%M:%S}"
                add(row | {"machine": machine, "axis": axis, "time_utc": time})


def _is_export(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_START)) in (_START, b"")


def _cell(value: object) -> object:
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", value)
    return round(value, 5) if isinstance(value, float) else value
