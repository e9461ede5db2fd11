"""The PC's clock, which can be wrong at boot and can step."""

import time
from datetime import datetime
from pathlib import Path

from edge.condition.clocks import DAY_S
from edge.text import moment

# 2025, before which feedmon did not exist.
_EARLIEST_S = 1_735_689_600
_BEHIND_S = 300.0
# A machine may really have been off for longer, so this is a doubt and no more.
_AHEAD_S = 30 * DAY_S
# A clock that nobody has corrected in so long is taken to be right.
_DOUBT_S = 4 * 3600


class SteadyClock:
    """For schedules: Unix time as it was at the start, plus the time that has really passed."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def __call__(self) -> float:
        return self._offset + time.monotonic()


class WallClock:
    """For stamps: the PC's clock, checked against the last time that was in no doubt."""

    def __init__(self, sure_time: datetime | None) -> None:
        wall_s, steady_s = time.time(), time.monotonic()
        self._boot_offset_s = wall_s - steady_s
        # With nothing stored, the time of installation is the best that is known.
        installed_s = max(Path(__file__).stat().st_mtime, _EARLIEST_S)
        first_s = wall_s if wall_s >= _EARLIEST_S else installed_s
        self._sure_offset_s = (sure_time.timestamp() if sure_time else first_s) - steady_s
        self._sure_at_s = steady_s
        self._off_s = 0.0
        self.now()
        # The time spent switched off cannot be known.
        self.started_behind = self._off_s < 0

    def now(self) -> datetime:
        wall_s, steady_s = time.time(), time.monotonic()
        expected_s = self._sure_offset_s + steady_s
        possible = wall_s >= _EARLIEST_S
        in_step = -_BEHIND_S <= wall_s - expected_s <= _AHEAD_S
        if possible and (in_step or steady_s - self._sure_at_s > _DOUBT_S):
            self._sure_offset_s, self._sure_at_s, self._off_s = wall_s - steady_s, steady_s, 0.0
            return moment(wall_s)
        self._off_s = wall_s - expected_s
        # A step is somebody setting the clock. Without one, a flat battery has set it back.
        stepped = abs(wall_s - steady_s - self._boot_offset_s) > _BEHIND_S
        reset = not possible or (self._off_s < -DAY_S and not stepped)
        return moment(max(expected_s, _EARLIEST_S) if reset else wall_s)

    @property
    def sure_time(self) -> datetime:
        return moment(self._sure_offset_s + time.monotonic())

    @property
    def problem(self) -> str | None:
        if not self._off_s:
            return None
        jump = "gone back" if self._off_s < 0 else "jumped ahead"
        return (
            f"clock: this PC's clock has {jump}, so the times of messages may be wrong; "
            "set it, and check its battery and time server. If it is right, this ends in 4 hours"
        )
