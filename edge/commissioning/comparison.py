"""A new baseline beside the last one, so that it forgives nothing in silence."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from statistics import fmean, median

from edge.condition.level import LEVEL_RPM, feed_rpm, learnt_level_g, level_of
from edge.condition.notices import COLD_DB
from models.diagnosis.baseline import Baseline
from models.diagnosis.baseline_collector import SpeedSample
from models.errors import ModelError
from models.stroke import same_speed
from models.verdicts import Accepted

# Twice the power. A warm and a cold axis are mostly within it.
ROUGHER_DB = 3.0
# How far the power of the speed that levels follow may be off.
_SPEED_DOUBT = 0.5
# More would have been an alarm, and a person has ended that.
_MOST_WEAR_DB = 5.0


def compared(
    axis: str,
    speeds: Sequence[SpeedSample],
    last: Baseline | None,
    accepted: Collection[Accepted],
    add: bool,
) -> str | None:
    """The comparison in words. Raises `ModelError` if the axis is rougher, and nobody said why."""
    steady = [speed for speed in speeds if not speed.pooled]
    if not (steady and last and (then_g := learnt_level_g(last))) or "sensor" in accepted:
        return None
    rpm = max(steady, key=lambda speed: sum(each.seconds for each, _ in speed.strokes)).rpm
    rms_g = fmean(
        median(measured.rms_g for _, measured in speed.strokes)
        for speed in steady
        if same_speed(speed.rpm, rpm)
    )
    now_g = level_of(rms_g, rpm, last.gain)
    rise_db = _decibels(now_g / then_g)
    day = datetime.fromisoformat(last.time).astimezone().date()
    figures = f"{now_g:.3g} g, against {then_g:.3g} g on {day} ({rise_db:+z.1f} dB)"
    slack_db = _SPEED_DOUBT * abs(_decibels(rpm / feed_rpm(last)))
    if rise_db - slack_db >= (COLD_DB if add else ROUGHER_DB) and not accepted:
        raise ModelError(
            f"axis {axis} is rougher than at its last commissioning: {figures}\n"
            "After a repair, have the work checked. Otherwise say what it is: "
            "--force for a noise that you have inspected and accept, "
            "--damaged for damage to follow, or --new-sensor if the sensor was changed or moved"
        )
    return f"Its vibration, as at {LEVEL_RPM:g} rpm, is {figures}."


def carried_over(new: Baseline, last: Baseline, level_g: float | None) -> tuple[Baseline, str]:
    """To another sensor, which is taken to hear the axis as it last was: at `level_g`."""
    then_g, heard_g = learnt_level_g(last), learnt_level_g(new)
    if not (then_g and heard_g):
        raise ModelError("a trend is carried over only from one test cycle to another")
    level_g = level_g or then_g
    wear_db = min(max(0, _decibels(level_g / then_g)), _MOST_WEAR_DB)
    reads_db = _decibels(heard_g * last.gain / level_g)
    words = (
        f"The new sensor reads {reads_db:+z.1f} dB against the old. The trend goes on from "
        f"{level_g:.3g} g, with {wear_db:.1f} dB of wear since the last baseline."
    )
    return replace(new.quieter([wear_db]), gain=level_g / heard_g), words


def _decibels(ratio: float) -> float:
    return 20 * math.log10(ratio)
