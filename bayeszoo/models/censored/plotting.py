"""The figure of p, the hidden cells and the posterior predictive check."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayeszoo.core.arrays import Array, Floats, select_evenly_spaced
from bayeszoo.core.formatting import format_label
from bayeszoo.models.censored.predictive_check import PredictiveCheck
from bayeszoo.models.censored.table import CensoredTable
from bayeszoo.reporting.style import BLUE, GRAY, ORANGE, truncate_label, with_plot_style

_MAX_INTERVALS = 24


def _plot_intervals(axes: Axes, labels: Any, low: Floats, mean: Floats, high: Floats) -> None:
    y, names = range(len(mean)), [truncate_label(format_label(label), 36) for label in labels]
    axes.hlines(y, low, high, color=BLUE, linewidth=2)
    axes.plot(mean, y, "o", color=BLUE, markersize=4)
    axes.set_yticks(y, names, size="small")
    axes.set_ylim(len(y) - 0.5, -0.5)


def _plot_p(axes: Axes, categories: pd.Index, p: Floats) -> None:
    largest = np.sort(np.argsort(-p.mean(axis=0))[:_MAX_INTERVALS])
    low, high = np.quantile(p[:, largest], [0.025, 0.975], axis=0)
    _plot_intervals(axes, categories[largest], low, p[:, largest].mean(axis=0), high)
    subset = f", the largest {len(largest)}" if len(largest) < len(categories) else ""
    axes.set(xlim=(0, None), xlabel=f"p: mean and 95% credible interval{subset}")


def _plot_cells(axes: Axes, labels: Array, cells: pd.DataFrame) -> None:
    index = select_evenly_spaced(len(cells), _MAX_INTERVALS)
    columns = cells.iloc[index][["least", "most", "eti95_lb", "mean", "eti95_ub"]].to_numpy().T
    axes.hlines(range(len(index)), columns[0], columns[1], color=GRAY, alpha=0.3, linewidth=7)
    _plot_intervals(axes, labels[index], *columns[2:])
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    subset = f"{len(index)} of {len(cells):,} " if len(index) < len(cells) else ""
    axes.set_xlabel(f"{subset}hidden cells;\ngray: feasible range")


def _plot_statistic(axes: Axes, check: PredictiveCheck, name: str) -> None:
    observed, replicated = check.observed[name], check.replicated[name]
    edges = np.histogram_bin_edges([*observed, *replicated], 60).tolist()
    axes.hist(replicated, edges, color=GRAY, alpha=0.6, label="posterior predictive tables")
    axes.hist(observed, edges, color=ORANGE, alpha=0.7, label="observed table, completed")
    axes.set(yticks=[], xlabel=f"{name} under a shared p (p-value {check.p_values[name]:.3f})")
    axes.spines["left"].set_visible(False)


@with_plot_style
def plot_fit(
    table: CensoredTable, p: Floats, cells: pd.DataFrame, check: PredictiveCheck
) -> Figure:
    mosaic: Any = [["p", "cells" if len(cells) else "p"], ["deviance", check.observed.columns[-1]]]
    heights = 0.8 + 0.2 * min(max(p.shape[1], len(cells), 6), _MAX_INTERVALS), 1.8
    size = 10, sum(heights) + 0.6
    figure, axes = plt.subplot_mosaic(mosaic, figsize=size, height_ratios=heights)
    _plot_p(axes["p"], table.categories, p)
    if len(cells):
        _plot_cells(axes["cells"], np.asarray(table.coords["cell"]), cells)
    for name in map(str, check.observed):
        _plot_statistic(axes[name], check, name)
    figure.legend(*axes[name].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
