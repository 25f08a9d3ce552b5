"""Parsing of time columns."""

from typing import Any

import pandas as pd

from bayeszoo.core.errors import InputError
from bayeszoo.data.tabular import column_types
from bayeszoo.data.tabular.cells import MAX_EXACT_INTEGER

_NUMERIC_DATE = r"^(?:[A-Za-z]+,? )?(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"
_TIMEZONE = r":\d\d(?:\.\d+)?\s?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"
_MONTH = r"\d{4}[-/]\d\d?|\d\d?[-/]\d{4}|[A-Za-z]+[- ]\d{4}"


def parse_time_index(column: column_types.Column) -> pd.Index:
    """Return an index of numbers, dates, months or quarters, or else of the column's text."""
    name = column.name
    if column.hasnans:
        raise InputError(f"Time column {name!r} has no time in row {column.isna().argmax() + 1}.")
    times: Any = column
    if (dates := column_types.parse_integer_dates(column)) is not None:
        times = dates
    elif column_types.is_numeric_column(column):
        times = column_types.coerce_numeric(column)
        times = times.where(times.abs() < float("inf"))
    elif column_types.is_date_column(column):
        times = _parse_date_column(column)
    if times.hasnans:
        row = int(times.isna().argmax())
        raise InputError(
            f"Column {name!r} must contain times, but row {row + 1} has {str(column.iloc[row])!r}. "
            "Correct or delete the row."
        )
    if times.dtype.kind == "f" and (times % 1 == 0).all() and times.abs().max() < MAX_EXACT_INTEGER:
        times = times.astype(int)
    return pd.Index(times, name=name)


def _parse_date_column(column: pd.Series[str]) -> pd.Series[Any]:
    if column.str.fullmatch(column_types.QUARTER).all():
        return pd.Series(pd.PeriodIndex(column.str.replace(" ", ""), freq="Q"))
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    if dates.hasnans:
        unparsed = column[dates.isna()]
        text_dates = column_types.parse_text_dates(unparsed, day_first=_detect_day_first(unparsed))
        dates = dates.dt.as_unit("us").fillna(text_dates.dt.as_unit("us"))
    if (dates.dt.year == 1).any():  # no year was parsed: in Mar-21, 21 may be a day or a year
        return column
    dates = dates if column.str.contains(_TIMEZONE).any() else dates.dt.tz_localize(None)
    return dates.dt.to_period("M") if column.str.fullmatch(_MONTH).all() else dates


def _detect_day_first(column: pd.Series[str]) -> bool:
    parts = column.str.extract(_NUMERIC_DATE).astype(float)
    day_first, month_first = bool((parts[0] > 12).any()), bool((parts[1] > 12).any())
    if day_first == month_first and (is_ambiguous := (parts[0] - parts[1]).abs() > 0).any():
        raise InputError(
            f"Column {column.name!r} has dates such as {column[is_ambiguous].iloc[-1]!r}, which "
            "could be day first or month first. Use ISO 8601 dates, such as 2024-12-31."
        )
    return day_first
