"""Validation of a table of counts and bounds against its row totals."""

import datetime
import math
import re
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Bools, Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_label, format_list
from bayeszoo.core.validation import create_argument_error, validate_integer, validate_pair
from bayeszoo.data.tabular.cells import Bounds, is_suppressed, parse_bounds
from bayeszoo.data.tabular.column_types import contains_words
from bayeszoo.data.tabular.columns import find_column
from bayeszoo.models.arguments import as_cells, count_values
from bayeszoo.models.censored.table import CensoredTable
from bayeszoo.models.measurements import as_frame

MAX_TOTAL = 10**10  # log-gamma of a total then has a rounding error below 1e-4
_MAX_HIDDEN_PER_ROW, _MAX_CELLS = 1000, 20_000_000  # limit a row's convolution, and parsing
_MIN_GRAND_TOTAL = 50  # a smaller row can equal the sum of the others by chance
_TOTAL_PATTERN = re.compile(r"(.*\b)?totals?(\b.*)?", re.IGNORECASE)
_DATE_PATTERN = re.compile(r"\d+-(\d+-\d|[A-Z][a-z]{2})")


def validate_table(table: Any, totals: Any, suppressed: Any) -> CensoredTable:
    frame, totals = _split_totals_column(_as_labeled_frame(table), totals)
    if frame.shape[1] < 2 or frame.empty:
        raise InputError(f"table must have a row and two categories, got shape {frame.shape}.")
    suppressed = (0, math.inf) if suppressed is None else validate_suppressed(suppressed)
    (lower, upper, hidden), rows = _parse_cells(frame, suppressed), frame.index
    if totals is None:
        if hidden.any():
            raise InputError("table has hidden cells, so give totals: numbers, or a column name.")
        if min(frame.shape) > 2 and (2 * lower[:, -1] == lower.sum(axis=1)).all():
            name = frame.columns[-1]
            raise InputError(
                f"Column {name!r} of table is the sum of the others. Use it as totals."
            )
        totals = lower.sum(axis=1)
    totals = _validate_totals(totals, rows)
    _reject_total_row(rows, lower, upper, totals)
    _check_row_sums(rows, lower.sum(axis=1), upper.sum(axis=1), totals)
    if (count := (hidden_counts := hidden.sum(axis=1)).max()) > _MAX_HIDDEN_PER_ROW:
        raise InputError(
            f"Row {format_label(rows[hidden_counts == count][0])} of table has {count:,} hidden "
            f"cells, and the limit is {_MAX_HIDDEN_PER_ROW:,}. Merge some columns."
        )
    upper = np.minimum(upper, totals[:, None]).astype(np.int64)
    return CensoredTable(rows, frame.columns, lower.astype(np.int64), upper, hidden, totals)


def check_cell_count(cell_count: int) -> None:
    if cell_count > _MAX_CELLS:
        raise InputError(
            f"table has {cell_count:,} cells, and the limit is {_MAX_CELLS:,}. Sum the rows that "
            "have no hidden cell, which leaves the posterior of p unchanged."
        )


def validate_suppressed(suppressed: Any) -> Bounds:
    low, high = validate_pair("suppressed", suppressed, "minimum, maximum")
    minimum = validate_integer("suppressed's minimum", low, 0)
    if high is None or (isinstance(high, float) and high == math.inf):
        return minimum, math.inf
    return minimum, validate_integer("suppressed's maximum", high, minimum)


def _as_labeled_frame(table: Any) -> pd.DataFrame:
    """A named first column of words or dates becomes the index."""
    check_cell_count(count_values(table))  # a lower bound, before any copy
    if isinstance(table, pd.Series):
        table = table.to_frame().T
    if not isinstance(table, pd.DataFrame | dict):
        cells = np.atleast_2d(as_cells("table", table))
        if cells.ndim != 2 or not all(map(pd.api.types.is_scalar, cells[:1].flat)):
            raise create_argument_error("table", "rows of equal length, of counts or bounds", table)
        table = cells
    frame = as_frame(table, "table", "columns of equal length")
    first = frame.columns[0] if frame.shape[1] > 2 else None
    if isinstance(first, str) and contains_words(frame[first]):
        frame = frame.set_index(first)
    check_cell_count(frame.size)
    return frame


