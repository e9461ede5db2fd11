"""Where the pipeline's time goes."""

import time
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from drivers.block import Block
from edge.lab.bench.axis import AXIS, LEAD_MM, strokes_in
from edge.lab.bench.timing import Spread
from edge.pipeline.axis import AxisSetup
from edge.pipeline.pipeline import Pipeline
from models.diagnosis.judge import Judge
from models.inference.network import Network, Output
from models.stroke import Samples


@dataclass(frozen=True)
class PipelineTimes:
    rate_hz: float
    stages_ms_per_window: dict[str, Spread]
    total_ms_per_window: Spread
    times_the_network: Spread
    # Of one core, for an axis that runs the test cycle without a break.
    core_percent: Spread


class _TimedNetwork:
    device, fallback_reason = "cpu", None

    def __init__(self, network: Network) -> None:
        self._network = network
        self.seconds = 0.0
        self.batches: list[int] = []

    def __call__(self, windows: Samples) -> Output:
        began = time.thread_time()
        output = self._network(windows)
        self.seconds += time.thread_time() - began
        self.batches.append(len(windows))
        return output


def _play(judge: Judge, blocks: Sequence[Block]) -> tuple[dict[str, float], list[int]]:
    """Block by block, as a live source gives them: each stage's seconds, and the batch sizes."""
    judge = copy(judge)
    judge.network = network = _TimedNetwork(judge.network)
    pipeline = Pipeline({AXIS: AxisSetup(judge, LEAD_MM)})
    spent = np.zeros(3)
    for block in blocks:
        began = time.thread_time()
        found = pipeline.extract([block])
        extracted = time.thread_time()
        pipeline.infer(found)
        inferred = time.thread_time()
        pipeline.judge(found)
        spent += np.diff((began, extracted, inferred, time.thread_time()))
    seconds = {
        "sensor checks, gate and resampling": spent[0],
        "network inputs": spent[1] - network.seconds,
        "network": network.seconds,
        "measurements, scores and findings": spent[2],
    }
    return seconds, network.batches


def batch_sizes(judge: Judge, blocks: Sequence[Block]) -> list[int]:
    """The calls that the pipeline makes to the network for one axis."""
    return _play(judge, blocks)[1]


def time_pipeline(judge: Judge, blocks: Sequence[Block], rounds: int) -> PipelineTimes:
    windows = sum(stroke.windows for stroke in strokes_in(list(blocks)))
    _, *played = (_play(judge, blocks)[0] for _ in range(rounds + 1))
    stages = {stage: [1e3 * each[stage] / windows for each in played] for stage in played[0]}
    totals = [sum(each.values()) for each in played]
    ratios = [sum(each.values()) / each["network"] for each in played]
    signal_s = sum(len(block) / block.rate_hz for block in blocks)
    return PipelineTimes(
        blocks[0].rate_hz,
        {stage: Spread.of(times) for stage, times in stages.items()},
        Spread.of([1e3 * total / windows for total in totals]),
        Spread.of(ratios),
        Spread.of([100 * total / signal_s for total in totals]),
    )
