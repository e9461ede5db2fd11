import json
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from edge.cli.app import main
from edge.config import load_config
from edge.judges import commissioning_path
from edge.service.daemon import run_daemon
from edge.setup.doctor import broker as broker_checks
from edge.setup.doctor import signals
from edge.setup.doctor.checks import run_checks
from edge.setup.doctor.pc import check_disk, check_gpu, check_models
from edge.setup.doctor.result import Check
from tests.drivers.fake_controllers import Device
from tests.drivers.fake_daq import FakeDaq
from tests.drivers.rig import ENCODER, Rig, write_config
from tests.drivers.sound_server import SENSOR, SoundServer
from tests.edge.broker import Broker, Subscriber, free_port
from tests.edge.service.rig import Machine, moves

SIM = {"driver": "sim", "pace": 0}
NO_BROKER = f'url = "mqtt://127.0.0.1:{free_port()}"'


@pytest.fixture
def doctor(monkeypatch, capsys):
    """Runs the command. Gives its exit status, and its checks by name and axis."""

    def run(config, *options):
        monkeypatch.setattr(
            sys, "argv", ["feedmon", "doctor", "--json", "-c", str(config), *options]
        )
        with pytest.raises(SystemExit) as ended:
            main()
        report = json.loads(capsys.readouterr().out)
        assert report["ok"] == (not ended.value.code)
        found = [Check(**check) for check in report["checks"]]
        assert all(check.remedy for check in found if check.result in ("failed", "warning"))
        return ended.value.code, {f"{c.name} {c.axis or ''}".strip(): c for c in found}

    return run


@pytest.fixture
def rig(monkeypatch):
    def in_step(sources, seconds, _):
        (source,) = sources
        source.open()
        # On a thread of its own, the rig's time would run away from the checks.
        return takewhile(lambda block: block.index <= seconds * block.rate_hz, source.blocks())

    with Rig(moves=1, stroke_mm=250, wait_s=0.6) as rig:
        monkeypatch.setattr(signals, "listen", in_step)
        yield rig


@pytest.fixture
def broker(program, tmp_path):
    with Broker(program("mosquitto"), tmp_path) as broker:
        yield broker


def test_a_sound_installation_passes_every_check_and_nothing_is_stored(
    doctor, rig, broker, tmp_path
):
    rig.wire("x", "encoder")
    config = write_config(tmp_path, rig.axes, f'url = "{broker.url}"', "[history]\nquota_mb = 10")
    status, found = doctor(config, "--seconds", "4")
    assert status == 0
    assert {name for name, check in found.items() if check.result == "ok"} == {
        *("configuration", "service", "driver", "devices", "rate x", "signal x", "position x"),
        *("gpu", "broker", "publish", "disk"),
    }
    assert found["rate x"].detail.startswith("10240 Hz")
    assert "250.0 mm, 1 stroke at 600 rpm" in found["position x"].detail
    assert "feedmon commission" in found["model x"].remedy
    assert not (tmp_path / "state").exists()


def test_a_move_while_the_sensor_settles_is_no_sensor_fault(doctor, rig, tmp_path):
    rig.wire("x", "encoder", settle_s=1.5)
    _, found = doctor(write_config(tmp_path, rig.axes, NO_BROKER), "--seconds", "4")
    assert (found["signal x"].result, found["position x"].result) == ("ok", "warning")


def test_each_axis_gets_its_own_diagnosis(doctor, rig, tmp_path):
    for axis in ("flat", "counter", "silent"):
        rig.wire(axis, "encoder")
    rig.daq.signals["Mod1/ai0"] = np.zeros(1)
    rig.daq.fail("", -201003, until_s=99, channel="Mod2/ctr1")
    with Device() as device:
        rig.axes["silent"]["position"] = {"kind": "serial", "port": device.port}
        status, found = doctor(write_config(tmp_path, rig.axes, NO_BROKER))
    assert status == 1
    assert {name for name, check in found.items() if check.result == "failed"} == {
        *("signal flat", "position counter", "position silent", "broker")
    }
    assert "cable" in found["signal flat"].remedy
    assert "Mod2/ctr1" in found["position counter"].detail
    assert "baud" in found["position silent"].remedy


