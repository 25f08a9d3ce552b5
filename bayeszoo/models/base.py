"""The base class of every model: `fit`, and the defaults of the other members."""

import inspect
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import xarray as xr

from bayeszoo import __version__
from bayeszoo.core.arrays import Seed
from bayeszoo.core.errors import ConvergenceWarning, InputError, ModelWarning, emit_warning
from bayeszoo.core.lazy_types import Figure, PyMCModel
from bayeszoo.core.random import create_rng
from bayeszoo.core.validation import (
    create_argument_error,
    reject_unknown_arguments,
    validate_bool,
    validate_choice,
)
from bayeszoo.core.warning_filters import preserve_warning_filters
from bayeszoo.diagnostics.convergence import Convergence, assess_convergence
from bayeszoo.diagnostics.protocol import ExactPosterior
from bayeszoo.diagnostics.scalars import get_posterior
from bayeszoo.inference.mcmc.chains import run_chains
from bayeszoo.inference.mcmc.kernel import Draws, GeneratorKernel, Kernel
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.models import defaults
from bayeszoo.models.provenance import build_provenance, check_provenance, get_class_path
from bayeszoo.models.schema import Schema
from bayeszoo.reporting.report import Picture, Table

type Groups = dict[str, xr.Dataset]
type Sampler = Callable[..., Groups]  # takes a Run, and the model's fit_options as keywords


class Simulation(NamedTuple):
    """Simulated data and the parameters that generated them.

    Attributes
    ----------
    data : object
        The data, as the constructor accepts them.
    truth : dict
        The value of each variable.
    """

    data: Any
    truth: dict[str, Any]


