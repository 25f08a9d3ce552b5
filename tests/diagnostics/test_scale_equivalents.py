import numpy as np
import pandas as pd
import pytest
from support.contract_cases import CASES

import bayeszoo as bz


def get_draws(model, method="auto", draws=2000):
    posterior = model.fit(method, draws, chains=2, random_seed=1).posterior
    return {name: values.to_numpy() for name, values in posterior.items()}


@pytest.fixture(scope="module")
def mixture():
    x = np.array([-3.1, -2.2, -2.9, -1.7, 2.4, 3.3, 1.9, 2.8])
    return bz.GaussianMixture(x, 2, mean_prior=(0, 3), variance_prior=(6, 1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "power"), [("sigma", 0.5), ("sd", 0.5), ("sigma2", 1), ("var", 1), ("precision", -1)]
)
@pytest.mark.parametrize(("factor", "verdict"), [(1, "pass"), (3, "fail")])
def test_check_converts_a_scale_parameter(mixture, name, power, factor, verdict):
    draws = get_draws(mixture)
    draws[name] = factor * draws.pop("covariance")[..., 0, 0] ** power
    result = bz.check(mixture, draws)
    assert (result.verdict, result.ignored) == (verdict, [])
    assert f"{name} was read as" in str(result)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("columns", "rename", "power"),
    [
        (["sigma.1", "sigma.2"], None, 1),
        (["sigma2[1]", "sigma2[2]"], None, 2),
        (["variance_0", "variance_1"], None, 2),
        (["tau[1]", "tau[2]"], {"tau": "precision"}, -2),
        (["variance[0]", "variance[1]"], {"variance": "sigma"}, 1),
    ],
)
def test_check_converts_indexed_scale_columns(columns, rename, power):
    model = CASES["changepoint-own"][0]()
    model = bz.Changepoint(model.y, 1, mean_prior=(0, 2), variance_prior=(9, 1))
    sigma = get_draws(model)["sigma"][0]
    actual = bz.check(model, pd.DataFrame(sigma**power, columns=columns), rename=rename)
    pd.testing.assert_frame_equal(actual.table, bz.check(model, {"sigma": sigma}).table)


def test_check_fails_a_negative_sd():
    model = bz.NormalVariance.from_summary(30, 4.0)
    sd = np.sqrt(120 / np.random.default_rng(1).chisquare(30, 4000))
    assert [bz.check(model, {"sd": sign * sd}).verdict for sign in (1, -1)] == ["pass", "fail"]


@pytest.mark.slow
def test_check_matches_a_covariance_matrix_only_by_a_name_for_a_variance():
    model = CASES["mixture-own"][0]()
    draws = get_draws(model)
    covariance = draws.pop("covariance")
    verdicts = [bz.check(model, draws | {"Sigma": k * covariance}).verdict for k in (1, 9)]
    assert verdicts == ["pass", "fail"]
    sd = np.sqrt(np.einsum("...ii->...i", covariance))
    for name, values in (("sigma", sd), ("var", sd**2), ("precision", np.linalg.inv(covariance))):
        result = bz.check(model, draws | {name: values})
        assert (result.unseen, result.ignored) == (["covariance"], [name])


@pytest.mark.slow
def test_check_tests_the_off_diagonal_covariances_of_a_mixture():
    model = CASES["mixture-own"][0]()
    covariance = model.fit(draws=2000, random_seed=1).posterior["covariance"].to_numpy()
    assert bz.check(model, {"covariance": covariance}).verdict == "pass"
    assert bz.check(model, {"covariance": covariance * np.eye(2)}).verdict == "fail"
