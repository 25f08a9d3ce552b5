import numpy as np
import pytest
from scipy import integrate
from support.monte_carlo import assert_mean
from support.oracles import elastic_net as oracle

import bayeszoo as bz


@pytest.mark.parametrize("penalty", [1e-3, 1, 1e9])
def test_draw_coefficients_matches_mean_absolute_value(penalty):
    beta = bz.ElasticNet.simulate(1, 20_000, penalty=penalty, random_seed=1).truth["beta"]
    width = min(1 / penalty, penalty**-0.5)
    first_moment = integrate.quad(
        lambda t: t * np.exp(-penalty * (t * width + (t * width) ** 2)), 0, np.inf
    )[0]
    assert_mean(
        np.abs(beta)[None],
        2 * first_moment * width**2 / np.exp(oracle.compute_log_normalizer(penalty)),
    )
