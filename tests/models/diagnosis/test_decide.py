from dataclasses import replace

import numpy as np
import pytest

from drivers.block import Block
from drivers.sim.axis import SimAxis
from drivers.sim.settings import SimSettings
from drivers.sim.source import SimSource, simulate
from edge.pipeline.axis import AxisSetup
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import JudgedStroke
from edge.sentences import say
from models.physics.components import Mechanics
from models.verdicts import FAULTS
from tests.models.diagnosis.axis import (
    BEARING,
    baseline_of,
    judge,
    strokes,
    strokes_in,
    unplaced,
    verdicts,
    with_impacts,
    with_samples,
)
from tests.simulated import simulate_track


def test_the_networks_odds_tip_a_faint_comb_and_cannot_hide_a_clear_one():
    faulty = [strokes(moves=1, fault="outer_race", fault_db=db)[0] for db in range(-20, -7, 2)]
    named = {
        says: [judge(says).judge(each).verdict == "outer_race" for each in faulty]
        for says in ("outer_race", "inner_race")
    }
    assert sum(named["outer_race"]) > sum(named["inner_race"])
    assert not named["outer_race"][0] and named["inner_race"][-1]


def test_the_network_alone_names_no_part_and_raises_nothing():
    judgement = judge("inner_race").judge(strokes(moves=1)[0])
    assert (judgement.verdict, judgement.signs, judgement.confidence) == ("unknown", (), 0)
    assert judgement.probabilities["inner_race"] > 0.99


def test_a_model_out_of_its_depth_says_unknown_but_hides_no_change_from_the_baseline():
    far = {"whitening": np.ones((1, 1)), "centres": np.full((1, 1), 9.0), "limit": np.ones(1)}
    extras = {f"novelty.{name}": array for name, array in far.items()}
    healthy_then_faulty = strokes(moves=1) + strokes(moves=1, fault="outer_race")
    for commissioned, expected in ((False, "unknown"), (True, "outer_race")):
        axis = judge("ball", commissioned=commissioned)
        axis.model = replace(axis.model, extras=extras)
        assert verdicts(axis, healthy_then_faulty) == ["unknown", expected]


def test_a_warm_up_is_healthy_and_a_clear_change_is_abnormal():
    [stroke] = strokes(moves=1)
    louder = [with_samples(stroke, stroke.accel_g * gain) for gain in (0.7, 1.3, 3)]
    assert verdicts(judge(), louder) == ["healthy", "healthy", "abnormal"]
    assert "impacts at 2.3" in say(judge().judge(with_impacts(stroke, 23, 0.5)).reason)


def test_with_no_bearing_a_fault_is_abnormal():
    assert verdicts(judge("outer_race", None), strokes(fault="outer_race")) == ["abnormal"] * 2


def test_a_speed_far_from_any_that_was_learnt_is_unknown_with_that_reason():
    judgement = judge().judge(strokes(moves=1, feed_mm_s=230)[0])
    assert judgement.verdict == "unknown"
    assert "not commissioned: 1380 rpm" in say(judgement.reason)


@pytest.mark.parametrize("feed_mm_s", [50, 75, 140, 200])
@pytest.mark.parametrize("fault", [None, "outer_race", "inner_race"])
def test_one_feed_serves_from_half_to_twice_itself(feed_mm_s, fault):
    found = verdicts(judge(), strokes(feed_mm_s=feed_mm_s, fault=fault, fault_db=3))
    assert found == [fault or "healthy"] * 2


def test_fast_impacts_are_a_cutter_unless_the_tool_is_known_to_be_clear():
    milling = with_impacts(strokes(moves=1, stroke_mm=300)[0], 190, 0.6)
    assert "190 Hz" in say(judge().judge(milling).reason)
    assert verdicts(judge(), [milling, replace(milling, free_travel=True)]) == [
        "unknown",
        "abnormal",
    ]


