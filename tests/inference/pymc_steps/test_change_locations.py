import itertools

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats
from support.monte_carlo import assert_matches_exact, assert_mean, assert_probabilities
from support.oracles.changepoint import enumerate_prior

import bayeszoo as bz
from bayeszoo.inference.pymc_steps.change_locations import JointLocations

pytestmark = pytest.mark.slow

SIZE = 14
Y = np.random.default_rng(1).normal(size=SIZE) + np.repeat([0, 1.5, 0], [4, 5, 5])
QUIET = {"chains": 2, "cores": 1, "random_seed": 1, "quiet": True, "progressbar": False}
QUIET |= {"compute_convergence_checks": False}


def assert_distribution(drawn, weights):
    index = {locations: i for i, locations in enumerate(weights)}
    codes = np.array([[index[tuple(row)] for row in chain] for chain in np.asarray(drawn)])
    assert_probabilities(codes, np.array(list(weights.values())) / sum(weights.values()))


def test_joint_locations_match_enumeration_for_student_t():
    mu, observed = np.array([0, 1.5, 0.2]), np.delete(np.arange(SIZE), [3, 8])
    with pm.Model():
        tau = bz.ChangeLocations("tau", changes=2, size=SIZE, min_size=(2, 1, 3))
        pm.StudentT(
            "y", nu=3, mu=pt.as_tensor(mu)[bz.segment_index(tau, observed)], observed=Y[observed]
        )
        idata = pm.sample(3000, tune=0, **QUIET)
    weights = {
        location: stats.t.pdf(
            Y[observed], 3, mu[np.searchsorted(location, observed, "right")]
        ).prod()
        for location in enumerate_prior(SIZE, 2, (2, 1, 3))
    }
    assert_distribution(idata.posterior["tau"], weights)


def test_joint_locations_handle_zero_likelihoods_and_two_columns():
    upper, y = (
        np.array([1.0, 2.0]),
        np.column_stack([np.linspace(0.1, 1.6, SIZE), np.full(SIZE, 0.5)]),
    )
    with pm.Model():
        tau = bz.ChangeLocations("tau", changes=1, size=SIZE)
        pm.Uniform("y", 0, pt.as_tensor(upper)[bz.segment_index(tau, SIZE)][:, None], observed=y)
        idata = pm.sample(2000, tune=0, **QUIET)
    assert_distribution(
        idata.posterior["tau"],
        {(location,): 4.0**location * (y[location - 1, 0] < 1) for location in range(1, SIZE)},
    )


def test_joint_locations_combine_with_nuts_in_a_regression():
    x = np.cos(np.arange(SIZE))
    with pm.Model():
        tau = bz.ChangeLocations("tau", changes=1, size=SIZE)
        slope = pm.Normal("slope", 0, 1, shape=2)
        pm.Normal("y", slope[bz.segment_index(tau, SIZE)] * x, 1, observed=Y)
        idata = pm.sample(2000, tune=300, **QUIET)
    assert "tree_depth" in idata.sample_stats

    def compute_evidence(location):
        design = np.column_stack(
            [x * (np.arange(SIZE) < location), x * (np.arange(SIZE) >= location)]
        )
        return stats.multivariate_normal.pdf(Y, cov=np.eye(SIZE) + design @ design.T)

    assert_distribution(
        idata.posterior["tau"],
        {(location,): compute_evidence(location) for location in range(1, SIZE)},
    )


def test_change_locations_draws_and_logp_match_enumeration():
    tau = bz.ChangeLocations.dist(changes=2, size=8, min_size=(2, 1, 2))
    prior = enumerate_prior(8, 2, (2, 1, 2))
    assert_distribution([pm.draw(tau, 3000, random_seed=1)], prior)
    logp = pm.compile([value := pt.lvector()], pm.logp(tau, value))
    for location in itertools.product(range(-1, 10), repeat=2):
        assert np.exp(logp(location)) == pytest.approx(prior.get(location, 0))


def declare_autoregression(tau, level):
    residual = Y - level
    pm.Normal("y", level + 0.5 * pt.concatenate([[0], residual[:-1]]), observed=Y)


@pytest.mark.parametrize(
    ("declare", "reason"),
    [
        (lambda tau, level: pm.Potential("late", 0.1 * tau.sum()), "'late' uses it other than"),
        (
            lambda tau, level: pm.Normal("y", level * (np.arange(SIZE) - tau), observed=Y),
            "other than",
        ),
        (lambda tau, level: pm.Normal("y", level.sum(), observed=1.0), "not one row for each"),
        (declare_autoregression, "depends on the segments of other points"),
    ],
)
def test_joint_locations_raises_when_its_conditional_would_be_wrong(declare, reason):
    with pm.Model():
        tau = bz.ChangeLocations("tau", changes=1, size=SIZE)
        declare(tau, pm.Normal("mu", shape=2)[bz.segment_index(tau, SIZE)])
        with pytest.raises(bz.InputError, match=reason):
            pm.sample(10, tune=10, **QUIET)


def test_joint_locations_match_the_exact_posterior_of_changepoint():
    model = bz.Changepoint(Y, 2, sigma=1, mean_prior=(0, 1))
    with model.to_pymc() as declared:
        steps = [JointLocations([declared["location"]]), pm.NUTS([declared["mu"]])]
        idata = pm.sample(3000, tune=300, step=steps, **QUIET)
    assert_matches_exact(idata.posterior, model.exact())


def test_sample_respects_a_term_added_to_changepoint():
    with bz.Changepoint(Y, 1, sigma=1, mean_prior=(0, 1)).to_pymc() as declared:
        pm.Normal("gauge", declared["mu"][0], 0.01, observed=3.0)
        idata = pm.sample(600, tune=300, **QUIET)
    assert_mean(idata.posterior["mu"][..., 0], 3 / 1.0001 + (Y[0] - 3) * 1e-4, 0.01)
