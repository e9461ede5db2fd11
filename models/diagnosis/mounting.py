"""Whether the sensor still hears the axis as it did at commissioning.

Damage adds to the vibration. A mounting filters it, so it also takes something away: all that is
above its own resonance if it is loose, or a notch every few Hz if the sensor lies on sheet metal.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import ndimage

from models import reasons
from models.diagnosis.baseline import Baseline, HealthySound
from models.features.drift import resonance_shift
from models.features.envelope import decibels
from models.features.fine_spectrum import FINE_HZ, fine_density
from models.features.measurement import Measurement
from models.features.network_inputs import DENSITY_HZ
from models.ranks import median, quantile
from models.reasons import Reason
from models.stroke import PooledRapids, Samples, Stroke
from models.thresholds import IMPACTS_DB, LEVEL_DB, QUIET_DB

# Spectra are compared in groups of four bins, by the median, so that a tone counts for little.
_GROUPS = np.arange(6, 238).reshape(-1, 4)
_HZ = DENSITY_HZ[_GROUPS].mean(axis=1)
_LOW_HZ, _HIGH_HZ = 400, 2_800
_MIDDLE, _HIGH = (_HZ > _LOW_HZ) & (_HZ <= _HIGH_HZ), _HZ > _HIGH_HZ
# Each end of the spectrum is this many groups.
_END = 7
# Of the device's rate. Converters differ above it.
_USABLE = 0.47
# This far under its top, a baseline's spectrum holds only what its converter let through.
_RANGE_DB = 70.0

# A healthy machine may lose 11 dB in a fifth of the band under _HIGH_HZ from run to run. A bearing
# that runs in loses up to 17 dB above it.
_LOST_DB, _LOST_HIGH_DB = 14.0, 20.0

# A spectrum that has lost this much there, and strays this far from its shape, is another one.
_RESHAPED_LOST_DB, _RESHAPED_DB = 7.0, 5.5
# Unless its resonances have moved by this share.
_MOVED = 0.03

# A loose mounting is a mass on a spring. Its resonance is at least this high.
_RESONANCE_DB = 8.0
# The share of the change that such a spring may leave unexplained, by the loss above its resonance.
# With no loss, damage that rings one resonance looks much the same.
_LOSSES_DB, _MISFITS = (0.0, 4.0, 10.0, 16.0), (0.17, 0.4, 0.5, 0.65)
# It holds this too where all is louder, and the spectrum's top is this far under its bottom.
_FALLS_DB, _MISFIT_FALLING = 3.0, 0.3

# The new notches' squared depth, in dB². Sheet metal gives 10 to 20, and healthy machines under 6.
_NOTCHED = 7.0
_AROUND_NOTCH = 61
# Noise alone gives this over the number of windows.
_NOISE_NOTCHED = 20.0
# A spectrum that keeps to its shape within this is the same sound, louder or quieter.
_SAME_SHAPE_DB = 4.5
# Damage does not take this much from a fifth of the spectrum.
_TAKEN_DB = 5.0


def _springs_db() -> Samples:
    """A row for each resonance and damping, and for contacts that cut off ever more steeply."""
    ratio = (_HZ / np.geomspace(200, 6_000, 130)[:, None, None]) ** 2
    damping = np.array([0.04, 0.08, 0.17, 0.35, 0.7])[:, None]
    spring = 1 / ((1 - ratio) ** 2 + 4 * damping**2 * ratio)
    rows = [spring, spring / (1 + (ratio / 2) ** 2), spring / (1 + (ratio / 2) ** 4)]
    return decibels(np.stack(rows, axis=2).reshape(-1, len(_HZ)))


_SPRINGS_DB = _springs_db()


def mounting_fault(
    stroke: Stroke,
    measured: Measurement,
    density: Samples,
    healthy: HealthySound,
    baseline: Baseline,
) -> Reason | None:
    """`density` is the stroke's `spectral_density`, and `healthy` what the baseline expects."""
    fault = _against(stroke, measured, density, healthy)
    if fault and isinstance(stroke, PooledRapids) and baseline.rapids and baseline.sounds:
        # The rapids may have been learnt beside a spindle that is now off.
        steady = replace(baseline, rapids=None).expected(stroke)
        return _against(stroke, measured, density, steady) if steady else None
    return fault


