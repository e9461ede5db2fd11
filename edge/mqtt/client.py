"""Connecting to the configured broker, with TLS and login, and saying why that failed."""

import os
import socket
import ssl
import time
from pathlib import Path
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.settings import MqttSettings
from edge.errors import ServiceError, UsageError
from edge.mqtt.identity import command_id

CONNECT_TIMEOUT_S = 5.0
MAX_PASSWORD_BYTES = 65_535  # MQTT's own limit
NO_RETAIN = (
    "keeps no retained messages, so a subscriber waits for the next heartbeat and can miss that "
    "the monitor is off; allow them in the broker"
)


class BrokerError(ServiceError):
    """No connection now; a later attempt may succeed."""


class NoBrokerError(BrokerError):
    """None is set and none was found, which is how a single machine may well run."""


class _HungUp(BrokerError):
    """How a broker that speaks only 3.1.1 answers a version 5 client."""


class _NoRetain(BrokerError):
    """It refused the will."""


class BrokerClient(Client):
    # Whether the broker keeps retained messages. One that does not hangs up on them.
    retains = True


class Will(NamedTuple):
    topic: str
    payload: str | bytes
    retain: bool = True


class _TlsSocket(ssl.SSLSocket):
    """paho leaves the socket open when the handshake fails."""

    def do_handshake(self, block: bool = False) -> None:
        try:
            super().do_handshake(block)
        except OSError:
            self.close()
            raise


def make_client(settings: MqttSettings, client_id: str = "", *, v5: bool = True) -> BrokerClient:
    """Not yet connected. Raises `UsageError` for an unusable password or certificate file."""
    protocol = MQTTv5 if v5 else MQTTv311
    client = BrokerClient(CallbackAPIVersion.VERSION2, client_id, protocol=protocol)
    client.connect_timeout = CONNECT_TIMEOUT_S
    client.reconnect_delay_set(1, 5)
    # Some brokers hang up on a client with more unanswered messages than this.
    client.max_inflight_messages = 10
    # Nagle's algorithm would hold a message until the one before it is acknowledged.
    client.on_socket_open = lambda _client, _data, sock: sock.setsockopt(  # type: ignore[attr-defined]
        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
    )
    if settings.username:
        client.username_pw_set(settings.username, _password(settings))
    if settings.tls:
        client.tls_set_context(_tls_context(settings))
    return client


def connect(settings: MqttSettings, client_id: str = "", will: Will | None = None) -> BrokerClient:
    """A client that the broker has accepted, its loop not started."""
    # Some brokers refuse an empty id.
    client_id = client_id or command_id(settings)
    try:
        return _connect(settings, client_id, will, v5=settings.protocol != "3.1.1")
    except _NoRetain:
        return _connect(settings, client_id, will and will._replace(retain=False), v5=True)
    except _HungUp:
        if settings.protocol != "auto":
            raise
        return _connect(settings, client_id, will, v5=False)


def _connect(
    settings: MqttSettings, client_id: str, will: Will | None, *, v5: bool
) -> BrokerClient:
    client = make_client(settings, client_id, v5=v5)
    if will:
        client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
    answers: list[ReasonCode] = []

    def on_connect(_client: Client, _data: Any, _flags: Any, reason: ReasonCode, told: Any) -> None:
        answers.append(reason)
        client.retains = bool(getattr(told, "RetainAvailable", True))

    client.on_connect = on_connect
    broker = f"broker {settings.url}"
    try:
        result = client.connect(settings.host, settings.port, settings.keepalive_s)
        deadline = time.monotonic() + CONNECT_TIMEOUT_S
        while not answers and result == MQTTErrorCode.MQTT_ERR_SUCCESS:
            if time.monotonic() > deadline:
                raise TimeoutError("no answer")
            result = client.loop(0.5)
    except ssl.SSLCertVerificationError as error:
        raise BrokerError(
            f"{broker} has a certificate that is refused: {error.verify_message.rstrip('.')}; "
            "check mqtt.ca_file, the host name in mqtt.url and this PC's clock"
        ) from None
    except ssl.SSLError as error:
        raise BrokerError(
            f"{broker} failed the TLS handshake ({error.reason}); "
            "check that the port serves TLS, and mqtt.cert_file"
        ) from None
    except OSError as error:
        close(client)
        if not settings.is_set:
            raise NoBrokerError(
                "no broker is set, and none runs on this PC; "
                "set mqtt.url, or see this machine with `feedmon web --config`"
            ) from None
        raise BrokerError(
            f"{broker} cannot be reached ({error.strerror or error}); "
            "check that it runs, and mqtt.url, or empty [mqtt] to run with no broker"
        ) from None
    if answers and not answers[0].is_failure:
        client.on_connect = None
        return client
    close(client)
    if not answers or answers[0] == "Unsupported protocol version":
        raise _HungUp(
            f"{broker} hung up; check whether it wants TLS (mqtts://), "
            "a client certificate or another mqtt.protocol, and that it allows retained messages"
        )
    if answers[0] == "Retain not supported":
        raise _NoRetain(f"{broker} keeps no retained messages; allow them")
    if answers[0] == "Client identifier not valid":
        raise BrokerError(f"{broker} refused the client id {client_id}; set mqtt.client_id")
    raise BrokerError(
        f"{broker} refused the login ({answers[0]}); check mqtt.username and the password"
    )


def close(client: Client) -> None:
    """Drop the connection at once. With no DISCONNECT before it, the broker sends the will."""
    if sock := client.socket():
        sock.close()


def _password(settings: MqttSettings) -> str | None:
    path = settings.password_file
    if settings.password_credential:
        # Outside the service, look where systemd keeps credentials.
        folder = os.environ.get("CREDENTIALS_DIRECTORY", "/etc/credstore")
        path = Path(folder, settings.password_credential)
    if path is None:
        return None
    # No path or content in these messages: people paste the password in place of its file's name.
    key = "mqtt.password_file" if settings.password_file else "mqtt.password_credential"
    try:
        with path.open("rb") as file:
            content = file.read(MAX_PASSWORD_BYTES + 1)
        lines = content.decode("utf-8-sig").strip("\r\n").splitlines()
    except OSError as error:
        raise UsageError(
            f"{key} cannot be read ({error.strerror}); "
            "it must name a file that this user can read, or a LoadCredential= of the unit"
        ) from None
    except UnicodeDecodeError:
        lines = []
    if len(lines) != 1 or len(content) > MAX_PASSWORD_BYTES:
        raise UsageError(f"{key} is not one line of UTF-8 text; put only the password in it")
    return lines[0]


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise UsageError(
            f"mqtt.ca_file {settings.ca_file} cannot be used ({error.strerror}); "
            "give the authority's certificate in PEM form"
        ) from None
    if settings.ca_file:
        # From Python 3.13 on, this would refuse an authority made by mosquitto's own recipe.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.sslsocket_class = _TlsSocket
    if settings.cert_file:
        try:
            # The empty password keeps OpenSSL from prompting for one.
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
        except OSError as error:
            raise UsageError(
                f"mqtt.cert_file {settings.cert_file} or its key cannot be used "
                f"({error.strerror}); give a matching, unencrypted pair in PEM form"
            ) from None
    return context
