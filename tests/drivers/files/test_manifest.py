from datetime import UTC, datetime

import pytest

from drivers.errors import InputError
from drivers.files.manifest import read_manifest
from drivers.files.recording import Recording

CLEAN = """file,rpm,label,specimen,load,start_s,end_s
runs/é.wav,600,inner_race,B1,2,0.5,2.5
runs/é.wav,,,B1,2,,
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/é.wav").touch()
    return tmp_path / "manifest.csv"


SAVED_AS = {
    "clean": CLEAN.encode(),
    "excel utf-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "german excel": CLEAN.replace(",", ";").replace(".5", ",5").encode("cp1252"),
    "title and empty rows": f"Rig 2, May\n,,\n{CLEAN}\n,,,\n".encode(),
    "words": CLEAN.replace("file,rpm", "File Name, RPM").replace("end_s", "End (s)").encode(),
    "typed by hand": CLEAN.replace("inner_race", " Inner race")
    .replace(",B1,2,,", ",b1,2.0")
    .encode(),
    "units row": CLEAN.replace("end_s\n", "end_s\n,rpm,,-,hp,s,s\n").encode(),
    "units in cells": CLEAN.replace("600", "600 RPM").replace(".5", ".5 s").encode(),
    "windows paths": CLEAN.replace("/", "\\").encode(),
    "more columns": CLEAN.replace("\n", ",remarks\n").encode(),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_manifest_as_people_save_it_reads_like_a_clean_one(path, content):
    path.write_bytes(content)
    file = path.parent / "runs/é.wav"
    assert read_manifest(path) == [
        Recording(file, 600, "inner_race", "B1", "2", start_s=0.5, end_s=2.5),
        Recording(file, specimen="B1", load="2"),
    ]


def test_each_row_can_settle_its_file_s_rate_unit_and_channel(path):
    path.write_text("file,rate_hz,unit,channel\nruns/é.wav,12000,m/s^2,DE\n")
    (recording,) = read_manifest(path)
    assert (recording.rate_hz, recording.unit, recording.channel) == (12_000, "m/s^2", "DE")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("600", "fast", "line 2: rpm is 'fast'"),
        ("600", "-600", "line 2: rpm is '-600'"),
        ("600", "1.797", "line 2: rpm '1.797' is ambiguous"),
        ("0.5", "3", "line 2: end_s is not after start_s"),
        ("0.5", "0,5", "line 2: more fields"),
        ("é.wav,,", "b.wav,,", "line 3: there is no file 'runs/b.wav'"),
        ("start_s", "strat_s", "Did you mean 'start_s'"),
        ("load", "RPM", "two columns give 'rpm'"),
        ("file", "name", "no column called 'file'"),
        (CLEAN, "file,rpm\n", "lists no recordings"),
    ],
)
def test_a_mistake_is_named_with_its_line(path, old, new, cause):
    path.write_text(CLEAN.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_manifest(path)


def test_a_missing_manifest_is_named(path):
    with pytest.raises(InputError, match=r"manifest\.csv: No such file"):
        read_manifest(path)


@pytest.mark.parametrize("specimen", ["Lagerä", "ÄÖÜ_é°µ²"])
def test_accents_survive_windows_encoding_however_many_and_wherever(path, specimen):
    (path.parent / "a.wav").touch()
    path.write_bytes(f"file,specimen\na.wav,{specimen}".encode("cp1252"))
    assert read_manifest(path)[0].specimen == specimen


def test_a_workbook_in_place_of_a_manifest_is_to_be_saved_as_csv(path):
    path.write_bytes(b"PK\x03\x04" + bytes(range(256)))
    with pytest.raises(InputError, match=r"not known.*save it as CSV"):
        read_manifest(path)


def dated(path, *times):
    path.write_text("file;time\n" + "".join(f"runs/é.wav;{time}\n" for time in times))
    return [recording.time for recording in read_manifest(path)]


@pytest.mark.parametrize(
    "times",
    [
        ("2025-03-14T09:00:00", "2025-03-04 14:30"),
        ("14.03.2025 09:00", "04.03.25 14:30"),
        ("14/03/2025 09:00", "04/03/2025 14:30"),
        ("14/03/2025 09:00", "2025-03-04 14:30"),
        ("3/14/2025 9:00 AM", "3/4/2025 2:30 PM"),
        ("2025/3/14 9:00", "4-Mar-2025 14:30"),
    ],
)
def test_times_are_read_as_spreadsheets_save_them_and_give_the_order(path, times):
    local = datetime(2025, 3, 4, 14, 30), datetime(2025, 3, 14, 9)
    assert dated(path, *times) == [each.astimezone() for each in local]


@pytest.mark.parametrize("time", ["13:30Z", "14:30+01:00", "14:30 UTC+1"])
def test_a_time_may_give_its_zone(path, time):
    assert dated(path, f"2025-03-04T{time}") == [datetime(2025, 3, 4, 13, 30, tzinfo=UTC)]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (("03/04/2025", "05/04/2025"), "the day or the month first"),
        (("13/04/2025", "04/13/2025"), "has the day first"),
        (("2025-03-04", ""), "line 3: it has no time"),
        *(((time,), "no date") for time in ("14:30", "12", "45720.6", "120101", "2025-02-30")),
        (("2025-03-04 14:30 XYZT",), "no date"),
    ],
)
def test_a_time_that_is_not_clear_is_refused(path, times, cause):
    with pytest.raises(InputError, match=cause):
        dated(path, *times)
