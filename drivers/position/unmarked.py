"""Hears a stroke whose trigger pulse is missing. The line alone shows only a longer pause."""

from collections import deque

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

FRAME_S = 0.05
# A median over so many frames takes out a knock.
SMOOTHED = 5
# Less than this between moving and standing is within the scatter of a steady noise.
LEAST_CONTRAST_DB = 1.5
# Another axis is heard further below this one's own moves than this.
OWN_DB = 6.0
# How well the edges of a move can be timed.
TIMING_S = 0.15


class UnmarkedStrokes:
    """Remembers how loud the axis was over the last `memory_s`."""

    def __init__(self, rate_hz: float, memory_s: float) -> None:
        self._size = round(FRAME_S * rate_hz)
        self._levels_db: deque[float] = deque(maxlen=round(memory_s / FRAME_S))
        self._rest: NDArray[np.float32] = np.empty(0, np.float32)

    def listen(self, accel_g: NDArray[np.float32]) -> None:
        samples = np.concatenate([self._rest, accel_g])
        whole = len(samples) - len(samples) % self._size
        frames, self._rest = samples[:whole].reshape(-1, self._size), samples[whole:]
        # Differences leave out the bias and the hum, which are there at standstill too.
        power = np.mean(np.diff(frames.astype(np.float64)) ** 2, axis=1)
        self._levels_db.extend(10 * np.log10(power + 1e-20))

    def before(self, pulse_s: float, lasting_s: tuple[float, float], dwell_s: float) -> bool:
        """Whether a move of such a length ended within `dwell_s` before the pulse just ended."""
        pulse = round(pulse_s / FRAME_S)
        if len(self._levels_db) < 2 * pulse or pulse < SMOOTHED:
            return False
        padded = np.pad(np.array(self._levels_db), SMOOTHED // 2, "edge")
        levels_db = np.median(sliding_window_view(padded, SMOOTHED), axis=1)
        moving_db, standing_db = np.median(levels_db[-pulse:]), levels_db.min()
        if moving_db - standing_db < LEAST_CONTRAST_DB:
            return False
        loud = levels_db[:-pulse] > max((moving_db + standing_db) / 2, moving_db - OWN_DB)
        edges_s = FRAME_S * np.flatnonzero(np.diff(loud, prepend=False, append=False))
        return any(
            lasting_s[0] - TIMING_S <= end_s - start_s <= lasting_s[1] + TIMING_S
            and FRAME_S * len(loud) - end_s <= dwell_s + TIMING_S
            for start_s, end_s in edges_s.reshape(-1, 2)
        )
