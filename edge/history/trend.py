"""A point of a trend: one stroke, or the mean of an hour's like strokes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edge.pipeline.results import JudgedStroke
from models.diagnosis.judgement import Profile
from models.stroke import PROFILE_BIN_MM, Direction
from models.verdicts import COMPONENTS, Verdict


class TrendPoint(NamedTuple):
    """Like strokes share a verdict, a direction and a speed band, so an hour may have several."""

    time: float  # Unix seconds
    strokes: int
    verdict: Verdict
    direction: Direction | None
    rpm: float
    rms_g: float | None
    rms_db: float | None
    peak_g: float | None
    peak_db: float | None
    kurtosis: float | None
    kurtosis_db: float | None
    outer_db: float | None
    inner_db: float | None
    ball_db: float | None
    cage_db: float | None
    growth_db: float | None
    location_mm: float | None
    level_g: float | None
    # In the order of COMPONENTS.
    components_db: tuple[float | None, ...] | None
    # NaN in bins that no stroke covered.
    profile: Profile | None


_OF_COMPONENTS = tuple(f"{name}_db" for name in COMPONENTS)
_EVIDENCE = TrendPoint._fields[5:-5]
# Columns of numbers that a file may lack, since a later release added them.
ADDED_COLUMNS = ("level_g", *_OF_COMPONENTS)
COLUMNS = ", ".join((*TrendPoint._fields[:-3], *ADDED_COLUMNS, "first_bin", "profile"))
# Those that are drawn over time.
MEASURES = ("growth_db", "rms_db", "outer_db", "inner_db", "ball_db", "cage_db", *ADDED_COLUMNS)

Row = Sequence[Any]


def stroke_point(time: float, judged: JudgedStroke) -> TrendPoint:
    judgement = judged.judgement
    return TrendPoint._make(
        (
            *(time, 1, judgement.verdict, judged.stroke.direction, judgement.rpm),
            *(getattr(judgement.evidence, name, None) for name in _EVIDENCE),
            *(judged.figures.growth_db, judgement.location_mm, judged.figures.level_g),
            tuple(getattr(judgement.evidence, name, None) for name in _OF_COMPONENTS),
            judgement.profile,
        )
    )


def to_row(point: TrendPoint) -> Row:
    first_bin, levels = None, None
    if point.profile is not None and len(point.profile.centres_mm):
        bins = np.floor(point.profile.centres_mm / PROFILE_BIN_MM).astype(int)
        first_bin = int(bins.min())
        dense = np.full(bins.max() - first_bin + 1, np.nan, "<f4")
        dense[bins - first_bin] = point.profile.level_db
        levels = dense.tobytes()
    components_db = point.components_db or (None,) * len(COMPONENTS)
    numbers = (None if value is None else float(value) for value in (*point[4:-2], *components_db))
    return (*point[:3], point.direction or "", *numbers, first_bin, levels)


def profile_of(first_bin: int, levels: bytes) -> Profile:
    level_db = np.frombuffer(levels, "<f4")
    bins = np.arange(first_bin + 0.5, first_bin + len(level_db), dtype=np.float32)
    return Profile(bins * np.float32(PROFILE_BIN_MM), level_db)


def from_row(row: Row) -> TrendPoint:
    profile = profile_of(*row[-2:]) if row[-1] else None
    first = -2 - len(COMPONENTS)
    components_db = row[first:-2] if any(db is not None for db in row[first:-2]) else None
    return TrendPoint._make((*row[:3], row[3] or None, *row[4:first], components_db, profile))


def merge(hour: Row, stroke: Row) -> Row:
    """Take one more stroke into an hour's running means."""
    count: int = hour[1] + 1

    def mean(old: float | None, new: float | None) -> float | None:
        if old is None or new is None:
            return new if old is None else old
        return old + (new - old) / count

    means = map(mean, hour[4:-2], stroke[4:-2])
    return (mean(hour[0], stroke[0]), count, *hour[2:4], *means, *_profile(hour, stroke, count))


def _profile(hour: Row, stroke: Row, count: int) -> Row:
    if not (hour[-1] and stroke[-1]):
        return hour[-2:] if hour[-1] else stroke[-2:]
    parts = [(row[-2], np.frombuffer(row[-1], "<f4")) for row in (hour, stroke)]
    first = min(start for start, _ in parts)
    both = np.full((2, max(start + len(levels) for start, levels in parts) - first), np.nan, "<f4")
    for line, (start, levels) in zip(both, parts, strict=True):
        line[start - first :][: len(levels)] = levels
    old, new = np.where(np.isnan(both), both[::-1], both)
    return first, (old + (new - old) / count).astype("<f4").tobytes()
