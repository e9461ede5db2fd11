"""The gate for an axis with no position: it hears the test cycle, and derives each leg's travel."""

from dataclasses import replace

import numpy as np

from drivers.block import Track
from edge.config.settings import GateSettings
from edge.pipeline.frames import FRAME_S
from edge.pipeline.gate.spans import GateResult, SteadySpan, long_enough
from edge.pipeline.hearing.levels import LevelSeries
from edge.pipeline.hearing.listener import Heard, Listener
from edge.pipeline.hearing.timing import Timing
from models.physics.cycle import Cycle, Leg
from models.stroke import Samples, Travel

# It listens to so many frames at once.
_BATCH = 20
# What is kept of the standstill on both sides of a leg.
_AROUND_S = 0.3
# A leg reaches at most this far beyond the sound that was found of it.
_SPARE_S = 3.0


class HeardGate:
    """Unlike the other gates, it goes on after a break in the signal."""

    moving: bool | None = None
    unmoved = False

    def __init__(
        self, settings: GateSettings, cycle: Cycle, lead_mm: float, rate_hz: float, size: int
    ) -> None:
        self._settings, self._lead_mm = settings, lead_mm
        self._rate_hz, self._size = rate_hz, size
        # A frame is a whole number of samples, and so not quite as long as it is taken to be.
        self._per_s = size / FRAME_S
        self._levels = LevelSeries(rate_hz, size)
        self._listener = Listener(cycle, self._levels)
        self._waiting: list[Samples] = []
        self.keep_from = 0

    def push(self, frame: Track) -> list[GateResult]:
        if len(frame.accel_g) == self._size:
            self._waiting.append(frame.accel_g)
        return self._listen() if len(self._waiting) == _BATCH else []

    def break_off(self) -> list[GateResult]:
        """Some of the signal is lost here."""
        return self._listen(breaks=True)

    def finish(self) -> list[GateResult]:
        return self._listen(ends=True)

    def _listen(self, breaks: bool = False, ends: bool = False) -> list[GateResult]:
        if self._waiting:
            self._levels.add(self._waiting)
            self._waiting = []
        cycles = self._listener.listen(breaks, ends)
        results = [result for heard in cycles for result in self._results(heard)]
        # What is returned is read first, so the samples of a found cycle go one batch later.
        if not results:
            from_s = self._listener.keep_from_s - _SPARE_S
            self.keep_from = max(self.keep_from, round(from_s * self._per_s))
        return results

    def _results(self, heard: Heard) -> list[GateResult]:
        if not heard.legs:
            return [GateResult(0, 0, [], "half_heard")]
        left_out = GateResult(0, 0, [], "unsteady")
        results = (
            self._leg(leg, timing, still_s) if timing else left_out
            for leg, timing, still_s in heard.legs
        )
        kept = [each if each.start >= self.keep_from else left_out for each in results]
        # A program may well have legs that are too brief, as long as it has others.
        judged = any(each.steady_spans for each in kept)
        return [replace(each, travel=None) for each in kept] if judged else kept

    def _leg(self, leg: Leg, timing: Timing, still_s: float) -> GateResult:
        """The two ramps are alike, so the axis is halfway at half the time."""
        length_mm, sign = leg.length_mm, np.sign(leg.to_mm - leg.from_mm)
        speed = length_mm / timing.seconds
        rpm = speed * 60 / self._lead_mm * self._rate_hz / self._per_s
        error_mm = length_mm / 2 * timing.speed_error + speed * timing.middle_error_s
        half_s, ramp_s = timing.seconds / 2, min(timing.ramp_s, timing.seconds)
        steady_s = half_s - max(ramp_s / 2, self._settings.margin_mm / speed) - error_mm / speed

        def sample(from_middle_s: float) -> int:
            at_s = min(max(timing.middle_s + from_middle_s, 0), self._levels.now_s)
            return round(at_s * self._per_s)

        whole_s = half_s + ramp_s / 2
        start = sample(-whole_s - min(_AROUND_S, still_s / 2))
        stop = sample(whole_s + min(_AROUND_S, leg.dwell_s / 2))
        travel = Travel(*sorted((leg.from_mm, leg.to_mm)))
        if not long_enough(self._settings, 2 * steady_s, rpm):
            return GateResult(start, stop, [], "too_short", travel)
        ramp = np.linspace(0, 1, 9)
        times_s = -half_s + ramp_s * (ramp - 0.5)
        away_mm = -length_mm / 2 + speed * ramp_s * ramp**2 / 2
        path = (
            sample(0) + self._per_s * np.append(times_s, -times_s[::-1]),
            (leg.from_mm + leg.to_mm) / 2 + sign * np.append(away_mm, -away_mm[::-1]),
        )
        steady = SteadySpan(
            sample(-steady_s),
            sample(steady_s),
            rpm,
            direction="+" if sign > 0 else "-",
            path=path,
            error_mm=error_mm,
        )
        return GateResult(start, stop, [steady], travel=travel)
