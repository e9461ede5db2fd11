import time
from collections import Counter

import pytest

from benchmarks.histories import DAY_S, write_config
from edge.errors import UsageError
from edge.report.sheet import open_sheet, stroke_row
from tests.edge import made
from tests.edge.report.reading import feedmon, rows


def test_the_history_exports_in_order_and_outlasts_thinning(tmp_path, failing):
    failing.acknowledge("acknowledged", "@ann", '=HYPERLINK("x"), "naïve"\nsecond line')
    failing.save(tmp_path, thin_before=time.time() - 7 * DAY_S)
    feedmon("report", "--config", write_config(tmp_path, "vmc", "x"), "--csv", tmp_path / "a.csv")

    table = rows(tmp_path / "a.csv")
    times, kinds = [row["time_utc"] for row in table], Counter(row["kind"] for row in table)
    assert times == sorted(times)
    assert (kinds["stroke"], kinds["commissioning"], kinds["state"]) == (14, 1, 2)
    assert sum(int(row["strokes"]) for row in table if row["kind"] == "hour") == 134
    assert (table[-1]["by"], table[-1]["to"]) == ("'@ann", "acknowledged")
    assert table[-1]["note"] == '\'=HYPERLINK("x"), "naïve"\nsecond line'


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        (" -1", "' -1"),
        ("\t@a", "\t'@a"),
        ("a;=1", "a;'=1"),
        ("run-1=ok.wav", "run-1=ok.wav"),
    ],
)
def test_a_formula_stays_text_and_numbers_stay_numbers(tmp_path, text, cell):
    with open_sheet(tmp_path / "a.csv") as add:
        add(
            stroke_row(made.stroke(file=text, direction="-", evidence=made.evidence(outer_db=-1.5)))
        )
    (row,) = rows(tmp_path / "a.csv")
    assert (row["file"], row["direction"], row["outer_db"]) == (cell, "minus", "-1.5")


def test_only_an_earlier_export_is_replaced_and_only_by_a_whole_one(tmp_path):
    recording, sheet = tmp_path / "monday.csv", tmp_path / "a.csv"
    recording.write_text("time_s,accel_g\n")
    with pytest.raises(UsageError, match="not an earlier export"), open_sheet(recording):
        pass
    for name in ("first", "second"):
        with open_sheet(sheet) as add:
            add({"file": name})
    with pytest.raises(KeyboardInterrupt), open_sheet(sheet):
        raise KeyboardInterrupt
    assert recording.read_text() == "time_s,accel_g\n"
    assert [row["file"] for row in rows(sheet)] == ["second"]


def test_a_row_names_its_components(tmp_path):
    with open_sheet(tmp_path / "a.csv") as add:
        evidence = made.evidence(nut_db=7.5, order=9.2)
        add(stroke_row(made.stroke(candidates=["nut", "screw"], moves=9, evidence=evidence)))
    (row,) = rows(tmp_path / "a.csv")
    columns = ("component", "candidates", "nut_db", "order", "moves")
    assert [row[column] for column in columns] == ["", "nut screw", "7.5", "9.2", "9"]
