"""The M-codes that set and clear an enable or trigger line. A wrong one can drop a tool."""

import re
from typing import NamedTuple

from edge.errors import UsageError
from edge.setup.cycle.dialects import LinuxCnc

# On most controls they start the spindle, change the tool, stop the program or leave it.
_NEVER = {0, 1, 2, 3, 4, 6, 13, 14, 19, 30, 60, 97, 98, 99}


class Signal(NamedTuple):
    on: str
    off: str


def choose_signal(on: str | None, off: str | None, spare: bool, dialect: LinuxCnc) -> Signal | None:
    """`spare`: the user vouches that they drive nothing else."""
    if not (on or off):
        return None
    codes = [(code or "").upper() for code in (on, off)]
    parts = [re.fullmatch(r"M(\d{1,4}) ?([PQ]\d{1,4})?", code, re.ASCII) for code in codes]
    if not all(parts):
        raise UsageError("give both --signal-on and --signal-off, as M-codes such as 'M64 P0'")
    for found in filter(None, parts):
        code, number = found[0], int(found[1])
        if number in _NEVER or number in dialect.acting_codes:
            raise UsageError(
                f"{code} acts on the spindle, the tool, the chuck or the program: "
                "give M-codes that only set and clear an output"
            )
        if not (spare or re.fullmatch(dialect.spare_outputs, f"M{number}{found[2] or ''}")):
            raise UsageError(
                f"{code} is not known to be a spare output on this control, and could move "
                "something: look it up in the machine's manual, and then give --signal-is-spare, "
                "or signal_is_spare = true in the cycle table"
            )
    return Signal(*codes)
