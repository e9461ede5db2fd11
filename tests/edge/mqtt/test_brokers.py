"""Client ids, names with dots, and a broker that sends nothing retained for a wildcard."""

import re

import pytest
from paho.mqtt.client import Client

from edge.config import load_config
from edge.config.settings import MqttSettings
from edge.console.rows import rows_of
from edge.mqtt.client import Will, close, connect
from edge.mqtt.identity import command_id, daemon_id, sparkplug_id
from edge.mqtt.retained import fetch_copies
from edge.setup.doctor.broker import check_broker
from edge.subscriber.heard import Heard
from edge.subscriber.plant import Plant, present
from edge.subscriber.subscription import Subscription
from tests.edge import made
from tests.edge.broker import Broker, Subscriber, wait_for
from tests.edge.rabbitmq import rabbitmq
from tests.edge.service.rig import Machine, Scripted, joined, moves


def every_id(settings, folder):
    folders = {False: folder, True: folder / "replay"}
    return [
        *(make(settings, folders[r], r) for make in (daemon_id, sparkplug_id) for r in folders),
        *(command_id(settings) for _ in range(2)),
    ]


def test_no_connection_evicts_another_and_the_daemon_s_ids_are_stable(tmp_path):
    made, given = (every_id(MqttSettings(client_id=name), tmp_path) for name in (None, "vmc-07"))
    assert len({*made, *given}) == 12
    assert all(re.fullmatch(r"[0-9a-z]{1,23}", each) for each in made)
    assert made[:4] == every_id(MqttSettings(), tmp_path)[:4]
    assert given[:3] == ["vmc-07", "vmc-07-replay", "vmc-07-sparkplug"]
    with pytest.raises(ValueError, match="evict each other"):
        MqttSettings(client_id="a", sparkplug={"group": "g", "client_id": "a"})


def test_a_broker_that_wants_an_id_of_its_own_choosing_gets_it(tmp_path, program):
    rules = "allow_anonymous true\nallow_zero_length_clientid false\nclientid_prefixes hall2"
    with Broker(program("mosquitto"), tmp_path, rules) as broker:
        machine = Machine(tmp_path, broker.url, mqtt='client_id = "hall2"')
        machine.replay(moves(1))
        with Subscription(machine.config.mqtt, []) as subscription:
            assert shown(subscription, 1) == {"vmc/x": "offline"}


def test_a_broker_without_retain_gets_the_alarm_and_is_reported(tmp_path, program):
    rules = "allow_anonymous true\nretain_available false"
    with Broker(program("mosquitto"), tmp_path, rules) as broker, Subscriber(broker.url) as mes:
        machine = Machine(tmp_path, broker.url)
        with machine.running():
            machine.play(moves(6, "outer_race"))
            mes.wait("state", state="outer_race")
        assert "no retained" in mes.wait("status", online=False)["problems"][0]
        assert [check.result for check in check_broker(machine.config)] == ["ok", "warning", "ok"]


def test_no_subscription_has_over_eight_filters(tmp_path, program, monkeypatch):
    """AWS IoT hangs up on more."""
    asked, subscribe = [], Client.subscribe

    def counting(client, topics, *more, **named):
        asked.append([topics] if isinstance(topics, str) else [topic for topic, _ in topics])
        return subscribe(client, topics, *more, **named)

    machines = [f"vmc{n}" for n in range(12)]
    with Broker(program("mosquitto"), tmp_path) as broker, Subscriber(broker.url) as other:
        for name in machines:
            status = made.status(machine=name, axes=list("abcdefghij")).payload()
            other.client.publish(f"feedmon/{name}/status", status, 1, True).wait_for_publish()
        monkeypatch.setattr(Client, "subscribe", counting)
        with Subscription(MqttSettings(url=broker.url), machines, remember=False) as subscription:

            def asked_for_the_last():
                subscription.listen(0.1)
                return any("feedmon/vmc11/j/state" in topics for topics in asked)

            wait_for(asked_for_the_last)
    assert max(map(len, asked)) == 8


@pytest.mark.parametrize(
    ("topic", "names", "read_as"),
    [
        ("vmc/07/x/1/state", {"machine": "vmc.07", "axis": "x.1"}, ("vmc.07", "x.1")),
        ("vmc.07/status", {"machine": "vmc.07"}, ("vmc.07", "")),
        ("a/x/state", {"machine": "b", "axis": "x"}, ("a", "x")),
        ("hall/a/status", {"machine": "a"}, None),
        ("a/doctor", {"machine": "a"}, None),
    ],
)
def test_a_payload_restores_dots_but_cannot_speak_for_another_machine(topic, names, read_as):
    make = made.state if "axis" in names else made.status
    message = Heard.parse("feedmon", f"feedmon/{topic}", make(**names).payload().encode())
    assert (message and (message.machine, message.axis)) == read_as


def shown(subscription, count):
    """Each row's state, once there are so many rows of axes."""
    plant = Plant()

    def rows():
        now = present()
        for news in subscription.listen(0.1):
            plant.take(news, now)
        found = {row.name: row.state for row in rows_of(plant, now) if "/" in row.name}
        return len(found) == count and found

    return wait_for(rows)


def test_on_rabbitmq_names_may_have_dots_and_a_dead_monitor_is_noticed(tmp_path, program):
    with rabbitmq(program("rabbitmq-server"), tmp_path) as url:
        machine = Machine(tmp_path, url, mqtt='protocol = "3.1.1"\nheartbeat_s = 0.5')
        text = machine.path.read_text().replace('"vmc"', '"vmc.07"')
        machine.path.write_text(text.replace("axes.x", 'axes."x.1"'))
        machine.config = config = load_config(machine.path)

        # Another monitor, which is heard once and then loses its connection.
        will = Will("feedmon/old/status", made.status(online=False, axes=["y"]).payload())
        with Subscription(config.mqtt, []) as first:
            wait_for(lambda: first.listen(0.1) == [])
            other = connect(config.mqtt, "old", will)
            state = made.state(machine="old", axis="y").payload()
            wait_for(
                lambda: other.publish("feedmon/old/y/state", state, 0, True) and first.listen(0.1)
            )
            close(other)
            source = Scripted(joined(moves(6, "outer_race", axis="x.1")), axis="x.1")
            with machine.running(source):
                wait_for(lambda: machine.stored("events") and not machine.stored("undelivered", 1))
                wait_for(lambda: any(n.machine == "vmc.07" for n in first.listen(0.1)))
                wait_for(lambda: machine.stored("states")["x.1"]["state"] == "outer_race")
        assert not machine.stored("undelivered", 1)
        copies = fetch_copies(config.mqtt, "vmc.07", ["x.1"], machine.state_dir)
        assert copies["x.1"].state == "outer_race"

        with Subscription(config.mqtt, []) as later:
            assert shown(later, 2) == {"old/y": "offline", "vmc.07/x.1": "offline"}
        with Subscription(config.mqtt, ["vmc.07"], remember=False) as named:
            assert shown(named, 1) == {"vmc.07/x.1": "offline"}
