"""`commission --damaged`: what the damage is, and how large it is now."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from edge.condition.votes import agreed, may_be_one, seen_of
from edge.messages import Damage
from models.diagnosis.baseline import Baseline
from models.diagnosis.impact_meter import ImpactMeter
from models.diagnosis.judge import Judge
from models.diagnosis.judgement import Sign
from models.diagnosis.known_damage import KnownDamage
from models.stroke import Stroke, same_speed


def recurring(signs: Sequence[Sequence[Sign]]) -> list[Damage]:
    """From each stroke's signs. What under a third of them show may be some cutting."""
    groups: list[list[Damage]] = []
    for sign in (sign for each in signs for sign in each if sign.order or sign.span_mm):
        seen = seen_of(sign, None, None)
        if not (group := next((each for each in groups if may_be_one(each[0], seen)), None)):
            groups.append(group := [])
        group.append(seen)
    often = (each for each in groups if 3 * len(each) >= len(signs))
    return [agreed(each, len(each) // 2 + 1) for each in often]


def loudest_rhythm(judge: Judge, strokes: Sequence[Stroke]) -> list[Damage]:
    """With no earlier baseline only a bearing's damage is named. This takes any line for damage."""
    assert judge.baseline
    sounds = (replace(each, lines=np.zeros_like(each.lines)) for each in judge.baseline.sounds)
    without_lines = Baseline(tuple(sounds), judge.baseline.time)
    judge = Judge(judge.model, judge.network, judge.mechanics, without_lines)
    return recurring([judge.judge(stroke).signs[:1] for stroke in strokes])[:1]


def measured(damage: Damage, strokes: Sequence[Stroke]) -> KnownDamage:
    """At the speed of the longest stroke, which is the test cycle's feed."""
    rpm = max(strokes, key=lambda stroke: stroke.turns).rpm
    sizes = [
        (stroke.direction or "", size)
        for stroke in strokes
        if same_speed(stroke.rpm, rpm) and (damage.order or damage.span_mm)
        if (size := ImpactMeter(stroke, None).size(damage.order, damage.span_mm))
        if size.impacts_g
    ]
    ways = {way: [size for own, size in sizes if own == way] for way, _ in sizes}
    return KnownDamage(
        damage.component,
        damage.candidates,
        damage.part,
        damage.span_mm,
        damage.order,
        float(rpm),
        {way: median(size.impacts_g for size in each) for way, each in ways.items()},
        max((median(size.over_db for size in each) for each in ways.values()), default=0.0),
    )
