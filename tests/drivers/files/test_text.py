import re

import numpy as np
import pytest

from tests.drivers.files.playback import (
    POSITION_MM,
    RATE_HZ,
    SIGNAL,
    TIME_S,
    play,
    refusal,
    write_csv,
)

HEADER = "time_s,accel_g,position_mm"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.csv"


@pytest.fixture
def clean(path):
    return write_csv(path, HEADER, TIME_S, SIGNAL, POSITION_MM).read_text()


def with_line(text, number, line):
    lines = text.splitlines()
    lines[number - 1] = line
    return "\n".join(lines)


SAVED_AS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "aligned with spaces": lambda text: re.sub("(?m)^|,", "   ", text),
    "space after commas": lambda text: text.replace(",", ", "),
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "quoted decimal commas": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text).replace(".", ","),
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old mac line ends": lambda text: text.replace("\n", "\r"),
    "trailing separators": lambda text: text.replace("\n", ",\n") + ",,,\n",
    "empty rows": lambda text: text.replace("\n0.1000", "\n\n  \n,,\n0.1000"),
    "title": lambda text: "Bearing test, 3 May\nOperator,Kim\nGain,100\n\n" + text,
    "commented header": lambda text: "# by numpy\n# " + text,
    "date above": lambda text: "2024-05-03 10:00:00\n" + text,
    "another language": lambda text: text.replace(HEADER, "Temps (s),Capteur (g) 1,X (mm)"),
    "spaces in names": lambda text: text.replace(HEADER, "Time (s),Accel X (g),Pos (mm)").replace(
        ",", " "
    ),
    "half a last row": lambda text: text + "0.29\0\0\0",
    "no last line end": lambda text: text.rstrip(),
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "words": lambda text: text.replace(HEADER, "TIME [s],Accel G,Position (mm) "),
    "units row": lambda text: text.replace(HEADER, "Time,Sensor 1,Pos\ns,g,mm"),
    "remarks": lambda text: text.replace("\n", ",checked\n"),
    "end mark": lambda text: text + "\nEOF\n",
    "summary below": lambda text: text + "\nMean,0.001,14.6\nMax,0.3,29.3\nEnd of file",
    "typographic minus": lambda text: text.replace("-", "−"),
}


