"""Posterior moments by quadrature, in up to three dimensions."""

import math
from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.strengths.layout import MULTIPLIER_PRIOR, compute_column_values
from bayeszoo.inference.strengths.terms import Terms

_INITIAL_AXIS_NODES, _MAX_GRID_NODES = 24, 8_000_000  # on one axis, and on the whole grid
_CHUNK_SIZE = 10**6  # array elements per chunk of the grid
_MAX_LOG_FACTOR = 100  # products of factors then stay finite
_MIN_LOG_STRENGTH = -600  # exp underflows at about -745


def _compute_log_posterior(terms: Terms, alpha: Floats, u: Floats) -> tuple[Floats, Floats]:
    """Return the log density at each row of `u`, and the corresponding parameter vectors.

    `u` holds the logs of the ratios to the first strength, of the multiplier and of theta - 1.
    """
    logs = special.log_softmax(np.pad(u[:, : len(alpha) - 1], [(0, 0), (1, 0)]), axis=1)
    total = logs @ alpha + math.lgamma(alpha.sum()) - special.gammaln(alpha).sum()
    multiplier, theta = np.ones((2, len(u)))
    if "multiplier" in terms.factors:
        shape, rate = MULTIPLIER_PRIOR
        log = u[:, len(alpha) - 1].clip(-_MAX_LOG_FACTOR, _MAX_LOG_FACTOR)
        multiplier = np.exp(log)
        total += shape * (log + math.log(rate)) - rate * multiplier - math.lgamma(shape)
    if "draw_factor" in terms.factors:
        log = u[:, -1].clip(-_MAX_LOG_FACTOR, _MAX_LOG_FACTOR)
        theta = 1 + np.exp(log)
        total += (terms.drawn_count + 1) * log + terms.drawn_count * np.log(theta + 1) - (theta - 1)
    merged, strength = terms.merged, np.exp(logs.clip(_MIN_LOG_STRENGTH))
    q = compute_column_values(strength, multiplier, theta)
    used = merged.column_power != 0
    total += merged.power @ np.log(merged.matrix @ q.T) + merged.log_constant
    total += np.log(q[:, used]) @ merged.column_power[used]
    total[logs.min(axis=1) <= _MIN_LOG_STRENGTH] = -np.inf
    return total, np.column_stack([strength, multiplier, theta])


def _find_principal_axes(compute_cost: Callable[[Floats], float], mode: Floats) -> Floats:
    """Return the principal axes at `mode` as columns, each two standard deviations long."""
    step = 1e-3

    offsets = step * np.eye(len(mode))

    def compute_gradient(u: Floats) -> Floats:
        return np.array([compute_cost(u + a) - compute_cost(u - a) for a in offsets]) / (2 * step)

    differences = [compute_gradient(mode + b) - compute_gradient(mode - b) for b in offsets]
    values, vectors = np.linalg.eigh(np.divide(differences, 2 * step))
    return 2 * vectors / np.sqrt(values.clip(0.05))


def integrate_posterior(terms: Terms, alpha: Floats) -> tuple[float, Floats, Floats] | None:
    """Return the log evidence, means and variances, or None if grid refinement does not converge.

    The trapezoid rule is applied along the principal axes, with a sinh transform for the tails.
    """
    size = len(alpha) - 1 + len(terms.factors)

    def compute_cost(u: Floats) -> float:
        return -float(_compute_log_posterior(terms, alpha, u[None])[0][0])

    mode = optimize.minimize(compute_cost, np.zeros(size)).x
    axes, peak = _find_principal_axes(compute_cost, mode), -compute_cost(mode)
    center = _compute_log_posterior(terms, alpha, mode[None])[1][0]
    half_width = math.asinh(max(8, 15 / min(float(alpha.min()), 1)))  # a small alpha has long tails
    node_count, previous = _INITIAL_AXIS_NODES, None
    while node_count**size <= _MAX_GRID_NODES:
        t, step = np.linspace(-half_width, half_width, node_count, retstep=True)
        mass, moments = 0.0, np.zeros((2, len(center)))
        chunk_count = 1 + node_count**size * (20 + len(terms.merged.power)) // _CHUNK_SIZE
        for chunk in np.array_split(np.arange(node_count**size), chunk_count):
            indices = np.column_stack(np.unravel_index(chunk, [node_count] * size))
            log, x = _compute_log_posterior(terms, alpha, mode + np.sinh(t)[indices] @ axes.T)
            weight = np.exp(log - peak) * np.cosh(t)[indices].prod(axis=1)
            mass += weight.sum()
            moments += [weight @ (x - center), weight @ (x - center) ** 2]
        shift, square = moments / mass
        evidence = peak + math.log(mass * step**size * abs(np.linalg.det(axes)))
        estimate = np.append(shift, evidence)
        if previous is not None and np.abs(estimate - previous).max() < 1e-6:
            return evidence, center + shift, square - shift**2
        node_count, previous = int(1.5 * node_count), estimate
    return None
