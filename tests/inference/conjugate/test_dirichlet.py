import numpy as np
from scipy import special, stats

from bayeszoo.inference.conjugate import dirichlet

PRIOR, COUNTS = np.array([0.3, 1, 4]), np.array([[0, 2, 5], [7, 0, 0]])


def test_log_marginal_likelihood_matches_scipy_without_the_multinomial_coefficient():
    log_coefficient = special.gammaln(8) - special.gammaln(COUNTS + 1).sum(axis=1)
    expected = stats.dirichlet_multinomial.logpmf(COUNTS, PRIOR, 7) - log_coefficient
    for counts, value in [(COUNTS, expected), (COUNTS[0], expected[0])]:
        np.testing.assert_allclose(dirichlet.compute_log_marginal_likelihood(PRIOR, counts), value)


def test_posterior_moments_match_scipy():
    mean, variance = dirichlet.compute_posterior_moments(PRIOR, COUNTS)
    np.testing.assert_allclose(mean, [stats.dirichlet.mean(PRIOR + row) for row in COUNTS])
    np.testing.assert_allclose(variance, [stats.dirichlet.var(PRIOR + row) for row in COUNTS])
