"""The conjugate priors of a normal mean and noise sd, updated for many samples at once.

The data are standardized as (y - mean) / scale. The sufficient statistics of a sample are its
`count`, its `total` and its `scatter`: the minimum over mu of sum (y - mu)^2 + prior_count mu^2.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from bayeszoo.core.arrays import Floats

_MAX_TABULATED_COUNT = 2**18


@dataclass(frozen=True)
class MeanPrior:
    """mu ~ Normal(mean, sd * sigma / scale), for noise of sd sigma."""

    mean: float
    sd: float
    scale: float

    @property
    def prior_count(self) -> float:
        """The prior's equivalent number of observations."""
        return (self.scale / self.sd) ** 2

    def compute_posterior_moments(self, count: Floats, total: Floats) -> tuple[Floats, Floats]:
        """Return the mean of mu, and its variance at sigma = scale."""
        weight = self.prior_count + count
        return self.mean + self.scale * total / weight, self.scale**2 / weight

    def draw_posterior(
        self, count: Floats, total: Floats, sigma: Floats | float, rng: np.random.Generator
    ) -> Floats:
        weight = self.prior_count + count
        error = sigma * np.sqrt(weight) * rng.standard_normal(len(weight))
        return self.mean + (self.scale * total + error) / weight


def _compute_gamma_ratio(nu: float, count: Floats) -> Floats:
    """Return Gamma(a) / Gamma(a - 1/2) at a = (nu + count) / 2, or 0 unless a exceeds 1/2."""
    return special.poch(np.maximum((nu + count) / 2 - 0.5, 0), 0.5)


@lru_cache(maxsize=8)
def _tabulate_gamma_ratios(nu: float, bit_count: int) -> Floats:
    return _compute_gamma_ratio(nu, np.arange(2.0**bit_count))


def compute_noise_moments(nu: float, count: Floats, scatter: Floats) -> tuple[Floats, Floats]:
    """Return the posterior means of sigma and sigma^2 (or inf) if sigma^2 ~ nu / chi-square(nu)."""
    shape, rate = (nu + count) / 2, (nu + scatter) / 2
    if len(count) > 100 and (max_count := int(count.max())) < _MAX_TABULATED_COUNT:
        ratio = _tabulate_gamma_ratios(nu, max_count.bit_length()).take(count.astype(np.int64))
    else:
        ratio = _compute_gamma_ratio(nu, count)
    with np.errstate(divide="ignore"):
        return np.sqrt(rate) / ratio, rate / np.maximum(shape - 1, 0)


def draw_noise_sd(nu: float, count: Floats, scatter: Floats, rng: np.random.Generator) -> Floats:
    """Draw sigma from its posterior, for sigma^2 ~ nu / chi-square(nu)."""
    return np.sqrt((nu + scatter) / np.maximum(rng.chisquare(nu + count), 1e-200))


def compute_log_marginal_constant(nu: float, count: Any) -> Floats:
    """Return log E[sigma^-n exp(-S / 2 sigma^2)] + (nu + n) / 2 log(nu + S), at n = `count`."""
    log_gamma_ratio = special.gammaln((nu + count) / 2) - math.lgamma(nu / 2)
    return log_gamma_ratio + (nu * math.log(nu) + count * math.log(2)) / 2


def declare_noise_sd(name: str, nu: float, scale: float, dims: str | None = None) -> Any:
    """Declare a PyMC variable whose square is ScaledInvChi2(nu, scale^2)."""
    import pymc as pm
    import pytensor.tensor as pt

    return pm.CustomDist(
        name,
        nu,
        scale,
        dist=lambda nu, scale, size: (
            scale * pt.sqrt(pm.InverseGamma.dist(nu / 2, nu / 2, size=size))
        ),
        support_point=lambda sigma, size, nu, scale: pt.full_like(sigma, scale),
        default_transform=pm.distributions.transforms.log,
        dims=dims,
    )
