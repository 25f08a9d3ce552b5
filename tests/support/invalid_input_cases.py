"""A valid call of every public function, constructor and method.

Methods are discovered, and take their arguments by name from `VALID_ARGUMENTS`. A `Deferred`
argument is built on first use, so that importing this module fits nothing.
"""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm

import bayeszoo as bz

X = np.random.default_rng(0).normal(size=(12, 4)).round(2)
Y = X[:, 0] + 3 * (np.arange(12) > 5)
TABLE, P = [[5, "<5", "<5"], [4, 2, 4]], [0.5, 0.3, 0.2]
WINS = np.array([[0, 2, 1], [1, 0, 2], [2, 1, 0]])
FOLLOWS = WINS % 2
GAMES = pd.DataFrame({"winner": [*"abcbca"], "loser": [*"bcaabc"], "n": [1, 2, 1, 3, 1, 2]})
SCORES = GAMES.set_axis(["home_team", "away_team", "home_score"], axis=1).assign(away_score=1.5)
FINISHING_POSITIONS = pd.DataFrame(
    {"race": [1, 1, 2, 2], "player": [*"abba"], "place": [1, 2, 1, 2]}
)
PRIORS = {"mean_prior": (1, 3), "variance_prior": (6, 1)}
SHORT = {"draws": 10, "tune": 5, "chains": 2, "random_seed": 1}
QUICK = {**SHORT, "cores": 1, "compute_convergence_checks": False}

CONSTRUCTOR_ARGUMENTS = {
    "Changepoint": {"y": Y, "changes": 1, **PRIORS},
    "GaussianMixture": {"x": X[:6, :2], "components": 2, **PRIORS},
    "CensoredMultinomial": {"table": TABLE, "totals": [10, 10], "suppressed": (0, 4)},
    "Matchmaking": {"x": FOLLOWS, "y": FOLLOWS.T},
    "NormalVariance": {"d": Y, "variance_prior": (6, 1)},
    "Hyperdirichlet": {"terms": [("a", 2), ("b", 1), ("c", 1), ({"a": 1, "b": 2}, -1)]},
    "PPCA": {"x": X, "components": 2, "variance_prior": (6, 1), "loading_prior": (6, 1)},
    "ElasticNet": {"x": X, "y": Y, "penalty": 0.1, "variance_prior": (6, 1)},
}
TABULAR_MODELS = [name for name in CONSTRUCTOR_ARGUMENTS if name != "Hyperdirichlet"]
RESULT_BUILDERS = {
    **{
        f"{name}.exact()": lambda name=name: get_model(name).exact()
        for name in CONSTRUCTOR_ARGUMENTS
        if name not in ("PPCA", "ElasticNet")
    },
    "PPCA.mle()": lambda: get_model("PPCA").mle(),
    "ElasticNet.solve()": lambda: get_model("ElasticNet").solve(),
    "pca()": lambda: bz.pca(X, 2),
    "autoencoder()": lambda: bz.autoencoder(X, 2, tolerance=0.1),
}


@dataclass(frozen=True)
class Deferred:
    build: Callable


@functools.cache
def get_model(name):
    if name == "Hyperdirichlet":
        return bz.Hyperdirichlet.from_matches(GAMES)
    return getattr(bz, name)(**CONSTRUCTOR_ARGUMENTS[name])


@functools.cache
def get_fit(name):
    return get_model(name).fit(**QUICK)


MODEL = Deferred(lambda: get_model("NormalVariance"))
FIT = Deferred(lambda: get_fit("NormalVariance"))

# By parameter, or by call where one needs its own.
VALID_ARGUMENTS = {
    **QUICK,
    **{"x": X, "scores": X[:, :2], "variance": [1, 2], "size": 6, "rng": np.random.default_rng(0)},
    **{"first": "a", "second": "b", "player": "a", "what": "a", "value": 0.3, "power": 1},
    **{"values": [0.2, 0.4], "strengths": P, "penalties": [0.5, 0.1], "folds": 2, "name": 0},
    **{"group": "x", "pairs": 2, "frame": GAMES, "wins": WINS, "table": WINS + 1},
    "Changepoint.simulate": {"location": [3], "mu": [0, 2], "sigma": 1, "family": "normal"}
    | dict.fromkeys(["mean_prior", "variance_prior", "min_size", "expected_changes"]),
    "GaussianMixture.simulate": {"mu": X[:2, :2], "weights": [0.5, 0.5], "covariance": np.eye(2)},
    "CensoredMultinomial.simulate": {"totals": [9, 20], "p": P, "suppressed": (0, 4)},
    "NormalVariance.simulate": {"variance": 2},
    "Hyperdirichlet.simulate": {"matches": 9, "strength": P},
    "PPCA.simulate": {"loadings": X[:4, :2], "noise_variance": 1},
    "ElasticNet.simulate": {"beta": P},
    "GaussianMixture.fit": {"keep_allocations": True},
    "GaussianMixture.co_clustering": {"rows": [0, 2]},
    "GaussianMixture.membership": {"x": X[:, :2]},
    "GaussianMixture.predictive_density": {"x": X[:, :2]},
    "GaussianMixture.exact().predictive_density": {"x": X[:3, :2]},
    "NormalVariance.from_summary": {"n": 9, "mean_square": 2},
    "NormalVariance.plot": {"span": (1, 9)},
    "Matchmaking.from_excel": {"path": "follows.xlsx"},
    "Hyperdirichlet.add": {"players": ["a", "b"]},
    "Hyperdirichlet.from_matches": {"count": "n", "concentration": [1, 2, 1]},
    "Hyperdirichlet.from_scores": {"frame": SCORES},
    "Hyperdirichlet.from_places": {"frame": FINISHING_POSITIONS, "player": "player"},
    "Hyperdirichlet.from_rankings": {"orders": [[*"abc"], [*"cba"]], "counts": [2, 1]},
    "Hyperdirichlet.from_preflib": {"path": "votes.soc"},
}


