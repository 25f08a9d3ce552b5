"""The points by component: under the density for one feature, and with ellipses for more."""

import itertools
import math

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bayeszoo.core.arrays import Floats, select_evenly_spaced
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.models.mixture.problem import Problem
from bayeszoo.models.mixture.summaries import compute_membership
from bayeszoo.reporting.style import GRAY, get_group_style, truncate_label, with_plot_style

_MAX_POINTS, _MAX_FEATURES, _MAX_DRAWS, _MAX_LEGEND_ENTRIES = 5000, 4, 500, 20
_ANGLES = np.linspace(0, 2 * np.pi, 100)
# The contour that contains 95% of a standard bivariate normal.
_CIRCLE = np.sqrt(-2 * np.log(0.05)) * np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


def _format_column(column: object) -> str:
    return f"column {column}" if isinstance(column, int | np.integer) else truncate_label(column)


def _plot_density(
    axes: Axes, problem: Problem, draws: Draws, x: Floats, membership: Floats
) -> None:
    values = problem.values[:, 0]
    margin = 0.1 * np.ptp(values) + 2 * problem.priors.unit[0]
    grid = np.linspace(values.min() - margin, values.max() + margin, 500)
    thinned = {name: v[:: math.ceil(len(v) / _MAX_DRAWS)] for name, v in draws.items()}
    batches = problem.iter_scores(thinned, grid[:, None], with_membership=True)
    log_density, fractions = map(np.concatenate, zip(*batches, strict=True))
    density = np.exp(log_density)
    axes.hist(values, min(4 * math.isqrt(len(values)), 100), density=True, color=GRAY, alpha=0.35)
    band = np.quantile(density, [0.025, 0.975], axis=0)
    axes.fill_between(grid, *band, color="black", alpha=0.12, linewidth=0)
    axes.plot(grid, density.mean(axis=0), color="black", linewidth=1)
    for k, component_density in enumerate((density[:, None] * fractions).mean(axis=0)):
        color, members = get_group_style(k)["color"], x[membership.argmax(axis=1) == k, 0]
        axes.plot(grid, component_density, color=color)
        axes.plot(members, np.full(len(members), -0.03 * band.max()), "|", color=color)
    axes.set(xlabel=_format_column(problem.x.columns[0]), ylabel="density and 95% credible band")


def _plot_pair(axes: Axes, x: Floats, membership: Floats, mu: Floats, covariance: Floats) -> None:
    z, size = membership.argmax(axis=1), np.clip(3000 / len(x), 3, 20)
    for k in np.unique(z):
        style, (xs, ys) = get_group_style(k), x[z == k].T
        faces = np.where(membership[z == k, k] < 0.9, "white", color := style["color"])
        axes.scatter(xs, ys, size, faces, marker=style["marker"], edgecolors=color, linewidths=0.7)
        axes.plot(*(mu[k, :, None] + np.linalg.cholesky(covariance[k]) @ _CIRCLE), color=color)
        axes.plot(*mu[k], "+", color="black", markersize=10)


@with_plot_style
def plot_components(problem: Problem, draws: Draws) -> Figure:
    rows = select_evenly_spaced(len(problem.values), _MAX_POINTS)
    x, d = problem.values[rows], problem.x.shape[1]
    membership = compute_membership(problem, draws).to_numpy()[problem.has_values][rows]
    means = {name: draws[name].mean(axis=0) for name in problem.parameter_schema.dims}
    weights, mu, side = means["weights"], means["mu"], max(min(d, _MAX_FEATURES) - 1, 1)
    figure = plt.figure(figsize=(8, 5.5) if side == 1 else (3 * side, 2.8 * side))
    if d == 1:
        _plot_density(figure.add_subplot(), problem, draws, x, membership)
    else:
        covariance = means.get("covariance", np.diag(problem.priors.unit**2))
        covariance = np.broadcast_to(covariance, (len(mu), d, d))
        between, within = (
            weights @ (mu - weights @ mu) ** 2,
            weights @ np.linalg.diagonal(covariance),
        )
        columns = np.sort(np.argsort(-between / within)[:_MAX_FEATURES])
        for i, j in itertools.combinations(range(len(columns)), 2):
            axes, pair = figure.add_subplot(side, side, (j - 1) * side + i + 1), columns[[i, j]]
            _plot_pair(axes, x[:, pair], membership, mu[:, pair], covariance[:, pair][..., pair])
            x_label, y_label = (_format_column(problem.x.columns[index]) for index in pair)
            axes.set(xlabel=x_label if j == side else "", ylabel="" if i else y_label)
        note = "Ellipses: 95% probability. Hollow markers: maximum membership below 0.9."
        figure.supxlabel(note, size="small")
    handles = [
        Line2D([], [], label=f"{k}: weight {weight:.2f}", **get_group_style(k))
        for k, weight in enumerate(weights[:_MAX_LEGEND_ENTRIES])
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=4)
    return figure
