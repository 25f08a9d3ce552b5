import numpy as np
from scipy import special, stats

import bayeszoo as bz

FIT_OPTIONS = {"random_seed": 1, "compute_convergence_checks": False}


def test_log_likelihood_matches_the_binomial_tail_on_large_counts():
    model = bz.CensoredMultinomial([[">=700000", "*", 1000], ["*", "*", 1000]], 10**6)
    idata = model.fit(draws=1, chains=1, **FIT_OPTIONS)
    for p in ([0.7, 0.299, 0.001], [0.695, 0.304, 0.001], [0.9, 0.099, 0.001]):
        idata.posterior["p"][:] = p
        log_visible = stats.binom.logpmf(1000, 10**6, 0.001)
        tail = special.logsumexp(
            stats.binom.logpmf(np.arange(700_000, 999_001), 999_000, p[0] / 0.999)
        )
        actual = model.log_likelihood(idata).log_likelihood["counts"][0, 0]
        np.testing.assert_allclose(actual, [log_visible + tail, log_visible], atol=1e-6)
