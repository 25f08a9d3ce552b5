"""The figure of the data, the log likelihood, and the prior, likelihood and posterior."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayeszoo.core.arrays import Floats
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.validation import create_argument_error, validate_pair, validate_variance
from bayeszoo.inference.conjugate.inverse_chi_square import InverseChiSquare
from bayeszoo.reporting.style import BLUE, GRAY, GREEN, ORANGE, set_log_scale, with_plot_style

_MAX_BINS = 80
_MIN_LIGHT_TAIL_NU = 30  # with fewer degrees of freedom, the right tail would dominate the axis
_MAX_LINEAR_RATIO = 50  # of the span's limits; a wider span has a log scale


def _plot_histogram(axes: Axes, values: Floats) -> None:
    bin_count = min(math.isqrt(len(values)) + 3, _MAX_BINS)
    _, edges, _ = axes.hist(values, bin_count, density=True, color=GRAY, alpha=0.5)
    if np.ptp(values):
        mean, sd = values.mean(), values.std(ddof=1)
        x = np.linspace(min(edges[0], mean - 3 * sd), max(edges[-1], mean + 3 * sd), 300)
        curve = np.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * math.sqrt(2 * math.pi))
        axes.plot(x, curve, color=BLUE, label=f"normal with sample\nmean {mean:.3g}, sd {sd:.4g}")
        axes.legend(loc="upper right")


def _resolve_span(span: Any, *densities: InverseChiSquare | None) -> tuple[float, float]:
    if span is None:
        quantiles = [
            density.compute_quantile([1e-4, 1 - 1e-4 if density.nu > _MIN_LIGHT_TAIL_NU else 0.95])
            for density in filter(None, densities)
        ]
        span = np.min(quantiles), np.max(quantiles)
    low, high = sorted(
        validate_variance("span", x) for x in validate_pair("span", span, "min, max")
    )
    if low == high:
        raise create_argument_error("span", "two different limits", span)
    return low, high


@with_plot_style
def plot_fit(
    d: FloatSeries | None,
    log_likelihood: Callable[[Floats], Floats],
    prior: InverseChiSquare | None,
    likelihood: InverseChiSquare | None,
    posterior: InverseChiSquare,
    span: tuple[float, float] | None,
    prior_height: float | None,
) -> Figure:
    span = _resolve_span(span, posterior, likelihood)
    prior_height = None if prior_height is None else validate_variance("prior_height", prior_height)
    panel_count = 2 if d is None else 3
    figure, panels = plt.subplots(panel_count, figsize=(8, 2.7 * panel_count))
    *_, middle, bottom = panels
    if d is not None:
        _plot_histogram(panels[0], d.dropna().to_numpy())
        panels[0].set(xlabel=str(d.name or "d"), ylabel="density")
    x = np.geomspace(*span, 600)
    middle.plot(x, log_curve := log_likelihood(x), color=ORANGE)
    middle.set(ylabel="log likelihood", xlabel="variance")

    density = np.exp(posterior.compute_log_density(x))
    if prior is None:
        height = prior_height or 0.3 * density.max() * posterior.mode
        bottom.plot(x, height / x, ":", color=GREEN, label=f"prior, {height:.3g} / variance")
    else:
        bottom.plot(x, np.exp(prior.compute_log_density(x)), ":", color=GREEN, label="prior")
    if likelihood is None:  # not integrable, so scaled to the posterior's height
        curve = np.exp(log_curve - log_curve.max()) * density.max()
    else:
        curve = np.exp(likelihood.compute_log_density(x))
    bottom.plot(x, curve, "--", color=ORANGE, label="likelihood", zorder=3)
    bottom.plot(x, density, color=BLUE, label="posterior")
    bottom.set(xlabel="variance", ylabel="density", ylim=(0, 1.15 * np.max([density, curve])))
    bottom.legend(loc="upper right")
    for axes in (middle, bottom):
        if span[1] > _MAX_LINEAR_RATIO * span[0]:
            set_log_scale(axes.xaxis)
        axes.set_xlim(span)
    return figure
