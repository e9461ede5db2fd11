"""Sorting healthy running by direction and speed, and keeping out what is not healthy."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from models import reasons
from models.diagnosis.baseline import Baseline, HealthySound
from models.diagnosis.context import cutting, from_elsewhere
from models.diagnosis.evidence import PART_WORDS, evidence
from models.diagnosis.explain import explain
from models.diagnosis.memory import StrokeMemory
from models.diagnosis.reading import Reading
from models.diagnosis.signs import Shown, comb_signs
from models.errors import ModelError
from models.features.measurement import Measurement, measure
from models.physics.components import Mechanics
from models.stroke import Direction, PooledRapids, Stroke
from models.thresholds import DAMAGE, IMPACTS_DB, TONE_KURTOSIS
from models.verdicts import COMPONENT_WORDS

WHAT_IT_IS = (
    "Have the axis checked. Then add --force for a noise that you accept, "
    "or commission with --damaged to follow damage"
)
MAX_SPEEDS = 48
# Strokes whose speeds are within this share are learnt together.
_ALIKE = 0.05
# A little under 2 s, so that a two-second file is enough whatever its rate.
MIN_SECONDS = 1.95
_KEPT_STROKES = 60
_ODD_DB = 6.0


@dataclass
class SpeedSample:
    """The strokes at one speed in one direction: an even sample of them, once there are many."""

    direction: Direction | None
    rpm: float
    strokes: list[tuple[Stroke, Measurement]] = field(default_factory=list)
    seen: int = 0
    # Of pooled rapids, which are learnt together whatever their speed.
    pooled: bool = False


def are_alike(one: "Stroke | SpeedSample", other: "SpeedSample | HealthySound") -> bool:
    return one.direction == other.direction and abs(one.rpm / other.rpm - 1) <= _ALIKE


class _Fault(NamedTuple):
    words: str
    certain: bool = False


def _as_damage(shown: Shown, reading: Reading) -> _Fault | None:
    sign, hard = shown.sign, reading.impacts_rise_db >= IMPACTS_DB
    if sign.part:
        summary = evidence(reading, sign.part, (shown,)).summary
        return _Fault(f"{PART_WORDS[sign.part]} damage ({sign.part}: {summary})", certain=True)
    impacts = f"clear impacts at {sign.order:.2f}× shaft speed"
    if not (sign.component or sign.candidates):
        return None
    if sign.span_mm:
        return _Fault(f"{impacts} over a stretch of the travel, as from a worn screw")
    if sign.component and hard:
        return _Fault(f"{impacts}, as from damage to {COMPONENT_WORDS[sign.component]}")
    of_a_part = shown.comb and any(each.part for each in shown.comb.fits)
    if of_a_part or sign.reason == reasons.SPEED_UNCONFIRMED:
        return _Fault(f"{impacts}, near a rate of a bearing's own")
    # What the bearing's orders rule out is the nut's or the drive's own sound.
    if reading.mechanics.orders:
        return None
    return _Fault(
        f"{impacts}, which could be damage since no `bearing` with known orders rules that out"
    )


class BaselineCollector:
    """Takes strokes one at a time, so that an hour of running needs no more memory than minutes."""

    def __init__(
        self, mechanics: Mechanics, earlier: Baseline | None = None, trusting: bool = False
    ) -> None:
        self.left_out: Counter[str] = Counter()
        self._mechanics = mechanics
        self._earlier = earlier
        self._trusting = trusting
        self._memory = StrokeMemory()
        self._speeds: list[SpeedSample] = []
        self._rng = np.random.default_rng(0)
        self._strokes: Counter[str] = Counter()
        self._faults: dict[str, list[_Fault]] = {}

    def add(self, stroke: Stroke, origin: str = "the recording") -> None:
        measured = measure(stroke)
        self._strokes[origin] += 1
        if not self._trusting and (fault := self._fault(stroke, measured)):
            faults = self._faults.setdefault(origin, [])
            faults.append(fault)
            self.left_out["looked faulty"] += 1
            # Other impacts may be some cutting in a long run, and are weighed at the end.
            self._refuse_if(sum(each.certain for each in faults) >= 3, origin)
            return
        pooled = isinstance(stroke, PooledRapids)
        alike = (s for s in self._speeds if s.pooled == pooled and (pooled or are_alike(stroke, s)))
        speed = next(alike, None)
        if speed is None:
            if len(self._speeds) == MAX_SPEEDS:
                raise ModelError(
                    f"the running has more than {MAX_SPEEDS} speeds and directions: "
                    "commission on the test cycle, not on production"
                )
            self._speeds.append(speed := SpeedSample(stroke.direction, stroke.rpm, pooled=pooled))
        speed.seen += 1
        no_raw = stroke.raw_g[:0].copy(), stroke.raw_rate_hz
        light = (
            Stroke(stroke.accel_g, *no_raw, stroke.rpm, stroke.direction, start_g=stroke.start_g),
            replace(measured, envelopes=()),
        )
        if len(speed.strokes) < _KEPT_STROKES:
            speed.strokes.append(light)
        elif (slot := self._rng.integers(speed.seen)) < _KEPT_STROKES:
            speed.strokes[slot] = light

    def _fault(self, stroke: Stroke, measured: Measurement) -> _Fault | None:
        """Clear impacts that could be damage."""
        # An earlier baseline hears what is still too faint to tell from any healthy bearing.
        healthy = self._earlier.expected(stroke) if self._earlier else None
        profile = healthy.travel_profile if healthy else None
        profile = self._memory.align(profile, stroke) if profile else None
        reading = Reading(stroke, measured, self._mechanics, healthy, profile)
        combs = explain(reading.lines, reading.search, DAMAGE)
        found = comb_signs(combs, reading, self._memory)
        if reading.new_places and not (found and found[0].sign.part):
            at_mm = reading.new_places[0].position_mm
            return _Fault(f"a knock at {at_mm:.0f} mm, as from a pit")
        if measured.kurtosis < TONE_KURTOSIS:
            return None
        if not found:
            hard = reading.impacts_rise_db >= IMPACTS_DB
            return _Fault("hard impacts at no steady rate") if hard else None
        if isinstance(stroke, PooledRapids) and cutting(found, reading, self._memory, False):
            return None
        own = (each for each in found if not from_elsewhere(each, reading, ()))
        return next(filter(None, (_as_damage(each, reading) for each in own)), None)

    def _refuse_if(self, faulty: bool, origin: str) -> None:
        if faulty:
            raise ModelError(
                f"{origin} already shows {self._faults[origin][-1].words}, "
                f"so it cannot be the baseline\n{WHAT_IT_IS}"
            )

    def finish(self) -> list[SpeedSample]:
        """The speeds that have enough healthy running."""
        for origin, faults in self._faults.items():
            self._refuse_if(3 * len(faults) >= self._strokes[origin], origin)
        speeds = []
        for speed in self._speeds:
            levels = np.array([measured.levels.lasting[0] for _, measured in speed.strokes])
            # Cutting that got into the baseline would hide faults as loud as itself.
            usual = levels <= np.percentile(levels, 25) + _ODD_DB
            kept = [pair for pair, keep in zip(speed.strokes, usual, strict=True) if keep]
            self.left_out["far louder than the rest at their speed"] += len(usual) - len(kept)
            if sum(stroke.seconds for stroke, _ in kept) >= MIN_SECONDS:
                speeds.append(replace(speed, strokes=kept))
            else:
                self.left_out["at a speed with under 2 s of running"] += len(kept)
        self.left_out = +self.left_out
        if not speeds:
            why = "; ".join(f"{count} {reason}" for reason, count in self.left_out.most_common(3))
            raise ModelError(
                f"no speed has 2 s of steady running to learn from ({why or 'no move was seen'})\n"
                "Give longer moves or more of them, such as those of `feedmon cycle`"
            )
        return speeds
