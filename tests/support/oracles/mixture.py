"""The Gaussian mixture by brute force, one point at a time, with SciPy's distributions."""

import itertools

import numpy as np
from scipy import special, stats


def _read_priors(model):
    arguments, feature_count = model.priors, model.x.shape[1]
    is_flat = arguments["mean_prior"] == "flat"
    mean, sd = (
        np.resize(part, feature_count)
        for part in ((0, np.inf) if is_flat else arguments["mean_prior"])
    )
    if "variance_prior" not in arguments:
        return mean, sd, None, np.resize(arguments["sigma"], feature_count) ** 2
    return (
        mean,
        sd,
        arguments["variance_prior"][0],
        np.resize(arguments["variance_prior"][1], feature_count),
    )


def compute_log_density(model, draw):
    (mean, sd, nu, variance), component_count = _read_priors(model), model.components
    weights, z, x = draw.get("weights", np.ones(1)), draw["z"], model.x.to_numpy()
    is_observed, total = ~np.isnan(x[:, 0]), np.log(weights[z]).sum()
    if component_count > 1:
        total += stats.dirichlet.logpdf(weights, [model.priors["concentration"]] * component_count)
    covariance = draw.get("covariance", np.diag(variance))
    for matrix in covariance.reshape(-1, len(sd), len(sd)) if nu else []:
        total += stats.invwishart.logpdf(matrix, nu, nu * np.diag(variance))
    for k, matrix in enumerate(np.broadcast_to(covariance, (component_count, len(sd), len(sd)))):
        if np.isfinite(sd[0]):
            mu_covariance = matrix * sd[0] ** 2 / variance[0] if nu else np.diag(sd**2)
            total += stats.multivariate_normal.logpdf(draw["mu"][k], mean, mu_covariance)
        total += sum(
            stats.multivariate_normal.logpdf(p, draw["mu"][k], matrix)
            for p in x[is_observed & (z == k)]
        )
    return total


def _compute_log_marginal(model, z):
    """Return the sum of each point's log predictive density given the preceding points."""
    (mean, sd, nu, variance), component_count = _read_priors(model), model.components
    center, kappa = [mean.astype(float)] * component_count, [variance / sd**2] * component_count
    degrees_of_freedom, scale = (
        [nu] * component_count,
        [(nu or 0) * np.diag(variance)] * component_count,
    )
    total = 0.0
    for point, k in zip(model.x.dropna().to_numpy(), z, strict=True):
        if nu:
            index = 0 if model.priors["sigma"] == "shared" else k
            df, inflation = degrees_of_freedom[index] - len(sd) + 1, 1 + 1 / kappa[k][0]
            total += stats.multivariate_t.logpdf(
                point, center[k], scale[index] * inflation / df, df
            )
            scale[index] = scale[index] + np.outer(point - center[k], point - center[k]) / inflation
            degrees_of_freedom[index] += 1
        elif kappa[k][0] > 0:
            total += stats.norm.logpdf(
                point, center[k], np.sqrt(variance * (1 + 1 / kappa[k]))
            ).sum()
        center[k], kappa[k] = (kappa[k] * center[k] + point) / (kappa[k] + 1), kappa[k] + 1
    return total


def enumerate_allocations(model):
    """Return the log evidence, and the probability that each pair of points shares a component."""
    size, component_count, alpha = (
        len(model.x.dropna()),
        model.components,
        model.priors["concentration"],
    )
    is_flat, log_joints = model.priors["mean_prior"] == "flat", {}
    for z in itertools.product(range(component_count), repeat=size):
        if not is_flat or len(set(z)) == component_count:
            predictive = [
                (alpha + z[:i].count(k)) / (component_count * alpha + i) for i, k in enumerate(z)
            ]
            log_joints[z] = np.log(predictive).sum() + _compute_log_marginal(model, z)
    z, log_joint = np.array(list(log_joints)), np.array(list(log_joints.values()))
    together = np.tensordot(special.softmax(log_joint), z[:, :, None] == z[:, None, :], 1)
    return special.logsumexp(log_joint), together
