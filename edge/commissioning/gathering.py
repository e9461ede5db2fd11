"""The healthy strokes that commissioning learns from: out of files, or live."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from drivers.block import Block, Source
from drivers.files.recording import Recording
from drivers.replay import ReplaySource
from edge.config import Config
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import Extracted, StrokeExtractor
from edge.pipeline.results import SkippedMove
from edge.sentences import say
from edge.setup.listening import listen, live_sources
from models import reasons
from models.diagnosis.baseline_collector import BaselineCollector
from models.errors import ModelError

# Live: how long to wait with no stroke on any axis, and the rest that means the running is over.
_WAIT_S = 600.0
_REST_S = 20.0
# How long an axis with no cycle table is listened to, once it moves.
_SECONDS = 80.0


class Gathering:
    """One axis's strokes on their way to its collector."""

    def __init__(
        self, config: Config, axis: str, collector: BaselineCollector, seconds: float | None
    ) -> None:
        settings = config.axes[axis]
        self.axis, self.collector = axis, collector
        self.strokes = 0
        # Why the running cannot be the baseline.
        self.refusal: ModelError | None = None
        self._extractor = StrokeExtractor.from_config(axis, settings)
        self._legs = len(settings.cycle.for_axis(axis).legs) if settings.cycle else 0
        self._seconds = seconds or (math.inf if self._legs else _SECONDS)
        self._legs_heard, self._listened = 0, False
        self._end_s = self._rested_s = math.inf

    @property
    def clock_s(self) -> float:
        return self._extractor.clock_s

    @property
    def enough(self) -> bool:
        """Of live running."""
        # A move to the start, while other axes have their turn, is not yet the cycle.
        rested = self.clock_s > self._rested_s and 2 * self._legs_heard >= self._legs
        whole = self._legs_heard >= self._legs > 0 and self._seconds == math.inf
        return bool(self.refusal) or rested or whole or self.clock_s > self._end_s

    def add(self, block: Block) -> None:
        self._take(self._extractor.push(block))
        self._listened |= self._extractor.listening

    def end(self) -> None:
        self._take(self._extractor.end())
        if self._listened and not (self.strokes or self.collector.left_out):
            self.refusal = ModelError(f"axis {self.axis}: {say(reasons.CYCLE_NOT_HEARD)}")

    def _take(self, items: list[Extracted]) -> None:
        left_out = self.collector.left_out
        for _, item in items:
            if isinstance(item, SkippedMove) and not item.pooled:
                left_out[f"skipped ({item.reason.replace('_', ' ')})"] += 1
            elif not isinstance(item, ExtractedStroke) or self.refusal:
                continue
            elif item.fault:
                left_out[say(item.fault.reason)] += 1
            else:
                self._learn(item)

    def _learn(self, found: ExtractedStroke) -> None:
        # Its place is not known, and would be learnt wrong.
        stroke = found.stroke if found.stroke.placed else replace(found.stroke, position_mm=None)
        try:
            self.collector.add(stroke, found.file or f"axis {self.axis}")
        except ModelError as error:
            self.refusal = error
        self.strokes += 1
        self._legs_heard += stroke.free_travel
        self._end_s = min(self._end_s, self.clock_s + self._seconds)
        self._rested_s = self.clock_s + _REST_S + 2 * stroke.seconds


def choose_sources(config: Config, axes: Mapping[str, Sequence[Recording]]) -> list[Source]:
    if not any(axes.values()):
        return live_sources(config, axes)
    return [
        ReplaySource([replace(f, has_cycle=bool(config.axes[axis].cycle)) for f in files], axis)
        for axis, files in axes.items()
    ]


def gather(sources: list[Source], axes: Sequence[Gathering], heard: Callable[[], None]) -> None:
    """Files are read to their end. Live, each axis is heard until it has given enough."""
    files = {axis for source in sources if source.kind == "replay" for axis in source.axes}
    strokes, give_up_s = 0, _WAIT_S
    with closing(listen(sources, None, threading.Event())) as blocks:
        for block in blocks:
            waiting = [e for e in axes if not (e.refusal if e.axis in files else e.enough)]
            for each in waiting:
                if each.axis in block.tracks:
                    each.add(block)
            heard()
            now_s = max(each.clock_s for each in axes)
            if strokes < (strokes := sum(each.strokes for each in axes)):
                give_up_s = now_s + _WAIT_S
            if not any(each.axis in files or now_s < give_up_s for each in waiting):
                break
    for each in axes:
        each.end()
