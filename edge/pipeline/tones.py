"""A heard leg's speed, checked against the axis's own tones as it was commissioned.

A leg's time gives its speed only if the control holds the program that feedmon expects. The nut,
the motor and the bearings sound tones that follow the screw's true speed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy import ndimage

from edge.pipeline.buffer import ExtractedStroke
from models.diagnosis.baseline import Baseline, HealthySound
from models.features.envelope import decibels
from models.features.fine_spectrum import FINE_HZ, fine_density
from models.physics.cycle import Cycle
from models.stroke import RATE_HZ, WINDOW, Floats, Samples, Stroke, same_speed

# A tone stands this far over the spectrum around it.
_TONE_DB = 6.0
_BAND_HZ = 40, 2000
# A tone is where it should be within so many Hz, and this share of them besides.
_WITHIN_HZ, _WITHIN = 1.0, 0.002
# Nor has its level changed by more than this, as a fault's line that lies there by chance has.
_LEVEL_DB = 6.0
_LEAST_TONES = 4
# True speeds over the timed one, and how far the timed one may be off.
_RATIOS = np.exp(np.arange(-550, 551) * 0.002)
_TIMING = 0.025
# The legs of one cycle come within this time, and what one shows holds for the others.
_CYCLE_S = 300.0


class Tones(NamedTuple):
    hz: Floats
    db: Floats

    @classmethod
    def of(cls, density: Samples, least_db: float = _TONE_DB) -> "Tones":
        db = decibels(density + 1e-20).astype(float)
        tops = (db == ndimage.maximum_filter1d(db, 3)) & (
            db > ndimage.median_filter(db, 21) + least_db
        )
        [at] = np.nonzero(tops & (_BAND_HZ[0] < FINE_HZ) & (_BAND_HZ[1] > FINE_HZ))
        between = (db[at - 1] - db[at + 1]) / (db[at - 1] - 2 * db[at] + db[at + 1] - 1e-9) / 2
        return cls((at + between) * FINE_HZ[1], db[at])

    def where(self, keep: NDArray[np.bool_]) -> "Tones":
        return Tones(self.hz[keep], self.db[keep])


def _near(hz: Floats, others_hz: Floats) -> NDArray[np.bool_]:
    return np.abs(hz[..., None] - others_hz) < _WITHIN_HZ + _WITHIN * others_hz


def speed_ratio(stroke: Stroke, sounds: Sequence[HealthySound]) -> float | None:
    """Its true speed over its timed one: 1 if the tones bear that out, None if they do not tell."""
    sounds = [each for each in sounds if each.direction in (stroke.direction, None)]
    if not sounds:
        return None
    learnt = max(sounds, key=lambda each: each.seconds)
    own = Tones.of(learnt.fine_density)
    # The mains, a pump or a fan keeps its tone at any speed, and at a standstill.
    others = [each for each in sounds if not same_speed(each.rpm, learnt.rpm)]
    for other in others:
        fixed = _near(own.hz, Tones.of(other.fine_density, _TONE_DB / 2).hz)
        own = own.where(np.count_nonzero(fixed, axis=1) == 0)
    heard, at_rest = Tones.of(fine_density(stroke.accel_g), _TONE_DB / 2), _at_rest_db(stroke)
    if at_rest is not None:
        heard = heard.where(heard.db > at_rest[np.rint(heard.hz / FINE_HZ[1]).astype(int)] + 3)
    scales = _RATIOS * stroke.rpm / learnt.rpm
    near = _near(scales[:, None] * own.hz, heard.hz)
    slack_db = _LEVEL_DB + np.abs(20 * np.log10(scales))[:, None, None]
    found = (near & (np.abs(heard.db - own.db[:, None]) < slack_db)).any(axis=2).sum(axis=1)
    timed = np.abs(_RATIOS - 1) <= _TIMING
    if found.max() < max(_LEAST_TONES, len(own.hz) / 2):
        return None
    if found[timed].max() >= found[~timed].max():
        return 1.0
    # Whatever stands where the timed speed puts a tone speaks for that speed.
    doubtful = 2 * near[timed].any(axis=2).sum(axis=1).max() > found.max()
    unmoved = abs(np.median(scales[found == found.max()]) - 1) < _TIMING
    doubtful |= unmoved and not others and at_rest is None
    return None if doubtful else float(np.median(_RATIOS[found == found.max()]))


def _at_rest_db(stroke: Stroke) -> Samples | None:
    if stroke.rest_g is None:
        return None
    rest_g = soxr.resample(stroke.rest_g, stroke.raw_rate_hz, RATE_HZ)
    return decibels(fine_density(rest_g) + 1e-20) if len(rest_g) >= WINDOW else None


class SpeedCheck:
    """Of one axis's heard legs, in their order."""

    def __init__(self, cycle: Cycle | None) -> None:
        self._stroke_mm = cycle.stroke_mm if cycle else 1.0
        self._fits, self._known_s = True, -np.inf

    def fits(self, found: ExtractedStroke, baseline: Baseline | None) -> bool:
        """Whether the control seems to run the program that gave this speed."""
        if baseline is None or found.fault or not found.heard:
            return True
        if (ratio := speed_ratio(found.stroke, baseline.sounds)) is not None:
            self._fits, self._known_s = ratio == 1, found.clock_s
        elif found.clock_s - self._known_s > _CYCLE_S:
            # With no tones, new limits are believed only at a speed that the axis has run at.
            edited = abs((baseline.stroke_mm or self._stroke_mm) / self._stroke_mm - 1) > _TIMING
            rpm = found.stroke.rpm
            self._fits = not edited or any(abs(rpm / s.rpm - 1) < _TIMING for s in baseline.sounds)
            self._known_s = found.clock_s
        return self._fits
