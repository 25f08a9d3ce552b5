"""Simulated low-rank data for the tests of dimension reduction."""

import numpy as np


def simulate_points(size, features, rank=3, seed=0, decay=0.7):
    rng = np.random.default_rng(seed)
    signal = (
        rng.normal(size=(size, rank)) * decay ** np.arange(rank) @ rng.normal(size=(rank, features))
    )
    return 3 * signal + rng.normal(size=(size, features))
