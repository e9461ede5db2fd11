"""From the options of `init` to its files. A configuration keeps the comments of its example."""

import getpass
import os
import shlex
import socket
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from edge.config import Config
from edge.config.loading import parse_config, parse_tables, read_text
from edge.errors import UsageError
from edge.setup.init.axes import HEARD_EXAMPLES, axes_of, heard_axes, read_travel
from edge.setup.init.install import find_user, obstacles, place, prepare_state
from edge.setup.init.unit import SYSTEM_STATE, write_unit
from edge.setup.init.usable import check_usable

EXAMPLES = files("edge") / "templates" / "config"


def example_names() -> list[str]:
    return sorted(each.name.removesuffix(".toml") for each in EXAMPLES.iterdir())


def starting_point(
    source: str, axes: Sequence[str], devices: Sequence[str], one_sensor: bool
) -> tomlkit.TOMLDocument:
    """An example by its name, or the user's own file."""
    if (devices or one_sensor) and source not in HEARD_EXAMPLES:
        raise UsageError("--device and --one-sensor are for --from usb or nidaq: use --set here")
    if source in example_names():
        text = (EXAMPLES / f"{source}.toml").read_text(encoding="utf-8")
        if source in HEARD_EXAMPLES:
            return heard_axes(text, source, axes or ["x"], devices, one_sensor)
        return tomlkit.parse(text)
    path = Path(source)
    if not path.is_file():
        raise UsageError(
            f"--from {source} is neither a file nor an example: "
            f"choose one of {', '.join(example_names())}"
        )
    text = read_text(path)
    parse_tables(text, path)  # For its error message.
    return tomlkit.parse(text)


def assign(document: tomlkit.TOMLDocument, keys: Sequence[str], value: object) -> None:
    table: Any = document
    for key in keys[:-1]:
        table = table.setdefault(key, {})
        if not isinstance(table, dict):
            raise UsageError(f"cannot set {'.'.join(keys)}, since {key} is no table: check --set")
    table[keys[-1]] = value


def read_assignment(text: str) -> tuple[list[str], object]:
    """KEY=VALUE. A value that is not TOML is text, so a shell needs no second pair of quotes."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise UsageError("--set takes KEY=VALUE, such as axes.x.source.channel=cDAQ1Mod1/ai2")
    try:
        return key.split("."), tomlkit.value(value)
    except TOMLKitError:
        return key.split("."), value


@dataclass(frozen=True)
class Wishes:
    source: str
    name: str | None
    broker: str | None
    bearing: str | None
    lead_mm: float | None
    travels: Sequence[str]
    program: Path | None
    lathe: bool
    one_sensor: bool
    devices: Sequence[str]
    state_dir: Path | None
    assignments: Sequence[str]
    user: str | None


def initialise(folder: Path, wishes: Wishes, force: bool) -> Iterator[str]:
    """Yields what to tell the user."""
    folder = folder.resolve()
    if folder.suffix == ".toml" or folder.is_file():
        raise UsageError(f"{folder} is no folder: name the folder to hold feedmon.toml")
    config_path, unit_path = folder / "feedmon.toml", folder / "feedmon.service"
    user = wishes.user or ("feedmon" if os.geteuid() == 0 else getpass.getuser())
    account = find_user(user)
    text = _configuration(config_path, wishes)
    config = parse_config(text, config_path)
    check_usable(config)
    contents = {config_path: text, unit_path: write_unit(config, config_path, user)}
    # Whatever the caller's umask, the service has to enter the folders that are made here.
    umask = os.umask(0o022)
    try:
        yield from place(contents, force)
        prepare_state(config.machine.state_dir, account)
    finally:
        os.umask(umask)
    yield from obstacles(config, config_path, user)
    if unnamed := [name for name, axis in config.axes.items() if axis.bearing is None]:
        yield f"No race can be named on {', '.join(unnamed)} until its bearing is set."
    for names in config.sharing():
        yield f"Axes {', '.join(names)} share one sensor, so a fault far from it is found later."
    yield from _next_steps(config, wishes, config_path, unit_path)


def _next_steps(config: Config, wishes: Wishes, config_path: Path, unit: Path) -> Iterator[str]:
    option = f"--config {shlex.quote(str(config_path))}"
    if wishes.source not in HEARD_EXAMPLES:
        yield "\nNext, check the file's lead, channels and position against the machine. Then:"
    elif wishes.program:
        yield "\nNext, commission while that program runs:"
    elif wishes.travels:
        yield "\nNext, write the test program for your control, and commission while it runs:"
    else:
        yield (
            "\nThe lead and the travel limits are the example's, not your machine's. "
            "Correct them in the file, or give --lead-mm and --travel. Then:"
        )
    if any(axis.cycle and not axis.cycle.program for axis in config.axes.values()):
        yield f"  feedmon cycle {option} --dialect linuxcnc{'-lathe' * wishes.lathe} > feedmon.nc"
    yield f"  feedmon commission {option}"
    yield f"  sudo systemctl enable --now {shlex.quote(str(unit))}"
    yield f"`feedmon doctor {option}` checks the installation at any time."


def _configuration(path: Path, wishes: Wishes) -> str:
    travels = read_travel(wishes.travels)
    names = list(travels) or (axes_of(wishes.program, wishes.lathe) if wishes.program else [])
    document = starting_point(wishes.source, names, wishes.devices, wishes.one_sensor)
    name, state_dir = wishes.name, wishes.state_dir
    if wishes.source in example_names():
        if (wishes.bearing or names) and not wishes.lead_mm:
            # The example's lead would move every line, and could get the wrong part named.
            option = "--bearing" if wishes.bearing else "--travel" if travels else "--program"
            raise UsageError(f"{option} needs the screw's lead as well: give --lead-mm")
        state_dir = state_dir or (SYSTEM_STATE if path.is_relative_to("/etc") else None)
    # Many PCs start from one file, and must not share its name.
    if Path(wishes.source).resolve() != path:
        name = name or socket.gethostname().partition(".")[0]
    changes: list[tuple[Sequence[str], object]] = [
        (("machine", "name"), name),
        (("machine", "state_dir"), state_dir and str(state_dir.resolve())),
        (("mqtt", "url"), wishes.broker),
    ]
    axes = document.get("axes")
    for axis in axes if isinstance(axes, dict) else ():
        changes.append((("axes", axis, "bearing"), wishes.bearing))
        changes.append((("axes", axis, "lead_mm"), wishes.lead_mm))
    for axis in names:
        if not isinstance(axes, dict) or axis not in axes:
            raise UsageError(f"{wishes.source} has no axis {axis}: check --travel")
        table: dict[str, object] = {**travels.get(axis, {})}
        if wishes.program:
            assign(document, ("axes", axis, "cycle"), {"program": str(wishes.program.resolve())})
        if wishes.lathe and (wishes.program or axis.upper() == "X"):
            table["diameter"] = True
        changes += [(("axes", axis, "cycle", key), value) for key, value in table.items()]
    if wishes.lathe and not any(keys[-1] == "diameter" for keys, _ in changes):
        raise UsageError("--lathe needs --travel x=MIN:MAX, as diameters, or --program")
    for keys, value in (*changes, *map(read_assignment, wishes.assignments)):
        if value is not None:
            assign(document, keys, value)
    return document.as_string()
