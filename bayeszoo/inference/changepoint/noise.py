"""Estimates of the noise sd, the rounding error and the outliers, robust to unknown steps."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from bayeszoo.core.arrays import Bools, Floats

_MEDIAN_DIFFERENCE = 0.9539  # the median of |a - b| for independent standard normals
_MIN_TIE_FRACTION = 0.1  # of values that equal their predecessor
# Differences below 4.1 sds (2.9 of their own) have a mean square of 1.93, where all have 2.
_TRIM_LIMIT, _TRIMMED_MEAN_SQUARE = 4.1, 1.93
_MAX_NOISELESS_OUTLIERS = 4
_LOCAL_WINDOW_SIZE = 40
_MIN_SIZE = 8  # of a series in which outliers are detected


def _compute_median_deviations(values: Floats) -> Floats:
    """Return the distances from the running median of 5, which follows a level of 3 points."""
    windows = sliding_window_view(np.pad(values, 2, mode="reflect"), 5)
    return np.abs(values - np.sort(windows)[:, 2])


def _count_nearby(mask: Bools, radius: int) -> Floats:
    return np.convolve(mask, np.ones(2 * radius + 1))[radius:-radius]


def estimate_rounding_sd(values: Floats) -> float:
    """Return a lower bound for the noise sd of heavily tied data, and 0 for other data.

    Without it, a chance run of equal values has the likelihood of a noiseless segment. For normal
    data rounded to about their own sd, it is close to the sd of the rounding error.
    """
    ties = np.append(False, values[1:] == values[:-1])
    if ties.mean() < _MIN_TIE_FRACTION:
        return 0.0
    # Only the noise near ties counts, so that one long constant run does not imply rounding.
    is_near_tie = _count_nearby(ties, 4) > 0
    deviations = _compute_median_deviations(values)[is_near_tie]
    if not deviations.any():
        return 0.0
    typical_deviation = float(np.median(deviations[deviations > 0]))
    squares = np.minimum(deviations / typical_deviation, 5) ** 2
    run_variance = ties[is_near_tie].mean() * squares[deviations > 0].mean() / 8
    # With rare, large deviations, the bound must keep the squares' variation near the normal one.
    tail_variance = squares.std() / math.sqrt(1.5) - 1.4 * squares.mean()
    return typical_deviation * math.sqrt(max(run_variance, tail_variance))


def estimate_noise_sd(values: Floats, rounding: float) -> float:
    """Use the trimmed first differences, of which each step affects only one."""
    differences = np.abs(np.diff(values))
    if not differences.any():
        return 1e-3
    initial_sd = math.hypot(np.median(differences) / _MEDIAN_DIFFERENCE, rounding)
    if not initial_sd:
        return float(differences[differences > 0].min()) / 100
    trimmed = differences[differences < _TRIM_LIMIT * initial_sd] / initial_sd
    return math.hypot(initial_sd * math.sqrt(np.mean(trimmed**2) / _TRIMMED_MEAN_SQUARE), rounding)


def _estimate_local_sd(values: Floats) -> Floats:
    """Return the larger of the noise sds just before and just after each point."""
    differences = np.abs(np.diff(values))
    width = min(_LOCAL_WINDOW_SIZE, len(differences))
    stride = max(width // 8, 1)
    medians = np.sort(sliding_window_view(differences, width)[::stride])[:, width // 2]
    starts = np.arange(len(values)) - np.array([[width], [0]])
    return medians.take(starts // stride, mode="clip").max(axis=0) / _MEDIAN_DIFFERENCE


def _detect_isolated(deviates: Floats) -> Bools:
    """Flag the standard normal deviates that are significant, if they are single or in pairs.

    The threshold for the largest has a family-wise error rate of about 1%. It falls with the rank,
    as in a step-up procedure, so that heavy tails lower it.
    """
    ranked = np.sort(deviates[deviates > 2.9])[::-1]
    rank = np.arange(1, len(ranked) + 1)
    is_significant = ranked**2 > 2 * np.log(len(deviates) / rank * (1 + 15 / rank))
    is_outlier = deviates >= ranked[is_significant].min(initial=np.inf)
    return is_outlier & (_count_nearby(is_outlier, 2) <= 2)


def detect_normal_outliers(values: Floats) -> Bools:
    """Flag the points whose distance from the running median is large for the local noise."""
    size = len(values)
    if size < _MIN_SIZE:
        return np.zeros(size, bool)
    deviations = _compute_median_deviations(values)
    # In an otherwise noiseless series, a few deviations are outliers and not rounding error.
    is_noisy = np.count_nonzero(deviations) > _MAX_NOISELESS_OUTLIERS
    rounding = estimate_rounding_sd(values) if is_noisy else 0.0
    global_sd = estimate_noise_sd(values, rounding)
    local_sd = np.hypot(_estimate_local_sd(values), rounding)
    uses_local = (local_sd > 1.6 * global_sd) | ((local_sd > 0) & (local_sd < global_sd / 2.5))
    sd = np.where(uses_local, local_sd, global_sd)
    # The divisor allows for the sampling errors of the median and of a short series' sd.
    return _detect_isolated(deviations / sd / (1.05 + 3 / size + 200 / size**2))


def detect_count_outliers(values: Floats) -> Bools:
    """Flag the counts that fit the rate of neither the 20 points before nor the 20 after."""
    size = len(values)
    if size < _MIN_SIZE:
        return np.zeros(size, bool)
    roots = 2 * np.sqrt(values + 3 / 8)  # Anscombe's transform: unit variance for Poisson counts
    dispersion = max(1.0, estimate_noise_sd(roots, 0.0) - 1 / math.sqrt(size))
    index = np.flatnonzero(_compute_median_deviations(roots) > 2 * dispersion)
    starts, stops = np.clip([[index - 20, index + 1], [index, index + 21]], 0, size)  # by side
    cumulative, count = np.append(0, np.cumsum(values)), stops - starts
    total = cumulative[stops] - cumulative[starts]
    rate = (total + values[index]) / (count + 1)
    deviance = 2 * (special.kl_div(values[index], rate) + special.kl_div(total, count * rate))
    deviance = deviance.min(axis=0, where=count >= min(10, size // 3), initial=np.inf)
    deviates = np.zeros(size)
    deviates[index] = np.sqrt(np.maximum(deviance, 0)) / dispersion
    return _detect_isolated(deviates)
