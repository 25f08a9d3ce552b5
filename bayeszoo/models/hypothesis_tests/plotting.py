"""Plots of the permutation distribution, of p-values and of correlations."""

from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import special

from bayeszoo.core.arrays import Floats, select_evenly_spaced
from bayeszoo.core.errors import InputError
from bayeszoo.inference.hypothesis_tests.means import compute_correlations
from bayeszoo.models.hypothesis_tests.validation import validate_p_values, validate_samples
from bayeszoo.reporting.style import BLUE, GRAY, ORANGE, with_plot_style

_MAX_VARIABLES, _MAX_ECDF_STEPS = 1000, 4000


@with_plot_style
def plot_null_distribution(null: Floats, critical_value: float, level: float) -> Figure:
    figure, axes = plt.subplots(figsize=(7.5, 4))
    margin = 0 if np.ptp(null) > 1e-12 * null[0] else max(null[0], 1) * 1e-3
    edges = np.linspace(null.min() - margin, null.max() + margin, 61).tolist()
    axes.hist(null, edges, color=GRAY, alpha=0.6, label="permutation distribution")
    axes.axvline(critical_value, color=ORANGE, ls="--", label=f"critical value at {level:g}")
    axes.axvline(null[0], color=BLUE, label="observed")
    axes.set(xlabel="squared MMD, biased", ylabel="permutations")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@with_plot_style
def plot_p_values(p: Any) -> Figure:
    """Compare p-values with the uniform distribution.

    Parameters
    ----------
    p : array_like, Series, dict or DataFrame
        The p-values, or a table with the column `p_value`. NaN is ignored.

    Returns
    -------
    matplotlib.figure.Figure
        Their histogram and their empirical distribution function.
    """
    values, _ = validate_p_values(p)
    values = np.sort(values[~np.isnan(values)])
    figure, (left, right) = plt.subplots(1, 2, figsize=(9.5, 4))
    left.hist(values, 20, range=(0, 1), color=BLUE, edgecolor="white", label="observed")
    left.axhline(len(values) / 20, color=ORANGE, linestyle="--", label="uniform")
    left.set(xlabel="p-value", ylabel="tests", xlim=(0, 1))
    ranks = select_evenly_spaced(len(values), _MAX_ECDF_STEPS)
    right.step([0, *values[ranks], 1], [0, *(ranks + 1) / len(values), 1], where="post", color=BLUE)
    right.plot([0, 1], [0, 1], color=ORANGE, linestyle="--")
    right.set(xlabel="p-value", ylabel="empirical CDF", xlim=(0, 1), ylim=(0, 1.01))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


@with_plot_style
def plot_correlations(a: Any, b: Any) -> Figure:
    """Plot the within-group correlations of up to 1,000 evenly spaced variables.

    The Benjamini-Hochberg procedure requires independent or positively dependent tests.

    Parameters
    ----------
    a, b : array_like or DataFrame
        The samples, with a row for each observation. Named columns are matched by name.

    Returns
    -------
    matplotlib.figure.Figure
        Their histogram, compared with that of independent variables, and the correlation matrix.
    """
    a, b = validate_samples(a, b, gaps=True)
    indices = select_evenly_spaced(a.shape[1], _MAX_VARIABLES)
    matrix = compute_correlations(a.to_numpy()[:, indices], b.to_numpy()[:, indices])
    if len(matrix) < 2 or (df := len(a) + len(b) - 3) < 1:
        counts = f"{len(matrix)} and {len(a) + len(b):,}"
        raise InputError(f"a and b need at least 2 nonconstant columns and 4 rows, got {counts}.")
    pairs, edges = matrix[np.triu_indices(len(matrix), 1)], np.linspace(-1, 1, 81)
    # Between independent normal variables, (r + 1) / 2 has a symmetric beta distribution.
    expected = np.diff(special.betainc(df / 2, df / 2, (edges + 1) / 2))
    limit = 2 * special.betaincinv(df / 2, df / 2, 0.995) - 1
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.3))
    observed = np.histogram(pairs, edges)[0] / len(pairs)
    left.stairs(observed, edges, fill=True, color=BLUE, label="observed")
    left.stairs(expected, edges, color=ORANGE, linewidth=1.5, label="if independent")
    left.set(xlabel="within-group correlation", ylabel="fraction of pairs")
    left.set_title(
        f"{np.mean(pairs < -limit):.1%} are below {-limit:.2f} and {np.mean(pairs > limit):.1%} "
        f"above {limit:.2f};\nindependence would give 0.5% each",
        fontsize="medium",
    )
    left.legend(loc="upper left")
    order = np.argsort(np.arctan2(*np.linalg.eigh(matrix).eigenvectors[:, -2:].T))
    figure.colorbar(right.imshow(matrix[order][:, order], cmap="RdBu_r", vmin=-1, vmax=1))
    right.set(xticks=[], yticks=[], xlabel=f"{len(matrix):,} variables, ordered by similarity")
    return figure
