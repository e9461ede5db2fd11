"""Growth, severity and the outlook, from sizes with no signal behind them."""

import numpy as np
import pytest

from tests.edge.condition.rig import (
    BOTH_WAYS,
    HOUR,
    at,
    fresh,
    healthy,
    restarted,
    vote,
)

DAY = 24 * HOUR


def days(alarm, growths_db, first=0, letters="ooo"):
    """A test cycle on each day that has a growth. Gives the finding after each."""
    found = []
    for day, growth_db in enumerate(growths_db, first):
        if growth_db is not None:
            at(alarm, day * DAY)
            vote(alarm, letters, growth_db=growth_db)
            found.append(alarm.findings[0])
    return found


def with_scatter(growths_db, seed):
    """Warm and cold days, and a quarter of them missed."""
    rng = np.random.default_rng(seed)
    return [db + rng.uniform(-1, 1) if rng.random() > 0.25 else None for db in growths_db]


def test_twice_the_amplitude_is_6_db_however_faint_the_fault_began():
    found = days(healthy(), [-20, -14, -8])
    assert [each.growth_db for each in found] == [0, 6, 12]
    assert [each.severity for each in found] == ["slight", "moderate", "severe"]
    assert found[2].impacts_g / found[0].impacts_g == pytest.approx(4, rel=0.01)


def test_a_fault_that_is_loud_when_first_heard_has_grown_already():
    (found,) = days(healthy(), [13])
    assert (found.growth_db, found.severity, found.trend) == (13, "severe", "too_early")


@pytest.mark.parametrize("doubling_days", [5, 14, 60])
def test_the_doubling_time_is_right_and_the_next_severity_comes_when_it_was_due(doubling_days):
    right = held = 0
    for seed in range(10):
        true_db = 6.02 * np.arange(round(2.5 * doubling_days)) / doubling_days - 10
        alarm, course = healthy(), with_scatter(true_db, seed)
        cut = round(1.4 * doubling_days)
        said = days(alarm, course[:cut])[-1]
        right += said.doubling_days == pytest.approx(doubling_days, rel=0.25)
        for day in range(cut, len(course)):
            days(alarm, course[day : day + 1], day)
            if alarm.severity != said.severity:
                break
        held += bool(said.outlook) and said.outlook.earliest <= alarm.time <= said.outlook.latest
    assert right >= 8 and held >= 8


@pytest.mark.parametrize("seed", range(5))
def test_a_steady_fault_gets_no_date_and_is_called_steady_only_after_weeks(seed):
    found = days(healthy(), with_scatter([-5] * 60, seed))
    assert {(each.doubling_days, each.outlook) for each in found} == {(None, None)}
    assert {each.trend for each in found[:8]} == {"too_early"}
    assert found[-1].trend == "steady"


def test_the_pace_is_that_since_it_last_changed():
    found = days(healthy(), with_scatter([-9] * 200 + [-9 + 0.6 * n for n in range(14)], 0))
    assert found[-1].doubling_days == pytest.approx(10, rel=0.25)


def test_a_warm_up_is_no_growth():
    alarm = healthy()
    for step in range(16):
        at(alarm, step * 900)
        vote(alarm, "ooo", growth_db=-5 + step / 4)
    assert alarm.findings[0].trend == "too_early"


@pytest.mark.parametrize("letters", ["ooo", "hhh"])
def test_a_fault_that_has_gone_quiet_is_neither_steady_nor_better(letters):
    alarm = healthy()
    days(alarm, range(14))
    found = days(alarm, [3] * 40, 14, letters)
    assert {(each.trend, each.severity) for each in found[3:]} == {("quiet", "severe")}
    assert (found[-1].growth_db, found[-1].highest_db) == (3, 13)


def test_another_speed_or_direction_is_no_growth_and_takes_it_up_where_it_stands():
    alarm = healthy(BOTH_WAYS)
    vote(alarm, "ooo", growth_db=-20), vote(alarm, "ooo", growth_db=-16)
    vote(alarm, "ooooo", "-", growth_db=-8), vote(alarm, "ooooo", rpm=1200, growth_db=-3)
    assert alarm.findings[0].growth_db == 4
    vote(alarm, "ooo", rpm=1200, growth_db=0)
    assert alarm.findings[0].growth_db == 7


def test_the_outlook_outlasts_a_restart_and_its_store_stays_small():
    alarm = healthy()
    days(alarm, [n / 100 - 9 for n in range(500)])
    assert len(alarm.snapshot().findings.raised[0].growth.course) <= 96
    later, _ = restarted(alarm)
    (found,) = days(later, [-4], 500)
    assert found.doubling_days == pytest.approx(602, rel=0.02)
    assert found.outlook.severity == "moderate"


def test_rapids_give_no_growth():
    alarm = fresh()
    vote(alarm, "ooo", "rapids", growth_db=20)
    assert (alarm.findings[0].growth_db, alarm.severity) == (None, "slight")


def test_impacts_that_are_lost_in_the_noise_give_no_growth_and_once_heard_are_quiet():
    alarm = healthy()
    (faint,) = days(alarm, [-np.inf])
    assert (faint.growth_db, faint.impacts_g, faint.trend) == (0, None, "too_early")
    assert days(alarm, [-9, -7], 1)[-1].growth_db == 2
    assert days(alarm, [-np.inf] * 5, 3, "hhh")[-1].trend == "quiet"
