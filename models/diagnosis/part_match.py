"""From combs to a part: the true speed, rival readings, and two faults at once."""

from dataclasses import dataclass, replace

import numpy as np

from models import reasons
from models.features.crosstalk import share_at_rest
from models.features.lines import Comb, Lines
from models.features.order_spectrum import CELL, shift
from models.physics.bearing import Orders
from models.physics.components import SLIP
from models.reasons import Reason
from models.stroke import PooledRapids, Stroke
from models.thresholds import CLEAR_DB, FAINT_DB, SECOND_RACE_WITHIN_DB, STRONG_DB
from models.verdicts import Verdict

_STATED_SPEED_ERROR = 0.065
# Two good lines' worth of `Lines.speed_support`, and the lead that one speed needs over another.
_SPEED_FOUND = 10.0
_SPEED_LEAD = 6.0
# Mains, and the ripple of a drive's rectifier, in Hz.
_MAINS_HZ = np.outer((50, 60), (1, 2, 3, 4, 6)).ravel()
# The share to which a comb's rate is measured, and to which a maker's orders hold.
_MEASURED = 0.0035
_CATALOGUED = 0.005
# In orders: how near to a sideband a line has to be to pass for it.
_SIDEBAND_REACH = 0.06
_OVER_SIDEBANDS_DB = 6.0
_SILENT_AT_REST = 0.02


@dataclass(frozen=True)
class PartMatch:
    combs: dict[Verdict, Comb]
    # The strongest of `combs`.
    comb: Comb
    sidebands_db: float
    # None where that is too weak, or where there is no telling, for `doubt`.
    part: Verdict | None
    doubt: Reason | None
    # The true speed over the nominal one.
    speed_scale: float


def part_orders(orders: Orders) -> dict[Verdict, float]:
    return {"outer_race": orders.outer, "inner_race": orders.inner, "ball": 2 * orders.ball}


def speed_error(stroke: Stroke) -> float:
    """The share by which the stroke's speed may be off."""
    if isinstance(stroke, PooledRapids):
        return 0.0
    if stroke.position_mm is None:
        return _STATED_SPEED_ERROR
    travel_mm = abs(stroke.position_mm[-1] - stroke.position_mm[0])
    return min(_STATED_SPEED_ERROR, float(2 * stroke.position_error_mm / travel_mm))


def at_drive_rate(order: float, rpm: float, speed_scale: float = 1.0) -> bool:
    """Drives interfere in step with the mains, or with the motor's poles and so with the shaft."""
    at_mains = np.abs(order * rpm / 60 / _MAINS_HZ - 1).min() <= _MEASURED
    return bool(at_mains) or _is_whole(order / speed_scale, _MEASURED)


def _is_whole(order: float, share: float) -> bool:
    return order > 1.5 and abs(order / round(order) - 1) <= share


def match_part(lines: Lines, orders: Orders, stroke: Stroke) -> PartMatch:
    expected, error = part_orders(orders), speed_error(stroke)

    def may_be_drive(part: Verdict, comb: Comb, speed_scale: float) -> bool:
        """Damage on a turning part swells and fades as it turns, and interference does not."""
        inseparable = error >= SLIP / 2 and _is_whole(expected[part], _CATALOGUED)
        if not (inseparable or at_drive_rate(comb.order, stroke.rpm, speed_scale)):
            return False
        # An outer race has no sidebands to show. But the mains go on while the axis stands.
        if part == "outer_race" and not (inseparable or _is_whole(comb.order, _MEASURED)):
            share = share_at_rest(stroke, comb.order)
            if share is not None and share < _SILENT_AT_REST:
                return False
        spacing = comb.order / expected[part] * (1 if part == "inner_race" else orders.cage)
        return not lines.has_sidebands(comb, spacing)

    tolerance = error + SLIP
    combs = {part: lines.comb(order, tolerance) for part, order in expected.items()}
    # A damaged ball rides the cage, so without its sidebands it is ruled out.
    if combs["ball"].strength_db >= FAINT_DB and may_be_drive("ball", combs["ball"], 1.0):
        combs["ball"] = replace(combs["ball"], strength_db=0.0)
        del expected["ball"]
    nearest = max(expected, key=lambda name: combs[name].strength_db)
    comb = combs[nearest]
    part: Verdict | None = None
    doubt, speed_scale = None, 1.0
    if comb.strength_db >= FAINT_DB:
        # Every part that could draw this very comb, at some speed within the error.
        rivals = {
            name: comb.order / order
            for name, order in expected.items()
            if name == nearest or abs(np.log(comb.order / order)) <= np.log(1 + tolerance)
        }
        if settled := _settle(lines, orders, comb, rivals, error):
            nearest, speed_scale = settled
            # With the speed known, look again, and only where each part can be.
            tolerance = SLIP + min(error, SLIP / 2)
            combs |= {
                name: comb if name == nearest else lines.comb(order * speed_scale, tolerance)
                for name, order in expected.items()
            }
            real = [name for name in expected if not may_be_drive(name, combs[name], speed_scale)]
            real = [name for name in real if name == nearest or combs[name].strength_db >= CLEAR_DB]
            if not real:
                doubt = reasons.DRIVE_RATE
            elif nearest != "ball" and {"inner_race", "outer_race"} <= set(real):
                part = _races(lines, orders, combs, nearest, speed_scale)
            else:
                part = nearest if nearest in real else real[0]
            nearest = part if part and part != "compound" else nearest
            comb = combs[nearest]
        else:
            doubt = reasons.PARTS_ALIKE if error < SLIP / 2 else reasons.SPEED_UNCONFIRMED
    spacing = speed_scale * (orders.cage if nearest == "ball" else 1)
    return PartMatch(combs, comb, lines.sidebands_db(comb, spacing), part, doubt, speed_scale)


