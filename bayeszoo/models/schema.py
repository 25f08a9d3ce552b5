"""A model's variables, from which its labels, shapes and memory limits follow."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from bayeszoo.core.errors import InputError
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.models.draws import build_draws_dataset, pool_chains


@dataclass(frozen=True)
class Schema:
    """The layout of a model's posterior.

    Attributes
    ----------
    dims : mapping
        Each variable's dimensions, without chain and draw, in the order of the posterior.
    coords : mapping
        Each dimension's labels.
    dtypes : mapping
        The dtype of each variable that is not float64.
    optional : tuple of str
        The variables without which a fit can still be read.
    """

    dims: Mapping[str, tuple[str, ...]]
    coords: Mapping[Any, Any] = field(default_factory=dict)
    dtypes: Mapping[str, Any] = field(default_factory=dict)
    optional: tuple[str, ...] = ()

    def get_shape(self, name: str) -> tuple[int, ...]:
        return tuple(len(self.coords[dim]) for dim in self.dims[name])

    def check_memory(self, draw_count: float, hint: str) -> None:
        """Raise InputError if `draw_count` draws of every variable exceed the memory limit."""
        byte_count = sum(
            math.prod(self.get_shape(name)) * np.dtype(self.dtypes.get(name, float)).itemsize
            for name in self.dims
        )
        check_memory_limit(draw_count * byte_count / 8, "The draws", hint)

    def label_draws(self, draws: Draws, chains: int) -> xr.Dataset:
        """Label those arrays of `draws` that are variables. Their rows are ordered by chain."""
        variables = {name: (dims, draws[name]) for name, dims in self.dims.items() if name in draws}
        return build_draws_dataset(variables, chains, self.coords)

    def read_draws(self, posterior: xr.Dataset) -> Draws:
        """Invert `label_draws`."""
        return {
            name: pool_chains(posterior[name]).astype(self.dtypes.get(name, float), copy=False)
            for name in self.dims
            if name in posterior
        }

    def validate_posterior(self, posterior: xr.Dataset) -> None:
        for name in self.dims:
            if name in posterior:
                sizes = posterior[name].sizes
                actual = tuple(sizes[dim] for dim in sizes if dim not in ("chain", "draw"))
                if actual != (expected := self.get_shape(name)):
                    raise InputError(
                        f"idata is a fit of another model: {name!r} must have shape {expected}, "
                        f"got {actual}."
                    )
            elif name not in self.optional:
                raise InputError(f"idata.posterior lacks the model's variable {name!r}.")
