"""The vectorized passes over the points, with and without queues and partial blocks."""

import numpy as np
import pytest
from scipy import special, stats

from bayeszoo.inference.conjugate.normal_inverse_wishart import NormalPrior
from bayeszoo.inference.mixture.parameters import ParameterDraws, Prior
from bayeszoo.inference.mixture.points import Points, score_draws
from bayeszoo.inference.mixture.sweep import SweepState, fill_draws

SHAPES = [(5, 2, 1), (300, 3, 6), (128, 3, 9), (700, 4, 14)]


@pytest.mark.parametrize(("size", "component_count", "feature_count"), SHAPES)
def test_sweep_statistics_match_numpy(size, component_count, feature_count):
    rng = np.random.default_rng(1)
    z = rng.permutation(size) % (component_count + 1) % component_count
    x = rng.normal(size=(size, feature_count)) + 4 * z[:, None]
    normal = NormalPrior(np.full(feature_count, 0.01), 20.0, component_count)
    prior = Prior(np.ones(component_count), normal)
    state = SweepState.create_empty(prior, Points.from_array(x, component_count))
    state.set_allocations(z)
    # The second sweep must not be affected by the first one's workspace.
    fill_draws(state, rng, 2, ParameterDraws.create_empty(prior, 1), np.empty((0, 0), np.int8))
    for k in range(component_count):
        members = x[state.z == k]
        residuals = members - members.mean(axis=0)
        assert state.stats.counts[k] == len(members)
        np.testing.assert_allclose(state.stats.mean[k], members.mean(axis=0), atol=1e-12)
        actual, expected = np.tril(state.stats.scatter[k]), np.tril(residuals.T @ residuals)
        np.testing.assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize(("size", "component_count", "feature_count"), SHAPES)
def test_score_draws_matches_scipy(size, component_count, feature_count):
    rng = np.random.default_rng(1)
    x, mu = (
        rng.normal(size=(size, feature_count)),
        rng.normal(size=(component_count, feature_count)),
    )
    roots = rng.normal(size=(component_count, feature_count, 2 * feature_count))
    weights, covariance = rng.dirichlet(np.ones(component_count)), roots @ roots.mT
    log_densities = [
        stats.multivariate_normal.logpdf(x, *component)
        for component in zip(mu, covariance, strict=True)
    ]
    draws = ParameterDraws(weights[None], mu[None], covariance[None])
    actual = score_draws(Points.from_array(x, component_count), draws, False)[0][0]
    np.testing.assert_allclose(actual, special.logsumexp(log_densities, 0, weights[:, None]))
