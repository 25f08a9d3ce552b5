import numpy as np
import pytest
from scipy import stats

from bayeszoo.inference.conjugate import normal_inverse_wishart as niw

Z = np.array([[0, 1, 1, 0, 1], [0, 0, 0, 0, 0]])  # group 2 is always empty


@pytest.fixture
def x():
    return np.random.default_rng(1).normal(3, 2, (5, 2))


def test_compute_statistics_matches_numpy(x):
    counts, mean, scatter = niw.compute_statistics(x, Z[0], 3)
    assert counts.tolist() == [2, 3, 0]
    np.testing.assert_allclose(mean[1], x[Z[0] == 1].mean(axis=0))
    np.testing.assert_allclose(scatter[1], 2 * np.cov(x[Z[0] == 1].T))
    assert not scatter[2].any()


@pytest.mark.parametrize("k", range(3))
def test_add_point_matches_recomputation(x, k):
    actual = niw.add_point(niw.compute_statistics(x[:4], Z[:, :4], 3), k, x[4])
    expected = niw.compute_statistics(x, np.c_[Z[:, :4], [k, k]], 3)
    for actual_array, expected_array in zip(actual, expected, strict=True):
        np.testing.assert_allclose(actual_array, expected_array, atol=1e-12)


@pytest.mark.parametrize("covariance_count", [1, 3])
def test_marginal_likelihood_of_one_point_is_multivariate_t(x, covariance_count):
    prior = niw.NormalPrior(np.full(2, 0.5), 6.0, covariance_count)
    batch = niw.compute_statistics(x[:1], np.array([[1]]), 3)
    expected = stats.multivariate_t.logpdf(x[0], shape=6 / 5 * (1 + 1 / 0.5) * np.eye(2), df=5)
    assert niw.compute_log_marginal_likelihood(prior, batch) == pytest.approx(expected)
