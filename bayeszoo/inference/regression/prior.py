"""The elastic-net prior: its parameters, its draws, and the data-dependent defaults."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.regression.design import TINY, Design


class Prior(NamedTuple):
    """Each coefficient has density exp(-rate (|b| + b^2)), where rate = n penalty / variance."""

    nu: float  # the variance prior's degrees of freedom, or 0 if the variance is known
    variance: float  # the variance prior's scale, or the known variance
    penalty: float  # used if log_rate_sd is 0
    rate: float = 0.0  # the median of a lognormal prior on the rate
    log_rate_sd: float = 0.0


def draw_coefficients(
    rate: Floats | float, size: tuple[int, ...], rng: np.random.Generator
) -> Floats:
    """Draw from exp(-rate (|b| + b^2)): |b| is a normal with mean -1/2, truncated at zero."""
    cutoff, exponential = np.sqrt(rate / 2), rng.standard_exponential(size)
    quantile = -scipy.special.ndtri_exp(scipy.special.log_ndtr(-cutoff) - exponential)
    # Above 1e4 the subtraction cancels 8 digits, and the tail is exponential to as many.
    excess = np.where(cutoff < 1e4, quantile - cutoff, exponential / cutoff)
    return rng.choice([-1, 1], size) * excess / (2 * cutoff)


def compute_default_rate(design: Design) -> float:
    """Return the rate at which the columns would explain about half of y's variance."""
    precision = 2 * design.mean_squares.sum() / design.y_rms**2  # about rate^2 / 2 + 2 rate
    return float(precision / (1 + math.sqrt(1 + precision / 2)))


def estimate_noise(design: Design, beta: Floats, penalty: float) -> tuple[float, float]:
    """Return a solution's residual degrees of freedom and its residual variance.

    The degrees of freedom exclude those of least squares, which the likelihood already counts.
    """
    columns, y = design.reduced_data
    support = np.flatnonzero(beta)
    eigenvalues = np.linalg.svd(columns[support], compute_uv=False) ** 2
    model_df = float((eigenvalues / (eigenvalues + 2 * design.row_count * penalty + TINY)).sum())
    residual_df = max(design.centered_df - model_df, 1.0)
    variance = float(np.sum((y - beta[support] @ columns[support]) ** 2)) / residual_df
    extra_df = residual_df - max(design.centered_df - design.feature_count, 0)
    return max(extra_df, 1.0), max(variance, 1e-20 * design.y_rms**2)  # positive for an exact fit
