"""Normal observations whose noise sd is known, specific to each segment, or shared.

The data are standardized by the prior, so that the kernels do not depend on their units. The
cumulative sums are double-double numbers, of about 32 digits, because the scatter would otherwise
be lost to rounding when the steps are far larger than the noise.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.limits import MAX_MAGNITUDE, MAX_SCALE_RATIO
from bayeszoo.core.validation import (
    create_argument_error,
    validate_location,
    validate_range,
    validate_scale,
    validate_variance_prior,
)
from bayeszoo.inference.changepoint import noise
from bayeszoo.inference.changepoint.segment_models.base import (
    Moments,
    Observations,
    Parameters,
    PriorArguments,
    SegmentModel,
)
from bayeszoo.inference.changepoint.segmentations import Segmentations
from bayeszoo.inference.changepoint.segments import COUNT, POSITION, SUM, Segments, add_count_scores
from bayeszoo.inference.conjugate import normal as conjugate
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_inline
from bayeszoo.inference.numerics.quadrature import integrate_precision
from bayeszoo.inference.numerics.vector_math import fma, log, two_sum

_SUM_LOW, _SQUARES, _SQUARES_LOW, _ROW_COUNT = range(SUM + 1, SUM + 5)
_DEFAULT_NU = 4.0

type _Sums = tuple[float, float, float, float, float]


@jit_entry_point
def _accumulate_sums(values: Floats, rounding_variance: float, table: Floats) -> None:
    """Fill a zeroed table, skipping NaN."""
    for t in range(len(values)):
        is_observed = not math.isnan(values[t])
        value = values[t] if is_observed else 0.0
        table[POSITION, t + 1] = t + 1
        table[COUNT, t + 1] = table[COUNT, t] + is_observed
        total, low = two_sum(table[SUM, t], value)
        table[SUM, t + 1], table[_SUM_LOW, t + 1] = two_sum(total, low + table[_SUM_LOW, t])
        square = value * value
        total, low = two_sum(table[_SQUARES, t], square)
        low += fma(value, value, -square) + is_observed * rounding_variance + table[_SQUARES_LOW, t]
        table[_SQUARES, t + 1], table[_SQUARES_LOW, t + 1] = two_sum(total, low)


@jit_inline
def _get_sums(table: Floats, node: int) -> _Sums:
    i = np.uint64(node)  # a signed index needs a wraparound test, which stops vectorization
    count, total, squares = table[COUNT, i], table[SUM, i], table[_SQUARES, i]
    return count, total, table[_SUM_LOW, i], squares, table[_SQUARES_LOW, i]


@jit_inline
def _subtract_sums(start: _Sums, end: _Sums, prior_count: float) -> tuple[float, float, float]:
    """Return the count, total and scatter between two nodes, which may be in either order."""
    sign = 1.0 if end[0] >= start[0] else -1.0
    count = end[0] - start[0]
    total, total_low = two_sum(end[1], -start[1])
    total_low += end[2] - start[2]
    squares, squares_low = two_sum(end[3], -start[3])
    squares_low += end[4] - start[4]
    mu = (total + total_low) / (count + sign * prior_count)
    excess = fma(-count, mu, total) + total_low
    scatter = fma(-mu, total, squares) + (squares_low - mu * (total_low + excess))
    scatter = max(sign * scatter, 0.0) + prior_count * mu * mu
    return sign * count, sign * (total + total_low), scatter


@jit_inline
def _summarize_segment(table: Floats, start: int, end: int, prior_count: float) -> Any:
    return _subtract_sums(_get_sums(table, start), _get_sums(table, end), prior_count)


@jit_entry_point
def _summarize_segments(
    table: Floats, starts: Ints, ends: Ints, prior_count: float, out: Floats
) -> None:
    for i in range(len(starts)):
        out[0, i], out[1, i], out[2, i] = _summarize_segment(table, starts[i], ends[i], prior_count)


class CommonNoiseSegments(NamedTuple):
    """Scores given the one precision of all the segments."""

    table: Floats
    count_scores: Floats
    prior_count: float
    precision: Floats  # a single value, which a chain redraws in place
    nu: float  # 0 if the precision is known

    @jit_function
    def score_row(self, anchor: int, first: int, out: Floats) -> None:
        anchor_sums, precision = _get_sums(self.table, anchor), self.precision[0]
        for i in range(len(out)):
            sums = _get_sums(self.table, first + i)
            out[i] = -0.5 * precision * _subtract_sums(anchor_sums, sums, self.prior_count)[2]
        add_count_scores(self.count_scores, self.table, anchor, first, out)

    @jit_function
    def maximize_likelihood(self, start: int, end: int) -> float:
        count, _, scatter = _summarize_segment(self.table, start, end, 0.0)
        return -0.5 * self.precision[0] * scatter if count else 0.0

    @jit_function
    def draw_shared_parameters(self, bounds: Ints, rng: np.random.Generator) -> None:
        if self.nu:
            total, prior_count = self.nu, self.prior_count
            for i in range(len(bounds) - 1):
                total += _summarize_segment(self.table, bounds[i], bounds[i + 1], prior_count)[2]
            shape = (self.nu + self.table[COUNT, -1]) / 2
            self.precision[0] = 2 * rng.standard_gamma(shape) / total


class SeparateNoiseSegments(NamedTuple):
    """Scores with each segment's precision integrated out."""

    table: Floats
    count_scores: Floats
    prior_count: float
    nu: float

    @jit_function
    def score_row(self, anchor: int, first: int, out: Floats) -> None:
        anchor_sums = _get_sums(self.table, anchor)
        for i in range(len(out)):
            sums = _get_sums(self.table, first + i)
            count, _, scatter = _subtract_sums(anchor_sums, sums, self.prior_count)
            out[i] = -0.5 * (self.nu + count) * log(self.nu + scatter)
        add_count_scores(self.count_scores, self.table, anchor, first, out)

    @jit_function
    def maximize_likelihood(self, start: int, end: int) -> float:
        count, _, scatter = _summarize_segment(self.table, start, end, 0.0)
        if not count:
            return 0.0
        return -0.5 * count * (math.log(scatter / count) + 1) if scatter else math.inf


