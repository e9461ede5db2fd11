"""What a shop's own program is worth as the test cycle."""

from collections.abc import Iterator

from edge.config import AxisConfig
from edge.pipeline.gate.spans import long_enough
from edge.setup.doctor.result import Check
from models.physics.cycle import Leg, ShopCycle

# Of the travel. Below it, much of the screw is never heard.
_ENOUGH = 0.7
_OTHER_OVERRIDE = 0.8
_MORE_UNEVEN = (
    "add a feed or a length, and a dwell of 1 to 3 s after each move, no two in a row alike"
)


def check_program(name: str, axis: AxisConfig) -> Iterator[Check]:
    if not (axis.cycle and isinstance(cycle := axis.cycle.for_axis(name), ShopCycle)):
        return
    if not (legs := [leg for leg in cycle.legs if _can_be_judged(leg, axis)]):
        detail = (
            f"none of its {len(cycle.legs)} feed moves of {cycle.letter} is long enough to judge"
        )
        yield Check("program", "failed", detail, "make them longer, or slower", name)
        return
    yield _coverage(name, axis, legs)
    if getattr(axis.source, "position", None) and axis.source.driver == "nidaq":
        return
    # It brings SciPy, which would double the time of every `init`.
    from edge.pipeline.hearing.rehearsal import is_distinct

    if not is_distinct(cycle):
        detail = "it cannot be told from production, since its moves are too few or too even"
        yield Check("program", "failed", detail, _MORE_UNEVEN, name)
    elif not is_distinct(cycle, _OTHER_OVERRIDE):
        detail = "it can be told from production only at its programmed feed"
        yield Check("program", "warning", detail, f"run it at 100%, or {_MORE_UNEVEN}", name)
    else:
        yield Check("program", "ok", "it can be told from production", axis=name)
    if any(move.spindle_on and cycle.letter in move.ends for move in axis.cycle.moves):
        detail = f"the spindle turns while {cycle.letter} moves, which can hide a move or a fault"
        yield Check("program", "warning", detail, "warm the spindle before or after the axes", name)


def _can_be_judged(leg: Leg, axis: AxisConfig) -> bool:
    steady_s = 60 * (leg.length_mm - 2 * axis.gate.margin_mm) / leg.feed_mm_min
    return long_enough(axis.gate, steady_s, leg.feed_mm_min / axis.lead_mm)


def _coverage(name: str, axis: AxisConfig, legs: list[Leg]) -> Check:
    assert axis.cycle
    stretches = sorted(sorted(leg[:2]) for leg in legs)
    covered_mm, reached_mm = 0.0, stretches[0][0]
    for low_mm, high_mm in stretches:
        covered_mm += max(0, high_mm - max(low_mm, reached_mm))
        reached_mm = max(reached_mm, high_mm)
    detail = (
        f"{len(legs)} moves can be judged, and cover {covered_mm:.0f} mm "
        f"between {stretches[0][0]:z.0f} and {reached_mm:z.0f}"
    )
    if not (limits_mm := axis.cycle.limits_mm):
        hint = "min_mm and max_mm would give its share of the travel"
        return Check("program", "ok", f"{detail} ({hint})", axis=name)
    share = covered_mm / axis.cycle.slide_mm(name, limits_mm[1] - limits_mm[0])
    detail += f": {share:.0%} of the travel"
    if share > 1.02:
        return Check("program", "warning", detail, "check its units, and the limits", name)
    if share < _ENOUGH:
        return Check("program", "warning", detail, "lengthen them: a pit elsewhere is missed", name)
    return Check("program", "ok", detail, axis=name)
