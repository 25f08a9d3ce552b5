"""A table of samplers with the verdict, error and speed of each."""

import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Seed
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.core.validation import create_argument_error, validate_sequence
from bayeszoo.diagnostics.check import compare_to_reference
from bayeszoo.diagnostics.convergence import MIN_DRAWS, compute_bulk_ess
from bayeszoo.diagnostics.draw_parsing import ParsedDraws, parse_draws
from bayeszoo.diagnostics.model_reference import get_reference, get_template
from bayeszoo.diagnostics.protocol import Fittable
from bayeszoo.diagnostics.reference import Reference
from bayeszoo.diagnostics.sampling import (
    Sampler,
    count_entries,
    fit_quietly,
    identify_sampler,
    validate_lengths,
    validate_sampler,
)
from bayeszoo.diagnostics.scalars import list_entry_names, stack_entries
from bayeszoo.diagnostics.verdict import Check
from bayeszoo.inference.mcmc.run import Run

_PYMC_DEFAULT = "pymc-default"
_COLUMNS = ["verdict", "error", "worst", "error_in_mcse", "ess", "seconds"]
# A discrete entry with a smaller sd than this / sqrt(draws) is expected to leave its mode in under
# 100 draws, so a constant chain is not evidence that it is stuck.
_MIN_STUCK_SD_RATIO = 10


class Comparison(pd.DataFrame):
    """The result of `compare`: a DataFrame with one row for each sampler.

    Attributes
    ----------
    checks : dict of str to Check
        Each sampler's verdict, with its reasons.
    posteriors : dict of str to xarray.Dataset
        Each sampler's draws of the label-free quantities.
    reference : Reference
        The most trusted of the references that were used.
    """

    _metadata = ["checks", "posteriors", "reference"]  # noqa: RUF012
    checks: dict[str, Check]
    posteriors: dict[str, xr.Dataset]
    reference: Reference

    def describe_references(self) -> str:
        """Name the references that the samplers were tested against.

        Returns
        -------
        str
            A noun phrase, such as "the exact posterior".
        """
        names = dict.fromkeys(check._reference_name for check in self.checks.values())
        return " or ".join(names) + (", whichever it did not make" if len(names) > 1 else "")


def compare(
    model: Fittable,
    samplers: Sequence[Sampler] | Mapping[str, Sampler] | None = None,
    *,
    draws: int = 2000,
    tune: int = 1000,
    chains: int = 4,
    random_seed: Seed = None,
) -> Comparison:
    """Run samplers, and test the draws of each against the exact posterior or a reference run.

    Parameters
    ----------
    model : Model
        The model to sample.
    samplers : list or dict of str or callable, optional
        Each is one of `model.methods`, "pymc-default" for PyMC's general steps, or a function
        ``(model, draws, rng)`` that returns one chain as a dict of arrays with the draws along the
        first axis. The keys of a dict name the rows. The default is every method that can fit the
        model.
    draws : int, default 2000
        Number of draws to keep from each chain.
    tune : int, default 1000
        Number of initial draws to discard. A function is asked for ``tune + draws`` draws.
    chains : int, default 4
        Number of chains.
    random_seed : int, numpy.random.SeedSequence or numpy.random.Generator, optional
        Seed of every sampler.

    Returns
    -------
    Comparison
        A DataFrame with the columns `verdict`, as `check` gives it; `error`, the largest error of
        a posterior mean in posterior sds; `worst`, the entry with that error; `error_in_mcse`, the
        largest error in Monte Carlo standard errors; `ess`, the smallest bulk effective sample
        size; `seconds` on one core, with tuning but without compilation; and `ess_per_second`.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> def sample_variance(model, draws, rng):
    ...     return {"variance": model.n * model.mean_square / rng.chisquare(model.n, draws)}
    >>> model = bz.NormalVariance.from_summary(30, 4.0)
    >>> bz.compare(model, ["exact", sample_variance], random_seed=1)["verdict"].to_dict()
    {'exact': 'pass', 'sample_variance': 'pass'}
    """
    run = Run.from_arguments(*validate_lengths(draws, tune, MIN_DRAWS), chains, 1, random_seed)
    template = get_template(model)
    named_samplers = _name_samplers(model.methods if samplers is None else samplers, model)
    if samplers is None and "exact" in named_samplers and not get_reference(model).is_exact:
        del named_samplers["exact"]
    checks, posteriors, references, rows = {}, {}, [], {}
    for name, sampler in named_samplers.items():
        parsed, sampler_id, seconds = _run_sampler(model, template, sampler, run)
        references.append(reference := get_reference(model, sampler_id))
        checks[name] = compare_to_reference(reference, parsed)
        rows[name] = {"verdict": checks[name].verdict, "seconds": seconds}
        if not parsed.non_finite:
            posteriors[name] = reference.compute_quantities(parsed.posterior)
            rows[name] |= _summarize_errors(posteriors[name], reference)
    table = Comparison(list(rows.values()), pd.Index(list(rows), name="sampler"), _COLUMNS)
    table["ess_per_second"] = table["ess"] / table["seconds"]
    table.checks, table.posteriors = checks, posteriors
    table.reference = max(references, key=lambda r: (r.is_verified, not r.problems))
    return table


