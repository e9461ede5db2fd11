"""The machine as a Sparkplug edge node. Its will must be NDEATH, so it has its own connection."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.settings import MqttSettings, sparkplug_name
from edge.errors import UsageError
from edge.messages import AxisMessage, Message, StateMessage
from edge.mqtt.client import BrokerError, Will, close, connect
from edge.mqtt.outbox import Outbox
from edge.mqtt.waiting import RetryDelay, Wakeup
from edge.problems import ProblemLog
from edge.sparkplug.metrics import blank_metrics, metrics_of
from edge.sparkplug.payload import asks_for_rebirth
from edge.sparkplug.session import NodeSession
from models.files import replacing

# The next connection's bdSeq, so that the count goes on after a restart.
BD_SEQ_FILE = "sparkplug-bdseq"
# Requests for a birth are answered no more often than this.
REBIRTH_S = 1.0
FAREWELL_S = 2.0
_MISSED_HEARTBEATS = 3


class EdgeNode(threading.Thread):
    def __init__(
        self,
        settings: MqttSettings,
        client_id: str,
        machine: str,
        folder: Path,
        outbox: Outbox,
        problem_log: ProblemLog,
        now: Callable[[], datetime],
    ) -> None:
        super().__init__(name="sparkplug", daemon=True)
        assert settings.sparkplug
        # Falling back from 5 would send two CONNECTs with one bdSeq, and QoS 0 gains nothing by 5.
        protocol = "3.1.1" if settings.protocol == "auto" else settings.protocol
        self._settings = settings.model_copy(update={"protocol": protocol})
        self._client_id, self._group, self._machine = client_id, settings.sparkplug.group, machine
        self._outbox, self._problem_log, self._now = outbox, problem_log, now
        self._bd_seq_path = folder / BD_SEQ_FILE
        self._session = NodeSession(self._stored_bd_seq())
        self._axes: set[str] = set()
        # When the last message of each kind came, by time.monotonic().
        self._heard: dict[str, float] = {}
        self._closing = threading.Event()
        self._wakeup = Wakeup()
        self._subscribed = self._rebirth_asked = False
        outbox.observers.append(self._observe)

    def close(self) -> None:
        self._closing.set()
        self._wakeup.wake()
        if self.is_alive():
            self.join(FAREWELL_S + 1)
        self._wakeup.close()

    def run(self) -> None:
        retry = RetryDelay()
        while not self._closing.is_set():
            if not self._is_current():
                self._closing.wait(0.05)
                continue
            will = Will(self._topic("NDEATH"), self._session.death(self._time_ms()), retain=False)
            try:
                client = connect(self._settings, self._client_id, will)
            except (BrokerError, UsageError) as error:
                self._problem_log.report("sparkplug", f"sparkplug: {error}")
            else:
                began = time.monotonic()
                self._store_bd_seq((self._session.bd_seq + 1) % 256)
                try:
                    self._exchange(client)
                finally:
                    close(client)
                self._session.end()
                retry.lasted(time.monotonic() - began)
            self._closing.wait(retry.next_s())

    def _observe(self, message: Message) -> None:
        metrics = metrics_of(message)
        if isinstance(message, StateMessage) and message.axis not in self._axes:
            self._axes.add(message.axis)
            metrics += blank_metrics(message.axis)
        # An old event may be of an axis that has left the configuration.
        if not isinstance(message, AxisMessage) or message.axis in self._axes:
            self._session.update(self._time_ms(), metrics)
        self._heard[message.leaf] = time.monotonic()
        self._wakeup.wake()

    def _is_current(self) -> bool:
        """A node that is alive vouches for its values, so it dies when the heartbeats stop."""
        oldest = time.monotonic() - _MISSED_HEARTBEATS * self._settings.heartbeat_s - 2
        fresh = all(self._heard.get(leaf, oldest) > oldest for leaf in ("state", "status"))
        # Until the outbox opens, the broker may know of an alarm that the disk has lost.
        return fresh and self._outbox.is_open

    def _exchange(self, client: Client) -> None:
        self._subscribed = self._rebirth_asked = False
        client.on_subscribe, client.on_message = self._on_subscribe, self._on_message
        client.subscribe(self._topic("NCMD"), qos=1)
        rebirth_due = 0.0
        while self._is_current() and not self._closing.is_set():
            if self._rebirth_asked and time.monotonic() >= rebirth_due:
                self._rebirth_asked, rebirth_due = False, time.monotonic() + REBIRTH_S
                self._session.repeat_birth()
            self._send(client)
            if not self._wakeup.step(client):
                lost = f"broker {self._settings.url} was lost; check it and the network"
                rights = f"that this login may use {self._topic('+')}"
                self._problem_log.report("sparkplug", f"sparkplug: {lost}, and {rights}")
                return
        self._leave(client)

    def _send(self, client: Client) -> None:
        """Only as much as the socket takes, for paho's own queue has no limit."""
        while self._subscribed and not client.want_write():
            if not (message := self._session.next_message(self._time_ms())):
                return
            client.publish(self._topic(message[0]), message[1])

    def _leave(self, client: Client) -> None:
        self._send(client)
        answers: list[int] = []
        client.on_publish = lambda _client, _data, mid, _reason, _props: answers.append(mid)
        death = client.publish(self._topic("NDEATH"), self._session.death(self._time_ms()), qos=1)
        deadline = time.monotonic() + FAREWELL_S
        while death.mid not in answers:
            if time.monotonic() > deadline or not self._wakeup.step(client):
                return  # With no DISCONNECT, the will takes its place.
        with_will = ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message")
        client.disconnect(with_will if client.protocol == MQTTv5 else None)

    def _on_subscribe(self, _c: Client, _d: Any, _m: int, codes: list[ReasonCode], _p: Any) -> None:
        self._subscribed = True
        if codes[0].is_failure:
            remedy = f"let this login read {self._topic('NCMD')}"
            self._problem_log.report("sparkplug", f"sparkplug: no rebirth can be asked; {remedy}")
        else:
            self._problem_log.resolve("sparkplug", "sparkplug: connected again")

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        self._rebirth_asked |= asks_for_rebirth(bytes(message.payload))

    def _topic(self, message_type: str) -> str:
        return f"spBv1.0/{self._group}/{message_type}/{sparkplug_name(self._machine)}"

    def _time_ms(self) -> int:
        return round(self._now().timestamp() * 1000)

    def _stored_bd_seq(self) -> int:
        with suppress(OSError, ValueError):
            return int(self._bd_seq_path.read_text()) % 256
        return 0

    def _store_bd_seq(self, bd_seq: int) -> None:
        # A failing disk is reported elsewhere, and a birth still matches its death.
        with suppress(OSError), replacing(self._bd_seq_path) as partial:
            partial.write_text(f"{bd_seq}\n")
