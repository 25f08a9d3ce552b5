import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from support.monte_carlo import assert_mean
from support.oracles.changepoint import enumerate_posterior

import bayeszoo as bz
from bayeszoo.inference.changepoint import mode
from bayeszoo.inference.numerics.jit import jit_entry_point

pytestmark = pytest.mark.filterwarnings("ignore::bayeszoo.ModelWarning")

NORMAL = {"mean_prior": (0.5, 2.0), "variance_prior": (3.0, 0.7)}
FAMILIES = {
    "known": {"sigma": 0.8, "mean_prior": (0.5, 2.0)},
    "own": NORMAL,
    "shared": {"sigma": "shared", **NORMAL},
    "poisson": {"family": "poisson", "mean_prior": (2.0, 3.0)},
    "bernoulli": {"family": "bernoulli", "mean_prior": (0.4, 0.3)},
}
COUNTS = st.integers(0, 6) | st.integers(200, 400)
VALUES = {"poisson": COUNTS, "bernoulli": st.integers(0, 1), "binomial": COUNTS}


@st.composite
def draw_problem(draw, family):
    y = draw(st.lists(VALUES.get(family, st.floats(-6, 6)), min_size=2, max_size=7))
    for position in draw(st.lists(st.integers(0, len(y)), max_size=1)):
        y.insert(position, np.nan)
    changes = draw(st.none() | st.integers(0, (len(y) - 2) // 2))
    if changes is None:
        return y, changes, {"min_size": draw(st.integers(1, 2)), "expected_changes": 1.5}
    return y, changes, {"min_size": [draw(st.integers(1, 2)) for _ in range(changes + 1)]}


@pytest.mark.parametrize("family", [*FAMILIES, "binomial"])
@settings(max_examples=25)
@given(data=st.data())
@pytest.mark.slow
def test_exact_posterior_matches_enumeration(family, data):
    y, changes, arguments = data.draw(draw_problem(family))
    if family == "binomial":
        failures = data.draw(st.lists(COUNTS, min_size=len(y), max_size=len(y)))
        trials = np.maximum(np.nan_to_num(y) + failures, 1)
        arguments |= {"family": family, "trials": trials, "mean_prior": (0.4, 0.3)}
    arguments |= FAMILIES.get(family, {})
    exact = bz.Changepoint(y, changes, outliers=False, **arguments).exact()
    truth = enumerate_posterior(y, changes, **arguments)
    probability = truth.probability
    tolerances = {"rtol": 1e-7, "atol": 1e-9}

    def compute_expectation(function):
        return sum(p * function(locations) for locations, p in probability.items())

    positions = np.arange(len(y))
    assert exact.log_evidence == pytest.approx(truth.log_evidence, abs=1e-8)
    np.testing.assert_allclose(
        exact.change_probability,
        compute_expectation(lambda starts: np.isin(positions, starts)),
        **tolerances,
    )
    if changes is None:
        pmf = np.zeros(len(y))
        pmf[: len(exact.pmf("changes"))] = exact.pmf("changes")
        np.testing.assert_allclose(
            pmf, compute_expectation(lambda starts: positions == len(starts)), **tolerances
        )
        level = compute_expectation(
            lambda starts: truth.conditional_moments[starts]["mu"][
                np.searchsorted(starts, positions, "right")
            ]
        )
        moments = {"level": level}
        if family == "shared":
            moments["sigma"] = compute_expectation(
                lambda starts: truth.conditional_moments[starts]["sigma"][:1]
            )
    else:
        pmf = compute_expectation(lambda starts: np.reshape(starts, (-1, 1)) == positions)
        np.testing.assert_allclose(exact.pmf("location"), pmf, **tolerances)
        names = next(iter(truth.conditional_moments.values()))
        moments = {
            name: compute_expectation(
                lambda starts, name=name: truth.conditional_moments[starts][name]
            )
            for name in names
        }
    for name, (mean, square) in ((name, pair.T) for name, pair in moments.items()):
        np.testing.assert_allclose(mean, exact.mean[name], **tolerances)
        np.testing.assert_allclose(np.sqrt(square - mean**2), exact.sd[name], rtol=1e-6)

    actual = tuple(exact.mode["location"].to_numpy())
    maximum = max(p for starts, p in probability.items() if len(starts) == len(actual))
    assert probability[actual] == pytest.approx(maximum)
    assert exact.mode_probability == pytest.approx(maximum)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("min_size", [1, 4])
@pytest.mark.slow
def test_pruned_recursion_matches_the_unpruned_one(family, min_size):
    """An unknown number of changes is a mixture of fixed numbers, whose sums are never pruned."""
    rng, size = np.random.default_rng(1), 240
    high = np.repeat([0, 1, 0, 1, 0.7, 0], [70, 60, 50, 3, 17, 40])
    y = {"poisson": rng.poisson(1 + 12 * high), "bernoulli": rng.binomial(1, high)}.get(
        family, rng.normal(7 * high, 0.8)
    )
    y = np.where(rng.random(size) < 0.05, np.nan, y)
    arguments = {"outliers": False, "min_size": min_size, **FAMILIES[family]}
    model = bz.Changepoint(y, expected_changes=1, **arguments)
    exact, fixed = model.exact(), [bz.Changepoint(y, k, **arguments).exact() for k in range(22)]
    assert any(lattice.earliest_start[size] for lattice, _ in exact._solution._components)
    prior = np.array(
        [math.comb(size - (k + 1) * min_size + k, k) / (size - 1) ** k for k in range(22)]
    )
    logs = np.log(prior / prior.sum()) + [solution.log_evidence for solution in fixed]
    assert exact.log_evidence == pytest.approx(np.logaddexp.reduce(logs), abs=1e-8)
    expected = special.softmax(logs) @ [solution.change_probability for solution in fixed]
    np.testing.assert_allclose(exact.change_probability, expected, atol=1e-8)
    drawn = model.change_probability(model.fit("exact", random_seed=1))
    assert (
        np.abs(drawn - expected) < 4.5 * np.sqrt((expected - expected**2).clip(1e-3) / 4000)
    ).all()


@pytest.mark.parametrize("family", ["known", "own", "poisson", "bernoulli", "binomial"])
@pytest.mark.slow
def test_maximize_likelihood_matches_scipy(family):
    y = np.array([1.0, 0, 1, 1, 0])
    maximum = {
        "known": stats.norm(0.6, 0.8).logpdf(y),
        "own": stats.norm(0.6, y.std()).logpdf(y),
        "poisson": stats.poisson.logpmf(y, 0.6),
        "bernoulli": stats.bernoulli.logpmf(y, 0.6),
        "binomial": stats.binom.logpmf(y, 3, 0.2),
    }[family].sum()
    arguments = FAMILIES.get(family, {"family": "binomial", "trials": 3})
    posterior = bz.Changepoint(y, **arguments)._posterior
    constant = posterior.model.compute_log_constant(posterior.data)
    maximize_likelihood = jit_entry_point(type(posterior.segments).maximize_likelihood.py_func)
    assert maximize_likelihood(posterior.segments, 0, 5) + constant == pytest.approx(maximum)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("changes", [4, 9, 20])
def test_mode_is_unchanged_by_pruning_positions(family, changes, monkeypatch):
    rng = np.random.default_rng(changes)
    high = np.repeat(np.arange(10) % 2, rng.integers(4, 20, 10))
    y = {"poisson": rng.poisson(1 + 12 * high), "bernoulli": rng.binomial(1, 0.9 * high)}.get(
        family, rng.normal(4 * high, 0.8)
    )
    y = np.where(rng.random(len(y)) < 0.05, np.nan, y)
    model = bz.Changepoint(y, changes, min_size=2, outliers=False, **FAMILIES[family])
    unpruned = model.exact().mode_probability
    monkeypatch.setattr(mode, "_MAX_SEARCH_TERMS", 50)
    monkeypatch.setattr(mode, "_MAX_CANDIDATES", 1)
    assert model.exact().mode_probability == pytest.approx(unpruned, rel=1e-9, abs=0)


def test_mean_of_sigma_matches_the_inverse_gamma_in_a_long_series():
    y = np.random.default_rng(1).normal(size=300)
    exact = bz.Changepoint(y, 1, outliers=False, **NORMAL).exact()
    count, prior_count = np.arange(1, 300), 0.7 / 4
    total, squares = np.cumsum(y - 0.5)[:-1], np.cumsum((y - 0.5) ** 2)[:-1]
    shape, rate = (3 + count) / 2, (3 * 0.7 + squares - total**2 / (count + prior_count)) / 2
    conditional_means = np.sqrt(rate) * np.exp(
        special.gammaln(shape - 0.5) - special.gammaln(shape)
    )
    assert exact.mean["sigma"][0] == pytest.approx(
        exact.pmf("location")[0, 1:].values @ conditional_means
    )


def test_exact_posterior_matches_the_known_answer_for_the_nile(nile):
    model = bz.Changepoint(nile, 2, sigma=125, mean_prior=(900, 200), min_size=(2, 1, 1))
    exact = model.exact()
    assert exact.mode["location"].to_numpy().tolist() == [28, 97]
    assert exact.mode_probability == pytest.approx(0.03231424, abs=1e-8)
    np.testing.assert_allclose(exact.mean["mu"], (1091.922010, 912.394589, 847.482828), atol=1e-6)
    assert exact.log_evidence == pytest.approx(-635.95125422, abs=1e-8)
    assert model.estimate(model.fit(random_seed=1))["location"].to_numpy().tolist() == [28, 97]


@pytest.mark.parametrize("method", ["exact", "gibbs"])
@pytest.mark.parametrize("changes", [3, None])
def test_joint_distribution_of_the_draws_matches_enumeration(method, changes):
    y = [0.1, 1.9, 2.3, -0.4, 0.2, 1.1, -1.5, 0.7]
    arguments = {"min_size": 1, "expected_changes": 3, **FAMILIES["shared"]}
    idata = bz.Changepoint(y, changes, **arguments).fit(method, 5000, random_seed=1)
    if changes is None:
        first, start = idata.segments["first_entry"].to_numpy(), idata.segments["start"].to_numpy()
        code = np.add.reduceat(2**start, first.ravel()).reshape(first.shape) - 1
    else:
        code = (2 ** idata.posterior["location"]).sum("change").to_numpy()
    for locations, p in enumerate_posterior(y, changes, **arguments).probability.items():
        if p > 0.005:
            assert_mean(
                code == sum(2**position for position in locations), p, np.sqrt(p - p * p), locations
            )


def test_change_probability_is_accurate_when_steps_far_exceed_the_noise():
    rng = np.random.default_rng(1)
    low = rng.normal(size=40) + np.repeat([0, 1.5], 20)
    y = np.concatenate([rng.normal(size=300) + 1e11, low])
    exact = bz.Changepoint(y, 2, sigma=1, mean_prior=(5e10, 1e11)).exact()

    def compute_score(sample):
        centered, n = [Fraction(value) - 5 * 10**10 for value in sample], len(sample)
        scatter = sum(c * c for c in centered) - sum(centered) ** 2 / (n + Fraction(1, 10**22))
        return -float(scatter) / 2 - np.log(n) / 2

    scores = [
        sum(map(compute_score, np.split(y, sorted([300, second]))))
        for second in range(1, 340)
        if second != 300
    ]
    expected = np.exp(scores - np.logaddexp.reduce(scores))
    np.testing.assert_allclose(exact.change_probability.drop([0, 300]), expected, rtol=1e-3)


def test_change_probability_of_large_counts_matches_the_normal_limit():
    z = np.random.default_rng(1).normal(size=60) + np.repeat([0, 1], 30)
    counts = np.round(1e10 + 1e5 * z)
    poisson = bz.Changepoint(counts, 1, "poisson").exact()
    normal = bz.Changepoint(counts, 1, sigma=1e5, mean_prior=(1e10, 1e10)).exact()
    np.testing.assert_allclose(poisson.change_probability, normal.change_probability, rtol=2e-3)


def test_quadrature_covers_both_modes_of_a_shared_sigma():
    """Either every pair is a segment and sigma is small, or there is no change and it is large."""
    y = np.repeat([0, 1, 0, 1, 0], 2) + np.tile([-0.05, 0.05], 5)
    arguments = {"sigma": "shared", "mean_prior": (0.5, 0.5), "variance_prior": (3, 0.01)}
    arguments |= {"min_size": 2, "expected_changes": 0.25}
    truth = enumerate_posterior(y, None, **arguments)
    exact = bz.Changepoint(y, outliers=False, **arguments).exact()
    assert min(truth.probability[()], truth.probability[2, 4, 6, 8]) > 0.01
    assert exact.log_evidence == pytest.approx(truth.log_evidence, abs=1e-9)


def test_evidence_without_a_change_matches_the_multivariate_t():
    y = np.random.default_rng(1).normal(size=300)
    expected = stats.multivariate_t.logpdf(y, np.full(300, 0.5), 0.7 * np.eye(300) + 4, df=3)
    for sigma in (None, "shared"):
        assert bz.Changepoint(y, 0, sigma=sigma, **NORMAL).exact().log_evidence == pytest.approx(
            expected
        )


@pytest.mark.slow
def test_exact_posterior_uses_linear_memory():
    model = bz.Changepoint(np.random.default_rng(1).normal(size=6000) + (np.arange(6000) > 99), 2)
    model.fit("exact", 10)
    tracemalloc.start()
    total, peak = model.exact().change_probability.sum(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == pytest.approx(2)
    assert peak < 6000 * 6000 * 8 / 20  # the whole process is traced, lazy imports included


def test_exact_raises_when_the_series_is_too_long():
    model = bz.Changepoint(np.random.default_rng(1).normal(size=400_000), 2)
    with pytest.raises(bz.InputError, match=r"400,000 points.*gibbs"):
        model.exact()
