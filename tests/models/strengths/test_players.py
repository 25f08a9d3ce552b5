import pandas as pd
import pytest
from support.strengths_cases import build_match_model

import bayeszoo as bz
from bayeszoo import Hyperdirichlet


@pytest.mark.parametrize("variant", ["ann", "Ann.", "\uff21nn"])
@pytest.mark.parametrize(
    "build",
    [
        lambda name: Hyperdirichlet.from_matches({"winner": ["Ann", "Bo"], "loser": ["Bo", name]}),
        lambda name: Hyperdirichlet.from_matches(
            {"winner": [["Ann", "Cy"]], "loser": [["Bo", name]]}
        ),
        lambda name: Hyperdirichlet.from_rankings([["Ann", "Bo"], ["Bo", name]]),
    ],
)
def test_constructors_warn_when_names_are_similar(build, variant):
    with pytest.warns(bz.ModelWarning, match=f"'Ann' and '{variant}' count as two"):
        assert {"Ann", variant} <= set(build(variant).players)


@pytest.mark.parametrize(
    "build",
    [
        lambda a, b: Hyperdirichlet([(a, 2), (b, 1)]),
        lambda a, b: Hyperdirichlet([(a, 2)]) + Hyperdirichlet([(b, 1)]),
        lambda a, b: build_match_model([a, a, b], [b, b, a]),
        lambda a, b: Hyperdirichlet.from_rankings([[a, b], [b, a]], [2, 1]),
        lambda a, b: Hyperdirichlet.from_win_matrix(pd.DataFrame([[0, 2], [1, 0]], [a, b], [a, b])),
        lambda a, b: Hyperdirichlet.from_choices(pd.DataFrame([[2, 1]], columns=[a, b])),
        lambda a, b: Hyperdirichlet.from_rank_table(pd.DataFrame([[1, 1, 2], [2, 2, 1]], [a, b])),
    ],
)
def test_overlapping_intervals_are_distinct_players(build):
    first, second = pd.Interval(0, 2), pd.Interval(1, 3)
    assert build(first, second).win_probability(first, second) == pytest.approx(2 / 3)


def test_lookup_raises_for_unknown_player_when_names_have_equal_strings():
    with pytest.raises(bz.InputError, match="no player 2"):
        Hyperdirichlet([(1, 2), ("1", 1)]).test_value(2, 0.5)
