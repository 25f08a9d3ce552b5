"""Simulation of tables whose small counts are suppressed."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats, Seed
from bayeszoo.core.errors import InputError
from bayeszoo.core.random import create_rng
from bayeszoo.core.validation import create_argument_error, validate_integer
from bayeszoo.models.arguments import as_cells, validate_concentration, validate_numbers
from bayeszoo.models.base import Simulation
from bayeszoo.models.censored.validation import MAX_TOTAL, check_cell_count, validate_suppressed


def _get_categories(concentration: Any, p: Floats | None) -> pd.Index:
    """Return the keys of `concentration`, or else integers."""
    if not isinstance(concentration, Mapping | pd.Series):
        count = as_cells("concentration", concentration).size if p is None else p.shape[-1]
        return pd.RangeIndex(count)
    if p is not None and p.shape[-1] != len(concentration):
        requirement = f"keyed by each of p's {p.shape[-1]:,} categories"
        raise create_argument_error("concentration", requirement, concentration)
    return pd.Index(list(concentration.keys()))


def simulate_table(
    totals: Any,
    random_seed: Seed,
    *,
    p: Any = None,
    concentration: Any = None,
    suppressed: tuple[int, int | None] = (0, 4),
) -> Simulation:
    rng = create_rng(random_seed)
    sizes = [validate_integer("totals", n, 0, MAX_TOTAL) for n in as_cells("totals", totals).flat]
    if not sizes:
        raise create_argument_error("totals", "one integer per row", totals)
    minimum, maximum = validate_suppressed(suppressed)
    p = None if p is None else np.atleast_1d(validate_numbers("p", p))
    categories = _get_categories(concentration, p)
    if len(categories) < 2:
        raise InputError(f"p or concentration needs two categories or more, got {len(categories)}.")
    if concentration is not None:
        alpha = validate_concentration(concentration, categories, "category")
        p = rng.dirichlet(alpha) if p is None else p
    if p.shape[:-1] not in ((), (len(sizes),)) or (p < 0).any() or not np.allclose(p.sum(-1), 1):
        raise create_argument_error("p", "probabilities that sum to 1, or such a row per total", p)
    check_cell_count(len(sizes) * p.shape[-1])
    counts = rng.multinomial(sizes, p / p.sum(axis=-1, keepdims=True))
    hidden, table = (minimum <= counts) & (counts <= maximum), counts.astype(object)
    table[hidden] = f">={minimum}" if maximum == math.inf else f"{minimum}-{maximum}"
    truth = {"p": p, "hidden": counts[hidden], "counts": counts}
    return Simulation(pd.DataFrame(table, columns=categories), truth)
