"""The exact posterior of a mixture, in quantities that do not depend on the labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_count
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.core.validation import create_argument_error, validate_choice
from bayeszoo.inference.mixture.exact import ExactPartitions
from bayeszoo.models.mixture.priors import MAX_PRIOR_DISTANCE
from bayeszoo.models.mixture.problem import Problem
from bayeszoo.models.mixture.summaries import build_invariant_schema, evaluate_density
from bayeszoo.models.moments import ExactMoments, Moments


class ExactMixture(ExactMoments):
    """The exact posterior of a mixture, as `GaussianMixture.exact` returns it.

    Attributes
    ----------
    mean, sd : xarray.Dataset
        The moments of `sorted_weights` and, at up to 12 points, of `together` (whether two share a
        component), `own_mu` (the mean of a point's component) and the mixture's `density`.
    mode : xarray.Dataset
        The most probable partition.
    log_evidence : float
        The log marginal likelihood.
    co_clustering : pandas.DataFrame
        The probability that two points share a component.
    """

    discrete = ("together",)

    def __init__(self, problem: Problem, partitions: ExactPartitions) -> None:
        self._problem, self._partitions = problem, partitions

    @property
    def log_evidence(self) -> float:
        """float: The log marginal likelihood. It is undefined under the flat prior."""
        if self._problem.priors.is_flat:
            raise InputError(
                "mean_prior='flat' is improper, so it has no evidence. Pass (mean, sd)."
            )
        return self._partitions.log_evidence - len(self._problem.values) * self._problem.log_unit

    @property
    def co_clustering(self) -> pd.DataFrame:
        """pandas.DataFrame: The probability that two complete rows share a component."""
        rows = self._problem.x.index[self._problem.has_values]
        check_memory_limit(4 * len(rows) ** 2, "co_clustering", "With one component, it is all 1.")
        probability = self._partitions.compute_co_clustering(np.arange(len(rows)))
        return pd.DataFrame(probability, rows, rows)

    def predictive_density(self, x: Any) -> FloatSeries:
        """Compute the posterior predictive density.

        Parameters
        ----------
        x : array_like or pandas.DataFrame
            New points, with the data's columns.

        Returns
        -------
        pandas.Series
            The density at each point, or NaN for a missing row.
        """
        return evaluate_density(self._problem, x, self._compute_density)

    def _compute_density(self, x: Floats) -> Floats:
        priors = self._problem.priors
        if priors.nu and (np.abs(x - priors.mean) > MAX_PRIOR_DISTANCE * priors.sd).any():
            requirement = f"within {MAX_PRIOR_DISTANCE:g} prior sds of the prior mean"
            raise create_argument_error("x", requirement, x, "Check its units.")
        return self._compute_density_moment(x, 1)

    def _compute_density_moment(self, x: Floats, power: int, log_shift: float = 0) -> Floats:
        points = self._problem.standardize(x)
        moments = np.array([self._partitions.compute_density_moment(p, power) for p in points])
        return moments * np.exp(power * (log_shift - self._problem.log_unit))

    def pmf(self, name: str) -> xr.DataArray:
        """Return the probability mass function of a discrete, label-invariant quantity.

        Parameters
        ----------
        name : {"together"}
            The quantity.

        Returns
        -------
        xarray.DataArray
            The probabilities, by `pair` and `value`.
        """
        validate_choice("name", name, self.discrete)
        probes = self._problem.probe_indices
        together = self._partitions.compute_co_clustering(probes)[np.triu_indices(len(probes), 1)]
        coords = {"pair": build_invariant_schema(self._problem).coords["pair"], "value": [0, 1]}
        return xr.DataArray(np.column_stack([1 - together, together]), coords, list(coords), name)

    @property
    def _subject(self) -> str:
        size, component_count = len(self._problem.values), self._problem.priors.components
        return f"{format_count(size, 'point')} in {format_count(component_count, 'component')}"

    def _compute_moments(self) -> tuple[Moments, Mapping[str, Any]]:
        problem, priors, probes = self._problem, self._problem.priors, self._problem.probe_indices
        together = self.pmf("together").to_numpy()[:, 1]
        mu_mean, mu_variance = self._partitions.compute_assigned_mu_moments(probes)
        density, mean_square = (
            self._compute_density_moment(problem.values[probes], power, problem.log_density_shift)
            for power in (1, 2)
        )
        moments = {
            "sorted_weights": self._partitions.compute_sorted_weight_moments(),
            "density": (density, np.maximum(mean_square - density**2, 0)),
            "together": (together, together * (1 - together)),
            "own_mu": (priors.mean + priors.unit * mu_mean, priors.unit**2 * mu_variance),
        }
        schema = build_invariant_schema(problem)
        return {name: (schema.dims[name], *pair) for name, pair in moments.items()}, schema.coords

    @property
    def mode(self) -> xr.Dataset:
        """xarray.Dataset: The most probable partition `z`, numbered in order of appearance."""
        z, dim = self._partitions.z[self._partitions.probability.argmax()], self._problem.row_dim
        return xr.Dataset({"z": (dim, z)}, {dim: self._problem.coords[dim]})
