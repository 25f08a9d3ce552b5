"""Formatting of tables for the terminal and the HTML report."""

from typing import Any

import pandas as pd

from bayeszoo.core.formatting import format_label, format_number

_MAX_COLUMNS = 14
_MAX_EXACT_INTEGER = 1e15  # float64 has 15 significant digits


def _format_cell(column: object, value: object, sd: Any) -> str:
    """Round a mean or an interval's end according to `sd`, and other numbers to three digits."""
    if pd.isna(value) is True:
        return ""
    if not isinstance(value, float):
        return format_label(value)
    if column == "r_hat":
        return f"{value:.3f}"
    is_location = isinstance(sd, float) and str(column).startswith(("mean", "eti", "hdi"))
    if is_location and value.is_integer() and abs(value) < _MAX_EXACT_INTEGER:
        return f"{value:,.0f}"
    return format_number(value, sd if is_location else abs(value))


def format_table_cells(table: pd.DataFrame, max_rows: int) -> pd.DataFrame:
    """Return the first rows and columns as text. A summary's variables share the rows equally."""
    if len(table) > max_rows and "sd" in table and table.index.dtype == "str":
        variables = table.index.str.replace(r"\[.*", "", regex=True)
        table = table.groupby(variables).head(max(max_rows // variables.nunique(), 1))
    table = table.iloc[:max_rows, :_MAX_COLUMNS].astype(object)
    cells = [[_format_cell(*c, row.get("sd")) for c in row.items()] for _, row in table.iterrows()]
    labels = [", ".join(map(format_label, k if isinstance(k, tuple) else [k])) for k in table.index]
    return pd.DataFrame(cells, labels, table.columns.map(format_label))


def format_table(table: pd.DataFrame, max_rows: int = 16) -> str:
    cells = format_table_cells(table, max_rows)
    text, omitted_count = cells.to_string(index_names=False), len(table) - len(cells)
    return f"{text}\nand {omitted_count:,} more rows" if omitted_count else text
