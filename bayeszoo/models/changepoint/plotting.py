"""The figure of the series, the posterior level and the change probabilities."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

from bayeszoo.core.arrays import Array, Floats, Ints, select_evenly_spaced
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.inference.changepoint.segmentations import Segmentations
from bayeszoo.reporting.style import BLUE, GRAY, ORANGE, truncate_label, with_plot_style

_MAX_LEVEL_POINTS, _MAX_VECTOR_MARKERS = 1200, 20_000


def _to_axis_values(labels: pd.Index) -> Array | None:
    """Return the labels as axis coordinates, or None unless they are numbers or dates."""
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp()
    if isinstance(labels, pd.DatetimeIndex) or labels.inferred_type == "date":
        return pd.DatetimeIndex(labels).tz_localize(None).to_numpy()
    return labels.to_numpy(float) if pd.api.types.is_numeric_dtype(labels.dtype) else None


@with_plot_style
def plot_changes(y: FloatSeries, outliers: Ints, draws: Segmentations, levels: Floats) -> Figure:
    figure, (top, bottom) = plt.subplots(2, sharex=True, figsize=(9, 5.5), height_ratios=(3, 1))
    size, values = len(y), y.to_numpy()
    if (x := _to_axis_values(y.index)) is None:
        x = np.arange(size)
        ticks = select_evenly_spaced(size, 6)
        bottom.set_xticks(ticks, [truncate_label(label, 16) for label in y.index[ticks]])

    marker_size = float(np.clip(60 / np.sqrt(size), 1, 6))
    markers: dict[str, Any] = {"markersize": marker_size, "rasterized": size > _MAX_VECTOR_MARKERS}
    top.plot(x, values, ".", color=GRAY, label="data", **markers)
    probability = draws.change_probability
    likely = np.argsort(-probability)[: min(_MAX_LEVEL_POINTS, np.sum(probability > 0.02))]
    grid = np.union1d(select_evenly_spaced(size, _MAX_LEVEL_POINTS), [likely, likely - 1])
    level = draws.expand_values(levels, grid)
    low, high = np.quantile(level, [0.025, 0.975], axis=0)
    band = {"color": BLUE, "alpha": 0.3, "linewidth": 0, "zorder": 3, "label": "95% credible band"}
    top.fill_between(x[grid], low, high, step="post", **band)
    top.step(
        x[grid], level.mean(axis=0), where="post", color=BLUE, zorder=4, label="posterior mean"
    )
    if len(outliers):
        top.plot(x[outliers], values[outliers], "x", color=ORANGE, label="excluded outlier")
    top.set_ylabel("y" if y.name is None else truncate_label(y.name, 40))
    top.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4)

    # A long series spreads one change over many points, so the probabilities are binned.
    width = -(-size // 500)
    bins = -(-size // width)
    draw = draws.draw_index[draws.starts > 0]
    hits = np.unique(draw * bins + draws.starts[draws.starts > 0] // width) % bins
    pooled = np.bincount(hits, minlength=bins) / len(draws.changes)
    middle = np.minimum(np.arange(bins) * width + width // 2, size - 1)
    bottom.vlines(x[middle], 0, pooled, color=BLUE, linewidth=float(np.clip(300 / size, 1.2, 4)))
    bottom.set_ylim(0, 1.05)
    bottom.set_ylabel("P(change)" if width == 1 else f"P(change in\n{width:,} points)")
    bottom.set_xlabel("time" if y.index.name is None else str(y.index.name))
    return figure
