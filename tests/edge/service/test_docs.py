"""The examples in docs/mqtt.md and docs/mes.md."""

import json
import re
import time

import pytest
from jsonschema import ValidationError

from edge.text import moment, timestamp
from tests.edge.broker import Broker, Subscriber
from tests.edge.mes_example import MesExample
from tests.edge.service.schemas import check


@pytest.fixture
def examples(pytestconfig):
    """By the last level of their topic."""
    page = (pytestconfig.rootpath / "docs/mqtt.md").read_text()
    heading = {"schema": 1, "time": "2026-03-02T06:15:30.002Z", "machine": "vmc-07"}
    heading |= {"axis": "x", "source": "nidaq", "live": True}
    return {
        leaf: [
            heading | json.loads(text) for text in re.findall(r"```json\n(.*?)```", section, re.S)
        ]
        for leaf, section in re.findall(r"\n## `\S+/(\w+)`\n(.*?)(?=\n## |\Z)", page, re.S)
    }


def test_every_example_fits_its_schema(examples):
    assert not examples.pop("summary")
    assert set(examples) == {"status", "state", "stroke", "event"}
    for leaf, payloads in examples.items():
        assert payloads
        for payload in payloads:
            check(leaf, payload)


@pytest.mark.parametrize(
    ("leaf", "wrong"),
    [("event", {"to": "ok"}), ("state", {"since": "today"}), ("stroke", {"confidence": 2})],
)
def test_the_schemas_refuse_a_wrong_payload(examples, leaf, wrong):
    with pytest.raises(ValidationError):
        check(leaf, examples[leaf][0] | wrong)


@pytest.fixture
def publish(examples, broker):
    """Sends the page's example for that topic, changed by `fields`. None leaves a field out."""

    def publish(topic, retain=False, **fields):
        payload = examples[topic.split("/")[-1]][0] | fields
        payload = {key: value for key, value in payload.items() if fields.get(key, 0) is not None}
        sent = daemon.client.publish(f"feedmon/vmc-07/{topic}", json.dumps(payload), 1, retain)
        sent.wait_for_publish()

    with Subscriber(broker.url) as daemon:
        yield publish


def test_the_mes_example_drops_duplicates_and_notices_silence(publish, broker, tmp_path):
    publish("status", True)
    publish("y/state", True, axis="y", state="healthy")
    with MesExample(broker, tmp_path) as mes:
        assert mes.wait("vmc-07 y") == ["vmc-07 y not monitored (was healthy)"]
        publish("x/state", True, time=timestamp(moment(time.time())))
        mes.wait("vmc-07 x outer_race")
        publish("x/event")
        publish("x/event")
        publish("x/state", True, state="ball", heartbeat_s=0.1)
        mes.wait("vmc-07 x not monitored (was ball)")
        assert len(mes.lines("work order")) == 1
        assert not mes.lines("update")


def test_the_mes_example_opens_one_work_order_for_each_finding(publish, broker, tmp_path):
    def finding(id, component, *candidates):
        return {"id": id, "component": component, "candidates": candidates}

    events = [
        ("state", "healthy", "outer_race", finding("a", "bearing")),
        ("severity", "slight", "severe", finding("a", "bearing")),
        ("ack", "outer_race", "acknowledged", finding("a", "bearing")),
        ("finding", "outer_race", "outer_race", finding("b", None, "nut", "screw")),
        ("finding", "outer_race", "outer_race", finding("b", "nut")),
        ("ack", "outer_race", "repaired", finding("a", "bearing")),
        ("state", "outer_race", "abnormal", finding("b", "nut")),
        ("state", "abnormal", "unknown", None),
        ("state", "healthy", "abnormal", finding("c", None)),
    ]
    with MesExample(broker, tmp_path) as mes:
        for id, (kind, before, after, found) in enumerate(events):
            fields = {"id": id, "kind": kind, "from": before, "to": after, "finding": found}
            publish("x/event", **fields, source="usb", live=True)
        mes.wait("inspect")
        assert mes.lines("vmc-07") == [
            "work order: vmc-07 x bearing",
            "work order: vmc-07 x nut or screw",
            "update: vmc-07 x nut",
            "update: vmc-07 x nut",
            "work order: vmc-07 x inspect",
        ]


def test_the_mes_example_takes_older_monitors_alarms_but_no_trial(publish, broker, tmp_path):
    senders = [("sim", False), ("replay", None), ("sim", None), ("nidaq", None), ("usb", True)]
    with MesExample(broker, tmp_path) as mes:
        for id, (source, live) in enumerate(senders):
            fields = {"axis": source, "source": source, "live": live, "finding": None}
            publish("x/event", id=f"{id}a", **fields)
            publish("x/event", id=f"{id}b", **fields | {"from": "outer_race", "to": "compound"})
        mes.wait("usb compound")
        assert mes.lines("vmc-07") == [
            "work order: vmc-07 nidaq outer_race",
            "update: vmc-07 nidaq compound",
            "work order: vmc-07 usb outer_race",
            "update: vmc-07 usb compound",
        ]


def test_the_mes_example_misses_no_alarm_behind_hours_of_heartbeats(examples, program, tmp_path):
    # Mosquitto's own limit on what waits for a subscriber.
    with Broker(
        program("mosquitto"), tmp_path, "allow_anonymous true\nmax_queued_messages 1000"
    ) as broker:
        MesExample(broker, tmp_path).close()
        with Subscriber(broker.url) as daemon:
            for topic in ["status", "x/state"] * 510 + ["x/event"]:
                payload = json.dumps(examples[topic.split("/")[-1]][0])
                sent = daemon.client.publish(f"feedmon/vmc-07/{topic}", payload, 1)
            sent.wait_for_publish()
        with MesExample(broker, tmp_path) as mes:
            assert len(mes.lines("work order")) == 1
