"""The shape of each leg's two ramps, fitted to the level: when they are halfway, and how long.

The speed rises evenly, and the sound's power goes with a power of the speed. That power is one for
the whole cycle, and legs of one feed have ramps of one time.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from edge.pipeline.hearing.alignment import Alignment
from edge.pipeline.hearing.edges import POWER_LAW
from edge.pipeline.hearing.levels import SLICE_S, LevelSeries
from edge.pipeline.hearing.steps import feed_of
from models.stroke import Floats

Mask = NDArray[np.bool_]

# The times of the slices around an edge, from the standstill into the move.
_TIMES_S = (np.arange(-150, 150) + 0.5) * SLICE_S
_WAYS = np.array([1, -1])
# The search tries these ramps, with their middles so far from where the edge was found.
_RAMPS_S = np.geomspace(0.06, 3.0, 24)
_SHIFTS_S: Floats = np.arange(-35, 36, dtype=float) * SLICE_S
# The standstill and the steady move are followed for this long beyond the ramp.
_LEVEL_S = 1.3
_LOUDER_DB = 3.0
# The foot of a ramp counts no further down than this share of the move's power.
_FOOT = 0.03
# A leg whose chi squared is this much lower with a ramp of its own gets that: the override was
# turned, or it is too short to reach its feed.
_ODD = 30.0
# The fit starts from the search, give or take: a middle, and the logarithms of all the rest.
_DOUBT_S, _DOUBT = 0.15, 0.3
_ROUNDS = 6
# No real ramp has just the fitted shape, least of all where its sound is of single impacts.
_BIAS_S, _BIAS_OF_RAMP, _BIAS_OF_IMPACTS = 0.015, 0.015, 0.08


class Ramps(NamedTuple):
    # [leg, start or stop], and each leg's ramp.
    middles_s: Floats
    ramps_s: Floats
    # What each leg's duration may be off by: by itself, and along with the others.
    errors_s: Floats
    biases_s: Floats


def fit_ramps(path: Sequence[Alignment], levels: LevelSeries) -> Ramps:
    """Of the legs among those moves."""
    own = np.array([each.step.is_leg for each in path])
    feeds = [feed_of(each.step) for each in path if each.step.is_leg]
    groups = np.array([feeds.index(feed) for feed in feeds])
    middles_s = np.array([[edge.time_s for edge in each.sound] for each in path])
    ramps_s = np.array([max(edge.ramp_s for edge in each.sound) for each in path])
    ramps_s = np.maximum(ramps_s, np.median(ramps_s))
    stills_s = np.array([[_dwell_before_s(each), each.step.dwell_s] for each in path])
    # The second search knows how far each ramp reaches.
    for _ in range(2):
        masks = _masks(middles_s, ramps_s, stills_s)[own].reshape(-1, len(_TIMES_S))
        centres_s = np.rint(middles_s[own] / SLICE_S) * SLICE_S
        masks &= ~_beyond(path, centres_s, levels)
        power = _power(centres_s, masks, levels)
        shifts_s, ramps_s[own], odd = _search(power, masks, groups)
        middles_s[own] = centres_s + _WAYS * shifts_s.reshape(-1, 2)
    groups = np.unique(np.where(odd, -1 - np.arange(len(odd)), groups), return_inverse=True)[1]
    fitted = _refine(power, masks, shifts_s, ramps_s[own], groups)
    return fitted._replace(middles_s=centres_s + _WAYS * fitted.middles_s)


def _dwell_before_s(each: Alignment) -> float:
    return each.program.steps[each.index - 1].dwell_s if each.index else 1.0


def _masks(middles_s: Floats, ramps_s: Floats, stills_s: Floats) -> Mask:
    """[move, edge, slice]: its ramp, with the level on both sides as far as any other ramp."""
    half_s = ramps_s / 2
    between_s = (middles_s[1:, 0] - half_s[1:]) - (middles_s[:-1, 1] + half_s[:-1])
    quiet_s = np.column_stack([np.append(np.inf, between_s), np.append(between_s, np.inf)])
    levels_s = np.minimum(quiet_s, 0.1 + 0.7 * stills_s), np.diff(middles_s) - ramps_s[:, None]
    outside_s, inside_s = (
        (
            half_s[:, None]
            + np.minimum(each / 2, _LEVEL_S).clip(max=0)
            + (each - 0.05).clip(0, _LEVEL_S)
        ).clip(2 * SLICE_S)[..., None]
        for each in levels_s
    )
    return np.asarray((-outside_s < _TIMES_S) & (inside_s > _TIMES_S))


def _beyond(path: Sequence[Alignment], centres_s: Floats, levels: LevelSeries) -> Mask:
    """[edge, slice]: from where the move grows much louder, as over a worn stretch or a pit."""
    edges = [edge for each in path if each.step.is_leg for edge in each.sound]
    rows_db = np.array(_around(levels.overall, centres_s)) - [[edge.high_db] for edge in edges]
    louder = (ndimage.uniform_filter1d(rows_db, 15, axis=1) > _LOUDER_DB) & (_TIMES_S > 0.3)
    return np.logical_or.accumulate(np.roll(louder, -5, axis=1), axis=1)


def _around(level: Callable[[float, float], NDArray[Any]], centres_s: Floats) -> list[Floats]:
    reach_s = len(_TIMES_S) / 2 * SLICE_S
    return [
        level(at_s - reach_s, at_s + reach_s)[::way]
        for ends_s in centres_s
        for at_s, way in zip(ends_s, _WAYS, strict=True)
    ]


def _power(centres_s: Floats, masks: Mask, levels: LevelSeries) -> Floats:
    """[edge, slice], as a share of the move's. A band counts by how well it shows the move."""
    rows = 10 ** (np.array(_around(levels.between, centres_s), float) / 10)
    inner = [row[mask] for row, mask in zip(rows, masks, strict=True)]
    still = np.median([each[:3].mean(axis=0) for each in inner], axis=0)
    moving = np.median([np.median(each[-20:], axis=0) for each in inner], axis=0)
    power = rows @ (levels.widths * (1 - still / moving).clip(0.01) / moving)
    tops = [np.median(row[mask & (_TIMES_S > 0)]) for row, mask in zip(power, masks, strict=True)]
    return np.asarray(power / np.array(tops)[:, None] + _FOOT)


