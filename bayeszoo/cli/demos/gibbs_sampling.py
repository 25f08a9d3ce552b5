"""The three problems of the Gibbs sampling assignment."""

from typing import Any

import xarray as xr

import bayeszoo as bz
from bayeszoo.cli.commands.fit import ExtraOutput, FitJob
from bayeszoo.reporting.report import Picture

# The assignment specifies 10,000 iterations, of which 2,000 are burn-in.
_SETTINGS = {"method": "textbook", "draws": 8000, "tune": 2000, "chains": 2}


def create_mixture_job() -> FitJob:
    """Three clusters among 100 points in the plane."""
    weights, mu = (0.25, 0.45, 0.3), ((-3, 2), (0, -1), (2.5, 2.5))
    x, truth = bz.GaussianMixture.simulate(100, weights=weights, mu=mu, sigma=1, random_seed=3)
    model = bz.GaussianMixture(x, components=3, sigma=1, concentration=2, mean_prior="flat")
    source = (
        f"The assignment's data are not public, so these are simulated, with pi = {weights} and "
        f"mu = {mu}.\nIts flat prior is improper, so empty components are excluded."
    )

    def create_extra_output(idata: xr.DataTree) -> ExtraOutput:
        estimate = model.estimate(idata)
        z = estimate["z"].to_numpy()
        lines = [
            f"pi = {estimate['weights'].to_numpy().round(3).tolist()}",
            f"mu = {estimate['mu'].to_numpy().round(3).tolist()}",
            f"Z, counting clusters from 0 = {''.join(map(str, z))}",
            f"{(z == truth['z']).sum()} of the 100 points are assigned to their true cluster.",
        ]
        traces = Picture(
            "Traces of the first mean's first coordinate, the first allocation and first weight.",
            lambda: bz.plot_trace(idata, ["mu[0, 0]", "z[0]", "weights[0]"]),
        )
        return ExtraOutput(appendix="\n".join(lines), pictures={"trace": traces})

    return FitJob(model, source, create_extra_output, _SETTINGS, compare=True)


def create_changepoint_job() -> FitJob:
    """Two changes in the mean of 1,500 normal values."""
    priors: dict[str, Any] = {"sigma": 1, "mean_prior": (0, 1), "min_size": (2, 1, 1)}
    y, truth = bz.Changepoint.simulate(
        1500, location=(400, 1100), mu=(-0.5, 0.6, 0.0), random_seed=3, **priors
    )
    model = bz.Changepoint(y, changes=2, **priors)
    source = (
        "The assignment's data are not public, so these are simulated, with "
        f"(k, l) = {tuple(truth['location'].tolist())} and mu = {tuple(truth['mu'].tolist())}."
    )

    def create_extra_output(idata: xr.DataTree) -> ExtraOutput:
        estimate, exact = model.estimate(idata), model.exact()
        answers = {
            "Gibbs sampler:": (estimate["location"], estimate["mu"]),
            "Exact answer:": (exact.mode["location"], exact.mean["mu"]),
        }
        lines = [
            f"{name:15}(k, l) = {tuple(location.values.tolist())}, mu = {mu.values.round(4)}"
            for name, (location, mu) in answers.items()
        ]
        return ExtraOutput(appendix="\n".join(lines))

    return FitJob(model, source, create_extra_output, _SETTINGS, compare=True)


def create_censored_job() -> FitJob:
    """An election in which four counts are censored at 11 or more."""
    table = {
        "Stage": ["Stage I", "Stage II"],
        "Candidate 1": [41, 38],
        "Candidate 2": [">=11", 32],
        "Candidate 3": [">=11", ">=11"],
        "Candidate 4": [13, ">=11"],
    }
    model = bz.CensoredMultinomial(table, totals=100, concentration=2)
    source = "Each stage has 100 votes. The sampler proposes steps of 1 in each censored count."

    def create_extra_output(idata: xr.DataTree) -> ExtraOutput:
        answers = {"Gibbs sampler:": model.estimate(idata), "Exact answer:": model.exact().mean}
        lines = [
            f"{name:15}p = {values['p'].to_numpy().round(4)}" for name, values in answers.items()
        ]
        return ExtraOutput(appendix="\n".join(lines))

    return FitJob(model, source, create_extra_output, _SETTINGS, compare=True)
