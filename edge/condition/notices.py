"""Changes that are too small for an alarm, and when a rise in level no longer is."""

from collections.abc import Mapping, Sequence
from statistics import median

from pydantic import BaseModel

from edge.condition.running_in import RunningIn
from edge.condition.setup import Way
from edge.sentences import say
from models import reasons
from models.thresholds import DAMAGE

# Where each notice starts: in dB, but in percent for `preload`, and as a score for
# `rising_impacts`. It ends at a share of that.
_LIMITS = {
    "backlash": 8.0,
    "misalignment": 9.0,
    "preload": 4.0,
    "quieter_sensor": 6.0,
    "rising_impacts": DAMAGE,
    "rising_level": 4.0,
}
_ENDS_AT = 0.75
# These go by days, and must have risen by so much. The others need half of the last few strokes,
# since one end of the travel may show them and the other not.
_RISES_DB = {"rising_impacts": 1.2, "rising_level": 2.0}
_STROKES, _STROKES_A_DAY = 6, 15
_DAYS_IN_A_ROW, _FIRST_DAYS = 3, 5
_DAYS_KEPT = _DAYS_IN_A_ROW + _FIRST_DAYS
# Cold grease makes a healthy axis louder by up to this, and it is warm again within hours. So less
# is an alarm only if it is still there on the next day, whenever the test cycle then runs.
COLD_DB, NEXT_DAY_S = 10.0, 18 * 3600


class LoudRun(BaseModel):
    """One direction's strokes that were only louder, with no healthy test stroke between."""

    began_s: float
    strokes: int = 0


class Notices(BaseModel):
    baseline: str | None = None
    # By code: the notice's text, the latest measures, and the median of each earlier day.
    active: dict[str, str] = {}
    recent: dict[str, list[float]] = {}
    days: dict[str, list[float]] = {}
    # Of the first days with this baseline, so that no rise is too slow to show.
    usual: dict[str, float] = {}
    today: int = 0
    loud: dict[Way, LoudRun] = {}
    running_in: RunningIn = RunningIn()

    def louder(self, way: Way, db: float, now_s: float, needed: int) -> bool:
        """Whether a stroke that is only louder counts towards an alarm."""
        run = self.loud.setdefault(way, LoudRun(began_s=now_s))
        run.strokes += 1
        if run.strokes >= needed:
            self.active["louder_today"] = say(reasons.NOTICES["louder_today"].of(value=db))
        return db >= COLD_DB or now_s - run.began_s >= NEXT_DAY_S

    def usual_level(self, way: Way) -> None:
        """A test stroke was healthy."""
        for each in (way, "rapids"):
            self.loud.pop(each, None)
        if not self.loud:
            self.active.pop("louder_today", None)

    def follow_down(self, levels_db: Sequence[float], now_s: float) -> None:
        """A bearing does not lose so much in every band at once. A sensor may."""
        if max(levels_db) > -_LIMITS["quieter_sensor"] and "quieter_sensor" not in self.active:
            self.running_in.add(levels_db, now_s)

    def add(self, drift: Mapping[str, float], day: int) -> None:
        for code in _RISES_DB if day != self.today else ():
            if len(values := self.recent.pop(code, [])) >= _STROKES // 2:
                self.days[code] = [*self.days.get(code, []), median(values)][-_DAYS_KEPT:]
        self.today = day
        for code, value in drift.items():
            kept = _STROKES_A_DAY if code in _RISES_DB else _STROKES
            self.recent[code] = [*self.recent.get(code, []), value][-kept:]
            limit = _LIMITS[code] * (_ENDS_AT if code in self.active else 1)
            shown = self._over_days(code) if code in _RISES_DB else self._lately(code)
            if (abs(shown) if code == "preload" else shown) < limit:
                self.active.pop(code, None)
            else:
                self.active[code] = say(reasons.NOTICES[code].of(value=shown))

    def _lately(self, code: str) -> float:
        values = sorted(self.recent[code], key=abs if code == "preload" else float)
        return values[-(_STROKES // 2)] if len(values) >= _STROKES // 2 else 0.0

    def _over_days(self, code: str) -> float:
        days, today = self.days.get(code, []), self.recent[code]
        days = [*days, median(today)] if len(today) >= _STROKES // 2 else days
        earlier, least = days[:-_DAYS_IN_A_ROW], min(days[-_DAYS_IN_A_ROW:], default=0.0)
        rise_db = _RISES_DB[code] * (_ENDS_AT / 2 if code in self.active else 1)
        usual = self.usual.get(code)
        if usual is None and earlier:
            usual = median(earlier)
            if len(earlier) >= _FIRST_DAYS:
                self.usual[code] = usual
        return least if usual is not None and least >= usual + rise_db else 0.0
