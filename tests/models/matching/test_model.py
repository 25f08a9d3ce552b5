import json

import arviz as az
import numpy as np
import pandas as pd
import pytest
from support.oracles import matching as oracle

import bayeszoo as bz
from bayeszoo.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::bayeszoo.TieWarning")


def test_best_pairing_warns_of_ties_and_truncates_them():
    model = bz.Matchmaking(np.ones((6, 6)), np.ones((6, 6)))
    with pytest.warns(bz.TieWarning, match="ties with 719 other"):
        assert not model.best_pairing(6).more_ties
    with pytest.warns(bz.TieWarning, match="more than 1,000 other"):
        assert len(model.best_pairing(3).ties) == 1000


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_loo_matches_exact_leave_one_out_density():
    model = bz.Matchmaking(*bz.Matchmaking.simulate((5, 6), random_seed=1).data)
    elpd = az.loo(model.log_likelihood(model.fit(random_seed=1)), pointwise=True).elpd_i[0]
    for (i, j), row in zip(np.ndindex(5, 6), model.x.to_numpy().repeat(6, axis=0), strict=True):
        observed, flipped = (
            sum(oracle.tabulate_likelihoods(r, model.priors["follow"]).values())
            for r in (row, row ^ (np.arange(6) == j))
        )
        assert elpd[i, j] == pytest.approx(np.log(observed / (observed + flipped)), abs=0.07)


def test_model_and_command_match_known_speed_dating_results(real_data, capsys):
    stem = f"{real_data}/matching/speed_dating_wave17"
    expected = {
        "W01": (7.18765716, 0.13837808),
        "W05": (3.04452244, 0.67444943),
        "M01": (10.23217960, 0.01223715),
    }
    model = bz.Matchmaking.from_excel(f"{stem}.xlsx")
    optimum = model.best_pairing()
    assert optimum.pairs == [("M06", "W10"), ("M08", "W05"), ("M11", "W09")]
    assert optimum.expected_score == pytest.approx(16.11855512, abs=1e-8)
    assert (len(model.list_posterior("M01")), len(model.list_posterior("W01"))) == (720, 2184)
    for files in ([f"{stem}.xlsx"], [f"{stem}_X.csv", f"{stem}_Y.csv"]):
        assert main(["fit", "matchmaking", *files, "--json"]) == 0
        result = json.loads(capsys.readouterr().out)
        assert (result["pairs"][0], result["expected_score"]) == (
            ["M06", "W10"],
            optimum.expected_score,
        )
        tests = {test["person"]: (test["statistic"], test["p_value"]) for test in result["tests"]}
        for name, expected_test in expected.items():
            test = model.test_favourite(name)
            assert (
                (test.statistic, test.p_value)
                == tests[name]
                == pytest.approx(expected_test, abs=1e-8)
            )


def test_favourite_table_is_filtered_by_group():
    model = bz.Matchmaking(*bz.Matchmaking.simulate((4, 3), random_seed=1).data)
    pd.testing.assert_frame_equal(model.test_favourite(group="y"), model.test_favourite()[4:])


@pytest.mark.slow
def test_demo_prints_results_and_writes_test_figure(tmp_path, capsys):
    assert main(["demo", "matchmaking", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("simulated", "Best 3 pairs", "standard error"))
    assert (tmp_path / "matchmaking/test.png").exists()
