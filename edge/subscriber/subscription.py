"""A subscription to what monitors publish. It runs on the caller's thread, so no queue can grow."""

import time
from dataclasses import dataclass
from typing import Any, Self

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edge.config.settings import MqttSettings
from edge.errors import ServiceError
from edge.mqtt.client import BrokerError, close, connect
from edge.subscriber.heard import Heard, Malformed, excerpt
from edge.subscriber.retained_topics import RetainedTopics

_RETRY_S = 0.25
# AWS IoT takes no more filters in one packet.
_FILTERS_A_PACKET = 8


@dataclass(frozen=True)
class Ignored:
    """A message that could not be used."""

    topic: str
    why: str


@dataclass(frozen=True)
class ConnectionChange:
    up: bool


News = Heard | Ignored | ConnectionChange


class Subscription:
    """Entering it fails if the broker cannot be reached. `listen` keeps trying."""

    def __init__(self, settings: MqttSettings, machines: list[str], remember: bool = True) -> None:
        """No `machines` means all. `remember`: keep their names on disk for the next run."""
        self.url, self.machines = settings.url, machines
        self.settings = settings
        self._retained = RetainedTopics(settings, machines, remember)
        self.topics = f"{settings.prefix}/{machines[0] + '/' if machines else ''}#"
        # The last levels of topics that are not worth parsing.
        self.unwanted: tuple[str, ...] = ()
        # Why there is no connection.
        self.trouble: str | None = None
        self._client: Client | None = None
        self._news: list[News] = []
        # Message ids of the subscriptions.
        self._unrefused: set[int | None] = set()
        self._refused = False
        self._retry_at = 0.0

    def __enter__(self) -> Self:
        self._connect()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._retained.save()
        if self._client:
            self._client.disconnect()
            close(self._client)

    def wants(self, machine: str) -> bool:
        return not self.machines or machine in self.machines

    def listen(self, seconds: float) -> list[News]:
        """What happens in the next so many seconds."""
        end = time.monotonic() + seconds
        if self._client is None:
            time.sleep(seconds)
            self._reconnect()
        while self._client and (left := end - time.monotonic()) > 0:
            if self._client.loop(left) != MQTTErrorCode.MQTT_ERR_SUCCESS:
                close(self._client)
                self._client, self._retry_at = None, time.monotonic() + _RETRY_S
                self.trouble = f"broker {self.url} was lost; check it and the network"
                self._news.append(ConnectionChange(up=False))
        if self._refused:
            raise ServiceError(
                f"broker {self.url} refused the subscription to {self.topics}; "
                "give this login the right to read it"
            )
        if self._client and (unheard := self._retained.to_ask()):
            for start in range(0, len(unheard), _FILTERS_A_PACKET):
                some = unheard[start : start + _FILTERS_A_PACKET]
                self._client.subscribe([(topic, 0) for topic in some])
                self._client.unsubscribe(some)
        news, self._news = self._news, []
        return news

    def _connect(self) -> None:
        client = self._client = connect(self.settings)
        client.on_message = self._on_message
        client.on_subscribe = self._on_subscribe
        self.trouble = None
        self._retained.connected()
        prefix = self.settings.prefix
        # Statuses first, so that no retained state is shown before its monitor's `offline`.
        # Then the states, which must not wait behind the summaries.
        names = self.machines or ["+"]
        first = [f"{prefix}/{name}/{leaf}" for leaf in ("status", "+/state") for name in names]
        # Not by level, since RabbitMQ takes a name with a dot for two.
        everything = [f"{prefix}/{machine}/#" for machine in self.machines] or [f"{prefix}/#"]
        # At QoS 1 a broker queues only about 1,000 messages, fewer than a large plant retains.
        for topic in first:
            client.subscribe(topic, 0)
        # Live messages would be dropped behind a flood of summaries, so those come by name.
        options = SubscribeOptions(retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
        quietly = options if client.protocol == MQTTv5 else None
        self._unrefused = {client.subscribe(topic, options=quietly)[1] for topic in everything}
        client.unsubscribe(first)

    def _reconnect(self) -> None:
        if time.monotonic() >= self._retry_at:
            try:
                self._connect()
            except BrokerError as error:
                self.trouble, self._retry_at = str(error), time.monotonic() + _RETRY_S
            else:
                self._news.append(ConnectionChange(up=True))

    def _on_subscribe(
        self, _client: Client, _data: Any, mid: int, codes: list[ReasonCode], _props: Any
    ) -> None:
        if mid in self._unrefused and codes[0].is_failure:
            self._unrefused.remove(mid)
            self._refused = not self._unrefused

    def _on_message(self, _client: Client, _data: Any, raw: MQTTMessage) -> None:
        topic = raw.topic if raw.payload else self._retained.as_sent(raw.topic)
        if topic.rpartition("/")[2] in self.unwanted:
            return
        if self._retained.is_known_summary(topic, bytes(raw.payload), raw.retain):
            return
        try:
            heard = Heard.parse(self.settings.prefix, topic, bytes(raw.payload), raw.retain)
        except Malformed as error:
            self._news.append(Ignored(excerpt(raw.topic), str(error)))
            return
        if heard and self.wants(heard.machine) and self._retained.is_news(heard):
            self._news.append(heard)
