"""An axis beside those of its name on other machines of its type. It needs no history."""

from collections.abc import Sequence
from statistics import median

from edge.condition.level import over_db
from edge.messages import Sisters

# With fewer, it cannot be told who is the odd one.
_FEWEST = 3
# Twice the vibration. Mountings and temperatures alone differ by a few dB.
_STANDS_OUT_DB = 6.0


def compare(level_g: float | None, others_g: Sequence[float]) -> Sisters | None:
    if not (level_g and others_g):
        return None
    median_g = median(others_g)
    above_db = over_db(level_g, median_g)
    return Sisters(
        count=len(others_g),
        median_g=float(f"{median_g:.4g}"),
        above_db=round(above_db, 1),
        stands_out=len(others_g) >= _FEWEST and above_db >= _STANDS_OUT_DB,
    )
