"""The two ways that a report tells time: by the calendar, or by place among recordings."""

import itertools
import time as system_time
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import Any

from edge.text import printable

DAY_S = 86_400
_UNITS = (("month", 30.4 * DAY_S), ("day", DAY_S), ("hour", 3600), ("minute", 60), ("second", 1))


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


@dataclass(frozen=True)
class Calendar:
    """Unix seconds, shown in this PC's time zone."""

    now: float

    def when(self, time: float) -> str:
        local = datetime.fromtimestamp(time)
        return f"{local.day} {local:%b %Y, %H:%M}"

    def span(self, seconds: float) -> str:
        noun, size = next((unit for unit in _UNITS if seconds >= 2 * unit[1]), _UNITS[-1])
        return counted(seconds / size, noun)

    def ago(self, time: float) -> str:
        return "just now" if self.now - time < 120 else f"{self.span(self.now - time)} ago"

    @property
    def caption(self) -> str:
        return f"Made on {self.when(self.now)} {datetime.fromtimestamp(self.now).astimezone():%Z}"

    def x(self, time: float) -> float:
        """Charts show milliseconds as UTC, so this PC's offset is put in."""
        return round(time + system_time.localtime(time).tm_gmtoff, 1) * 1000

    @property
    def scale(self) -> dict[str, Any]:
        return {"kind": "time"}


@dataclass(frozen=True)
class Recordings:
    """Files say nothing of the time between them, so time is the stroke's number, from 1."""

    # One for each stroke.
    files: list[str]

    @property
    def now(self) -> float:
        return len(self.files)

    def when(self, time: float) -> str:
        if not self.files:
            return "the start"
        return PurePath(self.files[max(0, int(time) - 1)]).name

    def span(self, strokes: float) -> str:
        return counted(strokes, "stroke")

    def ago(self, time: float) -> str:
        return f"stroke {max(1, int(time)):,} of {len(self.files):,}"

    @property
    def caption(self) -> str:
        return f"{counted(len(self.files), 'stroke')} in {counted(len(set(self.files)), 'file')}"

    def x(self, time: float) -> float:
        return round(time, 2)

    @property
    def scale(self) -> dict[str, Any]:
        """With each file's first stroke."""
        runs = itertools.groupby(enumerate(self.files, 1), key=lambda stroke: stroke[1])
        files = [(next(strokes)[0], printable(PurePath(file).stem)) for file, strokes in runs]
        return {"kind": "stroke", "files": files}


Clock = Calendar | Recordings
