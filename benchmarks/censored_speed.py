"""Speed of CensoredMultinomial against other libraries."""

import itertools

import harness
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import gammaln

import bayeszoo as bz

ELECTION = [[41, ">=11", ">=11", 13], [38, 32, ">=11", ">=11"]]
JAGS = """
model <- jags.model(textConnection('model {
  p ~ ddirch(c(2, 2, 2, 2))
  first ~ dmulti(c(p[1], p[2] + p[3], p[4]), 100)
  second ~ dmulti(c(p[1], p[2], p[3] + p[4]), 100)
  y13 ~ dbin(p[3] / (p[2] + p[3]), 46); within13 ~ dinterval(y13, c(10, 35))
  y23 ~ dbin(p[3] / (p[3] + p[4]), 30); within23 ~ dinterval(y23, c(10, 19))
}'), list(first=c(41, 46, 13), second=c(38, 32, 30), within13=1, within23=1),
     list(y13=20, y23=15), n.adapt=2000, quiet=TRUE)
draws <- as.matrix(coda.samples(model, 'p', 8000, progress.bar='none'))
"""


def create_election_model():
    return bz.CensoredMultinomial(ELECTION, totals=100, concentration=2)


def build_marginalized_model():
    """The hidden counts are marginalized and not drawn, which favors this peer."""
    first = np.array([[41, 46 - y, y, 13] for y in range(11, 36)])
    second = np.array([[38, 32, y, 30 - y] for y in range(11, 20)])
    with pm.Model() as model:
        log_p = pt.log(pm.Dirichlet("p", np.full(4, 2.0)))
        rows = [pt.logsumexp(r @ log_p - gammaln(r + 1).sum(axis=1)) for r in (first, second)]
        pm.Potential("rows", sum(rows))
    return model


def build_discrete_model():
    with pm.Model() as model:
        p = pm.Dirichlet("p", np.full(4, 2.0))
        y13, y23 = pm.DiscreteUniform("y13", 11, 35), pm.DiscreteUniform("y23", 11, 19)
        table = pt.stack([pt.stack([41, 46 - y13, y13, 13]), pt.stack([38, 32, y23, 30 - y23])])
        pm.Potential("rows", pm.logp(pm.Multinomial.dist(100, p), table))
    return model


def enumerate_patterns(model):
    """Return each distinct censoring pattern's completions and number of rows."""
    (lower, upper), totals = (bound.to_numpy() for bound in model.bounds), model.totals.to_numpy()
    hidden = lower < upper
    visible = np.where(hidden, 0, lower)
    patterns, rows = np.unique(
        np.c_[hidden, totals - visible.sum(axis=1)], axis=0, return_counts=True
    )
    completions = [
        [
            c
            for c in itertools.product(*(range(1 + 4 * h) for h in pattern[:-1]))
            if sum(c) == pattern[-1]
        ]
        for pattern in patterns
    ]
    cells = np.zeros((len(patterns), max(map(len, completions)), lower.shape[1]))
    log_coefficients = np.full(cells.shape[:2], -1e9)
    for index, pattern_completions in enumerate(completions):
        count = len(pattern_completions)
        cells[index, :count] = pattern_completions
        log_coefficients[index, :count] = -gammaln(np.add(pattern_completions, 1)).sum(axis=1)
    return visible.sum(axis=0), cells, log_coefficients, rows


def benchmark_suppressed_table():
    """Both peers pool rows with the same pattern, and do not draw each row's hidden cells."""
    totals = np.random.default_rng(1).integers(20, 120, 1000)
    p = (0.45, 0.3, 0.12, 0.06, 0.04, 0.03)
    table = bz.CensoredMultinomial.simulate(totals, p=p, random_seed=1).data

    def create_model():
        return bz.CensoredMultinomial(table, totals)

    visible, cells, log_coefficients, rows = enumerate_patterns(create_model())

    def run_numpy_chain(rng):
        draws = [np.full(6, 1 / 6)]
        for _ in range(2500):
            log_weights = cells @ np.log(draws[-1]) + log_coefficients
            weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
            frequencies = rng.multinomial(rows, weights / weights.sum(axis=1, keepdims=True))
            draws.append(rng.dirichlet(1 + visible + np.tensordot(frequencies, cells)))
        return draws[501:]

    def build_pooled_model():
        with pm.Model() as model:
            log_p = pt.log(pm.Dirichlet("p", np.ones(6)))
            log_weights = (cells.reshape(-1, 6) @ log_p).reshape(log_coefficients.shape)
            log_likelihoods = pt.logsumexp(log_weights + log_coefficients, axis=1)
            pm.Potential("rows", visible @ log_p + rows @ log_likelihoods)
        return model

    peers = {
        "NumPy Gibbs": harness.create_numpy_sampler(run_numpy_chain, lambda draws: {"p": draws}),
        "nutpie": harness.create_nutpie_sampler(build_pooled_model, 2000, 500),
    }
    methods, truth = (
        {"fit()": harness.create_fit_sampler(create_model, "auto", 2000, 500)},
        harness.compute_reference_moments(create_model(), draws=5000),
    )
    harness.compare_samplers(
        "A suppressed table of 1,000 rows", methods, peers, [{"p": part["p"]} for part in truth]
    )


def main():
    truth = harness.compute_reference_moments(create_election_model())
    methods = {"fit()": harness.create_fit_sampler(create_election_model)} | {
        m: harness.create_fit_sampler(create_election_model, m) for m in ("gibbs", "textbook")
    }
    peers = {
        "nutpie": harness.create_nutpie_sampler(build_marginalized_model),
        "JAGS": harness.create_r_sampler("rjags", JAGS, [0], {"p": (4,)}),
    }
    harness.compare_samplers("The election", methods, peers, truth)
    steps = {"default steps": harness.create_pymc_sampler(build_discrete_model, 8000, 2000)}
    harness.compare_samplers(
        "The same, in PyMC",
        {"pymc": harness.create_fit_sampler(create_election_model, "pymc")},
        steps,
        truth,
    )
    benchmark_suppressed_table()
