"""The spectrum in steps of 5 Hz, where the dense resonances of a thin sheet show as notches."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from models.stroke import RATE_HZ, STEP, WINDOW, Samples

FINE_HZ = fft.rfftfreq(WINDOW, 1 / RATE_HZ)
_HANN = np.hanning(WINDOW).astype(np.float32)


def fine_density(accel_g: Samples) -> Samples:
    frames = sliding_window_view(accel_g - accel_g.mean(), WINDOW)[::STEP]
    spectra = fft.rfft(frames * _HANN)
    density: Samples = (spectra.real**2 + spectra.imag**2).mean(axis=0)
    return density
