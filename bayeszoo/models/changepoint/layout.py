"""Conversion between draws of a segmentation and the groups of a DataTree."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Array, Ints, select_evenly_spaced
from bayeszoo.core.errors import InputError
from bayeszoo.core.labels import to_coordinate
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.inference.changepoint.posterior import Posterior
from bayeszoo.inference.changepoint.segment_models.base import Observations, Parameters
from bayeszoo.inference.changepoint.segmentations import Segmentations, concatenate_ranges
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.models.base import Groups
from bayeszoo.models.draws import build_draws_dataset, pool_chains
from bayeszoo.models.schema import Schema

_MAX_LEVEL_POSITIONS = 200


@dataclass(frozen=True)
class Layout:
    """The samplers return `changes` by draw, and `start` and each variable by segment.

    If the number of changes is unknown, the ragged arrays are stored in the group `segments`.
    """

    posterior: Posterior
    labels: pd.Index

    @cached_property
    def level_positions(self) -> Ints:
        return select_evenly_spaced(len(self.labels), _MAX_LEVEL_POSITIONS)

    @cached_property
    def observed_positions(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.posterior.data.y))

    @property
    def observed_data(self) -> Observations:
        return self.posterior.data.select_points(self.observed_positions)

    @cached_property
    def time(self) -> xr.Variable[Any, Any]:
        return to_coordinate("time", self.labels)

    @cached_property
    def schema(self) -> Schema:
        changes, model = self.posterior.prior.changes, self.posterior.model
        coords: dict[str, Any] = {"time": self.time[self.observed_positions]}
        dims: dict[str, tuple[str, ...]]
        if changes is None:
            coords["level_time"] = to_coordinate("level_time", self.labels[self.level_positions])
            dims = {"changes": (), "level": ("level_time",)}
        else:
            coords |= {"change": np.arange(changes), "segment": np.arange(changes + 1)}
            dims = {"location": ("change",)} if changes else {}
            dims |= dict.fromkeys(model.variables, ("segment",))
        dims |= dict.fromkeys(model.shared_variables, ())
        return Schema(dims, coords, {"changes": int, "location": int}, optional=("level",))

    def convert_draws(self, draws: Draws) -> Draws:
        """Return the variables of `schema`."""
        changes, model = self.posterior.prior.changes, self.posterior.model
        segments = Segmentations.from_draws(draws, len(self.labels))
        if changes is None:
            level = segments.expand_values(draws[model.level_variable], self.level_positions)
            variables = {"changes": segments.changes, "level": level}
        else:
            variables = {name: draws[name].reshape(-1, changes + 1) for name in model.variables}
            variables["location"] = segments.starts.reshape(-1, changes + 1)[:, 1:]
        return variables | {
            k: draws[k].take(segments.first_segment) for k in model.shared_variables
        }

    def label_draws(self, draws: Draws, chains: int) -> Groups:
        groups = {"posterior": self.schema.label_draws(self.convert_draws(draws), chains)}
        if self.posterior.prior.changes is None:
            first = Segmentations.from_draws(draws, len(self.labels)).first_segment
            entries = {
                name: ("entry", v) for name, v in draws.items() if name not in self.schema.dims
            }
            dataset = build_draws_dataset({"first_entry": ((), first)}, chains, {})
            groups["segments"] = dataset.assign(entries)
        return groups

    def read_draws(
        self, posterior: xr.Dataset, ragged: xr.Dataset | None
    ) -> tuple[Segmentations, Parameters]:
        """Read the result of `fit` or of `pm.sample`, or a slice of either."""
        changes, model, size = self.posterior.prior.changes, self.posterior.model, len(self.labels)
        names = [name for name in model.variables if name not in model.shared_variables]

        def read_variable(name: str, group: xr.Dataset = posterior) -> Array:
            if name not in group or not group[name].size:
                raise InputError(f"idata has no draws of {name!r}, which this model requires.")
            return pool_chains(group[name])

        if changes is not None:
            parameters = {name: read_variable(name).ravel() for name in names}
            no_locations = np.zeros((len(parameters[names[0]]), 0), np.int64)
            locations = read_variable("location") if changes else no_locations
            draws = Segmentations.from_locations(locations, size)
        else:
            counts = read_variable("changes").astype(np.int64)
            if ragged is None:
                is_start = read_variable("is_change").astype(bool) | (np.arange(size) == 0)
                starts = np.nonzero(is_start)[1]
                parameters = {name: read_variable(f"{name}_candidate")[is_start] for name in names}
            else:
                ragged = ragged.sel(chain=posterior["chain"], draw=posterior["draw"])
                entries = concatenate_ranges(read_variable("first_entry", ragged), counts + 1)
                starts = ragged["start"].to_numpy()[entries]
                parameters = {name: ragged[name].to_numpy()[entries] for name in names}
            draws = Segmentations(counts, starts, size)
        for name in model.shared_variables:
            parameters[name] = np.repeat(read_variable(name), draws.changes + 1)
        return draws, parameters

    def label_positions(self, values: Array, name: str) -> FloatSeries:
        return pd.Series(values, self.labels, name=name)

    def label_locations(self, locations: Ints) -> xr.Dataset:
        """Return `changes`, `location` and the label of each new segment's first point."""
        index = self.labels[locations].to_flat_index()
        labels = index.to_numpy(None if isinstance(index.dtype, np.dtype) else object)
        variables = {"location": ("change", locations), "location_label": ("change", labels)}
        coords = {"change": np.arange(len(locations))}
        return xr.Dataset({**variables, "changes": len(locations)}, coords)
