import numpy as np
import pytest
from support.user_models import Grouped

import bayeszoo as bz


@pytest.fixture
def model():
    y = np.random.default_rng(1).normal(size=60) + np.repeat([0, 1.2], 30)
    return bz.Changepoint(y, 1, sigma=1, mean_prior=(0, 1))


def sample_gibbs(model, draws, rng, shift=0):
    y, location = model.y.to_numpy(), 10
    chain = {"location": [], "mu": []}
    for _ in range(draws):
        n, total = np.array([location, 60 - location]), np.add.reduceat(y, [0, location])
        mu = rng.normal(total / (n + 1), (n + 1) ** -0.5)
        log_weight = np.cumsum((y - mu[1]) ** 2 - (y - mu[0]) ** 2)[:-1] / 2
        location = 1 + np.argmax(log_weight + rng.gumbel(size=59))
        chain["location"].append(location + shift)
        chain["mu"].append(mu)
    return chain


@pytest.mark.slow
def test_compare_distinguishes_correct_and_faulty_samplers(model):
    samplers = {"exact": "exact", "gibbs": "gibbs", "custom": sample_gibbs}
    samplers["off by one"] = lambda *arguments: sample_gibbs(*arguments, shift=1)
    table = bz.compare(model, samplers, tune=100, random_seed=1)
    assert (table["error_in_mcse"] > 4.5).tolist() == [False, False, False, True]
    assert table["verdict"].tolist() == ["pass", "pass", "pass", "fail"]
    assert "off by one?" in str(table.checks["off by one"])
    assert table.loc["off by one", "worst"] == "location[0]"
    np.testing.assert_allclose(table["ess_per_second"], table["ess"] / table["seconds"])
    figure = bz.plot_comparison(table)
    assert {text.get_text() for text in figure.legends[0].texts} >= {
        "the exact posterior",
        "custom: pass",
        "off by one: fail",
    }


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        ("nuts", "one of"),
        (lambda model, draws, rng: {"k": np.ones(draws)}, "variables are location, mu"),
        (lambda model, draws, rng: {"mu": np.ones(draws)}, r"followed by \(2,\)"),
    ],
)
def test_compare_raises_for_an_invalid_sampler(model, sampler, message):
    with pytest.raises(bz.InputError, match=message):
        bz.compare(model, [sampler])


def test_compare_measures_the_error_of_a_mean_in_posterior_sds():
    model = bz.NormalVariance.from_summary(100, 2)
    # The posterior is 200 over a chi-square of 100 degrees of freedom.
    sd = 200 / 98 * (2 / 96) ** 0.5

    def sample_shifted(model, draws, rng):
        return {"variance": 200 / rng.chisquare(100, draws) + sd / 2}

    table = bz.compare(model, sample_shifted, draws=20_000, tune=0, random_seed=1)
    assert table["error"].item() == pytest.approx(0.5, abs=0.02)


def test_compare_is_inconclusive_when_the_draws_determine_no_quantity():
    class WithoutNoise(Grouped):
        def _comparable(self, posterior):
            return posterior.drop_vars("noise", errors="ignore")

    table = bz.compare(WithoutNoise([1, 2]), lambda model, draws, rng: {"noise": rng.random(draws)})
    assert table["verdict"].tolist() == ["inconclusive"]
