import pytest

from edge.condition.clocks import DAY_S, Calendar
from edge.history.trend import TrendPoint
from edge.report.content import Absence, AxisReport, Event
from edge.report.story import tell
from models.physics.bearing import Orders
from models.verdicts import COMPONENT_WORDS, COMPONENTS

NOW = 1000 * DAY_S
BLANK = TrendPoint._make([None] * len(TrendPoint._fields))._replace(
    strokes=1, direction="+", rpm=600
)


def daily(levels_db, verdict="outer_race", **fields):
    """One stroke a day, ending now."""
    return [
        BLANK._replace(time=NOW - ago * DAY_S, verdict=verdict, growth_db=level, **fields)
        for ago, level in zip(range(len(levels_db) - 1, -1, -1), levels_db, strict=True)
    ]


def story(**fields):
    return tell(AxisReport("x", Orders(3.6, 5.4, 2.4), "nidaq", True, **fields), Calendar(NOW))


def growth(points, events=()):
    facts = story(state="outer_race", points=points, events=list(events)).facts
    return next(fact[1:] for fact in facts if fact.label == "Growth")


@pytest.mark.parametrize(
    ("levels", "said"),
    [
        ([2, 2, 2, 5, 6, 8, 9, 9, 9], "Up 7 dB in 8 days"),
        ([9, 9, 9, 9, 9, 9, 25, 9], "Steady for 7 days"),
        ([14, 14, 14, 9, 9, 9], "Down 5 dB in 5 days"),
        ([2, 9, 9], "Too early to tell"),
        ([1] * 50 + [9] * 30, "Steady for 21 days"),
    ],
)
def test_growth_is_told_from_the_recent_strokes(levels, said):
    assert growth(daily(levels)) == (said, "impacts now 2.8 times as strong as when healthy")


def test_growth_follows_the_direction_that_shows_the_fault_at_any_speed():
    points = daily([3, 3, 3, 9, 9, 9]) + daily([0] * 6, "healthy", direction="-")
    points = [point._replace(rpm=300 + 100 * n) for n, point in enumerate(points)]
    assert growth(sorted(points, key=lambda point: point.time))[0] == "Up 6 dB in 5 days"


@pytest.mark.parametrize(
    "event",
    [Event(NOW - 6.5 * DAY_S, "commissioning"), Event(NOW - 4 * DAY_S, "state", "ball", "unknown")],
)
def test_growth_does_not_reach_back_to_an_earlier_baseline_or_bearing(event):
    assert growth(daily([30] * 5 + [9] * 7), [event])[0] == "Steady for 6 days"


def test_advice_gets_more_urgent_with_severity():
    advice = [story(state="ball", severity=s).advice for s in ("slight", "moderate", "severe")]
    assert "next planned stop" in advice[0]
    assert "soon" in advice[1]
    assert "first chance" in advice[2]


def test_a_monitor_that_has_stopped_does_not_vouch_for_the_axis():
    stopped = Absence("the monitor is not running", "Start it.", NOW - DAY_S)
    for days, tag in ((1, "not watched"), (9, "unknown")):
        told = story(state="healthy", last_judged=NOW - days * DAY_S, absence=stopped)
        assert (told.tone, told.tag, told.advice) == ("none", tag, "Start it.")
        assert any("not running" in note for note in told.notes)
    assert story(state="outer_race", absence=stopped).tone == "bad"
    assert story(state="healthy", status="no_position").tone == "none"


def test_faulty_latest_strokes_take_away_the_all_clear_unless_they_were_dismissed():
    points = daily([0] * 8, "healthy")[:-2] + daily([9, 9], "inner_race")
    told = story(state="healthy", points=points)
    assert (told.tone, told.headline) == ("watch", "The latest strokes show damage: inner race")
    assert told.verdicts == ["healthy"] * 6 + ["inner_race"] * 2
    assert story(points=points, events=[Event(NOW + 1, "ack", "dismissed")]).tone == "none"
    assert story(state="healthy", points=points + daily([0, 0], "healthy")).tone == "good"


@pytest.mark.parametrize("component", COMPONENTS)
def test_abnormal_with_a_component_is_a_named_fault(component):
    told = story(state="abnormal", component=component, severity="moderate")
    assert told.tone == "bad"
    assert told.headline.startswith(f"Replace {COMPONENT_WORDS[component]}")
    assert "Order a" in told.advice


def test_candidates_are_all_named_with_what_would_tell_them_apart():
    both = ("bearing", "far_bearing")
    told = story(state="outer_race", candidates=both, reason="listen at each end")
    assert all(COMPONENT_WORDS[name] in told.headline for name in both)
    assert told.advice == "Inspect both before you order a part. Listen at each end."
    assert "the motor coupling" in story(state="abnormal", candidates=COMPONENTS).advice


def test_notices_and_a_recent_shock_are_told_and_leave_the_state_alone():
    shocks = [Event(NOW - ago * DAY_S, "shock", peak_g=43.2, position_mm=120) for ago in (30, 1)]
    told = story(state="healthy", notices=["backlash is growing"], events=shocks)
    assert (told.tone, told.notices[1]) == ("good", "Backlash is growing.")
    assert told.notices[0].startswith("Shock of 43 g at 120 mm")
    assert "other" not in told.notices[0]
    assert "Nothing" not in told.advice


def test_a_sensor_fault_is_told_and_hides_no_alarm():
    told = story(state="inner_race", status="sensor_fault")
    assert "inner race" in told.headline
    assert any("sensor is faulty" in note for note in told.notes)
    assert "feedmon doctor" in story(status="sensor_fault").advice


def test_a_latched_alarm_admits_that_the_latest_strokes_were_quiet():
    told = story(state="outer_race", points=daily([0] * 12, "healthy"))
    assert told.verdicts == ["healthy"] * 10
    assert "The alarm stands though the latest strokes are quiet" in told.notes[0]


def test_strokes_that_cannot_be_judged_are_explained():
    told = story(points=daily([None] * 4, "unknown"), unjudged="speed not commissioned")
    assert "speed not commissioned" in told.advice
    assert told.notes[0].startswith("4 of 4 strokes could not be judged")
