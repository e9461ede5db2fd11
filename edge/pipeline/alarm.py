"""The one owner of an axis's state: from verdicts, statuses and people's word to events.

`healthy` is a claim about now, and whatever stops the judging takes it away. An alarm changes only
for the worse, and ends only on strokes that cover its cause, or on a person's word.
"""

import math
from collections import Counter
from datetime import datetime
from statistics import median_low
from typing import Any, Literal, get_args

from edge.config.settings import DebounceSettings
from edge.pipeline.alarm_state import (
    Acknowledgement,
    AlarmState,
    PublicState,
    Severity,
    Vote,
    VoteGroup,
)
from edge.pipeline.blindness import UnjudgedMoves
from edge.pipeline.results import Change, ChangeKind, MoveSamples, SkippedMove, Status
from edge.pipeline.sensor import AxisStatus
from edge.pipeline.votes import (
    blame,
    covers,
    is_longest,
    near_speed,
    parts_of,
    passes_over,
    tally,
    widened,
)
from edge.sentences import say
from models import reasons
from models.diagnosis.judgement import Judgement
from models.stroke import PooledRapids, Stroke, same_speed
from models.verdicts import CODES, FAULTS, PARTS, Verdict

MODERATE_DB = 6.0
SEVERE_DB = 15.0
# Severity follows the median of this many faulty strokes, so one odd stroke changes nothing.
GROWTH_STROKES = 3
# A DAQ that is back within this has missed too little to matter.
DAQ_AWAY_S = 20.0
# An `abnormal` alarm comes to name one part only if it has this share of the strokes that name any.
_AGREED_SHARE = 0.9


