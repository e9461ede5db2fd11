"""Where the level of the vibration rises or falls.

The level is divided into stretches that clearly differ. A ramp gives several short ones, which
together are one edge. Only changes count, so damage does not hide a move.
"""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from edge.pipeline.hearing.levels import SLICE_S, LevelSeries
from models.stroke import Floats

# A moving axis's power goes with about this power of its speed.
POWER_LAW = 1.6
# Changes are looked for between so many slices on each side.
_FLANKS = (3, 10, 30)
# In units of a change's own noise: what is worth trying, and what divides two stretches.
_TRIED, _CLEAR = 2.8, 3.8
_LEAST_DB = 0.3
# A stretch of so many slices is no part of a ramp, and so many of it give its level.
_LEVEL, _NEAR = 35, 60
# No ramp is longer, with the stretch before it.
LOOK_BACK_S = 6.0
# Above this height over the standstill, more sound says no more of whether the axis moves.
_HIGHEST_DB = 8.0


class Edge(NamedTuple):
    # When the axis is at about half its speed, and about how long its ramp is.
    time_s: float
    ramp_s: float
    rising: bool
    low_db: float
    high_db: float

    def level_db(self, share: float) -> float:
        return self.low_db + share * min(self.high_db - self.low_db, _HIGHEST_DB)


class EdgeFinder:
    def __init__(self, levels: LevelSeries) -> None:
        self._levels = levels
        # The end of the last edge that was given, and the last break in the signal.
        self._given_s = self._break_s = 0.0
        self._looked_s = 0.0

    def new_edges(self, breaks: bool) -> list[Edge]:
        """Those that are over. `breaks`: the signal breaks off here."""
        from_s, now_s = max(self._looked_s - LOOK_BACK_S, self._break_s), self._levels.now_s
        looked = round((self._looked_s - from_s) / SLICE_S)
        self._looked_s, self._break_s = now_s, now_s if breaks else self._break_s
        level_db = self._levels.overall(from_s, now_s)
        if len(level_db) < 2 * _FLANKS[1]:
            return []
        # Of the calmest part. A stretch with impacts has more.
        jumps_db = np.abs(level_db[2:] - level_db[:-2])
        noise_db = max(
            2.2 * float(np.partition(jumps_db, len(jumps_db) // 4)[len(jumps_db) // 4]), 0.1
        )
        sums = np.append(0, level_db.cumsum())
        bounds = _divide(level_db, sums, noise_db)
        edges = []
        for first, last in _runs(bounds, sums, noise_db):
            before, start, stop, after = (bounds[n] for n in (first - 1, first, last, last + 1))
            new = from_s + start * SLICE_S > self._given_s and stop > looked - 3 * _NEAR
            if new and (breaks or len(level_db) - stop >= _NEAR):
                around = max(before, start - _NEAR), start, stop, min(after, stop + _NEAR)
                edges.append(_edge(level_db, around, last - first, from_s))
                self._given_s = from_s + (stop + 1) * SLICE_S
        return edges


def _divide(level_db: Floats, sums: Floats, noise_db: float) -> list[int]:
    """The bounds of the stretches, from the level's running sum. The least clear go first."""
    tried = {0, len(sums) - 1}
    for flank in _FLANKS:
        change = np.abs(sums[2 * flank :] - 2 * sums[flank:-flank] + sums[: -2 * flank])
        least = max(_TRIED * noise_db * math.sqrt(2 * flank), _LEAST_DB * flank)
        if len(change) and change.max() > least:
            tops = change == ndimage.maximum_filter1d(change, flank)
            tried.update((flank + np.flatnonzero(tops & (change > least))).tolist())
    bounds = sorted(tried)
    if len(bounds) == 2:
        return bounds
    totals, squares = sums[bounds].tolist(), np.append(0, (level_db**2).cumsum())[bounds].tolist()

    def clarity(n: int) -> float:
        if not 0 < n < len(bounds) - 1:
            return math.inf
        left, right = bounds[n] - bounds[n - 1], bounds[n + 1] - bounds[n]
        left_db, right_db = (totals[n] - totals[n - 1]) / left, (totals[n + 1] - totals[n]) / right
        scatter = squares[n + 1] - squares[n - 1] - left * left_db**2 - right * right_db**2
        variance = max(scatter / (left + right - 1), noise_db**2)
        error_db = math.sqrt(variance * (1 / left + 1 / right))
        return float(abs(right_db - left_db) / max(error_db, _LEAST_DB / _CLEAR))

    clear = [clarity(n) for n in range(len(bounds))]
    while (least := min(clear)) < _CLEAR:
        n = clear.index(least)
        del bounds[n], totals[n], squares[n], clear[n]
        clear[n - 1 : n + 1] = clarity(n - 1), clarity(n)
    return bounds


def _runs(bounds: list[int], sums: Floats, noise_db: float) -> list[tuple[int, int]]:
    """The first and the last of each run of bounds that go one way, with no level between them."""
    if len(bounds) < 3:
        return []
    starts, stops = np.array(bounds[:-1]), np.array(bounds[1:])
    lengths = stops - starts
    means = (sums[stops] - sums[starts]) / lengths
    # A short stretch is a level too if it is flat against the steps on both sides, as before a pit.
    halves = np.maximum(lengths // 2, 1)
    tilts = (
        np.abs(sums[stops] - sums[stops - halves] - sums[starts + halves] + sums[starts]) / halves
    )
    steps = np.abs(np.diff(means, prepend=np.inf, append=np.inf))
    flat = np.minimum(steps[:-1], steps[1:]) > 4 * np.maximum(tilts, 3 * noise_db / lengths**0.5)
    levels = np.cumsum((lengths >= _LEVEL) | (flat & (lengths >= _FLANKS[1])))
    runs = groupby(range(1, len(means)), lambda n: (means[n] > means[n - 1], levels[n - 1]))
    return [(run[0], run[-1]) for run in (list(each) for _, each in runs)]


def _edge(level_db: Floats, around: tuple[int, int, int, int], stairs: int, from_s: float) -> Edge:
    before, start, stop, after = around
    first_db, last_db = level_db[before:start].mean(), level_db[stop:after].mean()
    low_db, high_db = sorted((float(first_db), float(last_db)))
    rising = bool(last_db > first_db)
    # In dB, a high edge seems over while the axis still gathers speed.
    more = min(
        int(high_db - low_db) // 3, _FLANKS[1], (after - stop if rising else start - before) // 2
    )
    stairs_s = (stop - start) * SLICE_S
    start, stop = (start, stop + more) if rising else (start - more, stop)
    share = (10 ** ((level_db[start:stop] - low_db) / 10) - 1).clip(0) / (
        10 ** ((high_db - low_db) / 10) - 1 + 1e-6
    )
    moving = float((share ** (1 / POWER_LAW)).clip(max=1.2).sum())
    at = stop - moving if rising else start + moving
    # The first and the last stair of a ramp are hidden in the levels on both sides.
    ramp_s = stairs_s * min((stairs + 2) / stairs, 1.6) if stairs else 0
    return Edge(float(from_s + at * SLICE_S), ramp_s, rising, low_db, high_db)
