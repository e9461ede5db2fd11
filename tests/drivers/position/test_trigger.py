import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers.block import Block, Track
from drivers.position.settings import TriggerSettings
from drivers.position.trigger import Trigger
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import extract_strokes
from models.physics.cycle import Cycle
from tests.simulated import simulate_track

RATE_HZ = 10_000


def line(*seconds):
    """Low for the first time, high for the second, and so on."""
    return np.repeat(
        np.arange(len(seconds)) % 2 == 1, np.round(np.multiply(seconds, RATE_HZ)).astype(int)
    )


def trigger(**more):
    table = {"kind": "trigger", "line": "Mod3/port0/line0", "feed_mm_min": 6000, "stroke_mm": 300}
    return Trigger("x", TriggerSettings(**table | more), RATE_HZ)


def outcomes(levels, **more):
    noise = np.random.default_rng(0).normal(0, 0.05, len(levels)).astype(np.float32)
    position, error = trigger(**more).follow(levels, None, noise)
    cuts = extract_strokes([Block(0, RATE_HZ, {"x": Track(noise, position, error)})], "x", 10)
    return [
        (c.stroke.direction, round(c.stroke.rpm)) for c in cuts if isinstance(c, ExtractedStroke)
    ]


def test_round_trips_alternate_and_start_again_with_plus_after_a_rest():
    found = outcomes(line(6, 3.1, 1, 3.1, 1, 3.1, 1, 3.1, 6, 3.1, 1))
    assert found == [("+", 600), ("-", 600)] * 2 + [("+", 600)]


def test_pulses_may_all_mark_moves_one_way():
    assert outcomes(line(1, 3.1, 2, 3.1, 1), direction="-") == [("-", 600)] * 2


@pytest.mark.parametrize("start", [(0, 2, 1), (0.5,)], ids=["in a move", "in a dwell"])
def test_a_cycle_joined_half_way_is_not_given_a_guessed_direction(start):
    assert outcomes(line(*start, 3.1, 1, 3.1, 6, 3.1, 1)) == [("+", 600)]


@pytest.mark.parametrize(
    ("cycle", "rest_s", "before"),
    [
        ((3.1, 1, 3.1, 5.1, 3.1, 1, 3.1), 5, "+-"),
        ((3.1, 1, 3.1, 5.1, 3.1, 1, 3.1), 10, "+-"),
        ((3.1, 5.1, 3.1, 1, 3.1), 10, "+"),
        ((3.1, 9, 3.1, 1, 3.1), 5, "+"),
        ((3.1, 0.5, 0.05, 0.45, 3.1, 1, 3.1), 5, "+"),
        ((1.5, 0.05, 1.55, 1, 3.1, 1, 3.1), 5, ""),
    ],
    ids=["missed, like a rest", "missed +", "missed -", "held at the far end", "stray", "broken"],
)
def test_a_lost_count_of_pulses_gives_no_stroke_until_the_next_cycle(cycle, rest_s, before, caplog):
    found = outcomes(line(11, *cycle, 11, 3.1, 1, 3.1, 1), rest_s=rest_s)
    assert "".join(direction for direction, _ in found) == before + "+-"
    assert "direction is unknown" in caplog.text


def cycle_times(letter):
    """Pauses and pulses of the test cycle, which marks only its full strokes."""
    cycle, times = Cycle(letter, 0, 304), [10.0]
    for leg in cycle.legs:
        seconds = 60 * abs(leg.to_mm - leg.from_mm) / leg.feed_mm_min + 0.1
        if abs(leg.to_mm - leg.from_mm) == cycle.stroke_mm:
            times += [seconds, leg.dwell_s]
        else:
            times[-1] += seconds + leg.dwell_s
    return times


@pytest.mark.parametrize("letter", "XYZ")
def test_the_test_cycle_starts_downwards_and_keeps_count_over_its_unmarked_trips(letter):
    found = outcomes(line(*cycle_times(letter)), direction="cycle")
    assert found == [("-", 600), ("+", 600)] * 4


@pytest.mark.parametrize("missed", [1, 2, 3, 5, 6, 7])
def test_a_pulse_missed_in_the_test_cycle_turns_no_stroke_round(missed):
    times = cycle_times("Z")
    times[2 * missed : 2 * missed + 3] = [sum(times[2 * missed : 2 * missed + 3])]
    levels = line(*times)
    position, _ = trigger(direction="cycle").follow(levels, None, np.zeros(len(levels)))
    starts = np.flatnonzero(np.diff(levels.astype(int)) > 0)
    ways = np.sign(position[starts + 2 * RATE_HZ] - position[starts + RATE_HZ])
    wrong = np.flatnonzero(ways == -np.delete([-1, 1] * 4, missed))
    assert not len(wrong)


