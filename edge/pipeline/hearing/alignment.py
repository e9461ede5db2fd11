"""Which sound is which move of the program, by dynamic programming.

For each new sound and each step that it could be, the likeliest alignment that leads there is kept.
An alignment carries the speeds that it has found so far, so a control may limit some feeds and not
others. It pays for each leg that it leaves out, for a feed hold, and for a turn of the override.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from edge.pipeline.hearing.production import Rhythm, any_time, likelihood
from edge.pipeline.hearing.sounds import Sound
from edge.pipeline.hearing.steps import (
    FASTEST,
    MOST_LEFT_OUT,
    SLOWEST,
    Feed,
    Pause,
    Program,
    feed_of,
)
from models.physics.cycle import Step

LONGEST_HOLD_S = 300.0
# Chances. The first move has its programmed feed. A limit makes two feeds one, or nearer.
_AS_PROGRAMMED, _BOTH_LIMITED, _LIMITED = 0.6, 0.15, 0.25
# Before a move: a turn of the override, a hold, a leg that is not heard, and one more.
_TURNED, _HELD, _LEFT_OUT, _ALSO_LEFT_OUT = 0.005, 0.02, 0.02, 0.2
# A leg that is left out makes no sound at all, or another move makes a sound that does not fit.
_ODD_SOUND = 0.02
# A pause has one more move in it than the program explains. A shorter sound is a knock.
_EXTRA_MOVE, _SHORTEST_MOVE_S = 0.05, 0.15
# A score is a log-likelihood, plus this for each sound that it explains.
_MOVE, _WORST = 3.0, -9.0
# What it costs to take two runs of sounds for two programs, and not for one that was held.
_BEGUN = -10.0
# Of one dwell from the others, until the control has shown its own.
_DWELL_DEVIATION_S = 0.2
# Each step may add this much to a pause, besides its ramps.
_MOST_DELAY_S = 0.7
# A busy machine starts so many moves a second.
_BUSY_HZ = 0.25
# A hold is quiet. After so many sounds that are no step, the machine is doing something else.
_MOST_STRAYS = 8
# So many are kept for explaining the most, and so many more for their own evidence.
_KEPT, _ALSO_KEPT = 70, 30
# A sound is found this long after its end, at most.
_LATE_S = 5.0

# The seconds between two times in which the level was over the given one.
Loudness = Callable[[float, float, float], float]


class Fit(NamedTuple):
    """Of a move's time or of the pause before it."""

    likelihood: float
    # With no turn of the override, or no hold.
    as_expected: bool = True
    # The pause had sounds in it.
    busy: bool = False


class Against(NamedTuple):
    """The same sounds as production."""

    evidence: float
    moves: Rhythm
    pauses: Rhythm


