"""The style that every figure shares."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from bayeszoo.core.arrays import Floats
from bayeszoo.core.formatting import format_label

# Okabe and Ito's palette, which is distinguishable with color blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00")
BLUE, ORANGE, GREEN = COLORS[:3]
GRAY = "#8C8C8C"

_RC_PARAMS: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "date.converter": "concise",
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    "text.parse_math": False,  # labels are user data, and may contain $
}


def get_group_style(index: int) -> dict[str, Any]:
    """Return the color and the marker of a group."""
    colors = (*COLORS, "black", "#882255", "#999933", "#332288", "#44AA99", GRAY)  # Paul Tol's
    return {"color": colors[index % len(colors)], "marker": "o^sDv"[index % 5]}


def truncate_label(label: object, max_length: int = 28) -> str:
    """Return the label on one line of at most `max_length` characters."""
    text = " ".join(format_label(label).split())
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"


def plot_intervals(
    axes: Axes, draws: Floats, labels: Iterable[object], font_size: float = 10
) -> None:
    """Plot the mean and the 50% and 95% intervals of each column of `draws`, from the top."""
    low, lower, upper, high = np.quantile(draws, [0.025, 0.25, 0.75, 0.975], axis=0)
    rows = range(draws.shape[1])
    axes.hlines(rows, low, high, color=BLUE, linewidth=1)
    axes.hlines(rows, lower, upper, color=BLUE, linewidth=3)
    axes.plot(draws.mean(axis=0), rows, "|", color="black")
    axes.set_yticks(rows, [truncate_label(label) for label in labels], size=font_size)
    axes.set_ylim(len(rows) - 0.4, -0.6)


def set_log_scale(axis: Axis) -> None:
    """Use plain tick labels, since mathtext is disabled."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.4)))


def with_plot_style[**P](plot: Callable[P, Figure]) -> Callable[P, Figure]:
    """Apply the package's rcParams during `plot`, and restore the user's afterwards."""

    @functools.wraps(plot)
    def plot_with_style(*args: P.args, **kwargs: P.kwargs) -> Figure:
        # Loading a notebook's backend changes settings, which the context would then undo.
        plt.draw_if_interactive()  # type: ignore[no-untyped-call]
        with mpl.rc_context(_RC_PARAMS):
            figure = plot(*args, **kwargs)
        if "inline" in mpl.get_backend():
            # A notebook asks a cell's value for HTML before it shows it, and later shows every
            # figure that is still open.
            figure._repr_html_ = functools.partial(plt.close, figure)  # type: ignore[method-assign]
        return figure

    return plot_with_style
