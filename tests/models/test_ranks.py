import numpy as np
import pytest

from models.ranks import median, quantile


@pytest.mark.parametrize("shape", [(1,), (2,), (7,), (58, 4), (3, 5, 6)])
@pytest.mark.parametrize("share", [0, 0.16, 0.5, 0.8, 1])
def test_quantiles_are_numpys(shape, share):
    values = np.random.default_rng(0).standard_normal(shape, np.float32)
    found = quantile(values, share)
    np.testing.assert_allclose(found, np.quantile(values, share, axis=-1), atol=1e-6)
    assert found.dtype == np.float32


def test_the_median_of_an_even_count_lies_between_the_middle_two():
    assert median(np.array([9.0, 1, 2, 4])) == 3