def _name_samplers(samplers: Any, model: Fittable) -> dict[str, Sampler]:
    if isinstance(samplers, str) or callable(samplers):
        samplers = [samplers]
    if isinstance(samplers, Mapping):
        named = dict(samplers)
    else:
        named = {}
        for sampler in validate_sequence("samplers", samplers, "samplers"):
            name = sampler if isinstance(sampler, str) else getattr(sampler, "__name__", "function")
            named[f"{name} ({len(named) + 1})" if name in named else name] = sampler
    if not named:
        raise create_argument_error("samplers", "at least one sampler", samplers)
    for sampler in named.values():
        validate_sampler(sampler, (*model.methods, _PYMC_DEFAULT))
    return named


def _run_sampler(
    model: Fittable, template: xr.Dataset, sampler: Sampler, run: Run
) -> tuple[ParsedDraws, Hashable, float]:
    """Return the draws, their `identify_sampler` and the sampling time in seconds."""
    if callable(sampler) or sampler == _PYMC_DEFAULT:  # `fit` checks the memory of a method
        value_count = run.chains * (run.tune + run.draws) * count_entries(template)
        check_memory_limit(value_count, "The draws", "Reduce draws.")
    if callable(sampler):
        rngs, start_time = np.random.default_rng(run.seed).spawn(run.chains), time.perf_counter()
        chains = [sampler(model, run.tune + run.draws, rng) for rng in rngs]
        seconds = time.perf_counter() - start_time
        return parse_draws(chains, template, max_draws=run.draws), None, seconds
    if sampler == _PYMC_DEFAULT:
        idata = _sample_with_default_steps(model, template, run)
    else:
        fit_quietly(model, sampler, MIN_DRAWS, tune=MIN_DRAWS, chains=1, cores=1)  # compiles
        idata = fit_quietly(
            model,
            sampler,
            run.draws,
            tune=run.tune,
            chains=run.chains,
            cores=1,
            random_seed=run.seed,
        )
    # PyMC's time, in sample_stats, excludes its compilation.
    attrs = idata.attrs | idata.children.get("sample_stats", idata).attrs
    parsed = parse_draws(idata, template)._replace(ignored=[])
    return parsed, identify_sampler(idata), float(attrs["sampling_time"])


def _sample_with_default_steps(model: Fittable, template: xr.Dataset, run: Run) -> xr.DataTree:
    from bayeszoo.inference.pymc_steps.sampling import PYMC_LOCK, create_default_steps, sample_model

    initvals = {n: template[n].to_numpy().astype(int) for n in model.latent if n in template}
    run = replace(run, rng=np.random.default_rng(run.seed))  # another sampler may have used it
    with PYMC_LOCK:
        declared = model.to_pymc()
        step = create_default_steps(declared)
        return xr.DataTree.from_dict(
            sample_model(declared, run, step=step, initvals=initvals or None)
        )


def _summarize_errors(quantities: xr.Dataset, reference: Reference) -> dict[str, Any]:
    """Standard errors use the reference's sd, which a slowly mixing chain underestimates."""
    tables = []
    for name in (name for name in quantities if name in reference.draws):
        draws, expected = stack_entries(quantities[name]), stack_entries(reference.draws[name])
        ess, draw_count = np.array([compute_bulk_ess(entry) for entry in draws]), draws[0].size
        mean, sd = expected.mean(axis=(1, 2)), expected.std(axis=(1, 2))
        # The sd of a constant with one outlying draw if discrete, and else of rounding errors.
        min_sd = draw_count**-0.5 if expected.dtype.kind in "biu" else 1e-9 * np.abs(mean) + 1e-300
        error = np.abs(draws.mean(axis=(1, 2)) - mean) / np.maximum(sd, min_sd)
        is_stuck = np.isnan(ess) & (sd > _MIN_STUCK_SD_RATIO * min_sd) & np.isfinite(error)
        reference_ess = (
            expected[0].size if reference.is_exact else [*map(compute_bulk_ess, expected)]
        )
        mcse = np.sqrt(sum(1 / np.nan_to_num(n, nan=draw_count) for n in (ess, reference_ess)))
        columns = {"error": error, "error_in_mcse": error / mcse, "ess": np.where(is_stuck, 0, ess)}
        tables.append(pd.DataFrame(columns, list_entry_names(quantities[name])))
    if not tables:
        return {}
    errors = pd.concat(tables)
    return {**errors.max(), "worst": errors["error"].idxmax(), "ess": errors["ess"].min()}
