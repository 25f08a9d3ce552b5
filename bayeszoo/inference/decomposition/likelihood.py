"""The densities and draws of probabilistic PCA, for n points, q features and k components."""

import math
from typing import Any

import numpy as np

from bayeszoo.core.arrays import Floats


def draw_prior_loadings(
    nu: float, squared_scale: float, shape: tuple[int, int], rng: np.random.Generator
) -> Floats:
    """Draw normal rows that share a Wishart precision matrix."""
    k = shape[1]
    bartlett = np.tril(rng.standard_normal((k, k)), -1)
    bartlett += np.diag(np.sqrt(rng.chisquare(nu + np.arange(k)[::-1])))
    return math.sqrt(nu * squared_scale) * rng.standard_normal(shape) @ np.linalg.inv(bartlett)


def draw_points(
    size: int, mu: Any, loadings: Floats, noise_variance: float, rng: np.random.Generator
) -> Floats:
    latent = rng.standard_normal((size, loadings.shape[1]))
    return rng.normal(mu + latent @ loadings.T, math.sqrt(noise_variance))


def compute_mean_forward_map(loadings: Floats, noise_variances: Floats) -> Floats:
    """Average over draws the map W inverse(W'W + noise_variance I) to the latent expectation."""
    inner = loadings.mT @ loadings + noise_variances[:, None, None] * np.eye(loadings.shape[2])
    return sum(map(np.matmul, loadings, np.linalg.inv(inner), strict=True)) / len(loadings)  # type: ignore[return-value]


def compute_log_likelihood(
    centered: Floats, offsets: Floats, loadings: Floats, noise_variances: Floats
) -> Floats:
    """Return the log density by (draw, point). `offsets` are draws of mu minus the data's mean.

    The Woodbury identity avoids forming the q x q covariance.
    """
    _, q, k = loadings.shape
    squared_norms = np.square(centered).sum(axis=1)
    log_densities = np.empty((len(loadings), len(centered)))
    for out, offset, w, noise in zip(
        log_densities, offsets, loadings, noise_variances, strict=True
    ):
        root = np.linalg.cholesky(w.T @ w + noise * np.eye(k))
        whitened = np.linalg.solve(root, w.T).T
        projected = centered @ np.column_stack([offset, whitened])
        explained = np.square(projected[:, 1:] - offset @ whitened).sum(axis=1)
        distance = (squared_norms - 2 * projected[:, 0] + offset @ offset - explained) / noise
        log_determinant = 2 * np.log(root.diagonal()).sum() + (q - k) * math.log(noise)
        out[:] = -(q * math.log(2 * math.pi) + log_determinant + distance) / 2
    return log_densities
