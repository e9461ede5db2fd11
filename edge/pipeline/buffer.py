"""A stretch of one axis's signal, and the strokes that are taken from it."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from drivers.block import Block, Track
from edge.pipeline.frames import Framer, resample
from edge.pipeline.gate.spans import Gate, GateResult, SteadySpan
from edge.pipeline.results import MoveSamples
from edge.pipeline.sensor import IMPOSSIBLE_G, Flaw, flaw_in
from models.stroke import RATE_HZ, Samples, Stroke

# A servo at rest hunts by less than this.
STILL_MM = 0.02


@dataclass(frozen=True)
class ExtractedStroke:
    stroke: Stroke
    move: MoveSamples
    file: str | None
    # Why the sensor cannot be trusted in this stroke.
    fault: Flaw | None
    # Seconds of signal at the stroke's end.
    clock_s: float
    # Its speed is from the time of a heard leg.
    heard: bool = False
    # What the other axes heard during each of its pieces.
    neighbours: tuple[Mapping[str, Samples], ...] = ()


class SignalBuffer:
    """Keeps samples for as long as the gate may ask for them, and no longer."""

    def __init__(self, kind: object, block: Block, gate: Gate, began_s: float) -> None:
        self.kind, self.rate_hz, self.gate = kind, block.rate_hz, gate
        self.framer = Framer(block.rate_hz)
        self.samples = 0
        # Of each unbroken part: its first sample, the clock there, and its file.
        self._parts = deque([(0, began_s, block.file)])
        self._frames: deque[tuple[Track, Flaw | None]] = deque()
        self._first_frame = 0

    def resume(self, kind: object, block: Block, clock_s: float) -> None:
        """After a break, for a gate that goes on. Samples are counted as if there were none."""
        self.kind, self.framer = kind, Framer(self.rate_hz)
        if self._parts[-1][0] == self.samples:
            self._parts.pop()
        self._parts.append((self.samples, clock_s, block.file))

    def clock_at(self, sample: int) -> float:
        first, began_s, _ = self._part(sample)
        return began_s + (sample - first) / self.rate_hz

    def _part(self, sample: int) -> tuple[int, float, str | None]:
        for part in reversed(self._parts):
            if part[0] <= sample:
                break
        return part

    def add(self, frame: Track, flaw: Flaw | None) -> None:
        self._frames.append((frame, flaw))
        self.samples += len(frame.accel_g)

    def forget(self) -> None:
        while self._first_frame < self.gate.keep_from // self.framer.size:
            self._frames.popleft()
            self._first_frame += 1
        while len(self._parts) > 1 and self._parts[1][0] <= self.gate.keep_from:
            self._parts.popleft()

    def move(self, gated: GateResult) -> Track:
        offset = gated.start % self.framer.size
        frames = [frame for frame, _ in self._covering(gated.start, gated.stop)]
        return Track.join(frames).part(offset, offset + gated.stop - gated.start)

    def stroke(self, track: Track, origin: int, steady: SteadySpan) -> ExtractedStroke:
        """`track` is the move, which starts at sample `origin`."""
        gated = slice(steady.start - origin, steady.stop - origin)
        raw = track.accel_g[gated]
        flaws = [flaw for _, flaw in self._covering(steady.start, steady.stop)]
        flaw = flaw_in(raw, flaws, track.range_g, self.framer.bin_size)
        if flaw:
            raw = np.where(np.abs(raw) < IMPOSSIBLE_G, raw, np.float32(0))
        # Only strokes are resampled, so an idle axis costs little, and no shock rings into one.
        accel = resample(raw, self.rate_hz)
        position, heard = None, track.position_mm is None
        if steady.path:
            samples, positions = steady.path
            times = (samples - steady.start) * (RATE_HZ / self.rate_hz)
            position = np.interp(np.arange(len(accel), dtype=float), times, positions)
            if heard:
                # So that a capture replays by itself, without the rest of its cycle.
                along = np.interp(origin + np.arange(len(track.accel_g)), samples, positions)
                track = replace(track, position_mm=along)
        before = track.accel_g[: gated.start]
        known = len(before) and np.abs(before).max() < IMPOSSIBLE_G
        stroke = Stroke(
            accel,
            raw,
            self.rate_hz,
            steady.rpm,
            steady.direction,
            position,
            steady.error_mm,
            free_travel=heard or track.enabled is not None,
            rest_g=_standstill(track, gated.start),
            start_g=float(np.ptp(before)) / 2 if known else None,
        )
        move = MoveSamples(track, self.rate_hz, gated, None if steady.path else steady.rpm)
        _, _, file = self._part(steady.start)
        return ExtractedStroke(
            stroke, move, file, flaw, self.clock_at(steady.stop), heard and bool(steady.path)
        )

    def _covering(self, start: int, stop: int) -> list[tuple[Track, Flaw | None]]:
        first, last = (n // self.framer.size - self._first_frame for n in (start, stop - 1))
        return list(islice(self._frames, first, last + 1))


def _standstill(move: Track, steady_from: int) -> Samples | None:
    if move.position_mm is None or move.position_error_mm is not None:
        return None
    still = np.abs(move.position_mm[: steady_from + 1] - move.position_mm[0]) <= STILL_MM
    rest_g = move.accel_g[: int(still.argmin())]
    return rest_g if np.isfinite(rest_g).all() else None
