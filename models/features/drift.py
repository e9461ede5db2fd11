"""Measures of slow change, which draws no impacts: the shaft's tones and the resonances."""

import numpy as np
from scipy import fft, ndimage

from models.features.envelope import decibels
from models.features.fourier import row_means
from models.features.network_inputs import DENSITY_HZ
from models.stroke import RATE_HZ, Samples

_SHAFT_ORDERS = np.array([1, 2, 3])
# The spectrum on a scale where a change of stiffness is a shift, in steps of half a percent.
_STEP = 0.005
_HZ = 100 * np.exp(_STEP * np.arange(int(np.log(45) / _STEP)))
_REACH = 50
_PEAK_DB = 5.0


def shaft_tones_g(accel_g: Samples, rpm: float) -> Samples:
    """The RMS at once, twice and three times the shaft's speed."""
    pool = max(1, int(RATE_HZ / (rpm / 60) / 24))
    slow = row_means(accel_g[: len(accel_g) // pool * pool].reshape(-1, pool))[:, 0]
    taper = np.hanning(len(slow))
    power = np.abs(fft.rfft((slow - slow.mean()) * taper)) ** 2 * 2 / len(slow) / (taper @ taper)
    orders = fft.rfftfreq(len(slow), pool / RATE_HZ) * 60 / rpm
    near = np.abs(orders - _SHAFT_ORDERS[:, None]) <= 0.07 * _SHAFT_ORDERS[:, None] + orders[1]
    return np.asarray(np.sqrt(near @ power), np.float32)


def resonance_shift(density: Samples, healthy_density: Samples) -> float:
    """The share by which the healthy axis's strongest resonances have moved: the largest."""

    def shape_db(each: Samples) -> Samples:
        # This takes out the tones, which move with the speed, and their skirts.
        smooth_db = decibels(ndimage.maximum_filter1d(ndimage.minimum_filter1d(each, 9), 9))
        level_db = np.interp(_HZ, DENSITY_HZ, smooth_db)
        return np.asarray(level_db - ndimage.uniform_filter1d(level_db, 3 * _REACH), np.float32)

    now_db, healthy_db = shape_db(density), shape_db(healthy_density)
    tops = (healthy_db == ndimage.maximum_filter1d(healthy_db, _REACH)) & (healthy_db >= _PEAK_DB)
    [peaks] = np.nonzero(tops[_REACH + 20 : -_REACH - 20])
    shifts = [0.0]
    for peak in sorted(peaks + _REACH + 20, key=lambda at: -healthy_db[at])[:3]:
        around = np.arange(peak - 20, peak + 21)
        rows = now_db[around + np.arange(-_REACH, _REACH + 1)[:, None]]
        misfit = (rows - healthy_db[around]).var(axis=1)
        # It must fit much better there than where it was, or the spectrum has merely changed.
        if misfit.min() < misfit[_REACH] / 4 and misfit.min() < healthy_db[around].var() / 2:
            good = np.flatnonzero(misfit <= 1.5 * misfit.min())
            best = good[np.abs(good - _REACH).argmin()]
            shifts.append(float(np.expm1(_STEP * (best - _REACH))))
    return max(shifts, key=abs)
