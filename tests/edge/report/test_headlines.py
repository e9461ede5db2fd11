"""For every simulated fault, the plots say what the headline says."""

from contextlib import closing
from functools import cache
from typing import get_args

import numpy as np
import pytest

from drivers.sim.settings import SimulatedFault
from drivers.sim.source import simulate
from edge.condition.words import component_name
from edge.pipeline.axis import AxisSetup
from edge.pipeline.pipeline import Pipeline
from edge.report.analysis import Analysis
from edge.report.views import view_of
from models.diagnosis.judge import Judge
from models.diagnosis.learning import commission
from models.inference.load import load_network
from models.physics.bearing import Orders
from models.physics.catalogue import find_bearing
from models.physics.components import Mechanics, Motor
from models.verdicts import COMPONENT_WORDS
from tests.models.diagnosis.axis import strokes

MOTOR = Motor(bearing=Orders(3.05, 4.95, 1.99), turns=2)
COUPLED = Mechanics(Orders(8.3, 9.7, 3.2), find_bearing("6205"), nut=11.3, guide=0.787)
BELTED = Mechanics(COUPLED.bearing, COUPLED.far_bearing, nut=11.3, motor=MOTOR)
# By name: the settings, the component, and its parts in the fixed bearing.
FAULTS = {
    "outer_race": ({}, "bearing", {"outer race"}),
    "inner_race": ({}, "bearing", {"inner race"}),
    "ball": ({}, "bearing", {"ball"}),
    "compound": ({}, "bearing", {"outer race", "inner race"}),
    "nut": ({}, "nut", set()),
    "screw": ({"worn_mm": (150, 380)}, "screw", set()),
    "guide": ({}, "guide", set()),
    "coupling": ({}, "coupling", set()),
    "belt": ({}, "belt", set()),
    "far bearing": ({"fault": "inner_race", "fault_on": "far_bearing"}, "far_bearing", set()),
    "motor": ({"fault": "outer_race", "fault_on": "motor"}, "motor", set()),
    "pit": ({"fault": None, "pit_mm": 310}, "screw", set()),
    "cover": ({"fault": None, "clack_mm": 310}, "cover", set()),
}
# A healthy axis's curves stay under the first. Those of damage are over the second.
QUIET_DB, LOUD_DB = 7, 9


@cache
def learnt(mechanics):
    found = commission(strokes(mechanics, moves=6, seed=0), mechanics)
    return found, load_network(found.model, "cpu")


def shown(mechanics, settings):
    found, network = learnt(mechanics)
    judge = Judge(found.model, network, mechanics, found.baseline)
    pipeline = Pipeline({"x": AxisSetup(judge, 10)})
    with closing(Analysis("vmc", pipeline["x"], dated=False)) as analysis:
        for result in pipeline.play(simulate("x", mechanics, moves=6, fault_db=6, **settings)):
            analysis.add(result)
        report = analysis.report()
    return report.axes[0].condition, view_of(report.axes[0], report.clock)


def loud(levels_db):
    assert not [name for name, db in levels_db.items() if QUIET_DB < db < LOUD_DB], levels_db
    return {name for name, db in levels_db.items() if db >= LOUD_DB}


def test_no_simulated_fault_is_left_out():
    assert set(get_args(SimulatedFault)) <= FAULTS.keys()


@pytest.mark.parametrize("name", FAULTS)
def test_only_what_the_headline_names_is_drawn_loud(name):
    settings, component, parts = FAULTS[name]
    mechanics = BELTED if component in ("motor", "belt") else COUPLED
    condition, view = shown(mechanics, {"fault": name} | settings)
    finding, charts = condition.findings[0], {chart.title[:8]: chart for chart in view.trends}
    assert COMPONENT_WORDS[component] in condition.headline
    named = set(map(component_name, finding.components))

    (stroke,) = (each for each in view.strokes if each.is_example)
    for chart, bars, expected in zip(
        ("Signs of", "Knocking"), stroke.bars.values(), (named, parts), strict=True
    ):
        curves = [each for each in charts[chart].layers if each.unit]
        assert loud({each.label: each.values["y"][-1] or 0 for each in curves}) == expected
        assert {each.label for each in curves if each.values["line_width"] > 2} == expected
        assert loud({bar.label: bar.level_db for bar in bars}) == expected
        assert {bar.label for bar in bars if bar.blamed} == expected

    if finding.order:
        layers = stroke.spectrum.layers
        line = next(each.values for each in layers if each.label == "this stroke")
        x, y = np.array(line["x"]), np.array(line["y"])
        bands = [each.values for each in layers if each.glyph == "quad"]
        ends = [end for band in bands for end in zip(band["left"], band["right"], strict=True)]
        assert max(y[(left <= x) & (x <= right)].max(initial=0) for left, right in ends) > 4

    if place_mm := settings.get("worn_mm") or settings.get("pit_mm") or settings.get("clack_mm"):
        said_mm = [
            int(word) for word in condition.headline.replace(":", " ").split() if word.isdigit()
        ]
        assert said_mm == pytest.approx(np.atleast_1d(place_mm), abs=25)
        line = next(each.values for each in stroke.profile.layers if each.label == "this stroke")
        assert (
            said_mm[0] - 15
            <= line["x"][np.nanargmax(np.array(line["y"], float))]
            <= said_mm[-1] + 15
        )
        marked = next(each.values["y"] for each in view.travel.layers if each.label.endswith(" mm"))
        assert marked[::3] == pytest.approx(said_mm, abs=1)
    else:
        assert not finding.span_mm
