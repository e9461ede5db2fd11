"""Position from a PLC line that is high for the whole of a move of known feed and length."""

import logging
from collections import deque
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from drivers.position.settings import TriggerSettings
from drivers.position.unmarked import UnmarkedStrokes

log = logging.getLogger(__name__)

# A relay's contacts bounce for a few milliseconds.
BOUNCE_S = 0.01
# A pulse may be this much shorter than stroke / feed, for a PLC that raises the line late.
SHORT = 0.03
# What two dwells in a row of the test cycle can add up to. The three of a short trip are longer.
CYCLE_DWELLS_S = 1.6, 3.9
LONGEST_CYCLE_DWELL_S = 2.0

Levels = NDArray[np.bool_]


class Debounce:
    """Takes a new level only once it has held for `samples`."""

    def __init__(self, samples: int) -> None:
        self._samples = samples
        self._tail: Levels | None = None
        self._level = False

    def __call__(self, raw: Levels) -> Levels:
        if self._tail is None:
            self._tail, self._level = np.full(self._samples, raw[0]), bool(raw[0])
        joined = np.concatenate([self._tail, raw])
        running = np.cumsum(joined)
        highs = running[self._samples :] - running[: -self._samples]
        held = (highs == 0) | (highs == self._samples)
        latest = np.maximum.accumulate(np.where(held, np.arange(len(raw)), -1))
        levels: Levels = np.where(latest >= 0, raw[latest], self._level)
        self._tail, self._level = joined[-self._samples :], bool(levels[-1])
        return levels


