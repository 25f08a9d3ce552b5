"""Trace plots, interval plots, and samplers' posteriors overlaid on the reference."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayeszoo.core.arrays import Array, Floats, select_evenly_spaced
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_list
from bayeszoo.core.validation import create_argument_error, validate_integer
from bayeszoo.diagnostics.compare import Comparison
from bayeszoo.diagnostics.scalars import get_posterior, split_entries, validate_var_names
from bayeszoo.reporting.style import COLORS, GRAY, plot_intervals, with_plot_style

DEFAULT_MAX_ENTRIES = 6

_BIN_COUNT, _MAX_INTERVALS, _COMPARISON_COLUMNS = 40, 12, 3
_MAX_ROWS = 200  # 35,000 pixels at a report's resolution
_BINNED_REFERENCE_DRAWS = 2000  # per chain, so that the reference does not decide the range alone


def _select_entries(entries: Mapping[str, Array], max_entries: int) -> dict[str, Array]:
    names = list(entries)
    return {names[i]: entries[names[i]] for i in select_evenly_spaced(len(names), max_entries)}


def _select_traces(idata: xr.DataTree, name: str, max_entries: int) -> dict[str, Array]:
    """`name` is that of a variable or of one entry."""
    variable_name = name.partition("[")[0]
    entries = split_entries(get_posterior(idata, variable_name)[variable_name])
    if name == variable_name:
        return _select_entries(entries, max_entries)
    if name not in entries:
        raise InputError(f"There is no entry {name!r}. The entries are {format_list([*entries])}.")
    return {name: entries[name]}


def _compute_bin_edges(samples: Sequence[Array], is_discrete: bool) -> Floats:
    low, high = np.quantile(np.concatenate(samples, axis=None, dtype=float), [0.001, 0.999])
    if is_discrete:
        width = np.ceil((high - low + 1) / (2 * _BIN_COUNT))
        return np.arange(np.floor(low) - 0.5 - width, high + 2 * width, width)
    margin = 0 if high > low else max(abs(low), 1) * 1e-3
    return np.linspace(low - margin, high + margin, _BIN_COUNT + 1)


def _plot_histogram(axes: Axes, draws: Array, edges: Floats, **style: object) -> None:
    axes.stairs(np.histogram(draws, edges)[0] / draws.size, edges, **style)  # type: ignore[arg-type]


def _style_histogram_axes(axes: Axes, title: str, is_discrete: bool) -> None:
    axes.set_title(title, loc="left", fontsize="medium")
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=is_discrete, min_n_ticks=1))


@with_plot_style
def plot_trace(
    idata: xr.DataTree,
    var_names: str | Sequence[str] | None = None,
    *,
    max_entries: int = DEFAULT_MAX_ENTRIES,
) -> Figure:
    """Plot each chain's histogram and trace, in one row for each scalar entry.

    Constant and boolean variables, on which ArviZ's density plots fail, are supported.

    Parameters
    ----------
    idata : xarray.DataTree
        A fit.
    var_names : str or list of str, optional
        Variables, or single entries such as "mu[0]". The default is every variable.
    max_entries : int, default 6
        A longer variable is represented by this many evenly spaced entries.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import bayeszoo as bz
    >>> idata = bz.NormalVariance([1, -1, 2, 0, 3]).fit(random_seed=1)
    >>> len(bz.plot_trace(idata).axes)
    2
    """
    names = (var_names is not None and validate_var_names(var_names)) or get_posterior(idata)
    max_entries = validate_integer("max_entries", max_entries, 1)
    rows = [row for name in names for row in _select_traces(idata, str(name), max_entries).items()]
    if not 0 < len(rows) <= _MAX_ROWS:
        raise InputError(
            f"var_names and max_entries must select 1 to {_MAX_ROWS} traces, got {len(rows):,}."
        )
    size = (10, 0.7 + 1.35 * len(rows))
    figure, grid = plt.subplots(len(rows), 2, squeeze=False, figsize=size, width_ratios=(1, 2.5))
    for (name, draws), (histogram_axes, trace_axes) in zip(rows, grid, strict=True):
        is_discrete = draws.dtype.kind in "biu"
        edges = _compute_bin_edges([draws], is_discrete)
        for index, (chain, color) in enumerate(zip(draws.astype(float), itertools.cycle(COLORS))):
            _plot_histogram(histogram_axes, chain, edges, color=color, label=f"chain {index}")
            trace_axes.plot(chain, color=color, linewidth=0.5, alpha=0.7)
        _style_histogram_axes(histogram_axes, name, is_discrete)
        trace_axes.yaxis.set_major_locator(MaxNLocator(3, integer=is_discrete, min_n_ticks=1))
    grid[-1, 1].set_xlabel("draw")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=8)
    return figure


@with_plot_style
def plot_comparison(comparison: Comparison, *, max_entries: int = DEFAULT_MAX_ENTRIES) -> Figure:
    """Plot each sampler's marginal posteriors over those of the reference.

    Parameters
    ----------
    comparison : Comparison
        The unmodified result of `compare`.
    max_entries : int, default 6
        The most entries of one variable, and the most rows of three panels.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not isinstance(comparison, Comparison):
        raise create_argument_error("comparison", "the unmodified result of compare", comparison)
    max_entries = validate_integer("max_entries", max_entries, 1, _MAX_ROWS)
    samples = {
        sampler: {n: x for v in posterior.values() for n, x in split_entries(v).items()}
        for sampler, posterior in comparison.posteriors.items()
    }
    names = {n for entries in samples.values() for n, x in entries.items() if np.isfinite(x[0, 0])}
    panels = {
        name: draws
        for variable in comparison.reference.draws.values()
        for name, draws in _select_entries(split_entries(variable), max_entries).items()
        if name in names
    }
    panels = _select_entries(panels, _COMPARISON_COLUMNS * max_entries)
    column_count = min(max(len(panels), 1), _COMPARISON_COLUMNS)
    row_count = math.ceil(len(panels) / column_count)
    figure = plt.figure(figsize=(10, 0.7 + 2.2 * row_count))
    for index, (name, expected) in enumerate(panels.items()):
        axes = figure.add_subplot(row_count, column_count, index + 1)
        draws = {s: x[name] for s, x in samples.items() if np.isfinite(x.get(name, np.nan)).all()}
        is_discrete, label = expected.dtype.kind in "biu", comparison.reference.name
        binned = [*draws.values(), expected[:, :_BINNED_REFERENCE_DRAWS]]
        edges = _compute_bin_edges(binned, is_discrete)
        _plot_histogram(axes, expected, edges, fill=True, label=label, color=GRAY, alpha=0.35, lw=0)
        for sampler, color in zip(samples, itertools.cycle(COLORS)):
            if sampler in draws:
                label = f"{sampler}: {comparison.checks[sampler].verdict}"
                _plot_histogram(axes, draws[sampler], edges, color=color, label=label)
        _style_histogram_axes(axes, name, is_discrete)
    handles = {str(patch.get_label()): patch for axes in figure.axes for patch in axes.patches}
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=4)
    return figure


@with_plot_style
def plot_posterior_intervals(posterior: xr.Dataset) -> Figure:
    """Plot means and credible intervals, in one panel for each variable."""
    panels = [_select_entries(split_entries(v), _MAX_INTERVALS) for v in posterior.values()]
    heights = [0.5 + 0.25 * len(entries) for entries in panels]
    size = (7.5, 0.3 + sum(heights) + 0.2 * len(panels))
    figure, grid = plt.subplots(len(panels), squeeze=False, figsize=size, height_ratios=heights)
    for entries, axes in zip(panels, grid[:, 0], strict=True):
        plot_intervals(axes, np.array([x.ravel() for x in entries.values()], float).T, entries)
    return figure
