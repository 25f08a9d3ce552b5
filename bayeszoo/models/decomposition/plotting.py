"""Score plots, the scree plot, and rows as a grid of images."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import patheffects
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.validation import create_argument_error, validate_integer, validate_pair
from bayeszoo.models.arguments import as_cells
from bayeszoo.models.measurements import validate_measurements
from bayeszoo.reporting.style import BLUE, GRAY, get_group_style, truncate_label, with_plot_style

_MAX_POINTS, _MAX_COMPONENTS, _MAX_GROUPS, _MAX_IMAGES = 8000, 4, 12, 400
_BATCH_SIZE = 2500  # points
_MIN_LABEL_DISTANCE = 0.06  # as a fraction of each axis's range


def _group_labels(labels: pd.Series[Any]) -> tuple[Ints, list[str]]:
    """Return each point's group and the group names. Past `_MAX_GROUPS`, rare labels are merged."""
    codes, uniques = pd.factorize(labels, sort=True, use_na_sentinel=False)
    names = [truncate_label(f"{name:g}" if isinstance(name, float) else name) for name in uniques]
    if len(names) <= _MAX_GROUPS:
        return codes, names
    common = np.sort(np.argsort(-np.bincount(codes), kind="stable")[: _MAX_GROUPS - 1])
    group = np.full(len(names), _MAX_GROUPS - 1)
    group[common] = np.arange(len(common))
    return group[codes], [*(names[index] for index in common), "others"]


def _plot_groups(axes: Axes, points: Floats, group: Ints, names: list[str], size: float) -> None:
    # Groups are interleaved in batches, so that no group occludes all the others.
    for batch in np.array_split(np.arange(len(points)), 1 + len(points) // _BATCH_SIZE):
        for k in np.unique(group[batch]):
            x, y = points[batch[group[batch] == k]].T
            axes.plot(x, y, linestyle="", markersize=size, markeredgewidth=0, **get_group_style(k))
    if len(names) > 3 and max(map(len, names)) <= 3:  # many short names, such as digits
        outline = [patheffects.withStroke(linewidth=3, foreground="white")]
        min_distance = _MIN_LABEL_DISTANCE * np.ptp(points, axis=0)
        positions: list[Floats] = []
        for k in np.unique(group):
            x, y = median = np.median(points[group == k], axis=0)
            if not any((np.abs(median - position) < min_distance).all() for position in positions):
                positions.append(median)
                axes.text(
                    x, y, names[k], ha="center", va="center", weight="bold", path_effects=outline
                )


@with_plot_style
def plot_scores(scores: Floats, labels: pd.Series[Any] | None) -> Figure:
    count = min(scores.shape[1], _MAX_COMPONENTS)
    side = max(count - 1, 1)
    figure = plt.figure(figsize=(7.5, 5.5) if side == 1 else (3.2 * side, 2.9 * side))
    subsample = np.random.default_rng(0).permutation(len(scores))[:_MAX_POINTS]
    size = float(np.clip(190 / math.sqrt(len(subsample)), 2.2, 7))
    group, colors = np.zeros(len(scores), int), None
    names: list[str] = []
    if labels is not None and labels.dtype.kind in "iuf" and labels.nunique() > _MAX_GROUPS:
        colors, title = labels.to_numpy()[subsample], truncate_label(labels.name or "label")
    elif labels is not None:
        group, names = _group_labels(labels)
        handles = [Line2D([], [], linestyle="", **get_group_style(k)) for k in range(len(names))]
        location: Any = "outside right upper" if side == 1 else "upper right"
        title = "" if labels.name is None else truncate_label(labels.name)
        figure.legend(handles, names, loc=location, title=title, markerscale=1.3)
    if count == 1:
        axes, edges = figure.add_subplot(), np.histogram_bin_edges(scores, 40)
        for k in np.unique(group):
            counts = np.histogram(scores[group == k], edges)[0]
            axes.stairs(counts, edges, color=get_group_style(k)["color"])
        axes.set(xlabel="component 0", ylabel="points")
    for i, j in itertools.combinations(range(count), 2):
        axes = figure.add_subplot(side, side, (j - 1) * side + i + 1)
        points = scores[subsample][:, [i, j]]
        if colors is None:
            _plot_groups(axes, points, group[subsample], names, size)
        else:
            collection = axes.scatter(points[:, 0], points[:, 1], size**2, colors, linewidths=0)
            if j == 1:
                figure.colorbar(collection, label=title)
        axes.set_xlabel(f"component {i}" if j == side else "")
        axes.set_ylabel("" if i else f"component {j}")
    return figure


@with_plot_style
def plot_variance_shares(shares: Floats, k: int) -> Figure:
    """Draw the scree plot, with the `k` retained components highlighted."""
    figure, axes = plt.subplots(figsize=(7.5, 3.8))
    axes.bar(range(k), shares[:k], color=BLUE, label=f"retained: {shares[:k].sum():.1%}")
    if k < len(shares):
        axes.bar(range(k, len(shares)), shares[k:], color=GRAY, alpha=0.6, label="discarded")
    axes.plot(shares.cumsum(), ".-", color="black", linewidth=1, label="cumulative")
    axes.set(xlabel="principal component", ylabel="fraction of the variance")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@with_plot_style
def plot_images(x: Any, shape: tuple[int, int] | None = None, titles: Any = None) -> Figure:
    """Plot each row as a greyscale image, in which large values are dark.

    Parameters
    ----------
    x : array_like or DataFrame
        One row of pixels per image, in row-major order. There may be up to 400 rows.
    shape : (int, int), optional
        The height and width of an image. The default is square.
    titles : sequence, optional
        One title per row.

    Returns
    -------
    matplotlib.figure.Figure
        A grid of images with a common colour scale.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> len(bz.plot_images([[0, 1, 1, 0], [1, 0, 0, 1]]).axes)
    2
    """
    values = validate_measurements(x, gaps=True).to_numpy()
    count, pixel_count = values.shape
    shape = (math.isqrt(pixel_count),) * 2 if shape is None else shape
    sides = validate_pair("shape", shape, "height, width")
    height, width = (validate_integer("shape", side, 1) for side in sides)
    if height * width != pixel_count:
        hint = "Pass shape=(height, width)."
        raise create_argument_error("shape", f"a factorization of {pixel_count:,}", shape, hint)
    validate_integer("The number of rows of x", count, 1, _MAX_IMAGES)
    if titles is not None and as_cells("titles", titles).shape != (count,):
        raise create_argument_error("titles", f"a list of {count} titles, one per row", titles)
    column_count = math.ceil(math.sqrt(count))
    row_count, inches = math.ceil(count / column_count), min(1.5, 10 / column_count)
    figure = plt.figure(figsize=(inches * column_count, inches * row_count))
    low, high = np.nanmin(values), np.nanmax(values)
    for index, image in enumerate(values.reshape(count, height, width)):
        axes = figure.add_subplot(row_count, column_count, index + 1)
        axes.imshow(image, cmap="gray_r", vmin=low, vmax=high)
        axes.set_axis_off()
        if titles is not None:
            axes.set_title(truncate_label(list(titles)[index], 16), fontsize="small")
    return figure
