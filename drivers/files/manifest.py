"""A manifest: a CSV file that lists recordings, one a row, with what is known about each."""

import csv
import difflib
import io
import math
import re
import unicodedata
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from drivers.errors import InputError
from drivers.files.dates import day_comes_first, read_time
from drivers.files.encoding import open_text
from drivers.files.recording import Recording
from drivers.files.table import Unreadable
from drivers.files.units import plain

_COLUMNS = "file rpm label specimen load time start_s end_s rate_hz unit channel".split()  # noqa: SIM905
# By `plain` spelling, under which "Start (s)" is start_s already.
_NAMES = {plain(name): name for name in _COLUMNS} | {
    "filename": "file",
    "path": "file",
    "speedrpm": "rpm",
    "start": "start_s",
    "end": "end_s",
    "rate": "rate_hz",
}
_UNITS = {"rpm": "rpm", "rate_hz": "hz", "start_s": "s", "end_s": "s"}
_MOST_CHARACTERS = 20_000_000


def read_manifest(path: Path) -> list[Recording]:
    try:
        with open_text(path) as stream:
            text = stream.read(_MOST_CHARACTERS)
        if len(text) == _MOST_CHARACTERS:
            raise Unreadable("it is over 20 MB, too large for a manifest. Is it a recording?")
        return _parse(text, path.parent)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path of the manifest.") from None
    except csv.Error as error:
        raise InputError(f"{path}: {error}. Look for a stray quote, or save it as CSV.") from None
    except Unreadable as error:
        raise InputError(f"{path}: {error}") from None


def _parse(text: str, folder: Path) -> list[Recording]:
    lines = list(io.StringIO(text))
    skip, separator, names = _find_header(lines)
    rows = csv.reader(lines[skip:], delimiter=separator, skipinitialspace=True)
    recordings: list[Recording] = []
    # The `time` cell of each, after its line.
    times: list[tuple[int, str]] = []
    spellings: dict[str, str] = {}
    for row in rows:
        cells = [unicodedata.normalize("NFC", cell).strip() for cell in row]
        if not any(cells) or cells[0].startswith("# "):
            continue
        try:
            if any(cells[len(names) :]):
                raise Unreadable("more fields than the header. Put quotes around any with a comma.")
            given = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
            if not recordings and _are_units(given):
                continue
            for name in given.keys() & {"specimen", "load"}:
                # B1 and b1 must not pass for two bearings, nor 2 and 2.0 for two loads.
                cell = re.sub(r"^(\d+)[.,]0*$", r"\1", given[name])
                given[name] = spellings.setdefault(cell.casefold(), cell)
            recordings.append(_recording(given, folder))
            times.append((skip + rows.line_num, given.get("time", "")))
        except Unreadable as error:
            raise Unreadable(f"line {skip + rows.line_num}: {error}") from None
    if not recordings:
        raise Unreadable("it lists no recordings. Add a row for each file below the header.")
    return _dated(recordings, times) if any(cell for _, cell in times) else recordings


def _dated(recordings: list[Recording], times: list[tuple[int, str]]) -> list[Recording]:
    """In the order of their times."""
    day_first = day_comes_first([cell for _, cell in times])
    dated = []
    for recording, (line, cell) in zip(recordings, times, strict=True):
        try:
            if not cell:
                raise Unreadable("it has no time, and other rows have. Give each row one.")
            dated.append(replace(recording, time=read_time(cell, day_first)))
        except Unreadable as error:
            raise Unreadable(f"line {line}: {error}") from None
    return sorted(dated, key=attrgetter("time"))


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:100]):
        for separator in sorted(",;\t", key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = [_NAMES.get(plain(cell), "") for cell in cells]
            if "file" in names:
                _check_names(cells, names)
                return number + 1, separator, names
    raise Unreadable(
        "it has no column called 'file'. Start it with a header such as file,rpm,label"
    )


def _check_names(cells: list[str], names: list[str]) -> None:
    """Other columns are the user's own, but a misspelt end_s would quietly use the whole file."""
    for cell, name in zip(cells, names, strict=True):
        if name and names.count(name) > 1:
            raise Unreadable(f"two columns give {name!r}. Remove one.")
        absent = [column for column in _COLUMNS if column not in names]
        for meant in [] if name else difflib.get_close_matches(cell.casefold(), absent, 1, 0.8):
            raise Unreadable(f"column {cell!r} is not known. Did you mean {meant!r}?")


def _are_units(given: dict[str, str]) -> bool:
    """A row below the header that gives the units which the columns have anyway."""
    cells = {name: plain(cell) for name, cell in given.items() if name and cell != "-"}
    return all(cell == _UNITS.get(name) or name in ("load", "time") for name, cell in cells.items())


def _recording(given: dict[str, str], folder: Path) -> Recording:
    if "file" not in given:
        raise Unreadable("no file is named. Fill it in, or delete the row.")
    # As typed, then as Windows separates folders, then as macOS stores accents.
    name = given["file"]
    spellings = (name, name.replace("\\", "/"), unicodedata.normalize("NFD", name))
    path = next((folder / s for s in spellings if (folder / s).is_file()), None)
    if path is None:
        raise Unreadable(f"there is no file {name!r}. Paths start at the manifest's folder.")
    rpm, rate_hz, start_s, end_s = (
        _number(given, n) for n in ("rpm", "rate_hz", "start_s", "end_s")
    )
    if end_s is not None and end_s <= (start_s or 0):
        raise Unreadable("end_s is not after start_s. Both are seconds from the file's start.")
    label = given.get("label")
    return Recording(
        path,
        rpm=rpm,
        label=label and re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", label).casefold()),
        specimen=given.get("specimen"),
        load=given.get("load"),
        start_s=start_s,
        end_s=end_s,
        rate_hz=rate_hz,
        unit=given.get("unit"),
        channel=given.get("channel"),
    )


def _number(given: dict[str, str], name: str) -> float | None:
    if (cell := given.get(name)) is None:
        return None
    digits = re.sub(r"\s(?=\d{3}\b)", "", cell.casefold().removesuffix(_UNITS[name]).strip())
    # No screw turns at 1.797 rpm, but a spreadsheet may write 1797 that way.
    if name in ("rpm", "rate_hz") and re.fullmatch(r"[1-9]\d?[.,]\d{3}", digits):
        whole = re.sub("[.,]", "", digits)
        raise Unreadable(f"{name} {cell!r} is ambiguous. Write it with no separator, as {whole}.")
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf or (value == 0 and name != "start_s"):
        raise Unreadable(f"{name} is {cell!r}. Write a plain positive number, or leave it empty.")
    return value
