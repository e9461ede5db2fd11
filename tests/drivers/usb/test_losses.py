import numpy as np
import pytest

from drivers.usb.device import AudioBuffer
from drivers.usb.losses import LossCounter

SAMPLES = np.zeros((100, 2), np.float32)


def lost(times_s, through_server=True, **at_20):
    """The frames lost before each block that has any, at 1,000 a second."""
    counter, plain = LossCounter(1000, through_server), AudioBuffer(SAMPLES, 0, 0, False)
    chunks = [plain._replace(sampled_s=time_s) for time_s in times_s]
    chunks[20] = chunks[20]._replace(**at_20)
    ready = [each for chunk in chunks for each in counter.push(chunk)]
    assert [each.sampled_s for each, *_ in ready] == list(times_s)
    assert ready[-1][2] == pytest.approx(times_s[-1], abs=0.11)
    return {number: frames for number, (_, frames, _) in enumerate(ready) if frames}


ON_TIME_S = np.arange(60) / 10
AFTER_20 = np.arange(60) >= 20


def test_blocks_that_come_in_pairs_or_after_a_stall_have_lost_nothing():
    assert lost(np.ceil(np.arange(60) / 2) / 5) == {}
    assert lost(np.where(AFTER_20, np.maximum(ON_TIME_S, 3.4), ON_TIME_S)) == {}


def test_a_clock_that_drifts_loses_nothing():
    assert lost(np.arange(20_000) / 10 * 1.0005) == {}


def test_blocks_that_stay_late_have_a_gap_before_them():
    assert lost(ON_TIME_S + 0.3 * AFTER_20) == {20: 300}


@pytest.mark.parametrize("frames", [6, 21, 100])
def test_a_short_loss_in_a_sound_server_is_a_gap(frames):
    assert lost(ON_TIME_S + frames / 1000 * AFTER_20) == {20: frames}


@pytest.mark.parametrize("scatter_s", [0.001, 0.005, 0.02, 0.1])
def test_a_sound_server_that_times_its_blocks_badly_loses_nothing(scatter_s):
    late_s = np.random.default_rng(0).uniform(0, scatter_s, 20_000)
    assert lost(np.arange(20_000) / 10 + late_s) == {}


def test_a_sound_card_is_believed_when_it_reports_no_short_loss():
    assert lost(ON_TIME_S + 0.008 * AFTER_20, through_server=False) == {}


def test_a_sound_cards_overflow_is_a_gap_however_short():
    assert lost(ON_TIME_S + 0.02 * AFTER_20, overflowed=True) == {20: 20}
    assert lost(ON_TIME_S, overflowed=True) == {20: 1}


def test_blocks_that_the_reader_was_too_slow_for_are_counted_exactly():
    assert lost(ON_TIME_S + 0.4 * AFTER_20, dropped=400) == {20: 400}