@dataclass(eq=False)
class Alignment:
    """Of some sounds with some steps, up to this sound as step number `index`."""

    program: Program
    index: int
    sound: Sound
    before: "Alignment | None"
    score: float
    # At each feed, the programmed time of the moves so far and their real time. The newest is last.
    times: dict[Feed, tuple[float, float]]
    move: Fit
    pause: Fit
    ramp_s: float
    moves: int = 1
    # What steps have added to their pauses on this control: the count, sum and sum of squares.
    extras: tuple[int, float, float] = (0, 0.0, 0.0)
    strays: int = 0
    # The feeds at which other axes have moved without a sound.
    silent: frozenset[Feed] = frozenset()
    # The best total of the sounds before its first. With it, alignments that began apart compare.
    earlier: float = 0.0

    @property
    def total(self) -> float:
        return self.earlier + self.score

    @property
    def step(self) -> Step:
        return self.program.steps[self.index]

    @property
    def start_s(self) -> float:
        return self.sound.start.time_s

    @property
    def end_s(self) -> float:
        return self.sound.stop.time_s

    @property
    def path(self) -> list["Alignment"]:
        path, each = [self], self.before
        while each:
            path.append(each)
            each = each.before
        return path[::-1]

    @cached_property
    def began_s(self) -> float:
        return self.before.began_s if self.before else self.start_s

    @property
    def heard(self) -> dict[float, int]:
        """The step that ended at each time."""
        return {each.end_s: each.index for each in self.path}

    @cached_property
    def against(self) -> Against:
        """The evidence is the logarithm of how much likelier they are as the program."""
        evidence, moves, pauses = self.before.against if self.before else _NO_SOUNDS
        seconds, deviation_s = self.sound.seconds, _deviation_s(self.sound, self.ramp_s)
        usual = moves.likelihood(seconds, deviation_s)
        if self.before:
            paused_s = self.start_s - self.before.end_s
            usual *= max(pauses.likelihood(paused_s, deviation_s), _BUSY_HZ * self.pause.busy)
            pauses = pauses.after(paused_s, deviation_s)
        evidence += math.log(self.move.likelihood * self.pause.likelihood / usual)
        return Against(evidence, moves.after(seconds, deviation_s), pauses)

    @cached_property
    def paces(self) -> tuple[float, float, float]:
        """The least and the most real seconds to a programmed one, and the fewest to a mm."""
        paces = [real_s / due_s for due_s, real_s in self.times.values()]
        per_mm = min(60 * pace / feed for pace, (_, feed) in zip(paces, self.times, strict=True))
        return min(paces), max(paces), per_mm

    @cached_property
    def next(self) -> list[tuple[Pause, float, float, float]]:
        """Each pause that may follow: the shortest and longest it should be, and its deviation."""
        (least, most, per_mm), (count, sum_s, squares) = self.paces, self.extras
        most_s, error_s = _MOST_DELAY_S + 1.5 * self.ramp_s, _deviation_s(self.sound, self.ramp_s)
        extra_s = sum_s / max(count, 1)
        low_s, high_s = (min(max(extra_s, 0), most_s),) * 2 if count else (0, most_s)
        variance = (_DWELL_DEVIATION_S**2 + squares - extra_s * sum_s) / max(count, 1)
        deviation_s = math.sqrt(max(variance, error_s**2) * (1 + 1 / max(count, 1)))
        following = []
        for pause in self.program.next[self.index]:
            at_limit_s = pause.length_mm * per_mm
            shortest_s = pause.moving_s * least + low_s * (1 + pause.steps)
            longest_s = pause.moving_s * most + pause.slack_s
            # A slow feed may be under a limit that holds the known ones, and a fast one over it.
            if least > 1.02:
                shortest_s -= max(0, pause.moving_s * least - at_limit_s)
            longest_s += max(0, at_limit_s - pause.moving_s * most)
            longest_s += high_s * (1 + pause.steps)
            spread_s = deviation_s * math.sqrt(1 + pause.steps) + 0.005 * pause.moving_s
            following.append(
                (pause, pause.dwell_s + shortest_s, pause.dwell_s + longest_s, spread_s)
            )
        return following

    @cached_property
    def due_s(self) -> float:
        """By when its next leg should be over. With none to come, its own end."""
        for pause, _, longest_s, _ in self.next:
            if (step := self.program.steps[pause.to]).is_leg:
                moving_s = max(step.seconds * self.paces[1], step.length_mm * self.paces[2])
                return self.end_s + longest_s + 1.1 * moving_s + _LATE_S
        return self.end_s


_NO_SOUNDS = Against(0.0, Rhythm(), Rhythm())


