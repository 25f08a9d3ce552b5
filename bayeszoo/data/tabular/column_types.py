"""Classification of a column by its name and its values."""

import re
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.data.tabular.cells import MAX_EXACT_INTEGER, PLAIN_NUMBER, is_suppressed, parse_bounds

type Column = pd.Series[Any]

QUARTER = r"[12]\d{3}[- ]?Q[1-4]"
_TIME_NAME = re.compile(r"(?i)t|time|date|datetime|timestamp|year|month|week|day|period")
_ROW_NAME = re.compile(r"(?i)index|row|row[ ._]?(names?|number)|unnamed: 0|#")
_ID_NAME = re.compile(r"(?i:(.*[ ._-])?id)|.*[a-z]I[Dd]")
_DATE_LIKE = r"\d{1,4}[-/.]\d{1,4}|.*[A-Za-z]{3}.*\d{2}"
_MIN_YEAR, _MAX_YEAR = 1800, 2100
_DATE_SAMPLE_SIZE = 50  # mixed-format date parsing is slow


def has_time_name(column: Column) -> bool:
    return bool(_TIME_NAME.fullmatch(str(column.name)))


def has_id_name(column: Column) -> bool:
    return bool(_ID_NAME.fullmatch(str(column.name)))


def has_label_name(column: Column) -> bool:
    """Return whether its name indicates times, row numbers or IDs."""
    if _ROW_NAME.fullmatch(str(column.name)):  # "index" may also be a price index
        return len(np.unique(_get_integers(column))) == len(column)
    return has_time_name(column) or has_id_name(column)


def has_label_values(column: Column, is_first: bool) -> bool:
    """Return whether its numbers resemble years, dates, or five or more increasing IDs."""
    steps = np.diff(_get_integers(column))
    is_id = len(steps) > 3 and steps.min() > 0 and (is_first or np.median(steps) == 1)
    return bool(is_id) or is_year_column(column) or parse_integer_dates(column) is not None


def is_numeric_column(column: Column) -> bool:
    """Return whether most of its non-missing cells are numbers."""
    return bool(2 * coerce_numeric(column).count() > column.count())


def is_date_column(column: Column) -> bool:
    """Return whether most of its leading cells are text dates."""
    if column.dtype != "str" or is_numeric_column(head := column.dropna().head(_DATE_SAMPLE_SIZE)):
        return False
    is_date = parse_text_dates(head).notna() | head.str.fullmatch(QUARTER)
    return bool(2 * is_date.sum() > len(head))


def is_year_column(column: Column) -> bool:
    return _is_in_year_range(_get_integers(column))


def is_row_counter(column: Column) -> bool:
    """Return whether it increases by one per row, as row numbers and years do."""
    steps = np.diff(_get_integers(column))
    return len(column) > 2 and len(steps) == len(column) - 1 and bool((steps == 1).all())


def contains_words(column: Column) -> bool:
    """Return whether it has text, and no count, bound or suppression marker."""
    if column.dtype.kind in "iuf":
        return False
    filled = column.dropna().drop_duplicates()
    # Symbols such as "-" and "x" may stand for zero or for a suppressed count.
    is_symbolic = filled.astype(str).str.fullmatch(r"\W+|[xX]").all()
    return not is_symbolic and not any(parse_bounds(cell) or is_suppressed(cell) for cell in filled)


def coerce_numeric(column: Column) -> Column:
    """Convert to numbers, with NaN for any other cell."""
    if column.dtype != "str":
        return column.astype(float) if column.dtype == object else column
    return column.where(column.str.fullmatch(PLAIN_NUMBER)).astype(float)


def parse_text_dates(column: Column, day_first: bool = False) -> Column:
    """Convert to UTC timestamps, with NaT for any other cell."""
    text = column.where(column.str.match(_DATE_LIKE))
    return pd.to_datetime(text, format="mixed", dayfirst=day_first, errors="coerce", utc=True)


def parse_integer_dates(column: Column) -> Column | None:
    """Return days if all cells are like 20240131, months if like 202401, and otherwise None."""
    values = _get_integers(column)
    for scale, pattern in ((10_000, "%Y%m%d"), (100, "%Y%m")):
        if _is_in_year_range(values // scale):
            dates = pd.to_datetime(pd.Series(values.astype(str)), format=pattern, errors="coerce")
            if not dates.hasnans:
                return dates.dt.to_period("M") if scale == 100 else dates
    return None


def _get_integers(column: Column) -> np.ndarray:
    """Return its non-missing values if all are integers, and otherwise an empty array."""
    values = column.to_numpy(float, na_value=np.nan) if column.dtype.kind in "iuf" else np.empty(0)
    values = values[~np.isnan(values)]
    is_integer = (np.abs(values) < MAX_EXACT_INTEGER).all() and (values == np.trunc(values)).all()
    return (values if is_integer else values[:0]).astype(np.int64)


def _is_in_year_range(values: np.ndarray) -> bool:
    return len(values) > 1 and bool(values.min() >= _MIN_YEAR and values.max() <= _MAX_YEAR)
