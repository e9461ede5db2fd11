"""From what a stroke shows to its verdict, step by step. docs/diagnosis.md sets it out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from models import reasons
from models import thresholds as limit
from models.diagnosis.blame import blame, blame_place
from models.diagnosis.context import Neighbours, cutting, from_elsewhere, is_new
from models.diagnosis.explain import Comb, explain
from models.diagnosis.judgement import Obstacle
from models.diagnosis.memory import Pass, StrokeMemory
from models.diagnosis.reading import Reading
from models.diagnosis.signs import Shown, comb_signs, largest_change
from models.features.travel_profile import louder_now
from models.physics.families import Family
from models.reasons import Reason
from models.stroke import PooledRapids


@dataclass(frozen=True)
class Facts:
    """All that the decision is given."""

    reading: Reading
    # All that are possibly damage, and the network's log-odds that are in their scores.
    combs: list[Comb]
    network: Mapping[Family, float]
    memory: StrokeMemory
    neighbours: Neighbours
    # The axis has a baseline, though perhaps not at this speed.
    commissioned: bool
    # Why the sensor no longer sounds as it was commissioned.
    mounting: Callable[[], Reason | None]
    # Why the network would not call it healthy.
    doubt: Reason | None


@dataclass(frozen=True)
class Decision:
    """Its signs, or else why it is `unknown`. With neither it is `healthy`."""

    found: tuple[Shown, ...] = ()
    reason: Reason | None = None
    obstacle: Obstacle | None = None
    # Of a knock that may not come again.
    knock_mm: float | None = None


def decide(facts: Facts) -> Decision:
    """The stroke then joins the memory."""
    reading, memory, stroke = facts.reading, facts.memory, facts.reading.stroke
    healthy = reading.healthy
    found = comb_signs(facts.combs, reading, memory)
    unexplained = not found or (healthy and not any(is_new(each, reading) for each in found))
    if unexplained and (change := largest_change(reading)).margin >= 0:
        if any(each.comb and each.comb.of_mains for each in found):
            change = replace(change, sign=replace(change.sign, reason=reasons.DRIVE_RATE))
        found = [change]
    at_feed = reading.at_feed or not facts.commissioned
    masked = None
    if reading.measured.kurtosis < limit.TONE_KURTOSIS:
        masked = Decision(reason=reasons.TONE, obstacle="sensor")
    elif cut := cutting(found, reading, memory, at_feed):
        masked = Decision(reason=cut, obstacle="cutting")
    places = _places(facts) if not masked or isinstance(stroke, PooledRapids) else []
    decision = Decision(tuple(places)) if masked and places else masked
    decision = decision or _of_own_sound(facts, found, places)
    if stroke.travel:
        heard = None if decision.obstacle in ("sensor", "cutting") else reading.new_places
        signs = [replace(each.sign, span_mm=None) if masked else each.sign for each in found]
        memory.strokes.append(Pass(stroke.direction, stroke.rpm, stroke.travel, heard, signs))
    return decision


def _of_own_sound(facts: Facts, found: list[Shown], places: list[Shown]) -> Decision:
    reading, stroke = facts.reading, facts.reading.stroke
    # Impacts that keep step with the screw, or to one place, are damage through any mounting.
    if not (places or any(each.comb for each in found)) and (loose := facts.mounting()):
        return Decision(reason=loose, obstacle="sensor")
    elsewhere = [from_elsewhere(each, reading, facts.neighbours) for each in found]
    own = [each for each, reason in zip(found, elsewhere, strict=True) if not reason]
    # A model that was trained on labels vouches for nothing that is unlike them.
    trusted = reading.healthy or facts.doubt != reasons.UNFAMILIAR
    new = [each for each in own if trusted and is_new(each, reading)]
    if places:
        # What names nothing may be the sound of that very place.
        new = [each for each in new if each.sign.part or (each.sign.component and _apart(each))]
    if new or places:
        # The pools would otherwise lack a faint fault's best strokes.
        faint = not places and all(each.comb and each.margin < limit.DAMAGE for each in new)
        pooled = _pooled(facts) if faint and reading.healthy else []
        return Decision((*(pooled or new), *places))

    if knocks := reading.new_places:
        at_mm = knocks[0].position_mm if stroke.placed else None
        reason = reasons.KNOCK_UNPLACED if at_mm is None else reasons.KNOCK.of(mm=at_mm)
        return Decision(reason=reason, knock_mm=at_mm)
    if any(elsewhere):
        return Decision(reason=next(filter(None, elsewhere)))
    if not reading.healthy:
        return _without_baseline(facts, own)
    if pooled := _pooled(facts):
        return Decision(tuple(pooled))
    if any(each.comb and each.comb.of_mains for each in own):
        return Decision(reason=reasons.DRIVE_RATE)
    faint = any(not each.of_rival and (each.fits or not each.slow) for each in facts.combs)
    return Decision(reason=facts.doubt or (reasons.UNCONFIRMED if faint else None))


def _apart(shown: Shown) -> bool:
    """A pit's edges draw the nut's own comb."""
    return shown.sign.component != "screw" and shown.margin >= limit.DAMAGE


def _without_baseline(facts: Facts, found: list[Shown]) -> Decision:
    """An odd signal may be how this machine has always run."""
    stroke, odd = facts.reading.stroke, found[0].sign.reason if found else None
    if facts.commissioned:
        reason = reasons.SPEED_NOT_COMMISSIONED.of(rpm=stroke.rpm, way=stroke.direction)
        return Decision(reason=reason, obstacle="speed")
    if not found and facts.reading.only_sensor_noise:
        return Decision(reason=reasons.NO_VIBRATION, obstacle="machine_off")
    if odd in (reasons.DRIVE_RATE, reasons.SPEED_UNCONFIRMED):
        return Decision(reason=odd)
    if facts.reading.measured.kurtosis >= limit.IMPULSIVE_KURTOSIS:
        odd = odd or reasons.IRREGULAR_IMPACTS
    if odd and facts.doubt != reasons.UNFAMILIAR:
        return Decision(reason=reasons.NO_BASELINE.about(odd))
    if facts.doubt:
        return Decision(reason=facts.doubt)
    return Decision(reason=reasons.NOTHING_FOUND, obstacle="baseline")


def _places(facts: Facts) -> list[Shown]:
    """Those that are loud on pass after pass."""
    reading, memory, stroke = facts.reading, facts.memory, facts.reading.stroke
    if not isinstance(stroke, PooledRapids):
        loud = reading.new_places if stroke.placed else []
        again = (each for each in loud if memory.repeats(stroke.direction, each.position_mm))
        return [Shown(blame_place(each, reading.mechanics), each.excess_db) for each in again]
    found: dict[int, Shown] = {}
    for move, measures in zip(stroke.moves, stroke.measures, strict=True):
        # Only a baseline knows the places that were always loud.
        if not (move.placed and move.travel and reading.healthy):
            continue
        loud = louder_now(measures.loud_places, reading.profile)
        memory.rapids.append(Pass(move.direction, move.rpm, move.travel, loud))
        for place in loud:
            if passes := memory.loud_rapids(place.position_mm):
                # At this speed a clack rings for as far as a pit drums.
                sign = blame_place(place._replace(turns=limit.CLACK_TURNS), reading.mechanics)
                found = {0: Shown(replace(sign, strokes=passes), place.excess_db)}
    return list(found.values())


def _pooled(facts: Facts) -> list[Shown]:
    """What this stroke and those before it show together. A pool that has shown it starts anew."""
    reading, stroke = facts.reading, facts.reading.stroke
    rapids = isinstance(stroke, PooledRapids)
    # Recordings with no position may be of different machines, and a louder move may be a cut.
    tested = stroke.travel and reading.cycle and stroke.travel.matches(reading.cycle)
    quiet = stroke.travel and (stroke.free_travel or reading.growth_db < limit.CUTTING_DB)
    if not (rapids or tested or quiet):
        return []
    pools = facts.memory.pools_of_rapids if rapids else facts.memory.pools
    for pool in pools:
        pool.add(reading.lines, reading.healthy.strokes if reading.healthy else 1, facts.network)
    for pool in (each for each in pools if each.is_due):
        found = []
        for comb in explain(pool.lines(), reading.search, limit.DAMAGE, pool.network):
            # So faint a rhythm at any other rate may be that of a pump across the shop.
            known = comb.fits or not reading.mechanics.orders
            if (
                known
                and not (comb.of_rival or comb.slow)
                and pool.still_there(comb.order, comb.band)
            ):
                sign = replace(blame(comb, reading, whole=False), strokes=pool.strokes)
                found.append(Shown(sign, comb.score - limit.DAMAGE, comb))
        found = [each for each in found[:1] if not from_elsewhere(each, reading, facts.neighbours)]
        if found and not (rapids and cutting(found, reading, facts.memory, False)):
            for each in pools:
                each.empty()
            return found
    return []
