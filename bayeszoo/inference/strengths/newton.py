"""Newton's method in the log parameters, with preconditioned conjugate gradients (CG)."""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_reduction
from bayeszoo.inference.numerics.linear_algebra import add_multiple, compute_dot
from bayeszoo.inference.strengths.derivatives import (
    Constraint,
    Objective,
    Point,
    Workspace,
    compute_gradient,
    evaluate_objective,
    multiply_information,
)
from bayeszoo.inference.strengths.layout import BLOCK_SIZE, MULTIPLIER, THETA
from bayeszoo.inference.strengths.rows import Rows

_MAX_ITERATIONS = 200
_MAX_STEP = 4.0  # in a log strength or factor
_LARGE_PLAYER_COUNT = 200  # above this, slow CG solves justify the banded preconditioner
_LARGE_ROW_COUNT = 1000  # above this, a tight CG tolerance costs more than it saves
_SLOW_CG_ITERATIONS = 8  # a solve that needs more is slow
_MAX_ASSEMBLY_COST, _MAX_CHOLESKY_COST = 1e8, 4e9  # multiplications, for the band
_BASIN_RADIUS = 0.05  # relative distance in every strength, within which two maxima coincide
_GAIN_TOLERANCE = 1e-7  # a stalled search has converged if its predicted gain is below this
_ARMIJO_FRACTION = 0.1  # of the first-order increase, which a step must achieve
_MIN_STEP_LENGTH = 2e-12  # about 40 halvings
_FAILED, _CONVERGED, _SLOW = range(3)


class Band(NamedTuple):
    """A banded Cholesky factor of the approximate information, with the players in `order`."""

    factor: Floats  # row i holds column i of the lower triangle, from the diagonal
    order: Ints


_NO_BAND = Band(np.zeros((0, 1)), np.zeros(0, np.int32))


