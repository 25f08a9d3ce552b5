"""First-choice probabilities, and the null distribution of the test statistic."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bayeszoo.core.arrays import Ints
from bayeszoo.inference.matching.likelihood_ratio import NullDistribution
from bayeszoo.models.matching.decision import Pairing
from bayeszoo.models.matching.group import GroupPair
from bayeszoo.reporting.style import BLUE, GRAY, ORANGE, truncate_label, with_plot_style

_MAX_PEOPLE, _BIN_COUNT = 30, 80
_TAIL_MASS = 1e-4  # omitted at each end of the histogram
_OUTLINE_STYLE: Any = {"fill": False, "color": ORANGE, "lw": 2.5, "clip_on": False, "zorder": 3}


def _select_people(paired: Ints, size: int) -> Ints:
    """Return up to `_MAX_PEOPLE` indices in order, with priority for the `paired` ones."""
    return np.sort(pd.unique(np.append(paired, np.arange(size)))[:_MAX_PEOPLE])


@with_plot_style
def plot_first_choices(groups: GroupPair, pairing: Pairing) -> Figure:
    (x, y), (x_names, y_names) = groups, map(pd.Index, zip(*pairing.pairs, strict=True))
    x_paired, y_paired = x.names.get_indexer(x_names), y.names.get_indexer(y_names)
    rows, columns = _select_people(x_paired, len(x.names)), _select_people(y_paired, len(y.names))
    pmfs = {
        "The row's first choice is the column": x.posterior.compute_rank_pmf(0, rows)[:, columns],
        "The column's first choice is the row": y.posterior.compute_rank_pmf(0, columns).T[rows],
    }
    size = (min(4.5 + 0.6 * len(columns), 14), 2.4 + 0.25 * len(rows))
    figure, panels = plt.subplots(1, 2, figsize=size, sharey=True)
    maximum = max(pmf.max() for pmf in pmfs.values())
    for axes, (title, pmf) in zip(panels, pmfs.items(), strict=True):
        image = axes.imshow(pmf, cmap="Blues", vmin=0, vmax=maximum, aspect="auto")
        labels = list(map(truncate_label, y.names[columns]))
        axes.set_xticks(range(len(columns)), labels, rotation=90, size="small")
        axes.set_yticks(range(len(rows)), list(map(truncate_label, x.names[rows])), size="small")
        axes.set_title(title, size="medium")
        for i, j in zip(x_paired[:_MAX_PEOPLE], y_paired, strict=False):
            corner = columns.searchsorted(j) - 0.5, rows.searchsorted(i) - 0.5
            axes.add_patch(Rectangle(corner, 1, 1, **_OUTLINE_STYLE))
    figure.colorbar(image, ax=panels, label="probability")
    caption = f"The best pairing is outlined. {pairing.tie_summary}"
    if max(x.posterior.follows.shape) > _MAX_PEOPLE:
        caption += f" At most {_MAX_PEOPLE} of each group are shown."
    figure.supxlabel(caption, size="small")
    return figure


@with_plot_style
def plot_null_distribution(
    distribution: NullDistribution, statistic: float, p_value: float, name: Hashable
) -> Figure:
    figure, axes = plt.subplots(figsize=(8, 4))
    values, pmf = distribution.values, distribution.pmf
    low, high = values.take(pmf.cumsum().searchsorted([_TAIL_MASS, 1 - _TAIL_MASS]), mode="clip")
    observed = statistic if np.isfinite(statistic) else 1.2 * high + 1
    width = max(high - low, 1e-9) / _BIN_COUNT if high > low else 0.01
    # A bin edge lies just below the observed value, so that no bar straddles it.
    is_visible = (low <= values) & (values <= high)
    offsets = np.floor((values[is_visible] - observed) / width + 1e-6)
    bins, inverse = np.unique(offsets, return_inverse=True)
    heights, edges = np.bincount(inverse, pmf[is_visible]), observed + bins * width
    for mask, color, label in (bins < 0, GRAY, "smaller"), (bins >= 0, BLUE, "as large or larger"):
        if mask.any():
            axes.bar(edges[mask], heights[mask], width, align="edge", color=color, label=label)
    axes.axvline(observed, color=ORANGE, label=f"observed: {statistic:.2f}")
    axes.set(xlabel="log likelihood ratio", ylabel="probability under the null hypothesis")
    title = f"Is {truncate_label(name)} everyone's first choice? p-value {p_value:.3g}"
    axes.set_title(title, size="medium")
    axes.legend()
    return figure
