import numpy as np
import pytest

from edge.pipeline.blindness import MotionCheck, RunningSound, StillFrame, band_levels

RATE_HZ, FRAME = 25_600, 2560


@pytest.mark.parametrize(("gain_db", "heard"), [(0, True), (-2.5, True), (-8, False), (-40, False)])
def test_moves_are_heard_down_to_a_cold_axis_even_with_all_their_power_in_the_bands(gain_db, heard):
    # The case in which a frame's RMS says least for it: pink noise, within the bands alone.
    hz = np.fft.rfftfreq(20 * FRAME, 1 / RATE_HZ)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(hz)))
    sound_g = np.fft.irfft(phases * ((hz > 400) & (hz < 2400)) / np.sqrt(hz + 1)).astype(np.float32)
    running = RunningSound(seconds=2, levels_db=band_levels(sound_g, RATE_HZ).tolist())
    move = [*(sound_g * 10 ** (gain_db / 20)).reshape(-1, FRAME), sound_g[:FRAME] / 1000]
    check = MotionCheck()
    found = [check.add(StillFrame(each, RATE_HZ, each.std(), True), running) for each in move * 3]
    assert found[-1] == heard
