"""Property tests: for any file, a reader returns the correct result or raises InputError."""

import contextlib
import csv
import gzip
import math
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import bayeszoo as bz
from bayeszoo.data.preflib import read_preflib
from bayeszoo.data.tabular.cells import is_suppressed, parse_bounds

pytestmark = pytest.mark.filterwarnings("error")
READERS = [
    bz.data.read_table,
    partial(bz.data.read_table, labelled=True),
    bz.data.read_series,
    partial(bz.data.read_series, column="y", time="date"),
    bz.data.read_measurements,
    bz.data.read_counts,
]
IRREGULAR_CELLS = st.sampled_from(
    [
        *("", " ", "NA", "0", "1", "2", "3", "-2.5", "1,5", "1.200", '"1,200"', "2019", "20240131"),
        *("inf", "-inf", "1e308", "1e999", "5e-324", "9" * 20, "9" * 400, "1..2", "1O", "TRUE"),
        *("*", "-", "1-9", "<5", "9-Jan", "2020-01-02", "13/01/2020", "2020-13-45", "2020Q1"),
        *("2020-01-02T03:04+01:00", "y", "date", "id", "Total", "(kg)", "# a", '"', '""', "é b"),
    ]
)
WORDS = st.sampled_from(["Fife", "St Ives", "Zürich", "a, b", "x;y", 'the "Ox"', "£ zone"])
NUMBERS = st.floats(allow_nan=False) | st.floats(-1e4, 1e4).map(lambda x: round(x, 3))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("reading") / "table.txt"


@st.composite
def generate_frames(draw):
    rows = draw(st.integers(1, 8))
    strategies = [NUMBERS, NUMBERS | st.just(math.nan), st.integers(-(10**17), 10**17), WORDS]
    columns = [st.integers(0, 3000), *draw(st.lists(st.sampled_from(strategies), max_size=3))]
    cells = [draw(st.lists(strategy, min_size=rows, max_size=rows)) for strategy in columns]
    return pd.DataFrame(dict(zip(["n", "débit", "mass (g)", "x.1"], cells, strict=False)))


@pytest.mark.slow
@given(
    frame=generate_frames(),
    separators=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " .", " ,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    index=st.booleans(),
    title=st.sampled_from(["", "Yearly flow of the river at the old gauge\n\n"]),
    compress=st.sampled_from([bytes, gzip.compress]),
)
def test_read_table_inverts_to_csv(
    path, frame, separators, encoding, end, quoting, index, title, compress
):
    delimiter, decimal = separators
    text = frame.to_csv(
        sep=delimiter,
        decimal=decimal,
        quoting=csv.QUOTE_NONNUMERIC if delimiter == " " else quoting,  # as R's write.table does
        index=index,
        na_rep="NA",
        lineterminator="\n",
    )
    path.write_bytes(compress((title + text).replace("\n", end).encode(encoding)))
    try:
        actual = bz.data.read_table(path)
    except bz.InputError as error:
        if "decimals or thousands" not in str(error):
            raise
    else:
        pd.testing.assert_frame_equal(actual, frame, check_exact=True, check_index_type=False)


@pytest.mark.slow
@given(st.lists(NUMBERS, min_size=1, max_size=8), st.integers(1, 3), st.sampled_from(["", "y\n"]))
def test_numeric_column_is_read_exactly(path, values, repeats, header):
    path.write_text(header + "\n".join(map(repr, values * repeats)))
    try:
        assert bz.data.read_series(path).tolist() == values * repeats
        assert bz.data.read_measurements(path).iloc[:, 0].tolist() == values * repeats
    except bz.InputError as error:
        if "total of the others" not in str(error):
            raise


@st.composite
def generate_irregular_tables(draw):
    width = draw(st.integers(1, 4))
    row = st.lists(IRREGULAR_CELLS, min_size=width, max_size=width)
    rows = draw(st.lists(row | row | st.lists(IRREGULAR_CELLS, max_size=5), max_size=6))
    header = draw(st.sampled_from([[], [["date", "y", "a", "b"][:width]]]))
    return "\n".join(map(draw(st.sampled_from(",;\t ")).join, header + rows)).encode()


@pytest.mark.slow
@given(
    generate_irregular_tables()
    | generate_irregular_tables()
    | st.binary(max_size=30)
    | st.text(max_size=30).map(str.encode)
)
@example(b"y\n1\n" + b"9" * 5000)
@example(b"date\n# a,0\n0")
@example(b"\x1f\x8b\x08")
def test_readers_return_rows_or_raise_input_error(path, content):
    path.write_bytes(content)
    for read in READERS:
        with contextlib.suppress(bz.InputError):
            actual = read(path)
            assert len(actual) > 0
            assert isinstance(actual.attrs["skipped"], list)


@given(IRREGULAR_CELLS | st.text("0123456789 ,.-<>=+e", max_size=8) | st.floats() | st.integers())
@example(10**400)
@example(np.float64("inf"))
def test_parse_bounds_returns_ordered_integers_or_none(cell):
    if (bounds := parse_bounds(cell)) is not None:
        assert bounds[0].is_integer()
        assert 0 <= bounds[0] <= bounds[1]
        assert not is_suppressed(cell)


@given(st.integers(0, 10**12), st.integers(0, 10**12), st.sampled_from(["", " ", "  "]))
def test_parse_bounds_inverts_formatting(low, span, space):
    assert parse_bounds(f"{low}{space}-{space}{low + span:,}") == (low, low + span)
    assert parse_bounds(f"<{space}{low + 1}") == (0, low)
    assert parse_bounds(f">={space}{low}") == (low, math.inf)
    assert parse_bounds(f"{low} {space}{span}") is None


@given(st.lists(st.tuples(st.integers(1, 10**9), st.permutations("1234"), st.integers(1, 3))))
def test_read_preflib_inverts_formatting(path, votes):
    orders = [[items[:tied], *([item] for item in items[tied:])] for _, items, tied in votes]
    counts = [count for count, _, _ in votes]
    path.write_text(
        "".join(
            f"{count}: {{{', '.join(first)}}},{','.join(item for (item,) in rest)}\n"
            for count, (first, *rest) in zip(counts, orders, strict=True)
        )
    )
    with contextlib.nullcontext() if votes else pytest.raises(bz.InputError):
        assert read_preflib(path) == (orders, counts)


@given(st.lists(st.sampled_from([*"12:,{} \n#-", "1: 1,2\n", "9" * 5000, "# NUMBER VOTERS: "])))
def test_read_preflib_returns_orders_or_raises_input_error(path, parts):
    path.write_text("".join(parts))
    with contextlib.suppress(bz.InputError):
        orders, counts = read_preflib(path)
        assert len(orders) == len(counts) > 0
