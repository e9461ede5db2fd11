"""`level_g`: one absolute measure of an axis over its whole life, whatever its baseline."""

from collections.abc import Sequence

from edge.messages import Learnt

LEVEL_RPM = 600.0
# Vibration goes with the speed to about this power. It is not learnt from each axis, because a
# level must mean the same after a new commissioning, and on a sister machine.
SPEED_POWER = 0.8


def level_of(rms_g: float, rpm: float, gain: float = 1.0) -> float:
    return float(f"{gain * rms_g * (LEVEL_RPM / rpm) ** SPEED_POWER:.4g}")


def gain_at(baselines: Sequence[Learnt], time_s: float) -> float:
    """That of the sensor which was then in use."""
    then = (each for each in reversed(baselines) if each.time.timestamp() <= time_s)
    return next((each.gain for each in then), 1.0)
