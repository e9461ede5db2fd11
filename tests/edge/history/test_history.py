import os
from collections import deque
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from drivers.block import Track
from edge.errors import ServiceError
from edge.history import reader
from edge.history.captures import Capture, CaptureStore
from edge.history.database import NAME, open_to_write
from edge.history.latest import Latest
from edge.history.reader import read_history
from edge.history.transaction import StrokeEntry, Transaction, thin, write
from edge.history.trend import TrendPoint
from edge.pipeline.results import MoveSamples
from models.diagnosis.judgement import Judgement, Profile, Spectrum
from tests.edge import made

HOUR = 3600.0
BLANK = TrendPoint(0.0, 1, "healthy", "+", 600.0, *[None] * 15)


@pytest.fixture
def db(tmp_path):
    with closing(open_to_write(tmp_path)) as db:
        yield db


def add(db, *points, message=None):
    write(
        db,
        Transaction(
            strokes=deque(StrokeEntry("x", point, made.stroke(**message or {})) for point in points)
        ),
    )


def thin_out(db, before=0.0, limit_bytes=1e9):
    while thin(db, before, float("inf"), limit_bytes):
        pass


def trend(folder):
    with read_history(folder) as history:
        return list(history.hours("x"))


def profile(first_mm, *levels):
    return Profile(np.float32(first_mm + 5 * np.arange(len(levels))), np.float32(levels))


def test_no_history_reads_as_empty_and_is_not_created(tmp_path):
    with read_history(tmp_path / "state") as history:
        assert history.states() == {}
        assert list(history.hours("x")) == history.events() == history.latest("x") == []
        assert history.unmonitored("x") == []
    assert not list(tmp_path.iterdir())


def test_reading_a_stopped_daemons_history_leaves_no_file_behind(tmp_path):
    with closing(open_to_write(tmp_path)) as db:
        add(db, BLANK)
    assert trend(tmp_path) == [BLANK]
    assert [path.name for path in tmp_path.iterdir()] == [NAME]


def test_a_damaged_history_gives_a_plain_error(tmp_path):
    (tmp_path / NAME).write_bytes(b"no database" * 100)
    with pytest.raises(ServiceError, match="sets it aside"):
        trend(tmp_path)


def test_an_hours_summary_keeps_the_trends_and_the_map_of_the_travel(db, tmp_path):
    add(
        db,
        BLANK._replace(time=10, outer_db=2.0, profile=profile(-7.5, 1, 2, 3)),
        BLANK._replace(time=30, outer_db=6.0, rms_db=1.0, profile=profile(-2.5, 4, 9, 5)),
    )
    thin_out(db, before=HOUR)
    (hour,) = trend(tmp_path)
    assert (hour.time, hour.strokes, hour.outer_db, hour.rms_db) == (20, 2, 4.0, 1.0)
    assert hour.profile.centres_mm.tolist() == [-7.5, -2.5, 2.5, 7.5]
    assert hour.profile.level_db.tolist() == [1, 3, 6, 5]


def test_unlike_strokes_are_not_averaged_together(db, tmp_path):
    unlike = [{}, {"direction": None}, {"rpm": 1200.0}, {"verdict": "ball"}]
    points = [BLANK._replace(time=float(n), **change) for n, change in enumerate(unlike)]
    add(db, *points)
    thin_out(db, before=HOUR)
    assert trend(tmp_path) == points


@pytest.mark.parametrize("before", [0, 1.5 * HOUR, 2 * HOUR, 9 * HOUR])
@pytest.mark.parametrize("singly", [1, 15, 2000])
def test_every_stroke_is_read_once_however_far_it_is_thinned(
    db, tmp_path, monkeypatch, before, singly
):
    monkeypatch.setattr(reader, "SINGLE_STROKES", singly)
    add(db, *(BLANK._replace(time=time) for time in np.arange(0, 4 * HOUR, HOUR / 10)))
    thin_out(db, before)
    with read_history(tmp_path) as history:
        cut = history.singly_from("x", HOUR)
        rows = history.measured("x", HOUR, 0, cut) + history.measured("x", 0, cut, np.inf)
    assert sum(row[2] for row in rows) == 40
    assert rows[-1][2] == (1 if before < 3 * HOUR else 10)


