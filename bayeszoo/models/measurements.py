"""Validation and storage of tables of measurements."""

import sys
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Bools, Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import ensure_unique_labels, format_label, format_list
from bayeszoo.core.labels import from_coordinate, to_coordinate
from bayeszoo.core.limits import MAX_MAGNITUDE
from bayeszoo.core.validation import create_argument_error
from bayeszoo.data.tabular.column_types import is_row_counter
from bayeszoo.models.arguments import as_cells, check_copy_memory, fill_masked

_NUMERIC_TYPES = int, float, str, np.bool_, Decimal, Real


def as_frame(x: Any, name: str, expected: str) -> pd.DataFrame:
    """Convert without a copy where possible."""
    if isinstance(x, xr.DataArray) and x.ndim in (1, 2):
        x = x.to_pandas()
    check_copy_memory(name, x)
    if isinstance(x, xr.DataTree | set | frozenset):  # pandas would accept these
        raise InputError(f"{name} must be {expected}, got a {type(x).__name__}.")
    try:
        frame = pd.DataFrame(fill_masked(x), copy=False)
    except TypeError, ValueError, OverflowError:
        raise create_argument_error(name, expected, x) from None
    if not frame.columns.is_unique:
        raise InputError(f"Two columns are named {frame.columns[frame.columns.duplicated()][0]!r}.")
    return frame


def as_floats(table: pd.DataFrame | pd.Series[Any]) -> Floats:
    """Return a copy with NaN for every cell that is not a real number."""
    if isinstance(table, pd.DataFrame):
        columns = [as_floats(column) for _, column in table.items()]
        return np.array(columns).reshape(table.shape[::-1]).T
    if table.dtype == float:
        return table.to_numpy(copy=True)
    if table.dtype.kind in "mMc":
        return np.full(len(table), np.nan)
    if table.dtype == object and pd.api.types.infer_dtype(table) not in ("floating", "string"):
        table = table.map(_to_real_or_string)
    return pd.to_numeric(table, errors="coerce").to_numpy(float, True, np.nan)


def _to_real_or_string(cell: Any) -> Any:
    if isinstance(cell, int) and abs(cell) > sys.float_info.max:
        return np.inf
    return cell if isinstance(cell, _NUMERIC_TYPES) else np.nan


def validate_measurements(
    x: Any, name: str = "x", *, copy: bool = True, gaps: bool = False
) -> pd.DataFrame:
    """Return floats. Unless `gaps`, each row must be complete or entirely missing."""
    frame = as_frame(x, name, "a table with a row for each point, or one column")
    dtypes = [x.dtype] if type(x) is np.ndarray and not x.dtype.names else frame.dtypes.unique()
    for dtype in dtypes:
        if dtype.kind in "mMc" or isinstance(dtype, pd.CategoricalDtype):
            label = frame.columns[frame.dtypes == dtype][0]
            raise InputError(f"Column {label!r} holds {dtype} values, not measurements. Drop it.")
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        numbers = frame.to_numpy(float, copy=copy)
    else:
        numbers = as_floats(frame)
    flat = numbers.ravel("K")
    if not (
        numbers.size and np.vdot(flat, flat) < MAX_MAGNITUDE**2
    ):  # one pass validates most tables
        _validate_cells(frame, numbers, name, gaps)
    return pd.DataFrame(numbers, frame.index, frame.columns, copy=False)


def _validate_cells(frame: pd.DataFrame, numbers: Floats, name: str, gaps: bool) -> None:
    is_missing = np.isnan(numbers)

    def reject_cells(is_invalid: Bools, problem: str) -> None:
        if is_invalid.any():
            row, column = np.argwhere(is_invalid)[0]
            raise InputError(
                f"Column {frame.columns[column]!r} is {str(frame.iloc[row, column])!r} in row "
                f"{format_label(frame.index[row])}: {problem}"
            )

    reject_cells(
        is_missing & frame.notna().to_numpy(bool),
        "that is not a number. Pass only numeric columns.",
    )
    reject_cells(
        np.abs(numbers) > MAX_MAGNITUDE, f"values must be finite, and below {MAX_MAGNITUDE:g}."
    )
    if is_missing.all():
        raise InputError(f"{name} has no values: it is empty, or every one is missing.")
    if not gaps and (is_partial := is_missing.any(axis=1) & ~is_missing.all(axis=1)).any():
        columns, rows = frame.columns[is_missing[is_partial].any(0)], frame.index[is_partial]
        raise InputError(
            f"Values are missing in the columns {format_list(columns)}, in the rows "
            f"{format_list(rows)}. Impute them, or drop those rows."
        )


