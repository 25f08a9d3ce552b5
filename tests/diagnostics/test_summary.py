import arviz as az
import numpy as np
import pytest
from support.user_models import COUNTS, ZeroInflatedCounts

import bayeszoo as bz
from bayeszoo.diagnostics.summary import summarize_briefly


@pytest.mark.slow
def test_summary_and_plot_trace_accept_constant_boolean_and_discrete_variables():
    rng = np.random.default_rng(1)
    draws = {"sharp": np.full((2, 200), 28), "flag": rng.random((2, 200)) < 0.3}
    draws |= {"count": rng.poisson(3, (2, 200, 50)), "fixed": np.full((2, 200), 0.5)}
    idata = az.from_dict({"posterior": draws})
    table = bz.summary(idata)
    assert table.loc["sharp", ["mean", "sd", "eti95_lb", "mode"]].tolist() == [28, 0, 28, 28]
    assert table.loc[["sharp", "fixed"], "ess_bulk"].isna().all()
    assert table.loc["flag", "mean"] == draws["flag"].mean()
    assert (table["eti95_ub"].drop("fixed") % 1 == 0).all()
    assert "hdi80_lb" in bz.summary(idata, "count", ci_prob=0.8, ci_kind="hdi")
    figure = bz.plot_trace(idata)
    figure.canvas.draw()
    assert len(figure.axes) == 2 * (3 + 6)


def test_summarize_briefly_matches_arviz_for_independent_draws():
    idata = bz.Changepoint([0.3, 0.1, 2.2, 1.4, 2.9, 0.2], 1, sigma=1).fit(random_seed=1)
    actual, expected = summarize_briefly(idata, ["location", "mu"]), bz.summary(idata)
    columns = ["mean", "sd", "eti95_lb", "eti95_ub", "mode"]
    assert np.allclose(
        actual[columns].astype(float), expected[columns].astype(float), equal_nan=True
    )
    assert np.allclose(actual["mcse_mean"], expected["mcse_mean"], rtol=0.1)


def test_tail_ess_uses_the_5_and_95_percent_quantiles_whatever_the_rc_params():
    idata = ZeroInflatedCounts(COUNTS).fit(random_seed=1)
    draws = idata.posterior["rate"].to_numpy()
    expected = min(az.ess(draws, method="quantile", prob=prob) for prob in (0.05, 0.95))
    with az.rc_context({"stats.ci_prob": 0.5}):
        assert bz.summary(idata, ci_prob=0.7).loc["rate", "ess_tail"] == pytest.approx(expected)
