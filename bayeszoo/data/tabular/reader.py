"""The table reader: decode the lines, detect the layout, then parse the body."""

import csv

import pandas as pd

from bayeszoo.core.errors import InputError
from bayeszoo.core.storage.files import PathLike, validate_path
from bayeszoo.core.validation import validate_bool
from bayeszoo.core.warning_filters import preserve_warning_filters
from bayeszoo.data.tabular.body import read_body
from bayeszoo.data.tabular.excel import Sheet
from bayeszoo.data.tabular.layout import detect_layout
from bayeszoo.data.tabular.text import read_lines


@preserve_warning_filters()
def read_table(path: PathLike, sheet: Sheet = None, *, labelled: bool = False) -> pd.DataFrame:
    """Read a CSV, text or .xlsx table, detecting its encoding, delimiter and header.

    Parameters
    ----------
    path : str or path-like
        The file. A text file may be gzipped.
    sheet : str or int, optional
        Worksheet name, or its number from 1. The default is the only sheet that contains a table.
    labelled : bool, default False
        Treat the first row and the first column as names, even if they are numeric.

    Returns
    -------
    pandas.DataFrame
        The table. Columns without a header are named "1", "2", ... `attrs["skipped"]` lists the
        titles, units and notes that were dropped.

    Raises
    ------
    InputError
        If the file is unreadable or malformed, or its layout or number format is ambiguous.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "flow.csv")
    ...     _ = path.write_text("River flow\\nyear;flow\\n1871;1,5\\n1872;2,25\\n")
    ...     table = read_table(path)
    >>> table["flow"].tolist(), table.attrs["skipped"]
    ([1.5, 2.25], ['River flow'])
    """
    path, labelled = validate_path(path), validate_bool("labelled", labelled)
    lines = read_lines(path, sheet)
    try:
        layout = detect_layout(lines, labelled)
        frame = _assign_names(read_body(lines, layout), layout.names, labelled)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    frame.attrs["skipped"] = layout.skipped
    return frame


def _assign_names(frame: pd.DataFrame, names: list[str], labelled: bool) -> pd.DataFrame:
    """Drop empty unnamed columns, and use an unnamed first column as the index."""
    indices = [i for i, name in enumerate(names) if name or frame[i].notna().any()]
    if not indices:
        raise InputError("every value is missing.")
    frame, names = frame[indices], [names[i] for i in indices]
    if len(names) > 1 and (labelled or (any(names) and not names[0])):
        frame, names = frame.set_index(indices[0]).rename_axis(None), names[1:]
    frame.columns = pd.Index([name or str(i + 1) for i, name in enumerate(names)])
    if not frame.columns.is_unique:
        duplicate_name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"two columns are named {duplicate_name!r}; names must be unique.")
    return frame
