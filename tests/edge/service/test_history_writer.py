"""The daemon with a disk that is slow, full, read-only or damaged."""

import sqlite3
import threading
from contextlib import closing

import pytest

from edge.errors import UsageError
from edge.history import database, store
from edge.service import history_writer
from tests.edge.broker import Subscriber, wait_for
from tests.edge.service.rig import Machine, changes, moves, no_room

ALARM = [("unknown", "healthy"), ("healthy", "outer_race")]


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(history_writer, "RETRY_S", 0.1)


def storage(mes):
    return mes.payloads("status")[-1]["storage"] if mes.payloads("status") else None


def test_an_event_is_on_disk_before_it_is_published(machine, mes, monkeypatch):
    write, writing, written = store.write, threading.Event(), threading.Event()

    def slow_write(db, transaction):
        if any(event.kind == "state" for event in transaction.events):
            writing.set()
            written.wait()
        write(db, transaction)

    monkeypatch.setattr(store, "write", slow_write)
    with machine.running():
        machine.play(moves(8, "outer_race"))
        # Strokes do not wait for the disk, and the last came well after the alarm.
        wait_for(lambda: writing.is_set() and len(mes.payloads("stroke")) == 8)
        early = mes.payloads("event", kind="state") + mes.payloads("state", state="outer_race")
        written.set()
        mes.wait("event", to="outer_race")
    assert not early


def test_with_no_room_publishing_goes_on_and_the_history_catches_up(machine, mes):
    with machine.running():
        machine.play(moves(6))
        with no_room():
            machine.play(moves(6, "outer_race"))
            alarm = mes.wait("event", to="outer_race")
            mes.wait("state", state="outer_race")
            assert "cannot write" in mes.wait("status", storage="failing")["problems"][0]
        wait_for(lambda: storage(mes) == "ok")
        assert machine.stored("events") == mes.payloads("event")
        assert machine.stored("strokes") == mes.payloads("stroke")
        assert (machine.state_dir / alarm["capture"]).exists()


def test_a_start_on_an_unwritable_disk_keeps_the_alarm_and_delivers_what_waits(
    tmp_path, broker, monkeypatch
):
    machine = Machine(tmp_path, broker.url)
    broker.stop()
    with machine.running():
        machine.play(moves(6), moves(6, "outer_race"))
    broker.start()
    with Subscriber(broker.url) as mes, no_room(), machine.running():
        machine.play(moves(2))
        mes.wait("status", storage="failing")
        mes.wait("event", seq=4)
    assert changes(mes.payloads("event")) == ALARM
    assert [event["seq"] for event in mes.payloads("event")] == [1, 2, 3, 4]
    assert {state["state"] for state in mes.payloads("state")} == {"outer_race"}


def test_what_waits_for_a_failing_disk_is_bounded_and_the_rest_is_counted(
    machine, mes, monkeypatch
):
    monkeypatch.setattr(history_writer, "MAX_HELD", 4)
    with machine.running():
        with no_room():
            machine.play(moves(6))
            wait_for(
                lambda: any(s["counters"]["records_dropped"] == 2 for s in mes.payloads("status"))
            )
        wait_for(lambda: machine.stored("strokes") == mes.payloads("stroke")[-4:])


def overwrite_header(content):
    return b"\xff" * 100 + content[100:]


def overwrite_strokes(content):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(f"PRAGMA auto_vacuum = 2; {database._SCHEMA}")
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'strokes'").fetchone()
    return content[: (page - 1) * 4096] + b"\xff" * 4096 + content[page * 4096 :]


@pytest.mark.parametrize(
    ("damage", "events_survive"),
    [(overwrite_header, False), (lambda content: content[:9000], False), (overwrite_strokes, True)],
)
def test_a_damaged_database_is_set_aside_and_the_alarm_stays(machine, mes, damage, events_survive):
    machine.replay(moves(6, "outer_race"))
    path = machine.state_dir / database.NAME
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    machine.replay(moves(2))
    wait_for(lambda: len(mes.payloads("status", online=False)) == 2)
    (aside,) = machine.state_dir.glob("history-damaged-*.db")
    assert aside.read_bytes() == damaged
    status = mes.payloads("status")[-1]
    assert aside.name in status["problems"][0]
    assert (status["storage"], status["counters"]["databases_set_aside"]) == ("ok", 1)
    assert machine.stored("states")["x"]["state"] == "outer_race"
    assert [event["seq"] for event in mes.payloads("event")] == [1, 2, 3]
    assert machine.stored("events") == mes.payloads("event")[0 if events_survive else 2 :]


def test_a_history_from_a_newer_feedmon_is_refused_and_left_alone(machine):
    machine.replay()
    path = machine.state_dir / database.NAME
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {database.VERSION + 1}")
    before = path.read_bytes()
    with pytest.raises(UsageError, match="newer feedmon"):
        machine.replay()
    assert path.read_bytes() == before
