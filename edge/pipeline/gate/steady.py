"""Finds the stretches of a move that are at one speed. Times are in bins."""

import math

import numpy as np
from numpy.typing import NDArray

from models.ranks import quantile
from models.stroke import Floats

# The first and last bin of a stretch.
Span = tuple[float, float]

# Speed is measured over enough bins to see through the position's noise.
MIN_REACH, MAX_REACH = 4, 80
MAX_SPEEDS = 12
# The least lag behind steady running that is taken for a ramp.
MIN_LAG_MM = 0.01
# A bin is a mean, which blurs a corner by half its length.
GUARD = 0.5
# A ramp is timed from this far out, since the time at which the axis left its rest is not seen.
FOOT_MM = 1.0
# The longer a ramp, the more of its lag is hidden by a line that is a little too slow.
LAG_ALLOWANCE = 1.06
# At any point of an S-shaped ramp, the travel so far and the lead over the steady line, each to
# this power, add up to the ramp's length to this power. Other ramps are shorter than that says.
RAMP_POWER = 0.387
# A move that sets off in a straight line for this long is drawn through readings a second apart.
SLOW_READING = 52
# Time lost between two updates that is taken for a stop: from more than the rounding to bins,
# up to half of what a stop costs at 100 mm/s and 1 m/s2, since an update may fall inside it.
MIN_LOST, MAX_LOST = 1.25, 3.0
# Updates further apart than this say too little of what lay between.
MAX_HOLD = 64


def smooth_steps(travel_mm: Floats) -> tuple[Floats, float, float, Floats]:
    """Draw a line through a position that is held between updates.

    Returns the travel, its remaining scatter and half the usual step, all in mm, and the middle
    of each hold.
    """
    bins = np.arange(len(travel_mm), dtype=float)
    starts, stops = stretches(travel_mm[1:] == travel_mm[:-1])
    # The first and last may be the axis at rest.
    starts, stops = starts[1:-1], stops[1:-1]
    if len(starts) < 4 or (stops + 1 - starts).sum() < 0.4 * (stops[-1] - starts[0]):
        return travel_mm, _scatter(bins, travel_mm), 0.0, np.empty(0)
    centres, levels = (starts + stops) / 2, travel_mm[starts]
    outside = (bins < starts[0] - 1) | (bins > stops[-1] + 1)
    line = np.where(outside, travel_mm, np.interp(bins, centres, levels))
    # Between the outermost centres and the rest of the move, join up.
    kept = outside | ((bins >= centres[0]) & (bins <= centres[-1]))
    line = np.interp(bins, bins[kept], line[kept])
    return line, _scatter(centres, levels), float(np.median(np.diff(levels))) / 2, centres


def rounding_mm(position_mm: Floats) -> float:
    """The step that a position is rounded to, which shows where the axis is slow; or 0."""
    starts, _ = stretches(position_mm[1:] == position_mm[:-1])
    steps = np.abs(np.diff(position_mm[starts]))
    return float(steps.min()) if len(steps) > 4 and steps.min() > 0.99 * np.median(steps) else 0.0


def _scatter(times: Floats, travel_mm: Floats) -> float:
    """A bound on the noise, from what neither a speed nor an acceleration explains."""
    if len(times) < 5:
        return 0.0
    waits = times[1:] - times[:-1]
    speeds = (travel_mm[1:] - travel_mm[:-1]) / waits
    bends = speeds[1:] - speeds[:-1]
    return 0.6 * float(quantile(np.abs(bends[1:] - bends[:-1]) * waits[1:-1], 0.75))


