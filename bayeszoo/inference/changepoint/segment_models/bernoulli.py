"""Binary outcomes with a beta prior on the success probability."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError
from bayeszoo.inference.changepoint import segments as scoring
from bayeszoo.inference.changepoint.segment_models import scalar
from bayeszoo.inference.changepoint.segment_models.base import (
    Observations,
    Parameters,
    PriorArguments,
    Violation,
)
from bayeszoo.inference.changepoint.segments import COUNT, SUM, Segments, multiply_log_ratio
from bayeszoo.inference.conjugate.beta_binomial import Beta
from bayeszoo.inference.numerics.jit import jit_function


class BernoulliSegments(NamedTuple):
    table: Floats
    log_gammas: Floats  # the terms of the log beta function, by successes, failures and count

    @jit_function
    def score_row(self, anchor: int, first: int, out: Floats) -> None:
        counts, sums, terms = self.table[COUNT, first:], self.table[SUM, first:], self.log_gammas
        anchor_count, anchor_sum = self.table[COUNT, anchor], self.table[SUM, anchor]
        for i in range(len(out)):
            count, successes = int(abs(counts[i] - anchor_count)), int(abs(sums[i] - anchor_sum))
            out[i] = terms[0, successes] + terms[1, count - successes] - terms[2, count]

    @jit_function
    def maximize_likelihood(self, start: int, end: int) -> float:
        count = self.table[COUNT, end] - self.table[COUNT, start]
        successes = self.table[SUM, end] - self.table[SUM, start]
        return multiply_log_ratio(successes, count) + multiply_log_ratio(count - successes, count)


class Bernoulli(scalar.ScalarModel):
    distribution = "Bernoulli"
    # With 1, no beta prior keeps the false alarm rate in 50 points below 5%.
    default_expected_changes = 0.3

    @classmethod
    def complete_arguments(cls, data: Observations, arguments: PriorArguments) -> PriorArguments:
        return arguments.with_defaults(mean_prior=(0.5, math.sqrt(1 / 8)))  # Beta(1/2, 1/2)

    @classmethod
    def from_arguments(cls, arguments: PriorArguments) -> Self:
        mean, sd = arguments.validate_mean_prior()
        if not sd**2 < mean * (1 - mean):
            raise InputError(
                f"No beta prior has mean {mean:g} and sd {sd:g}. mean_prior must have a mean "
                "between 0 and 1, and sd^2 below mean (1 - mean)."
            )
        weight = mean * (1 - mean) / sd**2 - 1
        return cls(mean, sd, Beta(mean * weight, (1 - mean) * weight))

    @classmethod
    def list_missing_priors(cls, arguments: PriorArguments) -> list[str]:
        return []

    @staticmethod
    def iter_violations(data: Observations) -> Iterator[Violation]:
        yield "y", np.abs(data.y * (1 - data.y)) > 0, "values must be 0 or 1."

    @property
    def noise_sd(self) -> float:
        return math.sqrt(self.mean * (1 - self.mean))

    def build_segments(self, data: Observations) -> Segments:
        alpha, beta = self.prior.alpha, self.prior.beta
        terms = special.gammaln(
            np.add.outer([alpha, beta, alpha + beta], np.arange(len(data.y) + 1))
        )
        terms[2] += special.betaln(alpha, beta)
        return BernoulliSegments(scoring.build_table(np.isfinite(data.y), data.y), terms)

    def compute_log_constant(self, data: Observations) -> float:
        return 0.0

    def compute_log_density(self, data: Observations, parameters: Parameters) -> Floats:
        mu = parameters["mu"]
        return special.xlogy(data.y, mu) + special.xlog1py(1 - data.y, -mu)

    def draw_observations(
        self, data: Observations, parameters: Parameters, rng: np.random.Generator
    ) -> Floats:
        mu = parameters["mu"]
        if mu.min() < 0 or mu.max() > 1:  # NumPy's own samplers raise the same error
            raise ValueError("mu < 0 or mu > 1")
        return np.asarray(rng.random(mu.shape) < mu, float)
