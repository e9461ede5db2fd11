from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from drivers.sim.source import SimAxis, SimSettings, SimSource
from edge.config.settings import GateSettings
from edge.pipeline.axis import AxisSetup
from edge.pipeline.outgoing import stroke_message
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.rapids import MOST_RAPIDS
from models.diagnosis.judge import Judge
from models.diagnosis.learning import commission
from models.physics.components import Mechanics
from models.stroke import PooledRapids
from models.verdicts import FAULTS
from tests.edge.pipeline.rig import blocks, changes, judged, skips
from tests.models.diagnosis.axis import BEARING, judge, strokes, strokes_in
from tests.models.diagnosis.test_mounting import on_spring, using
from tests.simulated import simulate_track

RATE = 10_000
RAPIDS = {"programme": "rapids", "accel_mm_s2": 4000, "spindle_db": 6, "moves": 50}


@cache
def run(**settings):
    return simulate_track(**RAPIDS | settings)


def play(track, axis=None, size=1000, **gate):
    setup = AxisSetup(axis or judge(), 10, GateSettings(**gate))
    return list(Pipeline({"x": setup}).play(blocks(track, [size], RATE)))


def pooled(results, axis="x"):
    return [
        each
        for each in judged(results)
        if isinstance(each.stroke, PooledRapids) and each.axis == axis
    ]


@pytest.mark.parametrize("fault", [None, "outer_race", "inner_race"])
def test_rapids_alone_raise_a_fault_and_never_earn_healthy(fault):
    results = play(run(fault=fault, fault_db=0), judge(fault or "healthy"))
    assert {each.judgement.verdict for each in pooled(results)} == {fault or "healthy"}
    assert changes(results, "state") == [fault] * bool(fault)
    message = stroke_message("m", "sim", pooled(results)[0])
    assert 1 < message.moves <= MOST_RAPIDS and 1500 < message.rpm < 3600


def test_the_spindles_noise_beside_rapids_sets_no_severity():
    results = pooled(play(run(fault="outer_race", fault_db=0), judge("outer_race")))
    assert {each.judgement.growth_db for each in results} == {None}


def test_a_faint_comb_in_rapids_is_named_though_the_network_misses_it():
    results = pooled(play(run(fault="outer_race", fault_db=-3), judge("healthy")))
    assert {each.judgement.verdict for each in results} == {"outer_race"}


def test_rapids_alone_find_a_pit():
    results = play(run(pit_mm=310, pit_db=15, moves=100))
    [sign] = [sign for each in pooled(results) for sign in each.judgement.signs][:1]
    assert changes(results, "state") == ["abnormal"]
    assert "screw" in sign.candidates and sign.span_mm[0] == pytest.approx(310, abs=15)


def test_an_axis_can_be_commissioned_on_rapids_alone():
    healthy = [s for s in strokes_in(blocks(run(seed=5), rate=RATE)) if isinstance(s, PooledRapids)]
    learnt, told = commission(healthy, Mechanics(BEARING)), judge()
    axis = Judge(told.model, told.network, told.mechanics, learnt.baseline)
    assert {each.judgement.verdict for each in pooled(play(run(), axis))} == {"healthy"}
    assert changes(play(run(fault="outer_race", fault_db=6), axis), "state") == ["outer_race"]


def test_a_spindle_that_is_off_is_no_loose_sensor_and_a_loose_one_is_heard_in_rapids():
    loud = strokes_in(blocks(run(seed=5, spindle_db=20), rate=RATE))
    healthy = [each for each in loud if isinstance(each, PooledRapids)] + strokes(moves=4)
    axis, track = using(commission(healthy, Mechanics(BEARING)).baseline), run(spindle_db=None)
    assert {each.judgement.verdict for each in pooled(play(track, axis))} == {"healthy"}
    loose = replace(track, accel_g=np.float32(on_spring(track.accel_g, 900)))
    assert {each.judgement.obstacle for each in pooled(play(loose, axis))} == {"sensor"}


def test_the_size_of_the_blocks_changes_nothing():
    one, other = (pooled(play(run(moves=25), size=size)) for size in (333, 25_000))
    assert [each.judgement.evidence for each in one] == [e.judgement.evidence for e in other] != []


def test_cuts_and_the_knock_of_a_reversal_stay_out():
    track = run(backlash_g=8.0, enable=True, spindle_db=None)
    for each in pooled(play(replace(track, enabled=None))):
        assert max(np.abs(move.accel_g).max() for move in each.stroke.moves) < 4
        assert each.judgement.verdict == "healthy"
    assert pooled(play(replace(track, enabled=track.enabled & False))) == []


def test_a_spindle_that_strikes_at_the_bearings_rate_names_no_part():
    # Every rapid at 30 m/min, so that the spindle's line falls on one order in all of them.
    track = simulate_track(moves=30, stroke_mm=200, feed_mm_s=500, accel_mm_s2=4000, dwell_s=0.02)
    since_s = np.arange(len(track.accel_g)) / RATE % (1 / (50 * BEARING.outer))
    ringing = np.sin(2 * np.pi * 2500 * since_s) * np.exp(-since_s / 0.0005)
    noisy = replace(track, accel_g=np.float32(track.accel_g + 1.5 * ringing))
    results = pooled(play(noisy, judge("outer_race")))
    assert {each.judgement.verdict for each in results} == {"unknown"}


def test_a_fault_on_the_next_axis_is_not_blamed_on_this_one():
    def axis(**more):
        return SimAxis(SimSettings(pace=0, casting="bed", **RAPIDS | more))

    source = SimSource({"x": axis(), "y": axis(fault="outer_race", fault_db=15, machine=1)})
    pipeline = Pipeline({name: AxisSetup(judge("outer_race"), 10) for name in "xy"})
    results = list(pipeline.play(source.blocks()))
    assert pooled(results) and not {r.judgement.verdict for r in pooled(results)} & set(FAULTS)
    assert pipeline["y"].alarm.state == "outer_race"


def test_nothing_is_pooled_where_it_is_off_or_the_position_is_not_exact():
    track = run(moves=25)
    stated = replace(track, position_error_mm=np.full(len(track.accel_g), 0.5, np.float32))
    held = replace(
        track, position_mm=np.repeat(track.position_mm[::400], 400)[: len(track.accel_g)]
    )
    for results in (play(track, rapid_mm_min=0), play(stated), play(held)):
        assert skips(results) and not pooled(results)


@pytest.mark.parametrize("fault", [None, "outer_race", "inner_race"])
def test_a_sweep_to_2400_rpm_and_back_is_judged(fault):
    sweep = {"feed_mm_s": 400, "accel_mm_s2": 130, "stroke_mm": 1200}
    [result] = judged(play(simulate_track(moves=1, fault=fault, fault_db=3, **sweep)))
    assert result.judgement.verdict == (fault or "healthy")