class Model(ABC):
    """Data and priors, fixed at construction, with the methods that sample their posterior.

    A subclass defines `priors`, `to_pymc` and `_data`. Every other member has a default.

    Attributes
    ----------
    title : str
        The heading of the report.
    latent : tuple of str
        The variables with one entry per observation, which summaries omit.
    fit_options : tuple of str
        The additional keywords that `fit` accepts.
    """

    registry: ClassVar[dict[str, type[Model]]] = {}
    title: ClassVar[str] = "A Bayesian model"
    latent: ClassVar[tuple[str, ...]] = ()
    fit_options: ClassVar[tuple[str, ...]] = ()
    _memory_hint: ClassVar[str] = "Reduce draws or chains."

    def __init_subclass__(cls) -> None:
        Model.registry[get_class_path(cls)] = cls

    @property
    def methods(self) -> tuple[str, ...]:
        """The names that `fit` accepts as `method`, besides "auto"."""
        return tuple(self._samplers())

    @preserve_warning_filters()
    def fit(
        self,
        /,
        method: str = "auto",
        draws: int = 1000,
        *,
        tune: int = 1000,
        chains: int = 4,
        cores: int | None = None,
        random_seed: Seed = None,
        progressbar: bool = True,
        compute_convergence_checks: bool = True,
        **options: Any,
    ) -> xr.DataTree:
        """Draw from the posterior.

        Parameters
        ----------
        method : str, default "auto"
            One of auto, exact, gibbs, pymc and textbook that the model has. Auto is exact when
            that is cheap, and otherwise the fastest sampler.
        draws : int, default 1000
            The number of draws kept from each chain.
        tune : int, default 1000
            The number of iterations discarded from the start of each chain.
        chains : int, default 4
            The number of chains.
        cores : int, optional
            The number of chains that run at once. It does not affect the draws.
        random_seed : int, SeedSequence or Generator, optional
            Makes the draws reproducible.
        progressbar : bool, default True
            Show a progress bar during a fit that takes over a second.
        compute_convergence_checks : bool, default True
            Warn unless the chains have converged.
        **options
            The keywords named in `fit_options`.

        Returns
        -------
        xarray.DataTree
            The draws and the data, with the same variables and labels for every method.

        Examples
        --------
        >>> import bayeszoo as bz
        >>> idata = bz.NormalVariance([1, -2, 3]).fit(draws=500, random_seed=1)
        >>> idata.posterior["variance"].shape
        (4, 500)
        """
        reject_unknown_arguments("fit", options, self.fit_options)
        samplers = self._samplers()
        method = validate_choice("method", method, ("auto", *samplers))
        method = self._cheapest_method() if method == "auto" else method
        should_check = validate_bool("compute_convergence_checks", compute_convergence_checks)
        start_time = time.perf_counter()
        run = Run.from_arguments(draws, tune, chains, cores, random_seed, progressbar)
        with run.progress:
            groups = samplers[method](run, **options)
        settings = {"draws": run.draws, "tune": run.tune, "chains": run.chains}
        attrs = {
            **self._build_provenance(),
            "method": method,
            "fit_settings": json.dumps(settings | {"random_seed": run.seed}),
            "sampling_time": time.perf_counter() - start_time,
            "bayeszoo_version": __version__,
        }
        root = {"/": xr.Dataset(attrs=attrs)}
        idata = xr.DataTree.from_dict(root | groups | self._data_groups())
        if should_check and method != "exact":
            convergence = self._assess_convergence(idata)
            if convergence.status != "converged":
                emit_warning(str(convergence), ConvergenceWarning)
        if model_warning := self._criticise(groups):
            idata.attrs["model_warning"] = model_warning
            emit_warning(model_warning, ModelWarning)
        return idata

    @preserve_warning_filters()
    def predict(self, idata: xr.DataTree, random_seed: Seed = None) -> xr.DataTree:
        """Draw from the posterior predictive distribution.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.
        random_seed : int, SeedSequence or Generator, optional
            Makes the draws reproducible.

        Returns
        -------
        xarray.DataTree
            `idata` itself, with the group `posterior_predictive` added.
        """
        rng = create_rng(random_seed)
        idata["posterior_predictive"] = xr.DataTree(self._replicate(idata, rng))
        return idata

    @preserve_warning_filters()
    def log_likelihood(self, idata: xr.DataTree) -> xr.DataTree:
        """Compute the pointwise log likelihood, which `arviz.loo` needs.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        xarray.DataTree
            `idata` itself, with the group `log_likelihood` added.
        """
        idata["log_likelihood"] = xr.DataTree(self._pointwise_log_likelihood(idata))
        return idata

    def comparable(self, posterior: xr.Dataset) -> xr.Dataset:
        """Map draws to quantities that do not depend on arbitrary labels or rotations.

        Parameters
        ----------
        posterior : xarray.Dataset
            Draws of some or all of the variables.

        Returns
        -------
        xarray.Dataset
            The quantities of `exact()` that these draws determine.
        """
        if not isinstance(posterior, xr.Dataset):
            raise create_argument_error(
                "posterior", "an xarray.Dataset", posterior, 'Use idata["posterior"].to_dataset().'
            )
        return self._comparable(posterior)

    def from_prior(self, rng: np.random.Generator) -> tuple[Self, xr.DataTree]:
        """Draw parameters from the prior, and a data set given them.

        Parameters
        ----------
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        model : Model
            This model on the simulated data.
        truth : xarray.DataTree
            The parameters, as a fit of one draw.
        """
        if not isinstance(rng, np.random.Generator):
            raise create_argument_error("rng", "a numpy.random.Generator", rng)
        model, truth = self._from_prior(rng)
        return model, xr.DataTree.from_dict(truth)

    def headline(self, idata: xr.DataTree) -> str:
        """State the main result.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        str
            The sentence that opens the report.
        """
        return self.describe(idata).partition("\n")[0]

    def pictures(self, idata: xr.DataTree) -> dict[str, Picture]:
        """List the report's figures.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        dict of Picture
            Each figure's caption and plotting function, by file stem.
        """
        caption = (inspect.getdoc(self.plot) or "").partition(".")[0]
        return {"picture": Picture(caption and f"{caption}.", lambda: self.plot(idata))}

    def tables(self, idata: xr.DataTree) -> dict[str, Table]:
        """List the report's tables, besides the summary.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        dict of Table
            Each table's caption and DataFrame, by file stem.
        """
        return {}

    @property
    @abstractmethod
    def priors(self) -> dict[str, Any]:
        """The priors in force, as a dict of the constructor's arguments."""

    @abstractmethod
    def to_pymc(self) -> PyMCModel:
        """Declare the model in PyMC.

        Returns
        -------
        pymc.Model
            A new model, which `pm.sample()` samples without further arguments.
        """

    def __repr__(self) -> str:
        priors = (f"{name} = {value}" for name, value in self.priors.items())
        return "\n  ".join([type(self).__name__, *priors])

    def exact(self) -> ExactPosterior:
        """Compute the exact posterior, or raise InputError if the model has none.

        Returns
        -------
        ExactPosterior
            Its `mean`, `sd`, `mode`, `pmf` and `log_evidence`.
        """
        raise InputError(f"The posterior of {type(self).__name__} has no closed form. Use fit().")

    def estimate(self, idata: xr.DataTree) -> xr.Dataset:
        """Compute point estimates.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        xarray.Dataset
            Posterior means of the continuous variables and modes of the discrete ones.
        """
        return defaults.compute_estimates(self._get_posterior(idata))

    def describe(self, idata: xr.DataTree) -> str:
        """Describe the posterior in sentences.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        str
            The estimates, with their 95% credible intervals.
        """
        return defaults.describe_posterior(self._get_parameter_draws(idata))

    def plot(self, idata: xr.DataTree) -> Figure:
        """Each parameter's mean, with its 50% and 95% credible intervals.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        matplotlib.figure.Figure
            One panel per variable.
        """
        from bayeszoo.reporting.plots import plot_posterior_intervals

        return plot_posterior_intervals(self._get_parameter_draws(idata))

    def _samplers(self) -> dict[str, Sampler]:
        return {"pymc": self._sample_with_pymc}

    def _cheapest_method(self) -> str:
        return self.methods[0]

    def _data(self) -> dict[str, Any]:
        """Return the constructor's data arguments, named as in the PyMC model."""
        raise NotImplementedError(f"{type(self).__name__} must define _data or _data_groups.")

    def _data_groups(self) -> Groups:
        """Return `observed_data`, and in `constant_data` whatever else `_restore` needs."""
        return {"observed_data": defaults.label_arrays(self._data())}

    def _settings(self) -> dict[str, Any]:
        """Return the constructor's other arguments, with every default resolved."""
        return self.priors

    def _get_posterior_settings(self) -> dict[str, Any]:
        """Return the settings that affect the posterior, which a fit records and must match."""
        return self._settings()

    def _build_provenance(self) -> dict[str, str]:
        return build_provenance(type(self), self._get_posterior_settings())

    @classmethod
    def _restore(cls, idata: xr.DataTree, settings: dict[str, Any]) -> Self:
        observed = idata.children["observed_data"].to_dataset()
        return cls(
            **{str(name): values.to_numpy() for name, values in observed.items()}, **settings
        )

    def _replicate(self, idata: xr.DataTree, rng: np.random.Generator) -> xr.Dataset:
        return defaults.draw_predictive(self.to_pymc, self._get_posterior(idata), rng)

    def _pointwise_log_likelihood(self, idata: xr.DataTree) -> xr.Dataset:
        return defaults.compute_log_likelihood(self.to_pymc, self._get_posterior(idata))

    @staticmethod
    def _sampler_of(chain: Callable[[np.random.Generator], Iterator[Mapping[str, Any]]]) -> Sampler:
        """Return a sampler from a generator that yields a dict of values per iteration."""

        def sample(run: Run) -> Groups:
            draws = run_chains(GeneratorKernel(chain), run)
            first = defaults.label_arrays({name: values[0] for name, values in draws.items()})
            dims = {name: tuple(map(str, first[name].dims)) for name in draws}
            return {"posterior": Schema(dims, first.coords).label_draws(draws, run.chains)}

        return sample

    @property
    def _schema(self) -> Schema:
        """The posterior's variables. A model that declares none has those of its samplers."""
        return Schema({})

    def _get_run_schema(self, run: Run) -> Schema:
        """Return the variables that this run keeps. An override takes the `fit_options` too."""
        return self._schema

    def _label_draws(self, draws: Draws, chains: int) -> Groups:
        return {"posterior": self._schema.label_draws(draws, chains)}

    def _create_sampler(self, draw: Callable[[Run, Schema], Draws]) -> Sampler:
        """Add the memory check and the labels to a function that returns arrays."""

        def sample(run: Run, **options: Any) -> Groups:
            schema = self._get_run_schema(run, **options)
            schema.check_memory(run.total_draws, self._memory_hint)
            return self._label_draws(draw(run, schema), run.chains)

        return sample

    def _create_mcmc_sampler(self, create_kernel: Callable[[], Kernel[Any]]) -> Sampler:
        return self._create_sampler(lambda run, _: run_chains(create_kernel(), run))

    def _sample_with_pymc(self, run: Run, **options: Any) -> Groups:
        from bayeszoo.inference.pymc_steps.kernel_step import create_kernel_step
        from bayeszoo.inference.pymc_steps.sampling import PYMC_LOCK, sample_model

        schema = self._get_run_schema(run, **options)
        # PyMC stores the tuning draws, and copies its trace once.
        schema.check_memory(2 * run.chains * (run.draws + run.tune), self._memory_hint)
        with PYMC_LOCK:
            model = self.to_pymc()
            step, var_names = create_kernel_step(model), list(schema.dims) or None
            groups = sample_model(model, run, step=step, var_names=var_names)
        if schema.dims:
            groups |= self._label_draws(schema.read_draws(groups["posterior"]), run.chains)
        return groups

    def _from_prior(self, rng: np.random.Generator) -> tuple[Self, Groups]:
        raise InputError(
            f"{type(self).__name__} does not define _from_prior, so it cannot simulate."
        )

    def _comparable(self, posterior: xr.Dataset) -> xr.Dataset:
        return posterior

    def _get_monitored(self, posterior: xr.Dataset) -> xr.Dataset:
        """Return the quantities whose R-hat and effective sample size `fit` checks."""
        return self.comparable(posterior)

    def _assess_convergence(self, idata: xr.DataTree) -> Convergence:
        return assess_convergence(idata, self._get_monitored, self.to_pymc)

    @property
    def _has_verified_samplers(self) -> bool:
        """Whether the samplers are the zoo's own, which its tests compare with brute force."""
        return self._samplers.__module__.startswith("bayeszoo.")

    def _criticise(self, groups: Groups) -> str | None:
        """Return a warning if these draws show that the model does not fit the data."""
        return None

    def _get_posterior(self, idata: xr.DataTree) -> xr.Dataset:
        """Return the posterior group, or raise unless `idata` is a fit of this model."""
        posterior = get_posterior(idata)
        if not self._matches_data(idata):
            raise InputError("idata is a fit of other data than this model's.")
        if "posterior_settings" in idata.attrs:  # a fit from pm.sample has no record
            check_provenance(self._build_provenance(), idata.attrs, self.registry)
        self._schema.validate_posterior(posterior)
        return posterior

    def _get_parameter_draws(self, idata: xr.DataTree) -> xr.Dataset:
        return self._get_posterior(idata).drop_vars(self.latent, errors="ignore")

    def _validate_optional_fit(self, idata: xr.DataTree | None) -> None:
        if idata is not None:
            self._get_posterior(idata)

    def _matches_data(self, idata: xr.DataTree) -> bool:
        """Compare the data that `idata` has: a fit from `pm.sample` lacks most constants."""
        for group, expected in self._data_groups().items():
            actual = idata.children[group].data_vars if group in idata.children else {}
            for name in map(str, expected):
                if name in actual:
                    if not _has_equal_values(actual[name], expected[name]):
                        return False
                elif actual and group == "observed_data":
                    return False
        return True


def _has_equal_values(actual: Any, expected: xr.DataArray) -> bool:
    return np.array_equal(actual, expected) or (  # equal_nan is much slower
        expected.dtype.kind in "fcmM" and np.array_equal(actual, expected, equal_nan=True)
    )


def create_prior_error(required_arguments: str) -> InputError:
    return InputError(
        "Drawing from the prior needs a prior that is proper and does not depend on the data. "
        f"Pass {required_arguments}."
    )


def call_simulator(
    simulate: Callable[..., Simulation], *arguments: Any, **keywords: Any
) -> Simulation:
    """Call `simulate`, raising InputError rather than TypeError for an unknown keyword."""
    reject_unknown_arguments("simulate", keywords, inspect.signature(simulate).parameters)
    return simulate(*arguments, **keywords)
