"""The mixture as a PyMC model, with the compiled sweep as its step."""

from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.multivariate import multigammaln
from pymc.distributions.transforms import CholeskyCovTransform

from bayeszoo.core.arrays import Array, Floats
from bayeszoo.core.errors import InputError
from bayeszoo.inference.mcmc.chains import run_chains
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.inference.mixture.gibbs import Chain
from bayeszoo.inference.pymc_steps.allocations import Allocations
from bayeszoo.inference.pymc_steps.kernel_step import register_kernel
from bayeszoo.models.mixture.problem import Problem


def _apply_initvals(
    problem: Problem, chain: Chain, values: dict[str, Array], names: set[str]
) -> None:
    """Set the allocations, from which a sweep starts, or draw them given the parameters."""
    if "z" in names:
        chain.state.set_allocations(values["z"][problem.has_values])
        return
    values = {"weights": np.ones(1)} | values  # a single component has no free weights
    draws = {name: value[None] for name, value in values.items()}
    ((_, (membership,)),) = problem.iter_scores(draws, problem.values, with_membership=True)
    z = (chain.rng.random(len(problem.values)) > membership.cumsum(axis=0)[:-1]).sum(axis=0)
    if problem.priors.is_flat and len(np.unique(z)) < problem.priors.components:
        raise InputError(
            f"initvals for {sorted(names)} leave a component without points, which "
            "mean_prior='flat' forbids. Move mu closer to the data, or pass z."
        )
    chain.state.set_allocations(z)


def _declare_covariance(problem: Problem, start: Floats) -> Any:
    """Declare InverseWishart(nu, nu diag(s0^2)), which PyMC does not provide."""
    nu, d, shape = (
        problem.priors.nu,
        len(problem.priors.unit),
        problem.schema.get_shape("covariance"),
    )
    scale = problem.priors.unit * np.sqrt(nu)

    def build_distribution(_: Any, size: Any) -> Any:
        diagonal = pt.sqrt(pm.ChiSquared.dist(nu - np.arange(d), shape=shape[:-1]))
        bartlett = pt.tril(pm.Normal.dist(shape=shape), -1) + diagonal[..., None] * np.eye(d)
        root = pt.linalg.solve_triangular(bartlett, np.diag(scale), lower=True)
        return root.mT @ root

    def compute_logp(value: Any, _: Any) -> Any:
        root = pt.linalg.cholesky(value)
        log_root = pt.log(pt.diagonal(root, axis1=-2, axis2=-1)).sum(axis=-1)
        whitened = pt.linalg.solve_triangular(root, np.diag(scale), lower=True)
        constant = nu * np.log(scale / np.sqrt(2)).sum() - multigammaln(np.float64(nu / 2), d)
        return constant - (nu + d + 1) * log_root - (whitened**2).sum(axis=(-2, -1)) / 2

    return pm.CustomDist(
        "covariance",
        np.diag(scale**2),
        dist=build_distribution,
        logp=compute_logp,
        support_point=lambda covariance, *_: pt.zeros_like(covariance) + start,
        signature="(d,d)->(d,d)",
        default_transform=CholeskyCovTransform(d),
        dims=problem.schema.dims["covariance"],
    )


def _draw_from_main_mode(problem: Problem) -> dict[str, Array]:
    """Return the start for NUTS. From the prior mean, every chain can reach one minor mode."""
    run = Run.from_arguments(draws=1, tune=0, chains=1, random_seed=0)
    draws = problem.unstandardize_draws(run_chains(problem.create_kernel(), run), run.rng)
    return {name: values[0] for name, values in draws.items()}


def build_pymc_model(problem: Problem, marginalize: bool) -> pm.Model:
    priors, dims, shape = problem.priors, problem.schema.dims, problem.prior.shape
    if marginalize and priors.is_flat:
        raise InputError(
            "mean_prior='flat' forbids empty components, which couples the allocations, so they "
            "cannot be summed out. Pass mean_prior=(mean, sd), or marginalize=False."
        )
    start = {"mu": priors.mean, "covariance": np.diag(priors.unit**2)}
    if marginalize:
        start = _draw_from_main_mode(problem)
    coords = {dim: np.asarray(labels) for dim, labels in problem.coords.items()}
    with pm.Model(coords=coords) as model:
        if priors.components == 1:
            weights = pm.Deterministic("weights", pt.ones(1), dims="component")
        else:
            weights = pm.Dirichlet("weights", problem.prior.concentration, dims="component")
        root, prior_root = pt.constant(np.diag(priors.unit)), pt.constant(np.diag(priors.sd))
        if priors.nu:
            root = pt.linalg.cholesky(_declare_covariance(problem, start["covariance"]))
            prior_root = priors.sd[0] / priors.unit[0] * root
        if priors.is_flat:
            mu = pm.Flat("mu", dims=dims["mu"])
        else:
            mu = pm.CustomDist(
                "mu",
                prior_root,
                dist=lambda root, size: pm.MvNormal.dist(priors.mean, chol=root, shape=shape),
                support_point=lambda *_: pt.zeros(shape) + start["mu"],
                signature="(d,d)->(d)",
                dims=dims["mu"],
            )
        x_dims = problem.row_dim, "feature"
        if marginalize:
            components = pm.MvNormal.dist(mu, chol=root)
            pm.Mixture("x", weights, components, observed=problem.values, dims=x_dims)
            return model

        z = Allocations("z", weights, dims="observation")
        observed_z = z if problem.has_values.all() else z[np.flatnonzero(problem.has_values)]
        point_root = root[observed_z] if root.ndim == 3 else root
        pm.MvNormal("x", mu[observed_z], chol=point_root, observed=problem.values, dims=x_dims)
        if priors.is_flat:
            occupied = pt.eq(observed_z[:, None], np.arange(priors.components)).any(axis=0).all()
            pm.Potential("occupied", pt.switch(occupied, 0.0, -np.inf))
    convert, apply_initvals = problem.unstandardize_draws, partial(_apply_initvals, problem)
    register_kernel(model, problem.create_kernel, convert=convert, apply_initvals=apply_initvals)
    return model
