import gc

import pytest

from models.startup import loading


def test_the_collector_rests_while_loading_and_works_again_even_after_a_failure():
    with pytest.raises(ImportError), loading():
        with loading():
            pass
        assert not gc.isenabled()
        raise ImportError
    assert gc.isenabled()
