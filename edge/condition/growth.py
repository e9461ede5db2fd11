"""How much a finding's own impacts have grown, and the severity and the outlook that follow.

Impacts differ with the speed and the direction by no law that is known. So each kind of stroke is
set only against earlier ones of its kind, and a new kind takes up the growth where it then stands.
That also carries it through a new baseline or a new sensor.
"""

from collections.abc import Sequence
from statistics import median_low
from typing import Any, NamedTuple

from pydantic import BaseModel

from edge.condition.level import over_db
from edge.condition.outlook import Pace, Point, with_point
from edge.condition.setup import Way
from edge.messages import SEVERITIES, Outlook, Severity, Trend
from edge.text import moment
from models.impact_size import SPEED_POWER, Size
from models.stroke import same_speed

# The impacts have doubled, and doubled again.
MODERATE_DB, SEVERE_DB = 6.0, 12.0
_DUE_DB: dict[Severity, tuple[Severity, float]] = {
    "slight": ("moderate", MODERATE_DB),
    "moderate": ("severe", SEVERE_DB),
}
# Growth is the median of this many strokes of a kind, so one odd stroke changes nothing.
_STROKES = 3
# A kind that has not been among so many strokes no longer speaks for the present.
_RECENT, _MOST_KINDS = 12, 16
# Impacts that have halved have gone quiet.
_QUIET_DB = 6.0


class Heard(NamedTuple):
    """A stroke's circumstances."""

    way: Way
    rpm: float
    # When the baseline was learnt.
    baseline: str | None
    time_s: float


class StrokeKind(BaseModel):
    way: Way
    rpm: float
    measure: str
    baseline: str | None
    # The size that is no growth, and the last few growths.
    start_g: float
    latest_db: list[float]
    # Of its last stroke.
    number: int

    def fits(self, heard: Heard, size: Size) -> bool:
        own = self.way, self.measure, self.baseline
        return own == (heard.way, size.measure, heard.baseline) and same_speed(heard.rpm, self.rpm)

    def growth_db(self, rpm: float, size: Size) -> float:
        usual_g = self.start_g * (rpm / self.rpm) ** SPEED_POWER
        return over_db(size.impacts_g, usual_g)


class Growth(BaseModel):
    """Its own figures count from the first measurement, and `first_db` is added to them."""

    kinds: list[StrokeKind] = []
    strokes: int = 0
    # The last strokes in a row in which its impacts were lost in the noise.
    unheard: int = 0
    # A fault that is loud when it is first heard has grown already.
    first_db: float = 0.0
    # The same for damage that was known at commissioning. It counts for the severity alone.
    known_db: float = 0.0
    course: list[Point] = []

    @property
    def now_db(self) -> float | None:
        kind = self._leading
        return None if kind is None else self._shown(median_low(kind.latest_db))

    @property
    def severity(self) -> Severity:
        grade_db = (self.now_db or 0) + self.known_db
        return SEVERITIES[sum(grade_db >= db for db in (MODERATE_DB, SEVERE_DB))]

    def course_db(self) -> list[tuple[float, float]]:
        """Unix times and growths."""
        return [(each.time_s, self._shown(each.db)) for each in self.course]

    def follow(self, heard: Heard, sizes: Sequence[Size]) -> None:
        """`sizes` are of strokes of one kind that have confirmed the finding."""
        sizes = [each for each in sizes if each.impacts_g]
        if len(sizes) < (2 if self.kinds else 1) or self._kind(heard, sizes[-1]):
            return
        leading = self._leading
        own_db = median_low(leading.latest_db) if leading else 0.0
        usual = sorted(sizes, key=lambda each: each.impacts_g)[(len(sizes) - 1) // 2]
        self.first_db = max(self.first_db, usual.over_db - own_db)
        self.known_db = self.known_db if leading else usual.known_db
        kind = StrokeKind(
            way=heard.way,
            rpm=heard.rpm,
            measure=usual.measure,
            baseline=heard.baseline,
            start_g=usual.impacts_g / 10 ** (own_db / 20),
            latest_db=[],
            number=self.strokes,
        )
        kind.latest_db = [kind.growth_db(heard.rpm, each) for each in sizes[:-1]] or [own_db]
        self.kinds = [*sorted(self.kinds, key=lambda each: each.number), kind][-_MOST_KINDS:]

    def add(self, heard: Heard, size: Size) -> float | None:
        """That stroke's own growth, if its kind is followed."""
        if not (kind := self._kind(heard, size)):
            return None
        self.unheard = 0 if size.impacts_g else self.unheard + 1
        if self.unheard:
            return None
        db = round(kind.growth_db(heard.rpm, size), 2)
        self.strokes = kind.number = self.strokes + 1
        kind.latest_db = [*kind.latest_db, db][-_STROKES:]
        self.course = with_point(self.course, Point(heard.time_s, db))
        return self._shown(db)

    def fields(self, severity: Severity, highest_db: float | None) -> dict[str, Any]:
        """Those of a `Finding`, given what it has reached so far."""
        if (kind := self._leading) is None:
            # It is too faint for a single stroke.
            return {"growth_db": self._shown(0)}
        own_db = median_low(kind.latest_db)
        highest_db = max(highest_db or 0, self._shown(own_db))
        pace = Pace.of(self.course)
        trend: Trend = pace.trend(self.course) if pace else "too_early"
        halved = trend != "growing" and own_db + self.first_db <= highest_db - _QUIET_DB
        if halved or self.unheard >= _RECENT:
            trend = "quiet"
        doubling_days = outlook = None
        if pace and trend == "growing":
            doubling_days = float(f"{pace.doubling_days:.3g}")
            if due := _DUE_DB.get(severity):
                earliest, latest = map(moment, pace.due_s(due[1] - self.first_db - self.known_db))
                outlook = Outlook(severity=due[0], earliest=earliest, latest=latest)
        return {
            "impacts_g": float(f"{kind.start_g * 10 ** (own_db / 20):.3g}"),
            "growth_db": self._shown(own_db),
            "highest_db": highest_db,
            "trend": trend,
            "doubling_days": doubling_days,
            "outlook": outlook,
        }

    @property
    def _leading(self) -> StrokeKind | None:
        recent = (each for each in self.kinds if each.number > self.strokes - _RECENT)
        return max(recent, key=lambda each: median_low(each.latest_db), default=None)

    def _kind(self, heard: Heard, size: Size) -> StrokeKind | None:
        return next((each for each in self.kinds if each.fits(heard, size)), None)

    def _shown(self, db: float) -> float:
        return round(max(0.0, db + self.first_db), 1)