def _races(
    lines: Lines, orders: Orders, combs: dict[Verdict, Comb], first: Verdict, shaft: float
) -> Verdict:
    """Of two clear combs, `first` the stronger: both races, or one and its sidebands."""
    second: Verdict = "inner_race" if first == "outer_race" else "outer_race"
    if _is_sideband(lines, combs[second], combs[first], shaft):
        return first
    if _is_sideband(lines, combs[first], combs[second], shaft):
        return second
    near = combs[second].strength_db >= combs[first].strength_db - SECOND_RACE_WITHIN_DB
    alone = lines.stands_alone(combs[second], combs[first], shaft, orders.cage * shaft)
    return "compound" if near and alone else first


def _is_sideband(lines: Lines, comb: Comb, carrier: Comb, shaft: float) -> bool:
    """Whether it lies whole turns from the carrier, and no higher than the lines between."""
    turns = (comb.order - carrier.order) / shaft
    count = abs(round(turns))
    if not count or abs(abs(turns) - count) > _SIDEBAND_REACH + SLIP / 2 * count:
        return False
    row = np.linspace(carrier.order, comb.order, count + 1)
    *inward_db, own_db = lines.height_db(comb.band, row)
    # The carrier's other sidebands must be there too, or this is a second fault by chance.
    mirrored_db = lines.height_db(comb.band, 2 * carrier.order - row[1:]).max()
    others_db = max([mirrored_db, *inward_db[1:]])
    return bool(own_db < min(inward_db[0], others_db + _OVER_SIDEBANDS_DB))


def _settle(
    lines: Lines, orders: Orders, comb: Comb, rivals: dict[Verdict, float], error: float
) -> tuple[Verdict, float] | None:
    """The one part that fits the shaft's true speed, and that speed over the nominal one."""
    if error < SLIP / 2:
        (near, best), *others = sorted((abs(scale - 1), part) for part, scale in rivals.items())
        return None if others and others[0][0] - near < SLIP / 2 else (best, 1.0)

    reach = shift(1 + error) + 2
    speeds = np.exp(CELL * np.arange(-reach, reach + 1))
    support = lines.speed_support(orders, speeds)
    fits = []
    for part, scale in rivals.items():
        slips = np.abs(speeds / scale - 1) / SLIP
        within = np.where(slips <= 1, support, -np.inf)
        # The comb is the sharper measure, so one stray line must not pull the speed far from it.
        speed = speeds[(within - 2 * _SPEED_FOUND * slips).argmax()]
        fits.append((float(within.max()), part, float(speed)))
    (found, best, speed), *beaten = sorted(fits, reverse=True)
    # Nothing else on an axis draws so strong a comb so near, unless the speed says otherwise.
    if comb.strength_db >= STRONG_DB and support.max() < _SPEED_FOUND:
        spacing = rivals.get("ball", 1.0) * orders.cage
        races = [part for part in rivals if part != "ball" or lines.has_sidebands(comb, spacing)]
        if len(races) == 1:
            return races[0], rivals[races[0]]
    if beaten and found - beaten[0][0] < _SPEED_LEAD:
        return None
    if found >= max(_SPEED_FOUND, support.max() - _SPEED_LEAD):
        return best, speed
    # A comb where the nominal speed puts it confirms that speed, if it can be no other part's.
    if not beaten and abs(rivals[best] - 1) <= SLIP:
        return best, 1.0
    return None
