"""The interfaces that the diagnostics require of a model."""

from typing import Any, ClassVar, Protocol

import xarray as xr


class ExactPosterior(Protocol):
    """The result of `Model.exact`."""

    @property
    def mean(self) -> xr.Dataset:
        """The posterior mean of each variable."""

    @property
    def sd(self) -> xr.Dataset:
        """The posterior standard deviation of each variable."""

    @property
    def mode(self) -> xr.Dataset:
        """The posterior mode of each variable."""

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood."""

    @property
    def discrete(self) -> tuple[str, ...]:
        """The names of the variables that have a `pmf`."""

    def pmf(self, name: str) -> xr.DataArray:
        """Return the posterior probabilities of a discrete variable.

        Parameters
        ----------
        name : str
            One of `discrete`.

        Returns
        -------
        xarray.DataArray
            The probabilities, along a last dimension `value`.
        """


class Fittable(Protocol):
    """The members of `Model` from which `model_reference` builds a `Reference`."""

    latent: ClassVar[tuple[str, ...]]

    @property
    def methods(self) -> tuple[str, ...]: ...

    @property
    def _has_verified_samplers(self) -> bool: ...

    def fit(self, /, method: str, draws: int, **settings: Any) -> xr.DataTree: ...

    def comparable(self, posterior: xr.Dataset) -> xr.Dataset: ...

    def to_pymc(self) -> Any: ...

    def _settings(self) -> dict[str, Any]: ...

    def _data_groups(self) -> dict[str, xr.Dataset]: ...
