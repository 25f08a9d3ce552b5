"""The variance of a normal distribution whose mean is known."""

import math
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Floats, Seed
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import ensure_unique_labels, format_count, format_number
from bayeszoo.core.labels import from_coordinate, to_coordinate
from bayeszoo.core.lazy_types import Figure, FloatSeries, PyMCModel
from bayeszoo.core.limits import MAX_PARAMETER_MAGNITUDE, check_memory_limit, check_pointwise_memory
from bayeszoo.core.random import create_rng
from bayeszoo.core.validation import (
    validate_finite,
    validate_integer,
    validate_positive,
    validate_variance,
)
from bayeszoo.inference.conjugate.inverse_chi_square import InverseChiSquare
from bayeszoo.models.base import Groups, Model, Sampler, Simulation, create_prior_error
from bayeszoo.models.draws import build_derived_dataset, pool_chains
from bayeszoo.models.schema import Schema
from bayeszoo.models.variance import validation
from bayeszoo.models.variance.exact import ExactVariance, validate_variances
from bayeszoo.models.variance.validation import VariancePrior


def _compute_logp(square: float | Floats, variance: Floats) -> Floats:
    """Return the normal log density of a residual whose square is `square`."""
    return -0.5 * (np.log(2 * np.pi * variance) + square / variance)