def _against(
    stroke: Stroke, measured: Measurement, density: Samples, healthy: HealthySound
) -> Reason | None:
    slack_db, rms_db = healthy.slack_db, 20 * math.log10(measured.rms_g / healthy.usual[0])
    if rms_db + slack_db <= QUIET_DB:
        return reasons.TOO_QUIET.of(db=-rms_db)
    now_db, healthy_db = decibels(density[_GROUPS]), decibels(healthy.density[_GROUPS])
    [known] = np.nonzero(healthy_db.min(axis=1) > healthy_db.max() - _RANGE_DB)
    count = min(known[-1] + 1, np.searchsorted(_HZ, _USABLE * stroke.raw_rate_hz))
    if count < 2 * _END:
        return None
    # Another speed may be quieter than expected, so only a loss beyond the slack is one.
    change_db = median(now_db - healthy_db)[:count] + slack_db
    bands = min(len(measured.levels.total), len(healthy.total_db))
    # A fast device hears past this spectrum, where a stiff magnet's loss is.
    beyond_db = (measured.levels.total[:bands] - healthy.total_db[:bands])[4:] + slack_db
    if _lost(change_db) or _on_spring(change_db, median(now_db[:count]), beyond_db):
        return reasons.LOOSE_SENSOR
    if _reshaped(change_db, density, healthy):
        return reasons.FALLEN_SENSOR
    # A few hard impacts have a notched spectrum of their own, and so may loud damage. That has
    # another shape, and takes nothing away.
    hard = np.max(measured.levels.impacts[:bands] - healthy.impacts_db[:bands]) >= IMPACTS_DB
    rise_db = np.max(measured.levels.lasting[:bands] - healthy.lasting_db[:bands])
    loud = rise_db - slack_db >= LEVEL_DB
    added = _spread_db(change_db) > _SAME_SHAPE_DB and quantile(change_db, 0.2) > -_TAKEN_DB
    if not (hard or (loud and added)) and _notched(stroke, healthy, _HZ[count - 1]):
        return reasons.FALLEN_SENSOR
    return None


def _lost(change_db: Samples) -> bool:
    middle_db, high_db = (change_db[band[: len(change_db)]] for band in (_MIDDLE, _HIGH))
    tops_db = [median(each) for each in (high_db, change_db[-_END:]) if len(each) >= _END]
    return bool(quantile(middle_db, 0.2) <= -_LOST_DB or min(tops_db) <= -_LOST_HIGH_DB)


def _reshaped(change_db: Samples, density: Samples, healthy: HealthySound) -> bool:
    middle_db = change_db[_MIDDLE[: len(change_db)]]
    if quantile(middle_db, 0.2) > -_RESHAPED_LOST_DB or _spread_db(middle_db) < _RESHAPED_DB:
        return False
    # Resonances that have only moved are the axis's own, and give the notice `preload`.
    return abs(resonance_shift(density, healthy.density)) < _MOVED


def _on_spring(change_db: Samples, now_db: Samples, beyond_db: Samples) -> bool:
    """Whether the change is that of a new resonance, with a loss above it."""
    if (spread_db := _spread_db(change_db)) < 2:
        return False
    smooth_db = ndimage.median_filter(change_db, _END, mode="reflect")
    loss_db = -min([*smooth_db[smooth_db.argmax() :], *beyond_db])
    allowed = np.interp(loss_db, _LOSSES_DB, _MISFITS)
    if smooth_db[-1] <= smooth_db[0] - _FALLS_DB:
        allowed = max(allowed, _MISFIT_FALLING)
    springs_db = _SPRINGS_DB[:, : len(change_db)]
    peaks_db = springs_db.max(axis=1)
    passed = springs_db > peaks_db[:, None] - 20
    gains_db = ((change_db - springs_db) * passed).sum(axis=1) / passed.sum(axis=1)
    fitted_db = springs_db + gains_db[:, None]
    if loss_db >= _LOSSES_DB[1]:
        # No mounting takes away the sensor's own noise.
        fitted_db = np.maximum(fitted_db, change_db - (now_db - quantile(now_db, 0.1)))
    misfits = np.abs(fitted_db - change_db).mean(axis=1) / spread_db
    resonant = (peaks_db >= _RESONANCE_DB) & (springs_db[:, -1] <= peaks_db - _RESONANCE_DB)
    best = misfits.argmin()
    return bool(resonant[best] and misfits[best] <= allowed)


def _spread_db(change_db: Samples) -> float:
    return float(np.abs(change_db - median(change_db)).mean())


def _notched(stroke: Stroke, healthy: HealthySound, top_hz: float) -> bool:
    """Tones come, go and move, but only stand up from the spectrum. So dips are measured."""
    band = slice(*np.searchsorted(FINE_HZ, (_LOW_HZ, top_hz)))
    now_db, healthy_db = decibels(fine_density(stroke.accel_g)), decibels(healthy.fine_density)
    now_db, healthy_db = now_db[band], healthy_db[band]

    def notches(level_db: Samples) -> float:
        dips_db = level_db - ndimage.median_filter(level_db, _AROUND_NOTCH, mode="mirror")
        return float(quantile(dips_db, 0.16)) ** 2

    least = _NOTCHED + _NOISE_NOTCHED / stroke.windows
    return notches(now_db - healthy_db) >= least and notches(now_db) - notches(healthy_db) >= least
