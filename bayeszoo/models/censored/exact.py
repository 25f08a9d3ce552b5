"""The exact posterior of a censored table, with labels."""

from typing import Any

import numpy as np
import xarray as xr

from bayeszoo.core.formatting import format_count
from bayeszoo.core.validation import create_argument_error
from bayeszoo.inference.censored.exact import DirichletMixture
from bayeszoo.models.censored.table import CensoredTable
from bayeszoo.models.moments import ExactMoments, Moments

_MAX_DENSE_VALUE = 10_000


class ExactCensored(ExactMoments):
    """The exact posterior of a censored table: a mixture over its completions.

    Attributes
    ----------
    discrete : tuple of str
        The variables that have a `pmf`: "hidden", if any cell is hidden.
    """

    def __init__(self, table: CensoredTable, mixture: DirichletMixture) -> None:
        self._table, self._mixture = table, mixture
        self.discrete = ("hidden",) if table.hidden.any() else ()

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood of the table, as a float."""
        return self._mixture.log_evidence + float(self._table.log_coefficients.sum())

    def pmf(self, name: str) -> xr.DataArray:
        """Compute each hidden cell's marginal distribution.

        Parameters
        ----------
        name : str
            Must be "hidden".

        Returns
        -------
        xarray.DataArray
            Probabilities by (cell, value). `value` runs from 0 to the largest count, or over the
            feasible counts alone if any exceeds 10,000.
        """
        if str(name) not in self.discrete:
            raise create_argument_error("name", f"a discrete variable in {self.discrete}", name)
        hidden, probability = self._mixture.hidden, self._mixture.probability
        maximum = hidden.max()
        values = np.arange(maximum + 1) if maximum <= _MAX_DENSE_VALUE else np.unique(hidden)
        pmf = [np.bincount(values.searchsorted(x), probability, len(values)) for x in hidden.T]
        coords = {"cell": self._table.coords["cell"], "value": values}
        return xr.DataArray(np.array(pmf), coords, list(coords), name)

    @property
    def _subject(self) -> str:
        return f"p and {format_count(int(self._table.hidden.sum()), 'hidden cell')}"

    def _compute_moments(self) -> tuple[Moments, dict[str, Any]]:
        moments = {"p": (("category",), *self._mixture.compute_p_moments())}
        if self.discrete:
            moments["hidden"] = (("cell",), *self._mixture.compute_hidden_moments())
        return moments, self._table.coords

    @property
    def mode(self) -> xr.Dataset:
        """The most probable completion of the table, as `hidden` in an xarray.Dataset."""
        hidden = self._mixture.hidden[self._mixture.probability.argmax()]
        return xr.Dataset({"hidden": ("cell", hidden)}, {"cell": self._table.coords["cell"]})
