"""The moves of a test cycle: feedmon's own, whose G-code is written from them, or a shop's.

Production goes to and fro at an even pace. feedmon's cycle does not: its dwells are uneven, and two
round trips are short. Both differ from axis to axis, so no axis takes another's for its own.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

Letter = Literal["X", "Y", "Z"]

# Kept from each travel limit, where a soft limit could trip.
CLEARANCE_MM = 2.0
# The standstill between the move to the start and the first leg, and after the last leg.
LEAD_IN_S = 2.0
ROUND_TRIPS = 6
# The listener holds a whole leg in memory, even at half the override.
MAX_LEG_S = 140.0
# Two round trips have this share of the length. One, at full feed, tells the ramp's time from the
# speed. The other, at this share of the feed, shows how the healthy sound changes with speed.
SHORT_LENGTH, SHORT_FEED = 0.5, 0.7
# Which those two are, and the dwells between the legs. No override changes a dwell. Controls hold
# programs that were written from these, so they must never change.
_SIGNATURES: dict[Letter, tuple[int, int, tuple[float, ...]]] = {
    "X": (1, 4, (0.8, 2.0, 1.4, 0.8, 0.8, 2.0, 0.8, 1.4, 2.0, 1.4, 0.8)),
    "Y": (2, 1, (2.0, 0.8, 0.8, 2.0, 1.4, 0.8, 2.0, 0.8, 0.8, 1.4, 1.4)),
    "Z": (3, 2, (1.4, 1.4, 2.0, 0.8, 2.0, 0.8, 0.8, 2.0, 1.4, 0.8, 0.8)),
}


class Leg(NamedTuple):
    """One axis's move from rest to rest, and the dwell after it."""

    from_mm: float
    to_mm: float
    feed_mm_min: float
    dwell_s: float

    @property
    def length_mm(self) -> float:
        return abs(self.to_mm - self.from_mm)


class Step(NamedTuple):
    """One move of a program, of whichever axes, and what follows until the next."""

    letters: str
    # Along the path. A rapid's feed is infinite.
    length_mm: float
    feed_mm_min: float
    dwell_s: float = 0.0
    # Where the axis that listens starts and ends. They are alike if it stands.
    from_mm: float = 0.0
    to_mm: float = 0.0
    # It may take up to this much longer: a rapid, or a wait for the spindle.
    slack_s: float = 0.0
    # False unless its length and feed are known, and it is heard to start and to stop.
    timed: bool = True
    # False if its vibration cannot be put down to the axis that listens.
    judged: bool = True

    @property
    def seconds(self) -> float:
        """With no ramps, at 100% override."""
        return 60 * self.length_mm / self.feed_mm_min

    @property
    def is_leg(self) -> bool:
        return self.timed and self.judged and self.from_mm != self.to_mm

    @property
    def leg(self) -> Leg:
        share = abs(self.to_mm - self.from_mm) / self.length_mm
        return Leg(self.from_mm, self.to_mm, self.feed_mm_min * share, self.dwell_s)


@dataclass(frozen=True)
class Cycle:
    """feedmon's own, in machine coordinates."""

    letter: Letter
    # The limits of free travel.
    min_mm: float
    max_mm: float
    # No leg is faster.
    feed_mm_min: float = 6000.0

    @property
    def stroke_mm(self) -> float:
        """The length of a full leg."""
        return self.max_mm - self.min_mm - 2 * CLEARANCE_MM

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """They start and end at the upper limit, which for Z is clear of the table."""
        short_trip, slow_trip, dwells_s = _SIGNATURES[self.letter]
        top_mm, waits = self.max_mm - CLEARANCE_MM, iter((*dwells_s, LEAD_IN_S))
        steps = []
        for trip in range(ROUND_TRIPS):
            length_mm = self.stroke_mm * (SHORT_LENGTH if trip in (short_trip, slow_trip) else 1)
            feed_mm_min = self.feed_mm_min * (SHORT_FEED if trip == slow_trip else 1)
            for ends in (top_mm, top_mm - length_mm), (top_mm - length_mm, top_mm):
                steps.append(Step(self.letter, length_mm, feed_mm_min, next(waits), *ends))
        return tuple(steps)

    @property
    def legs(self) -> list[Leg]:
        return [step.leg for step in self.steps if step.is_leg]

    @property
    def seconds(self) -> float:
        """With no ramps or rapids, at 100% override."""
        return sum(step.seconds + step.dwell_s for step in self.steps)

    @property
    def rivals(self) -> list[tuple[Step, ...]]:
        """The other axes' cycles, which this axis's sensor may hear as well."""
        others = (replace(self, letter=each) for each in _SIGNATURES if each != self.letter)
        return [tuple(s._replace(from_mm=0, to_mm=0) for s in other.steps) for other in others]


@dataclass(frozen=True)
class ShopCycle(Cycle):
    """A shop's own program, in that program's coordinates. Its limits are those of its legs."""

    program: tuple[Step, ...] = field(default=(), repr=False)
    # Of the axis's legs, so that the repr changes with them and with nothing else.
    digest: str = ""
    # Other axes have the same sensor.
    shared: bool = field(default=False, repr=False)

    @property
    def stroke_mm(self) -> float:
        """The longest leg that each of its directions has."""
        by_length = sorted(self.legs, key=lambda leg: leg.length_mm)
        return min({leg.to_mm > leg.from_mm: leg.length_mm for leg in by_length}.values())

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return self.program

    @property
    def rivals(self) -> list[tuple[Step, ...]]:
        """The other axes' moves are among the steps."""
        return []
