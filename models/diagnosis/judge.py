"""One axis's judge: a network, the axis's mechanics and, once commissioned, a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from weakref import ref

import numpy as np
from scipy.special import softmax

from models import reasons
from models.diagnosis.baseline import Baseline, HealthySound
from models.diagnosis.judgement import Evidence, Judgement, Sign
from models.diagnosis.memory import StrokeMemory
from models.diagnosis.mounting import mounting_fault
from models.diagnosis.rule import Decision, Facts, decide
from models.diagnosis.stroke_features import StrokeFeatures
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
from models.stroke import RATE_HZ, WINDOW, PooledRapids, Samples, Stroke
from models.verdicts import FAULTS, Verdict, parts_of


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
        self.baseline = baseline
        self.commissioned = baseline is not None
        self.baseline_id = baseline.id if baseline else None
        self.commissioned_at = baseline.time if baseline else None
        self.memory = StrokeMemory()
        self._last: tuple[ref[Stroke], HealthySound | None, Samples] | None = None

    def inputs(self, stroke: Stroke, order: float | None = None) -> Samples:
        """For the network. `order` is what it is to take for the outer race's."""
        if self.model.info.preprocessing != "order_envelope":
            return plain_inputs(stroke.accel_g)
        order = order or (self.orders or TYPICAL_ORDERS).outer
        healthy, density = self._prepared(stroke)
        gains = input_gains(density, healthy.density if healthy else None)
        pairs = move_envelopes(stroke, gains)
        return np.concatenate([envelope_inputs(each, order * move.angle) for move, each in pairs])

    def judge(self, stroke: Stroke) -> Judgement:
        return self.conclude(stroke, self.network(self.inputs(stroke)), ())

    def conclude(
        self, stroke: Stroke, output: Output, neighbours: Sequence[Mapping[str, Samples]]
    ) -> Judgement:
        """For a caller that runs the network itself, so that it can batch."""
        baseline, memory, (healthy, density) = self.baseline, self.memory, self._prepared(stroke)
        longest = baseline.longest_profile if baseline else None
        profile = (healthy.travel_profile if healthy else None) or longest
        profile = memory.align(profile, stroke) if profile else None
        healthy = replace(healthy, travel_profile=profile) if healthy else None
        measured = measure(stroke, profile)
        features = StrokeFeatures.read(stroke, measured, self.mechanics, healthy)
        alone = Facts(
            features,
            commissioned=bool(baseline and baseline.sounds),
            commissioned_move=profile.travel if profile else None,
            mounting=cache(partial(mounting_fault, stroke, measured, density, baseline)),
        )
        network = self._probabilities(output)
        decision = decide(
            replace(
                alone,
                network=network,
                unfamiliar=unfamiliar(self.model, output.features),
                memory=memory,
                neighbours=neighbours,
                impacts_at=cache(partial(self._impacts_at, stroke)),
            )
        )
        pooled = isinstance(stroke, PooledRapids)
        stated = stroke.position_mm is None and not pooled
        judgement = Judgement(
            verdict=decision.verdict,
            rpm=stroke.rpm * features.speed_scale if stated else stroke.rpm,
            reason=decision.reason,
            confidence=decision.confidence(network),
            probabilities=network,
            obstacle=decision.obstacle,
            component=decision.component,
            candidates=decision.candidates,
        )
        if alone.commissioned and not healthy and decision.verdict == "unknown":
            # With nothing to set them against, its figures would only blur the trends.
            return judgement
        sound = decision.verdict == "healthy" or decision.reason == reasons.UNCONFIRMED
        # Where nothing was found, the evidence is told as that of a sound stroke.
        shown = "healthy" if decision.obstacle == "baseline" else decision.verdict
        evidence = features.evidence(shown, decision.component)
        # The level of rapids is that of the spindle and the cuts beside them.
        growth_db = None if pooled else round(features.growth_db, 1)
        return replace(
            judgement,
            evidence_verdict=decide(alone).verdict,
            evidence=evidence,
            growth_db=growth_db,
            location_mm=round(sum(decision.span_mm) / 2, 1) if decision.span_mm else None,
            signs=_signs(decision, evidence, growth_db),
            spectrum=features.spectrum(),
            profile=features.profile() if stroke.placed else None,
            drift=features.drift(density) if sound else {},
        )

    def _prepared(self, stroke: Stroke) -> tuple[HealthySound | None, Samples]:
        """How it should sound, and its spectrum. Both are needed before and after the network."""
        if self._last is None or self._last[0]() is not stroke:
            healthy = self.baseline.expected(stroke) if self.baseline else None
            self._last = ref(stroke), healthy, spectral_density(stroke.accel_g)
        return self._last[1:]

    def _probabilities(self, output: Output) -> dict[Verdict, float]:
        found: dict[Verdict, float] = dict.fromkeys(self.model.info.verdicts, 0.0)
        means = softmax(output.logits, axis=1).mean(axis=0)
        for verdict, probability in zip(self.model.info.verdicts, means, strict=True):
            found[verdict] += float(probability)
        return found

    def _impacts_at(self, stroke: Stroke, order: float) -> float:
        """On the time scale of that order, any component's impacts look like an outer race's."""
        if self.model.info.preprocessing != "order_envelope":
            return 0.0
        return 1 - self._probabilities(self.network(self.inputs(stroke, order))).get("healthy", 1)


def _signs(decision: Decision, evidence: Evidence, growth_db: float | None) -> tuple[Sign, ...]:
    if decision.verdict not in FAULTS:
        return ()
    sign = Sign(
        decision.reason or reasons.PART_DAMAGED.of(evidence=evidence.summary),
        decision.component,
        decision.candidates,
        span_mm=decision.span_mm,
        order=evidence.order if decision.louder_db is None else None,
        growth_db=growth_db,
        louder_db=decision.louder_db,
    )
    return tuple(replace(sign, part=part) for part in parts_of(decision.verdict)) or (sign,)
