"""The constructor's prior arguments, and defaults for those that are omitted."""

import math
from dataclasses import dataclass
from typing import Any

from bayeszoo.core.validation import (
    create_argument_error,
    validate_pair,
    validate_positive,
    validate_scale,
    validate_variance_prior,
)
from bayeszoo.inference.regression.prior import Prior, compute_default_rate, estimate_noise
from bayeszoo.models.regression.estimator import Estimator
from bayeszoo.models.regression.validation import validate_penalty

_DEFAULT_LOG_RATE_SD = 2.5  # two sds are a factor of 150


@dataclass(frozen=True)
class PriorArguments:
    """Validated arguments of `ElasticNet`. An omitted one is None."""

    penalty: float | None
    sigma: float | None
    variance_prior: tuple[float, float] | None
    rate_prior: tuple[float, float] | None

    @property
    def learns_penalty(self) -> bool:
        """With a fixed penalty, sigma also scales the prior, which can bias it severely."""
        return self.penalty is None and self.sigma is None


def validate_priors(
    penalty: Any, sigma: Any, variance_prior: Any, rate_prior: Any
) -> PriorArguments:
    if penalty is not None:
        penalty = validate_penalty("penalty", penalty)
    if sigma is not None:
        if variance_prior is not None:
            raise create_argument_error("variance_prior", "None if sigma is known", variance_prior)
        sigma = validate_scale("sigma", sigma)
    if variance_prior is not None:
        variance_prior = validate_variance_prior("variance_prior", variance_prior)
    if rate_prior is not None:
        if penalty is not None or sigma is not None:
            raise create_argument_error("rate_prior", "None if penalty or sigma is set", rate_prior)
        median, sd = validate_pair("rate_prior", rate_prior, "median, sd of its log")
        if (sd := validate_positive("rate_prior's sd", sd)) > 10:
            raise create_argument_error("rate_prior's sd", "at most 10 (on the log scale)", sd)
        rate_prior = validate_scale("rate_prior's median", median), sd
    return PriorArguments(penalty, sigma, variance_prior, rate_prior)


def resolve_prior(arguments: PriorArguments, estimator: Estimator) -> Prior:
    if arguments.sigma:
        return Prior(0.0, arguments.sigma**2, estimator.penalty)
    learns_penalty = arguments.learns_penalty
    nu, variance = arguments.variance_prior or _compute_variance_prior(estimator, learns_penalty)
    if not learns_penalty:
        return Prior(nu, variance, estimator.penalty)
    rate = arguments.rate_prior or (compute_default_rate(estimator.design), _DEFAULT_LOG_RATE_SD)
    return Prior(nu, variance, estimator.penalty, *rate)


def _compute_variance_prior(estimator: Estimator, learns_penalty: bool) -> tuple[float, float]:
    beta = estimator.solution.standardized.to_numpy()
    nu, variance = estimate_noise(estimator.design, beta, estimator.penalty)
    if not learns_penalty:
        return 1.0, variance
    # Residuals underestimate the variance and held-out errors overestimate it. The prior's log
    # has sd sqrt(2 / nu), so nu = 18 / log(ratio)^2 puts each 1.5 sds from their geometric mean.
    ratio = max(float(estimator.validation_errors["error"].min()) / variance, 1.001)
    return max(min(nu, 18 / math.log(ratio) ** 2), 1.0), variance * math.sqrt(ratio)
