"""The test cycle as heard in the vibration, and machine coordinates."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.heard import WARM_UPS, timed, warm_up
from drivers.block import Track
from drivers.sim.axis import SimAxis
from drivers.sim.settings import SimSettings
from drivers.sim.source import SimSource
from edge.commissioning.temporary import learn_baseline
from edge.config.settings import GateSettings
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


def play(track, commissioned=False, **setup):
    pipeline = Pipeline(
        {"x": AxisSetup(judge(commissioned=commissioned), 10, cycle=CYCLE, **setup)}
    )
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


@pytest.mark.parametrize(("rapid_s", "legs"), [(0, 12), (0.3, 0)])
def test_passes_that_fit_it_are_production_if_rapids_run_in_their_pauses(rapid_s, legs):
    spans = [(4, 0.02)]
    for step in CYCLE.steps:
        still_s = (step.dwell_s - rapid_s) / 2
        spans += [(step.seconds, 0.2), (still_s, 0.02), (rapid_s, 0.3), (still_s, 0.02)]
    spans.append((4, 0.02))
    level_g = np.concatenate([np.full(round(seconds * RATE), g) for seconds, g in spans])
    work = Track(np.float32(level_g * np.random.default_rng(0).standard_normal(len(level_g))))
    assert len(strokes(found(work))) == legs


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


@pytest.mark.parametrize(
    ("control", "legs"),
    [
        ({"feed_limit_mm_min": 3000}, 12),
        ({"feed_limit_mm_min": 5500}, 12),
        ({"override": 1.5, "feed_limit_mm_min": 7000}, 12),
        ({"ramp_s": 2.0}, 6),
        ({"dwell_scatter_s": 0.4}, 12),
        ({"hold_at_s": 2, "hold_s": 0.3}, 11),
        ({"hold_at_s": 27, "hold_s": 40}, 11),
        ({"hold_at_s": 70, "hold_s": 3}, 11),
    ],
    ids=str,
)
def test_each_judged_speed_is_right_on_a_real_control(control, legs):
    errors, _ = timed(Cycle("X", -560, 0), 1, **control)
    assert len(errors) >= legs and max(errors) < 0.02


@pytest.mark.parametrize("path", WARM_UPS, ids=lambda path: path.name)
def test_a_shops_own_program_is_heard(path):
    errors, _ = timed(warm_up(path), 0)
    assert len(errors) >= 8 and max(errors) < 0.02


def test_a_program_that_is_run_again_at_once_is_heard_again():
    cycle = warm_up(WARM_UPS[1])
    once = simulate_track(cycle=cycle, moves=14, idle_db=-6, position=False).part(7 * RATE, 10**9)
    assert len(strokes(found(Track.join([once] * 3), cycle))) == 36


def test_a_fault_on_an_axis_that_moves_along_is_not_taken_for_this_ones():
    [path] = [each for each in WARM_UPS if each.stem == "diagonals"]
    both = {"casting": "bed", "pace": 0, "moves": 14, "position": False, "cross_talk_db": -6}
    faults = {"x": {}, "y": {"fault": "outer_race", "fault_db": 15}}
    # Both screws turn alike, so the rate of the impacts does not tell them apart.
    leads_mm = {"x": 15, "y": 10}
    axes = {
        name: SimAxis(SimSettings(**both, **fault), leads_mm[name], cycle=warm_up(path, name))
        for name, fault in faults.items()
    }
    pipeline = Pipeline(
        {
            n: AxisSetup(judge("outer_race", commissioned=False), a.lead_mm, cycle=a.cycle)
            for n, a in axes.items()
        }
    )
    list(pipeline.play(SimSource(axes).blocks()))
    assert [pipeline[name].alarm.state for name in axes] == ["unknown", "outer_race"]


def test_a_leg_that_a_gap_cuts_is_counted_and_the_rest_are_judged():
    whole = list(blocks(deaf(run()), rate=RATE))
    items = list(extract_strokes(whole[:230] + whole[232:], "x", 10, cycle=CYCLE))
    assert (len(strokes(items)), len(items)) == (11, 12)


def test_a_cycle_that_is_partly_drowned_is_judged_by_the_rest():
    spoilt = changed(deaf(run()), slice(21 * RATE, 28 * RATE), noise(7 * RATE, 0.3))
    results, alarm = play(spoilt, commissioned=True)
    assert len(judged(results)) >= 8 and len(judged(results) + skips(results)) == 12
    assert alarm.state == "healthy"


def test_a_cycle_that_cannot_be_timed_takes_healthy_away(monkeypatch):
    pipeline = Pipeline({"x": AxisSetup(judge(commissioned=True), 10, cycle=CYCLE)})
    twice = list(blocks(Track.join([deaf(run())] * 2), rate=RATE))
    results = pipeline.push(twice[: len(twice) // 2 + 60])
    monkeypatch.setattr("edge.pipeline.hearing.listener.time_legs", lambda *_: {})
    results += pipeline.play(twice[len(twice) // 2 + 60 :])
    assert (changes(results, "state"), skips(results)) == (["healthy", "unknown"], ["half_heard"])
    assert "run it again" in pipeline["x"].alarm.reason


def test_a_cycle_whose_legs_are_all_too_brief_is_reported():
    _, alarm = play(deaf(run()), commissioned=True, gate=GateSettings(min_revolutions=40))
    assert (alarm.reason, alarm.public()["blind"]) == (say(reasons.SKIPPED["too_short"]), True)


@cache
def commissioned_on(cycle):
    setup = AxisSetup(judge(commissioned=False), 10, cycle=cycle)
    return learn_baseline(blocks(deaf(run()), rate=RATE), "x", setup, force=False)


def misfits(results):
    return {each.judgement.reason == reasons.OTHER_PROGRAM for each in judged(results)}


def after_commissioning(track, cycle, **changed):
    heard = judge(commissioned=False)
    heard.use_baseline(replace(commissioned_on(CYCLE), **changed))
    pipeline = Pipeline({"x": AxisSetup(heard, 10, cycle=cycle)})
    return list(pipeline.play(blocks(deaf(track), rate=RATE))), pipeline["x"].alarm


@pytest.mark.parametrize("min_mm", [-600, -425])
def test_the_tones_show_limits_that_do_not_fit_the_loaded_program(min_mm):
    damaged = run(seed=3, fault="inner_race")
    results, alarm = after_commissioning(damaged, replace(CYCLE, min_mm=min_mm))
    assert (misfits(results), alarm.state) == ({True}, "unknown")
    assert alarm.reason == say(reasons.OTHER_PROGRAM)


def test_with_no_tones_the_commissioned_length_shows_them():
    sounds = [
        replace(s, fine_density=s.fine_density * 0 + 1) for s in commissioned_on(CYCLE).sounds
    ]
    toneless = {"sounds": tuple(sounds), "stroke_mm": CYCLE.stroke_mm}
    longer = replace(CYCLE, min_mm=-600)
    assert misfits(after_commissioning(run(), longer, **toneless)[0]) == {True}
    assert misfits(after_commissioning(run(longer), longer, **toneless)[0]) == {False}


def test_an_override_is_not_taken_for_another_program():
    damaged = run(seed=3, override=1.3, fault="inner_race", fault_db=15, spindle_db=-6)
    results, alarm = after_commissioning(damaged, CYCLE)
    assert misfits(results) == {False} and alarm.state == "inner_race"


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
