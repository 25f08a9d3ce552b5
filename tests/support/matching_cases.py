"""A Hypothesis strategy for small matchmaking problems."""

from hypothesis import strategies as st

import bayeszoo as bz

FOLLOW_PROBABILITIES = st.lists(
    st.sampled_from([0, 0.1, 0.3, 0.3, 0.5, 0.75, 0.9, 1]), min_size=2, max_size=4
)


@st.composite
def draw_problem(draw, max_size=4):
    follow, sizes = draw(FOLLOW_PROBABILITIES), draw(st.tuples(*[st.integers(1, max_size)] * 2))
    x, y = bz.Matchmaking.simulate(sizes, follow, random_seed=draw(st.integers(0, 999))).data
    scores = draw(st.lists(st.integers(-2, 5), min_size=len(follow), max_size=len(follow)))
    return x.to_numpy(), y.to_numpy(), follow, scores
