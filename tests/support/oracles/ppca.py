"""Probabilistic PCA with full covariance matrices, and its posterior by importance sampling."""

import math
from types import SimpleNamespace

import numpy as np
import xarray as xr
from scipy import special, stats


def compute_leading_axes(x, count):
    axes = np.linalg.eigh(np.cov(x.T))[1][:, ::-1][:, :count]
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(count)])


def compute_log_likelihood(x, mu, loadings, noise):
    covariance = loadings @ loadings.T + noise * np.eye(len(mu))
    return stats.multivariate_normal(mu, covariance).logpdf(x).sum()


def compute_log_density(model, draw):
    """Factor the matrix t density into one multivariate t per row, given the earlier rows."""
    x, w = model.x.dropna().to_numpy(), draw["loadings"]
    (nu, squared_scale), (noise_nu, noise) = (
        model.priors["loading_prior"],
        model.priors["variance_prior"],
    )
    count = w.shape[1]
    total = sum(
        stats.multivariate_t(
            shape=(nu * squared_scale * np.eye(count) + w[:j].T @ w[:j]) / (nu + j), df=nu + j
        ).logpdf(w[j])
        for j in range(len(w))
    )
    # The Jacobian: each row of the triangle represents a sphere of rotated rows.
    for dimension, radius in zip(
        range(count, 0, -1), np.diag(compute_leading_axes(x, count).T @ w), strict=True
    ):
        total += math.log(
            2
            * math.pi ** (dimension / 2)
            / special.gamma(dimension / 2)
            * radius ** (dimension - 1)
        )
    total += stats.invgamma(noise_nu / 2, scale=noise_nu * noise / 2).logpdf(draw["noise_variance"])
    return total + compute_log_likelihood(x, draw["mu"], w, draw["noise_variance"])


def estimate_moments(model, size=600_000):
    x, count, rng = model.x.dropna().to_numpy(), model.components, np.random.default_rng(5)
    (nu, squared_scale), (noise_nu, noise) = (
        model.priors["loading_prior"],
        model.priors["variance_prior"],
    )
    n, q = x.shape
    psi = stats.invwishart(nu + count - 1, nu * squared_scale * np.eye(count)).rvs(size, rng)
    w = rng.normal(size=(size, q, count)) @ np.linalg.cholesky(psi).mT
    noise = noise_nu * noise / rng.chisquare(noise_nu, size)
    outer = w @ w.mT
    covariance = outer + noise[:, None, None] * np.eye(q)
    trace = np.trace(np.linalg.solve(covariance, np.cov(x.T)), axis1=1, axis2=2)
    weight = special.softmax(-(n - 1) / 2 * (np.linalg.slogdet(covariance)[1] + trace))
    assert 1 / (weight @ weight) > 50_000
    axes = compute_leading_axes(x, count)
    w = outer @ axes @ np.linalg.inv(np.linalg.cholesky(axes.T @ outer @ axes)).mT
    mean = {"loadings": np.tensordot(weight, w, 1), "noise_variance": weight @ noise}
    sd = {
        "loadings": np.tensordot(weight, (w - mean["loadings"]) ** 2, 1) ** 0.5,
        "noise_variance": (weight @ (noise - mean["noise_variance"]) ** 2) ** 0.5,
        "mu": (np.diag(np.tensordot(weight, covariance, 1)) / n) ** 0.5,
    }
    mean["mu"] = x.mean(axis=0)
    mean, sd = (
        xr.Dataset({k: xr.DataArray(v, dims=list("jk")[: np.ndim(v)]) for k, v in part.items()})
        for part in (mean, sd)
    )
    return SimpleNamespace(mean=mean, sd=sd, discrete=())
