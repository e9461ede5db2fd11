"""Steps that every spectrum takes."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from models.stroke import Samples


def fast_length(least: int, multiple: int = 64) -> int:
    """Transforms are fastest where most of the length's factors are 2."""
    return multiple * int(fft.next_fast_len(-(-least // multiple), real=True))


def row_means(rows: Samples) -> Samples:
    """As a column. `mean` takes several times as long."""
    means: Samples = np.einsum("ij->i", rows)[:, None] / rows.shape[1]
    return means


def fade_ends(rows: Samples, fade: int) -> Samples:
    """In place, over so many samples at each end."""
    ramp = np.sin(np.arange(fade, dtype=np.float32) * (np.pi / 2 / max(1, fade - 1))) ** 2
    rows[..., :fade] *= ramp
    rows[..., -fade:] *= ramp[::-1]
    return rows


def shifted_down(bands: Sequence[NDArray[np.complex64]], length: int) -> NDArray[np.complex64]:
    """A row for each band, moved to 0 Hz. One short transform then gives its envelope."""
    shifted = np.zeros((len(bands), length), np.complex64)
    for row, band in zip(shifted, bands, strict=True):
        row[: len(band)] = band
    return shifted


def mean_power(samples: Samples, taper: Samples, step: int) -> Samples:
    """Welch's method, unscaled: the mean over frames of the taper's length."""
    frames = sliding_window_view(samples, len(taper))[::step]
    centred = frames - row_means(frames)
    centred *= taper
    parts = fft.rfft(centred).view(centred.dtype)
    power: Samples = np.einsum("ij,ij->j", parts, parts) / len(frames)
    return power[::2] + power[1::2]
