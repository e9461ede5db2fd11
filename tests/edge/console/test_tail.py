import json
import os
import subprocess
import sys
import termios

import pytest

from benchmarks.plant import heading
from edge.demo import embedded_broker
from edge.errors import UsageError
from edge.subscriber.choice import choose_subscription
from edge.subscriber.heard import Heard
from tests.edge import made
from tests.edge.broker import Broker, Subscriber, wait_for
from tests.edge.console.command import Command

HOSTILE = "\x1b]0;title\x07\x1b[41m[blink]"


@pytest.fixture
def broker(program, tmp_path):
    with Broker(
        program("mosquitto"), tmp_path, "allow_anonymous true\nmax_queued_messages 1000"
    ) as b:
        yield b


def whole(topic, fields):
    name, _, leaf = topic.rpartition("/")
    return made.sent(getattr(made, leaf)(**heading(name))) | fields


def send(url, *messages, prefix="feedmon"):
    with Subscriber(url) as sender:
        sender.client.on_message = None
        for topic, fields in messages:
            payload = fields
            if isinstance(fields, dict):
                payload = json.dumps(whole(topic, fields))
            retain = topic.endswith(("state", "status", "summary"))
            sent = sender.client.publish(f"{prefix}/{topic}", payload, qos=1, retain=retain)
        sent.wait_for_publish(60)


def state(axis, word="healthy", **fields):
    return f"{axis}/state", {"state": word, "status": "ok", "heartbeat_s": 600} | fields


def heard(subscription, count):
    messages = []
    wait_for(lambda: messages.extend(subscription.listen(0.1)) or len(messages) >= count)
    assert all(isinstance(message, Heard) for message in messages)
    return messages


def test_piped_it_prints_plain_lines_and_survives_whatever_is_sent(broker):
    send(broker.url, state("off/x"), ("off/status", {"online": False}), state("on/x"))
    with Command("tail", "--url", broker.url, FORCE_COLOR="1", PYTHONIOENCODING="ascii") as tail:
        tail.see("on/x state  healthy")
        stroke = {"verdict": "ball", "evidence": made.evidence(summary=f"é{HOSTILE}")}
        junk = [("on/x/stroke", payload) for payload in (b"\xff", b"null", b" " * 5_000_000)]
        send(broker.url, *junk, ("on/x/stroke", stroke), state("on/x", "ball"))
        tail.see("on/x state  ball")
        tail.process.terminate()
        assert tail.status() == 0
    assert "off/x state  offline" in tail.text
    assert "off/x state  healthy" not in tail.text
    assert "on/x stroke ball" in tail.text
    assert tail.text.count("ignored a message") == 3
    assert all(line.isprintable() for line in tail.text.split("\n"))


def test_json_prints_a_line_a_message(broker):
    send(broker.url, state("m/x", reason=HOSTILE, odd=float("nan")), prefix="plant/2")
    with Command("tail", "--url", broker.url, "--prefix", "plant/2", "--json") as tail:
        tail.see("\n")
    expected = {"topic": "plant/2/m/x/state", "retained": True, "reason": HOSTILE, "odd": None}
    assert expected.items() <= json.loads(tail.text).items()
    assert "\x1b" not in tail.text


def test_on_a_terminal_it_follows_a_broker_restart_and_cleans_up_on_q(broker):
    send(broker.url, state("m/x", "unknown", reason=HOSTILE))
    with Command("tail", "--url", broker.url, terminal=True) as tail:
        tail.see("[blink]")
        broker.stop()
        tail.see("NO LINK")
        broker.start()
        send(broker.url, state("m/x", "ball"))
        tail.see("!   m/x")
        os.write(tail.ours, b"q")
        assert tail.status() == 0
        assert termios.tcgetattr(tail.ours)[3] & termios.ECHO
    assert "\x1b]" not in tail.text
    assert "\x1b[41m" not in tail.text
    assert tail.text.endswith("\x1b[?1049l\x1b[?25h")


def test_every_retained_message_of_a_large_plant_arrives(broker):
    """Far more than the broker queues for one subscriber."""
    machines = [f"vmc-{number}" for number in range(500)]
    statuses = [(f"{machine}/status", {"axes": list("xyz")}) for machine in machines]
    axes = [f"{machine}/{axis}" for machine in machines for axis in "xyz"]
    summary = json.dumps(made.sent(made.state(reason="long " * 4000)))
    send(broker.url, *statuses, *map(state, axes), *((f"{a}/summary", summary) for a in axes))
    with choose_subscription(None, broker.url, None, [], False) as subscription:
        assert len({message.topic for message in heard(subscription, 3500)}) == 3500


def test_it_works_with_a_broker_that_speaks_only_3_1_1():
    with embedded_broker() as url:
        send(url, state("m/x"))
        with choose_subscription(None, url, None, [], False) as subscription:
            assert heard(subscription, 1)[0].message.state == "healthy"


def test_a_configuration_means_its_machine_and_that_machine_s_replays(broker, tmp_path):
    (config := tmp_path / "feedmon.toml").write_text(
        f'[machine]\nname = "m"\n[mqtt]\nurl = "{broker.url}"\n'
        '[axes.x]\nlead_mm = 10\nsource = { driver = "sim" }\n'
    )
    send(broker.url, state("a/x"), state("m/x"), state("m-replay/x"))
    for every, machines in ((False, {"m", "m-replay"}), (True, {"a", "m", "m-replay"})):
        with choose_subscription(config, None, None, [], every) as subscription:
            assert {message.machine for message in heard(subscription, len(machines))} == machines


def test_a_broker_that_is_down_at_the_start_is_a_short_error(broker):
    broker.stop()
    with Command("tail", "--url", broker.url) as tail:
        assert tail.status() == 1
    assert "cannot be reached" in tail.text
    assert len(tail.text.splitlines()) == 1


def test_a_password_in_the_url_is_refused_and_not_repeated():
    with pytest.raises(UsageError, match="--config") as caught:
        choose_subscription(None, "mqtt://kim:secret@127.0.0.1", None, [], False)
    assert "secret" not in str(caught.value)


def test_tail_imports_nothing_heavy():
    code = (
        "import sys, edge.cli.app, edge.config, edge.subscriber.choice, edge.console.screen;"
        "print(*{'torch', 'scipy', 'pandas', 'nidaqmx', 'flask', 'bokeh'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
