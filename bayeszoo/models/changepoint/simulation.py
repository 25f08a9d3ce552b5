"""Simulation of a series from specified values or from proper priors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Ints, Seed
from bayeszoo.core.errors import InputError
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.core.random import create_rng
from bayeszoo.core.validation import create_argument_error, validate_integer, validate_location
from bayeszoo.inference.changepoint.segment_models.base import PriorArguments
from bayeszoo.models.arguments import as_cells, validate_numbers
from bayeszoo.models.base import Simulation
from bayeszoo.models.changepoint.priors import create_location_prior, validate_family
from bayeszoo.models.changepoint.validation import validate_observations


def _validate_locations(location: Any, size: int, changes: int | None) -> Ints:
    cells = as_cells("location", location).flat
    locations = np.array([validate_integer("location", cell, 1) for cell in cells], int)
    if changes is not None and validate_integer("changes", changes, 0) != len(locations):
        raise create_argument_error("location", f"of length changes={changes}", location)
    if (np.diff(locations, append=size) < 1).any():
        raise create_argument_error("location", f"increasing and below size={size}", location)
    return locations


def simulate_series(
    size: int,
    changes: int | None,
    random_seed: Seed,
    *,
    location: Sequence[int] | None = None,
    mu: Sequence[float] | None = None,
    family: str = "normal",
    sigma: Any = None,
    mean_prior: tuple[float, float] | None = None,
    variance_prior: tuple[float, float] | None = None,
    min_size: int | Sequence[int] | None = None,
    expected_changes: float | None = None,
    trials: Any = None,
) -> Simulation:
    check_memory_limit(4 * validate_integer("size", size, 1), "The series", "Reduce size.")
    rng = create_rng(random_seed)
    specified: dict[str, Any] = {} if mu is None else {"mu": mu}
    if as_cells("sigma", sigma).ndim == 1:  # values that replace those of any known sigma
        specified["sigma"], sigma = sigma, 1.0
    arguments, columns = PriorArguments(sigma, mean_prior, variance_prior), {"trials": trials}
    model_class = validate_family(family, arguments, columns)
    data = validate_observations(pd.Series(np.zeros(size)), columns, model_class)
    if mu is None and (mean_prior is None or specified):
        raise InputError("simulate requires mu, or mean_prior with at most one value of sigma.")
    model = model_class.create_simulator(arguments)

    if location is None:
        if changes is None and mu is not None:
            changes = as_cells("mu", mu).size - 1
        prior = create_location_prior(model, size, changes, min_size, expected_changes)
        locations = prior.draw_locations(rng)
    else:
        locations = _validate_locations(location, size, changes)
        min_size = 1 if min_size is None else min_size
        create_location_prior(model, size, len(locations), min_size, expected_changes)  # validates
    lengths = np.diff([0, *locations, size])

    no_data = np.zeros((model.statistic_count, len(lengths)))
    truth = model.draw_parameters(no_data, np.zeros(1, np.int64), rng)
    for name, values in specified.items():
        truth[name] = validate_numbers(name, values, validate_location).ravel()
        if len(truth[name]) != len(lengths):
            raise create_argument_error(name, f"{len(lengths)} values, one per segment", values)
    try:
        y = model.draw_observations(data, {k: np.repeat(v, lengths) for k, v in truth.items()}, rng)
    except ValueError as error:
        raise InputError(f"mu or sigma is out of range for family={family!r}: {error}.") from None
    truth |= {name: truth[name][0] for name in model.shared_variables}
    return Simulation(y, {"changes": len(locations), "location": locations, **truth})
