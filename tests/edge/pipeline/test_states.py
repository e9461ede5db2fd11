"""From a simulated axis's samples to its state, with the shipped network and a baseline."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from drivers.block import Track
from edge.judges import shipped_judge
from edge.pipeline.axis import AxisSetup
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import Change
from models.diagnosis.judge import Judge
from models.physics.components import Mechanics
from models.verdicts import FAULTS
from tests.edge.pipeline.rig import blocks, changes
from tests.models.diagnosis.axis import BEARING, baseline
from tests.simulated import simulate_track

RATE = 10_000
shipped = cache(shipped_judge)


def run(moves=6, seed=2, **settings):
    return simulate_track(orders=BEARING, moves=moves, seed=seed, **settings)


def after_healthy(*tracks, orders=BEARING):
    """The state changes that follow `healthy`, and the alarm."""
    start = shipped(BEARING)
    judge = Judge(start.model, start.network, Mechanics(orders), baseline())
    pipeline = Pipeline({"x": AxisSetup(judge, 10)})
    results = list(pipeline.play(blocks(Track.join([run(seed=1), *tracks]), [10**5], RATE)))
    first, *later = [r for r in results if isinstance(r, Change) and r.kind == "state"]
    assert first.after == "healthy"
    return later, pipeline["x"].alarm


def with_impacts(track, order, peak_g=0.6):
    turns = np.abs(track.position_mm) / 10
    since_s = (turns * order % 1) / order / 10
    since_s = np.where(np.gradient(track.position_mm) < 0, 0.1 / order - since_s, since_s)
    moving = np.abs(np.gradient(track.position_mm)) > 0.005
    ringing = np.sin(2 * np.pi * 2500 * since_s) * np.exp(-since_s / 0.0008)
    return replace(track, accel_g=(track.accel_g + peak_g * ringing * moving).astype(np.float32))


def frozen(track):
    return replace(track, position_mm=0 * track.position_mm)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"level_g": 0.004}, "mounting"),
        ({"feed_mm_s": 40}, "override"),
        ({"feed_mm_s": 230, "stroke_mm": 400}, "override"),
        ({"feed_mm_s": 190, "stroke_mm": 400, "accel_mm_s2": 80}, "override"),
    ],
)
def test_a_cycle_that_cannot_be_judged_ends_healthy_with_a_remedy(settings, words):
    (change,), alarm = after_healthy(run(4, **settings))
    assert (change.after, alarm.state) == ("unknown", "unknown")
    assert words in change.reason and words in alarm.reason


@pytest.mark.parametrize(
    "settings", [{}, {"feed_mm_s": 130}, {"fault": "outer_race", "fault_db": 10}]
)
def test_so_does_an_axis_that_is_heard_moving_while_its_encoder_is_silent(settings):
    (change,), alarm = after_healthy(frozen(run(4, **settings)))
    assert (change.after, alarm.status) == ("unknown", "no_position")
    assert "encoder" in change.reason


def test_a_mended_encoder_gives_healthy_back():
    later, alarm = after_healthy(frozen(run(4)), run())
    assert (changes(later, "state"), alarm.status) == (["unknown", "healthy"], "ok")


def test_a_machine_that_is_off_or_works_on_other_axes_keeps_its_state():
    off = run(1, wait_s=30, seconds=20, level_g=1e-4)
    neighbour = frozen(run(level_g=0.05 * 10 ** (-10 / 20)))
    still = run(1, wait_s=60, seconds=40)
    time_s = np.arange(len(still.accel_g)) / RATE
    since_s = time_s % (1 / 240)
    drilling = np.sin(2 * np.pi * 900 * since_s) * np.exp(-since_s / 0.002) * (time_s % 4 < 3)
    drilled = replace(still, accel_g=(still.accel_g + 0.5 * drilling).astype(np.float32))
    assert after_healthy(off, neighbour, drilled)[0] == []


@pytest.mark.parametrize(
    "settings",
    [
        {"stroke_mm": 500},
        {"stroke_mm": 400},
        {"stroke_mm": 400, "fault_direction": "-"},
        {"feed_mm_s": 75},
        {"feed_mm_s": 150, "stroke_mm": 400},
    ],
)
def test_a_loud_fault_is_raised_within_a_cycle_of_another_length_or_speed(settings):
    later, _ = after_healthy(run(10, fault="outer_race", fault_db=10, **settings))
    assert changes(later, "state")[-1] == "outer_race"


def test_so_it_is_with_no_bearing_set():
    faulty = run(10, fault="outer_race", fault_db=10, stroke_mm=400)
    assert changes(after_healthy(faulty, orders=None)[0], "state") == ["abnormal"]


@pytest.mark.parametrize("order", [17, 20])
def test_fast_impacts_on_the_commissioned_move_are_a_fault(order):
    (change,), _ = after_healthy(with_impacts(run(), order))
    assert change.after == "abnormal" and "impacts at" in change.reason


def test_on_another_long_move_they_may_be_facing_passes_and_only_end_healthy():
    later, _ = after_healthy(with_impacts(run(10, stroke_mm=400), 17))
    assert changes(later, "state") == ["unknown"]


def test_a_faint_compound_fault_gives_one_alarm_and_at_most_one_change():
    later, _ = after_healthy(run(60, fault="compound", fault_db=-9.5))
    raised = [state for state in changes(later, "state") if state in FAULTS]
    assert 1 <= len(raised) <= 2 and later[-1].after == raised[-1]


def test_a_pit_is_not_cleared_by_moves_that_miss_it():
    later, alarm = after_healthy(run(8, pit_mm=450), run(26, stroke_mm=200, pit_mm=450))
    assert (changes(later, "state"), alarm.state) == (["abnormal"], "abnormal")
