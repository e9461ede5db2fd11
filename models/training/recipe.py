"""How a network is trained. The defaults are its paper's."""

from dataclasses import dataclass, field

from models.errors import ModelError
from models.modelfile import Arch, ModelInfo
from models.training.clips import Classes

BATCH = 32
# Our departures from the papers. models/training/augment.py gives the reason for each.
AUGMENTATIONS = ("shift", "speed", "tones", "mount", "noise")
LOAD_AUGMENTATIONS = ("shift", "tones", "mount")


@dataclass(frozen=True)
class Recipe:
    arch: Arch = "msfn"
    # Keyword arguments of the architecture, and "ablation".
    settings: dict[str, int | float | str] = field(default_factory=dict)
    epochs: int = 50
    # Epochs with no gain on the validation windows that end the training; 0 for never.
    patience: int = 10
    augment: tuple[str, ...] = ()
    # Lower the learning rate to zero along a cosine, run every epoch and keep the last weights.
    anneal: bool = False
    # For loads that were not recorded: soft targets, and for MSFN a whitened first layer and
    # larger steps. It goes with LOAD_AUGMENTATIONS and `anneal`.
    across_loads: bool = False
    # The network is trained already: go gently, and leave batch norm's statistics as they are.
    refine: bool = False

    def __post_init__(self) -> None:
        if unknown := [name for name in self.augment if name not in AUGMENTATIONS]:
            raise ModelError(
                f"there is no augmentation {unknown[0]!r}: choose from {', '.join(AUGMENTATIONS)}"
            )
        if self.arch != "msfn" and self.settings:
            raise ModelError(f"{', '.join(self.settings)}: only MSFN has that; leave it out")

    @property
    def learning_rate(self) -> float:
        if self.refine:
            return 0.0003
        if self.arch == "msfn":
            return 0.003 if self.across_loads else 0.001
        return 0.01

    @property
    def smoothing(self) -> float:
        """The share of each target that is spread over all classes.

        It must leave room for the 0.9 at which the daemon's rule takes a network as sure.
        """
        return 0.05 if self.across_loads else 0.0

    @property
    def whitens(self) -> bool:
        """A scalogram's picture shows the quiet bands as it is."""
        return self.across_loads and self.arch == "msfn"

    @property
    def random_shares(self) -> tuple[float, float, float]:
        """Training, validation and test, when windows are split at random."""
        return (0.7, 0.2, 0.1) if self.arch == "msfn" else (0.8, 0.1, 0.1)

    def describe(self, classes: Classes) -> ModelInfo:
        return ModelInfo(
            arch=self.arch, settings=self.settings, classes=classes.names, verdicts=classes.verdicts
        )
