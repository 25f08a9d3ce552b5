import gzip

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz

CLEAN_CSV = "year,débit\n1871,1.5\n1872,\n1873,-20.25\n1874,3\n"
EXPECTED = pd.DataFrame({"year": [1871, 1872, 1873, 1874], "débit": [1.5, np.nan, -20.25, 3]})


@pytest.mark.parametrize(
    "content",
    [
        CLEAN_CSV,
        CLEAN_CSV.replace(",", "\t"),
        CLEAN_CSV.replace(",", ";").replace(".", ","),
        CLEAN_CSV.replace(",", " , "),
        CLEAN_CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN_CSV.replace("\n", "\r").encode("cp1252"),
        CLEAN_CSV.encode("utf-16"),
        gzip.compress(CLEAN_CSV.encode(), mtime=0),
        CLEAN_CSV.replace("\n", ",,\n\n"),
        CLEAN_CSV.replace("\n", ",\n").replace("débit,", "débit"),
        CLEAN_CSV.replace("débit", "débit,,"),
        CLEAN_CSV.replace(",\n", ",NA\n").replace(",", " ").replace(".", ","),
        CLEAN_CSV.replace("-", "\u2212"),
        CLEAN_CSV.replace("débit\n", "débit\n,m3/s\n"),
        CLEAN_CSV.replace("débit\n", "débit\n(AD),[m3/s]\n\n"),
        CLEAN_CSV.replace("débit\n", "débit\n-----------\n"),
        f"Nile flow, Aswan\n{CLEAN_CSV}Source: the gauge, Aswan\n",
        f"Station,12\nHeight,85.5\n\n{CLEAN_CSV}",
        "Flow\n" + CLEAN_CSV,
        f"When,What\n{CLEAN_CSV}",
        f"River flow\nTable 1,\n\n{CLEAN_CSV}\nSource: the gauge\n",
        '"year" "débit"\n"1" 1871 1.5\n"2" 1872 NA\n"3" 1873 -20.25\n"4" 1874 3\n',
        '"","year","débit"\n"1",1871,1.5\n"2",1872,NA\n"3",1873,-20.25\n"4",1874,3\n',
    ],
    ids=repr,
)
def test_read_table_is_independent_of_file_format(write_file, content):
    frame = bz.data.read_table(write_file(content))
    pd.testing.assert_frame_equal(frame.reset_index(drop=True), EXPECTED)


@pytest.mark.parametrize("cell", ["≥5", "£4", "\u22643"])
def test_read_table_does_not_decode_utf_8_as_windows_1252(write_file, cell):
    assert bz.data.read_table(write_file(f"a,b\n{cell},1\n7,2\n"))["a"].tolist() == [cell, "7"]


def test_read_table_normalizes_accents(write_file):
    table = bz.data.read_table(write_file("e\u0301quipe,x\nZo\u00eb,1\nZoe\u0308,2\nAl,3\n"))
    assert table["\u00e9quipe"].tolist() == ["Zo\u00eb", "Zo\u00eb", "Al"]
    assert bz.data.find_column(table, "e\u0301quipe") == "\u00e9quipe"


@pytest.mark.slow
def test_read_measurements_reads_wide_file(write_file):
    values = np.random.default_rng(1).normal(size=(3, 8000))
    content = "Expression; by gene\n" + pd.DataFrame(values).add_prefix("g").to_csv(index=False)
    np.testing.assert_array_equal(bz.data.read_measurements(write_file(content)), values)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no table"),
        ("a,b\n", "no row of data"),
        ("y\n1\n2\n\n4\n5\n", "line 4 is blank"),
        ("a,y\n1,2\n2,3,9\n3,4\n4,1\n", "line 3"),
        ("a;y\n1;1,200\n2;3,400\n", "decimals or thousands"),
        ("a;y\n1;1.200\n2;3.400\n", "decimals or thousands"),
        ("y\n" + "4\n5\n" * 6 + "54\n", "total of the others"),
        ("y,y\n1,2\n3,4\n", "two columns are named 'y'"),
        ("date,y\n01/02/2020,5\n03/02/2020,7\n", "day first or month first"),
        ("year,y\n2001,5\n2002,7\n2003,1\nTotal,13\n", "row 4 has 'Total'"),
        ("a,b\n5,2\n3,4\n9,1\n", "Name the column"),
        ("site,y\nA,5\nB,7\nTotal,12\n", "row 3 has 'Total'"),
        ("y\n4\n(2.5)\n7\n", r"row 2 has '\(2.5\)'"),
        ("y\n#DIV/0!\n4\n7\n", "row 1 has '#DIV/0!'"),
        ("y\n4.5kg\n4\n7\n", "row 1 has '4.5kg'"),
        ("site,y\nname,kg\nA,4\nB,7\n", "Units below the header go in brackets"),
        ("y\n1,5\n7,25\n3,5\n", "commas mark decimals"),
        ("a b y\n1 2 3\n4 6\n7 8 9\n", "line 3 has fewer than 3 fields"),
        ('a,y\nA,1\n",2\n",3\nB,4\nC,5\n', "quotation mark"),
        ("date,y\n13/01/2020,5\n01/14/2020,7\n", "day first or month first"),
        ("time,y\n1,5\ninf,7\n3,2\n", "row 2 has 'inf'"),
        ("case,kind\n3,a\n8,b\n9,a\n15,b\n40,a\n", "Name the column"),
        (CLEAN_CSV.encode("utf-16-le"), "byte-order mark"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"old \.xls.*save it as \.xlsx"),
        (b"PK\x03\x04 cut short", "not a valid .xlsx"),
        (b"\x00\x01\x02\x81\x00\x00\x00", "not text"),
    ],
)
def test_read_series_raises_on_ambiguous_or_malformed_file(write_file, content, message):
    with pytest.raises(bz.InputError, match=message):
        bz.data.read_series(write_file(content))