def _wrap_in_model(declare):
    @functools.wraps(declare)
    def declare_in_model(**arguments):
        with pm.Model():
            return declare(**arguments)

    return declare_in_model


def _iter_method_calls(owner):
    """Yield a call of each public method, except those inherited from pandas."""
    is_model = owner in CONSTRUCTOR_ARGUMENTS
    subject = get_model(owner) if is_model else RESULT_BUILDERS[owner]()
    inherited = dir(pd.Series) if isinstance(subject, pd.Series) else ()
    fit = get_fit(owner if is_model else "NormalVariance")
    defaults = VALID_ARGUMENTS | {"idata": fit, "posterior": fit["posterior"].to_dataset()}
    if owner.endswith("exact()"):
        defaults[f"{owner}.pmf"] = {"name": next(iter(subject.discrete), None)}
    for name in dir(subject):
        if (
            name[0] != "_"
            and name not in inherited
            and callable(getattr(type(subject), name, None))
        ):
            method, call_name = getattr(subject, name), f"{owner}.{name}"
            parameters = inspect.signature(method).parameters
            arguments = {key: defaults[key] for key in parameters if key in defaults}
            yield call_name, (method, arguments | defaults.get(call_name, {}))


@functools.cache
def get_calls(group):
    """Return `{name: (function, arguments)}` for an element of `CALL_GROUPS`."""
    if group not in CALLS:
        return dict(_iter_method_calls(group.removesuffix(" methods")))
    function, arguments = CALLS[group]
    built = {key: value.build() for key, value in arguments.items() if isinstance(value, Deferred)}
    return {group: (function, arguments | built)}


def _create_simulate_call(model, **arguments):
    return getattr(bz, model).simulate, arguments


