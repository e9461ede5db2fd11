"""A stroke's envelope in several bands. Impacts ring a resonance, and nobody knows which one.

The spectrum is flattened first, so that a quiet resonance counts as much as a loud one.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from models.features.fourier import fade_ends, row_means, shifted_down
from models.ranks import median
from models.stroke import Floats, Samples, Stroke

BIN_HZ = 20.0
_SMOOTH_BINS = 15
# An early fault can repeat so exactly that it is itself a row of low tones. Those must survive.
_TONE_LIMIT = 6.0
# Far below the loudest band there is only rounding noise, which is not worth raising.
_RANGE = 1e-8


def broadband(density: Samples) -> Samples:
    """The spectral density without its tones."""
    smooth: Samples = ndimage.median_filter(density, _SMOOTH_BINS, mode="nearest")
    return smooth + np.float32(_RANGE * density.max() + 1e-20)


def whitening(density: Samples, smooth: Samples, reference: Samples) -> Samples:
    """Gains that flatten `reference` and hold down the tones. `smooth` is `broadband(density)`."""
    tones = np.maximum(1, density / (_TONE_LIMIT * smooth))
    return (1 / np.sqrt(reference * tones)).astype(np.float32)


# The whole band comes first and the rest rise, so a slower device has a prefix of this list.
BANDS_HZ = (
    *((400, 4800), (400, 1400), (1200, 2800), (2800, 4800)),
    *((4800, 9200), (9200, 13600), (13600, 18800), (18800, 24000)),
)
# Lines are sought in three more, which have no level of their own. The first keeps only the phase,
# which is the hardest whitening there is. The others fit a resonance on the border of two bands.
FINER_HZ = ((400, 4800), (2000, 3600), (3600, 4800))
LINE_BANDS_HZ = (*FINER_HZ, *BANDS_HZ)
_USABLE = 0.48  # of the sample rate; anti-alias filters take the rest
_FADE_S = 0.004
# Times the mean envelope, which noise seldom tops.
_MOST_AT_ENDS = 2.0
_SLICE_S = 0.2


@dataclass(frozen=True)
class Envelopes:
    # [band of LINE_BANDS_HZ, time], of the whitened signal, over the whole stroke.
    for_lines: Samples
    # [band], mean spectral density in g²/Hz: all of it, and with tones left out.
    density: Samples
    broadband_density: Samples
    # The plain power spectrum, where the shaft's own tones are.
    power: Samples
    bin_hz: float

    @property
    def amplitude(self) -> Samples:
        """[band, time]"""
        return self.for_lines[len(FINER_HZ) :]


def demodulate(stroke: Stroke) -> Envelopes:
    rate_hz, count = stroke.raw_rate_hz, len(stroke.raw_g)
    size = fft.next_fast_len(count, real=True)
    bin_hz = rate_hz / size
    # The transform joins the two ends, and a step there would read as an impact.
    spectrum = fft.rfft(
        fade_ends(stroke.raw_g - stroke.raw_g.mean(), round(_FADE_S * rate_hz)), size
    )
    top_hz = min(_USABLE * rate_hz, BANDS_HZ[-1][1])
    bands = [(low, high) for low, high in BANDS_HZ if (low + high) / 2 < top_hz]
    finer = [(low, high) if (low + high) / 2 < top_hz else (0, 0) for low, high in FINER_HZ]

    group = max(1, round(BIN_HZ / bin_hz))
    spectrum = spectrum[: min(len(spectrum) // group, int(top_hz / bin_hz) // group + 1) * group]
    power = spectrum.real**2 + spectrum.imag**2
    density = row_means(power.reshape(-1, group))[:, 0] * (2 / (rate_hz * count))
    smooth = broadband(density)
    white = spectrum * np.repeat(whitening(density, smooth, smooth), group)

    widest_hz = max(high - low for low, high in [BANDS_HZ[0], *bands])
    in_bands = [slice(*(int(min(hz, top_hz) / bin_hz) for hz in band)) for band in finer + bands]
    length = fft.next_fast_len(int(widest_hz / bin_hz) + 2)
    shifted = shifted_down([white[band] for band in in_bands], length)
    shifted[0] *= 1 / (np.abs(shifted[0]) + np.float32(1e-20))
    amplitude = np.abs(fft.ifft(shifted, overwrite_x=True)[:, : length * count // size])
    # In a band that a filter has emptied, even the faded ends ring like impacts.
    end = min(round(2 * _FADE_S * length * bin_hz), amplitude.shape[1] // 4)
    most = _MOST_AT_ENDS * row_means(amplitude[:, end:-end])
    for ends in (amplitude[:, :end], amplitude[:, -end:]):
        np.minimum(ends, most, out=ends)
    amplitude *= 1 / (row_means(amplitude) + np.float32(1e-30))
    amplitude += np.float32(1e-6)
    groups = [slice(band.start // group, band.stop // group) for band in in_bands[len(finer) :]]
    return Envelopes(
        for_lines=amplitude,
        density=np.array([density[band].mean() + 1e-30 for band in groups], np.float32),
        broadband_density=np.array([smooth[band].mean() for band in groups], np.float32),
        power=power,
        bin_hz=bin_hz,
    )


@dataclass(frozen=True)
class Levels:
    """In dB, one for each band."""

    total: Samples
    # What lasts through the stroke: no tones, and no stray knock.
    lasting: Samples
    # How much impacts add to the noise between them; 0 for plain noise.
    impacts: Samples


def measure_levels(envelopes: Envelopes, stroke: Stroke) -> Levels:
    # A slice holds a whole turn, so that impacts once a turn count as lasting.
    slices = max(3, int(stroke.seconds / max(_SLICE_S, 60 / stroke.rpm)))
    amplitude = envelopes.amplitude
    sliced = amplitude[:, : amplitude.shape[1] // slices * slices].reshape(
        len(amplitude), slices, -1
    )
    power = np.einsum("bst,bst->bs", sliced, sliced) / sliced.shape[2]
    mean = np.einsum("bst->bs", sliced) / sliced.shape[2]
    # Noise has a Rayleigh envelope, whose mean square is 4/π of its squared mean.
    impacts = median(power / mean**2) * np.pi / 4
    lasting = envelopes.broadband_density * median(power) / power.mean(axis=1)
    return Levels(decibels(envelopes.density), decibels(lasting), decibels(impacts))


def decibels(power: Samples | Floats) -> Samples:
    return np.asarray(10 * np.log10(power + 1e-30), np.float32)
