"""One block's words, and what a whole program's words say of its machine."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from edge.config.program.blocks import Block
from edge.config.program.flow import NUMBER

# Siemens's words, as the ISO codes that do the same.
_ISO = {"SUPA": "G53", "DIAMON": "G7", "DIAMOF": "G8", "TRANS": "", "SOFT": "", "BRISK": ""}
_LETTERS = "DEFGHMPQSTUWXYZ"
_MOTION = {0, 1, 4, 28, 30, 53}
_OFFSETS = {*range(54, 60), 500}
_MODES = {7, 8, 20, 21, 43, 49, 70, 71, 90, 91, 94, 95, 96, 97, 98, 99, 700, 710}
# They change no straight move.
_HARMLESS = {9, 15, 17, 18, 19, 40, 50, 50.1, 60, 61, 61.1, 64, 69, 69.1, 80, 187}


class Words(NamedTuple):
    block: Block
    g: frozenset[float]
    m: frozenset[float]
    # The others as written, since a decimal point can change their meaning.
    written: dict[str, str]

    @classmethod
    def of(cls, block: Block) -> "Words":
        code = re.sub("|".join(_ISO), lambda found: _ISO[found[0]], block.code)
        words = re.findall(rf"([A-Z])({NUMBER})", code, re.ASCII)
        if "".join(map("".join, words)) != code:
            raise block.refused(f"{block.code[:30]!a} is not read: only plain G-code is")
        g, m = (frozenset(float(n) for each, n in words if each == letter) for letter in "GM")
        if other := g - _MOTION - _OFFSETS - _MODES - _HARMLESS:
            raise block.refused(f"G{min(other):g} is not read: only straight moves and dwells are")
        written = {letter: number for letter, number in words if letter not in "GM"}
        if others := written.keys() - set(_LETTERS):
            raise block.refused(f"{min(others)} is not read: only moves of X, Y and Z are")
        if len(written) < sum(letter not in "GM" for letter, _ in words):
            raise block.refused("a word comes twice")
        return cls(block, g, m, written)

    @property
    def offset(self) -> float | None:
        return max(self.g & _OFFSETS, default=None)

    @property
    def axes(self) -> set[str]:
        return set() if 4 in self.g else self.written.keys() & set("XYZUW")

    def value(self, letter: str) -> float:
        return float(self.written[letter])


def is_lathe(program: Sequence[Words]) -> bool | None:
    """None where the program does not show it."""
    g = {code for words in program for code in words.g}
    axes = {letter for words in program for letter in words.axes}
    if g & {7, 8} or axes & {"U", "W"}:
        return True
    if "Y" in axes or g & {17, 43, 49}:
        return False
    if g & {18, 96, 97, 98, 99}:
        return True
    # On most lathes these are cutting cycles.
    return False if g & {90, 91, 94} or not axes >= {"X", "Z"} else None
