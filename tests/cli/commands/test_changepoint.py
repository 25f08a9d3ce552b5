import json

import pytest

from bayeszoo.cli import main


def test_fit_changepoint_finds_the_nile_change(real_data, capsys):
    arguments = f"fit changepoint {real_data}/changepoint/nile.csv --column value --time time"
    assert main([*arguments.split(), "--changes", "1", "--json"]) == 0
    estimate = json.loads(capsys.readouterr().out)["estimate"]
    assert (estimate["location"], estimate["location_label"]) == ([28], [1899])


def test_fit_changepoint_passes_options_to_the_model(step_series_path, capsys):
    options = "--changes 2 --sigma 0.5 --mean-prior -1 20 --min-size 2 1 1 --method gibbs --json"
    assert main(["fit", "changepoint", step_series_path, *options.split()]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["priors"] == {"sigma": 0.5, "mean_prior": [-1, 20], "min_size": [2, 1, 1]}
    assert result["method"] == "gibbs"
    assert "2020-01-13" in result["estimate"]["location_label"]


@pytest.fixture
def successes_path(tmp_path):
    rows = [
        f"2024-01-{day:02},{40 + day % 3},{(30 if day > 12 else 8) + day % 4}"
        for day in range(1, 25)
    ]
    (path := tmp_path / "tests.csv").write_text("\n".join(["date,tested,positive", *rows]))
    return str(path)


@pytest.mark.parametrize(
    "options",
    ["--trials tested", "--trials tested --column positive", "--trials 41 --column positive"],
)
def test_fit_changepoint_takes_trials_as_a_number_or_a_column(successes_path, options, capsys):
    arguments = ["fit", "changepoint", successes_path, "--family", "binomial", "--json"]
    assert main([*arguments, *options.split()]) == 0
    estimate = json.loads(capsys.readouterr().out)["estimate"]
    assert estimate["location"] == [12]
    assert estimate["mu"] == pytest.approx([9.5 / 41, 31.5 / 41], abs=0.002)


@pytest.mark.parametrize(
    ("trials", "message"), [("visits", "visits"), ("40.5", "counts"), ("20", "at most trials")]
)
def test_fit_changepoint_exits_2_when_trials_are_invalid(successes_path, trials, message, capsys):
    options = f"--family binomial --column positive --trials {trials}"
    assert main(["fit", "changepoint", successes_path, *options.split()]) == 2
    assert message in capsys.readouterr().err
