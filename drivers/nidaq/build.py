"""Axes sorted into tasks, and their position links shared where they name one port."""

from collections.abc import Mapping
from itertools import product

from drivers.errors import InputError
from drivers.nidaq.settings import NidaqSettings, module_of
from drivers.nidaq.source import ControllerInput, NidaqSource
from drivers.position.mtconnect import Agent
from drivers.position.ports import GrblPort, PlainPort, Port
from drivers.position.settings import (
    ControllerEnable,
    EncoderSettings,
    GrblSettings,
    MtconnectSettings,
    SerialSettings,
)

# The A and B pins that NI gives each counter of a module such as the 9401.
_MODULE_PINS = {"ctr0": (0, 2), "ctr1": (4, 6), "ctr2": (3, 0)}


def connect_controllers(axes: Mapping[str, NidaqSettings]) -> dict[str, ControllerInput]:
    """For the axes whose position comes from a controller. Nothing is opened yet."""
    controllers: dict[str, ControllerInput] = {}
    ports: dict[str, Port] = {}
    for axis, settings in axes.items():
        position = settings.position
        enable = settings.enable if isinstance(settings.enable, ControllerEnable) else None
        if isinstance(position, MtconnectSettings):
            agent = Agent(axis, position, enable)
            controllers[axis] = ControllerInput(agent, agent.buffer)
        elif isinstance(position, SerialSettings | GrblSettings):
            kind = GrblPort if isinstance(position, GrblSettings) else PlainPort
            port = ports.setdefault(position.port, kind(position.port, position.baud))
            if not isinstance(port, kind) or port.baud != position.baud:
                raise InputError(
                    f"axis {axis} shares {position.port} with another axis; "
                    "give them the same position kind and baud"
                )
            controllers[axis] = ControllerInput(port, port.tap(position, enable))
    return controllers


def _check_task(axes: Mapping[str, NidaqSettings]) -> None:
    if len({settings.rate_hz for settings in axes.values()}) > 1:
        raise InputError(
            f"axes {', '.join(axes)} share a DAQ task and so a clock; give them the same rate_hz"
        )
    sensors: dict[str, NidaqSettings] = {}
    lines = {line.lower() for settings in axes.values() for line in settings.lines}
    for axis, settings in axes.items():
        channel = settings.channel.lower()
        if sensors.setdefault(channel, settings) != settings or channel in lines:
            raise InputError(
                f"axis {axis}: {settings.channel} is used twice; give each sensor and each line "
                "a channel of its own, and axes that share a sensor the same source table"
            )


def _check_terminals(axes: Mapping[str, NidaqSettings]) -> None:
    """Two counters on one terminal would give one axis half of another's encoder."""
    owners: dict[tuple[str | None, str], tuple[str, str]] = {}
    for axis, settings in axes.items():
        if not isinstance(encoder := settings.position, EncoderSettings):
            continue
        module, _, counter = encoder.counter.lower().partition("/")
        pins = _MODULE_PINS.get(counter, ()) if "mod" in module else ()
        usual = [f"{module}/pfi{pin}" for pin in pins] or ["", ""]
        for given, own in zip((encoder.a_terminal, encoder.b_terminal), usual, strict=True):
            terminal = (given or own).lower().lstrip("/")
            other, theirs = owners.setdefault((settings.server, terminal), (axis, counter))
            if terminal and theirs != counter:
                raise InputError(
                    f"the encoders of axes {other} and {axis} both use {terminal}; move one to "
                    "free pins, and set a_terminal and b_terminal in its position table"
                )


def _share_a_task(a: NidaqSettings, b: NidaqSettings) -> bool:
    if a.server != b.server:
        return False
    if (a.task or module_of(a.channel)).lower() == (b.task or module_of(b.channel)).lower():
        return True
    # An NI 9401's tasks must all be reserved before one starts, so they start and stop together.
    pairs = product(a.inputs[1:], b.inputs[1:])
    beside = any(one != other and module_of(one) == module_of(other) for one, other in pairs)
    return beside and not (a.task or b.task) and a.rate_hz == b.rate_hz


def nidaq_sources(axes: Mapping[str, NidaqSettings]) -> list[NidaqSource]:
    _check_terminals(axes)
    groups: list[set[str]] = []
    for axis, settings in axes.items():
        joined = [g for g in groups if any(_share_a_task(settings, axes[other]) for other in g)]
        groups = [group for group in groups if group not in joined] + [{axis}.union(*joined)]
    tasks = [{axis: axes[axis] for axis in axes if axis in group} for group in groups]
    for task in tasks:
        _check_task(task)
    controllers = connect_controllers(axes)
    return [NidaqSource(task, controllers) for task in tasks]