PRIOR_SIMULATION = {"size": 6, "random_seed": 1, "variance_prior": (6, 1)}
CALLS = {
    **{name: (getattr(bz, name), arguments) for name, arguments in CONSTRUCTOR_ARGUMENTS.items()},
    "Changepoint, by default": (bz.Changepoint, {"y": Y}),
    "Changepoint, known noise": (bz.Changepoint, {"y": Y, "changes": 2, "sigma": 1}),
    "Changepoint, of counts": (
        bz.Changepoint,
        {"y": WINS.ravel(), "family": "poisson", "mean_prior": (1, 2)},
    ),
    "Changepoint, of successes": (
        bz.Changepoint,
        {"y": [0, 1, 4, 5], "family": "binomial", "trials": [3, 4, 5, 6]},
    ),
    "GaussianMixture, by default": (bz.GaussianMixture, {"x": X, "components": 2}),
    "NormalVariance, by default": (bz.NormalVariance, {"d": Y}),
    "PPCA, by default": (bz.PPCA, {"x": X, "components": 1}),
    "ElasticNet, known noise": (bz.ElasticNet, {"x": X, "y": Y, "penalty": 0.1, "sigma": 1}),
    "Changepoint, drawn": _create_simulate_call(
        "Changepoint", **PRIOR_SIMULATION | PRIORS, changes=1
    ),
    "GaussianMixture, drawn": _create_simulate_call(
        "GaussianMixture",
        **PRIOR_SIMULATION | PRIORS,
        components=2,
        features=2,
        concentration=1,
        sigma=None,
    ),
    "CensoredMultinomial, drawn": _create_simulate_call(
        "CensoredMultinomial", totals=[9], concentration=P
    ),
    "NormalVariance, drawn": _create_simulate_call("NormalVariance", **PRIOR_SIMULATION),
    "Hyperdirichlet, drawn": _create_simulate_call("Hyperdirichlet", matches=9, players=3),
    "PPCA, drawn": _create_simulate_call(
        "PPCA", **PRIOR_SIMULATION, features=3, components=1, loading_prior=(6, 1)
    ),
    "ElasticNet, drawn": _create_simulate_call("ElasticNet", size=6, features=2, penalty=0.1),
    "pca": (bz.pca, {"x": X, "components": 2}),
    "autoencoder": (bz.autoencoder, {"x": X, "components": 2, "tolerance": 0.1}),
    "mmd_test": (bz.mmd_test, {"a": X, "b": X[:5] + 1, "permutations": 20, "random_seed": 1}),
    "mean_tests": (bz.mean_tests, {"a": X, "b": X[:5] + 1}),
    "fdr": (bz.fdr, {"p": P}),
    "plot_p_values": (bz.plot_p_values, {"p": P}),
    "plot_correlations": (bz.plot_correlations, {"a": X, "b": X[:5] + 1}),
    "plot_images": (bz.plot_images, {"x": X[:2], "shape": (2, 2), "titles": ["a", "b"]}),
    "summary": (bz.summary, {"idata": FIT}),
    "plot_trace": (bz.plot_trace, {"idata": FIT}),
    "check": (bz.check, {"model": MODEL, "draws": {"variance": np.exp(X.T)}}),
    "compare": (bz.compare, {"model": MODEL, "samplers": ["exact"], **SHORT}),
    "plot_comparison": (
        bz.plot_comparison,
        {"comparison": Deferred(lambda: bz.compare(MODEL.build(), "exact", **SHORT))},
    ),
    "calibrate": (bz.calibrate, {"model": MODEL, "simulations": 2, "draws": 8, "random_seed": 1}),
    "fit_many": (bz.fit_many, {"models": Deferred(lambda: [MODEL.build()]), **SHORT}),
    "save": (bz.save, {"model": MODEL, "idata": FIT, "path": "new.nc", "overwrite": True}),
    "load": (bz.load, {"path": "fit.nc"}),
    "report": (
        lambda model, idata, directory, overwrite: bz.report(
            model, idata, directory, overwrite=overwrite
        ),
        {"model": MODEL, "idata": FIT, "directory": "report", "overwrite": True},
    ),
    "ChangeLocations": (
        _wrap_in_model(lambda **arguments: bz.ChangeLocations("tau", **arguments)),
        {"changes": 2, "size": 9, "min_size": 1},
    ),
    "segment_index": (bz.segment_index, {"locations": [2, 5], "points": np.arange(9)}),
    "Allocations": (
        _wrap_in_model(lambda **arguments: bz.Allocations("z", **arguments)),
        {"p": P, "size": 9},
    ),
    "CensoredCounts": (
        _wrap_in_model(bz.CensoredCounts),
        {"name": "hidden", "p": P, "table": TABLE, "totals": 10},
    ),
    "data.load": (lambda name: bz.data.load(name, download=False), {"name": "iris"}),
    "data.find_column": (bz.data.find_column, {"frame": GAMES, "name": "winner"}),
    "data.read_table": (bz.data.read_table, {"path": "x.csv"}),
    "data.read_series": (bz.data.read_series, {"path": "x.csv", "column": "a"}),
    "data.read_measurements": (bz.data.read_measurements, {"path": "x.csv", "columns": ["a"]}),
    "data.read_counts": (bz.data.read_counts, {"path": "x.csv"}),
}
CALL_GROUPS = [*CALLS, *(f"{owner} methods" for owner in CONSTRUCTOR_ARGUMENTS | RESULT_BUILDERS)]
ALWAYS_RAISING = {"PPCA.exact", "ElasticNet.exact", "data.load"} | {
    f"{name}.exact().pmf" for name in ("NormalVariance", "Hyperdirichlet")
}
# Documented: the p-value of a constant column, the ESS of a few draws, the end of a support.
MAY_BE_NON_FINITE = {"mean_tests", "summary", "compare"} | {
    f"Hyperdirichlet.{name}"
    for name in ("loglik", "profile", "support_interval", "test_value", "test_values")
}


def write_files():
    bz.save(MODEL.build(), FIT.build(), "fit.nc")
    pd.DataFrame(WINS, columns=[*"abc"]).to_csv("x.csv", index=False)
    names = "".join(f"# ALTERNATIVE NAME {n}: {name}\n" for n, name in enumerate("abc", 1))
    Path("votes.soc").write_text(f"{names}2: 1,2,3\n1: 3,2,1\n", encoding="utf-8")
    with pd.ExcelWriter("follows.xlsx") as book:
        for sheet, rows, columns in (("data X", "abc", "def"), ("data Y", "def", "abc")):
            pd.DataFrame(FOLLOWS, [*rows], [*columns]).to_excel(book, sheet_name=sheet)
