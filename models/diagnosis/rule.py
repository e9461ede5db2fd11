"""The one rule that turns a stroke's features into a verdict. docs/diagnosis.md sets it out."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from models import reasons
from models import thresholds as limit
from models.diagnosis.attribution import Attribution, attribute
from models.diagnosis.judgement import Obstacle
from models.diagnosis.memory import MemoryEntry, StrokeMemory
from models.diagnosis.stroke_features import StrokeFeatures
from models.features.crosstalk import heard_at_rest, louder_neighbour
from models.features.lines import SLOW_ORDER
from models.features.presence import keeps_time
from models.features.travel_profile import impact_order
from models.reasons import Reason
from models.stroke import PooledRapids, Samples, Travel
from models.verdicts import PARTS, Component, Verdict


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: Reason | None = None
    # How far past its threshold the deciding sign is.
    margin_db: float = 0.0
    obstacle: Obstacle | None = None
    span_mm: tuple[float, float] | None = None
    component: Component | None = None
    candidates: tuple[Component, ...] = ()
    # Where nothing but the level has risen.
    louder_db: float | None = None

    def confidence(self, network: Mapping[Verdict, float]) -> float:
        if self.verdict == "unknown":
            return 0.0
        abnormal = 1 - network.get("healthy", 0.0)
        agreement = abnormal if self.verdict == "abnormal" else network.get(self.verdict, 0.0)
        return (0.5 + 0.5 * math.tanh(self.margin_db / 6)) * (0.7 + 0.3 * agreement)


@dataclass(frozen=True)
class Facts:
    """All that the rule is given."""

    features: StrokeFeatures
    # The network's probabilities.
    network: Mapping[Verdict, float] = field(default_factory=dict)
    # A model trained on labels has seen nothing like this stroke.
    unfamiliar: bool = False
    # The axis has a baseline, though perhaps not at this speed.
    commissioned: bool = False
    commissioned_move: Travel | None = None
    # Why the sensor no longer sounds as it was commissioned.
    mounting: Callable[[], Reason | None] = lambda: None
    memory: StrokeMemory = field(default_factory=StrokeMemory)
    # What the other axes heard during each of the stroke's pieces.
    neighbours: Sequence[Mapping[str, Samples]] = ()
    # The network's probability of impacts at an order that is not the bearing's.
    impacts_at: Callable[[float], float] = lambda order: 0.0

    @cached_property
    def opinion(self) -> Verdict:
        """The part that the network finds likeliest, however unlikely. With none, `healthy`."""
        parts = [] if self.unfamiliar else [each for each in self.network if each in PARTS]
        return max(parts, key=self.network.__getitem__, default="healthy")

    @cached_property
    def attribution(self) -> Attribution:
        """Who makes the leading comb."""
        features, known = self.features, self.commissioned_move
        travels = [move.travel for move in features.stroke.pieces if move.travel]
        if not travels:
            return attribute(features.combs, None, False, whole=True)
        heard = Travel(min(each.low_mm for each in travels), max(each.high_mm for each in travels))
        # A short stroke may lie wholly within a stretch that longer ones have shown.
        before = self.memory.worn_before(features.combs.leading.order, features.worn or heard)
        whole = not known or heard.length_mm >= limit.WHOLE_TRAVEL * known.length_mm
        worn = features.worn or (None if whole and len(travels) == 1 and known else before)
        return attribute(features.combs, worn, before is not None, whole)

    def attributed(self, margin_db: float) -> Decision:
        found = self.attribution
        return Decision(
            found.verdict,
            found.reason,
            margin_db,
            span_mm=found.span_mm,
            component=found.component,
            candidates=found.candidates,
        )

    @cached_property
    def damage(self) -> Decision | None:
        """What the stroke shows, if the sound is the axis's own."""
        return _clear_comb(self) or _faint_comb(self) or _change(self)

    @property
    def names_part(self) -> bool:
        return self.damage is not None and self.damage.verdict in PARTS


