"""Joint draws of the coefficients by LAPACK, where the compiled Cholesky update does not apply."""

import math

import numpy as np
from scipy import linalg

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.regression.sweep import VARIANCE, Problem, State

# Above this ratio of the data's precision to the prior's, their sum keeps five digits of the prior.
_MAX_PRECISION_RATIO = 1e11


def draw_block(problem: Problem, state: State, rng: np.random.Generator) -> None:
    """Update all the coefficients given their prior precisions and the variance."""
    feature_count, row_count = problem.columns.shape
    is_ill_conditioned = float((problem.squares / state.precision).sum()) > _MAX_PRECISION_RATIO
    if is_ill_conditioned and (feature_count <= row_count or len(problem.gram)):
        state.beta[:] += _draw_increment_by_qr(problem, state, rng)
    else:
        state.beta[:] = _draw_by_woodbury(problem, state, rng, is_ill_conditioned)
    state.residual[:] = problem.target - state.beta @ problem.columns


def _draw_by_woodbury(
    problem: Problem, state: State, rng: np.random.Generator, use_qr: bool
) -> Floats:
    """The method of Bhattacharya, Chakraborty and Mallick (2016), which suits wide data."""
    sigma, sd = math.sqrt(state.scalars[VARIANCE]), state.precision**-0.5
    scaled = problem.columns * sd[:, None]
    prior, noise = (sigma * rng.standard_normal(size) for size in scaled.shape)
    residual = problem.target - prior @ scaled - noise
    if use_qr:  # avoids squaring the condition number
        q, r = np.linalg.qr(np.vstack([scaled, np.eye(len(residual))]))
        return sd * (prior + q[: len(sd)] @ linalg.solve_triangular(r, residual, trans="T"))
    inner = scaled.T @ scaled
    inner.flat[:: len(inner) + 1] += 1
    factor = linalg.cho_factor(inner, overwrite_a=True, check_finite=False)
    return sd * (prior + scaled @ linalg.cho_solve(factor, residual, check_finite=False))


def _draw_increment_by_qr(problem: Problem, state: State, rng: np.random.Generator) -> Floats:
    """Least squares with the prior as extra rows, which forms no Gram matrix."""
    root = np.sqrt(state.precision)
    data_rows = [problem.columns.T, state.residual[:, None]]
    prior_rows = [np.diag(root), -(root * state.beta)[:, None]]
    r = np.linalg.qr(np.block([data_rows, prior_rows]), mode="r")[:-1]
    target = rng.normal(r[:, -1], math.sqrt(state.scalars[VARIANCE]))
    return linalg.solve_triangular(r[:, :-1], target, check_finite=False)
