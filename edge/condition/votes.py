"""The latest faulty strokes, and the damage that enough of them agree on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median, median_low
from typing import TypeVar

from pydantic import BaseModel

from edge.condition.setup import Way
from edge.messages import Damage
from edge.sentences import say
from models import reasons
from models.diagnosis.judgement import Evidence, Sign
from models.impact_size import Size
from models.stroke import Travel
from models.thresholds import SAME_PLACE_MM
from models.verdicts import COMPONENTS

# A healthy stroke speaks against a fault that showed at up to this ratio of its speed.
_SPEED_REACH = 1.15
# Slip and a misstated speed move an order by up to this share.
_SAME_ORDER = 0.04

_T = TypeVar("_T")


class Seen(Damage):
    """In one stroke."""

    size: Size | None = None
    # More than one where it rests on the pooled evidence of so many.
    strokes: int = 1


class Vote(BaseModel):
    """A faulty stroke."""

    number: int
    way: Way
    rpm: float
    damage: list[Seen]
    # The later strokes that could have shown the same.
    age: int = 0
    # No test stroke has followed it.
    latest: bool = True

    def could_show_in(self, rpm: float, travel: Travel | None, test: bool) -> bool:
        def passed(span_mm: tuple[float, float] | None) -> bool:
            if test or not (span_mm and travel):
                return True
            # One place is heard from some way off.
            return (
                travel.low_mm + SAME_PLACE_MM <= sum(span_mm) / 2 <= travel.high_mm - SAME_PLACE_MM
            )

        near = 1 / _SPEED_REACH <= rpm / self.rpm <= _SPEED_REACH
        return near and all(passed(each.span_mm) for each in self.damage)


def seen_of(sign: Sign, evidence: Evidence | None, size: Size | None) -> Seen:
    from_mm, to_mm = (round(mm, 1) for mm in sign.span_mm) if sign.span_mm else (None, None)
    return Seen(
        component=sign.component,
        candidates=list(sign.candidates),
        part=sign.part,
        from_mm=from_mm,
        to_mm=to_mm,
        order=sign.order,
        size=size,
        strokes=sign.strokes,
        impacts_g=size and float(f"{size.impacts_g:.3g}"),
        growth_db=size and round(max(0, size.over_db), 1),
        reason=say(sign.reason),
        reason_code=sign.reason.code,
        evidence=sign.evidence or evidence,
    )


def may_be_one(one: Damage, other: Damage, *, by_place: bool = True) -> bool:
    """Whether nothing tells the two apart. What either leaves open may be anything."""
    if one.part and other.part and one.part != other.part:
        return False
    here, there = one.span_mm, other.span_mm
    apart_mm = max(here[0], there[0]) - min(here[1], there[1]) if here and there else 0
    if by_place and apart_mm > 2 * SAME_PLACE_MM:
        return False
    if not (one.components and other.components):
        return True
    if not set(one.components) & set(other.components):
        return False
    if (one.component and other.component) or not (one.order and other.order):
        return True
    # Among candidates only the rate tells a second fault from a harmonic of the first.
    ratio = max(one.order, other.order) / min(one.order, other.order)
    return abs(ratio / round(ratio) - 1) <= _SAME_ORDER


def supporters(damage: Damage, votes: Iterable[Vote]) -> list[tuple[Vote, Seen]]:
    """The strokes that may have shown it, each with what it showed."""
    found = ((v, next((d for d in v.damage if may_be_one(d, damage)), None)) for v in votes)
    return [(vote, shown) for vote, shown in found if shown]


def agreed(shown: Sequence[Damage], needed: int) -> Damage:
    """It names only what `needed` strokes name. Oldest first."""

    def enough(names: Iterable[_T | None]) -> _T | None:
        counts = Counter(filter(None, names)).most_common(1)
        return next((name for name, count in counts if count >= needed), None)

    found = Damage(
        part=enough(each.part for each in shown),
        component=enough(each.component for each in shown),
    )
    naming = [each.components for each in shown if each.components]
    if not found.component and len(naming) >= needed:
        found.candidates = [name for name in COMPONENTS if any(name in each for each in naming)]
    places = [each for each in shown if each.span_mm]
    spans = [each.span_mm for each in places if each.span_mm and may_be_one(each, places[-1])]
    if len(spans) >= needed:
        found.from_mm, found.to_mm = (median(ends) for ends in zip(*spans, strict=True))
    own = [each for each in shown if may_be_one(each, found)]
    if orders := [each.order for each in own if each.order]:
        found.order = median_low(orders)
    return _explained(found, own or shown)


def _explained(found: Damage, shown: Sequence[Damage]) -> Damage:
    """With the words of the latest stroke that says just that much."""

    def names(damage: Damage) -> object:
        return damage.part, damage.components, damage.span_mm is None

    if same := next((each for each in reversed(shown) if names(each) == names(found)), None):
        return found.model_copy(
            update={name: getattr(same, name) for name in ("reason", "reason_code", "evidence")}
        )
    reason = reasons.STROKES_DISAGREE
    if found.component:
        reason = reasons.COMPONENT_BLAMED.of(component=found.component)
    found.reason, found.reason_code, found.evidence = say(reason), reason.code, shown[-1].evidence
    return found
