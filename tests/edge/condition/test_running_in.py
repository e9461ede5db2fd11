"""A new bearing that gets quieter, through the real judge."""

import pytest

from edge.condition.stored import StoredCondition
from edge.judges import shipped_judge
from edge.pipeline.axis import AxisSetup
from edge.pipeline.pipeline import Pipeline
from models.physics.catalogue import find_bearing
from tests.edge.pipeline.rig import verdicts
from tests.edge.service.rig import commissioning, joined, moves


@pytest.fixture(scope="module")
def started():
    judge = shipped_judge(find_bearing("6205"))

    def start():
        judge.use_baseline(commissioning().baseline)
        return Pipeline({"x": AxisSetup(judge, 10)})

    return start


def play(pipeline, *levels_db):
    runs = (moves(4, level_g=0.05 * 10 ** (db / 20), seed=-db) for db in levels_db)
    return verdicts(pipeline.play(joined(*runs)))


def test_it_is_no_notice_and_the_baseline_follows_it_down_also_after_a_restart(started):
    pipeline = started()
    assert set(play(pipeline, 0, -3, -6, -9, -12, -12)) == {"healthy"}
    assert pipeline["x"].alarm.notices == []
    stored = pipeline["x"].alarm.snapshot().model_dump_json()
    later = started()
    later["x"].alarm.restore(StoredCondition.model_validate_json(stored))
    assert set(play(later, 0)) == {"abnormal"}


def test_a_sudden_loss_in_every_band_is_the_sensors_and_is_not_followed(started):
    pipeline = started()
    play(pipeline, 0, -9, -9, -9)
    assert [notice.code for notice in pipeline["x"].alarm.notices] == ["quieter_sensor"]
    assert not any(pipeline["x"].alarm.quieter_db)
