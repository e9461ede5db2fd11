from dataclasses import replace

import numpy as np
import pytest

from models.diagnosis import commissioning as stored
from models.diagnosis.commissioning import load_commissioning, save_commissioning
from models.diagnosis.judge import Judge
from models.diagnosis.learning import commission, learn
from models.errors import ModelError
from models.inference.load import load_network
from models.physics.components import Mechanics
from models.shipped import SHIPPED_MODEL
from tests.models.diagnosis.axis import (
    BEARING,
    baseline_of,
    judge,
    strokes,
    surveyed,
    with_impacts,
    with_samples,
)


@pytest.fixture(scope="module")
def learnt():
    return commission(strokes(moves=4, seed=0), Mechanics(BEARING))


def test_each_direction_gets_a_baseline(learnt):
    points = learnt.baseline.sounds
    assert [(p.direction, round(p.rpm), p.strokes) for p in points] == [
        ("+", 600, 2),
        ("-", 600, 2),
    ]


def test_a_stored_commissioning_opens_whole(learnt, tmp_path):
    save_commissioning(learnt, tmp_path / "x")
    opened = load_commissioning(tmp_path / "x")
    assert (opened.model.id, opened.baseline.id) == (learnt.model.id, learnt.baseline.id)
    assert opened.orders == BEARING
    for mine, theirs in zip(opened.baseline.sounds, learnt.baseline.sounds, strict=True):
        np.testing.assert_equal(
            vars(replace(mine, travel_profile=None)), vars(replace(theirs, travel_profile=None))
        )
        np.testing.assert_equal(vars(mine.travel_profile), vars(theirs.travel_profile))
    np.testing.assert_equal(*([vars(e) for e in each.excerpts()] for each in (opened, learnt)))


def test_a_newer_format_and_a_plain_model_are_refused(learnt, tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(stored, "FORMAT", stored.FORMAT + 1)
        save_commissioning(learnt, tmp_path / "x")
    with pytest.raises(ModelError, match="upgrade feedmon"):
        load_commissioning(tmp_path / "x")
    with pytest.raises(ModelError, match="no commissioning"):
        load_commissioning(SHIPPED_MODEL)


def test_adding_a_cold_run_and_a_new_speed_keeps_what_was_known(learnt):
    cold = [with_samples(s, s.accel_g * 2.5) for s in strokes(seed=2)]
    fast = strokes(feed_mm_s=230)
    extended = learn(surveyed(cold + fast).finish(), BEARING, learnt)
    assert len(extended.baseline.sounds) == 4

    def verdicts(baseline):
        axis = judge()
        axis.baseline = baseline
        return [axis.judge(stroke).verdict for stroke in (strokes()[0], cold[0], fast[0])]

    assert verdicts(learnt.baseline) == ["healthy", "abnormal", "unknown"]
    assert verdicts(extended.baseline) == ["healthy"] * 3


def test_running_that_shows_a_fault_is_refused_with_the_part():
    with pytest.raises(ModelError, match="already shows inner-race damage"):
        surveyed(strokes(fault="inner_race")).finish()


def test_one_odd_stroke_in_a_long_run_is_left_out():
    healthy = strokes(moves=8)
    loud = with_samples(healthy[0], healthy[0].accel_g * 5)
    collector = surveyed([*healthy, loud, *strokes(moves=1, fault="outer_race")])
    assert [len(speed.strokes) for speed in collector.finish()] == [4, 4]
    assert collector.left_out.total() == 2


def test_two_seconds_are_enough_and_less_is_not():
    assert len(surveyed(strokes(moves=1, stroke_mm=250)).finish()) == 1
    with pytest.raises(ModelError, match="2 s of steady running"):
        surveyed(strokes(moves=1, stroke_mm=200)).finish()


@pytest.mark.parametrize(
    ("orders", "settings", "words"),
    [
        (None, {"fault": "outer_race"}, "no `bearing` with known"),
        (None, {"pit_mm": 300, "pit_db": 20}, r"a knock at (29|30)\d mm"),
        (BEARING, {"pit_mm": 300, "pit_db": 20}, r"a knock at (29|30)\d mm"),
    ],
)
def test_so_are_other_clear_impacts_that_could_be_damage(orders, settings, words):
    with pytest.raises(ModelError, match=words):
        surveyed(strokes(**settings), orders).finish()


def test_a_nuts_line_is_learnt_if_it_is_faint_or_no_rate_of_the_bearing():
    clear = [with_impacts(stroke, 92.4, 0.3) for stroke in strokes()]
    with pytest.raises(ModelError, match=r"9\.2\d× shaft speed"):
        surveyed(clear, None).finish()
    for healthy, orders, order in ((clear, BEARING, 9.24), (strokes(), None, None)):
        lines = baseline_of(healthy, orders).sounds[0].strongest_lines(4)
        assert lines and lines[0][0] == pytest.approx(order or 12, rel=0.01 if order else 0.13)


@pytest.mark.parametrize("feed_mm_s", [50, 200])
def test_a_commissioning_by_0_1_0_serves_from_half_to_twice_its_speed(data, feed_mm_s, tmp_path):
    old = load_commissioning(data.parent / "released/0.1.0/state/commissioning/x.safetensors")
    save_commissioning(old, tmp_path / "again")
    for learnt in (old, load_commissioning(tmp_path / "again")):
        axis = Judge(learnt.model, load_network(learnt.model), Mechanics(BEARING), learnt.baseline)
        for fault in (None, "inner_race", "outer_race"):
            [stroke] = strokes(moves=1, stroke_mm=300, feed_mm_s=feed_mm_s, fault=fault, fault_db=3)
            assert axis.judge(stroke).verdict == (fault or "healthy")
