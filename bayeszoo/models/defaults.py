"""Default implementations of estimate, describe, predict and log_likelihood."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_list, format_mean_and_interval
from bayeszoo.core.lazy_types import PyMCModel
from bayeszoo.diagnostics.scalars import compute_modes, list_entry_names, stack_entries

_MAX_DESCRIBED = 8


def label_arrays(arrays: Mapping[str, Any]) -> xr.Dataset:
    """Name the dimensions as PyMC does for variables without `dims`."""
    dataset = xr.Dataset(
        {
            name: ([f"{name}_dim_{axis}" for axis in range(np.ndim(values))], np.array(values))
            for name, values in arrays.items()
        }
    )
    return dataset.assign_coords({dim: np.arange(size) for dim, size in dataset.sizes.items()})


def compute_estimates(posterior: xr.Dataset) -> xr.Dataset:
    estimates = posterior.mean(("chain", "draw"), skipna=False)
    for name, variable in posterior.items():
        if variable.dtype.kind in "biu":
            estimates[name] = estimates[name].copy(
                data=compute_modes(stack_entries(variable)).reshape(estimates[name].shape)
            )
    return estimates


def describe_posterior(posterior: xr.Dataset) -> str:
    scalars = [
        scalar
        for variable in posterior.values()
        for scalar in zip(list_entry_names(variable), stack_entries(variable), strict=True)
    ]
    means = [
        f"{name} is {format_mean_and_interval(draws)}" if index < _MAX_DESCRIBED else name
        for index, (name, draws) in enumerate(scalars)
    ]
    return f"The posterior mean of {format_list(means, _MAX_DESCRIBED)}."


def draw_predictive(
    build_model: Callable[[], PyMCModel], posterior: xr.Dataset, rng: np.random.Generator
) -> xr.Dataset:
    import pymc as pm

    from bayeszoo.inference.pymc_steps.sampling import PYMC_LOCK

    fit = xr.DataTree.from_dict({"posterior": posterior})
    with PYMC_LOCK:
        model = build_model()
        predicted = pm.sample_posterior_predictive(fit, model, random_seed=rng, progressbar=False)
    return predicted["posterior_predictive"].to_dataset()


def compute_log_likelihood(
    build_model: Callable[[], PyMCModel], posterior: xr.Dataset
) -> xr.Dataset:
    import pymc as pm

    from bayeszoo.inference.pymc_steps.sampling import PYMC_LOCK

    fit = xr.DataTree.from_dict({"posterior": posterior})
    with PYMC_LOCK:
        model = build_model()
        if missing := [rv.name for rv in model.free_RVs if rv.name not in posterior]:
            raise InputError(f"The log likelihood needs draws of {format_list(missing)}.")
        result = pm.compute_log_likelihood(fit, model=model, progressbar=False)
    return result["log_likelihood"].to_dataset()
