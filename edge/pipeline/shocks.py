"""Crashes: single blows far harder than anything else that the machine does."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from drivers.block import Track
from edge.pipeline.crackle import is_spike
from edge.pipeline.results import MoveSamples
from edge.pipeline.sensor import IMPOSSIBLE_G

# A blow is looked at once this many frames have followed it, beside so many from before.
_AFTER, _BEFORE = 3, 10
# A wrecked bearing or a heavy cut is no crash, so it must top any lasting peak by this much.
# That is forgotten by this factor in each frame: by half in ten minutes.
_OVER_USUAL, _FADING = 3.0, 0.5 ** (1 / 6000)
# A sensor of a small range clips first. Under this, clipping may be a hard reversal.
_LEAST_CLIPPED_G = 9.0
# What rebounds in this many frames belongs to the same crash.
_ONE_CRASH = 20


@dataclass(frozen=True)
class Shock:
    peak_g: float
    position_mm: float | None
    samples: MoveSamples


class ShockCheck:
    """For one unbroken stretch of signal."""

    def __init__(self, shock_g: float, rate_hz: float) -> None:
        self._shock_g, self._rate_hz = shock_g, rate_hz
        self._frames: deque[tuple[Track, float]] = deque(maxlen=_BEFORE + 1 + _AFTER)
        self._wait = 0
        # The peak that whole seconds have had lately.
        self._usual_g = 0.0

    def push(self, frame: Track, peak_g: float) -> Shock | None:
        """`peak_g` is the frame's furthest sample from its mean."""
        self._frames.append((frame, peak_g))
        self._wait -= 1
        self._usual_g *= _FADING
        if peak_g > self._shock_g / _OVER_USUAL and len(self._frames) > _BEFORE:
            lasting_g = np.median(np.nan_to_num([each for _, each in self._frames]))
            self._usual_g = max(self._usual_g, float(lasting_g))
        return self._look(len(self._frames) - 1 - _AFTER)

    def finish(self) -> Shock | None:
        """A crash may well take the cable with it."""
        return next(filter(None, (self._look(len(self._frames) - n) for n in (3, 2, 1))), None)

    def _look(self, at: int) -> Shock | None:
        if at < 0 or self._wait > 0:
            return None
        frame, peak_g = self._frames[at]
        clips_g = max(0.95 * (frame.range_g or math.inf), _LEAST_CLIPPED_G)
        if not min(self._shock_g, clips_g) <= peak_g < IMPOSSIBLE_G:
            return None
        frames, peaks_g = zip(*self._frames, strict=True)
        whole = Track.join(frames)
        goes_on = sum(each > peak_g / 2 for each in peaks_g[at + 1 :]) == _AFTER
        usual_g = max(self._usual_g, np.median([0, *np.nan_to_num(peaks_g)]))
        if at < _BEFORE:
            # Too little has been heard to say what lasts, so any earlier blow counts.
            usual_g = max([usual_g, *np.nan_to_num(peaks_g[: max(0, at - 1)])])
        if whole.settling or goes_on or peak_g < _OVER_USUAL * usual_g:
            return None
        swing = np.abs(np.nan_to_num(whole.accel_g - np.nanmedian(frames[0].accel_g)))
        first = sum(len(each.accel_g) for each in frames[:at])
        hard = np.count_nonzero(swing[first:] > peak_g / 4) / self._rate_hz
        # One sample is an electrical spike, and a pulled cable stays at the rail for long.
        if not 2 / self._rate_hz < hard < 0.15:
            return None
        blow = first + int(swing[first:].argmax())
        # A converter's filter spreads such a spike over several samples.
        if is_spike(np.nan_to_num(whole.accel_g), blow, self._rate_hz):
            return None
        self._wait = _ONE_CRASH
        at_mm = math.nan if whole.position_mm is None else float(whole.position_mm[blow])
        samples = MoveSamples(whole, self._rate_hz, slice(first, len(swing)))
        return Shock(float(swing[blow]), at_mm if math.isfinite(at_mm) else None, samples)
