import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.oracles import strengths as oracle
from support.strengths_cases import NAMES, STRENGTHS, compute_loglik

import bayeszoo as bz
from bayeszoo import Hyperdirichlet


@given(
    STRENGTHS,
    st.lists(st.tuples(st.permutations(NAMES), st.integers(0, 3)), min_size=1, max_size=3),
)
def test_from_rankings_loglik_matches_oracle(p, specifications):
    def build_order(a, b, c, d, e, shape):
        return [[a, b, c], [a, [b, c], d, e], [a, b, [c, d, e]], [[a, b], [c, d], e]][shape]

    orders = [build_order(*order, shape) for order, shape in specifications]
    expected = sum(
        (k + 1) * math.log(oracle.compute_ranking_probability(p, order))
        for k, order in enumerate(orders)
    )
    model = Hyperdirichlet.from_rankings(orders, range(1, len(orders) + 1))
    assert compute_loglik(model, p) == pytest.approx(expected)
    combined = sum(
        (Hyperdirichlet.from_rankings([order], [k + 1]) for k, order in enumerate(orders)),
        Hyperdirichlet(),
    )
    assert compute_loglik(combined, p) == pytest.approx(expected)


def test_from_rankings_warns_when_ties_are_approximated():
    with pytest.warns(bz.ModelWarning, match="Efron"):
        model = Hyperdirichlet.from_rankings([[["a", "b", "c"], "d"]])
    p = {"a": 0.2, "b": 0.2, "c": 0.2, "d": 0.4}
    assert model.loglik(p) == pytest.approx(
        math.log(oracle.compute_ranking_probability(p, [["a", "b", "c"], "d"]))
    )


def test_from_rank_table_handles_non_finishers_and_non_starters():
    p = dict(zip(NAMES, [0.1, 0.15, 0.2, 0.25, 0.3], strict=True))
    ranks = {"race1": [2, "Ret", 1, "DNS", "Ret"], "race2": [1, 2, 0, 3, None], "points": 99}
    orders = ["c", "a", ["b", "e"]], [*"abd"]
    expected = sum(math.log(oracle.compute_ranking_probability(p, order)) for order in orders)
    model = Hyperdirichlet.from_rank_table(pd.DataFrame(ranks, NAMES))
    assert model.loglik(p) == pytest.approx(expected)


def test_from_choices_excludes_blank_cells_from_subset():
    model = Hyperdirichlet.from_choices(pd.DataFrame([[2, 0, None, 1, None]], columns=NAMES))
    assert model.loglik([0.1, 0.15, 0.2, 0.25, 0.3]) == pytest.approx(math.log(0.2**2 * 0.5))
