"""Alignment of a second file, with one label or response per observation, to a table."""

import pandas as pd

from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_list
from bayeszoo.data.tabular.column_types import Column, has_id_name, has_label_values, is_row_counter
from bayeszoo.data.tabular.columns import is_default_index
from bayeszoo.data.tabular.reader import read_table


def get_row_names(table: pd.DataFrame) -> pd.Index:
    """Return the first column if the rows are unnamed and it has unique text or IDs."""
    column = table.iloc[:, 0]
    if not (isinstance(table.index, pd.RangeIndex) and table.shape[1] > 1 and column.is_unique):
        return table.index
    has_names = column.dtype == "str" or has_id_name(column) or has_label_values(column, True)
    return pd.Index(column) if has_names else table.index


def read_labels(path: str, axes: list[pd.Index]) -> tuple[Column, int, str]:
    """Read the file's last column, ordered as whichever of `axes` it matches.

    Also return the index of that axis, and whether it was matched by "name" or by "position".
    """
    labels = (table := read_table(path)).iloc[:, -1]
    file_names = get_row_names(table)
    for axis, names in enumerate(axes):
        if is_default_index(file_names) or is_default_index(names):
            continue
        file_keys, table_keys = (index.astype(str).str.casefold() for index in (file_names, names))
        if file_keys.is_unique and (is_matched := table_keys.isin(file_keys)).all():
            return labels.iloc[file_keys.get_indexer(table_keys)], axis, "name"
        if file_keys.is_unique and is_matched.any() and not is_row_counter(file_names.to_series()):
            raise InputError(f"{path} has no row for {format_list(names[~is_matched])}.")
    sizes = [len(names) for names in axes]
    # In a single text column, only the length shows whether the first cell is a header.
    if len(labels) not in sizes and (labels == labels.name).any():
        labels = pd.Series([labels.name, *labels])
    if len(labels) not in sizes:
        raise InputError(
            f"{path} has {len(table):,} rows, but there are {sizes[0]:,} observations."
        )
    return labels, sizes.index(len(labels)), "position"
