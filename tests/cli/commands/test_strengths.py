import json
import math

import pytest

from bayeszoo.cli import main


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "players", "groups"),
    [
        ("nascar2002.txt", 83, 1),
        ("nascar2002_all_drivers.csv", 87, 5),
        ("baseball1987.csv", 7, 1),
        ("formula1_2017.txt --layout ranks", 25, None),
        ("skating.txt --layout ranks", 23, 1),
        ("icons.txt --layout choices", 6, 1),
        ("citations.csv --layout wins", 4, 1),
        ("shirt.soc", 11, 1),
        ("cities.soi", 36, 1),
        ("skaters.toc", 30, None),
        ("international_results.csv", 337, 21),
    ],
)
def test_fit_strengths_reproduces_published_results(real_data, arguments, players, groups, capsys):
    command = f"fit strengths {real_data}/comparisons/{arguments} --json --draws 50 --tune 50"
    command += " --no-compute-convergence-checks"
    assert main(command.split()) == 0
    result = json.loads(capsys.readouterr().out)
    assert len(result["estimate"]["strength"]) == players
    assert result["mle"]["converged"]
    assert groups in (None, len({row["group"] for row in result["mle"]["ratings"]}))
    published = {
        "icons": ("loglik", -174.99743452),
        "skating": ("loglik", -223.50084291),
        "baseball": ("multiplier", math.exp(0.3023)),
    }
    for stem, (name, value) in published.items():
        assert not arguments.startswith(stem) or result["mle"][name] == pytest.approx(
            value, abs=1e-4
        )


@pytest.mark.slow
def test_fit_strengths_reads_scores_as_matches_by_default(tmp_path, capsys):
    rows = "home_team,away_team,home_score,away_score\na,b,5,1\nb,a,3,1\na,c,4,1\nc,a,2,1\n"
    (file := tmp_path / "games.csv").write_text(rows)
    command = ["fit", "strengths", str(file), "--advantage", "S", "--random-seed", "1"]
    assert main([*command, "--layout", "tallies"]) == 0
    assert "log likelihood -9.399965" in capsys.readouterr().out
    assert main(command) == 0
    assert "Each row is one match" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--count times", "--count is for matches, and this file is read as scores"),
        ("--layout ranks --draw-factor 2", "--draw-factor is for matches or scores or tallies"),
        ("--layout tallies --winner home --loser away", "--winner and --loser are for matches"),
        ("--layout ranks --columns times goals", "no column 'goals'"),
    ],
)
def test_fit_strengths_rejects_option_of_another_layout(options, message, tmp_path, capsys):
    rows = "home,away,home_score,away_score,times\na,b,5,1,9\nb,a,3,1,1\n"
    (file := tmp_path / "games.csv").write_text(rows)
    assert main(["fit", "strengths", str(file), *options.split()]) == 2
    assert message in capsys.readouterr().err
