"""How likely a time is in production, which mostly goes on as it has: pass by pass, hole by hole.

Only what production would not do is evidence of a test cycle, so an even run of moves is little.
"""

from typing import NamedTuple

# The natural logarithm of the longest usual time over the shortest.
_SPREAD = 3.0
_REMEMBERED = 5
# The earlier time was measured no better than this one.
_REPEATS = 1.2


def likelihood(off_s: float, deviation_s: float, width_s: float = 0.0) -> float:
    """Per second, of a time so far outside a range. Student's t, since edges go astray."""
    return float((1 + (off_s / deviation_s) ** 2 / 4) ** -2.5 / (width_s + 8 / 3 * deviation_s))


def any_time(seconds: float) -> float:
    """The likelihood of a time that nothing predicts."""
    return 1 / (_SPREAD * max(seconds, 0.3))


class Rhythm(NamedTuple):
    """The times of some moves, or of the pauses between them."""

    # Those that differ, the latest first, and how often in a row that has come.
    times_s: tuple[float, ...] = ()
    run: int = 0

    def likelihood(self, seconds: float, deviation_s: float) -> float:
        if not self.times_s:
            return any_time(seconds)
        again, *earlier = (likelihood(seconds - s, _REPEATS * deviation_s) for s in self.times_s)
        other = (any_time(seconds) + sum(earlier)) / (1 + len(earlier))
        return (self.run * again + other) / (self.run + 1)

    def after(self, seconds: float, deviation_s: float) -> "Rhythm":
        others = [each for each in self.times_s if abs(each - seconds) > 2.5 * deviation_s]
        again = self.times_s[:1] != tuple(others[:1])
        return Rhythm((seconds, *others[:_REMEMBERED]), self.run * again + 1)
