"""Plots of the coefficients, the path, the cross-validated error and the constraint set."""

import numpy as np
import xarray as xr
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from bayeszoo.models.draws import pool_chains
from bayeszoo.models.regression.estimator import Estimator, RegularizationPath
from bayeszoo.reporting.style import (
    BLUE,
    COLORS,
    GRAY,
    ORANGE,
    plot_intervals,
    set_log_scale,
    truncate_label,
    with_plot_style,
)

_MAX_LABELED_PATHS, _MAX_PATHS, _MAX_INTERVALS = 12, 1000, 30


def _get_axis_label(estimator: Estimator) -> str:
    return "standardized coefficient" if estimator.design.standardize else "coefficient"


@with_plot_style
def plot_coefficients(estimator: Estimator, posterior: xr.Dataset) -> Figure:
    beta, scale = pool_chains(posterior["beta"]), estimator.design.scale
    estimate = estimator.solution.standardized.to_numpy()
    effects = np.abs(beta.mean(axis=0) * scale) + np.abs(estimate)
    indices = np.sort(np.argsort(-effects)[:_MAX_INTERVALS])
    figure, axes = plt.subplots(figsize=(7.5, 1.6 + 0.26 * len(indices)))
    axes.axvline(0, color=GRAY, linewidth=0.8)
    plot_intervals(axes, beta[:, indices] * scale[indices], estimator.features[indices])
    rows = range(len(indices))
    axes.plot(estimate[indices], rows, "D", color=ORANGE, markersize=5, label="sparse estimate")
    axes.plot([], color=BLUE, label="posterior mean, with 50% and 95% intervals")
    suffix = f" (the largest {len(rows)} of {len(effects):,})" if len(rows) < len(effects) else ""
    axes.set_xlabel(_get_axis_label(estimator) + suffix)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _configure_penalty_axis(axes: Axes) -> None:
    set_log_scale(axes.xaxis)
    axes.set_xlabel("penalty (lambda)")
    axes.invert_xaxis()


@with_plot_style
def plot_path(estimator: Estimator, path: RegularizationPath, against: str) -> Figure:
    figure, axes = plt.subplots(figsize=(8.5, 4.8))
    if against == "gamma":
        x, selected = path.gamma.to_numpy(), estimator.solution.gamma
    else:
        x, selected = path.index.to_numpy(), estimator.penalty
    order = np.argsort(x)
    x, values = x[order], path.standardized.to_numpy()[order]
    ranked = np.argsort(-np.abs(values).mean(axis=0), kind="stable")[:_MAX_PATHS]
    labeled, others = ranked[:_MAX_LABELED_PATHS], ranked[_MAX_LABELED_PATHS:]
    unlabeled = [np.column_stack([x, values[:, j]]) for j in others if values[:, j].any()]
    axes.add_collection(LineCollection(unlabeled, color=GRAY, linewidth=0.4, alpha=0.5))
    for k, j in enumerate(labeled):
        style, color = "-" if k < len(COLORS) else "--", COLORS[k % len(COLORS)]
        axes.plot(x, values[:, j], style, color=color, label=truncate_label(path.columns[j]))
    if x[0] <= selected <= x[-1]:
        axes.axvline(selected, color="black", linestyle=":", label="selected")
    axes.set(xlabel="gamma, the bound on |beta|_1 + |beta|^2", ylabel=_get_axis_label(estimator))
    if against == "penalty":
        _configure_penalty_axis(axes)
    labels = [str(line.get_label()) for line in axes.lines]  # legend() omits those like "_a"
    figure.legend(axes.lines, labels, loc="outside right upper")
    return figure


@with_plot_style
def plot_cross_validation(estimator: Estimator) -> Figure:
    table, selected = estimator.validation_errors, estimator.penalty
    figure, axes = plt.subplots(figsize=(7.5, 4))
    error, margin = table["error"], table["standard_error"]
    axes.fill_between(table.index, error - margin, error + margin, color=BLUE, alpha=0.2, lw=0)
    axes.plot(table.index, error, color=BLUE)
    axes.axvline(selected, color="black", linestyle=":", label=f"penalty {selected:.4g}")
    axes.set_ylabel("mean squared error on held-out rows")
    _configure_penalty_axis(axes)
    axes.legend()
    return figure


@with_plot_style
def plot_constraint(gamma: float) -> Figure:
    figure, axes = plt.subplots(figsize=(6, 6.3))
    angle = np.linspace(0, 2 * np.pi, 721)
    direction = np.array([np.cos(angle), np.sin(angle)])
    l1_norm = np.abs(direction).sum(axis=0)
    radius = 2 * gamma / (l1_norm + np.sqrt(l1_norm**2 + 4 * gamma))
    boundary = radius * direction
    label = f"|b1| + |b2| + b1^2 + b2^2 <= {gamma:g}"
    axes.fill(*boundary, facecolor=(BLUE, 0.25), edgecolor=BLUE, linewidth=2, label=label)
    axes.plot(*(radius[0] * direction / l1_norm), "--", color=ORANGE, label="lasso constraint")
    axes.plot(*(radius[0] * direction), ":", color="black", label="ridge constraint")
    axes.axhline(0, color=GRAY, linewidth=0.6)
    axes.axvline(0, color=GRAY, linewidth=0.6)
    axes.set(xlabel="b1", ylabel="b2", aspect="equal")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
