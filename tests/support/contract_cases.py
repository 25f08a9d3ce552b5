"""The cases of the contract tests: a function that builds a small model, and its log density."""

import functools
import math

import numpy as np
import pandas as pd

import bayeszoo as bz
from support.oracles import (
    censored,
    changepoint,
    elastic_net,
    matching,
    mixture,
    ppca,
    strengths,
    variance,
)

_DAYS = pd.date_range("2020-03-25", periods=10, tz="Europe/London", name="day")
_LEVELS = pd.Series([0.3, -0.6, 0.1, 2.2, np.nan, 1.4, 2.9, 0.2, 0.9, -0.4], _DAYS, name="flow")
_COUNTS = [4, 6, 3, 1, 0, np.nan, 1, 5, 2, 7]
_POINTS = pd.DataFrame(
    {"cm": [0.1, 0.9, np.nan, 2.4, 3.1, -0.7, 1.6], "kg": [12, 3, np.nan, 21, 30, -4, 9]},
    pd.Index(list("abcdefg"), name="bird"),
)
_WISHART = {"mean_prior": ((1, 10), (1.5, 15)), "variance_prior": (9, (0.5, 50))}
_ELECTION = [[41, ">=11", ">=11", 13], [38, 32, ">=11", ">=11"]]
_WARDS = pd.DataFrame(
    [["<5", 7, "1-9", "*"], [3, "<5", "<5", 2], [1, 4, 2, 0]], _DAYS[:3], list("wxyz")
)
_NORMAL = {"mean_prior": (0.5, 2), "variance_prior": (9, 0.8)}


def _create_changepoint_case(y, changes, **arguments):
    log_density = functools.partial(
        changepoint.compute_log_density, trials=arguments.get("trials", 1)
    )
    return lambda: bz.Changepoint(y, changes, **arguments), log_density


def _create_mixture_case(x, components, **arguments):
    return lambda: bz.GaussianMixture(x, components, **arguments), mixture.compute_log_density


def _create_censored_case(table, totals, **arguments):
    def log_density(model, draw):
        return censored.compute_log_density(table, totals, model.priors["concentration"], draw)

    return lambda: bz.CensoredMultinomial(table, totals, **arguments), log_density


def _create_matchmaking_case(get_tables, **arguments):
    return lambda: bz.Matchmaking(*get_tables(), **arguments), matching.compute_log_density


def _create_variance_case(**arguments):
    return lambda: bz.NormalVariance(_LEVELS, 0.5, **arguments), variance.compute_log_density


def _create_ppca_case(x, components):
    priors = {"variance_prior": (14, 0.6), "loading_prior": (9, 0.5)}
    return lambda: bz.PPCA(x, components, **priors), ppca.compute_log_density, ppca.estimate_moments


def _create_regression_case(x, y, penalty, **arguments):
    return (
        lambda: bz.ElasticNet(x, y, penalty, **arguments),
        elastic_net.compute_log_density,
        elastic_net.compute_moments,
    )


_CLOUD = (_POINTS / [1, 12]).assign(age=[0.2, -0.9, np.nan, 1.1, 0.3, 0.8, -0.5])
_AGES = _CLOUD["age"] + _CLOUD["cm"]
_TWINS = np.sin(np.arange(12))[:, None] + np.cos(np.arange(12) * 3)[:, None] * [0, 1e-3]
_ORDERS = [["a", ["b", "c"], "d"], ["b", "a", "d"], ["d", ["a", "c"]]]
_GAMES = [
    ("a", "b", False, "a"),
    ("a", "b", True, "b"),
    ("b", "a", False, None),
    ("b", "a", False, "a"),
]

