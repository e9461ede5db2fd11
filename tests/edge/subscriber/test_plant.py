from datetime import timedelta

import pytest

from edge.subscriber import plant as plant_module
from edge.subscriber.heard import Heard, Malformed
from edge.subscriber.subscription import ConnectionChange
from tests.edge import made
from tests.edge.console.plant import ToldPlant


@pytest.fixture
def plant():
    return ToldPlant()


def at(seconds):
    return made.TIME + timedelta(seconds=seconds)


def test_axes_come_by_urgency_whether_or_not_a_component_is_named(plant):
    plant.state("a/x")
    plant.state("b/x", "unknown")
    plant.state("c/x", shock={"time": at(0), "peak_g": 43, "position_mm": 1})
    plant.state("d/x")
    plant.status("d", online=False)
    plant.state("e/x", "ball", severity="slight")
    plant.state("f/x", "abnormal", severity="severe", candidates=["nut", "screw"])
    assert "".join(row.name[0] for row in plant.rows) == "fedcba"


def test_an_offline_monitor_never_shows_its_last_good_state(plant):
    plant.state("m/x")
    plant.status("m", online=False)
    assert plant.states == ["offline"]
    assert "healthy" not in plant.draw()
    plant.status("m", online=True)
    assert plant.states == ["healthy"]


def test_a_fault_is_still_told_when_its_monitor_is_gone_and_both_are_counted(plant):
    plant.state("m/x", "outer_race", severity="severe")
    plant.status("m", online=False)
    assert plant.states == ["offline"]
    assert "outer race is damaged" in plant.draw()
    assert "1 severe, 1 unwatched" in plant.draw()


def test_an_axis_is_silent_after_three_missed_heartbeats(plant):
    plant.status("m")
    plant.state("m/x", heartbeat_s=10)
    plant.elapsed_s = 29
    assert plant.states == ["healthy"]
    plant.elapsed_s = 33
    assert plant.states == ["silent"]


def test_an_old_retained_state_is_silent_at_once_but_a_slow_clock_is_forgiven(plant):
    plant.state("m/x", retained=True, time=at(-7200))
    assert (plant.states, plant.rows[0].details[0][-6:]) == (["silent"], "2h ago")
    plant.state("m/x", time=at(-7200))
    assert plant.states == ["healthy"]


def test_no_state_is_vouched_for_while_the_broker_is_lost(plant):
    plant.state("m/x")
    plant.plant.take(ConnectionChange(up=False), plant.now)
    assert plant.states == ["no link"]


def test_what_a_crashed_broker_had_stored_turns_nothing_green(plant):
    plant.elapsed_s = 20
    for machine in ("alarm", "alive", "dead", "died meanwhile"):
        plant.status(machine)
        plant.state(f"{machine}/x", "ball" if machine == "alarm" else "healthy")
    plant.status("dead", online=False, time=at(-9000))
    plant.reconnect()
    for machine in ("alarm", "alive", "dead", "died meanwhile"):
        plant.status(machine, retained=True, time=at(10))
        plant.state(f"{machine}/x", retained=True, time=at(10 if machine == "alarm" else 20))
    plant.status("alive", retained=True, time=at(21))
    assert [(row.name[:-2], row.state, row.concern) for row in plant.rows] == [
        ("alarm", "silent", "slight"),
        ("dead", "offline", "unwatched"),
        ("died meanwhile", "silent", "unwatched"),
        ("alive", "healthy", "healthy"),
    ]


def test_a_monitor_that_went_offline_before_naming_an_axis_has_a_row(plant):
    plant.status("m")
    assert not plant.rows
    plant.status("m", online=False)
    assert [(row.name, row.state) for row in plant.rows] == [("m", "offline")]


def test_deleting_the_status_and_the_state_removes_a_machine(plant):
    plant.status("m", online=False)
    plant.state("m/x")
    for topic in ("m/status", "m/x/state"):
        plant.hear(topic, b"")
    plant.levels("m/x", 1)
    assert not plant.rows


def test_the_state_is_laid_over_the_summary_but_not_over_a_trial_s(plant):
    plant.levels("m/x", 1, 9)
    plant.state("m/x", "ball")
    summary = plant.plant.summary(("m", "x"))
    assert (summary.state, summary.curves.values) == ("ball", {"outer_db": [1, 9]})
    plant.state("m/x", source="sim")
    assert not plant.plant.summary(("m", "x")).curves.values


def test_a_monitor_s_own_trouble_shows_on_its_axes(plant):
    plant.status("m", problems=["storage: cannot write"])
    plant.state("m/x")
    (row,) = plant.rows
    assert (row.concern, row.details) == ("notice", ["The monitor reports storage: cannot write"])


def test_made_up_topics_cannot_grow_the_plant_without_end(plant, monkeypatch):
    monkeypatch.setattr(plant_module, "MOST_ROWS", 10)
    for number in range(30):
        plant.state(f"m{number}/x")
    assert (len(plant.rows), plant.plant.ignored) == (5, 25)


@pytest.mark.parametrize(
    ("payload", "why"),
    [
        (b"{", "Invalid JSON"),
        (b"[1]", "object"),
        (b"\xff\xfe\xfd", "Invalid JSON"),
        (b"[" * 60_000, "recursion"),
        (b" " * 600_000, "over the limit"),
        (made.status().payload().replace("true", '"maybe"').encode(), "online: "),
    ],
    ids=["cut", "array", "binary", "deep", "huge", "wrong type"],
)
def test_a_payload_that_is_no_message_is_refused_with_the_cause(payload, why):
    with pytest.raises(Malformed, match=why):
        Heard.parse("feedmon", "feedmon/m/status", payload)


def test_an_alarm_with_the_most_findings_and_the_longest_notes_is_not_too_large(plant):
    ack = {"action": "acknowledged", "by": "Ana", "note": "\x01" * 4000, "time": at(0)}
    plant.state("m/x", "abnormal", findings=[made.finding(ack=ack)] * 16, ack=ack)
    assert plant.rows[0].concern == "slight"
