import numpy as np
import pytest

import bayeszoo as bz


def test_mmd_test_warns_when_only_unbiased_statistic_rejects():
    rng = np.random.default_rng(8)
    with pytest.warns(bz.ModelWarning, match="unbiased statistic has p-value"):
        result = bz.mmd_test(
            rng.normal(size=(100, 500)), rng.normal(0, 0.8, (10, 500)), random_seed=1
        )
    assert result.unbiased_p_value < 0.001
