"""Validation of the two follow tables, and alignment of their people by name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Bools, Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_label, format_list
from bayeszoo.core.validation import create_argument_error
from bayeszoo.data.tabular.column_types import contains_words
from bayeszoo.models.arguments import validate_numbers
from bayeszoo.models.measurements import as_floats, as_frame

MAX_GROUP_SIZE = 10_000  # indices then fit int16
MAX_RANKS = 200


def normalize_name(name: object) -> str:
    """Ignore case, whitespace and type: a header is text even if the same row label is a number."""
    is_integer = isinstance(name, float) and name.is_integer()
    return " ".join(format_label(int(name) if is_integer else name).split()).casefold()  # type: ignore[call-overload]


def index_names(names: pd.Index) -> dict[str, int]:
    return {normalize_name(name): index for index, name in enumerate(names)}


def validate_follow(follow: Sequence[float]) -> Floats:
    p = validate_numbers("Each value of follow", follow).ravel()
    if not 2 <= len(p) <= MAX_RANKS + 1 or p.min() < 0 or p.max() > 1:
        requirement = f"2 to {MAX_RANKS + 1} probabilities from 0 to 1"
        raise create_argument_error("follow", requirement, follow, "The last is for the unlisted.")
    return p


def _validate_table(frame: Any, label: str) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):  # as_frame would report duplicates without positions
        frame = as_frame(frame, label, "a table of 0s and 1s, with a row for each chooser")
    if frame.shape[1] > 1 and isinstance(frame.index, pd.RangeIndex):
        first = frame.iloc[:, 0]
        if first.dtype.kind != "b" and contains_words(first):
            frame = frame.iloc[:, 1:].set_axis(pd.Index(first))
    if frame.empty or max(frame.shape) > MAX_GROUP_SIZE:
        raise create_argument_error(
            f"{label}'s shape", f"1 to {MAX_GROUP_SIZE:,} people per axis", frame.shape
        )
    for kind, names in (("row", frame.index), ("column", frame.columns)):
        seen: dict[str, int] = {}
        for position, name in enumerate(names, 1):
            if pd.isna(name) is True:
                raise InputError(f"In {label}, {kind} {position} has no name.")
            if (previous := seen.setdefault(normalize_name(name), position)) != position:
                positions = f"In {label}, {kind}s {previous} and {position}"
                raise InputError(f"{positions} are both named {format_label(name)!r}.")
    return frame


def _validate_follows(frame: pd.DataFrame, label: str) -> Bools:
    values = frame.to_numpy()
    if values.dtype.kind not in "biuf":
        values = as_floats(frame)
    if (is_invalid := (values != 0) & (values != 1)).any():
        i, j = np.argwhere(is_invalid)[0]
        row, column, cell = map(format_label, (frame.index[i], frame.columns[j], frame.iloc[i, j]))
        value = "blank" if pd.isna(frame.iloc[i, j]) is True else repr(cell)
        raise InputError(f"In {label}, row {row}, column {column} is {value}. It must be 0 or 1.")
    return values == 1


def _match_names(
    rows: pd.Index, columns: pd.Index, labels: tuple[str, str]
) -> tuple[pd.Index, Ints]:
    """Return one group's names, and the index in `columns` of each entry of `rows`."""
    unnamed = [isinstance(i, pd.RangeIndex) and i.start == 0 for i in (rows, columns)]
    row_indices, column_indices = index_names(rows), index_names(columns)
    if any(unnamed) and row_indices.keys() != column_indices.keys():
        if len(rows) != len(columns):
            raise InputError(
                f"{labels[0]} has {len(rows):,} rows but {labels[1]} has {len(columns):,} columns. "
                "Each table needs one row per chooser and one column per candidate."
            )
        return columns if unnamed[0] else rows, np.arange(len(rows))
    unmatched = [
        f"{format_label(names[index])} ({kind} {index + 1} of {label})"
        for names, indices, kind, label in (
            (rows, row_indices, "row", labels[0]),
            (columns, column_indices, "column", labels[1]),
        )
        for key, index in indices.items()
        if key not in row_indices or key not in column_indices
    ]
    if unmatched:
        raise InputError(f"These names are in only one table: {format_list(unmatched)}.")
    return rows, np.array([column_indices[key] for key in row_indices])


def validate_tables(
    x: Any, y: Any, labels: tuple[str, str] = ("x", "y")
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return Boolean tables in which each one's columns follow the order of the other's rows."""
    x, y = _validate_table(x, labels[0]), _validate_table(y, labels[1])
    x_follows, y_follows = _validate_follows(x, labels[0]), _validate_follows(y, labels[1])
    x_names, y_column_order = _match_names(x.index, y.columns, labels)
    y_names, x_column_order = _match_names(y.index, x.columns, labels[::-1])
    return (
        pd.DataFrame(x_follows.take(x_column_order, axis=1), x_names, y_names, copy=False),
        pd.DataFrame(y_follows.take(y_column_order, axis=1), y_names, x_names, copy=False),
    )
