import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from support.matching_cases import draw_problem
from support.oracles import matching as oracle

import bayeszoo as bz

pytestmark = pytest.mark.filterwarnings("ignore::bayeszoo.TieWarning")


@given(draw_problem(max_size=5), st.integers(1, 5), st.integers(0, 12))
def test_best_pairing_matches_brute_force(problem, pairs, runners_up):
    model = bz.Matchmaking(*problem)
    pairs = min(pairs, *model.x.shape)
    all_scores = pd.Series(
        list((scores := oracle.score_pairings(model.expected_scores().to_numpy(), pairs)).values()),
        list(map(str, scores)),
    )
    tied = all_scores[all_scores > all_scores.max() - 1e-9]
    for enumerate in (False, True):
        optimum = model.best_pairing(pairs, enumerate, runners_up=runners_up)
        assert optimum.expected_score == pytest.approx(all_scores.max())
        assert sorted(str(tuple(p)) for p in [optimum.pairs, *optimum.ties]) == sorted(tied.index)
        assert not optimum.more_ties
        suboptimal = all_scores.drop(tied.index).nlargest(runners_up)
        np.testing.assert_allclose(
            [score for _, score in optimum.runners_up], suboptimal, atol=1e-9
        )
        np.testing.assert_allclose(
            [all_scores[str(tuple(p))] for p, _ in optimum.runners_up], suboptimal, atol=1e-9
        )
        assert len({str(p) for p, _ in optimum.runners_up}) == len(suboptimal)


@pytest.mark.parametrize(("seed", "pairs"), [(1, 3), (2, 3), (3, 3), (4, 1), (5, 4)])
def test_solver_matches_enumeration_for_groups_of_13_and_9(seed, pairs):
    model = bz.Matchmaking(*bz.Matchmaking.simulate(random_seed=seed).data)
    solved, enumerated = (
        model.best_pairing(pairs, enumerate, runners_up=60) for enumerate in (False, True)
    )
    assert (solved.pairs, solved.ties) == (enumerated.pairs, enumerated.ties)
    np.testing.assert_allclose(
        *([score for _, score in pairing.runners_up] for pairing in (solved, enumerated))
    )


@pytest.mark.slow
@pytest.mark.parametrize("pairs", [3, 60, 120])
def test_best_pairing_matches_scipy_for_large_groups(pairs):
    model = bz.Matchmaking(*bz.Matchmaking.simulate((150, 120), random_seed=1).data)
    padded = np.pad(model.expected_scores(), [(0, 120 - pairs), (0, 150 - pairs)])
    padded[150:, 120:] = -np.inf
    optimum = model.best_pairing(pairs)
    assert optimum.expected_score == pytest.approx(
        padded[linear_sum_assignment(padded, True)].sum()
    )
    assert len({str(p) for p in [optimum.pairs, *optimum.ties]}) == len(optimum.ties) + 1
