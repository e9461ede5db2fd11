import configparser
import os
import re
import shlex
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from benchmarks.heard import WARM_UPS
from edge.config import load_config
from edge.setup.doctor.cycle import check_program
from edge.setup.init.run import example_names
from edge.setup.init.unit import TEMPLATE, feedmon_path

MILL = ("--travel", "x=-560:0", "--travel", "y=-400:0", "--travel", "z=-400:0", "--lead-mm", 10)


def service(path):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string(path.read_text())
    return unit["Service"]


@pytest.mark.parametrize("example", example_names())
def test_each_example_gives_a_commented_configuration(feedmon, tmp_path, example):
    assert feedmon("init", tmp_path, "--from", example)[0] == 0
    assert load_config(tmp_path / "feedmon.toml").machine.name in socket.gethostname()
    assert (tmp_path / "feedmon.toml").read_text().startswith("# ")
    assert example in "".join(feedmon("init", "--help")[1].split())


def test_a_script_can_set_any_key(feedmon, tmp_path):
    status, _, _ = feedmon(
        *("init", tmp_path, "--from", "three-axes", "--name", "vmc-12", "--lead-mm", 12),
        *("--bearing", 6205, "--broker", "mqtts://localhost", "--set", "axes.z.lead_mm=8"),
        *("--set", "axes.y.source.channel=Dev2/ai3", "--set", "axes.x.debounce.latch=false"),
        *("--set", "axes.z.bearing={ outer = 8.3, inner = 9.7, ball = 3.1 }"),
        *("--set", 'mqtt.username=a "quoted" name', "--set", "mqtt.password_credential=mqtt"),
    )
    config = load_config(tmp_path / "feedmon.toml")
    x, y, z = config.axes.values()
    assert (status, config.machine.name, config.mqtt.tls) == (0, "vmc-12", True)
    assert (x.lead_mm, z.lead_mm, z.orders.outer, y.source.channel) == (12, 8, 8.3, "Dev2/ai3")
    assert (x.debounce.latch, config.mqtt.username) == (False, 'a "quoted" name')
    assert service(tmp_path / "feedmon.service")["LoadCredential"] == "mqtt:/etc/credstore/mqtt"


@pytest.mark.parametrize(
    ("options", "inputs"),
    [
        (["--device", "485B39"], [("485B39", 1), ("485B39", 2)]),
        (["--device", "001234", "--device", "001235"], [("001234", 1), ("001235", 1)]),
        ([], [("333D01", 1)] * 2),
        (["--from", "nidaq", "--one-sensor"], [(None, "cDAQ1Mod1/ai0")] * 2),
        (["--from", "nidaq"], [(None, "cDAQ1Mod1/ai0"), (None, "cDAQ1Mod1/ai1")]),
        (["--from", "nidaq", "--device", "Dev2"], [(None, "Dev2/ai0"), (None, "Dev2/ai1")]),
    ],
)
def test_travel_and_lead_are_enough_for_a_program(feedmon, tmp_path, options, inputs):
    travels = ("--travel", "x=-560:0", "--travel", "z=0:-400.5")
    status, text, _ = feedmon("init", tmp_path, *travels, "--lead-mm", 12, *options)
    assert (status, "feedmon cycle" in text, "example's" in text) == (0, True, False)
    x, z = load_config(tmp_path / "feedmon.toml").axes.values()
    assert [(getattr(a.source, "device", None), a.source.channel) for a in (x, z)] == inputs
    assert (x.cycle.min_mm, z.cycle.min_mm, z.cycle.max_mm, z.lead_mm) == (-560, -400.5, 0, 12)
    assert "G53 G1 Z-398.500" in feedmon("cycle", "--config", tmp_path / "feedmon.toml")[1]


def test_the_readmes_commands_write_a_program_for_a_mill(feedmon, tmp_path, monkeypatch):
    readme = (Path(__file__).parents[3] / "README.md").read_text().replace("\\\n", "")
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"^feedmon ((?:init|cycle) [^#>\n]*)", readme, re.M):
        status, text, _ = feedmon(*shlex.split(line))
        assert status == 0
    assert set(re.findall(r"G91 G1 (\w)", text)) == set("XYZ")