class Aligner:
    def __init__(self, programs: Sequence[Program], loud_s: Loudness) -> None:
        self._programs, self._loud_s = programs, loud_s
        self.alignments: list[Alignment] = []
        # When the signal last broke off. Any time may have passed there.
        self.break_s = -math.inf
        # The end of each recent sound, and the best total up to it.
        self._totals = deque([(-math.inf, 0.0)], maxlen=200)
        self._sounds = deque[Sound](maxlen=200)

    def add(self, sound: Sound) -> None:
        best: dict[tuple[Program, int, int], Alignment] = {}
        for new in (*self._begun(sound), *self._continued(sound)):
            # One that took a piece of a held move for the whole has a speed of its own.
            state = new.program, new.index, round(math.log(new.paces[0] * new.paces[1], 1.2))
            if state not in best or new.total > best[state].total:
                best[state] = new
        for each in self.alignments:
            loud = sound.level_db(1) > each.sound.level_db(0.6)
            each.strays += loud and sound.start.time_s > each.due_s
        # Worked out now, so that a long chain of them needs no deep recursion later.
        self.alignments += [each for each in best.values() if each.against]
        total = max([self._totals[-1][1], *(each.total for each in best.values())])
        self._totals.append((sound.stop.time_s, total))
        if sound.seconds >= _SHORTEST_MOVE_S:
            self._sounds.append(sound)

    def take_ended(self, now_s: float) -> list[Alignment]:
        """Those that nothing can continue any more."""
        ended = {
            each: None
            for each in self.alignments
            if each.strays > min(each.moves + 2, _MOST_STRAYS)
            or now_s > each.due_s + LONGEST_HOLD_S
        }
        going = [each for each in self.alignments if each not in ended]
        if len(going) > _KEPT + _ALSO_KEPT:
            # What a longer alignment has passed by goes first.
            passed = {_earlier(each, MOST_LEFT_OUT + 1) for each in going}
            going.sort(key=lambda each: (each in passed, -each.total))
            going[_KEPT:] = sorted(going[_KEPT:], key=lambda e: (e in passed, -e.against.evidence))
        self.alignments = going[: _KEPT + _ALSO_KEPT]
        return [*ended, *going[_KEPT + _ALSO_KEPT :]]

    def _begun(self, sound: Sound) -> Iterator[Alignment]:
        deviation_s = _deviation_s(sound, sound.ramp_s)
        before = (total for end_s, total in reversed(self._totals) if end_s <= sound.start.time_s)
        earlier = next(before, self._totals[0][1]) + _BEGUN
        for program in self._programs:
            for index in program.firsts:
                if _possible(step := program.steps[index], sound):
                    exact = likelihood(sound.seconds - step.seconds, deviation_s)
                    move = _AS_PROGRAMMED * exact + (1 - _AS_PROGRAMMED) * any_time(sound.seconds)
                    late = _left_out(program.legs_before[index])
                    score = math.log(late * move / any_time(sound.seconds))
                    times = {feed_of(step): (step.seconds, sound.seconds)}
                    fits = Fit(move), Fit(late)
                    new = Alignment(program, index, sound, None, score, times, *fits, sound.ramp_s)
                    new.earlier = earlier
                    yield new

    def _continued(self, sound: Sound) -> Iterator[Alignment]:
        @cache
        def loud_s(since: Sound) -> float:
            return self._loud_s(since.stop.time_s, sound.start.time_s, since.level_db(0.5))

        @cache
        def moves_since(since: Sound) -> int:
            return _moves_between(since, sound, self._sounds)

        for old in self.alignments:
            if (paused_s := sound.start.time_s - old.end_s) < 0:
                continue
            broken = old.end_s < self.break_s <= sound.start.time_s
            for pause, shortest_s, longest_s, deviation_s in old.next:
                if paused_s < shortest_s - 5 * deviation_s and not broken:
                    break
                if not _possible(step := old.program.steps[pause.to], sound):
                    continue
                off_s = max(shortest_s - paused_s, paused_s - longest_s, 0)
                on_time = likelihood(off_s, deviation_s, longest_s - shortest_s)
                waited = _pause_fit(old, pause, on_time, paused_s - longest_s, broken, loud_s)
                waited = _with_moves(waited, pause, moves_since(old.sound), broken)
                least = max(_WORST, old.score + 1.5 * _WORST)
                if (
                    waited.as_expected
                    and old.score + 2 * _MOVE + math.log(waited.likelihood) < least
                ):
                    continue
                moved = _move_fit(old, step, sound)
                score = old.score + _MOVE + math.log(waited.likelihood * moved.likelihood)
                # A long hold is no less likely than a short one.
                score += 0 if waited.as_expected else math.log(max(paused_s - longest_s, 1))
                if score > least:
                    yield _extended(old, pause, sound, score, moved, waited)


def _moves_between(first: Sound, last: Sound, sounds: Sequence[Sound]) -> int:
    """The separate sounds that rise from standstill, and are about as loud as either."""
    count, before_s = 0, last.start.time_s
    quiet_db, loud_db = first.level_db(0.35), max(first.level_db(0.8), last.level_db(0.8))
    for each in reversed(sounds):
        if each.stop.time_s <= first.stop.time_s:
            break
        within = first.stop.time_s <= each.start.time_s and each.stop.time_s <= before_s
        if within and each.level_db(0) < quiet_db and each.level_db(1) > loud_db:
            count, before_s = count + 1, each.start.time_s
    return count


def _earlier(alignment: Alignment | None, moves: int) -> Alignment | None:
    for _ in range(moves):
        alignment = alignment and alignment.before
    return alignment


def _possible(step: Step, sound: Sound) -> bool:
    return SLOWEST < step.seconds / sound.seconds < FASTEST


def _left_out(legs: int) -> float:
    return _LEFT_OUT * _ALSO_LEFT_OUT ** (legs - 1) if legs else 1.0


def _deviation_s(sound: Sound, ramp_s: float) -> float:
    """Of its time, as its two edges give it."""
    return 0.02 + 0.003 * sound.seconds + 0.13 * ramp_s + 0.08 / sound.height_db