def steady_spans(
    travel_mm: Floats,
    noise_mm: float,
    half_step_mm: float,
    tolerance: float,
    shortest: int,
    vouched: bool,
) -> list[Span]:
    """`vouched`: the source marks its ramps itself, so only a change of speed is looked for."""
    usual = (travel_mm[-1] - travel_mm[0]) / len(travel_mm)
    if usual <= 0:
        return []
    reach = min(max(2 * noise_mm / (tolerance * usual), MIN_REACH), MAX_REACH, len(travel_mm) / 2)
    pad = int(reach)
    # At rest before and after, so that both ends have a speed and a ramp.
    travel = np.concatenate((np.full(pad, travel_mm[0]), travel_mm, np.full(pad, travel_mm[-1])))
    speeds = (travel[pad:] - travel[:-pad]) / pad
    found: list[Span] = []
    for start, stop, speed in _cores(speeds, tolerance, 2 * noise_mm / pad, shortest - pad):
        start, stop = start + pad // 2, stop + pad // 2
        first, last = (start, stop) if vouched else _without_ramps(travel, start, stop, noise_mm)
        # A held position may lag, or lead, by half its step.
        first = max(first + half_step_mm / speed, start - pad / 2) - pad
        last = min(last - half_step_mm / speed, stop + pad / 2) - pad
        # On a whole bin, so that it seldom shifts as more of the move comes in.
        first = math.ceil(max(first, found[-1][1] if found else 0))
        if first < last:
            found.append((first, last))
    return found


