import arviz as az
import numpy as np
import pymc as pm
import pytest
from support.contract_cases import CASES, get_truth
from support.decomposition_cases import simulate_points
from support.monte_carlo import assert_matches_exact

import bayeszoo as bz


@pytest.mark.slow
def test_pm_sample_converges_on_identified_loadings():
    model = bz.PPCA(simulate_points(200, 6), 2)
    with model.to_pymc():
        idata = pm.sample(500, tune=100, chains=2, cores=1, random_seed=1, quiet=True)
    table = az.summary(idata, "loadings", round_to="none")
    assert table["r_hat"].max() < 1.02
    assert (np.abs(table["mean"] - model.mle().loadings.ravel()) < table["sd"]).all()


@pytest.mark.slow
def test_nuts_on_extended_model_matches_reference():
    with CASES["ppca-tall"][0]().to_pymc():
        pm.Normal("other")
        idata = pm.sample(2500, chains=2, cores=1, random_seed=1, quiet=True, target_accept=0.9)
    assert "diverging" in idata.sample_stats
    assert_matches_exact(idata.posterior, get_truth("ppca-tall"))
