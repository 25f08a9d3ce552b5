"""The PyMC declaration of the variance model."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayeszoo.inference.conjugate.inverse_chi_square import InverseChiSquare


def _declare_variance(prior: InverseChiSquare | None, start: float) -> pt.TensorVariable:
    """Chains start near `start`, which makes sampling independent of the data's units."""
    if prior is None:
        density = {"logp": lambda value: -pt.log(value)}
    else:
        shape, scale = np.array([prior.nu, prior.nu * prior.scale]) / 2
        density = {"dist": lambda size: pm.InverseGamma.dist(shape, scale)}
    return pm.CustomDist(
        "variance",
        **density,
        support_point=lambda rv, size: pt.full_like(rv, start),
        default_transform=pm.distributions.transforms.log,
    )


def build_pymc_model(
    prior: InverseChiSquare | None, start: float, d: xr.DataArray, mean: float
) -> pm.Model:
    with pm.Model(coords={"observation": d["observation"].to_numpy()}) as model:
        sd = pt.sqrt(_declare_variance(prior, start))
        pm.Normal("d", mean, sd, observed=d.to_numpy(), dims="observation")
    return model


def build_summary_model(
    prior: InverseChiSquare | None, start: float, n: int, mean_square: float
) -> pm.Model:
    with pm.Model() as model:
        variance = _declare_variance(prior, start)
        pm.Potential("summary", -n / 2 * (pt.log(2 * np.pi * variance) + mean_square / variance))
    return model
