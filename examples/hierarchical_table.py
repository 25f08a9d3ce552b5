"""A suppressed table in which each district has its own shares, around a common mean."""

import numpy as np
import pymc as pm

import bayeszoo as bz

rng = np.random.default_rng(1)
shares = rng.dirichlet(15 * np.array([0.5, 0.25, 0.15, 0.1]), size=12)
totals = rng.integers(20, 60, size=12)
table, truth = bz.CensoredMultinomial.simulate(totals, p=shares, random_seed=rng)

with pm.Model():
    mean = pm.Dirichlet("mean", np.ones(4))
    concentration = pm.LogNormal("concentration", np.log(20), 1)
    p = pm.Dirichlet("p", concentration * mean, shape=table.shape)
    bz.CensoredCounts("hidden", p, table, totals)
    # With several cores, pm.sample needs an `if __name__ == "__main__":` guard.
    idata = pm.sample(700, tune=500, chains=2, cores=1, target_accept=0.9, random_seed=1)

print(table)
print(bz.summary(idata, ["mean", "concentration"]))
print(bz.summary(idata, "hidden").assign(truth=truth["hidden"])[["mean", "sd", "mode", "truth"]])
