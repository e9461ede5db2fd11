"""Severity and the outlook through `analyze`, on real bearings that were run to failure."""

import json
from datetime import UTC, datetime, timedelta

import pytest

START = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.fixture
def life(feedmon, tmp_path):
    """The strokes by the number that ends their file's name. Each file is a day later."""

    def run(files, rpm, orders, healthy=()):
        rows = [f"{file},{rpm},{START + timedelta(day)}" for day, file in enumerate(files)]
        (tmp_path / "life.csv").write_text("\n".join(["file,rpm,time", *rows]))
        (tmp_path / "feedmon.toml").write_text(
            'machine.name = "rig"\n[axes.x]\nlead_mm = 10\nsource.driver = "sim"\n'
            "bearing = {{ outer = {}, inner = {}, ball = {} }}".format(*orders)
        )
        baseline = [word for file in healthy for word in ("--baseline", file)]
        options = ["-c", tmp_path / "feedmon.toml", "--rpm", rpm, "--json", *baseline]
        _, out, _ = feedmon("analyze", "--manifest", tmp_path / "life.csv", *options)
        return {int(each["file"][-7:-4]): each for each in map(json.loads, out.splitlines())}

    return run


def first(strokes, severity):
    return next(number for number, each in strokes.items() if each["severity"] == severity)


@pytest.mark.parametrize(("learnt", "latest"), [(10, 760), (0, 960)])
def test_the_ims_fault_is_slight_at_first_and_severe_long_before_its_end(
    life, data, learnt, latest
):
    files = sorted((data / "ims").glob("*.wav"))
    strokes = life(files[104:193], 2000, (7.09, 8.91, 4.2), files[:learnt])
    assert first(strokes, "slight") < first(strokes, "moderate") <= first(strokes, "severe")
    assert 640 <= first(strokes, "severe") <= latest
    assert strokes[520]["time"].startswith("2026-01-01")
    # From 575 to 665 its impacts grow by 4 dB, in 18 files.
    assert strokes[665]["doubling_days"] == pytest.approx(27, rel=0.25)
    # It has gone quiet.
    assert (strokes[800]["severity"], strokes[800]["doubling_days"]) == (
        strokes[720]["severity"],
        None,
    )


def test_the_femto_life_that_grows_steadily_is_severe_in_its_second_half(life, data):
    files = sorted((data / "femto").glob("Bearing1_1_*.wav"))
    assert 55 <= first(life(files[3:], 1800, (5.611, 7.389, 3.589), files[:3]), "severe") <= 90
