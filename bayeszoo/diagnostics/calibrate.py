"""Simulation-based calibration (Talts et al., 2018; Modrák et al., 2023).

Draw true parameters from the prior, and data from them. The draws of a correct sampler and the true
parameters are then exchangeable, so the rank of the true value among the draws is uniform, for any
function of parameters and data.
"""

import functools
import math
from concurrent.futures import Executor
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Array, Seed, select_evenly_spaced
from bayeszoo.core.errors import InputError, collect_warnings
from bayeszoo.core.formatting import format_count, format_list
from bayeszoo.core.lazy_types import Figure
from bayeszoo.core.parallel import run_jobs
from bayeszoo.core.random import spawn_seeds
from bayeszoo.core.validation import validate_integer
from bayeszoo.diagnostics.convergence import compute_mean_ess
from bayeszoo.diagnostics.draw_parsing import parse_draws
from bayeszoo.diagnostics.protocol import Fittable
from bayeszoo.diagnostics.sampling import (
    Sampler,
    create_template,
    fit_quietly,
    list_extra_groups,
    validate_lengths,
    validate_model,
    validate_sampler,
)
from bayeszoo.diagnostics.scalars import stack_entries
from bayeszoo.diagnostics.significance import SIGNIFICANCE_LEVEL
from bayeszoo.diagnostics.verdict import (
    MAX_REASONS,
    MIN_CHAIN_LENGTH,
    POWER_QUANTILE,
    Verdict,
    format_verdict,
)

_MAX_SIMULATIONS = 1_000_000
_MAX_ENTRIES = 8  # ranked for each variable; more would reduce the power of every test
_DRAWS_PER_ESS = 0.5  # after thinning: draws two autocorrelation times apart are near independent
_CENTER_DRAWS = 200  # locate the posterior mean to 0.07 sd; any center gives a valid test
_LOG_LIKELIHOOD, _LOG_LIKELIHOOD_TOLERANCE = "log likelihood", 1e-7  # rounding error of the sum
# A pass needs these. 50 simulations detect a bias of about 0.8 posterior sds.
_MIN_SIMULATIONS, _MIN_THINNED_DRAWS, _MAX_ERROR_RATIO = 50, 8, 0.05
_MAX_PANELS, _PANEL_COLUMNS = 12, 3


class _Simulatable(Fittable, Protocol):
    def from_prior(self, rng: np.random.Generator) -> tuple[Self, xr.DataTree]: ...

    def log_likelihood(self, idata: xr.DataTree) -> xr.DataTree: ...


def calibrate(
    model: _Simulatable,
    sampler: Sampler = "auto",
    *,
    simulations: int = 300,
    draws: int = 500,
    tune: int = 200,
    executor: Executor | None = None,
    random_seed: Seed = None,
    progressbar: bool = True,
) -> Calibration:
    """Test a sampler on data sets that are simulated from the prior.

    Parameters
    ----------
    model : Model
        Supplies the priors and the shape of the data, but not their values. The priors must be
        proper and given explicitly.
    sampler : str or callable, default "auto"
        One of `model.methods`, or a function ``(model, draws, rng)`` that returns one chain.
    simulations : int, default 300
        Number of data sets.
    draws : int, default 500
        Number of draws to keep from each run, before thinning.
    tune : int, default 200
        Number of initial draws to discard. A function is asked for ``tune + draws`` draws.
    executor : concurrent.futures.Executor, optional
        Runs the simulations. By default they run in the calling thread.
    random_seed : int, numpy.random.SeedSequence or numpy.random.Generator, optional
        A seed gives the same result on every executor.
    progressbar : bool, default True
        Whether to show a progress bar.

    Returns
    -------
    Calibration
        The verdict and the ranks. Print it to read the reasons.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> model = bz.NormalVariance([1, -1, 2, 0], variance_prior=(4, 1))
    >>> bz.calibrate(model, simulations=50, draws=50, random_seed=1, progressbar=False).verdict
    'pass'
    """
    validate_model(model)
    validate_sampler(sampler, model.methods)
    draws, tune = validate_lengths(draws, tune, MIN_CHAIN_LENGTH)
    simulations = validate_integer("simulations", simulations, 1, _MAX_SIMULATIONS)
    jobs = [(seed,) for seed in spawn_seeds(random_seed, simulations)]
    with collect_warnings():
        model.from_prior(np.random.default_rng(0))  # rejects an unsuitable prior before any work
    simulate = functools.partial(_run_simulation, model, sampler, draws, tune)
    results = run_jobs(simulate, jobs, executor, "Calibrating", progressbar)
    errors = [result for result in results if isinstance(result, Exception)]
    if len(errors) == len(results):
        raise errors[0]
    return Calibration([result for result in results if not isinstance(result, Exception)], errors)


class _SimulationResult(NamedTuple):
    ranks: dict[str, float]  # of the true value of each quantity, between 0 and 1
    draw_count: int  # after thinning
    checked: list[str]
    is_partial: bool  # whether the draws lack a variable, or have one that the model lacks
    likelihood_error: str  # why the log likelihood was not ranked, if it was not


