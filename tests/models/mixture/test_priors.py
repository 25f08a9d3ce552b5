import numpy as np
import pytest
from support.mixture_data import FIT_OPTIONS, simulate_points

import bayeszoo as bz


def test_default_prior_does_not_inflate_variance_of_narrow_cluster():
    x, _ = simulate_points([[0], [1000]], covariance=[[[1e-4]], [[100]]])
    model = bz.GaussianMixture(x, 2)
    actual = model.estimate(model.fit(random_seed=1))["covariance"].to_numpy().ravel()
    np.testing.assert_allclose(actual, [x[x < 500].var(), x[x > 500].var()], rtol=0.15)


def test_default_prior_makes_membership_invariant_to_units():
    x, _ = simulate_points([(0, 0), (2.5, 2)], 100)
    original, scaled = (bz.GaussianMixture(v, 2) for v in (x, x * [1e-9, 1e9] + [0, 1e12]))
    np.testing.assert_allclose(
        *(m.membership(m.fit(**FIT_OPTIONS)) for m in (original, scaled)), atol=1e-6
    )


def test_constructor_warns_when_mean_prior_is_far_from_data():
    with pytest.warns(bz.ModelWarning, match="far from data"):
        bz.GaussianMixture(
            simulate_points([(0, 0), (6, 6)], 40).data + 500, 2, sigma=1, mean_prior=(0, 1)
        )
