"""How large one fault's own impacts are, in g.

Steady noise adds nothing to the lines of the squared envelope, and nothing to the contrast between
one place and the rest. So twice the amplitude gives twice the size, however faint the fault is.
The detector's envelopes will not do for this: they are whitened, and their depth saturates.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from models.diagnosis.baseline import Baseline
from models.features.envelope import BANDS_HZ
from models.features.fourier import fast_length, row_means, shifted_down
from models.impact_size import Size
from models.ranks import median
from models.stroke import PROFILE_BIN_MM, Samples, Stroke
from models.thresholds import SAME_PLACE_MM

# Impacts this far under the rest of the vibration are plain in a single stroke.
_PLAIN_DB = -8.5
# A place is plain once it is this much louder than the rest of the travel.
_PLAIN_PLACE_DB = 8.0
# Slip smears a line over this share of its order, and a short stroke over this many bins.
_SMEAR, _SMEAR_BINS = 0.012, 1.5
_HARMONICS = (1, 2, 3)
# Noise alone is seldom so many deviations high.
_DEVIATIONS = 4.5
# Of the sample rate; anti-alias filters take the rest.
_USABLE = 0.48


class ImpactMeter:
    """It costs nothing until it is asked, which on a healthy axis it never is."""

    def __init__(self, stroke: Stroke, baseline: Baseline | None) -> None:
        self._stroke, self._baseline = stroke, baseline
        top_hz = _USABLE * stroke.raw_rate_hz
        # The first band is the whole of the next three.
        self._bands_hz = [
            (low, min(high, top_hz)) for low, high in BANDS_HZ[1:] if (low + high) / 2 < top_hz
        ]

    def size(self, order: float | None, span_mm: tuple[float, float] | None) -> Size | None:
        """Of the impacts at that order, or else at that place, or else of all that is new."""
        if not self._bands_hz:
            return None
        if order:
            return self._of_lines(order)
        return self._of_place(span_mm) if span_mm else self._of_level()

    @cached_property
    def _power(self) -> Samples:
        """[band, even step of the screw's angle], in g²."""
        stroke, count = self._stroke, len(self._stroke.raw_g)
        size = fft.next_fast_len(count, real=True)
        bin_hz = stroke.raw_rate_hz / size
        spectrum = fft.rfft(stroke.raw_g - stroke.raw_g.mean(), size)
        bands = [spectrum[int(low / bin_hz) : int(high / bin_hz)] for low, high in self._bands_hz]
        length = fast_length(max(map(len, bands)))
        shifted = shifted_down(bands, length)
        power = np.square(np.abs(fft.ifft(shifted, norm="forward", overwrite_x=True)))
        # As many steps as transform fast, since the lines are taken with no padding.
        last = length * count // size - 1
        times_s = stroke.time_at(np.linspace(0, stroke.angle[-1], fast_length(last)))
        picks = np.rint(times_s * (last / stroke.seconds)).astype(np.intp)
        return np.asarray(power.take(picks, axis=1) * np.float32(2 / size**2))

    @cached_property
    def _lines(self) -> NDArray[np.complex64]:
        """[band, strikes in the stroke]. Short impacts draw lines as high as their mean power."""
        steps = self._power.shape[1]
        centred = self._power - row_means(self._power)
        return np.asarray(fft.rfft(centred) / steps)

    @cached_property
    def _healthy(self) -> Samples | None:
        """[band], in g²."""
        if not (self._baseline and (healthy := self._baseline.expected(self._stroke))):
            return None
        each = zip(self._bands_hz, healthy.total_db[1:], strict=False)
        return np.array([(high - low) * 10 ** (db / 10) for (low, high), db in each], np.float32)

    def _of_lines(self, order: float) -> Size | None:
        strikes, bins = order * self._stroke.turns, self._lines.shape[1]
        lines = [self._line(n * strikes) for n in _HARMONICS if n * strikes < 0.7 * bins]
        if not lines:
            return None
        own = _power_of(*(np.hstack(each) for each in zip(*lines, strict=True)))
        if self._healthy is None:
            # The quiet between the impacts stands for the healthy vibration.
            whole = float(self._power.mean(axis=1).sum())
            quiet = float(median(self._power).sum()) / math.log(2)
            rest = max(min(whole - own, quiet), whole / 1000)
        else:
            rest = float(self._healthy.sum())
        return Size("lines", math.sqrt(own), _decibels(own / rest) - _PLAIN_DB)

    def _line(self, strikes: float) -> tuple[NDArray[np.complex64], Samples]:
        """[band, bin]: the line, and the noise's power there."""
        off = np.abs(np.arange(min(self._lines.shape[1], int(1.4 * strikes) + 20)) - strikes)
        lines = self._lines[:, : len(off)]
        around = np.abs(lines[:, off <= max(0.3 * strikes, 16)]) ** 2
        line = lines[:, off <= max(_SMEAR * strikes, _SMEAR_BINS)]
        # Noise power in a bin is exponential, and its median is ln 2 of its mean.
        floor = median(around)[:, None] / math.log(2)
        return line, np.broadcast_to(floor, line.shape)

    def _of_place(self, span_mm: tuple[float, float]) -> Size | None:
        if (position_mm := self._stroke.position_mm) is None:
            return None
        steps = self._power.shape[1]
        at_mm = np.linspace(position_mm[0], position_mm[-1], steps)
        near = (at_mm >= span_mm[0] - SAME_PLACE_MM) & (at_mm <= span_mm[1] + SAME_PLACE_MM)
        width = max(1, round(steps * PROFILE_BIN_MM / abs(at_mm[-1] - at_mm[0])))
        if min(near.sum(), (~near).sum()) < 2 * width:
            return None
        usual = self._power[:, ~near].mean(axis=1)
        sums = np.cumsum(self._power[:, near], axis=1, dtype=float)
        own = ((sums[:, width:] - sums[:, :-width]).max(axis=1) / width - usual).clip(min=0)
        over_db = _decibels(float((own / usual).max())) - _PLAIN_PLACE_DB
        return Size("place", math.sqrt(own.sum()), over_db)

    def _of_level(self) -> Size | None:
        """In the band that has risen most. A rise of under 3 dB may be only the temperature."""
        if (healthy := self._healthy) is None or not len(healthy):
            return None
        # A band that was all but silent rises many times over for very little.
        plain = healthy.clip(min=healthy.sum() * 10 ** (_PLAIN_DB / 10))
        over = ((self._power.mean(axis=1)[: len(healthy)] - healthy) / plain).clip(min=1)
        band = over.argmax() if over.max() > 1 else plain.argmin()
        return Size("level", math.sqrt(over[band] * plain[band]), _decibels(over[band]))


def _power_of(lines: NDArray[np.complex64], floor: Samples) -> float:
    """Of the impacts in all bands together, or 0 if no band shows them.

    They strike every band at once. So the clearest band's lines are a pattern by which the others
    are measured, also where those would not show by themselves.
    """
    lines, noise = lines.astype(complex), floor.astype(float) + 1e-60
    over = (np.abs(lines) ** 2 - noise).sum(axis=1)
    clearness = over / np.sqrt((noise**2).sum(axis=1))
    if clearness[best := clearness.argmax()] < _DEVIATIONS:
        return 0.0
    height = math.sqrt(over[best])
    heights = (lines @ lines[best].conj()).real / height
    heights[best] = height
    errors = np.sqrt(noise @ np.abs(lines[best]) ** 2 / 2) / height
    # A loud band's noise must not outweigh a quiet band's fault.
    counted = (errors < height / 2) | (heights > _DEVIATIONS * errors)
    # The lines fade with the harmonic, so together they have about twice the first's power.
    return max(height, float(heights[counted].sum())) / math.sqrt(2)


def _decibels(ratio: float) -> float:
    return 10 * math.log10(ratio + 1e-12)
