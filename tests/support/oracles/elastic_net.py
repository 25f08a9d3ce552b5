"""Reference KKT conditions, log density and grid posterior of the elastic net."""

from types import SimpleNamespace

import numpy as np
import xarray as xr
from scipy import integrate, special, stats


def prepare_data(model):
    x, y = model.x.dropna().to_numpy(), model.y.dropna().to_numpy()
    scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1) if model.standardize else 1
    return x, y, scale * np.ones(x.shape[1])


def compute_kkt_violation(model, beta, intercept, penalty):
    """Return the maximum violation, in the units of `tolerance`."""
    x, y, scale = prepare_data(model)
    residual, b = y - intercept - x @ beta, beta * scale
    if model.intercept:
        assert abs(residual.mean()) < 1e-9 * (np.abs(y).max() + np.abs(x * beta).max())
        x, y = (x - x.mean(axis=0)) * (np.ptp(x, axis=0) > 0), y - y.mean()
    z = x / scale
    gradient = z.T @ residual / len(y) - 2 * penalty * b
    violations = np.where(
        b == 0, np.abs(gradient) - penalty, np.abs(gradient - penalty * np.sign(b))
    )
    return np.max(violations / (np.sqrt(np.mean(z**2, axis=0) * np.mean(y**2)) + 1e-200))


def compute_log_normalizer(rate):
    width = min(1 / rate, rate**-0.5)
    area = integrate.quad(lambda t: np.exp(-rate * (t * width + (t * width) ** 2)), 0, np.inf)[0]
    return np.log(2 * width * area)


def compute_sigma_log_prior(model, sigma):
    if "sigma" in model.priors:
        return 0
    nu, scale = model.priors["variance_prior"]
    return stats.invgamma(nu / 2, scale=nu * scale / 2).logpdf(sigma**2) + np.log(2 * sigma)


def compute_log_density(model, draw):
    x, y, scale = prepare_data(model)
    sigma, b = draw.get("sigma", model.priors.get("sigma")), draw["beta"] * scale
    rate = len(y) * draw.get("penalty", model.penalty) / sigma**2
    prior = (np.log(scale) - rate * (np.abs(b) + b**2) - compute_log_normalizer(rate)).sum()
    if "penalty" in draw:
        median, log_sd = model.priors["rate_prior"]
        prior += stats.lognorm(log_sd, scale=median * sigma**2 / len(y)).logpdf(draw["penalty"])
    mean = draw.get("intercept", 0) + x @ draw["beta"]
    return prior + compute_sigma_log_prior(model, sigma) + stats.norm(mean, sigma).logpdf(y).sum()


def compute_moments(model):
    """Integrate over two coefficients, on a grid that covers the wider ridge posterior."""
    x, y, scale = prepare_data(model)
    n, weight = len(y), len(y) * model.penalty
    x_mean, y_mean = x.mean(axis=0) * model.intercept, y.mean() * model.intercept
    z, y = (x - x_mean) / scale, y - y_mean
    is_sigma_known = "sigma" in model.priors
    sigmas = np.array([model.priors["sigma"]]) if is_sigma_known else np.geomspace(0.15, 6, 70)
    values, axes = np.linalg.eigh(precision := z.T @ z + 2 * weight * np.eye(2))
    nodes = np.linspace(-9, 9, 241)
    offsets = np.stack(np.meshgrid(nodes, nodes), -1).reshape(-1, 2) / values**0.5 @ axes.T
    logs, draws = [], []
    for sigma in sigmas:
        b = np.linalg.solve(precision, z.T @ y) + sigma * offsets
        error = y @ y - 2 * b @ (z.T @ y) + ((b @ (z.T @ z)) * b).sum(axis=1)
        log_density = -(error / 2 + weight * (np.abs(b) + b**2).sum(axis=1)) / sigma**2
        log_density -= (n - model.intercept) * np.log(sigma) + 2 * compute_log_normalizer(
            weight / sigma**2
        )
        logs.append(
            log_density + compute_sigma_log_prior(model, sigma) + 3 * np.log(sigma)
        )  # cell volume
        draws.append(
            np.column_stack([b / scale, y_mean - b / scale @ x_mean, np.full(len(b), sigma)])
        )
    mass, draws = special.softmax(np.concatenate(logs)), np.concatenate(draws)
    mean = mass @ draws
    variance = mass @ (draws - mean) ** 2 + [0, 0, mass @ draws[:, 3] ** 2 / n, 0]
    parts = {"beta": slice(2)} | ({"intercept": 2} if model.intercept else {})
    parts |= {} if is_sigma_known else {"sigma": 3}
    mean, sd = (
        xr.Dataset({name: xr.DataArray(moment[index]) for name, index in parts.items()})
        for moment in (mean, variance**0.5)
    )
    return SimpleNamespace(mean=mean, sd=sd, discrete=())