def decide(facts: Facts) -> Decision:
    """The first step that applies gives the verdict. The stroke then joins the memory."""
    drowned = _tone(facts) or _cutting(facts) or _around_rapids(facts)
    mounting = None if drowned else _mounting(facts)
    decision = (
        drowned
        or mounting
        or _one_place(facts)
        or _sound_from_elsewhere(facts)
        or _damage(facts)
        or _no_baseline(facts)
        or _impulsive(facts)
        or _network_doubts(facts)
        or _faint_in_rapids(facts)
        or _healthy(facts)
    )
    features, stroke = facts.features, facts.features.stroke
    if stroke.travel:
        quiet = not (drowned or mounting or facts.damage or features.measured.hot_spots)
        order = features.leading.order if facts.damage else None
        hot_spots = None if drowned or facts.names_part else features.measured.hot_spots
        worn = features.worn if order and not drowned else None
        facts.memory.add(
            MemoryEntry(stroke.direction, stroke.rpm, stroke.travel, quiet, order, hot_spots, worn)
        )
    return decision


def by_evidence(features: StrokeFeatures) -> Decision | None:
    """For running that is given as free travel: whatever the stroke itself shows, if anything."""
    facts = Facts(features)
    return _tone(facts) or _damage(facts)


def _tone(facts: Facts) -> Decision | None:
    if facts.features.measured.kurtosis < limit.TONE_KURTOSIS:
        return Decision("unknown", reasons.TONE, obstacle="sensor")
    return None


def _cutting(facts: Facts) -> Decision | None:
    """A slow spindle can strike at a bearing's very rate, so the move matters as well."""
    features, memory = facts.features, facts.memory
    stroke, travel = features.stroke, features.stroke.travel
    # A recording with no position is given as free running.
    if travel is None or stroke.free_travel:
        return None
    commissioned = facts.commissioned_move and travel.matches(facts.commissioned_move)
    # A program may cut along a path that it first travelled in the air.
    if commissioned or memory.quiet_passes(travel, stroke.rpm) >= (1 if facts.names_part else 2):
        return None
    if features.too_fast:
        reason = reasons.CUTTER_RATE.of(hz=features.strongest.order * stroke.rpm / 60)
        return Decision("unknown", reason, obstacle="cutting")
    loud = facts.damage and features.growth_db >= limit.CUTTING_DB
    if not (loud if features.healthy else _alarms_without_baseline(facts)):
        return None
    # Damage keeps a component's rate, is there on the way back, and leaves no move quiet.
    like_damage = features.combs.leading.strength_db >= limit.FAINT_DB and (
        facts.attribution.described or features.mechanics.orders is None
    )
    again = memory.heard_before(
        MemoryEntry(stroke.direction, stroke.rpm, travel, order=features.leading.order)
    )
    # At a feed that is not the test cycle's, a long run of loud moves is the usual thing.
    at_cycle_feed = features.healthy.carried <= 1.1 if features.healthy else not facts.commissioned
    always_loud = not memory.quiet_lately and at_cycle_feed
    if sum((like_damage, again, always_loud)) >= 2:
        return None
    return Decision("unknown", reasons.LOUD_MOVE, obstacle="cutting")


def _around_rapids(facts: Facts) -> Decision | None:
    """Rapids run beside a spindle and cuts, so only impacts that turn with the screw count."""
    features = facts.features
    if not (isinstance(features.stroke, PooledRapids) and facts.damage):
        return None
    comb = features.combs.leading
    if not (_clear_comb(facts) or _faint_comb(facts)) or features.too_fast:
        return Decision("unknown", reasons.LOUD_MOVE, obstacle="cutting")
    if keeps_time(features.measured.envelopes, comb):
        return Decision("unknown", reasons.SPINDLE, obstacle="cutting")
    return None


def _mounting(facts: Facts) -> Decision | None:
    """Impacts that keep step with the screw, or to one place, are damage through any mounting."""
    if facts.damage and (
        facts.features.repeating_db >= 0 or _faint_comb(facts) or _clear_comb(facts)
    ):
        return None
    if not (reason := facts.mounting()):
        return None
    if (place := _one_place(facts)) and place.verdict == "abnormal":
        return None
    return Decision("unknown", reason, obstacle="sensor")


