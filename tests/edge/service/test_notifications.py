"""The daemon and `doctor` with no broker, and a webhook and a mail server on loopback."""

import io
import logging
import threading

import numpy as np
import pytest

from drivers.block import Block, Track
from edge.config import load_config
from edge.config.settings import MqttSettings
from edge.errors import UsageError
from edge.notify import LEDGER, notifier, pace
from edge.notify.receivers import read_receivers
from edge.problems import ProblemLog
from edge.service.daemon import run_daemon
from edge.setup.doctor.broker import check_broker
from edge.setup.doctor.notify import check_notify
from tests.edge import made
from tests.edge.broker import free_port, wait_for
from tests.edge.notify.inboxes import SECRET, MailServer, Webhook
from tests.edge.service.rig import Machine, Scripted, joined, moves, no_room, write_config

NOTIFY = '[notify]\nurls_file = "urls"'
ALARM = "vmc axis x: Replace the "


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(notifier, "TICK_S", 0.02)
    monkeypatch.setattr(pace, "GATHER_S", 0.2)
    monkeypatch.setattr(pace, "RETRY_S", 0.1)


@pytest.fixture
def journal(caplog):
    """What reaches the root logger. `caplog` also hears loggers that do not pass it on."""
    caplog.set_level(logging.DEBUG)
    logging.root.addHandler(handler := logging.StreamHandler(text := io.StringIO()))
    yield text.getvalue
    logging.root.removeHandler(handler)


def shop(folder, *inboxes):
    """No broker is set. The port that is looked at is a free one, in place of the usual."""
    machine = Machine(folder, f"mqtt://127.0.0.1:{free_port()}", mqtt=NOTIFY if inboxes else "")
    unset = MqttSettings.model_construct(set(), url=machine.config.mqtt.url)
    machine.config = machine.config.model_copy(update={"mqtt": unset})
    (folder / "urls").write_text("# Maintenance\n" + "\n".join(each.url for each in inboxes))
    (folder / "urls").chmod(0o600)
    return machine


def fault():
    return moves(6), moves(6, "outer_race")


def test_an_alarm_reaches_both_with_no_broker_and_one_that_is_down_gets_it_later(tmp_path, journal):
    hook, mail = Webhook(), MailServer()
    machine = shop(tmp_path, hook, mail)
    with mail, machine.running(Scripted(machine._blocks(), kind="usb")):
        machine.play(*fault())
        wait_for(lambda: mail.heard and "JSON on line 2 did not take" in journal())
        with hook:
            wait_for(lambda: hook.heard)
    ((title, body),) = hook.heard
    assert title.startswith(ALARM) and "outer race" in body and "fit it" in body
    assert [(subject, text.split()) for subject, text in mail.heard] == [(title, body.split())]
    assert "(connection refused)" in journal()
    assert SECRET not in journal() + (machine.state_dir / LEDGER).read_text()


def test_it_waits_over_a_restart_and_comes_once(tmp_path):
    machine = shop(tmp_path, hook := Webhook())
    machine.replay(*fault(), kind="usb")
    with hook:
        for _ in range(2):
            machine.replay(moves(1, "outer_race"), kind="usb")
    assert [title.startswith(ALARM) for title, _ in hook.heard] == [True]


def test_an_event_that_was_stored_as_the_power_failed_is_sent(tmp_path):
    machine = shop(tmp_path, hook := Webhook())
    machine.replay(moves(6), kind="usb")
    before = (machine.state_dir / LEDGER).read_bytes()
    machine.replay(moves(6, "outer_race"), kind="usb")
    (machine.state_dir / LEDGER).write_bytes(before)
    with hook:
        machine.replay(moves(1), kind="usb")
    assert [title.startswith(ALARM) for title, _ in hook.heard] == [True]


def test_the_past_is_not_sent_when_notifications_are_set_up_or_set_up_again(tmp_path):
    with Webhook() as hook, Webhook() as added:
        shop(tmp_path, hook).replay(moves(1), kind="usb")
        shop(tmp_path).replay(*fault(), kind="usb")
        shop(tmp_path, hook).replay(moves(1), kind="usb")
        shop(tmp_path, hook, added).replay(moves(1), kind="usb")
    assert hook.heard == added.heard == []