def _speed(shifts_s: Floats, ramps_s: Floats) -> Floats:
    return np.asarray(((_TIMES_S - shifts_s[..., None]) / ramps_s[..., None] + 0.5).clip(0, 1))


@cache
def _shapes() -> Floats:
    """[ramp × shift, slice]"""
    return (_speed(_SHIFTS_S, _RAMPS_S[:, None]) ** POWER_LAW).reshape(-1, len(_TIMES_S))


def _search(power: Floats, masks: Mask, groups: NDArray[np.intp]) -> tuple[Floats, Floats, Mask]:
    """Each edge's shift, each leg's ramp, and whether that is not the ramp of its group."""
    power = np.minimum(power, 2 * ndimage.median_filter(power, (1, 5)))
    weights, shapes = masks / ndimage.uniform_filter1d(power, 5, axis=1) ** 2, _shapes()
    count = weights.sum(axis=1, keepdims=True)
    centred = power - (weights * power).sum(axis=1, keepdims=True) / count
    spread = weights @ (shapes**2).T - (weights @ shapes.T) ** 2 / count
    explained = ((weights * centred) @ shapes.T).clip(0) ** 2 / spread.clip(1e-6)
    left = (weights * centred**2).sum(axis=1, keepdims=True) - explained
    noise = left.min(axis=1, keepdims=True) / masks.sum(axis=1, keepdims=True)
    misfit = left / np.maximum(noise, max(np.median(noise), 1e-4))
    misfit = misfit.reshape(len(power), len(_RAMPS_S), len(_SHIFTS_S))
    by_leg = misfit.min(axis=2).reshape(len(groups), 2, -1).sum(axis=1)
    by_leg = np.minimum(by_leg - by_leg.min(axis=1, keepdims=True), _ODD)
    # Where the sound cannot tell, all feeds have one ramp.
    apart = np.log(_RAMPS_S / _RAMPS_S[by_leg.sum(axis=0).argmin()]) / _DOUBT
    ramps = ((groups == groups[:, None]) @ by_leg + apart**2).argmin(axis=1)
    odd = by_leg[np.arange(len(ramps)), ramps] == _ODD
    ramps = np.where(odd, by_leg.argmin(axis=1), ramps)
    shifts = misfit[np.arange(len(power)), ramps.repeat(2)].argmin(axis=1)
    return _SHIFTS_S[shifts], _RAMPS_S[ramps], odd


