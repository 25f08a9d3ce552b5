"""The mixture's Gibbs sampler as a textbook derives it, in plain NumPy.

The points are standardized, so the prior mean is 0 and a known covariance is I.
"""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from bayeszoo.core.arrays import Array, Floats, Ints
from bayeszoo.inference.conjugate.normal_inverse_wishart import NormalPrior
from bayeszoo.inference.mixture.parameters import Prior


def draw_covariance(groups: list[Floats], prior: NormalPrior, rng: np.random.Generator) -> Floats:
    """Draw the covariance that `groups` share, with their means integrated out."""
    kappa, nu, scale = prior.kappa[0], prior.nu, prior.nu * np.eye(len(prior.kappa))
    for group in filter(len, groups):
        n, mean = len(group), group.mean(axis=0)
        nu += n
        scale += (group - mean).T @ (group - mean) + kappa * n / (kappa + n) * np.outer(mean, mean)
    return np.atleast_2d(stats.invwishart.rvs(nu, scale, random_state=rng))


def generate_draws(
    x: Floats, prior: Prior, z: Ints, rng: np.random.Generator
) -> Iterator[dict[str, Array]]:
    """Alternately draw the weights, covariances and means given z, and z given them."""
    (component_count, d), (kappa, _, covariance_count) = prior.shape, prior.normal
    while True:
        groups = [x[z == k] for k in range(component_count)]
        counts = np.bincount(z, minlength=component_count)
        weights = rng.dirichlet(prior.concentration + counts)

        if covariance_count == component_count:
            covariance = np.array([draw_covariance([group], prior.normal, rng) for group in groups])
        else:
            shared = draw_covariance(groups, prior.normal, rng) if covariance_count else np.eye(d)
            covariance = np.array([shared] * component_count)
        root = np.linalg.cholesky(covariance)

        # mu[k] ~ Normal(sum / (kappa + n), covariance / (kappa + n)); kappa = 0 is the flat prior.
        precision, sums = kappa + counts[:, None], np.array([group.sum(axis=0) for group in groups])
        noise = np.matvec(root, rng.standard_normal((component_count, d)))
        mu = sums / precision + noise / np.sqrt(precision)

        # P(z[i] = k) is proportional to weights[k] times the normal density of x[i].
        distance = (np.matvec(np.linalg.inv(root), x[:, None] - mu) ** 2).sum(axis=2)
        logits = np.log(np.maximum(weights, 1e-300)) - np.linalg.slogdet(root)[1] - distance / 2
        proposal = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)

        # The flat prior's posterior is proper only if no component is empty, so reject that.
        if kappa[0] > 0 or len(np.unique(proposal)) == component_count:
            z = proposal.astype(np.int8)
        yield {"weights": weights, "mu": mu, "covariance": covariance[:covariance_count], "z": z}
