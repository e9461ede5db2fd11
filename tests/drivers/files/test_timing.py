import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers.files.timing import split_at_gaps
from tests.drivers.files.playback import RATE_HZ, SIGNAL, TIME_S, play, refusal, write_csv


def stamped(tmp_path, time_s, form="%.6f", header="time_s"):
    signal = np.resize(SIGNAL, len(time_s))
    return write_csv(tmp_path / "run.csv", f"{header},accel_g", time_s, signal, form=[form, "%.5f"])


@pytest.mark.parametrize(
    ("rate_hz", "form", "start_s"),
    [
        (10_000, "%.4f", 0),
        (10_240, "%.4f", 0),
        (9_766, "%.4f", 0),
        (10_000, "%.3f", 0.0004),
        (20_000, "%.4f", 0),
        (51_200, "%.5f", -1),
        (48_828, "%g", 9.5),
        (10_240, "%g", 99),
        (12_000, "%.6f", 1.7e9),
    ],
)
def test_rounded_stamps_give_the_true_rate_and_no_gap(tmp_path, rate_hz, form, start_s):
    played = play(stamped(tmp_path, start_s + np.arange(70_000) / rate_hz, form))
    assert (played.rate_hz, played.gaps, len(played.accel_g)) == (rate_hz, [], 70_000)


def test_stamps_in_single_precision_are_not_gaps(tmp_path):
    time_s = (2040 + np.arange(150_000) / 10_000).astype(np.float32)
    np.savez(tmp_path / "run.npz", time_s=time_s, accel_g=np.resize(SIGNAL, len(time_s)))
    played = play(tmp_path / "run.npz")
    assert (played.rate_hz, played.gaps) == (10_000, [])


@pytest.mark.parametrize(
    ("rate_hz", "form", "lost"),
    [(10_000, "%.4f", 1), (51_200, "%.6f", 1), (10_240, "%.4f", 2), (10_240, "%.6f", 100_000)],
)
def test_a_gap_is_marked_counted_and_reported(tmp_path, caplog, rate_hz, form, lost):
    rows = np.arange(5000)
    played = play(stamped(tmp_path, (rows + lost * (rows >= 1234)) / rate_hz, form))
    assert (played.rate_hz, played.gaps) == (rate_hz, [(1234, lost)])
    assert "gap" in caplog.text


def test_a_gap_shows_through_stamps_coarser_than_the_samples(tmp_path):
    rows = np.arange(5000)
    played = play(stamped(tmp_path, (rows + 50 * (rows >= 1234)) / 10_000, "%.3f"))
    assert sum(lost for _, lost in played.gaps) == pytest.approx(50, abs=2)


@given(
    gaps=st.dictionaries(st.integers(1, 1999), st.integers(1, 500), max_size=5),
    cuts=st.sets(st.integers(1, 1999), max_size=8),
)
def test_gaps_are_found_wherever_the_chunks_are_cut(gaps, cuts):
    rows = np.arange(2000)
    index = rows + np.array([gaps.get(row, 0) for row in rows]).cumsum()
    chunks = [[(index[part] / RATE_HZ).round(6), part] for part in np.split(rows, sorted(cuts))]
    stretches = list(split_at_gaps(chunks, 1 / RATE_HZ))
    assert {columns[1][0]: lost for lost, columns in stretches if lost} == gaps
    np.testing.assert_array_equal(np.concatenate([columns[1] for _, columns in stretches]), rows)


def swapped(time_s):
    time_s[[1500, 1501]] = time_s[[1501, 1500]]
    return time_s


@pytest.mark.parametrize(
    ("time_s", "cause"),
    [
        (swapped(TIME_S.copy()), "time goes back, from 0.146582 to 0.146484"),
        (np.tile(np.arange(70_000) / RATE_HZ, 2), "time goes back"),
        (np.insert(TIME_S, 1500, TIME_S[1500]), "repeated rows"),
        (np.where(TIME_S < 0.15, TIME_S, 0.15 + (TIME_S - 0.15) * 0.8), "not evenly spaced"),
        (np.where(np.arange(3000) == 7, np.nan, TIME_S), "has no time"),
        (0 * TIME_S, "does not advance"),
    ],
    ids=["swapped", "restarted", "repeated", "rate change", "missing", "constant"],
)
def test_a_time_column_that_cannot_be_right_is_refused(tmp_path, time_s, cause):
    assert cause in refusal(stamped(tmp_path, time_s))


@pytest.mark.parametrize("time", [TIME_S * 1000, np.arange(3000)], ids=["ms", "sample numbers"])
def test_time_in_an_unnamed_unit_needs_the_rate(tmp_path, time):
    path = stamped(tmp_path, time, header="time")
    assert "--rate" in refusal(path)
    assert play(path, rate_hz=RATE_HZ).is_signal()


def test_a_rate_too_low_for_impacts_is_refused_with_the_reason(tmp_path):
    message = refusal(stamped(tmp_path, np.arange(3000) / 1000))
    assert "1000 Hz is too low: bearing impacts" in message


def jitter(kind, rows):
    """How many samples each stamp is off."""
    random = np.random.default_rng(3)
    by_block = random.uniform(0, 1, rows[-1] // 500 + 1)[rows // 500]
    return {
        "slight": random.uniform(-0.4, 0.4, len(rows)),
        "out of order": random.normal(0, 3, len(rows)),
        "coarse clock": (rows // 1013 * 1013 * 1.6384 // 1) / 1.6384 - rows // 1013 * 1013,
        "late blocks": 30 * by_block,
        "one stamp a block": 30 * by_block - rows % 500,
        "bursts": (64 - rows % 64) * 0.9 + random.uniform(0, 0.09, len(rows)),
        "late now and then": np.maximum(0, 5 - (rows + 900) % 7000 * 0.8),
        "wander": 1.8 * np.sin(rows / 9000),
    }[kind]


@pytest.mark.parametrize("length", [20_000, 140_000])
@pytest.mark.parametrize(
    "kind",
    [
        *("slight", "out of order", "coarse clock", "late blocks", "one stamp a block"),
        *("bursts", "late now and then", "wander"),
    ],
)
@pytest.mark.parametrize("lost", [0, 1000])
def test_stamps_that_jitter_around_a_line_are_even_and_still_show_a_gap(
    tmp_path, kind, length, lost
):
    rows = np.arange(length)
    time_s = ((rows + jitter(kind, rows) + lost * (rows >= 12_000)) / 20_000).round(6)
    np.save(tmp_path / "run.npy", np.c_[time_s, np.resize(SIGNAL, length)])
    played = play(tmp_path / "run.npy", unit="g")
    assert (played.rate_hz, len(played.accel_g)) == (pytest.approx(20_000, rel=1e-3), length)
    assert played.gaps == [(12_000, pytest.approx(lost, abs=60))] * bool(lost)


@pytest.mark.parametrize(("every", "lost"), [(100, 1), (1000, 50), (50, 3), (1000, 20_000)])
def test_regular_losses_are_not_taken_for_jitter(tmp_path, every, lost):
    rows = np.arange(20_000)
    played = play(stamped(tmp_path, (rows + rows // every * lost) / RATE_HZ))
    assert played.rate_hz == pytest.approx(RATE_HZ, rel=1e-3)
    assert [each for _, each in played.gaps] == [lost] * (20_000 // every - 1)
