"""All that the diagnosis knows of an axis's earlier strokes."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from models import thresholds as limit
from models.diagnosis.judgement import Sign
from models.diagnosis.pool import Pool
from models.features.travel_profile import TravelProfile
from models.stroke import PROFILE_BIN_MM, Direction, LoudPlace, Stroke, Travel, same_speed

_STROKES, _RAPIDS = 64, 256
# A quiet stroke says that the axis is healthy for this many strokes after it.
_LATELY = 30
# Slip moves a bearing's rate by this share between two strokes, with room to spare.
_SAME_ORDER = 0.03


@dataclass(frozen=True)
class Pass:
    direction: Direction | None
    rpm: float
    travel: Travel
    # None where something else masked them.
    places: Sequence[LoudPlace] | None
    signs: Sequence[Sign] = ()

    @property
    def quiet(self) -> bool:
        return self.places is not None and not self.places and not self.signs

    def loud_at(self, mm: float) -> bool:
        return any(abs(each.position_mm - mm) <= limit.SAME_PLACE_MM for each in self.places or ())


class StrokeMemory:
    """Only strokes with a position are remembered."""

    def __init__(self) -> None:
        self.strokes: deque[Pass] = deque(maxlen=_STROKES)
        self.rapids: deque[Pass] = deque(maxlen=_RAPIDS)
        self.pools = tuple(map(Pool, limit.POOLED_STROKES))
        self.pools_of_rapids = (Pool(limit.POOLED_STROKES[0]),)
        self._shift_bins = 0

    @property
    def quiet_lately(self) -> bool:
        return any(past.quiet for past in list(self.strokes)[-_LATELY:])

    def quiet_passes(self, travel: Travel, rpm: float) -> int:
        quiet = (past for past in self.strokes if past.quiet and same_speed(rpm, past.rpm))
        return sum(travel.matches(past.travel) for past in quiet)

    def heard_before(self, stroke: Stroke, order: float | None) -> bool:
        """Whether the axis has just gone to and fro along this move, with these impacts.

        A cutter that takes one-way passes comes back at rapid speed.
        """
        latest = [
            past
            for past in list(self.strokes)[-2:]
            if stroke.travel and stroke.travel.matches(past.travel)
            if same_speed(stroke.rpm, past.rpm)
        ]
        return any(past.direction != stroke.direction for past in latest) and any(
            _same_order(order, sign) for past in latest for sign in past.signs
        )

    def worn_before(self, order: float, within: Travel) -> Travel | None:
        """A stretch that such impacts kept to on an earlier pass, and that has most of `within`."""
        for sign in (sign for past in reversed(self.strokes) for sign in past.signs):
            if sign.span_mm and _same_order(order, sign):
                worn = Travel(*sign.span_mm)
                shared_mm = min(worn.high_mm, within.high_mm) - max(worn.low_mm, within.low_mm)
                if shared_mm >= 0.7 * within.length_mm:
                    return worn
        return None

    def repeats(self, direction: Direction | None, mm: float) -> bool:
        """One knock proves nothing; damage is there on every pass."""
        passes = [(past.direction, past.loud_at(mm)) for past in _over(self.strokes, mm)[-4:]]
        if passes and passes[-1][0] != direction and passes[-1][1]:
            return True
        # Some damage is loaded in one direction only, and then shows on half of the passes.
        same_way = [there for way, there in passes if way == direction]
        return any(same_way[-1:]) and 2 * sum(there for _, there in passes) >= len(passes)

    def loud_rapids(self, mm: float) -> int:
        """How many of the latest rapids over it were loud there, if half were."""
        passes = _over(self.rapids, mm, limit.SAME_PLACE_MM)[-2 * limit.RAPID_PASSES :]
        loud = sum(past.loud_at(mm) for past in passes)
        return loud if loud >= limit.RAPID_PASSES else 0

    def align(self, healthy: TravelProfile, stroke: Stroke) -> TravelProfile:
        """An encoder counts from where the axis stood at start-up, so the baseline's places move.

        The commissioned move fills most of the travel. A move of its length can only be that move,
        and shows where it now lies.
        """
        travel, learnt = stroke.travel, healthy.travel
        exact = travel and not stroke.position_error_mm
        if travel and exact and abs(travel.length_mm - learnt.length_mm) <= limit.SAME_PLACE_MM:
            apart_mm = (travel.low_mm + travel.high_mm - learnt.low_mm - learnt.high_mm) / 2
            self._shift_bins = round(apart_mm / PROFILE_BIN_MM)
        return replace(healthy, first_bin=healthy.first_bin + self._shift_bins)


def _over(passes: deque[Pass], mm: float, inside_mm: float = 0.0) -> list[Pass]:
    heard = (past for past in passes if past.places is not None)
    return [p for p in heard if p.travel.low_mm + inside_mm <= mm <= p.travel.high_mm - inside_mm]


def _same_order(order: float | None, sign: Sign) -> bool:
    return bool(order and sign.order and abs(order / sign.order - 1) < _SAME_ORDER)
