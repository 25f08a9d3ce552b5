"""Validation of output paths, and CSV output."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.errors import InputError

type PathLike = str | os.PathLike[str]


def validate_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a string or path-like, got a {type(path).__name__}.")
    return Path(path).expanduser()


def check_overwrite(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Use another path, or set overwrite.")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Prefix an apostrophe to strings that a spreadsheet would evaluate as formulas."""

    def escape_formula(cell: Any) -> Any:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    has_numeric_index = table.index.dtype.kind in "iuf"
    escaped = table.rename(
        index=None if has_numeric_index else escape_formula, columns=escape_formula
    )
    for index in np.flatnonzero([dtype.kind == "O" for dtype in escaped.dtypes]).tolist():
        escaped.isetitem(index, escaped.iloc[:, index].astype(object).map(escape_formula))  # type: ignore[arg-type]
    escaped.rename_axis([escape_formula(name) for name in escaped.index.names]).to_csv(
        path, errors="backslashreplace"
    )
