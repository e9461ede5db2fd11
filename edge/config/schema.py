"""The tables and keys of the configuration."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, field_validator, model_validator

from drivers.position.settings import TriggerSettings
from drivers.settings import (
    LocalPath,
    NidaqSettings,
    ReplaySettings,
    Settings,
    SourceSettings,
    UsbSettings,
    is_live,
)
from edge.config.cycle import CycleSettings
from edge.config.settings import (
    DebounceSettings,
    GateSettings,
    HistorySettings,
    MetricsSettings,
    MqttSettings,
    NotifySettings,
    sparkplug_name,
)
from edge.errors import UsageError
from models.errors import ModelError
from models.physics.bearing import MAX_RPM, BearingType, Orders
from models.physics.catalogue import find_bearing
from models.physics.components import Mechanics, Motor, guide_order, nut_order

if TYPE_CHECKING:
    from drivers.block import Source

MAX_AXES = 64
# The finest ball screws have this.
MIN_LEAD_MM = 0.5
# A file name holds 255, and feedmon adds to the name.
_MAX_NAME_BYTES = 200


def _safe_name(name: str) -> str:
    """Names become MQTT topic levels and file names."""
    if not re.fullmatch(r"\w[\w. -]{0,63}(?<! )", name) or len(name.encode()) > _MAX_NAME_BYTES:
        raise ValueError(
            f"{name[:70]!r} cannot be part of a topic or file name: use up to 64 letters, digits, "
            "inner spaces, '_', '-' and '.', starting with a letter or digit"
        )
    return name


Name = Annotated[str, AfterValidator(_safe_name)]


class MachineSettings(Settings):
    name: Name
    # Axes of one name on machines of one type are compared.
    type: str | None = Field(default=None, min_length=1, max_length=100)
    state_dir: LocalPath = Field(default=Path("state"), validate_default=True)


class InferenceSettings(Settings):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int = Field(default=1, ge=1, le=256)


class BearingOrders(Settings):
    outer: float
    inner: float
    ball: float


class BearingGeometry(Settings):
    balls: int = Field(ge=3)
    ball_mm: float = Field(gt=0)
    pitch_mm: float = Field(gt=0)
    # No default: leaving out a support bearing's 60 degrees would move every line.
    contact_deg: float = Field(ge=0, lt=90)


def _bearing_form(value: object) -> str:
    if isinstance(value, Settings):
        value = dict(value)
    if not isinstance(value, dict):
        return "<designation>"
    return "<geometry>" if value.keys() & BearingGeometry.model_fields else "<orders>"


Bearing = Annotated[
    Annotated[str, Field(coerce_numbers_to_str=True, strict=False), Tag("<designation>")]
    | Annotated[BearingOrders, Tag("<orders>")]
    | Annotated[BearingGeometry, Tag("<geometry>")],
    Discriminator(_bearing_form),
]


def _known(bearing: Bearing | None) -> Orders | BearingType | None:
    match bearing:
        case str():
            return find_bearing(bearing)
        case BearingOrders():
            return Orders(**bearing.model_dump())
        case BearingGeometry():
            return Orders.from_geometry(**bearing.model_dump())
    return None


class NutSettings(Settings):
    order: float | None = Field(default=None, gt=1, lt=100)
    ball_mm: float | None = Field(default=None, ge=0.3, le=30)
    pitch_mm: float | None = Field(default=None, ge=2, le=250)

    def passes(self, lead_mm: float) -> float:
        """Of its balls, in a turn."""
        return self.order or nut_order(self.ball_mm or 0, self.pitch_mm or 0, lead_mm)

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.order is None) != (self.ball_mm is not None) or (self.ball_mm is None) != (
            self.pitch_mm is None
        ):
            raise ValueError("give either order, or both ball_mm and pitch_mm")
        if not 1 < self.passes(0) < 100:
            raise ValueError("ball_mm and pitch_mm fit no nut: pitch_mm is about the screw's size")
        return self


class GuideSettings(Settings):
    ball_mm: float = Field(ge=0.5, le=30)


class MotorSettings(Settings):
    bearing: Bearing | None = None
    turns: float = Field(default=1.0, ge=0.2, le=10)


class AxisConfig(Settings):
    bearing: Bearing | None = None
    far_bearing: Bearing | None = None
    nut: NutSettings | None = None
    guide: GuideSettings | None = None
    motor: MotorSettings | None = None
    lead_mm: float = Field(ge=MIN_LEAD_MM, le=1000)
    model: LocalPath | None = None
    gate: GateSettings = GateSettings()
    debounce: DebounceSettings = DebounceSettings()
    cycle: CycleSettings | None = None
    source: SourceSettings

    @cached_property
    def mechanics(self) -> Mechanics:
        return Mechanics(
            _known(self.bearing),
            _known(self.far_bearing),
            self.nut.passes(self.lead_mm) if self.nut else None,
            guide_order(self.guide.ball_mm, self.lead_mm) if self.guide else None,
            Motor(_known(self.motor.bearing), self.motor.turns) if self.motor else None,
            self.lead_mm,
        )

    @property
    def orders(self) -> Orders | None:
        return self.mechanics.orders

    @property
    def sensor(self) -> tuple[object, ...] | None:
        """The same for axes that share one."""
        match self.source:
            case UsbSettings():
                return self.source.device.casefold(), self.source.channel
            case NidaqSettings():
                return self.source.server, self.source.channel.lower()
        return None

    @model_validator(mode="after")
    def _strokes_are_possible(self) -> Self:
        match self.source:
            case ReplaySettings(rpm=float(rpm)) if rpm > MAX_RPM:
                raise ValueError(f"source.rpm is over {MAX_RPM:,}: give the screw's speed")
            case NidaqSettings(position=TriggerSettings() as trigger):
                needed_mm = 2 * self.gate.margin_mm + self.gate.min_revolutions * self.lead_mm
                if trigger.stroke_mm <= needed_mm:
                    raise ValueError(
                        f"no stroke could be judged, since that takes over {needed_mm:g} mm: "
                        "raise source.position.stroke_mm, or lower gate.margin_mm"
                    )
        return self

    @model_validator(mode="after")
    def _moves_can_be_found(self) -> Self:
        if is_live(self.source.driver) and not (getattr(self.source, "position", 0) or self.cycle):
            raise ValueError(
                "nothing says when the axis moves: add a cycle table with min_mm and max_mm or "
                "a program, so that the test cycle is heard, or give source.position"
            )
        return self

    @model_validator(mode="after")
    def _bearing_is_known(self) -> Self:
        try:
            _ = self.mechanics
        except ModelError as error:
            raise ValueError(str(error)) from None
        return self


class Config(Settings):
    machine: MachineSettings
    mqtt: MqttSettings = MqttSettings.model_validate({})
    notify: NotifySettings | None = None
    history: HistorySettings = HistorySettings.model_validate({})
    metrics: MetricsSettings = MetricsSettings.model_validate({})
    inference: InferenceSettings = InferenceSettings()
    axes: dict[Name, AxisConfig]

    @field_validator("axes")
    @classmethod
    def _some_axes(cls, axes: dict[str, AxisConfig]) -> dict[str, AxisConfig]:
        if not 1 <= len(axes) <= MAX_AXES:
            raise ValueError(f"give between 1 and {MAX_AXES} tables such as [axes.x]")
        return axes

    @property
    def has_broker(self) -> bool:
        return self.mqtt.is_set

    @model_validator(mode="after")
    def _cycles_can_be_heard(self) -> Self:
        for names in self.sharing():
            cycles = {name: self.axes[name].cycle for name in names}
            letters = {cycle.letter_of(name) for name, cycle in cycles.items() if cycle}
            if len(letters) < len(names) or any(
                getattr(self.axes[name].source, "position", None) for name in names
            ):
                raise ValueError(
                    f"axes {', '.join(names)} have one sensor, so only the test cycle tells them "
                    "apart: give each a cycle table with a letter of its own and no position, "
                    "or give each a channel of its own"
                )
            for cycle in filter(None, cycles.values()):
                cycle.share_sensor()
        for name, axis in self.axes.items():
            try:
                _ = axis.cycle and axis.cycle.for_axis(name)
            except ValueError as error:
                raise ValueError(f"axes.{name}.cycle: {error}") from None
        return self

    @model_validator(mode="after")
    def _tags_differ(self) -> Self:
        if self.mqtt.sparkplug and len(set(map(sparkplug_name, self.axes))) < len(self.axes):
            raise ValueError("Sparkplug writes a dot as _, so two axes have one name: rename one")
        return self

    def sharing(self) -> list[list[str]]:
        """The axes of each sensor that has several."""
        groups: dict[object, list[str]] = {}
        for name, axis in self.axes.items():
            groups.setdefault(axis.sensor or name, []).append(name)
        return [names for names in groups.values() if len(names) > 1]

    def pick_axis(self, name: str | None) -> str:
        """The axis that `--axis` means."""
        if name is None and len(self.axes) == 1:
            return next(iter(self.axes))
        if name is not None and name in self.axes:
            return name
        problem = "has several axes" if name is None else f"has no axis {name!r}"
        raise UsageError(
            f"the configuration {problem}: give --axis with one of {', '.join(self.axes)}"
        )

    def sources(self, axes: Iterable[str] | None = None) -> "list[Source]":
        from drivers.build import build_sources

        return build_sources({name: self.axes[name] for name in axes or self.axes})
