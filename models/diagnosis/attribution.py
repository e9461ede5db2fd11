"""From the leading impacts to the component that makes them, or to those that could."""

import math
from dataclasses import dataclass, replace

from models import reasons
from models.diagnosis.part_match import PartMatch, at_drive_rate, match_part, speed_error
from models.features.lines import SLOW_ORDER, Comb, Lines
from models.physics.bearing import Orders
from models.physics.components import SLIP, Mechanics, Signature
from models.reasons import Reason
from models.stroke import Stroke, Travel
from models.thresholds import CLEAR_DB, FAINT_DB, SECOND_RACE_WITHIN_DB
from models.verdicts import COMPONENTS, Component, Verdict

# A carrier tops its sidebands by about this much.
_OVER_SIDEBAND_DB = 5.0


@dataclass(frozen=True)
class Attribution:
    verdict: Verdict = "abnormal"
    component: Component | None = None
    candidates: tuple[Component, ...] = ()
    reason: Reason | None = None
    span_mm: tuple[float, float] | None = None
    # It fits something that the configuration describes.
    described: bool = True


@dataclass(frozen=True)
class Combs:
    """What a stroke shows at the rates of its components, and the comb that leads."""

    mechanics: Mechanics
    stroke: Stroke
    lines: Lines
    bearings: dict[Component, PartMatch]
    others: dict[Signature, Comb]
    leading: Comb

    @classmethod
    def find(cls, lines: Lines, mechanics: Mechanics, stroke: Stroke) -> "Combs":
        known: dict[Component, object] = {
            "bearing": mechanics.bearing,
            "far_bearing": mechanics.far_bearing,
        }
        bearings = {
            name: match_part(lines, orders, stroke)
            for name, orders in known.items()
            if isinstance(orders, Orders)
        }
        others = {
            each: lines.comb(each.order, each.tolerance + speed_error(stroke))
            for each in mechanics.signatures
            if each.verdict == "abnormal"
        }
        parts = [match.comb for match in bearings.values()]
        return cls(mechanics, stroke, lines, bearings, others, _leading(lines, parts, others))

    @property
    def match(self) -> PartMatch | None:
        """Of the bearing that draws the leading comb, if one does."""
        return next((each for each in self.bearings.values() if each.comb is self.leading), None)

    @property
    def speed_scale(self) -> float:
        match = self.match or self.bearings.get("bearing")
        return match.speed_scale if match else 1.0

    def strength_db(self, component: Component) -> float | None:
        combs = [comb for each, comb in self.others.items() if each.component == component]
        combs += [self.bearings[component].comb] if component in self.bearings else []
        return max((comb.strength_db for comb in combs), default=None)

    def fitting(self) -> list[Signature]:
        """Every signature that could draw the leading comb."""
        comb, match, error = self.leading, self.match, speed_error(self.stroke)
        scale = match.speed_scale if match else 1.0
        if match and match.part:
            error = min(error, SLIP / 2)
        # A short move's lines are wide, so their order is less sure.
        error += self.lines.resolution / 3 / comb.order

        def fits(each: Signature) -> bool:
            if each.verdict != "abnormal" and match is self.bearings[each.component]:
                # Its own parts were told apart when the comb was found.
                return match.combs[each.verdict] is comb
            near = abs(math.log(comb.order / each.order / scale)) <= each.tolerance + error
            return near and (not each.knocks or self.lines.knocks(comb))

        found = [each for each in self.mechanics.signatures if fits(each)]
        # A damaged ball rides the cage, so without its sidebands it gives way to any rival.
        likely = [
            each
            for each in found
            if each.verdict != "ball"
            or self.lines.has_sidebands(comb, (each.sidebands or 0) * scale)
        ]
        return likely if any(each.along == "everywhere" for each in likely) else found


