"""The Gibbs sweep of probabilistic PCA, whose cost does not depend on the number of points.

In the basis of their singular vectors the data are a diagonal matrix D = Z W' + noise, so latent
row j and loading row j interact only through D[j]. The rows beyond the rank of D enter only through
their Gram matrix, and are stored as its triangular root. The loadings have a normal prior with a
Wishart precision matrix.

To reduce autocorrelation, Z and W are overrelaxed (Adler, 1981), and each sweep redraws the matrix
G in (Z G, W inverse(G)'), under which the likelihood is invariant (Liu and Wu, 1999).
"""

import math
from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_inline
from bayeszoo.inference.numerics.linear_algebra import (
    add_multiple,
    compute_dot,
    compute_gram,
    draw_bartlett,
    factor_cholesky,
    multiply_by_transpose,
    solve_lower_transposed,
    solve_lower_triangular,
)

_SWEEPS_PER_DRAW = 3  # an even number would undo the overrelaxation


class Problem(NamedTuple):
    singular_values: Floats
    component_count: int
    row_count: int  # one fewer than the points, since the mean is integrated out
    feature_count: int
    noise_nu: float
    noise_scale: float
    loading_nu: float
    loading_scale: float


class State(NamedTuple):
    """`latent` is Z' and `loadings` is W': each has one row per component."""

    latent: Floats
    loadings: Floats
    noise_variance: Floats  # of length 1, to be mutable
    relaxation: Floats  # each row's autoregression coefficient
    workspace: Floats
    square_buffers: Floats  # five k x k work arrays


@jit_inline
def _factor_sum(
    matrix: Floats, weight: float, addend: Floats, diagonal: float, root: Floats
) -> None:
    """Set `root` to the Cholesky factor of matrix + weight * addend + diagonal * I."""
    for i in range(len(root)):
        for j in range(i + 1):
            root[i, j] = matrix[i, j] + weight * addend[i, j] + diagonal * (i == j)
    factor_cholesky(root, root)


@jit_function
def _draw_factor(
    singular_values: Floats,
    row_count: int,
    root: Floats,
    source: Floats,
    target: Floats,
    state: State,
    rng: np.random.Generator,
) -> None:
    """Draw `target` given `source`. `root` factors its precision times the noise variance."""
    rank, sigma = len(singular_values), math.sqrt(state.noise_variance[0])
    # Only axes with singular values near the last component's mix slowly; others would oscillate.
    relaxation, workspace, strength = state.relaxation, state.workspace, rng.random() ** 0.25
    for j in range(rank):
        relaxation[j] = -strength * min(singular_values[j] / singular_values[len(root) - 1], 1.0)
    for k in range(len(root)):
        for j in range(rank):
            workspace[k, j] = (1 - relaxation[j]) * singular_values[j] * source[k, j]
    solve_lower_triangular(root, workspace)
    draw_bartlett(row_count - rank, rng, workspace, rank)
    for k in range(len(root)):
        for j in range(rank):
            workspace[k, j] += sigma * math.sqrt(1 - relaxation[j] ** 2) * rng.standard_normal()
        for j in range(rank, workspace.shape[1]):
            workspace[k, j] *= sigma
    solve_lower_transposed(root, workspace)
    for k in range(len(root)):
        for j in range(workspace.shape[1]):
            target[k, j] = workspace[k, j] + relaxation[j] * target[k, j]


@jit_function
def _run_sweep(problem: Problem, state: State, rng: np.random.Generator) -> None:
    z, w, noise, _, _, buffers = state
    zz, ww, precision, root, bartlett = buffers[0], buffers[1], buffers[2], buffers[3], buffers[4]
    singular_values = problem.singular_values
    degrees_of_freedom = problem.loading_nu + problem.component_count - 1
    prior_scatter = problem.loading_nu * problem.loading_scale

    compute_gram(w, ww)
    _factor_sum(ww, 0.0, ww, noise[0], root)
    _draw_factor(singular_values, problem.row_count, root, w, z, state, rng)

    _factor_sum(ww, 0.0, ww, prior_scatter, root)
    draw_bartlett(degrees_of_freedom + problem.feature_count, rng, bartlett, 0)
    solve_lower_transposed(root, bartlett)
    compute_gram(bartlett, precision)

    compute_gram(z, zz)
    _factor_sum(zz, noise[0], precision, 0.0, root)
    _draw_factor(singular_values, problem.feature_count, root, z, w, state, rng)

    compute_gram(w, ww)
    error = compute_dot(singular_values, singular_values)
    for k in range(len(z)):
        error += compute_dot(zz[k], ww[k])
        for j in range(len(singular_values)):
            error -= 2 * singular_values[j] * z[k, j] * w[k, j]
    shape = (problem.noise_nu + problem.row_count * problem.feature_count) / 2
    scatter = problem.noise_nu * problem.noise_scale + max(error, 0.0)
    noise[0] = scatter / 2 / rng.standard_gamma(shape)

    # G = inverse(root)' bartlett. The precision is not transformed, since it is redrawn next.
    _factor_sum(zz, prior_scatter, precision, 0.0, root)
    draw_bartlett(problem.row_count + degrees_of_freedom, rng, bartlett, 0)
    solve_lower_triangular(root, z)
    multiply_by_transpose(bartlett, z)
    multiply_by_transpose(root, w)
    solve_lower_triangular(bartlett, w)


@jit_entry_point
def run_sweeps(
    problem: Problem, state: State, rng: np.random.Generator, loadings: Floats, noise: Floats
) -> None:
    """Record one draw per entry of `noise`. `loadings` must be zero, and may have no components."""
    for index in range(len(noise)):
        for _ in range(_SWEEPS_PER_DRAW):
            _run_sweep(problem, state, rng)
        noise[index] = state.noise_variance[0]
        for k in range(loadings.shape[1]):
            add_multiple(loadings[index, k], 1.0, state.loadings[k])


def initialize_state(problem: Problem, rng: np.random.Generator) -> State:
    """Return a random perturbation of the leading principal axes."""
    singular_values, k = problem.singular_values, problem.component_count
    shape = k, len(singular_values) + k
    leading_sds = np.resize(singular_values, k)[:, None] / math.sqrt(problem.row_count)
    residual = (singular_values[k:] ** 2).sum() + problem.noise_nu * problem.noise_scale
    noise = residual / (problem.row_count * problem.feature_count) * rng.lognormal(size=1)
    jitter = rng.standard_normal(shape) / math.sqrt(shape[1])
    loadings = (leading_sds + np.sqrt(noise)) * (np.eye(*shape) + jitter / 2)
    buffers = np.zeros(shape[1]), np.zeros(shape), np.zeros((5, k, k))
    return State(np.zeros(shape), loadings, noise, *buffers)
