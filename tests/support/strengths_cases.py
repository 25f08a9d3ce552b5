"""Data and builders shared by the tests of Hyperdirichlet."""

import numpy as np
from hypothesis import strategies as st

from bayeszoo import Hyperdirichlet

NAMES = [*"abcde"]
TENNIS_TERMS = [
    (["S", "a"], 9),
    (["S", "b"], 3),
    (["S", "c"], 2),
    ("a", 2),
    ("b", 1),
    ("c", 1),
    (["S", "a", "b"], -10),
    (["S", "a", "c"], -8),
]
STRENGTHS = st.lists(st.floats(0.01, 1), min_size=5, max_size=5).map(
    lambda p: dict(zip(NAMES, np.divide(p, sum(p)), strict=True))
)


def compute_loglik(model, p, **factors):
    return model.loglik({name: p[name] for name in model.players}, **factors)


def build_match_model(winners, losers, drawn=None, **settings):
    frame = {"winner": [*winners], "loser": [*losers], "drawn": drawn or 0}
    return Hyperdirichlet.from_matches(frame, drawn="drawn", **settings)
