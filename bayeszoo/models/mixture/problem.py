"""The data and priors, and the conversion between their units and the samplers'."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Floats, Ints, select_evenly_spaced
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import ensure_unique_labels
from bayeszoo.core.labels import to_coordinate
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.inference.mixture.gibbs import MixtureKernel
from bayeszoo.inference.mixture.parameters import ParameterDraws
from bayeszoo.inference.mixture.points import Points, score_draws
from bayeszoo.models.draws import pool_chains
from bayeszoo.models.measurements import has_values
from bayeszoo.models.mixture.priors import Priors
from bayeszoo.models.schema import Schema

_PROBE_COUNT, _SCORE_BUFFER_SIZE = 12, 2_000_000
_MAX_LOG_UNIT = 300  # exp(2 * 300) is within float64's range


class Problem:
    """`x`, its complete rows `values` and `priors` are in the data's units, as `Draws` are unless
    stated otherwise. `prior` and `points` are standardized.
    """

    def __init__(self, x: pd.DataFrame, priors: Priors) -> None:
        self.x, self.priors, self.prior = x, priors, priors.standardized
        self.has_values = has_values(x)
        self.values = np.ascontiguousarray(x.to_numpy()[self.has_values])
        self.points = Points.from_array(self.standardize(self.values), priors.components)
        self.log_unit = float(np.log(priors.unit).sum())
        # Diagnostics square densities, so those are standardized where that would overflow.
        self.log_density_shift = self.log_unit if abs(self.log_unit) > _MAX_LOG_UNIT else 0.0
        self.row_dim = "observation" if self.has_values.all() else "measured"

    @cached_property
    def coords(self) -> dict[str, Any]:
        rows, columns = ensure_unique_labels(self.x.index), self.x.columns
        labels = {"observation": rows, "feature": columns, "feature_bis": columns}
        labels["component"] = pd.RangeIndex(self.priors.components)
        labels[self.row_dim] = rows[self.has_values]
        return {dim: to_coordinate(dim, index) for dim, index in labels.items()}

    @cached_property
    def parameter_schema(self) -> Schema:
        dims: dict[str, tuple[str, ...]] = {
            "weights": ("component",),
            "mu": ("component", "feature"),
        }
        if self.priors.nu:
            matrix = "feature", "feature_bis"
            dims["covariance"] = matrix if self.priors.is_shared else ("component", *matrix)
        return Schema(dims, self.coords)

    @cached_property
    def schema(self) -> Schema:
        dims = {**self.parameter_schema.dims, "z": ("observation",)}
        return Schema(dims, self.coords, {"z": np.int8}, optional=("covariance", "z"))

    @cached_property
    def probe_indices(self) -> Ints:
        """The rows of `values` at which label-invariant quantities are evaluated."""
        order = np.argsort(self.values[:, 0], kind="stable")
        return np.sort(order[select_evenly_spaced(len(order), _PROBE_COUNT)])

    def create_kernel(self, keep_z: bool = True) -> MixtureKernel:
        return MixtureKernel(self.prior, self.points, keep_z)

    def standardize(self, values: Floats) -> Floats:
        return (values - self.priors.mean) / self.priors.unit

    def standardize_draws(self, draws: Draws) -> ParameterDraws:
        mu, unit = self.standardize(draws["mu"]), self.priors.unit
        covariance = draws["covariance"] / np.outer(unit, unit) if self.priors.nu else np.empty(0)
        arrays = draws["weights"], mu, covariance.reshape(len(mu), -1, len(unit), len(unit))
        return ParameterDraws(*map(np.ascontiguousarray, arrays))

    def unstandardize_draws(self, draws: Draws, rng: np.random.Generator) -> Draws:
        """Convert a sampler's draws, and allocate the missing rows by the weights."""
        weights, unit = draws["weights"], self.priors.unit
        result = {"weights": weights, "mu": self.priors.mean + unit * draws["mu"]}
        if self.priors.nu:
            covariance = draws["covariance"] * np.outer(unit, unit)
            result["covariance"] = covariance[:, 0] if self.priors.is_shared else covariance
        if "z" in draws and self.has_values.all():
            result["z"] = draws["z"]
        elif "z" in draws:
            z = result["z"] = np.empty((len(weights), len(self.x)), np.int8)
            uniforms = rng.random((len(z), len(self.x) - len(self.values), 1))
            z[:, ~self.has_values] = (uniforms > weights.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
            z[:, self.has_values] = draws["z"]
        return result

    def read_parameters(self, posterior: xr.Dataset) -> Draws:
        if "covariance" in posterior and not self.priors.nu:
            raise InputError(
                "idata is a fit of another model: it has 'covariance', but sigma is known."
            )
        self.parameter_schema.validate_posterior(posterior)
        return self.parameter_schema.read_draws(posterior)

    def read_allocations(self, posterior: xr.Dataset) -> Ints | None:
        """Return the zero-based `z`, if there is one. It may be a view of `posterior`."""
        if "z" not in posterior:
            return None
        z, count = pool_chains(posterior["z"]), self.priors.components
        if z.shape[1:] != (len(self.x),):
            raise InputError(f"z must have shape ({len(self.x)},) in each draw, got {z.shape[1:]}.")
        low, high = z.min(initial=count), z.max(initial=0)
        base = int(high == count)  # R's indices start at 1
        if not (base <= low and high <= count):
            raise InputError(f"z must lie in 0..{count - 1} or in 1..{count}, got {low}..{high}.")
        return (z - 1 if base else z).astype(np.int8, copy=False)

    def iter_scores(
        self, draws: Draws, values: Floats, with_membership: bool = False
    ) -> Iterator[tuple[Floats, Floats]]:
        """Yield the results of `score_draws` at `values`, for successive batches of draws."""
        points = Points.from_array(self.standardize(values), self.priors.components)
        batch_size = max(1, _SCORE_BUFFER_SIZE // max(len(values) * self.priors.components, 1))
        standardized = self.standardize_draws(draws)
        for start in range(0, len(standardized.mu), batch_size):
            batch = standardized.select_draws(slice(start, start + batch_size))
            log_density, membership = score_draws(points, batch, with_membership)
            yield log_density - self.log_unit, membership

    def compute_log_density(self, draws: Draws, values: Floats) -> Floats:
        return np.concatenate([log_density for log_density, _ in self.iter_scores(draws, values)])
