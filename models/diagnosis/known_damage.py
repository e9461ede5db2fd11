"""Damage that an axis had when it was commissioned.

Its baseline has the damage in it, so the detector hears nothing new. It is measured instead.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from models import reasons
from models.diagnosis.judgement import Judgement, Sign
from models.impact_size import SPEED_POWER, Size, SizeOf
from models.stroke import PooledRapids, Stroke
from models.verdicts import Component, Part

# With under half its amplitude left, it may have been repaired.
_STILL_THERE_DB = -6.0
_SAME_ORDER = 0.04


@dataclass(frozen=True)
class KnownDamage:
    """The first fields are those of a `Sign`."""

    component: Component | None
    candidates: Sequence[Component]
    part: Part | None
    span_mm: Sequence[float] | None
    order: float | None
    # Its size then, by direction, with "" for none. Empty where nothing of it could be heard.
    rpm: float
    impacts_g: Mapping[str, float]
    over_db: float

    @property
    def sign(self) -> Sign:
        span_mm = (self.span_mm[0], self.span_mm[1]) if self.span_mm else None
        names = self.component, tuple(self.candidates), self.part
        return Sign(reasons.KNOWN_DAMAGE, *names, span_mm=span_mm, order=self.order)

    def is_of(self, order: float | None, span_mm: Sequence[float] | None) -> bool:
        if order and self.order:
            return abs(order / self.order - 1) <= _SAME_ORDER
        if order or self.order or not (span_mm and self.span_mm):
            return False
        return span_mm[0] <= self.span_mm[1] and self.span_mm[0] <= span_mm[1]

    def since_then(self, stroke: Stroke, size: Size) -> Size:
        then_g = self.impacts_g.get(stroke.direction or "") or max(self.impacts_g.values())
        then_g *= (stroke.rpm / self.rpm) ** SPEED_POWER
        over_db = 20 * math.log10(size.impacts_g / then_g + 1e-9)
        return size._replace(over_db=over_db, known_db=max(0, self.over_db))


def with_known_damage(
    known: Sequence[KnownDamage], stroke: Stroke, judgement: Judgement, plain_size_of: SizeOf
) -> tuple[Judgement, SizeOf]:
    """No stroke is healthy against such a baseline, and growth counts from the commissioning."""
    heard = [each for each in known if each.impacts_g]

    def size_of(order: float | None, span_mm: tuple[float, float] | None) -> Size | None:
        size = plain_size_of(order, span_mm)
        then = next((each for each in heard if each.is_of(order, span_mm)), None)
        return then.since_then(stroke, size) if size and then else size

    def still_there(sign: Sign) -> bool:
        size = size_of(sign.order, sign.span_mm)
        return size is not None and size.over_db >= _STILL_THERE_DB

    measurable = not (judgement.obstacle or isinstance(stroke, PooledRapids))
    shown = [each for each in heard if measurable and still_there(each.sign)]
    if not shown:
        if known and judgement.verdict == "healthy":
            judgement = replace(
                judgement,
                verdict="unknown",
                reason=reasons.DAMAGED_BASELINE,
                confidence=0.0,
                obstacle="baseline",
            )
        return judgement, size_of
    new = (s for s in judgement.signs if not any(d.is_of(s.order, s.span_mm) for d in shown))
    signs = (*(each.sign for each in shown), *new)
    first = signs[0]
    parts = {each.part for each in signs if each.part and each.component == first.component}
    return replace(
        judgement,
        verdict="compound" if first.part and len(parts) > 1 else first.part or "abnormal",
        reason=first.reason,
        confidence=1.0,
        component=first.component,
        candidates=first.candidates,
        location_mm=sum(first.span_mm) / 2 if first.span_mm else None,
        signs=signs,
    ), size_of
