"""Linear regression with the elastic-net penalty, as an estimate and as a posterior."""

import math
from functools import cached_property
from typing import Any, Literal, NoReturn, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Floats, Seed
from bayeszoo.core.errors import InputError
from bayeszoo.core.labels import to_coordinate
from bayeszoo.core.lazy_types import Figure, PyMCModel
from bayeszoo.core.limits import check_memory_limit, check_pointwise_memory
from bayeszoo.core.random import create_rng
from bayeszoo.core.validation import (
    create_argument_error,
    validate_choice,
    validate_integer,
    validate_scale,
)
from bayeszoo.inference.regression.gibbs import GibbsKernel
from bayeszoo.inference.regression.prior import Prior, draw_coefficients
from bayeszoo.models.arguments import validate_numbers
from bayeszoo.models.base import Groups, Model, Sampler, Simulation, create_prior_error
from bayeszoo.models.draws import build_derived_dataset
from bayeszoo.models.measurements import (
    restore_table,
    serialize_table,
    validate_measurements,
    validate_new_points,
)
from bayeszoo.models.regression import formatting
from bayeszoo.models.regression.estimator import (
    DEFAULT_TOLERANCE,
    Estimator,
    RegularizationPath,
    Solution,
)
from bayeszoo.models.regression.priors import resolve_prior, validate_priors
from bayeszoo.models.regression.validation import build_design, validate_data, validate_penalty
from bayeszoo.models.schema import Schema
from bayeszoo.reporting.report import Picture, Table


