"""From a comb or a loud place to the component that makes it, or to those that could."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from models import reasons
from models import thresholds as limit
from models.diagnosis.explain import Comb
from models.diagnosis.judgement import Sign
from models.diagnosis.reading import Reading
from models.features.order_spectrum import cell
from models.physics.components import Mechanics
from models.physics.families import NUT_ORDERS, SLIP, could_strike, families_of
from models.reasons import Reason
from models.stroke import LoudPlace, Travel
from models.verdicts import COMPONENTS, Component


def blame(comb: Comb, reading: Reading, *, whole: bool) -> Sign:
    """`whole`: it was heard over most of the travel, so it is no worn stretch of the screw."""
    mechanics, order = reading.mechanics, comb.order / reading.speed
    fits = [each for each in comb.fits if each.component and not (whole and each.source == "screw")]
    names = {each.component for each in fits}
    if comb.of_rival and comb.fits[0].source == "drive":
        return Sign(reasons.DRIVE_RATE, order=order)
    if comb.of_rival:
        if not knocks(comb, reading):
            return Sign(reasons.NEW_RHYTHM.of(order=order), order=order)
        belted = mechanics.motor and mechanics.motor.turns != 1
        return _among({*names, "belt" if belted else "coupling"}, order)
    if not names - {"screw"}:
        names |= could_strike(mechanics, order) - ({"screw"} if whole else set())
        off = (abs(comb.order / each.order - 1) for each in families_of(mechanics) if each.part)
        reason = reasons.NEW_IMPACTS.of(order=order)
        if min(off, default=1) < reading.speed_error + SLIP and not reading.search.speed_is_sure:
            reason = reasons.SPEED_UNCONFIRMED
        if names == {"belt"}:
            return _among(names, order)
        return Sign(reason, candidates=_in_order(names), order=order)
    parts = {each.part for each in fits}
    if comb.slow and mechanics.motor and "belt" in could_strike(mechanics, order):
        names.add("belt")
    if None in parts or len(parts) == 1:
        # The same race of either bearing is still that race.
        return replace(_among(names, order), part=parts.pop() if len(parts) == 1 else None)
    return _among(names, order, reasons.PARTS_ALIKE)


def knocks(comb: Comb, reading: Reading) -> bool:
    """Unbalance draws two or three harmonics, and a knock many."""
    heights = reading.lines.heights[comb.band, cell(comb.order * np.arange(1, 10))]
    return bool(np.median(heights[3:]) >= max(2, heights[:3].max() / 10))


def blame_stretch(comb: Comb, reading: Reading, worn: Travel, *, before: bool) -> Sign:
    """For impacts that keep to `worn`. `before`: they did so on an earlier pass."""
    order, span_mm = comb.order / reading.speed, (worn.low_mm, worn.high_mm)
    names = {each.component for each in comb.fits} - {None, "nut", "screw"}
    # A rail is struck at its carriage's rate, which is far under a nut's.
    component: Component = "guide" if "guide" in names or order < NUT_ORDERS[0] else "screw"
    if not before and (names - {"guide"} or not comb.fits):
        # A bearing's impacts may come and go by chance, but not twice at the same place.
        others = names or could_strike(reading.mechanics, order) - {"nut"}
        return replace(_among({*others, component}, order), span_mm=span_mm)
    reason = reasons.WORN_STRETCH.of(component=component, low=worn.low_mm, high=worn.high_mm)
    return Sign(reason, component, span_mm=span_mm, order=order)


def blame_place(place: LoudPlace, mechanics: Mechanics) -> Sign:
    """A nut's balls drum over a pit, a carriage's strike about once a turn, and a cover once."""
    at_mm = place.position_mm
    span_mm = (at_mm, at_mm)
    if place.turns < limit.CLACK_TURNS:
        return Sign(reasons.CLACK.of(mm=at_mm), "cover", span_mm=span_mm)
    drums = (place.order or 0) > max(NUT_ORDERS[0], 1.5 * (mechanics.guide or 0))
    if drums and place.turns >= limit.PIT_TURNS:
        return Sign(reasons.PIT.of(mm=at_mm), "screw", span_mm=span_mm)
    candidates: tuple[Component, ...] = ("screw", "guide", "cover")
    return Sign(reasons.AT_ONE_PLACE.of(mm=at_mm), candidates=candidates, span_mm=span_mm)


def _among(names: Iterable[str | None], order: float, reason: Reason | None = None) -> Sign:
    first, *others = ordered = _in_order(names)
    if not others:
        reason = reason or reasons.COMPONENT_DAMAGED.of(component=first, order=order)
        return Sign(reason, first, order=order)
    several = reasons.FITS_SEVERAL_IN_PART if "screw" in ordered else reasons.FITS_SEVERAL
    return Sign(reason or several.of(order=order, components=ordered), None, ordered, order=order)


def _in_order(names: Iterable[str | None]) -> tuple[Component, ...]:
    given = set(names)
    return tuple(name for name in COMPONENTS if name in given)
