"""Speed of the change-point samplers and estimates, against other libraries."""

import harness
import numpy as np
import pymc as pm
import pytensor.tensor as pt

import bayeszoo as bz

NORMAL = {"sigma": 1, "mean_prior": (0, 1), "min_size": (2, 1, 1)}
POISSON = {"family": "poisson", "mean_prior": (1, 1), "min_size": (2, 1, 1)}
SHAPES = {"location": (2,), "mu": (3,)}


def simulate_series(size, mu=(-0.5, 0.6, 0), **family):
    location = (size // 4, 7 * size // 10)
    family = family or {"sigma": 1}
    return bz.Changepoint.simulate(size, location=location, mu=mu, random_seed=1, **family).data


def create_numpy_gibbs(y, is_poisson=False):
    """Use cumulative sums, so that each conditional takes a few array operations."""
    size, total, index = len(y), np.append(0, np.cumsum(y)), np.arange(len(y) + 1.0)

    def draw_location(left, right, low, high, rng):
        slope, drift = (
            (np.log(left / right), left - right)
            if is_poisson
            else (left - right, (left**2 - right**2) / 2)
        )
        log_weights = slope * total[low:high] - drift * index[low:high]
        weights = np.exp(log_weights - log_weights.max()).cumsum()
        return low + weights.searchsorted(rng.random() * weights[-1])

    def run_chain(rng):
        history, first, second = [], max(size // 3, 2), 2 * size // 3
        for _ in range(harness.TUNE + harness.DRAWS):
            sums = total[first], total[second] - total[first], total[size] - total[second]
            parts = zip(sums, (first + 1, second - first + 1, size - second + 1), strict=True)
            if is_poisson:
                mu = [rng.standard_gamma(s + 1) / n for s, n in parts]
            else:
                mu = [s / n + rng.standard_normal() / n**0.5 for s, n in parts]
            first = draw_location(mu[0], mu[1], 2, second, rng)
            second = draw_location(mu[1], mu[2], first + 1, size, rng)
            history.append((first, second, *mu))
        return history[harness.TUNE :]

    return harness.create_numpy_sampler(
        run_chain, lambda draws: {"location": draws[..., :2], "mu": draws[..., 2:]}
    )


def build_plain_model(y):
    with pm.Model() as model:
        location = pm.DiscreteUniform("location", 2, len(y) - 1, shape=2, initval=[500, 1000])
        pm.Potential("ordered", pt.switch(location[0] < location[1], 0, -np.inf))
        mu = pm.Normal("mu", shape=3)
        pm.Normal("y", mu[(np.arange(len(y))[:, None] >= location).sum(1)], observed=y)
    return model


def build_marginalized_model(y, is_poisson=False):
    """Sum out both locations in O(T). They are not drawn, which understates its time."""
    total, index = np.cumsum(y), np.arange(1.0, len(y) + 1)
    start = {"shape": 3, "initval": [block.mean() for block in np.array_split(y, 3)]}
    with pm.Model() as model:
        mu = pm.Exponential("mu", 1, **start) if is_poisson else pm.Normal("mu", **start)
        slope, drift = (pt.log(mu), mu) if is_poisson else (mu, mu**2 / 2)
        cumulative = [slope[k] * total - drift[k] * index for k in range(3)]
        first, second = (cumulative[0] - cumulative[1])[1:-2], (cumulative[1] - cumulative[2])[2:-1]
        pairs = pt.cumsum(pt.exp(first - first.max())) @ pt.exp(second - second.max())
        pm.Potential("y", pt.log(pairs) + first.max() + second.max() + cumulative[2][-1])
    return model


JAGS = """
untimed(model <- jags.model(textConnection('model {
  for (s in 1:3) { mu[s] ~ dnorm(0, 1) }
  for (c in 1:2) { u[c] ~ dunif(2, n) }
  k <- trunc(sort(u))
  for (c in 1:2) { first[c] <- total[k[c]] }
  fit <- mu[1] * first[1] + mu[2] * (first[2] - first[1]) + mu[3] * (total[n] - first[2]) -
         (k[1] * mu[1]^2 + (k[2] - k[1]) * mu[2]^2 + (n - k[2]) * mu[3]^2) / 2
  zero ~ dpois(n - fit)
}'), list(total=cumsum(data), n=nrow(data), zero=0),
     list(u=c(375, 1050), mu=c(-0.5, 0.6, 0)), n.adapt=0, quiet=TRUE))
update(model, 500, progress.bar='none')
draws <- as.matrix(coda.samples(model, c('k', 'mu'), 4000, progress.bar='none'))
"""
MCMCPACK = """
fit <- MCMCregressChange(data[, 1] ~ 1, m=2, b0=0, B0=1, c0=1e5, d0=1e5, burnin=250, mcmc=1000,
                         seed=sample(1e6, 1))
state <- attr(fit, 's.store')
draws <- cbind(rowSums(state == 1), rowSums(state <= 2), fit[, 1:3])
"""


def benchmark_samplers(problem, y, arguments, methods=(), **peers):
    def create_model():
        return bz.Changepoint(y, 2, **arguments)

    is_poisson, truth = arguments is POISSON, harness.compute_reference_moments(create_model())
    samplers = {"fit()": harness.create_fit_sampler(create_model)} | {
        name: harness.create_fit_sampler(create_model, name) for name in methods
    }
    peers |= {
        "NumPy Gibbs": create_numpy_gibbs(y, is_poisson),
        "nutpie": harness.create_nutpie_sampler(
            lambda: build_marginalized_model(y, is_poisson), 4000, 1000, jitter_rvs=set()
        ),
    }
    harness.compare_samplers(problem, samplers, peers, truth)
    return create_model, truth


def benchmark_estimates(problem, y, locations, changes):
    """The error is the fraction of true and estimated changes without a nearby match."""

    def estimate_locations():
        model = bz.Changepoint(y, changes, sigma=None if changes else 1)  # as for the peers
        return model.estimate(model.fit(cores=1, progressbar=False))["location"].to_numpy()

    def run_ruptures(search):
        import ruptures

        stopping_rule = {"n_bkps": changes} if changes else {"pen": 2 * np.log(len(y))}
        searches = {"Binseg": ruptures.Binseg("l2"), "KernelCPD": ruptures.KernelCPD("linear")}
        return np.array(searches[search].fit(y).predict(**stopping_rule)[:-1])

    def compute_error(estimated):
        is_match = np.abs(estimated[:, None] - locations) <= max(5, len(y) // 2000)
        return np.mean([*~is_match.any(axis=0), *~is_match.any(axis=1)])

    names = ["Binseg"] + ["KernelCPD"] * (changes is None)
    peers = {
        name: harness.create_timed_solver(lambda name=name: run_ruptures(name)) for name in names
    }
    harness.compare_solvers(
        problem,
        {"fit(), estimate()": harness.create_timed_solver(estimate_locations)},
        peers,
        compute_error,
        0.1,
    )


def main():
    y = simulate_series(1500)
    r_peers = {
        "MCMCpack": harness.create_r_sampler("MCMCpack", MCMCPACK, y, SHAPES),
        "JAGS": harness.create_r_sampler("rjags", JAGS, y, SHAPES),
    }
    model, truth = benchmark_samplers(
        "2 changes in 1,500 points", y, NORMAL, ["gibbs", "textbook"], **r_peers
    )
    steps = {"default steps": harness.create_pymc_sampler(lambda: build_plain_model(y), 8000, 2000)}
    harness.compare_samplers(
        "The same, in PyMC", {"pymc": harness.create_fit_sampler(model, "pymc")}, steps, truth
    )
    benchmark_samplers("2 changes in 10 points", simulate_series(10, (-2, 2, 0)), NORMAL)
    benchmark_samplers(
        "2 weak changes in 2,000 points", simulate_series(2000, (0, 0.2, 0.05)), NORMAL, ["gibbs"]
    )
    benchmark_samplers(
        "2 changes in 1,000 counts",
        simulate_series(1000, (1, 2, 1.4), family="poisson"),
        POISSON,
        ["gibbs"],
    )

    benchmark_estimates(
        "2 changes in 100,000 points", simulate_series(10**5), np.array([25_000, 70_000]), 2
    )
    for size, changes in ((5000, 100), (10**5, 20)):
        mu = 2.0 * (np.arange(changes + 1) % 2)
        y, truth = bz.Changepoint.simulate(size, mu=mu, sigma=1, min_size=20, random_seed=1)
        problem = f"{changes} changes in {size:,} points, number unknown"
        benchmark_estimates(problem, y, truth["location"], None)
