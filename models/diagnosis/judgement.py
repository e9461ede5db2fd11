"""What judging a stroke gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from models.reasons import Reason
from models.verdicts import Component, Part, Verdict

if TYPE_CHECKING:  # Subscribers parse `Evidence`, and start sooner without NumPy.
    from models.stroke import Samples


@dataclass(frozen=True)
class Evidence:
    """Published as it stands. Each `_db` is over the baseline.

    With no baseline the lines are over what a healthy bearing may show, and other `_db` are None.
    The lines are those of the fixed bearing, and None where its orders are not known.
    """

    outer_db: float | None
    inner_db: float | None
    ball_db: float | None
    cage_db: float | None
    # Either side of the strongest of those lines: a shaft turn apart, or a cage turn for a ball.
    sidebands_db: float | None
    rms_g: float
    rms_db: float | None
    peak_g: float
    peak_db: float | None
    kurtosis: float
    kurtosis_db: float | None
    # The leading evidence in words, such as "outer-race line 14 dB over baseline".
    summary: str
    # Strikes a turn of the leading impacts: their fundamental.
    order: float | None = None
    # The strongest sign of each component that is described, or that is blamed.
    bearing_db: float | None = None
    far_bearing_db: float | None = None
    nut_db: float | None = None
    screw_db: float | None = None
    guide_db: float | None = None
    coupling_db: float | None = None
    motor_db: float | None = None
    belt_db: float | None = None
    cover_db: float | None = None


@dataclass(frozen=True)
class Spectrum:
    """The envelope spectrum in the band that shows the most, in dB over its own noise floor."""

    # Multiples of the true shaft speed, evenly spaced from 0.
    orders: Samples
    now_db: Samples
    baseline_db: Samples | None
    band_hz: tuple[float, float]


@dataclass(frozen=True)
class Profile:
    """Vibration along the travel, in bins of PROFILE_BIN_MM on a grid through 0 mm."""

    centres_mm: Samples
    # Over the baseline, or over the stroke's own median where there is none.
    level_db: Samples


# What kept a stroke from a verdict, where that bears on whether the monitor is blind.
Obstacle = Literal["sensor", "speed", "cutting", "machine_off", "baseline"]


@dataclass(frozen=True)
class Sign:
    """What a stroke shows of one fault. Signs that recur become a finding."""

    reason: Reason
    # What to replace or, where the evidence singles none out, those that fit.
    component: Component | None = None
    candidates: tuple[Component, ...] = ()
    # Of a bearing.
    part: Part | None = None
    # The stretch of travel that it keeps to. Both ends are the same for one place.
    span_mm: tuple[float, float] | None = None
    # Its strikes in a turn.
    order: float | None = None
    # Where nothing but the level has risen: by how much.
    louder_db: float | None = None
    # How many strokes it rests on. Those of a pool are not counted again.
    strokes: int = 1
    # Of this fault alone.
    evidence: Evidence | None = None


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    # The speed found in the signal, or the stroke's own.
    rpm: float
    # Why the verdict is `unknown` or `abnormal`.
    reason: Reason | None = None
    # 0 to 1: how far the stroke is from getting another verdict. 0 for `unknown`.
    confidence: float = 0.0
    # The network alone.
    probabilities: dict[Verdict, float] = field(default_factory=dict)
    # The evidence alone.
    evidence_verdict: Verdict = "unknown"
    evidence: Evidence | None = None
    # How much the vibration has grown over the baseline.
    growth_db: float | None = None
    # Where a disturbance is that keeps to one position.
    location_mm: float | None = None
    spectrum: Spectrum | None = None
    profile: Profile | None = None
    obstacle: Obstacle | None = None
    # What to replace or, where the evidence singles none out, those that fit.
    component: Component | None = None
    candidates: Sequence[Component] = ()
    # One for each fault that it shows, the leading one first. The fields above are of that one.
    signs: tuple[Sign, ...] = ()
    # Of a stroke with no damage: each band's level over the baseline, at the most.
    levels_db: Sequence[float] = ()
    # See `drift` in evidence.py.
    drift: dict[str, float] = field(default_factory=dict)
