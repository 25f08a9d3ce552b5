"""Successes in a known number of trials, with a beta prior on the success probability."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError
from bayeszoo.inference.changepoint import segments as scoring
from bayeszoo.inference.changepoint.segment_models import base, bernoulli, scalar
from bayeszoo.inference.changepoint.segment_models.base import Observations, Parameters
from bayeszoo.inference.changepoint.segments import COUNT, STIRLING_THRESHOLD, SUM
from bayeszoo.inference.numerics.jit import jit_function
from bayeszoo.inference.numerics.vector_math import log


class BinomialSegments(NamedTuple):
    """Scores are likelihood ratios against `p`, so that large counts do not cancel."""

    table: Floats  # COUNT accumulates the trials
    remainders: Floats  # of the log beta function's terms, by successes, failures and trials
    alpha: float
    beta: float
    p: float
    q: float  # 1 - p
    constant: float

    @jit_function
    def score_row(self, anchor: int, first: int, out: Floats) -> None:
        counts, sums = self.table[COUNT, first:], self.table[SUM, first:]
        anchor_count, anchor_sum = self.table[COUNT, anchor], self.table[SUM, anchor]
        for i in range(len(out)):
            trials, successes = abs(counts[i] - anchor_count), abs(sums[i] - anchor_sum)
            a, b = self.alpha + successes, self.beta + (trials - successes)
            score = a * log(a / ((a + b) * self.p)) + b * log(b / ((a + b) * self.q))
            score += scoring.compute_stirling_remainder(self.alpha, successes)
            score += scoring.compute_stirling_remainder(self.beta, trials - successes)
            score -= scoring.compute_stirling_remainder(self.alpha + self.beta, trials)
            out[i] = score + self.constant
        for i in range(len(out)):  # lookups would stop the loop above from vectorizing
            trials, successes = abs(counts[i] - anchor_count), abs(sums[i] - anchor_sum)
            out[i] += self.remainders[0, int(min(successes, STIRLING_THRESHOLD))]
            out[i] += self.remainders[1, int(min(trials - successes, STIRLING_THRESHOLD))]
            out[i] -= self.remainders[2, int(min(trials, STIRLING_THRESHOLD))]

    @jit_function
    def maximize_likelihood(self, start: int, end: int) -> float:
        trials = self.table[COUNT, end] - self.table[COUNT, start]
        successes = self.table[SUM, end] - self.table[SUM, start]
        log_ratio = scoring.multiply_log_ratio(successes, trials * self.p)
        return log_ratio + scoring.multiply_log_ratio(trials - successes, trials * self.q)


class Binomial(bernoulli.Bernoulli):
    """It has the prior and the defaults of `Bernoulli`, which it equals at trials=1."""

    distribution = "Binomial"
    column_names = ("trials",)

    @staticmethod
    def iter_violations(data: Observations) -> Iterator[base.Violation]:
        yield from scalar.iter_count_violations("trials", data.columns["trials"])
        yield from scalar.iter_count_violations("y", data.y)
        yield "y", data.y > data.columns["trials"], "values must be at most trials."

    def check_priors(self, data: Observations, arguments: base.PriorArguments) -> None:
        if not data.columns["trials"].any():
            raise InputError("trials must be positive at some observed point, got only 0.")
        super().check_priors(data, arguments)

    @staticmethod
    def to_level_scale(data: Observations) -> Floats:
        trials = data.columns["trials"]
        return data.y / np.where(trials > 0, trials, np.nan)

    def build_segments(self, data: Observations) -> BinomialSegments:
        table = scoring.build_table(data.columns["trials"] * np.isfinite(data.y), data.y)
        alpha, beta = self.prior.alpha, self.prior.beta
        pooled = self.prior.compute_posterior(*table[1:, -1])
        p, q = np.array([pooled.alpha, pooled.beta]) / (pooled.alpha + pooled.beta)
        offsets = alpha, beta, alpha + beta
        remainders = np.array([scoring.tabulate_stirling_remainders(x) for x in offsets])
        constant = alpha * math.log(p) + beta * math.log(q) - special.betaln(alpha, beta)
        return BinomialSegments(table, remainders, alpha, beta, p, q, constant)

    def compute_log_constant(self, data: Observations) -> float:
        reference = np.array(self.build_segments(data).p)
        return float(self.compute_log_density(data, {"mu": reference}).sum())

    def compute_log_density(self, data: Observations, parameters: Parameters) -> Floats:
        mu, trials = parameters["mu"], data.columns["trials"]
        log_choices = -np.log1p(trials) - special.betaln(data.y + 1, trials - data.y + 1)
        return log_choices + special.xlogy(data.y, mu) + special.xlog1py(trials - data.y, -mu)

    def draw_observations(
        self, data: Observations, parameters: Parameters, rng: np.random.Generator
    ) -> Floats:
        return rng.binomial(data.columns["trials"].astype(np.int64), parameters["mu"]).astype(float)

    def compute_excess_variance(self, data: Observations, level: Floats) -> Floats:
        trials = data.columns["trials"]
        variance = np.maximum(trials * level * (1 - level), 1e-300)
        return (data.y - trials * level) ** 2 / variance - 1