def _split_totals_column(frame: pd.DataFrame, totals: Any) -> tuple[pd.DataFrame, Any]:
    if totals is None and len(names := [n for n in frame if _TOTAL_PATTERN.fullmatch(str(n))]) == 1:
        totals = names[0]
    if not isinstance(totals, str):
        return frame, totals
    index = list(map(str, frame)).index(find_column(frame.rename(columns=str), totals))
    return frame.drop(columns=frame.columns[index]), frame.iloc[:, index].tolist()


def _parse_cells(frame: pd.DataFrame, suppressed: Bounds) -> tuple[Floats, Floats, Bools]:
    """Return lower, upper and hidden. A cell such as "<1" is hidden, though it is determined."""
    codes, unique_cells = pd.factorize(frame.to_numpy(object).ravel(), use_na_sentinel=False)
    parsed = []
    for code, cell in enumerate(unique_cells):
        if (bounds := suppressed if is_suppressed(cell) else parse_bounds(cell)) is None:
            i, j = divmod(int(np.argmax(codes == code)), frame.shape[1])
            name = f"Row {format_label(frame.index[i])}, column {format_label(frame.columns[j])}"
            is_date = isinstance(cell, datetime.date) or _DATE_PATTERN.match(str(cell))
            hint = "A spreadsheet may have converted a range to a date." if is_date else ""
            requirement = "a count, or a bound such as >=11, <5, 1-9 or *"
            raise create_argument_error(f"{name} of table", requirement, format_label(cell), hint)
        has_symbol = isinstance(cell, str) and bool(re.search(r"[^\d.,\s]", cell))
        parsed.append((*bounds, is_suppressed(cell) or bounds[0] < bounds[1] or has_symbol))
    lower, upper, hidden = np.array(parsed, float)[codes].T.reshape(3, *frame.shape)
    return lower, upper, hidden == 1


def _validate_totals(totals: Any, rows: pd.Index) -> Ints:
    totals = pd.Series(totals) if isinstance(totals, dict) else totals
    if isinstance(totals, pd.Series):
        is_positional = any(isinstance(index, pd.RangeIndex) for index in (rows, totals.index))
        if totals.index.is_unique and rows.isin(totals.index).all():
            totals = totals.loc[rows]
        elif not is_positional and not rows.equals(totals.index):
            raise InputError(
                f"totals must have one value for each of the rows {format_list(rows)}, got the "
                f"labels {format_list(totals.index)}."
            )
    cells, values = as_cells("totals", totals), []
    if cells.ndim and cells.size != len(rows):
        raise InputError(f"totals must have one value per row ({len(rows):,}), got {cells.size:,}.")
    for row, cell in zip(rows, cells.flat, strict=False):
        if (bounds := parse_bounds(cell)) is None or not bounds[0] == bounds[1] <= MAX_TOTAL:
            name = f"In totals, the total of row {format_label(row)}"
            requirement = f"a known count of at most {MAX_TOTAL:.0e}"
            raise create_argument_error(name, requirement, format_label(cell))
        values.append(bounds[0])
    if not any(values):
        raise InputError("totals are all 0, so there is nothing to fit.")
    return np.resize(values, len(rows)).astype(np.int64)


def _reject_total_row(rows: pd.Index, lower: Floats, upper: Floats, totals: Ints) -> None:
    """Raise if the first or last row is labeled as a total, or can be the sum of the others."""
    for i in (0, -1) if len(rows) > 1 else ():
        is_sum = len(rows) > 3 and totals[i] >= _MIN_GRAND_TOTAL and 2 * totals[i] == totals.sum()
        if is_sum:
            low, high = (np.delete(bound, i, axis=0).sum(axis=0) for bound in (lower, upper))
            is_sum = ((lower[i] <= high) & (low <= upper[i])).all()
        label = format_label(rows[i])
        if is_sum or _TOTAL_PATTERN.fullmatch(label):
            raise InputError(f"Row {label} would count the other rows of table twice. Delete it.")


def _check_row_sums(rows: pd.Index, minimum: Floats, maximum: Floats, totals: Ints) -> None:
    if len(infeasible := np.flatnonzero((totals < minimum) | (totals > maximum))):
        i, other_rows = infeasible[0], rows[infeasible[1:]]
        side, limit = ("least", minimum[i]) if totals[i] < minimum[i] else ("most", maximum[i])
        suffix = f" So are the rows {format_list(other_rows)}." if len(other_rows) else ""
        raise InputError(
            f"Row {format_label(rows[i])} is impossible: its cells sum to at {side} {limit:,.0f}, "
            f"but its total is {totals[i]:,}.{suffix}"
        )
