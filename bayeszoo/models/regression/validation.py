"""Validation of the data and the penalties."""

from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_list
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.limits import MAX_MAGNITUDE
from bayeszoo.core.validation import create_argument_error, validate_bool, validate_range
from bayeszoo.inference.regression.design import Design
from bayeszoo.models.measurements import (
    reject_row_numbers,
    select_complete_rows,
    validate_measurements,
)


def validate_penalty(name: str, value: object) -> float:
    return validate_range(name, value, 0, MAX_MAGNITUDE**2)


def validate_data(x: Any, y: Any) -> tuple[pd.DataFrame, FloatSeries]:
    """Align y with x. A row that lacks its response, or every covariate, is NaN in both."""
    reject_row_numbers(x)
    table, response = validate_measurements(x, gaps=True), validate_measurements(y, "y")
    if response.shape != (len(table), 1):
        raise create_argument_error("y's shape", f"({len(table)},), to match x", response.shape)
    has_labels = all(isinstance(part, pd.Series | pd.DataFrame) for part in (x, y))
    if has_labels and not table.index.equals(response.index):
        if not (response.index.is_unique and table.index.isin(response.index).all()):
            raise InputError("y.index must have each label of x.index once. Or pass y.to_numpy().")
        response = response.loc[table.index]
    name = None if isinstance(response.columns, pd.RangeIndex) else response.columns[0]
    values = response.to_numpy(copy=True)[:, 0]
    is_column = name is not None and name in set(table)  # an Index may raise on a foreign type
    if is_column and np.array_equal(table[name], values, equal_nan=True):
        raise InputError(f"x contains the response, as column {name!r}. Drop that column.")
    if np.isnan(np.ones(len(table)) @ table.to_numpy() + values.sum()).any():
        values[table.isna().all(axis=1)] = np.nan
        table = validate_measurements(table.mask(np.isnan(values)[:, None] | table.isna()))
    return table, pd.Series(values, table.index, name=name)


def build_design(x: pd.DataFrame, y: FloatSeries, standardize: Any, intercept: Any) -> Design:
    """Raise InputError if y or all of x is constant, or if a column's squares underflow."""
    settings = validate_bool("standardize", standardize), validate_bool("intercept", intercept)
    design = Design(select_complete_rows(x), y.dropna().to_numpy(), *settings)
    if not design.y_rms > 1 / MAX_MAGNITUDE:
        raise InputError(f"y does not vary, or its squares underflow: its RMS is {design.y_rms:g}.")
    is_small = design.mean_squares * design.scale**2 < MAX_MAGNITUDE**-2
    mean = design.x_mean[is_small]
    # A column that is constant to 12 digits is accepted, and gets a coefficient of zero.
    underflows = (np.abs(design.x[:, is_small] - mean) > 1e-12 * np.abs(mean)).any(axis=0)
    if underflows.any() or is_small.all():
        names = format_list(x.columns[is_small][underflows]) or "x"
        raise InputError(f"{names} does not vary, or its squares underflow. Drop or rescale it.")
    return design
