"""The level of the vibration in a few bands, every 20 ms. Hearing the cycle uses nothing else.

Times are in seconds of signal, in which a break takes none.
"""

import numpy as np
from scipy import fft

from edge.pipeline.frames import FRAME_S
from models.features.envelope import decibels
from models.stroke import Floats, Samples

SLICES = 5
SLICE_S = FRAME_S / SLICES
_EDGES_HZ = np.array([150, 500, 900, 1400, 2000, 2700, 3600, 4700, 7000, 10_000])


def _taper(size: int) -> Samples:
    """Flat in its middle, so that few samples go to waste."""
    from_end = np.minimum(np.arange(size) + 0.5, size - 0.5 - np.arange(size)) / size
    return np.asarray(np.sin(np.pi / 2 * np.minimum(1, 5 * from_end)) ** 2, np.float32)


class LevelSeries:
    def __init__(self, rate_hz: float, frame_size: int) -> None:
        self._taper = _taper(frame_size // SLICES)
        edges_hz = _EDGES_HZ[0.48 * rate_hz > _EDGES_HZ]
        self._edges = np.rint(edges_hz * len(self._taper) / rate_hz).astype(int)
        # How many independent values each band's power is the sum of.
        self.widths = np.diff(self._edges)
        self._shares = np.sqrt(self.widths) / np.sqrt(self.widths).sum()
        # [slice, band], from slice number `_first`.
        self._db: Samples = np.zeros((0, len(self.widths)), np.float32)
        self._first = 0

    @property
    def now_s(self) -> float:
        return (self._first + len(self._db)) * SLICE_S

    @property
    def first_s(self) -> float:
        return self._first * SLICE_S

    def add(self, frames: list[Samples]) -> None:
        slices = np.array(frames)[:, : SLICES * len(self._taper)].reshape(-1, len(self._taper))
        if not np.abs(slices).max() < 1e6:
            slices = np.nan_to_num(slices, posinf=0, neginf=0).clip(-1e6, 1e6)
        spectra = fft.rfft((slices - slices.mean(axis=1, keepdims=True)) * self._taper)
        power = np.add.reduceat(spectra.real**2 + spectra.imag**2, self._edges, axis=1)[:, :-1]
        self._db = np.concatenate([self._db, decibels(power + 1e-12)])

    def between(self, from_s: float, to_s: float) -> Samples:
        """In dB. Beyond what is held, the nearest slice stands in."""
        picks = np.arange(round(from_s / SLICE_S), round(to_s / SLICE_S)) - self._first
        return self._db.take(picks, axis=0, mode="clip")

    def overall(self, from_s: float, to_s: float) -> Floats:
        return np.asarray(self.between(from_s, to_s) @ self._shares)

    def forget(self, before_s: float) -> None:
        spent = max(0, round(before_s / SLICE_S) - self._first)
        self._db, self._first = self._db[spent:], self._first + spent
