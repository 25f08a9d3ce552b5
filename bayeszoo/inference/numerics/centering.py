"""Column means, standard deviations and centered Gram matrices."""

import numpy as np

from bayeszoo.core.arrays import Floats


def compute_column_means(x: Floats) -> Floats:
    """A constant column's mean is exact, so that centering gives zeros."""
    mean = np.ones(len(x)) @ x / len(x)
    nearly_constant = np.flatnonzero(np.abs(mean - x[0]) <= 1e-15 * len(x) * np.abs(mean))
    mean[nearly_constant] = x[0, nearly_constant] + (
        x[:, nearly_constant] - x[0, nearly_constant]
    ).mean(axis=0)
    return mean


def sum_column_squares(x: Floats) -> Floats:
    return np.einsum("ij,ij->j", x, x)


def compute_column_sds(variance: Floats, mean: Floats) -> Floats:
    """Zero for a column that varies only by rounding, such as a total of shares."""
    sd = np.sqrt(variance)
    return np.where(sd > 2e-15 * np.abs(mean), sd, 0)


def has_cancellation_risk(x: Floats, mean: Floats) -> bool:
    """Return whether subtracting the means after summing could lose over five digits."""
    sample = x[:: len(x) // 200 + 1] - mean  # its sum of squares is a lower bound
    return bool((len(x) * mean**2 > 1e5 * sum_column_squares(sample)).any())


def compute_centered_gram(x: Floats, mean: Floats) -> Floats:
    """(x - mean)' (x - mean), without a centred copy if that is safe."""
    if has_cancellation_risk(x, mean):
        centred = x - mean
        return centred.T @ centred
    gram = x.T @ x
    return np.subtract(gram, np.outer(len(x) * mean, mean), gram)