def test_a_misnamed_device_is_shown_the_real_names(doctor, rig, tmp_path):
    rig.wire("x", "encoder")
    rig.axes["x"]["channel"] = "Dev1/ai0"
    _, found = doctor(write_config(tmp_path, rig.axes, NO_BROKER))
    assert found["devices"].detail == "Dev1 not found: the driver sees Mod1, Mod2"


def test_a_missing_driver_is_said_once_and_offers_replay(doctor, tmp_path):
    table = {"driver": "nidaq", "position": ENCODER}
    axes = {"x": table | {"channel": "Mod1/ai0"}, "y": table | {"channel": "Mod3/ai0"}, "z": SIM}
    _, found = doctor(write_config(tmp_path, axes, NO_BROKER))
    assert [name for name, check in found.items() if "NI-DAQmx" in str(check)] == ["driver"]
    assert "--replay" in found["driver"].remedy
    assert [found[f"signal {axis}"].result for axis in "xyz"] == ["skipped", "skipped", "ok"]


def test_a_missing_driver_is_not_mentioned_where_no_axis_needs_it(tmp_path):
    for config in (None, write_config(tmp_path, {"x": SIM}, NO_BROKER)):
        checks = list(run_checks(config, 1, False, len))
        assert "gpu" in [check.name for check in checks]
        assert not any("DAQ" in str(check) or check.name == "driver" for check in checks)


@pytest.mark.parametrize(
    ("seconds", "source", "result", "words"),
    [
        (3, {}, "skipped", "--seconds 80"),
        (50, {}, "ok", "heard the test cycle: 12 strokes"),
        (50, {"programme": "patterns"}, "warning", "has not been heard"),
    ],
)
def test_an_axis_with_no_position_is_checked_by_its_test_cycle(
    tmp_path, seconds, source, result, words
):
    table = SIM | {"position": False} | source
    path = write_config(tmp_path, {"x": table}, more="[axes.x.cycle]\nmin_mm = 0\nmax_mm = 260")
    *_, check = signals.check_signals(load_config(path), ["x"], seconds, False)
    assert (check.name, check.result, words in check.detail) == ("position", result, True)


def test_a_misnamed_usb_device_is_shown_the_real_names(doctor, program, tmp_path):
    table, cycle = {"driver": "usb", "device": "633A01"}, "[axes.x.cycle]\nmin_mm = 0\nmax_mm = 500"
    with SoundServer(program, tmp_path):
        _, found = doctor(write_config(tmp_path, {"x": table}, NO_BROKER, cycle))
    assert "'633A01' not found" in found["usb"].detail and SENSOR in found["usb"].detail
    assert found["signal x"].result == "skipped"


def test_a_grbl_port_is_left_shut_unless_asked(doctor, rig, tmp_path):
    rig.wire("x", "encoder")
    position = {"kind": "grbl", "port": str(tmp_path / "none"), "axis": "x", "accept_reset": True}
    config = write_config(tmp_path, {"x": rig.axes["x"] | {"position": position}}, NO_BROKER)
    assert doctor(config)[1]["position x"].result == "skipped"
    assert doctor(config, "--open-grbl")[1]["position x"].result == "failed"


def test_a_bad_configuration_is_status_2_and_still_json(doctor, tmp_path):
    status, found = doctor(write_config(tmp_path, {"x": SIM | {"pase": 1}}))
    assert status == 2
    assert "pase" in found["configuration"].detail


def test_an_alarm_is_never_ok(broker, tmp_path):
    machine = Machine(tmp_path, broker.url)
    with machine.running():
        machine.play(moves(6, "outer_race"))
    [check] = signals.check_judging(machine.config, running=False)
    assert (check.result, check.detail.split()[:2]) == ("warning", ["alarm:", "outer_race"])