def _one_place(facts: Facts) -> Decision | None:
    """It decides only where the rest of the stroke names no part."""
    features = facts.features
    if facts.names_part:
        return None
    if features.measured.hot_spots and not features.stroke.placed:
        return Decision("unknown", reasons.KNOCK_UNPLACED)
    for spot in features.measured.hot_spots:
        if facts.memory.repeats(features.stroke.direction, spot):
            # A nut's balls drum over a pit many times a turn, and a carriage's about once.
            order, at_mm = impact_order(spot, features.stroke), spot.position_mm
            found = Decision("abnormal", margin_db=6, span_mm=(at_mm, at_mm))
            if order and order > max(limit.SLOWEST_NUT, 1.5 * (features.mechanics.guide or 0)):
                return replace(found, reason=reasons.PIT.of(mm=at_mm), component="screw")
            reason = reasons.AT_ONE_PLACE.of(mm=at_mm)
            return replace(found, reason=reason, candidates=("screw", "guide"))
    if features.measured.hot_spots and not (facts.damage and features.healthy):
        at_mm = features.measured.hot_spots[0].position_mm
        return Decision("unknown", reasons.KNOCK.of(mm=at_mm), span_mm=(at_mm, at_mm))
    return None


def _sound_from_elsewhere(facts: Facts) -> Decision | None:
    stroke = facts.features.stroke
    if not facts.damage:
        return None
    order = facts.features.leading.order
    if axis := louder_neighbour(stroke, facts.neighbours, order):
        return Decision("unknown", reasons.CROSS_TALK.of(axis=axis))
    if facts.features.leading.strength_db >= limit.FAINT_DB and heard_at_rest(stroke, order):
        reason = reasons.HEARD_AT_REST.of(hz=order * stroke.rpm / 60)
        return Decision("unknown", reason)
    return None


def _damage(facts: Facts) -> Decision | None:
    damage = facts.damage
    # Even a fault that a trained model's labels never showed must raise an alarm.
    if damage is None or facts.features.healthy:
        return damage
    if facts.unfamiliar:
        return None
    if _alarms_without_baseline(facts):
        return damage
    if other_speed := _no_baseline(facts):
        return other_speed
    if damage.reason in (reasons.DRIVE_RATE, reasons.SPEED_UNCONFIRMED):
        return Decision("unknown", damage.reason)
    return _may_be_usual(damage.reason)


def _alarms_without_baseline(facts: Facts) -> bool:
    """A sound nut, guide or drive draws lines too, but no sound bearing a clear comb."""
    damage, features = facts.damage, facts.features
    comb = features.combs.leading
    if damage is None or facts.names_part or damage.reason == reasons.RACE_DISPUTED:
        return damage is not None
    if comb.strength_db < limit.CLEAR_DB + limit.ANY_ORDER_DB or features.too_fast:
        return False
    if "bearing" in damage.candidates and features.mechanics.orders is None:
        return SLOW_ORDER < comb.order < limit.FASTEST_ORDER
    hard = features.impacts_rise_db >= limit.IMPACTS_DB and comb.strength_db >= limit.STRONG_DB
    return hard and facts.attribution.described and damage.reason != reasons.SPEED_UNCONFIRMED


def _no_baseline(facts: Facts) -> Decision | None:
    stroke = facts.features.stroke
    if not facts.commissioned or facts.features.healthy:
        return None
    reason = reasons.SPEED_NOT_COMMISSIONED.of(rpm=stroke.rpm, way=stroke.direction)
    return Decision("unknown", reason, obstacle="speed")


def _impulsive(facts: Facts) -> Decision | None:
    """Only a baseline can show that such a sound is the healthy one."""
    if facts.features.healthy or facts.features.measured.kurtosis < limit.IMPULSIVE_KURTOSIS:
        return None
    return _may_be_usual(reasons.IRREGULAR_IMPACTS)


def _may_be_usual(reason: Reason | None) -> Decision:
    """With no baseline, an odd signal may be how this machine has always run."""
    return Decision("unknown", reasons.NO_BASELINE.about(reason))


def _network_doubts(facts: Facts) -> Decision | None:
    if facts.unfamiliar:
        return Decision("unknown", reasons.UNFAMILIAR)
    if facts.opinion in PARTS and facts.network.get("healthy", 0.0) <= 1 - limit.SURE:
        return Decision("unknown", reasons.UNCONFIRMED)
    return None


