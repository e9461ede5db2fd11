import socket
import ssl
import subprocess
import traceback

import pytest
from paho.mqtt.client import MQTTv5, MQTTv311
from pydantic import ValidationError

from edge.config.settings import MqttSettings
from edge.demo import embedded_broker
from edge.errors import UsageError
from edge.mqtt.client import BrokerError, close, connect, make_client
from tests.edge.broker import Broker

SECRET = "hunter2 ünd mehr"


def protocol_reached(**settings):
    client = connect(MqttSettings(**settings))
    close(client)
    return client.protocol


@pytest.fixture(scope="module")
def keys(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")

    def issue(name, *more):
        command = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
            f"-subj /CN={name} -keyout {name}.key -out {name}.crt"
        )
        arguments = [program("openssl"), *command.split(), *more]
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)

    for authority in ("ca", "other-ca"):
        issue(authority, "-addext", "keyUsage=keyCertSign")
    signed = ("-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
    issue("broker", *signed, "-addext", "subjectAltName=DNS:localhost")
    issue("pc", *signed)
    issue("old-ca")
    signed = ("-CA", "old-ca.crt", "-CAkey", "old-ca.key", *signed[4:])
    issue("old-broker", *signed, "-addext", "subjectAltName=DNS:localhost")
    return folder


@pytest.fixture(scope="module")
def tls(program, keys):
    """The settings that a broker with TLS and client certificates accepts."""
    config = (
        f"cafile {keys}/ca.crt\ncertfile {keys}/broker.crt\nkeyfile {keys}/broker.key\n"
        "require_certificate true\nuse_identity_as_username true"
    )
    with Broker(program("mosquitto"), keys, config) as broker:
        yield {
            "url": f"mqtts://localhost:{broker.port}",
            "ca_file": keys / "ca.crt",
            "cert_file": keys / "pc.crt",
            "key_file": keys / "pc.key",
        }


@pytest.fixture(scope="module")
def login(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("login")
    command = [program("mosquitto_passwd"), "-b", "-c", folder / "users", "vmc", SECRET]
    subprocess.run(command, check=True)
    with Broker(program("mosquitto"), folder, f"password_file {folder}/users") as broker:
        yield {"url": broker.url, "username": "vmc"}


def test_tls_with_a_client_certificate_connects(tls):
    assert protocol_reached(**tls) == MQTTv5


def test_a_wrong_authority_is_refused(tls, keys):
    for ca_file in (keys / "other-ca.crt", None):
        with pytest.raises(BrokerError, match=r"certificate that is refused.*mqtt\.ca_file"):
            protocol_reached(**tls | {"ca_file": ca_file})


def test_an_authority_with_no_key_usage_is_taken_under_strict_defaults(
    program, keys, tmp_path, monkeypatch
):
    usual = ssl.create_default_context

    def strict(**options):
        """As in Python 3.13."""
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    config = f"certfile {keys}/old-broker.crt\nkeyfile {keys}/old-broker.key\nallow_anonymous true"
    with Broker(program("mosquitto"), tmp_path, config) as broker:
        with socket.create_connection(("127.0.0.1", broker.port)) as plain:
            context = strict(cafile=keys / "old-ca.crt")
            with pytest.raises(ssl.SSLCertVerificationError, match="key usage"):
                context.wrap_socket(plain, server_hostname="localhost")
        url = f"mqtts://localhost:{broker.port}"
        assert protocol_reached(url=url, ca_file=keys / "old-ca.crt") == MQTTv5


def test_a_wrong_host_name_is_refused(tls):
    with pytest.raises(BrokerError, match=r"not valid for '127\.0\.0\.1'"):
        protocol_reached(**tls | {"url": tls["url"].replace("localhost", "127.0.0.1")})


def test_a_missing_client_certificate_is_named(tls):
    with pytest.raises(BrokerError, match="cert"):
        protocol_reached(**tls | {"cert_file": None, "key_file": None})


def test_plain_mqtt_to_a_tls_port_suggests_tls(tls):
    with pytest.raises(BrokerError, match="mqtts://"):
        protocol_reached(url=tls["url"].replace("mqtts", "mqtt"))


def test_unusable_certificate_files_are_a_configuration_error(tls, keys):
    for wrong in ({"ca_file": keys / "pc.key"}, {"key_file": keys / "broker.key"}):
        with pytest.raises(UsageError, match="PEM"):
            make_client(MqttSettings(**tls | wrong))


@pytest.mark.parametrize("saved", ["{}", "{}\n", "\ufeff{}\r\n\r\n"])
def test_a_password_comes_from_a_file_however_it_was_saved(login, tmp_path, saved):
    (tmp_path / "secret").write_bytes(saved.format(SECRET).encode())
    assert protocol_reached(**login, password_file=tmp_path / "secret")


def test_a_password_comes_from_a_systemd_credential(login, tmp_path, monkeypatch):
    (tmp_path / "mqtt").write_text(SECRET)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert protocol_reached(**login, password_credential="mqtt")


def test_no_error_shows_the_password(login, tmp_path):
    (tmp_path / "wrong").write_text(SECRET + "3")
    (tmp_path / "two-lines").write_text(f"vmc\n{SECRET}")
    mistakes = [
        ("refused the login", {"password_file": tmp_path / "wrong"}),
        ("one line", {"password_file": tmp_path / "two-lines"}),
        ("cannot be read", {"password_file": SECRET}),
        ("must hold no login", {"url": f"mqtt://vmc:{SECRET}@127.0.0.1"}),
        ("password", {"password": SECRET}),
    ]
    for words, mistake in mistakes:
        with pytest.raises((BrokerError, UsageError, ValidationError), match=words) as caught:
            protocol_reached(**login | mistake)
        assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_broker_without_version_5_is_reached_with_3_1_1():
    with embedded_broker() as url:
        assert protocol_reached(url=url) == MQTTv311


def test_the_demos_broker_closes_every_connection_as_it_stops():
    with socket.socket() as silent:
        with embedded_broker() as url:
            silent.connect(("127.0.0.1", int(url.rpartition(":")[2])))
            protocol_reached(url=url)
        silent.settimeout(5)
        assert silent.recv(1) == b""


@pytest.mark.parametrize(
    "setting",
    [
        {"url": "http://broker"},
        {"url": "broker:1883"},
        {"url": "mqtt://broker:port"},
        {"url": "mqtt://a..b"},
        {"prefix": "plant/#"},
        {"prefix": "plant//feedmon"},
        {"prefix": "$SYS"},
        {"ca_file": "ca.crt"},
        {"password_file": "secret"},
    ],
)
def test_settings_that_could_not_work_are_refused(setting):
    with pytest.raises(ValidationError):
        MqttSettings(**setting)
