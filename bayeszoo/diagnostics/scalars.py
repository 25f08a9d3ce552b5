"""A posterior as named scalar quantities."""

import itertools
from collections.abc import Sequence

import numpy as np
import xarray as xr

from bayeszoo.core.arrays import Array
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_label
from bayeszoo.core.validation import validate_sequence


def get_posterior(idata: xr.DataTree, var_names: str | Sequence[str] | None = None) -> xr.Dataset:
    if not isinstance(idata, xr.DataTree) or "posterior" not in idata.children:
        requirement = "the result of fit(), a DataTree with a posterior group"
        raise InputError(f"idata must be {requirement}, got a {type(idata).__name__} without one.")
    posterior = idata.children["posterior"].to_dataset()
    if var_names is not None:
        names, available = validate_var_names(var_names), list(posterior)
        if unknown := [name for name in names if name not in available]:
            raise InputError(f"There is no variable {unknown[0]!r}. The variables are {available}.")
        posterior = posterior[names]
    if posterior:
        check_sample_dims(posterior)
    if not (posterior and posterior.sizes["chain"] and posterior.sizes["draw"]):
        raise InputError("There are no draws: select at least one variable, chain and draw.")
    return posterior


def check_sample_dims(draws: xr.Dataset | xr.DataArray) -> None:
    if not {"chain", "draw"} <= set(draws.dims):
        raise InputError(
            f"idata.posterior lacks a chain or draw dimension, got {tuple(draws.dims)}. Select "
            "with a list: idata.sel(chain=[0])."
        )


def validate_var_names(var_names: str | Sequence[str]) -> list[str]:
    if isinstance(var_names, str):
        return [var_names]
    return list(map(str, validate_sequence("var_names", var_names, "names")))


def list_entry_names(variable: xr.DataArray) -> list[str]:
    """Return `mu[0]`, `mu[1]`, ..., in the order of the flattened entries."""
    axes = [variable[dim].to_numpy() for dim in variable.dims if dim not in ("chain", "draw")]
    if not axes:
        return [str(variable.name)]
    return [
        f"{variable.name}[{', '.join(map(format_label, labels))}]"
        for labels in itertools.product(*axes)
    ]


def stack_entries(variable: xr.DataArray) -> Array:
    """Return the draws, with shape (entry, chain, draw)."""
    draws = variable.transpose(..., "chain", "draw").to_numpy()
    return draws.reshape(-1, *draws.shape[-2:])


def split_entries(variable: xr.DataArray) -> dict[str, Array]:
    """Return each entry's draws, with shape (chain, draw), by the entry's name."""
    return dict(zip(list_entry_names(variable), stack_entries(variable), strict=True))


def compute_modes(draws: Array) -> Array:
    """Return each entry's most frequent value, or the smallest of those that tie."""
    frequencies = (np.unique(entry, return_counts=True) for entry in draws)
    return np.array([values[counts.argmax()] for values, counts in frequencies])
