"""An axis's findings. Strokes add them, narrow them and make them worse, and never swap them."""

from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from edge.condition.growth import Growth, Heard
from edge.condition.setup import Way
from edge.condition.votes import Seen, Vote, agreed, may_be_one, supporters
from edge.config.settings import DebounceSettings
from edge.messages import Damage, Finding, grade
from models.impact_size import Size
from models.stroke import Travel, same_speed
from models.verdicts import Verdict

# Far more than an axis has. Past it, a new place widens a finding, so the state stays small.
MOST_FINDINGS = 16

How = Literal["added", "narrowed", "worse"]


class RaisedFinding(Finding):
    """With what only its monitor needs to know."""

    growth: Growth = Field(default_factory=Growth)
    # For each direction that it has shown in, the healthy test strokes in a row since.
    healthy: dict[Way, int] = Field(default_factory=dict)
    # The key of the `TestSetup` that it last showed under. None if that is not known.
    setup: str | None = None
    # False once positions have been counted anew, as an encoder's are at each start.
    placed: bool = True

    @classmethod
    def of(cls, finding: Finding) -> "RaisedFinding":
        """From a message, which has its growth but not how that was measured."""
        return cls(**dict(finding), growth=Growth(first_db=finding.growth_db or 0))

    @property
    def public(self) -> Finding:
        return Finding(**{name: getattr(self, name) for name in Finding.model_fields})


class Update(NamedTuple):
    finding: RaisedFinding
    how: How
    # The numbers of the votes that did it.
    votes: tuple[int, ...] = ()


def subject(damage: Damage) -> str:
    """What it names. An acknowledgement is of just that."""
    names = [damage.part, *damage.components, damage.span_mm and "place"]
    return " ".join(filter(None, names))


