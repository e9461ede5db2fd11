import csv
import json
import shutil

import numpy as np
import pytest
import soundfile

from models.physics.catalogue import find_bearing
from models.shipped import SHIPPED_MODEL
from tests.simulated import simulate_track


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A faulty stroke each way with position, and 3 s of such running without."""
    folder = tmp_path_factory.mktemp("recordings")
    track = simulate_track(orders=find_bearing("6205"), moves=2, fault="outer_race", fault_db=6)
    columns = (np.arange(len(track.accel_g)) / 10_000, track.accel_g, track.position_mm)
    header = "time_s,accel_g,position_mm"
    np.savetxt(folder / "cycle.csv", np.transpose(columns), "%.4f", ",", header=header, comments="")
    soundfile.write(folder / "steady.wav", track.accel_g[10_000:40_000], 10_000, "FLOAT")
    for name, settings in {"good": {}, "later": {"seed": 1}, "nut": {"fault": "nut"}}.items():
        accel_g = simulate_track(moves=1, fault_db=-3, **settings).accel_g
        soundfile.write(folder / f"{name}.wav", accel_g[10_000:50_000], 10_000, "FLOAT")
    return folder


def messages(text):
    return [json.loads(line) for line in text.splitlines()]


def test_json_is_one_stroke_message_a_line(feedmon, files):
    path = files / "cycle.csv"
    status, text, error = feedmon("analyze", path, "--bearing", 6205, "--lead-mm", 10, "--json")
    out, back = messages(text)
    assert (status, error) == (0, "")
    assert (out["direction"], out["start_mm"], out["end_mm"]) == ("+", 25, 525)
    assert (back["direction"], back["start_mm"], back["end_mm"]) == ("-", 525, 25)
    for stroke in (out, back):
        assert (stroke["verdict"], stroke["windows"]) == ("outer_race", 47)
        assert (stroke["file"], stroke["source"]) == (str(path), "replay")


def test_the_table_shows_each_stroke_and_the_state_carried_across_files(feedmon, files):
    _, text, _ = feedmon("analyze", *[files / "steady.wav"] * 3, "--rpm", 600, "--bearing", 6205)
    rows = [line.split() for line in text.splitlines() if "outer-race line" in line]
    assert [(row[0], row[4]) for row in rows] == [(n, "outer_race") for n in "123"]
    assert "State: outer_race" in text


def test_a_configuration_is_used_and_its_state_is_left_alone(feedmon, files, tmp_path):
    feedmon("init", tmp_path, "--name", "vmc-07", "--bearing", 6205, "--lead-mm", 10)
    shutil.rmtree(tmp_path / "state")
    options = ("--config", tmp_path / "feedmon.toml", "--model", SHIPPED_MODEL, "--json")
    stroke, _ = messages(feedmon("analyze", files / "cycle.csv", *options)[1])
    assert (stroke["machine"], stroke["axis"], stroke["verdict"]) == ("vmc-07", "x", "outer_race")
    assert not (tmp_path / "state").exists()


def test_a_baseline_for_one_run_gives_the_full_answer(feedmon, files, tmp_path, monkeypatch):
    monkeypatch.chdir(files)
    text = feedmon("analyze", "later.wav", "--rpm", 600)[1]
    assert "No bearing fault was found" in text and "add --baseline FILE" in text

    feedmon("init", tmp_path, "--name", "vmc-07", "--bearing", 6205, "--lead-mm", 10)
    shutil.rmtree(tmp_path / "state")
    options = ("--rpm", 600, "--json", "--baseline", "good.wav", "--baseline", "good.wav")
    for more in ((), ("--config", tmp_path / "feedmon.toml")):
        found = messages(feedmon("analyze", "later.wav", "nut.wav", *options, *more)[1])
        assert [each["verdict"] for each in found] == ["healthy", "abnormal"]
    assert not (tmp_path / "state").exists()


def test_a_manifest_gives_the_baselines_speed(feedmon, files, monkeypatch):
    monkeypatch.chdir(files)
    (files / "runs.csv").write_text("file,rpm\ngood.wav,600\nlater.wav,600\n")
    assert "2 healthy" in feedmon("analyze", "--manifest", "runs.csv", "--baseline", "good.wav")[1]


def test_a_sheet_and_a_report_come_beside_the_json(feedmon, files, tmp_path):
    sheet, page = tmp_path / "strokes.csv", tmp_path / "report.html"
    options = ("--rpm", 600, "--bearing", 6205, "--json", "--csv", sheet, "--report", page)
    (stroke,) = messages(feedmon("analyze", files / "steady.wav", *options)[1])
    (row,) = csv.DictReader(sheet.read_text("utf-8-sig").splitlines())
    assert row["verdict"] == stroke["verdict"]
    assert "<html" in page.read_text()


def test_a_recording_with_no_stroke_says_why(feedmon, files):
    options = ("--rpm", 60, "--bearing", 6205, "--json")
    status, text, error = feedmon("analyze", files / "steady.wav", *options)
    assert (status, text) == (0, "")
    assert "lasts 3 s, which is too short. At 60 rpm, record at least 5 s" in error


def test_a_file_name_cannot_drive_the_terminal(feedmon, files, tmp_path):
    path = shutil.copy(files / "steady.wav", tmp_path / "\x1b[2J.wav")
    assert "\x1b" not in feedmon("analyze", path, "--rpm", 600, "--bearing", 6205)[1]


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("steady.wav --rpm 600 --bearing 9999", "not a designation"),
        ("--bearing 6205", "--manifest"),
        ("good.wav --rpm 600 --bearing 6205 --baseline steady.wav", "already shows outer-race"),
        ("good.wav --rpm 600 --baseline absent.wav", "absent.wav"),
        ("good.wav --rpm 60 --baseline good.wav", "--baseline: no speed has 2 s"),
        ("steady.wav --bearing 6205", "--rpm"),
        ("cycle.csv --bearing 6205", "--lead-mm"),
        ("absent.wav --rpm 600 --bearing 6205", "absent.wav"),
        ("steady.wav --rpm 600 --bearing 9999", "orders"),
        ("steady.wav --rpm 600 --bearing 6205 --model steady.wav", "model"),
        ("steady.wav --rpm 600 --bearing 6205 --config feedmon.toml", "--config"),
    ],
)
def test_bad_input_gives_a_short_error(feedmon, files, monkeypatch, arguments, hint):
    monkeypatch.chdir(files)
    status, text, error = feedmon("analyze", *arguments.split())
    assert (status, text) == (2, "")
    assert hint in error and len(error.splitlines()) <= 2
