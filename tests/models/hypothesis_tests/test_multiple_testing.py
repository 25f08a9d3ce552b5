import numpy as np
import pytest

import bayeszoo as bz


@pytest.fixture
def golub(named_data):
    table = bz.data.load("golub", download=False)
    return [table[table["type"] == kind].drop(columns="type") for kind in ("ALL", "AML")]


@pytest.mark.slow
def test_mmd_test_and_fdr_match_known_golub_results(golub):
    with pytest.warns(bz.ModelWarning, match="too narrow.* 29.2 times"):
        result = bz.mmd_test(*golub, 2**-28, level=0.1, random_seed=1)
    assert result.statistic == pytest.approx(0.06128410, abs=1e-8)
    assert result.unbiased == pytest.approx(7.674287e-06, rel=1e-6)
    assert 0.03 < result.p_value < 0.05
    assert (result.rejected, result.bound_rejects) == (True, False)
    p = bz.mean_tests(*golub)
    expected_results = {
        "bh": (949, 0.01325390),
        "by": (416, 0.00066043),
        "quadratic": (272, 0.00014436),
    }
    for method, expected in expected_results.items():
        discoveries = bz.fdr(p, method=method)
        assert (discoveries.number_rejected, discoveries.largest_p) == pytest.approx(
            expected, abs=1e-8
        )
    for figure in (result.plot(), bz.plot_p_values(p), bz.plot_correlations(*golub)):
        figure.canvas.draw()


def test_fdr_excludes_nan_and_rejects_at_the_threshold():
    np.testing.assert_allclose(
        bz.fdr([0.01, np.nan, 0.04, 0.03])["adjusted"], [0.03, np.nan, 0.04, 0.04]
    )
    for count in range(1, 51):
        assert bz.fdr([count / 1000] * count + [1] * (50 - count)).number_rejected == count
