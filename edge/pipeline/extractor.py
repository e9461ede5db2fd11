"""One axis's blocks, checked, gated and resampled into strokes. Nothing here judges them."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from drivers.block import Block, Track
from edge.config import AxisConfig
from edge.config.settings import GateSettings
from edge.errors import UsageError
from edge.pipeline.blindness import StillFrame
from edge.pipeline.buffer import ExtractedStroke, SignalBuffer
from edge.pipeline.coordinates import Coordinates
from edge.pipeline.frames import FRAME_S, Framer, signals
from edge.pipeline.gate.heard import HeardGate
from edge.pipeline.gate.position import PositionGate
from edge.pipeline.gate.spans import Gate, GateResult, SteadySpan
from edge.pipeline.gate.timed import TimedGate
from edge.pipeline.hearing.listener import KEPT_S
from edge.pipeline.neighbours import KEPT_FRAMES, PastFrame
from edge.pipeline.rapids import LEAST_TURNS, RapidPool, rapid_span
from edge.pipeline.results import SkippedMove
from edge.pipeline.sensor import STARTING, AxisStatus, SensorCheck, StatusTracker
from edge.pipeline.shocks import Shock, ShockCheck
from models.physics.cycle import Cycle
from models.stroke import RATE_HZ

Item = ExtractedStroke | SkippedMove | AxisStatus | StillFrame | Shock
# With the clock at which it came to light.
Extracted = tuple[float, Item]
# After a longer break in the signal, no test cycle is taken to go on.
_LONGEST_BREAK_S = 60.0


class StrokeExtractor:
    def __init__(
        self,
        axis: str,
        lead_mm: float | None,
        gate: GateSettings,
        alone: bool = True,
        cycle: Cycle | None = None,
    ) -> None:
        self._axis, self._lead_mm, self._settings, self._cycle = axis, lead_mm, gate, cycle
        self._coordinates = Coordinates.of(cycle) if cycle else None
        self._rapids = RapidPool()
        self._shocks = ShockCheck(gate.shock_g, RATE_HZ)
        self._sensor = SensorCheck()
        self._status = StatusTracker()
        # The recent past, for other axes to compare their strokes with.
        # A heard leg comes to light long after its end, and others may have moved along with it.
        together = cycle and any(step.is_leg and len(step.letters) > 1 for step in cycle.steps)
        frames = KEPT_FRAMES + bool(together) * round(KEPT_S / FRAME_S)
        self.heard: deque[PastFrame] = deque(maxlen=0 if alone else frames)
        self._buffer: SignalBuffer | None = None
        # During a break: the buffer of an axis that listens for its test cycle.
        self._broken: SignalBuffer | None = None
        self._next_index: int | None = None
        # Seconds of signal up to the newest sample, lost ones included.
        self.clock_s = 0.0
        # Of the present break: how long by the sample index, and by the caller's clock.
        self._lost_s = self._starved_s = 0.0

    @classmethod
    def from_config(cls, axis: str, settings: AxisConfig) -> "StrokeExtractor":
        cycle = settings.cycle.for_axis(axis) if settings.cycle else None
        return cls(axis, settings.lead_mm, settings.gate, cycle=cycle)

    @property
    def flowing(self) -> bool:
        return self._buffer is not None

    @property
    def listening(self) -> bool:
        """For the test cycle, since there is no position."""
        buffer = self._buffer or self._broken
        return buffer is not None and isinstance(buffer.gate, HeardGate)

    def push(self, block: Block) -> list[Extracted]:
        track = block.tracks[self._axis]
        length = len(track.accel_g)
        if self._next_index is None:
            self._next_index = block.index
        lost = block.index - self._next_index
        self._next_index = block.index + length
        kind = (block.rate_hz, block.rpm, block.file, signals(track))
        events: list[Extracted] = []
        if block.gap or lost or (length and self._buffer and self._buffer.kind != kind):
            events += self._break_off()
            events += self._lose(max(lost, 0) / block.rate_hz, self._starved_s)
        if not length:
            silent_s = max(self._lost_s, self._starved_s)
            reason = block.gap.reason if block.gap else None
            return events + self._event(self._status.away(silent_s, reason))
        self._lost_s = self._starved_s = 0.0
        if self._buffer is None:
            events += self._begin(kind, block)
        buffer = self._buffer
        assert buffer
        for frame in buffer.framer.frames(track):
            events += self._step(buffer, frame)
        self.clock_s = buffer.clock_at(buffer.samples + buffer.framer.waiting)
        return events

    def end(self) -> list[Extracted]:
        """The signal ends here."""
        return self._break_off() + self._give_up()

    def _begin(self, kind: object, block: Block) -> list[Extracted]:
        self._shocks = ShockCheck(self._settings.shock_g, block.rate_hz)
        broken, gate = self._broken, self._gate(block)
        if broken and isinstance(gate, HeardGate) and broken.rate_hz == block.rate_hz:
            self._buffer, self._broken = broken, None
            broken.resume(kind, block, self.clock_s)
        else:
            self._buffer = SignalBuffer(kind, block, gate, self.clock_s)
        return self._give_up()

    def _give_up(self) -> list[Extracted]:
        """On the rest of a test cycle that a break interrupted."""
        buffer, self._broken = self._broken, None
        if buffer is None:
            return []
        found = (each for gated in buffer.gate.finish() for each in self._extracted(buffer, gated))
        return [(self.clock_s, item) for _, item in found]

    def _break_off(self) -> list[Extracted]:
        """That ends any move, but not a test cycle."""
        buffer, self._buffer = self._buffer, None
        if buffer is None:
            return []
        events: list[Extracted] = []
        if isinstance(buffer.gate, HeardGate):
            self._broken, ended = buffer, buffer.gate.break_off()
        else:
            events += self._step(buffer, buffer.framer.rest()) if buffer.framer.waiting else []
            ended = buffer.gate.finish()
        for gated in ended:
            events += self._extracted(buffer, gated)
        events += self._shock(buffer, self._shocks.finish())
        self._sensor.gap()
        if self._coordinates:
            self._coordinates.forget()
        return events

    def starve(self, seconds: float) -> list[Extracted]:
        """No block has come for this long."""
        condition = self._status.away(seconds, None)
        if self._status.status != "no_data":
            return []
        return self._break_off() + self._lose(0.0, seconds) + self._event(condition)

    def _lose(self, lost_s: float, starved_s: float) -> list[Extracted]:
        # The index and the caller's clock may both measure the same break.
        counted = max(self._lost_s, self._starved_s)
        self._lost_s += lost_s
        self._starved_s = max(self._starved_s, starved_s)
        self.clock_s += max(self._lost_s, self._starved_s) - counted
        return self._give_up() if max(self._lost_s, self._starved_s) > _LONGEST_BREAK_S else []

    def _event(self, condition: AxisStatus | None) -> list[Extracted]:
        return [(self.clock_s, condition)] if condition else []

    def _gate(self, block: Block) -> Gate:
        name = block.file or f"axis {self._axis}"
        if block.tracks[self._axis].position_mm is None:
            if block.rpm is None and self._cycle and self._lead_mm:
                size = Framer(block.rate_hz).size
                return HeardGate(self._settings, self._cycle, self._lead_mm, block.rate_hz, size)
            if block.rpm is None:
                raise UsageError(
                    f"{name} has no position, so its speed is unknown: "
                    "give --rpm, or rpm in the manifest or the source's settings"
                )
            return TimedGate(self._settings, block.rpm, block.rate_hz)
        if self._lead_mm is None:
            raise UsageError(
                f"{name} has a position, and turning that into rpm takes the screw's lead: "
                "give --lead-mm (travel for one turn), or use --config"
            )
        bin_size = Framer(block.rate_hz).bin_size
        return PositionGate(self._settings, self._lead_mm, block.rate_hz, bin_size)

    def _step(self, buffer: SignalBuffer, frame: Track) -> list[Extracted]:
        ended = buffer.gate.push(frame)
        flaw = self._sensor.check(frame, buffer.framer.bin_size, buffer.gate.moving)
        if self.heard.maxlen:
            began_s, moving = buffer.clock_at(buffer.samples), buffer.gate.moving is not False
            self.heard.append(PastFrame(began_s, buffer.rate_hz, frame.accel_g, moving, not flaw))
        buffer.add(frame, flaw)
        events = [event for gated in ended for event in self._extracted(buffer, gated)]
        buffer.forget()
        events += self._shock(buffer, self._shocks.push(frame, self._sensor.peak_g))
        if buffer.gate.unmoved and not (flaw or ended) and len(frame.accel_g) == buffer.framer.size:
            assert frame.position_mm is not None
            shows = frame.position_error_mm is None or math.isnan(frame.position_mm[-1])
            unmoved = StillFrame(frame.accel_g, buffer.rate_hz, self._sensor.rms_g, shows)
            events.append((buffer.clock_at(buffer.samples), unmoved))
        if condition := self._status.frame(frame, self._sensor.fault, flaw is STARTING):
            events.append((buffer.clock_at(buffer.samples), condition))
        return events

    def _extracted(self, buffer: SignalBuffer, gated: GateResult) -> list[Extracted]:
        coordinates = self._coordinates if isinstance(buffer.gate, PositionGate) else None
        leg = bool(coordinates and gated.travel and coordinates.add(gated.travel))

        def stroke(track: Track, steady: SteadySpan) -> ExtractedStroke:
            found = buffer.stroke(track, gated.start, steady)
            return _in_coordinates(found, coordinates, leg) if coordinates else found

        items: list[Item] = [SkippedMove(self._axis, gated.reason, gated.travel)]
        if gated.steady_spans:
            track = buffer.move(gated)
            items = [stroke(track, steady) for steady in gated.steady_spans]
        elif self._lead_mm and self._may_be_rapid(buffer, gated):
            track = buffer.move(gated)
            span = rapid_span(track, buffer.rate_hz, self._lead_mm, self._settings)
            if span and not (rapid := stroke(track, span.after(gated.start))).fault:
                # It is judged later, so it says nothing of a test cycle that cannot be.
                pooled = rapid.clock_s, len(rapid.stroke.accel_g)
                items = [SkippedMove(self._axis, gated.reason, pooled=pooled)]
                items += self._rapids.add(rapid)
        return [(buffer.clock_at(buffer.samples), item) for item in items]

    def _may_be_rapid(self, buffer: SignalBuffer, gated: GateResult) -> bool:
        if not (gated.travel and self._lead_mm and isinstance(buffer.gate, PositionGate)):
            return False
        long = gated.travel.length_mm >= LEAST_TURNS * self._lead_mm
        return long and gated.reason in ("too_short", "unsteady")

    def _shock(self, buffer: SignalBuffer, shock: Shock | None) -> list[Extracted]:
        if shock and shock.position_mm is not None and (coordinates := self._coordinates):
            at_mm = coordinates(shock.position_mm) if coordinates.known else None
            shock = replace(shock, position_mm=at_mm)
        return [(buffer.clock_at(buffer.samples), shock)] if shock else []


def _in_coordinates(found: ExtractedStroke, coordinates: Coordinates, leg: bool) -> ExtractedStroke:
    stroke, track = found.stroke, found.move.track
    assert stroke.position_mm is not None and track.position_mm is not None
    position_mm = coordinates(stroke.position_mm)
    stroke = replace(
        stroke,
        position_mm=position_mm,
        direction="+" if position_mm[-1] > position_mm[0] else "-",
        free_travel=stroke.free_travel or leg,
        placed=coordinates.known,
    )
    track = replace(track, position_mm=coordinates(track.position_mm))
    return replace(found, stroke=stroke, move=replace(found.move, track=track))


def extract_strokes(
    blocks: Iterable[Block],
    axis: str,
    lead_mm: float | None,
    gate: GateSettings | None = None,
    cycle: Cycle | None = None,
) -> Iterator[ExtractedStroke | SkippedMove]:
    """The strokes that the pipeline would judge, and the moves that it would skip."""
    extractor = StrokeExtractor(axis, lead_mm, gate or GateSettings(), cycle=cycle)

    def events() -> Iterator[Extracted]:
        for block in blocks:
            if axis in block.tracks:
                yield from extractor.push(block)
        yield from extractor.end()

    return (event for _, event in events() if isinstance(event, ExtractedStroke | SkippedMove))