class AxisAlarm:
    """It reads no clock. `advance` tells it the time of whatever it is given next."""

    def __init__(self, axis: str, settings: DebounceSettings, time: datetime) -> None:
        self._axis, self._settings = axis, settings
        self.stored = AlarmState(since=time)
        self.condition = AxisStatus("starting")
        self.time = time
        # The axis has no position, and is judged only when its test cycle is heard.
        self.listening = False
        self._clock_s = 0.0
        # By the sample clock. None until this run has a healthy stroke.
        self._healthy_s: float | None = None
        self._status_s = 0.0
        self._unjudged = UnjudgedMoves()
        # The samples of the votes that could still change the state.
        self._moves: list[tuple[Vote, MoveSamples]] = []

    @property
    def state(self) -> Verdict:
        return self.stored.state

    @property
    def status(self) -> Status:
        return self.condition.status

    @property
    def public(self) -> dict[str, Any]:
        """Its fields of the state message."""
        fields = self.stored.model_dump(mode="json", include=set(PublicState.model_fields))
        return fields | {"reason": self.reason, "code": CODES[self.state]}

    @property
    def reason(self) -> str | None:
        """What is wrong with the monitoring, or else why the state last changed."""
        return say(self.condition.reason) or self.stored.blind or self.stored.reason

    def advance(self, clock_s: float, time: datetime) -> list[Change]:
        self._clock_s, self.time = max(self._clock_s, clock_s), time
        if self.status == "no_data" and self._clock_s - self._status_s >= DAQ_AWAY_S:
            return self.lapse(say(self.condition.reason))
        if self.state != "healthy":
            return []
        if self._healthy_s is not None:
            idle_s = self._clock_s - self._healthy_s
        else:
            # Only the wall clock spans a restart, and it may be set right some time after one.
            last = self.stored.last_healthy or self.stored.since
            idle_s = max(self._clock_s, (time - last).total_seconds())
        hours = self._settings.lapse_hours
        if idle_s < hours * 3600:
            return []
        lately = reasons.NOT_JUDGED_LATELY.of(hours=hours)
        return self.lapse(say(reasons.CYCLE_NOT_HEARD if self.listening else lately))

    def vote(
        self,
        stroke: Stroke,
        judgement: Judgement,
        baseline: str | None,
        move: MoveSamples | None = None,
    ) -> list[Change]:
        """`baseline` is when the one that judged was learnt."""
        stored, travel = self.stored, stroke.travel
        if baseline != stored.baseline:
            stored.baseline, stored.longest_mm = baseline, 0.0
        if judgement.verdict == "unknown":
            # Facing passes go to and fro as well, but not at the test cycle's feed.
            at_feed = stored.longest_rpm and same_speed(stroke.rpm, stored.longest_rpm)
            production = judgement.obstacle == "cutting" and not at_feed
            if production or (isinstance(stroke, PooledRapids) and judgement.obstacle != "sensor"):
                return []
            blind = self._unjudged.add(travel, judgement.obstacle, stored.longest_mm)
            return self.cannot_judge(say(judgement.reason)) if blind else []
        self._unjudged.reset()
        stored.last_judged, stored.blind = self.time, None
        if travel and is_longest(stored, travel):
            stored.longest_mm = max(stored.longest_mm, travel.length_mm)
            stored.longest_rpm = stroke.rpm
        way: Literal["+", "-", "pooled"] | None = (
            "pooled" if isinstance(stroke, PooledRapids) else stroke.direction
        )
        group = next((each for each in stored.groups if each.way == way), None)
        if group is None:
            stored.groups.append(group := VoteGroup(way=way))
        if judgement.verdict == "healthy":
            return self._vote_healthy(group, stroke, judgement)
        return self._vote_faulty(group, stroke, judgement, move)

    def shock(self, peak_g: float, position_mm: float | None, move: MoveSamples) -> list[Change]:
        """It is an event, and changes no state: the next strokes show what it did."""
        fields = {"peak_g": round(peak_g, 1), "position_mm": position_mm and round(position_mm, 1)}
        reason = say(reasons.SHOCK.of(g=peak_g))
        return [self._event("shock", None, None, reason, moves=(move,), fields=fields)]

    def skip(self, skipped: SkippedMove) -> list[Change]:
        travel = skipped.travel
        blind = travel and self._unjudged.add(travel, None, self.stored.longest_mm)
        blind = blind or skipped.reason == "half_heard"
        return self.cannot_judge(say(reasons.SKIPPED[skipped.reason])) if blind else []

    def report(self, condition: AxisStatus) -> list[Change]:
        before, self.condition = self.status, condition
        if self.status == before:
            return []
        self._status_s = self._clock_s
        if self.status in ("no_data", "no_position"):
            self._forget_positions()
        change = self._event("status", before, self.status, say(condition.reason))
        return [
            change,
            *(self.lapse(say(condition.reason)) if self.status == "sensor_fault" else []),
        ]

    def cannot_judge(self, reason: str | None) -> list[Change]:
        """The axis runs, and is not being judged."""
        self.stored.blind = reason
        return self.lapse(reason)

    def lapse(self, reason: str | None) -> list[Change]:
        """Health has to be shown anew. A fault stays."""
        for group in self.stored.groups:
            group.healthy_run = 0
        return self._become("unknown", reason) if self.state == "healthy" else []

    def acknowledge(self, state: str, since: datetime, ack: Acknowledgement) -> list[Change]:
        """Nothing, unless the alarm is still the one that the person saw."""
        if (state, since) != (self.state, self.stored.since) or state not in FAULTS:
            return []
        # It happened when they gave it, though the daemon may have been stopped then.
        now, self.time = self.time, max(ack.time, since)
        ack = ack.model_copy(update={"time": self.time})
        changes = [self._event("ack", state, ack.action, ack=ack)]
        if ack.action != "acknowledged":
            changes += self.forget(say(reasons.ENDED_BY_PERSON.of(action=ack.action, by=ack.by)))
        self.stored.ack, self.time = ack, now
        return changes

    def forget(self, reason: str) -> list[Change]:
        """Nothing that strokes have shown so far holds any longer."""
        self.stored.groups, self.stored.blind, self.stored.growth_db = [], None, None
        self._moves.clear()
        return self._become("unknown", reason)

    def restore(self, stored: AlarmState) -> None:
        """Take up an earlier run's state."""
        self.stored = stored.model_copy(deep=True)
        self._forget_positions()

    def recover(self, copy: PublicState, known_seq: int) -> list[Change]:
        """Take up what an earlier run published after event `known_seq`, and could not store.

        Events since then move up behind it. A copy can raise an alarm, and never ends one.
        """
        stored, own = self.stored, self.state
        spoke = stored.seq > known_seq and stored.since > copy.since
        stored.seq += copy.seq - known_seq
        if copy.state in FAULTS:
            if _rank(copy.state) >= _rank(own):
                stored.state, stored.since, stored.reason = copy.state, copy.since, copy.reason
                stored.severity = _worse(stored.severity, copy.severity)
                stored.ack, stored.last_judged = copy.ack, copy.last_judged
                stored.component, stored.candidates = copy.component, copy.candidates
            stored.needs_person = True
            stored.parts = sorted({*stored.parts, *parts_of(copy.state)})
        elif own == "healthy" != copy.state and not spoke:
            stored.state, stored.since, stored.reason = copy.state, copy.since, copy.reason
        # The events that the MES has must lead to the state that it will now see.
        told = own if spoke else copy.state
        return [] if told == self.state else [self._event("state", told, self.state, stored.reason)]

    def _vote_healthy(self, group: VoteGroup, stroke: Stroke, judgement: Judgement) -> list[Change]:
        stored, settings, travel = self.stored, self._settings, stroke.travel
        self._healthy_s, stored.last_healthy = self._clock_s, self.time
        if self.state not in FAULTS:
            stored.growth_db = _finite(judgement.growth_db)
        places = [vote.location_mm for vote in group.votes if vote.location_mm is not None]
        if group.cause:
            if not covers(stored, group.cause, stroke):
                return []
        elif not (is_longest(stored, travel) or all(passes_over(travel, at, at) for at in places)):
            return []
        self._age(
            group, [vote for vote in group.votes if near_speed(stroke.rpm, vote.rpm, vote.rpm)]
        )
        group.healthy_run += 1
        if self.state not in FAULTS:
            shown = group.healthy_run >= settings.healthy_after
        elif group.cause and group.healthy_run >= settings.clear_after:
            group.cause, group.votes, group.growth_db = None, [], []
            # Bearings do not heal.
            held = stored.needs_person or (settings.latch and stored.parts)
            shown = not (held or any(each.cause for each in stored.groups))
        else:
            shown = False
        return self._become("healthy", _words(judgement), judgement) if shown else []

    def _vote_faulty(
        self, group: VoteGroup, stroke: Stroke, judgement: Judgement, move: MoveSamples | None
    ) -> list[Change]:
        stored, needed = self.stored, self._settings.raise_after
        vote = Vote.model_validate(vars(judgement) | {"rpm": stroke.rpm})
        self._age(group, group.votes)
        group.votes.append(vote)
        group.healthy_run = 0
        if move and vote.verdict != self.state:
            self._moves.append((vote, move))
        if (growth_db := _finite(judgement.growth_db)) is not None:
            group.growth_db = [*group.growth_db, growth_db][-GROWTH_STROKES:]
        tally(stored, vote)
        if len(group.votes) < needed and not group.cause:
            return []
        group.cause = widened(stored, group, stroke.travel, judgement.location_mm)
        here = Counter(part for each in group.votes for part in parts_of(each.verdict))
        stored.parts = sorted({*stored.parts, *(p for p, n in here.items() if n >= needed)})
        growths_db = [median_low(each.growth_db) for each in stored.groups if each.growth_db]
        stored.growth_db = max(growths_db, default=None)
        blamed = stored.component, stored.candidates
        blame(stored, needed)

        named = Counter(stored.named)
        state: Verdict = "compound" if len(stored.parts) > 1 else "abnormal"
        if len(stored.parts) == 1:
            # Naming it now, and both a little later, would change the alarm twice.
            disputed = named[stored.parts[0]] < _AGREED_SHARE * named.total()
            state = "abnormal" if disputed and self.state == "abnormal" else stored.parts[0]
        state = max(self.state, state, key=_rank)
        severity, stored.severity = stored.severity, _worse(stored.severity, _severity(group))
        reason = _words(judgement)
        if state != judgement.verdict:
            reason = say(
                _REASONS.get(state)
                or reasons.PART_DAMAGED.of(
                    evidence=f"several strokes show {state.replace('_', ' ')} damage"
                )
            )
        if state == "abnormal" and stored.component and stored.component != judgement.component:
            reason = say(reasons.COMPONENT_BLAMED.of(component=stored.component))
        if blamed != (stored.component, stored.candidates):
            stored.reason = reason
        moves = tuple(each for of, each in self._moves if any(of is v for v in group.votes))
        changes = self._become(state, reason, judgement, moves)
        # The first severity comes with the alarm itself.
        if severity and severity != stored.severity:
            changes.append(
                self._event("severity", severity, stored.severity, reason, judgement=judgement)
            )
        return changes

    def _age(self, group: VoteGroup, votes: list[Vote]) -> None:
        for vote in votes:
            vote.age += 1
        group.votes = [vote for vote in group.votes if vote.age < self._settings.of_last]
        left = {id(vote) for each in self.stored.groups for vote in each.votes}
        self._moves = [(vote, move) for vote, move in self._moves if id(vote) in left]

    def _forget_positions(self) -> None:
        """An encoder counts from where the axis stood, and misses any travel meanwhile."""
        for group in self.stored.groups:
            if group.cause:
                group.cause.span_mm = None

    def _become(
        self,
        state: Verdict,
        reason: str | None,
        judgement: Judgement | None = None,
        moves: tuple[MoveSamples, ...] = (),
    ) -> list[Change]:
        stored, before = self.stored, self.state
        if state == before:
            return []
        stored.state, stored.since, stored.reason, stored.ack = state, self.time, reason, None
        if state not in FAULTS:
            stored.severity, stored.parts, stored.named, stored.needs_person = None, [], {}, False
            stored.component, stored.candidates, stored.blamed, stored.suspected = None, [], {}, {}
        fields = {"component": stored.component, "candidates": stored.candidates}
        return [
            self._event(
                "state", before, state, reason, judgement=judgement, moves=moves, fields=fields
            )
        ]

    def _event(
        self,
        kind: ChangeKind,
        before: str | None,
        after: str | None,
        reason: str | None = None,
        **details: Any,
    ) -> Change:
        stored = self.stored
        stored.seq += 1
        return Change(
            self._axis,
            kind,
            before,
            after,
            reason,
            stored.seq,
            self.time,
            stored.severity,
            **details,
        )


_REASONS: dict[Verdict, reasons.Reason] = {
    "abnormal": reasons.STROKES_DISAGREE,
    "compound": reasons.SEVERAL_PARTS,
}


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _rank(state: Verdict) -> int:
    return (state in FAULTS) + (state in PARTS) + (state == "compound")


def _words(judgement: Judgement) -> str | None:
    return say(judgement.reason) or (judgement.evidence.summary if judgement.evidence else None)


def _severity(group: VoteGroup) -> Severity | None:
    if not group.growth_db:
        return None
    growth = median_low(group.growth_db)
    return "severe" if growth >= SEVERE_DB else "moderate" if growth >= MODERATE_DB else "slight"


def _worse(one: Severity | None, other: Severity | None) -> Severity | None:
    """It never falls: a spall that wears smooth gets quieter, not better."""
    return max(one, other, key=[None, *get_args(Severity)].index)
