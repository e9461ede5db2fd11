"""The one scale: the log of the odds that a family of lines is there, against a healthy axis.

Each line that a family predicts adds to its score if it is there, and counts against it if not.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from models import thresholds as limit
from models.features.order_spectrum import CELL, OrderSpectrum, cell, shift
from models.physics.families import SLIP, Family
from models.stroke import Floats, Samples

Cells = NDArray[np.intp]
COMB_CELLS, _SLOW_CELLS = int(cell(limit.FASTEST_COMB)), int(cell(limit.SLOW_ORDER))
# Each harmonic's shift and its chance.
_HARMONICS = [(shift(n), chance) for n, chance in enumerate(limit.HARMONICS, 1)]
_KNOCK_HARMONICS = [(shift(n), limit.KNOCK_CHANCE) for n in limit.KNOCK_HARMONICS]


@dataclass(frozen=True)
class Lines:
    """An envelope spectrum beside what a healthy axis may show in it. Arrays are [band, cell]."""

    spectrum: OrderSpectrum
    # The baseline's lines.
    healthy: Samples
    # The squared depth of modulation that a healthy axis may show at any order.
    allowed: Samples

    @cached_property
    def _anywhere(self) -> Samples:
        return np.float32(limit.NOISE_PEAK) * self.spectrum.floor + self.allowed

    @cached_property
    def heights(self) -> Samples:
        """Each cell's power, over all that a healthy axis may show there."""
        known = np.float32(limit.LINE_GROWTH) * self.healthy
        # Under a line of the baseline another would not show, so it is not missed there.
        return widened(
            np.asarray(np.maximum(self.spectrum.power, known) / (self._anywhere + known))
        )

    @cached_property
    def _highest_odds(self) -> Samples:
        """Of any harmonic of a comb that starts in each cell. The baseline may hide its first."""
        first = widened(self.spectrum.power[:, :COMB_CELLS] / self._anywhere[:, :COMB_CELLS])
        return odds(np.float32(limit.OVER_FIRST) * first)

    def comb_scores(self, line_odds: Samples) -> Samples:
        """The score of a comb with its first line in each cell."""

        def score(harmonics: list[tuple[int, float]], cells: int) -> Samples:
            product = np.ones((len(line_odds), cells), np.float32)
            for up, chance in harmonics:
                there = np.minimum(line_odds[:, up : up + cells], self._highest_odds[:, :cells])
                product *= 1 - chance + chance * there
            return np.log(product)

        scores = score(_HARMONICS, COMB_CELLS)
        scores[:, :_SLOW_CELLS] += score(_KNOCK_HARMONICS, _SLOW_CELLS)
        # Lines that run together are no comb.
        scores[:, : cell(limit.RESOLVED * self.spectrum.resolution)] = -np.inf
        return scores

    @property
    def drifted_score(self) -> float:
        """Of the best comb, with no allowance for a healthy axis's own drift."""
        lines = replace(self, allowed=self.allowed - np.float32(limit.DEPTHS[0] ** 2))
        return float(lines.comb_scores(odds(lines.heights)).max())


