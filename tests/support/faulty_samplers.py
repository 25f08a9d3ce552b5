"""Correct samplers, and samplers with one common mistake, for the error rates of `bz.check`.

Each is a function `(model, rng)` that returns one chain of 8,000 draws.
"""

import math
from functools import cache, partial

import numpy as np
from scipy import signal, stats

import bayeszoo as bz

DRAWS = 8000


def _simulate_series(jump):
    return bz.Changepoint.simulate(80, location=[35], mu=[0, jump], sigma=1, random_seed=1).data


def _simulate_points():
    mu, weights = [(0, 0), (3, 1), (0, 4)], [0.3, 0.3, 0.4]
    return bz.GaussianMixture.simulate(60, mu=mu, weights=weights, sigma=1, random_seed=1).data


_BUILDERS = {
    "election": lambda: bz.CensoredMultinomial(
        [[41, ">=11", ">=11", 13], [38, 32, ">=11", ">=11"]], 100, concentration=2
    ),
    "weak change": lambda: bz.Changepoint(_simulate_series(1.2), 1, sigma=1, mean_prior=(0, 1)),
    "sharp change": lambda: bz.Changepoint(_simulate_series(9), 1, sigma=1, mean_prior=(0, 10)),
    "any changes": lambda: bz.Changepoint(_simulate_series(1.2)),
    "variance": lambda: bz.NormalVariance.from_summary(30, 4.0),
    "heavy tail": lambda: bz.NormalVariance.from_summary(2, 4.0),
    "mixture": lambda: bz.GaussianMixture(
        _simulate_points(), 3, sigma=1, concentration=2, mean_prior="flat"
    ),
    "matchmaking": lambda: bz.Matchmaking(*bz.Matchmaking.simulate(random_seed=1).data),
}


@cache
def get_model(name):
    """Return one shared instance, so that its reference is built once."""
    return _BUILDERS[name]()


def sample_election(model, rng, hastings=True, prior=2, move_probability=1.0):
    """Metropolis within Gibbs, with steps of one in each row's hidden count."""
    hidden, draws = [int(rng.integers(11, 36)), int(rng.integers(11, 20))], []
    for u in rng.random((DRAWS + 2000, 2, 3)).tolist():
        counts = (79, 78 - hidden[0], hidden[0] + hidden[1], 43 - hidden[1])
        p = [rng.standard_gamma(prior + count) for count in counts]
        for row, (total, odds) in enumerate(((46, p[2] / p[1]), (30, p[2] / p[3]))):
            current, bounds = hidden[row], (11, total - 11)
            is_down = current != bounds[0] and (current == bounds[1] or u[row][0] < 0.5)
            proposal = current - 1 if is_down else current + 1
            ratio = math.comb(total, proposal) / math.comb(total, current)
            ratio *= odds ** (proposal - current)
            if hastings:
                ratio *= 2 ** ((proposal in bounds) - (current in bounds))
            if u[row][1] < ratio and u[row][2] < move_probability:
                hidden[row] = proposal
        draws.append([*np.divide(p, sum(p)), *hidden])
    draws = np.array(draws[2000:])
    return {"p": draws[:, :4], "hidden[1]": draws[:, 4], "hidden[2]": draws[:, 5]}


def sample_one_change(model, rng, shift=0, power=0.5):
    y, (_, sd), location, draws = model.y.to_numpy(), model.priors["mean_prior"], 10, []
    cumulative, positions = y.cumsum()[:-1], np.arange(1, len(y))
    for noise in rng.standard_normal((DRAWS + 200, 2)):
        precision = np.array([location, len(y) - location]) + sd**-2
        sums = np.array([cumulative[location - 1], y.sum() - cumulative[location - 1]])
        mu = sums / precision + noise / precision**power
        log_weights = (mu[0] - mu[1]) * cumulative - (mu[0] ** 2 - mu[1] ** 2) / 2 * positions
        location = 1 + np.argmax(log_weights + rng.gumbel(size=len(log_weights)))
        draws.append([location + shift, *mu])
    return {"location": np.array(draws)[200:, 0], "mu": np.array(draws)[200:, 1:]}


