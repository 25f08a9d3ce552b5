"""Benchmarks of the elastic net against glmnet, scikit-learn and nutpie."""

import harness
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from sklearn.linear_model import enet_path

import bayeszoo as bz

ACCURACY = 1e-4  # of the optimality conditions, in sds of y


def simulate_data(row_count, feature_count, correlation=0.0):
    rng = np.random.default_rng(1)
    x = (1 - correlation) ** 0.5 * rng.normal(size=(row_count, feature_count))
    x += correlation**0.5 * rng.normal(size=(row_count, 1))
    return x + 1, x[:, :20] @ rng.normal(size=min(feature_count, 20)) + rng.normal(size=row_count)


def standardize_data(x, y):
    z = np.subtract(x, x.mean(axis=0), order="F")
    z /= (sd := np.sqrt(np.einsum("ij,ij->j", z, z) / len(z)))
    return z, y - y.mean(), sd


def benchmark_path(title, x, y):
    """Time 100 penalties, from unscaled columns to coefficients in the data's units."""
    z, centered, sd = standardize_data(x, y)
    max_penalty, is_wide = np.abs(centered @ z).max() / len(y), x.shape[1] > len(x)
    penalties = np.geomspace(max_penalty, max_penalty * (1e-2 if is_wide else 1e-4), 100)

    def compute_violation(coefficients):
        beta, penalty = coefficients * sd, penalties[:, None]
        gradient = (centered - beta @ z.T) @ z / len(y) - 2 * penalty * beta
        violations = np.where(
            beta, np.abs(gradient - penalty * np.sign(beta)), np.abs(gradient) - penalty
        )
        return violations.max() / y.std()

    def run_scikit_learn(tolerance):
        z, y0, sd = standardize_data(x, y)
        return enet_path(z, y0, l1_ratio=1 / 3, alphas=3 * penalties, tol=tolerance)[1].T / sd

    def run_strong_rule(tolerance):
        z, y0, sd = standardize_data(x, y)
        result, gradient = np.zeros((101, len(sd))), np.abs(y0 @ z) / len(y)
        for index, penalty in enumerate(penalties):
            threshold = 2 * penalty - penalties[max(index - 1, 0)] - 1e-12
            is_active = (result[index] != 0) | (gradient >= threshold)
            while True:
                columns = np.asfortranarray(z[:, is_active])
                result[index + 1, is_active] = beta = enet_path(
                    columns,
                    y0,
                    l1_ratio=1 / 3,
                    alphas=np.array([3 * penalty]),
                    coef_init=result[index, is_active],
                    precompute=False,
                    tol=tolerance,
                    check_input=False,
                )[1][:, 0]
                gradient = np.abs((y0 - columns @ beta) @ z) / len(y)
                if not (gradient[~is_active] > penalty).any():
                    break
                is_active |= gradient > penalty
        return result[1:] / sd

    def run_glmnet(tolerance):
        c = 1 + 2 * y.std()
        call = (
            f"glmnet(x, y, alpha={1 / c}, lambda=c({', '.join(map(str, c * penalties))}), "
            f"thresh={tolerance}, type.gaussian='{'naive' if is_wide else 'covariance'}')"
        )
        code = f"untimed({{x <- data[, -1]; y <- data[, 1]; {call}}})\nfor (i in 1:3) fit <- {call}"
        result, seconds = harness.run_r(
            "glmnet", f"{code}\nuntimed(answer <- t(as.matrix(fit$beta)))", np.c_[y, x]
        )
        return result, seconds / 3

    def run_bayeszoo(tolerance):
        return bz.ElasticNet(x, y).path(penalties, tolerance=tolerance).to_numpy()

    tolerances = 10.0 ** -np.arange(3, 10)
    peers = {
        "glmnet": harness.bind_tolerances(run_glmnet, 1e-4 * tolerances),
        "scikit-learn": harness.bind_tolerances(
            harness.create_timed_solver(run_scikit_learn), tolerances
        ),
    }
    if is_wide:
        peers["scikit-learn, strong rule"] = harness.bind_tolerances(
            harness.create_timed_solver(run_strong_rule), tolerances
        )
    methods = {
        "path()": harness.create_timed_solver(lambda: run_bayeszoo(ACCURACY)),
        "at its default 1e-9": harness.create_timed_solver(lambda: run_bayeszoo(1e-9)),
    }
    harness.compare_solvers(title, methods, peers, compute_violation, ACCURACY)


