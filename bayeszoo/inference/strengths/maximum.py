"""The maximum likelihood estimate or, where none exists, the supremum and its groups."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.inference.strengths.components import find_strong_components
from bayeszoo.inference.strengths.derivatives import Constraint, Objective, Point
from bayeszoo.inference.strengths.layout import BLOCK_SIZE, FACTOR_COUNT, FACTORS, STRENGTHS, THETA
from bayeszoo.inference.strengths.newton import maximize_objective
from bayeszoo.inference.strengths.rows import Rows
from bayeszoo.inference.strengths.terms import Terms

RESTARTS, _MIN_RESTARTS, _LARGE_TERM_COUNT = 12, 2, 20_000
VALUE_TOLERANCE = 1e-9  # log likelihoods that differ by less are equal
_INFORMATION_TOLERANCE = 1e-7  # smaller entries and eigenvalues are treated as zero
_MAX_DENSE_PLAYERS = 3000  # the limit for a dense eigendecomposition of the information
_MAX_LOG_FACTOR = 12  # a log factor of larger magnitude is treated as divergent


def _build_limit_objective(terms: Terms, group: Ints) -> Objective:
    """Return the limit in which each group is infinitely stronger than the groups that it beat."""
    matrix = terms.matrix.copy()
    entry_group = group[matrix.indices // BLOCK_SIZE]
    strongest = np.maximum.reduceat(entry_group, matrix.indptr[:-1])
    matrix.data *= entry_group == np.repeat(strongest, np.diff(matrix.indptr))
    matrix.eliminate_zeros()
    return Objective.from_terms(terms, Rows.compress_matrix(matrix))


class Optimizer:
    """Maximizes the log likelihood. `is_concave` holds in the strengths or in their logs."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.unconstrained = Constraint.create_identity(terms)
        if terms.is_ordered and terms.power.max(initial=0) <= 0:
            self.objective, self.is_concave = Objective.from_terms(terms, terms.rows), True
        else:
            matrix, power, column_power, log_constant = terms.scale_free
            rows = Rows.compress_matrix(matrix)
            self.objective = Objective(rows, power, column_power, log_constant, terms.drawn_count)
            is_concave_in_logs = power.max(initial=0) <= 0
            is_nonnegative = terms.merged.power.min(initial=0) >= 0 and column_power.min() >= 0
            self.is_concave = bool(is_concave_in_logs or (is_nonnegative and not terms.factors))

    def find_maximum(
        self, constraint: Constraint, x: Floats, restarts: int, objective: Objective | None = None
    ) -> Point:
        """Return the best local maximum from `x` and from `restarts` other starting points."""
        objective = objective or self.objective
        best = maximize_objective(objective, constraint, x)
        if self.is_concave or not restarts:
            return best
        rng = np.random.default_rng(0)
        for attempt in range(restarts):
            x = best.x.copy()
            if attempt < restarts - 1:  # more dispersed than a flat Dirichlet
                x[STRENGTHS] = 1.5 * np.log(rng.exponential(size=len(best.p)))
            else:  # the gradient in logs vanishes near zero, even for a strength that should grow
                x[STRENGTHS] = np.maximum(x[STRENGTHS] - x[STRENGTHS].max(), -5)
            candidate = maximize_objective(objective, constraint, x, best)
            if candidate.value > best.value + VALUE_TOLERANCE or np.isnan(best.value):
                best = candidate
        return best


