import pytest

from edge.condition import words
from edge.messages import SEVERITIES
from models.verdicts import COMPONENT_WORDS, COMPONENTS
from tests.edge import made

SHAPES = [
    {"component": "bearing", "part": "ball"},
    {"candidates": ["nut", "screw"]},
    {"candidates": list(COMPONENTS)},
    {"from_mm": 300, "to_mm": 300},
    {},
]


@pytest.mark.parametrize("component", COMPONENTS)
def test_a_named_component_is_to_be_ordered_and_replaced(component):
    finding = made.finding(component=component)
    assert words.headline(finding).startswith(f"Replace {COMPONENT_WORDS[component]}")
    assert "Order " in words.advice(finding)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_finding_says_how_soon(shape):
    advice = [words.advice(made.finding(severity=each, **shape)) for each in SEVERITIES]
    for said, soon in zip(advice, ("next planned stop", "soon", "first chance"), strict=True):
        assert soon in said


def test_candidates_are_all_named_with_what_would_tell_them_apart():
    both = made.finding(candidates=["bearing", "far_bearing"], reason="listen at each end")
    assert all(COMPONENT_WORDS[name] in words.headline(both) for name in both.candidates)
    assert words.advice(both).endswith("before you order anything. Listen at each end.")
    assert "the motor coupling" in words.advice(made.finding(candidates=list(COMPONENTS)))


def test_a_worn_stretch_is_given_from_and_to_and_a_pit_as_a_point():
    worn = made.finding(component="screw", from_mm=120.4, to_mm=260)
    pit = made.finding(component="screw", from_mm=305, to_mm=315)
    assert words.headline(worn) == "Replace the ball screw: it is worn from 120 to 260 mm"
    assert words.headline(pit) == "Replace the ball screw: it is damaged at 310 mm"


def test_a_severe_finding_with_candidates_is_more_urgent_than_a_slight_named_one():
    severe = made.finding(candidates=["nut", "screw"], severity="severe")
    assert words.urgency(severe) < words.urgency(made.finding(component="nut"))
