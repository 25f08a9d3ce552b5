"""Reading of input tables for the commands, with a description of what was read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import pandas as pd
from cyclopts import Parameter

from bayeszoo.cli.options import Flag, Sheet, Values
from bayeszoo.core.errors import InputError, MissingDataError
from bayeszoo.core.formatting import format_count, format_list
from bayeszoo.data import find_column, load, read_table
from bayeszoo.data.tabular.columns import select_measurements
from bayeszoo.data.tabular.label_files import get_row_names, read_labels


def describe_input(file: Path, data: pd.DataFrame | pd.Series[Any], details: str) -> str:
    if skipped_lines := data.attrs.get("skipped"):
        details += f", {format_count(len(skipped_lines), 'line')} of titles, units or notes skipped"
    if unused_columns := data.attrs.get("unused"):
        details += f"; not used: {format_list(unused_columns)}"
    return f"Read {format_count(len(data), 'row')} of {file}: {details}."


def describe_columns(table: pd.DataFrame) -> str:
    missing_count = format_count(int(table.isna().to_numpy().sum()), "value")
    return f"columns {format_list(table.columns)}, {missing_count} missing"


class Measurements(NamedTuple):
    x: pd.DataFrame
    labels: pd.Series[Any] | None
    source: str  # a description of the input


@Parameter(name="*", group="Input table")
@dataclass(frozen=True, kw_only=True)
class TableOptions:
    columns: Annotated[Values[str], Parameter(alias="--column")] = None
    "Columns to use. The default is every numeric column except row numbers, IDs and times."
    drop: Values[str] = None
    "Columns to exclude. Without a header, columns are numbered from 1."
    transpose: Flag = False
    "The file has variables in rows and observations in columns."
    sheet: Sheet = None

    def read_measurements(
        self, file: Path, labels: str | None = None, role: str = "labels are"
    ) -> Measurements:
        """`labels` names a column, or a file whose last column has one label per observation."""
        table = read_table(file, self.sheet)
        excluded = [find_column(table, name) for name in self.drop or []]
        label_values, label_source = None, ""
        if labels is not None and not Path(labels).is_file():
            if self.transpose:
                raise InputError(f"With --transpose, the labels must be a file, got {labels!r}.")
            excluded.append(name := find_column(table, labels))
            label_values, label_source = table[name], f"column {name!r}"
        x = select_measurements(file, table, self.columns, excluded)
        trailing = table.iloc[:, list(table).index(x.columns[-1]) + 1 :].select_dtypes("number")
        x.attrs["trailing_numeric_columns"] = [
            name for name in trailing if name not in excluded and not self.transpose
        ]
        source, transpose = describe_input(file, x, describe_columns(x)), self.transpose
        if labels is not None and label_values is None:
            axes = [x.columns] if transpose else [get_row_names(table), x.columns]
            label_values, axis, criterion = read_labels(labels, axes)
            transpose, label_source = transpose or axis == 1, f"{labels}, matched by {criterion}"
        if transpose:
            x, source = x.T, f"{source} Its rows are taken as the variables."
        if label_values is None:
            return Measurements(x, None, source)
        source += f" The {role} from {label_source}."
        return Measurements(x, label_values.set_axis(x.index), source)


def load_cached_dataset(name: str) -> tuple[pd.DataFrame | None, str]:
    """Return the data set, or None if it would need a download, and a description of its source."""
    try:
        table = load(name, download=False)
    except MissingDataError:
        return None, f"The {name} data are not on this machine (run `bayeszoo data {name}`)"
    return table, f"Data: {table.attrs['credit']}."
