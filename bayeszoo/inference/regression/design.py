"""The design matrix on the scale where the penalty applies."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.numerics.centering import (
    compute_centered_gram,
    compute_column_means,
    compute_column_sds,
    has_cancellation_risk,
    sum_column_squares,
)

TINY = 1e-300  # added to a divisor that is zero for a constant column
_QR_BLOCK_ROWS = 4096  # a block of this many rows stays in the CPU cache


class Statistics(NamedTuple):
    """Sufficient statistics of the columns of x, followed by y."""

    row_count: int
    mean: Floats
    scatter: Floats  # the centered Gram matrix; for wide data, only its diagonal


def compute_statistics(x: Floats, y: Floats) -> Statistics:
    x_mean, y_mean = compute_column_means(x), compute_column_means(y[:, None])
    y = y - y_mean
    xy = y @ (x - x_mean) if has_cancellation_risk(x, x_mean) else y @ x - y.sum() * x_mean
    scatter = np.empty((len(x_mean) + 1,) * 2)
    scatter[:-1, :-1] = compute_centered_gram(x, x_mean)
    scatter[-1] = scatter[:, -1] = np.append(xy, y @ y)
    return Statistics(len(x), np.append(x_mean, y_mean), scatter)


def pool_statistics(parts: Sequence[Statistics]) -> Statistics:
    counts, means = np.array([p.row_count for p in parts]), np.array([p.mean for p in parts])
    mean = means[0] + counts @ (means - means[0]) / counts.sum()  # exact for a constant column
    scatter = (means - mean).T * counts @ (means - mean)
    for part in parts:
        scatter += part.scatter
    return Statistics(int(counts.sum()), mean, scatter)


class ScaledDesign:
    """The penalized columns X = (x - x_mean) / scale. Without an intercept the means are zero.

    For tall data, `matrix` is X'X / n and `vector` is X'y / n. For wide data, which need a
    `Design`, they are X' / sqrt(n) and y / sqrt(n).
    """

    def __init__(self, statistics: Statistics, standardize: bool, intercept: bool) -> None:
        n, mean, scatter = statistics
        self.row_count, self.feature_count, self.is_tall = n, len(mean) - 1, scatter.ndim == 2
        self.standardize, self.intercept = standardize, intercept
        self.centered_df = n - 1 if intercept else n
        center = mean if intercept else np.zeros_like(mean)
        self.x_mean, self.y_mean = center[:-1], float(center[-1])
        variance = (scatter.diagonal() if self.is_tall else scatter) / n
        sd = compute_column_sds(variance, mean)[:-1]
        self.scale = np.where(standardize & (sd > 0), sd, 1)
        # An intercept absorbs a constant column, so its factor is zero.
        self._factor = np.where(intercept & (sd == 0), 0, 1 / self.scale)
        mean_squares = variance + (mean - center) ** 2
        self.mean_squares = mean_squares[:-1] * self._factor**2
        self.y_rms = math.sqrt(mean_squares[-1])
        if self.is_tall:
            gram = scatter if intercept else scatter + n * np.outer(mean, mean)
            self.matrix = gram[:-1, :-1] * np.outer(self._factor / n, self._factor)
            self.vector = self.gradient_at_zero = gram[-1, :-1] * self._factor / n

    def compute_intercepts(self, coefficients: Floats) -> Floats:
        """`coefficients` are in the data's units, along the last axis."""
        return self.y_mean - coefficients @ self.x_mean


class Design(ScaledDesign):
    """A scaled design that retains its rows."""

    def __init__(self, x: Floats, y: Floats, standardize: bool, intercept: bool) -> None:
        self.x, self.y, n = x, y, len(x)
        if n > x.shape[1]:
            super().__init__(compute_statistics(x, y), standardize, intercept)
            return
        x_mean, y_mean = compute_column_means(x), compute_column_means(y[:, None])
        centered = np.subtract(x.T, x_mean[:, None], order="C")
        scatter = np.append(sum_column_squares(centered.T), (y - y_mean) @ (y - y_mean))
        super().__init__(Statistics(n, np.append(x_mean, y_mean), scatter), standardize, intercept)
        factor = self._factor[:, None] / math.sqrt(n)
        self.matrix = np.multiply(centered if intercept else x.T, factor, out=centered)
        self.vector = (y - self.y_mean) / math.sqrt(n)
        self.gradient_at_zero = self.matrix @ self.vector

    @cached_property
    def reduced_data(self) -> tuple[Floats, Floats]:
        """X' and y - y_mean or, for tall data, their QR factor R, with the same Gram matrix."""
        y = self.y - self.y_mean
        if not self.is_tall:
            return self.matrix * math.sqrt(self.row_count), y
        r = np.empty((0, self.feature_count + 1))
        step = max(_QR_BLOCK_ROWS, 20 * self.feature_count)  # factorizing R again adds at most 5%
        for start in range(0, self.row_count, step):
            rows = slice(start, start + step)
            block = np.column_stack([(self.x[rows] - self.x_mean) * self._factor, y[rows]])
            r = np.linalg.qr(np.vstack([r, block]), mode="r")
        return r.T[:-1].copy(), r.T[-1].copy()

    def compute_rank(self) -> int:
        normalized = self.reduced_data[0] / np.sqrt(self.mean_squares + TINY)[:, None]
        return int(np.linalg.matrix_rank(normalized, rtol=math.ulp(1) * max(self.x.shape)))

    def build_penalty_grid(self, count: int) -> Floats:
        """Descend from the smallest penalty with a zero solution to a negligible one."""
        min_rms = float(np.sqrt(self.mean_squares[self.mean_squares > 0].min()))
        largest = float(np.abs(self.gradient_at_zero).max()) or min_rms * self.y_rms
        ratio = 1e-4 if self.is_tall else 1e-3
        return np.geomspace(largest, ratio * min(largest, min_rms * self.y_rms, min_rms**2), count)


def compute_penalty_term(beta: Floats) -> Floats:
    return (np.abs(beta) + beta**2).sum(axis=-1)
