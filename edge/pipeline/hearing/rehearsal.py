"""Whether a program can be told from production, found by aligning it with its own ideal sounds."""

from edge.pipeline.hearing.alignment import Aligner
from edge.pipeline.hearing.edges import Edge
from edge.pipeline.hearing.listener import LEAST_LEGS, SURE
from edge.pipeline.hearing.sounds import Sound
from edge.pipeline.hearing.steps import Program
from models.physics.cycle import ShopCycle

_RAMP_S, _HEIGHT_DB = 0.2, 6.0
# A real run gives less evidence than an ideal one.
_SPARE = 1.0


def is_distinct(cycle: ShopCycle, override: float = 1.0) -> bool:
    """A sensor of the axis's own may hear the other axes' moves, or may not."""
    evidence = min(_evidence(cycle, override, others) for others in {True, cycle.shared})
    return len(cycle.legs) >= LEAST_LEGS and evidence >= SURE + _SPARE


def _evidence(cycle: ShopCycle, override: float, hears_others: bool) -> float:
    sounds, at_s = [], 0.0
    for step in cycle.steps:
        stop_s = at_s + (step.seconds / override if step.seconds else step.slack_s / 4)
        if hears_others or cycle.letter in step.letters:
            ends = (at_s, True), (stop_s, False)
            sounds.append(Sound(*(Edge(s, _RAMP_S, rising, 0, _HEIGHT_DB) for s, rising in ends)))
        at_s = stop_s + _RAMP_S + step.dwell_s + bool(step.seconds) * step.slack_s / 4

    def loud_s(from_s: float, to_s: float, _level_db: float) -> float:
        return sum(each.seconds for each in sounds if from_s <= each.start.time_s < to_s)

    aligner, evidence = Aligner([Program(cycle.steps)], loud_s), 0.0
    for sound in sounds:
        aligner.add(sound)
        aligner.take_ended(sound.stop.time_s)
        if best := max(aligner.alignments, key=lambda each: each.score, default=None):
            evidence = best.against.evidence
        if evidence > 2 * SURE:
            break
    return evidence
