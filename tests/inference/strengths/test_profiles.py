import math

import numpy as np
import pytest
from scipy import optimize, special
from support.strengths_cases import TENNIS_TERMS, build_match_model

from bayeszoo import Hyperdirichlet


def test_profile_pair_matches_scalar_maximization():
    model = Hyperdirichlet(TENNIS_TERMS)
    for b, c, support in model.profile_pair("b", "c", 8).to_numpy()[::4]:
        rest = 1 - b - c
        result = optimize.minimize_scalar(
            lambda s, b=b, c=c, rest=rest: -model.loglik([s, rest - s, b, c]),
            bounds=(0, rest),
            options={"xatol": 1e-10},
        )
        assert support == pytest.approx(-result.fun - model.mle().loglik, abs=1e-6)


@pytest.mark.filterwarnings("ignore:There is no unique")
def test_profile_below_estimate_finds_asymmetric_maximum():
    assert build_match_model("ccc", "abd").support_interval("c") == pytest.approx(
        (math.exp(-2), 1), abs=1e-6
    )
    model = build_match_model("aaaaaaaaabcd", "bbbcccdddaaa")
    assert model.test_value("a", 0.1).support <= model.mle().loglik - model.loglik(
        [0.1, 0.8, 0.05, 0.05]
    )


def test_p_value_of_zero_strength_is_its_limit():
    model = build_match_model("aabc", "bccb")
    assert (model.test_value("b", 0).p_value, model.test_value("a", 0).p_value) == (1, 0)


@pytest.mark.parametrize("value", [0.3, 0.4, 0.6])
def test_support_of_unbeaten_player_matches_closed_form(value):
    """At the maximum one loser has the remainder, so the other two wins have probability 1."""
    assert build_match_model("aaa", "bcd").test_value("a", value).support == pytest.approx(
        -math.log(value)
    )


@pytest.mark.slow
def test_profile_finds_global_maximum_for_team_games():
    rng = np.random.default_rng(19)
    sides = rng.random((25, 8)).argsort()[:, :4]
    model = Hyperdirichlet.from_matches(
        {"winner": sides[:, :2].tolist(), "loser": sides[:, 2:].tolist()}
    )

    def compute_cost(logs):
        side_strengths = np.append(0.02, 0.98 * special.softmax(logs))[sides]
        return np.log(side_strengths.sum(axis=1) / side_strengths[:, :2].sum(axis=1)).sum()

    starts = rng.normal(0, 2, (20, 7))
    expected = -min(
        optimize.minimize(compute_cost, start, bounds=[(-20, 20)] * 7).fun for start in starts
    )
    assert model.profile(0, [0.02]).iloc[0] + model.mle().loglik == pytest.approx(
        expected, abs=1e-3
    )
