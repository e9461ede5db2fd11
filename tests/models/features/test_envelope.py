import numpy as np
import soxr

from models.features.measurement import measure
from models.stroke import RATE_HZ, Stroke


def test_the_ends_of_a_short_stroke_are_no_impacts_in_a_band_that_a_filter_has_emptied():
    rng = np.random.default_rng(0)
    for _ in range(10):
        slow_g = 0.05 * rng.standard_normal(20_000, np.float32)
        raw_g = soxr.resample(slow_g, RATE_HZ, 48_000)[48_000:][:38_400]
        stroke = Stroke(slow_g[RATE_HZ:][:8000], raw_g, 48_000, 900)
        assert measure(stroke).levels.impacts.max() < 0.5
