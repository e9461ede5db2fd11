"""Which axes the program moves, and how far. What cannot be made safe is refused here."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from drivers.position.settings import TriggerSettings
from edge.config import AxisConfig, Config
from edge.config.settings import GateSettings
from edge.errors import UsageError
from edge.pipeline.gate.spans import shortest_s
from edge.setup.cycle.dialects import DIALECTS, LinuxCnc
from edge.setup.cycle.signals import Signal, choose_signal
from models.physics.cycle import CLEARANCE_MM, ROUND_TRIPS, Cycle, Leg, Letter


@dataclass(frozen=True)
class CycleOptions:
    """What the command line says. None: as the axis's `cycle` table has it, or the default."""

    axes: Sequence[str] = ()
    min_mm: float | None = None
    max_mm: float | None = None
    letter: str | None = None
    feed_mm_min: float | None = None
    trips: int = ROUND_TRIPS
    signal_on: str | None = None
    signal_off: str | None = None
    signal_is_spare: bool = False
    z_top_mm: float | None = None


@dataclass(frozen=True)
class AxisTest:
    cycle: Cycle
    trips: int
    signal: Signal | None
    # A trigger takes every pulse for a full stroke.
    marks_short_legs: bool

    @property
    def legs(self) -> list[Leg]:
        return list(itertools.islice(itertools.cycle(self.cycle.legs), 2 * self.trips))

    def signal_for(self, leg: Leg) -> Signal | None:
        full = math.isclose(leg.length_mm, self.cycle.stroke_mm)
        return self.signal if full or self.marks_short_legs else None


@dataclass(frozen=True)
class Plan:
    # In the order X, Y, Z, so that Z goes down over the same spot each time.
    tests: list[AxisTest]
    dialect: LinuxCnc
    # The upper limits that are gone to first, in that order, and those in machine coordinates.
    tops_mm: dict[Letter, float]
    in_machine_frame: set[Letter]
    ignores_z_top: bool

    @property
    def unknown_tops(self) -> list[Letter]:
        return [letter for letter in _retracted(self.dialect) if letter not in self.tops_mm]

    @property
    def feed_mm_min(self) -> float:
        return min(test.cycle.feed_mm_min for test in self.tests)

    def cautions(self) -> Iterator[str]:
        for letter in self.unknown_tops:
            step = "Give --z-top-mm" if letter == "Z" else "Give it a cycle table"
            yield (
                f"{letter}'s upper limit is not known, so the program stops at M0 for the operator "
                f"to see that {letter} is clear. {step}, and it goes there by itself."
            )
        if self.ignores_z_top:
            yield f"--z-top-mm is not used: Z's own upper limit is {self.tops_mm['Z']:g}."
        if [test.cycle.letter for test in self.tests] == ["X", "Z"] and not self.dialect.lathe:
            yield "This moves X and Z but no Y. If the machine is a lathe, do not run it."
        for test in self.tests:
            if test.signal and not test.marks_short_legs:
                yield f"A trigger on {test.cycle.letter} needs {_trigger_keys(test.cycle)}."


def plan_tests(config: Config | None, options: CycleOptions, dialect: LinuxCnc) -> Plan:
    axes, dialect = config.axes if config else {}, _fitted(config, dialect)
    tests: dict[Letter, AxisTest] = {}
    for name in _names(config, options):
        test = _axis_test(name, axes.get(name), options, dialect)
        if tests.setdefault(test.cycle.letter, test) != test:
            raise UsageError(
                f"two axes with different cycles are both {test.cycle.letter} in G-code: "
                f"correct letter in [axes.{name}.cycle], or choose one with --axis"
            )
    if dialect.lathe and "Y" in tests:
        raise UsageError("a lathe's program moves only X and Z: choose those with --axis")
    ordered = [tests[letter] for letter in sorted(tests)]
    codes = [test.signal.on for test in ordered if test.signal]
    if any(t.signal and not t.marks_short_legs and codes.count(t.signal.on) > 1 for t in ordered):
        raise UsageError(
            "a trigger would take another axis's strokes for its own: "
            "give each axis its own signal_on and signal_off, in its cycle table"
        )
    tops_mm, in_machine_frame = _tops_mm(config, options, ordered, dialect)
    ignored = options.z_top_mm not in (None, tops_mm.get("Z"))
    return Plan(ordered, dialect, tops_mm, in_machine_frame, ignored)


