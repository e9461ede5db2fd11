"""The daemon with a broker, network or model that lets it down."""

import json
import signal
import threading

import pytest

from edge.errors import ServiceError
from edge.judges import load_judges
from edge.mqtt import outbox
from edge.service import history_writer, outputs
from edge.service.acquisition import CAPACITY
from tests.edge.broker import Broker, Subscriber, wait_for
from tests.edge.service.network import Relay
from tests.edge.service.rig import Machine, Scripted, changes, joined, moves

ALARM = [("unknown", "healthy"), ("healthy", "outer_race")]
# Every stroke changes the state.
FICKLE = (
    "debounce = { healthy_after = 1, raise_after = 1, of_last = 1, clear_after = 1, latch = false }"
)


@pytest.fixture
def relay(broker):
    with Relay(broker.port) as relay:
        yield relay


def test_monitoring_starts_without_a_broker_and_the_events_follow(tmp_path, relay, mes):
    relay.up = False
    with Machine(tmp_path, relay.url, mqtt="keepalive_s = 1").running() as machine:
        machine.play(moves(6), moves(6, "outer_race"))
        wait_for(lambda: changes(machine.stored("events")) == ALARM)
        assert not mes.heard
        relay.up = True
        mes.wait("event", to="outer_race")
    assert mes.payloads("event") == machine.stored("events")
    assert {state["state"] for state in mes.payloads("state")} == {"outer_race"}


def test_a_replay_with_no_broker_fails_and_the_next_run_delivers_its_events(
    tmp_path, broker, monkeypatch, caplog
):
    machine = Machine(tmp_path, broker.url, axis=FICKLE)
    broker.stop()
    with monkeypatch.context() as patch, pytest.raises(ServiceError, match="cannot be reached"):
        patch.setattr(outputs, "PATIENCE_S", 0.5)
        machine.replay(*4 * [moves(2), moves(1, "outer_race")])
    assert caplog.text.count("cannot be reached") == 1
    broker.start()
    # More events wait than fit in memory.
    monkeypatch.setattr(history_writer, "MAX_HELD", 4)
    with Subscriber(broker.url) as mes:
        machine.replay(moves(2))
        mes.wait("status", online=False)
    assert len(changes(mes.payloads("event"))) == 9
    assert mes.payloads("event") == machine.stored("events")
    assert not machine.stored("undelivered", 10)


def test_an_event_whose_acknowledgement_is_lost_comes_again_unchanged(tmp_path, relay, mes):
    with Machine(tmp_path, relay.url, mqtt="keepalive_s = 2").running() as machine:
        machine.play(moves(6), moves(4, "outer_race"))
        wait_for(lambda: changes(machine.stored("events")) and not machine.stored("undelivered", 9))
        relay.down = False
        machine.play(moves(2, "outer_race"))
        mes.wait("event", to="outer_race")
        relay.down = True
        wait_for(lambda: len(mes.payloads("event", to="outer_race")) > 1)
    first, again, *_ = mes.payloads("event", to="outer_race")
    assert first == again


def test_a_restarted_broker_gets_the_retained_messages_again(machine, broker):
    with machine.running():
        machine.play(moves(6))
        broker.stop()
        machine.play(moves(6, "outer_race"))
        broker.start()
        with Subscriber(broker.url) as mes:
            mes.wait("state", state="outer_race")
            wait_for(lambda: any(s["counters"]["reconnections"] for s in mes.payloads("status")))


