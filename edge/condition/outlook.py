"""The course of a finding's growth over time, and what it says of the days to come."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.condition.clocks import DAY_S
from edge.messages import Trend

DOUBLING_DB = 20 * math.log10(2)
# The strokes of one test cycle share their temperature, and so do most of those of one day. So
# they are one point: a cycle's at first, and a day's once there are several days.
_CYCLE_S, _WORKDAY_S, _SEVERAL_DAYS_S = 1200.0, 0.7 * DAY_S, 3 * DAY_S
_MOST_POINTS, _FEWEST_POINTS = 96, 4
# No axis repeats itself better than this from day to day.
_LEAST_SCATTER_DB = 0.3
# Warming up moves impacts by a few dB, so growth must be more than that: the fewer the points, the
# more. Within a day or two it must have doubled them.
_LEAST_RISE_DB, _LEAST_RISE_OVER_POINTS_DB = 3.0, 8.0
# A change of pace must explain this many times the scatter's variance.
_BEND = 20.0
# Steady: watched for so long, and sure not to double within so long.
_STEADY_AFTER_S, _STEADY_DOUBLING_S = 14 * DAY_S, 120 * DAY_S
_QUIETER_DB = 3.0
# No rate is trusted further than this share, however well the points so far keep to it.
_RATE_DOUBT = 0.15
# Severity goes by a few strokes, which scatter by about this around their day's mean.
_STROKE_DB = 0.6


class Point(NamedTuple):
    time_s: float
    db: float
    strokes: int = 1


def with_point(course: list[Point], point: Point) -> list[Point]:
    """Bounded, by merging ever more of the oldest points."""
    # Later ones are from a clock that was ahead.
    course = [*(each for each in course if each.time_s <= point.time_s + _CYCLE_S), point]
    width_s = _WORKDAY_S if point.time_s - course[0].time_s >= _SEVERAL_DAYS_S else _CYCLE_S
    merged = course[:1]
    for each in course[1:]:
        # A point's time is the mean of its strokes', so it reaches half its width further.
        near = each.time_s - merged[-1].time_s < width_s / 2
        merged[-1:] = [_mean(merged[-1], each)] if near else [merged[-1], each]
    if len(merged) > _MOST_POINTS:
        half = _MOST_POINTS // 2
        merged[:half] = map(_mean, merged[:half:2], merged[1:half:2])
    return merged


def _mean(one: Point, other: Point) -> Point:
    strokes = one.strokes + other.strokes
    share = other.strokes / strokes
    time_s, db = (
        mine + share * (theirs - mine) for mine, theirs in zip(one[:2], other[:2], strict=True)
    )
    return Point(round(time_s, 1), round(db, 3), strokes)


class Pace(NamedTuple):
    """A straight line through the points since the pace last changed. In dB and seconds."""

    points: int
    span_s: float
    # At the last point, and the standard error of each.
    time_s: float
    db: float
    db_error: float
    slope: float
    slope_error: float
    scatter_db: float

    @classmethod
    def of(cls, course: list[Point]) -> "Pace | None":
        if len(course) < _FEWEST_POINTS:
            return None
        times_s, db, _ = np.array(course).T
        while start := _last_bend(times_s, db):
            times_s, db = times_s[start:], db[start:]
        count, ago_s = len(db), times_s - times_s.mean()
        if count < _FEWEST_POINTS:
            return None
        spread = float(ago_s @ ago_s)
        slope = float(ago_s @ db) / spread
        misses = db - db.mean() - slope * ago_s
        scatter_db = max(_LEAST_SCATTER_DB, math.sqrt(misses @ misses / (count - 2)))
        return cls(
            count,
            float(times_s[-1] - times_s[0]),
            float(times_s[-1]),
            float(db.mean() + slope * ago_s[-1]),
            scatter_db * math.sqrt(1 / count + ago_s[-1] ** 2 / spread),
            slope,
            scatter_db / math.sqrt(spread),
            scatter_db,
        )

    @property
    def doubling_days(self) -> float:
        return DOUBLING_DB / self.slope / DAY_S

    def trend(self, course: list[Point]) -> Trend:
        least_db = _LEAST_RISE_DB + _LEAST_RISE_OVER_POINTS_DB / self.points
        least_db = least_db if self.span_s >= _SEVERAL_DAYS_S else max(least_db, DOUBLING_DB)
        if self.slope * self.span_s >= least_db and self.slope >= self._sure(3) * self.slope_error:
            return "growing"
        threes = np.lib.stride_tricks.sliding_window_view([each.db for each in course], 3)
        if self.db + self.db_error <= threes.mean(axis=1).max() - _QUIETER_DB:
            return "quiet"
        fastest = self.slope + self._sure(2) * self.slope_error
        steady = self.span_s >= _STEADY_AFTER_S and fastest * _STEADY_DOUBLING_S <= DOUBLING_DB
        return "steady" if steady else "too_early"

    def due_s(self, db: float) -> tuple[float, float]:
        """The first and the last time at which a test is likely to read that much."""
        sure = self._sure(1.3)
        doubt = min(0.6, math.hypot(sure * self.slope_error / self.slope, _RATE_DOUBT))
        # One loud day is enough to reach it, so scatter only brings it forward.
        early_db = (
            db - self.db - sure * math.hypot(self.db_error, 1.5 * self.scatter_db, _STROKE_DB)
        )
        late_db = db - self.db + sure * self.db_error
        # It shows only at the next test, and tests are missed.
        wait_s = 2 * self.span_s / (self.points - 1)
        return (
            self.time_s + max(0, early_db) / self.slope / (1 + doubt),
            self.time_s + max(0, late_db) / self.slope / (1 - doubt) + wait_s,
        )

    def _sure(self, deviations: float) -> float:
        """Few points say little of their own scatter."""
        return deviations * (1 + 1 / (self.points - 2))


def _last_bend(times_s: NDArray[np.float64], db: NDArray[np.float64]) -> int:
    """The point at which two lines fit far better than one, or 0."""
    count = len(db)
    if count < 2 * _FEWEST_POINTS:
        return 0
    times = (times_s - times_s[0]) / (times_s[-1] - times_s[0])
    terms = np.array([np.ones(count), times, db, times * times, times * db, db * db])
    sums = terms.cumsum(axis=1)

    def misfit(sums: NDArray[np.float64]) -> NDArray[np.float64]:
        n, t, y, tt, ty, yy = sums
        return np.asarray(yy - y * y / n - (ty - t * y / n) ** 2 / (tt - t * t / n + 1e-15))

    # Three points on either side, so that one odd day is no bend.
    before = sums[:, 2:-3]
    two = misfit(before) + misfit(sums[:, -1:] - before)
    variance = max(two.min() / (count - 4), _LEAST_SCATTER_DB**2)
    bent = misfit(sums[:, -1]) - two.min() >= _BEND * variance * (1 + 8 / (count - 4))
    return 3 + int(two.argmin()) if bent else 0
