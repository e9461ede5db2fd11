"""The axes that `--travel` and `--device` describe, made from an example that has one."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit

from edge.config.program.moves import read_moves
from edge.errors import UsageError

# Examples with no position signal.
HEARD_EXAMPLES = ("usb", "nidaq")
# A USB device that is one sensor, and one that takes two.
_SENSOR, _INTERFACE, _CHANNELS = "333D", "485B39", 2
_MM = r"\s*([-+]?\d{1,5}(?:\.\d+)?)\s*"


def read_travel(options: Sequence[str]) -> dict[str, dict[str, float]]:
    """The limits by axis, from options such as x=-560:0."""
    travels: dict[str, dict[str, float]] = {}
    for option in options:
        found = re.fullmatch(rf"([\w-]+)={_MM}:{_MM}", option, re.ASCII)
        if not found or found[1] in travels:
            raise UsageError("--travel takes AXIS=MIN:MAX once for each axis, such as x=-560:0")
        min_mm, max_mm = sorted(map(float, found.groups()[1:]))
        travels[found[1]] = {"min_mm": min_mm, "max_mm": max_mm}
    return travels


def axes_of(program: Path, lathe: bool) -> list[str]:
    """Those that it feeds."""
    try:
        moves = read_moves(program, lathe or None)
    except ValueError as error:
        raise UsageError(f"{program}: {error}") from None
    fed = (move for move in moves if move.travel_mm and move.feed_mm_min < math.inf)
    return sorted({letter.lower() for move in fed for letter in move.ends}) or ["x"]


def heard_axes(
    example: str, driver: str, axes: Sequence[str], devices: Sequence[str], one_sensor: bool
) -> tomlkit.TOMLDocument:
    """Axes on one device take its channels in turn, unless it has one sensor."""
    if len(devices) not in ((0, 1) if one_sensor else (0, 1, len(axes))):
        raise UsageError(
            "give --device once for each --travel, in the same order, or once for a device that "
            "all axes share. `feedmon doctor` lists the names"
        )
    head, start, rest = example.partition("[axes.x]")
    tables = ((start + rest).replace("[axes.x", f"[axes.{axis}") for axis in axes)
    document: Any = tomlkit.parse(head + "\n".join(tables))
    used: list[str] = []
    for number, axis in enumerate(axes):
        source = document["axes"][axis]["source"]
        default = source["device"] if driver == "usb" else source["channel"].partition("/")[0]
        device = devices[number % len(devices)] if devices else str(default)
        channel = 0 if one_sensor or _SENSOR in device.upper() else used.count(device)
        if channel >= _CHANNELS and _INTERFACE in device.upper():
            raise UsageError(f"a {_INTERFACE} has two channels: give --one-sensor, or more devices")
        if driver == "usb":
            source["device"], source["channel"] = device, channel + 1
        else:
            source["channel"] = f"{device}/ai{channel}"
        used.append(device)
    assert isinstance(document, tomlkit.TOMLDocument)
    return document
