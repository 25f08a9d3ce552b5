import json

import numpy as np
import pandas as pd
import pytest
from support.faulty_samplers import (
    CORRECT_SAMPLERS,
    FAULTY_SAMPLERS,
    get_model,
    run_checks,
    sample_election,
    sample_with_method,
)
from support.user_models import Grouped

import bayeszoo as bz
from bayeszoo.cli import main


def list_verdicts(case, run_count):
    return [check.verdict for check in run_checks(*case, run_count)]


def get_draws(model, method="auto", draws=2000):
    posterior = model.fit(method, draws, chains=2, random_seed=1).posterior
    return {name: values.to_numpy() for name, values in posterior.items()}


def get_headline(result):
    return str(result).splitlines()[0]


@pytest.fixture(scope="module")
def bimodal():
    """By symmetry, locations 10 and 20 each have probability one half."""
    return bz.Changepoint(np.repeat([0.0, 6, 0], 10), 1, sigma=1, mean_prior=(3, 3))


@pytest.fixture(scope="module")
def mixture():
    x = np.array([-3.1, -2.2, -2.9, -1.7, 2.4, 3.3, 1.9, 2.8])
    return bz.GaussianMixture(x, 2, mean_prior=(0, 3), variance_prior=(6, 1))


@pytest.mark.slow
@pytest.mark.parametrize("name", CORRECT_SAMPLERS)
def test_check_does_not_fail_a_correct_sampler(name):
    verdicts = list_verdicts(CORRECT_SAMPLERS[name], 3)
    assert "fail" not in verdicts
    if not any(word in name for word in ("steps", "tiny")):
        assert verdicts == ["pass"] * 3


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTY_SAMPLERS)
def test_check_fails_a_faulty_sampler(name):
    assert list_verdicts(FAULTY_SAMPLERS[name], 3) == ["fail"] * 3


@pytest.mark.slow
def test_check_meets_its_error_rates_at_an_ess_of_400():
    verdicts = list_verdicts(CORRECT_SAMPLERS["variance, ESS 400"], 200)
    assert verdicts.count("fail") <= 2
    assert verdicts.count("pass") >= 180


def test_check_detects_an_error_above_could_miss():
    model = get_model("weak change")
    draws = sample_with_method(model, np.random.default_rng(1), "exact")
    result = bz.check(model, {"mu": draws["mu"], "seconds": draws["location"]})
    assert (result.verdict, result.unseen, result.ignored) == ("pass", ["location"], ["seconds"])
    assert all(part in str(result) for part in ("could have missed", "Not checked: location"))
    shifted = draws["mu"] + [1.3 * result.could_miss * draws["mu"][:, 0].std(), 0]
    assert "The mean of mu[0] should be" in str(bz.check(model, {"mu": shifted}))


@pytest.mark.parametrize(
    ("model_name", "draws", "verdict"),
    [
        ("sharp change", {"location": np.full(8000, 35)}, "pass"),
        ("sharp change", {"location": np.full(8000, 36)}, "fail"),
        ("weak change", {"location": np.full((4, 2000), 35)}, "fail"),
        ("weak change", {"mu": np.tile([0.0, 1.0], (8000, 1))}, "fail"),
        ("weak change", {"mu": np.full((500, 2), np.nan)}, "fail"),
        ("sharp change", {"location": np.full(50, 35)}, "inconclusive"),
        ("sharp change", {"location": [35]}, "inconclusive"),
    ],
)
def test_check_gives_a_verdict_for_constant_nan_and_short_chains(model_name, draws, verdict):
    assert bz.check(get_model(model_name), draws).verdict == verdict


def test_check_fails_a_few_draws_outside_the_support():
    model = get_model("variance")
    draws = sample_with_method(model, np.random.default_rng(1), "exact")
    draws["variance"][::500] = -1
    assert "lies outside" in str(bz.check(model, draws))


@pytest.mark.slow
def test_check_is_invariant_to_label_switching():
    model = get_model("mixture")
    rng = np.random.default_rng(1)
    draws = sample_with_method(model, rng, "textbook", draws=3000)
    order, rows = rng.random((3000, 3)).argsort(axis=1), np.arange(3000)[:, None]
    switched = {name: draws[name][rows, order] for name in ("weights", "mu")}
    switched["z"] = order.argsort(axis=1)[rows, draws["z"]] + 1
    for names in (["weights", "mu", "z"], ["mu"], ["z"]):
        assert bz.check(model, {name: switched[name] for name in names}).verdict == "pass"
    assert (
        bz.check(model, switched | {"weights": draws["weights"], "z": draws["z"]}).verdict == "fail"
    )


@pytest.mark.slow
def test_check_is_inconclusive_when_the_reference_has_not_converged():
    corners = np.array([(-20, -20), (-20, 20), (20, -20), (20, 20)]).repeat(10, axis=0)
    model = bz.GaussianMixture(corners, 2, sigma=1)
    result = bz.check(model, model.fit(chains=1, random_seed=1).posterior.to_dataset())
    assert result.verdict == "inconclusive"
    assert "reference run is unreliable" in str(result)


@pytest.mark.parametrize("locations", [[10, 20], [10, 20, 20, 10], [10, 20] * 20])
def test_check_fails_chains_that_are_constant_at_different_modes(bimodal, locations):
    result = bz.check(bimodal, {"location": np.repeat([locations], 2000, axis=0).T[..., None]})
    assert result.verdict == "fail"
    assert "Every chain is constant" in str(result)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::bayeszoo.ModelWarning")
