"""Drawing training windows on the training device, each varied as a machine would vary it."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from models.networks.scalogram import MARGIN
from models.stroke import STEP, WINDOW
from models.training.examples import Examples
from models.training.recipe import Recipe

# The largest change of speed, either way.
SPEED = 1.25
# The standard deviation of a mounting's gain, and how many ripples it has across the band.
MOUNT_DB, MOUNT_RIPPLES = 4.0, 8
# Spectral bins that hold one tone, and that make up the floor around it.
TONE_BINS, FLOOR_BINS = 5, 101
NOISE_SNR_DB = (-5.0, 30.0)
# Half the length of the interpolating kernel.
TAPS = 6


class Drawer:
    def __init__(self, examples: Examples, recipe: Recipe, device: torch.device) -> None:
        self._recipe, self._device, self._prepared = recipe, device, examples.prepared
        self._generator = torch.Generator(device)
        self._signal, self._starts, self._lows, self._highs, self._classes = (
            torch.tensor(array).to(device, non_blocking=True)
            for array in (
                examples.signal,
                examples.starts,
                examples.lows,
                examples.highs,
                examples.classes,
            )
        )

    def shuffle(self, seed: int, count: int) -> Tensor:
        """An epoch's order, filled up to `count`. Its draws depend on `seed` alone."""
        self._generator.manual_seed(seed)
        order = self._uniform(len(self._starts)).flatten().argsort()
        return order.repeat(math.ceil(count / len(order)))[:count]

    def draw(self, which: Tensor) -> tuple[Tensor, Tensor]:
        """Network inputs [n, 1, WINDOW] and their classes."""
        x = self._cut(which)
        return (x if self._prepared else self._vary(x)).unsqueeze(1), self._classes[which]

    def _vary(self, x: Tensor) -> Tensor:
        x = _standardize(x)
        if "tones" in self._recipe.augment:
            x = _standardize(self._retone(x))
        if "mount" in self._recipe.augment:
            x = _standardize(self._remount(x))
        if "noise" in self._recipe.augment:
            # Slower or lighter running gives weaker impacts over the same noise.
            snr_db = self._uniform(len(x), *NOISE_SNR_DB)
            x = _standardize(x + self._normal(*x.shape) * 10 ** (-snr_db / 20))
        return self._flip_and_crop(x) if self._recipe.arch == "scalogram" else x

    def _uniform(self, count: int, low: float = 0.0, high: float = 1.0) -> Tensor:
        shares = torch.rand(count, 1, generator=self._generator, device=self._device)
        return low + (high - low) * shares

    def _normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._generator, device=self._device)

    def _cut(self, which: Tensor) -> Tensor:
        starts, lows, highs = (a[which, None] for a in (self._starts, self._lows, self._highs))
        ramp = torch.arange(WINDOW, device=self._device)
        if "shift" in self._recipe.augment:
            # Where a window begins has nothing to do with the bearing.
            starts = starts + self._uniform(len(which), -STEP / 2, STEP / 2).long()
        if "speed" not in self._recipe.augment:
            return self._signal[starts.clamp(lows, highs - WINDOW) + ramp]
        # Impact rates, and the time that a ball takes to cross a spall, follow the shaft.
        ratios = (SPEED ** self._uniform(len(which), -1, 1)).minimum((highs - lows) / WINDOW)
        starts = starts.minimum(highs - (ratios * WINDOW).long()).maximum(lows)
        places = ratios * ramp
        cutoff = 1 / ratios.clamp(min=1)
        x = torch.zeros_like(places)
        # Lanczos interpolation, narrowed when speeding up so that nothing aliases.
        for tap in range(1 - TAPS, TAPS + 1):
            away = places.frac() - tap
            neighbours = self._signal[(starts + places.long() + tap).clamp(lows, highs - 1)]
            x += neighbours * torch.sinc(away * cutoff) * torch.sinc(away / TAPS)
        return x

    def _retone(self, x: Tensor) -> Tensor:
        """Motor and gear tones rise and fall with torque, whatever state the bearing is in.

        Each keeps from none to twice its height over the floor, in decibels.
        """
        spectrum = torch.fft.rfft(x)
        levels = (_smooth(spectrum.abs().square(), TONE_BINS) + 1e-6).log() / 2
        heights = (levels - _smooth(levels, FLOOR_BINS)).clamp(min=0)
        varied: Tensor = torch.fft.irfft(spectrum * (heights * self._uniform(len(x), -1, 1)).exp())
        return varied

    def _remount(self, x: Tensor) -> Tensor:
        """Load and refitting change how strongly each resonance rings; a sensor can face away."""
        across = torch.linspace(0, math.pi, WINDOW // 2 + 1, device=self._device)
        ripples = torch.cos(
            torch.arange(1, MOUNT_RIPPLES + 1, device=self._device)[:, None] * across
        )
        gain_db = self._normal(len(x), MOUNT_RIPPLES) @ ripples
        gain = 10 ** (gain_db * MOUNT_DB * math.sqrt(2 / MOUNT_RIPPLES) / 20)
        filtered: Tensor = torch.fft.irfft(torch.fft.rfft(x) * gain)
        return torch.where(self._uniform(len(x)) < 0.5, filtered, -filtered)

    def _flip_and_crop(self, x: Tensor) -> Tensor:
        """The scalogram paper's own, along time only: a row's frequency is what it has to tell.

        The picture of a reversed window is the flipped picture, and it shows only the middle of
        a window, so moving the samples moves the crop.
        """
        moves = self._uniform(len(x), -MARGIN, MARGIN).long()
        x = x.gather(1, (torch.arange(WINDOW, device=self._device) + moves) % WINDOW)
        return torch.where(self._uniform(len(x)) < 0.5, x, x.flip(1))


def _smooth(rows: Tensor, width: int) -> Tensor:
    return functional.avg_pool1d(rows, width, 1, width // 2, count_include_pad=False)


def _standardize(x: Tensor) -> Tensor:
    spread, mean = torch.std_mean(x, dim=1, correction=0, keepdim=True)
    return (x - mean) / (spread + 1e-9)
