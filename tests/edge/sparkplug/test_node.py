"""The node on a real mosquitto, as a host application hears it."""

import time
from contextlib import contextmanager

import pytest

from edge.config.settings import MqttSettings
from edge.mqtt.client import close, connect
from edge.mqtt.outbox import Outbox
from edge.problems import ProblemLog
from edge.sparkplug.node import EdgeNode
from edge.sparkplug.payload import REBIRTH
from edge.text import moment
from tests.edge import made
from tests.edge.broker import Broker, Subscriber, wait_for
from tests.edge.service.rig import Machine, moves


class Host:
    def __init__(self, subscriber, reference):
        self.client, self._reference, self.heard = subscriber.client, reference, []
        self.client.on_message = lambda _client, _data, message: self.heard.append(message)

    @property
    def messages(self):
        return [m for m in self.heard if m.topic.startswith("spBv1.0/") and "NCMD" not in m.topic]

    def wait(self, kind, count=1):
        topic = f"spBv1.0/plant/{kind}/vmc"
        wait_for(lambda: sum(message.topic == topic for message in self.messages) >= count)

    def decoded(self):
        """Each as its type, its seq and its values by name."""
        messages = self.messages
        payloads = self._reference("decode", [message.payload for message in messages])
        for message in messages:
            assert (message.qos, message.retain) == ("NDEATH" in message.topic, False)
        return [
            (m.topic.split("/")[2], p.get("seq"), {e["name"]: e["value"] for e in p["metrics"]})
            for m, p in zip(messages, payloads, strict=True)
        ]


@pytest.fixture
def broker(program, tmp_path):
    with Broker(program("mosquitto"), tmp_path) as broker:
        yield broker


@pytest.fixture
def host(broker, reference):
    with Subscriber(broker.url) as subscriber:
        yield Host(subscriber, reference)


@contextmanager
def node(url, folder, machine="vmc", **settings):
    """Gives the outbox that it listens to, with a first state and status in it."""
    mqtt = MqttSettings(url=url, sparkplug={"group": "plant"}, **settings)
    outbox = Outbox("feedmon", "vmc", log := ProblemLog())
    edge = EdgeNode(mqtt, "node", machine, folder, outbox, log, lambda: moment(time.time()))
    beat(outbox)
    outbox.open()
    edge.start()
    try:
        yield outbox
    finally:
        edge.close()


def beat(outbox, **fields):
    outbox.retain(made.state(**fields))
    outbox.retain(made.status())


def test_the_daemon_is_born_tells_of_an_alarm_and_dies(tmp_path, broker, host):
    machine = Machine(tmp_path, broker.url, mqtt='sparkplug.group = "plant"')
    with machine.running():
        host.wait("NBIRTH")
        machine.play(moves(6, "outer_race"))
    host.wait("NDEATH")
    (kind, _, born), *data, death = heard = host.decoded()
    assert (kind, born["bdSeq"], born[REBIRTH], born["x/Code"]) == ("NBIRTH", 0, False, 0)
    assert [seq for _, seq, _ in heard[:-1]] == list(range(len(heard) - 1))
    assert death == ("NDEATH", None, {"bdSeq": 0})
    changed = {name: value for _, _, values in data for name, value in values.items()}
    assert changed.keys() <= born.keys()
    assert (changed["x/State"], changed["x/Code"]) == ("outer_race", 4)
    assert changed["x/Stroke/RPM"] == pytest.approx(600, rel=0.02)
    assert any(message.topic == "feedmon/vmc/x/event" for message in host.heard)


def test_sequence_numbers_through_a_rebirth_a_lost_connection_and_a_restart(
    tmp_path, broker, host, reference
):
    asking = {"timestamp": 1, "metrics": [{"name": REBIRTH, "type": "Boolean", "value": True}]}
    with node(broker.url, tmp_path) as outbox:
        host.wait("NBIRTH")
        beat(outbox, state="abnormal", component="nut", growth_db=7.5)
        host.wait("NDATA")
        for command in (b"\xff junk", *reference("encode", [asking])):
            host.client.publish("spBv1.0/plant/NCMD/vmc", command)
        host.wait("NBIRTH", 2)
        outbox.add_event(made.event(axis="retired", kind="ack", before="ball", after="repaired"))
        shock = {"time": made.TIME, "peak_g": 43, "position_mm": None}
        beat(outbox, state="abnormal", component="nut", growth_db=7.5, shock=shock)
        host.wait("NDATA", 2)
        # The broker drops the node for another client of its id, and sends its will.
        close(connect(MqttSettings(url=broker.url), "node"))
        host.wait("NBIRTH", 3)
    with node(broker.url, tmp_path, protocol="5"):
        host.wait("NBIRTH", 4)
    host.wait("NDEATH", 4)

    heard = host.decoded()
    assert [(kind, seq, values.get("bdSeq")) for kind, seq, values in heard] == [
        *(("NBIRTH", 0, 0), ("NDATA", 1, None), ("NBIRTH", 0, 0), ("NDATA", 1, None)),
        *(("NDEATH", None, 0), ("NBIRTH", 0, 1), ("NDEATH", None, 1)),
        # With MQTT 5 the will follows the node's own, as the specification asks.
        *(("NBIRTH", 0, 2), ("NDEATH", None, 2), ("NDEATH", None, 2)),
    ]
    present = {"x/Component": "nut", "x/Growth dB": 7.5, "x/Code": 2, "x/Shock/Peak g": 43}
    assert present.items() <= heard[5][2].items()


def test_a_host_that_restarts_between_cycles_gets_data_to_answer(tmp_path, broker, reference):
    machine = Machine(tmp_path, broker.url, mqtt='sparkplug.group = "plant"\nheartbeat_s = 0.2')
    asking = {"timestamp": 1, "metrics": [{"name": REBIRTH, "type": "Boolean", "value": True}]}
    with Subscriber(broker.url) as first, machine.running():
        Host(first, reference).wait("NDATA", 2)
        with Subscriber(broker.url) as restarted:
            host = Host(restarted, reference)
            host.wait("NDATA", 3)
            host.client.publish("spBv1.0/plant/NCMD/vmc", *reference("encode", [asking]))
            host.wait("NBIRTH")
    assert any(values.keys() == {"Heartbeat"} for _, _, values in host.decoded())


def test_no_name_has_a_dot_since_ignition_refuses_them(tmp_path, broker, host):
    with node(broker.url, tmp_path, "vmc.07") as outbox:
        beat(outbox, axis="x.1")
        wait_for(lambda: any(b"x_1/State" in message.payload for message in host.messages))
    assert {message.topic.split("/")[-1] for message in host.messages} == {"vmc_07"}
    assert not [name for _, _, values in host.decoded() for name in values if "." in name]


def test_a_node_whose_pipeline_has_stalled_dies_until_it_goes_on(tmp_path, broker, host):
    with node(broker.url, tmp_path, heartbeat_s=0.1) as outbox:
        wait_for(lambda: beat(outbox) or host.messages)
        host.wait("NDEATH")
        wait_for(lambda: beat(outbox) or len(host.messages) > 2)
    assert [kind for kind, _, _ in host.decoded()[:3]] == ["NBIRTH", "NDEATH", "NBIRTH"]
