import zipfile

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz

EXPECTED = pd.DataFrame({"year": [1871, 1872, 1873, 1874], "débit": [1.5, np.nan, -20.25, 3]})


def test_read_table_requires_sheet_when_several_have_tables(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as workbook:
        EXPECTED.to_excel(workbook, sheet_name="Flow", index=False, startrow=2)
        EXPECTED.head(2).to_excel(workbook, sheet_name="Other", index=False)
    pd.testing.assert_frame_equal(bz.data.read_table(path, "flow"), EXPECTED)
    with pytest.raises(bz.InputError, match=r"Choose a sheet.*Flow"):
        bz.data.read_table(path)


def test_read_table_selects_sheet_by_name_number_or_content(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as workbook:
        pd.DataFrame({"About": ["River flow"]}).to_excel(
            workbook, sheet_name="Read me", index=False
        )
        EXPECTED.to_excel(workbook, sheet_name="2020", index=False)
    for sheet in (None, 2, "2", "2020"):
        pd.testing.assert_frame_equal(bz.data.read_table(path, sheet), EXPECTED)
    with pytest.raises(bz.InputError, match="1 'Read me', 2 '2020'"):
        bz.data.read_table(path, 0)


def test_read_table_raises_on_opendocument_file(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "book.ods", "w") as workbook:
        workbook.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    with pytest.raises(bz.InputError, match=r"\.ods.*save it as \.xlsx"):
        bz.data.read_table(path)