@dataclass(frozen=True)
class Search:
    """What to look for in one stroke."""

    families: Sequence[Family]
    # See `speed_chances`.
    speeds: Floats
    resolution: float

    @cached_property
    def of_components(self) -> dict[Family, tuple[Cells, Floats]]:
        """See `rate_scores`."""
        own = (each for each in self.families if each.component)
        return {each: rate_scores(each, self.speeds, self.resolution) for each in own}

    @cached_property
    def speed(self) -> float:
        """The likeliest, over the stated one."""
        return math.exp(CELL * (int(self.speeds.argmax()) - len(self.speeds) // 2))

    @property
    def speed_is_sure(self) -> bool:
        near = np.abs(np.arange(len(self.speeds)) - self.speeds.argmax()) <= shift(1 + SLIP)
        return bool(self.speeds[near].sum() > 0.95)


def widened(rows: Samples) -> Samples:
    """Each line's place is rounded to a cell, so look one cell either side."""
    wide = rows.copy()
    np.maximum(wide[..., 1:], rows[..., :-1], out=wide[..., 1:])
    np.maximum(wide[..., :-1], rows[..., 1:], out=wide[..., :-1])
    return wide


def odds(heights: Samples) -> Samples:
    """That a line is damage. Healthy axes draw stray lines, so they grow only as a power."""
    return np.square(np.minimum(1 + heights, np.float32(1e3)) / 2)


def sideband_scores(line_odds: Samples, family: Family, cells: Cells, resolution: float) -> Samples:
    """What the family's sidebands add, with its first line in each of `cells`."""
    apart = tuple(each for each in family.sidebands if each[0] > limit.RESOLVED * resolution)
    carriers, lines, chances = _sidebands(family.order, apart)
    # A sideband counts for no more than its carrier.
    there = np.minimum(
        *(line_odds.take(each + cells, 1, mode="clip") for each in (carriers, lines))
    )
    return np.asarray(np.log(1 - chances + chances * there).sum(axis=1))


@lru_cache(maxsize=1024)
def _sidebands(
    order: float, sidebands: tuple[tuple[float, float], ...]
) -> tuple[Cells, Cells, Samples]:
    """Four on either side of the first three harmonics, each less likely than the one before."""
    rows = [
        (shift(k), shift(abs(k + m * spacing / order) + 1e-6), chance * (1.2 - 0.2 * k) / abs(m))
        for spacing, chance in sidebands
        for k in (1, 2, 3)
        for m in (-4, -3, -2, -1, 1, 2, 3, 4)
    ]
    # The swell has lines of its own.
    rows += [(0, shift(m * each / order), chance / 2) for each, chance in sidebands for m in (1, 2)]
    carriers, lines, chances = np.array(rows).reshape(-1, 3).T[:, :, None]
    return carriers.astype(np.intp), lines.astype(np.intp), chances.astype(np.float32)


def speed_chances(spectrum: OrderSpectrum, error: float) -> Floats:
    """For each shift in cells from the stated speed, the chance that it is the true one.

    It is settled first, since a shaft that may choose its speed takes any comb near a whole order.
    """
    if not (reach := shift(1 + error)):
        return np.ones(1)
    shifts = np.arange(-reach, reach + 1)
    cells = cell([1, 2, 3, 4])[:, None, None] + shifts[:, None] + (-1, 0, 1)
    envelope = (spectrum.power[:, cells] / spectrum.floor[:, cells]).max(axis=0)
    heights = np.array([envelope, spectrum.tones[cells]]).max(axis=-1)
    # Noise adds nothing, and no single line can decide alone. A race may lie near 3 or 4.
    most = np.reshape(limit.SHAFT_MOST, (2, 1, 1))
    shaft = np.log(heights / limit.SHAFT_LINE + 1e-9).clip(0, most).sum(axis=0)
    chances = np.exp((1, 1, 0.5, 0.5) @ shaft) / (1 + (shifts * CELL / limit.SPEED_SPREAD) ** 2)
    return np.asarray(chances / chances.sum())


def rate_scores(family: Family, speeds: Floats, resolution: float) -> tuple[Cells, Floats]:
    """The cells that the family's first line may lie in, and the log of the odds of each.

    That is 0 for a bearing that does not slip, at a speed that is known.
    """
    # The test cycle asks for the same again and again.
    return _rate_scores(family, tuple(speeds.tolist()), float(f"{resolution:.2g}"))


@lru_cache(maxsize=512)
def _rate_scores(
    family: Family, speeds: tuple[float, ...], resolution: float
) -> tuple[Cells, Floats]:
    # A short move's lines are wide, so their order is less sure.
    tolerance = float(np.hypot(family.tolerance, limit.PLACED_TO * resolution / family.order))
    reach = shift(1 + 1.3 * tolerance)
    # At the edge of its tolerance, a family is as likely as something that is not described.
    slips = np.exp(-limit.ANY_ORDER * (np.arange(-reach, reach + 1) * CELL / tolerance) ** 4)
    chances = (slips if family.timed else np.convolve(speeds, slips)) * SLIP / tolerance
    cells = cell(family.order) + np.arange(len(chances)) - len(chances) // 2
    likely = (cells >= 0) & (cells < COMB_CELLS) & (chances > 1e-4)
    return cells[likely], np.log(chances[likely]) + family.log_odds
