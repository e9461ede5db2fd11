"""What an axis is tested against, and which strokes are tests."""

import zlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from edge.condition.level import learnt_level_g
from models.diagnosis.known_damage import KnownDamage
from models.physics.cycle import Cycle
from models.stroke import Direction, Travel

if TYPE_CHECKING:
    from models.diagnosis.baseline import Baseline

# Some damage is loaded in one direction only, so each has its own count. `steady` is a recording
# at a stated speed, which has no direction.
Way = Literal["+", "-", "steady", "rapids"]

# The gate trims more from a stroke at a higher override, since its ramps are longer.
_TEST_SHARE = 0.8
# Stands for the travel where neither the baseline nor the cycle gives it.
_LEAST_TRAVEL_MM = 100.0


@dataclass(frozen=True)
class TestSetup:
    __test__ = False  # For pytest.

    # When the baseline was learnt. None with no baseline.
    baseline: str | None = None
    # It changes with the test cycle's moves. Empty with no `cycle` table.
    cycle: str = ""
    # Those that the baseline knows.
    directions: frozenset[Direction] = frozenset()
    travel_mm: float = _LEAST_TRAVEL_MM
    # Of the sensor, and the level at commissioning.
    gain: float = 1.0
    level_g: float | None = None
    damage: tuple[KnownDamage, ...] = ()

    @classmethod
    def of(cls, baseline: "Baseline | None", cycle: Cycle | None, margin_mm: float) -> "TestSetup":
        sounds, profile = (baseline.sounds, baseline.longest_profile) if baseline else ((), None)
        lengths_mm = [profile.travel.length_mm] if profile else []
        lengths_mm += [cycle.stroke_mm - 2 * margin_mm] if cycle else []
        return cls(
            baseline.time if baseline else None,
            f"{zlib.crc32(repr(cycle).encode()):x}" if cycle else "",
            frozenset(sound.direction for sound in sounds if sound.direction),
            min(lengths_mm, default=_LEAST_TRAVEL_MM),
            baseline.gain if baseline else 1.0,
            learnt_level_g(baseline) if baseline else None,
            baseline.damage if baseline else (),
        )

    @property
    def key(self) -> str:
        """Strokes under another key say nothing against what was found under this one."""
        return f"{self.baseline} {self.cycle}"

    def is_test(self, way: Way, travel: Travel | None) -> bool:
        """Whether a stroke could show each kind of damage, wherever on the travel it is."""
        if travel is None:
            return way != "rapids"
        return travel.length_mm + travel.slack_mm >= _TEST_SHARE * self.travel_mm
