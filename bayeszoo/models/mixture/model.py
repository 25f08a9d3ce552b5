"""The Gaussian mixture model."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Seed
from bayeszoo.core.errors import InputError, IntractableError
from bayeszoo.core.formatting import format_count, format_list, format_log_size
from bayeszoo.core.lazy_types import Figure, FloatSeries, PyMCModel
from bayeszoo.core.limits import check_pointwise_memory
from bayeszoo.core.progress import Progress
from bayeszoo.core.validation import validate_bool, validate_integer
from bayeszoo.inference.mcmc.chains import run_chains
from bayeszoo.inference.mcmc.kernel import Draws, GeneratorKernel
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.inference.mixture.exact import ExactPartitions, compute_log_partition_count
from bayeszoo.inference.mixture.parameters import ParameterDraws
from bayeszoo.inference.mixture.relabeling import find_labels
from bayeszoo.models import measurements
from bayeszoo.models.base import (
    Groups,
    Model,
    Sampler,
    Simulation,
    call_simulator,
    create_prior_error,
)
from bayeszoo.models.draws import build_derived_dataset
from bayeszoo.models.mixture import formatting, simulation, summaries, validation
from bayeszoo.models.mixture.alignment import AlignedFit, relabel_draws
from bayeszoo.models.mixture.exact import ExactMixture
from bayeszoo.models.mixture.priors import check_prior_conflict, resolve_priors
from bayeszoo.models.mixture.problem import Problem
from bayeszoo.models.schema import Schema
from bayeszoo.reporting.report import Table

_MAX_COMPONENTS, _MAX_FEATURES = 100, 200  # z is int8
_MAX_ALLOCATION_BYTES = 50e6  # of z, at one byte per point and draw
_MAX_AUTO_ENUMERATION_SIZE, _MAX_ENUMERATION_SIZE = 1e5, 5e7  # float64 values


class GaussianMixture(Model):
    """A finite mixture of normal distributions.

    ::

        weights ~ Dirichlet(concentration)
        mu[k], covariance[k] ~ normal-inverse-Wishart, or mu[k] ~ normal if sigma is known
        z[i] ~ Categorical(weights)
        x[i] ~ Normal(mu[z[i]], covariance[z[i]])

    The labels of a fit are aligned, and ordered by the mean of the first column. A fit stores the
    draws of `z` if they take under 50 MB; `fit(keep_allocations=)` overrides that. `sigma`, and
    each prior's mean, sd and s0^2, may be one number or one per column.

    Parameters
    ----------
    x : array_like or pandas.DataFrame
        One row per point, or one column of values. A row may be wholly missing, but not partly.
    components : int
        The number of components, at most 100.
    sigma : float, sequence of float or "shared", optional
        The known sd of every column, or "shared" for one unknown covariance. By default each
        component has its own unknown covariance.
    concentration : float, default 1
        The parameter of the symmetric Dirichlet prior on the weights.
    mean_prior : (mean, sd) or "flat", optional
        The mean and sd of the prior on each component's mean, or "flat" if sigma is known. The flat
        prior also forbids empty components. The default is scaled to the data.
    variance_prior : (nu, s0^2), optional
        The nu and s0^2 of the prior InverseWishart(nu, nu diag(s0^2)) on an unknown covariance.
        The default is scaled to the clusters of a pilot search.

    Attributes
    ----------
    x : pandas.DataFrame
        The data, as floats.
    components : int
        The number of components.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> model = bz.GaussianMixture([0.1, -0.4, 0.6, 9.8, 10.3], components=2, sigma=1)
    >>> idata = model.fit(random_seed=1)
    >>> model.estimate(idata)["z"].values.tolist()
    [0, 0, 0, 1, 1]
    >>> model.membership(idata, [11.0]).round(2).values.tolist()
    [[0.0, 1.0]]
    """

    title = "A mixture of normals"
    latent = ("z",)
    fit_options = ("keep_allocations",)
    _memory_hint = "Reduce draws, tune or chains, or pass keep_allocations=False."

    def __init__(
        self,
        x: Any,
        components: int,
        *,
        sigma: float | Sequence[float] | Literal["shared"] | None = None,
        concentration: float = 1,
        mean_prior: tuple[Any, Any] | Literal["flat"] | None = None,
        variance_prior: tuple[float, Any] | None = None,
    ) -> None:
        self.components = components = validate_integer("components", components, 1)
        measurements.reject_row_numbers(x)
        self.x = measurements.validate_measurements(x)
        if components > _MAX_COMPONENTS or self.x.shape[1] > _MAX_FEATURES:
            raise InputError(
                f"The limits are {_MAX_COMPONENTS} components and {_MAX_FEATURES} columns, got "
                f"{components:,} and {self.x.shape[1]:,}. Each point must be a row."
            )
        values = measurements.select_complete_rows(self.x)
        priors = resolve_priors(
            values, components, sigma, concentration, mean_prior, variance_prior
        )
        if sigma is None and variance_prior is None:
            validation.reject_redundant_columns(values, self.x.columns, components)
        if priors.is_flat and len(values) < components:
            raise InputError(
                f"mean_prior='flat' needs a point for each of the {components} components, got "
                f"{len(values)}."
            )
        if mean_prior is not None:
            check_prior_conflict(values, priors)
        self._problem = Problem(self.x, priors)
        self._can_simulate = not (
            mean_prior is None or priors.is_flat or (priors.nu and variance_prior is None)
        )

    @property
    def priors(self) -> dict[str, Any]:
        """dict: The priors in force, as the constructor's arguments."""
        return self._problem.priors.as_arguments()

    def __repr__(self) -> str:
        return formatting.format_model(self._problem)

    def exact(self) -> ExactMixture:
        """Compute the exact posterior by enumerating the partitions of the points.

        Returns
        -------
        ExactMixture
            The posterior of quantities that do not depend on the labels.

        Raises
        ------
        IntractableError
            If there are too many partitions: beyond about 12 points for 3 components, or 20 for 2.
        """
        return ExactMixture(self._problem, self._enumerate_partitions())

    def to_pymc(self, marginalize: bool = False) -> PyMCModel:
        """Build the PyMC model.

        Parameters
        ----------
        marginalize : bool, default False
            Sum `z` out, which suits NUTS. Otherwise the compiled Gibbs sweep is the model's step.

        Returns
        -------
        pymc.Model
            A new model, with the data as the observed variable `x`.
        """
        from bayeszoo.models.mixture.pymc_model import build_pymc_model

        return build_pymc_model(self._problem, validate_bool("marginalize", marginalize))

    def align(self, idata: xr.DataTree) -> xr.DataTree:
        """Correct label switching, as in a fit from `pm.sample`.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        xarray.DataTree
            A copy in which `z`, and every posterior variable along `component`, is aligned.
        """
        posterior, aligned = self._align_fit(idata).to_dataset(), idata.copy()
        aligned["posterior"] = xr.DataTree(posterior.copy(deep=True))
        return aligned

    def estimate(self, idata: xr.DataTree) -> xr.Dataset:
        """Compute point estimates from the aligned draws.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        xarray.Dataset
            The parameters' posterior means, and each point's most probable component `z`.
        """
        fit = self._align_fit(idata)
        means = (
            fit.to_dataset().drop_vars("z", errors="ignore").mean(("chain", "draw"), skipna=False)
        )
        z = summaries.find_modal_components(summaries.compute_membership(self._problem, fit.draws))
        coords = {"observation": self._problem.coords["observation"]}
        return means.assign(z=("observation", z)).assign_coords(coords).drop_attrs(deep=False)

    def membership(self, idata: xr.DataTree, x: Any = None) -> pd.DataFrame:
        """Compute the posterior probability that each point belongs to each component.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.
        x : array_like or pandas.DataFrame, optional
            New points, with the data's columns. By default, the data.

        Returns
        -------
        pandas.DataFrame
            One row per point, and one column per aligned component.
        """
        return summaries.compute_membership(self._problem, self._align_fit(idata).draws, x)

    def co_clustering(self, idata: xr.DataTree, rows: Sequence[int] | None = None) -> pd.DataFrame:
        """Compute the posterior probability that two points share a component.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.
        rows : sequence of int, optional
            The positional indices of the points to include. By default, all of them.

        Returns
        -------
        pandas.DataFrame
            A symmetric matrix, labeled by the data's index.
        """
        index = slice(None) if rows is None else validation.validate_row_indices(rows, len(self.x))
        return summaries.compute_co_clustering(self._problem, self._get_posterior(idata), index)

    def predictive_density(self, idata: xr.DataTree, x: Any) -> FloatSeries:
        """Compute the posterior mean of the mixture's density.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.
        x : array_like or pandas.DataFrame
            New points, with the data's columns.

        Returns
        -------
        pandas.Series
            The density at each point, or NaN for a missing row.
        """
        density = partial(
            summaries.compute_mean_density, self._problem, self._read_parameters(idata)
        )
        return summaries.evaluate_density(self._problem, x, density)

    def tables(self, idata: xr.DataTree) -> dict[str, Table]:
        """Build the tables of a report.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        dict of str to Table
            "membership": each point's membership probabilities and most probable component.
        """
        membership = self.membership(idata)
        table = membership.assign(z=summaries.find_modal_components(membership))
        caption = "Each point's membership probabilities, and its most probable component z."
        return {"membership": Table(caption, table)}

    def describe(self, idata: xr.DataTree) -> str:
        """Describe the components in text.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        str
            Each component's weight and mean, and the number of points most probably in it.
        """
        draws = self._align_fit(idata).draws
        z = summaries.find_modal_components(summaries.compute_membership(self._problem, draws))
        return formatting.describe_components(self._problem, draws, z)

    def headline(self, idata: xr.DataTree) -> str:
        """Summarize the posterior in one sentence.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        str
            The posterior means of the weights.
        """
        weights = self._align_fit(idata).draws["weights"].mean(axis=0)
        return (
            f"With {format_count(self.components, 'component')}, the mixture weights are "
            f"about {format_list([f'{weight:.0%}' for weight in weights])}."
        )

    def plot(self, idata: xr.DataTree) -> Figure:
        """The points by component, in up to four columns that best separate the components.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        matplotlib.figure.Figure
            A histogram with the density for one column, and otherwise scatter plots with ellipses.
        """
        from bayeszoo.models.mixture.plotting import plot_components

        return plot_components(self._problem, self._align_fit(idata).draws)

    @classmethod
    def simulate(
        cls, size: int, components: int | None = None, *, random_seed: Seed = None, **arguments: Any
    ) -> Simulation:
        """Simulate points from specified parameters or from proper priors.

        Parameters
        ----------
        size : int
            The number of points.
        components : int, optional
            The number of components, if neither `mu` nor `weights` determines it.
        random_seed : int or numpy.random.Generator, optional
            The source of randomness.
        **arguments
            Any of `weights`, `mu`, and `sigma` or `covariance`. Omitted parameters are drawn from
            the priors `concentration`, `mean_prior` and `variance_prior`, which are as in the
            constructor. Without `mu`, the points have `features` columns, 2 by default.

        Returns
        -------
        Simulation
            `data` has one row per point, and `truth` has the parameters and `z`.

        Examples
        --------
        >>> x, truth = GaussianMixture.simulate(50, mu=[(0, 0), (5, 5)], sigma=1, random_seed=1)
        >>> x.shape, list(truth)
        ((50, 2), ['weights', 'mu', 'z'])
        """
        return call_simulator(
            simulation.simulate_points, size, components, random_seed, **arguments
        )

    @property
    def _schema(self) -> Schema:
        return self._problem.schema

    def _get_run_schema(self, run: Run, keep_allocations: bool | None = None) -> Schema:
        if keep_allocations is None:
            keep_allocations = run.total_draws * len(self.x) < _MAX_ALLOCATION_BYTES
        # Tuning draws are stored too, and conversion and alignment each copy the parameters.
        schema = self._problem.parameter_schema
        schema.check_memory(3 * run.chains * max(run.draws, run.tune), self._memory_hint)
        return self._schema if validate_bool("keep_allocations", keep_allocations) else schema

    def _label_draws(self, draws: Draws, chains: int) -> Groups:
        return {"posterior": self._schema.label_draws(draws, chains).assign_attrs(labels="aligned")}

    def _samplers(self) -> dict[str, Sampler]:
        return {
            "exact": self._create_aligned_sampler(self._draw_exact),
            "gibbs": self._create_aligned_sampler(self._draw_with_gibbs),
            "pymc": self._sample_with_pymc,
            "textbook": self._create_aligned_sampler(self._draw_with_textbook),
        }

    def _create_aligned_sampler(self, draw: Callable[[Run, bool], Draws]) -> Sampler:
        """Wrap a function that returns standardized draws, with `z` if its flag is set."""

        def draw_aligned(run: Run, schema: Schema) -> Draws:
            draws = draw(run, "z" in schema.dims)
            labels = find_labels(ParameterDraws.from_dict(draws))
            draws = self._problem.unstandardize_draws(draws, run.rng)
            return relabel_draws(self._problem, draws, labels)

        return self._create_sampler(draw_aligned)

    def _draw_exact(self, run: Run, keep_z: bool) -> Draws:
        return self._enumerate_partitions().draw_posterior(run.total_draws, run.rng, keep_z)

    def _draw_with_gibbs(self, run: Run, keep_z: bool) -> Draws:
        return run_chains(self._problem.create_kernel(keep_z), run)

    def _draw_with_textbook(self, run: Run, keep_z: bool) -> Draws:
        from bayeszoo.inference.mixture import textbook  # scipy.stats is slow to import

        problem = self._problem

        def generate_draws(rng: np.random.Generator) -> Iterator[Draws]:
            x = problem.standardize(problem.values)
            z = problem.create_kernel().initialize_state(rng, Progress()).state.z
            for draw in textbook.generate_draws(x, problem.prior, z, rng):
                yield {name: value for name, value in draw.items() if keep_z or name != "z"}

        return run_chains(GeneratorKernel(generate_draws), run)

    def _sample_with_pymc(self, run: Run, **options: Any) -> Groups:
        groups = super()._sample_with_pymc(run, **options)
        return groups | {"posterior": AlignedFit(self._problem, groups["posterior"]).to_dataset()}

    def _can_enumerate(self, max_size: float) -> bool:
        """Whether the residuals and statistics of all the partitions number under `max_size`."""
        (size, d), count = self._problem.values.shape, self.components
        partition_size = size * (d + count) + count * (d + 1) ** 2
        return compute_log_partition_count(size, count) < math.log(max_size / partition_size)

    def _cheapest_method(self) -> str:
        max_size = _MAX_ENUMERATION_SIZE if self.components == 1 else _MAX_AUTO_ENUMERATION_SIZE
        return "exact" if self._can_enumerate(max_size) else "gibbs"

    def _enumerate_partitions(self) -> ExactPartitions:
        values = self._problem.values
        if not self._can_enumerate(_MAX_ENUMERATION_SIZE):
            count = format_log_size(compute_log_partition_count(len(values), self.components))
            raise IntractableError(
                f"{len(values):,} points can be partitioned in {count} ways, too many to "
                "enumerate. Use fit(method='gibbs')."
            )
        return ExactPartitions(self._problem.prior, self._problem.standardize(values))

    def _from_prior(self, rng: np.random.Generator) -> tuple[Self, Groups]:
        if not self._can_simulate:
            raise create_prior_error("mean_prior=(mean, sd), and sigma or variance_prior")
        (size, d), settings = self.x.shape, self._settings()
        x, truth = self.simulate(size, features=d, random_seed=rng, **settings)
        x[~self._problem.has_values] = np.nan
        model = type(self)(pd.DataFrame(x, self.x.index, self.x.columns), **settings)
        draws = {name: value[None] for name, value in truth.items()}
        return model, {"posterior": self._schema.label_draws(draws, 1)}

    def _comparable(self, posterior: xr.Dataset) -> xr.Dataset:
        return summaries.compute_invariants(self._problem, posterior)

    def _get_monitored(self, posterior: xr.Dataset) -> xr.Dataset:
        parameters = posterior.drop_vars("z", errors="ignore")
        invariants = summaries.compute_invariants(self._problem, parameters, with_covariances=False)
        return invariants[["sorted_weights", "density"]]

    def _align_fit(self, idata: xr.DataTree) -> AlignedFit:
        return AlignedFit(self._problem, self._get_posterior(idata))

    def _read_parameters(self, idata: xr.DataTree) -> Draws:
        return self._problem.read_parameters(self._get_posterior(idata))

    def _data_groups(self) -> Groups:
        groups = measurements.serialize_table(self.x)
        observed = groups["observed_data"].rename(observation=self._problem.row_dim)
        return groups | {"observed_data": observed.copy(deep=True)}

    def _settings(self) -> dict[str, Any]:
        return {"components": self.components, **self.priors}

    @classmethod
    def _restore(cls, idata: xr.DataTree, settings: dict[str, Any]) -> Self:
        return cls(measurements.restore_table(idata), **settings)

    def _replicate(self, idata: xr.DataTree, rng: np.random.Generator) -> xr.Dataset:
        problem = self._problem
        x = simulation.replicate_points(problem, self._read_parameters(idata), rng)
        return build_derived_dataset(idata, "x", (problem.row_dim, "feature"), x, problem.coords)

    def _pointwise_log_likelihood(self, idata: xr.DataTree) -> xr.Dataset:
        problem, draws = self._problem, self._read_parameters(idata)
        check_pointwise_memory(2 * len(draws["mu"]) * len(problem.values))
        values = problem.compute_log_density(draws, problem.values)
        return build_derived_dataset(idata, "x", (problem.row_dim,), values, problem.coords)
