"""When an alignment is good enough to act on, and what became of each leg of its cycle."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from edge.pipeline.hearing.alignment import Aligner, Alignment
from edge.pipeline.hearing.levels import SLICE_S, LevelSeries
from edge.pipeline.hearing.sounds import SoundFinder
from edge.pipeline.hearing.steps import Program
from edge.pipeline.hearing.timing import Timing, time_legs
from models.physics.cycle import LEAD_IN_S, MAX_LEG_S, Cycle, Leg, ShopCycle

# The evidence that shows a cycle. Simulated production seldom reaches 9.
SURE = 11.0
LEAST_LEGS = 3
# A leg waits no longer than this to be judged, since its samples are held meanwhile.
KEPT_S = 300.0
# More legs give surer speeds, so one that is late is waited for.
_PATIENCE_S = 20.0
# Levels are small, and those of earlier legs help to time later ones.
_LEVELS_KEPT_S = 900.0
# Another reading of the same sounds counts, unless its total is this far behind.
_MARGIN = 4.0


class HeardLeg(NamedTuple):
    leg: Leg
    # None if it was held, hidden, or never run.
    timing: Timing | None
    # How long everything stands still before it.
    still_s: float


class Heard(NamedTuple):
    """Some legs of one cycle. With none, a cycle was begun of which too little can be judged."""

    legs: list[HeardLeg]


class Listener:
    def __init__(self, cycle: Cycle, levels: LevelSeries) -> None:
        self._levels, self._shared = levels, isinstance(cycle, ShopCycle) and cycle.shared
        self._program = Program(cycle.steps)
        self._aligner = Aligner([self._program, *map(Program, cycle.rivals)], self._loud_s)
        self._sounds = SoundFinder(levels, min(self._program.longest_s, 2 * MAX_LEG_S))
        # Alignments that have ended. They still stand against worse readings of their sounds.
        self._ended: list[Alignment] = []
        # The legs that had begun by then have been given out.
        self._given_s = -math.inf
        # No leg that is yet to be given out began before this.
        self.keep_from_s = 0.0

    def listen(self, breaks: bool = False, ends: bool = False) -> list[Heard]:
        """Takes the levels that are new. The signal may break off here, or end for good."""
        now_s, aligner = self._levels.now_s, self._aligner
        for sound in self._sounds.new_sounds(breaks or ends):
            aligner.add(sound)
        if breaks:
            aligner.break_s = now_s
        ended = aligner.take_ended(math.inf if ends else now_s)
        heard = list(self._conclude(ended, now_s))
        self._levels.forget(now_s - _LEVELS_KEPT_S)
        starts_s = (e.began_s for e in aligner.alignments if e.end_s > self._given_s)
        earliest_s = min([self._sounds.earliest_s, *starts_s])
        self.keep_from_s = max(earliest_s, self._given_s, now_s - KEPT_S)
        return heard

    def _conclude(self, ended: list[Alignment], now_s: float) -> Iterator[Heard]:
        ended, going = (
            [e for e in each if _counts(e)] for each in (ended, self._aligner.alignments)
        )
        self._ended = [e for e in self._ended if e.end_s > now_s - _LEVELS_KEPT_S] + ended
        for each in sorted(ended + going, key=lambda each: -each.total):
            if each.against.evidence < SURE or (since_s := self._waiting_since_s(each)) > now_s:
                continue
            over, pressed = each in ended, since_s < now_s - KEPT_S + 10
            whole = each.index >= self._program.legs[-1]
            if not (over or pressed or whole or now_s > each.due_s + _PATIENCE_S):
                continue
            heard = each.heard
            others = [
                other
                for other in (*going, *self._ended)
                if other is not each
                and not self._is_unheard(other, now_s)
                and other.total > each.total - _MARGIN
                and _overlap(heard, other)
            ]
            better = [other for other in others if other.total > each.total]
            if better:
                yield from self._undecided(each, better) if over else ()
            elif (
                over
                or pressed
                or not any(now_s < e.due_s and not _agrees(e, each) for e in others if e in going)
            ):
                yield from self._give(each, over or whole, _disputed(each, others))

    def _is_unheard(self, alignment: Alignment, now_s: float) -> bool:
        """It has the axis's own sensor hear only other axes, and then nothing of this one."""
        own = alignment.program is self._program and not self._shared
        overdue = now_s > alignment.due_s
        return own and overdue and not any(each.step.is_leg for each in alignment.path)

    def _waiting_since_s(self, alignment: Alignment) -> float:
        """The start of its first leg that was not given out."""
        since_s, each = math.inf, alignment if alignment.program is self._program else None
        while each and each.start_s > self._given_s:
            since_s, each = each.start_s if each.step.is_leg else since_s, each.before
        return since_s

    def _undecided(self, alignment: Alignment, better: list[Alignment]) -> Iterator[Heard]:
        """Another axis's cycle fits only a little better, and this axis's has not been heard."""
        narrow = all(
            other.program is not self._program and other.total < alignment.total + _MARGIN
            for other in better
        )
        if narrow and self._given_s < alignment.end_s - _LEVELS_KEPT_S:
            self._given_s = max(other.end_s for other in (alignment, *better))
            yield Heard([])

    def _give(self, alignment: Alignment, over: bool, disputed: set[int]) -> Iterator[Heard]:
        program, path = self._program, alignment.path
        given = [each.index for each in path if each.step.is_leg and each.start_s <= self._given_s]
        last = len(program.steps) if over else alignment.index
        legs = [n for n in program.legs if max(given, default=-1) < n <= last]
        timings = {
            n: each for n, each in time_legs(path, self._levels).items() if n not in disputed
        }
        passed = program.legs_before[alignment.index + 1]
        if given or len(timings) >= max(LEAST_LEGS, min(passed / 2, 2 * LEAST_LEGS)):
            stills_s = [program.steps[n - 1].dwell_s if n else LEAD_IN_S for n in legs]
            yield Heard(
                [
                    HeardLeg(program.steps[n].leg, timings.get(n), still_s)
                    for n, still_s in zip(legs, stills_s, strict=True)
                ]
            )
        elif over:
            yield Heard([])
        else:
            return
        self._given_s = max(self._given_s, alignment.end_s)

    def _loud_s(self, from_s: float, to_s: float, level_db: float) -> float:
        smooth_db = ndimage.uniform_filter1d(self._levels.overall(from_s, to_s), 9)
        return np.count_nonzero(smooth_db > level_db) * SLICE_S


def _counts(alignment: Alignment) -> bool:
    return alignment.moves >= LEAST_LEGS and alignment.against.evidence >= SURE - 2 * _MARGIN


def _overlap(heard: dict[float, int], other: Alignment) -> bool:
    """Whether the other is a reading of the same sounds."""
    return 2 * len(heard.keys() & other.heard.keys()) >= len(heard)


def _disputed(alignment: Alignment, others: list[Alignment]) -> set[int]:
    """The steps whose sounds another reading, nearly as good, takes for other moves."""
    heard, steps = alignment.heard, alignment.program.steps
    return {
        heard[each.end_s]
        for other in others
        if other.total > alignment.total - _MARGIN / 2
        for each in other.path
        if each.end_s in heard and each.step.leg[:3] != steps[heard[each.end_s]].leg[:3]
    }


def _agrees(other: Alignment, alignment: Alignment) -> bool:
    """Whether it takes none of the alignment's sounds for another move."""
    heard, same = alignment.heard, other.program is alignment.program
    shared = (each for each in other.path if each.end_s in heard)
    return all(same and heard[each.end_s] == each.index for each in shared)