@pytest.mark.parametrize("seed", range(4))
def test_check_does_not_pass_a_stuck_textbook_location(bimodal, seed):
    idata = bimodal.fit("textbook", tune=100, random_seed=seed, compute_convergence_checks=False)
    location = idata.posterior["location"].to_numpy()
    assert (np.ptp(location, axis=1) < 10).all()
    assert bz.check(bimodal, {"location": location}).verdict != "pass"
    assert bz.check(bimodal, idata).verdict != "pass"


def test_check_never_reports_an_undefined_effective_sample_size():
    model = bz.Changepoint([0, 0, 0, 0, 3.6, 3.6, 3.6, 3.6], 1, sigma=1, mean_prior=(0, 10))
    assert 0.98 < model.exact().pmf("location").max() < 0.999
    result = bz.check(model, {"location": np.full((4, 500, 1), 4)})
    assert result.verdict == "pass"
    assert "nan" not in str(result)


@pytest.mark.slow
def test_check_headline_names_the_variables_of_a_partial_pass(mixture):
    draws = get_draws(mixture)
    assert get_headline(bz.check(mixture, draws)).startswith("PASS: ")
    draws["proposal_sd"] = draws.pop("covariance")
    assert get_headline(bz.check(mixture, draws)).startswith("PASS for weights, mu, z only: ")


@pytest.mark.slow
def test_check_does_not_count_entries_that_label_switching_makes_untestable(mixture):
    draws = get_draws(mixture)
    result = bz.check(mixture, {"weights": draws["weights"], "mu[0, 0]": draws["mu"][..., 0, 0]})
    assert (result.checked, result.unseen) == (["weights"], ["mu", "covariance", "z"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hastings", "rows", "status"), [(True, 8000, 0), (False, 8000, 1), (True, 100, 3)]
)
def test_check_command_exits_with_the_status_of_the_verdict(
    hastings, rows, status, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "votes.csv").write_text("41,>=11,>=11,13\n38,32,>=11,>=11\n")
    draws = sample_election(get_model("election"), np.random.default_rng(1), hastings)
    frame = pd.DataFrame(draws["p"], columns=[f"p[{j}]" for j in range(1, 5)])
    frame.assign(y13=draws["hidden[1]"], y23=draws["hidden[2]"])[:rows].to_csv("draws.csv")
    command = "check censored votes.csv --totals 100 --concentration 2 --draws draws.csv --burn 10"
    assert (
        main([*command.split(), "--rename", "y13=hidden[1]", "y23=hidden[2]", "--json"]) == status
    )
    assert (
        json.loads(capsys.readouterr().out)["verdict"]
        == {0: "pass", 1: "fail", 3: "inconclusive"}[status]
    )


def test_check_command_fails_the_constant_chains_case(real_data):
    cases = real_data.parent / "cases"
    arguments = ["check", "changepoint", cases / "constant_chains_series.csv", "--changes", 1]
    arguments += ["--sigma", 1, "--draws", cases / "constant_chains_draws.csv"]
    assert main(list(map(str, arguments))) == 1


@pytest.mark.parametrize("chain_count", [4, 8, 20])
@pytest.mark.parametrize("spread", [0, 0.2])
def test_check_does_not_pass_when_one_chain_stays_near_the_mean(chain_count, spread):
    draws = 120 / np.random.default_rng(1).chisquare(30, (chain_count, 2000))
    assert bz.check(get_model("variance"), {"variance": draws}).verdict == "pass"
    draws[0] = 120 / 28 + spread * (draws[0] - 120 / 28)
    assert bz.check(get_model("variance"), {"variance": draws}).verdict != "pass"


def test_check_does_not_pass_when_one_discrete_chain_is_constant(bimodal):
    draws = np.random.default_rng(1).choice([10, 20], (8, 2000, 1))
    draws[0] = 10
    assert "The chains disagree about location[0]" in str(bz.check(bimodal, {"location": draws}))


@pytest.mark.parametrize("pair_count", [1, 2, 40])
def test_check_does_not_pass_constant_chains_with_one_outlying_draw(bimodal, pair_count):
    draws = np.repeat([[10, 20] * pair_count], 2000, axis=0).T[..., None]
    draws[0, 5] = 20
    assert bz.check(bimodal, {"location": draws}).verdict == "inconclusive"


@pytest.mark.slow
def test_check_states_that_the_segments_group_is_not_tested():
    model = get_model("any changes")
    idata = model.fit(random_seed=1)
    for draws in (idata, idata.posterior.to_dataset()):
        result = bz.check(model, draws)
        assert get_headline(result).startswith("PASS for changes, level only: ")
        assert result.unseen == ["segments"]


def test_check_does_not_count_a_variable_that_comparable_drops():
    class WithoutNoise(Grouped):
        def _comparable(self, posterior):
            return posterior[["effect"]].isel(effect_dim_0=[0])

    draws = {"effect": np.random.default_rng(1).normal(size=(1000, 30)), "noise": np.zeros(1000)}
    result = bz.check(WithoutNoise([1]), draws)
    assert (result.verdict, result.checked, result.unseen) == ("pass", ["effect"], ["noise"])
