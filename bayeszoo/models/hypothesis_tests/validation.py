"""Validation of two samples, and of p-values."""

from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_label, format_list
from bayeszoo.core.validation import create_argument_error
from bayeszoo.models.measurements import (
    as_floats,
    as_frame,
    reject_row_numbers,
    should_match_by_name,
    validate_measurements,
)


def validate_samples(a: Any, b: Any, *, gaps: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return both with the same column order, matching by name if both have names."""
    reject_row_numbers(a)
    a = validate_measurements(a, "a", copy=False, gaps=gaps)
    b = validate_measurements(b, "b", copy=False, gaps=gaps)
    if a.shape[1] != b.shape[1]:
        raise create_argument_error("b's number of columns", f"a's, {a.shape[1]:,}", b.shape[1])
    if a.shape[1] > 1 and should_match_by_name(a.columns, b.columns):
        if len(unmatched := a.columns.symmetric_difference(b.columns, sort=False)):
            raise InputError(f"Only one of a and b has the columns {format_list(unmatched)}.")
        b = b[a.columns]
    return a, b


def _select_p_column(p: Any) -> pd.Series[Any]:
    if isinstance(p, pd.Series) and len(p):
        return p
    frame = as_frame(pd.Series(p) if isinstance(p, dict) else p, "p", "a list of p-values")
    if frame.empty or ("p_value" not in frame and frame.shape[1] != 1):
        raise InputError(f"p must be one nonempty column of p-values, got shape {frame.shape}.")
    return frame["p_value"] if "p_value" in frame else frame.iloc[:, 0]


def validate_p_values(p: Any) -> tuple[Floats, pd.Index]:
    series = _select_p_column(p)
    is_boolean = pd.api.types.infer_dtype(series) == "boolean"
    values = np.full(len(series), np.inf) if is_boolean else as_floats(series)
    is_missing = pd.isna(series.to_numpy())
    if (is_invalid := ~(is_missing | ((values >= 0) & (values <= 1)))).any():
        index = int(is_invalid.argmax())
        label, value = format_label(series.index[index]), format_label(series.iloc[index])
        raise create_argument_error(f"The p-value of {label}", "between 0 and 1, or NaN", value)
    if is_missing.all():
        raise InputError(f"Every p-value is missing: p has only NaN in its {len(values):,} rows.")
    return values, series.index
