"""Listening to sources for a while, and what was heard on each of their axes."""

import math
import threading
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from drivers.block import Block, Source, problems_of
from drivers.errors import DeviceError
from edge.config import Config
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import Extracted, StrokeExtractor
from edge.pipeline.results import SkippedMove
from edge.pipeline.sensor import STARTING, AxisStatus
from edge.problems import ProblemLog
from edge.sentences import say
from edge.service.acquisition import Acquisition
from edge.service.state_dir import daemon_running
from edge.service.tap.source import tap_sources

# The daemon waits for a device for ever. Someone at a keyboard would rather be told.
FIRST_SAMPLE_S = 3.0


def live_sources(config: Config, axes: Iterable[str] | None = None) -> list[Source]:
    """Through the daemon if it runs, since it holds the devices. None is opened yet."""
    names = list(axes or config.axes)
    if daemon_running(config.machine.state_dir):
        return tap_sources(config, names)
    return config.sources(names)


@dataclass
class _Heard:
    source: Source
    samples: int = 0
    settled_s: float = 0.0
    away_s: float = 0.0

    def add(self, block: Block) -> None:
        lost_s = block.gap.lost / block.rate_hz if block.gap else 0.0
        self.samples, self.away_s = self.samples + len(block), self.away_s + lost_s
        if block.gap and not self.samples and self.away_s > FIRST_SAMPLE_S:
            raise DeviceError(problems_of(self.source).device or block.gap.reason)
        if self.samples and not any(track.settling for track in block.tracks.values()):
            self.settled_s += len(block) / block.rate_hz + lost_s


def listen(
    sources: Sequence[Source], seconds: float | None, stop: threading.Event
) -> Generator[Block, None, None]:
    """The blocks of all sources as they come, each with the tracks of its own source's axes.

    It opens the sources and closes them. Each is heard until `stop`, its end, or for `seconds` once
    its sensors have settled. The failure of any is raised.
    """
    limit_s = seconds or math.inf
    heard = {source.axes[0]: _Heard(source) for source in sources}
    with closing(Acquisition(sources, ProblemLog())) as acquisition:
        for source in sources:
            source.open()
        acquisition.start()
        while not (acquisition.ended or stop.is_set()):
            if acquisition.failure and not len(acquisition.ring):
                break
            for block, _ in acquisition.take(0.1, hold_unpaced=False):
                (own,) = (each for axis, each in heard.items() if axis in block.tracks)
                if own.settled_s < limit_s:
                    own.add(block)
                    yield block
                    if own.settled_s >= limit_s:
                        own.source.close()
        if acquisition.failure:
            raise acquisition.failure


class Tally:
    """One axis through the daemon's own sensor checks and gate."""

    def __init__(self, config: Config, axis: str) -> None:
        self._axis = axis
        self._extractor = StrokeExtractor.from_config(axis, config.axes[axis])
        self.condition = AxisStatus("starting")
        # Of each stroke that the daemon would judge.
        self.rpms: list[float] = []
        self.faults: list[str] = []
        self.skipped: Counter[str] = Counter()
        self.gaps: Counter[str] = Counter()
        self.rate_hz = self.seconds = 0.0
        # Of the newest block that had settled. None where the source has no such signal.
        self.position_mm: float | None = None
        self.enabled: bool | None = None
        self.lowest_mm = self.highest_mm = math.nan
        self.loudest_g = 0.0
        # Whether the axis has to be found moving by its sound.
        self.listening = False
        self._broken = False

    def add(self, block: Block) -> None:
        self._note(self._extractor.push(block))
        if block.gap and block.gap.lost and not self._broken:
            self.gaps[block.gap.reason] += 1
        self._broken = not len(block)
        track = block.tracks[self._axis]
        if not len(block) or track.settling:
            return
        self.rate_hz, self.listening = block.rate_hz, self._extractor.listening
        self.seconds += len(block) / block.rate_hz
        if np.isfinite(track.accel_g).all():
            self.loudest_g = max(self.loudest_g, float(track.accel_g.std(dtype=np.float64)))
        if track.position_mm is not None:
            self.position_mm = float(track.position_mm[-1])
            self.lowest_mm = float(np.fmin.reduce(track.position_mm, initial=self.lowest_mm))
            self.highest_mm = float(np.fmax.reduce(track.position_mm, initial=self.highest_mm))
        if track.enabled is not None:
            self.enabled = bool(track.enabled[-1])

    def end(self) -> None:
        self._note(self._extractor.end())

    def moves(self) -> str:
        """Such as "2 strokes at 600 rpm, 1 move skipped (too short)"."""
        if self.listening and not (self.rpms or self.skipped):
            return "no whole test cycle heard"
        words = f"{len(self.rpms)} stroke{'s' * (len(self.rpms) != 1)}"
        if self.rpms:
            speeds = sorted(self.rpms)
            ends = dict.fromkeys(f"{rpm:.0f}" for rpm in (speeds[0], speeds[-1]))
            words += f" at {' to '.join(ends)} rpm"
        if count := self.skipped.total():
            reasons = ", ".join(self.skipped).replace("_", " ")
            words += f", {count} move{'s' * (count != 1)} skipped ({reasons})"
        return words

    def _note(self, events: list[Extracted]) -> None:
        for _, event in events:
            match event:
                case ExtractedStroke() if event.fault is STARTING:
                    self.skipped["settling"] += 1
                case ExtractedStroke():
                    self.rpms.append(event.stroke.rpm)
                    self.faults += [say(event.fault.reason)] if event.fault else []
                case SkippedMove():
                    self.skipped[event.reason] += 1
                case AxisStatus():
                    self.condition = event
