"""The arguments and the sampler runs that `check`, `compare` and `calibrate` share."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from bayeszoo.core.errors import collect_warnings
from bayeszoo.core.limits import MAX_ITERATIONS
from bayeszoo.core.validation import create_argument_error, validate_integer
from bayeszoo.diagnostics.protocol import Fittable

type Sampler = str | Callable[[Any, int, np.random.Generator], Any]


def validate_model(model: object) -> None:
    if isinstance(model, type) or not hasattr(model, "from_prior"):
        raise create_argument_error("model", "a model instance, such as Changepoint(y)", model)


def validate_sampler(sampler: Sampler, methods: Sequence[str]) -> None:
    if not callable(sampler) and not (isinstance(sampler, str) and sampler in ("auto", *methods)):
        raise create_argument_error("sampler", f"a function or one of {tuple(methods)}", sampler)


def validate_lengths(draws: int, tune: int, min_draws: int) -> tuple[int, int]:
    draws = validate_integer("draws", draws, min_draws, MAX_ITERATIONS)
    return draws, validate_integer("tune", tune, 0, MAX_ITERATIONS)


def fit_quietly(model: Fittable, method: str, draws: int, **settings: Any) -> xr.DataTree:
    with collect_warnings():
        return model.fit(
            method, draws, progressbar=False, compute_convergence_checks=False, **settings
        )


def create_template(idata: xr.DataTree) -> xr.Dataset:
    """Return the first draw, which gives each variable's shape, labels and dtype."""
    return idata["posterior"].to_dataset().isel(chain=0, draw=0, drop=True).copy(deep=True)


def list_extra_groups(idata: xr.DataTree) -> list[str]:
    """Return the groups that hold draws outside the posterior, such as a ragged `segments`."""
    standard = ("posterior", "sample_stats", "observed_data", "constant_data")
    return [name for name in idata.children if name not in standard]


def count_entries(template: xr.Dataset) -> int:
    return sum(variable.size for variable in template.values())


def identify_sampler(draws: object) -> Hashable:
    """Return a value that is equal for fits by the same algorithm, or None if that is unknown."""
    if isinstance(draws, list | tuple) and draws:
        draws = draws[0]
    if not isinstance(draws, xr.DataTree):
        return None
    method, stats = draws.root.attrs.get("method"), draws.root.children.get("sample_stats")
    if stats is None or method not in (None, "pymc"):
        return method
    # Each combination of PyMC steps records its own statistics.
    return "gibbs" if "sweep_accepted" in stats else frozenset(stats.data_vars)
