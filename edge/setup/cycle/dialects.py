"""How each control spells a move, a dwell and a safe start."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from edge.config.program.moves import MM_PER_INCH
from edge.errors import UsageError
from models.physics.cycle import Leg

USUAL_NUMBER = 8000


@dataclass(frozen=True)
class LinuxCnc:
    """The other dialects say only how they differ from this one."""

    inches: bool = False
    # The legs' coordinates. None: the machine's, which no offset can shift outside the limits.
    work_offset: str | None = None
    # Another program calls this one.
    called: bool = False
    number: int | None = None
    # X is written as a diameter.
    diameter: bool = False

    lathe: ClassVar[bool] = False
    work_offsets: ClassVar[Sequence[str]] = ("G54", "G55", "G56", "G57", "G58", "G59")
    # G49 cancels the tool's length. Here it moves nothing.
    modes: ClassVar[str] = "G17 G40 G49 G80 G90 G94"
    machine_frame: ClassVar[str] = "G53"
    slow_spindle: ClassVar[str] = "M3 S50"
    # The M-codes that are known to drive only a spare output, and known to do harm.
    spare_outputs: ClassVar[str] = r"M6[2-5]P\d+"
    acting_codes: ClassVar[Sequence[int]] = ()
    numbers: ClassVar[range] = range(0)

    def comment(self, text: str) -> str:
        return f"({text})"

    def start(self) -> list[str]:
        return ["G20" if self.inches else "G21", self.modes]

    def retract(self, letter: str, to_mm: float, feed_mm_min: float, machine: bool) -> list[str]:
        """One of the program's first moves."""
        return self.go(letter, to_mm, feed_mm_min, machine)

    def go(self, letter: str, to_mm: float, feed_mm_min: float, machine: bool) -> list[str]:
        frame = f"{self.machine_frame} " if machine else ""
        return [f"{frame}G1 {letter}{self.place(letter, to_mm)} F{self.feed(feed_mm_min)}"]

    def leg(self, letter: str, leg: Leg) -> list[str]:
        return self.go(letter, leg.to_mm, leg.feed_mm_min, machine=not self.work_offset)

    def dwell(self, seconds: float) -> list[str]:
        return [f"G4 P{seconds:.1f}"]

    def text(self, lines: list[str]) -> list[str]:
        if self.called:
            # M73 gives the caller its modes back.
            return ["o<feedmon> sub", "M73", *lines, "o<feedmon> endsub", "M2"]
        return ["%", *lines, "M30", "%"]

    def place(self, letter: str, mm: float) -> str:
        mm *= 2 if self.diameter and letter == "X" else 1
        # Always with a point: some controls read a bare number in microns.
        return f"{mm / MM_PER_INCH:z.4f}" if self.inches else f"{mm:z.3f}"

    def feed(self, mm_min: float) -> str:
        return f"{mm_min / MM_PER_INCH:.2f}" if self.inches else f"{mm_min:.1f}"


class Grbl(LinuxCnc):
    spare_outputs = ""

    def text(self, lines: list[str]) -> list[str]:
        """It rejects a `%`, and has no calls: lines with no end can be pasted in."""
        return lines if self.called else [*lines, "M30"]


class Haas(LinuxCnc):
    # By itself, G49 may move Z down by the tool's length. So it goes with the move up.
    modes = "G17 G40 G80 G90 G94"
    spare_outputs = "M[56][1-5]"
    # They change the tool, release it, or clamp it.
    acting_codes: ClassVar[Sequence[int]] = (16, 82, 86)
    numbers = range(1, 100_000)
    digits: ClassVar[int] = 5

    def start(self) -> list[str]:
        note = "NO SCALING OR ROTATION. DELETE A LINE THAT THE CONTROL DOES NOT KNOW"
        return [*super().start(), self.comment(note), "G69", "G50"]

    def retract(self, letter: str, to_mm: float, feed_mm_min: float, machine: bool) -> list[str]:
        return [f"G49 {line}" for line in self.go(letter, to_mm, feed_mm_min, machine)]

    def text(self, lines: list[str]) -> list[str]:
        name = f"O{self.number or USUAL_NUMBER:0{self.digits}}"
        return ["%", name, *lines, "M99" if self.called else "M30", "%"]


class Fanuc(Haas):
    """G53 runs at rapid speed, so it only finds the start, and the legs are measured from there."""

    # Each machine's builder assigns them.
    spare_outputs = ""
    acting_codes: ClassVar[Sequence[int]] = ()
    numbers, digits = range(1, 10_000), 4

    def go(self, letter: str, to_mm: float, feed_mm_min: float, machine: bool) -> list[str]:
        if machine:
            return [f"G53 G0 {letter}{self.place(letter, to_mm)}"]
        return super().go(letter, to_mm, feed_mm_min, machine)

    def leg(self, letter: str, leg: Leg) -> list[str]:
        if self.work_offset:
            return super().leg(letter, leg)
        (move,) = self.go(letter, leg.to_mm - leg.from_mm, leg.feed_mm_min, machine=False)
        # At once, so that a program stopped in a dwell does not leave the control incremental.
        return [f"G91 {move}", "G90"]

    def dwell(self, seconds: float) -> list[str]:
        return [f"G4 X{seconds:.1f}"]


