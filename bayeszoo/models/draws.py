"""Conversion between arrays whose rows are ordered by chain, and labelled datasets."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from bayeszoo.core.arrays import Array
from bayeszoo.diagnostics.scalars import check_sample_dims


def build_draws_dataset(
    variables: Mapping[str, tuple[Sequence[str], Array]],
    chains: int,
    coords: Mapping[Any, Any],
) -> xr.Dataset:
    """Label arrays whose first axis runs over all the draws, ordered by chain."""
    shaped = {
        name: (
            ("chain", "draw", *dims),
            draws.reshape(chains, len(draws) // chains, *draws.shape[1:]),
        )
        for name, (dims, draws) in variables.items()
    }
    used = {dim: coords[dim] for dims, _ in variables.values() for dim in dims}
    length = next(iter(shaped.values()))[1].shape[1]
    return xr.Dataset(shaped, {"chain": np.arange(chains), "draw": np.arange(length), **used})


def build_derived_dataset(
    idata: xr.DataTree, name: str, dims: Sequence[str], values: Array, coords: Mapping[Any, Any]
) -> xr.Dataset:
    """Label values computed from each draw of `idata`, which may have been thinned."""
    chain, draw = (idata["posterior"][dim].to_numpy() for dim in ("chain", "draw"))
    dataset = build_draws_dataset({name: (dims, values)}, len(chain), coords)
    return dataset.assign_coords(chain=chain, draw=draw)


def pool_chains(variable: xr.DataArray) -> Array:
    """Return the draws along the first axis, ordered by chain."""
    check_sample_dims(variable)
    values = variable.transpose("chain", "draw", ...).to_numpy()
    return values.reshape(values.shape[0] * values.shape[1], *values.shape[2:])
