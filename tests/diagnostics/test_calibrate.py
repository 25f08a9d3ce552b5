import functools

import numpy as np
import pytest
from support.contract_cases import CASES

import bayeszoo as bz

UNSUITABLE = ["changepoint-own", "mixture-flat", "variance-improper"]
WITHOUT_DATA = [case for case in CASES if case.startswith("strengths")]
SETTINGS = {"random_seed": 1, "progressbar": False}


@pytest.fixture
def model():
    return bz.NormalVariance(np.ones(10), variance_prior=(6, 2))


def sample_conjugate(model, draws, rng, weight=1.0, factor=1.0):
    nu, total = 6 + weight * model.n, 12 + weight * model.n * model.mean_square
    return {"variance": factor * total / rng.chisquare(nu, draws)}


def create_sampler(names):
    def sample(model, draws, rng):
        options = {"progressbar": False, "compute_convergence_checks": False}
        posterior = model.fit(draws=draws, tune=50, chains=1, random_seed=rng, **options).posterior
        return {name: posterior[name][0].to_numpy() for name in names}

    return sample


@pytest.mark.slow
@pytest.mark.parametrize("case", [case for case in CASES if case not in UNSUITABLE + WITHOUT_DATA])
def test_calibrate_passes_the_sampler_of_each_model(case):
    model = CASES[case][0]()
    method = "gibbs" if "gibbs" in model.methods else "exact"
    result = bz.calibrate(model, method, simulations=60, draws=200, tune=50, **SETTINGS)
    assert (result.verdict, result.errors) == ("pass", [])
    assert "log likelihood" in result.table.index


@pytest.mark.parametrize(
    "build_model",
    [
        *(CASES[case][0] for case in UNSUITABLE),
        lambda: bz.Changepoint(np.arange(9.0)),
        lambda: bz.Changepoint(np.arange(9), family="poisson"),
        lambda: bz.GaussianMixture(np.arange(9.0), 2, sigma=1),
        lambda: bz.GaussianMixture(np.arange(9.0), 2, mean_prior=(0, 9)),
    ],
)
def test_calibrate_raises_for_an_improper_or_data_scaled_prior(build_model):
    model = build_model()
    with pytest.raises(bz.InputError, match="proper and does not depend on the data"):
        bz.calibrate(model)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mistake", "expected"),
    [
        ({}, "PASS"),
        ({"factor": 1.3}, "variance: the draws are too high"),
        ({"weight": 4}, "too narrow"),
    ],
)
def test_calibrate_describes_and_plots_the_error_of_a_function(model, mistake, expected):
    result = bz.calibrate(
        model, functools.partial(sample_conjugate, **mistake), draws=50, tune=0, **SETTINGS
    )
    assert expected in str(result)
    result.plot().canvas.draw()


@pytest.mark.slow
@pytest.mark.parametrize("from_summary", [False, True])
def test_calibrate_fails_a_sampler_of_the_prior_only_through_the_data(model, from_summary):
    if from_summary:
        model = bz.NormalVariance.from_summary(10, 1, variance_prior=(6, 2))
    sampler = functools.partial(sample_conjugate, weight=0)
    result = bz.calibrate(model, sampler, draws=50, tune=0, **SETTINGS)
    assert result.verdict == "fail"
    assert not result.table.loc["variance", "failed"]


@pytest.mark.slow
def test_calibrate_breaks_ties_of_a_discrete_entry_at_random():
    def sample_one_cell(model, draws, rng):
        posterior = model.fit(draws=draws, chains=1, random_seed=rng).posterior
        return {"hidden[1]": posterior["hidden"][0, :, 1]}

    model = CASES["censored-wards"][0]()
    result = bz.calibrate(model, sample_one_cell, simulations=80, draws=40, tune=0, **SETTINGS)
    assert result.verdict == "pass"
    assert result.ranks["hidden[1]"].is_unique


@pytest.mark.slow
def test_calibrate_and_compare_ignore_nan_in_tuning_draws(model):
    def sample_with_nan(model, draws, rng):
        chain = sample_conjugate(model, draws, rng)
        chain["variance"][:10] = np.nan
        return chain

    assert bz.calibrate(model, sample_with_nan, draws=50, tune=10, **SETTINGS).verdict == "pass"
    table = bz.compare(model, sample_with_nan, tune=10, random_seed=1)
    assert table["verdict"].tolist() == ["pass"]


def test_calibrate_is_inconclusive_with_few_simulations(model):
    assert bz.calibrate(model, simulations=10, **SETTINGS).verdict == "inconclusive"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "names", "headline"),
    [
        ("variance-proper", ["variance"], "PASS:"),
        ("changepoint-known", ["location", "mu"], "PASS:"),
        ("mixture-known", ["weights", "mu"], "PASS for mu, weights only:"),
        ("censored-wards", ["p"], "PASS for p only:"),
        ("elastic-net", ["beta", "intercept", "sigma"], "PASS:"),
        ("matchmaking", ["favourite_x", "favourite_y"], "PASS:"),
    ],
)
def test_calibrate_ranks_the_log_likelihood_of_a_function(case, names, headline):
    settings = {"simulations": 50, "draws": 60, "tune": 0, "random_seed": 1, "progressbar": False}
    result = bz.calibrate(CASES[case][0](), create_sampler(names), **settings)
    assert "log likelihood" in result.ranks
    assert str(result).startswith(headline)


@pytest.mark.slow
def test_calibrate_names_the_variables_of_a_function_that_omits_the_segments_group():
    model, sampler = CASES["changepoint-any-number"][0](), create_sampler(["changes", "level"])
    result = bz.calibrate(model, sampler, simulations=50, draws=60, tune=0, **SETTINGS)
    assert str(result).startswith("PASS for changes, level only:")


@pytest.mark.slow
def test_calibrate_states_why_it_did_not_rank_the_log_likelihood():
    model = CASES["changepoint-known"][0]()
    result = bz.calibrate(model, create_sampler(["mu"]), simulations=3, draws=20, random_seed=1)
    assert "distance from the posterior mean" in result.ranks
    assert "instead of the log likelihood" in str(result)
    assert "'location'" in str(result)