def _names(config: Config | None, options: CycleOptions) -> list[str]:
    names = list(dict.fromkeys(options.axes))
    for_one = any(each is not None for each in (options.min_mm, options.max_mm, options.letter))
    if for_one and len(names) > 1:
        raise UsageError(
            "--min-mm, --max-mm and --letter are for one --axis: "
            "for several, give each a cycle table in the configuration"
        )
    if config is None:
        return names or ["x"]
    if names:
        return [config.pick_axis(name) for name in names]
    if for_one:
        return [config.pick_axis(None)]
    # With no table at all, the first axis gets the error that says so.
    own = [name for name, axis in config.axes.items() if axis.cycle and not axis.cycle.program]
    return own or list(config.axes)


def _axis_test(
    name: str, axis: AxisConfig | None, options: CycleOptions, dialect: LinuxCnc
) -> AxisTest:
    table = axis.cycle if axis else None
    if table and table.program:
        raise UsageError(
            f"axis {name} listens for {table.program}, so it needs no program of feedmon's: run "
            "that one. `feedmon doctor` says what it covers"
        )
    cycle = _cycle(name, axis, options, dialect)
    if table and (
        cycle != table.for_axis(name) or options.trips != ROUND_TRIPS or dialect.work_offset
    ):
        raise UsageError(
            f"axis {name} expects the moves of its cycle table, in machine coordinates: "
            f"change [axes.{name}.cycle], and leave out the options that differ from it"
        )
    _check_length(cycle, axis)
    position = getattr(axis and axis.source, "position", None)
    if isinstance(position, TriggerSettings):
        _check_trigger(name, position, cycle)
    on, off, spare = options.signal_on, options.signal_off, options.signal_is_spare
    if table and not (on or off):
        on, off, spare = table.signal_on, table.signal_off, spare or table.signal_is_spare
    may_be_trigger = axis is None or isinstance(position, TriggerSettings)
    return AxisTest(
        cycle, options.trips, choose_signal(on, off, spare, dialect), not may_be_trigger
    )


def _cycle(name: str, axis: AxisConfig | None, options: CycleOptions, dialect: LinuxCnc) -> Cycle:
    table = axis.cycle if axis else None
    min_mm, max_mm, feed_mm_min = (
        getattr(table, key, None) if getattr(options, key) is None else getattr(options, key)
        for key in ("min_mm", "max_mm", "feed_mm_min")
    )
    if min_mm is None or max_mm is None:
        raise UsageError(
            "the limits of free travel are not known: give --config with a cycle table for each "
            "axis, or --min-mm and --max-mm"
        )
    if not -1e5 < min_mm < max_mm < 1e5:
        raise UsageError("--min-mm must be below --max-mm: give the axis's travel limits in mm")
    letter = (options.letter or (table and table.letter) or name).upper()
    if letter in ("U", "V", "W"):
        raise UsageError(
            f"{letter} is an incremental move on some controls, so no program is written for it: "
            "use X, Y or Z, or write this axis's moves by hand"
        )
    if letter not in ("X", "Y", "Z"):
        step = f"set letter in [axes.{name}.cycle]" if table else "give --letter"
        raise UsageError(f"the G-code axis of {name} is not X, Y or Z: {step}")
    if dialect.diameter and letter == "X":
        min_mm, max_mm = min_mm / 2, max_mm / 2
    return Cycle(cast(Letter, letter), min_mm, max_mm, feed_mm_min or Cycle.feed_mm_min)


