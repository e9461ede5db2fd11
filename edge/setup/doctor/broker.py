"""The broker's login and the right to publish, in a session and on a topic of doctor's own."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from edge.config import Config
from edge.errors import UsageError
from edge.mqtt.client import NO_RETAIN, BrokerError, NoBrokerError, close, connect
from edge.setup.doctor.result import Check
from edge.text import moment, timestamp

ANSWER_S = 3.0


def check_broker(config: Config) -> Iterator[Check]:
    mqtt = config.mqtt
    try:
        # The daemon's client id would evict it.
        client = connect(mqtt)
    except NoBrokerError:
        yield Check("broker", "ok", "none is set, and one machine needs none")
        return
    except (BrokerError, UsageError) as error:
        yield Check.failure("broker", error, "check the [mqtt] table")
        yield Check("publish", "skipped", "needs the broker")
        return
    try:
        version = "5" if client.protocol == MQTTv5 else "3.1.1"
        login = f"logged in as {mqtt.username}" if mqtt.username else "no login"
        yield Check("broker", "ok", f"{mqtt.url}, MQTT {version}, {login}")
        if not client.retains:
            yield replace(Check.failure("broker", f"it {NO_RETAIN}", ""), result="warning")
        yield _check_publish(client, mqtt.prefix, config.machine.name)
    finally:
        client.disconnect()
        close(client)


def _check_publish(client: Client, prefix: str, machine: str) -> Check:
    topic, v5 = f"{prefix}/{machine}/doctor", client.protocol == MQTTv5
    answers: list[ReasonCode] = []
    echoes: list[object] = []
    client.on_publish = lambda _client, _data, _mid, reason, _props: answers.append(reason)
    client.on_message = lambda _client, _data, message: echoes.append(message)
    if not v5:
        # Version 3.1.1 acknowledges a denied publish too, so only an echo proves it.
        client.subscribe(topic)
    payload = {"schema": 1, "time": timestamp(moment(time.time())), "machine": machine}
    client.publish(topic, json.dumps(payload), qos=1)
    deadline = time.monotonic() + ANSWER_S
    while not (answers and (v5 or echoes)) and time.monotonic() < deadline:
        if client.loop(0.1) != MQTTErrorCode.MQTT_ERR_SUCCESS:
            break
    remedy = f"in the broker's access list, let this login publish to {prefix}/{machine}/#"
    if not answers or answers[0].is_failure:
        why = answers[0] if answers else "no answer"
        return Check("publish", "failed", f"{topic} was refused ({why})", remedy)
    if not (v5 or echoes):
        detail = f"{topic} did not come back, so publishing or subscribing is denied"
        return Check("publish", "warning", detail, remedy)
    return Check("publish", "ok", f"allowed on {topic}")
