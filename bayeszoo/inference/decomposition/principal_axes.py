"""The leading principal axes, from the implicit or explicit Gram matrix of the data."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from bayeszoo.core.arrays import Array, Floats
from bayeszoo.inference.numerics.centering import (
    compute_centered_gram,
    has_cancellation_risk,
    sum_column_squares,
)

_MIN_EIGENVALUE_RATIO = 1e-6  # a Gram matrix resolves an eigenvalue this small to 10 digits
_MIN_RESIDUAL_FRACTION = 1e-4  # a smaller residual loses over 4 digits as a difference


class PrincipalAxes(NamedTuple):
    directions: Floats  # by (feature, axis), orthonormal
    scores: Floats
    sums_of_squares: Floats  # each axis's sum of squared scores
    residual: float  # the sum of squares outside the axes' span

    @property
    def total(self) -> float:
        return float(self.sums_of_squares.sum() + self.residual)


def _run_lanczos(
    multiply: Callable[[Floats], Floats], size: int, count: int, max_restarts: int | None = None
) -> Floats:
    """Return the leading eigenvectors of a symmetric operator with trace 1.

    The trace matters because ARPACK's tolerance is absolute for eigenvalues below 4e-11. Any looser
    tolerance than its default of machine precision can miss one copy of a repeated eigenvalue.
    """
    from scipy.sparse.linalg import LinearOperator, eigsh

    operator = LinearOperator((size, size), multiply, dtype=float)
    return eigsh(operator, count, maxiter=max_restarts, rng=0)[1][:, ::-1]


def _compute_eigenvectors(gram: Array, count: int) -> Floats:
    if (size := len(gram)) >= 300 + 30 * count:  # the measured crossover from LAPACK to ARPACK
        return _run_lanczos(partial(linalg.blas.dsymv, 1 / gram.trace(), gram.T), size, count)
    return linalg.eigh(gram, subset_by_index=(size - count, size - 1), check_finite=False)[1][
        :, ::-1
    ]


def _compute_directions(x: Floats, mean: Floats, count: int) -> tuple[Floats, float]:
    """Return the leading right singular vectors of x - mean, and its sum of squares."""
    n, q = x.shape
    # The Gram matrix costs about min(n, q) / 20 products with a vector, and a restart count + 10.
    if (max_restarts := min(n, q) // (20 * (count + 10))) >= 2:
        from scipy.sparse.linalg import ArpackNoConvergence

        if has_cancellation_risk(x, mean):
            x, mean = x - mean, np.zeros(q)
        flat = x.ravel("K")
        total = float(flat @ flat - n * mean @ mean)

        def multiply_by_gram(v: Floats) -> Floats:
            return ((x @ v) @ x - n * (mean @ v) * mean) / total

        with suppress(ArpackNoConvergence):
            return _run_lanczos(multiply_by_gram, q, count, max_restarts), total
    if n >= q:
        gram = compute_centered_gram(x, mean)
        return _compute_eigenvectors(gram, count), gram.trace()
    centered = x - mean
    gram = centered @ centered.T
    return np.linalg.qr(centered.T @ _compute_eigenvectors(gram, count)).Q, gram.trace()


def _normalize_signs(directions: Floats) -> Floats:
    largest = directions[np.abs(directions).argmax(axis=0), np.arange(directions.shape[1])]
    return directions * np.sign(largest)


def compute_principal_axes(x: Floats, mean: Floats, count: int) -> PrincipalAxes:
    """Return the `count` leading axes of x - mean, each with its largest entry positive."""
    directions, total = _compute_directions(x, mean, count)
    directions = _normalize_signs(directions)
    scores = x @ directions
    scores -= mean @ directions
    squares = sum_column_squares(scores)
    if squares[-1] < _MIN_EIGENVALUE_RATIO * squares[0]:
        centered = x - mean
        directions = _normalize_signs(np.linalg.svd(centered, full_matrices=False).Vh[:count].T)
        scores = centered @ directions
        squares = sum_column_squares(scores)
    residual = float(total - squares.sum())
    if count == x.shape[1]:
        residual = 0.0
    elif residual < _MIN_RESIDUAL_FRACTION * total:
        residual = float(np.square(x - mean - scores @ directions.T).sum())
    return PrincipalAxes(directions, scores, squares, residual)