def benchmark_cross_validation(title, x, y):
    """Time ten separately standardized folds. The error is relative, in the held-out MSE."""
    z, centered, _ = standardize_data(x, y)
    max_penalty = np.abs(centered @ z).max() / len(y)
    penalties = np.geomspace(
        max_penalty, max_penalty * (1e-2 if x.shape[1] > len(x) else 1e-4), 100
    )

    def run_scikit_learn(tolerance):
        fold, squares = np.random.default_rng(0).permutation(len(y)) % 10, 0
        for is_held_out in fold == np.arange(10)[:, None]:
            z, y0, sd = standardize_data(training := x[~is_held_out], y[~is_held_out])
            beta = enet_path(z, y0, l1_ratio=1 / 3, alphas=3 * penalties, tol=tolerance)[1]
            residuals = (x[is_held_out] - training.mean(axis=0)) / sd @ beta + (
                y[~is_held_out].mean() - y[is_held_out, None]
            )
            squares += (residuals**2).sum(axis=0)
        return squares / len(y)

    def run_bayeszoo():
        return bz.ElasticNet(x, y).cross_validate(penalties)["error"].to_numpy()

    expected = run_scikit_learn(1e-7)
    harness.compare_solvers(
        title,
        {"cross_validate()": harness.create_timed_solver(run_bayeszoo)},
        {
            "scikit-learn": harness.bind_tolerances(
                harness.create_timed_solver(run_scikit_learn), 10.0 ** -np.arange(2, 7)
            )
        },
        lambda result: np.abs(result / expected - 1).max(),
        0.01,
    )


def benchmark_posterior(title, x, y, draws):
    """The peer integrates out the intercept and, for tall data, uses X'X."""
    (z, centered, sd), penalty = standardize_data(x, y), bz.ElasticNet(x, y).penalty

    def build_model():
        return bz.ElasticNet(x, y, penalty)

    def build_peer_model():
        nu, scale = build_model().priors["variance_prior"]
        with pm.Model() as pymc_model:
            variance = pm.InverseGamma("variance", nu / 2, nu * scale / 2, initval=scale)
            b, rate = pm.Flat("b", shape=len(sd)), len(y) * penalty / variance
            pm.Deterministic("beta", b / sd), pm.Deterministic("sigma", pt.sqrt(variance))
            error = ((centered - z @ b) ** 2).sum()
            if len(y) > len(sd):
                error = centered @ centered + b @ ((z.T @ z) @ b - 2 * centered @ z)
            log_constant = pt.log(rate) / 2 - pt.log(pt.erfcx(pt.sqrt(rate) / 2))
            prior = len(sd) * log_constant - rate * (abs(b) + b**2).sum()
            pm.Potential("y", prior - (error / variance + (len(y) - 1) * pt.log(variance)) / 2)
        return pymc_model

    methods = {
        "fit()": harness.create_fit_sampler(build_model, "auto", draws, 500),
        "pymc": harness.create_fit_sampler(build_model, "pymc", draws, 500),
    }
    peers = {"nutpie": harness.create_nutpie_sampler(build_peer_model, draws // 2, 500)}
    harness.compare_samplers(
        title, methods, peers, harness.compute_reference_moments(build_model(), draws=3 * draws)
    )


def main():
    for row_count, feature_count, correlation in (
        (200, 5000, 0),
        (5000, 500, 0),
        (200, 1000, 0.5),
        (100, 8, 0.5),
    ):
        suffix = ", correlated" if correlation else ""
        title = f"The elastic-net path of {row_count:,} x {feature_count:,}{suffix}"
        benchmark_path(title, *simulate_data(row_count, feature_count, correlation))
    for row_count, feature_count in ((5000, 500), (100, 1000)):
        benchmark_cross_validation(
            f"Cross-validating {row_count:,} x {feature_count:,}",
            *simulate_data(row_count, feature_count),
        )
    benchmark_posterior("The posterior of 100 x 8, correlated", *simulate_data(100, 8, 0.5), 8000)
    benchmark_posterior("The posterior of 60 x 500, correlated", *simulate_data(60, 500, 0.5), 2000)
