"""The model of multinomial rows with known totals and interval-censored cells."""

import math
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Floats, Ints, Seed
from bayeszoo.core.errors import InputError, IntractableError
from bayeszoo.core.formatting import format_label, format_log_size, format_mean_and_interval
from bayeszoo.core.labels import from_coordinate, to_coordinate
from bayeszoo.core.lazy_types import Figure, IntSeries, PyMCModel
from bayeszoo.core.limits import check_pointwise_memory
from bayeszoo.core.random import create_rng
from bayeszoo.core.validation import validate_probability
from bayeszoo.inference.censored import gibbs, textbook
from bayeszoo.inference.censored.bounds import compute_log_completion_count
from bayeszoo.inference.censored.exact import DirichletMixture
from bayeszoo.inference.censored.rows import RowWorkspace, add_log_likelihoods
from bayeszoo.inference.mcmc.kernel import GeneratorKernel
from bayeszoo.models.arguments import validate_concentration
from bayeszoo.models.base import Groups, Model, Sampler, Simulation, call_simulator
from bayeszoo.models.censored import formatting, summaries
from bayeszoo.models.censored.exact import ExactCensored
from bayeszoo.models.censored.predictive_check import PredictiveCheck, run_predictive_check
from bayeszoo.models.censored.simulation import simulate_table
from bayeszoo.models.censored.table import format_cells
from bayeszoo.models.censored.validation import validate_table
from bayeszoo.models.draws import build_derived_dataset, pool_chains
from bayeszoo.models.schema import Schema
from bayeszoo.reporting.report import Table

# The size of an enumeration is completions * (hidden cells + categories).
_MAX_AUTO_EXACT_SIZE = 500_000  # above this, the Gibbs sampler is faster
_MAX_EXACT_SIZE = 30_000_000  # 240 MB
_CHECK_DRAWS, _QUICK_CHECK_DRAWS = 1000, 100  # for predictive_check, and for the one in every fit
_MIN_P = 1e-300  # keeps log(p) finite


