"""One axis: its strokes on their way through the judge, and its state and status."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime

from edge.condition.setup import TestSetup
from edge.config import AxisConfig
from edge.config.settings import DebounceSettings, GateSettings
from edge.pipeline.alarm import AxisAlarm, way_of
from edge.pipeline.blindness import MotionCheck, RunningSound, StillFrame
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import Item, StrokeExtractor
from edge.pipeline.results import Change, JudgedStroke, Result, SkippedMove
from edge.pipeline.sensor import TOO_QUIET, AxisStatus
from edge.pipeline.shocks import Shock
from edge.pipeline.tones import SpeedCheck
from models import reasons
from models.diagnosis.impact_meter import ImpactMeter
from models.diagnosis.judge import Judge
from models.diagnosis.judgement import Judgement
from models.diagnosis.known_damage import with_known_damage
from models.inference.network import Output
from models.physics.cycle import Cycle

_POSITION_SILENT = AxisStatus("no_position", reasons.POSITION_SILENT)
# What the gate keeps of the standstill before and after a move.
_AROUND_MOVE_S = 0.4


@dataclass(frozen=True)
class AxisSetup:
    judge: Judge
    # None will do for recordings with no position.
    lead_mm: float | None
    gate: GateSettings = field(default_factory=GateSettings)
    debounce: DebounceSettings = field(default_factory=DebounceSettings)
    cycle: Cycle | None = None

    @classmethod
    def from_config(cls, name: str, axis: AxisConfig, judge: Judge) -> "AxisSetup":
        cycle = axis.cycle.for_axis(name) if axis.cycle else None
        return cls(judge, axis.lead_mm, axis.gate, axis.debounce, cycle)


class AxisPipeline:
    def __init__(self, name: str, setup: AxisSetup, alone: bool, time: datetime) -> None:
        self.name, self.judge, self._setup = name, setup.judge, setup
        self.extractor = StrokeExtractor(name, setup.lead_mm, setup.gate, alone, setup.cycle)
        self.alarm = AxisAlarm(name, setup.debounce, time, self._test_setup())
        self.running: RunningSound | None = None
        # What stopped this axis. The others go on.
        self.failure: Exception | None = None
        self._motion = MotionCheck()
        self._speeds = SpeedCheck(setup.cycle)
        self._condition = AxisStatus("starting")
        self._position_silent = False
        # Of the network, for the strokes that are yet to be taken.
        self.outputs: deque[Output] = deque()

    def take(self, item: Item) -> list[Result]:
        """The next thing that the extractor found, once the network has run."""
        match item:
            case ExtractedStroke():
                return [*self._moved(), *self._conclude(item)]
            case SkippedMove():
                return [*self._moved(), item, *self.alarm.skip(item)]
            case AxisStatus():
                self._condition = item
                self.alarm.listening = self.extractor.listening
                return [*self._report()]
            case StillFrame():
                return [*self._listen(item)]
            case Shock():
                return [*self.alarm.shock(item.peak_g, item.position_mm, item.samples)]

    def judge_with(self, judge: Judge) -> list[Change]:
        self.judge, self._speeds = judge, SpeedCheck(self._setup.cycle)
        return self.alarm.set_up(self._test_setup())

    def stop(self, failure: Exception) -> list[Change]:
        self.failure = failure
        error = " ".join(str(failure).split()) or type(failure).__name__
        reason = reasons.AXIS_STOPPED.of(error=error)
        return [*self.alarm.report(AxisStatus("no_data", reason)), *self.alarm.lapse(reason)]

    def _test_setup(self) -> TestSetup:
        return TestSetup.of(self.judge.baseline, self._setup.cycle, self._setup.gate.margin_mm)

    def _conclude(self, found: ExtractedStroke) -> list[Result]:
        stroke, alarm = found.stroke, self.alarm
        judgement, size_of = with_known_damage(
            alarm.setup.damage,
            stroke,
            self._judge(found),
            ImpactMeter(stroke, self.judge.baseline).size,
        )
        changes, figures = alarm.vote(stroke, judgement, size_of, found.move)
        usual = judgement.verdict == "healthy" or judgement.obstacle == "baseline"
        if usual and stroke.travel and alarm.setup.is_test(way_of(stroke), stroke.travel):
            seconds = len(found.move.track.accel_g) / found.move.rate_hz - _AROUND_MOVE_S
            self.running = RunningSound.of(stroke, max(seconds, stroke.seconds))
        judged = JudgedStroke(
            self.name,
            stroke,
            judgement,
            alarm.state,
            found.move,
            found.file,
            found.clock_s,
            alarm.time,
            figures,
        )
        return [judged, *changes]

    def _judge(self, found: ExtractedStroke) -> Judgement:
        stroke, fault = found.stroke, found.fault
        if fault:
            off = fault is TOO_QUIET
            return Judgement(
                "unknown", stroke.rpm, fault.reason, obstacle="machine_off" if off else "sensor"
            )
        output = self.outputs.popleft()
        if not self._speeds.fits(found, self.judge.baseline):
            return Judgement("unknown", stroke.rpm, reasons.OTHER_PROGRAM, obstacle="speed")
        return self.judge.conclude(stroke, output, found.neighbours)

    def _listen(self, frame: StillFrame) -> list[Change]:
        if self._position_silent or not (self.running and self._motion.add(frame, self.running)):
            return []
        self._position_silent = True
        return [*self._report(), *self.alarm.cannot_judge(reasons.POSITION_SILENT)]

    def _moved(self) -> list[Change]:
        self._motion.reset()
        self._position_silent = False
        return self._report()

    def _report(self) -> list[Change]:
        silent = self._position_silent and self._condition.status in ("ok", "no_position")
        return self.alarm.report(_POSITION_SILENT if silent else self._condition)
