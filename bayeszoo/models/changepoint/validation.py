"""Validation of a series, its time labels and its outliers."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Bools, Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_label
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.limits import MAX_MAGNITUDE
from bayeszoo.core.validation import validate_finite, validate_integer
from bayeszoo.inference.changepoint.segment_models.base import Observations, SegmentModel
from bayeszoo.models.arguments import as_cells, count_values, fill_masked
from bayeszoo.models.measurements import as_floats

MAX_POINTS = 20_000_000


def validate_series(y: Any) -> FloatSeries:
    """Return a copy of `y` as floats, with NaN for missing values."""
    series = _as_series("y", y)
    values = _validate_values("y", series)
    if np.isnan(values).all():
        raise InputError("y has no values: it is empty, or every value is missing.")
    _validate_time_order(series.index)
    return pd.Series(values, series.index, name=series.name, copy=False)


def validate_observations(
    y: FloatSeries, columns: Mapping[str, Any], model_class: type[SegmentModel]
) -> Observations:
    """Return a copy of `y` with the family's per-point columns, if all are in its support."""
    series = {name: _validate_column(name, columns[name], y) for name in model_class.column_names}
    data = Observations(y.to_numpy(copy=True), {name: v.to_numpy() for name, v in series.items()})
    for name, is_invalid, requirement in model_class.iter_violations(data):
        _reject_values(name, series.get(name, y), is_invalid, requirement)
    return data


def _validate_column(name: str, column: Any, y: FloatSeries) -> FloatSeries:
    """Accept one number or one per point. A value may be missing, as 0, only where y is."""
    if isinstance(column, Real):
        column = np.full(len(y), validate_finite(name, column))
    series = _as_series(name, column)
    if len(series) != len(y):
        raise InputError(f"{name} must be one number or {len(y):,} values, got {len(series):,}.")
    is_labeled = not any(isinstance(index, pd.RangeIndex) for index in (series.index, y.index))
    if is_labeled and not series.index.equals(y.index):
        raise InputError(f"{name} must have the index of y. Use {name}.reindex(y.index).")
    values = _validate_values(name, series := series.set_axis(y.index))
    is_missing = np.isnan(values) & y.notna().to_numpy()
    _reject_values(name, series, is_missing, "a value is required wherever y has one.")
    return pd.Series(np.nan_to_num(values), y.index)


def _reject_values(name: str, series: pd.Series[Any], is_invalid: Bools, requirement: str) -> None:
    if is_invalid.any():
        first = int(is_invalid.argmax())
        label = f"{format_label(series.index[first])} (position {first})"
        label = f"position {first}" if series.index[first] == first else label
        value = str(series.iloc[first]).removesuffix(".0" if series.dtype == float else "")
        raise InputError(f"{name} is {value!r} at {label}: {requirement}")


def _validate_values(name: str, series: pd.Series[Any]) -> Floats:
    if series.dtype.kind in "mMc":
        raise InputError(
            f"{name} must hold real numbers, got {series.dtype}. Put times in the index."
        )
    values, hint = as_floats(series), "Use NaN for a missing value."
    is_text = np.isnan(values) & series.notna().to_numpy()
    _reject_values(name, series, is_text, f"that is not a number. {hint}")
    requirement = f"values must be finite, and at most {MAX_MAGNITUDE:g} in magnitude. {hint}"
    _reject_values(name, series, np.abs(values) > MAX_MAGNITUDE, requirement)
    return values


def _as_series(name: str, values: Any) -> pd.Series[Any]:
    if (size := count_values(values)) > MAX_POINTS:
        raise InputError(
            f"{name} has {size:,} points, and the limit is {MAX_POINTS:,}. "
            "Aggregate adjacent points, or fit the series in parts."
        )
    if isinstance(values, xr.DataArray) and values.ndim == 1:
        values = values.to_series()
    if isinstance(values, pd.DataFrame):
        if values.shape[1] != 1:
            raise InputError(f"{name} must be one series, got the columns {list(values.columns)}.")
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series | dict):
        return pd.Series(values)
    array = fill_masked(values) if isinstance(values, np.ndarray) else as_cells(name, values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        actual = f"shape {array.shape}" if array.ndim else f"a {type(values).__name__}"
        raise InputError(f"{name} must be one series of numbers, got {actual}.")
    return pd.Series(array, dtype=object if array.dtype == object else None)


def _validate_time_order(labels: pd.Index) -> None:
    if isinstance(labels, pd.MultiIndex):
        times: pd.Index = labels
    elif labels.hasnans:
        raise InputError(f"The time at position {labels.isna().argmax()} of y's index is missing.")
    elif labels.inferred_type in ("string", "categorical", "mixed", "mixed-integer"):
        # Among strings, only ISO 8601 dates have a known order.
        try:
            times = pd.to_datetime(labels.astype(str), format="ISO8601", errors="coerce", utc=True)
        except UnicodeEncodeError:  # a label with a surrogate is not a date
            times = pd.DatetimeIndex([pd.NaT])
    else:
        times = labels
    if not labels.is_unique:
        raise InputError(
            f"The time {format_label(labels[labels.duplicated()][0])} appears more than once in y. "
            "Aggregate the duplicates, or pass y.to_numpy() to use only the row order."
        )
    if not isinstance(times, pd.MultiIndex) and not (
        times.hasnans or times.is_monotonic_increasing
    ):
        index = int(np.argmax(times[1:] < times[:-1]))
        earlier, later = map(format_label, labels[index : index + 2])
        raise InputError(
            f"The index of y is not sorted: {later} comes after {earlier}. "
            "Use y.sort_index(), or pass y.to_numpy() to use only the row order."
        )


def resolve_outliers(y: Floats, model_class: type[SegmentModel], outliers: Any) -> Ints:
    """Return the positions to exclude: none, those detected, or those that `outliers` lists."""
    observed = np.flatnonzero(np.isfinite(y))
    if isinstance(outliers, bool | np.bool_):
        return observed[model_class.detect_outliers(y[observed])] if outliers else observed[:0]
    cells = as_cells("outliers", outliers).flat
    positions = np.unique([validate_integer("A position in outliers", cell, 0) for cell in cells])
    if len(unobserved := np.setdiff1d(positions, observed)):
        raise InputError(f"outliers lists position {unobserved[0]}, where y has no value.")
    if len(positions) == len(observed):
        raise InputError(f"outliers lists all {len(observed):,} values of y, so none is left.")
    return positions.astype(np.int64)
