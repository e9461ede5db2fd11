"""What the network is given of a stroke: windows of 2048 samples.

For the shipped model they are of the whitened envelope, by shaft angle, so that a ball passes the
outer race every 48 samples. Speed and bearing size then drop out, and one network fits every axis.
A model trained on labels takes the papers' input: each window of the vibration as it is.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from models.features.envelope import BANDS_HZ, broadband, whitening
from models.features.fourier import fast_length, mean_power, row_means
from models.physics.bearing import Orders
from models.stroke import RATE_HZ, STEP, WINDOW, Floats, PooledRapids, Samples, Stroke

SAMPLES_A_PASS = 48
# Stands in where the bearing's orders are not known.
TYPICAL_ORDERS = Orders(outer=4.6, inner=6.4, ball=2.9)

_FRAME = 512  # gives the whitening its 20 Hz bins
_HANN = np.hanning(_FRAME).astype(np.float32)
DENSITY_HZ = fft.rfftfreq(_FRAME, 1 / RATE_HZ)
_IN_BAND = (BANDS_HZ[0][0] < DENSITY_HZ) & (BANDS_HZ[0][1] > DENSITY_HZ)


def spectral_density(accel_g: Samples) -> Samples:
    return mean_power(accel_g, _HANN, _FRAME // 2)


def input_gains(density: Samples, healthy_density: Samples | None) -> Samples:
    """Whitening against the healthy axis leaves whatever is new standing out."""
    smooth = broadband(density)
    reference = smooth if healthy_density is None else broadband(healthy_density)
    return np.asarray(whitening(density, smooth, reference) * _IN_BAND, np.float32)


def input_envelope(accel_g: Samples, gains: Samples) -> Samples:
    """At half the rate, which the band fits into."""
    size = fast_length(len(accel_g), _FRAME)
    spectrum = fft.rfft(accel_g - accel_g.mean(), size)[: size // 2]
    between = np.arange(size // _FRAME, dtype=np.float32) * (_FRAME / size)
    spectrum *= (gains[:-1, None] + np.diff(gains)[:, None] * between).ravel()
    envelope: Samples = np.abs(fft.ifft(spectrum, overwrite_x=True)[: len(accel_g) // 2])
    return envelope


def move_envelopes(stroke: Stroke, gains: Samples) -> Iterator[tuple[Stroke, Samples]]:
    for move in stroke.pieces:
        envelope = input_envelope(move.accel_g, gains)
        if isinstance(stroke, PooledRapids):
            # The level follows the speed.
            turns = round(3 * len(envelope) / move.turns)
            envelope /= ndimage.uniform_filter1d(envelope, turns) + np.float32(1e-20)
        yield move, envelope


def envelope_inputs(envelope: Samples, passes: Floats) -> Samples:
    """`passes` is how many balls have passed, at even times from the first sample to the last."""
    marks = np.arange(int(passes[-1] * SAMPLES_A_PASS) + 1) / SAMPLES_A_PASS
    edges = np.interp(marks, passes, np.linspace(0, len(envelope), len(passes)))
    within = np.minimum(edges.astype(np.intp), len(envelope) - 1)
    sums = envelope.cumsum(dtype=np.float64)[within] - (within + 1 - edges) * envelope[within]
    points = np.diff(sums) / np.diff(edges)
    length = min(WINDOW, len(points))
    # As few as cover it. More change next to no verdict, and fewer make the network err on sweeps.
    count = math.ceil(len(points) / WINDOW)
    starts = np.linspace(0, len(points) - length, count).astype(int)
    parts = np.array([points[start : start + length] for start in starts], np.float32)
    inputs = np.zeros((count, WINDOW), np.float32)
    # The logarithm keeps one violent impact from drowning the small ones.
    squashed = 2 * np.log(0.3 + parts * (0.7 / (row_means(parts) + 1e-20)))
    inputs[:, (WINDOW - length) // 2 :][:, :length] = squashed
    return inputs


def plain_inputs(accel_g: Samples) -> Samples:
    return standardize(sliding_window_view(accel_g, WINDOW)[::STEP])


# Far below any sensor's noise, in g. It keeps a flat window at zero.
FLOOR = 1e-9


def standardize(windows: Samples) -> Samples:
    """Zero mean and unit variance along the last axis."""
    # In double precision, so that a sensor's offset does not swamp a small vibration.
    centred = windows - windows.mean(axis=-1, keepdims=True, dtype=np.float64)
    spread = np.sqrt(np.square(centred).mean(axis=-1, keepdims=True))
    scaled: Samples = (centred / (spread + FLOOR)).astype(np.float32)
    return scaled
