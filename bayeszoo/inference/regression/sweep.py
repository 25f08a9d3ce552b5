"""One sweep of the elastic net's Gibbs sampler.

A Laplace density is a scale mixture of normals (Park and Casella, 2008), so the coefficients are
jointly normal given a precision for each. They are drawn by coordinate, or jointly if the columns
are strongly correlated. The variance and the rate are drawn with the precisions integrated out:
first alone, then jointly with a multiplier of the coefficients.
"""

import math
from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_inline
from bayeszoo.inference.numerics.linear_algebra import (
    add_multiple,
    compute_dot,
    factor_cholesky,
    solve_lower_transposed,
    solve_lower_triangular,
)
from bayeszoo.inference.regression.design import TINY, Design
from bayeszoo.inference.regression.prior import Prior

_MAX_CHOLESKY_FEATURES = 200  # above this, LAPACK is faster than the compiled factorization
_SLICE_WIDTH = 12.0  # about 8 sds of a log variance, once divided by the root of its df
VARIANCE, RATE, _ERROR_GROWTH = range(3)  # indices of `State.scalars`

type _Tuple = tuple[float, ...]


class Problem(NamedTuple):
    """The design's reduced data and the prior, with y and the coefficients divided by `y_rms`."""

    columns: Floats  # shape (feature, row)
    target: Floats
    squares: Floats  # each column's sum of squares
    y_rms: float
    rate: float  # the prior median if log_rate_sd > 0, otherwise the rate times the variance
    log_rate_sd: float
    df: float  # the variance's posterior degrees of freedom, or 0 if it is known
    scatter: float  # the variance's prior sum of squares, or the variance if it is known
    min_eigenvalue: float  # of the columns' correlation matrix
    gram: Floats  # empty above _MAX_CHOLESKY_FEATURES


def build_problem(design: Design, prior: Prior) -> Problem:
    columns, y = design.reduced_data
    y_rms, squares = design.y_rms, design.row_count * design.mean_squares
    min_eigenvalue = 0.0
    if design.is_tall:
        normalized = columns / np.sqrt(squares + TINY)[:, None]
        min_eigenvalue = max(float(np.linalg.eigvalsh(normalized @ normalized.T)[0]), 0.0)
    return Problem(
        columns=columns,
        target=y / y_rms,
        squares=squares,
        y_rms=y_rms,
        rate=prior.rate if prior.log_rate_sd else design.row_count * prior.penalty / y_rms**2,
        log_rate_sd=prior.log_rate_sd,
        df=design.centered_df + prior.nu if prior.nu else 0.0,
        scatter=(prior.nu or 1) * prior.variance / y_rms**2,
        min_eigenvalue=min_eigenvalue,
        gram=columns @ columns.T if len(columns) <= _MAX_CHOLESKY_FEATURES else np.empty((0, 0)),
    )


class State(NamedTuple):
    beta: Floats
    residual: Floats
    precision: Floats  # of each coefficient's prior, times the variance
    scalars: Floats  # the variance, the rate, and the growth factor of `residual`'s rounding error
    cholesky: Floats  # this and `increment` are workspace for `_draw_by_cholesky`
    increment: Floats


@jit_inline
def _compute_log_erfcx(x: float) -> float:
    if x < 25:  # erfc underflows near 26.5, so larger x use its asymptotic series
        return x * x + math.log(math.erfc(x))
    t = 0.5 / (x * x)
    return math.log((1 - t * (1 - 3 * t * (1 - 5 * t))) / (x * math.sqrt(math.pi)))


