import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayeszoo.cli import main

ignore_model_warnings = pytest.mark.filterwarnings("ignore::bayeszoo.ModelWarning")


@pytest.mark.slow
@ignore_model_warnings
def test_commands_match_known_golub_results(real_data, capsys):
    files = "{0}/golub_genes.csv --groups {0}/golub_labels.csv --json"
    arguments = files.format(real_data / "multiple_testing").split()
    assert main(["mmd-test", *arguments, "--beta", str(2**-28)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["statistic"] == pytest.approx(0.06128410, abs=1e-8)
    assert "rows are taken as the variables" in result["read"]
    assert main(["mean-tests", *arguments, "--method", "by"]) == 0
    assert json.loads(capsys.readouterr().out)["number_rejected"] == 416


def test_commands_read_groups_from_column_label_file_or_two_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    x = pd.DataFrame(np.random.default_rng(4).normal(size=(9, 2)), columns=["u", "v"])
    arm = list("ttctccttc")
    x.assign(arm=arm).to_csv("both.csv", index=False)
    a, b = (x[np.array(arm) == name] for name in "tc")
    a.to_csv("a.csv", index=False), b.to_csv("b.csv", index=False)
    (tmp_path / "arm.txt").write_text("\n".join(arm))
    for files in ("both.csv --groups arm", "both.csv --groups arm.txt", "a.csv b.csv"):
        assert main(["mean-tests", *files.split(), "--json"]) == 0
        p = json.loads(capsys.readouterr().out)["estimate"]["p_value"]
        assert p == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)
    (tmp_path / "p.csv").write_text("gene,p\nA,0.01\nB,NA\nC,0.04\nD,0.03\n")
    assert main(["fdr", "p.csv", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["names"], result["estimate"]["adjusted"]) == (
        [*"ABCD"],
        [0.03, None, 0.04, 0.04],
    )


def test_mean_tests_command_matches_labels_by_name(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rng, names = np.random.default_rng(5), pd.Index([f"s{i}" for i in range(8)], name="sample")
    x, arm = (
        pd.DataFrame(rng.normal(size=(8, 8)), names, [*"abcdefgh"]),
        pd.Series([*"ttttcccc"], names, name="arm"),
    )
    x.to_csv("rows.csv"), x.T.to_csv("columns.csv"), arm.iloc[rng.permutation(8)].to_csv("arm.csv")
    for file in ("rows.csv", "columns.csv"):
        assert main(["mean-tests", file, "--groups", "arm.csv", "--json"]) == 0
        p = json.loads(capsys.readouterr().out)["estimate"]["p_value"]
        assert p == pytest.approx(stats.ttest_ind(x[:4], x[4:], equal_var=False).pvalue)
    arm.rename({"s3": "s9"}).to_csv("arm.csv")
    assert main(["mean-tests", "rows.csv", "--groups", "arm.csv"]) == 2
    assert "no row for s3" in capsys.readouterr().err