class CensoredMultinomial(Model):
    """Multinomial rows that share one p, with some cells known only within bounds.

    ::

        p ~ Dirichlet(concentration)
        row[i] ~ Multinomial(totals[i], p), observed within each cell's bounds

    Parameters
    ----------
    table : array_like, DataFrame or dict of columns
        The counts and bounds, such as 41, ">=11", "<5", "1-9", "*" or a blank, with a column
        per category. pandas labels are kept, and a first column of words or dates labels the
        rows.
    totals : int, sequence, Series or str, optional
        The row totals: one number, one per row, or the name of their column. It is optional
        if a column is named "total", or if no cell is hidden.
    concentration : float, sequence or mapping, default 1
        The concentration of the Dirichlet prior: one number, or one per category.
    suppressed : (int, int or None), optional
        The minimum and maximum count of a * or blank cell. By default, any count up to the
        row's total.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> table = [[41, ">=11", ">=11", 13], [38, 32, ">=11", ">=11"]]
    >>> model = bz.CensoredMultinomial(table, totals=100, concentration=2)
    >>> model.exact().mean["p"].values.round(4)
    array([0.3894, 0.3046, 0.1645, 0.1414])
    """

    title = "A table with hidden cells"
    latent = ("hidden",)

    def __init__(
        self,
        table: Any,
        totals: Any = None,
        *,
        concentration: Any = 1,
        suppressed: tuple[int, int | None] | None = None,
    ) -> None:
        self._table = validate_table(table, totals, suppressed)
        self._alpha = validate_concentration(concentration, self._table.categories, "category")

    @property
    def priors(self) -> dict[str, Any]:
        """The `concentration` in force, as a dict of the constructor's arguments."""
        alpha = self._alpha
        return {"concentration": alpha.tolist() if np.ptp(alpha) else alpha.item(0)}

    @property
    def bounds(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The lower and upper bounds as two DataFrames, not tightened by the other cells."""
        table = self._table
        to_frame = partial(pd.DataFrame, index=table.rows, columns=table.categories, copy=True)
        return to_frame(table.lower), to_frame(table.upper)

    @property
    def totals(self) -> IntSeries:
        """The row totals, as a Series."""
        return pd.Series(self._table.totals, self._table.rows, name="total", copy=True)

    def __repr__(self) -> str:
        return formatting.format_model(self._table, self._alpha)

    def exact(self) -> ExactCensored:
        """Enumerate the completions, or raise IntractableError if there are too many.

        Returns
        -------
        ExactCensored
            The exact posterior of `p` and `hidden`.
        """
        return ExactCensored(self._table, self._enumerate_mixture())

    def to_pymc(self) -> PyMCModel:
        """Declare the model in PyMC.

        Returns
        -------
        pymc.Model
            A new model, which `pm.sample()` samples without further arguments.
        """
        from bayeszoo.models.censored.pymc_model import build_pymc_model

        return build_pymc_model(self._table, self._alpha)

    def estimate(self, idata: xr.DataTree) -> xr.Dataset:
        """Compute point estimates.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        xarray.Dataset
            The posterior mean of `p`, and as `hidden` each row's most probable completion.
        """
        (p, hidden), coords = self._read_draws(idata), self._table.coords
        mode = summaries.find_modal_completion(self._table, hidden)
        variables = {"p": ("category", p.mean(axis=0)), "hidden": ("cell", mode)}
        return xr.Dataset(variables, {dim: coords[dim] for dim in ("category", "cell")})

    def hidden_cells(self, idata: xr.DataTree, prob: float = 0.95) -> pd.DataFrame:
        """Summarize each hidden cell's posterior.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.
        prob : float, default 0.95
            The probability of the equal-tailed credible interval.

        Returns
        -------
        pandas.DataFrame
            By (row, category): the feasible range `least` to `most`, `mean`, `sd`, the interval's
            limits and `mode`.

        Examples
        --------
        >>> import bayeszoo as bz
        >>> model = bz.CensoredMultinomial([[2, "<5", "*"]], totals=10)
        >>> model.hidden_cells(model.fit(random_seed=1))["least"].tolist()
        [0, 4]
        """
        hidden, prob = self._read_draws(idata)[1], validate_probability("prob", prob)
        return summaries.summarize_hidden_cells(self._table, hidden, prob)

    def predictive_check(self, idata: xr.DataTree, random_seed: Seed = 0) -> PredictiveCheck:
        """Test whether the rows differ more than a shared p allows.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.
        random_seed : int, SeedSequence or Generator, default 0
            The seed of the replicated tables.

        Returns
        -------
        PredictiveCheck
            Its `p_value`, and in `by_row` each row's excess deviance.
        """
        rng = create_rng(random_seed)
        return run_predictive_check(self._table, *self._read_draws(idata), _CHECK_DRAWS, rng)

    def tables(self, idata: xr.DataTree) -> dict[str, Table]:
        """List the report's tables, besides the summary.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        dict of Table
            "hidden_cells", if any cell is hidden.
        """
        if not self._table.hidden.any():
            return {}
        caption = "Each hidden cell's feasible range and posterior summary."
        return {"hidden_cells": Table(caption, self.hidden_cells(idata))}

    def describe(self, idata: xr.DataTree) -> str:
        """Describe the posterior.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        str
            The means and 95% credible intervals, and the posterior predictive check.
        """
        summary = formatting.format_posterior(self._table, *self._read_draws(idata))
        return f"{summary}\n{self.predictive_check(idata)!r}"

    def headline(self, idata: xr.DataTree) -> str:
        """State the main result.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        str
            The category with the largest p, and its credible interval.
        """
        index = int((p := self._read_draws(idata)[0]).mean(axis=0).argmax())
        name, share = self._table.categories[index], format_mean_and_interval(p[:, index])
        return f"The largest category is {format_label(name)}, with a share of {share}."

    def plot(self, idata: xr.DataTree) -> Figure:
        """Credible intervals of p and the hidden cells, and the posterior predictive check.

        Parameters
        ----------
        idata : xarray.DataTree
            A fit of this model.

        Returns
        -------
        matplotlib.figure.Figure
            At most 24 categories and 24 cells are shown.
        """
        from bayeszoo.models.censored.plotting import plot_fit

        p, cells = self._read_draws(idata)[0], self.hidden_cells(idata)
        return plot_fit(self._table, p, cells, self.predictive_check(idata))

    @classmethod
    def simulate(cls, totals: Any, *, random_seed: Seed = None, **arguments: Any) -> Simulation:
        """Simulate a table whose small counts are suppressed.

        Parameters
        ----------
        totals : int or sequence of int
            The total of each row.
        random_seed : int, SeedSequence or Generator, optional
            Makes the draws reproducible.
        **arguments
            `p` is one probability vector, or one per row. Without it, p is drawn from
            Dirichlet(`concentration`), which needs a value per category. Counts within
            `suppressed`, by default (0, 4), are replaced by that range.

        Returns
        -------
        Simulation
            The table as `data`, and "p", "hidden" and "counts" in `truth`.

        Examples
        --------
        >>> import bayeszoo as bz
        >>> bz.CensoredMultinomial.simulate([20, 30], p=[0.9, 0.1], random_seed=1).data.shape
        (2, 2)
        """
        return call_simulator(simulate_table, totals, random_seed, **arguments)

    @cached_property
    def _schema(self) -> Schema:
        dims = {"p": ("category",)} | ({"hidden": ("cell",)} if self._table.hidden.any() else {})
        return Schema(dims, self._table.coords, {"hidden": np.int64}, optional=("hidden",))

    def _samplers(self) -> dict[str, Sampler]:
        bounds, alpha = self._table.bounds, self._alpha
        generate = partial(textbook.generate_draws, bounds, alpha)
        return {
            "exact": self._create_sampler(
                lambda run, _: self._enumerate_mixture().draw_posterior(run.total_draws, run.rng)
            ),
            "gibbs": self._create_mcmc_sampler(lambda: gibbs.GibbsKernel(bounds, alpha)),
            "pymc": self._sample_with_pymc,
            "textbook": self._create_mcmc_sampler(lambda: GeneratorKernel(generate)),
        }

    def _count_completions(self, max_size: int) -> tuple[float, bool]:
        """Return the log of their number, and whether their enumeration exceeds `max_size`."""
        bounds = self._table.bounds
        limit = max(max_size // (len(bounds.lower) + len(self._alpha)), 1)
        log_count = compute_log_completion_count(bounds, limit)
        return log_count, log_count > math.log(limit + 0.5)

    def _cheapest_method(self) -> str:
        return "gibbs" if self._count_completions(_MAX_AUTO_EXACT_SIZE)[1] else "exact"

    def _enumerate_mixture(self) -> DirichletMixture:
        log_count, is_too_large = self._count_completions(_MAX_EXACT_SIZE)
        if is_too_large:
            raise IntractableError(
                f"table has at least {format_log_size(log_count)} completions, too many for the "
                "exact posterior. Use fit(method='gibbs')."
            )
        return DirichletMixture(self._table.bounds, self._alpha)

    def _from_prior(self, rng: np.random.Generator) -> tuple[Self, Groups]:
        """Censor each hidden cell to the interval that it falls in: below, within or above."""
        table, p = self._table, rng.dirichlet(self._alpha)
        counts = rng.multinomial(table.totals, p)
        cases = [~table.hidden, counts < table.lower, counts > table.upper]
        lower = np.select(cases, [counts, 0, table.upper + 1], table.lower)
        upper = np.select(cases, [counts, table.lower - 1, table.totals[:, None]], table.upper)
        cells = pd.DataFrame(format_cells(lower, upper, table.hidden), table.rows, table.categories)
        model = type(self)(cells, table.totals, concentration=self._alpha)
        truth = {"p": np.maximum(p, _MIN_P)[None], "hidden": counts[table.hidden][None]}
        return model, model._label_draws(truth, 1)

    def _criticise(self, groups: Groups) -> str | None:
        (p, hidden), rng = self._pool_draws(groups["posterior"]), np.random.default_rng(0)
        check = run_predictive_check(self._table, p, hidden, _QUICK_CHECK_DRAWS, rng)
        return check.format_warning()

    def _pool_draws(self, posterior: xr.Dataset) -> tuple[Floats, Ints]:
        p = pool_chains(posterior["p"])
        if not self._table.hidden.any():
            return p, np.empty((len(p), 0), np.int64)
        if "hidden" not in posterior:
            raise InputError("idata.posterior lacks the model's variable 'hidden'.")
        return p, pool_chains(posterior["hidden"])

    def _read_draws(self, idata: xr.DataTree) -> tuple[Floats, Ints]:
        return self._pool_draws(self._get_posterior(idata))

    def _data_groups(self) -> Groups:
        table, dims = self._table, ("row", "category")
        coords = {dim: table.coords[dim] for dim in dims}
        observed = xr.Dataset({"counts": (dims, table.lower.copy())}, coords)
        constants = {
            "upper": (dims, table.upper.copy()),
            "is_hidden": (dims, table.hidden.astype(np.int8)),
            "total": ("row", table.totals.copy()),
        }
        coords["row"] = to_coordinate("row", table.rows)  # with any duplicate labels
        return {"observed_data": observed, "constant_data": xr.Dataset(constants, coords)}

    @classmethod
    def _restore(cls, idata: xr.DataTree, settings: dict[str, Any]) -> Self:
        stored = idata.children["constant_data"].to_dataset()
        lower = idata.children["observed_data"].to_dataset()["counts"].to_numpy()
        cells = format_cells(lower, stored["upper"].to_numpy(), stored["is_hidden"].to_numpy() == 1)
        rows, categories = from_coordinate(stored["row"]), from_coordinate(stored["category"])
        return cls(pd.DataFrame(cells, rows, categories), stored["total"].to_numpy(), **settings)

    def _replicate(self, idata: xr.DataTree, rng: np.random.Generator) -> xr.Dataset:
        p, table = self._read_draws(idata)[0], self._table
        check_pointwise_memory(len(p) * table.lower.size)
        tables = rng.multinomial(table.totals, p[:, None])
        return build_derived_dataset(idata, "counts", ("row", "category"), tables, table.coords)

    def _pointwise_log_likelihood(self, idata: xr.DataTree) -> xr.Dataset:
        table = self._table
        p = np.array(pool_chains(self._get_posterior(idata)["p"]), float, order="C")
        check_pointwise_memory(2 * len(p) * len(table.rows))
        values = table.log_coefficients + np.log(np.maximum(p, _MIN_P)) @ table.visible.T
        add_log_likelihoods(table.bounds, p, RowWorkspace.from_bounds(table.bounds), values)
        return build_derived_dataset(idata, "counts", ("row",), values, table.coords)
