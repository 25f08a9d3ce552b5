import numpy as np
import pytest
from support.mixture_data import FIT_OPTIONS, compute_accuracy, simulate_points

import bayeszoo as bz

ROTATION = np.array([[1, 1], [-1, 1]]) / 2**0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        {"mu": [(8 * i, 8 * j) for i in range(4) for j in range(4)], "size": 800},
        {
            "mu": [(0, 0), (0, 3), (0, 6)] @ ROTATION,
            "covariance": ROTATION.T @ np.diag([100, 0.2]) @ ROTATION,
        },
        {"mu": [(0, 0), (0, 0)], "covariance": [np.eye(2) / 100, np.eye(2) * 100]},
        {"mu": np.outer([0, 7, 14], np.eye(10)[4]), "size": 600},
        {"mu": [(0, 0), (7, 0), (0, 20)], "weights": [0.6, 0.397, 0.003], "size": 3000},
    ],
    ids=["grid", "elongated and rotated", "nested", "nine columns of noise", "a rare cluster"],
)
def test_search_finds_main_mode_in_every_chain(arguments):
    x, truth = simulate_points(**arguments)
    idata = bz.GaussianMixture(x, len(truth["mu"])).fit(draws=20, tune=50, chains=6, **FIT_OPTIONS)
    for z in idata.posterior["z"].to_numpy()[:, -1]:
        assert compute_accuracy(z, truth["z"]) > 0.98
        assert len(np.unique(z)) == len(truth["mu"])
