"""The envelope spectrum over its baseline, under marks at the bearing's lines."""

from collections.abc import Iterator

import numpy as np

from edge.messages import StrokeMessage
from edge.report.plots.chart import (
    GREEN,
    INK,
    PART_COLOURS,
    PART_NAMES,
    PURPLE,
    Chart,
    Layer,
    blamed_lines,
    number_scale,
    numbers,
)
from edge.summary import BearingOrders
from models.diagnosis.judgement import Spectrum
from models.stroke import Floats
from models.verdicts import FAULTS

HARMONICS = 3
SIDEBANDS = np.array([-2, -1, 1, 2])
# So that a healthy axis's noise looks as small as it is.
LEAST_HEIGHT = 10.0
# Of a row of marks, as a share of the peaks' height.
_ROW = 0.09


def bearing_lines(orders: BearingOrders) -> dict[str, tuple[float, float | None]]:
    """Each part's order, and how far off its sidebands lie."""
    return {
        "outer": (orders.outer, None),
        # The damage turns through the loaded zone with the shaft, or with the cage.
        "inner": (orders.inner, 1.0),
        "ball": (2 * orders.ball, orders.cage),
        "cage": (orders.cage, None),
    }


def spectrum_height(spectrum: Spectrum) -> float:
    curves = [each for each in (spectrum.now_db, spectrum.baseline_db) if each is not None]
    return max(LEAST_HEIGHT, 10 ** (float(np.nanmax(curves)) / 20))


def spectrum_chart(
    stroke: StrokeMessage, spectrum: Spectrum, orders: BearingOrders | None, top: float = 0
) -> Chart:
    reach, x = float(spectrum.orders[-1]), numbers(spectrum.orders, 3)
    # Not in decibels, which would give half the height to noise.
    now = 10 ** (spectrum.now_db / 20)
    line = {"x": x, "y": numbers(now, 1), "color": INK, "line_width": 1.2}
    layers, top = [Layer("line", line, "this stroke", "×")], max(top, spectrum_height(spectrum))
    if spectrum.baseline_db is not None:
        healthy = 10 ** (spectrum.baseline_db / 20)
        area = {"x": x, "y1": 0, "y2": numbers(healthy, 1), "color": GREEN, "fill_alpha": 0.6}
        layers.append(Layer("varea", area, "baseline", "×"))

    rows = list(_rows(stroke, orders, reach))
    height = top * (1.1 + _ROW * len(rows))
    for number, (label, colour, lines, sidebands, blamed) in enumerate(rows):
        look = {"y": height - (number + 0.5) * _ROW * top, "color": colour}
        marks = {"x": numbers(lines, 3), "marker": "inverted_triangle", "size": 7}
        layers.append(Layer("scatter", look | marks, label))
        if len(sidebands):
            ticks = {"x": numbers(sidebands, 3), "marker": "dash", "size": 6, "angle": np.pi / 2}
            layers.append(Layer("scatter", look | ticks))
        if blamed:
            # As wide as slip moves a line.
            band = {"left": numbers(0.988 * lines - 0.02, 3), "bottom": 0, "top": height}
            band |= {"right": numbers(1.012 * lines + 0.02, 3), "line_color": None}
            layers.insert(0, Layer("quad", band | {"color": colour, "fill_alpha": 0.16}))
    scale = number_scale((0, reach), "knocks a turn")
    return Chart("Knocks by their rate", "times the noise", scale, (0, height), layers, 280, "rate")


def _rows(
    stroke: StrokeMessage, orders: BearingOrders | None, reach: float
) -> Iterator[tuple[str, str, Floats, Floats, bool]]:
    blamed = blamed_lines(stroke) if orders else []
    for part, (order, apart) in (bearing_lines(orders) if orders else {}).items():
        lines = order * np.arange(
            1.0, 1 + (HARMONICS if part == "cage" else min(int(reach / order), 40))
        )
        sidebands = np.add.outer(lines, SIDEBANDS * apart).ravel() if apart else np.empty(0)
        yield (
            f"{PART_NAMES[part]} {order:.2f}",
            PART_COLOURS[part],
            lines,
            sidebands,
            part in blamed,
        )
    found = stroke.evidence.order if stroke.evidence else None
    if found and 0.01 < found < reach and not blamed and stroke.verdict in FAULTS:
        lines = found * np.arange(1.0, 1 + min(int(reach / found), 20))
        yield f"new impacts {found:.2f}", PURPLE, lines, np.empty(0), True
