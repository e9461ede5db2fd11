"""The moving parts of a feed axis, as far as they are described."""

import math
from dataclasses import dataclass

from models.physics.bearing import BearingType, Orders

NUT_CONTACT = math.cos(math.radians(45))


def nut_order(ball_mm: float, pitch_mm: float, lead_mm: float) -> float:
    """A turn of the nut is a bearing full of balls, on a track that the lead makes longer."""
    track_mm = math.hypot(math.pi * pitch_mm, lead_mm)
    # A helix is less curved than its circle, by the squared cosine of the lead angle.
    curved = (math.pi * pitch_mm / track_mm) ** 2
    return track_mm / ball_mm / 2 * (1 - ball_mm / pitch_mm * NUT_CONTACT * curved)


def guide_order(ball_mm: float, lead_mm: float) -> float:
    """A carriage's balls go at half its speed."""
    return lead_mm / (2 * ball_mm)


@dataclass(frozen=True)
class Motor:
    bearing: Orders | BearingType | None = None
    # To one turn of the screw. A coupling has 1, and anything else is a belt.
    turns: float = 1.0


@dataclass(frozen=True)
class Mechanics:
    """What is known of one axis. None: not described."""

    bearing: Orders | BearingType | None = None
    far_bearing: Orders | BearingType | None = None
    # Ball passes in a turn.
    nut: float | None = None
    guide: float | None = None
    motor: Motor | None = None
    lead_mm: float = 10.0

    @property
    def orders(self) -> Orders | None:
        """Of the fixed bearing."""
        return self.bearing if isinstance(self.bearing, Orders) else None
