"""One axis: its strokes on their way through the judge, and its state and status."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime

from edge.config import AxisConfig
from edge.config.settings import DebounceSettings, GateSettings
from edge.pipeline.alarm import AxisAlarm
from edge.pipeline.blindness import MotionCheck, RunningSound, StillFrame
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import Item, StrokeExtractor
from edge.pipeline.notices import Notices
from edge.pipeline.results import Change, JudgedStroke, Result, SkippedMove
from edge.pipeline.sensor import TOO_QUIET, AxisStatus
from edge.pipeline.shocks import Shock
from edge.pipeline.votes import is_longest
from edge.sentences import say
from models import reasons
from models.diagnosis.judge import Judge
from models.diagnosis.judgement import Judgement
from models.inference.network import Output
from models.physics.cycle import Cycle
from models.thresholds import QUIET_DB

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
        self.name, self.judge = name, setup.judge
        self.extractor = StrokeExtractor(name, setup.lead_mm, setup.gate, alone, setup.cycle)
        self.alarm = AxisAlarm(name, setup.debounce, time)
        self.running: RunningSound | None = None
        self.notices = Notices()
        self._began_s = time.timestamp()
        # What stopped this axis. The others go on.
        self.failure: Exception | None = None
        self._motion = MotionCheck()
        self._condition = self.alarm.condition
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
                self._await_cycle()
                return [*self._report()]
            case StillFrame():
                return [*self._listen(item)]
            case Shock():
                return [*self.alarm.shock(item.peak_g, item.position_mm, item.samples)]

    def stop(self, failure: Exception) -> list[Change]:
        self.failure = failure
        error = " ".join(str(failure).split()) or type(failure).__name__
        reason = reasons.AXIS_STOPPED.of(error=error)
        return [*self.alarm.report(AxisStatus("no_data", reason)), *self.alarm.lapse(say(reason))]

    def _conclude(self, found: ExtractedStroke) -> list[Result]:
        stroke, alarm = found.stroke, self.alarm
        judgement = self._judge(found)
        changes = alarm.vote(stroke, judgement, self.judge.commissioned_at, found.move)
        if (
            judgement.verdict == "healthy"
            and stroke.travel
            and is_longest(alarm.stored, stroke.travel)
        ):
            seconds = len(found.move.track.accel_g) / found.move.rate_hz - _AROUND_MOVE_S
            self.running = RunningSound.of(stroke, max(seconds, stroke.seconds))
        if self.notices.baseline != self.judge.commissioned_at:
            self.notices = Notices(baseline=self.judge.commissioned_at)
        if judgement.drift:
            # A replay's days pass faster than the clock's.
            now_s = max(alarm.time.timestamp(), self._began_s + found.clock_s)
            self.notices.add(judgement.drift, int(now_s // 86_400))
        judged = JudgedStroke(
            self.name,
            stroke,
            judgement,
            alarm.state,
            found.move,
            found.file,
            found.clock_s,
            alarm.time,
        )
        return [judged, *changes]

    def _judge(self, found: ExtractedStroke) -> Judgement:
        stroke, fault = found.stroke, found.fault
        if fault:
            off = fault is TOO_QUIET
            return Judgement(
                "unknown", stroke.rpm, fault.reason, obstacle="machine_off" if off else "sensor"
            )
        judgement = self.judge.conclude(stroke, self.outputs.popleft(), found.neighbours)
        if judgement.verdict == "healthy" and self.running and not self.judge.commissioned:
            quieter_db = self.running.quieter_db(stroke)
            if -quieter_db <= QUIET_DB:
                reason = reasons.TOO_QUIET.of(db=quieter_db)
                return Judgement("unknown", stroke.rpm, reason, obstacle="sensor")
        return judgement

    def _await_cycle(self) -> None:
        alarm = self.alarm
        alarm.listening = self.extractor.listening
        if alarm.listening and alarm.state == "unknown" and not alarm.stored.blind:
            alarm.stored.blind = say(reasons.CYCLE_NOT_HEARD)

    def _listen(self, frame: StillFrame) -> list[Change]:
        if self._position_silent or not (self.running and self._motion.add(frame, self.running)):
            return []
        self._position_silent = True
        return [*self._report(), *self.alarm.cannot_judge(say(reasons.POSITION_SILENT))]

    def _moved(self) -> list[Change]:
        self._motion.reset()
        self._position_silent = False
        return self._report()

    def _report(self) -> list[Change]:
        silent = self._position_silent and self._condition.status in ("ok", "no_position")
        return self.alarm.report(_POSITION_SILENT if silent else self._condition)
