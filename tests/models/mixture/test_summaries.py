import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.mixture_data import FIT_OPTIONS, simulate_points
from support.monte_carlo import assert_mean

import bayeszoo as bz


def test_membership_and_log_likelihood_match_scipy():
    x = pd.DataFrame(simulate_points([(0, 0), (2, 3)], 300).data, columns=["a", "b"])
    model = bz.GaussianMixture(x, 2)
    idata = model.log_likelihood(model.fit(draws=3, chains=1, **FIT_OPTIONS))
    draws = zip(
        *(idata.posterior[n][0].to_numpy() for n in ("weights", "mu", "covariance")), strict=True
    )
    densities = np.array(
        [
            [w * stats.multivariate_normal.pdf(x, m, c) for w, m, c in zip(*d, strict=True)]
            for d in draws
        ]
    )
    np.testing.assert_allclose(idata.log_likelihood["x"][0], np.log(densities.sum(axis=1)))
    expected = (densities / densities.sum(axis=1, keepdims=True)).mean(axis=0).T
    np.testing.assert_allclose(model.membership(idata), expected, atol=1e-12)
    np.testing.assert_allclose(model.membership(idata, x[["b", "a"]][5:9]), expected[5:9])
    for point in (x.iloc[7].tolist(), x.iloc[7, ::-1].to_dict(), x.iloc[7, ::-1].to_xarray()):
        np.testing.assert_allclose(model.membership(idata, point), expected[7:8])


@pytest.mark.slow
def test_z_frequencies_match_membership_across_blocks():
    model = bz.GaussianMixture(simulate_points([[0], [1.5], [3]], 300).data, 3, sigma=1)
    idata = model.fit(draws=2000, **FIT_OPTIONS)
    membership, z = model.membership(idata).to_numpy(), idata.posterior["z"].to_numpy()
    for point in (0, 127, 128, 255, 256, 299):
        k = membership[point].argsort()[-2]
        assert_mean(z[..., point] == k, membership[point, k], np.sqrt(membership[point, k]))