def test_beside_a_daemon_it_listens_through_it_and_disturbs_nothing(doctor, broker, tmp_path):
    with FakeDaq({"Mod1/ai0": np.zeros(1), "Mod2/ctr0": np.zeros(1, int)}) as daq:
        table = {"driver": "nidaq", "channel": "Mod1/ai0", "server": daq.address, "settle_s": 0}
        config = write_config(
            tmp_path, {"x": table | {"position": ENCODER}}, f'url = "{broker.url}"'
        )
        stop = threading.Event()
        with Subscriber(broker.url) as mes, ThreadPoolExecutor() as pool:
            daemon = pool.submit(run_daemon, load_config(config), stop)
            try:
                mes.wait("state", status="sensor_fault")
                tasks = len(daq.requests("CreateTask"))
                _, found = doctor(config)
                mes.wait("doctor")
                with Subscriber(broker.url) as late:
                    assert late.wait("status")["online"]
                    assert late.wait("state")
                assert not late.payloads("doctor")
                assert not mes.payloads("status", online=False)
                assert len(daq.requests("CreateTask")) == tasks
            finally:
                stop.set()
            daemon.result()
    assert (found["service"].detail, found["signal x"].result) == ("running", "failed")
    assert "cable" in found["signal x"].remedy
    assert found["rate x"].detail.startswith("10240 Hz")
    assert "sensor_fault" in found["state x"].detail


@pytest.mark.parametrize(
    ("protocol", "rule", "result"),
    [("5", "read", "failed"), ("3.1.1", "read", "warning"), ("3.1.1", "readwrite", "ok")],
)
def test_a_denied_publish_is_noticed(program, tmp_path, monkeypatch, protocol, rule, result):
    monkeypatch.setattr(broker_checks, "ANSWER_S", 0.5 if result == "warning" else 60)
    (tmp_path / "acl").write_text(f"topic {rule} feedmon/#\n")
    lines = f"allow_anonymous true\nacl_file {tmp_path / 'acl'}"
    with Broker(program("mosquitto"), tmp_path, lines) as broker:
        mqtt = f'url = "{broker.url}"\nprotocol = "{protocol}"'
        config = load_config(write_config(tmp_path, {"x": SIM}, mqtt))
        wanted = ["ok", result]
        found = [check.result for check in broker_checks.check_broker(config)]
    # A busy broker may not even acknowledge in the short wait.
    assert found == wanted or (result == "warning" and found == ["ok", "failed"])


def test_a_refused_login_is_named_and_the_password_is_not(program, tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    with Broker(program("mosquitto"), tmp_path, "allow_anonymous false") as broker:
        mqtt = f'url = "{broker.url}"\nusername = "mill"\npassword_file = "secret"'
        config = load_config(write_config(tmp_path, {"x": SIM}, mqtt))
        login, publish = broker_checks.check_broker(config)
    assert (login.result, publish.result) == ("failed", "skipped")
    assert "refused the login" in str(login)
    assert "hunter2" not in str(login)


def test_a_damaged_commissioning_fails_only_its_own_axis(tmp_path):
    config = load_config(write_config(tmp_path, {"x": SIM, "y": SIM}))
    path = commissioning_path(config, "x")
    path.parent.mkdir(parents=True)
    path.write_bytes(b"not a model")
    assert [check.result for check in check_models(config)] == ["failed", "warning"]


def test_a_missing_gpu_fails_only_where_one_is_demanded(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert check_gpu("cuda").result == "failed"
    assert "failed" not in (check_gpu("auto").result, check_gpu("cpu").result)


@pytest.mark.parametrize(("free_mb", "result"), [(10, "failed"), (500, "warning"), (5000, "ok")])
def test_free_space_is_held_against_the_quota(tmp_path, monkeypatch, free_mb, result):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_mb * 1e6))
    assert check_disk(load_config(write_config(tmp_path, {"x": SIM}))).result == result


def test_a_check_prints_as_plain_lines_with_its_remedy():
    lines = str(Check.failure("signal", "flat\x1b[2J; mend it", "unused", "x")).splitlines()
    assert [" ".join(line.split()) for line in lines] == ["FAILED signal x flat?[2J", "-> mend it"]


def test_a_gpu_is_tried_and_not_just_counted(monkeypatch):
    works = torch.cuda.is_available()
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    found = check_gpu("auto")
    assert (found.result, "does not run" in found.detail) == (("warning", "ok")[works], not works)