@jit_function
def _compute_log_density(problem: Problem, sums: _Tuple, logs: _Tuple) -> float:
    """`logs` are those of a multiplier of the coefficients, of the variance and of the rate.

    Each coefficient's prior has the normalizing constant sqrt(pi / rate) erfcx(sqrt(rate) / 2).
    """
    residual, cross, fitted, absolute, squared = sums
    scale, rate = math.exp(logs[0]), math.exp(logs[2])
    error = residual + (1 - scale) * (2 * cross + (1 - scale) * fitted) + problem.scatter
    total = -(problem.df * logs[1] + error * math.exp(-logs[1])) / 2
    total -= rate * scale * problem.y_rms * (absolute + scale * problem.y_rms * squared)
    log_erfcx = _compute_log_erfcx(math.sqrt(rate) / 2)
    total += len(problem.squares) * (logs[0] + logs[2] / 2 - log_erfcx)
    if problem.log_rate_sd:
        total -= ((logs[2] - math.log(problem.rate)) / problem.log_rate_sd) ** 2 / 2
    return total


@jit_function
def _sample_slice(
    problem: Problem, sums: _Tuple, logs: _Tuple, axis: _Tuple, rng: np.random.Generator
) -> _Tuple:
    """Slice sample `logs` by shrinkage, from an interval that is the vector `axis` long."""
    level = _compute_log_density(problem, sums, logs) - rng.standard_exponential()
    low = -rng.random()
    high = low + 1
    for _ in range(200):  # the interval is below rounding error long before this
        t = low + (high - low) * rng.random()
        proposal = logs[0] + t * axis[0], logs[1] + t * axis[1], logs[2] + t * axis[2]
        if _compute_log_density(problem, sums, proposal) > level:
            return proposal
        low, high = (t, high) if t < 0 else (low, t)
    return logs


@jit_function
def _recompute_residual(problem: Problem, state: State) -> None:
    state.scalars[_ERROR_GROWTH] = 1.0
    for i in range(len(problem.target)):
        state.residual[i] = problem.target[i]
    for j in range(len(state.beta)):
        add_multiple(state.residual, -state.beta[j], problem.columns[j])


@jit_function
def _summarize_state(problem: Problem, state: State) -> tuple[_Tuple, _Tuple]:
    """Return the `sums` and `logs` of `_compute_log_density`."""
    beta, residual, target = state.beta, state.residual, problem.target
    absolute = cross = fitted = 0.0
    for value in beta:
        absolute += abs(value)
    for i in range(len(target)):
        cross += residual[i] * (target[i] - residual[i])
        fitted += (target[i] - residual[i]) ** 2
    sums = compute_dot(residual, residual), cross, fitted, absolute, compute_dot(beta, beta)
    return sums, (0.0, math.log(state.scalars[VARIANCE]), math.log(state.scalars[RATE]))


@jit_entry_point
def initialize_rate(problem: Problem, state: State, rng: np.random.Generator) -> None:
    """Draw the rate from its full conditional, by enough slice steps to forget any start.

    An excessive rate would shrink every coefficient to zero, which can be a local mode.
    """
    sums, logs = _summarize_state(problem, state)
    for _ in range(300):
        logs = _sample_slice(problem, sums, logs, (0.0, 0.0, _SLICE_WIDTH), rng)
    state.scalars[RATE] = math.exp(logs[2])


@jit_function
def _draw_scalars(problem: Problem, state: State, rng: np.random.Generator) -> None:
    beta, residual, target = state.beta, state.residual, problem.target
    sums, logs = _summarize_state(problem, state)
    # The prior's scale is rate^-slope: slope is 1 if its L1 term dominates, and 1/2 if its L2 does.
    width, slope = _SLICE_WIDTH / math.sqrt(problem.df), 0.5 + rng.random() / 2
    if problem.log_rate_sd:
        logs = _sample_slice(problem, sums, logs, (0.0, width, 0.0), rng)
        rate_width = _SLICE_WIDTH / math.sqrt(len(beta))
        logs = _sample_slice(problem, sums, logs, (0.0, 0.0, rate_width), rng)
        logs = _sample_slice(problem, sums, logs, (4 * slope, 0.0, -4.0), rng)
    else:
        logs = _sample_slice(problem, sums, logs, (0.0, width, -width), rng)
        logs = _sample_slice(problem, sums, logs, (slope * width, width, -width), rng)
    scale = math.exp(logs[0])
    state.scalars[VARIANCE], state.scalars[RATE] = math.exp(logs[1]), math.exp(logs[2])
    for j in range(len(beta)):
        beta[j] *= scale
    for i in range(len(target)):
        residual[i] += (1 - scale) * (target[i] - residual[i])
    # Scaling beta also scales the residual's rounding error, which would grow without bound.
    state.scalars[_ERROR_GROWTH] = max(state.scalars[_ERROR_GROWTH] * scale, 1.0)
    if state.scalars[_ERROR_GROWTH] > 100:
        _recompute_residual(problem, state)


