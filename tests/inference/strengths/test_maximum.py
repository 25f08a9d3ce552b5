import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from support.oracles import strengths as oracle
from support.strengths_cases import NAMES

import bayeszoo as bz
from bayeszoo import Hyperdirichlet


@pytest.mark.parametrize("name", ["icons", "skating", "volleyball", "constructor_2021"])
def test_mle_matches_reference_maxima(real_data, name):
    arguments = json.loads((real_data / f"likelihoods/{name}.json").read_text())
    estimate = Hyperdirichlet(arguments["terms"], arguments["players"]).mle()
    assert estimate.loglik == pytest.approx(arguments["max_loglik"], abs=1e-7)
    assert (estimate.strengths == 0).sum() == (4 if name == "volleyball" else 0)
    assert name != "volleyball" or not estimate.certain


def test_standard_errors_match_multinomial_formula():
    estimate = Hyperdirichlet.from_matches(
        {"winner": [*"ab"], "loser": [*"ba"], "n": [30, 10]}, count="n"
    ).mle()
    np.testing.assert_allclose(estimate.standard_errors, math.sqrt(0.75 * 0.25 / 40))
    errors = Hyperdirichlet([("a", 2), ("b", 3), ("c", 5)]).mle().standard_errors
    np.testing.assert_allclose(errors**2, [0.016, 0.021, 0.025])


def build_mixed_model(rng):
    """Return a model of team matches, with both factors, and rankings; and its oracle."""
    names = [rng.permutation(NAMES).tolist() for _ in range(80)]
    games = [
        (n[:2], n[2:4], rng.random() < 0.2, n[:2] if rng.random() < 0.6 else n[2:4]) for n in names
    ]
    races = [n[:4] for n in names[:15]]
    frame = pd.DataFrame(games, columns=["winner", "loser", "drawn", "home"])
    model = Hyperdirichlet.from_matches(
        frame, drawn="drawn", home="home"
    ) + Hyperdirichlet.from_rankings(races)

    def compute_loglik(free):
        p = dict(zip(model.players, [*free[:4], 1 - sum(free[:4])], strict=True))
        probabilities = [oracle.compute_match_probability(p, *game, *free[4:]) for game in games]
        return np.log(
            probabilities + [oracle.compute_ranking_probability(p, race) for race in races]
        ).sum()

    return model, compute_loglik


def test_standard_errors_match_numerical_hessian():
    model, compute_loglik = build_mixed_model(np.random.default_rng(1))
    estimate = model.mle()
    point, steps = (
        np.array([*estimate.strengths.iloc[:4], estimate.multiplier, estimate.draw_factor]),
        1e-4 * np.eye(6),
    )
    assert estimate.loglik == pytest.approx(compute_loglik(point))
    np.testing.assert_allclose(
        [compute_loglik(point + a) - compute_loglik(point - a) for a in steps], 0, atol=1e-7
    )
    curvature = [
        [
            compute_loglik(point + a - b)
            + compute_loglik(point - a + b)
            - compute_loglik(point + a + b)
            - compute_loglik(point - a - b)
            for a in steps
        ]
        for b in steps
    ]
    errors = np.sqrt(np.linalg.inv(np.array(curvature) / 4e-8).diagonal())
    np.testing.assert_allclose(estimate.standard_errors.drop(model.players[4]), errors, rtol=1e-4)


@pytest.mark.filterwarnings("ignore::bayeszoo.ModelWarning")
@pytest.mark.parametrize("seed", range(12))
def test_mle_is_at_least_multistart_maximum_for_team_games(seed):
    rng = np.random.default_rng(seed)
    sides = rng.random((25, 8)).argsort()[:, :4]
    estimate = Hyperdirichlet.from_matches(
        {"winner": sides[:, :2].tolist(), "loser": sides[:, 2:].tolist()}
    ).mle()

    def compute_cost(logs):
        side_strengths = np.exp(logs)[sides]
        return np.log(side_strengths.sum(axis=1) / side_strengths[:, :2].sum(axis=1)).sum()

    starts = rng.normal(0, 1.5, (8, 8))
    minima = [
        optimize.minimize(compute_cost, start, bounds=[(-20, 20)] * 8).fun for start in starts
    ]
    assert estimate.loglik >= -min(minima) - 1e-6


def test_mle_warns_when_maximum_is_not_unique():
    model = Hyperdirichlet.from_matches({"winner": [*"AAACD"], "loser": [*"BBBDC"]})
    with pytest.warns(bz.ModelWarning, match="3 groups"):
        estimate = model.mle()
    assert (estimate.unique, estimate.loglik) == (False, pytest.approx(math.log(1 / 4)))
    assert "sum to one within each group" in repr(estimate)
    exact = model.exact().mean["strength"].sel(player=[*"ABCD"])
    np.testing.assert_allclose(exact, [0.4, 0.1, 0.25, 0.25], atol=1e-7)
    with pytest.warns(bz.ModelWarning, match="cannot separate a, b"):
        Hyperdirichlet([(["a", "b"], 3), ("c", 2)]).mle()
    with pytest.warns(bz.ModelWarning, match="did not converge"):
        assert not Hyperdirichlet([("a", -0.5), ("b", 2)]).mle().converged
    with pytest.warns(bz.ModelWarning, match="multiplier diverges"):
        Hyperdirichlet.from_matches({"winner": [*"ab"], "loser": [*"ba"]}, home="winner").mle()
