"""A compressed sparse row format for weighted sums of columns, which kernels can read.

A nested row stores only its difference from the previous row, so the size of a ranking is linear
in its length. A run is a row that is not nested, with the nested rows that follow it.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from bayeszoo.core.arrays import Array, Bools, Floats, Ints
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.inference.numerics.jit import jit_entry_point


class Rows(NamedTuple):
    start: Array  # unsigned, like `column`, so that Numba omits its negative-index checks
    column: Array
    weight: Floats
    is_nested: Bools

    @classmethod
    def from_arrays(cls, start: Any, column: Any, weight: Any, is_nested: Any = None) -> Self:
        """Convert to the dtypes and memory layout for which the kernels are compiled."""
        is_nested = np.zeros(len(start) - 1, bool) if is_nested is None else is_nested
        typed_arrays = (start, np.uint32), (column, np.uint32), (weight, float), (is_nested, bool)
        return cls(*(np.require(array, dtype, ["C", "W"]) for array, dtype in typed_arrays))

    @classmethod
    def from_matrix(cls, matrix: Any) -> Self:
        return cls.from_arrays(matrix.indptr, matrix.indices, matrix.data)

    @classmethod
    def compress_matrix(cls, matrix: Any) -> Self:
        """Nest each row that contains the previous row, if that shortens it."""
        full = cls.from_matrix(matrix)
        rows = cls._make(map(np.zeros_like, full))
        _nest_rows(full, rows, np.zeros(matrix.shape[1]))
        end = rows.start[-1]
        return rows._replace(column=rows.column[:end], weight=rows.weight[:end])

    def count_expanded_entries(self) -> Ints:
        """Return each row's entry count, including the preceding rows of its run."""
        start = self.start.astype(np.int64)
        run_start = np.maximum.accumulate(np.where(self.is_nested, 0, start[:-1]))
        return start[1:] - run_start

    def to_matrix(self, column_count: int) -> Any:
        """Return a SciPy CSR array in which no row is nested."""
        row_count, entries = len(self.is_nested), int(self.count_expanded_entries().sum())
        check_memory_limit(4 * entries, "The expanded terms", "Use shorter rankings.")
        start, column = np.zeros(row_count + 1, np.uint32), np.empty(entries, np.uint32)
        full = Rows(start, column, np.empty(entries), np.zeros(row_count, bool))
        _expand_rows(self, full, np.full(column_count, -1))
        arrays = full.weight, column.view(np.int32), start.view(np.int32)
        return sparse.csr_array(arrays, (row_count, column_count))

    def compute_sums(self, vector: Floats) -> Floats:
        multiply_rows(self, vector, sums := np.empty(len(self.is_nested)))
        return sums

    def append_rows(self, other: Rows) -> Rows:
        shifted = other._replace(start=other.start[1:] + self.start[-1])
        return Rows._make(map(np.append, self, shifted, strict=True))


@jit_entry_point
def _nest_rows(full: Rows, rows: Rows, previous_weight: Floats) -> None:
    """Compress `full` into `rows`. `previous_weight` is zeroed scratch, by column."""
    end = previous_size = 0
    for t in range(len(full.is_nested)):
        entries = range(full.start[t], full.start[t + 1])
        contained_count = equal_count = 0
        for entry in entries:
            previous = previous_weight[full.column[entry]]
            contained_count += 0 < previous <= full.weight[entry]
            equal_count += previous == full.weight[entry]
        rows.is_nested[t] = is_nested = contained_count == previous_size and equal_count > 0
        for entry in entries:
            rows.column[end] = full.column[entry]
            rows.weight[end] = full.weight[entry] - is_nested * previous_weight[full.column[entry]]
            end += rows.weight[end] > 0
        for entry in range(full.start[max(t - 1, 0)], full.start[t]):
            previous_weight[full.column[entry]] = 0.0
        for entry in entries:
            previous_weight[full.column[entry]] = full.weight[entry]
        rows.start[t + 1] = end
        previous_size = len(entries)


@jit_entry_point
def _expand_rows(rows: Rows, full: Rows, column_offset: Ints) -> None:
    """Expand `rows` into `full`. `column_offset` merges a row's repeated columns."""
    end = run_start = 0
    for t in range(len(rows.is_nested)):
        row_start = end
        if not rows.is_nested[t]:
            run_start = t
        for entry in range(rows.start[run_start], rows.start[t + 1]):
            column = rows.column[entry]
            if column_offset[column] < row_start:
                column_offset[column] = end
                full.column[end], full.weight[end] = column, 0.0
                end += 1
            full.weight[column_offset[column]] += rows.weight[entry]
        full.start[t + 1] = end


@jit_entry_point
def multiply_rows(rows: Rows, vector: Floats, sums: Floats) -> None:
    total = 0.0
    for t in range(len(sums)):
        total = total if rows.is_nested[t] else 0.0
        for entry in range(rows.start[t], rows.start[t + 1]):
            total += rows.weight[entry] * vector[rows.column[entry]]
        sums[t] = total


@jit_entry_point
def add_transposed_product(rows: Rows, vector: Floats, out: Floats) -> None:
    suffix_sum = 0.0
    for t in range(len(vector) - 1, -1, -1):
        suffix_sum += vector[t]
        for entry in range(rows.start[t], rows.start[t + 1]):
            out[rows.column[entry]] += rows.weight[entry] * suffix_sum
        suffix_sum = suffix_sum if rows.is_nested[t] else 0.0
