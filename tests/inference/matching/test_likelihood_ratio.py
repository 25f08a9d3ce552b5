import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.matching_cases import draw_problem
from support.oracles import matching as oracle

import bayeszoo as bz
from bayeszoo.inference.matching import likelihood_ratio


@given(draw_problem(), st.randoms())
def test_p_value_matches_brute_force_at_any_null_parameter(problem, random):
    x, _, follow, _ = problem
    null_list = random.choice(oracle.enumerate_lists(x.shape[1], follow))
    test = bz.Matchmaking(*problem).test_favourite(null_list[0], "y")
    statistic, p_value = oracle.run_favorite_test(x, null_list[0], follow, null_list)
    assert (test.statistic, test.p_value) == pytest.approx(
        (statistic, p_value), rel=1e-9, abs=1e-14
    )
    assert test.bounds == (test.p_value, test.p_value)


@pytest.mark.slow
def test_lattice_bounds_contain_exact_p_value(monkeypatch):
    data = bz.Matchmaking.simulate((60, 6), (0.5, 0.6, 0.45, 0.4), random_seed=1).data
    exact = bz.Matchmaking(*data, (0.5, 0.6, 0.45, 0.4)).test_favourite()
    assert exact["p_value"].equals(exact["p_value_at_least"])
    monkeypatch.setattr(likelihood_ratio, "MAX_TERMS", 10)
    bounded = bz.Matchmaking(*data, (0.5, 0.6, 0.45, 0.4)).test_favourite()
    assert exact["p_value"].between(bounded["p_value_at_least"], bounded["p_value"]).all()
    width = (bounded["p_value"] - bounded["p_value_at_least"]).iloc[60:]
    assert 0 < width.min() <= width.max() < 0.02


@pytest.mark.slow
def test_p_value_is_binomial_in_large_groups():
    x, y = bz.Matchmaking.simulate((300, 400), random_seed=1).data
    x.iloc[:, 0] = np.int8(np.arange(300) >= 45)
    test = bz.Matchmaking(x, y).test_favourite("Y001", simulations=20_000, random_seed=1)
    assert test.p_value == pytest.approx(stats.binom.sf(44, 300, 0.1), rel=1e-9)
    assert abs(test.simulated_p_value - test.p_value) < 4.5 * test.standard_error
    test.plot().canvas.draw()
