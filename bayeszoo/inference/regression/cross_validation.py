"""K-fold cross-validation of the penalty."""

from functools import cached_property

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.regression.design import (
    TINY,
    Design,
    ScaledDesign,
    Statistics,
    compute_statistics,
    pool_statistics,
)
from bayeszoo.inference.regression.solver import Solver

_BATCH_SIZE = 10  # penalties between tests of the stopping rule
_GRID_EXTENSION = 0.6 ** np.arange(1, 31)  # multiples of the grid's last penalty, down to 2e-7
_MIN_RELATIVE_ERROR = 1e-7  # a quadratic form this far below its terms has cancelled too far
_MAX_POOLED_FOLDS = 20  # pooling the other folds' statistics takes quadratic time


class _Fold:
    def __init__(
        self, design: Design, training: ScaledDesign, rows: Ints, statistics: Statistics | None
    ) -> None:
        """`rows` are the held-out rows of `design`, and `statistics` are theirs."""
        self.design, self.training, self.rows, self.statistics = design, training, rows, statistics
        self.solver = Solver(training)

    def compute_errors(self, penalties: Floats, tolerance: float) -> Floats:
        """Return mean squared errors relative to y's mean square, so their squares are finite."""
        path = self.solver.solve_path(penalties, tolerance) / self.training.scale
        weights = np.column_stack([path, -np.ones(len(path))]) / self.design.y_rms
        center = np.append(self.training.x_mean, self.training.y_mean)
        if self.statistics is not None:
            row_count, mean, scatter = self.statistics
            squares = np.vecdot(weights @ scatter, weights)
            if (squares > _MIN_RELATIVE_ERROR * weights**2 @ scatter.diagonal()).all():
                return squares / row_count + (weights @ (mean - center)) ** 2
        return np.mean((weights @ (self._held_out_data - center).T) ** 2, axis=1)

    @cached_property
    def _held_out_data(self) -> Floats:
        return np.column_stack([self.design.x[self.rows], self.design.y[self.rows]])


class CrossValidator:
    """Assigns rows to folds by a fixed permutation. Each training set is scaled separately.

    For very tall data, each training set pools the other folds' sufficient statistics.
    """

    def __init__(self, design: Design, fold_count: int) -> None:
        assignment = np.random.default_rng(0).permutation(design.row_count) % fold_count
        held_out = [np.flatnonzero(assignment == k) for k in range(fold_count)]
        self.design, self.fold_sizes = design, np.bincount(assignment)
        self.max_penalty = np.abs(design.gradient_at_zero).max() + TINY
        x, y, settings = design.x, design.y, (design.standardize, design.intercept)
        self.folds = []
        if fold_count <= _MAX_POOLED_FOLDS and design.row_count > 5 * design.feature_count:
            parts = [compute_statistics(x[rows], y[rows]) for rows in held_out]
            for k, rows in enumerate(held_out):
                training = ScaledDesign(pool_statistics(parts[:k] + parts[k + 1 :]), *settings)
                self.folds.append(_Fold(design, training, rows, parts[k]))
        else:
            for k, rows in enumerate(held_out):
                training = Design(x[assignment != k], y[assignment != k], *settings)
                self.folds.append(_Fold(design, training, rows, None))

    def evaluate_penalties(self, penalties: Floats) -> Floats:
        """Return a row for each penalty: the penalty, mean squared error and standard error."""
        # A KKT tolerance above the penalty would not tell the penalties apart.
        tolerance = float(np.clip(penalties.min() / self.max_penalty / 10, 1e-12, 1e-5))
        errors = np.array([fold.compute_errors(penalties, tolerance) for fold in self.folds])
        mean = np.average(errors, 0, self.fold_sizes)
        variance = np.average((errors - mean) ** 2, 0, self.fold_sizes) / (len(errors) - 1)
        unit = self.design.y_rms**2
        return np.column_stack([penalties, unit * mean, unit * np.sqrt(variance)])

    def search_penalties(self, penalties: Floats) -> Floats:
        """Evaluate decreasing penalties until the error is clearly above its minimum.

        The grid is extended, since nearly collinear columns may need a very small penalty.
        """
        table = np.empty((0, 3))
        grid = np.append(penalties, penalties[-1] * _GRID_EXTENSION)
        for start in range(0, len(grid), _BATCH_SIZE):
            table = np.vstack([table, self.evaluate_penalties(grid[start : start + _BATCH_SIZE])])
            _, min_error, margin = table[table[:, 1].argmin()]
            errors = table[:, 1]
            if errors[-_BATCH_SIZE // 2 :].min() > min_error + max(margin, 0.03 * min_error):
                break
            is_flat = errors[-1] > 0.95 * errors[-_BATCH_SIZE]
            if is_flat and len(table) >= len(penalties) and not self.design.is_tall:
                break
        return table
