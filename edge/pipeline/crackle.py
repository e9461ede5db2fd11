"""Tells the spikes of a loose contact from the impacts of a machine.

An impact rings the metal, so its spectrum has resonances and nothing at 0 Hz. A spike is one short
pulse, whose spectrum is smooth and in phase from 0 Hz to the converter's filter.
"""

import numpy as np

from models.stroke import Samples

# A peak is looked at with this many samples on either side.
REACH = 32
# Of the sample rate. Converters' filters differ above it.
_FLAT_BAND = 0.38
_SHARE = np.fft.rfftfreq(2 * REACH)[1 : int(2 * REACH * _FLAT_BAND) + 1]
_TAPER = np.minimum(1, 2 * np.hanning(2 * REACH + 1)[:-1])
# So short a transform is faster as a product. Its real and imaginary columns take turns.
_WAVES = np.exp(-2j * np.pi * np.outer(np.arange(2 * REACH), _SHARE))
_TRANSFORM = (_TAPER[:, None] * _WAVES).astype(np.complex64).view(np.float32)
# Pulses of these widths in samples, at each eighth of a sample around the peak.
_WIDTHS, _WIDEST_S = np.array([0, 2, 3, 5]), 0.00031
_TURNS = np.exp(2j * np.pi * np.outer(_SHARE, REACH + np.arange(-3, 3.1, 0.125)))
_PULSES = np.sinc(np.outer(_WIDTHS, _SHARE))
# A peak is worth a look if it bends this many times more than the signal does on average.
_SHARP, _BEND = 6.0, np.array([1, -2, 1], np.float32)
# The noise is taken from this many windows, and as no less than this share of its top.
_NOISE_WINDOWS, _NOISE_RANGE = 32, 0.003
# A spike stands this far out of the noise, in its standard deviations. A healthy bearing's sharpest
# clicks look the same, and reach 17.
_CLEAR = 25.0
# The pulse explains this share of what is new. A converter's filter may bend it by this much power.
_EXPLAINED, _BENT = 0.92, 0.1


def has_spike(accel_g: Samples, rate_hz: float) -> bool:
    """Whether the sharpest peak is a spike. The REACH samples at each end only give context."""
    if len(accel_g) < 4 * REACH:
        return False
    bends = np.abs(np.correlate(accel_g, _BEND))
    at = int(bends[REACH - 1 : 1 - REACH].argmax()) + REACH
    sharp: bool = bends.item(at - 1) * len(bends) > _SHARP * float(np.add.reduce(bends))
    return sharp and is_spike(accel_g, at, rate_hz)


def is_spike(accel_g: Samples, at: int, rate_hz: float) -> bool:
    if not REACH <= at <= len(accel_g) - REACH:
        return False
    rest = accel_g[: len(accel_g) // (2 * REACH) * 2 * REACH].reshape(-1, 2 * REACH)
    windows = np.concatenate([accel_g[None, at - REACH : at + REACH], rest[-_NOISE_WINDOWS:]])
    windows -= np.sort(windows)[:, REACH, None]
    spectra = (windows.astype(np.float32, copy=False) @ _TRANSFORM).view(np.complex64)
    middle = np.sort(np.abs(spectra[1:]), axis=0)[(len(spectra) - 1) // 2] ** 2
    # The median of noise's power is ln 2 of its mean.
    peak, noise = spectra[0], middle / np.log(2) + 1e-20
    weights, whole = 1 / (noise + _NOISE_RANGE * noise.max()), np.abs(peak) ** 2
    # No pulse can have more of the power than there is.
    if 2 * (whole @ weights) < _CLEAR**2:
        return False
    pulses = _PULSES[_WIDEST_S * rate_hz >= _WIDTHS]

    def fitted(weights: Samples) -> float:
        """The weighted power of the pulse that fits best."""
        matches = ((pulses * peak * weights) @ _TURNS).real
        return float((matches**2 / (pulses**2 @ weights)[:, None]).max())

    if 2 * (power := fitted(weights)) < _CLEAR**2:
        return False
    # The larger the peak, the more its resonances count, where the noise is loud as well.
    weights = 1 / (noise + _BENT * power / weights.sum())
    return bool(fitted(weights) >= _EXPLAINED * ((whole - noise) @ weights))