class Trigger:
    """Dead reckoning, checked against the pulse's length.

    A pulse of the wrong length means another feed, as with an override, or another move. Position
    then turns NaN before the move has ended, which voids its stroke, and stays so until the next.
    """

    def __init__(self, axis: str, settings: TriggerSettings, rate_hz: float) -> None:
        self._axis, self._settings, self._rate_hz = axis, settings, rate_hz
        self._speed = settings.feed_mm_min / 60
        self._nominal_s = settings.stroke_mm / self._speed
        self._debounce = Debounce(round(BOUNCE_S * rate_hz))
        self._high: bool | None = None
        # Samples since the line last changed.
        self._age = 0
        # Of the present or last move; None where it cannot be known.
        self._forward: bool | None = None
        # The last pause at each end of the stroke, and the last pulse, in seconds.
        self._dwells: deque[float] = deque(maxlen=2)
        self._pulse_s: float | None = None
        self._known = True
        self._rest_mm = settings.start_mm
        self._fitting_s = self._nominal_s * (1 - SHORT), self._nominal_s + settings.slack_s
        # The count of pulses began anew with the present one.
        self._first = False
        cycle = settings.direction == "cycle"
        self._dwell_s = LONGEST_CYCLE_DWELL_S + settings.slack_s if cycle else settings.rest_s
        self._unmarked = UnmarkedStrokes(rate_hz, 2 * self._fitting_s[1] + self._dwell_s + 1)

    def follow(
        self, line: Levels, backward: Levels | None, accel_g: NDArray[np.float32]
    ) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
        """Position and its uncertainty for these samples of the line and of the vibration."""
        position, error = np.empty(len(line)), np.zeros(len(line), np.float32)
        if not len(line):
            return position, error
        levels = self._debounce(line)
        edges = np.flatnonzero(np.diff(levels)) + 1
        for start, end in pairwise([0, *edges, len(line)]):
            if levels[start] != self._high:
                if levels[start]:
                    self._rise(None if backward is None else bool(backward[start]))
                elif self._high:
                    self._fall()
                self._high, self._age = bool(levels[start]), 0
            self._unmarked.listen(accel_g[start:end])
            if not self._known:
                position[start:end] = np.nan
            elif self._high:
                seconds = (self._age + np.arange(end - start)) / self._rate_hz
                position[start:end], error[start:end] = self._reckon(seconds)
            else:
                position[start:end] = self._rest_mm
            self._age += int(end - start)
        return position, error

    def _rise(self, backward: bool | None) -> None:
        settings, self._first = self._settings, False
        if backward is not None:
            self._forward = not backward
        elif settings.direction == "alternate":
            self._forward = self._alternate(self._age / self._rate_hz)
        elif settings.direction == "cycle":
            self._forward = self._in_cycle(self._age / self._rate_hz)
        else:
            self._forward = settings.direction == "+"
        if self._forward is None:
            self._warn_of_direction()
        # A line that is high from the first sample marks a move whose start we missed.
        self._known = self._high is not None and self._forward is not None

    def _warn_of_direction(self) -> None:
        cycle = self._settings.direction == "cycle"
        log.warning(
            "axis %s: this move's direction is unknown, since a pulse before it was missed or "
            "out of step; keep the trigger low and the axis still for well over %g s before a "
            "cycle, or wire a direction_line",
            self._axis,
            self._nominal_s + CYCLE_DWELLS_S[1] if cycle else self._settings.rest_s,
        )

    def _alternate(self, pause_s: float) -> bool | None:
        """Whether the move after this pause is forward. None unless the count of moves is sure."""
        settings, dwells = self._settings, self._dwells
        self._first = rested = pause_s >= settings.rest_s
        if self._pulse_s is None:
            return True if rested else None
        # A move whose pulse is missing makes one pause of itself and the dwells on both sides.
        spare_s = pause_s - self._pulse_s - (dwells[0] + dwells[-1] if dwells else 0.0)
        if rested:
            missed = bool(dwells) and abs(spare_s) <= settings.slack_s
            # Held at the far end, the axis may go on from there or be taken home unmarked.
            return None if missed or self._forward else True
        dwells.append(pause_s)
        if self._forward is None or spare_s >= -settings.slack_s:
            return None
        return not self._forward

    def _in_cycle(self, pause_s: float) -> bool | None:
        """Likewise for the test cycle, whose round trips start at the top, with uneven dwells."""
        spare_s = pause_s - (self._pulse_s or self._nominal_s)
        if spare_s < CYCLE_DWELLS_S[0] - self._settings.slack_s:
            return None if self._forward is None else not self._forward
        self._first, missed = True, spare_s <= CYCLE_DWELLS_S[1]
        # Held at the bottom, the axis may go on from there or be taken up unmarked.
        return None if missed or self._forward is False else False

    def _fall(self) -> None:
        settings, seconds = self._settings, self._age / self._rate_hz
        self._rest_mm = settings.start_mm + (settings.stroke_mm if self._forward else 0.0)
        fits = self._fitting_s[0] <= seconds <= self._fitting_s[1]
        if self._known and not fits:
            log.warning(
                "axis %s: the trigger was high for %.2f s, but stroke_mm at feed_mm_min takes "
                "%.2f s; check the feed override, and that slack_s covers one ramp",
                *(self._axis, seconds, self._nominal_s),
            )
        counted = fits
        if fits and self._known and self._first:
            # Only now is it known how loud a stroke is, and so whether one went just before.
            counted = not self._unmarked.before(seconds, self._fitting_s, self._dwell_s)
            if not counted:
                self._warn_of_direction()
        self._known = counted or not self._known
        self._pulse_s = seconds if fits else self._nominal_s
        if not counted:
            # It may have been a stray pulse, half of one, two run together, or a way back.
            self._forward = None

    def _reckon(
        self, seconds: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        settings, slack_s = self._settings, self._settings.slack_s
        # Spread over the longest pulse, the last creep keeps the move open until the line falls.
        steady_until_s = self._nominal_s * (1 - SHORT) - slack_s / 2
        travel = np.interp(
            seconds,
            [0, steady_until_s, self._nominal_s + slack_s],
            [0, steady_until_s * self._speed, settings.stroke_mm],
            right=np.nan,
        )
        steady = (seconds >= slack_s) & (seconds <= steady_until_s)
        return (
            settings.start_mm + (travel if self._forward else settings.stroke_mm - travel),
            np.where(steady, self._speed * slack_s / 2, np.inf),
        )
