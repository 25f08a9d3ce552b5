"""Compare a hand-written Gibbs sampler for one change point with the exact posterior."""

import numpy as np

import bayeszoo as bz


def sample_gibbs(model, draws, rng):
    """Unit noise, and standard normal priors on the two means."""
    y = model.y.to_numpy()
    location, chain = len(y) // 2, {"location": [], "mu": []}
    for _ in range(draws):
        precision = 1 + np.array([location, len(y) - location])
        mu = rng.normal([y[:location].sum(), y[location:].sum()] / precision, precision**-0.5)
        log_weight = np.cumsum((y - mu[1]) ** 2 - (y - mu[0]) ** 2)[:-1] / 2
        weight = np.exp(log_weight - log_weight.max())
        location = 1 + rng.choice(len(weight), p=weight / weight.sum())
        chain["location"].append(location)
        chain["mu"].append(mu)
    return chain


y, _ = bz.Changepoint.simulate(200, location=[80], mu=[0, 1], sigma=1, random_seed=1)
model = bz.Changepoint(y, changes=1, sigma=1, mean_prior=(0, 1))
table = bz.compare(model, ["exact", "gibbs", sample_gibbs], random_seed=1)
print(table.to_string())
bz.plot_comparison(table).savefig("comparison.png")
