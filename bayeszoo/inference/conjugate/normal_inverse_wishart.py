"""Groups of d-dimensional normal points with a normal-inverse-Wishart prior.

    covariance ~ InverseWishart(nu, nu I)
    mu[k] ~ Normal(0, covariance / kappa)

The covariance may be known to be I, shared by the groups, or separate for each. In a batch of
statistics, every array has one more leading axis.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_inline
from bayeszoo.inference.numerics.linear_algebra import factor_cholesky

_MIN_DENOMINATOR = 1e-100  # keeps quotients and their squares finite


class NormalPrior(NamedTuple):
    kappa: Floats  # by feature; 0 is flat, and they may differ only if the covariance is known
    nu: float
    covariance_count: int  # 0 if known, 1 if shared, else the number of groups


class Statistics(NamedTuple):
    """Each group's sufficient statistics. Only the lower triangle of `scatter` is read."""

    counts: Floats
    mean: Floats
    scatter: Floats

    @classmethod
    def create_empty(cls, group_count: int, d: int) -> Self:
        return cls(np.zeros(group_count), np.zeros((group_count, d)), np.zeros((group_count, d, d)))


def compute_statistics(x: Floats, z: Ints, group_count: int) -> Statistics:
    """Return the statistics of the points `x` in the groups `z`, or a batch for the rows of `z`."""
    counts, means, scatters = [], [], []
    for k in range(group_count):
        counts.append((is_member := z == k).sum(axis=-1, dtype=float))
        means.append(is_member @ x / np.maximum(counts[k], 1)[..., None])
        residual = x - means[k][..., None, :]
        scatters.append((residual * is_member[..., None]).mT @ residual)
    return Statistics(*(np.stack(arrays, z.ndim - 1) for arrays in (counts, means, scatters)))


def add_point(batch: Statistics, k: int, point: Floats) -> Statistics:
    """Return a copy of `batch` with `point` in group k, by Welford's update."""
    counts, mean, scatter = map(np.copy, batch)
    residual = point - mean[:, k]
    counts[:, k] += 1
    mean[:, k] += residual / counts[:, k, None]
    scatter[:, k] += residual[:, :, None] * (point - mean[:, k])[:, None]
    return Statistics(counts, mean, scatter)


@jit_inline
def _factor_posterior_scale(
    prior: NormalPrior, stats: Statistics, index: int, out: Floats
) -> float:
    """Write the Cholesky factor of covariance `index`'s posterior scale, and return its nu."""
    nu, kappa = prior.nu, prior.kappa[0]
    for i in range(len(out)):
        for j in range(i + 1):
            out[i, j] = prior.nu * (i == j)
    for k in range(index, len(stats.counts) if prior.covariance_count == 1 else index + 1):
        nu += stats.counts[k]
        shrinkage = kappa * stats.counts[k] / (kappa + stats.counts[k])
        for i in range(len(out)):
            for j in range(i + 1):
                out[i, j] += (
                    stats.scatter[k, i, j] + shrinkage * stats.mean[k, i] * stats.mean[k, j]
                )
    factor_cholesky(out, out)
    return nu


@jit_entry_point
def _fill_posterior_scales(prior: NormalPrior, batch: Statistics, nu: Floats, out: Floats) -> None:
    for row, index in np.ndindex(nu.shape):
        stats = Statistics(batch.counts[row], batch.mean[row], batch.scatter[row])
        nu[row, index] = _factor_posterior_scale(prior, stats, index, out[row, index])


def _factor_posterior_scales(prior: NormalPrior, batch: Statistics) -> tuple[Floats, Floats]:
    nu, d = np.empty((len(batch.counts), prior.covariance_count)), len(prior.kappa)
    factors = np.zeros((*nu.shape, d, d))
    _fill_posterior_scales(prior, batch, nu, factors)
    return nu, factors


def compute_log_marginal_likelihood(prior: NormalPrior, batch: Statistics) -> Floats:
    """Return the log density of all the groups' points. A flat prior has density (2 pi)^(-d/2)."""
    d, n = len(prior.kappa), batch.counts[0].sum()
    precision = prior.kappa + batch.counts[..., None]
    total = np.log(np.where(prior.kappa > 0, prior.kappa, 1) / precision).sum(axis=(1, 2)) / 2
    if not prior.covariance_count:
        prior_squares = prior.kappa * batch.counts[..., None] / precision * batch.mean**2
        squares = np.einsum("pkii->p", batch.scatter) + prior_squares.sum(axis=(1, 2))
        return total - (squares + n * d * math.log(2 * math.pi)) / 2
    nu, factors = _factor_posterior_scales(prior, batch)
    log_ratio = special.multigammaln(nu / 2, d) - special.multigammaln(prior.nu / 2, d)
    log_ratio += prior.nu / 2 * d * math.log(prior.nu) - nu * np.log(factors.diagonal(0, 2, 3)).sum(
        2
    )
    return total + log_ratio.sum(axis=1) - n * d / 2 * math.log(math.pi)


def compute_mu_moments(prior: NormalPrior, batch: Statistics) -> tuple[Floats, Floats]:
    """Return the posterior mean and variance of every entry of mu."""
    precision = prior.kappa + batch.counts[..., None]
    variance = 1 / precision
    if prior.covariance_count:
        nu, factors = _factor_posterior_scales(prior, batch)
        divisor = np.maximum(nu - len(prior.kappa) - 1, _MIN_DENOMINATOR)
        variance *= np.vecdot(factors, factors) / divisor[..., None]
    return batch.mean * batch.counts[..., None] / precision, variance


@jit_inline
def draw_covariance_factor(
    prior: NormalPrior, stats: Statistics, rng: np.random.Generator, k: int, factors: Floats
) -> None:
    """Draw the lower Cholesky factor of group k's covariance. Group 0 must be drawn first."""
    factor, d = factors[k], len(prior.kappa)
    if k < prior.covariance_count:
        nu = _factor_posterior_scale(prior, stats, k, factor)
        # Divide on the right by the Bartlett factor, which is drawn one column at a time.
        for j in range(d - 1, -1, -1):
            for m in range(j + 1, d):
                noise = rng.standard_normal()
                for i in range(m, d):
                    factor[i, j] -= factor[i, m] * noise
            root = math.sqrt(max(2 * rng.standard_gamma((nu - d + 1 + j) / 2), _MIN_DENOMINATOR))
            for i in range(j, d):
                factor[i, j] /= root
    elif prior.covariance_count == 1:
        for i in range(d):
            for j in range(i + 1):
                factor[i, j] = factors[0, i, j]


@jit_inline
def draw_mu(
    prior: NormalPrior,
    stats: Statistics,
    rng: np.random.Generator,
    k: int,
    factor: Floats,
    mu: Floats,
) -> None:
    """Draw group k's mean into `mu`, given the Cholesky factor of its covariance."""
    for j in range(len(mu) - 1, -1, -1):
        precision = prior.kappa[j] + stats.counts[k]
        mu[j] = stats.mean[k, j] * stats.counts[k] / precision
        noise = rng.standard_normal() / math.sqrt(precision)
        for i in range(j, len(mu)):
            mu[i] += factor[i, j] * noise
