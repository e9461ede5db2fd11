"""`commission --new-sensor`: the level and the wear so far are carried over to another sensor."""

from dataclasses import dataclass, replace
from datetime import datetime
from statistics import median

from edge.condition.clocks import DAY_S
from edge.condition.level import feed_rpm, learnt_level_g, over_db
from edge.errors import UsageError
from edge.history.reader import History
from models.diagnosis.baseline import Baseline
from models.errors import ModelError
from models.stroke import same_speed

# More would have been an alarm, and a person has ended that.
_MOST_WEAR_DB = 5.0
# The service may have heard the new sensor already, as it has after a refusal. That shows as a
# step between so many strokes before and after, which wear does not make.
_STEP_DB, _STROKES, _LATELY_S = 2.0, 6, 7 * DAY_S


@dataclass(frozen=True)
class OldSensor:
    baseline: Baseline
    # The state's, and those of the last days' test strokes, oldest first.
    level_g: float | None
    levels_g: list[float]

    @classmethod
    def of(cls, history: History, axis: str, last: Baseline, damaged: bool) -> "OldSensor":
        """Damage makes steps of its own, so with `damaged` none is put down to the sensor."""
        learnt = datetime.fromisoformat(last.time)
        for event in history.notable_events(axis):
            changed = event.after == "repaired" and event.finding and event.finding.components
            # A baseline is dated in whole seconds.
            if changed and event.time.replace(microsecond=0) > learnt:
                raise UsageError(
                    f"axis {axis} has been repaired since its last commissioning, so a change in "
                    "its level cannot be put down to the sensor: leave out --new-sensor"
                )
        state = history.states().get(axis)
        if not (state and state.commissioned_at and last.sounds):
            return cls(last, None, [])
        if datetime.fromisoformat(state.commissioned_at) != learnt:
            return cls(last, None, [])
        start = max(learnt.timestamp(), history.span(axis)[1] - _LATELY_S)
        strokes, feed = [] if damaged else history.levels(axis, start), feed_rpm(last)
        return cls(last, state.level_g, [g for rpm, g in strokes if same_speed(rpm, feed)])

    def carried_over(self, new: Baseline) -> tuple[Baseline, str]:
        """The new sensor is taken to hear the axis as the old one last did."""
        then_g, heard_g = learnt_level_g(self.baseline), learnt_level_g(new)
        if not (then_g and heard_g):
            raise ModelError("a trend is carried over only from one test cycle to another")
        reads_g = heard_g * self.baseline.gain
        level_g = self._before_step_g(then_g, reads_g) or self.level_g or then_g
        wear_db = min(max(0, over_db(level_g, then_g)), _MOST_WEAR_DB)
        words = (
            f"The new sensor reads {over_db(reads_g, level_g):+z.1f} dB against the old. The "
            f"trend goes on from {level_g:.3g} g, with {wear_db:.1f} dB of wear since the last "
            "baseline."
        )
        return replace(new.quieter([wear_db]), gain=level_g / heard_g), words

    def _before_step_g(self, then_g: float, reads_g: float) -> float | None:
        """Of the largest step that led to what the new sensor reads."""
        levels_g, steps = [then_g, *self.levels_g], []
        for at in range(1, len(levels_g)):
            before_g = median(levels_g[max(0, at - _STROKES) : at])
            after_g = median(levels_g[at : at + _STROKES])
            step_db = abs(over_db(after_g, before_g))
            if step_db >= max(_STEP_DB, 2 * abs(over_db(after_g, reads_g))):
                steps.append((step_db, before_g))
        return max(steps)[1] if steps else None