def sample_random_walk(model, rng, step_size):
    def compute_logp(x):
        return -model.n / 2 * (x + model.mean_square * math.exp(-x))

    x, draws = math.log(model.mean_square * model.n / rng.chisquare(model.n)), []
    steps = rng.normal(0, step_size, DRAWS)
    for step, log_u in zip(steps, -rng.exponential(size=DRAWS), strict=True):
        draws.append(x := x + step if log_u < compute_logp(x + step) - compute_logp(x) else x)
    return {"variance": np.exp(draws)}


def sample_autoregressive(model, rng, ess, spread=1.0):
    """A Gaussian AR(1) copula with this ESS. The marginal is correct if `spread` is 1."""
    rho, noise = (DRAWS - ess) / (DRAWS + ess), rng.standard_normal(DRAWS)
    noise[1:] *= math.sqrt(1 - rho**2)
    exact = stats.invgamma(model.n / 2, scale=model.n * model.mean_square / 2)
    draws = exact.ppf(stats.norm.cdf(signal.lfilter([1], [1, -rho], noise)))
    return {"variance": exact.mean() + spread * (draws - exact.mean())}


def sample_with_method(model, rng, method, draws=DRAWS, repeats=1):
    settings = {"progressbar": False, "compute_convergence_checks": False}
    idata = model.fit(method, draws // repeats, tune=300, chains=1, random_seed=rng, **settings)
    return {name: v[0].to_numpy().repeat(repeats, axis=0) for name, v in idata.posterior.items()}


def sample_and_shuffle(model, rng, name):
    draws = sample_with_method(model, rng, "auto")
    return draws | {name: rng.permutation(draws[name])}


def sample_constant_allocations(model, rng):
    return {"z": sample_with_method(model, rng, "gibbs", repeats=DRAWS)["z"]}


_sample_gibbs = partial(sample_with_method, method="gibbs")

# By description: the name of a model, and its sampler.
CORRECT_SAMPLERS = {
    "election, steps of one": ("election", sample_election),
    "election, 25% as many steps": ("election", partial(sample_election, move_probability=0.25)),
    "election, 2% as many steps": ("election", partial(sample_election, move_probability=0.02)),
    "election, compiled": ("election", _sample_gibbs),
    "weak change, Gibbs": ("weak change", sample_one_change),
    "sharp change, Gibbs": ("sharp change", sample_one_change),
    "any number of changes, compiled": ("any changes", partial(_sample_gibbs, draws=2000)),
    "variance, ESS 400": ("variance", partial(sample_autoregressive, ess=400)),
    "variance, tiny random walk": ("variance", partial(sample_random_walk, step_size=0.04)),
    "variance, huge random walk": ("variance", partial(sample_random_walk, step_size=8)),
    "variance without a mean": ("heavy tail", partial(sample_random_walk, step_size=1)),
    "mixture, against a reference run": ("mixture", _sample_gibbs),
    "matchmaking, each draw 16 times": (
        "matchmaking",
        partial(sample_with_method, method="exact", repeats=16),
    ),
}
FAULTY_SAMPLERS = {
    "no Hastings factor": ("election", partial(sample_election, hastings=False)),
    "the wrong prior (1 for 2)": ("election", partial(sample_election, prior=1)),
    "a sharp location off by one": ("sharp change", partial(sample_one_change, shift=1)),
    "a variance used as an sd": ("weak change", partial(sample_one_change, power=1)),
    "a spread 10% too small": ("variance", partial(sample_autoregressive, ess=2000, spread=0.9)),
    "constant hidden counts": ("election", partial(sample_election, move_probability=0)),
    "constant allocations": ("mixture", sample_constant_allocations),
    "dependence lost, election": ("election", partial(sample_and_shuffle, name="p")),
    "dependence lost, change point": ("weak change", partial(sample_and_shuffle, name="location")),
}


def run_checks(model_name, sampler, run_count):
    model = get_model(model_name)
    rngs = map(np.random.default_rng, range(run_count))
    return [bz.check(model, sampler(model, rng)) for rng in rngs]
