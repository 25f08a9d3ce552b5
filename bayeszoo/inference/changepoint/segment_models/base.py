"""The interface between a likelihood and the change-point algorithms."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from bayeszoo.core.arrays import Array, Bools, Floats, Ints
from bayeszoo.core.errors import ModelWarning, emit_warning
from bayeszoo.core.validation import (
    validate_location,
    validate_pair,
    validate_scale,
)
from bayeszoo.inference.changepoint.noise import estimate_noise_sd, estimate_rounding_sd
from bayeszoo.inference.changepoint.segmentations import Segmentations
from bayeszoo.inference.changepoint.segments import Segments, score_segments

type Parameters = dict[str, Floats]  # one value per segment; a shared variable is repeated
type Moments = dict[str, tuple[Floats, Floats]]  # the mean and the variance
type Violation = tuple[str, Bools, str]  # an argument, its invalid points and the requirement

_MAX_PRIOR_DISTANCE = 4  # from the data to the mean of `mean_prior`, in sds


@dataclass(frozen=True)
class Observations:
    y: Floats  # NaN where a value is missing or excluded
    columns: Mapping[str, Floats]  # known values at each point, such as the number of trials

    def select_points(self, index: Array | slice) -> Observations:
        return Observations(self.y[index], {name: v[index] for name, v in self.columns.items()})


@dataclass(frozen=True)
class PriorArguments:
    """The arguments of `Changepoint` that define the prior of a segment, before validation."""

    sigma: Any = None
    mean_prior: Any = None
    variance_prior: Any = None
    rounding: Any = None

    @property
    def is_sigma_known(self) -> bool:
        return self.sigma is not None and not isinstance(self.sigma, str)

    @property
    def has_noise_prior(self) -> bool:
        return self.is_sigma_known or self.variance_prior is not None

    def with_defaults(self, **defaults: Any) -> PriorArguments:
        return replace(self, **{k: v for k, v in defaults.items() if getattr(self, k) is None})

    def validate_mean_prior(self) -> tuple[float, float]:
        mean, sd = validate_pair("mean_prior", self.mean_prior, "mean, sd")
        return validate_location("mean_prior's mean", mean), validate_scale("mean_prior's sd", sd)


@dataclass(frozen=True)
class SegmentModel(ABC):
    """A likelihood with a conjugate prior, which gives the level this `mean` and `sd`.

    `statistics` has one column per segment and `statistic_count` rows. A column of zeros is a
    segment without data, whose posterior is the prior.
    """

    mean: float
    sd: float

    argument_names: ClassVar[tuple[str, ...]] = ("mean_prior",)  # the fields of PriorArguments
    column_names: ClassVar[tuple[str, ...]] = ()  # the required keys of Observations.columns
    variables: ClassVar[tuple[str, ...]] = ("mu",)
    level_variable: ClassVar[str] = "mu"
    shared_variables: ClassVar[tuple[str, ...]] = ()  # one value for all the segments
    statistic_count: ClassVar[int] = 2
    dtype: ClassVar[type] = np.int64  # of the observations
    default_min_size: ClassVar[int] = 1
    default_expected_changes: ClassVar[float] = 1.0
    pass_count: ClassVar[int] = 1  # the typical number of calls by `integrate_shared`

    # Arguments and data

    @classmethod
    @abstractmethod
    def complete_arguments(cls, data: Observations, arguments: PriorArguments) -> PriorArguments:
        """Fill in the default priors. `data` has no missing values."""

    @classmethod
    @abstractmethod
    def from_arguments(cls, arguments: PriorArguments) -> SegmentModel:
        """Validate complete arguments."""

    @classmethod
    def create_simulator(cls, arguments: PriorArguments) -> SegmentModel:
        """As `from_arguments`, with an arbitrary `mean_prior` if the levels are specified."""
        return cls.from_arguments(arguments.with_defaults(mean_prior=(0.5, 0.25)))

    @classmethod
    def list_missing_priors(cls, arguments: PriorArguments) -> list[str]:
        """Return the arguments without which the prior depends on the data."""
        return ["mean_prior"] if arguments.mean_prior is None else []

    @staticmethod
    def iter_violations(data: Observations) -> Iterator[Violation]:
        """Check that the finite values lie in the likelihood's support."""
        yield from ()

    @staticmethod
    def detect_outliers(values: Floats) -> Bools:
        return np.zeros(len(values), bool)

    @staticmethod
    def to_level_scale(data: Observations) -> Floats:
        """Return each point's own estimate of the level, or NaN. Figures show it."""
        return data.y

    def check_priors(self, data: Observations, arguments: PriorArguments) -> None:
        """Warn about a specified prior that the data contradict, usually through wrong units."""
        if arguments.mean_prior is None and not arguments.has_noise_prior:
            return
        values = (values := self.to_level_scale(data))[np.isfinite(values)]
        noise_sd = estimate_noise_sd(values, estimate_rounding_sd(values))
        if arguments.mean_prior is not None:
            blocks = np.array_split(values, min(len(values), 9))
            levels = np.array([block.mean() for block in blocks])
            error = max(noise_sd, self.noise_sd) / math.sqrt(len(blocks[-1]))
            distance = np.median(np.abs(levels - self.mean)) / math.hypot(self.sd, error)
            if distance > _MAX_PRIOR_DISTANCE:
                emit_warning(
                    f"mean_prior has mean {self.mean:g} and sd {self.sd:g}, far from the data, "
                    f"whose level is about {np.median(levels):g}. The prior will dominate the "
                    "posterior. Check its units, or omit it.",
                    ModelWarning,
                )
        if arguments.has_noise_prior and len(values) >= 10 and np.median(np.abs(np.diff(values))):
            name, max_ratio = ("sigma", 4) if arguments.is_sigma_known else ("variance_prior", 10)
            if not 1 / max_ratio < noise_sd / self.noise_sd < max_ratio:
                emit_warning(
                    f"{name} implies a noise sd of {self.noise_sd:g}, far from the data, whose "
                    f"noise sd is about {noise_sd:.3g}. Check its units, or omit it.",
                    ModelWarning,
                )

    @property
    @abstractmethod
    def noise_sd(self) -> float:
        """The sd of an observation at the center of the prior."""

    @abstractmethod
    def format_prior(self) -> list[str]:
        """Return one line for the likelihood and one for each variable."""

    # Inference

    @abstractmethod
    def build_segments(self, data: Observations) -> Segments: ...

    @abstractmethod
    def compute_log_constant(self, data: Observations) -> float:
        """Return the terms of the log marginal likelihood that the scores omit."""

    @abstractmethod
    def compute_statistics(self, segments: Segments, starts: Ints, ends: Ints) -> Floats: ...

    @abstractmethod
    def draw_parameters(
        self, statistics: Floats, first_segment: Ints, rng: np.random.Generator
    ) -> Parameters:
        """Draw from the posterior. `first_segment` is the first column of each segmentation."""

    @abstractmethod
    def compute_moments(self, segments: Segments, statistics: Floats) -> Moments:
        """Return the posterior moments, given the shared variables' values in `segments`."""

    @abstractmethod
    def compute_log_density(self, data: Observations, parameters: Parameters) -> Floats: ...

    @abstractmethod
    def draw_observations(
        self, data: Observations, parameters: Parameters, rng: np.random.Generator
    ) -> Floats: ...

    def compute_excess_variance(self, data: Observations, level: Floats) -> Floats:
        """Return (y - E y)^2 / Var y - 1 or a like estimate, where the level fixes Var y."""
        return np.zeros(1)

    @abstractmethod
    def declare_parameters(self, suffix: str, dims: str) -> dict[str, Any]:
        """Declare the PyMC variables. The name of each one that is not shared ends in `suffix`."""

    @abstractmethod
    def declare_likelihood(self, data: Observations, parameters: dict[str, Any]) -> None:
        """Declare the PyMC variable "y" along "time", given the parameters at each point."""

    # Only a model with shared variables overrides the rest.

    def integrate_shared(
        self, segments: Segments, compute_log_total: Callable[[Segments], float]
    ) -> dict[int, float]:
        """Return the quadrature nodes, as indices of calls, with the log weight of each."""
        return {0: compute_log_total(segments)}

    def maximize_shared(self, segments: Segments, draw: Segmentations) -> Segments:
        """Return `segments` at the shared variables' best values for one segmentation."""
        return segments

    def compute_log_marginals(self, segments: Segments, draws: Segmentations) -> Floats:
        """Return each segmentation's total score, with the shared variables integrated out."""
        score_segments(segments, draws.starts, draws.ends, scores := np.empty(len(draws.starts)))
        return np.add.reduceat(scores, draws.first_segment)

    def compute_means(self, segments: Segments, draw: Segmentations) -> Parameters:
        """Return the posterior means given one segmentation."""
        statistics = self.compute_statistics(segments, draw.starts, draw.ends)
        return {name: m[0] for name, m in self.compute_moments(segments, statistics).items()}