class Findings(BaseModel):
    # Worst first.
    raised: list[RaisedFinding] = []
    votes: list[Vote] = []
    voted: int = 0

    @property
    def worst(self) -> RaisedFinding | None:
        return next(iter(self.raised), None)

    @property
    def state(self) -> Verdict | None:
        if not (worst := self.worst):
            return None
        parts = [each for each in self.raised if each.part]
        two_parts = any(
            one.part != other.part and set(one.components) & set(other.components)
            for one, other in combinations(parts, 2)
            if one is worst
        )
        return "compound" if two_parts else worst.verdict

    @property
    def unconfirmed(self) -> Damage | None:
        """What the latest stroke in a direction shows, and no finding explains."""
        shown = (each for vote in reversed(self.votes) if vote.latest for each in vote.damage)
        return next((each for each in shown if not self._match(each)), None)

    def faulty(
        self,
        heard: Heard,
        damage: Sequence[Seen],
        setup: str,
        settings: DebounceSettings,
        raise_as: Callable[[Damage], RaisedFinding],
    ) -> list[Update]:
        way, rpm = heard.way, heard.rpm
        self._age([vote for vote in self.votes if vote.way == way], settings)
        self.voted += 1
        self.votes.append(Vote(number=self.voted, way=way, rpm=rpm, damage=list(damage)))
        self.doubt(way)
        votes, needed = [vote for vote in self.votes if vote.way == way], settings.raise_after
        groups = [supporters(each, votes) for each in damage]
        groups = [group for group in groups if sum(shown.strokes for _, shown in group) >= needed]
        if not (groups or self.raised) and len(votes) >= needed:
            # They do not agree on what is wrong, but something is.
            groups = [[(vote, vote.damage[0]) for vote in votes]]
        updates: dict[str, Update] = {}
        for group in groups:
            confirmed = agreed([shown for _, shown in group], min(needed, len(group)))
            finding = self._match(confirmed)
            how = self._revise(finding, confirmed) if finding else "added"
            if not finding:
                self.raised.append(finding := raise_as(confirmed))
            finding.setup, finding.healthy[way] = setup, 0
            if latest := group[-1][1].size:
                sizes = (shown.size for vote, shown in group if same_speed(vote.rpm, rpm))
                finding.growth.follow(
                    heard, [s for s in sizes if s and s.measure == latest.measure]
                )
            if how and finding.id not in updates:
                updates[finding.id] = Update(finding, how, tuple(v.number for v, _ in group))
        self._sort()
        return list(updates.values())

    def add_known(
        self, damage: Damage, raise_as: Callable[[Damage], RaisedFinding]
    ) -> Update | None:
        """On a person's word."""
        if self._match(damage):
            return None
        self.raised.append(finding := raise_as(damage))
        return Update(finding, "added")

    def measure(
        self, heard: Heard, damage: Sequence[Seen], size_of: Callable[[Damage], Size | None]
    ) -> tuple[list[Update], float | None]:
        """Follow each finding in a stroke, also one that it is too faint to show.

        Gives those that got worse, and the stroke's own growth, of the damage that leads in it.
        """
        worse, growths_db = [], {}
        shown = {finding.id: each for each in reversed(damage) if (finding := self._match(each))}
        for finding in self.raised:
            if finding.id in shown:
                size = shown[finding.id].size
            else:
                size = size_of(finding) if finding.placed or finding.order else None
            own_db = finding.growth.add(heard, size) if size else None
            # Severity never falls: a spall that wears smooth gets quieter, not better.
            severity = max(finding.severity, finding.growth.severity, key=grade)
            if severity != finding.severity:
                finding.severity = severity
                worse.append(Update(finding, "worse"))
            if size:
                for name, value in finding.growth.fields(severity, finding.highest_db).items():
                    setattr(finding, name, value)
            growths_db[finding.id] = finding.growth_db if own_db is None else own_db
        self._sort()
        leading = self._match(damage[0]) if damage else self.worst
        return worse, growths_db[leading.id] if leading else damage[0].growth_db if damage else None

    def healthy(
        self,
        way: Way,
        rpm: float,
        travel: Travel | None,
        test: bool,
        setup: str,
        settings: DebounceSettings,
    ) -> None:
        """A test stroke may end a finding, but only one that names nothing, unless none latch."""
        own = (vote for vote in self.votes if vote.way == way)
        self._age([vote for vote in own if vote.could_show_in(rpm, travel, test)], settings)
        if not test:
            return
        for vote in self.votes:
            vote.latest &= vote.way not in (way, "rapids")
        for finding in list(self.raised):
            if finding.setup != setup or (settings.latch and subject(finding)):
                continue
            for shown_way in finding.healthy:
                finding.healthy[shown_way] += shown_way in (way, "rapids")
            if all(each >= settings.clear_after for each in finding.healthy.values()):
                self.end([finding.id])

    def doubt(self, way: Way | None = None) -> None:
        """The healthy strokes so far, in that direction or in all, no longer count."""
        for finding in self.raised:
            for shown_way in finding.healthy:
                if way is None or shown_way in (way, "rapids"):
                    finding.healthy[shown_way] = 0

    def end(self, ids: Collection[str]) -> None:
        self.raised = [each for each in self.raised if each.id not in ids]
        self.votes = []

    def forget_places(self) -> None:
        for finding in self.raised:
            finding.placed = False

    def take_back(self, copy: Finding) -> Update | None:
        """One that was published, and perhaps never stored."""
        finding = next((each for each in self.raised if each.id == copy.id), None)
        if not (finding := finding or self._match(copy)):
            self.raised.append(finding := RaisedFinding.of(copy))
            self._sort()
            return Update(finding, "added")
        how = self._revise(finding, copy)
        if copy.since < finding.since:
            # It was found again meanwhile.
            finding.id, finding.since, finding.seq, how = copy.id, copy.since, copy.seq, "added"
        if subject(finding) == subject(copy):
            finding.ack = copy.ack or finding.ack
        if grade(copy.severity) > grade(finding.severity):
            finding.severity, how = copy.severity, how or "worse"
        self._sort()
        return Update(finding, how) if how else None

    def _match(self, damage: Damage) -> RaisedFinding | None:
        by_place = len(self.raised) < MOST_FINDINGS
        fitting = (f for f in self.raised if may_be_one(f, damage, by_place=by_place and f.placed))
        # One that already says the same comes before one that it would narrow.
        return max(fitting, key=lambda each: subject(each) == subject(damage), default=None)

    @staticmethod
    def _revise(finding: RaisedFinding, damage: Damage) -> How | None:
        before = subject(finding)
        finding.part = finding.part or damage.part
        finding.component = finding.component or damage.component
        both = [name for name in finding.candidates if name in damage.candidates]
        finding.candidates = (
            [] if finding.component else both or finding.candidates or damage.candidates
        )
        if span_mm := damage.span_mm:
            ends_mm = (*span_mm, *((finding.placed and finding.span_mm) or ()))
            finding.from_mm, finding.to_mm, finding.placed = min(ends_mm), max(ends_mm), True
        narrowed = subject(finding) != before
        if damage.reason and (narrowed or subject(damage) == before):
            finding.reason, finding.reason_code = damage.reason, damage.reason_code
            finding.evidence, finding.order = damage.evidence, damage.order or finding.order
        if not narrowed:
            return None
        # "Bearing ordered" is no answer to what turns out to be the nut.
        finding.ack = None
        return "narrowed"

    def _age(self, votes: list[Vote], settings: DebounceSettings) -> None:
        for vote in votes:
            vote.age, vote.latest = vote.age + 1, False
        self.votes = [vote for vote in self.votes if vote.age < settings.of_last]

    def _sort(self) -> None:
        """Among equals the first stays first."""
        self.raised.sort(
            key=lambda each: (-grade(each.severity), not each.part, not each.component)
        )
