"""One move as the sensor felt it, then a few turns of it close up, with their scalogram."""

import numpy as np
from numpy.typing import NDArray

from edge.messages import StrokeMessage
from edge.pipeline.results import MoveSamples
from edge.report.plots.chart import (
    INK,
    PART_COLOURS,
    PART_NAMES,
    Chart,
    Layer,
    Span,
    blamed_lines,
    image,
    number_scale,
    numbers,
)
from edge.report.plots.spectrum import bearing_lines
from edge.summary import BearingOrders
from models.stroke import Floats, Samples

CLOSE_UP_TURNS = 4
TRACE_COLUMNS, SCALOGRAM_COLUMNS = 1400, 560
LOWEST_HZ, BANDS = 200.0, 48
# Cycles under the Morlet wavelet: few enough to keep successive impacts apart.
CYCLES = 6.0
RANGE_DB = 22.0
_PALETTE = ["#ffffff", "#a9c4cb", "#56617a", "#11131c"]


def scalogram(accel_g: Samples, rate_hz: float) -> tuple[Floats, Floats]:
    """Frequencies, and the size of a complex Morlet transform at each, by time."""
    centres_hz = np.geomspace(LOWEST_HZ, 0.45 * rate_hz, BANDS)
    # Padded, so that the end does not wrap round to the start.
    size = 1 << (len(accel_g) + round(2 * rate_hz / LOWEST_HZ * CYCLES)).bit_length()
    hz = np.fft.fftfreq(size, 1 / rate_hz)
    spectrum = np.fft.fft(accel_g - accel_g.mean(), size)
    rows = [
        np.abs(np.fft.ifft(spectrum * np.exp(-0.5 * (CYCLES * (hz / centre - 1)) ** 2)))
        for centre in centres_hz
    ]
    return centres_hz, np.array(rows)[:, : len(accel_g)]


def waveform_charts(
    stroke: StrokeMessage, move: MoveSamples, orders: BearingOrders | None
) -> list[Chart]:
    accel_g, rate_hz = np.nan_to_num(move.track.accel_g), move.rate_hz
    first, last, _ = move.gated.indices(len(accel_g))
    turn_s = 60 / (stroke.rpm or 60)
    length = min(last - first, round(min(CLOSE_UP_TURNS * turn_s, 1.0) * rate_hz))
    # Around the hardest knock, which for a pit is the only place with anything to see.
    peak = first + int(np.abs(accel_g[first:last]).argmax())
    start = int(np.clip(peak - length // 2, first, last - length))
    close_s, close_g = (start / rate_hz, (start + length) / rate_hz), accel_g[start:][:length]

    y = _range_g(accel_g)
    layers = [
        _band((first / rate_hz, last / rate_hz), y, "#e3eefa", "judged"),
        _band(close_s, y, "#a8cdf0", "close-up"),
        _trace(accel_g, 0, rate_hz),
    ]
    scale = number_scale((0, len(accel_g) / rate_hz), "s")
    whole = Chart("The whole move", "g", scale, y, layers, 150, "move")

    y, layers = _range_g(close_g), [_trace(close_g, start, rate_hz)]
    if orders and len(blamed := blamed_lines(stroke)) == 1:
        # When the part should strike, counted from the hardest knock.
        order = bearing_lines(orders)[blamed[0]][0]
        count = int(CLOSE_UP_TURNS * order) + 1
        x = numbers(peak / rate_hz + np.arange(-count, count + 1) * turn_s / order, 5)
        marks = {"x": x, "y": 0.93 * y[1], "marker": "inverted_triangle", "size": 6}
        label = f"{PART_NAMES[blamed[0]]} due"
        layers.append(Layer("scatter", marks | {"color": PART_COLOURS[blamed[0]]}, label))
    title = f"Close-up: {length / rate_hz / turn_s:.2g} turns"
    close = Chart(title, "g", number_scale(close_s, "s"), y, layers, 150, "close")
    return [whole, close, _scalogram_chart(close_g, rate_hz, close_s)]


def _scalogram_chart(accel_g: Samples, rate_hz: float, seconds: Span) -> Chart:
    bands_hz, sizes = scalogram(accel_g, rate_hz)
    peaks = np.maximum.reduceat(sizes, _column_starts(len(accel_g), SCALOGRAM_COLUMNS), axis=1)
    sizes_db = 20 * np.log10(np.maximum(peaks / max(peaks.max(), 1e-12), 10 ** (-RANGE_DB / 20)))
    y = float(np.log10(LOWEST_HZ)), float(np.log10(bands_hz[-1]))
    ticks = {float(np.log10(hz)): f"{hz / 1000:g}" for hz in (200, 500, 1e3, 2e3, 5e3, 1e4, 2e4)}
    layer = image(np.round(sizes_db), seconds, y, (-RANGE_DB, 0), _PALETTE, "weak to strong")
    return Chart(
        "Its scalogram", "kHz", number_scale(seconds, "s"), y, [layer], 170, "close", ticks
    )


def _range_g(accel_g: Samples) -> Span:
    top = 1.25 * float(np.abs(accel_g).max()) + 1e-6
    return -top, top


def _band(seconds: Span, y: Span, colour: str, label: str) -> Layer:
    edges = {"left": [seconds[0]], "right": [seconds[1]], "bottom": y[0], "top": y[1]}
    return Layer("quad", edges | {"color": colour, "line_color": None}, label)


def _trace(accel_g: Samples, start: int, rate_hz: float) -> Layer:
    """Through each column's lowest and highest sample, so that no peak is lost."""
    starts = _column_starts(len(accel_g), TRACE_COLUMNS)
    ends = np.stack([np.minimum.reduceat(accel_g, starts), np.maximum.reduceat(accel_g, starts)], 1)
    decimals = 2 - int(np.floor(np.log10(np.abs(accel_g).max() + 1e-6)))
    x, y = np.repeat(start + starts, 2) / rate_hz, ends.ravel()
    line = {"x": numbers(x, 4), "y": numbers(y, decimals), "color": INK, "line_width": 0.8}
    return Layer("line", line, "vibration", "g")


def _column_starts(length: int, columns: int) -> NDArray[np.intp]:
    return np.linspace(0, length, min(columns, length), endpoint=False, dtype=np.intp)
