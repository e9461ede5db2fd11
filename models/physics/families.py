"""Each source of repeating impacts on a feed axis, and the family of lines that it draws."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from models.physics.bearing import BearingType, Orders
from models.physics.components import NUT_CONTACT, Mechanics, Motor, guide_order
from models.verdicts import COMPONENTS, Component, Part

# These draw lines on a healthy axis too.
Rival = Literal["shaft", "drive"]

# Slip, and the change of contact angle under load, move the rate of rolling balls by this share.
SLIP = 0.02
# A rate that is geared to the shaft, or tied to the mains, holds to this share.
LOCKED = 0.004
# In Hz: once and twice the mains and the ripple of a drive's rectifier, and rarer multiples.
_MAINS_HZ, _RARE_MAINS_HZ = (50, 60, 100, 120, 300, 360), (150, 180, 200, 240)
# A motor's poles and a pump's vanes come at whole orders, up to this.
_WHOLE_ORDERS = 24
# The log-odds of a new line being a rival's, against a component's.
_RIVAL, _RARE = -1.0, -2.5
# The orders that any design may have: of a bearing's races and balls, of a cage, and of a nut.
_ANY_BEARING = BearingType("any", 2.0, 20.0)
_CAGE = (0.3, 0.5)
NUT_ORDERS = (4.0, 25.0)
# A carriage's balls are between these, in mm.
_GUIDE_BALLS_MM = (1.5, 12.0)
# Another maker's bearing of the same size has a ball or two more or fewer.
_OTHER_MAKER = 0.2


@dataclass(frozen=True)
class Family:
    """A line at `order`, with its harmonics."""

    source: Component | Rival
    # Strikes in a turn of the screw.
    order: float
    part: Part | None = None
    # The share by which the order may be off.
    tolerance: float = SLIP
    # Damage that turns through the load swells and fades, and so has a line on either side of each
    # harmonic: how many orders away, and the chance that it shows.
    sidebands: tuple[tuple[float, float], ...] = ()
    # It keeps its rate in Hz, whatever the screw's true speed is.
    timed: bool = False
    # The log-odds of its drawing a new line, against a component's.
    log_odds: float = 0.0

    @cached_property
    def component(self) -> Component | None:
        """None for a rival."""
        return next((name for name in COMPONENTS if name == self.source), None)


@lru_cache(maxsize=256)
def families_of(mechanics: Mechanics, learnt: bool = False) -> tuple[Family, ...]:
    """Of the components that are described, and of the shaft and the motor's poles.

    `learnt`: a baseline has the poles' lines already, so new ones are less likely.
    """
    motor = mechanics.motor or Motor()
    turns = motor.turns
    found = [
        *_bearing("bearing", mechanics.bearing),
        *_bearing("far_bearing", mechanics.far_bearing),
        *_bearing("motor", motor.bearing, turns),
        *(_rival("shaft", order, _RIVAL) for order in sorted({1.0, turns})),
        # Poles come in pairs, so odd orders are rare.
        *(
            _rival("drive", n * turns, _RARE if learnt or n % 2 else _RIVAL)
            for n in range(2, _WHOLE_ORDERS + 1)
        ),
    ]
    if nut := mechanics.nut:
        # Balls strike a worn stretch as they enter the nut, and as they roll over it. The second
        # rate is the ball count less the first, which comes to a fixed distance between the two.
        found += [Family("nut", nut), Family("screw", nut)]
        found.append(Family("screw", nut + math.pi * NUT_CONTACT))
    if mechanics.guide:
        found.append(Family("guide", mechanics.guide))
    return tuple(found)


def mains_families(rpm: float) -> tuple[Family, ...]:
    return tuple(
        _rival("drive", hz * 60 / rpm, _RIVAL if hz in _MAINS_HZ else _RARE, timed=True)
        for hz in _MAINS_HZ + _RARE_MAINS_HZ
    )


def _rival(source: Rival, order: float, log_odds: float, *, timed: bool = False) -> Family:
    return Family(source, order, tolerance=LOCKED, timed=timed, log_odds=log_odds)


def could_strike(mechanics: Mechanics, order: float) -> set[Component]:
    """The components that are not ruled out by impacts which fit no family."""
    motor, lead_mm = mechanics.motor or Motor(), mechanics.lead_mm
    guides = [guide_order(ball_mm, lead_mm) for ball_mm in _GUIDE_BALLS_MM]
    nut = not mechanics.nut and NUT_ORDERS[0] <= order <= NUT_ORDERS[1]
    could: dict[Component, bool] = {
        "bearing": _may_strike(mechanics.bearing, order),
        "far_bearing": _may_strike(mechanics.far_bearing, order),
        "motor": _may_strike(motor.bearing, order / motor.turns),
        "nut": nut,
        "screw": nut,
        "guide": not mechanics.guide and min(guides) <= order <= max(guides),
        # A belt is longer than the way round either pulley.
        "belt": order < min(1, motor.turns) and not (mechanics.motor and motor.turns == 1),
    }
    return {name for name in could if could[name]}


def _may_strike(bearing: Orders | BearingType | None, order: float) -> bool:
    if not isinstance(bearing, Orders):
        known = bearing or _ANY_BEARING
        # The fourth harmonic would be no slow comb, and would count as damage with no baseline.
        of_cage = any(_CAGE[0] < order / harmonic < _CAGE[1] for harmonic in (1, 2, 3))
        return of_cage or known.lowest <= order <= known.highest
    # A flaw on a ball is often out of the track, and then draws only the cage's harmonics.
    cages = order / bearing.cage
    of_cage = round(cages) <= 4 and abs(cages / max(1, round(cages)) - 1) <= SLIP
    parts = (bearing.outer, bearing.inner, 2 * bearing.ball)
    return of_cage or any(abs(order / each - 1) <= _OTHER_MAKER for each in parts)


def _bearing(
    source: Component, orders: Orders | BearingType | None, turns: float = 1.0
) -> Iterator[Family]:
    if not isinstance(orders, Orders):
        return
    cage = orders.cage * turns
    # The outer race stays under the load, so only unbalance and uneven balls give it sidebands.
    yield Family(source, orders.outer * turns, "outer_race", sidebands=((turns, 0.1), (cage, 0.1)))
    # In a preloaded pair the load is even, so an inner race's may be missing.
    yield Family(source, orders.inner * turns, "inner_race", sidebands=((turns, 0.4),))
    yield Family(source, 2 * orders.ball * turns, "ball", sidebands=((cage, 0.7),))
    # A broken cage, or a ball that strikes only as it passes through the load.
    yield Family(source, cage)
