"""Simulation from specified parameters, from proper priors and from the posterior."""

from typing import Any

import numpy as np

from bayeszoo.core.arrays import Floats, Ints, Seed
from bayeszoo.core.errors import InputError
from bayeszoo.core.limits import check_memory_limit, check_pointwise_memory
from bayeszoo.core.random import create_rng
from bayeszoo.core.validation import create_argument_error, validate_integer, validate_location
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.models.arguments import validate_numbers
from bayeszoo.models.base import Simulation
from bayeszoo.models.mixture.priors import Priors, is_shared, resolve_priors
from bayeszoo.models.mixture.problem import Problem


def _draw_points(mu: Floats, covariance: Floats, z: Ints, rng: np.random.Generator) -> Floats:
    """Draw point i from component `z[i]`. `covariance` broadcasts over the components."""
    x, roots = rng.standard_normal((len(z), mu.shape[1])), np.linalg.cholesky(covariance)
    for k, root in enumerate(np.broadcast_to(roots, (*mu.shape, mu.shape[1]))):
        x[z == k] = mu[k] + x[z == k] @ root.T
    return x


def _is_covariance(matrices: Floats) -> bool:
    """The Cholesky factorization reads one triangle, so symmetry is tested separately."""
    try:
        sds = np.linalg.norm(np.linalg.cholesky(matrices), axis=-1, keepdims=True)
    except np.linalg.LinAlgError:
        return False
    is_symmetric = (np.abs(matrices - matrices.mT) <= 1e-6 * sds * sds.mT).all()
    return bool(is_symmetric and np.isfinite(matrices).all())


def _validate_covariance(value: Any, max_count: int, d: int) -> Floats:
    covariance, shapes = (
        validate_numbers("covariance", value),
        [(d, d), (1, d, d), (max_count, d, d)],
    )
    if covariance.shape not in shapes or not _is_covariance(covariance):
        alternative = ", or one per component" if max_count > 1 else ""
        requirement = f"a symmetric, positive definite {d} x {d} matrix{alternative}"
        raise create_argument_error("covariance", requirement, covariance.tolist())
    return covariance


def _draw_covariance(priors: Priors, rng: np.random.Generator) -> Floats:
    from scipy import stats  # slow to import

    count, scale = priors.standardized.normal.covariance_count, np.diag(priors.nu * priors.unit**2)
    with np.errstate(all="ignore"):
        draws = np.reshape(
            stats.invwishart.rvs(priors.nu, scale, count, rng), (count, *scale.shape)
        )
        if not _is_covariance(draws):
            raise InputError(
                f"A covariance drawn with nu={priors.nu:g} is singular or infinite in float64. "
                "Raise variance_prior's nu."
            )
    return draws[0] if priors.is_shared else draws


def simulate_points(
    size: int,
    components: int | None,
    random_seed: Seed,
    *,
    features: int | None = None,
    weights: Any = None,
    mu: Any = None,
    covariance: Any = None,
    sigma: Any = None,
    concentration: float = 1,
    mean_prior: Any = None,
    variance_prior: Any = None,
) -> Simulation:
    rng, size = create_rng(random_seed), validate_integer("size", size, 1)
    is_known = not is_shared(sigma) and sigma is not None
    components = None if components is None else validate_integer("components", components, 1)
    features = None if features is None else validate_integer("features", features, 1)
    weights = None if weights is None else validate_numbers("weights", weights)
    if mu is not None:
        mu = validate_numbers("mu", mu, validate_location)
        if mu.ndim not in (1, 2) or not mu.size or components not in (None, len(mu)):
            raise InputError(f"mu must have one row per component, got shape {mu.shape}.")
        mu = mu.reshape(len(mu), -1)
        if features not in (None, mu.shape[1]):
            raise InputError(
                f"features is {features:,}, but mu's rows have {mu.shape[1]:,} entries."
            )
        components, features = mu.shape
    elif mean_prior is None or isinstance(mean_prior, str) or covariance is not None:
        raise InputError("simulate needs mu, or a proper mean_prior with sigma or variance_prior.")
    if (count := sum([is_known, covariance is not None, variance_prior is not None])) != 1:
        raise InputError(
            f"simulate needs one of sigma, covariance and variance_prior, got {count}."
        )
    if components is None and weights is not None:
        components = weights.size
    components, d = validate_integer("components", components, 1), features or 2
    check_memory_limit(4 * d * (size + components * d), "The simulated points", "Reduce size.")
    if covariance is not None:
        covariance = _validate_covariance(covariance, 1 if is_shared(sigma) else components, d)
        sigma = np.sqrt(np.linalg.diagonal(covariance).flat[:d])
    # Unused priors are validated too, with the first mean in place of the data.
    x = np.empty((0, d)) if mu is None else mu[:1]
    priors = resolve_priors(x, components, sigma, concentration, mean_prior, variance_prior)

    if priors.nu:
        covariance = _draw_covariance(priors, rng)
    elif is_known:
        covariance = np.diag(priors.unit**2)
    weights = rng.dirichlet(priors.standardized.concentration) if weights is None else weights
    if weights.shape != (components,) or not (weights.min() >= 0 and np.isclose(weights.sum(), 1)):
        requirement = f"{components} probabilities that sum to 1"
        raise create_argument_error("weights", requirement, weights.tolist())
    if mu is None:
        ratio, means = priors.sd / priors.unit, np.tile(priors.mean, (components, 1))
        mu = _draw_points(means, covariance * np.outer(ratio, ratio), np.arange(components), rng)
    z = rng.choice(components, size, p=weights / weights.sum())
    noise = {} if is_known else {"covariance": covariance}
    x = _draw_points(mu, covariance, z, rng)
    return Simulation(x, {"weights": weights, "mu": mu, **noise, "z": z})


def replicate_points(problem: Problem, draws: Draws, rng: np.random.Generator) -> Floats:
    """Draw a new data set, with new allocations, from each draw of the parameters."""
    weights, mu, covariance = problem.standardize_draws(draws)
    check_pointwise_memory(4 * len(mu) * problem.values.size)
    normals = rng.standard_normal((len(mu), *problem.values.shape))
    uniforms, lower_bounds = rng.random((*normals.shape[:2], 1)), weights.cumsum(axis=1) - weights
    x, roots = np.empty_like(normals), np.linalg.cholesky(covariance)
    for k in range(problem.priors.components):
        noise = normals @ roots[:, k % roots.shape[1]].mT if problem.priors.nu else normals
        np.copyto(x, mu[:, None, k] + noise, where=uniforms >= lower_bounds[:, k, None, None])
    return problem.priors.mean + problem.priors.unit * x
