"""The healthy strokes that commissioning learns from: out of files, or live."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from drivers.block import Block, Source
from drivers.files.recording import Recording
from drivers.replay import ReplaySource
from edge.config import Config
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import Extracted, StrokeExtractor
from edge.pipeline.hearing.listener import KEPT_S
from edge.pipeline.results import SkippedMove
from edge.pipeline.tones import SpeedCheck
from edge.sentences import say
from edge.setup.listening import listen, live_sources
from models import reasons
from models.diagnosis.baseline import Baseline
from models.diagnosis.baseline_collector import BaselineCollector
from models.errors import ModelError
from models.physics.cycle import ShopCycle

# Live: how long to wait with no stroke on any axis, and the rest that means the running is over.
_WAIT_S = 600.0
_REST_S = 20.0
# How long an axis with no cycle table is listened to, once it moves.
_SECONDS = 80.0
_AS_PROGRAMMED = 0.03


class Gathering:
    """One axis's strokes on their way to its collector."""

    def __init__(
        self,
        config: Config,
        axis: str,
        collector: BaselineCollector,
        seconds: float | None,
        earlier: Baseline | None = None,
    ) -> None:
        """`earlier` is the baseline that is being added to."""
        settings = config.axes[axis]
        self.axis, self.collector = axis, collector
        self.strokes = 0
        # Why the running cannot be the baseline.
        self.refusal: ModelError | None = None
        self._extractor = StrokeExtractor.from_config(axis, settings)
        self.cycle = cycle = settings.cycle.for_axis(axis) if settings.cycle else None
        self._legs = len(cycle.legs) if cycle else 0
        self._speeds, self._earlier, self._lead_mm = SpeedCheck(cycle), earlier, settings.lead_mm
        # The highest feed of a heard leg.
        self.feed_mm_min = 0.0
        self._seconds = seconds or (math.inf if self._legs else _SECONDS)
        self._legs_heard, self._listened = 0, False
        # A shop's program may run other axes in between, and a long one is heard in several lots.
        self._rest_s = _REST_S + (min(cycle.seconds, KEPT_S) if isinstance(cycle, ShopCycle) else 0)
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
        if self._listened and not (self.strokes or self.refusal):
            left_out = self.collector.left_out
            half = "skipped (half heard)" in left_out
            if half or not left_out:
                why = reasons.SKIPPED["half_heard"] if half else reasons.CYCLE_NOT_HEARD
                self.refusal = ModelError(f"axis {self.axis}: {say(why)}")

    def caution(self) -> Iterator[str]:
        """Limits that never fitted the control's program show only as a strange override."""
        share = self.feed_mm_min / self.cycle.feed_mm_min if self.cycle else 0
        if share and abs(share - 1) > _AS_PROGRAMMED:
            yield (
                f"Its moves were timed at {share:.0%} of the programmed feed. Unless the override "
                "or a feed limit explains that, the control holds another program than the "
                "`cycle` table describes: correct that, and commission again."
            )

    def _take(self, items: list[Extracted]) -> None:
        left_out = self.collector.left_out
        for _, item in items:
            if isinstance(item, SkippedMove) and not item.pooled:
                left_out[f"skipped ({item.reason.replace('_', ' ')})"] += 1
                self._legs_heard += self._listened and item.reason != "half_heard"
            elif not isinstance(item, ExtractedStroke) or self.refusal:
                continue
            elif item.fault:
                left_out[say(item.fault.reason)] += 1
            elif self._speeds.fits(item, self._earlier):
                self._learn(item)
            else:
                self.refusal = ModelError(f"axis {self.axis}: {say(reasons.OTHER_PROGRAM)}")

    def _learn(self, found: ExtractedStroke) -> None:
        # Its place is not known, and would be learnt wrong.
        stroke = found.stroke if found.stroke.placed else replace(found.stroke, position_mm=None)
        try:
            self.collector.add(stroke, found.file or f"axis {self.axis}")
        except ModelError as error:
            self.refusal = error
        self.strokes += 1
        self.feed_mm_min = max(self.feed_mm_min, found.heard * stroke.rpm * self._lead_mm)
        self._legs_heard += stroke.free_travel
        self._end_s = min(self._end_s, self.clock_s + self._seconds)
        self._rested_s = self.clock_s + self._rest_s + 2 * stroke.seconds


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
    wait_s = _WAIT_S + max(each.cycle.seconds if each.cycle else 0 for each in axes)
    strokes, give_up_s = 0, wait_s
    with closing(listen(sources, None, threading.Event())) as blocks:
        for block in blocks:
            waiting = [e for e in axes if not (e.refusal if e.axis in files else e.enough)]
            for each in waiting:
                if each.axis in block.tracks:
                    each.add(block)
            heard()
            now_s = max(each.clock_s for each in axes)
            if strokes < (strokes := sum(each.strokes for each in axes)):
                give_up_s = now_s + wait_s
            if not any(each.axis in files or now_s < give_up_s for each in waiting):
                break
    for each in axes:
        each.end()
