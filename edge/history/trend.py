"""A point of a trend: one stroke, or the mean of an hour's like strokes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edge.pipeline.results import JudgedStroke
from models.diagnosis.judgement import Profile
from models.stroke import PROFILE_BIN_MM, Direction
from models.verdicts import Verdict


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
    # NaN in bins that no stroke covered.
    profile: Profile | None


COLUMNS = ", ".join((*TrendPoint._fields[:-1], "first_bin", "profile"))
_EVIDENCE = TrendPoint._fields[5:-3]

Row = Sequence[Any]


def stroke_point(time: float, judged: JudgedStroke) -> TrendPoint:
    judgement = judged.judgement
    return TrendPoint._make(
        (
            *(time, 1, judgement.verdict, judged.stroke.direction, judgement.rpm),
            *(getattr(judgement.evidence, name, None) for name in _EVIDENCE),
            *(judged.figures.growth_db, judgement.location_mm, judgement.profile),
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
    numbers = (None if value is None else float(value) for value in point[4:-1])
    return (*point[:3], point.direction or "", *numbers, first_bin, levels)


def from_row(row: Row) -> TrendPoint:
    profile = None
    if row[-1]:
        levels = np.frombuffer(row[-1], "<f4")
        bins = np.arange(row[-2] + 0.5, row[-2] + len(levels), dtype=np.float32)
        profile = Profile(bins * np.float32(PROFILE_BIN_MM), levels)
    return TrendPoint._make((*row[:3], row[3] or None, *row[4:-2], profile))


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
