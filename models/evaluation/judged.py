"""Trials of what the daemon runs: a judge, which joins a network and the envelope evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soxr

from models.diagnosis.baseline import Baseline
from models.diagnosis.baseline_collector import BaselineCollector
from models.diagnosis.judge import Judge
from models.diagnosis.judgement import Judgement
from models.diagnosis.learning import learn
from models.evaluation.protocols import Fold
from models.evaluation.results import Exhibit, TrialResults
from models.evaluation.scores import Answer
from models.inference.load import Device, load_network
from models.modelfile import Model, load_model
from models.physics.components import Mechanics
from models.shipped import SHIPPED_MODEL
from models.stroke import RATE_HZ, Stroke
from models.training.clips import Clip
from models.verdicts import Verdict

# Strokes of a fold that are shown in pictures.
SHOWN = 100


def add_noise(stroke: Stroke, snr_db: float | None, generator: np.random.Generator) -> Stroke:
    """White and Gaussian over the device's band; the ratio holds for the 10 kHz signal."""
    if snr_db is None:
        return stroke
    raw = generator.standard_normal(len(stroke.raw_g), np.float32)
    noise = np.resize(soxr.resample(raw, stroke.raw_rate_hz, RATE_HZ), len(stroke.accel_g))
    gain = stroke.accel_g.std() / noise.std() * 10 ** (-snr_db / 20)
    return replace(stroke, accel_g=stroke.accel_g + gain * noise, raw_g=stroke.raw_g + gain * raw)


@dataclass(frozen=True)
class JudgeTrials:
    mechanics: Mechanics
    # For a fold with nothing to commission on; None for the shipped model.
    model_path: Path | None
    snrs_db: Sequence[float]
    device: Device

    def run(
        self, folds: Sequence[Fold], seed: int, advance: Callable[[float], None]
    ) -> TrialResults:
        """`advance` is given shares of one fold as they are done. `seed` is only the noise's."""
        findings, generator = TrialResults(), np.random.default_rng(seed)
        for fold in folds:
            model, baseline = self._prepare(fold)
            judge = Judge(model, load_network(model, self.device), self.mechanics, baseline)
            tested = [(name, clip) for name, clips in fold.tests.items() for clip in clips]
            for name, clip in tested:
                for snr_db in (None, *self.snrs_db):
                    found = judge.judge(add_noise(clip.stroke, snr_db, generator))
                    case = "strokes", snr_db, seed, name, clip.recording, clip.label
                    findings.answers.extend(
                        Answer(reader, *case, said) for reader, said in _readings(found).items()
                    )
                advance(1 / len(tested))
            if fold is folds[0]:
                findings.exhibit = _exhibit(fold.name, model, judge, [clip for _, clip in tested])
        return findings

    def _prepare(self, fold: Fold) -> tuple[Model, Baseline | None]:
        if not fold.train:
            return load_model(self.model_path or SHIPPED_MODEL), None
        collector = BaselineCollector(self.mechanics)
        for clip in fold.train:
            collector.add(clip.stroke, clip.recording)
        learnt = learn(collector.finish(), self.mechanics.orders)
        return learnt.model, learnt.baseline


def _readings(found: Judgement) -> dict[str, Verdict]:
    network = max(found.probabilities, key=found.probabilities.__getitem__)
    # With no baseline, finding no fault is as near to `healthy` as it gets, and is scored so.
    joined = "healthy" if found.obstacle == "baseline" else found.verdict
    unremarkable = joined == "healthy" and found.evidence_verdict == "unknown"
    evidence = "healthy" if unremarkable else found.evidence_verdict
    return {"network": network, "evidence": evidence, "joined": joined}


def _exhibit(fold: str, model: Model, judge: Judge, clips: Sequence[Clip]) -> Exhibit:
    inputs, truths = [], []
    for clip in clips[:: 1 + len(clips) // SHOWN]:
        stroke = clip.stroke
        inputs.append(judge.inputs(stroke))
        truths += [str(clip.label)] * len(inputs[-1])
    shown = np.concatenate(inputs)
    return Exhibit(fold, model, shown, judge.network(shown).features, truths)
