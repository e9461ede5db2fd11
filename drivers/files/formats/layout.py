"""The shape of a text export, from its first lines: separator, decimal mark, header and units."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from drivers.files.stated import is_unit_key
from drivers.files.table import FORMATS, Unreadable
from drivers.files.units import is_unit, plain, split_header

NUMBER = re.compile(r"[-+−]?(\d++[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
CLOCK = re.compile(r"(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)")
_NEARLY_A_NUMBER = re.compile(r"[-+−(]?\d[\d.,\s']*([-)]|[^\W\d]\S{0,5})?|(?i:true|false)")
# What programs write for a value that they do not have.
NO_VALUE = ("", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "unavailable")
# What instruments write for a value beyond their range.
OVER_RANGE = r"[-+−]?(∞|inf(inity)?|1\.#inf0*|over ?(load|range|flow)?|ovld|o\.?l|out of range)"
# On a tie the comma comes last, since it is also a decimal mark.
_SEPARATORS = "\t;| ,"
_SAMPLE_ROWS = 50
_NAME_KEYS = ("name", "channel", "channelname", "signal", "signalname")
_BETWEEN_NAMES = (r"\s{2,}", r"(?<=[)\]])\s+", r"\s+(?![(\[\s])")


@dataclass(frozen=True)
class Layout:
    # A space stands for any run of spaces.
    separator: str
    decimal: str
    # The number of lines above the first row of data.
    skip: int
    # By field, for every field of a row. Empty where the file gives none.
    names: Sequence[str]
    units: Sequence[str]
    # The fields that hold numbers, and those of them that hold a time of day.
    numeric: Sequence[int]
    clocks: Sequence[int] = ()


def split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line.rstrip("\n")
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def find_layout(lines: Sequence[str]) -> Layout:
    sample = [line for line in lines if re.search(r"\d", line) and line[0] != "#"][-_SAMPLE_ROWS:]
    separator = max(_SEPARATORS, key=lambda mark: _share_of_values(sample, mark))
    if _is_integer_pairs(lines, sample):
        separator = ","
    rows = [split(line, separator) for line in lines]
    bulk = [split(line, separator) for line in sample]
    width = median_high([len(row) for row in bulk] or [0])
    fields = [[row[field] for row in bulk if field < len(row)] for field in range(width)]
    numeric = [field for field, cells in enumerate(fields) if _mostly_values(cells)]
    cells_of = [[row[field] for field in numeric if field < len(row)] for row in rows]

    def starts_data(number: int) -> bool:
        """A date or a number may also stand alone, just above the header."""
        first = next(filter(None, cells_of[number]), "")
        return (
            is_value(first)
            and not lines[number].startswith("#")
            and not any(_are_names(cells) for cells in cells_of[number + 1 : number + 5])
        )

    skip = next(filter(starts_data, range(len(rows))), None)
    if skip is None:
        raise Unreadable(
            f"it has no rows of numbers.\nExport the samples, one a row, as {FORMATS}."
        )
    while skip and _is_spoilt_data(cells_of[skip - 1]):
        skip -= 1
    names, units = _header(lines[:skip], separator, numeric, width)
    if not any(names) and _numbers_the_columns(rows[skip]):
        skip += 1
    # A named column counts even if it is empty so far, or its numbers are oddly written: to leave
    # out time or position in silence would be worse than to stop at its first cell.
    numeric += [
        field
        for field, cells in enumerate(fields)
        if names[field]
        and field not in numeric
        and all(cell.casefold() in NO_VALUE or _NEARLY_A_NUMBER.fullmatch(cell) for cell in cells)
    ]
    numbers = "".join(cell for row in rows[skip:] for cell in row if NUMBER.fullmatch(cell))
    decimal = "," if numbers.count(",") > numbers.count(".") else "."
    clocks = [field for field in numeric if any(map(CLOCK.search, fields[field]))]
    return Layout(separator, decimal, skip, names, units, sorted(numeric), clocks)


def is_value(cell: str) -> bool:
    """A number, or a time of day with at most a date before it and a zone after it."""
    stamp = rf"(\d[\w./ -]{{5,11}}[ T])?{CLOCK.pattern} ?([AP]M|Z|UTC|[-+][\d:]+)?"
    return bool(NUMBER.fullmatch(cell) or re.fullmatch(stamp, cell))


def _are_names(cells: list[str]) -> bool:
    return not any(map(is_value, cells)) and any(is_unit(split_header(c)[1] or "") for c in cells)


def _is_spoilt_data(cells: list[str]) -> bool:
    """Tells a first row with a bad cell from a line such as `Sample rate,10000`."""
    first = "".join(cells[:1]).casefold()
    if first and (first in NO_VALUE or re.fullmatch(OVER_RANGE, first)):
        return True
    return any(map(is_value, cells)) and bool(re.search(r"\d", first)) and first[:2] != "# "


def _numbers_the_columns(cells: list[str]) -> bool:
    """As pandas heads columns that have no names. Were it a row of samples, one is no loss."""
    cells = [cell for cell in cells if cell]
    if not all(re.fullmatch(r"\d{1,4}", cell) for cell in cells):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(cells))


def _mostly_values(cells: list[str]) -> bool:
    given = [cell for cell in map(str.casefold, cells) if cell not in NO_VALUE]
    given = [cell.upper() for cell in given if not re.fullmatch(OVER_RANGE, cell)]
    return 2 * sum(map(is_value, given)) > len(given)


def _share_of_values(lines: Sequence[str], separator: str) -> tuple[float, bool]:
    cells = [cell for line in lines for cell in split(line, separator) if cell]
    if separator == " " and any("," in cell and not is_value(cell) for cell in cells):
        return 0, False
    used = separator != "," and any(separator in line.strip("\n") for line in lines[-1:])
    return sum(map(is_value, cells)) / max(1, len(cells)), used


def _is_integer_pairs(lines: Sequence[str], sample: Sequence[str]) -> bool:
    """Rows like 12,345 are two columns, unless a header or a leading zero shows a decimal comma."""
    if not all(re.fullmatch(r"-?\d+,\d+\s*", line) for line in sample):
        return False
    if any(re.search(r"^-0,|,0\d", line) for line in sample):
        return False
    above = [line for line in lines if re.search(r"[^\W\d]", line)]
    return not above or "," in above[-1]


def _header(
    lines: Sequence[str], separator: str, numeric: list[int], width: int
) -> tuple[list[str], list[str]]:
    """The lowest row of words above the data gives the names, unless it is a row of units."""
    worded = []
    for line in lines:
        line = line.lstrip("#% ")
        if separator == " ":
            # Names may hold single spaces, as in "Time (s) Accel X (g)".
            tries = [re.split(between, line.strip()) for between in _BETWEEN_NAMES]
            row = next((each for each in tries if len(each) == width), tries[-1])
        else:
            row = split(line, separator)
        cells = [row[field] for field in numeric if field < len(row)]
        if len(row) > max(numeric) and any(cells) and not any(map(is_value, cells)):
            worded.append([cell.strip('"') for cell in row] + [""] * (width - len(row)))
    if not worded and lines and len(row) > 1 and _are_names(row):
        raise Unreadable(
            f"its header has {len(row)} fields, but its rows have {width}.\n"
            "If the comma is both decimal mark and separator, export it with semicolons."
        )
    blank = [""] * width
    if keyed := _keyed_header(worded):
        return keyed
    # A row such as `Unit:,g,` is a note.
    worded = [row for row in worded if not (row[0].endswith(":") and not all(row[1:width]))]
    if len(worded) > 1 and _are_units([worded[-1][field] for field in numeric]):
        units = [re.sub(r"^[(\[]|[)\]]$|^-$", "", cell) for cell in worded[-1]]
        return worded[-2], units + [""] * len(worded[-2])
    return (worded[-1], [""] * len(worded[-1])) if worded else (blank, blank)


def _keyed_header(rows: list[list[str]]) -> tuple[list[str], list[str]] | None:
    """Rows such as `Name,Accel` and `Unit,g`, whose keys stand above the time."""
    names = next((row for row in reversed(rows) if plain(row[0]) in _NAME_KEYS), None)
    units = next((row for row in reversed(rows) if is_unit_key(row[0])), None)
    if not (names and units) or (rows[-1] not in (names, units) and _are_names(rows[-1])):
        return None
    units = units + [""] * len(names)
    return (
        ["time" if name == names[0] else name for name in names],
        ["" if is_unit_key(unit) or plain(unit) in NO_VALUE else unit for unit in units],
    )


def _are_units(cells: list[str]) -> bool:
    return any(map(is_unit, cells)) or all(plain(cell) in ("", "-") for cell in cells)
