import numpy as np
import pytest
from support.contract_cases import CASES, get_truth
from support.monte_carlo import assert_matches_exact
from support.regression_cases import simulate_data

import bayeszoo as bz
from bayeszoo.inference.regression import block_draws, gibbs


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "penalty"), [((8, 20), 0.2), ((8, 20), 1e-5), ((30, 4), 0.05)])
def test_kernel_is_calibrated_with_fixed_penalty(shape, penalty):
    model = bz.ElasticNet(*simulate_data(*shape), penalty, variance_prior=(6, 1))
    result = bz.calibrate(model, simulations=150, draws=300, tune=100, random_seed=1)
    assert result.verdict == "pass", result


@pytest.mark.slow
@pytest.mark.parametrize("update", ["coordinate", "cholesky", "block", "qr"])
def test_each_update_matches_exact_posterior(update, monkeypatch):
    def select_update(problem, chain, scalars):
        chain.update = "block" if update == "qr" else update
        return 1e3

    if update == "qr":
        monkeypatch.setattr(block_draws, "_MAX_PRECISION_RATIO", 0)
    monkeypatch.setattr(gibbs, "_choose_update", select_update)
    idata = CASES["elastic-net"][0]().fit(draws=2500, tune=100, random_seed=1)
    assert_matches_exact(idata.posterior, get_truth("elastic-net"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("shape", "correlation"), [((60, 600), 0.5), ((200, 30), 0.999)])
@pytest.mark.filterwarnings("ignore:The posterior puts")
def test_kernel_converges_on_wide_and_collinear_data(shape, correlation, seed):
    idata = bz.ElasticNet(*simulate_data(*shape, correlation)).fit(random_seed=seed)
    assert bz.summary(idata, "sigma")["ess_bulk"].item() > 300


@pytest.mark.parametrize("unit", [1e-2, 1e-8])
def test_chains_avoid_the_local_mode_at_zero_coefficients(unit):
    """The default rate fits the large column, and would shrink the other's coefficient to zero."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 2)) * [unit, 100]
    y = 2.5 * x[:, 0] / unit + rng.normal(size=300)
    posterior = bz.ElasticNet(x, y, standardize=False).fit(chains=16, random_seed=1).posterior
    least_squares = np.polyfit(x[:, 0], y, 1)[0]
    np.testing.assert_allclose(posterior["beta"][..., 0].mean("draw"), least_squares, rtol=0.02)


@pytest.mark.slow
def test_kernel_is_calibrated_with_unknown_penalty():
    model = bz.ElasticNet(*simulate_data(12, 6), variance_prior=(6, 1), rate_prior=(3, 1))
    result = bz.calibrate(model, simulations=200, draws=300, tune=100, random_seed=1)
    assert result.verdict == "pass", result
    assert "penalty" in result.ranks