def _pause_fit(
    old: Alignment,
    pause: Pause,
    on_time: float,
    over_s: float,
    broken: bool,
    loudness: Callable[[Sound], float],
) -> Fit:
    """`on_time` is its likelihood with no hold, and `over_s` how much too long it is for that."""
    if over_s < 1 and not (pause.steps or broken):
        return Fit(on_time + _HELD * any_time(1) * (over_s > 0))
    (least, most, _), ramp_s, loud_s = old.paces, old.ramp_s, loudness(old.sound)
    # A held leg is heard for as long as any other, in pieces. A gap may hide any part of it.
    heard_s = 1.1 * pause.moving_s * most + pause.slack_s + (1 + pause.steps) * (1 + ramp_s)
    held = any_time(max(over_s, 1)) * (loud_s < heard_s) * (broken or over_s > 0)
    if broken:
        on_time, held = 0.0, held * _ALSO_LEFT_OUT**pause.legs
    else:
        on_time *= _left_out(pause.legs)
        held *= _HELD * _left_out(pause.legs - 1) if pause.legs else _HELD
    silent = loud_s < 0.7 * pause.legs_s * least - ramp_s - 0.3 and not broken
    busy = loud_s > 1 + ramp_s and on_time > held
    # Another axis's move need not be heard. One that is heard should have fitted.
    unfitted = busy and loud_s > 1 + pause.untimed_s * most + pause.slack_s and not pause.legs
    # Nor is it heard only now and then, which would let it stand for any sound and any pause.
    missed = not (busy or broken) and not pause.others.isdisjoint(old.times)
    now_and_then = missed or feed_of(old.program.steps[pause.to]) in old.silent
    chance = max(on_time + held, 1e-30) * (_ODD_SOUND if silent or unfitted or now_and_then else 1)
    return Fit(chance, on_time > held, busy)


def _with_moves(fit: Fit, pause: Pause, moves: int, broken: bool) -> Fit:
    """Less likely for each move that was heard in the pause and that the program lacks."""
    # A hold breaks a move in two, and a gap or a rapid may add a sound.
    due = pause.steps + (pause.steps and not fit.as_expected) + broken + bool(pause.slack_s)
    return fit._replace(likelihood=fit.likelihood * _EXTRA_MOVE ** min(max(0, moves - due), 9))


def _move_fit(old: Alignment, step: Step, sound: Sound) -> Fit:
    """How well the speeds so far explain its time."""
    feed, seconds = feed_of(step), sound.seconds
    known = feed if feed in old.times else next(reversed(old.times))
    due_s, real_s = old.times[known]
    expected_s = step.seconds * real_s / due_s
    deviation_s = _deviation_s(sound, old.ramp_s) * math.hypot(1, expected_s / real_s)
    fit = likelihood(seconds - expected_s, deviation_s)
    if known != feed:
        same_speed_s = expected_s * step.feed_mm_min / known[1]
        low_s, high_s = sorted((expected_s, same_speed_s))
        # Another axis has a limit of its own.
        if known[0] != step.letters:
            low_s, high_s = low_s / 2, 2 * high_s
        between = likelihood(max(low_s - seconds, seconds - high_s, 0), deviation_s, high_s - low_s)
        fit *= 1 - _BOTH_LIMITED - _LIMITED
        fit += _BOTH_LIMITED * likelihood(seconds - same_speed_s, deviation_s) + _LIMITED * between
    turned = _TURNED * any_time(seconds)
    return Fit(fit + turned, fit > turned)


def _extended(
    old: Alignment, pause: Pause, sound: Sound, score: float, moved: Fit, waited: Fit
) -> Alignment:
    step, times = old.program.steps[pause.to], dict(old.times) if moved.as_expected else {}
    due_s, real_s = times.pop(feed := feed_of(step), (0, 0))
    # The latest count most, in case the override creeps.
    times[feed] = 0.7 * due_s + step.seconds, 0.7 * real_s + sound.seconds
    count, sum_s, squares = extras = old.extras
    if waited.as_expected and not (pause.legs or pause.slack_s):
        programmed_s = pause.dwell_s + pause.moving_s * old.paces[0]
        extra_s = (sound.start.time_s - old.end_s - programmed_s) / (1 + pause.steps)
        extras = count + 1, sum_s + extra_s, squares + extra_s**2
    moves = old.moves + 1
    ramp_s = old.ramp_s + (sound.ramp_s - old.ramp_s) / min(moves, 4)
    new = Alignment(old.program, pause.to, sound, old, score, times, moved, waited, ramp_s)
    new.moves, new.extras, new.earlier = moves, extras, old.earlier
    new.silent = old.silent | pause.others if waited.as_expected and not waited.busy else old.silent
    return new
