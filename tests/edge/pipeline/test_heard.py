"""The test cycle as heard in the vibration, and machine coordinates."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from drivers.block import Track
from edge.pipeline.axis import AxisSetup
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import extract_strokes
from edge.pipeline.pipeline import Pipeline
from edge.sentences import say
from models import reasons
from models.physics.cycle import Cycle
from tests.edge.pipeline.rig import blocks, changed, changes, judged, noise, skips
from tests.models.diagnosis.axis import judge
from tests.simulated import simulate_track

CYCLE = Cycle("X", -400, 0, 9000)
RATE = 10_000


@cache
def run(cycle=CYCLE, **settings):
    return simulate_track(cycle=cycle, moves=13, **{"idle_db": -3} | settings)


def deaf(track):
    return replace(track, position_mm=None)


def found(track, cycle=CYCLE, size=1000):
    return list(extract_strokes(blocks(track, [size], RATE), "x", 10, cycle=cycle))


def strokes(items):
    return [each for each in items if isinstance(each, ExtractedStroke)]


def play(track, commissioned=False):
    pipeline = Pipeline({"x": AxisSetup(judge(commissioned=commissioned), 10, cycle=CYCLE)})
    return list(pipeline.play(blocks(track, rate=RATE))), pipeline["x"].alarm


@pytest.mark.parametrize(
    "settings",
    [
        {"override": 0.5, "accel_mm_s2": 150},
        {"override": 1.5, "accel_mm_s2": 450},
        {"accel_mm_s2": 5000, "fault": "coupling", "fault_db": 20},
        {"override": 0.8, "fault": "screw", "fault_db": 15},
        {"fault": "outer_race", "fault_db": 20, "fault_direction": "+"},
    ],
)
def test_each_leg_gets_its_direction_speed_and_place_whatever_the_override_or_the_damage(settings):
    track = run(**settings)
    heard = strokes(found(deaf(track)))
    assert len(heard) >= 8
    for each in heard:
        stop = round(each.clock_s * RATE)
        true_mm = track.position_mm[stop - len(each.stroke.accel_g) : stop]
        assert np.abs(each.stroke.position_mm - true_mm).max() < 8
        speeds = np.abs(np.diff(true_mm[::200])) * 50 * 6
        assert each.stroke.rpm == pytest.approx(speeds.max(), rel=0.02)
        assert speeds.min() > 0.97 * speeds.max()


def test_the_size_of_the_blocks_changes_nothing():
    one, other = (strokes(found(deaf(run()), size=size)) for size in (777, 31_000))
    assert [each.stroke.rpm for each in one] == [each.stroke.rpm for each in other] != []


@pytest.mark.parametrize("letter", "YZ")
def test_another_axiss_cycle_is_not_taken_for_this_ones(letter):
    assert found(deaf(run()), replace(CYCLE, letter=letter)) == []


def test_facing_and_drilling_are_not_taken_for_it():
    work = simulate_track(cycle=CYCLE, programme="patterns", seconds=400, position=False)
    assert found(work) == []


@pytest.mark.parametrize("seed", range(6))
def test_the_noise_of_a_long_pass_is_not_taken_for_the_dwells_that_it_lacks(seed):
    # Some of these stops fall where those of the cycle for Z do.
    stops_s = [0.6, 1.2, 1.1, 0.6, 0.6, 0.6, 1.2, 0.6, 1.2, 0.6, 0.6, 0.6, 3.0]
    spans = [span for stop_s in stops_s for span in ((6.8, 0.2), (stop_s, 0.04))]
    level_g = np.concatenate([np.full(round(seconds * RATE), g) for seconds, g in spans])
    rng = np.random.default_rng(seed)
    level_g *= np.repeat(rng.lognormal(0, 0.08, len(level_g) // 1000), 1000)
    work = Track(np.float32(level_g * rng.standard_normal(len(level_g))))
    assert found(work, Cycle("Z", -560, 0)) == []


@pytest.mark.parametrize("at_s", [8, 24, 44])
@pytest.mark.parametrize("trouble", ["hold", "override", "stop"])
def test_an_interrupted_cycle_is_never_judged_at_a_wrong_speed(trouble, at_s):
    track, at = run(), at_s * RATE
    rest = {
        "hold": Track.join([track.part(0, 4000)] * 5 + [track.part(at, len(track.accel_g))]),
        "override": run(override=0.8).part(round(at * 1.17), 10**9),
        "stop": track.part(0, 4000),
    }[trouble]
    spliced = Track.join([track.part(0, at), rest])
    for each in strokes(found(deaf(spliced))):
        stop = round(each.clock_s * RATE)
        true_mm = spliced.position_mm[stop - len(each.stroke.accel_g) : stop]
        assert each.stroke.rpm == pytest.approx(np.ptp(true_mm) * 6 / each.stroke.seconds, rel=0.02)


def test_a_cycle_that_is_partly_drowned_takes_healthy_away():
    track = deaf(run())
    spoilt = changed(track, slice(21 * RATE, 28 * RATE), noise(7 * RATE, 0.3))
    results, alarm = play(Track.join([track, spoilt]), commissioned=True)
    assert (changes(results, "state"), skips(results)) == (["healthy", "unknown"], ["half_heard"])
    assert "run it again" in alarm.reason


def test_a_cycle_that_is_drowned_leaves_the_axis_unknown_with_a_remedy():
    results, alarm = play(deaf(run(idle_db=30)), commissioned=True)
    assert (judged(results), alarm.state, alarm.reason) == (
        [],
        "unknown",
        say(reasons.CYCLE_NOT_HEARD),
    )


def test_a_heard_stroke_replays_by_itself():
    heard = strokes(found(deaf(run())))[0]
    [again] = strokes(found(heard.move.track, None))
    assert again.stroke.rpm == pytest.approx(heard.stroke.rpm, rel=0.002)


@pytest.mark.parametrize(
    "counted",
    [lambda mm: None, lambda mm: mm + 123.4, lambda mm: 50 - mm],
    ids=["heard", "offset", "reversed"],
)
def test_a_pit_is_placed_in_machine_coordinates(counted):
    track = run(pit_mm=-310, pit_db=15)
    results, alarm = play(replace(track, position_mm=counted(track.position_mm)))
    assert judged(results)[-1].judgement.location_mm == pytest.approx(-310, abs=6)
    assert (alarm.state, [each.component for each in alarm.findings]) == ("abnormal", ["screw"])


def test_no_place_is_given_until_the_cycle_has_shown_where_the_axis_is():
    track = simulate_track(moves=2, stroke_mm=300, pit_mm=150)
    results, _ = play(track)
    assert [each.judgement.reason for each in judged(results)] == [reasons.KNOCK_UNPLACED] * 2
