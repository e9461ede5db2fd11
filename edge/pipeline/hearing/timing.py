"""Each aligned leg's speed, from its own duration.

However long its two ramps are, a move takes its length over its speed from the middle of one to
the middle of the other. So each ramp's shape is fitted, to find its middle.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from edge.pipeline.hearing.alignment import Alignment
from edge.pipeline.hearing.levels import SLICE_S, LevelSeries
from edge.pipeline.hearing.ramps import Mask, fit_ramps
from edge.pipeline.hearing.steps import feed_of
from models.stroke import Floats

# A leg is left out if its speed may be off by the first share, at two standard errors. Where few
# are surer than that, as with very long ramps, the second holds.
_MOST_ERRORS = 0.024, 0.04
# Speeds this close are one, however sure each is.
_SAME = 0.01
# What a duration may be off by, however clear the sound.
_JITTER_S = 0.015
# How far other speeds than the programmed one are spread.
_OVERRIDES = 0.5
# How unevenly a control may dwell.
_SCATTERS_S = np.array([0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 1.0])


class Timing(NamedTuple):
    # When the leg is halfway, and its length over its speed.
    middle_s: float
    seconds: float
    ramp_s: float
    # The share by which the speed may be off, and the time by which the middle may be.
    speed_error: float
    middle_error_s: float


def time_legs(path: Sequence[Alignment], levels: LevelSeries) -> dict[int, Timing]:
    """By step. A leg is left out unless its speed is that of another, which a held one's is not."""
    held = [each for each in path if each.sound.start.time_s > levels.first_s]
    legs = [each for each in held if each.step.is_leg]
    if len(legs) < 2:
        return {}
    feeds = [feed_of(each.step) for each in legs]
    alike = np.array([[feed == other for other in feeds] for feed in feeds])
    edges_s, ramps_s, error_s, bias_s = fit_ramps(held, levels)
    seconds, error_s = edges_s[:, 1] - edges_s[:, 0], np.hypot(error_s, _JITTER_S)
    due_s = np.array([each.step.seconds for each in legs])

    # Legs of one feed and two lengths show what all durations are off by.
    reaches = seconds > 1.1 * ramps_s
    pairs = alike & reaches & reaches[:, None] & ~np.eye(len(legs), dtype=bool)
    # Legs that are alike show their own scatter, if it is more than the fit expects.
    twins = pairs & np.isclose(due_s, due_s[:, None])
    if twins.sum() >= 12:
        off = np.abs(seconds - seconds[:, None]) / np.hypot(error_s, error_s[:, None])
        error_s = error_s * np.clip(1.48 * np.median(off[twins]), 1, 3)
    spread = np.hypot(error_s / due_s, (error_s / due_s)[:, None])

    def apart(bias: float) -> Floats:
        paces = (seconds - bias * bias_s) / due_s
        return np.asarray((paces - paces[:, None]) / spread)

    biases = np.linspace(-5, 5, 101)
    share = pairs / pairs.sum(axis=1, keepdims=True).clip(1)
    costs = np.array([(share * np.minimum(apart(b) ** 2, 9)).sum() + b**2 for b in biases])
    for members, by_dwells, pace_error in _paces_by_dwells(legs, edges_s, error_s, alike & reaches):
        own = (seconds[members].sum() - biases * bias_s[members].sum()) / due_s[members].sum()
        costs += ((own - by_dwells) / pace_error) ** 2
    likely = softmax(-costs / 2)
    bias = float(biases @ likely)
    doubt = float(np.sqrt((biases - bias) ** 2 @ likely))

    paces = (seconds - bias * bias_s) / due_s
    near = np.abs(paces / paces[:, None] - 1) < _SAME
    agree = (np.abs(apart(bias)) < 3) | near
    # A feed that comes only once or twice may be in step with another.
    partners = agree & (pairs | ((pairs.sum(axis=1, keepdims=True) < 2) & ~alike & reaches))
    weights = ((partners & alike) | np.eye(len(legs), dtype=bool)) * (due_s / error_s) ** 2
    pace = weights @ paces / weights.sum(axis=1)
    common = weights @ (doubt * bias_s / due_s) / weights.sum(axis=1)
    pace, errors = _leaning(pace, np.sqrt(1 / weights.sum(axis=1) + common**2))
    most = np.clip(1.2 * np.median(errors[reaches] if reaches.any() else 0), *_MOST_ERRORS)
    return {
        each.index: Timing(
            float(edges_s[n].mean()),
            float(pace[n] * due_s[n]),
            float(ramps_s[n] * 1.1 + abs(bias) * bias_s[n] + SLICE_S),
            float(errors[n]),
            float(error_s[n] + abs(paces[n] - pace[n]) * due_s[n] / 2),
        )
        for n, each in enumerate(legs)
        if not reaches[n] or (partners[n].any() and errors[n] <= most)
    }