def _validate_noise_prior(arguments: PriorArguments) -> tuple[float, float]:
    """Return nu and s0, or 0 and sigma if that is known."""
    if isinstance(arguments.sigma, str) and arguments.sigma != "shared":
        raise create_argument_error("sigma", "a number, None or 'shared'", arguments.sigma)
    if not arguments.is_sigma_known:
        nu, variance = validate_variance_prior("variance_prior", arguments.variance_prior)
        return nu, math.sqrt(variance)
    if arguments.variance_prior is not None or arguments.rounding is not None:
        raise InputError("variance_prior and rounding do not apply when sigma is a number.")
    return 0.0, validate_scale("sigma", arguments.sigma)


@dataclass(frozen=True)
class Normal(SegmentModel):
    """The noise sd is `scale`. In the subclasses, sigma^2 ~ ScaledInvChi2(nu, scale^2)."""

    scale: float
    nu: float
    rounding_variance: float

    argument_names = ("sigma", "mean_prior", "variance_prior", "rounding")
    statistic_count = 3
    dtype = float
    detect_outliers = staticmethod(noise.detect_normal_outliers)

    @classmethod
    def complete_arguments(cls, data: Observations, arguments: PriorArguments) -> PriorArguments:
        if not arguments.has_noise_prior:
            if (rounding := arguments.rounding) is None:
                rounding = noise.estimate_rounding_sd(data.y)
            scale = noise.estimate_noise_sd(data.y, validate_location("rounding", rounding))
            if scale < 1 / MAX_MAGNITUDE:
                requirement = f"at least {1 / MAX_MAGNITUDE:g}"
                raise create_argument_error("The noise sd of y", requirement, scale, "Rescale y.")
            arguments = arguments.with_defaults(
                variance_prior=(_DEFAULT_NU, scale**2), rounding=rounding
            )
        nu, scale = _validate_noise_prior(arguments)
        center = float(np.median(data.y))
        sd = max(float(np.abs(data.y - center).max()), 10 * scale)
        return arguments.with_defaults(mean_prior=(center, sd), rounding=0.0 if nu else None)

    @classmethod
    def from_arguments(cls, arguments: PriorArguments) -> Normal:
        (mean, sd), (nu, scale) = arguments.validate_mean_prior(), _validate_noise_prior(arguments)
        rounding = 0.0 if arguments.rounding is None else arguments.rounding
        if (rounding := validate_location("rounding", rounding)) < 0:
            raise create_argument_error("rounding", "at least 0", rounding)
        limit = MAX_SCALE_RATIO
        validate_range("The noise sd divided by mean_prior's sd", scale / sd, 1 / limit, limit)
        unknown_noise = SeparateNoise if arguments.sigma is None else SharedNoise
        return (unknown_noise if nu else Normal)(mean, sd, scale, nu, rounding**2)

    @classmethod
    def create_simulator(cls, arguments: PriorArguments) -> Normal:
        if not arguments.has_noise_prior:
            raise InputError("simulate requires sigma or variance_prior for family='normal'.")
        _, scale = _validate_noise_prior(arguments)
        return cls.from_arguments(arguments.with_defaults(mean_prior=(0.0, scale)))

    @classmethod
    def list_missing_priors(cls, arguments: PriorArguments) -> list[str]:
        names = super().list_missing_priors(arguments)
        if not arguments.has_noise_prior:
            names.append("variance_prior")
        return [*names, "rounding=0"] if arguments.rounding else names

    def check_priors(self, data: Observations, arguments: PriorArguments) -> None:
        if (distance := float(np.abs(data.y - self.mean).max())) > MAX_SCALE_RATIO * self.scale:
            raise InputError(
                f"y must lie within {MAX_SCALE_RATIO:g} noise sds of mean_prior's mean, got "
                f"{distance / self.scale:.3g}. Check the units."
            )
        super().check_priors(data, arguments)

    @property
    def noise_sd(self) -> float:
        return self.scale

    @cached_property
    def prior(self) -> conjugate.MeanPrior:
        return conjugate.MeanPrior(self.mean, self.sd, self.scale)

    def format_prior(self) -> list[str]:
        if not self.nu:
            return [f"y ~ Normal(mu, {self.scale:g})", f"mu ~ Normal({self.mean:g}, {self.sd:g})"]
        scope = "shared" if self.shared_variables else "one per segment"
        rounding = f", with rounding error of sd {self.rounding_variance**0.5:.4g}"
        return [
            "y ~ Normal(mu, sigma)" + (rounding if self.rounding_variance else ""),
            f"mu ~ Normal({self.mean:g}, {self.sd / self.scale:.4g} sigma)",
            f"sigma^2 ~ ScaledInvChi2({self.nu:g}, {self.scale:.4g}^2), {scope}",
        ]

    def build_segments(self, data: Observations) -> Any:
        table, prior_count = np.zeros((_ROW_COUNT, len(data.y) + 1)), self.prior.prior_count
        rounding_variance = self.rounding_variance / self.scale / self.scale
        _accumulate_sums((data.y - self.mean) / self.scale, rounding_variance, table)
        count_scores = -0.5 * np.log1p(np.arange(table[COUNT, -1] + 1) / prior_count)
        return CommonNoiseSegments(table, count_scores, prior_count, np.ones(1), self.nu)

    def compute_log_constant(self, data: Observations) -> float:
        return -len(data.y) * math.log(self.scale * math.sqrt(2 * math.pi))

    def compute_statistics(self, segments: Segments, starts: Ints, ends: Ints) -> Floats:
        statistics = np.empty((self.statistic_count, len(starts)))
        _summarize_segments(segments.table, starts, ends, self.prior.prior_count, statistics)
        return statistics

    def draw_parameters(
        self, statistics: Floats, first_segment: Ints, rng: np.random.Generator
    ) -> Parameters:
        count, total, scatter = statistics
        if not self.nu:
            return {"mu": self.prior.draw_posterior(count, total, self.scale, rng)}
        sigma = self.scale * self._draw_noise_sd(count, scatter, first_segment, rng)
        return {"mu": self.prior.draw_posterior(count, total, sigma, rng), "sigma": sigma}

    def _draw_noise_sd(
        self, count: Floats, scatter: Floats, first_segment: Ints, rng: np.random.Generator
    ) -> Floats:
        return conjugate.draw_noise_sd(self.nu, count, scatter, rng)

    def compute_moments(self, segments: Any, statistics: Floats) -> Moments:
        return {"mu": self.prior.compute_posterior_moments(*statistics[:2])}

    def compute_log_density(self, data: Observations, parameters: Parameters) -> Floats:
        mu, sigma = parameters["mu"], parameters.get("sigma", self.scale)
        squares = ((data.y - mu) / sigma) ** 2 + self.rounding_variance / sigma / sigma
        return -0.5 * squares - np.log(sigma * math.sqrt(2 * math.pi))

    def draw_observations(
        self, data: Observations, parameters: Parameters, rng: np.random.Generator
    ) -> Floats:
        return rng.normal(parameters["mu"], parameters.get("sigma", self.scale))

    def declare_parameters(self, suffix: str, dims: str) -> dict[str, Any]:
        import pymc as pm

        if not self.nu:
            return {"mu": pm.Normal(f"mu{suffix}", self.mean, self.sd, dims=dims)}
        name, sigma_dims = ("sigma", None) if self.shared_variables else (f"sigma{suffix}", dims)
        sigma = conjugate.declare_noise_sd(name, self.nu, self.scale, sigma_dims)
        mu = pm.Normal(f"mu{suffix}", self.mean, sigma * (self.sd / self.scale), dims=dims)
        return {"mu": mu, "sigma": sigma}

    def declare_likelihood(self, data: Observations, parameters: dict[str, Any]) -> None:
        import pymc as pm

        sigma = parameters.get("sigma", self.scale)
        pm.Normal("y", parameters["mu"], sigma, observed=data.y, dims="time")
        if self.rounding_variance:
            pm.Potential("rounding", np.full(len(data.y), -0.5 * self.rounding_variance) / sigma**2)


