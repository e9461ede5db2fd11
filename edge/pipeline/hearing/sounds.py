"""Stretches that are louder than what is before and after them. Any of them may be a move.

They overlap where the level changes in several steps, as over a worn part of the screw. The
alignment chooses among them.
"""

import math
from typing import NamedTuple

from edge.pipeline.hearing.edges import LOOK_BACK_S, Edge, EdgeFinder
from edge.pipeline.hearing.levels import LevelSeries

# A sound is over once the level is back within this share of its edges' heights.
_QUIET = 0.35
# Nor can it stop from a level that it started from, or the other way round.
_LOUD = 0.7


class Sound(NamedTuple):
    start: Edge
    stop: Edge

    @property
    def seconds(self) -> float:
        return self.stop.time_s - self.start.time_s

    @property
    def ramp_s(self) -> float:
        return (self.start.ramp_s + self.stop.ramp_s) / 2

    @property
    def height_db(self) -> float:
        """Of its lower edge."""
        return min(edge.high_db - edge.low_db for edge in self) + 1e-3

    def level_db(self, share: float) -> float:
        """Between the standstill and the move, at the quieter end."""
        return min(self.start.level_db(share), self.stop.level_db(share))


class SoundFinder:
    def __init__(self, levels: LevelSeries, longest_s: float) -> None:
        self._levels, self._longest_s = levels, longest_s
        self._edges = EdgeFinder(levels)
        # The sounds that are not over: each one's start, and the lowest that it has fallen to.
        self._begun: dict[Edge, float] = {}

    @property
    def earliest_s(self) -> float:
        """No sound that is yet to be found began before this."""
        return min([self._levels.now_s - LOOK_BACK_S, *(edge.time_s for edge in self._begun)])

    def new_sounds(self, breaks: bool) -> list[Sound]:
        """In the order of their ends. `breaks`: the signal breaks off here, and none spans that."""
        sounds = []
        for edge in self._edges.new_edges(breaks):
            if edge.rising:
                self._begun[edge] = math.inf
                continue
            sounds += [
                Sound(start, edge)
                for start, lowest_db in self._begun.items()
                if lowest_db > edge.level_db(_QUIET)
                and start.low_db < edge.level_db(_LOUD)
                and edge.low_db < start.level_db(_LOUD)
                and start.time_s < edge.time_s
            ]
            self._begun = {
                start: min(lowest_db, edge.low_db)
                for start, lowest_db in self._begun.items()
                if edge.low_db > start.level_db(_QUIET)
            }
        oldest_s = math.inf if breaks else self._levels.now_s - self._longest_s - LOOK_BACK_S
        self._begun = {start: db for start, db in self._begun.items() if start.time_s > oldest_s}
        return sounds
