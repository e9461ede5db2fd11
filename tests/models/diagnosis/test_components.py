"""An axis with a 60° bearing whose orders lie among the nut's."""

from dataclasses import replace
from functools import cache

import pytest

from benchmarks.accuracy.components import machine
from edge.sentences import say
from models.diagnosis.judge import Judge
from models.physics.bearing import Orders
from models.physics.catalogue import find_bearing
from models.physics.components import Mechanics, Motor, guide_order, nut_order
from models.verdicts import COMPONENTS
from tests.models.diagnosis.axis import baseline_of, judge, strokes, verdicts

AXIS = Mechanics(Orders(8.3, 9.7, 3.2), find_bearing("6205"), nut=11.3, guide=0.787)


@cache
def learnt(true):
    return baseline_of(strokes(true, moves=4, seed=0), true.orders)


def judged(true=AXIS, described=None, says="healthy", commissioned=True, **settings):
    """The last of a round trip."""
    told = judge(says, commissioned=False)
    axis = Judge(
        told.model, told.network, described or true, learnt(true) if commissioned else None
    )
    return [axis.judge(stroke) for stroke in strokes(true, **settings)][-1]


def test_rates_follow_from_the_balls():
    assert nut_order(5.556, 33, 0) == pytest.approx(8.22, abs=0.01)
    assert nut_order(5.556, 33, 32) == pytest.approx(8.71, abs=0.01)
    assert guide_order(4.0, 10) == 1.25


@pytest.mark.parametrize(
    ("settings", "verdict", "component", "order"),
    [
        ({"fault": "outer_race"}, "outer_race", "bearing", 8.3),
        ({"fault": "inner_race", "fault_on": "far_bearing"}, "inner_race", "far_bearing", 5.415),
        ({"fault": "nut"}, "abnormal", "nut", 11.3),
        ({"fault": "screw"}, "abnormal", "screw", 11.3),
        ({"fault": "guide"}, "abnormal", "guide", 0.787),
        ({"fault": "coupling"}, "abnormal", "coupling", 1.0),
    ],
)
@pytest.mark.parametrize("fault_db", [0, 15])
def test_each_component_is_blamed_for_its_own_damage(settings, verdict, component, order, fault_db):
    found = judged(fault_db=fault_db, **settings)
    assert (found.verdict, found.component, found.candidates) == (verdict, component, ())
    assert found.evidence.order == pytest.approx(order, rel=0.02)
    assert getattr(found.evidence, f"{component}_db") > 10


@pytest.mark.parametrize("fault_db", [-3, 0, 6])
def test_a_couplings_knock_is_not_blamed_on_a_nut_at_one_of_its_harmonics(fault_db):
    axis, run = replace(AXIS, nut=10.025), {"machine": 102, "feed_mm_s": 85, "stroke_mm": 660}
    told, baseline = judge(), baseline_of(strokes(axis, moves=8, seed=0, **run), axis.orders)
    own = Judge(told.model, told.network, axis, baseline)
    knocking = strokes(axis, moves=4, seed=2, fault="coupling", fault_db=fault_db, **run)
    assert {own.judge(stroke).component for stroke in knocking} == {"coupling"}


@pytest.mark.parametrize("number", [104, 135, 148])
def test_nor_are_its_stray_lines_blamed_on_a_bearing(number):
    axis, run = machine(number)
    told, baseline = judge(), baseline_of(strokes(axis, moves=8, seed=0, **run), axis.orders)
    own = Judge(told.model, told.network, axis, baseline)
    knocking = strokes(axis, moves=4, seed=2, fault="coupling", **run)
    assert {sign.component for each in knocking for sign in own.judge(each).signs} == {"coupling"}


def test_a_nut_at_a_whole_order_is_not_taken_for_the_motors_poles():
    assert judged(replace(AXIS, nut=12.01), fault="nut").component == "nut"


def test_a_nut_at_the_bearings_rate_gives_both_and_how_to_tell_them_apart():
    found = judged(replace(AXIS, nut=8.28), fault="nut")
    assert (found.verdict, found.component, found.candidates) == (
        "abnormal",
        None,
        ("bearing", "nut"),
    )
    assert "listen at each" in say(found.reason)


@pytest.mark.parametrize("described", [None, Mechanics(AXIS.bearing)])
def test_a_worn_stretch_at_the_bearings_rate_is_the_screw(described):
    found = judged(replace(AXIS, nut=9.6), described, fault="screw", worn_mm=(120, 420))
    assert (found.verdict, found.component) == ("abnormal", "screw")
    assert found.location_mm == pytest.approx(270, abs=25)