def _faint_in_rapids(facts: Facts) -> Decision | None:
    """The network sees too little of each rapid for its silence to clear a faint comb."""
    features = facts.features
    if (
        isinstance(features.stroke, PooledRapids)
        and features.combs.leading.strength_db >= limit.FAINT_DB
    ):
        return Decision("unknown", reasons.UNCONFIRMED)
    return None


def _healthy(facts: Facts) -> Decision:
    if not facts.features.healthy:
        return Decision("unknown", reasons.NOTHING_FOUND, obstacle="baseline")
    comb_db = limit.CLEAR_DB - facts.features.combs.leading.strength_db
    change_db = -_largest_change(facts.features).margin_db
    return Decision("healthy", margin_db=2 * min(comb_db, change_db))


def _clear_comb(facts: Facts) -> Decision | None:
    combs = facts.features.combs
    if (margin_db := combs.leading.strength_db - limit.CLEAR_DB) < 0:
        return None
    damage = facts.attributed(margin_db)
    disputed = {facts.opinion, damage.verdict} == {"inner_race", "outer_race"}
    # The network's time scale is that of the bearing under the sensor.
    if disputed and damage.component == "bearing" and facts.network[facts.opinion] >= limit.SURE:
        return Decision("abnormal", reasons.RACE_DISPUTED, component="bearing")
    return damage


def _faint_comb(facts: Facts) -> Decision | None:
    """It needs the network's agreement, or to be clear but for a line that the baseline has."""
    features, comb = facts.features, facts.features.combs.leading
    match = features.combs.match
    if comb.strength_db < limit.FAINT_DB or (match and not match.part):
        return None
    clarity_db = comb.clarity_db + (
        limit.POOLED_DB if isinstance(features.stroke, PooledRapids) else 0
    )
    if match and match is features.combs.bearings.get("bearing"):
        # The nearer the comb is to being clear, the less it needs of the network.
        lacking = (limit.CLEAR_DB - comb.strength_db) / (limit.CLEAR_DB - limit.FAINT_DB)
        if not features.healthy:
            # Nothing then says that the comb is new.
            lacking = 1
        elif match.part == "inner_race" and features.sways:
            lacking = 0
        agreed = (
            match.part == facts.opinion
            and facts.network[facts.opinion]
            > limit.LIKELY * lacking + limit.UNLIKELY * (1 - lacking)
            and clarity_db >= limit.CLEAR_DB
        )
    else:
        agreed = (
            features.healthy is not None
            and clarity_db >= limit.CLEAR_DB + limit.ANY_ORDER_DB
            and SLOW_ORDER < comb.order < 1.5 * limit.FASTEST_ORDER
            and facts.attribution.reason != reasons.DRIVE_RATE
            and facts.impacts_at(comb.order) > limit.LIKELY
        )
    if agreed or (match and features.clear_without_baseline == match.part):
        return facts.attributed((comb.strength_db - limit.FAINT_DB) / 2)
    return None


def _change(facts: Facts) -> Decision | None:
    change = _largest_change(facts.features)
    return change if change.margin_db >= 0 else None


def _largest_change(features: StrokeFeatures) -> Decision:
    rise_db, slack_db = features.level_rise_db, features.slack_db
    rms_db, impacts_db = features.rms_db, 3 * (features.impacts_rise_db - limit.IMPACTS_DB)
    rhythm = reasons.NEW_RHYTHM.of(order=features.strongest.order)
    # Impacts that repeat are impulsive too, and their rate is the better clue.
    impacts = rhythm if features.repeating_db >= 0 else reasons.IRREGULAR_IMPACTS
    only_level = max(features.repeating_db, impacts_db) < 0

    def louder(reason: Reason, db: float, limit_db: float) -> Decision:
        margin_db, louder_db = db - slack_db - limit_db, db - slack_db if only_level else None
        return Decision("abnormal", reason.of(db=db), margin_db, louder_db=louder_db)

    return max(
        Decision("abnormal", rhythm, features.repeating_db),
        Decision("abnormal", impacts, impacts_db),
        louder(reasons.LOUDER, rise_db, limit.LEVEL_DB),
        louder(reasons.RMS_UP, rms_db, limit.RMS_DB),
        key=lambda change: change.margin_db,
    )
