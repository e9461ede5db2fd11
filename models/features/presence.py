"""Where and when a comb's impacts are there: along the travel, and in step with what."""

from collections.abc import Sequence

import numpy as np

from models.features.order_spectrum import AngleEnvelope, cell
from models.ranks import median
from models.stroke import Floats, Samples, Travel

_HARMONICS = np.array([1.0, 2.0, 3.0])
# A segment has this many impacts and turns at least: enough to measure, and too few to slip.
_IMPACTS, _TURNS = 12, 2.5
# Outside a worn stretch the impacts have under this share of their power, over this much travel.
_GONE, _LEAST_OUTSIDE = 0.1, 0.14
_SPREADS = 5.0


def _power(depth: Samples, cycles: Floats) -> Floats:
    """Of the comb along the last axis, with `cycles` counting its periods."""
    angles = np.multiply.outer(2 * np.pi * _HARMONICS, cycles % 1).astype(np.float32)
    parts = np.einsum("...t,h...t->h...", depth, np.concatenate([np.cos(angles), np.sin(angles)]))
    return np.asarray(4 * np.square(parts / depth.shape[-1]).sum(axis=0), float)


def worn_stretch(
    envelopes: Sequence[AngleEnvelope], order: float, band: int, healthy: Samples
) -> Travel | None:
    """The stretch that the impacts keep to. None if they are everywhere, or too faint to tell.

    `healthy` has the baseline's lines.
    """
    cells = cell(order * _HARMONICS)
    segments = []
    for envelope in envelopes:
        move, depth = envelope.move, envelope.depth[band]
        count = int(move.turns / max(_TURNS, _IMPACTS / order))
        if move.position_mm is None or not count:
            continue
        size = len(depth) // count
        rows = depth[: count * size].reshape(count, size)
        cycles = np.arange(size, dtype=np.float64) * (order * move.turns / len(depth))
        # Beside the comb there is only noise.
        noise = np.median([_power(rows, cycles * ratio) for ratio in (0.77, 0.87, 1.13, 1.23)], 0)
        edges = np.linspace(move.position_mm[0], move.position_mm[-1], count + 1)
        ends = np.sort([edges[:-1], edges[1:]], axis=0)
        times = move.time_at(np.linspace(0, move.turns, count + 1))
        fast = 60 * move.turns / count / np.diff(times) >= envelope.HEARD_FROM * move.top_rpm
        segments.append(np.array([*ends, _power(rows, cycles), noise])[:, fast])
    table = np.concatenate([np.zeros((4, 0)), *segments], axis=1)
    if table.shape[1] < 4:
        return None
    lows, highs, power, noise = table[:, np.argsort(table[0] + table[1])]
    usual, count = float(median(noise)), len(power)
    power = power - usual - healthy[band, cells].sum()
    sums = np.append(0, np.sqrt(power.clip(min=0)).cumsum())
    first, stop = np.triu_indices(count + 1, 1)
    inside = stop - first
    fits = (sums[stop] - sums[first]) ** 2 / inside
    fits += (sums[-1] - sums[stop] + sums[first]) ** 2 / np.maximum(count - inside, 1)
    a, b = first[fits.argmax()], stop[fits.argmax()]
    outside = np.append(power[:a], power[b:])
    if len(outside) < max(2, _LEAST_OUTSIDE * count):
        return None
    there, gone = float(median(power[a:b])), float(median(outside))
    # How much the outside would scatter, were the impacts there as well.
    spread = np.sqrt((2 * max(there, 0) * usual + usual**2) / len(_HARMONICS) / len(outside))
    if gone > _GONE * there or there - gone < _SPREADS * spread:
        return None
    return Travel(float(lows[a:b].min()), float(highs[a:b].max()))


def keeps_time(envelopes: Sequence[AngleEnvelope], order: float, band: int) -> bool:
    """Whether the impacts hold their rate in Hz through the ramps, as a spindle's do."""
    by_angle = by_time = 0.0
    for envelope in envelopes:
        move, depth = envelope.move, envelope.depth[band]
        angle = np.linspace(0, move.turns, len(depth))
        time_s = move.time_at(angle)
        rates = order * np.linspace(0.99, 1.01, 13)[:, None]
        by_angle += move.turns * _power(depth, rates * angle).max()
        by_time += move.turns * _power(depth, rates * time_s * move.top_rpm / 60).max()
    return by_time > by_angle