def _run_simulation(
    model: _Simulatable, sampler: Sampler, draws: int, tune: int, seed: int
) -> _SimulationResult:
    rng = np.random.default_rng(seed)
    settings = {"tune": tune, "chains": 1, "cores": 1, "random_seed": rng}
    with collect_warnings():
        model, truth = model.from_prior(rng)
        variable_count = len(truth["posterior"].data_vars)
        if callable(sampler):
            variable_count += len(list_extra_groups(truth))  # a function cannot return these
            idata, incomplete, ignored = _parse_chain(
                sampler(model, tune + draws, rng), truth, draws
            )
        else:
            idata, incomplete, ignored = fit_quietly(model, sampler, draws, **settings), [], []
        center, likelihood_error = None, ""
        try:
            if incomplete:
                raise InputError(f"The draws lack entries of {format_list(incomplete)}.")
            quantities = _compute_quantities(model, idata, None)
        except InputError as error:
            likelihood_error, fit = (
                str(error),
                fit_quietly(model, "auto", _CENTER_DRAWS, **settings),
            )
            center = model.comparable(fit["posterior"].to_dataset())
            quantities = _compute_quantities(model, idata, center)
        true_values = _compute_quantities(model, truth, center)

    ranks, draw_count = _compute_ranks(quantities, true_values, rng)
    names = list(map(str, idata["posterior"].data_vars))
    checked = [name for name in names if name not in incomplete]
    checked += [name for name in ranks if name.partition("[")[0] in incomplete]
    is_partial = bool(incomplete or ignored) or len(names) < variable_count
    return _SimulationResult(ranks, draw_count, checked, is_partial, likelihood_error)


def _parse_chain(
    chain: Any, truth: xr.DataTree, draws: int
) -> tuple[xr.DataTree, list[str], list[str]]:
    """Return a function's last draws as a fit, its incomplete variables and its unmatched names.

    `truth` is restricted in place to the entries that the chain has.
    """
    parsed = parse_draws(chain, template := create_template(truth), max_draws=draws)
    if parsed.non_finite:
        raise InputError(f"Some draws of {format_list(parsed.non_finite)} are NaN or infinite.")
    posterior, incomplete = parsed.posterior.isel(chain=[0]), []
    true_values = truth["posterior"].to_dataset()[list(posterior)]
    for name in list(map(str, posterior)):
        if not (is_present := posterior[name][0, 0].notnull().to_numpy()).all():
            true_values[name] = true_values[name].where(is_present)
            incomplete.append(name)
        elif template[name].dtype.kind == "i":
            posterior[name] = posterior[name].round().astype(int)
    truth["posterior"] = xr.DataTree(true_values)
    return xr.DataTree.from_dict({"posterior": posterior}), incomplete, parsed.ignored


def _compute_quantities(
    model: _Simulatable, idata: xr.DataTree, center: xr.Dataset | None
) -> dict[str, Array]:
    """Return the draws of each quantity to rank, for one chain.

    One quantity must depend on the data, or a sampler of the prior would pass. It is the log
    likelihood or, if posterior draws `center` are given, the distance from their mean.
    """
    quantities, distances = {}, []
    for name, variable in model.comparable(idata["posterior"].to_dataset()).items():
        draws = stack_entries(variable)[:, 0]
        present = np.flatnonzero(~np.isnan(draws[:, 0]))
        for entry in present[select_evenly_spaced(len(present), _MAX_ENTRIES)]:
            index = [int(i) for i in np.unravel_index(entry, variable.shape[2:])]
            quantities[f"{name}{index or ''}"] = draws[entry]
        if center is not None:
            center_draws = stack_entries(center[name])[present, 0]
            z = (draws[present].T - center_draws.mean(axis=1)) / (center_draws.std(axis=1) + 1e-100)
            distances.append((z**2).sum(axis=1))
    if center is not None:
        return quantities | {"distance from the posterior mean": np.sum(distances, axis=0)}
    pointwise = model.log_likelihood(idata)["log_likelihood"].to_dataset().values()
    terms = np.concatenate([stack_entries(variable)[:, 0] for variable in pointwise])
    return quantities | {_LOG_LIKELIHOOD: terms.sum(axis=0)}


def _compute_ranks(
    quantities: dict[str, Array], true_values: dict[str, Array], rng: np.random.Generator
) -> tuple[dict[str, float], int]:
    """Return the ranks among the thinned draws, with random tie-breaking, and the draw count."""
    length = len(next(iter(quantities.values())))
    ess = np.nanmin([length, *(compute_mean_ess(values[None]) for values in quantities.values())])
    indices, ranks = (
        length - 1 - select_evenly_spaced(length, max(int(ess * _DRAWS_PER_ESS), 1)),
        {},
    )
    for name, values in quantities.items():
        tolerance = _LOG_LIKELIHOOD_TOLERANCE if name == _LOG_LIKELIHOOD else 0
        is_tied = np.isclose(values[indices], true_values[name][0], rtol=1e-12, atol=tolerance)
        below_count = np.count_nonzero((values[indices] < true_values[name][0]) & ~is_tied)
        ranks[name] = (below_count + rng.random() * (is_tied.sum() + 1)) / (len(indices) + 1)
    return ranks, len(indices)


