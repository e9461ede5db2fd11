"""Vibration along the travel: a map of it over time, and one stroke's profile."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edge.condition.words import place_of, stretch_mm
from edge.report.content import MAP_COLUMNS
from edge.report.plots.chart import (
    GREEN,
    INK,
    PURPLE,
    Chart,
    Layer,
    decibel_range,
    image,
    number_scale,
    numbers,
    rule,
)
from edge.report.plots.time_axis import TimeAxis
from edge.summary import SummaryMessage
from models.diagnosis.judgement import Profile
from models.stroke import PROFILE_BIN_MM, Floats

# The colours span at least this, so that a healthy axis's scatter looks as small as it is.
LEAST_RANGE_DB = 12.0
MOST_ROWS = 200
_PALETTE = ["#fff7ec", "#fdd49e", "#fc8d59", "#d7301f", "#7f0000"]


def travel_map(
    summary: SummaryMessage, profiles: Sequence[tuple[float, Profile]], time_axis: TimeAxis
) -> Chart | None:
    if not profiles:
        return None
    shares = (np.array([time for time, _ in profiles]) - time_axis.start) / time_axis.span
    columns = (shares * MAP_COLUMNS).astype(np.intp).clip(0, MAP_COLUMNS - 1)
    columns = np.repeat(columns, [len(profile.level_db) for _, profile in profiles])
    levels = np.concatenate([profile.level_db for _, profile in profiles]).astype(float)
    centres_mm = np.concatenate([profile.centres_mm for _, profile in profiles])
    row_mm = float(PROFILE_BIN_MM * (1 + np.ptp(centres_mm) // (MOST_ROWS * PROFILE_BIN_MM)))
    rows = np.floor(centres_mm / row_mm).astype(np.intp)
    travel_mm = int(rows.min()) * row_mm, int(rows.max() + 1) * row_mm
    # The worst in each cell, since a fault may show in one direction only.
    cells = np.full((np.ptp(rows) + 1, MAP_COLUMNS), np.nan)
    np.fmax.at(cells, (rows - rows.min(), columns), levels)
    map_db = _widened(cells, np.unique(columns))

    top = max(LEAST_RANGE_DB, round(float(np.nanmax(map_db, initial=0))))
    across = time_axis.x(time_axis.start), time_axis.x(time_axis.end)
    label = f"0 to {top:.0f} dB over {_reference(summary)}"
    layers = [image(map_db, across, travel_mm, (0, top), _PALETTE, label)]
    repairs = [each.ack.time.timestamp() for each in summary.repairs]
    layers += time_axis.uprights(repairs, travel_mm, PURPLE, "repair")
    for finding in summary.findings:
        if span_mm := finding.span_mm:
            ends_mm = stretch_mm(finding) or [sum(span_mm) / 2]
            line: dict[str, object] = {
                "x": [*across, None] * len(ends_mm),
                "color": INK,
                "line_dash": "dashed",
            }
            line["y"] = [y for mm in ends_mm for y in (mm, mm, None)]
            layers.append(Layer("line", line, place_of(finding)))
    title, scale = "Along the travel, over time", time_axis.scale
    return Chart(title, "position, mm", scale, travel_mm, layers, 250, "map", y_unit="mm")


def profile_chart(summary: SummaryMessage, profile: Profile) -> Chart:
    half_mm = PROFILE_BIN_MM / 2
    across = float(profile.centres_mm.min()) - half_mm, float(profile.centres_mm.max()) + half_mm
    line = {"x": numbers(profile.centres_mm, 1), "y": numbers(profile.level_db, 1), "color": INK}
    layers = [
        Layer("line", line | {"line_width": 1.4}, "this stroke", "dB"),
        rule(across, 0, GREEN, _reference(summary)),
    ]
    scale, y = number_scale(across, "mm"), decibel_range(layers, LEAST_RANGE_DB)
    for finding in summary.findings:
        if span_mm := finding.span_mm:
            band: dict[str, object] = {
                "left": [span_mm[0] - half_mm],
                "right": [span_mm[1] + half_mm],
                "bottom": y[0],
            }
            band |= {"top": y[1], "color": "#fbdcd7", "line_color": None}
            layers.insert(0, Layer("quad", band, f"found {place_of(finding)}"))
    return Chart(
        "Along the travel", f"dB over {_reference(summary)}", scale, y, layers, 150, "travel"
    )


def _reference(summary: SummaryMessage) -> str:
    return "baseline" if summary.commissioned else "the stroke's median"


def _widened(cells: Floats, filled: NDArray[np.intp]) -> Floats:
    """Each column to its neighbours, or a daily cycle would be a hairline."""
    distances = np.abs(np.arange(MAP_COLUMNS)[:, None] - filled)
    usual = np.median(np.diff(filled)) if len(filled) > 1 else MAP_COLUMNS
    widened = cells[:, filled[distances.argmin(axis=1)]]
    return np.where(distances.min(axis=1) <= usual, widened, np.nan)