def _build_band(work: Workspace) -> Band:
    """Return the banded preconditioner, or `_NO_BAND` if it is inapplicable or too costly."""
    rows, player_count = work.objective.rows, len(work.p)
    if (work.constraint.group != np.arange(player_count)).any():
        return _NO_BAND
    if np.square(rows.count_expanded_entries(), dtype=float).sum() > _MAX_ASSEMBLY_COST:
        return _NO_BAND
    if rows.is_nested.any():
        rows = Rows.from_matrix(rows.to_matrix(len(work.q)))
    start, player = rows.start.astype(np.int32), (rows.column // BLOCK_SIZE).astype(np.int32)
    row_scale = np.sqrt(np.abs(work.curvature)).repeat(np.diff(start))
    roots = rows.weight * work.q[rows.column] * row_scale
    shares = sparse.csr_array((roots, player, start), (len(work.curvature), player_count))
    adjacency = (shares.T @ shares).tocsr()
    adjacency.setdiag(0)
    order = csgraph.reverse_cuthill_mckee(adjacency, symmetric_mode=True)
    inverse_order, pairs = order.argsort(), adjacency.tocoo()
    i, j = inverse_order[pairs.row], inverse_order[pairs.col]
    width = int(np.abs(i - j).max(initial=0))
    if player_count * width**2 > _MAX_CHOLESKY_COST:
        return _NO_BAND
    band = np.zeros((width + 1, player_count))
    band[(i - j)[i > j], j[i > j]] = -pairs.data[i > j]
    # Scale invariance makes the information singular, so add a ridge to the diagonal.
    band[0] = adjacency.sum(axis=1)[order] * (1 + 1e-7) + 1e-12
    factor = linalg.cholesky_banded(band, lower=True, check_finite=False)
    return Band(np.ascontiguousarray(factor.T), np.ascontiguousarray(order, np.int32))


@jit_function
def _apply_preconditioner(band: Band, work: Workspace, residual: Floats, out: Floats) -> None:
    """Solve with `band` for the strengths if it is nonempty, and otherwise with the diagonal."""
    for i in range(len(out)):
        out[i] = residual[i] / work.diagonal[i]
    player_count, width = band.factor.shape
    solved = work.scratch[:player_count]
    for i in range(player_count):
        solved[i] = residual[band.order[i]]
    for i in range(player_count):
        solved[i] /= band.factor[i, 0]
        add_multiple(solved[i + 1 : i + width], -solved[i], band.factor[i][1:])
    mean = 0.0
    for i in range(player_count - 1, -1, -1):
        solved[i] -= compute_dot(solved[i + 1 : i + width], band.factor[i][1:])
        solved[i] /= band.factor[i, 0]
        mean += solved[i] / player_count
    for i in range(player_count):
        out[band.order[i]] = solved[i] - mean


@jit_function
def _solve_for_step(
    work: Workspace, band: Band, tolerance: float, max_iterations: int, scratch: Floats
) -> bool:
    """Write the Newton step to `scratch[0]`, and return whether CG reached `tolerance`."""
    step, residual, direction, scaled = scratch[0], scratch[1], scratch[2], scratch[3]
    for i in range(len(step)):
        step[i], residual[i] = 0.0, work.gradient[i]
    _apply_preconditioner(band, work, residual, direction)
    norm = initial_norm = compute_dot(residual, direction)
    for _ in range(max_iterations):
        if norm <= tolerance**2 * initial_norm:
            return True
        multiply_information(work, direction, scaled)
        curvature, diagonal_curvature = compute_dot(direction, scaled), 0.0
        for i in range(len(step)):
            diagonal_curvature += work.diagonal[i] * direction[i] ** 2
        if curvature <= 1e-14 * diagonal_curvature:
            add_multiple(step, 1.0, direction)  # an ascent direction, scaled by the line search
            return True
        add_multiple(step, norm / curvature, direction)
        add_multiple(residual, -norm / curvature, scaled)
        _apply_preconditioner(band, work, residual, scaled)
        norm, previous_norm = compute_dot(residual, scaled), norm
        for i in range(len(step)):
            direction[i] = scaled[i] + norm / previous_norm * direction[i]
    return False


@jit_function
def _choose_step_length(step: Floats) -> float:
    """Return the initial step length, which limits each parameter's change to `_MAX_STEP`."""
    low = high = 0.0
    for component in step:
        low, high = min(low, component), max(high, component)
    largest = max((high - low) / 2, abs(step[MULTIPLIER]), abs(step[THETA]))
    return _MAX_STEP / largest if largest > _MAX_STEP else 1.0


@jit_function
def _is_near(q: Floats, known_q: Floats) -> bool:
    low, high = np.inf, 0.0
    for column in range(len(known_q)):
        if q[column] or known_q[column]:
            ratio = q[column] / known_q[column]
            low, high = min(low, ratio), max(high, ratio)
    return 0 < high < low * (1 + 2 * _BASIN_RADIUS)


@jit_reduction
def _estimate_rounding_error(power: Floats) -> float:
    """Return the absolute error of a log likelihood whose terms cancel."""
    total = 0.0
    for t in range(len(power)):
        total += abs(power[t])
    return 1e-15 * total


@jit_entry_point
def _run_newton_iterations(
    work: Workspace,
    value: float,
    band: Band,
    allow_slow: bool,
    known: tuple[Floats, float],
    scratch: Floats,
) -> tuple[float, int]:
    """Return the final value and status. Without `allow_slow`, a truncated CG solve stops it."""
    x, step, origin = work.x, scratch[0], scratch[1]
    known_q, known_value = known
    gain = np.inf  # twice the increase that the last step predicted
    is_large = len(x) > _LARGE_PLAYER_COUNT
    max_tolerance = 0.1 if is_large else 0.5
    min_tolerance = 0.01 if is_large or len(work.sums) > _LARGE_ROW_COUNT else 1e-4
    cancellation_error = _estimate_rounding_error(work.objective.power)
    max_iterations = 2 * len(x) if allow_slow else _SLOW_CG_ITERATIONS
    for _ in range(_MAX_ITERATIONS):
        if not math.isfinite(value) or (value < known_value and _is_near(work.q, known_q)):
            return value, _FAILED
        compute_gradient(work)
        tolerance = min(max_tolerance, max(math.sqrt(gain / (1 + abs(value))), min_tolerance))
        solved = _solve_for_step(work, band, tolerance, max_iterations, scratch)
        gain, length = compute_dot(work.gradient, step), _choose_step_length(step)
        rounding = 1e-14 * (1 + abs(value))
        for i in range(len(x)):
            origin[i] = x[i]
        while True:  # backtracking line search, which restores `origin` if it fails
            for i in range(len(x)):
                x[i] = origin[i] + length * step[i] if length else origin[i]
            trial = evaluate_objective(work)
            if not length:
                return trial, _CONVERGED if gain < _GAIN_TOLERANCE else _FAILED
            if trial >= value + _ARMIJO_FRACTION * length * gain - rounding - cancellation_error:
                break
            length = length / 2 if length > _MIN_STEP_LENGTH else 0.0
        value = trial
        if solved and gain < 100 * rounding + cancellation_error:
            return value, _CONVERGED
        if not (solved or allow_slow):
            return value, _SLOW
    return value, _CONVERGED if gain < _GAIN_TOLERANCE else _FAILED


def maximize_objective(
    objective: Objective, constraint: Constraint, start: Floats, best: Point | None = None
) -> Point:
    """Return a local maximum, or a point near the supremum.

    The search stops early, unconverged, on entering the basin of a converged `best`.
    """
    point, scratch = Point(objective, constraint, start), np.empty((4, len(start)))
    known = (best.work.q, best.value) if best and best.has_converged else (point.work.q, -math.inf)

    def run_iterations(band: Band, allow_slow: bool) -> int:
        point.value, outcome = _run_newton_iterations(
            point.work, point.value, band, allow_slow, known, scratch
        )
        return outcome

    outcome = run_iterations(_NO_BAND, allow_slow=len(start) <= _LARGE_PLAYER_COUNT)
    if outcome == _SLOW:
        outcome = run_iterations(_build_band(point.work), allow_slow=True)
    point.has_converged = outcome == _CONVERGED
    return point
