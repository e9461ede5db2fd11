"""A program's moves as one axis hears them."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from edge.config.program.moves import Move
from models.physics.cycle import MAX_LEG_S, Letter, ShopCycle, Step

# A briefer move has no start and stop that can be told apart.
_LEAST_S = 0.4
# What a move is taken to be at most, where its length is not known, and a rapid's lowest feed.
_UNKNOWN_MM, _SLOWEST_RAPID_MM_MIN = 1000.0, 4000.0
# The cosine of a corner that a control takes without slowing much.
_STRAIGHT_ON = 0.5


def shop_cycle(moves: Sequence[Move], letter: Letter, shared: bool) -> ShopCycle:
    """`shared`: other axes have the same sensor, so a move with them is not this axis's alone."""
    moves = _joined(moves)
    runs_on = [False, *(_cosine(*pair) > _STRAIGHT_ON for pair in pairwise(moves)), False]
    timed = [
        _LEAST_S <= _seconds(move) <= MAX_LEG_S and not (runs_on[n] or runs_on[n + 1])
        for n, move in enumerate(moves)
    ]
    # Places are in the coordinates that most of the legs are in.
    frames = Counter(
        move.ends[letter].frame
        for move, clear in zip(moves, timed, strict=True)
        if clear and letter in move.ends
    )
    frame = max(frames, key=frames.__getitem__, default=None)
    placed = (e[letter] for move in moves for e in (move.starts, move.ends) if letter in e)
    at_mm = next((place.mm for place in placed if place.frame == frame), 0.0)
    steps = []
    for move, clear in zip(moves, timed, strict=True):
        end, length_mm = move.ends.get(letter), _length_mm(move)
        to_mm = end.mm if end and end.frame == frame else at_mm
        slack_s = move.slack_s
        if not _seconds(move):
            slack_s += (
                60 * (length_mm or _UNKNOWN_MM) / min(move.feed_mm_min, _SLOWEST_RAPID_MM_MIN)
            )
        letters = "".join(move.ends)
        step = Step(
            letters, length_mm, move.feed_mm_min, move.dwell_s, at_mm, to_mm, slack_s, clear
        )
        steps.append(step._replace(judged=letters == letter or not shared))
        at_mm = to_mm
    if not (legs := [step.leg for step in steps if step.is_leg]):
        alone = " by itself, as one sensor for several axes needs" * shared
        raise ValueError(
            f"it has no feed move of {letter} from rest to rest{alone}: "
            f"add some with G1, each of {_LEAST_S:g} to {MAX_LEG_S:g} s"
        )
    places_mm = [mm for leg in legs for mm in (leg.from_mm, leg.to_mm)]
    return ShopCycle(
        letter,
        min(places_mm),
        max(places_mm),
        max(leg.feed_mm_min for leg in legs),
        tuple(steps),
        f"{zlib.crc32(repr([[round(n, 2) for n in leg[:3]] for leg in legs]).encode()):x}",
        shared,
    )


def _length_mm(move: Move) -> float:
    """0 if it is not known."""
    return math.hypot(*(move.travel_mm or {}).values())


def _seconds(move: Move) -> float:
    return 60 * _length_mm(move) / move.feed_mm_min


def _cosine(move: Move, following: Move) -> float:
    """Of the angle between them. -1 if the axes stop there, or may."""
    one, other = move.travel_mm, following.travel_mm
    if move.dwell_s or move.slack_s or not (one and other):
        return -1
    along = sum(mm * other.get(axis, 0) for axis, mm in one.items())
    return along / _length_mm(move) / _length_mm(following)


def _joined(moves: Sequence[Move]) -> list[Move]:
    """Blocks that go straight on at one feed are one move."""
    joined: list[Move] = []
    for move in moves:
        last = joined[-1] if joined else None
        same = last and (last.feed_mm_min, last.ends.keys()) == (move.feed_mm_min, move.ends.keys())
        if last and same and _cosine(last, move) > 1 - 1e-6:
            joined[-1] = replace(move, starts=last.starts)
        else:
            joined.append(move)
    return joined
