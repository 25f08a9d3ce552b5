"""The posterior moments of a few strengths, by quadrature."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_count
from bayeszoo.inference.strengths.quadrature import integrate_posterior
from bayeszoo.inference.strengths.terms import Terms
from bayeszoo.models.moments import ExactMoments, Moments
from bayeszoo.models.schema import Schema

_MAX_TOTAL_POWER = 1e7  # above this, rounding in the log density prevents convergence


class ExactStrengths(ExactMoments):
    """Posterior moments by quadrature, as returned by `Hyperdirichlet.exact`.

    Attributes
    ----------
    mean, sd : xarray.Dataset
        The posterior mean and standard deviation of each variable.
    log_evidence : float
        The log marginal likelihood.
    discrete : tuple
        The discrete variables, of which there are none.
    """

    discrete = ()

    def __init__(self, terms: Terms, alpha: Floats, schema: Schema) -> None:
        if (size := len(alpha) + len(terms.factors)) > 4:
            raise InputError(f"exact() takes four players and factors at most, got {size}.")
        _, power, column_power, _ = terms.merged
        weight = np.abs(column_power).sum() + np.abs(power).sum() + alpha.sum()
        if weight > _MAX_TOTAL_POWER:
            raise InputError(
                f"exact() needs absolute powers and concentrations that sum to at most "
                f"{_MAX_TOTAL_POWER:.0e}, got {weight:.1e}. Use fit() or mle()."
            )
        if (result := integrate_posterior(terms, alpha)) is None:
            raise InputError("The quadrature did not converge on heavy posterior tails. Use fit().")
        self.log_evidence, self._schema = result[0], schema
        self._mean, self._variance = map(terms.split_parameters, result[1:])

    @property
    def _subject(self) -> str:
        return f"the strengths of {format_count(len(self._mean['strength']), 'player')}"

    def _compute_moments(self) -> tuple[Moments, Mapping[str, Any]]:
        dims, coords = self._schema.dims, self._schema.coords
        return {name: (dims[name], self._mean[name], self._variance[name]) for name in dims}, coords

    @property
    def mode(self) -> NoReturn:
        """Not available: raises InputError. See `Hyperdirichlet.mle`."""
        raise InputError("mode is not available. mle() gives the mode under the flat prior.")

    def pmf(self, name: str) -> NoReturn:
        """Raise InputError, since every variable is continuous.

        Parameters
        ----------
        name : str
            A variable's name.
        """
        raise InputError("pmf needs a discrete variable, and this model has none.")
