"""Pools of rows with identical bounds and few completions, whose weights are computed once."""

import math
from typing import NamedTuple, Self

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.censored.bounds import CellBounds, enumerate_completions
from bayeszoo.inference.numerics import vector_math
from bayeszoo.inference.numerics.jit import jit_function

_MAX_POOLS, _MAX_COMPLETIONS = 2000, 20_000  # limit the time and memory of the enumeration
_MAX_COMPLETIONS_PER_ROW = 125  # above this, a convolution for each row is cheaper


class RowPools(NamedTuple):
    """The fields are concatenated over the pools."""

    starts: Ints  # by pool, and once more: the offsets into the next three fields
    row_starts: Ints  # the first cell of each row
    log_coefficients: Floats  # by completion: -sum(log(count!))
    values: Ints  # by (completion, cell), flattened
    unpooled_rows: Ints  # the remaining rows with several completions

    @classmethod
    def from_bounds(cls, bounds: CellBounds) -> Self:
        groups, unpooled_rows = _group_rows(bounds)
        parts = [(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64))]  # offsets start at 0
        for rows in groups:
            completions = enumerate_completions(bounds.select_row(rows[0]))
            log_coefficients = -np.vectorize(math.lgamma)(completions + 1).sum(axis=1)
            parts.append((bounds.row_starts[rows], log_coefficients, completions.ravel()))
        starts = np.cumsum([list(map(len, part)) for part in parts], axis=0)
        row_starts, log_coefficients, values = map(np.concatenate, zip(*parts, strict=True))
        return cls(starts, row_starts, log_coefficients, values, unpooled_rows)


def _group_rows(bounds: CellBounds) -> tuple[list[Ints], Ints]:
    """Return the rows of each pool, and the remaining rows with several completions."""
    (lower, upper), row = bounds.compute_feasible_bounds(), bounds.row
    row_count, log_sizes = len(bounds.remainder), np.log1p(upper - lower)
    log_products, max_log_sizes = np.bincount(row, log_sizes, row_count), np.zeros(row_count)
    np.maximum.at(max_log_sizes, row, log_sizes)
    # Rows are grouped by a 64-bit hash of their remainders, categories and bounds.
    keys = np.random.default_rng(0).integers(2**63, size=(len(bounds.visible_counts), 3))
    keys, hashes = keys[bounds.category], bounds.remainder.copy()
    np.add.at(hashes, row, keys[:, 0] * lower + keys[:, 1] * upper + keys[:, 2])
    free_rows = np.flatnonzero(log_products)
    order = free_rows[np.argsort(hashes[free_rows], kind="stable")]
    _, starts, sizes = np.unique(hashes[order], return_index=True, return_counts=True)
    # An upper bound on the number of completions: the other cells determine the widest one.
    log_counts = (log_products - max_log_sizes)[order[starts]]
    limits = np.minimum(_MAX_COMPLETIONS_PER_ROW * sizes, _MAX_COMPLETIONS)
    eligible = np.flatnonzero(log_counts <= np.log(limits))
    selected = eligible[np.argsort(-sizes[eligible])[:_MAX_POOLS]]
    groups = [order[starts[k] : starts[k] + sizes[k]] for k in selected]
    return groups, np.setdiff1d(free_rows, np.concatenate([order[:0], *groups]))


@jit_function
def draw_pooled_rows(
    pools: RowPools, category: Ints, log_p: Floats, buffer: Floats, key: np.uint64, hidden: Ints
) -> None:
    for pool in range(len(pools.starts) - 1):
        start, stop = pools.starts[pool], pools.starts[pool + 1]
        count, values = stop[1] - start[1], pools.values[start[2] : stop[2]]
        cell_count, weights = len(values) // count, buffer[:count]
        categories = category[pools.row_starts[start[0]] :]
        for k in range(count):
            weights[k] = pools.log_coefficients[start[1] + k]
            for cell in range(cell_count):
                weights[k] += values[k * cell_count + cell] * log_p[categories[cell]]
        vector_math.exponentiate_weights(weights)
        for k in range(1, count):
            weights[k] += weights[k - 1]
        for row in range(start[0], stop[0]):
            target = vector_math.generate_uniform(key, row) * weights[count - 1]
            k = vector_math.search_sorted(weights, target)
            for cell in range(cell_count):
                hidden[pools.row_starts[row] + cell] = values[k * cell_count + cell]
