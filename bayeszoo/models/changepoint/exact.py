"""The exact change-point posterior, with labels."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from bayeszoo.core.formatting import format_count
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.validation import validate_choice
from bayeszoo.inference.changepoint.exact import ExactSegmentation
from bayeszoo.inference.changepoint.mode import find_mode
from bayeszoo.models.changepoint.layout import Layout
from bayeszoo.models.moments import ExactMoments, Moments, compute_pmf_moments


class ExactChangepoint(ExactMoments):
    """The exact posterior of a `Changepoint`. Each quantity is computed on first access.

    Attributes
    ----------
    mean, sd : xarray.Dataset
        The moments of each variable of the posterior.
    discrete : tuple of str
        The variable that `pmf` accepts: "changes" if their number is unknown, else "location".
    log_evidence : float
        The log marginal likelihood.
    change_probability : pandas.Series
        The probability that a new segment starts at each point.
    mode : xarray.Dataset
        The most probable `changes`, and the joint mode of `location`, with `location_label`.
    mode_probability : float
        The posterior probability of exactly the locations in `mode`.
    """

    def __init__(self, layout: Layout, solution: ExactSegmentation) -> None:
        self._layout, self._solution = layout, solution
        self._changes = layout.posterior.prior.changes
        self._discrete = "changes" if self._changes is None else "location"
        self.discrete = (self._discrete,)

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood of the observed values, excluding outliers."""
        return self._solution.log_evidence

    @property
    def change_probability(self) -> FloatSeries:
        """The probability that a new segment starts at each point."""
        probability = np.minimum(self._solution.start_probability.sum(axis=0), 1.0)
        probability[0] = 0.0
        return self._layout.label_positions(probability, "change_probability")

    def pmf(self, name: str) -> xr.DataArray:
        """Compute the marginal probability mass function of the discrete variable.

        Parameters
        ----------
        name : str
            The entry of `discrete`.

        Returns
        -------
        xarray.DataArray
            Probabilities along the dimension "value"; for "location", one row per change.
        """
        validate_choice("name", name, self.discrete)
        if self._changes is None:
            pmf, coords = self._solution.count_probability, {}
        else:
            pmf, coords = self._solution.start_probability[1:], {"change": np.arange(self._changes)}
        coords["value"] = np.arange(pmf.shape[-1])
        return xr.DataArray(pmf, coords, list(coords), name=name)

    @property
    def _subject(self) -> str:
        changes = "the changes" if self._changes is None else format_count(self._changes, "change")
        return f"{changes} in {format_count(len(self._layout.labels), 'point')}"

    def _compute_moments(self) -> tuple[Moments, Mapping[str, Any]]:
        model, schema = self._layout.posterior.model, self._layout.schema
        names, positions = model.variables, None
        if self._changes is None:
            names = model.level_variable, *model.shared_variables
            positions = self._layout.level_positions
        moments = {}
        if self._discrete in schema.dims:
            moments[self._discrete] = compute_pmf_moments(self.pmf(self._discrete))
        for name, mixture in self._solution.compute_moments(names, positions).items():
            variable = name if name in schema.dims else "level"
            index = slice(None) if schema.dims[variable] else 0
            moments[variable] = schema.dims[variable], mixture.mean[index], mixture.sd[index] ** 2
        return moments, schema.coords

    @cached_property
    def mode(self) -> xr.Dataset:
        """The most probable number of changes, and the joint mode of that many locations."""
        changes = self._changes
        if changes is None:
            changes = int(self._solution.count_probability.argmax())
        posterior = self._layout.posterior
        # Any valid locations can start the search, but a shared sigma needs probable ones.
        packed = np.cumsum(posterior.prior.get_min_sizes(changes))[None, :-1]
        draws = self._solution.draw_segmentations(500, np.random.default_rng(0))
        initial = np.vstack([packed, draws.select_locations(changes)])
        return self._layout.label_locations(find_mode(posterior, initial, exhaustive=True))

    @property
    def mode_probability(self) -> float:
        """The posterior probability of exactly the locations in `mode`."""
        return self._solution.compute_probability(self.mode["location"].to_numpy())