def test_a_cutter_at_a_bearings_rate_is_not_believed_while_other_moves_are_quiet():
    cycle = strokes(moves=1)
    milling = [with_impacts(strokes(moves=1, stroke_mm=300)[0], 10 * BEARING.outer, 1.0)]
    faulty_cycle = strokes(moves=1, fault="outer_race", fault_db=6)
    found = verdicts(judge(), cycle + milling * 4 + faulty_cycle)
    assert found == ["healthy", *["unknown"] * 4, "outer_race"]
    # With no quiet move left to set against it, the same sound is the bearing's.
    assert verdicts(judge(), cycle + milling * 31)[-1] == "outer_race"


@pytest.mark.parametrize("commissioned", [True, False])
def test_a_pit_is_placed_in_both_directions_and_not_blamed_on_the_bearing(commissioned):
    axis = judge("outer_race", commissioned=commissioned)
    verdicts(axis, strokes(moves=4))
    found = [axis.judge(stroke) for stroke in strokes(moves=4, pit_mm=310)]
    assert [each.verdict for each in found] == ["unknown", "abnormal", "abnormal", "abnormal"]
    assert [each.location_mm for each in found] == pytest.approx([310] * 4, abs=10)
    assert f"{found[-1].location_mm:.0f} mm" in say(found[-1].reason)
    profile = found[-1].profile
    assert profile.centres_mm[profile.level_db.argmax()] == pytest.approx(310, abs=10)


def test_a_noisy_place_that_was_commissioned_stays_healthy_when_the_encoder_counts_from_elsewhere():
    axis = judge()
    axis.baseline = baseline_of(strokes(moves=4, seed=0, pit_mm=310), trusting=True)
    shifted = [
        replace(stroke, position_mm=stroke.position_mm - 137)
        for stroke in strokes(moves=4, pit_mm=310)
    ]
    assert verdicts(axis, shifted) == ["healthy"] * 4


def test_a_pit_does_not_hide_a_bearing_fault():
    assert verdicts(judge(), strokes(pit_mm=310, fault="inner_race")) == ["inner_race"] * 2


def test_knocks_at_different_places_are_never_abnormal():
    axis = judge()
    found = [axis.judge(strokes(moves=1, pit_mm=at)[0]).verdict for at in (100, 400, 250, 170)]
    assert found == ["unknown"] * 4


def two_axes(x_fault, y_fault):
    faults = {"x": x_fault, "y": y_fault}
    axes = {
        name: SimAxis(
            SimSettings(pace=0, moves=6, seed=seed, casting="bed", fault=fault, fault_db=12),
            10,
            Mechanics(BEARING),
        )
        for seed, (name, fault) in enumerate(faults.items(), 1)
    }
    cell = Pipeline({name: AxisSetup(judge(), 10) for name in axes})
    results = list(cell.play(SimSource(axes).blocks()))
    return cell, [r.judgement for r in results if isinstance(r, JudgedStroke) and r.axis == "y"]


def test_only_the_axis_that_a_fault_comes_from_is_blamed():
    cell, heard_on_y = two_axes("outer_race", None)
    assert cell["x"].alarm.state == "outer_race"
    assert cell["y"].alarm.state not in FAULTS
    assert all("axis x" in say(each.reason) for each in heard_on_y)


def test_two_faulty_axes_are_both_blamed():
    cell, _ = two_axes("outer_race", "outer_race")
    assert cell["x"].alarm.state == cell["y"].alarm.state == "outer_race"


def test_a_commissioned_axis_names_what_an_uncommissioned_one_does():
    elsewhere = strokes(feed_mm_s=150, fault="inner_race")
    assert verdicts(judge(), elsewhere) == ["inner_race"] * 2
    # A faint fault that got into the baseline, and has grown since.
    axis, grown = judge(), strokes(fault="outer_race", fault_db=-3)
    axis.baseline = baseline_of(strokes(moves=6, seed=0, fault="outer_race", fault_db=-11))
    assert verdicts(axis, grown) == verdicts(judge(commissioned=False), grown) == ["outer_race"] * 2