def has_values(frame: pd.DataFrame) -> Bools:
    """Mark the complete rows of validated measurements; the first cell decides."""
    return ~np.isnan(frame.to_numpy()[:, 0])


def select_complete_rows(frame: pd.DataFrame) -> Floats:
    values = frame.to_numpy()
    return values if (is_complete := has_values(frame)).all() else values[is_complete]


def reject_row_numbers(x: Any) -> None:
    if isinstance(x, pd.DataFrame) and x.shape[1] > 1 and len(x) >= 20:
        for name, column in x.loc[:, x.iloc[-1].isin([len(x) - 1, len(x)])].items():
            if column.dtype.kind in "iu" and is_row_counter(column):
                raise InputError(
                    f"Column {name!r} numbers the rows. Drop it, or make it the index."
                )


def should_match_by_name(expected: pd.Index, actual: pd.Index) -> bool:
    """Columns match by name if both sides have names, or the same set of labels."""
    is_positional = any(isinstance(labels, pd.RangeIndex) for labels in (expected, actual))
    return not expected.equals(actual) and (not is_positional or set(expected) == set(actual))


def validate_new_points(x: Any, columns: pd.Index, name: str = "x") -> pd.DataFrame:
    """Return rows with `columns`, matched by name if they have names and else by position."""
    if isinstance(x, xr.DataArray) and x.ndim in (1, 2):
        x = x.to_pandas()
    if isinstance(x, Mapping):
        x = {label: np.atleast_1d(as_cells(name, values)) for label, values in x.items()}
        x = validate_measurements({label: x[label] for label in columns if label in x} or x, name)
    elif isinstance(x, pd.Series) and len(columns) > 1:
        x = x.to_frame().T
    elif not isinstance(x, pd.DataFrame | pd.Series):
        cells = np.atleast_1d(x if isinstance(x, np.ndarray) else as_cells(name, x))
        x = cells[None] if cells.ndim == 1 and len(columns) > 1 else cells
    if isinstance(x, pd.DataFrame) and should_match_by_name(columns, x.columns):
        if len(absent := columns.difference(x.columns, sort=False)):
            raise InputError(f"{name} lacks the columns {format_list(absent)}.")
        x = x[columns]
    frame = validate_measurements(x, name, copy=False)
    if frame.shape[1] != len(columns):
        raise InputError(f"{name} must have {len(columns)} columns, got {frame.shape[1]}.")
    return frame


def serialize_table(frame: pd.DataFrame) -> dict[str, xr.Dataset]:
    """Return the data groups: the complete rows as `x`, and a mask of those rows."""
    is_complete = has_values(frame)
    labels = {
        "observation": ensure_unique_labels(frame.index)[is_complete],
        "feature": frame.columns,
    }
    coords = {dim: to_coordinate(dim, index) for dim, index in labels.items()}
    constant = {"has_values": ("row", is_complete.astype(np.int8))}
    return {
        "observed_data": xr.Dataset({"x": (tuple(coords), select_complete_rows(frame))}, coords),
        "constant_data": xr.Dataset(constant, {"row": to_coordinate("row", frame.index)}),
    }


def restore_table(idata: xr.DataTree, group: str = "observed_data") -> pd.DataFrame:
    observed = idata.children[group].to_dataset()["x"]
    is_complete = idata.children["constant_data"].to_dataset()["has_values"]
    rows, columns = from_coordinate(is_complete["row"]), from_coordinate(observed["feature"])
    values = np.full((len(rows), len(columns)), np.nan)
    values[is_complete.to_numpy() == 1] = observed.to_numpy()
    return pd.DataFrame(values, rows, columns, copy=False)
