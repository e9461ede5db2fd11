"""Pools production's rapids, each too short to judge, until they make a stroke together."""

from collections import deque
from dataclasses import replace

import numpy as np

from drivers.block import Track
from edge.config.settings import GateSettings
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.gate.spans import SteadySpan
from models.features.rapid import measure_rapid
from models.physics.bearing import MAX_RPM
from models.stroke import ANGLE_STEP_S, PooledRapids, RapidMeasures

# A pool is judged once it has this many turns. With the least for a move, that bounds its memory.
POOLED_TURNS = 100.0
LEAST_TURNS = 3.5
MOST_RAPIDS = int(POOLED_TURNS / LEAST_TURNS) + 1
# A verdict is about now.
OLDEST_S = 3600.0
# Slower than this share of its top speed, a move says little, and a reversal's knock rings on.
_SLOWEST = 0.25
_KNOCK_S = 0.03
# A position that scatters by more of a turn than this would smear the impacts.
_EXACT_TURNS = 0.004


def rapid_span(
    move: Track, rate_hz: float, lead_mm: float, settings: GateSettings
) -> SteadySpan | None:
    """The fast part of a move, ramps and all, if it is a rapid whose position is exact."""
    size = max(1, round(ANGLE_STEP_S * rate_hz))
    if move.position_mm is None or move.position_error_mm is not None:
        return None
    position = move.position_mm[: len(move.position_mm) // size * size].reshape(-1, size)
    position = position.mean(axis=1)
    sign = np.sign(position[-1] - position[0])
    speeds = sign * np.diff(position) * rate_hz / size
    if not 0 < settings.rapid_mm_min / 60 <= speeds.max() <= MAX_RPM / 60 * lead_mm:
        return None
    [moving] = np.nonzero(speeds > 0.01 * speeds.max())
    [fast] = np.nonzero(speeds > _SLOWEST * speeds.max())
    first, last = max(fast[0], moving[0] + round(_KNOCK_S / ANGLE_STEP_S)), fast[-1]
    turns = sign * (position[last] - position[min(first, last)]) / lead_mm
    if turns < LEAST_TURNS or last - first < 24 or speeds[first:last].min() <= 0:
        return None
    if np.median(np.abs(np.diff(position[first:last], 3))) > 4 * _EXACT_TURNS * lead_mm:
        return None
    start, stop = int(first * size), int(last * size)
    if move.enabled is not None and not move.enabled[start:stop].all():
        return None
    path = ((np.arange(len(position)) + 0.5) * size - 0.5, position)
    rpm = float(turns * 60 * rate_hz / (stop - start))
    return SteadySpan(start, stop, rpm, direction="+" if sign > 0 else "-", path=path)


class RapidPool:
    def __init__(self) -> None:
        self._rapids: deque[tuple[ExtractedStroke, RapidMeasures]] = deque()

    def add(self, rapid: ExtractedStroke) -> list[ExtractedStroke]:
        """The pooled stroke, once there is enough for one."""
        rapids = self._rapids
        rapids.append((rapid, measure_rapid(rapid.stroke)))
        while (
            rapid.clock_s - (oldest := rapids[0][0]).clock_s > OLDEST_S
            or oldest.stroke.raw_rate_hz != rapid.stroke.raw_rate_hz
        ):
            rapids.popleft()
        moves = tuple(each.stroke for each, _ in rapids)
        turns = sum(move.turns for move in moves)
        if turns < POOLED_TURNS:
            return []
        stroke = PooledRapids(
            np.concatenate([move.accel_g for move in moves]),
            np.concatenate([move.raw_g for move in moves]),
            rapid.stroke.raw_rate_hz,
            60 * turns / sum(move.seconds for move in moves),
            moves=moves,
            measures=tuple(measures for _, measures in rapids),
        )
        samples = replace(rapid.move, earlier=tuple(each.move for each, _ in rapids)[:-1])
        rapids.clear()
        return [replace(rapid, stroke=stroke, move=samples)]
