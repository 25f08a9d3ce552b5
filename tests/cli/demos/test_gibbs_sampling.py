import pytest

from bayeszoo.cli import main


@pytest.mark.slow
def test_changepoint_demo_matches_the_exact_mode(capsys):
    assert main(["demo", "changepoint"]) == 0
    output = capsys.readouterr().out
    sampled, exact = (
        line[15:].split(", mu")[0]
        for line in output.splitlines()
        if line.startswith(("Gibbs sampler:", "Exact answer:"))
    )
    assert "simulated" in output
    assert sampled == exact


@pytest.mark.slow
def test_mixture_demo_writes_estimates_and_traces(tmp_path, capsys):
    assert main(["demo", "mixture", "--out", str(tmp_path)]) == 0
    output = capsys.readouterr().out
    assert all(part in output for part in ("simulated", "pi = [", "mu = [[", "Z, counting"))
    assert {"trace.png", "membership.csv"} <= {
        path.name for path in (tmp_path / "mixture").iterdir()
    }


@pytest.mark.slow
def test_censored_demo_prints_the_exact_mean(capsys):
    assert main(["demo", "censored"]) == 0
    assert "[0.3894 0.3046 0.1645 0.1414]" in capsys.readouterr().out
