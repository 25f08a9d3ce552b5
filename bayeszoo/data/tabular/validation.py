"""Rejection of cells and rows that would silently bias a fit."""

import re

import numpy as np
import pandas as pd

from bayeszoo.core.errors import InputError
from bayeszoo.core.storage.files import PathLike
from bayeszoo.data.tabular import column_types
from bayeszoo.data.tabular.column_types import Column

_SUMMARY_LABEL = re.compile(r"(?i)((grand )?totals?|sum|mean|average):?")
_MONTH = "(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]?"
# A spreadsheet converts 1-9 or 10-14 to 9-Jan, 01. Sep, Oct-14 or a full date.
_RANGE_AS_DATE = rf"(?i)\d\d?[-. ]+{_MONTH}(-\d+)?|{_MONTH}[- ]\d\d|\d+[-/.]\d\d?[-/.]\d+"
# With fewer addends, or a total under this multiple of the largest, a match may be a coincidence.
_MIN_ADDEND_COUNT, _MIN_TOTAL_RATIO = 10, 3


def reject_ranges_converted_to_dates(column: Column, is_first: bool) -> None:
    """Dates among counts, or at most three distinct dates, are assumed to have been ranges."""
    if column.dtype != "str" or column_types.has_time_name(column):
        return
    if not (is_date := column.str.fullmatch(_RANGE_AS_DATE)).any():
        return
    if (non_dates := column[~is_date].dropna()).empty:
        is_converted = column.nunique() <= 3 and not (is_first and column.is_unique)
    else:
        is_converted = not column_types.contains_words(non_dates)
    if is_converted:
        row = int(is_date.argmax())
        raise InputError(
            f"Column {column.name!r} has the date {column.iloc[row]!r} in row {row + 1}. "
            "Spreadsheets convert ranges such as 1-9 to dates: enter 1 to 9 instead. If the "
            "values are dates, name the column 'date'."
        )


def reject_summary_row(path: PathLike, frame: pd.DataFrame) -> None:
    for label in (frame.index[-1], frame.iloc[-1, 0]):
        if _SUMMARY_LABEL.fullmatch(str(label)) and (frame.iloc[:-1, 0] != label).all():
            raise InputError(f"{path}: row {len(frame)} has {label!r}, a summary row. Delete it.")


def validate_measurements(path: PathLike, frame: pd.DataFrame) -> None:
    """Raise for a malformed number, or for an unlabeled final row of totals."""
    text_columns: pd.DataFrame = frame.select_dtypes("str")
    for _, column in text_columns.items():
        if column_types.is_numeric_column(column):
            row = int((column.notna() & column_types.coerce_numeric(column).isna()).argmax())
            hint = " Units below the header go in brackets." if row == 0 else ""
            raise InputError(
                f"Column {column.name!r} must be numeric, but row {row + 1} has "
                f"{column.iloc[row]!r}. Correct it, or write NA for a missing value.{hint}"
            )
    if all(_has_final_total(column) for _, column in frame.items()):
        raise InputError(f"The last row of {path} is the total of the others. Delete it.")


def _has_final_total(column: Column) -> bool:
    if column.dtype.kind not in "iuf":
        return False
    values = column.to_numpy(float)
    addends, total = np.nan_to_num(values[:-1]), values[-1]
    if np.count_nonzero(addends) < _MIN_ADDEND_COUNT or not np.isfinite(total):
        return False
    is_large = abs(total) / _MIN_TOTAL_RATIO > np.abs(addends).max()
    return bool(is_large and np.isclose((addends / total).sum(), 1))
