"""One rapid, measured as it ends, so that little is left to do when its pool is full."""

from dataclasses import astuple, replace

import numpy as np
from scipy import fft, ndimage

from models.features.envelope import demodulate, measure_levels
from models.features.order_spectrum import AngleEnvelope
from models.features.travel_profile import find_loud_places, measure_profile, without_places
from models.stroke import RapidMeasures, Samples, Stroke

# A tone is this many times the power around it, over so many bins.
_TONE, _AROUND = 8.0, 31


class RapidEnvelope(AngleEnvelope):
    """Of a short move, taken with its ramps."""

    # Its lines are wide, and their skirts must not reach the next part's order.
    FADE_PARTS = 4
    # On a ramp the impacts sink into the noise of whatever else is running.
    HEARD_FROM = 0.8

    @staticmethod
    def _usual(amplitude: Samples, move: Stroke) -> Samples:
        # The level follows the speed. A mean over whole turns leaves the shaft's lines alone.
        two_turns = round(2 * amplitude.shape[1] / move.turns)
        return np.asarray(ndimage.uniform_filter1d(amplitude, two_turns))


def measure_rapid(move: Stroke) -> RapidMeasures:
    envelopes = demodulate(_without_shaft_tones(move))
    profile = measure_profile(envelopes, move)
    places = find_loud_places(envelopes, move, profile) if profile else []
    envelope = RapidEnvelope.of(without_places(envelopes, move, places), move)
    levels_db = np.array(astuple(measure_levels(envelopes, move)))
    return RapidMeasures(envelope.depth, *envelope.spectrum(), levels_db, places)


def _without_shaft_tones(move: Stroke) -> Stroke:
    """On a ramp they sweep, so whitening misses them, and their beats would read as impacts."""
    count = len(move.raw_g)
    size = fft.next_fast_len(count, real=True)
    times, angle = np.linspace(0, count - 1, len(move.angle)), move.angle * (size - 1) / move.turns
    by_angle = _read_at(move.raw_g - move.raw_g.mean(), np.interp(np.arange(size), angle, times))
    spectrum = fft.rfft(by_angle)
    power = spectrum.real**2 + spectrum.imag**2 + 1e-30
    around = ndimage.median_filter(power, _AROUND, mode="reflect")
    spectrum *= (power > _TONE * around) * (1 - np.sqrt(around / power))
    tones = _read_at(fft.irfft(spectrum, size), np.interp(np.arange(count), times, angle))
    return replace(move, raw_g=move.raw_g - tones)


def _read_at(samples: Samples, places: np.ndarray) -> Samples:
    read: Samples = ndimage.map_coordinates(samples, [places], order=3, mode="nearest")
    return read
