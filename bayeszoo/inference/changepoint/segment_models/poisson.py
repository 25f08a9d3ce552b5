"""Poisson counts with a gamma prior on the rate."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from bayeszoo.core.arrays import Floats
from bayeszoo.core.limits import MAX_SCALE_RATIO
from bayeszoo.core.validation import validate_positive, validate_range
from bayeszoo.inference.changepoint import segments as scoring
from bayeszoo.inference.changepoint.noise import detect_count_outliers
from bayeszoo.inference.changepoint.segment_models import scalar
from bayeszoo.inference.changepoint.segment_models.base import (
    Observations,
    Parameters,
    PriorArguments,
    Violation,
)
from bayeszoo.inference.changepoint.segments import COUNT, STIRLING_THRESHOLD, SUM, Segments
from bayeszoo.inference.conjugate.gamma_poisson import Gamma
from bayeszoo.inference.numerics.jit import jit_function
from bayeszoo.inference.numerics.vector_math import log


class PoissonSegments(NamedTuple):
    """Scores are likelihood ratios against `reference_rate`, so that large counts do not cancel."""

    table: Floats
    remainders: Floats
    shape: float
    rate: float
    reference_rate: float
    constant: float

    @jit_function
    def score_row(self, anchor: int, first: int, out: Floats) -> None:
        counts, sums = self.table[COUNT, first:], self.table[SUM, first:]
        anchor_count, anchor_sum = self.table[COUNT, anchor], self.table[SUM, anchor]
        for i in range(len(out)):
            total = abs(sums[i] - anchor_sum)
            shape = self.shape + total
            expected = (self.rate + abs(counts[i] - anchor_count)) * self.reference_rate
            out[i] = shape * log(shape / expected) + (expected - shape)
            out[i] += scoring.compute_stirling_remainder(self.shape, total) + self.constant
        for i in range(len(out)):  # lookups would stop the loop above from vectorizing
            out[i] += self.remainders[int(min(abs(sums[i] - anchor_sum), STIRLING_THRESHOLD))]

    @jit_function
    def maximize_likelihood(self, start: int, end: int) -> float:
        total = self.table[SUM, end] - self.table[SUM, start]
        expected = (self.table[COUNT, end] - self.table[COUNT, start]) * self.reference_rate
        return scoring.multiply_log_ratio(total, expected) + expected - total


class Poisson(scalar.ScalarModel):
    distribution = "Poisson"
    detect_outliers = staticmethod(detect_count_outliers)

    @classmethod
    def complete_arguments(cls, data: Observations, arguments: PriorArguments) -> PriorArguments:
        # Exponential, and nearly flat over the data: a narrower prior finds changes in noise.
        mean = float(4 * data.y.sum() + 250) / len(data.y)
        return arguments.with_defaults(mean_prior=(mean, mean))

    @classmethod
    def from_arguments(cls, arguments: PriorArguments) -> Self:
        mean, sd = arguments.validate_mean_prior()
        ratio, limit = validate_positive("mean_prior's mean", mean) / sd, MAX_SCALE_RATIO**0.5
        validate_range("mean_prior's mean / sd", ratio, 1 / limit, limit)
        return cls(mean, sd, Gamma(ratio**2, mean / sd**2))

    @staticmethod
    def iter_violations(data: Observations) -> Iterator[Violation]:
        return scalar.iter_count_violations("y", data.y)

    @property
    def noise_sd(self) -> float:
        return math.sqrt(self.mean)

    def _compute_reference_rate(self, y: Floats) -> float:
        return float(self.prior.compute_posterior(np.isfinite(y).sum(), np.nansum(y)).moments[0])

    def build_segments(self, data: Observations) -> Segments:
        shape, rate = self.prior.shape, self.prior.rate
        reference = self._compute_reference_rate(data.y)
        table = scoring.build_table(np.isfinite(data.y), data.y)
        remainders = scoring.tabulate_stirling_remainders(shape)
        constant = shape * math.log(rate * reference) - math.lgamma(shape) - rate * reference
        return PoissonSegments(table, remainders, shape, rate, reference, constant)

    def compute_log_constant(self, data: Observations) -> float:
        reference = np.array(self._compute_reference_rate(data.y))
        return float(self.compute_log_density(data, {"mu": reference}).sum())

    def compute_log_density(self, data: Observations, parameters: Parameters) -> Floats:
        mu = parameters["mu"]
        return special.xlogy(data.y, mu) - mu - special.gammaln(data.y + 1)

    def draw_observations(
        self, data: Observations, parameters: Parameters, rng: np.random.Generator
    ) -> Floats:
        return rng.poisson(parameters["mu"]).astype(float)

    def compute_excess_variance(self, data: Observations, level: Floats) -> Floats:
        return ((data.y - level) ** 2 - data.y) / np.maximum(level, 1e-300)
