"""What the simulated machine is told to do."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from drivers.sim.motion import Cut, Move
from drivers.sim.settings import SimSettings
from models.physics.cycle import LEAD_IN_S, Cycle, ShopCycle, Step

ROUND_TRIPS = 5
RAPID_MM_S = 20_000 / 60
_TO_START_S = 8.0
# Shares of the test cycle's feed. At 1, speed alone cannot tell milling from free travel.
MILLING_FEEDS = (0.1, 0.2, 0.35, 0.6, 1.0, 1.0)


def programme(settings: SimSettings, cycle: Cycle | None = None) -> Iterator[Move]:
    home = settings.start_mm
    yield Move(home, home, settings.feed_mm_s, settings.accel_mm_s2, settings.wait_s)
    # Drawn from the seed alone, so that axes with one seed move together.
    rng = np.random.default_rng(settings.seed)

    def once() -> Iterator[Move]:
        if settings.programme in ("cycle", "production"):
            yield from _test_cycle(settings, cycle) if cycle else _to_and_fro(settings)
        if settings.programme == "production":
            for _ in range(rng.integers(2, 5)):
                yield from _one_tool(settings, rng)
        elif settings.programme == "patterns":
            yield from _patterns(settings, rng)
            yield from _one_tool(settings, rng)
        elif settings.programme == "rapids":
            yield from _rapids(settings, rng)

    endless = itertools.chain.from_iterable(once() for _ in itertools.count())
    yield from itertools.islice(endless, settings.moves)


def _to_and_fro(settings: SimSettings) -> Iterator[Move]:
    ends = settings.start_mm, settings.start_mm + settings.stroke_mm
    for start, end in [ends, ends[::-1]] * ROUND_TRIPS:
        yield Move(start, end, settings.feed_mm_s, settings.accel_mm_s2, settings.dwell_s)


def _test_cycle(settings: SimSettings, cycle: Cycle) -> Iterator[Move]:
    """From home, and back there."""
    home, here = settings.start_mm, cycle.steps[0].from_mm
    speed = _speed_mm_s(settings, cycle.feed_mm_min)
    approach = Move(home, here, speed, settings.accel_mm_s2, LEAD_IN_S)
    if isinstance(cycle, ShopCycle):
        # Every axis runs the one program, so all must begin it together.
        approach = replace(approach, feed_mm_s=RAPID_MM_S, dwell_s=0)
        approach = replace(approach, dwell_s=max(_TO_START_S - approach.travel_s, LEAD_IN_S))
    yield approach
    hold_in_s = math.inf if settings.hold_at_s is None else settings.hold_at_s
    # Axes with one seed keep in step.
    rng = np.random.default_rng([settings.seed, 1])
    for step in cycle.steps:
        speed = _speed_mm_s(settings, step.feed_mm_min)
        accel = speed / settings.ramp_s if settings.ramp_s else settings.accel_mm_s2
        scatter_s = settings.dwell_scatter_s * rng.uniform(-1, 1) * bool(step.dwell_s)
        dwell_s = max(0, step.dwell_s + scatter_s) + step.slack_s / 4
        path = Move(0, step.length_mm, speed, accel, dwell_s)
        for part in _held(path, hold_in_s, settings.hold_s):
            yield _share(part, step)
        hold_in_s -= path.travel_s + path.dwell_s
        here = step.to_mm
    yield Move(here, home, RAPID_MM_S, settings.accel_mm_s2, settings.dwell_s)


def _speed_mm_s(settings: SimSettings, feed_mm_min: float) -> float:
    if math.isinf(feed_mm_min):
        return RAPID_MM_S
    return min(feed_mm_min * settings.override, settings.feed_limit_mm_min or math.inf) / 60


def _held(move: Move, at_s: float, hold_s: float) -> list[Move]:
    """With a feed hold at that time, if it falls within the move or its dwell."""
    if not 0 <= at_s < move.travel_s + move.dwell_s:
        return [move]
    if at_s >= move.travel_s - move.ramp_s:
        return [replace(move, dwell_s=move.dwell_s + hold_s)]
    (at_mm,), (speed,) = move.at(np.array([at_s]))
    rest_mm = at_mm + speed**2 / (2 * move.accel_mm_s2)
    return [replace(move, to_mm=rest_mm, dwell_s=hold_s), replace(move, from_mm=rest_mm)]


def _share(path: Move, step: Step) -> Move:
    """This axis's part in a move along the step's path."""
    if step.from_mm == step.to_mm or not step.length_mm:
        return replace(
            path, from_mm=step.to_mm, to_mm=step.to_mm, dwell_s=path.travel_s + path.dwell_s
        )
    share = (step.to_mm - step.from_mm) / step.length_mm
    from_mm, to_mm = (step.from_mm + share * mm for mm in (path.from_mm, path.to_mm))
    size = abs(share)
    return Move(from_mm, to_mm, path.feed_mm_s * size, path.accel_mm_s2 * size, path.dwell_s)


def _patterns(settings: SimSettings, rng: np.random.Generator) -> Iterator[Move]:
    """What is most like a test cycle: facing passes to and fro, then rows of drilled holes."""
    home, accel = settings.start_mm, settings.accel_mm_s2
    far = home + settings.stroke_mm * rng.uniform(0.3, 1)
    feed, step_over_s = settings.feed_mm_s * rng.uniform(0.4, 1.5), rng.uniform(0.4, 2.2)
    cut = Cut(rng.uniform(15, 130), int(rng.integers(2, 7)), rng.uniform(0, 15))
    for start, end in [(home, far), (far, home)] * int(rng.integers(3, 10)):
        yield Move(start, end, feed, accel, step_over_s * rng.choice([1, 1, 1, 1, 2]), cut)
    holes = np.linspace(home, far, rng.integers(3, 12)).tolist()
    for _ in range(rng.integers(1, 4)):
        drilling_s = rng.uniform(0.6, 4)
        for start, end in itertools.pairwise([*holes, home]):
            yield Move(start, end, RAPID_MM_S, accel, drilling_s)


def _rapids(settings: SimSettings, rng: np.random.Generator) -> Iterator[Move]:
    """Rapids of 50 to 250 mm at 24 to 36 m/min, with a short cut after one in three."""
    home, here, accel = settings.start_mm, settings.start_mm, settings.accel_mm_s2
    for _ in range(30):
        to = _reach(settings, here, rng.uniform(50, 250))
        yield Move(here, to, rng.uniform(400, 600), accel, rng.uniform(0.05, 0.6))
        here = to
        if rng.random() < 1 / 3:
            here, feed = _reach(settings, to, rng.uniform(5, 40)), rng.uniform(20, 80)
            cut = Cut(rng.uniform(15, 130), int(rng.integers(2, 7)), rng.uniform(3, 18))
            yield Move(to, here, feed, accel, 0.1, cut)
    yield Move(here, home, RAPID_MM_S, accel, 1.0, knocks_s=tuple(rng.uniform(0, 1.2, 3)))


def _reach(settings: SimSettings, start: float, length: float) -> float:
    """Towards the longer side of the travel."""
    home = settings.start_mm
    towards = 1 if start < home + settings.stroke_mm / 2 else -1
    return min(max(start + towards * length, home), home + settings.stroke_mm)


def _one_tool(settings: SimSettings, rng: np.random.Generator) -> Iterator[Move]:
    """Rapids and milling passes from home, then back there for the next tool."""
    home, feed, accel = settings.start_mm, settings.feed_mm_s, settings.accel_mm_s2

    here = home
    spindle_hz, teeth = int(rng.integers(8, 81)) * 100 / 60, int(rng.integers(2, 7))
    milling_feed = feed * float(rng.choice(MILLING_FEEDS))
    for _ in range(rng.integers(2, 6)):
        entry = _reach(settings, here, rng.uniform(15, 150))
        yield Move(here, entry, RAPID_MM_S, accel, 0.2)
        here = _reach(settings, entry, milling_feed * rng.uniform(2, 5))
        yield Move(
            entry, here, milling_feed, accel, 0.2, Cut(spindle_hz, teeth, rng.uniform(3, 18))
        )
    # The magazine starts to index while the axis is still on its way.
    dwell_s = 3.0
    knocks_s = rng.uniform(0, abs(here - home) / feed + dwell_s, rng.integers(3, 7))
    yield Move(here, home, feed, accel, dwell_s, knocks_s=tuple(knocks_s))
