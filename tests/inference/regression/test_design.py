import numpy as np
import pytest
from support.regression_cases import simulate_data

import bayeszoo as bz
from bayeszoo.inference.regression.design import Design


@pytest.mark.parametrize("shape", [(100, 3), (10, 30)])
def test_solve_ignores_rounding_variation_and_large_offsets(shape):
    x, y = simulate_data(*shape)
    x, total = x.round(3), np.random.default_rng(0).dirichlet([1] * 5, len(y)).sum(axis=1)
    assert np.ptp(total) > 0
    expected = bz.ElasticNet(x, y, 0.01).solve()
    np.testing.assert_allclose(
        bz.ElasticNet(np.c_[x, total], y, 0.01).solve(), [*expected, 0], atol=1e-7
    )
    np.testing.assert_allclose(
        bz.ElasticNet((x * 1000).round() + 1.7e12, y, 0.01).solve() * 1000, expected, atol=1e-6
    )
    explained = [bz.pca(data, 1, standardize=True).explained for data in (x, np.c_[x, total])]
    assert explained[0] == pytest.approx(explained[1])


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("order", ["C", "F"])
def test_wide_design_scales_columns_without_modifying_x(intercept, order):
    x, y = simulate_data(5, 8)
    x = np.asarray(x + 3, order=order)
    original = x.copy()
    design = Design(x, y, True, intercept)
    expected = (x - x.mean(axis=0) if intercept else x) / x.std(axis=0)
    np.testing.assert_allclose(design.matrix, expected.T / np.sqrt(5))
    np.testing.assert_allclose(design.mean_squares, np.mean(expected**2, axis=0))
    np.testing.assert_array_equal(x, original)