class LinuxCncLathe(LinuxCnc):
    lathe, slow_spindle = True, "G97 M3 S50"
    modes = "G18 G40 G49 G80 G90 G94"

    def start(self) -> list[str]:
        return [*super().start(), "G7" if self.diameter else "G8"]


class HaasLathe(Haas):
    """G90 and G94 would start cutting cycles, and G50 would set coordinates."""

    lathe, slow_spindle = True, "G97 M3 S50"
    modes = "G18 G40 G80 G98"
    # They work the chuck and the tailstock.
    acting_codes = (10, 11, 21, 22)
    start, retract = LinuxCnc.start, LinuxCnc.retract


class FanucLathe(Fanuc):
    """G-code system A, in which U and W are incremental moves."""

    lathe, slow_spindle = True, HaasLathe.slow_spindle
    modes, acting_codes = HaasLathe.modes, (10, 11)
    start, retract = LinuxCnc.start, LinuxCnc.retract

    def leg(self, letter: str, leg: Leg) -> list[str]:
        if self.work_offset:
            return super().leg(letter, leg)
        step = self.place(letter, leg.to_mm - leg.from_mm)
        return [f"G1 {'U' if letter == 'X' else 'W'}{step} F{self.feed(leg.feed_mm_min)}"]


class Siemens(LinuxCnc):
    """Its own language, not its ISO mode."""

    # G58 and G59 add to the offset in force.
    work_offsets = ("G54", "G55", "G56", "G57")
    modes = "G17 G40 G90 G94 D0"
    # G53 would leave the base offsets in force.
    machine_frame = "SUPA"
    spare_outputs = ""

    def comment(self, text: str) -> str:
        return f"; {text}"

    def start(self) -> list[str]:
        # G70 and G71 would leave the feed's unit as it was.
        # TRANS by itself cancels any programmed shift, rotation, scaling and mirroring.
        return ["G700" if self.inches else "G710", self.modes, "TRANS"]

    def dwell(self, seconds: float) -> list[str]:
        return [f"G4 F{seconds:.1f}"]

    def text(self, lines: list[str]) -> list[str]:
        return [*lines, "M17" if self.called else "M30"]


class Heidenhain(LinuxCnc):
    """Klartext. M91 ignores offsets and the tool's length, for its own block."""

    work_offsets, spare_outputs, slow_spindle = (), "", "M3"

    def comment(self, text: str) -> str:
        return f"; {text}"

    def start(self) -> list[str]:
        return [
            *("CYCL DEF 10.0 ROTATION", "CYCL DEF 10.1 ROT+0"),
            *("CYCL DEF 11.0 SCALING", "CYCL DEF 11.1 SCL 1"),
        ]

    def go(self, letter: str, to_mm: float, feed_mm_min: float, machine: bool) -> list[str]:
        # In inches, a feed counts tenths.
        feed = feed_mm_min * (10 / MM_PER_INCH if self.inches else 1)
        place = re.sub(r"^(?!-)", "+", self.place(letter, to_mm))
        return [f"L {letter}{place} R0 F{feed:.0f} M91"]

    def dwell(self, seconds: float) -> list[str]:
        return ["CYCL DEF 9.0 DWELL TIME", f"CYCL DEF 9.1 DWELL {seconds:.1f}"]

    def text(self, lines: list[str]) -> list[str]:
        name = f"PGM FEEDMON {'INCH' if self.inches else 'MM'}"
        lines = [f"BEGIN {name}", *lines, *["M30"] * (not self.called), f"END {name}"]
        return [f"{n} {line}" for n, line in enumerate(lines)]


class Table(LinuxCnc):
    """Any other control, for which the moves are only listed."""

    spare_outputs = ""


class TableLathe(Table):
    lathe = True


DIALECTS = {
    re.sub("lathe$", "-lathe", kind.__name__.lower()): kind
    for kind in (
        *(LinuxCnc, Fanuc, Haas, Siemens, Heidenhain, Grbl, Table),
        *(LinuxCncLathe, FanucLathe, HaasLathe, TableLathe),
    )
}


def choose_dialect(
    name: str, inches: bool, work_offset: str | None, called: bool, number: int | None
) -> LinuxCnc:
    name, work_offset = name.lower(), work_offset and work_offset.upper()
    if name not in DIALECTS:
        raise UsageError(
            f"--dialect should be one of {', '.join(DIALECTS)}. "
            "For any other control, table or table-lathe lists the moves to type in"
        )
    kind = DIALECTS[name]
    if work_offset is not None and work_offset not in (offsets := kind.work_offsets):
        step = f"give one of {offsets[0]} to {offsets[-1]}" if offsets else "leave it out"
        raise UsageError(f"--work-offset is not a work offset for {name}: {step}")
    if number is not None and number not in kind.numbers:
        step = f"give 1 to {kind.numbers[-1]}" if kind.numbers else "its file's name is its name"
        raise UsageError(f"--number is no program number for {name}: {step}")
    return kind(inches, work_offset, called, number, diameter=kind.lathe)
