"""Impacts from elsewhere. An axis's own fault is loudest on that axis, and stops when it does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import soxr
from scipy import fft

from models.features.envelope import BANDS_HZ
from models.ranks import median
from models.stroke import RATE_HZ, Samples, Stroke
from models.thresholds import AT_REST_DB, NEIGHBOUR_DB

# Fewer impacts than this make no line.
_LEAST_IMPACTS = 6
_WITHIN = 0.01
# The end of the stroke is enough, and the verdict is waiting.
COMPARED_SAMPLES = 2 * RATE_HZ


def louder_neighbour(
    stroke: Stroke, neighbours: Sequence[Mapping[str, Samples]], order: float
) -> str | None:
    """The axis on which impacts at this rate are clearly stronger, if there is one.

    `neighbours` has what the other axes heard during each of the stroke's pieces.
    """
    if not any(neighbours):
        return None
    ratio, own = 10 ** (NEIGHBOUR_DB / 10), 1e-30
    theirs: defaultdict[str, float] = defaultdict(float)
    for move, heard in zip(stroke.pieces, neighbours, strict=False):
        hz = order * move.top_rpm / 60
        own += (here := _impact_power(move.accel_g[-COMPARED_SAMPLES:], hz))
        for name, theirs_g in heard.items():
            # Impacts cannot hold more than all of a neighbour's power, which spares transforms.
            if theirs_g.var() > ratio * here:
                theirs[name] += _impact_power(theirs_g[-COMPARED_SAMPLES:], hz)
    loudest = max(theirs, key=theirs.__getitem__, default=None)
    return loudest if loudest and theirs[loudest] > ratio * own else None


def heard_at_rest(stroke: Stroke, order: float) -> bool:
    return (share_at_rest(stroke, order) or 0) > 10 ** (AT_REST_DB / 10)


def share_at_rest(stroke: Stroke, order: float) -> float | None:
    """Of the impacts' power. None where the standstill before the move is not known."""
    at_rest = moving = 0.0
    for move in stroke.pieces:
        rest_g, hz = move.rest_g, order * move.top_rpm / 60
        if rest_g is not None and len(rest_g) / move.raw_rate_hz * hz >= _LEAST_IMPACTS:
            at_rest += _impact_power(soxr.resample(rest_g, move.raw_rate_hz, RATE_HZ), hz)
            moving += _impact_power(move.accel_g[-COMPARED_SAMPLES:], hz)
    return at_rest / moving if moving else None


def _impact_power(accel_g: Samples, impacts_hz: float) -> float:
    """In g², the part of the vibration that comes and goes at this rate, less what noise gives."""
    size = fft.next_fast_len(len(accel_g), real=True)
    low, high = (hz * size // RATE_HZ for hz in BANDS_HZ[0])
    band = fft.rfft(accel_g - accel_g.mean(), size)[low:high]
    power = np.abs(fft.ifft(band, size // 2)) ** 2 / 2
    spectrum = np.abs(fft.rfft(power - power.mean(), size)) / len(power)
    centre = 2 * impacts_hz * size / RATE_HZ
    line = spectrum[int(centre * (1 - _WITHIN)) : int(centre * (1 + _WITHIN)) + 2]
    around = spectrum[int(centre / 2) : int(centre * 1.5) + 2]
    return max(0.0, float(line.max() - 3 * median(around))) if len(line) else 0.0
