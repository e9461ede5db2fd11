"""What a file says of itself holds, and a contradiction gives both values."""

import numpy as np
import pytest
import soundfile
from scipy.io import savemat

from tests.drivers.files.exports import waveform, write_digiducer, write_tdms
from tests.drivers.files.playback import RATE_HZ, SIGNAL, TIME_S, play, refusal, write_csv


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.csv"


@pytest.mark.parametrize(
    "line",
    [
        "Sample rate: 10,240 Hz",
        "Sampling frequency: 10 240 Hz",
        "Abtastrate;10240;Hz",
        "Sample Rate (kS/s)\t10.240",
        "dt = 9.765625E-05",
        "Sample interval: 97.65625 µs",
        "Channel 1, sample rate 10240 Hz, gain 10",
        "Date: 2025-03-03 09:00\nfs=10240",
    ],
)
def test_a_stated_rate_is_used_and_not_overridden(path, line):
    write_csv(path, f"{line}\naccel_g", SIGNAL)
    assert play(path).is_signal()
    assert "says 10240 Hz, but --rate says 20000" in refusal(path, rate_hz=20_000)


@pytest.mark.parametrize("line", ["Sample time: 2 s", "FS: 50 g", "Coolant pump 2900 rpm"])
def test_notes_on_other_things_are_passed_over(path, line):
    assert play(write_csv(path, f"{line}\naccel_g", SIGNAL), rate_hz=RATE_HZ).is_signal()


def test_of_two_ways_to_read_a_rate_the_possible_one_holds(path):
    assert play(write_csv(path, "Sample rate: 10.240 Hz\naccel_g", SIGNAL)).is_signal()


@pytest.mark.parametrize("fs", [24.9, 10.24, 1e9])
def test_an_impossible_rate_gives_way_to_the_option_and_to_a_time_column(tmp_path, fs):
    savemat(path := tmp_path / "run.mat", {"accel_g": SIGNAL, "fs": fs})
    assert "give --rate" in refusal(path)
    assert play(path, rate_hz=RATE_HZ).is_signal()
    savemat(path, {"accel_g": SIGNAL, "fs": fs, "time_s": TIME_S})
    assert play(path).is_signal()


def test_a_time_column_in_the_wrong_unit_gives_way_too(path):
    assert "give --rate" in refusal(write_csv(path, "time_s,accel_g", TIME_S * 1000, SIGNAL))
    assert play(path, rate_hz=RATE_HZ).is_signal()
    assert play(write_csv(path, "fs=10240\ntime_s,accel_g", TIME_S * 1000, SIGNAL)).is_signal()


def test_a_rate_that_is_possible_and_too_low_is_not_corrected_or_argued_with(path):
    for header, columns in (("fs=2000\nx", []), ("time_s,x", [np.arange(3000) / 2000])):
        message = refusal(write_csv(path, header, *columns, SIGNAL), rate_hz=RATE_HZ)
        assert "2000 Hz is too low" in message and "--rate" not in message


def test_an_impossible_speed_or_level_gives_way_to_its_option(path):
    write_csv(path, "RPM: 999999\ntime_s,accel_g", TIME_S, SIGNAL * 2000)
    assert "impossible" in refusal(path)
    assert play(path, unit="0.0005g").is_signal()


@pytest.mark.parametrize("header", ["time,accel_x,accel_y", "time,accel_g,position", "time,a,a"])
def test_what_no_option_can_mend_is_said_before_anything_is_asked(path, header):
    write_csv(path, header, np.arange(3000) / 3200, SIGNAL, -SIGNAL)
    assert "3200 Hz is too low" in refusal(path, rpm=None)
    assert "not an acceleration" in refusal(write_csv(path, "a (mm/s),b (mm/s)", SIGNAL, SIGNAL))


def test_a_slow_channel_does_not_hide_a_fast_one(tmp_path):
    runs = {"a": {"gs": SIGNAL[:1000], "fs": 1000}, "b": {"gs": SIGNAL, "fs": RATE_HZ}}
    savemat(path := tmp_path / "run.mat", runs)
    assert "--channel" in refusal(path)


def test_a_stated_rate_must_agree_with_the_time_column(path):
    write_csv(path, "Sample rate: 20 kHz\ntime_s,accel_g", TIME_S, SIGNAL)
    assert "20000 Hz, but its time column gives 10240" in refusal(path)
    assert play(path, rate_hz=RATE_HZ).is_signal()


