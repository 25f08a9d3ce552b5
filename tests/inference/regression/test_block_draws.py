import numpy as np
import pytest
from support.monte_carlo import assert_mean
from support.regression_cases import UNSCALED_NO_INTERCEPT

import bayeszoo as bz


@pytest.mark.slow
@pytest.mark.parametrize("separation", [1e-4, 1e-6])
@pytest.mark.parametrize("sigma", [1, 1e-10])
@pytest.mark.filterwarnings("ignore::bayeszoo.ConvergenceWarning", "ignore:The posterior puts")
def test_posterior_is_normal_for_collinear_tall_data_and_negligible_penalty(separation, sigma):
    """Under a flat prior, the residuals along the columns' span are independent noise."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 1)) + separation * rng.normal(size=(300, 4))
    y = x @ [1, 2, 3, 4] + sigma * rng.normal(size=300)
    model = bz.ElasticNet(x, y, 1e-40, sigma=sigma, **UNSCALED_NO_INTERCEPT)
    beta = model.fit(tune=100, random_seed=1).posterior["beta"].to_numpy()
    for z in np.moveaxis((y - beta @ x.T) @ np.linalg.qr(x).Q / sigma, -1, 0):
        assert_mean(z, 0, 1)
        assert_mean(z**2, 1, 2**0.5)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::bayeszoo.ConvergenceWarning", "ignore:The posterior puts")
def test_residuals_are_normal_for_collinear_wide_data_and_negligible_penalty():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(6, 1)) + 1e-8 * rng.normal(size=(6, 250)), 5 * rng.normal(size=6)
    model = bz.ElasticNet(x, y, 1e-22, sigma=1, **UNSCALED_NO_INTERCEPT)
    beta = model.fit(tune=100, random_seed=1).posterior["beta"].to_numpy()
    for z in np.moveaxis(y - beta @ x.T, -1, 0):
        assert_mean(z, 0, 1)
        assert_mean(z**2, 1, 2**0.5)
