"""A real mosquitto on a free loopback port, and a subscriber that keeps what it hears."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from typing import NamedTuple

import pytest

from edge.config.settings import MqttSettings
from edge.mqtt.client import make_client


def mosquitto():
    """For benchmarks, which have no `program` fixture."""
    return shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin") or "mosquitto"


def free_port():
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        return sock.getsockname()[1]


def wait_for(condition, timeout=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {timeout} s"
        time.sleep(0.02)
    return value


class Broker:
    """`with Broker(program("mosquitto"), tmp_path) as broker:`; `config` adds listener lines."""

    def __init__(self, mosquitto, folder, config="allow_anonymous true"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._process = None
        path = folder / f"mosquitto-{self.port}.conf"
        path.write_text(
            f"user {getpass.getuser()}\nset_tcp_nodelay true\nmax_queued_messages 0\n"
            f"listener {self.port} 127.0.0.1\n{config}\n"
        )
        self._command = [mosquitto, "-c", path]

    def start(self):
        self._process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        wait_for(self._listening)

    @property
    def running(self):
        return self._process.poll() is None

    def _listening(self):
        assert self.running, "mosquitto refused its configuration"
        with socket.socket() as sock:
            return sock.connect_ex(("127.0.0.1", self.port)) == 0

    def signal(self, number):
        self._process.send_signal(number)

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class Heard(NamedTuple):
    topic: str
    payload: dict
    retained: bool
    at: float  # time.monotonic()


class Subscriber:
    """`with Subscriber(broker.url) as mes:` hears every topic, and rides out broker restarts."""

    def __init__(self, url, session="", **settings):
        """With a `session` name, the broker keeps messages while the subscriber is away."""
        self.heard = []
        self._settings = MqttSettings(url=url, **settings)
        self._session = session
        self._ready = threading.Event()

    def __enter__(self):
        self.client = client = make_client(self._settings, self._session, v5=False)
        client._clean_session = not self._session
        client.reconnect_delay_set(0.05, 0.05)
        client.on_connect = lambda *_: client.subscribe("#", qos=1)
        client.on_subscribe = lambda *_: self._ready.set()
        client.on_message = lambda _client, _data, message: self.heard.append(
            Heard(
                message.topic, json.loads(message.payload or "{}"), message.retain, time.monotonic()
            )
        )
        client.connect(self._settings.host, self._settings.port)
        client.loop_start()
        assert self._ready.wait(60)
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()
        self.client._reset_sockets()

    def payloads(self, leaf, **fields):
        """Those on topics that end in `leaf` and have these field values."""
        return [
            heard.payload
            for heard in list(self.heard)
            if heard.topic.endswith(f"/{leaf}") and fields.items() <= heard.payload.items()
        ]

    def wait(self, leaf, **fields):
        return wait_for(lambda: self.payloads(leaf, **fields))[-1]


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """For a conftest.py to import: a subscription remembers the machines that it has heard."""
    for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("home")))
