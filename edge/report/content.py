"""What a page shows of an axis: its summary and, where the history is at hand, more strokes."""

import math
from dataclasses import dataclass, field

from edge.condition.clocks import Clock
from edge.condition.summary import Condition
from edge.history.latest import KeptStroke
from edge.history.opened import example_of, kept_of
from edge.summary import SummaryMessage
from models.diagnosis.judgement import Profile

BEARING_PARTS = ("outer", "inner", "ball", "cage")
# Of the map of the travel.
MAP_COLUMNS = 365


@dataclass(frozen=True)
class AxisReport:
    """Times are on the report's clock."""

    name: str
    # None if nothing is known of it.
    summary: SummaryMessage | None
    condition: Condition
    # In place of the summary's. The newest last.
    kept: list[KeptStroke] = field(default_factory=list)
    profiles: list[tuple[float, Profile]] = field(default_factory=list)
    drawn_from: float = -math.inf

    @property
    def reference(self) -> str:
        """What 0 dB is."""
        return "baseline" if self.summary and self.summary.commissioned else "a healthy bearing"

    @property
    def repaired_at(self) -> float:
        return self.summary.repaired_at if self.summary else -math.inf

    @property
    def strokes(self) -> list[KeptStroke]:
        return self.kept or list(map(kept_of, self.summary.strokes if self.summary else ()))

    def example(self, strokes: list[KeptStroke]) -> KeptStroke | None:
        """The one to open first."""
        current = [each for each in strokes if each.time > self.repaired_at]
        return example_of(current or strokes, next(iter(self.condition.findings), None))


@dataclass(frozen=True)
class Report:
    machine: str
    clock: Clock
    axes: list[AxisReport]
