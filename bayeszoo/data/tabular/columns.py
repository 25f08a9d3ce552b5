"""Readers that return selected columns of a table."""

import re
import unicodedata
from collections.abc import Sequence

import pandas as pd

from bayeszoo.core.errors import InputError
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.core.storage.files import PathLike
from bayeszoo.core.validation import create_argument_error, validate_sequence
from bayeszoo.core.warning_filters import preserve_warning_filters
from bayeszoo.data.tabular import selection, validation
from bayeszoo.data.tabular.column_types import contains_words, is_row_counter
from bayeszoo.data.tabular.dates import parse_time_index
from bayeszoo.data.tabular.excel import Sheet
from bayeszoo.data.tabular.reader import read_table

_MAX_LISTED_COLUMNS = 30


def find_column(frame: pd.DataFrame, name: str) -> str:
    """Look up a column name, ignoring case and treating spaces, points and underscores alike.

    Parameters
    ----------
    frame : pandas.DataFrame
        The table to search.
    name : str
        The name to look up. An exact match takes precedence.

    Returns
    -------
    str
        The column's name as spelled in `frame`.

    Raises
    ------
    InputError
        If no column matches, or several do.

    Examples
    --------
    >>> import pandas as pd
    >>> find_column(pd.DataFrame(columns=["Home Team", "score"]), "home_team")
    'Home Team'
    """
    if not isinstance(frame, pd.DataFrame):
        raise create_argument_error("frame", "a DataFrame", frame)
    if not isinstance(name, str):
        raise create_argument_error("A column name", "a string", name)
    if name in frame.columns:
        return name
    for key in (lambda text: text.strip().casefold(), _split_name):
        matches = [column for column in frame.columns if key(str(column)) == key(name)]
        if len(matches) == 1:
            return matches[0]
    raise create_column_error(f"There is no column {name!r}", frame)


def _split_name(name: str) -> list[str]:
    return re.findall(r"[^\s._]+", unicodedata.normalize("NFC", name).casefold())


def create_column_error(message: str, frame: pd.DataFrame) -> InputError:
    return InputError(f"{message}. The columns are {list(frame.columns[:_MAX_LISTED_COLUMNS])}.")


@preserve_warning_filters()
def read_series(
    path: PathLike, column: str | None = None, time: str | None = None, sheet: Sheet = None
) -> FloatSeries:
    """Read one column of a file, indexed by its times.

    Parameters
    ----------
    path : str or path-like
        A CSV, text or .xlsx file.
    column : str, optional
        Column of values. The default is the only numeric column that is not row numbers, IDs or
        times.
    time : str, optional
        Column of times that label the results. The default is the only column of times, if any.
    sheet : str or int, optional
        Worksheet name, or its number from 1.

    Returns
    -------
    pandas.Series
        The values. `attrs["unused"]` lists the other columns, and `attrs["skipped"]` the lines
        around the table.
    """
    frame = read_table(path, sheet)
    validation.reject_summary_row(path, frame)
    columns = dict(frame.items())
    column = None if column is None else find_column(frame, column)
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.start > 1:
        columns = {"row name": frame.index.to_series(name="row name")} | columns
    if time is not None:
        time = find_column(pd.DataFrame(columns=list(columns)), time)
    if not column:
        names = [name for name in selection.find_measurement_columns(frame) if name != time]
        if len(names) > 1:  # a row counter too short to be detected as an ID
            names = [name for name in names if not is_row_counter(frame[name])]
        if len(names) != 1:
            raise create_column_error(f"Name the column of {path} to fit", frame)
        (column,) = names
    time = time or selection.find_time_column(c for c in columns.values() if c.name != column)
    index = pd.RangeIndex(len(frame)) if time is None else parse_time_index(columns[time])
    validation.validate_measurements(path, frame[[column]])
    series = frame[column].set_axis(index)
    series.name = f"column {column}" if column.isdigit() and len(column) < 4 else column
    series.attrs["unused"] = [name for name in frame.columns if name not in (column, time)]
    return series


