"""The textbook Gibbs sampler in plain NumPy, to be read beside its derivation.

It draws the parameters given the locations, then each location given its neighbors and the
parameters. It is correct but mixes slowly between modes; `gibbs.py` is the sampler to use.
"""

from collections.abc import Iterator

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.changepoint.posterior import Posterior
from bayeszoo.inference.changepoint.segment_models.base import Parameters
from bayeszoo.inference.changepoint.segment_models.normal import Normal
from bayeszoo.inference.mcmc.kernel import Draws


def draw_normal_parameters(
    samples: list[Floats], model: Normal, rng: np.random.Generator
) -> Parameters:
    """Draw from the conjugate posterior of each segment, given its observed values."""
    n = np.array([len(sample) for sample in samples])
    total = np.array([sample.sum() for sample in samples])
    kappa = (model.scale / model.sd) ** 2  # the prior on mu is equivalent to kappa points
    center = (kappa * model.mean + total) / (kappa + n)
    if "sigma" not in model.variables:
        return {"mu": rng.normal(center, model.scale / np.sqrt(kappa + n))}

    scatter = np.array([np.sum((y - c) ** 2) for y, c in zip(samples, center, strict=True)])
    scatter += kappa * (center - model.mean) ** 2 + n * model.rounding_variance
    prior_scatter = model.nu * model.scale**2
    if "sigma" in model.shared_variables:
        variance = (prior_scatter + scatter.sum()) / rng.chisquare(model.nu + n.sum())
        sigma = np.full(len(n), np.sqrt(variance))
    else:
        sigma = np.sqrt((prior_scatter + scatter) / rng.chisquare(model.nu + n))
    return {"mu": rng.normal(center, sigma / np.sqrt(kappa + n)), "sigma": sigma}


def draw_parameters(posterior: Posterior, bounds: Ints, rng: np.random.Generator) -> Parameters:
    if isinstance(model := posterior.model, Normal):
        samples = [y[np.isfinite(y)] for y in np.split(posterior.data.y, bounds[1:-1])]
        return draw_normal_parameters(samples, model, rng)
    # The other updates add each segment's count and total to the prior: see inference/conjugate.
    statistics = model.compute_statistics(posterior.segments, bounds[:-1], bounds[1:])
    return model.draw_parameters(statistics, np.zeros(1, np.int64), rng)


def generate_draws(posterior: Posterior, rng: np.random.Generator) -> Iterator[Draws]:
    model, prior = posterior.model, posterior.prior
    bounds = np.array([0, *prior.draw_locations(rng), prior.size])
    while True:
        parameters = draw_parameters(posterior, bounds, rng)
        for k in range(1, len(bounds) - 1):
            start, end = bounds[k - 1], bounds[k + 1]
            data = posterior.data.select_points(slice(start, end))
            left, right = (
                model.compute_log_density(data, {name: v[i] for name, v in parameters.items()})
                for i in (k - 1, k)
            )
            # Each increment of the location moves one point from the right segment to the left.
            log_weight = np.cumsum(np.where(np.isfinite(data.y), left - right, 0))
            allowed = np.arange(start + prior.min_size[k - 1], end - prior.min_size[k] + 1)
            log_weight = log_weight[allowed - start - 1]
            weight = np.exp(log_weight - log_weight.max())
            bounds[k] = rng.choice(allowed, p=weight / weight.sum())
        yield {"changes": np.array(len(bounds) - 2), "start": bounds[:-1], **parameters}
