"""The driver, through PortAudio, ALSA and a real sound server."""

import time
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from drivers.errors import DriverError, InputError
from drivers.usb.device import GONE, NO_START, SoundInput
from drivers.usb.settings import UsbSettings
from drivers.usb.source import DROPPED, usb_sources
from tests.drivers.sound_server import INTERFACE, RATE_HZ, SENSOR, UNCALIBRATED, SoundServer


@pytest.fixture
def server(program, tmp_path):
    with SoundServer(program, tmp_path) as server:
        yield server


def source(**axes):
    (built,) = usb_sources({a: UsbSettings(driver="usb", **table) for a, table in axes.items()})
    return built


def until(blocks, wanted):
    """The blocks up to the first that is wanted."""
    taken = []
    for block in islice(blocks, 600):
        taken.append(block)
        if wanted(block):
            return taken
    raise AssertionError("not within a minute")


@pytest.mark.parametrize(
    ("device", "more", "ranges_g"),
    [
        (INTERFACE, {"sensitivity_mv_per_g": 50}, (2**23 / 805_019 * 20, 2**23 / 807_212 * 20)),
        (UNCALIBRATED, {"full_scale_g": 20}, (20, 20)),
    ],
)
def test_two_axes_get_their_own_channels_sample_for_sample_in_g(server, device, more, ranges_g):
    played = np.random.default_rng(0).integers(1, 2**22, (RATE_HZ // 2, 2)) / 2**23
    table = {"device": device[:6].lower(), "settle_s": 0.3} | more
    with closing(source(x=table, y=table | {"channel": 2}).blocks()) as blocks:
        start = until(blocks, lambda block: not block.tracks["x"].settling)
        server.play(device, played)
        taken = until(blocks, lambda block: block.tracks["x"].accel_g.any())
        taken += until(blocks, lambda block: not block.tracks["x"].accel_g.any())
    assert len(start) == 4
    for axis, channel, range_g in zip("xy", played.T, ranges_g, strict=True):
        heard = np.concatenate([block.tracks[axis].accel_g for block in taken])
        np.testing.assert_allclose(heard[heard != 0], channel * range_g, rtol=1e-6)
        assert taken[0].tracks[axis].range_g == pytest.approx(range_g)
        assert (taken[0].tracks[axis].position_mm, taken[0].rpm) == (None, None)


def test_samples_that_the_sound_server_drops_are_a_counted_gap(server):
    with closing(source(x={"device": "333D01"}).blocks()) as blocks:
        list(islice(blocks, 5))
        server.control("suspend-sink", "sensor", "1")
        time.sleep(0.5)
        server.control("suspend-sink", "sensor", "0")
        taken = until(blocks, lambda block: block.gap)
        taken += until(blocks, len)
    # On a busy PC the silence may grow long enough to pass for an unplugged sensor.
    assert {block.gap.reason for block in taken if block.gap} <= {DROPPED, GONE}
    assert sum(block.gap.lost for block in taken if block.gap) > 0.3 * RATE_HZ


def test_a_moment_that_the_sound_server_drops_is_a_gap_too(server):
    with closing(source(x={"device": "333D01"}).blocks()) as blocks:
        list(islice(blocks, 10))
        # For as long as the second command takes to start: some hundredths of a second.
        server.control("suspend-sink", "sensor", "1")
        server.control("suspend-sink", "sensor", "0")
        assert any(block.gap for block in islice(blocks, 30))


def test_a_device_that_is_away_at_the_start_is_waited_for_and_named(server, caplog):
    server.unplug()
    waiting = source(x={"device": "333D01"})
    waiting.open()
    with closing(waiting.blocks()) as blocks:
        assert next(blocks).gap.reason == GONE
        assert "'333D01'" in waiting.problems.device and "audio group" in waiting.problems.device
        server.plug_in()
        assert until(blocks, len)[-1].tracks["x"].settling
    assert waiting.problems.device is None
    assert len(caplog.messages) == 1


@pytest.mark.parametrize(
    ("axes", "words"),
    [
        ({"x": {"device": UNCALIBRATED}}, "axes.x.source.full_scale_g"),
        ({"x": {"device": "3"}}, "give more of the name"),
        ({"x": {"device": "485B39", "channel": 3}}, "channel"),
        ({"x": {"device": "333D01"}, "y": {"device": "333D01", "channel": 2}}, "one sensor"),
        ({"x": {"device": "485B39"}, "y": {"device": "485b39", "rate_hz": 44100}}, "same rate_hz"),
    ],
)
def test_settings_that_cannot_work_say_why(server, axes, words):
    with pytest.raises(InputError, match=words):
        source(**axes).open()


def test_a_pc_without_portaudio_is_told_what_to_install(tmp_path, monkeypatch):
    fake_portaudio(tmp_path, monkeypatch, "raise OSError('PortAudio library not found')")
    with pytest.raises(DriverError, match="apt install libportaudio2"):
        source(x={"device": "333D01"}).open()


def fake_portaudio(folder, monkeypatch, text):
    (folder / "sounddevice.py").write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(folder))


def test_a_portaudio_that_cannot_start_is_no_unplugged_sensor(tmp_path, monkeypatch):
    failing = (
        "class PortAudioError(Exception): ...\nraise PortAudioError('Unanticipated host error')"
    )
    fake_portaudio(tmp_path, monkeypatch, failing)
    waiting = source(x={"device": "333D01"})
    with closing(waiting.blocks()) as blocks:
        assert next(blocks).gap.reason == NO_START
    assert "host error" in waiting.problems.device and "PulseAudio" in waiting.problems.device


def test_a_sensor_that_a_sound_server_lists_again_is_one_sensor(tmp_path, monkeypatch):
    names = [f"{SENSOR}: USB Audio (hw:1,0)", f"{SENSOR} Analog Stereo"]
    inputs = [
        {"name": name, "hostapi": n, "index": n, "max_input_channels": 2}
        for n, name in enumerate(names)
    ]
    stream = "from unittest.mock import Mock as M\nRawInputStream = lambda *_, **__: M()"
    fake_portaudio(tmp_path, monkeypatch, f"{stream}\nquery_devices = lambda: {inputs}")
    with closing(SoundInput("333D01", RATE_HZ, 1)) as device:
        assert device.report(60)["name"] == names[0]


def test_a_name_that_also_fits_a_busy_sensor_is_refused(server, tmp_path, monkeypatch):
    names = SENSOR, SENSOR.replace("1234", "5678")
    cards = (
        f" {n} [D{n}  ]: USB-Audio - {name}\n      at usb-{n}\n" for n, name in enumerate(names)
    )
    (tmp_path / "cards").write_text("".join(cards))
    monkeypatch.setattr("drivers.usb.device.CARDS", tmp_path / "cards")
    with pytest.raises(InputError, match=r"5678.*give more of the name"):
        source(x={"device": "333D01"}).open()
    source(x={"device": "001234"}).open()
