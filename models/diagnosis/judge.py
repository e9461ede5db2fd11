"""One axis's judge: a network, the axis's mechanics and, once commissioned, a baseline."""

import math
from collections.abc import Sequence
from dataclasses import replace
from weakref import ref

import numpy as np
from scipy.special import logit, softmax

from models import reasons
from models import thresholds as limit
from models.diagnosis import evidence as figures
from models.diagnosis.baseline import Baseline, HealthySound
from models.diagnosis.context import Neighbours
from models.diagnosis.decide import Decision, Facts, decide
from models.diagnosis.explain import explain
from models.diagnosis.judgement import Evidence, Judgement, Sign
from models.diagnosis.memory import StrokeMemory
from models.diagnosis.mounting import mounting_fault
from models.diagnosis.reading import Reading
from models.diagnosis.signs import Shown, largest_change
from models.errors import ModelError
from models.features.measurement import measure
from models.features.network_inputs import (
    TYPICAL_ORDERS,
    envelope_inputs,
    input_gains,
    move_envelopes,
    plain_inputs,
    spectral_density,
)
from models.inference.network import Network, Output
from models.inference.novelty import unfamiliar
from models.modelfile import Model
from models.physics.components import Mechanics
from models.physics.families import Family, families_of
from models.reasons import Reason
from models.stroke import RATE_HZ, WINDOW, PooledRapids, Samples, Stroke
from models.verdicts import Verdict


class Judge:
    def __init__(
        self,
        model: Model,
        network: Network,
        mechanics: Mechanics,
        baseline: Baseline | None = None,
    ) -> None:
        if (model.info.rate_hz, model.info.window) != (RATE_HZ, WINDOW):
            raise ModelError(
                f"model {model.id} takes {model.info.window} samples at {model.info.rate_hz:g} Hz, "
                f"not {WINDOW} at {RATE_HZ}: make one with `feedmon train`"
            )
        self.model_id = model.id
        # The network has its own copy of the weights.
        self.model = replace(model, weights={})
        self.network = network
        self.mechanics, self.orders = mechanics, mechanics.orders
        self.use_baseline(baseline)

    def use_baseline(self, baseline: Baseline | None) -> None:
        """It starts afresh."""
        self.baseline = self._learnt = baseline
        self._quieter_db: Sequence[float] = ()
        nut = self.mechanics.nut or (baseline.nut_order(self.mechanics) if baseline else None)
        self._known = replace(self.mechanics, nut=nut)
        self.commissioned = baseline is not None
        self.baseline_id = baseline.id if baseline else None
        self.commissioned_at = baseline.time if baseline else None
        self.memory = StrokeMemory()
        self._last: tuple[ref[Stroke], HealthySound | None, Samples] | None = None

    def run_in(self, quieter_db: Sequence[float]) -> None:
        """The healthy axis has got this much quieter in each band since it was commissioned."""
        if self._learnt and any(quieter_db) and quieter_db != self._quieter_db:
            self.baseline, self._quieter_db = self._learnt.quieter(quieter_db), quieter_db

    def inputs(self, stroke: Stroke) -> Samples:
        """For the network."""
        if self.model.info.preprocessing != "order_envelope":
            return plain_inputs(stroke.accel_g)
        order = (self.orders or TYPICAL_ORDERS).outer
        healthy, density = self._prepared(stroke)
        gains = input_gains(density, healthy.density if healthy else None)
        pairs = move_envelopes(stroke, gains)
        return np.concatenate([envelope_inputs(each, order * move.angle) for move, each in pairs])

    def judge(self, stroke: Stroke) -> Judgement:
        return self.conclude(stroke, self.network(self.inputs(stroke)), ())

    def conclude(self, stroke: Stroke, output: Output, neighbours: Neighbours) -> Judgement:
        """For a caller that runs the network itself, so that it can batch."""
        baseline, memory, (healthy, density) = self.baseline, self.memory, self._prepared(stroke)
        longest = baseline.longest_profile if baseline else None
        profile = (healthy.travel_profile if healthy else None) or longest
        profile = memory.align(profile, stroke) if profile else None
        healthy = replace(healthy, travel_profile=profile) if healthy else None
        reading = Reading(stroke, measure(stroke), self._known, healthy, profile)
        chances = self.chances(output)
        network = {verdict: float(each.mean()) for verdict, each in chances.items()}
        strange = unfamiliar(self.model, output.features)
        heard = {} if strange else self.log_odds(chances, reading)
        doubt = reasons.UNCONFIRMED if network.get("healthy", 1) < 1 - limit.NETWORK_SURE else None

        def mounting() -> Reason | None:
            if not (baseline and healthy):
                return None
            return mounting_fault(stroke, reading.measured, density, healthy, baseline)

        commissioned = bool(baseline and baseline.sounds)
        facts = Facts(
            reading,
            explain(reading.lines, reading.search, limit.POSSIBLE, heard),
            heard,
            memory,
            neighbours,
            commissioned,
            mounting,
            reasons.UNFAMILIAR if strange else doubt,
        )
        decision = decide(facts)
        stated = stroke.position_mm is None and not isinstance(stroke, PooledRapids)
        judgement = Judgement(
            "unknown",
            stroke.rpm * reading.speed if stated else stroke.rpm,
            decision.reason,
            probabilities=network,
            obstacle=decision.obstacle,
        )
        if commissioned and not healthy and not decision.found:
            # With nothing to set them against, its figures would only blur the trends.
            return judgement
        judgement = _with_verdict(judgement, decision, facts)
        usual = judgement.verdict == "healthy" or decision.reason == reasons.UNCONFIRMED
        return replace(
            judgement,
            spectrum=figures.spectrum(reading, decision.found),
            profile=figures.profile(reading) if stroke.placed else None,
            levels_db=figures.levels_db(reading) if usual else (),
            drift=figures.drift(reading, density, memory) if usual else {},
        )

    def _prepared(self, stroke: Stroke) -> tuple[HealthySound | None, Samples]:
        """How it should sound, and its spectrum. Both are needed before and after the network."""
        if self._last is None or self._last[0]() is not stroke:
            healthy = self.baseline.expected(stroke) if self.baseline else None
            self._last = ref(stroke), healthy, spectral_density(stroke.accel_g)
        return self._last[1:]

    def chances(self, output: Output) -> dict[Verdict, Samples]:
        """Of each verdict, in each window. A trained model may have several classes for one."""
        each, verdicts = softmax(output.logits, axis=1), self.model.info.verdicts
        return {one: each[:, [name == one for name in verdicts]].sum(axis=1) for one in verdicts}

    def log_odds(self, chances: dict[Verdict, Samples], reading: Reading) -> dict[Family, float]:
        """The network's part in each score. Its time scale is that of the fixed bearing."""
        found = {}
        least, most = limit.NETWORK_LIMITS
        # It misses faint impacts, so its doubt counts only where their cause would be loud.
        if reading.healthy and reading.level_rise_db < limit.LEVEL_DB:
            least = 0
        for family in families_of(self._known):
            if family.source == "bearing" and family.part in chances:
                chance = chances[family.part] + (family.part != "ball") * chances.get("compound", 0)
                log_odds = logit(chance.clip(1e-6, 1 - 1e-6)).mean()
                found[family] = float(np.clip(limit.NETWORK_WEIGHT * log_odds, least, most))
        return found


