"""Data and settings shared by the elastic net's tests."""

import numpy as np

UNSCALED_NO_INTERCEPT = {"standardize": False, "intercept": False}


def simulate_data(row_count, feature_count, correlation=0.5, seed=0):
    """Return equicorrelated columns, and a response that depends on the first three."""
    rng = np.random.default_rng(seed)
    x = (1 - correlation) ** 0.5 * rng.normal(size=(row_count, feature_count))
    x += correlation**0.5 * rng.normal(size=(row_count, 1))
    return x, x[:, :3] @ [2, -1, 0.5][:feature_count] + rng.normal(size=row_count) + 1
