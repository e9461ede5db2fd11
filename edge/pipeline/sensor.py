"""Checks of the raw samples, a frame at a time, and the axis's status that follows from them."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from operator import eq
from typing import NamedTuple

import numpy as np

from drivers.block import Track
from edge.messages import Status
from edge.pipeline.crackle import REACH, has_spike
from edge.pipeline.frames import BINS, FRAME_S
from models import reasons
from models.reasons import Reason
from models.stroke import Samples

# RMS levels. No sensor and converter together are as silent as DEAD_G. An open input shows the
# converter's own noise, under QUIET_G, but so does a machine that is switched off.
DEAD_G = 3e-5
QUIET_G = 1e-3
QUIET_SHARE_OF_RANGE = 2e-5
IMPOSSIBLE_G = 1e6
# A wrecked bearing may touch the rails now and then, and must still be judged.
CLIPPED_SHARE = 0.005
DRIFT_G = 0.5
DRIFT_FRAMES = 5
# Flaws are counted over this many frames, and as many good ones in a row end a fault.
MEMORY_FRAMES = 20
# A cable crackles at random, so its spikes are counted over far more frames.
CRACKLE_SPIKES, CRACKLE_FRAMES = 3, 300


@dataclass(frozen=True)
class Flaw:
    reason: Reason
    # How many flawed frames within the memory make it a sensor fault. None: it never is one.
    patience: int | None


NOT_FINITE = Flaw(reasons.NOT_FINITE, 1)
FLAT = Flaw(reasons.FLAT, 12)
SILENT = Flaw(reasons.SILENT, 5)
STUCK = Flaw(reasons.STUCK, 12)
CLIPPED = Flaw(reasons.CLIPPED, 12)
DRIFTING = Flaw(reasons.DRIFTING, 10)
# One spike spoils its stroke. `Crackle` says when they are a fault.
CRACKLING = Flaw(reasons.CRACKLING, None)
STARTING = Flaw(reasons.STARTING, None)
# With no position, nothing says whether the machine runs.
TOO_QUIET = Flaw(reasons.NO_VIBRATION, None)


class Level(NamedTuple):
    flaw: Flaw | None
    mean_g: float = math.nan
    rms_g: float = math.nan
    peak_g: float = math.nan


def inspect(accel_g: Samples, range_g: float | None, bin_size: int) -> Level:
    """What these samples show by themselves."""
    starts = np.arange(0, len(accel_g), bin_size)
    highs = np.maximum.reduceat(accel_g, starts).tolist()
    lows = np.minimum.reduceat(accel_g, starts).tolist()
    # A sum keeps a NaN, which max() and min() may drop.
    if not sum(highs) - sum(lows) + abs(highs[0]) < IMPOSSIBLE_G:
        return Level(NOT_FINITE)
    if len(starts) < 3:
        return Level(None)  # The last few samples before a gap.
    mean = float(np.add.reduce(accel_g)) / len(accel_g)
    centred = accel_g - mean
    rms = math.sqrt(float(centred.dot(centred)) / len(accel_g))
    high, low = max(highs), min(lows)
    flaw = None
    if range_g and abs(mean) > 0.99 * range_g:
        flaw = CLIPPED
    elif rms < DEAD_G:
        flaw = FLAT if abs(mean) < QUIET_G else STUCK
    elif _is_clipped(accel_g, high, low, range_g):
        flaw = CLIPPED
    elif rms > 10 * QUIET_G and sum(map(eq, highs, lows)) > 1:
        flaw = STUCK
    return Level(flaw, mean, rms, max(high - mean, mean - low))


def _is_clipped(accel_g: Samples, high: float, low: float, range_g: float | None) -> bool:
    enough = max(6, CLIPPED_SHARE * len(accel_g))
    if range_g and max(high, -low) > 0.99 * range_g:
        return bool(np.count_nonzero(np.abs(accel_g) > 0.99 * range_g) >= enough)
    if np.count_nonzero(accel_g == high) + np.count_nonzero(accel_g == low) < enough:
        return False
    # Coarse steps also repeat their extremes, but less often than the values next to them.
    _, counts = np.unique(accel_g, return_counts=True)
    if len(counts) <= 8 and high - low < 0.05:
        return False
    piles = [int(side[0]) for side in (counts, counts[::-1]) if side[0] > side[1:-1][:3].sum()]
    return sum(piles) >= enough


def flaw_in(
    stroke_g: Samples, flaws: list[Flaw | None], range_g: float | None, bin_size: int
) -> Flaw | None:
    """The first flaw of a stroke, from those of the frames that it overlaps.

    The outermost frames reach into the margins, where a shock may clip and must change nothing.
    """
    size = BINS * bin_size
    first, *inner, last = flaws if len(flaws) > 1 else flaws * 2
    if first in (CLIPPED, NOT_FINITE, STUCK):
        first = inspect(stroke_g[:size], range_g, bin_size).flaw
    if last in (CLIPPED, NOT_FINITE, STUCK):
        last = inspect(stroke_g[-size:], range_g, bin_size).flaw
    return next(filter(None, (first, *inner, last)), None)


class Crackle:
    """Raised by several spikes, until CRACKLE_FRAMES have passed without one."""

    def __init__(self) -> None:
        self.raised = False
        self._frames = 0
        # Of each recent spike: its frame, and whether the axis stood still.
        self._spikes: deque[tuple[int, bool]] = deque(maxlen=CRACKLE_SPIKES)
        self._tail_g = np.zeros(0, np.float32)

    def check(self, accel_g: Samples, rate_hz: float, still: bool) -> bool:
        """Whether the frame is spoilt. While it crackles all are, by spikes too small to tell."""
        joined_g, self._tail_g = np.concatenate((self._tail_g, accel_g)), accel_g[-2 * REACH :]
        spike, spikes = has_spike(joined_g, rate_hz), self._spikes
        # A cable that crackles only as it bends is silent at rest.
        self._frames += not still or any(at_rest for _, at_rest in spikes)
        if spike:
            spikes.append((self._frames, still))
            lately = len(spikes) == CRACKLE_SPIKES and self._frames - spikes[0][0] < CRACKLE_FRAMES
            self.raised |= lately
        elif spikes and self._frames - spikes[-1][0] >= CRACKLE_FRAMES:
            self.raised = False
            spikes.clear()
        return spike or self.raised

    def gap(self) -> None:
        self._tail_g = self._tail_g[:0]


class SensorCheck:
    """`fault` is raised by flaws that last, so that one knock does not reach the MES."""

    def __init__(self) -> None:
        self._fault: Flaw | None = None
        self._crackle = Crackle()
        # Of the last frame that was checked.
        self.rms_g = self.peak_g = math.nan
        self._raised_moving = False
        self._flawed: deque[bool] = deque(maxlen=MEMORY_FRAMES)
        self._means: deque[float] = deque(maxlen=DRIFT_FRAMES + 1)

    @property
    def fault(self) -> Flaw | None:
        return self._fault or (CRACKLING if self._crackle.raised else None)

    def check(self, frame: Track, bin_size: int, moving: bool | None) -> Flaw | None:
        """The frame's flaw. `moving` is None where the source has no position."""
        if frame.settling:
            return STARTING
        level = inspect(frame.accel_g, frame.range_g, bin_size)
        # Spikes that come close together would pass for a shock.
        self.peak_g = math.nan if self._crackle.raised else level.peak_g
        self.rms_g = level.rms_g
        self._means.append(level.mean_g)
        flaw = level.flaw or (DRIFTING if self._drifts(level.rms_g) else None)
        quiet = level.rms_g < max(QUIET_G, QUIET_SHARE_OF_RANGE * (frame.range_g or 0))
        if quiet and moving and flaw in (None, FLAT):
            flaw = SILENT
        if flaw or not self._proves_nothing(quiet, moving):
            self._count(flaw, bool(moving))
        if flaw:
            self._crackle.gap()
        elif self._crackle.check(frame.accel_g, bin_size * BINS / FRAME_S, moving is False):
            flaw = CRACKLING
        return flaw or (TOO_QUIET if quiet and moving is None else None)

    def gap(self) -> None:
        self._means.clear()
        self._crackle.gap()

    def _drifts(self, rms_g: float) -> bool:
        """A bias moves one way for long. An offset, or the axis's own ramp, does not."""
        change = self._means[-1] - self._means[0]
        return (
            abs(change) > max(DRIFT_G, 3 * rms_g)
            and len(self._means) > DRIFT_FRAMES
            and all((b - a) / change > 0.01 for a, b in pairwise(self._means))
        )

    def _proves_nothing(self, quiet: bool, moving: bool | None) -> bool:
        """Whether the raised fault, were it still there, would give just such a frame."""
        if self._fault is CLIPPED and self._raised_moving:
            return moving is False
        return quiet and self._fault in (SILENT, DRIFTING, CLIPPED)

    def _count(self, flaw: Flaw | None, moving: bool) -> None:
        self._flawed.append(flaw is not None)
        if flaw and flaw.patience and sum(self._flawed) >= flaw.patience:
            self._fault, self._raised_moving = flaw, moving
        elif self._fault and not any(self._flawed):
            self._fault = None