def test_a_stalled_broker_does_not_hold_up_a_live_source(machine, broker, mes, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_QUEUED", 4)
    monkeypatch.setattr(outbox, "MAX_IN_FLIGHT", 1)
    stalled, finish = threading.Event(), threading.Event()

    def blocks():
        stalled.wait()
        yield from moves(8, "outer_race")
        finish.wait()

    with machine.running(Scripted(blocks(), paced=True)):
        try:
            mes.wait("status", online=True)
            broker.signal(signal.SIGSTOP)
            stalled.set()
            wait_for(lambda: len(machine.stored("strokes")) == 8)
        finally:
            stalled.set()
            broker.signal(signal.SIGCONT)
        mes.wait("event", to="outer_race")
        finish.set()
    counters = mes.wait("status", online=False)["counters"]
    assert counters["samples_lost"] == 0
    assert 0 < counters["messages_dropped"] == 8 - len(mes.payloads("stroke"))


def test_an_unpaced_replay_waits_for_a_slow_broker_and_drops_nothing(
    tmp_path, relay, mes, monkeypatch
):
    monkeypatch.setattr(outbox, "MAX_QUEUED", 8)
    monkeypatch.setattr(outputs, "MAX_QUEUED", 8)
    machine = Machine(tmp_path, relay.url, mqtt="keepalive_s = 1")
    relay.up = False

    def mend():
        wait_for(lambda: len(machine.stored("strokes")) > 4)
        relay.up = True

    mender = threading.Thread(target=mend)
    mender.start()
    machine.replay(moves(6), moves(6))
    mender.join()
    mes.wait("status", online=False)
    assert len(mes.payloads("stroke")) == 12


def test_a_stalled_model_does_not_hold_up_acquisition_and_the_loss_is_counted(
    machine, mes, monkeypatch
):
    network = type(load_judges(machine.config)["x"].network)
    infer, stalled, acquired = network.__call__, threading.Event(), threading.Event()

    def stall(self, windows):
        stalled.set()
        acquired.wait()
        return infer(self, windows)

    def blocks():
        yield from moves(2)
        stalled.wait()
        yield from list(joined(*3 * [moves(6)], index=sum(map(len, moves(2)))))[: CAPACITY + 50]
        acquired.set()

    monkeypatch.setattr(network, "__call__", stall)
    with machine.running(Scripted(blocks(), paced=True)):
        counters = mes.wait("status", online=False)["counters"]
    assert 49_000 <= counters["samples_lost"] <= 50_000 + sum(map(len, moves(2)))
    assert counters["gaps"] >= 1
    assert {stroke["verdict"] for stroke in mes.payloads("stroke")} <= {"healthy", "unknown"}


# With no limit on its queue, this mosquitto hangs up after a denial.
@pytest.mark.parametrize(("protocol", "queue"), [("5", 1000), ("3.1.1", 1000), ("3.1.1", 0)])
def test_a_denied_event_is_reported_and_kept_until_the_broker_allows_it(
    program, tmp_path, monkeypatch, protocol, queue
):
    monkeypatch.setattr(outbox, "ECHO_S", 0.3)
    monkeypatch.setattr(outbox, "DENIED_RETRY_S", 0.1)
    acl = tmp_path / "acl"
    acl.write_text("topic readwrite #\ntopic deny feedmon/vmc/x/event\n")
    settings = f"allow_anonymous true\nacl_file {acl}\nmax_queued_messages {queue}"
    with (
        Broker(program("mosquitto"), tmp_path, settings) as broker,
        Subscriber(broker.url) as mes,
        Machine(tmp_path, broker.url, mqtt=f'protocol = "{protocol}"').running() as machine,
    ):
        machine.play(moves(6, "outer_race"))
        wait_for(lambda: "denied a publish to feedmon/vmc/x/event" in str(mes.payloads("status")))
        # Absence can only be seen by waiting.
        threading.Event().wait(1)
        assert len(machine.stored("undelivered", 9)) == 2
        acl.write_text("topic readwrite #\n")
        broker.signal(signal.SIGHUP)
        mes.wait("event", to="outer_race")
        wait_for(lambda: not mes.payloads("status")[-1]["problems"])
        assert mes.payloads("event") == machine.stored("events")


def test_a_login_that_may_write_but_not_read_still_gets_its_alarm_through(
    program, tmp_path, monkeypatch
):
    monkeypatch.setattr(outbox, "ECHO_S", 0.1)
    acl = tmp_path / "acl"
    acl.write_text("topic write #\nuser mes\ntopic read #\n")
    with (
        Broker(program("mosquitto"), tmp_path, f"allow_anonymous true\nacl_file {acl}") as broker,
        Subscriber(broker.url, username="mes") as mes,
        Machine(tmp_path, broker.url, mqtt='protocol = "3.1.1"').running() as machine,
    ):
        machine.play(moves(6, "outer_race"))
        mes.wait("event", to="outer_race")
        wait_for(lambda: "write and read" in str(mes.payloads("status")))


def test_a_refused_login_is_logged_without_the_password(program, tmp_path, caplog):
    (tmp_path / "secret").write_text("hunter2")
    login = 'username = "vmc"\npassword_file = "secret"'
    caplog.set_level("DEBUG")
    with (
        Broker(program("mosquitto"), tmp_path, "allow_anonymous false") as broker,
        Machine(tmp_path, broker.url, mqtt=login).running() as machine,
    ):
        machine.play(moves(2))
        wait_for(lambda: "refused the login" in caplog.text)
    assert "hunter2" not in caplog.text
    files = [path for path in machine.state_dir.rglob("*") if path.is_file()]
    assert files and not any(b"hunter2" in path.read_bytes() for path in files)


def test_two_pcs_with_one_machine_name_both_say_so(tmp_path, broker, mes):
    one, other = (Machine(tmp_path / pc, broker.url, mqtt="heartbeat_s = 0.2") for pc in "ab")

    def complaining():
        statuses = mes.payloads("status")
        return {each["instance"] for each in statuses if "machine.name" in str(each["problems"])}

    with one.running():
        with other.running():
            wait_for(lambda: len(complaining()) == 2)
        mes.wait("status", online=False)
        wait_for(lambda: mes.payloads("status")[-1]["online"])


def test_its_own_earlier_run_and_junk_on_its_topic_are_not_taken_for_a_twin(machine, broker):
    with Subscriber(broker.url) as mes:
        earlier = json.dumps({"online": True, "instance": "before the power cut"})
        mes.client.publish("feedmon/vmc/status", earlier, 1, retain=True).wait_for_publish()
        with machine.running():
            mes.wait("status", storage="ok")
            for junk in ("{}", '{"online": true}', json.dumps({"instance": "x" * 100_000})):
                mes.client.publish("feedmon/vmc/status", junk, 1).wait_for_publish()
            machine.play(moves(2))
        assert mes.wait("status", online=False)["problems"] == []
