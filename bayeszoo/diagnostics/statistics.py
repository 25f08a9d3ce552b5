"""The statistics that `check` tests. Each is the posterior mean of a bounded function."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from bayeszoo.core.arrays import Array, Floats, select_evenly_spaced
from bayeszoo.core.formatting import format_number
from bayeszoo.diagnostics.convergence import compute_mean_ess

type Kind = Literal["mean", "spread", "quantile", "probability", "dependence"]
type Feature = tuple[Marginal, int]  # an index into the result of `Marginal.compute_features`

MIN_VARIANCE = 1e-12  # of a standardized function; a smaller one is rounding error
DRAWS_PER_ESS = 20  # assumed where a function is constant, so that its ESS is undefined

_QUANTILES = (0.002, 0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975, 0.998)
_CLIP_PROBABILITY = 2e-4  # in each tail: 4 draws of a reference run of 20,000
_MIN_COMMON_PROBABILITY = 0.01  # rarer values of a discrete variable are pooled
_RANK_KNOT_COUNT = 41  # ranks are interpolated between quantiles 2.5% apart
_SCREENING_DRAWS = 20_000  # reference draws that choose what to test; their error is 0.007 sd
_RANGE_ESS_DIVISOR = 10  # the reference's own minimum and maximum vary widely between runs
_CHAIN_SKEW_FACTOR = 1.5  # empirical: the mean of a chain is more skewed than its ESS implies
_MIN_TILT = -0.3  # the gamma approximation has no support below -1, and is poor near it


@dataclass(frozen=True)
class Statistic:
    """A function of draws, with its moments and ESS under the reference."""

    kind: Kind
    description: str
    function: Callable[..., Array]
    mean: float
    variance: float
    skew: float
    ess: float

    @property
    def is_indicator(self) -> bool:
        return self.kind in ("quantile", "probability")

    def compute_z(self, observed: float, ess: float) -> float:
        """Return the signed root of the deviance, which is near normal for rare events too."""
        size, error = 1 / (1 / ess + 1 / self.ess), observed - self.mean
        if self.is_indicator:
            # The reference cannot resolve a probability below one in its ESS.
            resolution = min(1 / self.ess, 0.5)
            p = min(max(self.mean, resolution), 1 - resolution)
            if error * (observed - p) <= 0:
                return 0.0
            terms = ((observed, p), (1 - observed, 1 - p))
            deviance = 2 * size * sum(a * math.log(a / b) for a, b in terms if a)
            return math.copysign(math.sqrt(max(deviance, 0)), error)
        # The deviance of a gamma distribution with this skew.
        error /= math.sqrt(self.variance)
        tilt = self.skew * error / 2
        tilt = _CHAIN_SKEW_FACTOR * tilt if tilt > 0 else max(tilt, _MIN_TILT)
        factor = math.sqrt(2 * (tilt - math.log1p(tilt))) / abs(tilt) if abs(tilt) > 1e-4 else 1.0
        return error * math.sqrt(size) * factor


def create_statistic(
    kind: Kind, description: str, function: Callable[..., Array], is_exact: bool, *draws: Array
) -> Statistic:
    values = function(*draws).astype(float)
    residuals = values - (mean := float(values.mean()))
    variance = float(np.mean(squares := residuals * residuals))
    skew = float(np.mean(squares * (residuals / variance**0.5)) / variance) if variance else 0.0
    ess = values.size if is_exact else compute_mean_ess(values)
    ess = values.size / DRAWS_PER_ESS if np.isnan(ess) else ess
    return Statistic(kind, description, function, mean, variance, skew, ess)


def select_screening_draws(draws: Array) -> Array:
    return draws[:, : _SCREENING_DRAWS // len(draws)]


class Marginal:
    """The reference draws of one entry, with shape (chain, draw), and the statistics of it."""

    def __init__(self, name: str, draws: Array, is_exact: bool) -> None:
        self.name, self.draws, self._is_exact = name, draws, is_exact
        ordered = np.sort(draws, axis=None).astype(float)
        probabilities = np.array([_CLIP_PROBABILITY, 1 - _CLIP_PROBABILITY, *_QUANTILES])
        self._low, self._high, *cuts = ordered[(probabilities * len(ordered)).astype(int)].tolist()
        clipped, width = ordered.clip(self._low, self._high), self._high - self._low
        self.mean = float(clipped.mean())
        self.varies = width > 1e-12 * abs(self.mean)
        self.sd = width * float((clipped / width).std()) if self.varies else 0.0
        self.is_discrete = draws.dtype.kind in "biu"
        self.is_binary = self.is_discrete and ordered[0] >= 0 and ordered[-1] <= 1
        self._knots = np.unique(ordered[select_evenly_spaced(len(ordered), _RANK_KNOT_COUNT)])
        start, stop = (ordered.searchsorted(self._knots, side) for side in ("left", "right"))
        self._ranks = (start + stop) / len(ordered) - 1

        self.statistics: list[Statistic] = []
        if self.varies and not self.is_binary:
            self._add_statistic("mean", f"the mean of {name}", self.standardize)
            self._add_statistic("spread", f"the sd of {name}", lambda x: self.standardize(x) ** 2)
        if self.is_discrete:
            self._add_discrete_statistics(ordered, cuts)
        elif self.varies:
            self._add_continuous_statistics(ordered[0], ordered[-1], cuts)
        else:
            self._add_probability(
                f"is not {self.mean:g}", lambda x: np.abs(x - self.mean) > 1e-6 * abs(self.mean)
            )

    def standardize(self, x: Array) -> Floats:
        """Return z-scores, clipped in the far tails because the moments may not exist."""
        return (x.astype(float).clip(self._low, self._high) - self.mean) / self.sd

    def convert_to_units(self, statistic: Statistic, value: float) -> float:
        """Convert a value of `statistic` from z-scores to the entry's units."""
        if statistic.kind == "mean":
            return self.mean + self.sd * value
        return self.sd * math.sqrt(value) if statistic.kind == "spread" else value

    def compute_features(self, x: Array) -> Floats:
        """Return the standardized rank and absolute rank, through which dependence is tested."""
        mean, sd = self.feature_moments
        return (self._compute_ranks(x) - mean) / sd

    @cached_property
    def feature_moments(self) -> tuple[Floats, Floats]:
        ranks = self._compute_ranks(select_screening_draws(self.draws))
        return ranks.mean((1, 2), keepdims=True), ranks.std((1, 2), keepdims=True) + 1e-6

    def _compute_ranks(self, x: Array) -> Floats:
        rank = np.interp(x, self._knots, self._ranks)
        return np.stack([rank, np.abs(rank)])

    def _add_statistic(self, kind: Kind, description: str, function: Callable[..., Array]) -> None:
        statistic = create_statistic(kind, description, function, self._is_exact, self.draws)
        if statistic.is_indicator or statistic.variance > MIN_VARIANCE:
            self.statistics.append(statistic)

    def _add_probability(
        self, event: str, function: Callable[..., Array], kind: Kind = "probability"
    ) -> None:
        self._add_statistic(kind, f"P({self.name} {event})", function)

    def _add_discrete_statistics(self, ordered: Floats, cuts: list[float]) -> None:
        values, counts = np.unique(ordered, return_counts=True)
        common = values[counts >= _MIN_COMMON_PROBABILITY * len(ordered)]
        for value in common[-1:] if self.is_binary else common:
            self._add_probability(f"= {value:.0f}", lambda x, value=value: x == value)
        if len(values) > 2 and 0 < len(common) < len(values):
            self._add_probability("is one of its rare values", lambda x: ~np.isin(x, common))
        event = "takes a value that is impossible, or nearly"
        self._add_probability(event, lambda x: ~np.isin(x, values))
        if len(values) > 3:  # with fewer, the quantiles repeat the probabilities above
            for cut in sorted(set(cuts) - {values[-1]}):
                self._add_probability(f"<= {cut:.0f}", lambda x, cut=cut: x <= cut, "quantile")

    def _add_continuous_statistics(self, low: float, high: float, cuts: list[float]) -> None:
        for cut in cuts:
            event = f"<= {format_number(cut, self.sd)}"
            self._add_probability(event, lambda x, cut=cut: x <= cut, "quantile")
        event = f"lies outside {low:.3g} to {high:.3g}"
        self._add_probability(event, lambda x: (x < low) | (x > high), "quantile")
        ess = self.statistics[0].ess / _RANGE_ESS_DIVISOR
        self.statistics[-1] = replace(self.statistics[-1], ess=ess)


def create_correlation(first: Feature, second: Feature, is_exact: bool) -> Statistic:
    (a, i), (b, j) = first, second
    names = (f"how extreme {m.name} is" if index else m.name for m, index in (first, second))

    def multiply_features(x: Array, y: Array) -> Floats:
        return a.compute_features(x)[i] * b.compute_features(y)[j]

    description = "the rank correlation between {} and {}".format(*names)
    return create_statistic(
        "dependence", description, multiply_features, is_exact, a.draws, b.draws
    )


@dataclass(frozen=True)
class StatisticsCache:
    """The statistics of one reference, each computed when a check first needs it."""

    marginals: dict[tuple[object, int], Marginal] = field(default_factory=dict)
    correlations: dict[tuple[Feature, Feature], Statistic] = field(default_factory=dict)
