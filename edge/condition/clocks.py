"""The two ways that a view tells time: by the calendar, or by place among recordings."""

import itertools
import re
import time as system_time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import Any

from edge.text import printable

DAY_S = 86_400
# Four labels of so many letters fit across a phone.
_SHORT_NAME = 11
_UNITS = (
    *(("year", 365.25 * DAY_S), ("month", 30.4 * DAY_S), ("day", DAY_S)),
    *(("hour", 3600), ("minute", 60)),
)


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


@dataclass(frozen=True)
class Calendar:
    """Unix seconds, shown in this PC's time zone."""

    now: float
    # Where it tells of dated recordings: one for each stroke. `now` is then the last one's time.
    files: Sequence[str] = ()

    def when(self, time: float) -> str:
        local = datetime.fromtimestamp(time)
        return f"{local.day} {local:%b %Y, %H:%M}"

    def day(self, time: float) -> str:
        local = datetime.fromtimestamp(time)
        year = "" if local.year == datetime.fromtimestamp(self.now).year else f" {local.year}"
        return f"{local.day} {local:%b}{year}"

    def ago(self, time: float) -> str:
        if (seconds := self.now - time) < 120:
            return "the last recording" if self.files else "just now"
        noun, size = next(unit for unit in _UNITS if seconds >= 2 * unit[1])
        return f"{counted(seconds / size, noun)} {'before the last' if self.files else 'ago'}"

    @property
    def caption(self) -> str:
        if self.files:
            return f"{_strokes_in(self.files)}, until {self.when(self.now)}"
        return f"Made on {self.when(self.now)} {datetime.fromtimestamp(self.now).astimezone():%Z}"

    def x(self, time: float) -> float:
        """Charts show milliseconds as UTC, so this PC's offset is put in."""
        return round(time + system_time.localtime(time).tm_gmtoff, 1) * 1000

    @property
    def scale(self) -> dict[str, Any]:
        return {"kind": "time"}


@dataclass(frozen=True)
class Recordings:
    """Files with no dates. Each stroke is given a day of its own, counted from 1."""

    # One for each stroke.
    files: list[str]

    @property
    def now(self) -> float:
        return len(self.files) * DAY_S

    def when(self, time: float) -> str:
        if not self.files:
            return "the start"
        return printable(PurePath(self.files[min(self._number(time), len(self.files)) - 1]).name)

    day = when

    def ago(self, time: float) -> str:
        return f"stroke {self._number(time):,} of {len(self.files):,}"

    @property
    def caption(self) -> str:
        return _strokes_in(self.files)

    def x(self, time: float) -> float:
        return round(time / DAY_S, 2)

    @property
    def scale(self) -> dict[str, Any]:
        """With each file's first stroke, its name, and a short one for the axis."""
        runs = itertools.groupby(enumerate(self.files, 1), key=lambda stroke: stroke[1])
        firsts = [(next(strokes)[0], file) for file, strokes in runs]
        short = _short_names([file for _, file in firsts])
        files = [(first, printable(PurePath(file).stem), short[file]) for first, file in firsts]
        return {"kind": "stroke", "files": files}

    @staticmethod
    def _number(time: float) -> int:
        return max(1, round(time / DAY_S))


def _strokes_in(files: Sequence[str]) -> str:
    return f"{counted(len(files), 'stroke')} in {counted(len(set(files)), 'file')}"


def _short_names(files: list[str]) -> dict[str, str]:
    """Only the words in which they differ or, if those are too long, each one's number."""
    split = {file: re.findall(r"[^\W_]+[\W_]*", printable(file)) for file in files}
    shared = set.intersection(*map(set, split.values())) if split else set()
    names = {file: printable(PurePath(file).stem) for file in split}
    differing = {
        file: re.sub(r"[\W_]+$", "", "".join(word for word in parts if word not in shared))
        for file, parts in split.items()
    }
    ends = {file: "…" + name[1 - _SHORT_NAME :] for file, name in differing.items()}
    for short in (names, differing, ends):
        fit = all(0 < len(name) <= _SHORT_NAME for name in short.values())
        if fit and len(set(short.values())) == len(short):
            return short
    return {file: f"file {number}" for number, file in enumerate(split, 1)}


Clock = Calendar | Recordings
