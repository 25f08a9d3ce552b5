import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.oracles import strengths as oracle
from support.strengths_cases import NAMES, STRENGTHS, compute_loglik

from bayeszoo import Hyperdirichlet


@pytest.mark.slow
@given(STRENGTHS, st.randoms(), st.booleans(), st.booleans())
def test_from_matches_loglik_matches_oracle(p, random, has_teams, is_fixed):
    rows = []
    for number in range(5):
        names = random.sample(NAMES, 4)
        sides = [names[:2], names[random.choice([1, 2]) :]] if has_teams else names[:2]
        home = sides[0] if not number else random.choice([*sides, None])
        rows.append([*sides, not number or random.random() < 0.3, home, random.choice([1, 2.5])])
    frame = pd.DataFrame(rows, columns=["winner", "loser", "drawn", "home", "n"])
    factors = {"draw_factor": 1.7, "multiplier": 1.4}
    arguments = {"draw_factor": 1.7, "advantage": 1.4} if is_fixed else {}
    model = Hyperdirichlet.from_matches(frame, drawn="drawn", home="home", count="n", **arguments)
    expected = sum(
        n * math.log(oracle.compute_match_probability(p, *row, 1.4, 1.7)) for *row, n in rows
    )
    assert compute_loglik(model, p, **{} if is_fixed else factors) == pytest.approx(expected)


def test_from_win_matrix_aligns_columns_and_applies_advantage():
    tables = [[0, 5], [3, 0]], [[0, 1], [2, 0]]
    home, away = (pd.DataFrame(table, [*"ab"], [*"ab"]) for table in tables)
    model = Hyperdirichlet.from_win_matrix(home, away[["b", "a"]], advantage=2)
    expected = np.log([2 / 3.5, 1.5 / 3.5, 3 / 4, 1 / 4]) @ [5, 1, 3, 2]
    assert model.loglik({"a": 0.1, "b": 0.15}) == pytest.approx(expected)