@pytest.mark.parametrize("line", ["RPM: 900", "Shaft speed (rpm),900", "Drehzahl 900 1/min"])
def test_a_stated_speed_is_used_and_not_overridden(path, line):
    write_csv(path, f"{line}\nSpindle speed: 8000 rpm\ntime_s,accel_g", TIME_S, SIGNAL)
    assert play(path, rpm=None).blocks[0].rpm == 900
    assert "900 rpm, but --rpm says 600" in refusal(path)


def test_a_steady_tachometer_and_a_tdms_property_state_the_speed(path):
    write_csv(path, "time_s,accel_g,Speed (rpm)", TIME_S, SIGNAL, 900 + SIGNAL)
    assert "rpm, but --rpm says 600" in refusal(path)
    tdms = write_tdms(path.with_suffix(".tdms"), {"ai0": waveform(SIGNAL, RATE_HZ, RPM=900.0)})
    assert play(tdms, rpm=None).blocks[0].rpm == 900


def test_each_recording_in_a_mat_file_has_its_own_speed_and_rate(tmp_path):
    runs = {"X098_DE_time": -SIGNAL, "X098RPM": 1772, "X099_DE_time": SIGNAL, "X099RPM": 1750}
    savemat(path := tmp_path / "run.mat", runs)
    played = play(path, rpm=None, rate_hz=RATE_HZ, unit="g", channel="X099_DE_time")
    assert played.blocks[0].rpm == 1750
    savemat(path, {"a": {"gs": -SIGNAL, "sr": 48_828}, "b": {"gs": SIGNAL, "sr": RATE_HZ}})
    assert play(path, channel="b.gs").is_signal()


def test_a_unit_in_a_note_is_used_and_not_overridden(path):
    write_csv(path, "Unit: m/s^2\ntime_s,accel", TIME_S, SIGNAL * 9.80665)
    savemat(
        mat := path.with_suffix(".mat"), {"x": SIGNAL * 9.80665, "dt": 1 / RATE_HZ, "unit": "m/s^2"}
    )
    for each in (path, mat):
        assert play(each).is_signal()
        assert "'m/s^2', but --unit says 'g'" in refusal(each, unit="g")


def test_volts_and_velocity_do_not_become_g_by_an_option(path):
    assert "100mV/g" in refusal(write_csv(path, "t (s),ai0 (V)", TIME_S, SIGNAL), unit="g")
    write_csv(path, "t (s),Vibration (mm/s)", TIME_S, SIGNAL)
    assert "not an acceleration" in refusal(path, unit="g")


def test_a_stated_sensitivity_is_used_and_not_overridden(path):
    write_csv(path, "Sensitivity: 500 mV/g\nt (s),ai0 (V)", TIME_S, SIGNAL / 2)
    assert play(path).is_signal()
    assert "500mV/g, but --unit says '100mV/g'" in refusal(path, unit="100mV/g")


def test_a_name_and_a_property_that_give_two_units_are_settled_by_the_user(tmp_path):
    path = write_tdms(tmp_path / "run.tdms", {"accel_g": waveform(SIGNAL, RATE_HZ, "m/s^2")})
    assert "'m/s^2' and as 'g'" in refusal(path)
    assert play(path, unit="g").is_signal()


def test_integer_audio_is_not_taken_for_volts(tmp_path):
    soundfile.write(path := tmp_path / "run.wav", SIGNAL, RATE_HZ, "PCM_24")
    assert "full scale" in refusal(path, unit="100mV/g")


@pytest.mark.parametrize(("form", "per_volt"), [("2", 800_000), ("3", 16_000_000)])
def test_a_usb_interface_s_calibration_gives_volts(tmp_path, form, per_volt):
    counts = np.outer(SIGNAL / 10, [0, per_volt])
    path = write_digiducer(tmp_path / "run.wav", counts, RATE_HZ, f"{form}00471107000000800000")
    assert "sensitivity" in refusal(path, channel="2")
    played = play(path, channel="2", unit="100mV/g")
    assert played.is_signal(tolerance=1e-4)
    assert played.blocks[0].tracks["x"].range_g == pytest.approx(10 * 2**23 / per_volt)
