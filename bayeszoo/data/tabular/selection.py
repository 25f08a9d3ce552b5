"""Default selection of the columns that contain measurements, times and row labels."""

from collections.abc import Iterable
from itertools import takewhile

import pandas as pd

from bayeszoo.data.tabular import column_types as types
from bayeszoo.data.tabular.column_types import Column


def find_measurement_columns(frame: pd.DataFrame) -> list[str]:
    """Return the numeric columns, except row numbers, IDs and times."""
    columns = [column for _, column in frame.items()]
    numeric = list(filter(types.is_numeric_column, columns))
    if len(columns) == 1:
        return [str(column.name) for column in numeric]
    candidates = [column for column in numeric if not types.has_label_name(column)]
    selected = [c for c in candidates if not types.has_label_values(c, c is columns[0])]
    if not selected and len(candidates) == 1:
        # Values near 2000 are measurements, not years, if another column contains the times.
        (candidate,) = candidates
        has_times = find_time_column(column for column in columns if column is not candidate)
        if has_times and types.is_year_column(candidate) and not types.is_row_counter(candidate):
            selected = candidates
    return [str(column.name) for column in selected]


def find_time_column(columns: Iterable[Column]) -> str | None:
    """Return the name of the only column of times, or None if there are none or several."""
    columns = list(columns)
    times = [c for c in columns if types.has_time_name(c) or types.is_date_column(c)]
    times = times or list(filter(_is_time_sequence, columns))
    return str(times[0].name) if len(times) == 1 else None


def _is_time_sequence(column: Column) -> bool:
    if types.is_row_counter(column):  # row numbers start from 0 or 1, and are not times
        return bool(column.iloc[0] > 1)
    is_dated = types.is_year_column(column) or types.parse_integer_dates(column) is not None
    return is_dated and column.is_monotonic_increasing and column.is_unique


def find_count_labels(frame: pd.DataFrame, names: list[str]) -> tuple[list[str], list[str]]:
    """Return a count table's label columns (`names`, if any) and its other non-count columns."""
    names = names or list(takewhile(lambda name: _is_row_label_column(frame[name]), frame.columns))
    unused = [name for name in frame.columns if name not in names and _is_non_count(frame[name])]
    return (names, unused) if names else (unused[:1], unused[1:])


def _is_non_count(column: Column) -> bool:
    is_year = types.has_time_name(column) and types.is_year_column(column)
    is_date = types.parse_integer_dates(column) is not None
    return is_year or is_date or types.has_id_name(column) or types.contains_words(column)


def _is_row_label_column(column: Column) -> bool:
    """Counts may be named Day or lie near 2000, so numeric labels must also be monotonic."""
    if _is_non_count(column):
        return True
    if column.dtype.kind not in "iuf":
        return False
    is_monotonic = column.is_monotonic_increasing or column.is_monotonic_decreasing
    has_label_values = len(column) > 4 and types.has_label_values(column, is_first=False)
    return is_monotonic and (types.has_label_name(column) or has_label_values)
