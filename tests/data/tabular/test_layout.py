import numpy as np
import pytest

import bayeszoo as bz


def test_irregular_first_row_is_not_the_header(write_file):
    frame = bz.data.read_table(write_file('note,y\n"two\nlines",#DIV/0!\nb,2\nc,3\n'))
    assert frame.to_dict("list") == {"note": ["two lines", "b", "c"], "y": ["#DIV/0!", "2", "3"]}


@pytest.mark.parametrize(
    "content", ["4\n2.5\nNA\n7\n", "x\n4\n2.5\nNA\n7", ",0\n0,4\n1,2.5\n2,\n3,7\n"]
)
def test_numeric_first_row_is_data(write_file, content):
    np.testing.assert_array_equal(bz.data.read_series(write_file(content)), [4, 2.5, np.nan, 7])


@pytest.mark.parametrize(
    ("content", "names", "skipped"),
    [
        ("area,Men,,Women,\n,a,b,a,b\n", ["area", "Men a", "Men b", "Women a", "Women b"], 1),
        (
            "area,M,M,W,W\n,2019,2020,2019,2020\n",
            ["area", "M 2019", "M 2020", "W 2019", "W 2020"],
            1,
        ),
        ("Place,Counts,,,\narea,a,b,c,d\n", ["area", "a", "b", "c", "d"], 1),
        ("Place,Counts,,,\narea,a,b,c,d\n,kg,%,-,m\n", ["area", "a", "b", "c", "d"], 2),
        ("area,a,b,c,d\n,,,,-\n", ["area", "a", "b", "c", "d"], 1),
        ("area,2020-01,2020-02,2020-03,2020-04\n", ["area", *(f"2020-0{n}" for n in "1234")], 0),
    ],
)
def test_multirow_header_is_merged(write_file, content, names, skipped):
    frame = bz.data.read_table(write_file(content + "Fife,5,1,9,2\nSkye,3,8,4,4\n"))
    assert frame.columns.tolist() == names
    assert frame.to_numpy().tolist() == [["Fife", 5, 1, 9, 2], ["Skye", 3, 8, 4, 4]]
    assert len(frame.attrs["skipped"]) == skipped


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("a,b\n-,-\n1,2\n3,4\n", 3),
        ("a,b\nmissing,missing\n1,2\n3,4\n", 3),
        ("driver,a,b\nAl,Ret,Ret\nBo,1,2\nCy,2,1\n", 3),
        ("a,b\nRet,DNS\n1,2\n2,1\n3,Ret\n", 4),
        ("1 Jan 2020,5\n2 Jan 2020,7\n", 2),
        ('y\n"1,200"\n"3,400"\n', 2),
        ("Al,Bo\nBo,Cy\nCy,Al\n", 3),
        ("area,a,b\nFife,1,2\nMull,5,6\nSkye,3\n", 3),
        ("y\n1\n2\n4.5 kg\n", 3),
        ("id,genre\n1,war|comedy\n2,crime|drama\n", 2),
    ],
)
def test_irregular_row_is_not_skipped(write_file, content, rows):
    frame = bz.data.read_table(write_file(content))
    assert (len(frame), frame.attrs["skipped"]) == (rows, [])