def directions_heard(track, missed, stroke_mm, direction):
    """The direction given to each full stroke and its true one, if one stroke gets no pulse."""
    speed = np.convolve(np.gradient(track.position_mm), np.ones(200), "same")
    moves = np.flatnonzero(np.diff(np.abs(speed) > 0.04, prepend=False)).reshape(-1, 2)
    travels = np.diff(track.position_mm[moves])[:, 0]
    full = np.abs(np.abs(travels) - stroke_mm) < 1
    # The way to the test cycle's start is never marked.
    full[0] &= direction != "cycle"
    levels = np.zeros(len(speed), bool)
    for number, (start, end) in enumerate(moves[full]):
        levels[start:end] = number != missed
    follower = trigger(direction=direction, stroke_mm=stroke_mm)
    cuts = np.arange(0, len(levels), 1024)
    blocks = zip(np.split(levels, cuts), np.split(track.accel_g, cuts), strict=True)
    position, error = np.hstack([follower.follow(part, None, accel_g) for part, accel_g in blocks])
    blocks = [Block(0, RATE_HZ, {"x": Track(track.accel_g, position, error.astype("f4"))})]
    found = [c for c in extract_strokes(blocks, "x", 10) if isinstance(c, ExtractedStroke)]
    return [
        (c.stroke.direction, "-+"[int(speed[round((c.clock_s - 0.5) * RATE_HZ)] > 0)])
        for c in found
    ]


@pytest.mark.parametrize(("letter", "idle_db"), [("X", None), ("Y", -10), ("Z", -3)])
def test_a_pulse_missed_at_the_start_or_after_the_short_trips_is_heard(letter, idle_db):
    track = simulate_track(cycle=Cycle(letter, 0, 304), moves=13, wait_s=8, idle_db=idle_db)
    # The simulator comes from the low limit. Here it waits at the top instead.
    arrived = np.argmax(track.position_mm > 301.99) + RATE_HZ // 10
    track.accel_g[RATE_HZ * 7 : arrived] = track.accel_g[: arrived - RATE_HZ * 7]
    assert directions_heard(track, None, 300, "cycle") == [("-", "-"), ("+", "+")] * 4
    for missed in (0, 2, 4, 6):
        found = directions_heard(track, missed, 300, "cycle")
        assert len(found) >= 2
        assert all(given == true for given, true in found)


def test_a_first_pulse_missed_in_plain_round_trips_is_heard(caplog):
    track = simulate_track(stroke_mm=300, moves=4, wait_s=6, dwell_s=1)
    assert directions_heard(track, None, 300, "alternate") == [("+", "+"), ("-", "-")] * 2
    assert not caplog.text
    assert directions_heard(track, 0, 300, "alternate") == []
    assert "direction is unknown" in caplog.text


def test_the_dwells_at_the_two_ends_may_differ():
    found = outcomes(line(6, 3.1, 1, 3.1, 4, 3.1, 1, 3.1, 1))
    assert found == [("+", 600), ("-", 600)] * 2


@pytest.mark.parametrize("pulse_s", [2.6, 3.5, 20])
def test_a_pulse_that_does_not_fit_feed_and_stroke_gives_no_stroke(pulse_s, caplog):
    assert outcomes(line(6, pulse_s, 1, 3.1, 1), direction="-") == [("-", 600)]
    assert "feed override" in caplog.text


def test_bouncing_contacts_are_one_pulse():
    levels = line(6, 0.002, 0.003, 1.5, 0.001, 1.6, 0.002, 0.002, 1, 3.1, 1)
    assert outcomes(levels) == [("+", 600), ("-", 600)]


@given(st.lists(st.integers(0, 42_000), max_size=8))
def test_any_cutting_into_blocks_gives_the_same_position(cuts):
    levels = line(0.5, 0.002, 0.003, 3.1, 0.6)
    follower = trigger(direction="+")
    parts = [
        follower.follow(part, None, np.zeros(len(part))) for part in np.split(levels, sorted(cuts))
    ]
    whole = trigger(direction="+").follow(levels, None, np.zeros(len(levels)))
    np.testing.assert_array_equal(np.hstack(parts), whole)
