import pytest

import bayeszoo as bz


@pytest.mark.parametrize(
    ("head", "row", "late_row", "value"),
    [
        ("k;y", "a;7", "a;2,5", 2.5),
        ("k\ty", "a\t7", "a\t1.234,5", 1234.5),
        ("k,y", "a,7", 'a,"1,200"', 1200),
        ("k;y", "0,5;7", "1;1.200", 1200),
        ("y", "7", "2,5", 2.5),
    ],
)
def test_number_format_is_detected_from_all_rows(write_file, head, row, late_row, value):
    frame = bz.data.read_table(
        write_file("\n".join([head, *[row] * 1000, late_row, *[row] * 1000]))
    )
    assert frame["y"].tolist() == [7] * 1000 + [value] + [7] * 1000


def test_late_ambiguous_number_raises(write_file):
    with pytest.raises(bz.InputError, match=r"'1\.200' could mark decimals or thousands"):
        bz.data.read_table(write_file("k;y\n" + "a;7\n" * 1000 + "a;1.200\n"))


def test_number_normalization_preserves_dates_and_text(write_file):
    content = "date;y;note\n02.01.2020;1.234,5;1,2\n13.01.2020;2;ok\n14.01.2020;3;ok\n"
    assert bz.data.read_table(write_file(content)).iloc[0].tolist() == ["02.01.2020", 1234.5, "1,2"]
