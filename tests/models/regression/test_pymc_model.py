import numpy as np
import pymc as pm
import pytest
from scipy import integrate, optimize
from support.contract_cases import CASES, get_truth
from support.monte_carlo import assert_matches_exact, assert_mean
from support.oracles import elastic_net as oracle
from support.regression_cases import simulate_data

import bayeszoo as bz
from bayeszoo.inference.pymc_steps.kernel_step import create_kernel_step


@pytest.mark.slow
@pytest.mark.parametrize("sigma", [0.3, 4])
def test_mode_given_sigma_equals_the_estimate(sigma):
    model = bz.ElasticNet(*simulate_data(25, 5), 0.25)
    logp, result = model.to_pymc().compile_logp(), model.solve()

    def compute_loss(parts):
        point = {
            "beta": parts[:5] - parts[5:10],
            "intercept": parts[10],
            "sigma_log__": np.log(sigma),
        }
        return -(sigma**2) * logp(point)

    optimum = optimize.minimize(compute_loss, np.full(11, 0.1), method="Powell", tol=1e-12).x
    assert (
        compute_loss(np.r_[result, np.zeros(5), result.intercept]) <= compute_loss(optimum) + 1e-9
    )
    np.testing.assert_allclose(optimum[:5] - optimum[5:10], result, atol=1e-3)
    assert (result == 0).any()


@pytest.mark.slow
def test_prior_is_normalized_for_any_sigma():
    pymc_model = bz.ElasticNet([1, 2, 4, 3], [1, 3, 2, 5], 0.4).to_pymc()
    logp = pymc_model.compile_logp([pymc_model["beta"]])
    for sigma in (0.05, 1, 30):
        point = {"intercept": 0, "sigma_log__": np.log(sigma)}
        half_mass = integrate.quad(
            lambda b, point=point: np.exp(logp(point | {"beta": np.array([b])})),
            0,
            40 * sigma,
            points=[sigma**2],
        )[0]
        assert half_mass == pytest.approx(0.5)


@pytest.mark.slow
def test_nuts_on_extended_model_matches_exact_posterior():
    with CASES["elastic-net"][0]().to_pymc():
        pm.Normal("other")
        idata = pm.sample(2500, chains=2, cores=1, random_seed=1, quiet=True)
    assert "diverging" in idata.sample_stats
    assert_matches_exact(idata.posterior, get_truth("elastic-net"))


@pytest.mark.slow
def test_step_is_reproducible_and_unavailable_after_set_data():
    x, y = simulate_data(30, 2)
    options = {"tune": 30, "chains": 2, "random_seed": 1, "quiet": True}
    options["compute_convergence_checks"] = False
    with bz.ElasticNet(x, y, 0.01).to_pymc() as pymc_model:
        step = create_kernel_step(pymc_model)
        fits = [pm.sample(120, step=step, cores=cores, **options) for cores in (1, 1, 2)]
        for fit in fits[1:]:
            np.testing.assert_array_equal(fit.posterior["beta"], fits[0].posterior["beta"])
        assert create_kernel_step(pymc_model) is not None
        pm.set_data({"x": -x})
        assert create_kernel_step(pymc_model) is None


@pytest.mark.slow
def test_density_and_posterior_match_with_unknown_penalty():
    model = bz.ElasticNet(*simulate_data(15, 3))
    gibbs_posterior = model.fit(draws=20_000, random_seed=1).posterior.to_dataset()
    draw = {name: values.to_numpy()[0, 0] for name, values in gibbs_posterior.items()}
    logp = pm.model.transform.conditioning.remove_value_transforms(model.to_pymc()).compile_logp()
    assert logp(draw) == pytest.approx(oracle.compute_log_density(model, draw))
    with model.to_pymc():
        pm.Normal("other")
        nuts_idata = pm.sample(
            2000, chains=2, cores=1, random_seed=1, quiet=True, target_accept=0.95
        )
    for name in ("sigma", "penalty"):
        assert_mean(
            np.log(nuts_idata.posterior[name]),
            float(np.log(gibbs_posterior[name]).mean()),
            what=name,
        )
