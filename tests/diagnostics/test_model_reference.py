"""A verdict needs a reliable reference that the sampler under test did not make."""

import gc
import weakref

import numpy as np
import pymc as pm
import pytest
from support.contract_cases import CASES
from support.monte_carlo import assert_mean
from support.user_models import (
    COUNTS,
    CenteredSchools,
    NormalMean,
    UnknownTrialCount,
    ZeroInflatedCounts,
    draw_schools_posterior,
)

import bayeszoo as bz
from bayeszoo.diagnostics.model_reference import get_reference


@pytest.mark.slow
def test_compare_fails_a_wrong_first_sampler_and_passes_pymc():
    table = bz.compare(ZeroInflatedCounts(COUNTS, has_bug=True), random_seed=1)
    assert table["verdict"].to_dict() == {"gibbs": "fail", "pymc": "pass"}
    assert "by nutpie" in str(table.checks["gibbs"])
    assert "by PyMC's general steps" in str(table.checks["pymc"])


@pytest.mark.slow
def test_check_fails_anonymous_draws_of_a_wrong_first_sampler():
    model = ZeroInflatedCounts(COUNTS, has_bug=True)
    draws = {name: v.to_numpy() for name, v in model.fit(random_seed=1).posterior.items()}
    assert bz.check(model, draws).verdict == "fail"


@pytest.mark.slow
@pytest.mark.parametrize(("bias", "verdict"), [(0, "pass"), (0.2, "fail")])
def test_check_compares_a_user_exact_sampler_with_the_declaration(bias, verdict):
    model = NormalMean(np.array([0.3, 1.2, -0.4]), bias=bias)
    assert bz.check(model, model.fit("exact", random_seed=1)).verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gibbs_rate", "expected"),
    [
        (None, {"pymc": "inconclusive"}),
        (4, {"gibbs": "pass", "pymc": "pass"}),
        (5, {"gibbs": "fail", "pymc": "inconclusive"}),
    ],
)
def test_compare_never_passes_pymc_steps_on_their_own_run(gibbs_rate, expected):
    table = bz.compare(UnknownTrialCount(3, gibbs_rate), random_seed=1)
    assert table["verdict"].to_dict() == expected


@pytest.mark.slow
@pytest.mark.parametrize("case", ["ppca-tall", "elastic-net", "strengths-draws"])
def test_check_compares_a_compiled_sampler_with_nutpie(case):
    model = CASES[case][0]()
    idata = model.fit("gibbs", random_seed=1)
    result = bz.check(model, idata)
    assert (result.verdict, "by nutpie" in str(result)) == ("pass", True)
    name = list(idata.posterior.data_vars)[-1]
    idata.posterior[name] = 1.2 * idata.posterior[name]
    assert bz.check(model, idata).verdict == "fail"


@pytest.mark.slow
def test_check_is_inconclusive_when_the_reference_has_divergences():
    draws = draw_schools_posterior(8000, np.random.default_rng(1))
    assert_mean(draws["tau"][None], 6.329)
    assert_mean(draws["tau"][None] < 1, 0.106)
    result = bz.check(CenteredSchools(), draws)
    assert result.verdict == "inconclusive"
    assert "divergences" in str(result)


@pytest.mark.slow
def test_reference_follows_a_mutated_dataclass_model():
    model, rng = NormalMean(np.zeros(3)), np.random.default_rng(1)
    verdicts = []
    for prior_mean, first_value in ((0, 0), (2, 0), (2, -2)):
        model.prior_mean, model.y[0] = prior_mean, first_value
        verdicts.append(bz.check(model, {"mu": rng.normal(0, 0.5, 4000)}).verdict)
    assert verdicts == ["pass", "fail", "pass"]


def test_reference_is_cached_until_its_model_is_collected():
    model = bz.NormalVariance([1, 2, 3])
    reference = weakref.ref(get_reference(model).draws)
    assert get_reference(model).draws is reference()
    del model
    gc.collect()
    assert reference() is None


def test_reference_propagates_an_error_of_the_exact_sampler():
    class Broken(NormalMean):
        def _samplers(self):
            samplers = super()._samplers()
            return {"gibbs": samplers["exact"], "exact": self.raise_error}

        def raise_error(self, run):
            raise bz.InputError("y is malformed")

    with pytest.raises(bz.InputError, match="y is malformed"):
        bz.check(Broken(np.zeros(3)), {"mu": np.zeros(500)})


@pytest.mark.slow
def test_check_does_not_fail_on_a_discrete_variable_that_the_reference_cannot_move():
    class Coupled(UnknownTrialCount):
        """The likelihood forces a == b, so no update of one of them is accepted."""

        def to_pymc(self):
            with pm.Model() as model:
                a, b = pm.Bernoulli("a", 0.85), pm.Bernoulli("b", 0.85)
                pm.Normal("y", a - b, 0.05, observed=0.0)
                pm.Normal("x")
            return model

        def generate_draws(self, rng):
            while True:
                a = int(rng.random() < 0.85**2 / (0.85**2 + 0.15**2))
                yield {"a": a, "b": a, "x": rng.normal()}

    model = Coupled(0, gibbs_rate=1)
    result = bz.check(model, model.fit(random_seed=1))
    assert result.verdict == "inconclusive"
    assert "never moved a, b" in str(result)
