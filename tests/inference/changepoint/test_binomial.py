import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import bayeszoo as bz

DAYS = pd.date_range("2024-01-01", periods=60)
TRIALS = 20 + 10 * (np.arange(60) % 4)


@pytest.fixture
def y():
    values, _ = bz.Changepoint.simulate(
        60, location=[25], mu=[0.2, 0.7], family="binomial", trials=TRIALS, random_seed=1
    )
    return pd.Series(values, DAYS)


@pytest.mark.parametrize("changes", [None, 2])
def test_one_trial_matches_bernoulli(changes):
    y = np.random.default_rng(1).binomial(1, np.repeat([0.2, 0.8], 300))
    actual = bz.Changepoint(y, changes, "binomial", trials=1).exact()
    expected = bz.Changepoint(y, changes, "bernoulli").exact()
    assert actual.log_evidence == pytest.approx(expected.log_evidence, abs=1e-9)
    np.testing.assert_allclose(actual.change_probability, expected.change_probability, atol=1e-10)


def test_large_trials_match_the_normal_limit():
    z = np.random.default_rng(1).normal(size=60) + np.repeat([0, 1], 30)
    y = np.round(2e10 + 1e5 * z)
    actual = bz.Changepoint(y, 1, "binomial", trials=4 * 10**10).exact()
    expected = bz.Changepoint(y, 1, sigma=1e5, mean_prior=(2e10, 1e10)).exact()
    np.testing.assert_allclose(actual.change_probability, expected.change_probability, rtol=2e-3)


def test_pruned_recursion_matches_a_mixture_of_fixed_numbers(y):
    arguments = {"family": "binomial", "trials": TRIALS, "expected_changes": 1}
    exact = bz.Changepoint(y, **arguments).exact()
    assert exact._solution._components[0][0].earliest_start[len(y)] > 0
    log_weights = stats.binom.logpmf(np.arange(20), len(y) - 1, 1 / len(y))
    log_weights += [bz.Changepoint(y, k, **arguments).exact().log_evidence for k in range(20)]
    assert exact.log_evidence == pytest.approx(special.logsumexp(log_weights), abs=1e-8)


def test_simulate_draws_binomial_counts():
    trials = np.tile([0, 3, 50], 2000)
    y = bz.Changepoint.simulate(
        6000, mu=[0.3], family="binomial", trials=trials, random_seed=1
    ).data
    for count in (0, 3, 50):
        error = 4.5 * np.sqrt(count * 0.21 / 2000)
        assert y[trials == count].mean() == pytest.approx(0.3 * count, abs=error)


def test_describe_and_plot_show_probabilities(y):
    model = bz.Changepoint(y, family="binomial", trials=TRIALS)
    idata = model.fit(random_seed=1)
    assert "y ~ Binomial(trials, mu)\n  mu ~ Beta(0.5, 0.5)" in repr(model)
    assert "at 2024-01-26" in model.describe(idata)
    assert "the level goes from 0." in model.describe(idata)
    np.testing.assert_allclose(model.estimate(idata)["mu"], [0.2, 0.7], atol=0.06)
    np.testing.assert_allclose(model.plot(idata).axes[0].lines[0].get_ydata(), y / TRIALS)


def test_points_without_trials_add_nothing_to_the_likelihood(y):
    trials = pd.Series(TRIALS, DAYS, float)
    y.iloc[[3, 40]], trials.iloc[[3, 40]] = 0, 0
    with_zeros = bz.Changepoint(y, family="binomial", trials=trials)
    y.iloc[[3, 40]], trials.iloc[[3, 40]] = np.nan, [np.nan, 7]
    with_gaps = bz.Changepoint(y, family="binomial", trials=trials)
    assert with_zeros.exact().log_evidence == pytest.approx(with_gaps.exact().log_evidence)
    assert with_zeros.describe(with_zeros.fit(random_seed=1)).startswith("1 change")


def test_load_restores_trials(y, tmp_path):
    model = bz.Changepoint(y, family="binomial", trials=TRIALS)
    bz.save(model, model.fit(draws=50, random_seed=1), tmp_path / "fit.nc")
    restored, idata = bz.load(tmp_path / "fit.nc")
    assert restored.exact().log_evidence == model.exact().log_evidence
    with pytest.raises(bz.InputError, match="other data"):
        bz.Changepoint(y, family="binomial", trials=50).estimate(idata)


def test_fit_warns_when_successes_are_overdispersed():
    rng = np.random.default_rng(1)
    y = rng.binomial(40, rng.beta(20, 20, 400))
    with pytest.warns(bz.ModelWarning, match="overdispersion"):
        bz.Changepoint(y, family="binomial", trials=40).fit(random_seed=1)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "changes"), [("exact", None), ("gibbs", None), ("textbook", 1)])
def test_calibrate_passes(method, changes):
    model = bz.Changepoint(np.zeros(12), changes, "binomial", trials=1 + np.arange(12) % 3)
    result = bz.calibrate(
        model, method, simulations=60, draws=200, tune=50, random_seed=1, progressbar=False
    )
    assert (result.verdict, result.errors) == ("pass", [])


@pytest.mark.parametrize(
    ("y", "arguments", "message"),
    [
        ([1, 2], {}, "family='binomial' requires trials"),
        ([1, 2], {"trials": 3, "family": "poisson"}, "do not apply to family='poisson': trials"),
        ([1, 4], {"trials": 3}, "'4' at position 1: values must be at most trials"),
        ([1, 1.5], {"trials": 3}, "y is '1.5' at position 1: values must be counts"),
        ([1, 2], {"trials": [3, 2.5]}, "trials is '2.5' at position 1: values must be counts"),
        ([1, 2], {"trials": -1}, "trials is '-1'"),
        ([1, 2], {"trials": True}, "trials must be a finite number"),
        ([1, 2], {"trials": [3, np.nan]}, "trials is 'nan' at position 1"),
        ([1, 2], {"trials": [3, 3, 3]}, "trials must be one number or 2 values, got 3"),
        ([1, 2], {"trials": 1e14}, "sum of trials must be at most"),
        ([0, 0], {"trials": 0}, "trials must be positive"),
        (pd.Series([1, 2], DAYS[:2]), {"trials": pd.Series([3, 3], DAYS[1:3])}, "index of y"),
    ],
)
def test_constructor_raises_when_trials_are_invalid(y, arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.Changepoint(y, **{"family": "binomial"} | arguments)
