"""The whole path from blocks to states, for all the axes of a machine."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from operator import methodcaller

import numpy as np

from drivers.block import Block
from edge.config import Config
from edge.pipeline.axis import AxisPipeline, AxisSetup
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import Extracted, Item, StrokeExtractor
from edge.pipeline.neighbours import Neighbours
from edge.pipeline.rapids import MOST_RAPIDS
from edge.pipeline.results import Result, SkippedMove
from edge.text import moment
from models.diagnosis.judge import Judge
from models.stroke import PooledRapids, Samples

# Axes advance together by at most this, so each still remembers what the others heard.
STEP_S = 1.0
_NO_TIME = moment(0)

Now = Callable[[], datetime]
# What each axis's extractor is to do next.
Step = Mapping[str, Callable[[StrokeExtractor], list[Extracted]]]
# With the sample clock, and the date if a recording gives one.
Found = list[tuple[AxisPipeline, float, datetime | None, Item]]


class Pipeline:
    def __init__(self, axes: Mapping[str, AxisSetup], now: Now = lambda: _NO_TIME) -> None:
        """`now` stamps the results. Within a run, only the sample index decides anything."""
        self._now = now
        self._dated: datetime | None = None
        self._stops: list[Result] = []
        # What the others heard during each axis's rapids that wait to be pooled.
        self._beside: defaultdict[str, deque[Neighbours]] = defaultdict(
            lambda: deque(maxlen=MOST_RAPIDS)
        )
        self._axes = {
            name: AxisPipeline(name, setup, len(axes) == 1, now()) for name, setup in axes.items()
        }

    @classmethod
    def from_config(
        cls, config: Config, judges: Mapping[str, Judge], now: Now = lambda: _NO_TIME
    ) -> "Pipeline":
        """Of the axes that have a judge."""
        setups = {n: AxisSetup.from_config(n, config.axes[n], judge) for n, judge in judges.items()}
        return cls(setups, now)

    def __getitem__(self, axis: str) -> AxisPipeline:
        return self._axes[axis]

    def extract(self, blocks: Sequence[Block]) -> Found:
        """Takes the next blocks of any sources."""
        found: Found = []
        for block in _in_step(blocks):
            self._dated = block.time
            names = [name for name in block.tracks if name in self._axes]
            found += self._extract(dict.fromkeys(names, methodcaller("push", block)))
        return found

    def infer(self, found: Found) -> None:
        """Axes that share a network share its batch."""
        batches: dict[int, list[tuple[AxisPipeline, Samples]]] = {}
        for axis, *_, item in found:
            if isinstance(item, ExtractedStroke) and not item.fault:
                with self._apart(axis):
                    axis.judge.run_in(axis.alarm.quieter_db)
                    inputs = axis.judge.inputs(item.stroke)
                    batches.setdefault(id(axis.judge.network), []).append((axis, inputs))
        for batch in batches.values():
            try:
                _run_network(batch)
            except Exception:
                # One stroke may be the cause, and must not stop the axes that share its batch.
                for axis, inputs in batch:
                    if not axis.failure:
                        with self._apart(axis):
                            _run_network([(axis, inputs)])

    def judge(self, found: Found) -> list[Result]:
        results: list[Result] = []
        for axis, clock_s, dated, item in found:
            if not axis.failure:
                with self._apart(axis):
                    results += axis.alarm.advance(clock_s, dated or self._now())
                    results += axis.take(item)
        results, self._stops, time = results + self._stops, [], self._dated or self._now()
        for axis in self._axes.values():
            results += axis.alarm.advance(axis.extractor.clock_s, time)
        return results

    def push(self, blocks: Sequence[Block]) -> list[Result]:
        return self._results(self.extract(blocks))

    def finish(self) -> list[Result]:
        """The sources have ended."""
        return self._results(self._extract(dict.fromkeys(self._axes, StrokeExtractor.end)))

    def starve(self, axis: str, seconds: float) -> list[Result]:
        """The axis's live source has now been silent for so long in all."""
        return self._results(self._extract({axis: methodcaller("starve", seconds)}))

    def play(self, blocks: Iterable[Block]) -> Iterator[Result]:
        """Run a source that can wait to its end."""
        for block in blocks:
            yield from self.push([block])
        yield from self.finish()

    def _results(self, found: Found) -> list[Result]:
        self.infer(found)
        return self.judge(found)

    def _extract(self, step: Step) -> Found:
        new: list[tuple[AxisPipeline, float, Item]] = []
        for axis in self._working(step):
            with self._apart(axis):
                new += [(axis, *each) for each in step[axis.name](axis.extractor)]
        found: Found = []
        for axis, clock_s, item in new:
            if isinstance(item, SkippedMove) and item.pooled:
                self._beside[axis.name].append(self._neighbours(axis, *item.pooled, step))
            elif isinstance(item, ExtractedStroke) and isinstance(item.stroke, PooledRapids):
                beside = tuple(self._beside.pop(axis.name))[-len(item.stroke.moves) :]
                item = replace(item, neighbours=beside)
            elif isinstance(item, ExtractedStroke):
                heard = self._neighbours(axis, item.clock_s, len(item.stroke.accel_g), step)
                item = replace(item, neighbours=(heard,))
            found.append((axis, clock_s, self._dated, item))
        return found

    def _working(self, names: Iterable[str]) -> list[AxisPipeline]:
        return [self[name] for name in names if not self[name].failure]

    @contextmanager
    def _apart(self, axis: AxisPipeline) -> Iterator[None]:
        """An error stops only its own axis, unless that is the last one."""
        try:
            yield
        except Exception as error:
            self._stops += axis.stop(error)
            if not self._working(self._axes):
                raise

    def _neighbours(
        self, axis: AxisPipeline, end_s: float, length: int, in_step: Mapping[str, object]
    ) -> Neighbours:
        """Sources have clocks of their own, so each axis's newest sample stands for now."""
        ago_s = axis.extractor.clock_s - end_s
        others = {
            name: (other.extractor.heard, other.extractor.clock_s - ago_s)
            for name, other in self._axes.items()
            if other is not axis and (other.extractor.flowing or name in in_step)
        }
        return Neighbours(others, length)


def _run_network(batch: Sequence[tuple[AxisPipeline, Samples]]) -> None:
    output = batch[0][0].judge.network(np.concatenate([inputs for _, inputs in batch]))
    for axis, inputs in batch:
        axis.outputs.append(output[: len(inputs)])
        output = output[len(inputs) :]


def _in_step(blocks: Sequence[Block]) -> list[Block]:
    """Short blocks, with the sources' backlogs interleaved so that they all end together."""
    if len(blocks) == 1:
        return _pieces(blocks[0])
    pieces = [piece for block in blocks for piece in _pieces(block)]
    later_s: dict[frozenset[str], float] = defaultdict(float)
    ends_s = {}
    for number, piece in reversed(list(enumerate(pieces))):
        source = frozenset(piece.tracks)
        ends_s[number] = -later_s[source]
        later_s[source] += len(piece) / piece.rate_hz
    return [pieces[number] for number in sorted(range(len(pieces)), key=ends_s.__getitem__)]


def _pieces(block: Block) -> list[Block]:
    size = round(STEP_S * block.rate_hz)
    if len(block) <= size:
        return [block]
    return [block.part(start, start + size) for start in range(0, len(block), size)]
