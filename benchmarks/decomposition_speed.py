"""Dimension reduction compared with scikit-learn and nutpie."""

from functools import partial

import harness
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPRegressor

import bayeszoo as bz


def simulate_points(size, features, rank=20):
    rng = np.random.default_rng(1)
    loadings = rng.normal(size=(rank, features)) * 0.8 ** np.arange(rank)[:, None]
    return rng.normal(size=(size, rank)) @ loadings + rng.normal(size=(size, features))


def benchmark_pca(problem, x, count):
    """The error is the relative shortfall in explained variance."""
    explained = (np.linalg.svd(x - x.mean(axis=0), compute_uv=False)[:count] ** 2).sum()
    solvers = ["auto", "arpack"] + ["covariance_eigh"] * (x.shape[1] < 3000)
    peers = {
        f"scikit-learn {name}": harness.create_timed_solver(
            lambda name=name: PCA(count, svd_solver=name).fit_transform(x)
        )
        for name in solvers
    }
    methods = {"pca": harness.create_timed_solver(lambda: bz.pca(x, count).scores)}
    harness.compare_solvers(
        problem, methods, peers, lambda scores: abs(1 - (scores**2).sum() / explained), 1e-6
    )


def benchmark_autoencoder(problem, x):
    """The error is the relative excess over PCA's reconstruction error."""

    def fit_mlp(activation):
        regressor = MLPRegressor(hidden_layer_sizes=[4], activation=activation, random_state=1)
        return ((regressor.fit(x, x).predict(x) - x) ** 2).sum()

    peers = {
        f"scikit-learn, {name}": harness.create_timed_solver(partial(fit_mlp, name))
        for name in ("tanh", "relu")
    }
    methods = {
        "autoencoder": harness.create_timed_solver(
            lambda: bz.autoencoder(x, 4).reconstruction_error
        )
    }
    pca_error = bz.pca(x, 4).reconstruction_error
    harness.compare_solvers(problem, methods, peers, lambda error: error / pca_error - 1, 0.01)


def benchmark_posterior(problem, x, count):
    """The peer works in the basis of the principal axes, with a triangle for the rotation."""

    def create_model():
        return bz.PPCA(x, count)

    (size, features), (noise_nu, noise), (nu, squared_scale) = (
        x.shape,
        *create_model().priors.values(),
    )
    axes = bz.pca(x, features)
    squares, lower_indices = (axes.scores**2).sum(axis=0), np.tril_indices(features, -1, count)

    def build_peer_model():
        with pm.Model() as pymc_model:
            variance = pm.InverseGamma(
                "noise_variance", noise_nu / 2, noise_nu * noise / 2, initval=noise
            )
            diagonal = pm.HalfFlat("diagonal", shape=count, initval=(squares[:count] / size) ** 0.5)
            start = np.full(
                len(lower_indices[0]), 1e-3
            )  # nutpie fails to initialize at a zero gradient
            w = pt.zeros((features, count))[lower_indices].set(
                pm.Flat("rest", shape=len(start), initval=start)
            )
            w = pm.Deterministic("w", w[np.diag_indices(count)].set(diagonal))
            gram, eye = w.T @ w, np.eye(count)
            root, prior = (
                pt.linalg.cholesky(gram + c * eye) for c in (variance, nu * squared_scale)
            )
            whitened_squares = pt.linalg.solve_triangular(root, w.T, lower=True) ** 2
            log_volume = pt.log(pt.diag(root)).sum() + (features - count) / 2 * pt.log(variance)
            logp = (whitened_squares.sum(axis=0) @ squares - squares.sum()) / variance / 2 - (
                size - 1
            ) * log_volume
            logp -= (nu + count - 1 + features) * pt.log(pt.diag(prior)).sum()
            pm.Potential("x", logp + np.arange(count)[::-1] @ pt.log(diagonal))
        return pymc_model

    def to_feature_basis(draws):
        return {"loadings": axes.backward @ draws["w"]} | draws if "w" in draws else draws

    methods = {
        "fit()": harness.create_fit_sampler(create_model, "auto", 2000, 500),
        "pymc": harness.create_fit_sampler(create_model, "pymc", 2000, 500),
    }
    peers = {"nutpie": harness.create_nutpie_sampler(build_peer_model, 2000, 500, jitter_rvs=set())}
    harness.compare_samplers(
        problem,
        methods,
        peers,
        harness.compute_reference_moments(create_model(), draws=6000),
        to_feature_basis,
    )


def main():
    path = harness.DATA / "dimension_reduction/zip.train.gz"
    name, x = (
        ("USPS", np.loadtxt(path)[:, 1:].copy())
        if path.exists()
        else ("7,291 x 256", simulate_points(7291, 256))
    )
    benchmark_pca(f"PCA of {name}", x, 4)
    for size, features, rank in (
        (150, 4, 2),
        (200, 20_000, 20),
        (100_000, 100, 20),
        (3000, 1500, 20),
        (1000, 1000, 0),
    ):
        benchmark_pca(
            f"PCA of {size:,} x {features:,}{', all noise' * (not rank)}",
            simulate_points(size, features, rank),
            min(features // 2, 10),
        )
    benchmark_autoencoder(f"An autoencoder of {name}", x)
    benchmark_posterior(f"The PPCA posterior of {name}", x, 4)