class Calibration:
    """The result of `calibrate`.

    Attributes
    ----------
    verdict : {"pass", "fail", "inconclusive"}
        The result of all the tests together.
    ranks : pandas.DataFrame
        The rank of the true value, between 0 and 1, by simulation and quantity.
    table : pandas.DataFrame
        One row for each quantity. `shift` and `spread` are the mean and sd of the normal scores of
        its ranks, which are 0 and 1 for a correct sampler.
    errors : list of Exception
        The errors of the simulations that raised.
    """

    def __init__(self, results: list[_SimulationResult], errors: list[Exception]) -> None:
        from scipy import special, stats  # scipy.stats is slow to import

        self.ranks = ranks = pd.DataFrame([result.ranks for result in results])
        self.errors, self._first_result = errors, results[0]
        self._draw_count = np.median([result.draw_count for result in results])
        scores, size = ranks.clip(1e-12, 1 - 1e-12).apply(special.ndtri), ranks.count()
        shift, squares = scores.mean(), (scores**2).sum()
        p_values: list[Any] = [
            2 * special.ndtr(-shift.abs() * size**0.5),
            2 * np.minimum(special.chdtr(size, squares), special.chdtrc(size, squares)),
            [stats.kstest(column.dropna(), "uniform").pvalue for _, column in ranks.items()],
        ]
        test_count = len(p_values) * ranks.shape[1]
        p_value = np.minimum(np.min(p_values, axis=0) * test_count, 1)
        table = pd.DataFrame({"shift": shift, "spread": scores.std(), "p_value": p_value})
        table["failed"] = p_value < SIGNIFICANCE_LEVEL
        self.table = table.sort_values("p_value", kind="stable").rename_axis("quantity")
        self.verdict, self._reasons = self._decide_verdict(
            -special.ndtri(SIGNIFICANCE_LEVEL / 2 / test_count)
        )

    def __repr__(self) -> str:
        first = self._first_result
        lines = [
            f"{format_verdict(self.verdict, first.checked, first.is_partial)}: "
            f"{format_count(len(self.ranks), 'simulation')}, each ranking the true value among "
            f"about {self._draw_count:.0f} nearly independent draws.",
            *self._reasons,
        ]
        if first.likelihood_error:
            lines.append(
                "The distance from the posterior mean is ranked instead of the log likelihood. "
                + first.likelihood_error
            )
        if self.errors:
            count = format_count(len(self.errors), "more simulation")
            lines.append(f"{count} raised an error: {self.errors[0]!r}")
        return "\n  ".join(lines)

    def _decide_verdict(self, critical_z: float) -> tuple[Verdict, list[str]]:
        failures = self.table[self.table["failed"]].head(MAX_REASONS)
        if len(failures):
            return "fail", [
                f"{name}: the draws are too {_describe_error(row['shift'], row['spread'])}."
                for name, row in failures.iterrows()
            ]
        reasons, count = [], len(self.ranks)
        if count < _MIN_SIMULATIONS:
            reasons.append(f"A pass needs at least {_MIN_SIMULATIONS} simulations.")
        if self._draw_count < _MIN_THINNED_DRAWS:
            reasons.append(
                f"A pass needs {_MIN_THINNED_DRAWS} draws after thinning. Increase draws."
            )
        if len(self.errors) > _MAX_ERROR_RATIO * count:
            reasons.append(f"A pass needs an error rate of at most {_MAX_ERROR_RATIO:.0%}.")
        if reasons:
            return "inconclusive", reasons
        bias = (critical_z + POWER_QUANTILE) / math.sqrt(count)
        return "pass", [
            f"The ranks of {format_list(self.ranks.columns)} are consistent with uniformity.",
            f"A constant bias of up to {bias:.2g} posterior sds could have been missed.",
        ]

    def plot(self) -> Figure:
        """Plot each rank ECDF minus the uniform CDF, for the 12 least uniform quantities.

        Returns
        -------
        matplotlib.figure.Figure
            The figure of `arviz.plot_ecdf_pit`.
        """
        import arviz as az

        ranks = self.ranks[self.table.index[:_MAX_PANELS]].dropna()
        tree = az.from_dict({"prior_sbc": {name: ranks[name].to_numpy()[None] for name in ranks}})
        height = 0.5 + 2.4 * math.ceil(ranks.shape[1] / _PANEL_COLUMNS)
        options = {"figsize": (11, height), "layout": "constrained"}
        plots = az.plot_ecdf_pit(tree, col_wrap=_PANEL_COLUMNS, figure_kwargs=options)
        return plots.get_viz("figure")


def _describe_error(shift: float, spread: float) -> str:
    # The standard error of a mean is sqrt(2) times that of an sd.
    if abs(shift) > math.sqrt(2) * abs(spread - 1):
        return "low" if shift > 0 else "high"
    return "narrow" if spread > 1 else "wide"
