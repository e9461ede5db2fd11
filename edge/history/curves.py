"""An axis's whole life as a few hundred points, with every onset, repair and gap still in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.condition.clocks import DAY_S
from edge.condition.level import LEVEL_RPM
from edge.history.trend import MEASURES, Row
from edge.summary import Curves
from models.impact_size import SPEED_POWER

Column = NDArray[np.float64]
Numbers = NDArray[np.intp]

# A longer life has a point a day at most.
DAILY_AFTER_S = 20 * DAY_S
# As many as a screen can tell apart.
_FINEST = 1460
# A weekend in a daily test is no gap. A week's holiday is, and so is a fortnight in any case.
_GAP_SPACINGS, _LONGEST_JOINED_S = 3.5, 14 * DAY_S
# Points this recent are the last to be merged.
_RECENT = 60


class Measured(NamedTuple):
    """In time order. Each row is one stroke, or the mean of a unit of time's like strokes."""

    time: Column
    # 0 for one stroke.
    unit_s: Column
    strokes: Column
    # 0 unknown, 1 healthy, 2 faulty.
    outcome: Column
    way: Column
    # A column for each of MEASURES. NaN where there is none.
    values: Column

    @classmethod
    def of(cls, rows: Column) -> "Measured":
        """From `History.measured`."""
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        time, unit_s, strokes, outcome, way, rpm, rms_g = rows[:, :7].T
        found = cls(time, unit_s, strokes, outcome, way, rows[:, 7:])
        # Releases before 0.3.0 stored only what it is made from.
        earlier = np.isfinite(found.level_g).cumsum() == 0
        found.level_g[earlier] = (rms_g * (LEVEL_RPM / rpm) ** SPEED_POWER)[earlier]
        return found

    @property
    def level_g(self) -> Column:
        return self.values[:, MEASURES.index("level_g")]

    @property
    def faulty(self) -> NDArray[np.bool_]:
        return np.asarray(self.outcome == 2)

    def between(self, start: float, end: float = np.inf) -> "Measured":
        rows = slice(*np.searchsorted(self.time, [start, end], "right"))
        return Measured._make(column[rows] for column in self)


def as_array(rows: Sequence[Row]) -> Column:
    return np.array(rows, float).reshape(-1, 7 + len(MEASURES))


def curves_of(rows: Measured, repairs: Sequence[float], most: int) -> Curves:
    """No point has strokes from both sides of the times in `repairs`."""
    if not len(rows.time):
        return Curves()
    span_s = rows.time[-1] - rows.time[0]
    width_s = DAY_S if span_s > DAILY_AFTER_S else max(span_s / _FINEST, rows.unit_s.max(), 1e-3)
    repaired = np.diff(np.searchsorted(sorted(repairs), rows.time), prepend=0) > 0
    # The two ways of a round trip belong together, or a fault in one of them would draw a saw.
    column = np.floor(rows.time / width_s)
    first = (np.diff(column, prepend=-np.inf) > 0) & ~_returning(rows) | repaired
    first[0] = True
    fine = first.cumsum() - 1
    times = _means(fine, rows.time, rows.strokes)
    apart_s = np.diff(times, prepend=times[0])
    usual_s = np.median(apart_s[1:]) if len(times) > 1 else 0
    gap = apart_s > min(_GAP_SPACINGS * usual_s, _LONGEST_JOINED_S)
    faulty = np.bincount(fine, rows.faulty) > 0
    kept = _starts(faulty, repaired[first], gap * apart_s, most)
    points = (kept.cumsum() - 1)[fine]
    values = {name: _worse_way(points, rows, rows.values[:, n]) for n, name in enumerate(MEASURES)}
    return Curves(
        times=np.round(_means(points, rows.time, rows.strokes), 1).tolist(),
        breaks=np.flatnonzero((gap | repaired[first])[kept]).tolist(),
        values={name: _rounded(name, each) for name, each in values.items() if _any(each)},
    )


def _returning(rows: Measured) -> NDArray[np.bool_]:
    """Single strokes in the minus direction that follow one in the plus direction."""
    soon = np.diff(rows.time, prepend=-np.inf) < 600
    return np.asarray(soon & (rows.way == -1) & (np.roll(rows.way, 1) == 1))


def _starts(
    faulty: NDArray[np.bool_], repaired: NDArray[np.bool_], gaps_s: Column, most: int
) -> NDArray[np.bool_]:
    """Which points are not merged into the one before."""
    count = len(faulty)
    number = np.arange(count)
    # Every second, then every fourth and so on, the further back they are.
    worth = (number & -number) / (count - number + _RECENT) / (2 * count)
    # The longer the quiet before it, the more an onset is the start of something.
    last_faulty = np.maximum.accumulate(np.where(faulty, number, -count))
    onsets = faulty * (number - 1 - np.concatenate([[-count], last_faulty[:-1]]))
    for rank, (weights, share) in enumerate(((gaps_s, 4), (onsets, 8), (repaired * number, 8)), 1):
        chosen = np.argsort(-weights, kind="stable")[: most // share]
        chosen = chosen[weights[chosen] > 0]
        worth[chosen] = rank
        if weights is onsets:
            # It stands alone, with its own date and size.
            worth[np.minimum(chosen + 1, count - 1)] = rank
    worth[[0, -1]] = np.inf
    return np.isin(number, np.argsort(-worth, kind="stable")[:most])


def _worse_way(points: Numbers, rows: Measured, values: Column) -> Column:
    """A fault may show in one direction only, and healthy strokes beside it must not thin it."""
    kinds = 3 * rows.faulty + rows.way.astype(np.intp) + 1
    means = _means(6 * points + kinds, values, rows.strokes, 6 * (points[-1] + 1))
    return np.asarray(np.fmax.reduce(means.reshape(-1, 6), axis=1))


def _means(groups: Numbers, values: Column, weights: Column, count: int = 0) -> Column:
    known = np.isfinite(values)
    total = np.bincount(groups, np.where(known, values * weights, 0), count)
    weight = np.bincount(groups, known * weights, count)
    return total / np.where(weight > 0, weight, np.nan)


def _any(values: Column) -> bool:
    return bool(np.isfinite(values).any())


def _rounded(name: str, values: Column) -> list[float | None]:
    form = ".3g" if name.endswith("_g") else "z.1f"
    return [float(format(each, form)) if abs(each) < 1e8 else None for each in values.tolist()]
