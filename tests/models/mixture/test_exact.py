import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate
from support.contract_cases import CASES
from support.monte_carlo import assert_matches_exact, assert_mean
from support.oracles.mixture import enumerate_allocations

import bayeszoo as bz

MIXTURE_CASES = [name for name in CASES if name.startswith("mixture")]


def assert_matches_brute_force(model):
    log_evidence, together = enumerate_allocations(model)
    np.testing.assert_allclose(model.exact().co_clustering, together, atol=1e-9)
    if model.priors["mean_prior"] != "flat":
        assert model.exact().log_evidence == pytest.approx(log_evidence, rel=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("case", MIXTURE_CASES)
def test_exact_matches_brute_force(case):
    assert_matches_brute_force(CASES[case][0]())


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.integers(1, 4),
    st.integers(1, 3),
    st.integers(1, 3),
    st.sampled_from([None, "shared", 0.7]),
    st.integers(0, 99),
)
def test_exact_matches_brute_force_under_default_priors(size, features, components, sigma, seed):
    x = np.random.default_rng(seed).normal(size=(size, features)).round(1)
    assert_matches_brute_force(bz.GaussianMixture(x, components, sigma=sigma))


@pytest.mark.slow
@pytest.mark.parametrize("case", MIXTURE_CASES)
def test_co_clustering_and_predictive_density_match_exact(case):
    model = CASES[case][0]()
    exact, rows = model.exact(), np.flatnonzero(model.x.notna().all(axis=1))
    idata = model.fit("gibbs", 400, chains=40, random_seed=1, compute_convergence_checks=False)
    chains = [idata.isel(chain=[chain], missing_dims="ignore") for chain in range(40)]
    new_points = model.x.dropna().to_numpy()[:2] + 0.5
    for actual, expected in (
        ([model.co_clustering(chain_fit, rows) for chain_fit in chains], exact.co_clustering),
        (
            [model.predictive_density(chain_fit, new_points) for chain_fit in chains],
            exact.predictive_density(new_points),
        ),
    ):
        error = np.std(actual, axis=0, ddof=1) / np.sqrt(40)
        assert (np.abs(np.mean(actual, axis=0) - expected.to_numpy()) <= 5 * error + 1e-12).all()


def test_predictive_density_integrates_to_one():
    exact = bz.GaussianMixture([0.2, 30, 41, -9], 2).exact()
    total = integrate.quad(lambda x: exact.predictive_density(x).item(), -np.inf, np.inf)[0]
    assert total == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("method", ["exact", "gibbs"])
def test_covariance_draws_match_inverse_wishart_moments(method):
    x = np.random.default_rng(1).normal(size=(300, 5)) @ np.triu(np.ones((5, 5)))
    model = bz.GaussianMixture(x, 1, mean_prior=(1, 2), variance_prior=(7, 1))
    posterior = model.fit(method, random_seed=1).posterior.to_dataset()
    offset = x.mean(axis=0) - 1
    scale = 7 * np.eye(5) + 299 * np.cov(x.T) + 0.25 * 300 / 300.25 * np.outer(offset, offset)
    for i, j in np.ndindex(5, 5):
        draws, mean = posterior["covariance"][:, :, 0, i, j], scale[i, j] / 301
        assert_mean(draws, mean)
        variance = (303 * scale[i, j] ** 2 + 301 * scale[i, i] * scale[j, j]) / (302 * 301**2 * 299)
        assert_mean((draws - mean) ** 2, variance)
    assert_matches_exact(model.comparable(posterior), model.exact())


def test_intractable_and_undefined_results_raise():
    with pytest.raises(bz.InputError, match=r"8\.6e46 ways"):
        bz.GaussianMixture(np.arange(100.0), 3).exact()
    flat = CASES["mixture-flat"][0]()
    with pytest.raises(bz.InputError, match="no evidence"):
        _ = flat.exact().log_evidence
    with pytest.raises(bz.InputError, match="cannot be summed out"):
        flat.to_pymc(marginalize=True)
    with pytest.raises(bz.InputError, match="proper"):
        bz.GaussianMixture.simulate(9, 2, sigma=1, mean_prior="flat")