def _deviation(off: Floats) -> float:
    return max(1.48 * float(np.median(np.abs(off))) if len(off) else 0, 0.02)


def _refine(
    power: Floats, masks: Mask, shifts_s: Floats, ramps_s: Floats, groups: NDArray[np.intp]
) -> Ramps:
    """Gauss-Newton on the power's logarithm, in which a far-off slice counts for little."""
    edges, timed = len(power), groups.max() + 1
    # Each edge's shift, standstill and top, each group's ramp, and the power law.
    own = np.arange(edges)
    places = np.column_stack(
        [own, edges + own, 2 * edges + own, 3 * edges + groups.repeat(2), own * 0 - 1]
    )
    start = np.zeros(3 * edges + timed + 1)
    speed = _speed(shifts_s, ramps_s.repeat(2))
    stills = [
        np.median(p[m & (s <= max(0.1, s[m][1]))])
        for p, m, s in zip(power, masks, speed, strict=True)
    ]
    start[places] = np.column_stack(
        [shifts_s, np.log(stills), own * 0, np.log(ramps_s.repeat(2)), own * 0 + np.log(POWER_LAW)]
    )
    doubts = np.full(len(start), _DOUBT)
    doubts[:edges], doubts[edges : 3 * edges] = _DOUBT_S, 5 * _DOUBT
    fit = start.copy()
    for _ in range(_ROUNDS):
        shift_s, (still, top, ramp_s, law) = fit[:edges], np.exp(fit[places[:, 1:]].T[..., None])
        speed = _speed(shift_s, ramp_s[:, 0])
        shape = speed**law
        model = still * (1 - shape) + top * shape
        slope = (top - still) * law * shape / speed.clip(0.01) * (speed < 1)
        by = [-slope / ramp_s, still * (1 - shape), top * shape, -slope * (speed - 0.5)]
        by.append((top - still) * shape * law * np.log(speed.clip(1e-6)))
        slopes, off = np.stack(by, axis=1) / model[:, None], np.log(power / model)
        # Impacts make the move's level less even than the standstill's.
        share = top * shape / model
        calm, rough = (_deviation(off[masks & side]) for side in (share < 0.5, share >= 0.5))
        noise = calm + (max(rough, calm) - calm) * share
        weights = masks / (noise**2 + (off / 2.4) ** 2)
        normal, pull = np.diag(doubts**-2), (start - fit) / doubts**2
        np.add.at(
            normal, (places[..., None], places[:, None]), slopes * weights[:, None] @ slopes.mT
        )
        np.add.at(pull, places, (slopes * (weights * off)[:, None]).sum(axis=2))
        covariance = np.linalg.inv(normal)
        fit += (covariance @ pull).clip(-doubts, doubts)
    # A leg's duration is off by the sum of its two shifts.
    durations = covariance[:edges, :edges].reshape(edges // 2, 2, -1, 2).sum(axis=(1, 3))
    apart = ~np.eye(len(durations), dtype=bool) & (groups == groups[:, None])
    common = ((durations * apart).sum(axis=1) / apart.sum(axis=1).clip(1)).clip(0)
    errors_s = np.sqrt((durations.diagonal() - common).clip(0))
    fitted_s = np.exp(fit[places[::2, 3]])
    impacts = np.clip(rough / calm - 1, 0, 1)
    misshapen_s = _BIAS_S + fitted_s * _BIAS_OF_RAMP + impacts * _BIAS_OF_IMPACTS * fitted_s**0.5
    biases_s = np.sqrt(common + np.minimum(misshapen_s, _BIAS_S + fitted_s / 10) ** 2)
    return Ramps(fit[:edges].reshape(-1, 2), fitted_s, errors_s, biases_s)
