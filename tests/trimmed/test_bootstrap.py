"""The bootstrap on resamples that have no variation."""

import numpy as np
import pytest

import sharptrim as st


@pytest.mark.parametrize("seed", range(5))
def test_constant_resamples_give_an_infinite_limit_despite_round_off(seed):
    x = np.append(np.zeros(70), np.random.default_rng(seed).lognormal(size=30))
    result = st.trimmed_1samp(x, trim=(0.05, 0.25), method="bootstrap-t", alternative="less", rng=0)
    assert result.confidence_interval().high == np.inf
