"""A new baseline must not learn as normal the damage that the present one hears, or has raised."""

from collections import Counter, deque
from collections.abc import Collection

from drivers.settings import is_live
from edge.commissioning.damage import recurring
from edge.condition.votes import may_be_one
from edge.config import Config
from edge.history.reader import read_history
from edge.judges import load_judges
from edge.messages import Damage, StateMessage
from edge.sentences import say
from models import reasons
from models.diagnosis.baseline import Baseline
from models.diagnosis.baseline_collector import WHAT_IT_IS, BaselineCollector, SpeedSample
from models.diagnosis.judgement import Sign
from models.errors import ModelError
from models.inference.network import Network
from models.reasons import Reason
from models.stroke import PooledRapids, Stroke
from models.verdicts import Accepted

_MOUNTING = {reasons.LOOSE_SENSOR.code, reasons.FALLEN_SENSOR.code, reasons.TOO_QUIET.code}
# A test cycle's worth.
_KEPT_STROKES = 12


class CheckedCollector(BaselineCollector):
    """It also has each stroke judged as the service would judge it now."""

    def __init__(
        self,
        config: Config,
        axis: str,
        earlier: Baseline | None,
        accepted: Collection[Accepted],
        networks: dict[str, Network],
    ) -> None:
        """`earlier` is the baseline that is to be added to."""
        trusting = "noise" in accepted or "damage" in accepted
        super().__init__(config.axes[axis].mechanics, earlier, trusting)
        self._config, self._axis, self._accepted = config, axis, accepted
        # A commissioning that is unusable is about to be replaced.
        self._judge = load_judges(config, [axis], report=lambda *_: None, networks=networks)[axis]
        self.networks = networks
        self._state = self._state_now()
        # The last steady strokes, whole, and what the present judge finds in each.
        self.strokes: deque[Stroke] = deque(maxlen=_KEPT_STROKES)
        self._signs: deque[tuple[Sign, ...]] = deque(maxlen=_KEPT_STROKES)
        # Of the first stroke that was not healthy.
        self._doubt: Reason | None = None
        # How many strokes gave each kind of reason for refusal, and the last reason of that kind.
        self._counts: Counter[str] = Counter()
        self._last: dict[str, Reason] = {}

    def add(self, stroke: Stroke, origin: str = "the recording") -> None:
        judgement = self._judge.judge(stroke)
        if not isinstance(stroke, PooledRapids):
            self.strokes.append(stroke)
            self._signs.append(judgement.signs)
        # With no baseline, a stroke can do no better than to show nothing.
        if judgement.verdict != "healthy" and judgement.obstacle != "baseline":
            self._doubt = self._doubt or (
                judgement.signs[0].reason if judgement.signs else judgement.reason
            )
        elif self._judge.baseline and self._judge.baseline.damage:
            self._doubt = self._doubt or reasons.DAMAGED_BASELINE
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
        # Another sensor hears other lines, so the old baseline cannot say what is new.
        comparable = self._judge.commissioned and "sensor" not in self._accepted
        if comparable and (heard := self._often("damage")):
            raise ModelError(
                f"against the present baseline of axis {self._axis}, this running shows damage "
                f"({heard}), which a new baseline would hide\n{WHAT_IT_IS}"
            )
        if self._earlier and (heard := self._often("mounting")):
            raise ModelError(
                f"this running cannot be added to the baseline of axis {self._axis}: {heard}\n"
                "Check the sensor's mounting. If it was moved, give --new-sensor in place of --add"
            )
        return speeds

    def damage(self) -> list[Damage]:
        """What is to be followed, of that which is raised or which the present judge hears."""
        heard, state = recurring(self._signs), self._state
        if "damage" in self._accepted:
            raised = state.findings if state else []
            return [*heard, *(f for f in raised if not any(may_be_one(f, each) for each in heard))]
        # No inspection from outside can vouch for a bearing's race. A dismissal is a person's word.
        dismissed = state and state.ack and state.ack.action == "dismissed"
        return [each for each in heard if each.part and self._trusting and not dismissed]

    def check_history(self) -> None:
        """The service may have raised an alarm since the run began."""
        self._state = self._state_now()
        self._refuse_raised()

    def _state_now(self) -> StateMessage | None:
        with read_history(self._config.machine.state_dir) as history:
            state = history.states().get(self._axis)
        # What a trial found says nothing of the machine.
        trial = state and is_live(self._config.axes[self._axis].source.driver) and not state.live
        return None if trial else state

    def _refuse_raised(self) -> None:
        state = self._state
        if state and state.findings and self._doubt and "damage" not in self._accepted:
            raised = ": ".join(filter(None, (state.state, _cause(state.findings[0].reason or ""))))
            raise ModelError(
                f"axis {self._axis} has a raised alarm ({raised}), and this running is not "
                f"healthy ({_cause(say(self._doubt))}), so it could teach that damage as normal\n"
                "Repair the axis and run `feedmon ack --repaired` first, "
                "or `feedmon ack --dismiss` if the alarm is false. "
                "To go on following the damage, add --damaged"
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
