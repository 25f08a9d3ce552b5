import pytest
from support.decomposition_cases import simulate_points

import bayeszoo as bz


@pytest.mark.slow
def test_kernel_passes_simulation_based_calibration():
    model = bz.PPCA(simulate_points(6, 8), 2, variance_prior=(5, 1), loading_prior=(4, 1))
    assert bz.calibrate(model, simulations=150, draws=200, tune=50, random_seed=1).verdict == "pass"