def _tops_mm(
    config: Config | None, options: CycleOptions, tests: Sequence[AxisTest], dialect: LinuxCnc
) -> tuple[dict[Letter, float], set[Letter]]:
    """The upper limits of the axes that go out of the way, and which are machine coordinates.

    An axis's own limit counts even when it is not tested.
    """
    if options.z_top_mm is not None and not abs(options.z_top_mm) < 1e5:
        raise UsageError("--z-top-mm is no position: give Z's upper limit in machine coordinates")
    known: dict[Letter, float] = {}
    for name, axis in (config.axes if config else {}).items():
        if axis.cycle and not axis.cycle.program:
            cycle = axis.cycle.for_axis(name)
            known[cycle.letter] = min(cycle.max_mm, known.get(cycle.letter, math.inf))
    tested = {test.cycle.letter: test.cycle.max_mm for test in tests}
    if options.z_top_mm is not None and "Z" not in tested:
        known.setdefault("Z", options.z_top_mm)
    tops_mm = tested | known
    return {each: tops_mm[each] for each in _retracted(dialect) if each in tops_mm}, set(known)


def _retracted(dialect: LinuxCnc) -> tuple[Letter, ...]:
    return ("X", "Z") if dialect.lathe else ("Z",)


def _fitted(config: Config | None, dialect: LinuxCnc) -> LinuxCnc:
    """With X as its table has it. A mill's program would wreck a lathe, and the other way round."""
    tables = {name: a.cycle for name, a in (config.axes if config else {}).items() if a.cycle}
    for name, table in tables.items():
        if table.diameter is not None and not dialect.lathe:
            raise UsageError(
                f"axis {name} has `diameter` in its cycle table, so the machine is a lathe: "
                f"give --dialect {', '.join(each for each in DIALECTS if DIALECTS[each].lathe)}"
            )
        if dialect.lathe and table.letter_of(name) == "X":
            if table.diameter is None:
                raise UsageError(
                    f"a lathe's X needs diameter = true in [axes.{name}.cycle], with its limits as "
                    "the control shows them, or diameter = false if it shows the radius"
                )
            dialect = replace(dialect, diameter=table.diameter)
    return dialect


def _check_length(cycle: Cycle, axis: AxisConfig | None) -> None:
    gate, lead_mm = (axis.gate, axis.lead_mm) if axis else (GateSettings(), 0.0)
    judged_mm = max(shortest_s(gate) * cycle.feed_mm_min / 60, gate.min_revolutions * lead_mm)
    needed_mm = math.ceil(judged_mm + 2 * gate.margin_mm + 2 * CLEARANCE_MM)
    if cycle.max_mm - cycle.min_mm < needed_mm:
        raise UsageError(
            f"no stroke of {cycle.letter} could be judged: that takes {needed_mm} mm of travel. "
            "Widen the limits, or lower the feed or the axis's gate.margin_mm"
        )


def _check_trigger(name: str, trigger: TriggerSettings, cycle: Cycle) -> None:
    timed = (trigger.feed_mm_min, trigger.stroke_mm), (cycle.feed_mm_min, cycle.stroke_mm)
    alike = all(math.isclose(*pair, rel_tol=0.02) for pair in zip(*timed, strict=True))
    if not alike or not (trigger.direction_line or trigger.direction == "cycle"):
        raise UsageError(
            f"the trigger of axis {name} would misread this program: "
            f"under [axes.{name}.source.position], set {_trigger_keys(cycle)}"
        )


def _trigger_keys(cycle: Cycle) -> str:
    return (
        f'direction = "cycle", feed_mm_min = {cycle.feed_mm_min:g}, '
        f"stroke_mm = {cycle.stroke_mm:g} and start_mm = {cycle.min_mm + CLEARANCE_MM:g}"
    )
