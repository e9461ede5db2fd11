"""The evidence of strokes that show little by themselves, added up until it does or fades."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from models.diagnosis.score import Lines
from models.features.order_spectrum import OrderSpectrum, cell
from models.physics.families import Family
from models.stroke import Samples
from models.thresholds import FEWEST_POOLED


@dataclass
class Pool:
    """Slip loses the phase between strokes, so powers are added. Their noise then keeps its mean,
    which is taken off, and scatters less: as in one stroke with a lower floor.
    """

    # A stroke fades over about this many later ones.
    memory: int
    strokes: int = 0
    # Weighted sums of the power over the floor, the baseline's lines, the depth allowed and 1.
    _sums: Sequence[Samples] = ()
    _variance: Samples | float = 0.0
    _newest: OrderSpectrum | None = None
    _network: Mapping[Family, float] = field(default_factory=dict)

    def add(self, lines: Lines, learnt_strokes: int, network: Mapping[Family, float]) -> None:
        """A line that was lost in the noise of the baseline's few strokes is not new."""
        spectrum, kept = lines.spectrum, np.float32(1 - 1 / self.memory)
        if self._newest and self._newest.power.shape != spectrum.power.shape:
            self.empty()
        # Long strokes count most, and one with a knock in it least.
        weight = 1 / np.square(spectrum.floor[:, cell(8.0), None] + lines.allowed / 10)
        terms: list[Samples] = [
            spectrum.power - spectrum.floor,
            lines.healthy,
            lines.allowed + spectrum.floor / np.float32(2 * learnt_strokes**0.5),
            np.ones_like(weight),
        ]
        sums = self._sums or [np.zeros_like(weight)] * len(terms)
        self._sums = [kept * old + weight * new for old, new in zip(sums, terms, strict=True)]
        self._variance = kept**2 * self._variance + np.square(weight * spectrum.floor)
        self._newest, self.strokes = spectrum, self.strokes + 1
        share, heard = 1 / min(self.strokes, self.memory), self._network
        self._network = {f: heard.get(f, 0) * (1 - share) + network[f] * share for f in network}

    def empty(self) -> None:
        self.strokes, self._sums, self._variance, self._newest = 0, (), 0.0, None

    @property
    def is_due(self) -> bool:
        """A long pool changes slowly, so it is looked at less often."""
        return self.strokes >= FEWEST_POOLED and not self.strokes % (self.memory // 10)

    def lines(self) -> Lines:
        assert self._newest
        over, healthy, allowed = (each / self._sums[-1] for each in self._sums[:-1])
        scatter = np.asarray(np.sqrt(self._variance) / self._sums[-1], np.float32)
        power = np.maximum(over + scatter, scatter / 10)
        spectrum = OrderSpectrum(power, scatter, self._newest.tones, self._newest.resolution)
        return Lines(spectrum, healthy, allowed)

    @property
    def network(self) -> dict[Family, float]:
        """Its mean log-odds. It hears one stroke at a time, so its missing a fault says nothing."""
        return {family: max(0, log_odds) for family, log_odds in self._network.items()}

    def still_there(self, order: float, band: int) -> bool:
        """Whether the newest stroke has its share of these impacts. After a repair it has not."""
        assert self._newest
        cells = cell(order * np.arange(1, 5))
        now = (self._newest.power - self._newest.floor)[band, cells]
        return bool(now.sum() >= (self._sums[0] / self._sums[-1])[band, cells].sum() / 2)
