import numpy as np
import pytest
from scipy import signal

from models.features.fourier import fade_ends, fast_length, mean_power


@pytest.mark.parametrize("count", [512, 767, 768, 5000])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_mean_power_is_welchs(count, kind):
    # Every other sample, as a channel of an interleaved file is.
    samples = (3 + np.random.default_rng(0).standard_normal(2 * count)).astype(kind)[::2]
    taper = np.hanning(512).astype(np.float32)
    _, expected = signal.welch(samples, window=taper, noverlap=256, return_onesided=False)
    found = mean_power(samples, taper, 256) / (taper @ taper)
    np.testing.assert_allclose(found, expected[:257], rtol=1e-2, atol=1e-5)


def test_mean_power_refuses_less_than_a_frame():
    with pytest.raises(ValueError):
        mean_power(np.ones(511, np.float32), np.ones(512, np.float32), 256)


def test_a_fast_length_is_a_little_longer_and_a_whole_multiple():
    for least in range(5000, 600_000, 997):
        length = fast_length(least, 512)
        assert length % 512 == 0 and least <= length <= 1.25 * least


def test_both_ends_fade_alike():
    faded = fade_ends(np.ones((1, 8), np.float32), 3)
    np.testing.assert_allclose(faded, [[0, 0.5, 1, 1, 1, 1, 0.5, 0]], atol=1e-6)
