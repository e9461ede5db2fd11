from dataclasses import replace
from datetime import timedelta

import pytest

from edge.pipeline.alarm import DAQ_AWAY_S
from edge.pipeline.results import SkippedMove
from edge.pipeline.sensor import AxisStatus
from models import reasons
from models.stroke import Travel
from tests.edge.condition.rig import (
    BOTH_WAYS,
    HOUR,
    ONE_WAY,
    START,
    WHOLE,
    at,
    fresh,
    healthy,
    message,
    restarted,
    vote,
)
from tests.edge.pipeline.rig import changes


def why(found):
    return [(change.after, change.reason_code) for change in found]


@pytest.mark.parametrize(
    ("setup", "strokes", "code"),
    [
        (ONE_WAY, {"way": "rapids"}, "not_tested"),
        (ONE_WAY, {"mm": (25, 300)}, "not_tested"),
        (BOTH_WAYS, {}, "too_few_tests"),
        (replace(ONE_WAY, baseline=None), {}, "not_commissioned"),
    ],
)
def test_strokes_that_could_not_have_shown_some_damage_do_not_earn_healthy(setup, strokes, code):
    alarm = fresh(setup)
    assert vote(alarm, "h" * 30, **strokes) == []
    assert (alarm.state, message(alarm).reason_code) == ("unknown", code)


def test_a_recording_with_no_direction_stands_for_both():
    assert why(vote(fresh(BOTH_WAYS), "hhh", None, mm=None)) == [("healthy", "no_damage")]


@pytest.mark.parametrize("other", ["a", "u"])
def test_healthy_waits_for_a_direction_whose_last_test_was_not_healthy(other):
    alarm = fresh()
    vote(alarm, other, "-"), vote(alarm, "h" * 9)
    assert alarm.state == "unknown"
    assert changes(vote(alarm, "h", "-"), "state") == ["healthy"]


@pytest.mark.parametrize("listening", [False, True])
def test_neither_rapids_nor_one_direction_keep_healthy_from_lapsing(listening):
    alarm = healthy(BOTH_WAYS)
    alarm.listening = listening
    at(alarm, 70 * HOUR)
    vote(alarm, "hhh", "rapids"), vote(alarm, "hhh", "+"), vote(alarm, "hhh", "-", mm=(25, 200))
    assert why(at(alarm, 72 * HOUR)) == [("unknown", "not_judged_lately")]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"baseline": None}, "not_commissioned"),
        ({"cycle": "moved"}, "cycle_changed"),
        ({"baseline": "added to"}, None),
    ],
)
def test_healthy_ends_with_the_baseline_or_the_test_cycle_that_showed_it(change, code):
    _, found = restarted(healthy(), replace(ONE_WAY, **change))
    assert why(found) == [("unknown", code)] * bool(code)


@pytest.mark.parametrize(
    ("moves", "fields", "blind"),
    [
        ([WHOLE] * 3, {"rpm": 450, "obstacle": "speed"}, True),
        ([(25, 375)] * 3, {"obstacle": "cutting"}, True),
        ([(25, 90), (200, 300), (50, 400)], {"obstacle": "sensor"}, True),
        ([None] * 3, {}, True),
        ([None] * 9, {"obstacle": "machine_off"}, False),
        ([(25, 200)] * 9, {"rpm": 200, "obstacle": "speed"}, False),
        ([WHOLE] * 9, {"rpm": 200, "obstacle": "cutting"}, False),
        ([WHOLE, (100, 525), (25, 450)] * 3, {"obstacle": "cutting"}, False),
    ],
)
def test_an_unjudged_test_cycle_takes_healthy_away_and_production_does_not(moves, fields, blind):
    alarm = healthy()
    found = [change for mm in moves for change in vote(alarm, "u", mm=mm, **fields)]
    assert why(found) == [("unknown", "unconfirmed")] * blind
    assert message(alarm).blind == blind


def test_so_does_a_test_cycle_whose_moves_are_all_skipped():
    alarm, skipped = healthy(), SkippedMove("x", "not_enabled", Travel(0, 550))
    assert why(c for _ in range(3) for c in alarm.skip(skipped)) == [("unknown", "not_enabled")]


def test_strokes_that_only_lack_a_baseline_do_not_make_the_monitor_blind():
    alarm = fresh(replace(ONE_WAY, baseline=None))
    vote(alarm, "u" * 9, obstacle="baseline")
    assert (alarm.state, message(alarm).blind) == ("unknown", False)


def test_a_daq_that_stays_away_takes_healthy_away_and_a_dropout_does_not():
    alarm = healthy()
    alarm.report(AxisStatus("no_data", reasons.NO_SAMPLES))
    assert at(alarm, DAQ_AWAY_S - 1) == []
    assert why(at(alarm, DAQ_AWAY_S)) == [("unknown", "no_samples")]


def test_healthy_lapses_after_72_hours_unjudged_but_a_fault_does_not():
    sound, faulty = healthy(), fresh()
    vote(faulty, "aaa")
    assert at(sound, 71.9 * HOUR) + vote(sound, "u") == []
    assert changes(at(sound, 72 * HOUR), "state") == ["unknown"]
    assert at(faulty, 1000 * HOUR) + faulty.lapse(reasons.FLAT) == []


def test_time_switched_off_counts_even_if_the_clock_is_set_right_only_later():
    alarm, _ = restarted(healthy())
    assert alarm.advance(0, START) == []
    assert changes(alarm.advance(60, START + timedelta(hours=73)), "state") == ["unknown"]
