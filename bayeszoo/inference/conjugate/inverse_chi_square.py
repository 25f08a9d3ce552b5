"""The scaled inverse chi-square prior of a normal variance, accurate at any degrees of freedom."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.core.arrays import Floats

_MIN_STIRLING_SHAPE = 1000  # from here, the first omitted term of the series is below 1e-18


@dataclass(frozen=True)
class InverseChiSquare:
    """The distribution of nu * scale / chi-square(nu). An undefined moment is infinite.

    The sufficient statistics of the data are the `count` of residuals and their `mean_square`.
    """

    nu: float
    scale: float

    def compute_posterior(self, count: float, mean_square: float) -> InverseChiSquare:
        """Return the conjugate update. With nu = 0, the prior is the improper 1 / variance."""
        nu = self.nu + count
        return InverseChiSquare(nu, self.nu / nu * self.scale + count / nu * mean_square)

    def compute_log_marginal_likelihood(self, count: float, mean_square: float) -> float:
        log_ratio = self.compute_posterior(count, mean_square).log_normalizer - self.log_normalizer
        return log_ratio - count / 2 * math.log(2 * math.pi)

    @property
    def mean(self) -> float:
        return self.scale * (self.nu / (self.nu - 2)) if self.nu > 2 else math.inf

    @property
    def sd(self) -> float:
        return self.mean * math.sqrt(2 / (self.nu - 4)) if self.nu > 4 else math.inf

    @property
    def mode(self) -> float:
        return self.scale * (self.nu / (self.nu + 2))

    @property
    def log_normalizer(self) -> float:
        """The log integral of variance ** -(nu / 2 + 1) * exp(-nu * scale / (2 * variance))."""
        shape = self.nu / 2
        return math.lgamma(shape) - shape * (math.log(shape) + math.log(self.scale))

    def compute_log_density(self, variance: Floats) -> Floats:
        shape = self.nu / 2
        if shape < _MIN_STIRLING_SHAPE:
            peak = shape * math.log(shape) - shape - math.lgamma(shape)
        else:  # Stirling's series, in which the large terms cancel analytically
            peak = 0.5 * math.log(shape / (2 * math.pi)) - 1 / (12 * shape) + 1 / (360 * shape**3)
        # At u = scale / variance, log1p keeps u - 1 - log(u) from cancelling near u = 1.
        excess, log_variance = (self.scale - variance) / variance, np.log(variance)
        log_u = np.where(
            excess > -0.5, np.log1p(np.maximum(excess, -0.5)), math.log(self.scale) - log_variance
        )
        return peak - shape * (excess - log_u) - log_variance

    def compute_quantile(self, probability: Any) -> Floats:
        from scipy.special import gammainccinv  # slow to import, and not needed by fit

        return self.scale * (self.nu / 2 / gammainccinv(self.nu / 2, probability))

    def draw_variances(self, size: int, rng: np.random.Generator) -> Floats:
        draws = rng.chisquare(self.nu, size)
        np.maximum(draws, 1e-300, out=draws)  # with a small nu, a draw can underflow to 0
        return np.multiply(self.scale, np.divide(self.nu, draws, out=draws), out=draws)
