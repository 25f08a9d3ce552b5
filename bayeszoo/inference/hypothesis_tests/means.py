"""Columnwise two-sample t tests. Each column omits its own missing values."""

from typing import NamedTuple

import numpy as np
import scipy

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.limits import MAX_PARAMETER_MAGNITUDE
from bayeszoo.inference.numerics.centering import compute_column_means, sum_column_squares


class TTests(NamedTuple):
    """The field names are the columns of `mean_tests(details=True)`."""

    difference: Floats
    t: Floats
    df: Floats
    p_value: Floats
    n_a: Ints
    n_b: Ints


def _center_columns(x: Floats) -> tuple[Ints, Floats, Floats]:
    """Return counts, means and residuals. A missing value or a constant has a residual of zero."""
    mean, count = compute_column_means(x), np.full(x.shape[1], len(x))
    residuals = x - mean
    if len(incomplete := np.flatnonzero(np.isnan(mean))):
        part = x[:, incomplete]
        is_present = ~np.isnan(part)
        count[incomplete] = part_count = is_present.sum(axis=0)
        first = part[is_present.argmax(axis=0), range(len(incomplete))]
        mean[incomplete] = first + np.nansum(part - first, axis=0) / np.maximum(part_count, 1)
        residuals[:, incomplete] = np.where(is_present, part - mean[incomplete], 0)
    return count, mean, residuals


def compute_t_tests(a: Floats, b: Floats, pooled: bool) -> TTests:
    """A column for which the test is undefined has NaN."""
    (m, mean_a, residuals_a), (n, mean_b, residuals_b) = _center_columns(a), _center_columns(b)
    squares_a, squares_b = sum_column_squares(residuals_a), sum_column_squares(residuals_b)
    is_constant = squares_a + squares_b < MAX_PARAMETER_MAGNITUDE**-2
    j = np.flatnonzero(is_constant)
    if len(j := j[residuals_a[:, j].any(axis=0) | residuals_b[:, j].any(axis=0)]):
        raise InputError(f"The variance of the column at index {j[0]} underflows. Rescale it.")
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if pooled:
            df = m + n - 2.0
            variance = (squares_a + squares_b) / df * (1 / m + 1 / n)
        else:
            term_a, term_b = squares_a / (m - 1) / m, squares_b / (n - 1) / n
            variance = term_a + term_b
            df = 1 / ((term_a / variance) ** 2 / (m - 1) + (term_b / variance) ** 2 / (n - 1))
        t = (mean_a - mean_b) / np.sqrt(variance)
    p = 2 * scipy.special.stdtr(df, -np.abs(t))
    # Two different constants have no t distribution, but do have an exact permutation test.
    j = np.flatnonzero(np.isinf(t) & is_constant)
    p[j] = np.where(m[j] == n[j], 2, 1) / scipy.special.binom(m[j] + n[j], m[j])
    return TTests(mean_a - mean_b, t, df, p, m, n)


def compute_correlations(a: Floats, b: Floats) -> Floats:
    """Return the pooled within-group correlation matrix of the nonconstant columns."""
    residuals = np.concatenate([_center_columns(x)[2] for x in (a, b)])
    norms = np.sqrt(sum_column_squares(residuals))
    residuals = residuals[:, norms > 0] / norms[norms > 0]
    return np.clip(residuals.T @ residuals, -1, 1)
