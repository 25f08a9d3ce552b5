"""Validation of arguments that hold several values, in any container."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Array, Floats
from bayeszoo.core.formatting import format_label, format_list
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.core.validation import create_argument_error, validate_finite, validate_prior_weight


def fill_masked(values: Any) -> Any:
    """Replace masked cells by NaN; NumPy would otherwise read the values under the mask."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    kind = float if values.dtype.kind in "biuf" else object
    return np.ma.filled(values.astype(kind), np.nan) if np.ma.is_masked(values) else values.data


def count_values(values: Any) -> int:
    """Return the number of values, or a lower bound, without copying them."""
    if isinstance(values, np.ndarray | pd.DataFrame | xr.DataArray):
        return values.size
    return len(values) if isinstance(values, list | tuple | range | dict | pd.Series) else 1


def check_copy_memory(name: str, values: Any) -> None:
    check_memory_limit(count_values(values), f"A copy of {name}", "Use a sample of its rows.")


def as_cells(name: str, values: Any) -> Array:
    """Return an object array of the values, which are not yet validated."""
    check_copy_memory(name, values)
    try:
        return np.array(fill_masked(values), object)
    except TypeError, ValueError:
        raise create_argument_error(name, "numbers in rows of equal length", values) from None


def validate_numbers(
    name: str, values: Any, check: Callable[[str, Any], float] = validate_finite
) -> Floats:
    """Validate every value, keeping the shape. For an array, the extremes suffice."""
    if type(values) is np.ndarray and values.dtype.kind in "iuf" and values.size:
        check(name, values.min().item())
        check(name, values.max().item())
        return values.astype(float)
    cells = as_cells(name, values)
    return np.array([check(name, cell) for cell in cells.flat]).reshape(cells.shape)


def validate_concentration(concentration: Any, names: pd.Index, noun: str) -> Floats:
    """Accept a scalar, or one value per name as a sequence or a mapping."""
    if isinstance(concentration, Mapping | pd.Series):
        by_name = {format_label(name): value for name, value in concentration.items()}
        if len(concentration) != len(names) or by_name.keys() != set(map(format_label, names)):
            raise create_argument_error(
                "concentration", f"keyed by each {noun} ({format_list(names)})", concentration
            )
        concentration = [by_name[format_label(name)] for name in names]
    alpha = validate_numbers("concentration", concentration, validate_prior_weight)
    if alpha.size not in (1, len(names)):
        raise create_argument_error(
            "concentration", f"one number, or one per {noun} ({len(names):,})", concentration
        )
    return np.resize(alpha, len(names))
