import json

import pytest

from bayeszoo.cli import main


@pytest.mark.slow
@pytest.mark.parametrize("totals", ["100", "100 100", "votes --totals-file totals.csv"])
def test_fit_censored_accepts_each_totals_form_and_escapes_labels(
    totals, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("stage,A,@B,C,D\n=1+1,41,≥ 11,>=11,13\nlate,38,32,>10,11+\n")
    (tmp_path / "totals.csv").write_text("stage,votes\nlate,100\nother,5\n=1+1,100\n")
    options = f"--totals {totals} --concentration 2 --draws 20000 --seed 1 --json --out out"
    assert main(["fit", "censored", "t.csv", *options.split()]) == 0
    p = json.loads(capsys.readouterr().out)["estimate"]["p"]
    assert p == pytest.approx([0.38942, 0.30464, 0.16451, 0.14143], abs=4.5 * 0.037 / 80_000**0.5)
    assert "\n'=1+1,'@B,11,35," in (tmp_path / "out/hidden_cells.csv").read_text()
