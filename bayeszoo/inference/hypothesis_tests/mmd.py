"""The maximum mean discrepancy with a Gaussian kernel (Gretton et al., 2012).

For the first sample's indicator z, both statistics follow from z' K z and the row sums of K, so
one matrix product evaluates a batch of permutations.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from bayeszoo.core.arrays import Bools, Floats
from bayeszoo.core.progress import Progress

_BATCH_VALUES = 2_000_000  # 16 MB of indicators per matrix product


def compute_squared_distances(a: Floats, b: Floats) -> Floats:
    """Return the matrix for the pooled rows. Tied rows have a distance of exactly zero."""
    # A large common offset would cause cancellation, so one of the rows is the origin.
    distances, norms = _compute_distances_about(b[0], a, b)
    if np.median(norms) > 1e4 * _estimate_median(distances):  # the origin was an outlier
        return _compute_distances_about(np.median(np.concatenate([a, b]), axis=0), a, b)[0]
    return distances


def _compute_distances_about(origin: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    pooled = np.empty((len(a) + len(b), a.shape[1]), order="F" if np.isfortran(a) else "C")
    np.subtract(a, origin, out=pooled[: len(a)])
    np.subtract(b, origin, out=pooled[len(a) :])
    distances = pooled @ pooled.T
    norms = distances.diagonal().copy()
    distances *= -2
    distances += norms
    distances += norms[:, None]
    distances[distances < 1e-14 * norms] = 0  # rounding error
    return distances, norms


def _estimate_median(matrix: Floats) -> float:
    return float(np.median(matrix[:: len(matrix) // 30 + 1]))


def compute_median_beta(distances: Floats) -> float:
    """Return the reciprocal of the median nonzero squared distance."""
    nonzero = distances[np.tri(len(distances), k=-1, dtype=bool) & (distances > 0)]
    return 1 / float(np.median(nonzero, overwrite_input=True)) if len(nonzero) else 1.0


class KernelMatrix:
    """Stored with a zero diagonal and, for a wide kernel, minus one. It overwrites `distances`.

    Both terms are invariant under permutation, and would cause cancellation.
    """

    def __init__(self, distances: Floats, beta: float, m: int, n: int) -> None:
        self.m, self.n = m, n
        with np.errstate(over="ignore"):
            distances *= -beta
            is_wide = _estimate_median(distances) > -1
        self.matrix = (np.expm1 if is_wide else np.exp)(distances, out=distances)
        np.fill_diagonal(self.matrix, 0)
        self.constant = 0.0 if is_wide else 1 / m + 1 / n  # what the biased statistic then lacks
        self.row_sums = self.matrix.sum(axis=1)
        self.median_row_sum = float(np.median(self.row_sums)) + (m + n - 1 if is_wide else 0)

    def compute_statistics(self, masks: Bools) -> Floats:
        """Return the biased statistic minus `constant`, and the unbiased one, for each mask."""
        m, n = self.m, self.n
        indicators = masks.astype(float)
        first = np.vecdot(indicators @ self.matrix, indicators)
        between = indicators @ self.row_sums - first
        second = self.row_sums.sum() - first - 2 * between
        within = first / m**2 + second / n**2, first / (m * (m - 1)) + second / (n * (n - 1))
        return np.column_stack(within) - 2 * between[:, None] / (m * n)

    def compute_null(
        self, permutations: int, rng: np.random.Generator, progress: Progress
    ) -> tuple[Floats, bool]:
        """Return the splits' statistics, the observed first, and whether those are all splits."""
        m, n = self.m, self.n
        size = max(_BATCH_VALUES // (m + n), 1)
        # comb(80, 40) exceeds any number of permutations, and a larger one is slow to compute.
        is_exact = math.comb(m + n, min(m, n, 40)) <= permutations + 1
        if is_exact:
            batches = _iter_all_splits(m, n, size)
        else:
            batches = _iter_random_splits(m, n, size, permutations, rng, progress)
        values = np.concatenate([self.compute_statistics(masks) for masks in batches])
        if is_exact and m > n:
            values = values[::-1]
        rounding_error = 1e-14 * np.abs(self.row_sums).sum() / min(m, n) ** 2
        return np.where(np.abs(values - values[0]) <= rounding_error, values[0], values), is_exact


def _iter_all_splits(m: int, n: int, batch_size: int) -> Iterator[Bools]:
    """Enumerate the smaller sample's members. The observed split is first, or last if m > n."""
    combinations = itertools.combinations(range(m + n), min(m, n))
    for indices in itertools.batched(combinations, batch_size, strict=False):
        masks = np.full((len(indices), m + n), m > n)
        np.put_along_axis(masks, np.array(indices), m <= n, 1)
        yield masks


def _iter_random_splits(
    m: int, n: int, batch_size: int, count: int, rng: np.random.Generator, progress: Progress
) -> Iterator[Bools]:
    yield np.arange(m + n)[None] < m
    progress.start_stage("Permuting", count)
    for start in range(0, count, batch_size):
        keys = rng.random((min(batch_size, count - start), m + n))
        yield keys < np.partition(keys, m)[:, m, None]
        progress.advance(len(keys))


def compute_distribution_free_bound(m: int, n: int, level: float) -> float:
    """Return a critical value of the biased statistic that holds for any distribution.

    Under the null hypothesis its square root has mean at most sqrt(1 / m + 1 / n), and McDiarmid's
    inequality bounds the excess.
    """
    return (1 / m + 1 / n) * (1 + math.sqrt(-2 * math.log(level))) ** 2
