"""Recordings as real programs export them, from the command line to the verdict."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.io import savemat
from scipy.signal import fftconvolve

from tests.drivers.files.exports import (
    MAT_HEADER,
    mat_object,
    waveform,
    write_digiducer,
    write_tdms,
    write_uff,
)
from tests.drivers.files.playback import write_csv

RATE_HZ = 10_000
MONTH_S = 30 * 86_400


def spalled(seconds=2.0, rate_hz=RATE_HZ, rpm=1500, noise=0.4):
    """A 6205 with a pit in its outer race, at 0.2 g RMS."""
    strikes = np.zeros(round(seconds * rate_hz))
    strikes[np.arange(0, len(strikes), rate_hz * 60 / rpm / 3.585).astype(int)] = 1
    ring_s = np.arange(0, 0.008, 1 / rate_hz)
    rung = fftconvolve(strikes, np.sin(12_000 * ring_s) / np.exp(800 * ring_s))[: len(strikes)]
    accel = rung / rung.std() + np.random.default_rng(7).normal(0, noise, len(rung))
    return 0.2 * accel / accel.std()


FAULT = spalled()
TIME_S = np.arange(len(FAULT)) / RATE_HZ
QUIET = np.random.default_rng(8).normal(0, 0.05, len(FAULT))


def stroke(verdict="outer_race", windows=18, rms_g=0.2):
    return verdict, windows, pytest.approx(rms_g, rel=0.03)


class Analyze:
    def __init__(self, feedmon):
        self._feedmon = feedmon

    def run(self, path, options):
        usual = ("--bearing", 6205, "--rpm", 1500, "--json")
        status, text, self.said = self._feedmon("analyze", path, *usual, *options.split())
        self.messages = [json.loads(line) for line in text.splitlines()]
        return status

    def strokes(self, path, options=""):
        assert self.run(path, options) == 0, self.said
        return [(m["verdict"], m["windows"], m["evidence"]["rms_g"]) for m in self.messages]

    def error(self, path, options=""):
        assert (self.run(path, options), self.messages) == (2, [])
        assert len(self.said.splitlines()) <= 2
        return self.said


@pytest.fixture
def analyze(feedmon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Analyze(feedmon)


def test_a_speed_that_contradicts_the_file_is_an_error_with_both_values(analyze):
    savemat("run.mat", {"accel_g": FAULT, "fs": RATE_HZ, "X105RPM": 1500})
    assert "1500 rpm, but --rpm says 1000" in analyze.error("run.mat", "--rpm 1000")
    assert analyze.strokes("run.mat") == [stroke()]


def test_each_channel_of_a_mat_file_has_its_own_time(analyze):
    fast = {"Data1_AI_1": spalled(2, 20_000), "Data1_time_AI_1": np.arange(40_000) / 20_000}
    savemat("run.mat", fast | {"Data1_AI_2": FAULT, "Data1_time_AI_2": TIME_S, "Sample_rate": 2e4})
    assert analyze.strokes("run.mat", "--channel Data1_AI_2 --unit g") == [stroke()]


def test_a_jump_in_a_time_array_ends_a_stroke(analyze, caplog):
    time_s = np.where(TIME_S < 1, TIME_S, TIME_S + 30)
    savemat("run.mat", {"Data1_AI_1": FAULT, "Data1_time_AI_1": time_s, "Sample_rate": 1e4})
    assert analyze.strokes("run.mat", "--channel 1 --unit g") == [stroke(windows=8)] * 2
    assert "gap in time 1.0000 s in, of 30 s" in caplog.text


def test_the_letter_of_a_channel_is_no_unit(analyze):
    savemat("run.mat", dict.fromkeys("ABCDEFGH", QUIET) | {"A": FAULT / 10})
    assert "8 channels could be" in analyze.error("run.mat", "--rate 10000")
    assert "has no unit" in analyze.error("run.mat", "--rate 10000 --channel G")
    assert analyze.strokes("run.mat", "--rate 10000 --channel A --unit 100mV/g") == [stroke()]


def test_each_tdms_segment_is_read_at_its_own_rate(analyze):
    slow, fast = waveform(FAULT, RATE_HZ), waveform(spalled(2, 15_000), 15_000)
    write_tdms("run.tdms", {"ai0": slow}, {"ai0": fast})
    assert [each[:2] for each in analyze.strokes("run.tdms")] == [("outer_race", 18)] * 2


def test_runs_appended_to_a_tdms_file_are_judged_apart(analyze, caplog):
    runs = (waveform(QUIET, RATE_HZ, start_s=0), waveform(FAULT, RATE_HZ, start_s=MONTH_S))
    write_tdms("run.tdms", *({"ai0": run} for run in runs))
    assert analyze.strokes("run.tdms") == [stroke("unknown", rms_g=0.05), stroke()]
    assert "gap" in caplog.text


def test_counts_whose_scale_cannot_be_applied_are_not_taken_for_g(analyze):
    scale = {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Reciprocal"}
    write_tdms("run.tdms", {"ai0": waveform((FAULT * 4000).astype(np.int16), RATE_HZ, **scale)})
    assert "'Reciprocal' cannot be applied" in analyze.error("run.tdms")


def test_a_controller_s_name_for_position_keeps_standstill_from_being_judged(analyze):
    still = QUIET / 10
    accel = np.concatenate([still, spalled(3), still])
    time_s = np.arange(len(accel)) / RATE_HZ
    header = "Time (s),Accel (g),ActPos [mm]"
    write_csv("run.csv", header, time_s, accel, 250 * np.clip(time_s - 2, 0, 3))
    assert analyze.strokes("run.csv", "--lead-mm 10") == [stroke(windows=26)]


def test_a_spectrum_is_not_judged(analyze):
    write_csv("run.csv", "Frequency (Hz),Amplitude (g)", 2500 * TIME_S, abs(QUIET))
    assert "this is a spectrum" in analyze.error("run.csv", "--rate 10000")


def test_a_header_of_column_numbers_is_no_sample(analyze):
    write_csv("run.csv", "0,1,2,3", QUIET, QUIET, QUIET, QUIET)
    analyze.strokes("run.csv", "--channel 4 --unit g --rate 10000")
    assert analyze.messages[0]["evidence"]["peak_g"] < 0.25


def test_matlab_s_objects_matter_only_if_there_is_nothing_else(analyze):
    savemat(path := Path("run.mat"), {"accel_g": FAULT, "fs": RATE_HZ})
    path.write_bytes(path.read_bytes() + mat_object(b"who", b"string") + mat_object(b"t", b"table"))
    assert analyze.strokes(path) == [stroke()]
    path.write_bytes(MAT_HEADER + mat_object(b"TT", b"timetable"))
    assert "Save plain arrays, as in" in analyze.error(path)


@pytest.mark.parametrize("as_cells", [False, True])
def test_the_signals_in_an_array_of_structures_are_offered_by_name(analyze, as_cells):
    named = [("force", TIME_S[::10]), ("vibration_1", FAULT)]
    if as_cells:
        named = [tuple(np.array(pair, object) for pair in named)] * 2
    savemat("run.mat", {"run": {"Y": np.array(named, [("Name", object), ("Data", object)])}})
    assert "vibration_1" in analyze.error("run.mat", "--rate 10000 --unit g")
    assert analyze.strokes("run.mat", "--rate 10000 --unit g --channel vibration_1") == [stroke()]


def test_time_may_be_counted_in_days(analyze):
    savemat("run.mat", {"time": 739_678.375 + TIME_S / 86_400, "accel_g": FAULT})
    assert "--rate" in analyze.error("run.mat")
    assert analyze.strokes("run.mat", "--rate 10000") == [stroke()]


def test_an_encoder_s_counts_are_not_needed_at_a_stated_speed(analyze):
    counts = waveform(np.arange(len(FAULT)) * 2.0, RATE_HZ, "Ticks")
    write_tdms("run.tdms", {"Accel": waveform(FAULT, RATE_HZ), "Encoder": counts})
    assert analyze.strokes("run.tdms", "--channel Accel") == [stroke()]


def test_the_zeros_that_a_power_cut_leaves_give_one_warning(analyze, caplog):
    parts = ({"ai0": waveform(part, RATE_HZ)} for part in np.split(FAULT, 5))
    path = write_tdms(Path("run.tdms"), *parts)
    path.write_bytes(path.read_bytes() + bytes(8192))
    assert analyze.strokes(path) == [stroke()]
    assert ["run.tdms" in message for message in caplog.messages] == [True]


def test_lvm_needs_no_header(analyze):
    write_csv("run.lvm", "", TIME_S, FAULT, separator="\t")
    assert analyze.strokes("run.lvm", "--unit g") == [stroke()]


def test_a_logger_s_slow_clock_is_read_and_its_sensor_s_range_is_no_unit(analyze):
    accel = spalled(2, 4999.7)
    write_csv("run.csv", '"Time", "X (100g)"', np.arange(len(accel)) / 4999.7, accel)
    assert "100g" not in analyze.error("run.csv")
    assert analyze.strokes("run.csv", "--unit g") == [stroke()]


def with_decimal_commas(header, *columns, trailer=""):
    path = write_csv(Path("run.csv"), "", *columns, separator="\t")
    path.write_text(header + path.read_text().replace(".", ",") + trailer)
    return path


@pytest.mark.parametrize("options", ["", "--rate 10000"])
def test_a_point_among_decimal_commas_marks_thousands(analyze, options):
    path = with_decimal_commas("Sample rate: 10.000 Hz\nBeschleunigung [g]\n", FAULT)
    assert analyze.strokes(path, options) == [stroke()]


def test_a_scope_s_keys_and_end_mark_are_passed_over(analyze):
    header = (
        "Name\tScope 1\n\nName\tAccel\nData-Type\tREAL64\nSampleTime[ms]\t0,1\nUnit\t(None)\n\n"
    )
    path = with_decimal_commas(header, TIME_S * 1000, FAULT, trailer="EOF\n")
    assert analyze.strokes(path, "--unit g --rate 10000") == [stroke()]
    assert analyze.strokes(path, "--unit g --channel Accel") == [stroke()]


def test_uff_58_is_read(analyze):
    write_uff("run.uff", {"x": TIME_S, "data": FAULT, "ordinate_axis_units_lab": "g"})
    assert analyze.strokes("run.uff") == [stroke()]


@pytest.mark.parametrize("channel", [1, 2])
def test_a_usb_sensor_s_wav_is_scaled_by_its_calibration(analyze, channel):
    counts = np.outer(FAULT * 9.80665, [32_500, 64_100])
    write_digiducer(Path("run.wav"), counts, RATE_HZ, "1004711" + "32500" + "64100")
    assert analyze.strokes("run.wav", f"--channel {channel}") == [stroke()]


def test_a_wav_that_was_never_closed_says_so(analyze):
    soundfile.write(path := Path("run.wav"), FAULT / 2, RATE_HZ, "PCM_16")
    head, samples = path.read_bytes().split(b"data", 1)
    path.write_bytes(head + b"data\0\0\0\0" + samples[4:])
    assert "header was never completed" in analyze.error(path, "--unit 1g")


def test_a_slow_shaft_gets_strokes_of_enough_turns(analyze):
    soundfile.write("run.wav", spalled(40, rpm=40), RATE_HZ, "FLOAT")
    assert analyze.strokes("run.wav", "--rpm 40") == [stroke(windows=116)] * 3


@pytest.mark.parametrize(("rpm", "needed"), [(1500, "0.62 s"), (40, "7.5 s")])
def test_a_short_recording_is_told_how_long_it_must_be(analyze, rpm, needed):
    write_csv("run.csv", "time_s,accel_g", TIME_S[:1000], FAULT[:1000])
    assert analyze.strokes("run.csv", f"--rpm {rpm}") == []
    assert "run.csv lasts 0.1 s" in analyze.said
    assert f"at least {needed}" in analyze.said
