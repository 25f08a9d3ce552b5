"""The mixture's prior and parameters, and their conditional draw given the allocations."""

from typing import NamedTuple, Self

import numpy as np

from bayeszoo.core.arrays import Array, Floats
from bayeszoo.inference.conjugate import normal_inverse_wishart as niw
from bayeszoo.inference.conjugate.dirichlet import draw_dirichlet
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.inference.numerics.jit import jit_function, jit_inline
from bayeszoo.inference.numerics.linear_algebra import factor_cholesky


class Prior(NamedTuple):
    concentration: Floats  # by component, and all equal
    normal: niw.NormalPrior

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of components and features."""
        return len(self.concentration), len(self.normal.kappa)


class Parameters(NamedTuple):
    weights: Floats
    mu: Floats
    factor: Floats  # the lower Cholesky factor of each component's covariance

    @classmethod
    def create_empty(cls, count: int, d: int) -> Self:
        """Return `count` standard normal components of equal weight."""
        factor = np.tile(np.eye(d), (count, 1, 1))
        return cls(np.full(count, 1 / count), np.zeros((count, d)), factor)


class ParameterDraws(NamedTuple):
    """The part of `Draws` that compiled code reads and writes."""

    weights: Floats
    mu: Floats
    covariance: Floats  # (draw, covariance_count, feature, feature)

    @classmethod
    def create_empty(cls, prior: Prior, draw_count: int) -> Self:
        count, d = prior.shape
        shapes = (count,), (count, d), (prior.normal.covariance_count, d, d)
        return cls(*(np.empty((draw_count, *shape)) for shape in shapes))

    @classmethod
    def from_dict(cls, draws: Draws) -> Self:
        return cls(*(draws[name] for name in cls._fields))

    def select_draws(self, rows: slice) -> ParameterDraws:
        return ParameterDraws(*(np.ascontiguousarray(values[rows]) for values in self))


@jit_function
def draw_parameters(
    prior: Prior, stats: niw.Statistics, fix_factor: bool, rng: np.random.Generator, out: Parameters
) -> None:
    draw_dirichlet(prior.concentration, stats.counts, rng, out.weights)
    for k in range(len(out.weights)):
        if not fix_factor:
            niw.draw_covariance_factor(prior.normal, stats, rng, k, out.factor)
        niw.draw_mu(prior.normal, stats, rng, k, out.factor[k], out.mu[k])


@jit_inline
def copy_array(source: Array, target: Array) -> None:
    for i in range(source.size):
        target.flat[i] = source.flat[i]


@jit_inline
def store_draw(params: Parameters, draws: ParameterDraws, row: int) -> None:
    copy_array(params.weights, draws.weights[row])
    copy_array(params.mu, draws.mu[row])
    for k in range(draws.covariance.shape[1]):
        factor, covariance = params.factor[k], draws.covariance[row, k]
        for i in range(len(factor)):
            for j in range(i + 1):
                entry = 0.0
                for m in range(j + 1):
                    entry += factor[i, m] * factor[j, m]
                covariance[i, j] = covariance[j, i] = entry


@jit_inline
def load_draw(draws: ParameterDraws, row: int, params: Parameters) -> None:
    copy_array(draws.weights[row], params.weights)
    copy_array(draws.mu[row], params.mu)
    covariances = draws.covariance[row]
    for k in range(len(params.weights) if len(covariances) else 0):
        factor_cholesky(covariances[min(k, len(covariances) - 1)], params.factor[k])
