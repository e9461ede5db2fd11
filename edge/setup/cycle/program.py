"""The program: out of the way first, then one axis at a time. Users' text never gets into it."""

from collections.abc import Iterator

from edge.setup.cycle.dialects import LinuxCnc
from edge.setup.cycle.plan import AxisTest, Plan
from models.physics.cycle import CLEARANCE_MM, LEAD_IN_S

_MILL = [
    "FOR A MILLING MACHINE, NEVER A LATHE",
    "HOME THE MACHINE, AND CLEAR THE WHOLE TRAVEL OF FIXTURES",
]
_LATHE = [
    "FOR A LATHE, NEVER A MILLING MACHINE",
    "HOME THE MACHINE, EMPTY THE CHUCK, AND PARK THE TAILSTOCK",
]


def write_program(plan: Plan) -> str:
    dialect, offset = plan.dialect, plan.dialect.work_offset
    legs = [leg for test in plan.tests for leg in test.legs]
    seconds = sum(60 * leg.length_mm / leg.feed_mm_min + leg.dwell_s for leg in legs)
    heading = [
        f"FEEDMON TEST CYCLE, {' '.join(test.cycle.letter for test in plan.tests)}",
        f"ABOUT {seconds:.0f} S, IN {offset or 'MACHINE'} COORDINATES",
        *(_LATHE if dialect.lathe else _MILL),
        *[f"X IS A {'DIAMETER' if dialect.diameter else 'RADIUS'}"] * dialect.lathe,
        "RUN IT FROM ITS FIRST LINE, AND LEAVE THE OVERRIDE ALONE MEANWHILE",
    ]
    lines = [*map(dialect.comment, heading), *dialect.start()]
    lines += [dialect.comment(f"IF IT WILL NOT FEED, PUT {dialect.slow_spindle} IN PLACE OF M5")]
    lines += ["M5", "M9", *([offset] if offset else [])]
    lines += dict.fromkeys(test.signal.off for test in plan.tests if test.signal)
    lines += _clear(plan, dialect)
    for test in plan.tests:
        lines += _test(test, dialect)
    lines += ["G54"] if offset else []
    return "\n".join(dialect.text(lines))


def _clear(plan: Plan, dialect: LinuxCnc) -> Iterator[str]:
    # Machine zero is the top on most machines, but the bottom on some.
    for letter in plan.unknown_tops:
        yield from (dialect.comment(f"GO ON ONLY IF {letter} IS CLEAR OF THE WHOLE TRAVEL"), "M0")
    for letter, top_mm in plan.tops_mm.items():
        machine = letter in plan.in_machine_frame or not dialect.work_offset
        yield dialect.comment(f"{letter} {'AWAY FROM THE CHUCK' if dialect.lathe else 'UP'}")
        yield from dialect.retract(letter, top_mm - CLEARANCE_MM, plan.feed_mm_min, machine)


def _test(test: AxisTest, dialect: LinuxCnc) -> Iterator[str]:
    letter, first = test.cycle.letter, test.legs[0]
    yield dialect.comment(f"AXIS {letter}")
    yield from dialect.go(letter, first.from_mm, first.feed_mm_min, not dialect.work_offset)
    yield from dialect.dwell(LEAD_IN_S)
    for leg in test.legs:
        move, signal = dialect.leg(letter, leg), test.signal_for(leg)
        yield from [signal.on, *move, signal.off] if signal else move
        yield from dialect.dwell(leg.dwell_s)
