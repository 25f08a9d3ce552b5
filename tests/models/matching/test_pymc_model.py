import pymc as pm
import pytest
from support.monte_carlo import assert_matches_exact

import bayeszoo as bz


@pytest.mark.slow
def test_list_metropolis_on_extended_model_matches_exact_posterior():
    model = bz.Matchmaking(*bz.Matchmaking.simulate((3, 4), random_seed=1).data)
    with model.to_pymc():
        pm.Normal("unrelated")
        idata = pm.sample(
            6000,
            tune=100,
            chains=2,
            cores=1,
            random_seed=1,
            quiet=True,
            compute_convergence_checks=False,
        )
    assert_matches_exact(idata.posterior, model.exact())