def test_columns_that_a_file_lacks_read_as_empty_and_are_added_to_write(tmp_path):
    with closing(open_to_write(tmp_path)) as db:
        add(db, BLANK)
        for table in ("strokes", "hours"):
            db.execute(f"ALTER TABLE {table} DROP COLUMN level_g")
    before = (tmp_path / NAME).read_bytes()
    assert trend(tmp_path) == [BLANK]
    assert (tmp_path / NAME).read_bytes() == before
    with closing(open_to_write(tmp_path)) as db:
        add(db, BLANK._replace(time=HOUR, level_g=0.5))
    assert [each.level_g for each in trend(tmp_path)] == [None, 0.5]


def test_the_size_limit_costs_the_oldest_strokes_and_never_an_event(db, tmp_path):
    write(db, Transaction(events=deque(made.event() for _ in range(50))))
    add(db, *(BLANK._replace(time=10.0 * n) for n in range(3000)), message={"reason": "x" * 700})
    thin_out(db, limit_bytes=1e6)
    db.execute("PRAGMA wal_checkpoint")
    assert 0.6e6 < (tmp_path / NAME).stat().st_size <= 1e6
    points = trend(tmp_path)
    assert (sum(point.strokes for point in points), len(points)) == (3000, 9)
    thin_out(db, limit_bytes=0)
    with read_history(tmp_path) as history:
        assert len(history.events()) == 50


def test_unmonitored_stretches_lie_between_the_monitored_ones(db, tmp_path):
    write(db, Transaction(monitored={("x", 0): 50, ("x", 10): 20, ("x", 70): 80, ("y", 55): 60}))
    with read_history(tmp_path) as history:
        assert history.unmonitored("x") == [(50, 70)]


def test_the_latest_stroke_comes_back_in_full(tmp_path):
    samples = np.float32([0.5, -1, 2])
    spectrum = Spectrum(samples, samples * 2, None, (1000.0, 2000.0))
    judgement = Judgement("ball", 600.0, spectrum=spectrum, profile=profile(2.5, 1, np.nan))
    move = MoveSamples(Track(samples), 10_240.0, slice(1, 2))
    CaptureStore(tmp_path, 1e6).add_latest(
        Latest(7.0, made.stroke(direction="-"), judgement.spectrum, judgement.profile, move)
    )
    with read_history(tmp_path) as history:
        (latest,) = history.latest("x")
    assert repr(replace(latest, message=None)) == repr(
        Latest(7.0, None, judgement.spectrum, judgement.profile, move)
    )


def test_captures_keep_to_their_limit_and_old_references_go_before_alarms(tmp_path):
    shelf = CaptureStore(tmp_path, 3.5e6)
    move = MoveSamples(Track(np.zeros(250_000, np.float32)), 10_000, slice(0, 1), 600.0)
    names = ["1-ball", "2-healthy", "3-healthy", "4-healthy", "5-compound"]
    for age, name in enumerate(names):
        assert shelf.add_capture(Capture("x", f"captures/x/{name}.tdms", [move]))
        os.utime(tmp_path / f"captures/x/{name}.tdms", (age, age))
        assert sum(path.stat().st_size for path in tmp_path.rglob("*.tdms")) <= 3.5e6
    kept = sorted(path.stem for path in tmp_path.rglob("*.tdms"))
    assert kept == ["1-ball", "4-healthy", "5-compound"]
    (tmp_path / "commissioning").mkdir()
    (tmp_path / "commissioning/x.safetensors").write_bytes(bytes(3_000_000))
    assert not shelf.add_capture(Capture("x", "captures/x/6-ball.tdms", [move]))
    assert len(list(tmp_path.rglob("*.tdms"))) == 3
