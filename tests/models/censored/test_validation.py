import datetime

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz

TABLE = pd.DataFrame({"a": [5, "<5"], "b": ["*", 7], "c": ["*", ">2"]}, ["north", "south"])


@pytest.mark.parametrize(
    ("cells", "minimum", "maximum"),
    [
        ([">=11", "≥ 11", " >= 11 ", ">10", "11+", "11 or more"], 11, 2000),
        (["<5", "< 5", "<=4", "≤4", "0-4", "Under 5"], 0, 4),
        (["1-9", "1\u20139", "1 - 9", "1 to 9"], 1, 9),
        (["*", "**", "", " ", None, np.nan, pd.NA, "[c]"], 2, 6),
        (["1,000-1,500"], 1000, 1500),
    ],
)
def test_constructor_parses_every_bound_notation(cells, minimum, maximum):
    for cell in cells:
        model = bz.CensoredMultinomial([[cell, ">=0"]], 2000, suppressed=(2, 6))
        pmf = model.exact().pmf("hidden")[0].to_numpy()
        assert np.flatnonzero(pmf)[[0, -1]].tolist() == [minimum, maximum]


@pytest.mark.parametrize(
    ("table", "totals"),
    [
        (TABLE, [9, 14]),
        (TABLE, pd.Series({"south": 14, "east": 3, "north": 9})),
        (TABLE, {"south": 14, "north": 9}),
        (TABLE.assign(N=["9", 14.0]), "n"),
        (TABLE.assign(Total=[9, 14]), None),
        (TABLE.reset_index(names="area"), pd.Series([9, 14])),
    ],
)
def test_constructor_accepts_totals_and_labels_in_any_form(table, totals):
    actual = bz.CensoredMultinomial(table, totals).exact().mean
    assert actual.equals(bz.CensoredMultinomial(TABLE, (9, 14)).exact().mean)
    assert actual["cell"].to_numpy().tolist() == ["north: b", "north: c", "south: a", "south: c"]


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        (
            [[2, ">=5", ">=5"]],
            {"totals": 10},
            "Row 0 is impossible: .* at least 12, but its total is 10",
        ),
        (
            TABLE,
            {"totals": [30, 14], "suppressed": (0, 4)},
            "Row north is impossible: .* at most 13",
        ),
        ([[1, 2], [3, 4]], {"totals": 7}, "Row 0 is impossible"),
        (TABLE, {}, "give totals"),
        (TABLE, {"totals": [9]}, r"one value per row \(2\), got 1"),
        (TABLE, {"totals": "sum"}, "no column 'sum'"),
        (TABLE, {"totals": pd.Series({"north": 9, "west": 14})}, "one value for each"),
        (TABLE.assign(total=[9, "*"]), {}, "total of row south"),
        (TABLE.rename({"south": "Total"}), {"totals": 14}, "Row Total would count"),
        (
            [[20, 5], [10, "<5"], [9, 30], [39, 37]],
            {"totals": [25, 12, 39, 76]},
            "Row 3 would count",
        ),
        (TABLE, {"totals": 14, "suppressed": (4, 0)}, "suppressed's maximum"),
        (TABLE, {"totals": 14, "concentration": [1, 2]}, "one per category"),
        (TABLE, {"totals": 14, "concentration": 0}, "positive"),
        ([[1, 2, 3], [2, 2, 4], [5, 1, 6]], {}, "sum of the others"),
        ([[1, 2], [3]], {}, "equal length"),
        ([[0, 0]], {}, "nothing to fit"),
        ([[5]], {}, "two categories"),
        *(
            ([[1, cell]], {"totals": 9}, "Row 0, column 1")
            for cell in (-1, 2.5, "-", "9-1", "<0", "x")
        ),
        ([[1, datetime.datetime(2024, 1, 9)]], {"totals": 9}, "converted a range to a date"),
        ([[1, "09-Jan"]], {"totals": 9}, "converted a range to a date"),
    ],
)
def test_constructor_raises_on_invalid_input(table, arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.CensoredMultinomial(table, **arguments)


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("41,>=11,>=11,13\n38,32,11 or more,*\n", [1, 2], ["1", "2", "3", "4"]),
        ("*,*,*\n1-9,4,*\n", [1, 2], ["1", "2", "3"]),
        ("Area,<5,5-14,15+\nFife,1-9,*,12\nSkye,,20,<5\n", ["Fife", "Skye"], ["<5", "5-14", "15+"]),
        ("item,1,2,3\nA,10,20,30\nB,5,9,1\n", ["A", "B"], ["1", "2", "3"]),
        ("school,0,1,2+\nA,10,20,30\nB,5,*,*\n", ["A", "B"], ["0", "1", "2+"]),
        ("team,2019,2023\nA,10,20\nB,5,9\n", ["A", "B"], ["2019", "2023"]),
        ("A,1,2,3\nB,4,5,6\n", ["A", "B"], ["2", "3", "4"]),
        ("area,a,b\nA,,\nB,3,4\nC,,\nSource: none,,\n", ["A", "B", "C"], ["a", "b"]),
        ("Day,Night\n50,*\n45,30\n55,*\n", [1, 2, 3], ["Day", "Night"]),
        ("area,a,b\nA,-,3\nB,-,4\n", ["A", "B"], ["a", "b"]),
        ("a,b,area,note\n1,*,A,ok\n5,9,B,seen\n", ["A", "B"], ["a", "b"]),
        ("Year;Sex;a;b\n2019;F;1-9;3\n2019;M;*;8\n", ["2019 F", "2019 M"], ["a", "b"]),
    ],
)
def test_read_counts_keeps_ranges_and_detects_labels(text, rows, columns, tmp_path):
    (tmp_path / "table.csv").write_text(text)
    table = bz.data.read_counts(tmp_path / "table.csv")
    assert (table.index.tolist(), table.columns.tolist()) == (rows, columns)
    assert ("1-9" in text) == (table == "1-9").any(axis=None)
