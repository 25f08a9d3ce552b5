"""Detection of decimal and thousands separators."""

import numpy as np
import pandas as pd

from bayeszoo.core.errors import InputError

_COMMA_GROUPED = r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"
_POINT_GROUPED = r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"
_COMMA_DECIMAL = r"[-+]?\d*,\d+([eE][-+]?\d+)?"
_POINT_DECIMAL = r"[-+]?\d*\.\d+([eE][-+]?\d+)?"


def normalize_numbers(cells: pd.Series[str], column_count: int, delimiter: str) -> pd.Series[str]:
    """Rewrite 1,5 and 1.234,5 and 1,234.5 with a decimal point and no thousands separator.

    `cells` is the concatenation of `column_count` columns. Only forms such as 1,234 and 1.234 are
    ambiguous: the table's other numbers resolve them, or else InputError is raised.
    """
    # A cell such as "1,2" in a text column is a list or a remark, and is not evidence.
    masks = np.array([cells.str.contains("[a-df-zA-DF-Z]"), cells.notna()])
    text_counts, filled_counts = masks.reshape(2, column_count, -1).sum(axis=2)
    in_numeric_column = np.repeat(2 * text_counts <= filled_counts, len(cells) // column_count)
    comma_grouped, point_grouped, comma_decimal, point_decimal = (
        cells.str.fullmatch(pattern).to_numpy() & in_numeric_column
        for pattern in (_COMMA_GROUPED, _POINT_GROUPED, _COMMA_DECIMAL, _POINT_DECIMAL)
    )
    has_comma_groups = (comma_grouped & ~comma_decimal).any()  # 1,234.5 or 1,234,567
    has_point_groups = (point_grouped & ~point_decimal).any()  # 1.234,5 or 1.234.567
    has_decimal_point = has_comma_groups or (point_decimal & ~point_grouped).any()
    has_decimal_comma = has_point_groups or (comma_decimal & ~comma_grouped).any()
    is_csv = delimiter == ","  # a decimal comma is then unusual, and is weaker evidence

    if has_decimal_comma and not has_comma_groups and not (is_csv and has_decimal_point):
        comma_grouped &= ~comma_decimal
    elif has_decimal_comma or not (has_comma_groups or is_csv):
        _reject_ambiguous(cells, comma_grouped & comma_decimal, "comma")
    if has_decimal_point or not (has_decimal_comma or delimiter == ";"):
        point_grouped &= ~point_decimal
    elif not has_decimal_comma or (is_csv and not has_point_groups):
        _reject_ambiguous(cells, point_grouped & point_decimal, "point")
    for mask, old, new in (
        (comma_grouped, ",", ""),
        (point_grouped, ".", ""),
        (point_grouped | comma_decimal, ",", "."),
    ):
        if mask.any():
            cells = cells.mask(mask, cells.str.replace(old, new))
    return cells


def _reject_ambiguous(cells: pd.Series[str], is_ambiguous: np.ndarray, symbol_name: str) -> None:
    if is_ambiguous.any():
        raise InputError(
            f"the {symbol_name} in {cells.iloc[is_ambiguous.argmax()]!r} could mark decimals or "
            "thousands. Save the file with comma delimiters, decimal points and no digit grouping."
        )
