import pandas as pd
import pytest

import bayeszoo as bz


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ("2020-01-02 2020-01-13", pd.Timestamp("2020-01-13")),
        ("02/01/2020 13/01/2020", pd.Timestamp("2020-01-13")),
        ("1/2/2020 1/13/2020", pd.Timestamp("2020-01-13")),
        ("02.01.2020 13.01.2020", pd.Timestamp("2020-01-13")),
        ("2-Jan-2020 13-Jan-2020", pd.Timestamp("2020-01-13")),
        ("20200102 20200113", pd.Timestamp("2020-01-13")),
        ("13/01/2020 2020-02-01", pd.Timestamp("2020-02-01")),
        ("1969-01 1969-02", pd.Period("1969-02")),
        ("01/1969 02/1969", pd.Period("1969-02")),
        ("196901 196902", pd.Period("1969-02")),
        ("1969Q1 1969Q2", pd.Period("1969Q2")),
        ("1990 1995", 1995),
        ("Jan-21 Feb-21", "Feb-21"),
    ],
)
def test_read_series_parses_time_column(write_file, times, expected):
    series = bz.data.read_series(write_file("when,y\n{},5\n{},3\n".format(*times.split())))
    assert series.index[1] == expected