def test_a_full_disk_holds_no_alarm_back(tmp_path):
    with Webhook() as hook:
        machine, runs = shop(tmp_path, hook), fault()
        with machine.running(Scripted(machine._blocks(), kind="usb")):
            machine.play()
            with no_room():
                machine.play(*runs)
                wait_for(lambda: hook.heard)
    assert len(hook.heard) == 1


def test_a_dead_sensor_is_told_once_also_during_an_alarm(tmp_path):
    still = Track(np.zeros(1000, np.float32), np.zeros(1000))
    flat = [Block(1000 * n, 10_000, {"x": still}) for n in range(100)]
    with Webhook() as hook:
        machine = shop(tmp_path, hook)
        machine.replay(*fault(), kind="usb")
        for _ in range(2):
            machine.replay(flat, kind="usb")
    _, (title, body) = hook.heard
    assert title == "vmc axis x: No longer watched" and "cable" in body


@pytest.mark.parametrize("asked", [False, True])
def test_a_trial_sends_nothing_unless_asked(tmp_path, asked):
    with Webhook() as hook:
        config, source = shop(tmp_path, hook).config, Scripted(joined(*fault()))
        run_daemon(config, threading.Event(), [source], notify_trials=asked)
    assert [title.startswith(f"Trial: {ALARM}") for title, _ in hook.heard] == [True] * asked


def test_a_daq_that_is_soon_back_is_no_news(tmp_path, monkeypatch):
    with Webhook() as hook:
        receivers = read_receivers(shop(tmp_path, hook).config.notify.urls_file)
        sender = notifier.Notifier(receivers, "vmc", tmp_path, ProblemLog(), trials=False)
        sender.start()
        sender.take([], [made.state(status="no_data", axis=axis) for axis in "xy"])
        sender.take([], [made.state(axis="x")])
        monkeypatch.setattr(notifier, "DAQ_AWAY_S", 0)
        sender.close()
    assert [title for title, _ in hook.heard] == ["vmc axis y: No longer watched"]


def test_with_no_broker_set_nothing_is_warned_of_and_a_run_ends(tmp_path, caplog):
    caplog.set_level(logging.INFO, "feedmon")
    machine = shop(tmp_path)
    machine.replay(moves(6))
    assert "no broker is set" in caplog.text
    assert [each.message for each in caplog.records if each.levelno > logging.INFO] == []
    assert len(machine.stored("strokes")) == 6
    assert [check.result for check in check_broker(machine.config)] == ["ok"]


def test_a_broker_on_this_pc_is_used_though_none_is_set(machine, broker, mes):
    unset = MqttSettings.model_construct(set(), url=broker.url)
    machine.config = machine.config.model_copy(update={"mqtt": unset})
    machine.replay(moves(1))
    assert mes.wait("stroke")


def test_doctor_sends_a_test_only_on_request_and_names_what_failed(tmp_path):
    with (
        Webhook() as hook,
        Webhook() as denying,
        MailServer("lead@a.example,typo@a.example") as mail,
    ):
        denying.status = 403
        config = shop(tmp_path, hook, denying, mail).config
        assert [check.result for check in check_notify(config, send=False)] == ["ok"]
        assert hook.heard == mail.heard == []
        config.notify.urls_file.chmod(0o644)
        checks = list(check_notify(config, send=True))
    assert all("connection refused" in c.detail for c in list(check_notify(config, send=True))[1:])
    assert [check.result for check in checks] == ["warning", "ok", "failed", "failed"]
    assert "line 3" in checks[2].detail and "403" in checks[2].detail
    assert "every recipient" in checks[3].detail
    assert len(hook.heard) == len(mail.heard) == 1
    assert SECRET not in str(checks)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(f"\nteams://{SECRET}", "line 2"), (SECRET, "line 1"), ("# none\n", "no URL"), (None, "read")],
)
def test_a_bad_file_of_urls_is_refused_without_its_text(tmp_path, journal, content, cause):
    if content:
        (tmp_path / SECRET).write_text(content)
    with pytest.raises(UsageError, match=cause) as error:
        read_receivers(tmp_path / SECRET)
    assert SECRET not in str(error.value) + journal()


def test_a_url_in_the_configuration_is_refused_without_its_text(tmp_path):
    table = f'[notify]\nurls_file = "ntfy://{SECRET}"'
    with pytest.raises(UsageError, match="file of its own") as error:
        load_config(write_config(tmp_path, "mqtt://127.0.0.1:1", mqtt=table))
    assert SECRET not in str(error.value)
