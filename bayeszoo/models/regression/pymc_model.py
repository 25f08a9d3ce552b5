"""The elastic net as a PyMC model, with the Gibbs kernel registered as its step."""

from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.conjugate.normal import declare_noise_sd
from bayeszoo.inference.pymc_steps.kernel_step import register_kernel
from bayeszoo.inference.pymc_steps.variables import declare_flat
from bayeszoo.inference.regression.gibbs import GibbsKernel
from bayeszoo.inference.regression.prior import draw_coefficients

_PYMC_DRAW_NANOSECONDS = 6000  # PyMC's overhead per draw, up to which more sweeps are nearly free


def _compute_logp(value: Any, rate: Any, scale: Any) -> Any:
    """Include the normalizing constant, since it depends on sigma."""
    beta = value * scale
    log_normalizer = pt.log(np.pi / rate) / 2 + pt.log(pt.erfcx(pt.sqrt(rate) / 2))
    return pt.log(scale) - rate * (abs(beta) + beta**2) - log_normalizer


def _draw_prior(rate: Floats, scale: Floats, rng: np.random.Generator, size: Any) -> Floats:
    return draw_coefficients(rate, scale.shape if size is None else tuple(size), rng) / scale


def build_model(kernel: GibbsKernel, x: xr.DataArray) -> pm.Model:
    design, prior, mode = kernel.design, kernel.prior, kernel.mode / kernel.design.scale
    sigma, penalty = np.float64(prior.variance**0.5), np.float64(prior.penalty)
    with pm.Model(coords={dim: x[dim].to_numpy() for dim in x.dims}) as model:
        columns = pm.Data("x", x.to_numpy(), dims=x.dims)
        if prior.nu:
            sigma = declare_noise_sd("sigma", np.float64(prior.nu), sigma)
        if prior.log_rate_sd:
            log_median = np.log(prior.rate / design.row_count) + 2 * pt.log(sigma)
            penalty = pm.LogNormal("penalty", log_median, np.float64(prior.log_rate_sd))
        beta = pm.CustomDist(
            "beta",
            design.row_count * penalty / sigma**2,
            design.scale,
            logp=_compute_logp,
            random=_draw_prior,
            support_point=lambda beta, *_: pt.zeros_like(beta) + mode,
            dims="feature",
        )
        mean = columns @ beta
        if design.intercept:
            mean += declare_flat("intercept", design.compute_intercepts(mode))
        pm.Normal("y", mean, sigma, observed=design.y.copy(), dims="observation")
    register_kernel(model, partial(GibbsKernel, design, prior, kernel.mode, _PYMC_DRAW_NANOSECONDS))
    return model
