import itertools

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import special
from support.mixture_data import SAMPLE_OPTIONS
from support.monte_carlo import assert_mean

import bayeszoo as bz

pytestmark = pytest.mark.slow
COUNTS = np.array([0, 2, 7, 4, 1, 9, 3, 3])


def test_step_matches_enumeration_with_repeated_measures():
    subject = np.array([3, 0, 1, 1, 0, 2, 3, 4])
    with pm.Model():
        weights = pm.Dirichlet("weights", np.array([2.0, 1.0]))
        rate = pm.Gamma("rate", [2, 6], 1)
        z = bz.Allocations("z", weights, size=5)
        pm.Poisson("y", rate[z][subject], observed=COUNTS)
        idata = pm.sample(3000, tune=500, **SAMPLE_OPTIONS)
    allocations, log_joint = np.array(list(itertools.product([0, 1], repeat=5))), []
    for z in allocations:
        shape, exposure = (
            np.add([2, 6], np.bincount(z[subject], COUNTS, 2)),
            1 + np.bincount(z[subject], minlength=2),
        )
        log_prior = special.betaln(7 - z.sum(), 1 + z.sum())
        log_joint.append(log_prior + (special.gammaln(shape) - shape * np.log(exposure)).sum())
    for i, p in enumerate(special.softmax(log_joint) @ allocations):
        assert_mean(idata.posterior["z"][..., i], p, np.sqrt(p * (1 - p)))


@pytest.mark.parametrize(
    "coupling",
    [
        lambda z, mu: pm.Normal("coupled", mu[z][1:] + 0.5 * mu[z][:-1], observed=COUNTS[1:]),
        lambda z, mu: pm.Potential("coupled", 2.0 * pt.eq(z, pt.roll(z, 1))),
        lambda z, mu: pm.Poisson("coupled", 1 + pt.eq(z, 2).sum(), observed=3),
        lambda z, mu: pm.Potential("coupled", pt.switch(pt.any(pt.eq(z, 0)), 0, -np.inf)),
    ],
    ids=["moving average", "markov", "count", "occupied"],
)
def test_step_raises_when_term_depends_on_several_allocations(coupling):
    with pm.Model():
        z = bz.Allocations("z", np.ones(3) / 3, size=8)
        coupling(z, pm.Normal("mu", shape=3))
        with pytest.raises(bz.InputError, match="'coupled' has a term that depends on several"):
            pm.sample(50, tune=50, **SAMPLE_OPTIONS)
