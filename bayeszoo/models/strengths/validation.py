"""Validation of tables of results, and of their columns."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Bools, Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_label
from bayeszoo.data.tabular.column_types import contains_words
from bayeszoo.data.tabular.columns import find_column
from bayeszoo.models.measurements import as_floats, as_frame

MAX_POWER = 1e15  # below 2 ** 53, so that float64 holds integer counts exactly
_BOOLEANS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], 1)
_BOOLEANS |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], 0)


def validate_table(table: Any) -> pd.DataFrame:
    frame = as_frame(table, "The table of results", "a DataFrame, dict or 2-D array")
    if frame.empty:
        raise InputError(f"The table of results must not be empty, got shape {frame.shape}.")
    return frame


def validate_labeled_table(table: Any) -> pd.DataFrame:
    """Use a leading text column as the index, if the table has no row labels."""
    frame = validate_table(table)
    is_unlabeled = frame.shape[1] > 1 and isinstance(frame.index, pd.RangeIndex)
    if is_unlabeled and contains_words(frame.iloc[:, 0]):
        return frame.set_index(frame.columns[0])
    return frame


def get_column(frame: pd.DataFrame, name: Any) -> pd.Series[Any]:
    is_label = isinstance(name, Hashable) and name in frame.columns
    return frame[name if is_label else find_column(frame.rename(columns=str), str(name))]


def reject_rows(is_invalid: Bools, values: pd.Series[Any], reason: str) -> None:
    if is_invalid.any():
        row, value = map(format_label, next(iter(values[is_invalid].items())))
        raise InputError(f"Row {row} has {value!r} in {values.name!r}: {reason}")


def validate_scores(values: pd.Series[Any]) -> Floats:
    parsed = as_floats(values)
    reject_rows(~np.isfinite(parsed), values, "a score must be a finite number.")
    return parsed


def validate_counts(values: pd.Series[Any]) -> Floats:
    parsed = as_floats(values)
    is_valid = (parsed >= 0) & (parsed <= MAX_POWER)
    reject_rows(~is_valid, values, f"a count must be at least 0 and at most {MAX_POWER:g}.")
    return parsed


def validate_count_table(frame: pd.DataFrame) -> Floats:
    """Return the counts, with 0 for missing cells."""
    return np.column_stack(
        [validate_counts(values.astype(object).fillna(0)) for _, values in frame.items()]
    )


def read_flags(frame: pd.DataFrame, name: Any) -> Bools:
    if name is None:
        return np.zeros(len(frame), bool)
    if (values := get_column(frame, name)).dtype != bool:
        parsed = values.astype(str).str.lower().map(_BOOLEANS)
        reject_rows(parsed.isna().to_numpy(), values, "a flag must be true or false.")
        return parsed.to_numpy() == 1
    return values.to_numpy()
