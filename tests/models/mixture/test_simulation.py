import numpy as np
import pytest
from support.monte_carlo import assert_mean

import bayeszoo as bz


@pytest.mark.slow
def test_simulate_matches_prior_moments():
    arguments = {"mean_prior": (3, 2), "variance_prior": (9, 0.5), "concentration": 2}
    runs = [
        bz.GaussianMixture.simulate(1, 2, random_seed=seed, **arguments) for seed in range(1500)
    ]
    variance = 9 * 0.5 / (9 - 3)
    assert_mean([[run.truth["covariance"][0, 1, 1] for run in runs]], variance)
    assert_mean([[(run.data[0, 0] - 3) ** 2 for run in runs]], variance * (1 + 4 / 0.5))
    assert_mean([[run.truth["weights"][0] ** 2 for run in runs]], 0.3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sigma": 1, "features": "two"}, "features must be"),
        ({"sigma": 1, "features": 3}, "mu's rows have 2"),
        ({"sigma": 1, "mean_prior": (0, -1)}, "mean_prior's sd"),
        ({"sigma": 1, "weights": [0.5, 0.5], "concentration": 0}, "concentration"),
        ({"covariance": np.eye(2), "sigma": "same"}, "sigma must be"),
        ({"covariance": [np.eye(2)] * 2, "sigma": "shared"}, "2 x 2 matrix, got"),
        ({"covariance": [[1, 0.9], [0, 1]]}, "symmetric"),
        ({"covariance": [[1, 2], [2, 1]]}, "positive definite"),
        ({"variance_prior": (1.0001, 1)}, "Raise variance_prior's nu"),
    ],
)
def test_simulate_raises_when_any_argument_is_invalid(arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.GaussianMixture.simulate(5, mu=[(0, 0), (5, 5)], random_seed=1, **arguments)


@pytest.mark.parametrize(
    ("arguments", "variances"),
    [
        ({"variance_prior": (1e9, [1, 4])}, [1, 4]),
        ({"sigma": 2, "mean_prior": "flat"}, [4, 4]),
        ({"sigma": 1e40}, [1e80, 1e80]),
    ],
)
def test_simulate_needs_no_proper_mean_prior_when_mu_is_specified(arguments, variances):
    x, _ = bz.GaussianMixture.simulate(2000, mu=[(0, 0)], random_seed=1, **arguments)
    for squares in (x**2 / variances).T:
        assert_mean([squares], 1, 2**0.5)
