"""A program's steps, with what may be heard first and what may be heard next."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from models.physics.cycle import Step

# The overrides, and the feed limits, that are followed.
SLOWEST, FASTEST = 0.2, 2.5
# So many legs in a row may be left out.
MOST_LEFT_OUT = 4

# Which axes move, and how fast.
Feed = tuple[str, float]


def feed_of(step: Step) -> Feed:
    return step.letters, step.feed_mm_min


class Pause(NamedTuple):
    """What lies between one step and a later one, `to`."""

    to: int
    dwell_s: float
    slack_s: float
    steps: int
    # The feeds of other axes' moves that could have been heard.
    others: frozenset[Feed]
    # The feed moves among those steps.
    moving_s: float
    length_mm: float
    # The legs among them.
    legs: int
    legs_s: float
    # The feed moves that have no clear start and stop.
    untimed_s: float


class Program:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self.legs = [n for n, step in enumerate(steps) if step.is_leg]
        timed = [n for n, step in enumerate(steps) if step.timed]
        sums = [
            list(accumulate(values, initial=0)) for values in zip(*map(_adds, steps), strict=True)
        ]
        self.legs_before = sums[4]

        def pause(after: int, to: int) -> Pause:
            dwell_s, slack_s = (each[to] - each[after] for each in sums[:2])
            between = (each[to] - each[after + 1] for each in sums[2:])
            others = (each for each in steps[after + 1 : to] if each.timed and not each.is_leg)
            feeds = frozenset(map(feed_of, others))
            return Pause(to, dwell_s, slack_s, to - after - 1, feeds, *between)

        # Other axes' moves may or may not be heard.
        self.next: dict[int, list[Pause]] = {}
        reach = MOST_LEFT_OUT + 1
        for place, n in enumerate(timed):
            legs = self.legs[self.legs_before[n + 1] :][:reach]
            following = sorted({*timed[place + 1 : place + 1 + reach], *legs})
            self.next[n] = [pause(n, to) for to in following]
        letters = {steps[n].letters for n in timed}
        firsts = {n for each in letters for n in [m for m in timed if steps[m].letters == each][:3]}
        self.firsts = sorted(
            n for n in {*firsts, *self.legs[:3]} if self.legs_before[n] <= MOST_LEFT_OUT
        )
        self.longest_s = max(steps[n].seconds for n in timed) / SLOWEST


def _adds(step: Step) -> tuple[float, ...]:
    length_mm, leg_s = step.length_mm if step.seconds else 0, step.seconds * step.is_leg
    untimed_s = 0 if step.timed else step.seconds
    return step.dwell_s, step.slack_s, step.seconds, length_mm, step.is_leg, leg_s, untimed_s
