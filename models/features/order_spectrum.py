"""The envelope spectrum over multiples of shaft speed.

Its cells are evenly spaced in log(order), so a harmonic or a speed error is a fixed shift.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from models.features.envelope import Envelopes
from models.features.fourier import fade_ends, row_means
from models.stroke import Floats, Samples, Stroke

CELL = 0.0025  # each cell is this share above the last
_LOWEST = 0.25
ORDERS: Floats = _LOWEST * np.exp(CELL * np.arange(int(math.log(2048) / CELL)))
_EDGES = np.append(ORDERS, ORDERS[-1] * math.exp(CELL)) * math.exp(-CELL / 2)
_SHAFT_ORDERS = 10
# Running that keeps this near to an even pace needs no resampling.
_EVEN_TURNS = 0.002
# Enough for the sixth harmonic of a nut. More only cost time.
_STEPS_A_TURN = 140


def cell(order: ArrayLike) -> NDArray[np.intp]:
    cells = np.rint(np.log(np.maximum(order, _LOWEST) / _LOWEST) / CELL).astype(np.intp)
    return np.minimum(cells, len(ORDERS) - 1)


def shift(ratio: float) -> int:
    return round(math.log(ratio) / CELL)


@dataclass(frozen=True)
class OrderSpectrum:
    # [band, cell]: the squared depth of modulation, so it does not change with the level.
    power: Samples
    # [band, cell]: the mean of that between the lines.
    floor: Samples
    # [cell]: the plain spectrum over its own floor, at the lowest orders.
    tones: Samples
    # In orders: lines that are nearer than this run together.
    resolution: float


@dataclass(frozen=True)
class AngleEnvelope:
    """One move's envelope in even steps of the screw's angle."""

    move: Stroke
    # [band, step]: over its mean, less 1.
    depth: Samples

    # Each end fades over one of this many parts of the move.
    FADE_PARTS: ClassVar[int] = 10
    # Impacts can be heard from this share of the move's top speed.
    HEARD_FROM: ClassVar[float] = 0.0

    @classmethod
    def of(cls, envelopes: Envelopes, move: Stroke) -> "AngleEnvelope":
        amplitude, angle = envelopes.for_lines, move.angle
        while amplitude.shape[1] >= 2 * _STEPS_A_TURN * move.turns:
            amplitude = amplitude[:, :-1:2] + amplitude[:, 1::2]
        count, even = amplitude.shape[1], np.linspace(0, angle[-1], len(angle))
        if np.abs(angle - even).max() >= _EVEN_TURNS:
            times = np.linspace(0, count - 1, len(angle))
            picks = np.interp(np.linspace(0, angle[-1], count), angle, times)
            amplitude = amplitude[:, np.rint(picks).astype(int)]
        return cls(move, amplitude / cls._usual(amplitude, move) - 1)

    @staticmethod
    def _usual(amplitude: Samples, move: Stroke) -> Samples:
        return row_means(amplitude)

    def spectrum(self) -> tuple[Samples, Samples]:
        """The power and the floor of an `OrderSpectrum`."""
        count = self.depth.shape[1]
        fade = count // self.FADE_PARTS
        size = fft.next_fast_len(2 * count, real=True)
        spectrum = fft.rfft(fade_ends(self.depth.copy(), fade), size)
        power = (spectrum.real**2 + spectrum.imag**2) * np.float32((2 / (count - fade)) ** 2)
        lines, floor = _on_cells(power, self.move.turns * size / count)
        # A cell that spans several lines' widths has the highest of their noise. Without that
        # surplus, noise is alike at every order and in a stroke of any length.
        surplus = (0.3 + 0.85 * np.log(ORDERS * CELL * self.move.turns)).clip(min=0)
        return np.maximum(lines - surplus.astype(np.float32) * floor, lines / 8), floor


def order_spectrum(envelope: AngleEnvelope, envelopes: Envelopes) -> OrderSpectrum:
    bins_an_order = envelope.move.rpm / 60 / envelopes.bin_hz
    plain = envelopes.power[None, : int(_SHAFT_ORDERS * bins_an_order)]
    tones, tone_floor = _on_cells(plain, bins_an_order)
    return OrderSpectrum(*envelope.spectrum(), tones[0] / tone_floor[0], 1 / envelope.move.turns)


def pooled_spectrum(moves: Sequence[tuple[Samples, Samples, float]]) -> OrderSpectrum:
    """From each move's power, floor and turns, their mean: as of one move with a lower floor.

    Slip loses the phase between moves, so powers are added. Their noise then keeps its mean but
    scatters less, and what is left once most of the mean is taken off is the new floor.
    """
    power, floor, each_turns = map(np.array, zip(*moves, strict=True))
    # Long moves count most, and one with a knock in it least.
    weights = 1 / floor[:, :, cell(8.0), None] ** 2
    weights /= weights.sum(axis=0)
    scatter = np.sqrt(((weights * floor) ** 2).sum(axis=0))
    over = (weights * (power - floor)).sum(axis=0)
    turns = np.dot(weights[:, 0, 0], each_turns)
    tones = np.ones(len(ORDERS), np.float32)
    return OrderSpectrum(np.maximum(over + scatter, scatter / 10), scatter, tones, float(1 / turns))


def _on_cells(power: Samples, bins_an_order: float) -> tuple[Samples, Samples]:
    """Each cell's highest bin, and the noise floor there. Cells past the last bin are 0."""
    starts = np.rint(_EDGES * bins_an_order).astype(int)
    starts = starts[starts < power.shape[1]]
    lines = np.zeros((len(power), len(ORDERS)), np.float32)
    lines[:, : len(starts) - 1] = np.maximum.reduceat(power, starts, axis=1)[:, :-1]

    # Stretches of at least 1.5 orders and 48 bins: wide enough that lines do not lift the median.
    edges = [1]
    while edges[-1] < power.shape[1]:
        edges.append(edges[-1] + int(max(48, 1.5 * bins_an_order, 0.3 * edges[-1])))
    edges[-1] = power.shape[1]
    if len(edges) > 2 and edges[-1] - edges[-2] < 48:
        del edges[-2]
    medians = []
    for low, high in pairwise(edges):
        stretch = np.sort(power[:, low : high : 1 + (high - low) // 256], axis=1)
        medians.append(stretch[:, stretch.shape[1] // 2])
    centres = (np.array(edges[1:]) + edges[:-1]) / 2 / bins_an_order
    # Noise power in a bin is exponential, and its median is ln 2 of its mean.
    means = np.array(medians, np.float32).T / math.log(2) + 1e-12
    # All bands between the same centres at once. A product would wake the BLAS's idle threads.
    share, below = np.modf(np.interp(ORDERS, centres, np.arange(len(centres))))
    lower, upper = (means.take(below.astype(np.intp) + n, 1, mode="clip") for n in (0, 1))
    return lines, lower + share.astype(np.float32) * (upper - lower)
