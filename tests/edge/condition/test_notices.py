import pytest

from drivers.sim.source import simulate
from edge.condition.notices import Notices
from edge.pipeline.axis import AxisSetup
from edge.pipeline.pipeline import Pipeline
from tests.models.diagnosis.axis import judge, strokes


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"level_g": 0.065, "feed_mm_s": 60}, None),
        ({"feed_mm_s": 190}, None),
        ({"backlash_g": 5}, "backlash"),
        ({"shaft_tones": 8}, "misalignment"),
        ({"resonance_shift": -0.06}, "preload"),
        ({"level_g": 0.016}, "quieter_sensor"),
    ],
)
def test_a_small_change_gives_its_notice_and_leaves_the_state(settings, code):
    pipeline = Pipeline({"x": AxisSetup(judge(), 10)})
    list(pipeline.play(simulate(moves=6, seed=3, **settings)))
    assert [notice.code for notice in pipeline["x"].alarm.notices] == [code] * bool(code)
    assert pipeline["x"].alarm.state == "healthy"
    if code:
        list(pipeline.play(simulate(moves=5, seed=4)))
        assert not pipeline["x"].alarm.notices


def test_a_growing_fault_gives_a_notice_before_any_stroke_shows_it():
    axis, notices = judge(), Notices()
    for day, level_db in enumerate([-40] + [-19] * 6):
        for stroke in strokes(moves=4, seed=day, fault="outer_race", fault_db=level_db):
            judgement = axis.judge(stroke)
            assert not judgement.signs
            notices.add(judgement.drift, day)
    assert list(notices.active) == ["rising_impacts"]


def test_a_rise_must_last_for_days_and_is_told_once():
    notices, told = Notices(), []
    for day, level_db in enumerate([0, 0, 5, 5, 0, 5, 5, 5, 3.8, 4.2, 3.5, 1]):
        for _ in range(4):
            notices = Notices.model_validate_json(notices.model_dump_json())
            notices.add({"rising_level": level_db}, day)
        told.append(len(notices.active))
    assert told == [0] * 7 + [1] * 4 + [0]
