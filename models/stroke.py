"""The steady part of one move: the unit that gets a verdict."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.ranks import quantile

RATE_HZ = 10_000
WINDOW = 2048
STEP = 1024
# Vibration along the travel is kept in bins of this length.
PROFILE_BIN_MM = 5.0
# The gate trims the same move this much differently each time.
_SAME_MOVE_MM = 12.0
# With a slow position source it also leaves out up to this much of the ramps.
_RAMP_GUARD_S = 0.9
# The screw's angle is followed in steps of this, where the position is as good as that.
ANGLE_STEP_S = 0.0025
_TRACKING_ERROR_MM = 0.05

Samples = NDArray[np.float32]
Floats = NDArray[np.float64]
Direction = Literal["+", "-"]


def count_windows(samples: int) -> int:
    return max(0, (samples - WINDOW) // STEP + 1)


def same_speed(rpm: float, other_rpm: float) -> bool:
    """As far as the same move, run again, may differ."""
    return abs(rpm / other_rpm - 1) <= 0.1 + 1e-6


def speed_band(rpm: float) -> int:
    """A number that near speeds share, for grouping strokes in tables."""
    return round(math.log(rpm, 1.2)) if 0 < rpm < math.inf else 0


class Travel(NamedTuple):
    """A stretch of the axis, in either direction."""

    low_mm: float
    high_mm: float
    # How far each end may lie from where it lay on the same move before.
    slack_mm: float = _SAME_MOVE_MM

    @property
    def length_mm(self) -> float:
        return self.high_mm - self.low_mm

    def matches(self, other: "Travel") -> bool:
        apart_mm = max(abs(self.low_mm - other.low_mm), abs(self.high_mm - other.high_mm))
        return apart_mm <= self.slack_mm


@dataclass(frozen=True)
class Stroke:
    # At RATE_HZ.
    accel_g: Samples
    # The same stretch at the device's own rate.
    raw_g: Samples
    raw_rate_hz: float
    # The mean measured speed, or the stated one where there is no position.
    rpm: float
    direction: Direction | None = None
    # One for each sample of `accel_g`.
    position_mm: Floats | None = None
    # The largest uncertainty of those positions; 0 for an encoder.
    position_error_mm: float = 0.0
    # True when an enable signal vouches that the tool was clear of the work.
    free_travel: bool = False
    # The standstill just before the move, at the device's rate, where position vouches for one.
    rest_g: Samples | None = None
    # The hardest knock as the move started, where it is known when that was.
    start_g: float | None = None
    # False while positions are not yet the machine coordinates that they are meant to be.
    placed: bool = True

    @cached_property
    def travel(self) -> Travel | None:
        if self.position_mm is None:
            return None
        low_mm, high_mm = sorted((float(self.position_mm[0]), float(self.position_mm[-1])))
        slack_mm = _SAME_MOVE_MM
        if self.position_error_mm:
            slack_mm += 2 * self.position_error_mm
            slack_mm += _RAMP_GUARD_S * (high_mm - low_mm) / self.seconds
        return Travel(low_mm, high_mm, slack_mm)

    @property
    def pieces(self) -> tuple["Stroke", ...]:
        """Its unbroken stretches of signal."""
        return (self,)

    @cached_property
    def top_rpm(self) -> float:
        """The speed that it holds between any ramps."""
        steps_s = np.diff(self.time_at(np.linspace(0, self.turns, 17)))
        return float(60 * self.turns / 16 / quantile(steps_s, 0.25))

    @property
    def turns(self) -> float:
        return self.seconds * self.rpm / 60

    @cached_property
    def angle(self) -> Floats:
        """The screw's turns so far, at even times from the first sample to the last."""
        if self.position_mm is None or self.position_error_mm > _TRACKING_ERROR_MM:
            return np.array([0, self.turns])
        last = len(self.position_mm) - 1
        picks = np.linspace(0, last, int(self.seconds / ANGLE_STEP_S) + 2).astype(int)
        travel = np.maximum.accumulate(np.abs(self.position_mm[picks] - self.position_mm[0]))
        return np.asarray(travel * (self.turns / travel[-1]))

    def time_at(self, turns: NDArray[np.floating]) -> Floats:
        """The seconds by which the screw has turned so far."""
        times_s = np.linspace(0, self.seconds, len(self.angle))
        return np.asarray(np.interp(turns, self.angle, times_s))

    @property
    def windows(self) -> int:
        return count_windows(len(self.accel_g))

    @property
    def seconds(self) -> float:
        return len(self.accel_g) / RATE_HZ


class LoudPlace(NamedTuple):
    """A short stretch that is louder than the rest of its move."""

    position_mm: float
    # Its bins of PROFILE_BIN_MM.
    bins: range
    # The band that it stands out in, and by how much more than it takes to be loud.
    band: int
    excess_db: float
    # The turns over which most of its sound comes, and its strikes in a turn if they are steady.
    turns: float
    order: float | None


class RapidMeasures(NamedTuple):
    """Of one rapid, with a row for each band. See models/features/rapid.py."""

    # Its envelope by angle, and the power and the floor of that envelope's spectrum.
    depth: Samples
    power: Samples
    floor: Samples
    levels_db: Samples
    loud_places: list[LoudPlace]


@dataclass(frozen=True, kw_only=True)
class PooledRapids(Stroke):
    """Rapids that are judged together, their samples end to end. It has no position of its own."""

    # Each with its ramps and position.
    moves: tuple[Stroke, ...]
    # One for each move.
    measures: tuple[RapidMeasures, ...]

    @property
    def pieces(self) -> tuple[Stroke, ...]:
        return self.moves
