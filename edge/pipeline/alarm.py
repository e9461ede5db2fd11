"""The one owner of an axis's condition: from verdicts, statuses and people's word to events.

The state is that of the worst finding. With none it is `healthy` only while the coverage holds.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from statistics import median_low
from typing import Any

from edge.condition.clocks import DAY_S
from edge.condition.coverage import Coverage
from edge.condition.findings import RaisedFinding, Update, subject
from edge.condition.growth import Heard
from edge.condition.level import level_of
from edge.condition.notices import Notices
from edge.condition.remarks import reason_of, remark, said
from edge.condition.setup import TestSetup, Way
from edge.condition.stored import StoredCondition
from edge.condition.votes import Seen, seen_of
from edge.config.settings import DebounceSettings
from edge.messages import (
    Acknowledgement,
    Damage,
    EventKind,
    Finding,
    Remark,
    Severity,
    Shock,
    StateMessage,
    Status,
    finding_id,
    grade,
)
from edge.pipeline.blindness import UnjudgedMoves
from edge.pipeline.recovery import take_back
from edge.pipeline.results import Change, MoveSamples, SkippedMove, StrokeFigures
from edge.pipeline.sensor import AxisStatus
from models import reasons
from models.diagnosis.judgement import Judgement, Sign
from models.impact_size import Size, SizeOf
from models.reasons import Reason
from models.stroke import PooledRapids, Stroke, same_speed
from models.verdicts import CODES, FAULTS, Verdict

# A DAQ that is back within this has missed too little to matter.
DAQ_AWAY_S = 20.0
# The clock has been set, or dated recordings have begun.
_STEP_BACK_S = 600
# The level is the median of this many test strokes.
_LEVEL_STROKES = 6


class AxisAlarm:
    """It reads no clock. `advance` tells it the time of whatever it is given next."""

    def __init__(
        self, axis: str, settings: DebounceSettings, time: datetime, setup: TestSetup
    ) -> None:
        self._axis, self._settings, self.setup = axis, settings, setup
        self._stored = _untested(setup, since=time)
        self._condition = AxisStatus("starting")
        self.time, self._began_s = time, time.timestamp()
        # The axis has no position, and is judged only when its test cycle is heard.
        self.listening = False
        self._clock_s = self._status_s = 0.0
        self._unjudged = UnjudgedMoves()
        # The samples of the votes that stand, by their numbers.
        self._moves: dict[int, MoveSamples] = {}

    @property
    def state(self) -> Verdict:
        return self._stored.state

    @property
    def status(self) -> Status:
        return self._condition.status

    @property
    def severity(self) -> Severity | None:
        worst = self._stored.findings.worst
        return worst.severity if worst else None

    @property
    def seq(self) -> int:
        return self._stored.seq

    @property
    def reason(self) -> str | None:
        return self._why().text

    @property
    def level_g(self) -> float | None:
        return median_low(self._stored.levels_g) if self._stored.levels_g else self.setup.level_g

    @property
    def quieter_db(self) -> list[float]:
        """See `RunningIn`."""
        return self._stored.notices.running_in.quieter_db

    @property
    def findings(self) -> list[Finding]:
        """Copies, worst first."""
        return [each.public for each in self._stored.findings.raised]

    @property
    def notices(self) -> list[Remark]:
        """A finding says more than any of them."""
        active = {} if self._stored.findings.raised else self._stored.notices.active
        return [Remark(code=code, text=text) for code, text in active.items()]

    def snapshot(self) -> StoredCondition:
        return self._stored.model_copy(deep=True)

    def public(self) -> dict[str, Any]:
        """Its fields of the state message."""
        stored, why, findings = self._stored, self._why(), self.findings
        worst = next(iter(findings), Damage(growth_db=stored.growth_db))
        # Until each has been seen, the alarm has not.
        acks = [each.ack for each in findings] or [stored.ended]
        return {
            "state": stored.state,
            "code": CODES[stored.state],
            "since": stored.since,
            "severity": self.severity,
            "component": worst.component,
            "candidates": worst.candidates,
            "growth_db": worst.growth_db,
            "level_g": self.level_g,
            "ack": acks[0] if all(acks) else None,
            "findings": findings,
            "unconfirmed": stored.findings.unconfirmed,
            "notices": self.notices,
            "shock": stored.shock,
            "status": self.status,
            "blind": stored.blind is not None,
            "reason": why.text,
            "reason_code": why.code,
            "last_judged": stored.last_judged,
            "seq": stored.seq,
        }

    def restore(self, stored: StoredCondition) -> None:
        """Take up an earlier run's condition. `set_up` then checks it against this run."""
        self._stored = stored.model_copy(deep=True)
        self._forget_places()

    def set_up(self, setup: TestSetup) -> list[Change]:
        stored, self.setup = self._stored, setup
        if stored.notices.baseline != setup.baseline:
            stored.notices, stored.blind = Notices(baseline=setup.baseline), None
            stored.levels_g = []
            stored.reason = stored.reason if stored.coverage.earned else None
        moved, stored.cycle = stored.cycle not in (None, setup.cycle), setup.cycle
        if setup.baseline is None:
            return self.lapse(reasons.NOT_COMMISSIONED)
        return self.lapse(reasons.CYCLE_CHANGED) if moved else []

    def advance(self, clock_s: float, time: datetime) -> list[Change]:
        if (self.time - time).total_seconds() > _STEP_BACK_S:
            self._began_s = time.timestamp() - clock_s
        self._clock_s, self.time = max(self._clock_s, clock_s), time
        return self._raise_known() + self._check_age()

    def _raise_known(self) -> list[Change]:
        stored, setup, severity = self._stored, self.setup, self.severity
        if not setup.damage or stored.known == setup.baseline:
            return []
        stored.known, stored.coverage = setup.baseline, Coverage()
        known = (seen_of(each.sign, None, None) for each in setup.damage)
        added = [stored.findings.add_known(each, self._raised) for each in known]
        return self._settle(list(filter(None, added)), severity)

    def _check_age(self) -> list[Change]:
        away = self.status == "no_data" and self._clock_s - self._status_s >= DAQ_AWAY_S
        if away and self._stored.coverage.runs:
            return self.lapse(self._condition.reason)
        hours = self._settings.lapse_hours
        if not self._stored.coverage.is_stale(hours * 3600, self._clock_s, self.time):
            return []
        return self._uncover(reasons.NOT_JUDGED_LATELY.of(hours=hours))

    def vote(
        self,
        stroke: Stroke,
        judgement: Judgement,
        size_of: SizeOf | None = None,
        move: MoveSamples | None = None,
    ) -> tuple[list[Change], StrokeFigures]:
        stored, way, severity = self._stored, way_of(stroke), self.severity
        test = self.setup.is_test(way, stroke.travel)
        if judgement.drift:
            stored.notices.add(judgement.drift, int(self._now_s // DAY_S))
        if judgement.levels_db and test:
            stored.notices.follow_down(judgement.levels_db, self._now_s)
        own_sound = way != "rapids" and judgement.obstacle in (None, "baseline")

        def size(damage: Damage | Sign) -> Size | None:
            # The size of all but lines that go on all the way depends on the stretch travelled.
            comparable = own_sound and (test or (damage.order and not damage.span_mm))
            return size_of(damage.order, damage.span_mm) if comparable and size_of else None

        heard = Heard(way, stroke.rpm, self.setup.baseline, self._now_s)
        signs = [each for each in judgement.signs if self._counts(each, way)]
        damage = [seen_of(each, judgement.evidence, size(each)) for each in signs]
        changes, updates = [], []
        if judgement.verdict == "unknown":
            changes = self._not_judged(stroke, judgement, way, test)
        else:
            self._judged(stroke, way, test)
            if judgement.verdict == "healthy":
                self._vote_healthy(stroke, judgement, way, test)
            else:
                updates = self._vote_faulty(heard, damage, move)
        worse, growth_db = stored.findings.measure(heard, damage, size)
        updates += [each for each in worse if all(each.finding is not f for f, *_ in updates)]
        level_g = None
        if own_sound and judgement.evidence:
            level_g = level_of(judgement.evidence.rms_g, stroke.rpm, self.setup.gain)
            if test:
                stored.levels_g = [*stored.levels_g, level_g][-_LEVEL_STROKES:]
        worst = stored.findings.worst
        figures = StrokeFigures(
            growth_db if damage or worst else judgement.growth_db,
            self.severity,
            worst.doubling_days if worst else None,
            level_g,
        )
        return changes + self._settle(updates, severity, judgement), figures

    def shock(self, peak_g: float, position_mm: float | None, move: MoveSamples) -> list[Change]:
        """It is an event, and changes no state: the next strokes show what it did."""
        at_mm = position_mm and round(position_mm, 1)
        self._stored.shock = shock = Shock(
            time=self.time, peak_g=round(peak_g, 1), position_mm=at_mm
        )
        why = remark(reasons.SHOCK.of(g=peak_g))
        return [self._event("shock", None, None, why, moves=(move,), shock=shock)]

    def skip(self, skipped: SkippedMove) -> list[Change]:
        travel = skipped.travel
        blind = travel and self._unjudged.add(travel, None, self.setup.travel_mm)
        # What is heard is known to be of the test cycle.
        blind = blind or skipped.reason == "half_heard" or (travel and self.listening)
        return self.cannot_judge(reasons.SKIPPED[skipped.reason]) if blind else []

    def report(self, condition: AxisStatus) -> list[Change]:
        before, self._condition = self.status, condition
        if self.status == before:
            return []
        self._status_s = self._clock_s
        if self.status in ("no_data", "no_position"):
            self._forget_places()
        change = self._event("status", before, self.status, remark(condition.reason))
        return [change, *(self.lapse(condition.reason) if self.status == "sensor_fault" else [])]

    def cannot_judge(self, reason: Reason | None) -> list[Change]:
        """The axis runs, and is not being judged."""
        self._stored.blind = remark(reason)
        return self.lapse(reason)

    def lapse(self, reason: Reason | None) -> list[Change]:
        """No healthy stroke so far counts any longer. Findings stay."""
        self._stored.findings.doubt()
        return self._uncover(reason)

    def acknowledge(self, seen: Mapping[str, str | None], ack: Acknowledgement) -> list[Change]:
        """`seen` has the subject of each finding that is meant, by its id, where that is known.

        One that has narrowed since is no longer what the person saw, and is left alone.
        """
        stored, before, now = self._stored, self.state, self.time
        meant = [
            f for f in stored.findings.raised if f.id in seen and seen[f.id] in (None, subject(f))
        ]
        if not meant:
            return []
        # It happened when they gave it, though the daemon may have been stopped then.
        self.time = max(ack.time, stored.since, *(each.since for each in meant))
        ack = ack.model_copy(update={"time": self.time})
        changes = []
        for finding in meant:
            finding.ack = ack
            changes.append(self._event("ack", before, ack.action, ack=ack, finding=finding.public))
        if ack.action != "acknowledged":
            stored.findings.end([each.id for each in meant])
            stored.blind = stored.growth_db = None
            changes += self.lapse(reasons.ENDED_BY_PERSON.of(action=ack.action, by=ack.by))
            stored.ended = None if stored.findings.raised else ack
        self.time = now
        return changes

    def start_anew(self, reason: Reason) -> list[Change]:
        """Nothing that strokes have shown so far holds any longer."""
        was = self._stored
        self._stored = _untested(self.setup, state=was.state, since=was.since, seq=was.seq)
        return self.lapse(reason)

    def recover(self, copy: StateMessage, known_seq: int, sent: bool = False) -> list[Change]:
        """See `take_back`."""
        changes, severity = take_back(self._stored, copy, known_seq, sent)
        return changes + self._settle(severity=severity)

    @property
    def _now_s(self) -> float:
        """A replay's days pass faster than the clock's."""
        return max(self.time.timestamp(), self._began_s + self._clock_s)

    def _why(self) -> Remark:
        """What is wrong with the monitoring, or else what the state rests on."""
        stored = self._stored
        return remark(self._condition.reason) or stored.blind or self._grounds()

    def _grounds(self) -> Remark:
        stored = self._stored
        if worst := stored.findings.worst:
            return reason_of(worst)
        untested = reasons.CYCLE_NOT_HEARD if self.listening else reasons.NOT_TESTED
        return stored.reason or said(untested if self.setup.baseline else reasons.NOT_COMMISSIONED)

    def _not_judged(
        self, stroke: Stroke, judgement: Judgement, way: Way, test: bool
    ) -> list[Change]:
        stored, obstacle = self._stored, judgement.obstacle
        if obstacle == "baseline":
            self._unjudged.reset()
            stored.blind, stored.reason = None, remark(judgement.reason)
            return []
        # Facing passes go to and fro as well, but not at the test cycle's feed.
        at_feed = self.listening or (stored.test_rpm and same_speed(stroke.rpm, stored.test_rpm))
        if (obstacle == "cutting" and not at_feed) or (way == "rapids" and obstacle != "sensor"):
            return []
        if test and self.setup.baseline and obstacle != "machine_off":
            stored.coverage.unjudged(way, self._clock_s, self.time)
        travel = None if self.listening and (test or obstacle == "speed") else stroke.travel
        blind = self._unjudged.add(travel, obstacle, self.setup.travel_mm)
        return self.cannot_judge(judgement.reason) if blind else []

    def _counts(self, sign: Sign, way: Way) -> bool:
        """A rise in level alone may be only a cold morning."""
        notices, needed = self._stored.notices, self._settings.raise_after
        return sign.louder_db is None or notices.louder(way, sign.louder_db, self._now_s, needed)

    def _judged(self, stroke: Stroke, way: Way, test: bool) -> None:
        self._stored.last_judged = self.time
        if way != "rapids":
            self._unjudged.reset()
        if test:
            self._stored.blind, self._stored.test_rpm = None, stroke.rpm

    def _vote_healthy(self, stroke: Stroke, judgement: Judgement, way: Way, test: bool) -> None:
        stored, setup, settings = self._stored, self.setup, self._settings
        stored.findings.healthy(way, stroke.rpm, stroke.travel, test, setup.key, settings)
        if test and setup.baseline:
            stored.notices.usual_level(way)
            coverage, stored.growth_db = stored.coverage, judgement.growth_db
            coverage.passed(way, setup.directions, settings.healthy_after, self._clock_s, self.time)
            stored.reason = said(reasons.NO_DAMAGE if coverage.earned else reasons.TOO_FEW_TESTS)

    def _vote_faulty(
        self, heard: Heard, damage: Sequence[Seen], move: MoveSamples | None
    ) -> list[Update]:
        stored, findings = self._stored, self._stored.findings
        if heard.way != "rapids":
            stored.coverage.failed(heard.way, self._clock_s, self.time)
        if not damage:
            findings.doubt(heard.way)
            return []
        updates = findings.faulty(heard, damage, self.setup.key, self._settings, self._raised)
        stored.coverage.earned &= not findings.raised
        moves = self._moves | ({findings.voted: move} if move else {})
        self._moves = {v.number: moves[v.number] for v in findings.votes if v.number in moves}
        return updates

    def _raised(self, damage: Damage) -> RaisedFinding:
        name = finding_id(self._axis, self.time, self.seq, len(self._stored.findings.raised))
        return RaisedFinding(**dict(damage), id=name, since=self.time, seq=0, severity="slight")

    def _uncover(self, reason: Reason | None) -> list[Change]:
        self._stored.coverage, self._stored.reason = Coverage(), remark(reason)
        return self._settle()

    def _forget_places(self) -> None:
        """An encoder counts from where the axis stood. A test cycle gives machine coordinates."""
        if not self.setup.cycle:
            self._stored.findings.forget_places()

    def _settle(
        self,
        updates: Sequence[Update] = (),
        severity: Severity | None = None,
        judgement: Judgement | None = None,
    ) -> list[Change]:
        """The events that lead from what has been told, with that `severity`, to what now holds."""
        stored, before, worst = self._stored, self.state, self._stored.findings.worst
        state = stored.findings.state or ("healthy" if stored.coverage.earned else "unknown")
        if state != before:
            stored.state, stored.since, stored.ended = state, self.time, None
        raised = before not in FAULTS
        worse = not raised and severity is not None and grade(self.severity) > grade(severity)
        by_id = {update.finding.id: update for update in updates}

        def tell(
            kind: EventKind, was: str | None, now: str | None, finding: RaisedFinding | None
        ) -> Change:
            update = finding and by_id.get(finding.id)
            if finding and not finding.seq:
                finding.seq = self.seq + 1
            numbers = (
                update.votes if update and update.how != "worse" and kind != "severity" else ()
            )
            return self._event(
                kind,
                was,
                now,
                reason_of(finding) if finding else self._grounds(),
                judgement=judgement,
                finding=finding and finding.public,
                moves=tuple(self._moves[number] for number in numbers if number in self._moves),
            )

        changes = [tell("state", before, state, worst)] if raised and state != before else []
        for finding, how, _ in updates:
            if not (finding is worst and (raised or (worse and how == "worse"))):
                changes.append(tell("finding", before, state, finding))
        if not raised and state != before:
            changes.append(tell("state", before, state, worst))
        if worse:
            changes.append(tell("severity", severity, self.severity, worst))
        return changes

    def _event(
        self,
        kind: EventKind,
        before: str | None,
        after: str | None,
        why: Remark | None = None,
        **details: Any,
    ) -> Change:
        self._stored.seq += 1
        text, code = (why.text, why.code) if why else (None, None)
        return Change(
            self._axis,
            kind,
            before,
            after,
            text,
            code,
            self.seq,
            self.time,
            self.severity,
            **details,
        )


def way_of(stroke: Stroke) -> Way:
    return "rapids" if isinstance(stroke, PooledRapids) else stroke.direction or "steady"


def _untested(setup: TestSetup, **told: Any) -> StoredCondition:
    return StoredCondition(notices=Notices(baseline=setup.baseline), cycle=setup.cycle, **told)
