"""Whether what a stroke shows is the axis's own, and new: not a cut, and not a neighbour."""

from collections.abc import Mapping, Sequence

from models import reasons
from models import thresholds as limit
from models.diagnosis.memory import StrokeMemory
from models.diagnosis.reading import Reading
from models.diagnosis.signs import Shown
from models.features.crosstalk import heard_at_rest, louder_neighbour
from models.features.presence import keeps_time
from models.physics.families import families_of
from models.reasons import Reason
from models.stroke import PooledRapids, Samples

# What the other axes heard during each of a stroke's pieces.
Neighbours = Sequence[Mapping[str, Samples]]


def cutting(
    found: list[Shown], reading: Reading, memory: StrokeMemory, at_feed: bool
) -> Reason | None:
    """A slow spindle can strike at a bearing's very rate, so the move matters as well.

    `at_feed`: the stroke is at the test cycle's speed, as far as that is known.
    """
    stroke, travel, cycle = reading.stroke, reading.stroke.travel, reading.cycle
    if not found:
        return None
    first = found[0]
    if isinstance(stroke, PooledRapids):
        # Rapids run beside a spindle and cuts, so only impacts that turn with the screw count.
        if not first.comb or first.comb.of_rival or _too_fast(first, reading):
            return reasons.LOUD_MOVE
        in_hz = keeps_time(reading.measured.envelopes, first.comb.order, first.comb.band)
        return reasons.SPINDLE if in_hz else None
    # A recording with no position is given as free running.
    if travel is None or stroke.free_travel or (cycle and travel.matches(cycle)):
        return None
    # A program may cut along a path that it first travelled in the air.
    if memory.quiet_passes(travel, stroke.rpm) >= (1 if first.sign.part else 2):
        return None
    for each in found:
        if each.comb and _too_fast(each, reading):
            return reasons.CUTTER_RATE.of(hz=each.comb.order * stroke.rpm / 60)
    if not (reading.growth_db >= limit.CUTTING_DB if reading.healthy else is_new(first, reading)):
        return None
    # Damage keeps a component's rate, is there on the way back, and leaves no move quiet.
    like_damage = bool(first.comb and (_described(first) or not reading.mechanics.orders))
    again = memory.heard_before(stroke, first.sign.order)
    always_loud = at_feed and not memory.quiet_lately
    return None if like_damage + again + always_loud >= 2 else reasons.LOUD_MOVE


def _described(shown: Shown) -> bool:
    return bool(shown.sign.component or (shown.comb and shown.comb.fits and shown.sign.candidates))


def _too_fast(shown: Shown, reading: Reading) -> bool:
    mechanics = reading.mechanics
    orders = [1.25 * each.order for each in families_of(mechanics) if each.component]
    return (shown.sign.order or 0) > max(orders + [limit.FASTEST_ORDER] * (not mechanics.orders))


def from_elsewhere(shown: Shown, reading: Reading, neighbours: Neighbours) -> Reason | None:
    """An axis's own fault is loudest on that axis, and stops when it does."""
    stroke, order = reading.stroke, shown.comb.order if shown.comb else reading.highest_line
    if axis := louder_neighbour(stroke, neighbours, order):
        return reasons.CROSS_TALK.of(axis=axis)
    if shown.comb and heard_at_rest(stroke, order):
        return reasons.HEARD_AT_REST.of(hz=order * stroke.rpm / 60)
    return None


def is_new(shown: Shown, reading: Reading) -> bool:
    """A healthy nut, guide or drive draws lines too, so with no baseline only clear damage is."""
    comb, sign = shown.comb, shown.sign
    if comb and comb.of_mains and not comb.fits_component:
        return False
    if reading.has_baseline(comb.band if comb else 0) or sign.part:
        return True
    if not comb or _too_fast(shown, reading):
        return False
    if "bearing" in sign.candidates and not reading.mechanics.orders:
        return not comb.slow
    hard = reading.impacts_rise_db >= limit.IMPACTS_DB and comb.score >= limit.RIVAL
    return hard and _described(shown)
