import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bayeszoo import Hyperdirichlet
from bayeszoo.inference.strengths.components import find_strong_components


@given(st.lists(st.permutations(range(7)).map(lambda order: order[:3]), min_size=1, max_size=8))
def test_strong_components_match_transitive_closure(orders):
    model = Hyperdirichlet.from_rankings(orders)
    reaches = np.eye(len(model.players), dtype=bool)
    for first, second, third in map(model.players.get_indexer, orders):
        reaches[first, second] = reaches[second, third] = True
    reaches = np.linalg.matrix_power(reaches, len(reaches))
    group, is_unbeaten = find_strong_components(model._terms)
    np.testing.assert_array_equal(group[:, None] == group, reaches & reaches.T)
    assert (group[:, None] >= group)[reaches].all()
    np.testing.assert_array_equal(is_unbeaten[group], ~(reaches & ~reaches.T).any(axis=0))
