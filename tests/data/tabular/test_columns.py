import datetime

import pandas as pd
import pytest

import bayeszoo as bz


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("when", [20240131, 20240105, 20240301, 20240131, 20231231]),
        ("season", [2019, 2019, 2021, 2020, 2024]),
        ("case", [3, 8, 9, 15, 40]),
        ("patient_id", [812, 17, 17, 403, 95]),
        ("Unnamed: 0", [4, 0, 9, 2, 1]),
    ],
)
def test_numeric_label_columns_are_not_measurements(write_file, name, values):
    y = [2.5, 1.0, 7.5, 3.0, 0.5]
    path = write_file(pd.DataFrame({name: values, "y": y}).to_csv(index=False))
    frame = bz.data.read_measurements(path)
    assert (frame.to_dict("list"), frame.attrs["unused"]) == ({"y": y}, [name])
    series = bz.data.read_series(path)
    assert (series.tolist(), series.attrs["unused"]) == (y, [name])
    assert bz.data.read_measurements(path, [name])[name].tolist() == values


@pytest.mark.parametrize(
    ("name", "values"), [("y", [1950, 2010, 1890]), ("index", [99.5, 101, 98])]
)
def test_measurements_resembling_labels_are_selected(write_file, name, values):
    frame = pd.DataFrame({"date": ["2020-01", "2020-02", "2020-03"], name: values})
    assert bz.data.read_series(write_file(frame.to_csv(index=False))).tolist() == values


def test_read_counts_excludes_years_and_ids(write_file):
    frame = bz.data.read_counts(
        write_file("area,year,a,b,id\nA,2020,1,*,7\nA,2019,4,9,3\nB,2020,2,5,8\n")
    )
    assert frame.index.tolist() == ["A 2020", "A 2019", "B 2020"]
    assert (frame.columns.tolist(), frame.attrs["unused"]) == (["a", "b"], ["id"])


def test_find_column_matches_spaces_to_underscores():
    assert bz.data.find_column(pd.DataFrame(columns=["Home Team", "x"]), "home_team") == "Home Team"


@pytest.mark.parametrize(
    "converted_range", [datetime.datetime(2024, 1, 9), "9-Jan", "01. Sep", "Oct-14"]
)
@pytest.mark.parametrize("other_cells", [[12, "*"], None], ids=["among counts", "throughout"])
def test_read_counts_raises_on_range_converted_to_date(tmp_path, converted_range, other_cells):
    young = [converted_range, *(other_cells or [converted_range] * 2)]
    table = pd.DataFrame({"area": ["A", "B", "C"], "young": young, "old": [5, 20, 7]})
    table.to_excel(path := tmp_path / "book.xlsx", index=False)
    with pytest.raises(bz.InputError, match=r"'young' has the date .* in row 1.*1 to 9"):
        bz.data.read_counts(path)
