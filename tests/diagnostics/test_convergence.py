import numpy as np
import pytest
from support.user_models import (
    COUNTS,
    CenteredSchools,
    NormalMean,
    UnknownTrialCount,
    ZeroInflatedCounts,
)

import bayeszoo as bz


def create_model(transform):
    class Transformed(ZeroInflatedCounts):
        def generate_draws(self, rng):
            offset = rng.normal()
            for index, draw in enumerate(super().generate_draws(rng)):
                yield draw | {"rate": transform(draw["rate"], offset, index)}

    return Transformed(COUNTS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("transform", "settings", "message"),
    [
        (lambda rate, *_: rate, {"draws": 3}, "not assessable: R-hat needs at least 4 draws"),
        (lambda *_: 2.0, {}, "not assessable: a chain is constant in rate"),
        (lambda rate, _, index: rate if index == 1500 else 2.0, {}, "constant in rate"),
        (lambda rate, _, index: rate if index == 1000 else 2.0, {}, "constant in rate"),
        (lambda *_: np.nan, {}, "not assessable: some draws of rate are NaN"),
        (lambda rate, _, index: np.inf if index == 1500 else rate, {}, "NaN or infinite"),
        (lambda rate, *_: np.append(rate + np.arange(20), 0.0), {}, r"constant in rate\[20\]"),
        (lambda _, offset, __: offset, {}, "not converged: R-hat"),
        (lambda rate, _, index: rate + index / 1000, {"chains": 1}, "not converged: R-hat"),
    ],
)
def test_fit_warns_unless_the_chains_have_converged(transform, settings, message):
    with pytest.warns(bz.ConvergenceWarning, match=message) as raised:
        create_model(transform).fit(random_seed=1, **settings)
    assert raised.pop(bz.ConvergenceWarning).filename == __file__


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "method"),
    [
        (bz.Changepoint(np.repeat([0.0, 30], 20), 1, sigma=1, mean_prior=(0, 30)), "gibbs"),
        (bz.GaussianMixture(np.sin(np.arange(20)), 1), "gibbs"),
        (NormalMean(np.zeros(3)), "pymc"),
    ],
    ids=["discrete", "single weight", "deterministic"],
)
def test_convergence_allows_a_variable_that_should_be_constant(model, method):
    idata = model.fit(method, random_seed=1, progressbar=False)
    assert any(np.ptp(values.to_numpy()) == 0 for values in idata.posterior.values())
    assert model._assess_convergence(idata).status == "converged"


@pytest.mark.slow
def test_fit_and_report_state_divergences(tmp_path):
    model = CenteredSchools()
    with pytest.warns(bz.ConvergenceWarning) as raised:
        idata = model.fit(random_seed=1, progressbar=False)
    expected = f"NUTS had {int(idata.sample_stats['diverging'].sum()):,} divergences"
    assert expected in str(raised.pop(bz.ConvergenceWarning).message)
    page = bz.report(model, idata, tmp_path).read_text()
    assert expected in page
    assert "have converged" not in page


@pytest.mark.slow
def test_report_states_when_convergence_is_not_assessable(tmp_path):
    model = ZeroInflatedCounts(COUNTS)
    idata = model.fit(draws=3, random_seed=1, compute_convergence_checks=False)
    assert "Convergence is not assessable" in bz.report(model, idata, tmp_path).read_text()


@pytest.mark.slow
def test_convergence_allows_a_constant_discrete_variable_that_is_stored_as_floats():
    class Sharp(UnknownTrialCount):
        def generate_draws(self, rng):
            while True:
                yield {"n": 3.0, "x": rng.normal()}

    model = Sharp(3, gibbs_rate=1)
    assert model._assess_convergence(model.fit(random_seed=1)).status == "converged"
