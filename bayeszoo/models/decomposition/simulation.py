"""Simulation from probabilistic PCA, with given parameters or draws from their priors."""

from typing import Any

import numpy as np

from bayeszoo.core.arrays import Seed
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.core.random import create_rng
from bayeszoo.core.validation import (
    create_argument_error,
    validate_integer,
    validate_positive,
    validate_variance_prior,
)
from bayeszoo.inference.conjugate.inverse_chi_square import InverseChiSquare
from bayeszoo.inference.decomposition.likelihood import draw_points, draw_prior_loadings
from bayeszoo.models.base import Simulation
from bayeszoo.models.measurements import validate_measurements

_MIN_LOADING_NU = 0.5  # below this, the chi-square draws that divide the loadings approach zero
_MEMORY_HINT = "Reduce size or features."


def simulate_points(
    size: int,
    features: int | None = None,
    components: int | None = None,
    *,
    loadings: Any = None,
    noise_variance: float | None = None,
    variance_prior: tuple[float, float] | None = None,
    loading_prior: tuple[float, float] | None = None,
    random_seed: Seed = None,
) -> Simulation:
    """Simulate points with mean zero, from given parameters or from draws of their priors.

    Parameters
    ----------
    size : int
        The number of points.
    features, components : int, optional
        The shape of the loadings. They are required if `loadings` is omitted.
    loadings : array_like, optional
        By (feature, component). The default is a draw from `loading_prior`.
    noise_variance : float, optional
        The default is a draw from `variance_prior`.
    variance_prior, loading_prior : (float, float), optional
        As in `PPCA`.
    random_seed : int, SeedSequence or Generator, optional
        The seed of the simulation.

    Returns
    -------
    Simulation
        The array of points, and the true `mu`, `loadings` and `noise_variance`.
    """
    n, rng = validate_integer("size", size, 1), create_rng(random_seed)
    shape = {"features": features, "components": components}
    if variance_prior is not None:
        validate_variance_prior("variance_prior", variance_prior)
    if loading_prior is not None:
        validate_variance_prior("loading_prior", loading_prior, "s^2")
    if loadings is None:
        nu, scale = validate_variance_prior("Without loadings, loading_prior", loading_prior, "s^2")
        if nu < _MIN_LOADING_NU:
            raise create_argument_error(
                "loading_prior's nu", f"at least {_MIN_LOADING_NU} to simulate", nu
            )
        q, k = (validate_integer(name, count, 1) for name, count in shape.items())
        check_memory_limit((n + k) * (q + k), "The simulated points", _MEMORY_HINT)
        loadings = draw_prior_loadings(nu, scale, (q, k), rng)
    if noise_variance is None:
        prior = validate_variance_prior("Without noise_variance, variance_prior", variance_prior)
        noise_variance = InverseChiSquare(*prior).draw_variances(1, rng).item()
    w = validate_measurements(loadings, "loadings").to_numpy()
    for (name, count), actual in zip(shape.items(), w.shape, strict=True):
        if count is not None and validate_integer(name, count, 1) != actual:
            raise create_argument_error(name, f"{actual:,} to match loadings", count)
    noise = validate_positive("noise_variance", noise_variance)
    check_memory_limit(2 * n * len(w), "The simulated points", _MEMORY_HINT)
    truth = {"mu": np.zeros(len(w)), "loadings": w, "noise_variance": noise}
    return Simulation(draw_points(n, 0, w, noise, rng), truth)
