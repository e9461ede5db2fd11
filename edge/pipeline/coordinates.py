"""From a position that counts from anywhere to the test cycle's coordinates.

A move as long as the cycle's longest leg shows where that leg's ends are.
"""

from typing import TypeVar

from models.physics.cycle import Cycle
from models.stroke import Floats, Travel

# The gate finds a move's ends this well, even from a controller's reports.
_WITHIN_MM = 2.5
_Position = TypeVar("_Position", float, Floats)


class Coordinates:
    def __init__(self, legs: list[Travel], longest: Travel) -> None:
        self._legs, self._longest = legs, longest
        # -1 where the position counts against the axis.
        self.sign = 1
        # The last such move, as it was counted, and how many have come in a row.
        self._full: Travel | None = None
        self._in_a_row = 0

    @classmethod
    def of(cls, cycle: Cycle) -> "Coordinates | None":
        """None if each of its lengths is travelled in several places."""
        legs = list({Travel(min(leg[:2]), max(leg[:2]), _WITHIN_MM): None for leg in cycle.legs})
        telling = (a for a in legs if all(a.matches(b) for b in legs if _as_long(a, b)))
        longest = max(telling, key=lambda leg: leg.length_mm, default=None)
        return cls(legs, longest) if longest else None

    @property
    def known(self) -> bool:
        return self._full is not None

    def forget(self) -> None:
        """An encoder misses whatever travel there is during a gap."""
        self._full = None

    def add(self, move: Travel) -> bool:
        """Whether the move is a leg of the cycle."""
        if _as_long(move, self._longest):
            self._full, self._in_a_row = move, self._in_a_row + 1
            return True
        round_trip, self._in_a_row = self._in_a_row >= 2, 0
        # A shorter leg tells one end from the other.
        if round_trip and not self._is_leg(move, self.sign) and self._is_leg(move, -self.sign):
            self.sign = -self.sign
        return self._is_leg(move, self.sign)

    def __call__(self, counted_mm: _Position) -> _Position:
        return self._placed(counted_mm, self.sign)

    def _is_leg(self, move: Travel, sign: int) -> bool:
        placed = Travel(*sorted(self._placed(mm, sign) for mm in move[:2]))
        return self.known and any(leg.matches(placed) for leg in self._legs)

    def _placed(self, counted_mm: _Position, sign: int) -> _Position:
        if self._full is None:
            return counted_mm
        return sum(self._longest[:2]) / 2 + sign * (counted_mm - sum(self._full[:2]) / 2)


def _as_long(one: Travel, other: Travel) -> bool:
    return abs(one.length_mm - other.length_mm) <= _WITHIN_MM
