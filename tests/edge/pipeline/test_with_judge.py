"""The pipeline with the real judge, on the simulated axis."""

import pytest

from drivers.block import Gap
from drivers.sim.settings import SimSettings
from drivers.sim.source import SimAxis, SimSource, simulate
from edge.judges import shipped_judge
from edge.pipeline.axis import AxisSetup
from edge.pipeline.extractor import extract_strokes
from edge.pipeline.pipeline import Pipeline
from models.diagnosis.judge import Judge
from models.diagnosis.learning import commission
from models.physics.catalogue import find_bearing
from models.physics.components import Mechanics
from models.verdicts import PARTS
from tests.edge.pipeline.rig import RATE, blocks, changes, judged, verdicts
from tests.simulated import simulate_track

ORDERS = find_bearing("6205")


@pytest.fixture(scope="module")
def judge():
    return shipped_judge(ORDERS)


def test_cross_talk_of_minus_10_db_names_no_part_on_the_healthy_axis(judge):
    def axis(**settings):
        together = SimSettings(pace=0, moves=6, casting="bed", cross_talk_db=-10, **settings)
        return SimAxis(together, 10, Mechanics(ORDERS))

    source = SimSource({"x": axis(fault="outer_race", fault_db=15), "y": axis(seed=1)})
    pipeline = Pipeline({name: AxisSetup(judge, 10) for name in "xy"})
    strokes = judged(pipeline.play(source.blocks()))
    assert pipeline["x"].alarm.state == "outer_race"
    on_y = [each.judgement.verdict for each in strokes if each.axis == "y"]
    assert len(on_y) == 6 and not set(on_y) & set(PARTS)


def test_a_commissioned_axis_stays_healthy_over_60_hours_off_and_a_cold_start(judge):
    warm = list(simulate(orders=ORDERS, moves=6))
    learnt = commission(
        [found.stroke for found in extract_strokes(warm, "x", 10)], Mechanics(ORDERS)
    )
    pipeline = Pipeline(
        {"x": AxisSetup(Judge(learnt.model, judge.network, Mechanics(ORDERS), learnt.baseline), 10)}
    )
    assert changes(pipeline.push(warm), "state") == ["healthy"]
    lost = 60 * 3600 * 10_000
    cold = simulate_track(orders=ORDERS, moves=6, seed=1, level_g=0.065)
    index = warm[-1].index + len(warm[-1]) + lost
    results = list(pipeline.play(blocks(cold, rate=10_000, index=index, gap=Gap("off", lost))))
    assert (verdicts(results), changes(results, "state")) == (["healthy"] * 6, [])


def test_a_stroke_judged_as_it_runs_gets_the_judgement_of_one_judged_whole(judge):
    track = simulate_track(orders=ORDERS, moves=2, fault="inner_race", rate_hz=RATE)

    def judgements(size):
        pipeline = Pipeline({"x": AxisSetup(judge, 10)})
        return [each.judgement for each in judged(pipeline.play(blocks(track, [size])))]

    for streamed, whole in zip(judgements(777), judgements(10**6), strict=True):
        assert (streamed.verdict, streamed.evidence) == (whole.verdict, whole.evidence)
        assert streamed.probabilities == pytest.approx(whole.probabilities, abs=1e-4)