class SeparateNoise(Normal):
    """Each segment has its own sigma."""

    variables = ("mu", "sigma")
    default_min_size = 2  # one point says nothing about sigma

    def build_segments(self, data: Observations) -> Segments:
        table, count_scores, prior_count, _, nu = super().build_segments(data)
        count_scores += conjugate.compute_log_marginal_constant(nu, np.arange(len(count_scores)))
        return SeparateNoiseSegments(table, count_scores, prior_count, nu)

    def compute_moments(self, segments: Segments, statistics: Floats) -> Moments:
        count, total, scatter = statistics
        mean, square = conjugate.compute_noise_moments(self.nu, count, scatter)
        mu, unit_variance = self.prior.compute_posterior_moments(count, total)
        variance = square - np.where(np.isfinite(mean), mean, 0) ** 2
        return {
            "mu": (mu, unit_variance * square),
            "sigma": (self.scale * mean, self.scale**2 * variance),
        }


class SharedNoise(Normal):
    """All the segments have one unknown sigma, and are independent only given it."""

    variables = ("mu", "sigma")
    shared_variables = ("sigma",)
    pass_count = 35

    def _draw_noise_sd(
        self, count: Floats, scatter: Floats, first_segment: Ints, rng: np.random.Generator
    ) -> Floats:
        pooled = np.add.reduceat(count, first_segment), np.add.reduceat(scatter, first_segment)
        sigma = conjugate.draw_noise_sd(self.nu, *pooled, rng)
        return np.repeat(sigma, np.diff(first_segment, append=len(count)))

    def compute_moments(self, segments: Any, statistics: Floats) -> Moments:
        mu, unit_variance = self.prior.compute_posterior_moments(*statistics[:2])
        sigma = np.full_like(mu, self.scale / math.sqrt(precision := segments.precision[0]))
        return {"mu": (mu, unit_variance / precision), "sigma": (sigma, np.zeros_like(sigma))}

    def integrate_shared(
        self, segments: Any, compute_log_total: Callable[[Segments], float]
    ) -> dict[int, float]:
        precisions: list[float] = []

        def evaluate_node(precision: float) -> float:
            precisions.append(precision)
            return compute_log_total(segments._replace(precision=np.array([precision])))

        # The sum of squares is the scatter at mu = 0, which bounds that of any segmentation.
        count, max_scatter = segments.table[[COUNT, _SQUARES], -1]
        log_weights = integrate_precision(evaluate_node, self.nu, count, max_scatter)
        return {precisions.index(node): weight for node, weight in log_weights.items()}

    def _pool_statistics(self, segments: Segments, draws: Segmentations) -> tuple[Floats, Floats]:
        count, _, scatter = self.compute_statistics(segments, draws.starts, draws.ends)
        first = draws.first_segment
        return np.add.reduceat(count, first), np.add.reduceat(scatter, first)

    def maximize_shared(self, segments: Any, draw: Segmentations) -> Segments:
        count, scatter = self._pool_statistics(segments, draw)
        return segments._replace(precision=(self.nu + count) / (self.nu + scatter))

    def compute_log_marginals(self, segments: Any, draws: Segmentations) -> Floats:
        count, scatter = self._pool_statistics(segments, draws)
        scores = super().compute_log_marginals(segments._replace(precision=np.zeros(1)), draws)
        scores += conjugate.compute_log_marginal_constant(self.nu, count[0])
        return scores - (self.nu + count) / 2 * np.log(self.nu + scatter)

    def compute_means(self, segments: Segments, draw: Segmentations) -> Parameters:
        sigma, _ = conjugate.compute_noise_moments(self.nu, *self._pool_statistics(segments, draw))
        return super().compute_means(segments, draw) | {"sigma": self.scale * sigma}
