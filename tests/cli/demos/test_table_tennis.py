import pytest

from bayeszoo.cli import main


@pytest.mark.slow
def test_table_tennis_demo_reproduces_published_values(tmp_path, capsys):
    assert main(["demo", "table-tennis", "--out", str(tmp_path)]) == 0
    output = capsys.readouterr().out
    assert all(number in output for number in ("0.0255588", "0.873937", "3.35215", "0.360004"))
    assert (tmp_path / "table-tennis/triangle.png").exists()
