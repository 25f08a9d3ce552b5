import numpy as np
import pymc as pm
import pytest
from scipy import stats
from support.contract_cases import CASES
from support.monte_carlo import assert_matches_exact, assert_mean, assert_probabilities
from support.oracles import censored as oracle

import bayeszoo as bz

ELECTION = [[41, ">=11", ">=11", 13], [38, 32, ">=11", ">=11"]]
SAMPLE_OPTIONS = {
    "chains": 2,
    "cores": 1,
    "quiet": True,
    "random_seed": 1,
    "compute_convergence_checks": False,
}


@pytest.mark.slow
def test_censored_counts_accepts_one_p_per_row():
    rows, alpha = [["<5", 7, "1-9", "*"], [3, "<5", "<5", 2]], np.array([1, 2, 3, 2.0])
    with pm.Model():
        bz.CensoredCounts("hidden", pm.Dirichlet("p", alpha, shape=(2, 4)), rows, [15, 9])
        posterior = pm.sample(2500, tune=400, **SAMPLE_OPTIONS).posterior
    expected = [
        oracle.compute_posterior([row], total, alpha)
        for row, total in zip(rows, [15, 9], strict=True)
    ]
    for row, category in np.ndindex(2, 4):
        assert_mean(posterior["p"][..., row, category], expected[row][1][category])
    for cell, mean in enumerate([*expected[0][2], *expected[1][2]]):
        assert_mean(posterior["hidden"][..., cell], mean)


@pytest.mark.slow
def test_row_metropolis_includes_terms_that_depend_on_hidden_counts():
    with pm.Model():
        hidden = bz.CensoredCounts("hidden", [0.2, 0.5, 0.3], [["*", "*", 2], [1, "<4", "*"]], 10)
        pm.Normal("audit", hidden[0] + hidden[2], 1, observed=8.5)
        drawn = pm.sample(6000, tune=100, **SAMPLE_OPTIONS).posterior["hidden"].to_numpy()
    first, second = np.ogrid[:9, :4]
    joint = stats.binom.pmf(first, 8, 2 / 7) * stats.binom.pmf(second, 9, 5 / 8)
    joint *= stats.norm.pdf(8.5, first + second)
    assert_probabilities(drawn[..., 0], joint.sum(axis=1) / joint.sum())
    assert_probabilities(drawn[..., 2], joint.sum(axis=0) / joint.sum())
    assert (drawn[..., :2].sum(axis=2) == 8).all()


@pytest.mark.slow
def test_extended_zoo_model_matches_exact():
    model = CASES["censored-wards"][0]()
    with model.to_pymc():
        pm.Normal("unrelated")
        idata = pm.sample(2500, tune=400, **SAMPLE_OPTIONS)
        prior = pm.sample_prior_predictive(20, random_seed=1)
    assert (idata.sample_stats["rows_accepted"] == 1).all()
    assert_matches_exact(idata.posterior, model.exact())
    assert (prior.prior_predictive["counts"].sum("category") == [15, 9, 7]).all()


@pytest.mark.slow
def test_row_metropolis_raises_on_a_column_total():
    with pm.Model(), pytest.raises(bz.InputError, match="column total"):  # noqa: PT012
        hidden = bz.CensoredCounts("hidden", [0.25] * 4, ELECTION, 100)
        pm.Potential("total", pm.math.switch(pm.math.eq(hidden[1] + hidden[2], 34), 0, -np.inf))
        pm.sample(20, tune=0, initvals={"hidden": [27, 19, 15, 15]}, **SAMPLE_OPTIONS)


@pytest.mark.slow
def test_censored_counts_raises_when_p_has_the_wrong_shape():
    with pm.Model(), pytest.raises(bz.InputError, match=r"shape \(4,\) or \(2, 4\)"):
        bz.CensoredCounts("hidden", pm.Dirichlet("p", np.ones(3)), ELECTION, 100)
