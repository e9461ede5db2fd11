"""Explaining a spectrum: find the family of lines that scores best, take it out, and repeat."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from models import thresholds as limit
from models.diagnosis.score import Lines, Search, odds, rate_scores, sideband_scores, widened
from models.features.envelope import LINE_BANDS_HZ
from models.features.order_spectrum import CELL, ORDERS, cell
from models.physics.families import Family
from models.stroke import RATE_HZ, Samples

_HEARD_BY_NETWORK = np.array([[high <= RATE_HZ / 2] for _, high in LINE_BANDS_HZ])


@dataclass(frozen=True)
class Comb:
    """A line and its harmonics, in one band."""

    # In turns of the stroke's stated speed.
    order: float
    band: int
    score: float
    # The network's part in that score.
    by_network: float
    # Each family that could draw it, best first. Empty where none that is known does.
    fits: tuple[Family, ...]
    # [band, cell]: the lines that it accounts for.
    drawn: NDArray[np.bool_] | bool = field(default=False, compare=False, repr=False)

    @property
    def slow(self) -> bool:
        return self.order < limit.SLOW_ORDER

    @property
    def of_rival(self) -> bool:
        return bool(self.fits) and self.fits[0].component is None

    @property
    def of_mains(self) -> bool:
        return self.of_rival and self.fits[0].timed

    @property
    def fits_component(self) -> bool:
        return any(each.component for each in self.fits)


def explain(
    lines: Lines, search: Search, least: float, network: Mapping[Family, float] | None = None
) -> list[Comb]:
    """The combs that score at least so much, best first.

    `network` has the network's log-odds, for the families that it knows.
    """
    heights, found, heard = lines.heights, list[Comb](), network or {}
    while len(found) < limit.MOST_COMBS and (comb := _best(lines, heights, search, least, heard)):
        found.append(replace(comb, drawn=_drawn_by(comb, lines, search.speed)))
        heights = np.where(found[-1].drawn, np.minimum(heights, 1), heights)
        heard = {family: heard[family] for family in heard if family not in comb.fits}
    return found


def _best(
    lines: Lines, heights: Samples, search: Search, least: float, heard: Mapping[Family, float]
) -> Comb | None:
    line_odds, resolution = odds(heights), search.resolution
    plain = lines.comb_scores(line_odds)
    scores, by_network = plain - np.float32(limit.ANY_ORDER), np.zeros_like(plain)
    for family, (cells, rates) in search.of_components.items():
        network = heard.get(family, 0) * _HEARD_BY_NETWORK[: len(plain)]
        own = rates + plain[:, cells] + network
        # Sidebands are the costly part, and cannot make up for a comb that is not there.
        if own.max(initial=-np.inf) + limit.SIDEBANDS_MOST >= least:
            own += sideband_scores(line_odds, family, cells, resolution)
            by_network[:, cells] = np.where(own > scores[:, cells], network, by_network[:, cells])
            scores[:, cells] = np.maximum(own, scores[:, cells])
    band, at = (int(i) for i in np.unravel_index(scores.argmax(), scores.shape))
    score = float(scores[band, at]), float(by_network[band, at])
    if score[0] < least:
        return None

    at = int(cell(_fundamental(lines, heights[band], band, float(ORDERS[at]))))
    fits, line_odds = {}, np.minimum(line_odds[band, None], limit.SIDEBAND_ODDS)
    for family in search.families:
        if abs(family.order / ORDERS[at] - 1) > 0.25:
            continue
        cells, rates = rate_scores(family, search.speeds, resolution)
        for rate in rates[cells == at]:
            sidebands = sideband_scores(line_odds, family, np.array([at]), resolution)[0, 0]
            fits[family] = rate + min(sidebands, limit.SIDEBANDS_MOST)
    # The network may have missed impacts that are plain in another band, and takes the mains' own
    # for damage.
    if not any(family.timed for family in fits):
        fits = {family: fit + max(0, heard.get(family, 0)) for family, fit in fits.items()}
    likely = max(-limit.ANY_ORDER, max(fits.values(), default=0) - limit.TOLD_APART)
    ranked = sorted((each for each in fits if fits[each] >= likely), key=lambda each: -fits[each])
    return Comb(float(ORDERS[at]), band, *score, tuple(ranked))


def _fundamental(lines: Lines, heights: Samples, band: int, order: float) -> float:
    """Sharp impacts draw many lines of one height, and every nth of them may score best."""
    power = widened(lines.spectrum.power[band])
    lowest = max(ORDERS[0], limit.RESOLVED * lines.spectrum.resolution)
    for n in range(min(limit.MOST_BETWEEN, int(order / lowest)), 1, -1):
        cells = cell(order / n * np.arange(1, 2 * n + 1)).reshape(2, n)
        between, own = cells[:, :-1], cells[:, -1:]
        missing = (power[between] < limit.BETWEEN_LINES * power[own]).sum()
        if missing <= n // 6 and heights[between].max() > 2:
            return order / n
    return order


def _drawn_by(comb: Comb, lines: Lines, speed: float) -> NDArray[np.bool_]:
    """[band, cell]: the lines that these impacts account for."""
    power = widened(lines.spectrum.power)
    reach = 4 * CELL * ORDERS + 1.5 * lines.spectrum.resolution
    level = np.zeros_like(power)

    def fade(start: float, spacing: float, count: int) -> None:
        """A row of lines fades with distance, so one that tops those before is not of it."""
        row = power[:, cell(np.abs(start + spacing * np.arange(1, count + 2)))]
        row = np.minimum.accumulate(np.maximum(row[:, :-1], row[:, 1:]), axis=1)
        span = slice(*ORDERS.searchsorted(sorted((start, start + spacing * (count + 1)))))
        orders = ORDERS[span] - start
        step = np.rint(orders / spacing).astype(np.intp)
        on_row = np.abs(orders - spacing * step) < reach[span]
        [near] = np.nonzero(on_row & (step > 0) & (step <= count))
        tops, near = limit.ROW_SLACK * row.take(step[near] - 1, 1), near + span.start
        level[:, near] = np.maximum(level.take(near, 1), tops)

    harmonic = np.rint(ORDERS / comb.order)
    own = (harmonic > 0) & (np.abs(ORDERS - harmonic * comb.order) < reach)
    if comb.slow:
        # Its harmonics lie so close that a race's line is often among them.
        fade(0, comb.order, int(ORDERS[-1] / comb.order))
        return np.asarray((own & (harmonic <= 2)) | (power <= level))
    for spacing in {1.0} | {each for family in comb.fits for each, _ in family.sidebands}:
        for carrier in comb.order * np.arange(1, len(limit.HARMONICS) + 1):
            fade(carrier, spacing * speed, 20)
            fade(carrier, -spacing * speed, 20)
    tallest = power[:, cell(comb.order * np.arange(1, 4))].max(axis=1, keepdims=True)
    return np.asarray(own | (power <= np.maximum(level, limit.STRAY * tallest)))
