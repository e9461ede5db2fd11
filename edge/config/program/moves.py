"""What a control does with a program: its moves, and the waits between them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from edge.config.program.blocks import read_blocks
from edge.config.program.flow import Flow
from edge.config.program.words import Words, is_lathe

MAX_MOVES = 1000
MM_PER_INCH = 25.4
_FARTHEST_MM = 1e5
# How long a control may wait at an M-code: for the spindle, a tool change, or the operator.
_SPINDLE_S = 10.0
_WAITS_S = dict.fromkeys((3, 4, 5, 13, 14, 19), _SPINDLE_S) | {6: 30.0, 0: 120.0, 1: 120.0}
_INCREMENTAL = {"U": "X", "W": "Z"}


class Place(NamedTuple):
    """Of one axis. Two in different coordinates have no known distance."""

    frame: str
    mm: float


@dataclass
class Move:
    # Of the axes that move.
    starts: dict[str, Place]
    ends: dict[str, Place]
    # A rapid's is infinite.
    feed_mm_min: float
    spindle_on: bool
    # Until the next move: the dwell, and how much longer the control may wait.
    dwell_s: float = 0.0
    slack_s: float = 0.0

    @property
    def travel_mm(self) -> dict[str, float] | None:
        if any(self.starts[axis].frame != end.frame for axis, end in self.ends.items()):
            return None
        return {axis: end.mm - self.starts[axis].mm for axis, end in self.ends.items()}


def read_moves(path: Path, diameter: bool | None) -> list[Move]:
    """`diameter`: whether X is one, where the settings say so."""
    blocks = read_blocks(path)
    program = [Words.of(block) for block in Flow(blocks)]
    lathe = diameter or is_lathe(program)
    # Fanuc's system A, which Haas has too, knows G90 and G94 only as cutting cycles.
    g = {code for words in program for code in words.g}
    modes = any(words.g & {90, 94} and not words.axes for words in program)
    system_a = bool(lathe) and not (modes or g & {7, 8, 91, 95, 700, 710})
    if diameter is None and lathe is not False and not (system_a or g & {7, 8}):
        raise ValueError(
            "it may be for a lathe, and does not show whether X is a diameter: "
            "set diameter = true or false in each cycle table that names it"
        )
    numbered = any(block.code[:1] == "O" and block.code[1:].isdigit() for block in blocks)
    diameter = system_a if diameter is None else diameter
    control = _Control(system_a, diameter, numbered)
    for words in program:
        control.run(words)
    return control.moves


class _Control:
    def __init__(self, system_a: bool, diameter: bool, numbered: bool) -> None:
        self.moves: list[Move] = []
        self._system_a, self._diameter, self._numbered = system_a, diameter, numbered
        self._at = dict.fromkeys("XYZ", Place("start", 0.0))
        self._unit_mm: float | None = None
        self._rapid: bool | None = None
        self._incremental = self._per_turn = self._surface_speed = self._spindle_on = False
        self._feed = self._rpm = 0.0
        self._offset, self._tool, self._length = "", "", ""

    def run(self, words: Words) -> None:
        self._set_modes(words)
        self._set_spindle(words)
        if 4 in words.g:
            self._dwell(words)
        elif words.g & {28, 30}:
            # It goes by way of the given point, to a place that only the control knows.
            axes = [_INCREMENTAL.get(letter, letter) for letter in words.axes] or list("XYZ")
            self._go(words, dict.fromkeys(axes, Place(f"G{max(words.g & {28, 30})}", 0)), math.inf)
        elif words.axes:
            self._move(words)

    def _set_modes(self, words: Words) -> None:
        def mode(on: set[int], off: set[int], now: bool) -> bool:
            return bool(words.g & on) or (now and not words.g & off)

        if words.g & {20, 21, 70, 71, 700, 710}:
            self._unit_mm = MM_PER_INCH if words.g & {20, 70, 700} else 1.0
        if words.g & {0, 1}:
            self._rapid = 0 in words.g
        self._incremental = mode({91}, {90}, self._incremental)
        self._diameter = mode({7}, {8}, self._diameter)
        self._surface_speed = mode({96}, {97}, self._surface_speed)
        per_turn, per_minute = (99, 98) if self._system_a else (95, 94)
        self._per_turn = mode({per_turn}, {per_minute}, self._per_turn)
        self._offset = str(words.offset or self._offset)
        if words.g & {43, 49}:
            self._length = words.written.get("H", "")
        if "F" in words.written and 4 not in words.g:
            self._feed = words.value("F")

    def _set_spindle(self, words: Words) -> None:
        wait_s = sum(_WAITS_S.get(int(code), 0) for code in words.m)
        if "S" in words.written and not words.g & {4, 50}:
            self._rpm, wait_s = words.value("S"), wait_s or _SPINDLE_S * self._spindle_on
        if "T" in words.written and self._system_a:
            self._tool, wait_s = words.written["T"], wait_s + _WAITS_S[6]
        self._spindle_on = bool(words.m & {3, 4, 13, 14}) or (self._spindle_on and 5 not in words.m)
        self._wait(0, wait_s)

    def _dwell(self, words: Words) -> None:
        if len(given := words.written.keys() & set("PXUF")) != 1:
            raise words.block.refused("a dwell takes one time, such as G4 P2.0")
        [letter] = given
        time, whole = words.value(letter), "." not in words.written[letter]
        if not 0 <= time < 1e6:
            raise words.block.refused("that is no time to dwell")
        # With no point, Fanuc and Haas count milliseconds, and LinuxCNC and GRBL seconds.
        if whole and letter != "F" and time >= 100:
            self._wait(time / 1000, 0)
        elif whole and letter == "P" and self._numbered:
            self._wait(0, time)
        else:
            self._wait(time, 0)

    def _wait(self, dwell_s: float, slack_s: float) -> None:
        if self.moves:
            self.moves[-1].dwell_s += dwell_s
            self.moves[-1].slack_s += slack_s

    def _move(self, words: Words) -> None:
        refused = words.block.refused
        if 50 in words.g or (self._system_a and words.g & {90, 94} and not words.g & {0, 1}):
            raise refused("on a lathe this sets coordinates or starts a cycle, which is not read")
        if self._unit_mm is None:
            raise refused("the units are not known: put G21 or G20 before it, in this copy")
        if self._rapid is None and 53 not in words.g:
            raise refused("a move needs G0 or G1")
        ends = {}
        for letter in words.axes:
            axis = _INCREMENTAL.get(letter, letter)
            mm = words.value(letter) * self._unit_mm / (2 if axis == "X" and self._diameter else 1)
            if (letter != axis or self._incremental) and 53 not in words.g:
                ends[axis] = self._at[axis]._replace(mm=self._at[axis].mm + mm)
            else:
                frame = f"{self._offset} {self._tool} {self._length * (axis == 'Z')}"
                ends[axis] = Place("G53" if 53 in words.g else frame, mm)
            if not abs(ends[axis].mm) < _FARTHEST_MM:
                raise refused(f"{letter} is over 100 m: write it with a decimal point")
        self._go(words, ends, math.inf if self._rapid is not False else self._feed_mm_min(words))

    def _feed_mm_min(self, words: Words) -> float:
        assert self._unit_mm
        if self._per_turn and (self._surface_speed or not self._rpm > 0):
            raise words.block.refused("a feed for each turn needs a fixed speed: give G97 and S")
        feed_mm_min = self._feed * self._unit_mm * (self._rpm if self._per_turn else 1)
        if not 10 <= feed_mm_min < 1e6:
            raise words.block.refused(
                f"the feed is {feed_mm_min:g} mm/min: give F, and G99 or G95 if it is for each turn"
            )
        return feed_mm_min

    def _go(self, words: Words, ends: dict[str, Place], feed_mm_min: float) -> None:
        moved = {
            axis: end
            for axis, end in sorted(ends.items())
            if end.frame != self._at[axis].frame or abs(end.mm - self._at[axis].mm) > 1e-6
        }
        if len(self.moves) == MAX_MOVES:
            raise words.block.refused(f"the program makes over {MAX_MOVES} moves")
        if moved:
            starts = {axis: self._at[axis] for axis in moved}
            self.moves.append(Move(starts, moved, feed_mm_min, self._spindle_on))
            self._at |= moved
