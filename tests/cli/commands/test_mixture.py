import json

from bayeszoo.cli import main


def test_fit_mixture_uses_only_measurement_columns(tmp_path, capsys):
    rows = [f"{i + 1},{i % 2 * 9 + i * 7 % 5 / 3},{i * 3 % 7},x,{2000 + i % 3}" for i in range(30)]
    (tmp_path / "x.csv").write_text("\n".join(["n,a,b,kind,year", *rows]))
    options = "--components 2 --sigma 1 --mean-prior flat --json"
    assert main(["fit", "mixture", str(tmp_path / "x.csv"), *options.split()]) == 0
    result = json.loads(capsys.readouterr().out)
    assert "columns a, b, 0 values missing; not used: n, kind, year" in result["read"]
    assert result["estimate"]["z"] == [0, 1] * 15
    assert result["priors"]["mean_prior"] == "flat"
