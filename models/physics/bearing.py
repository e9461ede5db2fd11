"""Bearing kinematics, for a turning inner ring and a fixed outer ring."""

import math
from dataclasses import dataclass

from models.errors import ModelError

# No bearing that feedmon is meant for turns faster.
MAX_RPM = 60_000


@dataclass(frozen=True)
class Orders:
    """Events for each turn of the shaft."""

    outer: float
    inner: float
    # The ball's spin. A damaged ball strikes both races, so at twice this.
    ball: float

    def __post_init__(self) -> None:
        if not (1 < self.outer < self.inner < 100 and 0.5 < self.ball < 50):
            raise ModelError(
                f"orders {self.outer:g}, {self.inner:g}, {self.ball:g} fit no bearing: give outer, "
                "inner and ball spin as multiples of shaft speed, with inner above outer"
            )
        ratio = (self.inner - self.outer) / (self.inner + self.outer)
        # The race orders bound the spin, which is highest with no contact angle.
        if self.ball > 1.3 * (1 - ratio**2) / (2 * ratio):
            raise ModelError(
                f"ball spin {self.ball:g} is too high for race orders {self.outer:g} and "
                f"{self.inner:g}: some makers list twice the spin, so try {self.ball / 2:g}"
            )

    @property
    def cage(self) -> float:
        # Outer and inner add up to the number of balls, and each ball passes once a cage turn.
        return self.outer / (self.outer + self.inner)

    @classmethod
    def from_geometry(
        cls, balls: int, ball_mm: float, pitch_mm: float, contact_deg: float = 0.0
    ) -> "Orders":
        ratio = ball_mm / pitch_mm * math.cos(math.radians(contact_deg))
        return cls(
            outer=balls / 2 * (1 - ratio),
            inner=balls / 2 * (1 + ratio),
            ball=pitch_mm / (2 * ball_mm) * (1 - ratio**2),
        )


@dataclass(frozen=True)
class BearingType:
    """A bearing whose designation is understood, but whose balls are not known."""

    words: str
    # No maker's design of this type has a race or a ball strike outside these orders.
    lowest: float
    highest: float
