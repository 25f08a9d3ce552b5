"""Membership, co-clustering, predictive density and label-invariant quantities of the draws."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.models.draws import pool_chains
from bayeszoo.models.measurements import has_values, select_complete_rows, validate_new_points
from bayeszoo.models.mixture.problem import Problem
from bayeszoo.models.schema import Schema

_MAX_FLOPS, _MIN_DRAWS, _ONE_HOT_BATCH_SIZE = 3e8, 100, 1_000_000
_MATMUL_SPEEDUP = 50  # of a matrix product over the density computation, per operation
_MIN_LOG_UNIT = -650  # densities are of order exp(-log_unit), and exp(710) overflows

_INVARIANT_DIMS = {
    "sorted_weights": ("rank",),
    "sorted_mu": ("rank", "feature"),
    "covariance": ("feature", "feature_bis"),
    "sorted_variances": ("rank", "feature"),
    "sorted_covariances": ("rank", "feature_pair"),
    "density": ("point",),
    "sorted_counts": ("rank",),
    "together": ("pair",),
    "own_mu": ("point", "feature"),
}


def _thin_draws(draws: Draws, flops_per_draw: float) -> Draws:
    """Bound the cost of an average of conditional probabilities, which needs few draws."""
    step = max(1, len(draws["mu"]) // max(_MIN_DRAWS, int(_MAX_FLOPS / flops_per_draw)))
    return {name: values[::step] for name, values in draws.items()}


def _iter_memberships(
    problem: Problem, draws: Draws, z: Ints | None, x: pd.DataFrame
) -> Iterator[Floats]:
    """Yield conditional probabilities by (draw, component, point), in batches of draws."""
    component_count = problem.priors.components
    if problem.priors.is_flat and z is not None:
        # The flat prior couples the allocations, so only their draws give unbiased estimates.
        for z_batch in np.array_split(z, 1 + z.size // _ONE_HOT_BATCH_SIZE):
            yield (z_batch[:, None] == np.arange(component_count)[:, None]).astype(float)
        return
    draws, start, is_missing = _thin_draws(draws, x.size * component_count), 0, ~has_values(x)
    values = np.where(is_missing[:, None], problem.priors.mean, x)  # any finite placeholder
    for _, batch in problem.iter_scores(draws, values, with_membership=True):
        batch[..., is_missing] = draws["weights"][start : start + len(batch), :, None]
        start += len(batch)
        yield batch


def compute_membership(problem: Problem, draws: Draws, x: Any = None) -> pd.DataFrame:
    z = draws.get("z") if x is None else None
    x = problem.x if x is None else validate_new_points(x, problem.x.columns)
    total: Any = sum(batch.sum(axis=0) for batch in _iter_memberships(problem, draws, z, x))
    columns = pd.RangeIndex(len(total), name="component")
    return pd.DataFrame((total / total.sum(axis=0)).T, x.index, columns)


def find_modal_components(membership: pd.DataFrame) -> Ints:
    return membership.to_numpy().argmax(axis=1)


def compute_co_clustering(
    problem: Problem, posterior: xr.Dataset, rows: Ints | slice
) -> pd.DataFrame:
    x, z = problem.x.iloc[rows], problem.read_allocations(posterior)
    hint = "Select a subset: co_clustering(idata, rows=range(2000))."
    check_memory_limit(4 * len(x) ** 2, f"The co-clustering of {len(x):,} points", hint)
    draws = _thin_draws(problem.read_parameters(posterior), len(x) ** 2 / _MATMUL_SPEEDUP)
    total, draw_count = np.zeros((len(x), len(x))), 0
    for batch in _iter_memberships(problem, draws, None if z is None else z[:, rows], x):
        stacked = batch.reshape(-1, len(x))
        total += stacked.T @ stacked
        draw_count += len(batch)
    probability = np.minimum(total / draw_count, 1.0)
    np.fill_diagonal(probability, 1.0)
    return pd.DataFrame(probability, x.index, x.index)


def evaluate_density(problem: Problem, x: Any, density: Callable[[Floats], Floats]) -> FloatSeries:
    """Apply `density` to the complete rows of the new points `x`. The other rows get NaN."""
    if problem.log_unit < _MIN_LOG_UNIT:
        raise InputError(f"The density, about exp({-problem.log_unit:.0f}), overflows. Rescale x.")
    frame = validate_new_points(x, problem.x.columns)
    result = pd.Series(np.nan, frame.index, name="density")
    result[has_values(frame)] = density(select_complete_rows(frame))
    return result


def compute_mean_density(problem: Problem, draws: Draws, values: Floats) -> Floats:
    draws = _thin_draws(draws, values.size * problem.priors.components)
    batches = problem.iter_scores(draws, values)
    total: Any = sum(np.exp(log_density).sum(axis=0) for log_density, _ in batches)
    return total / len(draws["mu"])


def build_invariant_schema(problem: Problem) -> Schema:
    names = np.asarray(problem.coords[problem.row_dim])[problem.probe_indices]
    coords = {"rank": np.arange(problem.priors.components), "point": names}
    for dim, labels in (("pair", names), ("feature_pair", np.asarray(problem.coords["feature"]))):
        coords[dim] = np.array([f"{a} & {b}" for a, b in combinations(labels, 2)], str)
    return Schema(_INVARIANT_DIMS, problem.coords | coords)


def compute_invariants(
    problem: Problem, posterior: xr.Dataset, with_covariances: bool = True
) -> xr.Dataset:
    """Return the label-invariant quantities that the variables without NaN entries determine."""
    draws = {name: pool_chains(v) for name, v in posterior.items() if not np.isnan(v[0, 0]).any()}
    probes = problem.probe_indices
    result: Draws = {}
    if "weights" in draws:
        result["sorted_weights"] = np.sort(draws["weights"])
    if "mu" in draws:
        result["sorted_mu"] = np.sort(draws["mu"], axis=1)
    if "covariance" in draws and problem.priors.is_shared:
        result["covariance"] = draws["covariance"]
    elif "covariance" in draws and with_covariances:
        rows, columns = np.triu_indices(problem.values.shape[1], 1)
        result["sorted_covariances"] = np.sort(draws["covariance"][..., rows, columns], axis=1)
        result["sorted_variances"] = np.sort(np.linalg.diagonal(draws["covariance"]), axis=1)
    if problem.parameter_schema.dims.keys() <= draws.keys():
        parameters = problem.read_parameters(posterior)
        log_density = problem.compute_log_density(parameters, problem.values[probes])
        result["density"] = np.exp(log_density + problem.log_density_shift)
    if "z" in draws and (z := problem.read_allocations(posterior)) is not None:
        z = z[:, problem.has_values]
        counts = [np.count_nonzero(z == k, axis=1) for k in range(problem.priors.components)]
        z, (first, second) = z[:, probes], np.triu_indices(len(probes), 1)
        result["sorted_counts"] = np.sort(np.stack(counts, axis=1))
        result["together"] = (z[:, first] == z[:, second]).astype(np.int8)
        if "mu" in draws:
            result["own_mu"] = np.take_along_axis(draws["mu"], z[..., None], 1)
    if not result:
        raise InputError(
            "A mixture's labels are arbitrary, so the draws must have every entry of weights, mu, "
            f"covariance or z, got complete draws of {list(draws)}."
        )
    result = {name: values for name, values in result.items() if values.size}
    return build_invariant_schema(problem).label_draws(result, posterior.sizes["chain"])
