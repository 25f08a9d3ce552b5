import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz

pytestmark = pytest.mark.filterwarnings("ignore::bayeszoo.TieWarning")


@pytest.fixture
def tables():
    return bz.Matchmaking.simulate((4, 3), random_seed=1).data


@pytest.mark.parametrize(
    "transform",
    [
        lambda x, y: (x.iloc[:, ::-1], y.iloc[:, [2, 0, 3, 1]]),
        lambda x, y: (x.rename_axis("name"), y.rename(columns=lambda name: f" {name.lower()} ")),
        lambda x, y: [
            t.rename(
                index=lambda n: ord(n[0]) * 10 + int(n[1]),
                columns=lambda n: ord(n[0]) * 10 + int(n[1]),
            )
            for t in (x, y)
        ],
        lambda x, y: (x.astype(bool), y.astype(str)),
    ],
    ids=["other orders", "spaces and case", "numbers as names", "other types"],
)
def test_from_excel_matches_people_by_name(transform, tables, tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as workbook:
        for table, sheet in zip(transform(*tables), ("data X", "data Y"), strict=True):
            table.to_excel(workbook, sheet_name=sheet)
    model = bz.Matchmaking.from_excel(tmp_path / "data.xlsx")
    np.testing.assert_array_equal(
        model.expected_scores(), bz.Matchmaking(*tables).expected_scores()
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (
            lambda x, y: bz.Matchmaking(x.assign(Y2=[0, 2, 0, 0]), y),
            "In x, row X2, column Y2 is '2'",
        ),
        (lambda x, y: bz.Matchmaking(x, y.assign(X3=[0, 1, None])), "row Y3, column X3 is blank"),
        (
            lambda x, y: bz.Matchmaking(x.rename({"X3": "x1"}), y),
            "rows 1 and 3 are both named 'x1'",
        ),
        (
            lambda x, y: bz.Matchmaking(x.rename({"X3": "Al"}), y),
            r"Al \(row 3 of x\), X3 \(column 3 of y\)",
        ),
        (lambda x, y: bz.Matchmaking(x.to_numpy(), x.to_numpy()), "4 rows but y has 3 columns"),
        (lambda x, y: bz.Matchmaking(x * 0, y, (1, 0.5), (2, 1)), "X1, X2, X3, X4 is impossible"),
        (lambda x, y: bz.Matchmaking(x, y, (1.2, 0.5)), "from 0 to 1"),
        (lambda x, y: bz.Matchmaking(x, y, (0.9, 0.5)), "scores must be 2 values"),
        (lambda x, y: bz.Matchmaking(x, y).best_pairing(4), "pairs must be at most .* 3, got 4"),
        (lambda x, y: bz.Matchmaking(x, y).test_favourite(group="z"), "group must be one of"),
        (lambda x, y: bz.Matchmaking(x, y).test_favourite("Zed"), "nobody named 'Zed'"),
        (lambda x, y: bz.Matchmaking(x.to_numpy(), y.to_numpy()).list_posterior(0), "Both groups"),
        (
            lambda x, y: bz.Matchmaking(*np.ones((2, 200, 200))).best_pairing(3, True),
            "1.0e13 pairings",
        ),
        (
            lambda x, y: bz.Matchmaking(*np.ones((2, 200, 200))).list_posterior(0, "x"),
            "7,880,400 lists",
        ),
    ],
)
def test_invalid_input_raises_with_cause(call, cause, tables):
    with pytest.raises(bz.InputError, match=cause):
        call(*tables)
