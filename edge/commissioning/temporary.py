"""A baseline for one run of `analyze`. Nothing is stored."""

from collections.abc import Iterable
from dataclasses import replace

from drivers.block import Block
from edge.pipeline.axis import AxisSetup
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import extract_strokes
from edge.sentences import say
from models.diagnosis.baseline import Baseline
from models.diagnosis.baseline_collector import BaselineCollector
from models.diagnosis.learning import learn
from models.errors import ModelError


def learn_baseline(blocks: Iterable[Block], axis: str, setup: AxisSetup, force: bool) -> Baseline:
    collector = BaselineCollector(setup.judge.mechanics, trusting=force)
    try:
        for found in extract_strokes(blocks, axis, setup.lead_mm, setup.gate, setup.cycle):
            if isinstance(found, ExtractedStroke) and found.fault:
                collector.left_out[say(found.fault.reason)] += 1
            elif isinstance(found, ExtractedStroke):
                # A place that is not yet known would be learnt wrong.
                position_mm = found.stroke.position_mm if found.stroke.placed else None
                stroke = replace(found.stroke, position_mm=position_mm)
                collector.add(stroke, found.file or "the recording")
        return learn(collector.finish(), setup.judge.orders).baseline
    except ModelError as error:
        raise ModelError(f"--baseline: {error}") from None
