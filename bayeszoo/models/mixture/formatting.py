"""Text descriptions of the model and of its posterior."""

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.formatting import format_count, format_list, format_number
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.models.mixture.problem import Problem

_MAX_ENTRIES = 6  # of a printed vector


def _format_vector(values: Floats) -> str:
    entries = [f"{float(f'{value:.4g}'):g}" for value in values]
    return f"({format_list(entries, _MAX_ENTRIES)})" if np.ptp(values) else entries[0]


def _format_missing_rows(problem: Problem) -> list[str]:
    rows = problem.x.index[~problem.has_values]
    note = f"{format_count(len(rows), 'row')} without values, allocated by the weights alone"
    return [f"{note}: {format_list(rows)}"] if len(rows) else []


def format_model(problem: Problem) -> str:
    priors, (size, d) = problem.priors, problem.x.shape
    counts = {"component": priors.components, "point": size, "column": d}
    mean, unit = _format_vector(priors.mean), _format_vector(priors.unit)
    if priors.nu:
        lines = [
            f"x ~ Normal(mu[z], covariance{'' if priors.is_shared else '[z]'})",
            f"mu ~ Normal({mean}, {1 / problem.prior.normal.kappa[0]:.4g} covariance)",
            f"covariance ~ InverseWishart({priors.nu:g}, {priors.nu:g} diag({unit}^2))",
        ]
    elif priors.is_flat:
        lines = [f"x ~ Normal(mu[z], {unit})", "mu ~ flat, with every component occupied"]
    else:
        lines = [f"x ~ Normal(mu[z], {unit})", f"mu ~ Normal({mean}, {_format_vector(priors.sd)})"]
    lines += ["z ~ Categorical(weights)", f"weights ~ Dirichlet({priors.concentration:g})"]
    title = f"GaussianMixture: {', '.join(format_count(n, noun) for noun, n in counts.items())}"
    return "\n  ".join([title, *lines, *_format_missing_rows(problem)])


def describe_components(problem: Problem, draws: Draws, modal_z: Ints) -> str:
    weights, mu, columns = draws["weights"], draws["mu"].mean(axis=0), problem.x.columns
    low, high = np.quantile(weights, [0.025, 0.975], axis=0)
    default_names = [str(j + 1) for j in range(len(columns))]  # those of a file with no header
    is_unnamed = columns.dtype.kind in "iu" or list(columns) == default_names
    scales, lines = problem.values.std(axis=0), [f"{format_count(len(mu), 'component')}:"]
    for k, count in enumerate(np.bincount(modal_z[problem.has_values], minlength=len(mu)).tolist()):
        center = list(map(format_number, mu[k], scales, strict=True))
        if not is_unnamed:
            center = [f"{name} {value}" for name, value in zip(columns, center, strict=True)]
        members = f"{format_count(count, 'point')} around ({format_list(center, _MAX_ENTRIES)})"
        weight = f"{weights[:, k].mean():.2f} (95% interval {low[k]:.2f} to {high[k]:.2f})"
        lines.append(f"{k}: weight {weight}, {members if count else 'no points'}")
    return "\n".join(["\n  ".join(lines), *_format_missing_rows(problem)])
