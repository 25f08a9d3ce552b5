import json

import numpy as np
import pandas as pd
import pytest
from support.strengths_cases import TENNIS_TERMS, build_match_model

import bayeszoo as bz
from bayeszoo import Hyperdirichlet


@pytest.fixture
def reference_results(real_data):
    return json.loads((real_data.parent / "table-tennis-answers.json").read_text())


def test_table_tennis_analysis_matches_reference(reference_results):
    expected, model = reference_results["reference"], Hyperdirichlet()
    for term in TENNIS_TERMS:
        model = model.add(*term)
    assert "(S + a + b)^-10" in repr(model)
    estimate = model.mle()
    assert estimate.strengths.to_dict() == pytest.approx(expected["mle"], abs=1e-7)
    assert (estimate.loglik, estimate.converged, estimate.unique, estimate.certain) == (
        pytest.approx(expected["max_loglik"]),
        True,
        True,
        False,
    )
    assert model.test_value("S", 0.01).p_value == pytest.approx(
        expected["specificp_S_0.01"]["p_value"]
    )
    assert model.test_value("S", 0.01, "greater").p_value == pytest.approx(0.0255588 / 2, abs=1e-7)
    assert model.test_value("S", 0.01, "less").p_value == pytest.approx(1 - 0.0255588 / 2, abs=1e-7)
    assert model.test_value("S", 0).p_value == pytest.approx(
        expected["specificp_S_0"]["p_value_boundary_mixture"]
    )
    assert model.test_equal([*"abc"]).p_value == pytest.approx(expected["samep_abc"]["p_value"])
    assert model.test_values([1] * 4).support == pytest.approx(
        estimate.loglik - model.loglik([1] * 4)
    )
    assert model.support_interval("S") == pytest.approx(expected["S_interval"])
    assert model.support_interval(("b", "c")) == pytest.approx(
        expected["log_contrast_b_c"]["interval"]
    )
    np.testing.assert_allclose(
        model.profile("S", expected["profsupp"]["S"]),
        expected["profsupp"]["relative_to_mle"],
        atol=1e-8,
    )
    assert model.win_probability(["b", "S"], "c") == pytest.approx(
        expected["b_beats_c"]["b_serves"]
    )
    exact, posterior = model.exact(), expected["posterior_uniform"]
    assert exact.log_evidence == pytest.approx(posterior["log_evidence"], abs=1e-7)
    assert exact.mean["strength"].to_series().to_dict() == pytest.approx(
        posterior["mean"], abs=1e-7
    )
    assert exact.sd["strength"].to_series().to_dict() == pytest.approx(posterior["sd"], abs=1e-7)


def test_multiplier_and_unbeaten_player_match_reference(reference_results):
    data, expected = reference_results["data"], reference_results["reference"]
    tables = [pd.DataFrame(data[name], [*"abc"], [*"abc"]) for name in ("M_home", "M_away")]
    model = Hyperdirichlet.from_win_matrix(*tables)
    assert model.mle().multiplier == pytest.approx(expected["lambda_opt"]["lambda"])
    assert model.support_interval("multiplier") == pytest.approx(expected["lambda_opt"]["interval"])
    assert model.test_value("multiplier", 1).p_value == pytest.approx(
        expected["lambda_opt"]["test_lambda_1"]["p_value"]
    )
    extended = Hyperdirichlet(data["Hnew_terms"])
    with pytest.warns(bz.ModelWarning, match="groups of d"):
        estimate = extended.mle()
    assert estimate.loglik == pytest.approx(expected["Hnew_fit"]["sup_loglik"], abs=1e-9)
    assert estimate.ratings["strength"].drop("d").to_dict() == pytest.approx(
        expected["Hnew_fit"]["limit_ratios_abc"]
    )
    assert estimate.strengths.to_dict() == expected["Hnew_fit"]["limit"]
    assert extended.test_equal().p_value == pytest.approx(expected["Hnew_equalp"]["p_value"])


def test_win_probability_uses_fixed_draw_factor():
    assert build_match_model("aba", "bab", [0, 0, 1], draw_factor=2).win_probability(
        "a", "b"
    ) == pytest.approx(1 / 3)


def test_add_raises_when_only_one_model_has_draws():
    with pytest.raises(bz.InputError, match="Only one added model has draws"):
        build_match_model("ab", "ba") + build_match_model("a", "b", [1])
