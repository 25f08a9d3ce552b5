import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from support.matching_cases import draw_problem
from support.monte_carlo import assert_probabilities
from support.oracles import matching as oracle

import bayeszoo as bz


@given(draw_problem(max_size=5))
def test_posterior_matches_brute_force(problem):
    x, y, follow, scores = problem
    model = bz.Matchmaking(*problem)
    weights = [oracle.tabulate_likelihoods(row, follow) for row in [*x, *y]]
    evidence = sum(math.log(np.mean(list(actual.values()))) for actual in weights)
    assert model.exact().log_evidence == pytest.approx(evidence, abs=1e-9)
    expected_pmf, actual = (
        pd.Series(weights[0]) / sum(weights[0].values()),
        model.list_posterior(0, "x"),
    )
    np.testing.assert_allclose(actual.sort_index(), expected_pmf, atol=1e-12)
    assert expected_pmf[tuple(model.exact().mode["favourite_x"][0].values)] == pytest.approx(
        expected_pmf.max()
    )
    for rank, column in model.rank_probabilities(0, "x").items():
        np.testing.assert_allclose(column, expected_pmf.groupby(level=rank - 1).sum(), atol=1e-12)
    expected = (
        oracle.compute_expected_scores(x, follow, scores)
        + oracle.compute_expected_scores(y, follow, scores).T
    )
    np.testing.assert_allclose(model.expected_scores(), expected, atol=1e-10)
    draws = model.fit(draws=20, random_seed=1).posterior["favourite_x"].to_numpy()[:, :, 0]
    assert all(expected_pmf[tuple(favorites)] > 0 for favorites in draws.reshape(80, -1))


def test_draws_match_joint_pmf():
    model = bz.Matchmaking([[1, 0, 1, 0]], np.zeros((4, 1)), (0.2, 0.9, 0.6, 0.4))
    draws = model.fit(draws=5000, random_seed=1).posterior["favourite_x"].to_numpy()[:, :, 0]
    pmf = np.zeros(64)
    for favorites, weight in oracle.tabulate_likelihoods(
        [1, 0, 1, 0], (0.2, 0.9, 0.6, 0.4)
    ).items():
        pmf[np.dot(favorites, [16, 4, 1])] = weight
    assert_probabilities(draws @ [16, 4, 1], pmf / pmf.sum())


def test_rank_probability_matches_closed_form_for_one_chooser():
    model = bz.Matchmaking([[1, 0, 0, 0]], np.zeros((4, 1)))
    assert model.rank_probabilities(0, "x").iloc[0, 0] == pytest.approx(42 / 65)
