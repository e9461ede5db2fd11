"""Notices that the axis runs and is not being judged.

Production has strokes that cannot be judged all day. The test cycle differs from those in going to
and fro over most of the travel. How its last healthy stroke sounded lets one more check hear an
axis move while its position stands.
"""

from dataclasses import dataclass
from statistics import fmean

import numpy as np
from pydantic import BaseModel

from edge.pipeline.frames import FRAME_S
from models.diagnosis.judgement import Obstacle
from models.features.envelope import decibels
from models.features.fourier import mean_power
from models.stroke import Samples, Stroke, Travel

# So many moves in a row.
MOVES = 3
# Of the tested travel: a test cycle may be shortened to clear a fixture.
_LONG_SHARE = 0.6


class UnjudgedMoves:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """A stroke was judged."""
        self._sensor_run = self._cycle_run = 0
        self._last: Travel | None = None

    def add(self, travel: Travel | None, obstacle: Obstacle | None, tested_mm: float) -> bool:
        """Whether the monitor is now blind. With no position, every stroke is a test."""
        if obstacle == "machine_off":
            return False
        if obstacle == "sensor" or travel is None:
            self._sensor_run += 1
            return self._sensor_run >= MOVES
        last, self._last = self._last, travel
        if travel.length_mm < _LONG_SHARE * tested_mm:
            self._cycle_run = 0
        else:
            self._cycle_run = self._cycle_run + 1 if last and travel.matches(last) else 1
        return self._cycle_run >= MOVES


_EDGES_HZ = np.geomspace(400, 2400, 13)
# Bands whose levels have a mean of 0 dB hold at least this much power, at both signs of frequency.
_POWER_A_DENSITY = 2 * (len(_EDGES_HZ) - 1) * float(np.exp(np.log(np.diff(_EDGES_HZ)).mean()))
# Another axis on the casting is heard far fainter than this, and a cold axis is not.
_LOUD_DB = -4.0
# The mean difference between the bands of two spectra, once their levels are matched.
_SAME_SOUND_DB = 1.5
_WARM_DB = 6.0
_SAME_LENGTH = 0.15
_LEAST_S = 1.0


def band_levels(accel_g: Samples, rate_hz: float) -> Samples:
    """The spectral density in each band, in dB, the same for a frame as for a whole stroke."""
    size = min(len(accel_g), round(FRAME_S * rate_hz))
    power = mean_power(accel_g, np.ones(size, np.float32), size) / (size * rate_hz)
    edges = np.minimum((_EDGES_HZ * size / rate_hz).astype(int), len(power) - 1)
    return decibels(np.add.reduceat(power, edges)[:-1] / np.maximum(1, np.diff(edges)))


class RunningSound(BaseModel):
    # Of the whole move.
    seconds: float
    levels_db: list[float]

    @classmethod
    def of(cls, stroke: Stroke, seconds: float) -> "RunningSound":
        levels_db = band_levels(stroke.raw_g[: round(stroke.raw_rate_hz)], stroke.raw_rate_hz)
        return cls(seconds=seconds, levels_db=levels_db.round(1).tolist())


@dataclass(frozen=True)
class StillFrame:
    """A frame in which the position showed no move, or was not known."""

    accel_g: Samples
    rate_hz: float
    rms_g: float
    # A trigger marks only some moves, so its silence during others is no fault.
    every_move_shows: bool


class MotionCheck:
    """Counts bursts of vibration that sound like this axis, or that last as its test stroke does.

    A spindle or a cutter has another spectrum. So has damage, but that leaves the rhythm alone.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """The position has shown a move."""
        self._heard = 0
        self._burst: list[Samples] = []

    def add(self, frame: StillFrame, running: RunningSound) -> bool:
        """Whether enough moves in a row have been heard."""
        if (over_db := _if_loud(frame, running)) is not None:
            self._burst.append(over_db)
        seconds = len(self._burst) * FRAME_S
        if self._burst and (over_db is None or seconds > 2 * running.seconds):
            mean_db = decibels((10 ** (np.array(self._burst) / 10)).mean(axis=0))
            level_db, self._burst = mean_db.mean(), []
            alike = np.abs(mean_db - level_db).mean() <= _SAME_SOUND_DB and level_db <= _WARM_DB
            in_step = abs(seconds / running.seconds - 1) <= _SAME_LENGTH
            if seconds >= min(_LEAST_S, running.seconds / 2):
                heard = in_step or (alike and frame.every_move_shows)
                self._heard = self._heard + 1 if heard else 0
        return self._heard >= MOVES


def _if_loud(frame: StillFrame, running: RunningSound) -> Samples | None:
    """Its bands' levels over those of running, if it is about as loud."""
    least_db = fmean(running.levels_db) + _LOUD_DB
    # A machine stands for most of its life, and its RMS alone then says that it is too quiet.
    if frame.rms_g**2 < _POWER_A_DENSITY * 10 ** (least_db / 10):
        return None
    levels_db = band_levels(frame.accel_g, frame.rate_hz)
    loud = levels_db.mean() >= least_db
    return levels_db - np.array(running.levels_db, np.float32) if loud else None
