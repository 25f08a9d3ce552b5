"""The PyMC declaration of probabilistic PCA."""

import math
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from pymc.logprob.transforms import Transform
from scipy.special import multigammaln

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.decomposition.kernel import PPCAKernel
from bayeszoo.inference.decomposition.likelihood import draw_prior_loadings
from bayeszoo.inference.pymc_steps.kernel_step import register_kernel
from bayeszoo.inference.pymc_steps.variables import declare_flat


class TriangularTransform(Transform):
    """Fixes the rotation of the loadings, which removes the non-identifiability for NUTS too.

    The unconstrained values are a lower triangle along the leading `axes`, with a log diagonal, and
    a full matrix in their orthogonal complement.
    """

    name, ndim_supp = "triangular", 2

    def __init__(self, axes: Floats, scale: float) -> None:
        q, k = axes.shape
        self.axes, self.scale, self.k, self.lower = axes, scale, k, np.tril_indices(k, -1)
        # A block Householder reflection swaps the span of the axes and of the first k features.
        u, _, vh = np.linalg.svd(axes[:k])
        self.reflector = np.linalg.qr(axes @ (u @ vh).T + np.eye(q, k)).Q

    def _apply_reflection(self, matrix: Any) -> Any:
        return matrix - 2 * pt.dot(self.reflector, pt.dot(self.reflector.T, matrix))

    def forward(self, value: Any, *_: Any) -> Any:
        triangle = pt.dot(self.axes.T, value) / self.scale
        complement = self._apply_reflection(value)[self.k :].ravel() / self.scale
        return pt.concatenate([pt.log(pt.diagonal(triangle)), triangle[self.lower], complement])

    def backward(self, value: Any, *_: Any) -> Any:
        q, k = self.axes.shape
        split = k + len(self.lower[0])
        triangle = pt.diag(pt.exp(value[:k]))[self.lower].set(value[k:split])
        complement = pt.concatenate([pt.zeros((k, k)), value[split:].reshape((q - k, k))])
        return self.scale * (pt.dot(self.axes, triangle) + self._apply_reflection(complement))

    def log_jac_det(self, value: Any, *_: Any) -> Any:
        return value[: self.k].sum() + value.shape[0] * math.log(self.scale)


def _compute_log_determinant(matrix: Any) -> Any:
    return 2 * pt.log(pt.diagonal(pt.linalg.cholesky(matrix))).sum()


def _declare_loadings(kernel: PPCAKernel) -> Any:
    problem, axes, (q, k) = kernel.problem, kernel.leading_axes, kernel.leading_axes.shape
    nu, squared_scale = problem.loading_nu, problem.loading_scale
    shape, scatter = (nu + k - 1) / 2, nu * squared_scale  # of the inverse-Wishart prior
    constant = multigammaln(shape + q / 2, k) - multigammaln(shape, k)
    constant += k * (shape * math.log(scatter) - q / 2 * math.log(math.pi))
    # The log volume of the orthogonal group O(k).
    constant += k * math.log(2) + k**2 / 2 * math.log(math.pi) - multigammaln(k / 2, k)

    def compute_logp(value: Any, _: Any) -> Any:
        """Return the matrix t log density, integrated over the rotations of `value`."""
        log_jacobian = pt.dot(np.arange(k)[::-1], pt.log(pt.sum(axes * value, axis=0)))
        log_determinant = _compute_log_determinant(scatter * np.eye(k) + value.T @ value)
        return constant + log_jacobian - (shape + q / 2) * log_determinant

    def draw_loadings(_: Any, rng: np.random.Generator, size: Any) -> Floats:
        return kernel.rotate_loadings(draw_prior_loadings(nu, squared_scale, (q, k), rng))

    return pm.CustomDist(
        "loadings",
        axes * problem.singular_values[:k] / math.sqrt(problem.row_count + 1),
        logp=compute_logp,
        random=draw_loadings,
        support_point=lambda loadings, size, start: start,
        signature="(d,k)->(d,k)",
        default_transform=TriangularTransform(axes, math.sqrt(problem.noise_scale)),
        dims=("feature", "component"),
    )


def build_model(kernel: PPCAKernel, observed: xr.DataArray) -> pm.Model:
    problem, (n, q), k = kernel.problem, observed.shape, kernel.problem.component_count

    def compute_logp(value: Any, mu: Any, loadings: Any, noise: Any) -> Any:
        """The Woodbury identity avoids forming the q x q covariance."""
        inner, centered = loadings.T @ loadings + noise * np.eye(k), value - mu
        whitened = pt.linalg.solve_triangular(pt.linalg.cholesky(inner), loadings.T, lower=True)
        distance = (centered**2).sum(axis=-1) - ((centered @ whitened.T) ** 2).sum(axis=-1)
        log_determinant = _compute_log_determinant(inner) + (q - k) * pt.log(noise)
        return -(q * math.log(2 * math.pi) + log_determinant + distance / noise) / 2

    def declare_points(mu: Any, loadings: Any, noise: Any, _: Any) -> Any:
        return pm.Normal.dist(mu + pm.Normal.dist(shape=(n, k)) @ loadings.T, pt.sqrt(noise))

    coords = {dim: observed[dim].to_numpy() for dim in observed.dims}
    with pm.Model(coords=coords | {"component": np.arange(k)}) as model:
        mu, loadings = declare_flat("mu", kernel.mean, "feature"), _declare_loadings(kernel)
        noise = pm.CustomDist(
            "noise_variance",
            np.float64(problem.noise_nu / 2),
            np.float64(problem.noise_scale),
            dist=lambda half, scale, size: pm.InverseGamma.dist(half, half * scale, size=size),
            support_point=lambda noise, size, half, scale: scale,
            default_transform=pm.distributions.transforms.log,
        )
        pm.CustomDist(
            "x",
            mu,
            loadings,
            noise,
            dist=declare_points,
            logp=compute_logp,
            signature="(d),(d,k),()->(d)",
            observed=observed.to_numpy(),
            dims=observed.dims,
        )
    register_kernel(model, lambda: kernel)
    return model
