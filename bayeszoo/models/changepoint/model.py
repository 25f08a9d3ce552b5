"""The model of a series with a piecewise constant level."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Array, Seed
from bayeszoo.core.errors import IntractableError
from bayeszoo.core.labels import from_coordinate
from bayeszoo.core.lazy_types import Figure, FloatSeries, PyMCModel
from bayeszoo.core.limits import check_memory_limit, check_pointwise_memory
from bayeszoo.core.progress import Progress
from bayeszoo.inference.changepoint.exact import ExactSegmentation, count_exact_terms
from bayeszoo.inference.changepoint.gibbs import CollapsedKernel
from bayeszoo.inference.changepoint.posterior import Posterior
from bayeszoo.inference.changepoint.residuals import Residuals
from bayeszoo.inference.changepoint.segment_models import FAMILIES
from bayeszoo.inference.changepoint.segment_models.base import (
    Observations,
    Parameters,
    PriorArguments,
)
from bayeszoo.inference.changepoint.segmentations import Segmentations
from bayeszoo.inference.changepoint.textbook import generate_draws
from bayeszoo.inference.mcmc.chains import run_chains
from bayeszoo.inference.mcmc.kernel import Draws, GeneratorKernel
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.models import base
from bayeszoo.models.base import Groups, Model, Sampler, Simulation
from bayeszoo.models.changepoint import formatting, priors, simulation, summaries, validation
from bayeszoo.models.changepoint.exact import ExactChangepoint
from bayeszoo.models.changepoint.layout import Layout
from bayeszoo.models.draws import build_derived_dataset
from bayeszoo.models.schema import Schema

# Terms in the exact recursion, each of which takes 1 to 2 ns.
_CHEAP_TERM_COUNT, _MAX_TERM_COUNT = 3e7, 3e10


class Changepoint(Model):
    """Change points in the level of a series with independent noise.

    The model is::

        location ~ uniform, given the number of changes and min_size
        mu[k], sigma[k] ~ the family's conjugate prior
        y[t] ~ family(mu[k], sigma[k]), for t in segment k

    A `location` is the number of points before a change. The exact posterior comes from the
    recursions of Yao (1984), Barry and Hartigan (1992) and Fearnhead (2006).

    Parameters
    ----------
    y : array_like or pandas.Series
        The series, in time order. A pandas index labels the results. NaN marks a missing value.
    changes : int, optional
        The number of changes. By default it is inferred, and may be zero.
    family : {"normal", "poisson", "bernoulli", "binomial"}, default "normal"
        The distribution of the observations.
    sigma : float or "shared", optional
        The known noise sd, or "shared" for one unknown sd. By default each segment has its own.
    mean_prior : (float, float), optional
        The mean and sd of the prior on each segment's level. The prior is normal, gamma or beta,
        according to `family`.
    variance_prior : (float, float), optional
        nu and s0^2 of the scaled inverse chi-square prior on an unknown noise variance.
    min_size : int or sequence of int, optional
        The minimum number of points in a segment, or one such number per segment. The default is 2
        if each segment has its own sigma, and otherwise 1.
    expected_changes : float, optional
        The prior mean of the number of changes, if that is inferred. Each gap is a change with
        probability `expected_changes / T`. The default is 1, or 0.3 for a success probability.
    outliers : bool or sequence of int, optional
        Whether to detect and exclude isolated outliers. A sequence lists the positions to exclude.
        The default is to detect them unless sigma is known.
    rounding : float, optional
        The sd of the rounding error, which is a lower bound for the noise sd. The default is 0
        unless the data are heavily tied and the variance prior is omitted.
    trials : int or array_like of int, optional
        For the binomial family, the number of trials: one integer, or a column with one per point.

    Attributes
    ----------
    y : pandas.Series
        A copy of the series, as floats.
    changes : int or None
        The fixed number of changes.
    family : str
        The distribution of the observations.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> y, truth = bz.Changepoint.simulate(80, location=[30], mu=[0, 8], sigma=1, random_seed=1)
    >>> model = bz.Changepoint(y)
    >>> model.estimate(model.fit(random_seed=1))["location"].to_numpy()
    array([30])
    """

    title = "Change points"

    def __init__(
        self,
        y: Any,
        changes: int | None = None,
        family: str = "normal",
        *,
        sigma: float | Literal["shared"] | None = None,
        mean_prior: tuple[float, float] | None = None,
        variance_prior: tuple[float, float] | None = None,
        min_size: int | Sequence[int] | None = None,
        expected_changes: float | None = None,
        outliers: bool | Sequence[int] | None = None,
        rounding: float | None = None,
        trials: Any = None,
    ) -> None:
        arguments = PriorArguments(sigma, mean_prior, variance_prior, rounding)
        columns = {"trials": trials}
        model_class = priors.validate_family(family, arguments, columns)
        self.y, self.family = validation.validate_series(y), family
        data = validation.validate_observations(self.y, columns, model_class)
        outliers = not arguments.is_sigma_known if outliers is None else outliers
        self._outlier_positions = validation.resolve_outliers(data.y, model_class, outliers)
        data.y[self._outlier_positions] = np.nan

        observed = data.select_points(np.isfinite(data.y))
        completed = model_class.complete_arguments(observed, arguments)
        model = model_class.from_arguments(completed)
        prior = priors.create_location_prior(
            model, len(data.y), changes, min_size, expected_changes
        )
        model.check_priors(observed, arguments)
        self.changes = prior.changes
        self._missing_priors = model.list_missing_priors(arguments)
        self._priors = priors.serialize_arguments(completed) | prior.to_arguments()
        self._posterior = Posterior(data, model, prior)
        self._layout = Layout(self._posterior, self.y.index)

    @property
    def priors(self) -> dict[str, Any]:
        return dict(self._priors)

    @property
    def outliers(self) -> FloatSeries:
        """The values that are excluded from the likelihood, as a Series."""
        return self.y.iloc[self._outlier_positions]

    def __repr__(self) -> str:
        return formatting.format_model(self._layout, self.y, self.outliers)

    def exact(self) -> ExactChangepoint:
        """Compute the exact posterior, or raise IntractableError if the series is too long.

        Returns
        -------
        ExactChangepoint
            Its moments, marginal probabilities, mode and log marginal likelihood.
        """
        with Progress(is_visible=True) as progress:
            return ExactChangepoint(self._layout, self._solve_exactly(progress))

    def to_pymc(self) -> PyMCModel:
        from bayeszoo.models.changepoint.pymc_model import build_pymc_model

        return build_pymc_model(self._layout)

    def estimate(self, idata: xr.DataTree) -> xr.Dataset:
        """Estimate the number of changes, their locations and the segments' parameters.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        xarray.Dataset
            The modal `changes`, the joint mode of `location`, the `location_label` of each new
            segment's first point, and the parameters' posterior means. If the number of changes
            is inferred, the means are conditional on those locations.
        """
        return summaries.compute_estimate(self._layout, *self._read_draws(idata))

    def change_probability(self, idata: xr.DataTree) -> FloatSeries:
        """Estimate the probability that a new segment starts at each point.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        pandas.Series
            The probabilities, with the index of `y`.
        """
        probability = self._read_draws(idata)[0].change_probability
        return self._layout.label_positions(probability, "change_probability")

    def credible_sets(self, idata: xr.DataTree, prob: float = 0.95) -> list[FloatSeries]:
        """Find the smallest credible set of each change's location.

        If the number of changes is inferred, there is one set for each change of `estimate`,
        conditional on a change that is nearer to it than to any other.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.
        prob : float, default 0.95
            The minimum posterior probability of a set.

        Returns
        -------
        list of pandas.Series
            For each change, the probability of each point in its set, by label.
        """
        return summaries.compute_credible_sets(self._layout, self._read_draws(idata)[0], prob)

    def describe(self, idata: xr.DataTree) -> str:
        return formatting.format_changes(self._layout, self._read_draws(idata)[0], self.outliers)

    def headline(self, idata: xr.DataTree) -> str:
        labels = self.y.index[self.estimate(idata)["location"].to_numpy()]
        return formatting.format_headline(labels, self.changes)

    def plot(self, idata: xr.DataTree) -> Figure:
        """The series, the posterior level with its 95% band, and the change probabilities.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        matplotlib.figure.Figure
            Two panels with a common time axis.
        """
        from bayeszoo.models.changepoint.plotting import plot_changes

        draws, parameters = self._read_draws(idata)
        model, y = self._posterior.model, self.y.copy()
        y[:] = model.to_level_scale(Observations(self.y.to_numpy(), self._posterior.data.columns))
        return plot_changes(y, self._outlier_positions, draws, parameters[model.level_variable])

    @classmethod
    def simulate(
        cls, size: int, changes: int | None = None, *, random_seed: Seed = None, **arguments: Any
    ) -> Simulation:
        """Simulate a series.

        Parameters
        ----------
        size : int
            The number of points.
        changes : int, optional
            The number of changes. By default it follows from `location` or `mu`, or is drawn.
        random_seed : int, SeedSequence or Generator, optional
            Makes the series reproducible.
        **arguments
            `location`, and `mu` and `sigma` with one value per segment. Those omitted are drawn
            from the priors that the constructor's other keywords specify, such as `mean_prior`.

        Returns
        -------
        Simulation
            The series as `data`, and the value of each variable in `truth`.
        """
        return base.call_simulator(
            simulation.simulate_series, size, changes, random_seed, **arguments
        )

    @property
    def _schema(self) -> Schema:
        return self._layout.schema

    def _label_draws(self, draws: Draws, chains: int) -> Groups:
        return self._layout.label_draws(draws, chains)

    def _samplers(self) -> dict[str, Sampler]:
        posterior = self._posterior

        def draw_exact(run: Run, _: Schema) -> Draws:
            draws = self._solve_exactly(run.progress).draw_segmentations(run.total_draws, run.rng)
            return posterior.draw_parameters(draws, run.rng)

        def draw_gibbs(run: Run, _: Schema) -> Draws:
            return run_chains(CollapsedKernel(posterior, run.cores, run.progress), run)

        samplers = {
            "exact": self._create_sampler(draw_exact),
            "gibbs": self._create_sampler(draw_gibbs),
            "pymc": self._sample_with_pymc,
        }
        if self.changes is not None:
            kernel = GeneratorKernel(partial(generate_draws, posterior))
            samplers["textbook"] = self._create_mcmc_sampler(lambda: kernel)
        return samplers

    def _cheapest_method(self) -> str:
        is_linear = self.changes in (0, 1) and self._posterior.model.pass_count == 1
        budget = _CHEAP_TERM_COUNT * (2 + min(self.changes or 0, 100))  # changes slow Gibbs too
        return "exact" if is_linear or count_exact_terms(self._posterior) <= budget else "gibbs"

    def _solve_exactly(self, progress: Progress) -> ExactSegmentation:
        if (term_count := count_exact_terms(self._posterior)) > _MAX_TERM_COUNT:
            raise IntractableError(
                f"The exact posterior of {len(self.y):,} points is a sum of {term_count:.1e} "
                f"terms, and the limit is {_MAX_TERM_COUNT:.0e}. Use fit(method='gibbs')."
            )
        return ExactSegmentation(self._posterior, progress)

    def _sample_with_pymc(self, run: Run, **options: Any) -> Groups:
        from bayeszoo.inference.pymc_steps.kernel_step import create_kernel_step
        from bayeszoo.inference.pymc_steps.sampling import PYMC_LOCK, sample_model

        # PyMC's variables are not the posterior's: they have an entry for every possible segment.
        segment_count = len(self.y) if self.changes is None else self.changes + 1
        value_count = 3 * segment_count * run.chains * (run.draws + run.tune)
        check_memory_limit(value_count, "PyMC's trace", "Reduce draws, or use method='gibbs'.")
        with PYMC_LOCK:
            model = self.to_pymc()
            groups = sample_model(model, run, step=create_kernel_step(model))
        draws, parameters = self._layout.read_draws(groups["posterior"], None)
        return groups | self._label_draws(draws.to_draws() | parameters, run.chains)

    def _from_prior(self, rng: np.random.Generator) -> tuple[Self, Groups]:
        if self._missing_priors:
            raise base.create_prior_error(" and ".join(self._missing_priors))
        arguments = {name: value for name, value in self._priors.items() if name != "rounding"}
        arguments |= {
            "changes": self.changes,
            "family": self.family,
            **self._posterior.data.columns,
        }
        values, truth = self.simulate(len(self.y), random_seed=rng, **arguments)
        y = pd.Series(values, self.y.index, name=self.y.name).where(self.y.notna().to_numpy())
        model = type(self)(y, outliers=False, **arguments)
        draw = Segmentations.from_locations(truth["location"], len(y)).to_draws()
        for name in self._posterior.model.variables:
            draw[name] = np.resize(truth[name], truth["changes"] + 1)
        return model, model._label_draws(draw, 1)

    def _criticise(self, groups: Groups) -> str | None:
        last_draws = groups["posterior"].isel(draw=slice(-30, None))
        draws, _ = self._layout.read_draws(last_draws, groups.get("segments"))
        segment = summaries.assign_segments(self._posterior, draws)
        misfits = Residuals(self._posterior, segment).list_misfits()
        return formatting.format_misfits(misfits, self.changes) if misfits else None

    def _read_draws(self, idata: xr.DataTree) -> tuple[Segmentations, Parameters]:
        posterior = self._get_posterior(idata)
        ragged = idata.children["segments"].to_dataset() if "segments" in idata.children else None
        return self._layout.read_draws(posterior, ragged)

    def _data_groups(self) -> Groups:
        y: Array = self._layout.observed_data.y.astype(self._posterior.model.dtype)
        constants = {
            "series": ("time", self.y.to_numpy()),
            "outlier_position": ("outlier", self._outlier_positions.copy()),
            **{name: ("time", v.copy()) for name, v in self._posterior.data.columns.items()},
        }
        return {
            "observed_data": xr.Dataset({"y": ("time", y)}, {"time": self._schema.coords["time"]}),
            "constant_data": xr.Dataset(constants, {"time": self._layout.time}),
        }

    def _settings(self) -> dict[str, Any]:
        return {"name": self.y.name, **self._get_posterior_settings()}

    def _get_posterior_settings(self) -> dict[str, Any]:
        return {"changes": self.changes, "family": self.family, **self._priors}

    @classmethod
    def _restore(cls, idata: xr.DataTree, settings: dict[str, Any]) -> Self:
        stored = idata.children["constant_data"].to_dataset()
        labels = from_coordinate(stored["time"])
        y = pd.Series(stored["series"].to_numpy(), labels, name=settings.pop("name"))
        for name in FAMILIES[settings["family"]].column_names:
            settings[name] = stored[name].to_numpy()
        return cls(y, outliers=stored["outlier_position"].to_numpy().tolist(), **settings)

    def _replicate(self, idata: xr.DataTree, rng: np.random.Generator) -> xr.Dataset:
        model, data = self._posterior.model, self._layout.observed_data
        values = model.draw_observations(data, self._expand_parameters(idata), rng)
        return self._label_pointwise(idata, values.astype(model.dtype))

    def _pointwise_log_likelihood(self, idata: xr.DataTree) -> xr.Dataset:
        model, data = self._posterior.model, self._layout.observed_data
        values = model.compute_log_density(data, self._expand_parameters(idata))
        return self._label_pointwise(idata, values)

    def _expand_parameters(self, idata: xr.DataTree) -> Parameters:
        """Return each draw's parameters at each observed point."""
        (draws, parameters), positions = self._read_draws(idata), self._layout.observed_positions
        check_pointwise_memory(4 * len(draws.changes) * len(positions))
        return {name: draws.expand_values(values, positions) for name, values in parameters.items()}

    def _label_pointwise(self, idata: xr.DataTree, values: Array) -> xr.Dataset:
        return build_derived_dataset(idata, "y", ("time",), values, self._schema.coords)