def _leaning(paces: Floats, doubts: Floats) -> tuple[Floats, Floats]:
    """Most cycles run at their programmed feed, so a speed that may well be that one leans to it.

    Gives the paces, and the shares by which they may be off at two standard errors.
    """
    chances = expit(-np.log(doubts / _OVERRIDES) - ((1 - paces) / doubts) ** 2 / 2)
    leant = paces + np.clip(chances * (1 - paces), -doubts, doubts)
    otherwise = (leant - paces) ** 2 + doubts**2
    return leant, 2 * np.sqrt(chances * (leant - 1) ** 2 + (1 - chances) * otherwise) / leant


def _paces_by_dwells(
    legs: Sequence[Alignment], edges_s: Floats, errors_s: Floats, alike: Mask
) -> Iterator[tuple[NDArray[np.intp], float, float]]:
    """Legs of one feed and two lengths, their real seconds to a programmed one, and its error.

    The time from one leg's middle to the next owes nothing to the ramps' shape. It is as good as
    the dwells are even, which its own scatter shows.
    """
    due_s = np.array([each.step.seconds for each in legs])
    paces = (edges_s[:, 1] - edges_s[:, 0]) / due_s
    apart_s = np.diff(edges_s.mean(axis=1)) - [each.step.dwell_s for each in legs[:-1]]
    moving_s = (due_s[1:] + due_s[:-1]) / 2
    turns = np.diff([np.sign(each.step.to_mm - each.step.from_mm) for each in legs])
    adjacent = np.diff([each.index for each in legs]) == 1
    adjacent &= [each.pause.as_expected and not each.step.slack_s for each in legs[1:]]
    for group in np.unique(alike[alike.any(axis=1)], axis=0):
        steady = group & (np.abs(paces - np.median(paces[group])) * due_s < 5 * errors_s)
        [pairs] = np.nonzero(adjacent & steady[1:] & steady[:-1])
        if len(pairs) < 6 or np.ptp(moving_s[pairs]) < 0.5:
            continue
        # Two pairs in a row share a leg, and so the error of its middle.
        shared = 2.0 * np.eye(len(pairs)) - (np.abs(pairs - pairs[:, None]) == 1)
        noise = shared * (np.median(errors_s[steady]) / 2) ** 2
        inverse = np.linalg.inv(noise + _SCATTERS_S[:, None, None] ** 2 * np.eye(len(pairs)))
        # An axis that is louder at one end seems late one way, and early the other.
        slopes = np.column_stack([moving_s[pairs], np.ones(len(pairs)), turns[pairs]])
        covariance = np.linalg.inv(slopes.T @ inverse @ slopes + np.diag([1e-3, 1e-3, 100]))
        fits = covariance @ slopes.T @ inverse @ apart_s[pairs]
        off_s = apart_s[pairs] - fits @ slopes.T
        costs = np.einsum("ni,nij,nj->n", off_s, inverse, off_s)
        costs -= np.linalg.slogdet(inverse)[1] + np.linalg.slogdet(covariance)[1]
        likely = softmax(-costs / 2)
        pace = float(likely @ fits[:, 0])
        variance = likely @ (covariance[:, 0, 0] + (fits[:, 0] - pace) ** 2)
        yield np.flatnonzero(steady), pace, float(np.hypot(variance**0.5, 0.002))