class NormalVariance(Model):
    """Independent normal values with a known mean and an unknown variance.

    ::

        variance ~ ScaledInvChi2(nu, s0^2), or by default its improper limit, 1 / variance
        d[i] ~ Normal(mean, sqrt(variance))

    Parameters
    ----------
    d : array_like or Series
        The observed values. NaN marks a missing value.
    mean : float, default 0
        The known mean.
    variance_prior : (float, float), optional
        The nu and s0^2 of the scaled inverse chi-square prior; by default it is 1 / variance.
        It is equivalent to nu values with mean square s0^2.

    Attributes
    ----------
    d : pandas.Series or None
        The values, or None after `from_summary`.
    n : int
        The number of non-missing values.
    mean_square : float
        The mean of their squared deviations from `mean`.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> bz.NormalVariance([1, -1, 2, -2], variance_prior=(4, 1)).exact()
    ScaledInvChi2(8, 1.75)
    """

    title = "The variance of a normal"
    d: FloatSeries | None = None
    _schema = Schema({"variance": ()})

    def __init__(self, d: Any, mean: float = 0, *, variance_prior: VariancePrior = None) -> None:
        self.d, self.mean = validation.validate_values(d), validate_finite("mean", mean)
        residuals = self.d.dropna().to_numpy() - self.mean
        magnitude, limit = float(np.abs(residuals).max()), MAX_PARAMETER_MAGNITUDE
        if magnitude and not 1 / limit <= magnitude <= limit:
            accepted = f"0, or between {1 / limit:g} and {limit:g}"
            raise InputError(f"max |d - mean| must be {accepted}, got {magnitude:g}. Rescale d.")
        self._set_statistics(len(residuals), float(np.mean(residuals**2)), variance_prior)

    @classmethod
    def from_summary(
        cls, n: int, mean_square: float, *, variance_prior: VariancePrior = None
    ) -> Self:
        """Create the model from its sufficient statistics.

        Parameters
        ----------
        n : int
            The number of values.
        mean_square : float
            The mean of the values' squared deviations from the known mean.
        variance_prior : (float, float), optional
            The nu and s0^2 of the scaled inverse chi-square prior; by default it is 1 / variance.
            It is equivalent to nu values with mean square s0^2.

        Returns
        -------
        NormalVariance
            A model with the same posterior, but without `predict` and `log_likelihood`.

        Examples
        --------
        >>> import bayeszoo as bz
        >>> bz.NormalVariance.from_summary(n=672, mean_square=191.8).mle()
        191.8
        """
        if square := validation.validate_nonnegative("mean_square", mean_square):
            validate_variance("mean_square", square)
        count = int(n) if isinstance(n, float) and n.is_integer() else n  # accepts 1e9
        model = cls.__new__(cls)
        model._set_statistics(validate_integer("n", count, 1), square, variance_prior)
        return model

    def _set_statistics(self, n: int, mean_square: float, variance_prior: VariancePrior) -> None:
        self.n, self.mean_square, self._prior = (
            n,
            mean_square,
            validation.validate_prior(variance_prior),
        )
        if self._prior is None and not mean_square:
            raise InputError(
                "The mean square is 0, so under the improper prior the posterior is improper. "
                "Give variance_prior=(nu, s0^2)."
            )
        self._posterior = (self._prior or InverseChiSquare(0, 0)).compute_posterior(n, mean_square)

    @property
    def priors(self) -> dict[str, Any]:
        """The `variance_prior` in force, as a dict of the constructor's arguments."""
        return {"variance_prior": self._prior and (self._prior.nu, self._prior.scale)}

    def __repr__(self) -> str:
        missing_count = 0 if self.d is None else len(self.d) - self.n
        missing = f", {missing_count:,} missing" if missing_count else ""
        prior = self._prior and f"ScaledInvChi2({self._prior.nu:g}, {self._prior.scale:g})"
        return (
            f"NormalVariance: {format_count(self.n, 'value')}{missing}, mean square "
            f"{self.mean_square:.7g}\n"
            f"  d ~ Normal({'mean' if self.d is None else f'{self.mean:g}'}, sqrt(variance))\n"
            f"  variance ~ {prior or '1 / variance (improper)'}"
        )

    def mle(self) -> float:
        """Compute the maximum-likelihood estimate of the variance.

        Returns
        -------
        float
            The mean square.
        """
        if not self.mean_square:
            raise InputError("The mean square is 0, so the likelihood has no maximum.")
        return self.mean_square

    def log_likelihood_curve(self, variance: Any) -> Floats:
        """Evaluate the log likelihood of all the values.

        Parameters
        ----------
        variance : float or array_like
            Positive values of the variance.

        Returns
        -------
        numpy.ndarray
            The log likelihood, with the shape of `variance`.
        """
        return self.n * _compute_logp(self.mean_square, validate_variances(variance))

    def exact(self) -> ExactVariance:
        """Compute the exact posterior.

        Returns
        -------
        ExactVariance
            A scaled inverse chi-square distribution.
        """
        prior, statistics = self._prior, (self.n, self.mean_square)
        log_evidence = prior.compute_log_marginal_likelihood(*statistics) if prior else None
        return ExactVariance(self._posterior, log_evidence)

    def to_pymc(self) -> PyMCModel:
        """Declare the model in PyMC.

        Returns
        -------
        pymc.Model
            A new model, which `pm.sample()` samples without further arguments.
        """
        from bayeszoo.models.variance.pymc_model import build_pymc_model, build_summary_model

        start = self._posterior.scale
        if self.d is None:
            return build_summary_model(self._prior, start, self.n, self.mean_square)
        return build_pymc_model(self._prior, start, self._label_observations(), self.mean)

    def estimate(self, idata: xr.DataTree) -> xr.Dataset:
        """Compute the point estimate.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        xarray.Dataset
            The exact posterior mean of `variance`.
        """
        self._get_posterior(idata)
        return self.exact().mean

    def describe(self, idata: xr.DataTree | None = None) -> str:
        """Describe the posterior.

        Parameters
        ----------
        idata : xarray.DataTree, optional
            A fit of this model. It is validated, but the result is exact.

        Returns
        -------
        str
            Its mean, sd, median and 95% credible interval, and the maximum-likelihood estimate.
        """
        self._validate_optional_fit(idata)
        posterior, exact = self._posterior, self.exact()
        low, high = exact.interval()
        format_variance = partial(format_number, scale=min(high - low, low) / 100)
        statistics = {"mean": posterior.mean, "sd": posterior.sd, "median": exact.median}
        summary = ", ".join(
            f"{name} {format_variance(value)}" if math.isfinite(value) else f"no {name}"
            for name, value in statistics.items()
        )
        interval = f"95% interval {format_variance(low)} to {format_variance(high)}"
        text = f"The variance is {exact}, with {summary} and {interval}."
        if self.mean_square:
            text += f" Its maximum-likelihood estimate is {format_variance(self.mean_square)}."
        return text

    def plot(
        self,
        idata: xr.DataTree | None = None,
        span: tuple[float, float] | None = None,
        prior_height: float | None = None,
    ) -> Figure:
        """The data, the log likelihood, and the prior, likelihood and posterior densities.

        Parameters
        ----------
        idata : xarray.DataTree, optional
            A fit of this model. It is validated, but the result is exact.
        span : (float, float), optional
            The limits of the variance axis.
        prior_height : float, optional
            The improper prior is drawn as `prior_height` / variance.

        Returns
        -------
        matplotlib.figure.Figure
            Three panels, or two after `from_summary`.
        """
        from bayeszoo.models.variance.plotting import plot_fit

        self._validate_optional_fit(idata)
        likelihood = None  # as a density in the variance, if it is integrable
        if self.n > 2 and self.mean_square:
            likelihood = InverseChiSquare(self.n - 2, self.n / (self.n - 2) * self.mean_square)
        densities = self._prior, likelihood, self._posterior
        return plot_fit(self.d, self.log_likelihood_curve, *densities, span, prior_height)

    @classmethod
    def simulate(
        cls,
        size: int,
        variance: float | None = None,
        mean: float = 0,
        *,
        variance_prior: VariancePrior = None,
        random_seed: Seed = None,
    ) -> Simulation:
        """Simulate normal values.

        Parameters
        ----------
        size : int
            The number of values.
        variance : float, optional
            The true variance. By default it is drawn from `variance_prior`.
        mean : float, default 0
            The known mean.
        variance_prior : (float, float), optional
            The nu and s0^2 of a proper prior.
        random_seed : int, SeedSequence or Generator, optional
            Makes the draws reproducible.

        Returns
        -------
        Simulation
            The values as `data`, and "variance" in `truth`.
        """
        check_memory_limit(validate_integer("size", size, 1), "The values", "Reduce size.")
        rng = create_rng(random_seed)
        prior = validation.validate_prior(variance_prior)
        if variance is None:
            if prior is None:
                raise InputError("simulate needs variance or a proper variance_prior, got neither.")
            variance = float(prior.draw_variances(1, rng)[0])
        sd = math.sqrt(validate_positive("variance", variance))
        values = rng.normal(validate_finite("mean", mean), sd, size)
        return Simulation(values, {"variance": variance})

    def _samplers(self) -> dict[str, Sampler]:
        exact = self._create_sampler(
            lambda run, _: {"variance": self._posterior.draw_variances(run.total_draws, run.rng)}
        )
        return {"exact": exact, "pymc": self._sample_with_pymc}

    def _from_prior(self, rng: np.random.Generator) -> tuple[Self, Groups]:
        if self._prior is None:
            raise create_prior_error("variance_prior=(nu, s0^2)")
        variance = self._prior.draw_variances(1, rng)
        if self.d is None:
            mean_square = variance[0] * rng.chisquare(self.n) / self.n
            model = self.from_summary(self.n, mean_square, **self.priors)
        else:
            d = self.d * 0 + rng.normal(self.mean, variance[0] ** 0.5, len(self.d))
            model = type(self)(d, self.mean, **self.priors)
        return model, self._label_draws({"variance": variance}, 1)

    def _label_observations(self) -> xr.DataArray:
        if self.d is None:
            raise InputError("This needs the values d, but the model has only their summary.")
        observed = self.d.set_axis(ensure_unique_labels(self.d.index)).dropna()
        coords = {"observation": to_coordinate("observation", observed.index)}
        return xr.DataArray(observed.to_numpy(copy=True), coords, "observation")

    def _data_groups(self) -> Groups:
        if self.d is None:
            return {"observed_data": xr.Dataset({"n": self.n, "mean_square": self.mean_square})}
        observed = xr.Dataset({"d": self._label_observations()})
        coords = {"row": to_coordinate("row", self.d.index)}
        constants = xr.Dataset({"values": ("row", self.d.to_numpy(copy=True))}, coords)
        return {"observed_data": observed, "constant_data": constants}

    def _settings(self) -> dict[str, Any]:
        if self.d is None:
            return {"n": self.n, "mean_square": self.mean_square, **self.priors}
        return {"name": self.d.name, "mean": self.mean, **self.priors}

    def _get_posterior_settings(self) -> dict[str, Any]:
        return {key: value for key, value in self._settings().items() if key != "name"}

    @classmethod
    def _restore(cls, idata: xr.DataTree, settings: dict[str, Any]) -> Self:
        if "n" in settings:
            return cls.from_summary(**settings)
        stored = idata.children["constant_data"].to_dataset()
        rows, name = from_coordinate(stored["row"]), settings.pop("name")
        return cls(pd.Series(stored["values"].to_numpy(), rows, name=name), **settings)

    def _read_variances(self, idata: xr.DataTree) -> Floats:
        """Return the draws as a column, for a result by (draw, observation)."""
        variance = pool_chains(self._get_posterior(idata)["variance"])
        check_pointwise_memory(3 * len(variance) * self.n)  # the result and two temporaries
        return variance[:, None]

    def _replicate(self, idata: xr.DataTree, rng: np.random.Generator) -> xr.Dataset:
        d, variance = self._label_observations(), self._read_variances(idata)
        values = rng.normal(self.mean, np.sqrt(variance), (len(variance), self.n))
        return build_derived_dataset(idata, "d", ("observation",), values, d.coords.variables)

    def _pointwise_log_likelihood(self, idata: xr.DataTree) -> xr.Dataset:
        d, variance = self._label_observations(), self._read_variances(idata)
        values = _compute_logp((d.to_numpy() - self.mean) ** 2, variance)
        return build_derived_dataset(idata, "d", ("observation",), values, d.coords.variables)
