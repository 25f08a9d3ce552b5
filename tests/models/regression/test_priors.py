import numpy as np
import pytest

import bayeszoo as bz


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "sigma"), [((80, 20), 1), ((80, 20), 0.01), ((60, 200), 0.5)])
@pytest.mark.filterwarnings("ignore:The posterior puts")
def test_default_prior_recovers_sigma(shape, sigma):
    """With the penalty fixed at its cross-validated value, sigma=0.01 is estimated as 0.06."""
    beta, estimates = [2, -1, 0.5] + [0] * (shape[1] - 3), []
    for seed in range(8):
        x, y = bz.ElasticNet.simulate(shape[0], beta=beta, sigma=sigma, random_seed=seed).data
        estimates.append(float(bz.ElasticNet(x, y).fit(random_seed=1).posterior["sigma"].mean()))
    assert (
        abs(np.mean(np.log(estimates)) - np.log(sigma))
        < 4 * np.std(np.log(estimates), ddof=1) / 8**0.5
    )