def test_after_a_restart_milling_at_the_test_cycles_feed_is_still_no_fault():
    passes = [
        with_impacts(strokes(moves=1, start_mm=at, stroke_mm=200)[0], 70, 1.0)
        for at in (0, 90, 300)
    ]
    assert verdicts(judge(), passes * 11) == ["unknown"] * 33


def test_a_recording_with_a_stated_speed_is_never_put_down_to_cutting():
    assert (
        judge().judge(unplaced(with_impacts(strokes(moves=1)[0], 170, 0.6))).verdict == "abnormal"
    )


def test_a_wide_spall_with_little_in_its_first_harmonic_is_a_fault():
    stroke = unplaced(strokes(moves=1)[0])
    turns = np.arange(len(stroke.accel_g)) / 10_000 * 10 * BEARING.outer
    swell = 1 + sum(
        depth * np.cos(2 * np.pi * n * turns) for n, depth in ((2, 0.3), (3, 0.3), (4, 0.4))
    )
    assert judge().judge(with_samples(stroke, 3.5 * swell * stroke.accel_g)).verdict in FAULTS


def test_impacts_that_go_on_at_standstill_name_no_part():
    track = simulate_track(orders=BEARING, moves=2, seed=1)
    since_s = np.arange(len(track.accel_g)) / 10_000 % (0.1 / BEARING.outer)
    ringing = np.sin(2 * np.pi * 2500 * since_s) * np.exp(-since_s / 0.0008)
    noisy = replace(track, accel_g=(track.accel_g + 0.6 * ringing).astype(np.float32))
    found = [judge("outer_race").judge(s) for s in strokes_in([Block(0, 10_000, {"x": noisy})])]
    assert [(each.verdict, "stands still" in say(each.reason)) for each in found] == [
        ("unknown", True)
    ] * 2


def test_a_faint_line_does_not_explain_a_loud_change():
    [stroke] = strokes(moves=1, fault="outer_race", fault_db=-13)
    assert judge("outer_race").judge(stroke).verdict == "outer_race"
    louder = judge().judge(with_samples(stroke, 4 * stroke.accel_g))
    assert (louder.verdict, louder.component) == ("abnormal", None)
    assert "race" not in louder.evidence.summary


def test_each_of_two_faults_has_its_own_evidence():
    found = judge().judge(strokes(moves=1, fault="compound", fault_db=6)[0])
    assert found.verdict == "compound"
    for sign in found.signs:
        word = sign.part.removesuffix("_race")
        assert word in say(sign.reason) and getattr(sign.evidence, f"{word}_db") > 10


def states_of(**settings):
    pipeline = Pipeline({"x": AxisSetup(judge(), 10)})
    results = pipeline.play(simulate(orders=BEARING, moves=12, seed=1, **settings))
    return [each for each in results if isinstance(each, JudgedStroke)]


def test_a_cycle_raises_what_none_of_its_strokes_shows():
    results = states_of(fault="outer_race", fault_db=-18)
    assert not any(judge().judge(each.stroke).signs for each in results)
    first = next(each for each in results if each.judgement.signs)
    assert first.judgement.signs[0].strokes > 3
    assert first.state == results[-1].state == "outer_race"


def test_and_what_only_a_few_of_them_show():
    assert states_of(fault="outer_race", fault_db=-17.5)[-1].state == "outer_race"


def test_a_clear_fault_is_raised_within_three_strokes_of_one_direction():
    assert states_of(fault="inner_race")[4].state == "inner_race"


def test_the_pooled_evidence_of_before_a_repair_raises_nothing_after_it():
    axis = judge()
    verdicts(axis, strokes(moves=3, fault="outer_race", fault_db=-15))
    assert not set(verdicts(axis, strokes(moves=6, seed=2))) & set(FAULTS)
