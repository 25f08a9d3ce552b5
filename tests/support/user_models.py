"""Models as a user would write them, with options that introduce a mistake."""

from dataclasses import dataclass

import numpy as np
import pymc as pm
from scipy import stats

import bayeszoo as bz

COUNTS = np.array([0, 0, 3, 0, 5, 2, 0, 4, 0, 0, 1, 3])
SCHOOL_EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
SCHOOL_ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


@dataclass
class ZeroInflatedCounts(bz.Model):
    y: np.ndarray
    has_bug: bool = False

    @property
    def priors(self):
        return {"has_bug": self.has_bug}

    def _data(self):
        return {"y": self.y}

    def to_pymc(self):
        with pm.Model() as model:
            share, rate = pm.Beta("share", 1, 1), pm.Gamma("rate", 2, 1)
            pm.ZeroInflatedPoisson("y", share, rate, observed=self.y)
        return model

    def _samplers(self):
        return {"gibbs": self._sampler_of(self.generate_draws), **super()._samplers()}

    def generate_draws(self, rng):
        size, zero_count, share, rate = len(self.y), np.sum(self.y == 0), 0.5, 1.0
        while True:
            replaced = rng.binomial(zero_count, (1 - share) / (1 - share + share * np.exp(-rate)))
            share = rng.beta(1 + size - replaced, 1 + replaced)
            exposure = size if self.has_bug else size - replaced
            rate = rng.gamma(2 + self.y.sum(), 1 / (1 + exposure))
            yield {"share": share, "rate": rate}


@dataclass
class NormalMean(bz.Model):
    """y ~ Normal(mu, 1) and mu ~ Normal(prior_mean, 1)."""

    y: np.ndarray
    prior_mean: float = 0.0
    bias: float = 0.0

    @property
    def priors(self):
        return {"prior_mean": self.prior_mean, "bias": self.bias}

    def _data(self):
        return {"y": self.y}

    def to_pymc(self):
        with pm.Model() as model:
            mu = pm.Normal("mu", self.prior_mean, 1)
            pm.Deterministic("baseline", 0 * mu)
            pm.Normal("y", mu, 1, observed=self.y)
        return model

    def _samplers(self):
        return {"exact": self._sampler_of(self.generate_draws), **super()._samplers()}

    def generate_draws(self, rng):
        precision = len(self.y) + 1
        while True:
            mean = (self.y.sum() + self.prior_mean) / precision
            yield {"mu": rng.normal(mean + self.bias, precision**-0.5)}


@dataclass
class UnknownTrialCount(bz.Model):
    """y ~ Binomial(n, 1/2) and n ~ Poisson(8), so n - y ~ Poisson(4)."""

    y: int
    gibbs_rate: float | None = None

    @property
    def priors(self):
        return {"gibbs_rate": self.gibbs_rate}

    def _data(self):
        return {"y": self.y}

    def to_pymc(self):
        with pm.Model() as model:
            pm.Binomial("y", pm.Poisson("n", 8), 0.5, observed=self.y)
        return model

    def _samplers(self):
        custom = {"gibbs": self._sampler_of(self.generate_draws)} if self.gibbs_rate else {}
        return custom | super()._samplers()

    def generate_draws(self, rng):
        while True:
            yield {"n": self.y + rng.poisson(self.gibbs_rate)}


class CenteredSchools(bz.Model):
    def __init__(self, y=SCHOOL_EFFECTS):
        self.y = y

    @property
    def priors(self):
        return {}

    def _data(self):
        return {"y": self.y}

    def to_pymc(self):
        with pm.Model() as model:
            mu, tau = pm.Normal("mu", 0, 10), pm.Uniform("tau", 0, 50)
            theta = pm.Normal("theta", mu, tau, shape=8)
            pm.Normal("y", theta, SCHOOL_ERRORS, observed=self.y)
        return model


def draw_schools_posterior(count, rng):
    """Draw tau from its marginal on a fine grid, and mu and theta from their conditionals."""
    grid = (np.arange(20_000) + 0.5) / 400
    variance = SCHOOL_ERRORS**2 + grid[:, None] ** 2
    precision = (1 / variance).sum(axis=1) + 0.01
    mean = (SCHOOL_EFFECTS / variance).sum(axis=1) / precision
    log_density = stats.norm.logpdf(SCHOOL_EFFECTS, mean[:, None], variance**0.5).sum(axis=1)
    weight = np.exp(log_density + stats.norm.logpdf(mean, 0, 10)) / np.sqrt(precision)
    index = rng.choice(len(grid), count, p=weight / weight.sum())
    tau, mu = grid[index], rng.normal(mean[index], precision[index] ** -0.5)
    shrinkage = tau[:, None] ** 2 / variance[index]
    theta_mean = mu[:, None] + shrinkage * (SCHOOL_EFFECTS - mu[:, None])
    return {"mu": mu, "tau": tau, "theta": rng.normal(theta_mean, shrinkage**0.5 * SCHOOL_ERRORS)}


class Location(bz.Model):
    def __init__(self, y, prior=(0, 1)):
        self.y, self.prior = np.array(y), prior

    @property
    def priors(self):
        return {"prior": self.prior}

    def _data(self):
        return {"y": self.y}

    def to_pymc(self):
        raise NotImplementedError

    def _samplers(self):
        return {"exact": self._sampler_of(self.generate_draws)}

    def generate_draws(self, rng):
        while True:
            yield {"mu": rng.normal()}


class NormalVariance(Location):
    """Shares its name with a built-in model."""


class Grouped(bz.Model):
    """Has string data and a long vector."""

    priors = {}  # noqa: RUF012

    def __init__(self, group):
        self.group = np.array(group)

    def _data(self):
        return {"group": self.group}

    def to_pymc(self):
        raise NotImplementedError

    def _samplers(self):
        return {"exact": self._sampler_of(self.generate_draws)}

    def generate_draws(self, rng):
        while True:
            yield {"effect": rng.normal(size=30), "noise": rng.random()}
