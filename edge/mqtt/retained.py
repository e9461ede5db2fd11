"""What this monitor has left on the broker, under its present name and under earlier ones."""

import json
import time
import uuid
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTErrorCode
from pydantic import ValidationError

from edge.config.settings import MqttSettings
from edge.errors import UsageError
from edge.history.records import AxisRecord, Json
from edge.messages import StateMessage
from edge.mqtt.client import CONNECT_TIMEOUT_S, BrokerError, close, connect
from edge.mqtt.identity import monitor_id
from edge.mqtt.topics import topic_key
from edge.text import moment, timestamp
from models.verdicts import FAULTS

MAX_PAYLOAD_BYTES = 65_536
# Some brokers look retained messages up beside their other work, and so send them out of turn.
_SETTLE_S = 0.3
# A login may be allowed to write what it cannot read. Its marker is then answered and never sent.
UNHEARD_S = 5.0


def payload_of(message: MQTTMessage) -> Json:
    """Empty for anything but a JSON object."""
    with suppress(ValueError, RecursionError):
        if isinstance(payload := json.loads(message.payload[:MAX_PAYLOAD_BYTES]), dict):
            return payload
    return {}


def read_retained(
    client: Client, root: str, topics: Collection[str], give_up: Callable[[], bool]
) -> dict[str, Json]:
    """The topics stay subscribed.

    Nothing marks the end of the retained messages. So if one is still missing, a marker is sent
    after them. When that comes back they have all come, however slow the broker is.
    """
    found: dict[str, Json] = {}
    asked, echo = {topic_key(topic): topic for topic in topics}, f"{root}/doctor"
    marker = {"schema": 1, "time": timestamp(moment(time.time())), "machine": root.split("/")[-1]}
    marker["id"] = uuid.uuid4().hex
    answers: list[float] = []
    ends: list[float] = []

    def on_message(_client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.retain:
            topic = (
                message.topic if message.topic in topics else asked.get(topic_key(message.topic))
            )
            found[topic or message.topic] = payload_of(message)
        elif payload_of(message) == marker:
            ends.append(0.0)

    def wait(until: Callable[[], bool]) -> bool:
        """Whether a topic is still missing."""
        while (missing := not found.keys() >= set(topics)) and not until():
            if client.loop(0.05) != MQTTErrorCode.MQTT_ERR_SUCCESS or give_up():
                close(client)
                raise BrokerError("broker: it stopped answering; check it and the network")
        return missing

    client.on_message = on_message
    client.on_subscribe = lambda *_: answers.append(time.monotonic())
    client.on_publish = lambda *_: ends.append(time.monotonic() + UNHEARD_S)
    # One at a time, since some brokers take few filters in one packet.
    for topic in (*topics, echo):
        client.subscribe(topic)
    if wait(lambda: len(answers) > len(topics) and time.monotonic() > answers[-1] + _SETTLE_S):
        client.publish(echo, json.dumps(marker), qos=1)
        wait(lambda: any(end < time.monotonic() for end in ends))
    client.unsubscribe(echo)
    client.on_message = client.on_subscribe = client.on_publish = None
    return found


def own_copy(topic: str, payload: Json, root: str, monitor: str) -> StateMessage | None:
    """Another PC's state, under the same name, says nothing of this machine."""
    with suppress(ValidationError):
        copy = StateMessage.model_validate(payload)
        if copy.monitor == monitor and topic_key(topic) == topic_key(f"{root}/{copy.axis}/state"):
            return copy
    return None


def fetch_copies(
    settings: MqttSettings, machine: str, axes: Collection[str], folder: Path
) -> dict[str, StateMessage]:
    """By axis. For a command beside the daemon, which has to work with no broker too."""
    root, monitor = f"{settings.prefix}/{machine}", monitor_id(folder)
    try:
        client = connect(settings)
        deadline = time.monotonic() + CONNECT_TIMEOUT_S
        topics = [f"{root}/{axis}/state" for axis in axes]
        retained = read_retained(client, root, topics, lambda: time.monotonic() > deadline)
    except (BrokerError, UsageError):
        return {}
    client.disconnect()
    close(client)
    copies = (own_copy(topic, payload, root, monitor) for topic, payload in retained.items())
    return {copy.axis: copy for copy in copies if copy}


# The record is stored less often than the heartbeat goes out.
_UNSTORED = timedelta(minutes=2)


def leftover_topics(
    records: Mapping[str, AxisRecord], axes: Collection[str], prefix: str, root: str
) -> dict[str, datetime]:
    """Each with the time that it was last ours. A live alarm stays, for nothing takes its place."""
    topics: dict[str, datetime] = {}
    for axis, record in records.items():
        stays = axis not in axes and record.live and record.state.state in FAULTS
        for old_root, last in roots_of(record, prefix).items():
            leaves = [] if old_root == root else ["status"]
            if not (stays or (old_root == root and axis in axes)):
                leaves += [f"{axis}/state", f"{axis}/summary"]
            for topic in (f"{old_root}/{leaf}" for leaf in leaves):
                topics[topic] = max(last, topics.get(topic, last))
    return topics


def roots_of(record: AxisRecord, prefix: str) -> dict[str, datetime]:
    # Version 0.1.0 did not store the prefix.
    return record.roots or {f"{prefix}/{record.state.machine}": record.state.time}


def is_leftover(payload: Json, ours_until: datetime, monitor: str) -> bool:
    """Another PC may have had the name too, or have taken it since."""
    if "monitor" in payload:
        return bool(payload["monitor"] == monitor)
    # Version 0.1.0 did not say whose it is, and an alarm is not ended on a guess.
    with suppress(KeyError, TypeError, ValueError):
        in_time = datetime.fromisoformat(payload["time"]) <= ours_until + _UNSTORED
        return in_time and payload.get("state") not in FAULTS
    return False
