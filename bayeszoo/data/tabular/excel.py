"""Conversion of a worksheet to CSV text, which is then parsed like any other file."""

import csv
import datetime
import io
import re
import warnings
from pathlib import Path

from bayeszoo.core import formatting
from bayeszoo.core.errors import InputError
from bayeszoo.data.tabular.cells import MAX_EXACT_INTEGER

type Sheet = str | int | None
type Rows = list[tuple[object, ...]]

_ZIP_SIGNATURE, _OLE_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE))


def convert_sheet_to_csv(path: Path, content: bytes, sheet: Sheet) -> str:
    names, sheets = _load_sheets(path, content, sheet)
    nonempty_sheets = [rows for rows in sheets if any(map(_get_nonempty_cells, rows))]
    tables = [rows for rows in nonempty_sheets if not _contains_only_notes(rows)] or nonempty_sheets
    if sheet is None and not tables:
        raise InputError(f"{path}: the workbook contains no table.")
    if len(tables) != 1:
        problem = "Choose a sheet" if sheet is None else f"There is no table in sheet {sheet!r}"
        choices = ", ".join(f"{number} {name!r}" for number, name in enumerate(names, 1))
        raise InputError(f"{problem} of {path}. sheet must be a number or name from: {choices}.")
    (rows,) = tables
    length, text = max(map(len, rows)), io.StringIO()
    csv.writer(text).writerows(
        [*map(_format_cell, row), *[""] * (length - len(row))] for row in rows
    )
    return text.getvalue()


def _load_sheets(path: Path, content: bytes, sheet: Sheet) -> tuple[list[str], list[Rows]]:
    """Return the names of all sheets, and the rows of those that match `sheet`."""
    import openpyxl  # type: ignore[import-untyped]

    hint = "Open it in a spreadsheet program, and save it as .xlsx or CSV."
    if content.startswith(_OLE_SIGNATURE):
        raise InputError(f"{path} is an old .xls workbook or is password-protected. {hint}")
    if b"opendocument" in content[:100]:
        raise InputError(f"{path} is an OpenDocument file, such as .ods. {hint}")
    try:
        with warnings.catch_warnings():  # openpyxl warns of unsupported styles and rules
            warnings.filterwarnings("ignore", module="openpyxl")
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            names = [worksheet.title for worksheet in workbook.worksheets]
            worksheets = [workbook[name] for name in _match_sheet_names(names, sheet)]
            for worksheet in worksheets:
                worksheet.reset_dimensions()  # the declared size may be too small
            return names, [list(worksheet.values) for worksheet in worksheets]
    except Exception as error:  # a corrupt file can raise any zip or XML error
        raise InputError(
            f"{path} is a zip file, but not a valid .xlsx workbook. Unzip or resave it."
        ) from error


def _match_sheet_names(names: list[str], sheet: Sheet) -> list[str]:
    """Match `sheet` by name, then by number from 1, then by prefix."""
    if sheet is None:
        return names
    key = str(sheet).strip().casefold()
    by_name = [name for name in names if name.strip().casefold() == key]
    by_number = [name for number, name in enumerate(names, 1) if str(number) == key]
    by_prefix = [name for name in names if re.match(rf"\s*{re.escape(key)}\b", name.casefold())]
    return (by_name or by_number or by_prefix) if isinstance(sheet, str) else by_number


def _get_nonempty_cells(row: tuple[object, ...]) -> list[object]:
    return [cell for cell in row if cell is not None and cell != ""]


def _contains_only_notes(rows: Rows) -> bool:
    return all(
        len(cells) <= 1 and all(isinstance(cell, str) and not cell[0].isdigit() for cell in cells)
        for cells in map(_get_nonempty_cells, rows)
    )


def _format_cell(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < MAX_EXACT_INTEGER:
        return int(cell)
    return formatting.format_label(cell) if isinstance(cell, datetime.datetime) else cell