@jit_inline
def _draw_laplace_precision(rate: float, magnitude: float, rng: np.random.Generator) -> float:
    """Draw an inverse Gaussian variate, in a form that is stable as `magnitude` tends to zero."""
    k = rng.standard_normal() ** 2 / (2 * rate) + 1e-150
    root = magnitude + k + math.sqrt(k) * math.sqrt(k + 2 * magnitude)
    is_smaller_root = rng.random() * (root + magnitude) < root
    return rate * (1 / root if is_smaller_root else root / magnitude / magnitude)


@jit_function
def _draw_by_coordinate(problem: Problem, state: State, rng: np.random.Generator) -> None:
    beta = state.beta
    for j in range(len(beta)):
        total = problem.squares[j] + state.precision[j]
        projection = compute_dot(problem.columns[j], state.residual) + problem.squares[j] * beta[j]
        sd = math.sqrt(state.scalars[VARIANCE] / total)
        value = projection / total + sd * rng.standard_normal()
        add_multiple(state.residual, beta[j] - value, problem.columns[j])
        beta[j] = value


@jit_function
def _draw_by_cholesky(problem: Problem, state: State, rng: np.random.Generator) -> None:
    """Draw the increment of beta, since the Gram matrix's rounding error is proportional to it."""
    cholesky, increment = state.cholesky, state.increment
    for j in range(len(cholesky)):
        for k in range(j + 1):
            cholesky[j, k] = problem.gram[j, k]
        cholesky[j, j] += state.precision[j]
        projection = compute_dot(problem.columns[j], state.residual)
        increment[j, 0] = projection - state.precision[j] * state.beta[j]
    factor_cholesky(cholesky, cholesky)
    solve_lower_triangular(cholesky, increment)
    for j in range(len(cholesky)):
        increment[j, 0] += math.sqrt(state.scalars[VARIANCE]) * rng.standard_normal()
    solve_lower_transposed(cholesky, increment)
    for j in range(len(cholesky)):
        state.beta[j] += increment[j, 0]
    _recompute_residual(problem, state)


@jit_entry_point
def run_sweeps(
    problem: Problem,
    state: State,
    rng: np.random.Generator,
    use_cholesky: bool,
    sweep_count: int,
    beta_draws: Floats,
    scalar_draws: Floats,
) -> None:
    """Run `sweep_count` sweeps for each row of the draws. The scalars are variance and rate."""
    beta = state.beta
    for row in range(len(beta_draws)):
        for _ in range(sweep_count):
            if problem.df:
                _draw_scalars(problem, state, rng)
            variance, rate = state.scalars[VARIANCE], state.scalars[RATE] * problem.y_rms
            for j in range(len(beta)):
                laplace_precision = _draw_laplace_precision(rate, abs(beta[j]), rng)
                state.precision[j] = variance * (2 * rate * problem.y_rms + laplace_precision)
            if use_cholesky:
                _draw_by_cholesky(problem, state, rng)
            else:
                _draw_by_coordinate(problem, state, rng)
        for j in range(len(beta)):
            beta_draws[row, j] = beta[j]
        for index in (VARIANCE, RATE):
            scalar_draws[row, index] = state.scalars[index]