def test_the_three_axes_example_gives_each_encoder_pins_of_its_own(feedmon, tmp_path):
    feedmon("init", tmp_path, "--from", "three-axes")
    z = load_config(tmp_path / "feedmon.toml").axes["z"].source.position
    taken = {f"/cDAQ1Mod2/PFI{pin}" for pin in (0, 2, 4, 6)}
    assert len({z.a_terminal, z.b_terminal} - taken - {None}) == 2


def test_a_lathes_x_is_a_diameter(feedmon, tmp_path):
    travels = ("--travel", "x=-380:0", "--travel", "z=-400:0", "--lead-mm", 10)
    assert "linuxcnc-lathe" in feedmon("init", tmp_path, "--lathe", *travels)[1]
    axes = load_config(tmp_path / "feedmon.toml").axes
    assert [axis.cycle.for_axis(name).stroke_mm for name, axis in axes.items()] == [186, 396]


def test_a_warm_up_program_gives_the_axes_and_doctor_its_worth(feedmon, tmp_path):
    path = next(each for each in WARM_UPS if each.stem == "rising_feeds")
    assert feedmon("init", tmp_path, "--program", path, "--lead-mm", 10)[0] == 0
    assert list(load_config(tmp_path / "feedmon.toml").axes) == ["x", "y"]
    feedmon("init", tmp_path, "--program", path, *MILL[:2], *MILL[-2:], "--force")
    axis = load_config(tmp_path / "feedmon.toml").axes["x"]
    assert [(check.result, check.detail) for check in check_program("x", axis)] == [
        ("ok", "8 moves can be judged, and cover 500 mm between -500 and 0: 89% of the travel"),
        ("ok", "it can be told from production"),
    ]
    assert "needs no program" in feedmon("cycle", "-c", tmp_path / "feedmon.toml")[2]


def test_a_warm_up_program_that_is_as_even_as_facing_is_refused(feedmon, tmp_path):
    (tmp_path / "even.nc").write_text("G21 G90 G0 X0 Y0\n" + "G1 X-500 F5000\nX0\n" * 8)
    status, _, error = feedmon("init", tmp_path, "--program", tmp_path / "even.nc", "--lead-mm", 10)
    assert (status, "cannot be told from production" in error) == (2, True)


def test_an_examples_limits_are_not_passed_off_as_the_machines(feedmon, tmp_path):
    assert "not your machine's" in feedmon("init", tmp_path, "--from", "usb")[1]


def test_travel_gives_an_axis_with_a_position_its_cycle_too(feedmon, tmp_path):
    feedmon("init", tmp_path, "--from", "three-axes", "--travel", "y=0:400", "--lead-mm", 10)
    x, y, _ = load_config(tmp_path / "feedmon.toml").axes.values()
    assert (x.cycle, y.cycle.max_mm, y.source.position.kind) == (None, 400, "encoder")


def test_pcs_that_start_from_one_file_do_not_share_its_name(feedmon, tmp_path):
    feedmon("init", tmp_path, "--name", "first", "--lead-mm", 16)
    own = tmp_path / "feedmon.toml"
    feedmon("init", tmp_path / "second", "--from", own)
    second = load_config(tmp_path / "second" / "feedmon.toml")
    assert (second.machine.name != "first", second.axes["x"].lead_mm) == (True, 16)
    assert feedmon("init", tmp_path, "--from", own)[1].count("Kept") == 2


