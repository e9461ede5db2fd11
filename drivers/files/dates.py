"""A column of dates and times: ISO 8601, or as a spreadsheet saves it again."""

import re
import warnings
from collections.abc import Collection
from datetime import datetime

from dateutil import parser

from drivers.files.table import Unreadable

_ISO = "Write it as 2025-03-04 14:30"
_YEAR_LAST = re.compile(r"(?<![\d:/.-])(\d\d?)([/.-]) ?(\d\d?)\2 ?\d\d")
# The parser fills in what a cell lacks, so a whole date is one that reads alike with both.
_FILLERS = datetime(2000, 1, 1), datetime(2004, 3, 3)
_YEARS = range(1971, 3000)


def day_comes_first(cells: Collection[str]) -> bool:
    """Of dates such as 03/04/2025. One in the column that can be read only one way settles it."""
    dates = [found for cell in cells if (found := _YEAR_LAST.search(cell))]
    # No country writes the month first with dots.
    day_first = next((d for d in dates if int(d[1]) > 12 or d[2] == "."), None)
    month_first = next((d for d in dates if int(d[3]) > 12), None)
    if day_first and month_first:
        raise Unreadable(
            f"time {day_first.string!r} has the day first, and {month_first.string!r} the month. "
            f"{_ISO}."
        )
    either = next((d for d in dates if int(d[1]) != int(d[3])), None)
    if either and not (day_first or month_first):
        raise Unreadable(f"time {either.string!r} may have the day or the month first. {_ISO}.")
    return bool(day_first)


def read_time(cell: str, day_first: bool) -> datetime:
    """In this PC's time zone, unless it gives one."""
    day_first = day_first and bool(_YEAR_LAST.search(cell))
    # To the parser, UTC+1 is an hour behind, as in POSIX.
    text = re.sub(r"(UTC|GMT)(?=[-+]\d)", "", cell[:100])
    try:
        with warnings.catch_warnings(action="error"):
            one, other = (parser.parse(text, default=each, dayfirst=day_first) for each in _FILLERS)
        # Six digits alone are more likely a count of seconds than a date.
        if one == other and one.year in _YEARS and not re.fullmatch(r"\d{6}([.,]\d*)?", cell):
            time: datetime = one.astimezone()
            return time
    except (ValueError, OverflowError, Warning):
        pass
    raise Unreadable(f"time is {cell[:40]!r}, which is no date. {_ISO}, or rename the column.")
