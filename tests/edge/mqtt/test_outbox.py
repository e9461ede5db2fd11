import json

import pytest

from edge.mqtt import outbox as module
from edge.mqtt.outbox import MAX_QUEUED, Outbox
from edge.problems import ProblemLog
from tests.edge import made


@pytest.fixture
def problem_log():
    return ProblemLog()


@pytest.fixture
def outbox(problem_log):
    outbox = Outbox("plant/feedmon", "vmc", problem_log)
    outbox.open()
    return outbox


def deliver(outbox):
    sent = []
    while outgoing := outbox.take():
        sent.append(
            (outgoing.topic.removeprefix("plant/feedmon/vmc/"), json.loads(outgoing.payload))
        )
        outbox.answered(outgoing)
    return [(topic, payload["reason"]) for topic, payload in sent]


def test_after_a_lost_connection_only_the_present_state_is_sent_and_it_goes_first(outbox):
    outbox.connected()
    outbox.retain(made.state(reason="1"))
    outbox.add_event(made.event(axis="x", reason="2"))
    outbox.add_stroke(made.stroke(reason="3"), 0)
    while outbox.take():
        pass
    outbox.retain(made.state(reason="4"))
    outbox.disconnected()
    outbox.retain(made.state(reason="5"))
    outbox.connected()
    assert deliver(outbox) == [("x/state", "5"), ("x/event", "2"), ("x/stroke", "3")]


def test_a_stalled_broker_costs_the_oldest_strokes_but_no_event_or_state(outbox, problem_log):
    outbox.connected()
    outbox.retain(made.state(reason="state"))
    outbox.add_event(made.event(axis="x", reason="event"))
    for number in range(3 * MAX_QUEUED):
        outbox.add_stroke(made.stroke(reason=str(number)), 0)
    assert outbox.queued == MAX_QUEUED
    sent = deliver(outbox)
    assert {("x/state", "state"), ("x/event", "event")} < set(sent)
    strokes = [int(number) for topic, number in sent if topic == "x/stroke"]
    assert strokes == list(range(problem_log.counters["messages_dropped"], 3 * MAX_QUEUED))


def test_a_denied_event_holds_back_its_own_axis_only(outbox, problem_log, monkeypatch):
    for axis, number in (("x", 1), ("x", 2), ("y", 3)):
        outbox.add_event(made.event(axis=axis, reason=str(number)))
    outbox.connected()
    outbox.answered(outbox.take(), "Not authorized")
    assert deliver(outbox) == [("y/event", "3")]
    assert "denied a publish to plant/feedmon/vmc/x/event" in problem_log.problems[0]
    later = module.time.monotonic() + module.DENIED_RETRY_S
    monkeypatch.setattr(module.time, "monotonic", lambda: later)
    assert deliver(outbox) == [("x/event", "1"), ("x/event", "2")]
    assert not problem_log.problems
