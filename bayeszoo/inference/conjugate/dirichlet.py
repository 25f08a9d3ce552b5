"""The Dirichlet prior of multinomial counts: marginal likelihood, posterior moments and draws.

`prior` holds the concentrations. The last axis of `counts` is the category.
"""

import math

import numpy as np

from bayeszoo.core.arrays import Array, Floats
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function

MIN_PROBABILITY = 1e-200  # keeps every logarithm finite


@jit_entry_point
def _fill_log_beta(concentration: Floats, out: Floats) -> None:
    for row in range(len(out)):
        total = log_numerator = 0.0
        for value in concentration[row]:
            total += value
            log_numerator += math.lgamma(value)
        out[row] = log_numerator - math.lgamma(total)


def compute_log_beta(concentration: Floats) -> Floats:
    """Return the log of the Dirichlet's normalizing constant, along the last axis."""
    out = np.empty(concentration.shape[:-1])
    _fill_log_beta(np.ascontiguousarray(concentration, float).reshape(out.size, -1), out.ravel())
    return out


def compute_log_marginal_likelihood(prior: Floats, counts: Array) -> Floats:
    """Return the log probability of one sequence with `counts`: no multinomial coefficient."""
    return compute_log_beta(prior + counts) - compute_log_beta(prior)


def compute_posterior_moments(prior: Floats, counts: Array) -> tuple[Floats, Floats]:
    """Return the mean and variance of each probability."""
    concentration = prior + counts
    total = concentration.sum(axis=-1, keepdims=True)
    mean = concentration / total
    return mean, mean * (1 - mean) / (total + 1)


@jit_function
def draw_dirichlet(prior: Floats, counts: Array, rng: np.random.Generator, out: Floats) -> None:
    """Draw from the posterior. A count must be positive, or every gamma draw could underflow."""
    total = 0.0
    for k in range(len(out)):
        out[k] = max(rng.standard_gamma(prior[k] + counts[k]), MIN_PROBABILITY)
        total += out[k]
    for k in range(len(out)):
        out[k] /= total
