"""Fitting many models, serially or on an executor."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

import xarray as xr

from bayeszoo.core.arrays import Seed
from bayeszoo.core.errors import (
    BayeszooWarning,
    FitWarning,
    collect_warnings,
    emit_warning,
)
from bayeszoo.core.formatting import format_label, format_list
from bayeszoo.core.parallel import run_jobs
from bayeszoo.core.random import spawn_seeds
from bayeszoo.core.validation import (
    create_argument_error,
    reject_unknown_arguments,
    validate_sequence,
)
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.models.base import Model

type ModelSource = Model | Callable[[], Model]

_RUN_ARGUMENTS = ("draws", "tune", "chains", "cores")
_FIT_ARGUMENTS = ("method", "compute_convergence_checks", *_RUN_ARGUMENTS)


def fit_many(
    models: Iterable[ModelSource] | Mapping[Any, ModelSource],
    executor: Executor | None = None,
    *,
    random_seed: Seed = None,
    progressbar: bool = True,
    **settings: Any,
) -> Any:
    """Fit many models, isolating each one's failure.

    Parameters
    ----------
    models : list or dict
        Models, or functions that build one. With a function, invalid data fail only that fit.
    executor : concurrent.futures.Executor, optional
        Where the fits run. By default they run in turn in this process.
    random_seed : int, SeedSequence or Generator, optional
        Makes the draws reproducible, on any executor.
    progressbar : bool, default True
        Show the number of completed fits.
    **settings
        Keywords of `Model.fit`.

    Returns
    -------
    list or dict
        The fits, in the same container as `models`. A failed fit is replaced by its exception,
        and a `FitWarning` names it.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> fits = bz.fit_many({"a": bz.NormalVariance([1, 2]), "b": bz.NormalVariance([3, 4])})
    >>> list(fits)
    ['a', 'b']
    """
    if isinstance(models, Model):
        models = [models]
    sources = dict(
        models
        if isinstance(models, Mapping)
        else enumerate(validate_sequence("models", models, "models"))
    )
    # A function's model, and so its options, are unknown until it is built.
    if not any(map(callable, sources.values())):
        options = [name for model in sources.values() for name in getattr(model, "fit_options", ())]
        reject_unknown_arguments("fit", settings, [*_FIT_ARGUMENTS, *options])
    Run.from_arguments(**{name: settings[name] for name in _RUN_ARGUMENTS if name in settings})
    settings = {"cores": None if executor is None else 1, **settings}
    jobs = [
        (*job, settings)
        for job in zip(sources.values(), spawn_seeds(random_seed, len(sources)), strict=True)
    ]
    results = dict(
        zip(sources, run_jobs(_fit_model, jobs, executor, "Fitting", progressbar), strict=True)
    )

    fits: dict[Any, Any] = {}
    messages_by_category: dict[type[BayeszooWarning], dict[Any, str]] = {}
    for name, result in results.items():
        if isinstance(result, Exception):
            fits[name] = result
            messages_by_category.setdefault(FitWarning, {})[name] = (
                f"{type(result).__name__}: {result}"
            )
            continue
        fits[name], warnings = result
        for warning in warnings:
            messages_by_category.setdefault(type(warning), {})[name] = str(warning)
    for category, messages in messages_by_category.items():
        first, message = next(iter(messages.items()))
        outcome = "failed, and are replaced by their errors" if category is FitWarning else "warned"
        emit_warning(
            f"{len(messages):,} of {len(fits):,} fits {outcome} ({format_list(list(messages))}). "
            f"For {format_label(first)}: {message}",
            category,
        )
    return fits if isinstance(models, Mapping) else list(fits.values())


def _fit_model(
    source: ModelSource, seed: int, settings: dict[str, Any]
) -> tuple[xr.DataTree, list[BayeszooWarning]]:
    with collect_warnings() as warnings:
        model = source() if callable(source) else source
        if not isinstance(model, Model):
            raise create_argument_error(
                "Each of models", "a Model or a function returning one", model
            )
        idata = model.fit(random_seed=seed, progressbar=False, **settings)
    if warnings:
        idata.attrs["warnings"] = "\n".join(map(str, warnings))
    return idata, warnings
