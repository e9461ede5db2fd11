"""The spectrum in steps of 5 Hz, where the dense resonances of a thin sheet show as notches."""

import numpy as np
from scipy import fft

from models.features.fourier import mean_power
from models.stroke import RATE_HZ, STEP, WINDOW, Samples

FINE_HZ = fft.rfftfreq(WINDOW, 1 / RATE_HZ)
_HANN = np.hanning(WINDOW).astype(np.float32)


def fine_density(accel_g: Samples) -> Samples:
    return mean_power(accel_g, _HANN, STEP)