class ElasticNet(Model):
    """Linear regression with the elastic-net penalty (Zou and Hastie, 2005).

    The estimate minimizes |y - X beta|^2 / (2 n) + penalty (|beta|_1 + |beta|^2). For any sigma,
    it is the posterior mode of::

        beta ~ exp(-n penalty (|beta|_1 + |beta|^2) / sigma^2), normalized
        intercept ~ flat
        sigma^2 ~ ScaledInvChi2(nu, s0^2)
        y[i] ~ Normal(intercept + x[i] beta, sigma)

    Parameters
    ----------
    x : array_like or DataFrame of shape (n, p)
        The covariates. A row that lacks its response, or every covariate, is omitted.
    y : array_like or Series of shape (n,)
        The response. It is aligned with `x` by row label if both have labels.
    penalty : float, optional
        The weight lambda of the penalty |beta|_1 + |beta|^2. By default the estimate selects it by
        10-fold cross-validation, and the posterior learns it unless sigma is known.
    standardize : bool, default True
        Penalize the coefficients of columns divided by their standard deviations. Coefficients are
        always reported in the data's units.
    intercept : bool, default True
        Fit an unpenalized intercept.
    sigma : float, optional
        The standard deviation of the noise, if it is known.
    variance_prior : (float, float), optional
        The parameters nu and s0^2 of the scaled inverse chi-square prior on sigma^2. The default is
        derived from the estimate's residuals.
    rate_prior : (float, float), optional
        The median and the log-scale standard deviation of the lognormal prior on n penalty /
        sigma^2, if the posterior learns the penalty. The default is the median at which the
        columns explain half of the response's variance, and 2.5.

    Attributes
    ----------
    x : pandas.DataFrame
        The covariates, with NaN in omitted rows.
    y : pandas.Series
        The response, with NaN in omitted rows.
    standardize, intercept : bool
        The constructor's arguments.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> x, y = bz.ElasticNet.simulate(80, beta=[2, -1, 0, 0], random_seed=1).data
    >>> model = bz.ElasticNet(x, y)
    >>> idata = model.fit(random_seed=1)
    >>> model.estimate(idata)["beta"][:2].round().to_numpy()
    array([ 2., -1.])
    """

    title = "Elastic-net regression"
    _memory_hint = "Reduce draws or chains, or use solve()."

    def __init__(
        self,
        x: Any,
        y: Any,
        penalty: float | None = None,
        *,
        standardize: bool = True,
        intercept: bool = True,
        sigma: float | None = None,
        variance_prior: tuple[float, float] | None = None,
        rate_prior: tuple[float, float] | None = None,
    ) -> None:
        self.x, self.y = validate_data(x, y)
        self._design = design = build_design(self.x, self.y, standardize, intercept)
        self.standardize, self.intercept = design.standardize, design.intercept
        self._arguments = validate_priors(penalty, sigma, variance_prior, rate_prior)
        self._estimator = Estimator(design, self.x.columns, self._arguments.penalty)

    @property
    def penalty(self) -> float:
        """The fixed penalty, or else that with the minimum error in `cross_validate()`."""
        return self._estimator.penalty

    @property
    def priors(self) -> dict[str, Any]:
        prior, sigma = self._prior, self._arguments.sigma
        noise = {"sigma": sigma} if sigma else {"variance_prior": (prior.nu, prior.variance)}
        if prior.log_rate_sd:
            return {"rate_prior": (prior.rate, prior.log_rate_sd), **noise}
        return {"penalty": self.penalty, **noise}

    def __repr__(self) -> str:
        return formatting.format_model(self._estimator, self._prior, self.y.isna().sum())

    def solve(
        self,
        penalty: float | None = None,
        *,
        gamma: float | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> Solution:
        """Compute the sparse penalized estimate.

        Parameters
        ----------
        penalty : float, optional
            The penalty. The default is the model's.
        gamma : float, optional
            Instead of `penalty`, minimize squared error subject to |beta|_1 + |beta|^2 <= gamma.
        tolerance : float, default 1e-9
            The maximum violation of a coefficient's optimality condition, relative to the product
            of the root mean squares of its column and of y.

        Returns
        -------
        Solution
            A Series of coefficients, with `intercept`, `standardized` and `predict`.

        Examples
        --------
        >>> import bayeszoo as bz
        >>> x, y = bz.ElasticNet.simulate(80, beta=[2, -1, 0, 0], random_seed=1).data
        >>> (bz.ElasticNet(x, y).solve(0.3) != 0).tolist()
        [True, True, False, False]
        """
        if gamma is not None:
            if penalty is not None:
                raise create_argument_error("penalty", "None if gamma is passed", penalty)
            penalty = self._estimator.find_penalty(validate_scale("gamma", gamma))
        penalty = self.penalty if penalty is None else validate_penalty("penalty", penalty)
        return self._estimator.solve(penalty, tolerance)

    def path(
        self, penalties: Any = None, *, tolerance: float = DEFAULT_TOLERANCE
    ) -> RegularizationPath:
        """Compute the estimate for a sequence of penalties.

        Parameters
        ----------
        penalties : array_like, optional
            The default is 100 values, decreasing from the smallest with an all-zero estimate.
        tolerance : float, default 1e-9
            The maximum violation of a coefficient's optimality condition, relative to the product
            of the root mean squares of its column and of y.

        Returns
        -------
        RegularizationPath
            A DataFrame with a row of coefficients for each penalty.
        """
        return self._estimator.compute_path(penalties, tolerance)

    def cross_validate(self, penalties: Any = None, folds: int = 10) -> pd.DataFrame:
        """Estimate the prediction error of each penalty by k-fold cross-validation.

        Parameters
        ----------
        penalties : array_like, optional
            By default the penalties decrease until the error is clearly above its minimum.
        folds : int, default 10
            The number of folds, which is reduced to the number of rows if it is larger.

        Returns
        -------
        pandas.DataFrame
            The held-out mean squared `error` and its `standard_error`, indexed by penalty.
        """
        return self._estimator.cross_validate(penalties, folds)

    def exact(self) -> NoReturn:
        """Raise InputError, since this posterior has no closed form."""
        raise InputError("The posterior has no closed form. Use fit(), or solve() for its mode.")

    def to_pymc(self) -> PyMCModel:
        from bayeszoo.models.regression.pymc_model import build_model

        return build_model(self._kernel, self._data_groups()["constant_data"]["x"])

    def predict(
        self, idata: xr.DataTree, random_seed: Seed = None, *, x: Any = None
    ) -> xr.DataTree:
        """Draw from the posterior predictive distribution.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.
        random_seed : int, SeedSequence or Generator, optional
            Makes the draws reproducible.
        x : array_like or DataFrame, optional
            New rows of covariates. Named columns are matched by name.

        Returns
        -------
        xarray.DataTree
            `idata` itself, with the group `posterior_predictive` or, given `x`, `predictions`.
        """
        if x is None:
            return super().predict(idata, random_seed)
        frame = validate_new_points(x, self.x.columns)
        values = create_rng(random_seed).normal(*self._compute_moments(idata, frame.to_numpy()))
        coords = {"observation": to_coordinate("observation", frame.index)}
        predictions = build_derived_dataset(idata, "y", ("observation",), values, coords)
        idata["predictions"] = xr.DataTree(predictions)
        return idata

    def describe(self, idata: xr.DataTree) -> str:
        return formatting.describe_fit(self._estimator, self._get_posterior(idata))

    def plot(self, idata: xr.DataTree) -> Figure:
        """Plot the sparse estimate and the credible intervals of the 30 largest coefficients.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        matplotlib.figure.Figure
            A forest plot, on the penalty's scale.
        """
        from bayeszoo.models.regression.plotting import plot_coefficients

        return plot_coefficients(self._estimator, self._get_posterior(idata))

    def plot_path(
        self, against: Literal["penalty", "gamma"] = "penalty", penalties: Any = None
    ) -> Figure:
        """Plot the regularization path.

        Parameters
        ----------
        against : {"penalty", "gamma"}, default "penalty"
            The horizontal axis. Gamma is |beta|_1 + |beta|^2.
        penalties : array_like, optional
            As in `path`.

        Returns
        -------
        matplotlib.figure.Figure
            A line for each coefficient, on the penalty's scale.
        """
        from bayeszoo.models.regression.plotting import plot_path

        against = validate_choice("against", against, ("penalty", "gamma"))
        return plot_path(self._estimator, self.path(penalties, tolerance=1e-6), against)

    def plot_cross_validation(self) -> Figure:
        """Plot the cross-validated error against the penalty.

        Returns
        -------
        matplotlib.figure.Figure
            The error with a band of one standard error, and the model's penalty.
        """
        from bayeszoo.models.regression.plotting import plot_cross_validation

        return plot_cross_validation(self._estimator)

    @staticmethod
    def plot_constraint(gamma: float = 1) -> Figure:
        """Plot the constraint set |beta|_1 + |beta|^2 <= gamma for two coefficients.

        Parameters
        ----------
        gamma : float, default 1
            The bound.

        Returns
        -------
        matplotlib.figure.Figure
            The set, with the lasso and ridge constraints that have the same axis intercepts.
        """
        from bayeszoo.models.regression.plotting import plot_constraint

        return plot_constraint(validate_scale("gamma", gamma))

    def pictures(self, idata: xr.DataTree) -> dict[str, Picture]:
        caption = "The sparse estimate, with posterior means and credible intervals."
        pictures = {
            "picture": Picture(caption, lambda: self.plot(idata)),
            "path": Picture("The regularization path.", self.plot_path),
        }
        if self._estimator.is_cross_validated:
            caption = "Cross-validated mean squared error, with a band of one standard error."
            pictures["cross_validation"] = Picture(caption, self.plot_cross_validation)
        return pictures

    def tables(self, idata: xr.DataTree) -> dict[str, Table]:
        solution = self._estimator.solution
        frame = pd.DataFrame({"beta": solution, "standardized": solution.standardized})
        return {"solution": Table("The sparse estimate, unscaled and standardized.", frame)}

    @classmethod
    def simulate(
        cls,
        size: int,
        features: int | None = None,
        *,
        beta: Any = None,
        sigma: float = 1,
        penalty: float | None = None,
        random_seed: Seed = None,
    ) -> Simulation:
        """Simulate standard normal covariates and their response, with an intercept of zero.

        Parameters
        ----------
        size : int
            The number of rows.
        features : int, optional
            The number of columns. The default is the length of `beta`.
        beta : array_like, optional
            The coefficients. By default they are drawn from the prior.
        sigma : float, default 1
            The standard deviation of the noise.
        penalty : float, optional
            The penalty of that prior. It is required without `beta`.
        random_seed : int, SeedSequence or Generator, optional
            Makes the data reproducible.

        Returns
        -------
        Simulation
            `data` is `(x, y)`, and `truth` has `beta` and `sigma`.
        """
        rng = create_rng(random_seed)
        size = validate_integer("size", size, 1)
        sigma = validate_scale("sigma", sigma)
        if beta is not None:
            beta = validate_measurements(validate_numbers("beta", beta), "beta").to_numpy().ravel()
            features = len(beta) if features is None else features
        count = validate_integer("features", features, 1)
        if beta is not None and len(beta) != count:
            raise create_argument_error("features", f"len(beta), which is {len(beta):,}", count)
        if penalty is not None:
            validate_penalty("penalty", penalty)
        check_memory_limit(size * count, "The covariates", "Reduce size or features.")
        if beta is None:
            rate = size * validate_scale("Without beta, penalty", penalty) / sigma**2
            beta = draw_coefficients(rate, (count,), rng)
        x = rng.normal(size=(size, count))
        return Simulation((x, rng.normal(x @ beta, sigma)), {"beta": beta, "sigma": sigma})

    @cached_property
    def _prior(self) -> Prior:
        return resolve_prior(self._arguments, self._estimator)

    @cached_property
    def _kernel(self) -> GibbsKernel:
        if not self.penalty:
            raise InputError("penalty=0 makes the prior improper. Use solve(), or penalty > 0.")
        mode = self._estimator.solution.standardized.to_numpy()
        return GibbsKernel(self._design, self._prior, mode)

    @cached_property
    def _schema(self) -> Schema:
        is_variable = {
            "intercept": self.intercept,
            "sigma": self._arguments.sigma is None,
            "penalty": self._arguments.learns_penalty,
        }
        dims = {"beta": ("feature",)} | {name: () for name in is_variable if is_variable[name]}
        return Schema(dims, {"feature": to_coordinate("feature", self.x.columns)})

    def _samplers(self) -> dict[str, Sampler]:
        gibbs = self._create_mcmc_sampler(lambda: self._kernel)
        return {"gibbs": gibbs, "pymc": self._sample_with_pymc}

    def _criticise(self, groups: Groups) -> str | None:
        return formatting.describe_overshrinkage(self._estimator.solution, groups["posterior"])

    def _from_prior(self, rng: np.random.Generator) -> tuple[Self, Groups]:
        args = self._arguments
        if not ((args.sigma or args.variance_prior) and (args.penalty or args.rate_prior)):
            raise create_prior_error("sigma or variance_prior, and penalty > 0 or rate_prior")
        design, prior = self._design, self._prior
        variance = prior.variance * (prior.nu / rng.chisquare(prior.nu) if prior.nu else 1)
        rate = design.row_count * prior.penalty / variance
        if prior.log_rate_sd:
            rate = prior.rate * rng.lognormal(0, prior.log_rate_sd)
        beta = draw_coefficients(rate, (design.feature_count,), rng) / design.scale
        sigma, penalty = variance**0.5, rate * variance / design.row_count
        y = rng.normal(self.x.to_numpy() @ beta, sigma)
        model = type(self)(self.x, y, **self._get_posterior_settings())
        # The intercept's prior is flat, so the ranks do not depend on its true value.
        truth = {"beta": beta, "intercept": 0.0, "sigma": sigma, "penalty": penalty}
        return model, model._label_draws({name: np.array([truth[name]]) for name in truth}, 1)

    def _data_groups(self) -> Groups:
        table = serialize_table(self.x)
        x = table["observed_data"]["x"]
        y = xr.DataArray(self._design.y.copy(), x["observation"].coords)
        return {
            "observed_data": xr.Dataset({"y": y}),
            "constant_data": table["constant_data"].assign(x=x),
        }

    def _settings(self) -> dict[str, Any]:
        settings = {"name": self.y.name, "cross_validated": self._estimator.is_cross_validated}
        return {**settings, "penalty": self.penalty, **self._get_posterior_settings()}

    def _get_posterior_settings(self) -> dict[str, Any]:
        return {"standardize": self.standardize, "intercept": self.intercept, **self.priors}

    @classmethod
    def _restore(cls, idata: xr.DataTree, settings: dict[str, Any]) -> Self:
        x, penalty = restore_table(idata, "constant_data"), settings.pop("penalty")
        y = pd.Series(np.nan, x.index, name=settings.pop("name"))
        y[x.iloc[:, 0].notna().to_numpy()] = idata["observed_data"]["y"].to_numpy()
        model = cls(x, y, None if settings.pop("cross_validated") else penalty, **settings)
        model._estimator.penalty = penalty  # avoids repeating the cross-validation
        return model

    def _compute_moments(self, idata: xr.DataTree, x: Floats) -> tuple[Floats, Any]:
        """Return the mean and sd of y, which broadcast to (draw, row)."""
        draws = self._schema.read_draws(self._get_posterior(idata))
        check_pointwise_memory(3 * len(draws["beta"]) * len(x))
        intercept = draws["intercept"][:, None] if self.intercept else 0
        return intercept + draws["beta"] @ x.T, self._arguments.sigma or draws["sigma"][:, None]

    def _label_pointwise(self, idata: xr.DataTree, values: Floats) -> xr.Dataset:
        coords = {"observation": self._data_groups()["observed_data"]["observation"].variable}
        return build_derived_dataset(idata, "y", ("observation",), values, coords)

    def _replicate(self, idata: xr.DataTree, rng: np.random.Generator) -> xr.Dataset:
        mean, sigma = self._compute_moments(idata, self._design.x)
        return self._label_pointwise(idata, rng.normal(mean, sigma))

    def _pointwise_log_likelihood(self, idata: xr.DataTree) -> xr.Dataset:
        mean, sigma = self._compute_moments(idata, self._design.x)
        distance = ((self._design.y - mean) / sigma) ** 2
        return self._label_pointwise(idata, -(math.log(2 * math.pi) + distance) / 2 - np.log(sigma))
