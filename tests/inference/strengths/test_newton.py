import math

import numpy as np
import pytest

from bayeszoo import Hyperdirichlet


@pytest.mark.parametrize("max_distance", [5, 399])
def test_mle_solves_score_equations_for_many_players(max_distance):
    rng = np.random.default_rng(1)
    p, first = np.exp(np.linspace(0, 4, 400)), rng.integers(400, size=40_000)
    second = (first + rng.integers(1, max_distance + 1, size=len(first))) % 400
    first, second = first[second > first], second[second > first]
    won = rng.random(len(first)) < p[first] / (p[first] + p[second])
    winner, loser = np.where(won, first, second), np.where(won, second, first)
    actual = (
        Hyperdirichlet.from_matches({"winner": winner, "loser": loser})
        .mle()
        .strengths.sort_index()
        .to_numpy()
    )
    loss_probability = actual[loser] / (actual[winner] + actual[loser])
    np.testing.assert_allclose(
        np.bincount(winner, loss_probability), np.bincount(loser, loss_probability), atol=1e-5
    )


@pytest.mark.filterwarnings("ignore:There is no unique")
@pytest.mark.parametrize("power", [1e6, 1e9, 1e12])
def test_mle_converges_when_large_powers_cancel(power):
    """Both ratios tend to 1 as c and d tend to 0."""
    first, second = {"a": 1, "b": 3.35}, {"d": 1, "e": 100}
    terms = [(first, 3 * power), (first | {"c": 3.35, "d": 1}, -3 * power)]
    terms += [(second, 5 * power), (second | {"c": 100}, -5 * power)]
    estimate = Hyperdirichlet(terms).mle()
    assert estimate.converged
    assert estimate.loglik == pytest.approx(0, abs=1e-13 * power)


def test_mle_converges_and_interval_is_clipped_for_extreme_counts():
    games = {"winner": [*"abbc"], "loser": [*"bacb"], "n": [1e8, 1, 1e8, 1]}
    model = Hyperdirichlet.from_matches(games, count="n")
    np.testing.assert_allclose(model.mle().strengths, [1, 1e-8, 1e-16], rtol=1e-2)
    assert model.support_interval(("a", "c")) == (30, math.inf)


@pytest.mark.filterwarnings("ignore:There is no unique")
def test_mle_converges_on_long_chain_of_teams():
    teams = np.arange(600).reshape(-1, 2).tolist()
    games = {"winner": teams[1:] + teams[:-1], "loser": teams[:-1] + teams[1:]}
    estimate = Hyperdirichlet.from_matches(games | {"n": np.repeat([3, 2], 299)}, count="n").mle()
    assert estimate.converged
    assert estimate.loglik == pytest.approx(299 * math.log(0.6**3 * 0.4**2), abs=1e-7)
