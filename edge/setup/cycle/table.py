"""The test cycle as a table, to type into a control that has no dialect here."""

from collections.abc import Iterator

from edge.setup.cycle.dialects import LinuxCnc
from edge.setup.cycle.plan import Plan
from models.physics.cycle import CLEARANCE_MM, LEAD_IN_S

_ROW = "{:>4}  {:<4} {:>10} {:>10} {:>8}  {}"


def write_table(plan: Plan) -> str:
    dialect = plan.dialect
    unit = "in" if dialect.inches else "mm"
    frame = dialect.work_offset or "machine"
    notes = [
        "Stop the spindle and the coolant, and clear the whole travel.",
        f"Each row is a straight feed move in {frame} coordinates, and then a dwell.",
        *["X is a diameter."] * dialect.diameter,
        *(f"First see that {letter} is clear of everything." for letter in plan.unknown_tops),
        "",
        _ROW.format("Row", "Axis", f"To, {unit}", f"{unit}/min", "Dwell, s", ""),
    ]
    rows = (_ROW.format(number, *row) for number, row in enumerate(_rows(plan, dialect), 1))
    return "\n".join(line.rstrip() for line in (*notes, *rows))


def _rows(plan: Plan, dialect: LinuxCnc) -> Iterator[tuple[str, ...]]:
    def row(letter: str, mm: float, feed: float, dwell_s: float, note: str) -> tuple[str, ...]:
        return letter, dialect.place(letter, mm), dialect.feed(feed), f"{dwell_s:.1f}", note

    for letter, top_mm in plan.tops_mm.items():
        yield row(letter, top_mm - CLEARANCE_MM, plan.feed_mm_min, 0, "out of the way")
    for test in plan.tests:
        letter, first = test.cycle.letter, test.legs[0]
        yield row(letter, first.from_mm, first.feed_mm_min, LEAD_IN_S, "to the start")
        for leg in test.legs:
            signal = test.signal_for(leg)
            note = f"{signal.on} before the move, {signal.off} after" if signal else ""
            yield row(letter, leg.to_mm, leg.feed_mm_min, leg.dwell_s, note)