@pytest.mark.parametrize("change", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(path, clean, change):
    path.write_bytes(change(clean).encode())
    played = play(path, rpm=None)
    assert played.is_signal()
    np.testing.assert_allclose(played.position_mm, POSITION_MM)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_units_in_headers_are_converted_in_any_usual_encoding(path, encoding):
    header = "Time (µs),Accel X (m/s²),Temp (°C),Position (in)"
    write_csv(path, header, TIME_S * 1e6, SIGNAL * 9.80665, TIME_S + 20, POSITION_MM / 25.4)
    path.write_bytes(path.read_text().encode(encoding))
    played = play(path)
    assert played.is_signal()
    np.testing.assert_allclose(played.position_mm, POSITION_MM, atol=1e-4)


@pytest.mark.parametrize("cell", ["about 0.1", "#DIV/0!", "1.234,5", "\x1b[2J"])
@pytest.mark.parametrize("line", [2, 2500])
def test_a_cell_that_is_no_number_is_named_with_its_line(path, clean, cell, line):
    path.write_text(with_line(clean, line, f'{TIME_S[line - 2]:.6f},"{cell}",1'))
    assert f"line {line} has {cell!r}" in refusal(path)


def test_a_spoilt_first_row_is_not_taken_for_a_title(path, clean):
    path.write_text(with_line(clean, 2, "about 0,0.1,0"))
    assert "line 2" in refusal(path)


def test_a_row_with_a_stray_separator_is_refused(path, clean):
    path.write_text(with_line(clean, 2000, "0.195117,0,123,19.5"))
    assert "line 2000" in refusal(path)


def test_decimal_commas_between_commas_are_refused(path, clean):
    path.write_text(clean.replace(".", ","))
    assert "semicolons" in refusal(path)


def test_an_oddly_written_position_is_not_left_out_in_silence(path, clean):
    path.write_text(re.sub(r"(?m)(\d)$", r"\1 mm", clean))
    assert "position_mm" in refusal(path)


def test_missing_values_stay_missing(path, clean):
    path.write_text(with_line(clean, 12, f"{TIME_S[10]:.6f},,UNAVAILABLE"))
    played = play(path)
    assert np.flatnonzero(np.isnan(played.accel_g)).tolist() == [10]
    assert np.flatnonzero(np.isnan(played.position_mm)).tolist() == [10]


def test_one_column_with_decimal_commas_is_not_two(path):
    path.write_text("accel_g\n" + "\n".join(f"{g:.5f}".replace(".", ",") for g in SIGNAL))
    assert play(path, rate_hz=RATE_HZ).is_signal()


def test_with_no_header_a_rising_first_column_is_time(path):
    write_csv(path, "", TIME_S, SIGNAL, separator=" ")
    assert "--unit" in refusal(path)
    assert play(path, unit="g").is_signal()


@pytest.mark.parametrize(
    "line", ["Sample rate: 10240 Hz", "# fs = 10.24 kHz", "Sampling Rate (Hz),10240"]
)
def test_a_rate_stated_above_the_header_is_used(path, line):
    assert play(write_csv(path, f"{line}\naccel_g", SIGNAL)).is_signal()


def test_times_of_day_run_on_through_midnight(path):
    stamps = np.datetime64("2024-01-31T23:59:59.9") + (TIME_S * 1e6).astype("timedelta64[us]")
    path.write_text(
        "Date,accel_g\n" + "".join(f"{t}Z,{g}\n" for t, g in zip(stamps, SIGNAL, strict=True))
    )
    assert play(path).is_signal()


@pytest.mark.parametrize("words", [("0", "1"), ("FALSE", "TRUE")])
def test_an_enable_column_is_passed_on(path, words):
    rows = (f"{t},{g},{words[int(t > 0.1)]}\n" for t, g in zip(TIME_S, SIGNAL, strict=True))
    path.write_text("time_s,accel_g,enable\n" + "".join(rows))
    np.testing.assert_array_equal(play(path).enabled, TIME_S > 0.1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (HEADER.encode(), "no rows"),
        (b"PK\3\4\0\0\0\xff\xfe\x90", "format is not known"),
        (b"0.1," * 100_000, "one sample a row"),
    ],
    ids=["empty", "header only", "spreadsheet", "one long row"],
)
def test_what_is_no_recording_is_refused(path, content, cause):
    path.write_bytes(content)
    assert cause in refusal(path)


def test_words_between_the_samples_are_no_trailer(path, clean):
    path.write_text(with_line(clean, 2990, "EOF"))
    assert "line 2990" in refusal(path)


@pytest.mark.parametrize("header", ["0,1", ",0"])
def test_pandas_s_numbered_header_is_no_sample(path, header):
    write_csv(path, header, np.arange(len(SIGNAL)), SIGNAL)
    assert play(path, unit="g", rate_hz=RATE_HZ).is_signal()


def test_a_scope_s_pairs_of_time_and_value_take_their_names_and_units_from_keys(path):
    header = "Name\tActPos\tName\tAccel\nSampleTime[ms]\t0.09765625\tSampleTime[ms]\t0.09765625\n"
    header += "Unit\tmm\tUnit\tg\nUnit Offset\t0\tUnit Offset\t0\n"
    write_csv(path, header, TIME_S * 1000, POSITION_MM, TIME_S * 1000, SIGNAL, separator="\t")
    played = play(path, rpm=None)
    assert played.is_signal()
    np.testing.assert_allclose(played.position_mm, POSITION_MM)


@pytest.mark.parametrize("word", ["∞", "-∞", "Infinity", "-inf", "OVERLOAD"])
@pytest.mark.parametrize("row", [0, 1500, 2999])
def test_a_value_beyond_the_input_s_range_is_called_that(path, word, row):
    cells = [word if number == row else g for number, g in enumerate(SIGNAL)]
    path.write_text("fs=10240\naccel_g\n" + "".join(f"{cell}\n" for cell in cells), "utf-8")
    assert f"line {row + 3} has" in refusal(path) and "over its range" in refusal(path)


@pytest.mark.parametrize("missing", [1, 70_000])
def test_missing_samples_at_either_end_are_left_out(tmp_path, caplog, missing):
    padded = np.pad(SIGNAL, missing, constant_values=np.nan)
    time_s = np.pad(TIME_S, missing, constant_values=np.nan)
    for notes in ({"fs": RATE_HZ}, {"time_s": time_s}):
        np.savez(path := tmp_path / "run.npz", accel_g=padded, **notes)
        assert play(path).is_signal()
    assert ("left out" in caplog.text) == (missing > 1)
