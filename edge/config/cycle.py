"""An axis's `cycle` table: the limits for feedmon's own test cycle, or the shop's program."""

from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from drivers.settings import LocalPath, Settings
from edge.config.program.moves import Move, read_moves
from edge.config.program.steps import shop_cycle
from models.physics.cycle import CLEARANCE_MM, MAX_LEG_S, Cycle, Letter


class CycleSettings(Settings):
    # In machine coordinates, as the control shows them. With a program, only `doctor` uses them.
    min_mm: float | None = Field(default=None, gt=-1e5, lt=1e5)
    max_mm: float | None = Field(default=None, gt=-1e5, lt=1e5)
    feed_mm_min: float = Field(default=Cycle.feed_mm_min, ge=60, le=120_000)
    program: LocalPath | None = None
    # The axis in G-code, where its name does not say.
    letter: Letter | None = None
    # Given for a lathe: whether its X is programmed as a diameter.
    diameter: bool | None = None
    # M-codes that set and clear an enable or trigger line around each stroke.
    signal_on: str | None = None
    signal_off: str | None = None
    signal_is_spare: bool = False
    _shared: bool = False

    @model_validator(mode="after")
    def _has_moves(self) -> Self:
        if (self.min_mm is None) != (self.max_mm is None) or not (self.program or self.limits_mm):
            raise ValueError("give min_mm and max_mm, the limits of free travel, or give program")
        low_mm, high_mm = self.limits_mm or (0, 1e5)
        if high_mm - low_mm <= 4 * CLEARANCE_MM:
            raise ValueError("min_mm must be below max_mm: give the axis's limits of free travel")
        if self.program and (own := self.model_fields_set & {"feed_mm_min", "signal_on"}):
            raise ValueError(f"{min(own)} is for feedmon's own cycle: remove it, or remove program")
        return self

    @property
    def limits_mm(self) -> tuple[float, float] | None:
        return None if self.min_mm is None or self.max_mm is None else (self.min_mm, self.max_mm)

    @cached_property
    def moves(self) -> list[Move]:
        """Of its program."""
        return read_moves(self.program, self.diameter) if self.program else []

    def share_sensor(self) -> None:
        """Other axes have this one's sensor too."""
        self._shared = True

    def letter_of(self, name: str) -> Letter:
        """An axis with no letter is listened to as X, though no program is written for it."""
        letters: dict[str, Letter] = {"Y": "Y", "Z": "Z"}
        return self.letter or letters.get(name.upper(), "X")

    def slide_mm(self, name: str, shown_mm: float) -> float:
        return shown_mm / 2 if self.diameter and self.letter_of(name) == "X" else shown_mm

    def for_axis(self, name: str) -> Cycle:
        letter = self.letter_of(name)
        if self.program:
            if letter != (self.letter or name.upper()):
                raise ValueError("the axis's name is not X, Y or Z: set letter")
            try:
                return shop_cycle(self.moves, letter, self._shared)
            except ValueError as error:
                raise ValueError(f"{self.program}: {error}") from None
        assert self.limits_mm
        min_mm, max_mm = (self.slide_mm(name, mm) for mm in self.limits_mm)
        if 60 * (max_mm - min_mm) / self.feed_mm_min > MAX_LEG_S:
            raise ValueError(f"one stroke would take over {MAX_LEG_S:g} s: raise feed_mm_min")
        return Cycle(letter, min_mm, max_mm, self.feed_mm_min)
