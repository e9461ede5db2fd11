"""What is told, and when. No network, and no clock."""

from datetime import timedelta

import pytest

from edge.condition import words
from edge.notify.ledger import Ledger
from edge.notify.news import gather, news_of
from edge.notify.pace import Pace
from edge.pipeline.outgoing import event_message
from tests.edge import made
from tests.edge.condition.rig import NUT, healthy, vote

ID = made.event().id


@pytest.fixture
def ledger():
    return Ledger(waiting={"phone": {}})


def told(ledger, *events):
    for event in events:
        ledger.take_event(event)
    waiting = list(ledger.waiting["phone"].values())
    ledger.sent("phone", waiting)
    return waiting


def events(changes):
    return [event_message("vmc", "usb", change, ID) for change in changes]


def shock(peak_g, axis="x"):
    return made.event(kind="shock", before=None, after=None, peak_g=peak_g, axis=axis)


def raised(axis="x", **finding):
    finding = made.finding(id=axis, component="nut", **finding)
    return made.event(before="healthy", after="abnormal", finding=finding, axis=axis)


def test_each_new_or_worse_finding_is_told_once_in_the_words_of_the_views(ledger):
    alarm = healthy()
    (first,) = told(ledger, *(raising := events(vote(alarm, "ooo", growth_db=2))))
    assert first.headline == words.headline(alarm.findings[0])
    assert words.advice(alarm.findings[0]) in first.detail
    assert told(ledger, *raising, *events(vote(alarm, "ooo", growth_db=3))) == []
    (worse,) = told(ledger, *events(vote(alarm, "ooooo", growth_db=20)))
    assert words.HOW_SOON["severe"] in worse.detail
    (second,) = told(ledger, *events(vote(alarm, "aaa", **NUT)))
    assert "nut" in second.headline


def test_a_growing_finding_gives_its_pace_and_outlook():
    first, last = (made.TIME + timedelta(days=days) for days in (10, 30))
    outlook = {"severity": "moderate", "earliest": first, "latest": last}
    event = raised(growth_db=4, trend="growing", doubling_days=20, outlook=outlook)
    assert "doubling every 20 days. Moderate between" in news_of(event).detail


def test_what_is_left_after_a_repair_is_no_news(ledger):
    left = made.event(before="outer_race", after="abnormal", finding=made.finding())
    assert told(ledger, left, made.event(), made.event(before="abnormal", after="unknown")) == []


@pytest.mark.parametrize(("action", "waits"), [("acknowledged", 1), ("repaired", 0)])
def test_a_finding_that_has_ended_meanwhile_is_not_sent(ledger, action, waits):
    ack = made.event(kind="ack", before="abnormal", after=action, finding=made.finding(id="x"))
    assert len(told(ledger, raised(), ack)) == waits


def test_an_axis_that_is_not_watched_is_told_once_until_it_has_been_judged_again(ledger):
    lapse = made.event(before="healthy", after="unknown", reason="run the test cycle")
    assert [each.detail for each in told(ledger, lapse)] == ["Run the test cycle."]
    ledger.take_state(made.state(state="abnormal", status="starting", last_judged=made.TIME))
    assert told(ledger, lapse) == []
    ledger.take_state(made.state(last_judged=made.TIME + timedelta(hours=1)))
    assert len(told(ledger, lapse)) == 1


def test_going_live_after_a_trial_is_no_news():
    assert not news_of(made.event(before="healthy", after="unknown", reason_code="now_live"))


def test_a_new_url_gets_only_what_the_url_that_it_replaces_never_got(ledger):
    ledger.take_event(shock(30))
    ledger.address(["phone", "added"])
    ledger.address(["corrected", "added"])
    assert {name: len(each) for name, each in ledger.waiting.items()} == {
        "corrected": 1,
        "added": 0,
    }


def test_a_storm_is_one_message_with_the_worst_first_and_fits_the_service(ledger):
    storm = [shock(20 + n % 24) for n in range(1000)] + [raised(f"a{n}") for n in range(15)]
    waiting = told(ledger, *storm, raised("z", severity="severe"))
    title, body, _ = gather("vmc-07", waiting, 100_000)
    assert title.startswith("vmc-07 axis z: Replace") and title.endswith("(and 16 more)")
    assert "Shock of 43 g, the hardest of 1000." in body
    title, body, _ = gather("vmc-07", waiting, 1000)
    assert len(title + body) < 1000
    assert f"And {17 - body.count('vmc-07')} more" in body


def test_a_shock_that_comes_during_the_sending_is_kept(ledger):
    ledger.take_event(shock(30))
    sending = list(ledger.waiting["phone"].values())
    ledger.take_event(shock(40))
    ledger.sent("phone", sending)
    assert [(each.headline, each.count) for each in told(ledger)] == [("Shock of 40 g", 1)]


def test_shocks_all_hour_make_few_messages_and_hold_no_finding_back():
    pace, waiting, times = Pace(), [news_of(shock(30))], []
    for second in range(3600):
        if pace.is_due(waiting, second):
            pace.sent(waiting, second)
            times.append(second)
    assert times == [2, 34, 156, 638, 2560]
    waiting.append(news_of(raised()))
    assert [pace.is_due(waiting, second) for second in (3600, 3602)] == [False, True]


def test_a_failing_receiver_is_tried_often_at_first_and_then_every_five_minutes():
    pace, waiting, times = Pace(), [news_of(raised())], []
    for second in range(20_000):
        if pace.is_due(waiting, second):
            pace.failed(second)
            times.append(second)
    assert times[:3] == [2, 5, 8]
    assert times[-1] - times[-2] == 300
