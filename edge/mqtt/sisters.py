"""Listens for the levels of this machine's sisters.

It has a connection of its own: a broker that hangs up on a login which may not read other
machines then costs the comparison, and no alarm.
"""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTErrorCode
from pydantic import ValidationError

from edge.config.settings import MqttSettings
from edge.errors import UsageError
from edge.messages import StateMessage
from edge.mqtt.client import BrokerError, close, connect
from edge.mqtt.retained import payload_of
from edge.mqtt.sender import Sender
from edge.mqtt.waiting import RetryDelay

MOST_SISTERS = 10_000


class _Sister(NamedTuple):
    axis: str
    live: bool
    level_g: float


def _same_type(one: str | None, other: str) -> bool:
    """Each is typed by hand: `VF-2` is `vf2`."""
    return (
        len({"".join(filter(str.isalnum, (each or "").casefold())) for each in (one, other)}) == 1
    )


class SisterListener(threading.Thread):
    def __init__(self, settings: MqttSettings, sender: Sender, machine_type: str) -> None:
        super().__init__(name="sisters", daemon=True)
        self._settings, self._sender, self._type = settings, sender, machine_type
        self._axes: Collection[str] = ()
        # By topic.
        self._sisters: dict[str, _Sister] = {}
        self._closing = threading.Event()

    def levels_g(self, axis: str, live: bool) -> list[float]:
        """A trial is compared only with trials."""
        return [each.level_g for each in list(self._sisters.values()) if each[:2] == (axis, live)]

    def begin(self, axes: Collection[str]) -> None:
        self._axes = axes
        self.start()

    def close(self) -> None:
        self._closing.set()
        if self.is_alive():
            self.join(1)

    def run(self) -> None:
        retry = RetryDelay()
        while not self._closing.is_set():
            # The daemon's own connection says what is wrong with the broker.
            with suppress(BrokerError, UsageError):
                client, began = connect(self._settings), time.monotonic()
                try:
                    self._listen(client)
                finally:
                    close(client)
                retry.lasted(time.monotonic() - began)
            self._closing.wait(retry.next_s())

    def _listen(self, client: Client) -> None:
        client.on_message = self._heard
        for axis in self._axes:
            client.subscribe(f"{self._settings.prefix}/+/{axis}/state")
        while client.loop(0.25) == MQTTErrorCode.MQTT_ERR_SUCCESS:
            if self._closing.is_set():
                client.disconnect()

    def _heard(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if sister := self._sister_in(message):
            if message.topic in self._sisters or len(self._sisters) < MOST_SISTERS:
                self._sisters[message.topic] = sister
        else:
            self._sisters.pop(message.topic, None)

    def _sister_in(self, message: MQTTMessage) -> _Sister | None:
        with suppress(ValidationError):
            state = StateMessage.model_validate(payload_of(message))
            own = state.machine == self._sender.machine or state.monitor == self._sender.monitor
            if not own and _same_type(state.type, self._type) and (state.level_g or 0) > 0:
                return _Sister(state.axis, state.live, state.level_g or 0)
        return None
