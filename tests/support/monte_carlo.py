"""Judging draws against a known answer, in Monte Carlo standard errors."""

import arviz as az
import numpy as np

MAX_STANDARD_ERRORS = 4.5
MIN_ESS = 200  # with fewer, the test would have little power


def assert_mean(draws, mean, sd=None, what=""):
    """`draws` has shape (chain, draw). Without the true `sd`, that of the draws is used."""
    draws = np.asarray(draws, float)
    ess = draws.size if np.ptp(draws) == 0 else min(az.ess(draws, method="mean"), draws.size)
    assert ess > MIN_ESS, f"{what}: the effective sample size is only {ess:.0f}"
    error = (draws.std() if sd is None else sd) / np.sqrt(ess)
    actual = draws.mean()
    rounding = 1e-12 * abs(mean) + 1e-30
    assert abs(actual - mean) <= MAX_STANDARD_ERRORS * error + rounding, (
        f"{what}: {actual} is not {mean}"
    )


def assert_probabilities(draws, pmf, what=""):
    """Each value's frequency, and the frequency of the rare values taken together."""
    assert (pmf[draws] > 0).all(), f"{what} took a value that is impossible"
    common = np.flatnonzero(pmf > 0.02)
    for values in [*common[:, None], common]:
        p = min(pmf[values].sum(), 1)
        sd = np.sqrt(p * (1 - p) + 4 / draws.size)
        assert_mean(np.isin(draws, values), p, sd, f"P({what} in {values})")


def assert_matches_exact(posterior, exact):
    for name in exact.mean.data_vars:
        draws = posterior[name].transpose(..., "chain", "draw").to_numpy()
        for index in np.ndindex(draws.shape[:-2]):
            what = f"{name}{list(index)}"
            mean, sd = exact.mean[name].to_numpy()[index], exact.sd[name].to_numpy()[index]
            if name in exact.discrete:
                pmf = exact.pmf(name)
                value_index = (
                    pmf.indexes["value"]
                    .get_indexer(draws[index].ravel())
                    .reshape(draws[index].shape)
                )
                assert_probabilities(value_index, np.append(pmf.to_numpy()[index], 0), what)
            else:
                assert_mean(draws[index], mean, sd, f"mean of {what}")
                assert_mean((draws[index] - mean) ** 2, sd**2, what=f"variance of {what}")
