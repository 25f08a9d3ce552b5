"""The PyMC declaration of the matchmaking model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr

from bayeszoo.inference.matching.ranked_lists import ExactListKernel
from bayeszoo.inference.pymc_steps.kernel_step import register_kernel
from bayeszoo.inference.pymc_steps.ranked_lists import declare_ranked_lists
from bayeszoo.models.matching.group import Group, GroupPair


def _declare_follow_probabilities(group: Group) -> Any:
    (n, m), p = group.posterior.follows.shape, group.posterior.likelihood.probabilities
    favorites = declare_ranked_lists(group.variable, group.posterior, group.dims)
    return pt.full((n, m), p[-1])[np.arange(n)[:, None], favorites.clip(0, m - 1)].set(p[:-1])


def build_model(
    groups: GroupPair, kernel: ExactListKernel, coords: Mapping[str, Any], follows: xr.DataArray
) -> pm.Model:
    with pm.Model(coords={dim: np.asarray(labels) for dim, labels in coords.items()}) as model:
        x, y = map(_declare_follow_probabilities, groups)
        pm.Bernoulli("follows", pt.stack([x, y.T]), observed=follows.to_numpy(), dims=follows.dims)
    register_kernel(model, lambda: kernel)
    return model
