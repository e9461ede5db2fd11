"""Vibration along the travel. A bearing is heard everywhere; a pit in the screw, at one place."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from models.features.envelope import Envelopes, decibels
from models.ranks import median
from models.stroke import PROFILE_BIN_MM, RATE_HZ, LoudPlace, Samples, Stroke, Travel
from models.thresholds import PLACE_DB, PLACE_SHARE, PLACE_SPREADS

_RINGING_S = 0.15
_LOUDER = 2.0


@dataclass(frozen=True)
class TravelProfile:
    """Levels in consecutive bins of travel, over the stroke's own median."""

    first_bin: int
    # [band, bin]
    level_db: Samples

    @property
    def bins(self) -> NDArray[np.intp]:
        return self.first_bin + np.arange(self.level_db.shape[1])

    @property
    def centres_mm(self) -> Samples:
        return ((self.bins + 0.5) * PROFILE_BIN_MM).astype(np.float32)

    @property
    def travel(self) -> Travel:
        low_mm = (self.first_bin + 0.5) * PROFILE_BIN_MM
        return Travel(low_mm, low_mm + (self.level_db.shape[1] - 1) * PROFILE_BIN_MM)

    def at(self, bins: NDArray[np.intp], fill: float) -> Samples:
        inside = (bins >= self.first_bin) & (bins <= self.bins[-1])
        level_db = np.full((len(self.level_db), len(bins)), fill, np.float32)
        level_db[:, inside] = self.level_db[:, bins[inside] - self.first_bin]
        return level_db

    def allowance_db(self, bins: NDArray[np.intp]) -> Samples:
        """How much louder than the rest of a move the healthy axis is in these bins."""
        around = [self.at(bins + step, 0) for step in (-1, 0, 1)]
        return np.asarray(np.max(around, axis=0).clip(min=0))


def _bin_of_each(envelopes: Envelopes, position_mm: NDArray[np.float64]) -> NDArray[np.intp]:
    count = envelopes.amplitude.shape[1]
    picks = np.arange(count) * len(position_mm) // count
    return np.asarray(np.floor(position_mm[picks] / PROFILE_BIN_MM), np.intp)


def measure_profile(envelopes: Envelopes, stroke: Stroke) -> TravelProfile | None:
    if stroke.position_mm is None:
        return None
    bins = _bin_of_each(envelopes, stroke.position_mm)
    first = int(bins.min())
    bins -= first
    # Summing over one turn evens out the bearing's own impacts.
    lead_mm = abs(stroke.position_mm[-1] - stroke.position_mm[0]) / stroke.seconds * 60 / stroke.rpm
    turn = int(lead_mm / PROFILE_BIN_MM + 0.5) | 1
    starts = np.append(0, np.flatnonzero(bins[1:] != bins[:-1]) + 1)
    runs = (
        np.diff(starts, append=len(bins)),
        *np.add.reduceat(envelopes.amplitude**2, starts, axis=1),
    )
    sums = np.array([np.bincount(bins[starts], row) for row in runs])
    sums = ndimage.uniform_filter1d(sums, turn, mode="constant")
    level_db = decibels(np.maximum(sums[1:], 0) / np.maximum(sums[0], 1e-9))
    return TravelProfile(first, level_db - median(level_db)[:, None])


def find_loud_places(
    envelopes: Envelopes, stroke: Stroke, profile: TravelProfile
) -> list[LoudPlace]:
    """Those that are louder than the rest of the stroke, worst first."""
    level_db = profile.level_db
    spread = 1.5 * median(np.abs(level_db))[:, None]
    excess = level_db - np.maximum(PLACE_DB, PLACE_SPREADS * spread)
    loud = excess.max(axis=0) > 0
    if not 0 < loud.mean() <= PLACE_SHARE:
        return []
    assert stroke.position_mm is not None
    found, bin_of_each = [], _bin_of_each(envelopes, stroke.position_mm)
    for (run,) in ndimage.find_objects(ndimage.label(ndimage.binary_dilation(loud))[0]):
        band = int(excess[:, run].max(axis=1).argmax())
        weights = (10 ** (level_db[band, run] / 10) - 1).clip(min=0)
        centre_mm = float(np.average(profile.centres_mm[run], weights=weights))
        bins = range(profile.first_bin + run.start, profile.first_bin + run.stop)
        if _is_filter_ringing(bins, stroke):
            continue
        power = envelopes.amplitude[band] ** 2
        inside = power[np.isin(bin_of_each, bins)] - power[~np.isin(bin_of_each, bins)].mean()
        a_turn = len(inside) * len(profile.bins) / len(bins) / stroke.turns
        shape = _lasts(inside) / a_turn, _impact_order(inside, a_turn)
        place = LoudPlace(centre_mm, bins, band, float(excess[band, run].max()), *shape)
        found.append((weights.sum(), place))
    return [place for _, place in sorted(found, key=lambda pair: -pair[0])]


def louder_now(places: list[LoudPlace], healthy: TravelProfile | None) -> list[LoudPlace]:
    """Those that are also louder than they used to be."""

    def known_db(place: LoudPlace) -> float:
        rows = healthy.allowance_db(np.array(place.bins)) if healthy else np.zeros((1, 1))
        # A faster device has bands that the baseline lacks.
        return float(rows[place.band].max() if place.band < len(rows) else rows.max())

    return [place for place in places if place.excess_db > known_db(place)]


def _is_filter_ringing(bins: range, stroke: Stroke) -> bool:
    """Holding down strong tones rings at a stroke's two ends, where the plain signal is level."""
    assert stroke.position_mm is not None
    inside = np.isin(np.floor(stroke.position_mm[1:] / PROFILE_BIN_MM), bins)
    ringing = round(_RINGING_S * RATE_HZ)
    if inside.all() or not (inside[:ringing].any() or inside[-ringing:].any()):
        return False
    power = np.square(np.diff(stroke.accel_g))
    return bool(power[inside].mean() < _LOUDER * power[~inside].mean())


def _lasts(power: Samples) -> int:
    """The samples that the middle two thirds of the energy take."""
    energy = np.maximum.accumulate(power.cumsum())
    first, last = np.searchsorted(energy, np.array([1, 5]) / 6 * energy[-1])
    return int(last - first)


def _impact_order(power: Samples, a_turn: float) -> float | None:
    """The steady rate of the impacts within a loud place, in strikes a turn, if they have one."""
    # Without the rise and fall of the place itself.
    swing = power - ndimage.uniform_filter1d(power, max(2, round(a_turn / 2)))
    likeness = fft.irfft(np.abs(fft.rfft(swing, 2 * len(swing))) ** 2)
    first, last = round(a_turn / 25), min(round(a_turn / 2), len(swing) // 3)
    if not 0 < first < last:
        return None
    # Before its first dip an impact is only like itself.
    lags = np.where(np.minimum.accumulate(likeness[:last]) < 0, likeness[:last], 0)[first:]
    best = lags.max()
    return (
        a_turn / (first + int((lags > 0.8 * best).argmax())) if best > 0.3 * likeness[0] else None
    )


def without_places(envelopes: Envelopes, stroke: Stroke, places: list[LoudPlace]) -> Envelopes:
    """Balls drumming over a pit must not be read as a bearing's line."""
    if not places or stroke.position_mm is None:
        return envelopes
    bins = _bin_of_each(envelopes, stroke.position_mm)
    inside = np.isin(bins, [index for place in places for index in place.bins])
    rest = envelopes.for_lines[:, ~inside].mean(axis=1, keepdims=True)
    return replace(envelopes, for_lines=np.where(inside, rest, envelopes.for_lines))
