"""A new baseline must not learn the damage that the present one hears, or has raised."""

from collections import Counter

from drivers.settings import is_live
from edge.config import Config
from edge.history.reader import read_history
from edge.judges import load_judges
from edge.sentences import say
from models import reasons
from models.diagnosis.baseline import Baseline
from models.diagnosis.baseline_collector import BaselineCollector, SpeedSample
from models.diagnosis.judgement import Sign
from models.errors import ModelError
from models.reasons import Reason
from models.stroke import Stroke
from models.verdicts import FAULTS

_MOUNTING = {reasons.LOOSE_SENSOR.code, reasons.FALLEN_SENSOR.code, reasons.TOO_QUIET.code}


class CheckedCollector(BaselineCollector):
    """It also has each stroke judged as the service would judge it now."""

    def __init__(self, config: Config, axis: str, earlier: Baseline | None, force: bool) -> None:
        """`earlier` is the baseline that is to be added to."""
        super().__init__(config.axes[axis].mechanics, earlier, trusting=force)
        self._config, self._axis = config, axis
        # A commissioning that is unusable is about to be replaced.
        self._judge = load_judges(config, [axis], report=lambda *_: None)[axis]
        self._raised = self._raised_now()
        # Of the first stroke that was not sound.
        self._doubt: Reason | None = None
        # How many strokes gave each kind of reason for refusal, and the last reason of that kind.
        self._counts: Counter[str] = Counter()
        self._last: dict[str, Reason] = {}

    def add(self, stroke: Stroke, origin: str = "the recording") -> None:
        judgement = self._judge.judge(stroke)
        # With no baseline, a stroke can do no better than to show nothing.
        if judgement.verdict != "healthy" and judgement.obstacle != "baseline":
            self._doubt = self._doubt or (
                judgement.signs[0].reason if judgement.signs else judgement.reason
            )
            self._refuse_raised()
        if sign := next(filter(_is_a_components, judgement.signs), None):
            self._note("damage", sign.reason)
        elif judgement.reason and judgement.reason.code in _MOUNTING:
            self._note("mounting", judgement.reason)
        super().add(stroke, origin)

    def finish(self) -> list[SpeedSample]:
        self.check_history()
        speeds = super().finish()
        if self._trusting:
            return speeds
        if self._judge.commissioned and (heard := self._often("damage")):
            raise ModelError(
                f"against the present baseline of axis {self._axis}, this running shows damage "
                f"({heard}), which a new baseline would hide\n"
                "Have the axis checked. If it is known to be sound, add --force"
            )
        if self._earlier and (heard := self._often("mounting")):
            raise ModelError(
                f"this running cannot be added to the baseline of axis {self._axis}: {heard}\n"
                "Check the sensor's mounting. If the sensor was moved, leave out --add"
            )
        return speeds

    def check_history(self) -> None:
        """The service may have raised an alarm since the run began."""
        self._raised = self._raised_now()
        self._refuse_raised()

    def _raised_now(self) -> str | None:
        with read_history(self._config.machine.state_dir) as history:
            state = history.states().get(self._axis)
        if not state or state.state not in FAULTS:
            return None
        # What a trial found says nothing of the machine.
        if is_live(self._config.axes[self._axis].source.driver) and not state.live:
            return None
        return ": ".join(filter(None, (state.state, _cause(state.reason or ""))))

    def _refuse_raised(self) -> None:
        if self._raised and self._doubt:
            raise ModelError(
                f"axis {self._axis} has a raised alarm ({self._raised}), and this running is not "
                f"healthy ({_cause(say(self._doubt))}), so it could teach that damage as normal\n"
                "Repair the axis and run `feedmon ack --repaired` first, "
                "or `feedmon ack --dismiss` if the alarm is false"
            )

    def _note(self, kind: str, reason: Reason) -> None:
        self._counts[kind] += 1
        self._last[kind] = reason

    def _often(self, kind: str) -> str | None:
        """Fewer may be some cutting in a long run."""
        often = 3 * self._counts[kind] >= self._strokes.total() > 0
        return _cause(say(self._last[kind])) if often else None


def _is_a_components(sign: Sign) -> bool:
    return bool(sign.component or sign.candidates)


def _cause(sentence: str) -> str:
    return sentence.partition(";")[0]