# Shorter breaks are counted as gaps and skipped moves, but do not trouble the MES.
NO_DATA_S = 2.0
NO_POSITION_FRAMES = 20


@dataclass(frozen=True)
class AxisStatus:
    status: Status
    reason: Reason | None = None


class StatusTracker:
    """Each method returns the condition if it has changed."""

    def __init__(self) -> None:
        self._condition = AxisStatus("starting")
        self._blind = 0

    @property
    def status(self) -> Status:
        return self._condition.status

    def frame(self, frame: Track, fault: Flaw | None, settling: bool) -> AxisStatus | None:
        placed = frame.position_mm is None or math.isfinite(frame.position_mm[-1])
        self._blind = 0 if placed else self._blind + 1
        if fault:
            return self._become("sensor_fault", fault.reason)
        if settling:
            return self._become("starting", STARTING.reason)
        if self._blind >= NO_POSITION_FRAMES:
            return self._become("no_position", reasons.NO_POSITION)
        return self._become("ok", None) if placed or self.status != "starting" else None

    def away(self, seconds: float, reason: str | None) -> AxisStatus | None:
        if seconds < NO_DATA_S or (self.status == "no_data" and not reason):
            return None
        cause = reasons.DAQ_FAULT.of(fault=reason) if reason else reasons.NO_SAMPLES
        return self._become("no_data", cause)

    def _become(self, status: Status, reason: Reason | None) -> AxisStatus | None:
        if (status, reason) == (self._condition.status, self._condition.reason):
            return None
        self._condition = AxisStatus(status, reason)
        return self._condition