class Maximum:
    """The unconstrained maximum. `rating` sums to one within each `group` of players."""

    def __init__(self, optimizer: Optimizer) -> None:
        terms, objective = optimizer.terms, optimizer.objective
        self.optimizer = optimizer
        self.is_zero, self.is_unidentified = np.zeros((2, terms.player_count), bool)
        if terms.is_ordered:
            self.group, self.is_unbeaten = find_strong_components(terms)
            if len(self.is_unbeaten) > 1:
                objective = _build_limit_objective(terms, self.group)
        restarts = RESTARTS if len(objective.power) < _LARGE_TERM_COUNT else _MIN_RESTARTS
        start = np.zeros(terms.player_count + FACTOR_COUNT)
        start[THETA] = 0.5 if terms.drawn_count else 0  # at log theta = 0 a draw is impossible
        self.point = optimizer.find_maximum(optimizer.unconstrained, start, restarts, objective)
        self.has_converged = self.point.has_converged
        if not terms.is_ordered:
            self._find_zeros()
            self._find_groups()
        self.rating = self.point.p / np.bincount(self.group, self.point.p)[self.group]
        self.is_divergent = np.abs(self.point.x[FACTORS]) > _MAX_LOG_FACTOR

    def _find_zeros(self) -> None:
        """Set each tiny strength to zero, unless that lowers the likelihood."""
        point = self.point
        for player in np.flatnonzero(point.p < 1e-5):
            x = point.x.copy()
            x[player] = -np.inf
            trial = Point(point.work.objective, point.work.constraint, x)
            if np.isfinite(trial.value) and trial.value >= self.point.value - 1e-11:
                point, self.is_zero[player] = trial, True
        self.point = point

    def _find_groups(self) -> None:
        """Find the information's connected components, and the null space within them."""
        self.group = np.zeros(len(self.is_zero), int)
        if len(self.group) <= _MAX_DENSE_PLAYERS and self.has_converged:
            adjacency = np.abs(self.information[STRENGTHS, STRENGTHS]) > _INFORMATION_TOLERANCE
            adjacency[self.is_zero, self.point.p.argmax()] = True
            self.group = csgraph.connected_components(adjacency.astype(float), directed=False)[1]
            values, vectors = self._spectrum
            null_space = vectors[STRENGTHS, values < _INFORMATION_TOLERANCE]
            self.is_unidentified = np.abs(null_space).max(axis=1, initial=0) > 1e-4
        self.is_unbeaten = np.bincount(self.group, self.point.p) > 1e-6

    def can_compare(self, players: Ints) -> bool:
        """Return whether the maximum determines the ratios of these players' strengths."""
        is_identified = not (np.ptp(self.group[players]) or self.is_unidentified[players].any())
        return self.has_converged and is_identified and bool(self.rating[players].any())

    @property
    def parameters(self) -> Floats:
        """The ratings and the two factors."""
        return np.append(self.rating, np.exp(self.point.x[FACTORS]))

    @cached_property
    def information(self) -> Floats:
        check_memory_limit(
            50 * len(self.point.x) ** 2, "The standard errors", "Use the posterior sds of fit()."
        )
        return self.point.compute_information()

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats]:
        """The information's eigendecomposition, with its structural null space filled in."""
        is_same_group = (self.group[:, None] == self.group) & ~self.is_zero & ~self.is_zero[:, None]
        null_space = np.pad(is_same_group, (0, FACTOR_COUNT))
        is_fixed = np.append(self.is_zero, self.point.work.constraint.is_estimated == 0)
        return np.linalg.eigh(self.information + null_space + np.diag(is_fixed))

    @cached_property
    def standard_errors(self) -> Floats:
        """The delta-method standard errors of `parameters`; NaN where the method does not apply."""
        values, vectors = self._spectrum
        is_identified = values > _INFORMATION_TOLERANCE
        roots = vectors[:, is_identified] / np.sqrt(values[is_identified])
        weights = sparse.csr_array((self.rating, (self.group, np.arange(len(self.group)))))
        roots[STRENGTHS] -= (weights @ roots[STRENGTHS])[self.group]
        errors = self.parameters * np.sqrt((roots**2).sum(axis=1))
        is_undefined = (
            self.is_zero | self.is_unidentified | (np.bincount(self.group) == 1)[self.group]
        )
        errors[np.append(is_undefined, self.is_divergent)] = np.nan
        return errors
