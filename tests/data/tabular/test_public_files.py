"""Every public data set is read without modification."""

import csv

import pytest

import bayeszoo as bz

TABLES = {
    "censored_counts/scotland_hospital_by_board.csv": (307, 16),
    "censored_counts/scotland_hospital_totals.csv": (307, 4),
    "changepoint/brent_spot.csv": (500, 3),
    "changepoint/coal_dates.csv": (191, 2),
    "changepoint/coal_yearly.csv": (112, 2),
    "changepoint/jfk_passengers.csv": (468, 3),
    "changepoint/nile.csv": (100, 3),
    "changepoint/seatbelts.csv": (192, 3),
    "changepoint/uk_coal_employ.csv": (105, 3),
    "changepoint/well_log.csv": (675, 2),
    "changepoint/well_log_full.txt": (4050, 1),
    "comparisons/baseball1987.csv": (42, 4),
    "comparisons/chess.txt": (3, 3),
    "comparisons/citations.csv": (4, 5),
    "comparisons/formula1_2017.txt": (25, 21),
    "comparisons/icons.txt": (9, 6),
    "comparisons/international_results.csv": (49520, 9),
    "comparisons/nascar2002.txt": (1543, 3),
    "comparisons/nascar2002_all_drivers.csv": (1548, 4),
    "comparisons/skating.txt": (23, 9),
    "dimension_reduction/zip.train.gz": (7291, 257),
    "matching/speed_dating_wave17_X.csv": (14, 11),
    "matching/speed_dating_wave17_Y.csv": (10, 15),
    "matching/speed_dating_wave21_X.csv": (22, 23),
    "matching/speed_dating_wave21_Y.csv": (22, 23),
    "mixture/faithful.csv": (272, 3),
    "mixture/galaxies.csv": (82, 2),
    "mixture/iris.csv": (150, 6),
    "mixture/penguins.csv": (344, 8),
    "multiple_testing/golub_genes.csv": (3571, 72),
    "multiple_testing/golub_labels.csv": (72, 1),
    "regression/prostate.csv": (97, 9),
    "regression/prostate_esl.txt": (97, 10),
    "variance/football.txt": (2240, 7),
    "variance/football_672.csv": (672, 9),
}
SHEETS = {
    ("censored_counts/scotland_boards_2020-04-23.xlsx", "Table 1 - Cumulative cases"): (48, 16),
    ("censored_counts/scotland_boards_2020-04-23.xlsx", "Table 2 - ICU patients"): (37, 17),
    ("censored_counts/scotland_boards_2020-04-23.xlsx", "Table 3 - Hospital patients"): (37, 17),
    ("matching/speed_dating_wave17.xlsx", "data X"): (14, 11),
    ("matching/speed_dating_wave17.xlsx", "data Y"): (10, 15),
}


@pytest.mark.slow
def test_read_table_matches_csv_module_shape(real_data):
    paths = set(real_data.glob("*/*.csv")) - {real_data / name for name in TABLES}
    assert paths
    for path in paths:
        header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        assert bz.data.read_table(path).shape == (len(rows), len(header)), path


@pytest.mark.slow
@pytest.mark.parametrize("name", TABLES)
def test_read_table_returns_published_shape(real_data, name):
    frame = bz.data.read_table(real_data / name)
    assert frame.shape == TABLES[name]
    assert len(frame.attrs["skipped"]) == (5 if name == "variance/football.txt" else 0)


@pytest.mark.parametrize(("name", "sheet"), SHEETS)
def test_read_table_returns_published_sheet_shape(real_data, name, sheet):
    assert bz.data.read_table(real_data / name, sheet).shape == SHEETS[name, sheet]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "unused"),
    [
        ("mixture/faithful.csv", ["rownames"]),
        ("mixture/penguins.csv", ["species", "island", "sex", "year"]),
        ("regression/prostate_esl.txt", ["train"]),
        ("dimension_reduction/zip.train.gz", []),
        ("multiple_testing/golub_genes.csv", []),
    ],
)
def test_read_measurements_excludes_only_label_columns(real_data, name, unused):
    assert bz.data.read_measurements(real_data / name).attrs["unused"] == unused


@pytest.mark.parametrize(("sheet", "hidden"), [(3, 138), (4, 267), (5, 128)])
def test_read_counts_preserves_suppressed_cells(real_data, sheet, hidden):
    path = real_data / "censored_counts/scotland_boards_2020-04-23.xlsx"
    assert (bz.data.read_counts(path, sheet=sheet) == "*").to_numpy().sum() == hidden
