"""`level_g`: one absolute measure of an axis over its whole life, whatever its baseline."""

import math
from collections.abc import Sequence
from datetime import datetime
from statistics import fmean
from typing import TYPE_CHECKING

from edge.messages import Learnt
from models.impact_size import SPEED_POWER
from models.stroke import same_speed

if TYPE_CHECKING:
    from models.diagnosis.baseline import Baseline

LEVEL_RPM = 600.0
_MOST_BASELINES = 100


def level_of(rms_g: float, rpm: float, gain: float = 1.0) -> float:
    return float(f"{gain * rms_g * (LEVEL_RPM / rpm) ** SPEED_POWER:.4g}")


def feed_rpm(baseline: "Baseline") -> float:
    """The speed that was heard for longest, which is the test cycle's feed."""
    return max(baseline.sounds, key=lambda sound: sound.seconds).rpm


def learnt_level_g(baseline: "Baseline") -> float | None:
    if not baseline.sounds:
        return None
    rpm = feed_rpm(baseline)
    sounds = [sound for sound in baseline.sounds if same_speed(sound.rpm, rpm)]
    rms_g = fmean(float(sound.usual[0]) for sound in sounds)
    return level_of(rms_g, fmean(sound.rpm for sound in sounds), baseline.gain)


def with_baseline(baselines: list[Learnt], baseline: "Baseline | None") -> list[Learnt]:
    if not baseline:
        return baselines
    time = datetime.fromisoformat(baseline.time)
    if baselines and baselines[-1].time == time:
        return baselines
    learnt = Learnt(
        time=time, level_g=learnt_level_g(baseline), accepted=baseline.accepted, gain=baseline.gain
    )
    return [*baselines, learnt][-_MOST_BASELINES:]


def gain_at(baselines: Sequence[Learnt], time_s: float) -> float:
    """That of the sensor which was then in use."""
    then = (each for each in reversed(baselines) if each.time.timestamp() <= time_s)
    return next((each.gain for each in then), 1.0)


def over_db(amplitude: float, other: float) -> float:
    return 20 * math.log10(amplitude / other)