def test_a_short_stroke_within_a_worn_stretch_does_not_blame_the_bearing():
    worn = {"fault": "screw", "worn_mm": (120, 420), "start_mm": 140, "stroke_mm": 250}
    found = judged(replace(AXIS, nut=9.6), enable=True, **worn)
    assert (found.component, found.candidates) == (None, ("bearing", "nut", "screw"))


def test_two_bearings_of_one_design_give_the_race_but_not_the_end():
    found = judged(replace(AXIS, far_bearing=AXIS.bearing), fault="outer_race")
    assert (found.verdict, found.component) == ("outer_race", None)
    assert found.candidates == ("bearing", "far_bearing")


@pytest.mark.parametrize(
    ("described", "candidates"),
    [
        (Mechanics(AXIS.bearing), ("far_bearing", "motor")),
        (Mechanics(nut=11.3, guide=0.787), ("bearing", "far_bearing", "motor")),
        # No screw support strikes as seldom as this.
        (Mechanics(find_bearing("30TAC62B"), nut=11.3, guide=0.787), ("far_bearing", "motor")),
    ],
)
def test_impacts_that_fit_nothing_described_leave_the_rest_as_candidates(described, candidates):
    found = judged(described=described, fault="outer_race", fault_on="far_bearing")
    assert (found.verdict, found.component, found.candidates) == ("abnormal", None, candidates)
    assert found.evidence.order == pytest.approx(3.585, rel=0.02)


@pytest.mark.parametrize("commissioned", [True, False])
def test_with_no_orders_the_fundamental_is_found_among_its_sidebands(commissioned):
    found = judged(AXIS, Mechanics(), commissioned=commissioned, fault="inner_race", modulation=1)
    assert found.verdict == "abnormal"
    assert found.evidence.order == pytest.approx(9.7, rel=0.02)


def test_with_no_orders_a_faint_fault_is_raised_all_the_same():
    assert judged(described=Mechanics(), fault="outer_race", fault_db=-12).verdict == "abnormal"


BELTED = replace(AXIS, motor=Motor(find_bearing("6203"), turns=2))


@pytest.mark.parametrize(
    ("settings", "verdict", "component"),
    [
        ({"fault": "outer_race", "fault_on": "motor"}, "outer_race", "motor"),
        ({"fault": "belt"}, "abnormal", "belt"),
        ({"clack_mm": 310, "moves": 3}, "abnormal", "cover"),
        ({"pit_mm": 310, "moves": 3}, "abnormal", "screw"),
    ],
)
def test_motor_belt_and_cover_are_blamed_for_their_own_damage(settings, verdict, component):
    found = judged(BELTED, **settings)
    assert (found.verdict, found.component) == (verdict, component)


def test_the_line_that_commissioning_learnt_describes_the_nut():
    described = Mechanics(find_bearing("30TAC62B"))
    assert judged(described=described, fault="nut").component == "nut"
    found = judged(described=described, fault="outer_race")
    assert "bearing" in found.candidates and not {"nut", "screw", "guide"} & set(found.candidates)


@pytest.mark.parametrize(
    ("settings", "own"),
    [
        ({"fault": "outer_race", "fault_on": "far_bearing"}, "far_bearing_db"),
        ({"fault": "nut"}, "nut_db"),
        ({"fault": "screw"}, "screw_db"),
        ({"pit_mm": 310, "moves": 3}, "screw_db"),
        ({"fault": "guide"}, "guide_db"),
    ],
)
def test_a_faults_evidence_is_drawn_for_its_own_component_only(settings, own):
    figures = vars(judged(fault_db=9, **settings).evidence)
    lines = [f"{name}_db" for name in (*COMPONENTS, "outer", "inner", "ball", "cage")]
    assert [name for name in lines if (figures[name] or 0) > 6] == [own]


def test_a_drives_interference_blames_no_component():
    found = judged(replace(AXIS, far_bearing=None), drive_db=0)
    assert (found.component, found.candidates) == (None, ())
    assert "shield" in say(found.reason)


def test_an_outer_race_that_strikes_at_the_mains_rate_is_named_if_it_stops_with_the_axis():
    both = strokes(fault="outer_race", fault_db=3, feed_mm_s=140)
    assert verdicts(judge(), both) == ["outer_race"] * 2
    assert "abnormal" in verdicts(judge(), [replace(each, rest_g=None) for each in both])
