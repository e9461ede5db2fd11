"""The strokes that a summary shows, made small enough to send, and back again."""

from collections.abc import Sequence

import numpy as np

from edge.history.latest import KeptStroke
from edge.messages import Finding
from edge.summary import EnvelopeSpectrum, OpenedStroke
from models.diagnosis.judgement import Profile, Spectrum
from models.stroke import Samples
from models.verdicts import FAULTS

_SPECTRUM_POINTS, _PROFILE_POINTS = 600, 150


def example_of(strokes: Sequence[KeptStroke], finding: Finding | None) -> KeptStroke | None:
    """The newest that shows the finding, which may be in one direction only, or else the newest."""
    faulty = [each for each in strokes if each.message.verdict in FAULTS]
    if not finding:
        return next(
            reversed([e for e in strokes[-2:] if e.message.verdict in FAULTS] or strokes), None
        )
    named = [each for each in faulty if each.message.component == finding.component]
    same = [each for each in named if each.message.verdict == finding.verdict]
    return next(reversed(same or named or faulty or strokes), None)


def opened(kept: KeptStroke) -> OpenedStroke:
    found = OpenedStroke(stroke=kept.message)
    if (spectrum := kept.spectrum) and len(spectrum.orders) > 1:
        step = -(-len(spectrum.orders) // _SPECTRUM_POINTS)
        orders, healthy_db = _pooled(spectrum.orders, step).mean(axis=1), spectrum.baseline_db
        found.spectrum = EnvelopeSpectrum(
            orders=(round(float(orders[0]), 4), round(float(orders[-1]), 4)),
            band_hz=spectrum.band_hz,
            now_db=_peaks_db(spectrum.now_db, step),
            baseline_db=None if healthy_db is None else _peaks_db(healthy_db, step),
        )
    if (profile := kept.profile) and (heard := np.isfinite(profile.level_db)).any():
        step = -(-int(heard.sum()) // _PROFILE_POINTS)
        centres_mm = _pooled(profile.centres_mm[heard], step).mean(axis=1).round(1).tolist()
        found.profile = list(zip(centres_mm, _peaks_db(profile.level_db[heard], step), strict=True))
    return found


def kept_of(sent: OpenedStroke) -> KeptStroke:
    spectrum = profile = None
    if small := sent.spectrum:
        orders = np.linspace(*small.orders, len(small.now_db), dtype=np.float32)
        healthy_db = np.array(small.baseline_db, np.float32) if small.baseline_db else None
        spectrum = Spectrum(orders, np.array(small.now_db, np.float32), healthy_db, small.band_hz)
    if sent.profile:
        profile = Profile(*np.array(sent.profile, np.float32).T)
    return KeptStroke(sent.stroke.time.timestamp(), sent.stroke, spectrum, profile)


def _pooled(values: Samples, step: int) -> np.ndarray:
    return values[: len(values) // step * step].astype(float).reshape(-1, step)


def _peaks_db(levels_db: Samples, step: int) -> list[float]:
    """The highest of each few, so that no line is lost."""
    peaks: list[float] = (
        np.nan_to_num(_pooled(levels_db, step)).max(axis=1).clip(-9, 200).round().tolist()
    )
    return peaks
