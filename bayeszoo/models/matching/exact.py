"""The labeled exact posterior of every person's ranked list."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from bayeszoo.core.limits import check_memory_limit
from bayeszoo.core.validation import validate_choice
from bayeszoo.models.matching.group import GroupPair
from bayeszoo.models.moments import ExactMoments, Moments, compute_pmf_moments


class ExactMatchmaking(ExactMoments):
    """The result of `Matchmaking.exact`.

    A favourite is an index into the other group, so `pmf` is more informative than `mean`.

    Attributes
    ----------
    discrete : tuple of str
        The variables that have a `pmf`.
    """

    def __init__(self, groups: GroupPair, coords: Mapping[str, Any]) -> None:
        self._variables = {group.variable: group for group in groups}
        self._coords, self.discrete = coords, tuple(self._variables)

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood of both tables, as a float."""
        return sum(float(group.posterior.log_evidence.sum()) for group in self._variables.values())

    def pmf(self, name: str) -> xr.DataArray:
        """Compute the marginal posterior of each rank of each list.

        Parameters
        ----------
        name : {"favourite_x", "favourite_y"}
            The variable.

        Returns
        -------
        xarray.DataArray
            Probabilities by (person, rank, value), where value is a candidate's index.
        """
        group = self._variables[validate_choice("name", name, self.discrete)]
        value_count = 2 * group.posterior.follows.size * group.posterior.rank_count
        check_memory_limit(value_count, "The pmf", "Use rank_probabilities.")
        coords = {dim: self._coords[dim] for dim in group.dims}
        coords["value"] = np.arange(len(group.candidates))
        return xr.DataArray(group.posterior.compute_pmf(), coords, list(coords), name)

    @property
    def _subject(self) -> str:
        count = sum(len(group.names) for group in self._variables.values())
        return f"the favourites of {count:,} people"

    def _compute_moments(self) -> tuple[Moments, Mapping[str, Any]]:
        return {name: compute_pmf_moments(self.pmf(name)) for name in self._variables}, self._coords

    @cached_property
    def mode(self) -> xr.Dataset:
        """A Dataset of each person's most probable list. Ties go to the lowest indices."""
        groups = self._variables.values()
        modes = {group.variable: (group.dims, group.posterior.find_mode()) for group in groups}
        return xr.Dataset(modes, {dim: self._coords[dim] for group in groups for dim in group.dims})
