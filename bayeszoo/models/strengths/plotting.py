"""Forest plots of the strengths, and plots of one- and two-dimensional profiles."""

import math

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

from bayeszoo.core.arrays import Floats
from bayeszoo.core.formatting import format_label
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.reporting.style import (
    BLUE,
    GRAY,
    ORANGE,
    plot_intervals,
    set_log_scale,
    with_plot_style,
)

_MAX_PANEL_ROWS, _MAX_PANELS = 90, 4


@with_plot_style
def plot_forest(strength: Floats, players: pd.Index) -> Figure:
    mean = strength.mean(axis=0)
    order = np.argsort(-mean)[: _MAX_PANEL_ROWS * _MAX_PANELS]
    panels = np.array_split(order, math.ceil(len(order) / _MAX_PANEL_ROWS))
    size = (max(7, 4.2 * len(panels)), 1.2 + len(panels[0]) * (0.3 if len(order) < 20 else 0.14))
    figure, grid = plt.subplots(1, len(panels), figsize=size, sharex=True, squeeze=False)
    for axes, panel in zip(grid[0], panels, strict=True):
        plot_intervals(axes, strength[:, panel], players[panel], 10 if len(order) < 20 else 7.5)
        axes.set_ylim(len(panels[0]) - 0.4, -0.6)
        if mean.max() > 30 * mean[order].min():
            set_log_scale(axes.xaxis)
        axes.grid(axis="x", alpha=0.3)
    suffix = f", for the top {len(order)} players" if len(order) < len(mean) else ""
    figure.supxlabel(f"strength: mean, 50% and 95% credible intervals{suffix}", size="medium")
    return figure


@with_plot_style
def plot_profile(support: FloatSeries, bounds: tuple[float, float], is_log: bool) -> Figure:
    figure, axes = plt.subplots(figsize=(7, 4))
    axes.plot(support.index, support, ".-", color=BLUE)
    axes.axhline(0, color=GRAY, linewidth=0.8)
    label = f"2-unit support interval: {bounds[0]:.4g} to {bounds[1]:.4g}"
    axes.axhline(-2, color=ORANGE, linewidth=0.8, label=label)
    axes.set(xlabel=str(support.index.name), ylabel="profile support")
    if is_log:
        set_log_scale(axes.xaxis)
    axes.legend(loc="lower center")
    return figure


@with_plot_style
def plot_triangle(grid: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(7, 5.5))
    first, second, support = grid.to_numpy().T
    x, y, support = first + second / 2, second * 0.75**0.5, support.clip(-50)
    contours = axes.tricontourf(x, y, support, np.arange(-6, 0.1), cmap="Blues")
    if support.min() < -2 < support.max():
        axes.tricontour(x, y, support, [-2], colors=ORANGE, linestyles="solid")
    axes.plot([0, 1, 0.5, 0], [0, 0, 0.75**0.5, 0], color="black", linewidth=1)
    corners = (
        ((0, -0.05), "sum of others = 1"),
        ((1, -0.05), f"{format_label(grid.columns[0])} = 1"),
        ((0.5, 0.89), f"{format_label(grid.columns[1])} = 1"),
    )
    for (label_x, label_y), label in corners:
        axes.text(label_x, label_y, label, ha="center")
    axes.set(aspect="equal", xlim=(-0.15, 1.1), ylim=(-0.08, 0.95))
    axes.set_axis_off()
    figure.colorbar(contours, label="profile support (contour at -2)", shrink=0.7)
    return figure
