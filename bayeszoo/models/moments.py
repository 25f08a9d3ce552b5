"""The base class of exact posteriors."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import xarray as xr

type Moments = Mapping[str, tuple[tuple[str, ...], Any, Any]]  # dimensions, mean and variance


class ExactMoments(ABC):
    """An exact posterior whose means and sds are computed on first use."""

    @abstractmethod
    def _compute_moments(self) -> tuple[Moments, Mapping[str, Any]]:
        """Return the moments by variable, and their dimensions' coordinates."""

    def __repr__(self) -> str:
        """Compute nothing: the moments can take far longer than the posterior did."""
        members = [name for name in dir(self) if not name.startswith("_")]
        return f"The exact posterior of {self._subject}.\n  Attributes: {', '.join(members)}."

    @property
    @abstractmethod
    def _subject(self) -> str: ...

    @property
    def mean(self) -> xr.Dataset:
        """Each variable's posterior mean, as an xarray.Dataset."""
        return self._labeled_moments[0]

    @property
    def sd(self) -> xr.Dataset:
        """Each variable's posterior standard deviation, as an xarray.Dataset."""
        return self._labeled_moments[1]

    @cached_property
    def _labeled_moments(self) -> tuple[xr.Dataset, xr.Dataset]:
        moments, coords = self._compute_moments()
        used = {dim: coords[dim] for dims, _, _ in moments.values() for dim in dims}
        mean = xr.Dataset({name: (dims, m) for name, (dims, m, _) in moments.items()}, used)
        return mean, xr.Dataset({n: (dims, v**0.5) for n, (dims, _, v) in moments.items()}, used)


def compute_pmf_moments(pmf: xr.DataArray) -> tuple[tuple[str, ...], Any, Any]:
    values, mass = pmf["value"].to_numpy(), pmf.to_numpy()
    mean = mass @ values
    return (
        tuple(map(str, pmf.dims[:-1])),
        mean,
        (mass * (values - mean[..., None]) ** 2).sum(axis=-1),
    )
