"""Text descriptions of the model and of a fit."""

import numpy as np
import xarray as xr

from bayeszoo.core.formatting import (
    format_count,
    format_label,
    format_list,
    format_mean_and_interval,
)
from bayeszoo.inference.regression.prior import Prior
from bayeszoo.models.draws import pool_chains
from bayeszoo.models.regression.estimator import Estimator, Solution

_MAX_LISTED = 8
_MIN_DRAWS = 100  # for a reliable posterior sd


def format_model(estimator: Estimator, prior: Prior, missing_count: int) -> str:
    design = estimator.design
    sigma = "sigma" if prior.nu else f"{prior.variance**0.5:g}"
    exclusion = f" ({missing_count:,} with missing values omitted)" if missing_count else ""
    selection = ", by cross-validation" if estimator.is_cross_validated else ""
    mean = "intercept + x beta" if design.intercept else "x beta"
    columns = ", for standardized columns" if design.standardize else ""
    lines = [
        f"ElasticNet: {format_count(design.row_count, 'row')}{exclusion}, "
        f"{format_count(design.feature_count, 'column')}, "
        f"penalty {estimator.penalty:.5g}{selection}",
        f"y ~ Normal({mean}, {sigma})",
        f"beta ~ exp(-n penalty (|beta|_1 + |beta|^2) / sigma^2){columns}",
    ]
    if design.intercept:
        lines.append("intercept ~ flat")
    if prior.nu:
        lines.append(f"sigma^2 ~ ScaledInvChi2({prior.nu:.4g}, {prior.variance:.4g})")
    if prior.log_rate_sd:
        rate = f"LogNormal(log {prior.rate:.4g}, {prior.log_rate_sd:g})"
        lines.append(f"in the posterior, n penalty / sigma^2 ~ {rate}")
    return "\n  ".join(lines)


def describe_fit(estimator: Estimator, posterior: xr.Dataset) -> str:
    design, solution, beta = estimator.design, estimator.solution, pool_chains(posterior["beta"])
    effects = np.abs(solution.standardized.to_numpy()) * np.sqrt(design.mean_squares)
    support = np.argsort(-effects, kind="stable")[: np.count_nonzero(effects)]
    names = f" (largest: {format_list(solution.index[support[:3]])})" if len(support) else ""
    lines = [
        f"{format_label(solution.index[j])}: {solution.iloc[j]:.6g}, with posterior mean "
        f"{format_mean_and_interval(beta[:, j])}"
        for j in support[:_MAX_LISTED]
    ]
    if len(support) > _MAX_LISTED:
        lines.append(f"and {len(support) - _MAX_LISTED:,} more")
    if design.intercept:
        lines.append(f"intercept: {solution.intercept:.6g}")
    headline = (
        f"With penalty {estimator.penalty:.5g} the estimate uses {len(support):,} of "
        f"{format_count(len(effects), 'column')}{names}."
    )
    return "\n\n".join(filter(None, [headline, "\n".join(lines)]))


def describe_overshrinkage(solution: Solution, posterior: xr.Dataset) -> str | None:
    """Return a warning if a posterior mean is over 4 sds nearer to zero than the estimate."""
    beta, estimate = pool_chains(posterior["beta"]), solution.to_numpy()
    shrinkage = (estimate - beta.mean(axis=0)) * np.sign(estimate)
    if len(beta) < _MIN_DRAWS or not (is_shrunk := shrinkage > 4 * beta.std(axis=0)).any():
        return None
    return (
        f"The posterior puts {format_list(solution.index[is_shrunk])} over 4 sds nearer to zero "
        "than the estimate. The prior spreads a few large effects over many columns, which biases "
        "their credible intervals toward zero. Use solve()."
    )