def _leading(lines: Lines, parts: list[Comb], others: dict[Signature, Comb]) -> Comb:
    """A described component's comb, unless that is a by-product of a stronger one."""
    fast = [comb for comb in others.values() if comb.order > SLOW_ORDER]
    # A bearing comes first among equals, since only its match knows the part.
    best = max([*parts, *fast], key=lambda comb: comb.strength_db + (comb in parts), default=None)
    any_order = lines.leading
    if best is None or best.strength_db < FAINT_DB:
        return any_order if best is None or any_order.strength_db >= FAINT_DB else best
    over_db, ratio = any_order.strength_db - best.strength_db, any_order.order / best.order
    if any_order.order <= SLOW_ORDER:
        # Knocks have so many harmonics that one of them is often near another part's order.
        harmonic = abs(ratio * round(1 / ratio) - 1) < 0.006 and over_db > -_OVER_SIDEBAND_DB
        sways = not lines.knocks(any_order) or (best.strength_db >= CLEAR_DB and not harmonic)
        return best if sways and over_db < 2 * SECOND_RACE_WITHIN_DB else any_order
    if ratio > 0.9 and abs(ratio / round(ratio) - 1) < 0.01:
        return best
    turns = abs(any_order.order - best.order)
    sideband = abs(turns - round(turns)) < 0.05 + lines.resolution
    faint = best.strength_db < CLEAR_DB <= any_order.strength_db
    limit_db = _OVER_SIDEBAND_DB if sideband or faint else SECOND_RACE_WITHIN_DB
    return any_order if over_db >= limit_db else best


def attribute(combs: Combs, worn: Travel | None, worn_before: bool, whole: bool) -> Attribution:
    """`worn` is the stretch that the impacts keep to. `whole`: most of the travel was heard."""
    match, order = combs.match, combs.leading.order / combs.speed_scale
    fitting = combs.fitting()
    everywhere = [each for each in fitting if each.along == "everywhere"]
    names = {each.component for each in (everywhere if whole else fitting)}
    if worn and not (match and match.part == "ball" and not worn_before):
        return _at_one_stretch(worn, worn_before, order, everywhere)
    if match and not match.part and names <= set(combs.bearings):
        if match.doubt == reasons.DRIVE_RATE:
            return Attribution(reason=match.doubt, described=False)
        if match.doubt == reasons.PARTS_ALIKE:
            return _among(names, order, match.doubt)
        return _among(names | set(combs.mechanics.undescribed(order)), order, match.doubt)
    if not match and at_drive_rate(combs.leading.order, combs.stroke.rpm) and not everywhere:
        return Attribution(reason=reasons.DRIVE_RATE, described=False)
    if not everywhere:
        unknown = (*combs.mechanics.undescribed(order), *(() if whole else ("screw",)))
        reason = reasons.NEW_IMPACTS.of(order=order)
        return Attribution(
            candidates=_in_order(set(unknown) | names), reason=reason, described=False
        )
    verdicts = {each.verdict for each in everywhere}
    if match and match.part and len(verdicts) == 1 and names <= set(combs.bearings):
        # The same race of either bearing is still that race.
        named = _among(names, order, None)
        return replace(named, verdict=match.part, reason=named.reason if named.candidates else None)
    return _among(names, order, None)


def _at_one_stretch(
    worn: Travel, before: bool, order: float, rivals: list[Signature]
) -> Attribution:
    """A bearing's impacts may come and go by chance, but not twice at the same place."""
    names: set[Component] = {each.component for each in rivals if each.component != "nut"}
    span_mm = worn.low_mm, worn.high_mm
    if names - {"guide"} and not before:
        return replace(_among(names | {"screw"}, order, None), span_mm=span_mm)
    # A rail is struck at its carriage's rate, which is far under a nut's.
    component: Component = "guide" if "guide" in names or order < 2 * SLOW_ORDER else "screw"
    reason = reasons.WORN_STRETCH.of(component=component, low=worn.low_mm, high=worn.high_mm)
    return Attribution(component=component, reason=reason, span_mm=span_mm)


def _among(names: set[Component], order: float, reason: Reason | None) -> Attribution:
    ordered = _in_order(names)
    if len(ordered) == 1:
        reason = reason or reasons.COMPONENT_DAMAGED.of(component=ordered[0], order=order)
        return Attribution(component=ordered[0], reason=reason)
    several = reasons.FITS_SEVERAL_IN_PART if "screw" in names else reasons.FITS_SEVERAL
    return Attribution(
        candidates=ordered, reason=reason or several.of(order=order, components=ordered)
    )


def _in_order(names: set[Component] | set[str]) -> tuple[Component, ...]:
    return tuple(name for name in COMPONENTS if name in names)