@preserve_warning_filters()
def read_measurements(
    path: PathLike, columns: Sequence[str] | None = None, sheet: Sheet = None
) -> pd.DataFrame:
    """Read the numeric columns of a file.

    Parameters
    ----------
    path : str or path-like
        A CSV, text or .xlsx file.
    columns : sequence of str, optional
        Columns to read. The default is every numeric column except row numbers, IDs and times.
    sheet : str or int, optional
        Worksheet name, or its number from 1.

    Returns
    -------
    pandas.DataFrame
        The columns, with rows numbered from 1 unless the file names them. `attrs["unused"]` lists
        the other columns.
    """
    return select_measurements(path, read_table(path, sheet), columns)


def select_measurements(
    path: PathLike, table: pd.DataFrame, columns: Sequence[str] | None, excluded: Sequence[str] = ()
) -> pd.DataFrame:
    frame = _set_one_based_index(table)
    validation.reject_summary_row(path, frame)
    if columns is None:
        names = selection.find_measurement_columns(frame)
    else:
        names = [find_column(frame, n) for n in validate_sequence("columns", columns, "names")]
    if not (names := [name for name in dict.fromkeys(names) if name not in excluded]):
        raise create_column_error(f"Name the columns of {path} to fit", frame)
    validation.validate_measurements(path, selected := frame[names])
    selected.attrs["unused"] = frame.columns.difference(names, sort=False).tolist()
    return selected


def read_values(path: PathLike, column: str | None = None, sheet: Sheet = None) -> FloatSeries:
    """Read one numeric column, indexed by the first column if that contains unique text.

    Parameters
    ----------
    path : str or path-like
        A CSV, text or .xlsx file.
    column : str, optional
        Column of values. The default is the only numeric column that is not row numbers, IDs or
        times.
    sheet : str or int, optional
        Worksheet name, or its number from 1.
    """
    table = read_table(path, sheet)
    selected = select_measurements(path, table, None if column is None else [column])
    if selected.shape[1] > 1:
        raise create_column_error(f"Name the column of {path} to use", table)
    labels, values = table.iloc[:, 0], selected.iloc[:, 0]
    has_labels = contains_words(labels) and labels.is_unique
    return values.set_axis(pd.Index(labels)) if has_labels else values


@preserve_warning_filters()
def read_counts(path: PathLike, labels: str | None = None, sheet: Sheet = None) -> pd.DataFrame:
    """Read a table of counts and of bounds such as 1-9, <5 and *.

    Parameters
    ----------
    path : str or path-like
        A CSV, text or .xlsx file.
    labels : str, optional
        Column of row labels. The default is the leading columns of text, dates or row numbers.
    sheet : str or int, optional
        Worksheet name, or its number from 1.

    Returns
    -------
    pandas.DataFrame
        The cells, indexed by their labels. `attrs["unused"]` lists the other columns of text, dates
        or IDs, which are dropped.
    """
    frame = _set_one_based_index(read_table(path, sheet))
    names = [] if labels is None else [find_column(frame, labels)]
    for index, (name, column) in enumerate(frame.items()):
        if name not in names:
            validation.reject_ranges_converted_to_dates(column, is_first=index == 0)
    names, unused = selection.find_count_labels(frame, names)
    frame = frame.drop(columns=unused)
    frame.attrs["unused"] = unused
    if len(names) > 1:
        row_labels = [" ".join(map(str, row)) for row in frame[names].itertuples(index=False)]
        return frame.drop(columns=names).set_axis(pd.Index(row_labels, name=" ".join(names)))
    return frame.set_index(names) if names else frame


def _set_one_based_index(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(frame.index + 1) if is_default_index(frame.index) else frame


def is_default_index(index: pd.Index) -> bool:
    return isinstance(index, pd.RangeIndex) and index.start == 0
