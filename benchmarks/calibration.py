"""Calibration of every compiled sampler and custom step: python benchmarks/calibration.py"""

import warnings

import numpy as np
import pymc as pm

import bayeszoo as bz

SERIES, POINTS = np.sin(np.arange(60.0) ** 2), np.sin(np.arange(80.0) ** 2).reshape(40, 2)
NORMAL = {"mean_prior": (0, 2), "variance_prior": (8, 1)}
TABLE = [["<30", "*", "20-60", 10], ["*", "*", 30, ">=25"], [20, "<5", "*", "*"]]


def build_models():
    return {
        "changes, known sigma": bz.Changepoint(SERIES, 2, sigma=1, mean_prior=(0, 1)),
        "changes, own sigma": bz.Changepoint(SERIES, 3, **NORMAL),
        "changes, shared sigma": bz.Changepoint(
            SERIES, sigma="shared", expected_changes=2, **NORMAL
        ),
        "changes, Poisson": bz.Changepoint(np.arange(60) % 5, family="poisson", mean_prior=(3, 2)),
        "changes, Bernoulli": bz.Changepoint(SERIES > 0, 1, "bernoulli"),
        "mixture, known sigma": bz.GaussianMixture(POINTS, 3, sigma=1, mean_prior=(0, 2)),
        "mixture, own covariances": bz.GaussianMixture(POINTS, 2, **NORMAL),
        "mixture, shared covariance": bz.GaussianMixture(POINTS, 3, sigma="shared", **NORMAL),
        "censored table": bz.CensoredMultinomial(TABLE, 100),
        "matchmaking": bz.Matchmaking(*bz.Matchmaking.simulate((4, 5), random_seed=1).data),
    }


def sample_with_conditional_step(model, draws, rng):
    """A modified model gets ConditionalStep, as a user's model does, instead of the sweep."""
    with model.to_pymc():
        pm.Potential("zero", pm.math.constant(0.0))
        options = {"quiet": True, "compute_convergence_checks": False}
        return pm.sample(draws - 200, tune=200, chains=1, random_seed=rng, **options)


def main():
    def print_calibration(name, model, sampler, simulations):
        result = bz.calibrate(
            model, sampler, simulations=simulations, random_seed=1, progressbar=False
        )
        label = f"{name:28}{getattr(sampler, '__name__', sampler):30}{len(result.ranks):5}"
        print(f"{label}  {result.verdict:14}p = {result.table['p_value'].min():.3f}", flush=True)

    for name, model in build_models().items():
        print_calibration(name, model, "gibbs" if "gibbs" in model.methods else "exact", 1000)
    for name in ("changes, known sigma", "mixture, known sigma", "censored table", "matchmaking"):
        for sampler in ("pymc", sample_with_conditional_step):
            print_calibration(name, build_models()[name], sampler, 100)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
