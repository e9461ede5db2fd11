from itertools import pairwise

import pytest

from benchmarks.histories import DAY_S
from edge.history.earlier import FEWEST_STROKES, MOST_STROKES, keep_stroke, load_earlier
from edge.history.latest import Latest
from tests.edge import made


def keep(folder, judged, time, verdict="healthy", limit_bytes=1e9):
    message = made.stroke(direction=judged.stroke.direction, verdict=verdict)
    keep_stroke(folder, Latest.of(time, judged, message), limit_bytes)


def test_a_few_strokes_cover_a_long_time_and_a_fault_s_first_is_among_them(tmp_path, healthy):
    for day in range(150):
        keep(tmp_path, healthy[0], day * DAY_S, "ball" if day >= 37 else "healthy")
    days = [each.time / DAY_S for each in load_earlier(tmp_path, "x")]
    assert len(days) == MOST_STROKES
    assert {0, 37, 147, 148, 149} <= set(days)
    assert max(later - day for day, later in pairwise(days)) < 30


def test_like_strokes_are_kept_an_hour_apart_and_within_a_small_quota(tmp_path, healthy):
    for minute in range(90):
        keep(tmp_path, healthy[0], minute * 60)
    assert [each.time for each in load_earlier(tmp_path, "x")] == [0, 3600]
    for day in range(1, 20):
        keep(tmp_path, healthy[day % 2], day * DAY_S, limit_bytes=1e5)
    files = list(tmp_path.glob("earlier/x/*"))
    assert len(files) == FEWEST_STROKES
    assert sum(path.stat().st_size for path in files) < 1e5


def test_a_spectrum_comes_back_and_a_damaged_file_is_passed_over(tmp_path, healthy):
    for day in (1, 2):
        keep(tmp_path, healthy[0], day * DAY_S)
    min(tmp_path.glob("earlier/x/*")).write_bytes(b"cut")
    (kept,), spectrum = load_earlier(tmp_path, "x"), healthy[0].judgement.spectrum
    for name in ("orders", "now_db", "baseline_db"):
        assert getattr(kept.spectrum, name) == pytest.approx(getattr(spectrum, name), abs=0.02)
