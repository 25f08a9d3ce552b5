"""Minimization of |y - X b|^2 / (2 n) + penalty (|b|_1 + |b|^2) along a path of penalties.

Coordinate descent runs on an active set. If it converges slowly, conjugate gradients replace it,
and then Newton's method. Convergence is tested by the KKT conditions of every coefficient.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from bayeszoo.core.arrays import Array, Floats, Ints
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_inline
from bayeszoo.inference.numerics.linear_algebra import add_multiple, compute_dot
from bayeszoo.inference.regression.design import TINY, ScaledDesign

_MAX_NEWTON_STEPS, _MAX_STALLED_STEPS = 1000, 30
# A distant penalty is approached through intermediate ones, with this ratio and tolerance.
_WARM_START_RATIO, _WARM_START_TOLERANCE = 0.7, 1e-4
_MIN_CURVATURE = 1e-13  # relative to the columns' mean squares; less is mostly rounding error
_SLOW_CONTRACTION = 0.4  # a sweep that leaves this fraction of the violation is slow
_ACTIVE_FRACTION = 0.97  # a zero coefficient is active if its gradient is this near the penalty


class State(NamedTuple):
    """`matrix` and `vector` are as in `ScaledDesign`, with the residuals substituted for y."""

    is_tall: bool
    matrix: Floats
    vector: Floats
    vector_at_zero: Floats
    mean_squares: Floats
    gradient_scale: Floats  # the unit of each KKT violation
    beta: Floats
    previous_beta: Floats  # the solution two penalties back
    active: Ints
    bound: Floats  # on each absolute gradient at `previous_vector`
    previous_vector: Floats
    descent: Floats  # this and the next two are workspace for conjugate gradients
    direction: Floats
    shift: Floats


@jit_inline
def _compute_gradient(state: State, j: int) -> float:
    return state.vector[j] if state.is_tall else compute_dot(state.matrix[j], state.vector)


@jit_inline
def _compute_penalty_slope(beta: float) -> float:
    return 2 * beta + math.copysign(1.0, beta)


@jit_inline
def _set_coefficient(state: State, j: int, value: float) -> None:
    if value != state.beta[j]:
        add_multiple(state.vector, state.beta[j] - value, state.matrix[j])
        state.beta[j] = value


@jit_function
def _screen_coefficients(state: State, penalty: float) -> tuple[int, float]:
    """Fill `active`. Return its length and the maximum KKT violation.

    By Cauchy-Schwarz the change in the residuals bounds that in each gradient, so most are skipped.
    """
    add_multiple(state.previous_vector, -1.0, state.vector)
    distance = math.sqrt(compute_dot(state.previous_vector, state.previous_vector))
    for i in range(len(state.vector)):
        state.previous_vector[i] = state.vector[i]
    count, violation = 0, 0.0
    for j in range(len(state.beta)):
        state.bound[j] += distance * math.sqrt(state.mean_squares[j])
        beta = state.beta[j]
        if state.is_tall or beta != 0 or state.bound[j] > penalty:
            gradient = _compute_gradient(state, j)
            state.bound[j] = abs(gradient)
            if beta != 0 or abs(gradient) > _ACTIVE_FRACTION * penalty:
                state.active[count] = j
                count += 1
                excess = abs(gradient) - penalty
                if beta != 0:
                    excess = abs(gradient - penalty * _compute_penalty_slope(beta))
                violation = max(violation, excess / state.gradient_scale[j])
    return count, violation


@jit_function
def _run_sweep(state: State, active: Ints, penalty: float) -> float:
    """Update each active coefficient. Return the maximum KKT violation before its update."""
    violation = 0.0
    for j in active:
        target = _compute_gradient(state, j) + state.mean_squares[j] * state.beta[j]
        curvature = state.mean_squares[j] + 2 * penalty
        value = math.copysign(max(abs(target) - penalty, 0.0), target) / curvature
        violation = max(violation, abs(value - state.beta[j]) * curvature / state.gradient_scale[j])
        _set_coefficient(state, j, value)
    return violation


@jit_inline
def _compute_curvature(state: State, active: Ints, penalty: float) -> float:
    """Return the curvature along `direction`, or NaN if it is below rounding error."""
    curvature = 0.0 if state.is_tall else compute_dot(state.shift, state.shift)
    threshold = 0.0
    for j in active:
        if state.beta[j]:
            slope = state.direction[j]
            curvature += 2 * penalty * slope * slope
            threshold += _MIN_CURVATURE * state.mean_squares[j] * slope * slope
            if state.is_tall:
                curvature += slope * state.shift[j]
    return curvature if curvature > threshold else np.nan


@jit_function
def _run_conjugate_gradients(
    state: State, active: Ints, penalty: float, tolerance: float, max_steps: int
) -> int:
    """Minimize with fixed signs until a coefficient reaches zero. Return the number of steps."""
    beta, descent, direction, shift = state.beta, state.descent, state.direction, state.shift
    previous_norm = np.inf
    for steps in range(max_steps):
        norm = violation = 0.0
        for j in active:
            if beta[j]:
                excess = _compute_gradient(state, j) - penalty * _compute_penalty_slope(beta[j])
                descent[j] = excess / (state.mean_squares[j] + 2 * penalty)
                norm += excess * descent[j]
                violation = max(violation, abs(excess) / state.gradient_scale[j])
        if violation <= tolerance:
            return steps
        shift[:] = 0.0
        max_length, blocking_index = np.inf, -1  # of the first coefficient to reach zero
        for j in active:
            if beta[j]:
                direction[j] = slope = descent[j] + norm / previous_norm * direction[j]
                add_multiple(shift, slope, state.matrix[j])
                if 0 < -beta[j] / slope < max_length:
                    max_length, blocking_index = -beta[j] / slope, j
        length = norm / _compute_curvature(state, active, penalty)
        if not 0 < length < np.inf:
            return max_steps
        length = min(length, max_length)
        for j in active:
            if beta[j]:
                beta[j] += length * direction[j]
        add_multiple(state.vector, -length, shift)
        if length == max_length:
            beta[blocking_index] = 0.0
            return steps + 1
        previous_norm = norm
    return max_steps


@jit_function
def _extrapolate_path(state: State, factor: float) -> None:
    """Move `beta` by `factor` times its last step along the path.

    `vector` is recomputed, so that its rounding errors do not accumulate.
    """
    for i in range(len(state.vector)):
        state.vector[i] = state.vector_at_zero[i]
    for j in range(len(state.beta)):
        current = state.beta[j]
        predicted = current + factor * (current - state.previous_beta[j])
        state.previous_beta[j], state.beta[j] = current, 0.0
        if predicted * current > 0:
            _set_coefficient(state, j, predicted)


@jit_entry_point
def _run_descent(state: State, penalty: float, tolerance: float) -> float:
    """Return the maximum KKT violation, which exceeds `tolerance` if convergence is slow."""
    sweeps = 0
    while True:
        count, violation = _screen_coefficients(state, penalty)
        if violation <= tolerance:
            return violation
        # Twice the cost of a Newton step in sweeps: its factorization and its Python overhead.
        size = len(state.vector)
        max_sweeps = int(16 + min(count, size) / 4 + 4e5 / (count * (size + 50)))
        active, current = state.active[:count], np.inf
        while True:
            previous, current = current, _run_sweep(state, active, penalty)
            sweeps += 1
            if sweeps > max_sweeps:
                return violation
            if current <= tolerance:
                break
            if current > _SLOW_CONTRACTION * previous:
                sweeps += _run_conjugate_gradients(
                    state, active, penalty, tolerance / 2, max_sweeps
                )


@jit_entry_point
def _trace_path(
    state: State, schedule: Floats, start: int, solutions: Floats, violations: Floats
) -> int:
    """Solve the rows of `schedule` from `start`. Return the first that converges slowly, or -1."""
    for index in range(start, len(schedule)):
        penalty, factor, tolerance = schedule[index, :3]
        row = int(schedule[index, 3])
        _extrapolate_path(state, factor)
        violations[row] = _run_descent(state, penalty, tolerance)
        if not violations[row] <= tolerance:
            return index
        for j in range(len(state.beta)):
            solutions[row, j] = state.beta[j] + 0.0  # converts -0 to 0
    return -1


class Solver:
    """Warm-starts each solution from the previous one.

    `violation` is the maximum KKT violation so far, relative to the product of the root mean
    squares of the column and of y.
    """

    def __init__(self, design: ScaledDesign) -> None:
        feature_count = design.feature_count
        self.state = State(
            is_tall=design.is_tall,
            matrix=design.matrix,
            vector=design.vector.copy(),
            vector_at_zero=design.vector,
            mean_squares=design.mean_squares,
            gradient_scale=design.y_rms * np.sqrt(design.mean_squares) + TINY,
            beta=np.zeros(feature_count),
            previous_beta=np.zeros(feature_count),
            active=np.empty(feature_count, np.int64),
            bound=np.abs(design.gradient_at_zero),
            previous_vector=design.vector.copy(),
            descent=np.zeros(feature_count),
            direction=np.zeros(feature_count),
            shift=np.zeros_like(design.vector),
        )
        self.penalty = float(self.state.bound.max())
        self.last_step = self.violation = 0.0
        # Below this, intermediate penalties no longer improve the warm start.
        self.min_penalty = 1e-10 * min(self.penalty, float(design.mean_squares.max()))

    def solve_path(self, penalties: Floats, tolerance: float) -> Floats:
        schedule = np.array(list(self._iter_schedule(penalties, tolerance)))
        # The extra row receives the solutions at intermediate penalties.
        solutions = np.empty((len(penalties) + 1, len(self.state.beta)))
        violations, index = np.zeros(len(solutions)), -1
        while (index := _trace_path(self.state, schedule, index + 1, solutions, violations)) >= 0:
            penalty, _, step_tolerance, row = schedule[index].tolist()
            violations[int(row)] = self._refine_solution(penalty, step_tolerance)
            solutions[int(row)] = self.state.beta + 0.0
        self.violation = max(self.violation, float(violations[:-1].max()))
        return solutions[:-1]

    def _iter_schedule(self, penalties: Floats, tolerance: float) -> Iterator[tuple[float, ...]]:
        """Yield (penalty, extrapolation factor, tolerance, output row) by decreasing penalty."""
        requested, loose_tolerance = penalties.tolist(), max(tolerance, _WARM_START_TOLERANCE)
        for row in np.argsort(-penalties).tolist():
            while max(requested[row], self.min_penalty) < _WARM_START_RATIO**2 * self.penalty:
                yield *self._advance_penalty(_WARM_START_RATIO * self.penalty), loose_tolerance, -1
            yield *self._advance_penalty(requested[row]), tolerance, row

    def _advance_penalty(self, penalty: float) -> tuple[float, float]:
        step = self.penalty - penalty
        factor = step / self.last_step if 0 < step < 2 * self.last_step else 0.0
        self.penalty, self.last_step = penalty, step
        return penalty, factor

    def _refine_solution(self, penalty: float, tolerance: float) -> float:
        """Alternate Newton steps and descent. Return the maximum KKT violation."""
        stalled_steps = 0
        for _ in range(_MAX_NEWTON_STEPS):
            signs = np.sign(self.state.beta)
            while self._run_newton_step(penalty):
                pass
            violation = _run_descent(self.state, penalty, tolerance)
            # With the correct signs one step is exact, so further steps only reduce rounding error.
            is_stalled = np.array_equal(signs, np.sign(self.state.beta))
            stalled_steps = stalled_steps + 1 if is_stalled else 0
            if violation <= tolerance or stalled_steps == _MAX_STALLED_STEPS:
                break
        return violation

    def _run_newton_step(self, penalty: float) -> bool:
        """Take a projected Newton step with fixed signs. Return whether the support shrank."""
        state = self.state
        if not len(support := np.flatnonzero(state.beta)):
            return False
        beta, rows = state.beta[support], state.matrix[support]
        gradient = state.vector[support] if state.is_tall else rows @ state.vector
        descent = gradient - penalty * (2 * beta + np.sign(beta))
        ridge = 2 * penalty + _MIN_CURVATURE * state.mean_squares[support]
        if state.is_tall or len(support) <= rows.shape[1]:
            gram = rows[:, support] if state.is_tall else rows @ rows.T
            step = _solve_ridge_system(gram, ridge, descent)
        else:  # Woodbury's identity
            root = np.sqrt(ridge)
            scaled = rows / root[:, None]
            inner = _solve_ridge_system(scaled.T @ scaled, 1.0, descent / root @ scaled)
            step = (descent / root - scaled @ inner) / root
        crossings = np.divide(-beta, step, out=np.full(len(beta), np.inf), where=beta * step < 0)
        first_crossing = crossings.min()
        # Backtrack along the projected step, at the latest to its first zero crossing.
        for length in (*(t for t in (1, 0.25, 0.06) if t > first_crossing), min(first_crossing, 1)):
            change = np.where(length >= crossings, -beta, length * step)
            shift = change @ rows
            curvature = change @ shift[support] if state.is_tall else shift @ shift
            if curvature / 2 + penalty * (change @ change) < descent @ change:
                state.beta[support] += change
                state.vector[:] -= shift
                return bool(length >= first_crossing)
        return False


def _solve_ridge_system(matrix: Array, ridge: Floats | float, target: Array) -> Floats:
    """Solve (matrix + diag(ridge)) x = target in place. Return zeros if it is singular."""
    matrix.flat[:: len(matrix) + 1] += ridge
    _, solution, info = lapack.dposv(matrix.T, target, lower=True, overwrite_a=True)
    return np.zeros_like(target) if info else solution