def _cores(
    speeds: Floats, tolerance: float, slack: float, shortest: int
) -> list[tuple[int, int, float]]:
    """Start, stop and speed of each long run that stays within tolerance, in order."""
    shortest, free, cores = max(shortest, 2), speeds > 0, []
    for _ in range(MAX_SPEEDS):
        ordered = np.sort(speeds[free])
        if len(ordered) < shortest:
            break
        # The commonest speed first: the band that holds the most.
        tops = ordered.searchsorted(ordered * (1 + 2 * tolerance) + 2 * slack, "right")
        lowest = int((tops - np.arange(len(tops))).argmax())
        if tops[lowest] - lowest < shortest:
            break
        speed = float(ordered[(lowest + tops[lowest]) // 2])
        inside = free & (np.abs(speeds - speed) <= tolerance * speed + slack)
        free &= ~inside
        runs = zip(*stretches(inside), strict=True)
        cores += [
            (int(start), int(stop), speed) for start, stop in runs if stop - start >= shortest
        ]
    return sorted(cores)


def _without_ramps(travel: Floats, start: int, stop: int, noise_mm: float) -> Span:
    """A speed within tolerance may still be the top of a ramp, so find where each ramp begins."""
    bins = np.arange(len(travel)) - (start + stop - 1) / 2
    core, times = travel[start:stop], bins[start:stop]
    lag = np.abs(travel - (core.mean() + bins * (times.dot(core) / times.dot(times))))
    visible = max(2 * quantile(lag[start:stop], 0.8), 1.5 * noise_mm, MIN_LAG_MM)
    middle = (start + stop) // 2
    return (
        middle - _ramp_begins(lag[middle::-1], middle - start, visible),
        middle + _ramp_begins(lag[middle:], stop - 1 - middle, visible),
    )


def _ramp_begins(lag: Floats, edge: int, visible: float) -> float:
    """`lag` runs outwards from the middle of the stretch, whose speed holds up to `edge`.

    Lag grows as a power of the time spent in the ramp, so the time that it takes to grow fourfold
    tells how long it had been growing unseen: 1 times that for a constant acceleration, and 1.7
    times for a constant jerk. A little more is taken, since the line is itself a fit.
    """
    beyond = np.flatnonzero(lag[edge:] > 4 * visible)
    plain = edge + int(beyond[0]) if len(beyond) else len(lag) - 1
    hidden = np.flatnonzero(lag[:plain] <= visible)
    first = int(hidden[-1]) if len(hidden) else 0
    growth = np.sqrt(np.maximum.accumulate(lag[first : plain + 1]) / visible)
    seen, fourfold = np.interp((1, 2), growth, np.arange(first, plain + 1.0)).tolist()
    return float(seen - 2.3 * (fourfold - seen) - GUARD)


def between_ramps(
    spans: list[Span], travel_mm: Floats, error_mm: float, step_mm: float
) -> list[Span]:
    """Drop the move's first and last ramp, where the position is too rough to show their tops."""
    rising = np.maximum.accumulate(travel_mm)
    falling = rising[-1] - rising[::-1]
    foot_mm, error_mm = max(FOOT_MM, step_mm), error_mm + step_mm

    def mirrored(spans: list[Span]) -> list[Span]:
        return [(len(rising) - 1 - last, len(rising) - 1 - first) for first, last in spans[::-1]]

    # The top of a ramp tilts the line, so it is drawn again through what is left.
    for _ in range(3):
        spans = _after_ramp(spans, rising, foot_mm, error_mm)
        spans = mirrored(_after_ramp(mirrored(spans), falling, foot_mm, error_mm))
    return spans


def _after_ramp(spans: list[Span], rising: Floats, foot_mm: float, error_mm: float) -> list[Span]:
    """A ramp from rest is as long as the distance by which it leaves the axis behind the line."""
    bins = np.arange(len(rising), dtype=float)
    # The last bin short of the foot, at which a rounded position may stand for long.
    foot = int(rising.searchsorted(0.99 * foot_mm)) - 1
    for n, (first, last) in enumerate(spans):
        inner = slice(math.ceil(first), math.floor(last) + 1)
        times, places = bins[inner], rising[inner]
        if len(places) < 2 or places[-1] == places[0]:
            continue
        middle, times = times.mean(), times - times.mean()
        speed = times.dot(places) / times.dot(times)
        lag_mm = speed * (middle - foot) - places.mean()
        seen_mm = ramp_mm = max(lag_mm * LAG_ALLOWANCE + error_mm, 0)
        # Add the lag gathered below the foot. It is most for an S-shaped ramp, so that is assumed.
        for _ in range(5):
            ramp_mm = seen_mm + (6 * foot_mm * ramp_mm**2) ** (1 / 3)
        early = rising[: inner.start + 1]
        if _joins_slow_readings(early):
            line_mm = places.mean() + speed * (bins[: len(early)] - middle)
            ramp_mm = min(ramp_mm, _longest_ramp_mm(early, early - line_mm, error_mm))
        first = max(first, float(np.interp(ramp_mm, rising, bins)))
        if first < last:
            return [(first, last), *spans[n + 1 :]]
    return []


def _joins_slow_readings(travel_mm: Floats) -> bool:
    straight = (np.abs(np.diff(travel_mm, 2)) < 1e-3) & (np.diff(travel_mm)[1:] > 0)
    starts, stops = stretches(straight)
    return bool((stops - starts >= SLOW_READING).any())


def _longest_ramp_mm(travel_mm: Floats, lead_mm: Floats, error_mm: float) -> float:
    """Slow readings hide when the axis left its rest, but any later one bounds the ramp too."""
    # Half of the error is a delay that all readings share.
    lead_mm = LAG_ALLOWANCE * np.maximum(lead_mm, 0) + error_mm / 2
    sums = np.maximum(travel_mm, 0) ** RAMP_POWER + lead_mm**RAMP_POWER
    return float(sums.min() ** (1 / RAMP_POWER)) + error_mm / 2


def between_stops(spans: list[Span], travel_mm: Floats, holds: Floats) -> list[Span]:
    """Split where a held position lost time, since a whole stop fits between two updates."""
    if len(holds) and np.median(np.diff(holds)) > MAX_HOLD:
        return []
    found: list[Span] = []
    for first, last in spans:
        low, high = holds.searchsorted((first, last))
        times = holds[max(low - 1, 0) : high + 1]
        if len(times) > 2:
            waits = np.diff(times)
            steps = np.diff(np.interp(times, np.arange(len(travel_mm)), travel_mm))
            # Updates are as old as they look, or were taken at even times and some came late.
            options = [w - steps / np.median(steps / w) for w in (waits, np.median(waits))]
            lost = min(options, key=lambda each: np.median(np.abs(each)))
            limit = np.clip(5 * np.median(np.abs(lost)), MIN_LOST, MAX_LOST)
            for start, stop in zip(*stretches(lost > limit), strict=True):
                # Neither ramp outlasts the time lost, and a hold shows an older position.
                reach = lost[start:stop].sum() + np.median(waits) / 2
                found.append((first, min(times[start] - reach, last)))
                first = max(first, times[stop] + reach)
        found.append((first, last))
    return [(first, last) for first, last in found if first < last]


def stretches(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The start and stop of each run of True."""
    padded = np.concatenate(([False], mask, [False]))
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]
