"""The size of one fault's own impacts. models.diagnosis.impact_meter.py measures it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

# Vibration goes with the speed to about this power. It is not learnt from each axis, because a
# level must mean the same after a new commissioning, and on a sister machine.
SPEED_POWER = 0.8


class Size(NamedTuple):
    # Sizes by different measures cannot be compared.
    measure: Literal["lines", "place", "level"]
    # 0 where they are lost in the noise.
    impacts_g: float
    # Over the size at which such a fault becomes plain on this axis.
    over_db: float
    # Damage that was known at commissioning is over its size then, which was this much over plain.
    known_db: float = 0.0


# In one stroke, of the fault with this order and this stretch of the travel.
SizeOf = Callable[[float | None, tuple[float, float] | None], Size | None]
