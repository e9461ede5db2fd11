"""The daemon's connection to the broker: one thread that connects, sends and connects again."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.settings import MqttSettings
from edge.errors import UsageError
from edge.history.records import Json
from edge.messages import StateMessage
from edge.mqtt.client import (
    NO_RETAIN,
    BrokerClient,
    BrokerError,
    NoBrokerError,
    Will,
    close,
    connect,
    make_client,
)
from edge.mqtt.outbox import Outbox, OutgoingMessage
from edge.mqtt.retained import is_leftover, own_copy, payload_of, read_retained
from edge.mqtt.sender import Sender
from edge.mqtt.topics import topic_key
from edge.mqtt.waiting import RetryDelay, Wakeup
from edge.problems import ProblemLog

log = logging.getLogger("feedmon")


class BrokerConnection(threading.Thread):
    def __init__(
        self,
        settings: MqttSettings,
        client_id: str,
        sender: Sender,
        outbox: Outbox,
        problem_log: ProblemLog,
        now: Callable[[], datetime],
    ) -> None:
        super().__init__(name="broker", daemon=True)
        make_client(settings)  # An unusable password or certificate file stops the start.
        password = settings.password_file or settings.password_credential
        if password and not settings.tls and settings.host not in ("127.0.0.1", "::1", "localhost"):
            log.warning("broker: the password crosses the network unencrypted; use mqtts://")
        self._settings = settings
        self._client_id = client_id
        self._sender = sender
        self._outbox = outbox
        self._problem_log = problem_log
        self._now = now
        self._axes: list[str] = []
        self._leftovers: Mapping[str, datetime] = {}
        # Set once the first attempt to connect is over.
        self.tried = threading.Event()
        # What an earlier run left of the axes' states, for the pipeline's thread to take.
        self.copies: deque[StateMessage] = deque()
        # The broker has sent them, as far as can be told.
        self.asked = False
        self._closing = threading.Event()
        self._wakeup = Wakeup()
        outbox.on_message = self._wakeup.wake
        self._connections = 0
        self._heard_self = False
        # The run whose status was retained before ours.
        self._predecessor: object = None
        self._duplicate_until = 0.0
        self.leaving = False
        # None is set, and this run has found none.
        self.absent = False
        # Why there is no connection, and since when by time.monotonic().
        self.trouble: str | None = f"broker {settings.url} has not answered yet"

    def begin(self, axes: Collection[str], leftovers: Mapping[str, datetime]) -> None:
        self._axes = list(axes)
        self._leftovers = leftovers
        self.start()

    def close(self) -> None:
        self._closing.set()
        self._wakeup.wake()
        # It may be stuck in a connection attempt, which is not worth waiting for.
        if self.is_alive():
            self.join(1)
        self._wakeup.close()

    def run(self) -> None:
        retry = RetryDelay()
        while not self._closing.is_set():
            try:
                status = self._sender.status(self._now(), online=False, axes=self._axes)
                will = Will(self._outbox.status_topic, status.payload())
                client = connect(self._settings, self._client_id, will)
                if client.retains:
                    self._problem_log.resolve("retain", "broker: it now keeps retained messages")
                else:
                    self._problem_log.report("retain", f"broker: it {NO_RETAIN}")
                if not self.asked:
                    self._read_back(client)
            except (BrokerError, UsageError) as error:
                self._failed(error)
            else:
                began = time.monotonic()
                self._serve(client)
                retry.lasted(time.monotonic() - began)
            self._closing.wait(retry.next_s())

    def _failed(self, error: Exception) -> None:
        self.absent = isinstance(error, NoBrokerError) and not self._connections
        self._outbox.counts_drops = not self.absent
        if str(error) != self.trouble:
            if self.absent:
                log.info("no broker is set, so nothing is published. Everything else works")
            else:
                log.warning("%s. Monitoring goes on, and events wait on disk", error)
        self.trouble = str(error)
        self.tried.set()

    def _read_back(self, client: Client) -> None:
        """Before this run's messages replace those of the last."""
        states = [f"{self._outbox.root}/{axis}/state" for axis in self._axes]
        retained = read_retained(
            client, self._outbox.root, [*states, *self._leftovers], self._closing.is_set
        )
        for topic, ours_until in self._leftovers.items():
            if is_leftover(retained.get(topic, {}), ours_until, self._sender.monitor):
                log.info("broker: cleared %s, which is no longer monitored", topic)
                client.publish(topic, retain=True)
            client.unsubscribe(topic)
        for topic, payload in retained.items():
            self._heard_state(topic, payload)
        self.asked = True
        self.tried.set()

    def _heard_state(self, topic: str, payload: Json) -> None:
        if copy := own_copy(topic, payload, self._outbox.root, self._sender.monitor):
            self.copies.append(copy)

    def _serve(self, client: BrokerClient) -> None:
        version = "5" if client.protocol == MQTTv5 else "3.1.1"
        log.info("broker: connected to %s with MQTT %s", self._settings.url, version)
        self._problem_log.count("reconnections", bool(self._connections))
        self._connections += 1
        self._outbox.connected(tells_denials=client.protocol == MQTTv5)
        self.trouble, self.absent, self._outbox.counts_drops = None, False, True
        try:
            self._exchange(client)
        finally:
            close(client)
            self._outbox.disconnected()
        self.trouble = f"broker {self._settings.url} was lost; check it and the network"
        if not self._closing.is_set():
            log.warning("broker: connection lost. Monitoring goes on, and events wait on disk")

    def _exchange(self, client: BrokerClient) -> None:
        sent: dict[int, OutgoingMessage] = {}

        def on_publish(_client: Client, _data: Any, mid: int, reason: ReasonCode, _: Any) -> None:
            if outgoing := sent.pop(mid, None):
                self._outbox.answered(outgoing, str(reason) if reason.is_failure else None)

        def on_message(_client: Client, _data: Any, message: MQTTMessage) -> None:
            if topic_key(message.topic) == topic_key(self._outbox.status_topic):
                self._heard_status(payload_of(message), message.retain)
            elif message.retain:
                # A broker that sends it out of turn may be later than any wait.
                self._heard_state(message.topic, payload_of(message))
            else:
                self._outbox.echoed(message.topic, payload_of(message).get("id"))

        client.on_publish = on_publish
        client.on_message = on_message
        client.subscribe(self._outbox.status_topic)
        if client.protocol != MQTTv5:
            # To RabbitMQ a name with a dot is two levels, which + does not match.
            for axis in ("+", *(axis for axis in self._axes if "." in axis)):
                client.subscribe(f"{self._outbox.root}/{axis}/event")
        while client.socket() and not self._closing.is_set():
            if outgoing := self._outbox.take():
                retain = outgoing.retain and client.retains
                sent[client.publish(outgoing.topic, outgoing.payload, 1, retain).mid] = outgoing
                continue
            if not self._wakeup.step(client):
                return
            if time.monotonic() > self._duplicate_until:
                self._problem_log.resolve(
                    "duplicate name", "broker: the other monitor of this name has gone"
                )
        # A clean goodbye cancels the will, so it is said only if `online: false` got through.
        if self.leaving and not self._outbox.queued:
            client.disconnect()

    def _heard_status(self, status: Json, retained: bool) -> None:
        """Our own status topic is read for one purpose: to notice another writer."""
        if not {"instance", "online"} <= status.keys():
            return
        instance, online = status["instance"], status["online"]
        self._heard_self |= instance == self._sender.instance
        if retained and not self._heard_self:
            self._predecessor = instance
            return
        # A retained stranger has our name too: clones of one disk image share a client id,
        # so they evict each other and are never connected together.
        stranger = instance != self._predecessor if retained else online
        if stranger and instance != self._sender.instance:
            self._duplicate_until = time.monotonic() + max(120, 4 * self._settings.heartbeat_s)
            self._problem_log.report(
                "duplicate name",
                f"broker: another monitor also publishes as {self._sender.machine}; "
                "give each PC its own machine.name",
            )
        if not (online or retained or self.leaving):
            self._outbox.repeat_status()
