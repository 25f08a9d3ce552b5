"""Probabilistic principal component analysis."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_count, format_mean_and_interval
from bayeszoo.core.labels import to_coordinate
from bayeszoo.core.lazy_types import Figure, PyMCModel
from bayeszoo.core.limits import check_pointwise_memory
from bayeszoo.core.validation import create_argument_error, validate_variance_prior
from bayeszoo.inference.decomposition import likelihood
from bayeszoo.models.base import Groups, Model, Sampler, create_prior_error
from bayeszoo.models.decomposition.data_matrix import DataMatrix
from bayeszoo.models.decomposition.maximum_likelihood import PPCAEstimate
from bayeszoo.models.decomposition.simulation import simulate_points
from bayeszoo.models.draws import build_derived_dataset, build_draws_dataset, pool_chains
from bayeszoo.models.measurements import (
    restore_table,
    serialize_table,
)
from bayeszoo.models.schema import Schema
from bayeszoo.reporting.report import Picture, Table

if TYPE_CHECKING:
    from bayeszoo.inference.decomposition.kernel import PPCAKernel

_DIMS = {"mu": ("feature",), "loadings": ("feature", "component"), "noise_variance": ()}
_MAX_SAMPLED_COMPONENTS = 100
_DEFAULT_NU = 2.0  # the largest for which the prior predictive variance is infinite


class PPCA(Model):
    """Probabilistic PCA (Tipping and Bishop, 1999).

    ::

        mu ~ flat
        noise_variance ~ ScaledInvChi2(nu, s0^2)
        loadings[j] ~ Normal(0, Psi) for each feature j, with one inverse-Wishart Psi
        x[i] ~ Normal(mu, loadings loadings' + noise_variance I)

    The loadings are identified only up to rotation. Draws use the rotation in which column j is
    orthogonal to the principal axes before axis j, and has a positive projection on axis j.

    Parameters
    ----------
    x : array_like or DataFrame
        One row per point. A row may be entirely missing, but not partly.
    components : int
        The number of latent variables.
    variance_prior : (float, float), optional
        The nu and s0^2 of the scaled inverse chi-square prior on the noise variance. The
        defaults are 2 and the maximum-likelihood noise variance.
    loading_prior : (float, float), optional
        The degrees of freedom nu and squared scale s^2 of each loading's Student t prior.
        The defaults are 2 and the maximum-likelihood noise variance divided by the number
        of features.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> x, _ = bz.PPCA.simulate(50, loadings=[[3], [2], [1]], noise_variance=0.1, random_seed=1)
    >>> model = bz.PPCA(x, 1)
    >>> round(model.mle().noise_variance, 1)
    0.1
    >>> model.fit(random_seed=1).posterior["loadings"].shape
    (4, 1000, 3, 1)
    """

    title = "Probabilistic PCA"
    simulate = staticmethod(simulate_points)
    _memory_hint = "Reduce draws, or use mle()."

    def __init__(
        self,
        x: Any,
        components: int,
        *,
        variance_prior: tuple[float, float] | None = None,
        loading_prior: tuple[float, float] | None = None,
    ) -> None:
        self._matrix = DataMatrix(x, components, copy=True)
        self.x, self.components = self._matrix.frame, len(self._matrix.components)
        self._mle = PPCAEstimate(self._matrix)
        self._can_simulate = variance_prior is not None and loading_prior is not None
        noise = self._mle.noise_variance
        self._noise_prior, self._loading_prior = (
            (_DEFAULT_NU, noise),
            (_DEFAULT_NU, noise / self.x.shape[1]),
        )
        if variance_prior is not None:
            self._noise_prior = validate_variance_prior("variance_prior", variance_prior)
        if loading_prior is not None:
            self._loading_prior = validate_variance_prior("loading_prior", loading_prior, "s^2")

    @property
    def priors(self) -> dict[str, Any]:
        return {"variance_prior": self._noise_prior, "loading_prior": self._loading_prior}

    def __repr__(self) -> str:
        nu, squared_scale = self._loading_prior
        return (
            f"PPCA: {self._matrix}, {format_count(self.components, 'component')}\n"
            "  x ~ Normal(mu, loadings loadings' + noise_variance I)\n"
            "  mu ~ flat\n"
            f"  loadings ~ matrix t, each StudentT({nu:g}, 0, {squared_scale**0.5:.4g})\n"
            "  noise_variance ~ ScaledInvChi2({:g}, {:.4g})".format(*self._noise_prior)
        )

    def mle(self) -> PPCAEstimate:
        """Return the maximum-likelihood estimate, which has a closed form.

        Returns
        -------
        PPCAEstimate
            Its `mean`, `loadings`, `noise_variance`, `loglik` and `scores`.
        """
        return self._mle

    def exact(self) -> NoReturn:
        """Raise InputError, since this posterior has no closed form."""
        raise InputError("The posterior of PPCA has no closed form. Use fit() or mle().")

    def to_pymc(self) -> PyMCModel:
        from bayeszoo.models.decomposition.pymc_model import build_model

        return build_model(self._kernel, self._observed)

    def scores(self, idata: xr.DataTree, x: Any = None) -> Any:
        """Compute the posterior means of the latent variables.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.
        x : array_like or DataFrame, optional
            New points. The default is the model's data.

        Returns
        -------
        ndarray or DataFrame
            The scores by (point, component).
        """
        forward_map = likelihood.compute_mean_forward_map(*self._read_draws(idata)[1:])
        if x is None:
            return self._matrix.label_scores(self._matrix.centered @ forward_map)
        return self._matrix.encode_new_rows(x, lambda centered: centered @ forward_map)

    def _comparable(self, posterior: xr.Dataset) -> xr.Dataset:
        """Rotate the loadings to this model's convention."""
        if "loadings" not in posterior:
            return posterior
        loadings = posterior["loadings"].transpose("chain", "draw", *_DIMS["loadings"])
        if loadings[0, 0].isnull().any():
            raise InputError("loadings must have every entry, since their rotation is arbitrary.")
        rotated = self._kernel.rotate_loadings(loadings.to_numpy())
        return posterior.assign(loadings=loadings.copy(data=rotated))

    def describe(self, idata: xr.DataTree) -> str:
        _, loadings, noise = self._read_draws(idata)
        signal = np.einsum("sjk,sjk->s", loadings, loadings)
        percentage = format_mean_and_interval(100 * signal / (signal + self.x.shape[1] * noise))
        return (
            f"The percentage of the variance in {format_count(self.components, 'component')} is "
            f"{percentage}, and the noise variance is {format_mean_and_interval(noise)}."
        )

    def plot(self, idata: xr.DataTree, labels: Any = None) -> Figure:
        """Plot the posterior mean scores of the first four components.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.
        labels : array_like or Series, optional
            One label per point, which sets its colour.

        Returns
        -------
        matplotlib.figure.Figure
            A scatter plot per pair of components, or a histogram of a single one.
        """
        from bayeszoo.models.decomposition.plotting import plot_scores

        scores = np.asarray(self.scores(idata))[self._matrix.is_observed]
        return plot_scores(scores, self._matrix.align_labels(labels))

    def pictures(self, idata: xr.DataTree) -> dict[str, Picture]:
        return {
            "picture": Picture("The latent variables' posterior means.", lambda: self.plot(idata)),
            "scree": Picture("The variance along each principal axis.", self._mle.plot_scree),
        }

    def tables(self, idata: xr.DataTree) -> dict[str, Table]:
        scores = pd.DataFrame(np.asarray(self.scores(idata)), self.x.index)
        return {"scores": Table("The latent variables' posterior means.", scores)}

    @cached_property
    def _kernel(self) -> PPCAKernel:
        from bayeszoo.inference.decomposition.kernel import PPCAKernel  # mle() needs no Numba

        if self.components > _MAX_SAMPLED_COMPONENTS:
            limit = f"at most {_MAX_SAMPLED_COMPONENTS} for sampling"
            raise create_argument_error("components", limit, self.components, "Use mle().")
        matrix, priors = self._matrix, self._noise_prior + self._loading_prior
        return PPCAKernel(matrix.values, matrix.mean, self.components, *priors)

    @cached_property
    def _schema(self) -> Schema:
        features = to_coordinate("feature", self.x.columns)
        return Schema(_DIMS, {"feature": features, "component": np.arange(self.components)})

    def _samplers(self) -> dict[str, Sampler]:
        gibbs = self._create_mcmc_sampler(lambda: self._kernel)
        return {"gibbs": gibbs, "pymc": self._sample_with_pymc}

    def _get_monitored(self, posterior: xr.Dataset) -> xr.Dataset:
        """Monitor the variance along each leading axis, which mixes most slowly."""
        axes = self._mle._axes.directions
        axis_variances = np.square(axes.T @ pool_chains(posterior["loadings"])).sum(axis=2)
        variables = {"variance_along_axis": (("component",), axis_variances)}
        squares = build_draws_dataset(variables, posterior.sizes["chain"], self._schema.coords)
        return squares.assign(noise_variance=posterior["noise_variance"].variable)

    def _from_prior(self, rng: np.random.Generator) -> tuple[Self, Groups]:
        """Simulate with mu = 0, since under its flat prior the posterior is shift-equivariant."""
        if not self._can_simulate:
            raise create_prior_error("variance_prior and loading_prior")
        size, features = self._matrix.values.shape
        x, truth = self.simulate(size, features, self.components, random_seed=rng, **self.priors)
        model = type(self)(pd.DataFrame(x, columns=self.x.columns), self.components, **self.priors)
        return model, model._label_draws({name: np.array([truth[name]]) for name in _DIMS}, 1)

    def _read_draws(self, idata: xr.DataTree) -> list[Floats]:
        """Return the draws of mu, loadings and noise_variance."""
        posterior = self._get_posterior(idata)
        return [pool_chains(posterior[name]) for name in _DIMS]

    def _data_groups(self) -> Groups:
        return serialize_table(self.x)

    def _settings(self) -> dict[str, Any]:
        return {"components": self.components, **self.priors}

    @classmethod
    def _restore(cls, idata: xr.DataTree, settings: dict[str, Any]) -> Self:
        return cls(restore_table(idata), **settings)

    def _replicate(self, idata: xr.DataTree, rng: np.random.Generator) -> xr.Dataset:
        observed, (mu, loadings, noise) = self._observed, self._read_draws(idata)
        check_pointwise_memory(2 * len(mu) * observed.size)
        draws = zip(mu, loadings, noise, strict=True)
        values = np.array([likelihood.draw_points(len(observed), *draw, rng) for draw in draws])
        dims = "observation", "feature"
        return build_derived_dataset(idata, "x", dims, values, observed.coords.variables)

    def _pointwise_log_likelihood(self, idata: xr.DataTree) -> xr.Dataset:
        matrix, (mu, loadings, noise) = self._matrix, self._read_draws(idata)
        check_pointwise_memory(len(mu) * len(matrix.values))
        values = likelihood.compute_log_likelihood(
            matrix.centered, mu - matrix.mean, loadings, noise
        )
        coords = self._observed.coords.variables
        return build_derived_dataset(idata, "x", ("observation",), values, coords)

    @property
    def _observed(self) -> xr.DataArray:
        return self._data_groups()["observed_data"]["x"]