def _with_verdict(judgement: Judgement, decision: Decision, facts: Facts) -> Judgement:
    reading, found = facts.reading, list(decision.found)
    rest: Verdict = "unknown" if decision.reason else "healthy"
    verdict = _verdict(found) or rest
    alone = [each for each in found if not each.comb or each.margin >= each.comb.by_network]
    evidence = figures.evidence(reading, verdict, decision.found)
    # The level of rapids is that of the spindle and the cuts beside them.
    rapids = isinstance(reading.stroke, PooledRapids)
    signs = tuple(
        _with_evidence(each, reading, evidence if len(found) == 1 else None) for each in found
    )
    judgement = replace(
        judgement,
        verdict=verdict,
        evidence_verdict=_verdict(alone) or ("healthy" if found else rest),
        evidence=evidence,
        growth_db=None if rapids or not reading.healthy else round(reading.growth_db, 1),
        location_mm=decision.knock_mm and round(decision.knock_mm, 1),
        signs=signs,
    )
    if not found:
        margin = min(limit.DAMAGE, -largest_change(reading).margin)
        return replace(judgement, confidence=0.0 if decision.reason else _confidence(margin))
    first = signs[0]
    return replace(
        judgement,
        reason=None if first.reason.code == reasons.PART_DAMAGED.code else first.reason,
        confidence=_confidence(found[0].margin),
        component=first.component,
        candidates=first.candidates,
        location_mm=round(sum(first.span_mm) / 2, 1) if first.span_mm else None,
    )


def _with_evidence(shown: Shown, reading: Reading, own: Evidence | None) -> Sign:
    sign = shown.sign
    own = own or figures.evidence(reading, sign.part or "abnormal", [shown])
    named = reasons.PART_DAMAGED.of(evidence=own.summary) if sign.part and sign.component else None
    return replace(sign, reason=named or sign.reason, evidence=own)


def _verdict(found: list[Shown]) -> Verdict | None:
    """`compound` is for two parts of the leading bearing."""
    if not found:
        return None
    first = found[0].sign
    own = {first.component, *first.candidates} - {None}
    parts = {each.sign.part for each in found if own & {each.sign.component, *each.sign.candidates}}
    return "compound" if first.part and len(parts - {None}) > 1 else first.part or "abnormal"


def _confidence(margin: float) -> float:
    return 0.5 + 0.5 * math.tanh(margin / limit.DAMAGE)
