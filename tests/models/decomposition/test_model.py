import tracemalloc

import numpy as np
import pytest
from scipy import stats
from support.decomposition_cases import simulate_points
from support.monte_carlo import assert_mean

import bayeszoo as bz


def test_fit_of_wide_data_does_not_allocate_covariance():
    x = simulate_points(30, 20_000)
    bz.PPCA(x[:, :50], 2).fit(draws=5, compute_convergence_checks=False)  # compiles
    tracemalloc.start()
    model = bz.PPCA(x, 2)
    idata = model.fit(draws=20, chains=2, random_seed=1, compute_convergence_checks=False)
    model.log_likelihood(idata), model.scores(idata), model.mle().scores
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 20_000**2 / 20


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_fit_with_default_priors_recovers_parameters_in_any_units(unit):
    """The maximum's noise variance is too small by 3 / 20 here, which is 20 posterior sds."""
    rng = np.random.default_rng(2)
    loadings = rng.normal(size=(2000, 2)) * [1, 0.3]
    x, _ = bz.PPCA.simulate(20, loadings=loadings, noise_variance=2, random_seed=3)
    posterior = bz.PPCA(x * unit, 2).fit(draws=300, random_seed=1).posterior
    noise = posterior["noise_variance"].to_numpy() / unit**2
    assert abs(noise.mean() - 2) < 3 * noise.std() < 0.06
    signal = ((posterior["loadings"].to_numpy() / unit) ** 2).sum(axis=(2, 3))
    assert abs(signal.mean() - (loadings**2).sum()) < 3 * signal.std()


@pytest.mark.slow
def test_check_accepts_rotated_loadings_and_rejects_scaled_ones():
    model = bz.PPCA(simulate_points(60, 4), 2)
    loadings = model.fit(random_seed=1).posterior["loadings"].to_numpy()
    rotated = loadings @ stats.ortho_group(2, seed=1).rvs(4000).reshape(4, 1000, 2, 2)
    assert bz.check(model, {"loadings": rotated}).verdict == "pass"
    assert bz.check(model, {"loadings": 1.1 * rotated}).verdict == "fail"


def test_scores_average_conditional_means():
    model = bz.PPCA(x := simulate_points(25, 4), 2)
    posterior = (idata := model.fit(random_seed=1)).posterior
    mu, w, noise = (posterior[name].to_numpy() for name in ("mu", "loadings", "noise_variance"))
    covariance = w @ w.mT + noise[..., None, None] * np.eye(4)
    conditional_means = np.vecmat(x[3] - mu, np.linalg.solve(covariance, w))
    for k in range(2):
        assert_mean(conditional_means[..., k], model.scores(idata)[3, k])
    np.testing.assert_allclose(model.scores(idata, x[3:5]), model.scores(idata)[3:5])
