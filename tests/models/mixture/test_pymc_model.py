import numpy as np
import pymc as pm
import pytest
from support.contract_cases import CASES
from support.mixture_data import SAMPLE_OPTIONS
from support.monte_carlo import assert_matches_exact, assert_mean

import bayeszoo as bz

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("case", ["mixture-known", "mixture-own", "mixture-shared"])
def test_marginalized_model_matches_log_likelihood_and_predict(case):
    model = CASES[case][0]()
    idata = model.fit(draws=500, random_seed=1)
    pymc_idata = idata.copy()
    model.predict(model.log_likelihood(idata), random_seed=1)
    with model.to_pymc(marginalize=True) as pymc_model:
        pm.compute_log_likelihood(pymc_idata, progressbar=False)
        predicted = pm.sample_posterior_predictive(pymc_idata, random_seed=2, progressbar=False)
    assert not pymc_model.discrete_value_vars
    np.testing.assert_allclose(idata.log_likelihood["x"], pymc_idata.log_likelihood["x"])
    actual, expected = (
        fit.posterior_predictive["x"][:, :, 0].to_numpy() for fit in (idata, predicted)
    )
    for moment in (lambda x: x[..., 0], lambda x: x[..., 1] ** 2, lambda x: x.prod(axis=-1)):
        assert_mean(moment(actual) - moment(expected), 0)


def test_nuts_on_marginalized_model_matches_exact():
    model = CASES["mixture-own"][0]()
    with model.to_pymc(marginalize=True):
        idata = pm.sample(1500, tune=500, nuts_sampler="pymc", target_accept=0.9, **SAMPLE_OPTIONS)
    invariants, exact = model.comparable(idata.posterior.to_dataset()), model.exact()
    for name, draws in invariants[["sorted_weights", "density"]].items():
        for index in range(draws.shape[2]):
            assert_mean(
                draws[..., index], float(exact.mean[name][index]), float(exact.sd[name][index])
            )


def test_covariance_prior_draws_match_inverse_wishart_mean():
    covariance = CASES["mixture-own"][0]().to_pymc()["covariance"]
    draws = pm.draw(covariance, 4000, random_seed=1)[None, :, 1]
    for i, j in np.ndindex(2, 2):
        assert_mean(draws[..., i, j], 9 * np.diag([0.5, 50])[i, j] / (9 - 3))


def test_extended_model_matches_exact():
    model = CASES["mixture-known"][0]()
    with model.to_pymc():
        pm.Normal("unrelated")
        idata = pm.sample(3000, tune=500, **SAMPLE_OPTIONS)
    assert "allocations_moved" in idata.sample_stats
    assert_matches_exact(model.comparable(idata.posterior.to_dataset()), model.exact())


def test_nuts_starts_in_main_mode(real_data):
    model = bz.GaussianMixture(bz.data.read_measurements(real_data / "mixture/galaxies.csv"), 3)
    idata = pm.sample(200, tune=400, model=model.to_pymc(marginalize=True), **SAMPLE_OPTIONS)
    assert np.bincount(model.estimate(idata)["z"]).tolist() == [7, 72, 3]


def test_initvals_raise_when_they_empty_a_component_under_flat_prior():
    model = bz.GaussianMixture([0.0, 1, 5, 6], 2, sigma=1, mean_prior="flat").to_pymc()
    with pytest.raises(bz.InputError, match="leave a component without points"):
        pm.sample(5, tune=0, initvals={"mu": [[3.0], [300.0]]}, model=model, **SAMPLE_OPTIONS)