CASES = {
    "strengths-rankings": (
        lambda: bz.Hyperdirichlet.from_rankings(_ORDERS, concentration=(1, 2, 1.5, 1)),
        strengths.create_log_density(
            lambda p, *_: math.prod(
                strengths.compute_ranking_probability(p, order) for order in _ORDERS
            )
        ),
    ),
    "strengths-draws": (
        lambda: bz.Hyperdirichlet.from_matches(_GAMES, 0, 1, drawn=2, home=3),
        strengths.create_log_density(
            lambda p, *factors: math.prod(
                strengths.compute_match_probability(p, *game, *factors) for game in _GAMES
            )
        ),
    ),
    "changepoint-known": _create_changepoint_case(
        _LEVELS, 2, sigma=1, mean_prior=(0, 1), min_size=(2, 1, 1)
    ),
    "changepoint-own": _create_changepoint_case(_LEVELS, 2, rounding=0.3, **_NORMAL),
    "changepoint-shared": _create_changepoint_case(_LEVELS, 1, sigma="shared", **_NORMAL),
    "changepoint-poisson": _create_changepoint_case(
        _COUNTS, 2, family="poisson", mean_prior=(3, 2)
    ),
    "changepoint-bernoulli": _create_changepoint_case(
        [0, 0, 1, 0, 1, 1, 1, 0, 1], 1, family="bernoulli"
    ),
    "changepoint-binomial": _create_changepoint_case(
        _COUNTS, 2, family="binomial", trials=[9, 8, 6, 7, 4, 5, 9, 8, 6, 9], mean_prior=(0.4, 0.2)
    ),
    "changepoint-any-number": _create_changepoint_case(
        _LEVELS, None, expected_changes=3, **_NORMAL
    ),
    "changepoint-any-shared": _create_changepoint_case(_LEVELS, None, sigma="shared", **_NORMAL),
    "mixture-known": _create_mixture_case(
        _POINTS.dropna(), 3, sigma=(1, 8), mean_prior=(2, (2, 20))
    ),
    "mixture-flat": _create_mixture_case(
        _POINTS["cm"], 3, sigma=1, concentration=2, mean_prior="flat"
    ),
    "mixture-own": _create_mixture_case(_POINTS, 2, concentration=0.7, **_WISHART),
    "mixture-shared": _create_mixture_case(_POINTS.dropna(), 3, sigma="shared", **_WISHART),
    "mixture-single": _create_mixture_case(_POINTS.dropna().to_numpy(), 1, **_WISHART),
    "censored-election": _create_censored_case(_ELECTION, 100, concentration=2),
    "censored-wards": _create_censored_case(_WARDS, [15, 9, 7], concentration=[0.5, 1, 2, 1]),
    "censored-plain": _create_censored_case([[3, 0, 5], [1, 1, 6]], 8),
    "matchmaking": _create_matchmaking_case(
        lambda: bz.Matchmaking.simulate((4, 5), random_seed=1).data
    ),
    "matchmaking-few": _create_matchmaking_case(
        lambda: ([[1, 0], [1, 1], [0, 1]], [[0, 1, 1], [1, 0, 0]]), follow=(0.4, 1, 0.6, 0.2)
    ),
    "variance-improper": (
        lambda: bz.NormalVariance(np.sin(np.arange(30))),
        variance.compute_log_density,
    ),
    "variance-proper": _create_variance_case(variance_prior=(12, 2)),
    "ppca-tall": _create_ppca_case(_CLOUD, 2),
    "ppca-wide": _create_ppca_case(np.sin(np.arange(20).reshape(4, 5) ** 2) * 1.3, 2),
    "elastic-net": _create_regression_case(_POINTS, _AGES, 0.1, variance_prior=(12, 0.5)),
    "elastic-net-wide": _create_regression_case(
        [[1, 2], [0.5, -1]], [1.5, 0.2], 0.3, standardize=False, intercept=False, sigma=0.7
    ),
    "elastic-net-collinear": _create_regression_case(_TWINS, 3 * _TWINS[:, 0], 1e-4, sigma=0.1),
}


def list_methods(case):
    """Return `model.methods` without building the model, which may compile kernels."""
    if case.startswith(("strengths", "ppca", "elastic-net")):
        return "gibbs", "pymc"
    if case.startswith(("matchmaking", "variance")):
        return "exact", "pymc"
    has_textbook = not case.startswith("changepoint-any")
    return ("exact", "gibbs", "pymc", "textbook") if has_textbook else ("exact", "gibbs", "pymc")


@functools.cache
def get_truth(case):
    """Return the exact posterior or, if the model has none, the moments from its oracle."""
    build, _, *moments = CASES[case]
    return moments[0](build()) if moments else build().exact()
