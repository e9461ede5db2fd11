"""Which rates, speeds and levels can be judged, and which cannot be true at all."""

import numpy as np

from drivers.files.table import Floats, Unusable

# Impacts ring the housing at 1 kHz and up, and the envelope needs a band above that. The clock of a
# 5 kHz logger may run a little slow.
LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 4_900, 2_000_000
LOWEST_RPM, HIGHEST_RPM = 1, 60_000
# Below this, a "rate" is the shaft's, or is in kHz.
_LOWEST_POSSIBLE_HZ = 250
# A wrecked bearing stays well under this half of the time. A converter's counts do not.
_HIGHEST_POSSIBLE_G = 30.0


def is_possible_rate(rate_hz: float) -> bool:
    return _LOWEST_POSSIBLE_HZ <= rate_hz <= HIGHEST_RATE_HZ


def is_possible_rpm(rpm: float) -> bool:
    return LOWEST_RPM <= rpm <= HIGHEST_RPM


def impossible_level_g(accel_g: Floats) -> float | None:
    """The usual swing, if no machine could have it."""
    finite = accel_g[np.isfinite(accel_g)]
    swing_g = float(np.median(np.abs(finite - np.median(finite)))) if len(finite) else 0.0
    return swing_g if swing_g > _HIGHEST_POSSIBLE_G else None


def check_rate(rate_hz: float) -> None:
    if not rate_hz >= LOWEST_RATE_HZ:
        correct = "" if is_possible_rate(rate_hz) else " If that is not the rate, give --rate."
        raise Unusable(
            f"a sample rate of {rate_hz:g} Hz is too low: bearing impacts ring at several kHz, and "
            f"it shows nothing above {rate_hz / 2:g} Hz.\n"
            f"Record at 10,000 Hz or more ({LOWEST_RATE_HZ:,} at the least).{correct}"
        )
    if rate_hz > HIGHEST_RATE_HZ:
        raise Unusable(
            f"a sample rate of {rate_hz:g} Hz is over the limit of {HIGHEST_RATE_HZ:,}.\n"
            "If that is not the rate, give --rate."
        )


def check_rpm(rpm: float | None) -> None:
    if rpm is not None and not is_possible_rpm(rpm):
        raise Unusable(
            f"a speed of {rpm:,.10g} rpm is outside the limits of {LOWEST_RPM} to {HIGHEST_RPM:,}."
            "\nGive the turns a minute of the screw, such as --rpm 600."
        )
