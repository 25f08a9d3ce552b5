"""Parsing of a table's data rows into numeric, Boolean or text columns."""

import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.errors import InputError
from bayeszoo.data.tabular.cells import NA_VALUES, PLAIN_NUMBER
from bayeszoo.data.tabular.dialect import split_line
from bayeszoo.data.tabular.layout import Layout
from bayeszoo.data.tabular.number_formats import normalize_numbers

_INT64, _BOOLEAN = r"[-+]?\d{1,18}", "(?i)true|false"


def read_body(lines: list[str], layout: Layout) -> pd.DataFrame:
    """Return the data, with columns numbered from 0."""
    # Skipped lines become empty, so that line numbers in errors match the file.
    body_lines = [""] * (layout.body_indices[-1] + 1)
    for index in layout.body_indices:
        body_lines[index] = lines[index]
    text = "\n".join(body_lines)
    # Locale-formatted numbers are read as text, since their format depends on the whole table.
    comma_in_number = r'"[-+]?[\d.]*,\d' if layout.delimiter == "," else r",\d"
    has_locale_numbers = layout.delimiter == ";" or bool(re.search(comma_in_number, text))
    frame = _parse_csv(text, layout, str if has_locale_numbers else None)
    _validate_parsed_rows(frame, lines, layout)
    text_columns = [i for i, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]
    if not text_columns:
        return frame
    # Concatenating the columns makes the number of pandas calls independent of the table's width.
    cells = pd.concat([frame[i].astype("str") for i in text_columns], ignore_index=True).str.strip()
    cells = cells.mask(cells.isin(NA_VALUES))
    if has_locale_numbers:
        cells = normalize_numbers(cells, len(text_columns), layout.delimiter)
    converted = zip(text_columns, _convert_columns(cells, len(frame)), strict=True)
    return pd.DataFrame(dict(frame.items()) | dict(converted))


def _parse_csv(text: str, layout: Layout, dtype: type[str] | None) -> pd.DataFrame:
    column_count = len(layout.names)
    # pandas takes the field count from the first row, and only warns if it then drops fields.
    first_row = text[layout.body_indices[0] :].partition("\n")[0]
    field_count = max(column_count, len(split_line(first_row, layout.delimiter)))
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if layout.delimiter == " " else layout.delimiter,
            names=range(field_count),
            index_col=False,
            dtype=dtype,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=NA_VALUES,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise InputError(_describe_malformed_line(text, layout, str(error))) from None
    except OverflowError:
        raise InputError("an integer exceeds the float64 range (309 digits).") from None
    if field_count == column_count:
        return frame
    if frame.iloc[:, column_count:].notna().any(axis=None):
        raise InputError(_describe_malformed_line(text, layout))
    return frame.iloc[:, :column_count]


def _describe_malformed_line(text: str, layout: Layout, parser_message: str = "") -> str:
    for number, line in enumerate(text.split("\n"), 1):
        if line.count('"') % 2:
            return f"line {number} has an unclosed quotation mark. Close or delete it."
        if (field_count := len(split_line(line, layout.delimiter))) > len(layout.names):
            return (
                f"line {number} has {field_count} fields, but the table has {len(layout.names)}. "
                "Quote cells that contain the delimiter; if commas mark decimals, use points."
            )
    return f"the rows have different field counts. {parser_message}".strip()


def _validate_parsed_rows(frame: pd.DataFrame, lines: list[str], layout: Layout) -> None:
    """pandas silently merges rows at unbalanced quotes, and left-aligns rows with a blank field."""
    if len(frame) != len(layout.body_indices):
        raise InputError("unbalanced quotation marks merge several rows. Close or delete them.")
    if layout.delimiter == " ":
        for row in np.flatnonzero(frame.iloc[:, -1].isna()):
            if len(split_line(lines[layout.body_indices[row]], " ")) < frame.shape[1]:
                raise InputError(
                    f"line {layout.body_indices[row] + 1} has fewer than {frame.shape[1]} fields. "
                    "Write NA for a missing value."
                )


def _convert_columns(cells: pd.Series[str], row_count: int) -> Iterator[pd.Series[Any]]:
    """Split concatenated cells into columns, each with the dtype that all its cells match."""
    is_numeric, is_integer, is_boolean = (
        (cells.str.fullmatch(pattern) | cells.isna()).to_numpy().reshape(-1, row_count).all(axis=1)
        for pattern in (PLAIN_NUMBER, _INT64, _BOOLEAN)
    )
    for i, start in enumerate(range(0, len(cells), row_count)):
        column: Any = pd.Series(cells.array[start : start + row_count])
        if is_numeric[i]:
            column = column.astype(np.int64 if is_integer[i] and not column.hasnans else float)
        elif is_boolean[i]:
            column = column.str.lower().map({"true": True, "false": False})
        yield column
