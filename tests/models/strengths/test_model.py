import pytest
from support.monte_carlo import assert_mean
from support.strengths_cases import NAMES, TENNIS_TERMS, build_match_model

import bayeszoo as bz
from bayeszoo import Hyperdirichlet


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Hyperdirichlet([("a", -1), ("b", 2)]).fit(), "improper.*where a vanish"),
        pytest.param(
            lambda: Hyperdirichlet([(["a", "b"], -2), ("c", 1)]).to_pymc(),
            "where a, b vanish",
            marks=pytest.mark.slow,
        ),
        (lambda: Hyperdirichlet([([0, 1], -2)], range(25)).fit(), "cannot be shown"),
        (
            lambda: Hyperdirichlet([(["a", "b"], 0.5), ("c", 1)]).fit("gibbs"),
            "method must be .*, got 'gibbs'",
        ),
        (lambda: Hyperdirichlet([({"a": -1}, 1)]), "weight of a"),
        (lambda: Hyperdirichlet([([], 1)]), "no player"),
        (lambda: Hyperdirichlet([("a", 1)]).mle(), "two players"),
        (lambda: Hyperdirichlet([(NAMES, 1)]).exact(), "four players"),
        (lambda: Hyperdirichlet(TENNIS_TERMS).test_value("d", 0.1), "no player d"),
        (
            lambda: Hyperdirichlet.from_matches({"winner": ["a"], "loser": ["a"]}),
            "cannot play itself",
        ),
        (
            lambda: Hyperdirichlet.from_matches({"winner": ["a", None], "loser": ["b", "c"]}),
            "Row 1 .* missing",
        ),
        (
            lambda: Hyperdirichlet.from_matches(
                {"winner": ["a"], "loser": ["b"], "venue": ["c"]}, home="venue"
            ),
            "neither",
        ),
        (lambda: Hyperdirichlet.simulate(5, 3, strength=[1, 2]), "players=3 values, got 2"),
        (lambda: Hyperdirichlet.simulate(5, strength=[1, 2], concentration=-1), "concentration"),
        (lambda: Hyperdirichlet.from_rankings([["a", "b", "a"]]), "a appears twice"),
        (
            lambda: Hyperdirichlet.from_rank_table({"race": {"a": 1, "b": "crashed"}}),
            "b, column race",
        ),
    ],
)
def test_invalid_input_raises_with_its_cause(call, message):
    with pytest.raises(bz.InputError, match=message):
        call()


def test_rank_and_win_probabilities_match_beta_posterior():
    model = Hyperdirichlet([("a", 3), ("b", 1)])
    idata = model.fit(random_seed=1)
    assert_mean(idata.posterior["strength"][..., 0], 4 / 6)
    assert model.win_probability("a", "b", idata) == pytest.approx(
        float(idata.posterior["strength"][..., 0].mean())
    )
    assert model.rank_probabilities(idata).loc["a", 1] == pytest.approx(
        13 / 16, abs=4.5 * 0.39 / 4000**0.5
    )


@pytest.mark.slow
def test_fits_and_draws_are_matched_by_player_label():
    model, reordered = (
        build_match_model([3, 3, 3, 1, 2], [1, 1, 2, 2, 3]),
        build_match_model([2, 1, 3, 3, 3], [3, 2, 2, 1, 1]),
    )
    idata = model.fit(random_seed=1)
    assert reordered.win_probability(3, 1, idata) == model.win_probability(3, 1, idata)
    strength = idata.posterior["strength"]
    labeled_draws = {f"strength[{player}]": strength.sel(player=player) for player in (1, 2, 3)}
    assert [bz.check(reordered, draws).verdict for draws in (idata, labeled_draws)] == [
        "pass",
        "pass",
    ]
