"""A chart as data. charts.js has Bokeh draw it, so glyphs and styles go by Bokeh's names."""

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edge.messages import Damage, StrokeMessage
from models.stroke import Floats
from models.verdicts import PARTS

INK, MUTED, GREEN, RED, PURPLE = "#1c2530", "#8a94a1", "#2fa568", "#c5372c", "#6b4fa0"
# Told apart by the colour-blind too.
PART_COLOURS = {"outer": "#d55e00", "inner": "#0072b2", "ball": "#009e73", "cage": "#b9679a"}
COMPONENT_COLOURS = {
    "bearing": "#d55e00",
    "far_bearing": "#e69f00",
    "nut": "#0072b2",
    "screw": "#009e73",
    "guide": "#b9679a",
    "coupling": "#56b4e9",
    "motor": "#5d3a9b",
    "belt": "#8c6d31",
    "cover": "#555555",
}
PART_NAMES = {"outer": "outer race", "inner": "inner race", "ball": "ball", "cage": "cage"}

Span = tuple[float, float]


@dataclass(frozen=True)
class Layer:
    glyph: str
    # Lists are columns, and the rest are the same for the whole layer.
    values: dict[str, Any]
    # In the legend, if it is to be there.
    label: str = ""
    # Of the value that the legend shows under the pointer. None: it shows none.
    unit: str | None = None

    @property
    def colours(self) -> list[str]:
        colours: list[str] = self.values.get("palette") or [self.values["color"]]
        return colours


@dataclass(frozen=True)
class Chart:
    title: str
    # What the upright scale measures.
    measure: str
    # `range`, and `kind`: "time", "stroke", or "number" with its `unit`.
    x: dict[str, Any]
    y_range: Span
    layers: Sequence[Layer]
    height: int = 220
    # Charts of one figure with the same group zoom together.
    group: str = ""
    # None: the usual numbers.
    y_ticks: dict[float, str] | None = None
    y_unit: str = ""
    # Ranges of x to offer, by name.
    zooms: dict[str, Span] = field(default_factory=dict)

    @property
    def packed(self) -> str:
        """Compressed, which makes a year's page a third of the size."""
        ticks = None if self.y_ticks is None else list(self.y_ticks.items())
        chart = vars(self) | {"layers": [vars(layer) for layer in self.layers], "y_ticks": ticks}
        text = json.dumps(chart, separators=(",", ":"), allow_nan=False)
        return base64.b64encode(zlib.compress(text.encode())).decode()


def blamed_lines(told: Damage | StrokeMessage) -> list[str]:
    """Of the fixed bearing, the only one whose lines are drawn."""
    named = [told.component] if told.component else told.candidates
    if told.verdict not in PARTS or (named and "bearing" not in named):
        return []
    if told.verdict != "compound":
        return [told.verdict.removesuffix("_race")]
    # A stroke does not say which two.
    parts = ("outer", "inner", "ball")
    return sorted(parts, key=lambda part: -(getattr(told.evidence, f"{part}_db", None) or 0))[:2]


def numbers(values: ArrayLike, decimals: int) -> list[float | None]:
    """None breaks a line."""
    exact = np.asarray(values, float)
    rounded: list[float | None] = np.round(exact, decimals).tolist()
    for at in np.flatnonzero(~np.isfinite(exact)).tolist():
        rounded[at] = None
    return rounded


def number_scale(span: Span, unit: str) -> dict[str, Any]:
    return {"kind": "number", "range": [float(end) for end in span], "unit": unit}


def rule(span: Span, level: float, colour: str, label: str = "") -> Layer:
    line = {"x": list(span), "y": [level, level], "color": colour}
    return Layer("line", line | {"line_dash": "dashed" if label else "solid"}, label)


def decibel_range(layers: Sequence[Layer], least_db: float = 20) -> Span:
    """A least range keeps a healthy axis's scatter looking as small as it is."""
    levels = [level for layer in layers for level in layer.values["y"] if level is not None]
    low, high = min([-3, *levels]), max([least_db, *levels])
    return low - 0.04 * (high - low), high + 0.08 * (high - low)


def image(levels: Floats, x: Span, y: Span, span: Span, palette: list[str], label: str) -> Layer:
    """Rows go upwards. `span` is the levels, in dB, of the palette's two ends."""
    place = {"x": x[0], "y": y[0], "dw": x[1] - x[0], "dh": y[1] - y[0]}
    cells = {"cells": numbers(np.round(levels * 2).ravel() / 2, 1), "shape": levels.shape}
    colours = {"palette": palette, "low": span[0], "high": span[1]}
    return Layer("image", {k: float(v) for k, v in place.items()} | cells | colours, label, "dB")
