"""The bounds of a table's hidden cells, and its completions: the counts that satisfy them."""

import math
from typing import NamedTuple, Self

import numpy as np

from bayeszoo.core.arrays import Bools, Ints

_MIN_EARLY_EXIT_SLACK = 1000  # a row with less is cheap to count, so the exact count continues


class CellBounds(NamedTuple):
    """The hidden cells in row-major order, and the sums of the visible ones."""

    visible_counts: Ints  # by category
    row_starts: Ints  # each row's first cell, then the number of cells
    remainder: Ints  # by row: the sum of its hidden cells
    category: Ints  # by cell, as are lower and upper
    lower: Ints
    upper: Ints

    @classmethod
    def from_table(cls, lower: Ints, upper: Ints, hidden: Bools, totals: Ints) -> Self:
        visible, (row, category) = np.where(hidden, 0, lower), np.nonzero(hidden)
        remainder = totals - visible.sum(axis=1)
        row_starts = np.append(0, hidden.sum(axis=1).cumsum())
        lower, upper = lower[hidden], np.minimum(upper[hidden], remainder[row])
        fields = visible.sum(axis=0), row_starts, remainder, category, lower, upper
        return cls(*(np.array(field, np.int64) for field in fields))

    @property
    def row(self) -> Ints:
        """The row of each cell."""
        return np.repeat(np.arange(len(self.remainder)), np.diff(self.row_starts))

    def select_row(self, row: int) -> CellBounds:
        cells = slice(*(ends := self.row_starts[row : row + 2]))
        fields = self.category[cells], self.lower[cells], self.upper[cells]
        return CellBounds(self.visible_counts, ends - ends[0], self.remainder[[row]], *fields)

    def compute_feasible_bounds(self) -> tuple[Ints, Ints]:
        """Return the bounds, tightened by each row's total."""
        row, lower, upper = self.row, self.lower, self.upper
        lower_slack, upper_slack = (
            (self.remainder - np.bincount(row, bound, len(self.remainder)).astype(np.int64))[row]
            for bound in (lower, upper)
        )
        return np.maximum(lower, upper + upper_slack), np.minimum(upper, lower + lower_slack)

    def list_free_rows(self) -> list[tuple[Ints, Ints, int]]:
        """Return (free cells, their upper - lower, slack) for each row with several completions.

        The slack is the sum of the cells' counts above their lower bounds.
        """
        (lower, upper), rows = self.compute_feasible_bounds(), []
        widths = upper - lower
        for row in np.unique(self.row[widths > 0]):
            cells = np.arange(*self.row_starts[row : row + 2])
            free = cells[widths[cells] > 0]
            rows.append((free, widths[free], int(self.remainder[row] - lower[cells].sum())))
        return rows


def compute_log_completion_count(bounds: CellBounds, limit: int) -> float:
    """Return the log of the number of completions, or a lower bound on it above `limit`."""
    log_count = 0.0
    for _, widths, slack in bounds.list_free_rows():
        # The count is symmetric and unimodal in the slack.
        slack = min(slack, int(widths.sum()) - slack, limit)
        counts = np.zeros(slack + 1)  # by the sum of the cells so far; rescaled against overflow
        counts[0] = 1
        for width in widths:
            counts = np.cumsum(counts)
            counts[width + 1 :] -= counts[: -width - 1].copy()
            log_count += math.log(counts.max())
            counts /= counts.max()
        log_count += math.log(max(counts[-1], 1e-300))
        if slack > _MIN_EARLY_EXIT_SLACK and log_count > math.log(limit):
            break
    return log_count


def enumerate_completions(bounds: CellBounds) -> Ints:
    """Return every completion, by (completion, cell)."""
    completions = bounds.compute_feasible_bounds()[0][None]
    for cells, widths, row_slack in bounds.list_free_rows():
        slack, suffix_widths = np.full(len(completions), row_slack), widths.sum() - widths.cumsum()
        for cell, width, suffix_width in zip(cells, widths, suffix_widths, strict=True):
            minimum = np.maximum(slack - suffix_width, 0)
            branch_counts = np.minimum(slack, width) - minimum + 1
            parent = np.repeat(np.arange(len(completions)), branch_counts)
            offsets = minimum + branch_counts - branch_counts.cumsum()
            increment = np.arange(len(parent)) + offsets[parent]
            completions, slack = completions[parent], slack[parent] - increment
            completions[:, cell] += increment
    return completions
