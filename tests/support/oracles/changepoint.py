"""The change-point posterior by enumeration. It shares no code with the package."""

import itertools
from types import SimpleNamespace

import numpy as np
from scipy import linalg, stats


def enumerate_prior(size, changes, min_size, expected_changes=1):
    """Return the prior probability of every valid tuple of locations."""
    weights = {}
    for count in range(size) if changes is None else [changes]:
        for locations in itertools.combinations(range(1, size), count):
            if (np.diff([0, *locations, size]) >= min_size).all():
                p = expected_changes / size if changes is None else 0.5
                weights[locations] = p**count * (1 - p) ** (size - 1 - count)
    total = sum(weights.values())
    return {locations: weight / total for locations, weight in weights.items()}


def create_level_prior(family, m, s):
    if family == "poisson":
        return stats.gamma(m**2 / s**2, scale=s**2 / m)
    weight = m * (1 - m) / s**2 - 1
    return stats.beta(m * weight, (1 - m) * weight)


def _integrate_discrete(sample, trials, family, m, s):
    """Return the log evidence by sequential prediction, and the mean and variance of mu."""
    a, b = (m**2 / s**2, m / s**2) if family == "poisson" else create_level_prior(family, m, s).args
    evidence = 0.0
    for value, count in zip(sample, trials, strict=True):
        if family == "poisson":
            evidence += stats.nbinom.logpmf(value, a, b / (b + 1))
            a, b = a + value, b + 1
        else:
            evidence += stats.betabinom.logpmf(value, count, a, b)
            a, b = a + value, b + count - value
    mean = a / b if family == "poisson" else a / (a + b)
    return evidence, mean, mean / b if family == "poisson" else mean * (1 - mean) / (a + b + 1)


def _integrate_normal(samples, m, s, s0, nu):
    """Treat segments with one sigma as a multivariate normal, or a t if `nu` is not None."""
    y = np.concatenate(samples)
    design = linalg.block_diag(*[np.ones((len(sample), 1)) for sample in samples])
    covariance = s0**2 * np.eye(len(y)) + s**2 * design @ design.T
    gain = s**2 * np.linalg.solve(covariance, design).T
    mu, variance = m + gain @ (y - m), s**2 * (1 - np.diag(gain @ design))
    center = np.full(len(y), m)
    if nu is None:
        return stats.multivariate_normal.logpdf(y, center, covariance), mu, variance, None
    evidence = stats.multivariate_t.logpdf(y, center, covariance, df=nu) if len(y) else 0.0
    rate = s0**2 * (nu + (y - m) @ np.linalg.solve(covariance, y - m)) / 2
    square = rate / ((nu + len(y)) / 2 - 1)
    sigma = np.sqrt(rate) * stats.gengamma.mean((nu + len(y)) / 2, -2)
    return evidence, mu, variance * square / s0**2, np.full((len(samples), 2), (sigma, square))


def enumerate_posterior(y, changes, family="normal", sigma=None, trials=1, **priors):
    y, (m, s) = np.asarray(y, float), priors["mean_prior"]
    prior = enumerate_prior(len(y), changes, priors["min_size"], priors.get("expected_changes", 1))
    log_weights, conditional_moments = [], []
    for locations, probability in prior.items():
        samples = [sample[~np.isnan(sample)] for sample in np.split(y, locations)]
        if family != "normal":
            counts = np.split(np.broadcast_to(trials, len(y)), locations)
            counts = [n[~np.isnan(v)] for n, v in zip(counts, np.split(y, locations), strict=True)]
            pairs = zip(samples, counts, strict=True)
            evidence, mu, variance = np.transpose(
                [_integrate_discrete(*pair, family, m, s) for pair in pairs]
            )
            sigmas = None
        elif sigma is None:
            nu, s0_squared = priors["variance_prior"]
            parts = zip(
                *[_integrate_normal([sample], m, s, s0_squared**0.5, nu) for sample in samples],
                strict=True,
            )
            evidence, mu, variance, sigmas = (np.reshape(p, (len(samples), -1)) for p in parts)
        else:
            nu, s0_squared = priors["variance_prior"] if sigma == "shared" else (None, sigma**2)
            evidence, mu, variance, sigmas = _integrate_normal(samples, m, s, s0_squared**0.5, nu)
        log_weights.append(np.log(probability) + np.sum(evidence))
        moments = {"mu": np.column_stack([np.ravel(mu), np.ravel(mu) ** 2 + np.ravel(variance)])}
        conditional_moments.append(moments if sigmas is None else moments | {"sigma": sigmas})
    log_evidence = np.logaddexp.reduce(log_weights)
    probability = dict(zip(prior, np.exp(log_weights - log_evidence), strict=True))
    return SimpleNamespace(
        log_evidence=log_evidence,
        probability=probability,
        conditional_moments=dict(zip(prior, conditional_moments, strict=True)),
    )


def compute_log_density(model, draw, trials=1):
    """Return the joint log density at one draw of the untransformed PyMC variables."""
    y, priors = model.y.to_numpy(), model.priors
    (m, s), sigma = priors["mean_prior"], priors.get("sigma")
    if model.changes is None:
        locations = tuple(np.flatnonzero(draw["is_change"]))
        segment = np.array([0, *locations])[np.searchsorted(locations, np.arange(len(y)), "right")]
    else:
        locations = tuple(draw["location"])
        segment = np.searchsorted(locations, np.arange(len(y)), "right")
    prior = enumerate_prior(
        len(y), model.changes, priors["min_size"], priors.get("expected_changes", 1)
    )
    total, mu = np.log(prior[locations]), draw.get("mu", draw.get("mu_candidate"))
    if model.family != "normal":
        likelihood = (
            stats.poisson(mu[segment])
            if model.family == "poisson"
            else stats.binom(trials, mu[segment])
        )
        total += create_level_prior(model.family, m, s).logpdf(mu).sum()
        return total + np.nansum(likelihood.logpmf(y))
    if "variance_prior" in priors:
        nu, s0_squared = priors["variance_prior"]
        sigma = draw.get("sigma", draw.get("sigma_candidate"))
        total += np.sum(stats.invgamma.logpdf(sigma**2, nu / 2, scale=nu * s0_squared / 2))
        total += np.sum(np.log(2 * sigma))
        s = s * sigma / s0_squared**0.5
    sigma = np.broadcast_to(sigma, mu.shape)[segment]
    pointwise = (
        stats.norm.logpdf(y, mu[segment], sigma) - priors.get("rounding", 0) ** 2 / sigma**2 / 2
    )
    return total + stats.norm.logpdf(mu, m, s).sum() + np.nansum(pointwise)