def test_nothing_is_overwritten_silently(feedmon, tmp_path):
    feedmon("init", tmp_path, "--name", "first")
    assert feedmon("init", tmp_path, "--name", "first")[0] == 0
    (tmp_path / "feedmon.service").unlink()
    status, _, error = feedmon("init", tmp_path, "--name", "second")
    assert (status, "--force" in error) == (2, True)
    assert not (tmp_path / "feedmon.service").exists()
    for name in ("second", "third"):
        assert feedmon("init", tmp_path, "--name", name, "--force")[0] == 0
    names = [load_config(path).machine.name for path in sorted(tmp_path.glob("feedmon.toml*"))]
    assert names == ["third", "first", "second"]


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["--name", "a/b"], "topic"),
        (["--from", "absent"], "three-axes"),
        (["--bearing", 6205], "--lead-mm"),
        (["--travel", "x=-560:0"], "--lead-mm"),
        (["--travel", "x=560", "--lead-mm", 10], "AXIS=MIN:MAX"),
        ([*MILL, "--device", "a", "--device", "b"], "--device"),
        ([*MILL, "--device", "485B39"], "--one-sensor"),
        (["--travel", "x=0:90", "--lead-mm", 10], "no stroke of X"),
        (["--travel", "table=0:500", "--lead-mm", 10], "set letter"),
        (["--from", "three-axes", "--set", "axes.y.source.rate_hz=20000"], "same rate_hz"),
        (["--from", "three-axes", "--set", "axes.y.source.channel=cDAQ1Mod1/ai0"], "one sensor"),
        (["--from", "three-axes", "--set", "axes.z.source.position.b_terminal="], "both use"),
        (["--program", "absent.nc", "--lead-mm", 10], "No such file"),
        (["--lathe"], "as diameters"),
        (["--from", "encoder", "--travel", "y=0:500", "--lead-mm", 10], "no axis y"),
        (["--from", "encoder", "--device", "333D01"], "usb or nidaq"),
        (["--set", "axes.x.leed_mm=5"], "Did you mean lead_mm?"),
        (["--set", "lead_mm"], "KEY=VALUE"),
        (["--set", "machine.name.first=1"], "no table"),
        (["--broker", "mqtt://bob:hunter2@localhost"], "password_file"),
        (["--user", "root\nExecStartPre=/bin/true"], "--user"),
        (["--state-dir", "two\nlines"], "choose a path"),
    ],
)
def test_bad_options_write_nothing(feedmon, tmp_path, arguments, hint):
    status, _, error = feedmon("init", tmp_path, *arguments)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert hint in error and "hunter2" not in error


def test_the_unit_runs_this_install_and_can_write_its_state(feedmon, tmp_path):
    folder = tmp_path / "100% my cell"
    feedmon("init", folder, "--user", "nobody")
    unit = service(folder / "feedmon.service")
    command = shlex.split(unit["ExecStart"].replace("%%", "%"))
    assert command == [str(feedmon_path()), "run", "--config", str(folder / "feedmon.toml")]
    assert os.access(command[0], os.X_OK)
    assert shlex.split(unit["ReadWritePaths"].replace("%%", "%")) == [str(folder / "state")]
    assert unit["User"] == "nobody"


def test_the_service_and_its_group_share_the_state_whatever_the_umask(feedmon, tmp_path):
    umask = os.umask(0o077)
    try:
        feedmon("init", tmp_path / "new")
    finally:
        os.umask(umask)
    modes = {
        name: stat.S_IMODE((tmp_path / "new" / name).stat().st_mode)
        for name in ("", "feedmon.toml", "state", "state/commissioning")
    }
    assert list(modes.values()) == [0o755, 0o644, 0o2770, 0o2770]


def test_what_would_stop_the_service_is_said(feedmon, tmp_path):
    assert "useradd" in feedmon("init", tmp_path / "a", "--user", "no-such-user")[1]
    tmp_path.chmod(0o700)
    assert f"cannot enter {tmp_path}:" in feedmon("init", tmp_path / "b", "--user", "nobody")[1]


@pytest.fixture(params=["shipped", "written"])
def unit(request, feedmon, tmp_path):
    path = tmp_path / "my cell" / "feedmon.service"
    feedmon("init", path.parent)
    if request.param == "shipped":
        # systemd-analyze wants the program to exist.
        path.write_text(
            TEMPLATE.read_text().replace("/opt/feedmon/bin/feedmon", str(feedmon_path()))
        )
    return path


@pytest.fixture
def systemd_analyze(program):
    path = program("systemd-analyze")
    return lambda *words: subprocess.run([path, *words], capture_output=True, text=True)


def test_systemd_accepts_the_unit_with_an_exposure_under_5(unit, systemd_analyze):
    verified = systemd_analyze("verify", "--recursive-errors=no", unit)
    assert (verified.returncode, verified.stderr) == (0, "")
    report = systemd_analyze("security", "--offline=true", unit).stdout
    assert float(re.search(r"exposure level.*: ([\d.]+)", report)[1]) < 5


def test_the_unit_leaves_devices_reachable_and_has_a_watchdog(unit):
    settings = service(unit)
    hiding = ("PrivateDevices", "ProtectClock", "DevicePolicy", "DeviceAllow", "ProcSubset")
    assert not any(key in settings for key in (*hiding, "PrivateUsers", "PrivateNetwork"))
    assert {"audio", "dialout"} <= set(settings["SupplementaryGroups"].split())
    assert (settings["Type"], settings["WatchdogSec"]) == ("notify", "30")
