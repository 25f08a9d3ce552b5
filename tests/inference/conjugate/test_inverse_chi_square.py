import numpy as np
import pytest
from scipy import stats

from bayeszoo.inference.conjugate.inverse_chi_square import InverseChiSquare


def test_log_marginal_likelihood_is_the_multivariate_t_density():
    residuals = np.array([1.0, -2, 0.5])
    expected = stats.multivariate_t.logpdf(residuals, shape=1.5 * np.eye(3), df=4)
    actual = InverseChiSquare(4, 1.5).compute_log_marginal_likelihood(3, np.mean(residuals**2))
    assert actual == pytest.approx(expected)


def test_posterior_of_the_improper_prior_has_the_sufficient_statistics_as_parameters():
    assert InverseChiSquare(0, 0).compute_posterior(7, 2.5) == InverseChiSquare(7, 2.5)
