from dataclasses import replace

import numpy as np
import pytest

from drivers.sim.source import simulate
from edge.pipeline.extractor import extract_strokes
from models.diagnosis.impact_meter import ImpactMeter
from tests.models.diagnosis.axis import BEARING


def stroke(**settings):
    (found,) = extract_strokes(simulate("x", BEARING, moves=1, **settings), "x", 10)
    return found.stroke


def steps_db(sizes):
    return np.diff(20 * np.log10([size.impacts_g for size in sizes]))


@pytest.mark.parametrize(("part", "order"), [("outer_race", 3.567), ("inner_race", 5.433)])
def test_twice_the_amplitude_is_twice_the_size_from_faint_to_loud(part, order):
    strokes = [stroke(fault=part, fault_db=db) for db in range(-9, 16, 6)]
    sizes = [ImpactMeter(each, None).size(order, None) for each in strokes]
    assert steps_db(sizes) == pytest.approx([6] * 4, abs=0.7)


def test_a_louder_axis_leaves_the_size_as_it_is():
    faulty, healthy = stroke(fault="outer_race"), stroke(seed=5)
    louder = replace(faulty, raw_g=faulty.raw_g + 1.7 * np.resize(healthy.raw_g, len(faulty.raw_g)))
    sizes = [ImpactMeter(each, None).size(3.567, None) for each in (faulty, louder)]
    assert steps_db(sizes) == pytest.approx([0], abs=1)


def test_a_pit_is_measured_at_its_place_and_not_where_the_stroke_never_came():
    meters = [ImpactMeter(stroke(pit_mm=300, pit_db=db), None) for db in (9, 15, 21)]
    assert steps_db([each.size(None, (300, 300)) for each in meters]) == pytest.approx(
        [6, 6], abs=1
    )
    assert meters[0].size(None, (900, 900)) is None


def test_noise_has_no_size():
    meters = [ImpactMeter(stroke(seed=seed, machine=seed), None) for seed in range(4)]
    sizes = [meter.size(order, None) for meter in meters for order in (2.31, 3.567, 5.433, 7.7)]
    assert {size.impacts_g for size in sizes} == {0}
