"""A new baseline beside the last one, so that it forgives nothing in silence."""

from collections.abc import Collection, Sequence
from datetime import datetime
from statistics import fmean, median

from edge.condition.level import LEVEL_RPM, feed_rpm, learnt_level_g, level_of, over_db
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
    rise_db = over_db(now_g, then_g)
    day = datetime.fromisoformat(last.time).astimezone().date()
    figures = f"{now_g:.3g} g, against {then_g:.3g} g on {day} ({rise_db:+z.1f} dB)"
    slack_db = _SPEED_DOUBT * abs(over_db(rpm, feed_rpm(last)))
    if rise_db - slack_db >= (COLD_DB if add else ROUGHER_DB) and not accepted:
        raise ModelError(
            f"axis {axis} is rougher than at its last commissioning: {figures}\n"
            "After a repair, have the work checked. Otherwise say what it is: "
            "--force for a noise that you have inspected and accept, "
            "--damaged for damage to follow, or --new-sensor if the sensor was changed or moved"
        )
    return f"Its vibration, as at {LEVEL_RPM:g} rpm, is {figures}."
