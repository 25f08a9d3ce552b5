"""Speed of the Gaussian mixture's samplers, compared with other implementations."""

import harness
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import sparse

import bayeszoo as bz

WEIGHTS, CENTERS = (0.3, 0.4, 0.3), np.array([(-3.0, 2), (0, -1), (3, 3)])
KNOWN_SIGMA_PRIORS = {"sigma": 1, "concentration": 2, "mean_prior": (0, 10)}


def sort_by_first_coordinate(draws):
    """Align the labels, which sorting can do for these centers. It is not timed."""
    order = draws["mu"][..., 0].argsort(axis=2)
    return {
        name: np.take_along_axis(values, order.reshape(order.shape + (1,) * (values.ndim - 3)), 2)
        for name, values in draws.items()
        if name in ("weights", "mu", "covariance")
    }


def create_numpy_gibbs(x, start, draws, tune):
    """With known sigma the log weights are linear in x, so a sweep is two products and an exp."""
    design = np.vstack([x.T, np.ones(len(x))])

    def run_chain(rng):
        trace, mu, weights = [], start, np.ones(3) / 3
        for _ in range(tune + draws):
            odds = np.column_stack([mu, np.log(weights) - (mu**2).sum(axis=1) / 2]) @ design
            np.exp(odds, out=odds)
            odds[1] += odds[0]
            target = rng.random(len(x)) * (odds[1] + odds[2])
            tail_sums = (target > odds[:2]) @ design.T
            sums = np.array([total - tail_sums[0], tail_sums[0] - tail_sums[1], tail_sums[1]])
            weights, precision = rng.dirichlet(2 + sums[:, 2]), 0.01 + sums[:, 2:]
            mu = sums[:, :2] / precision + rng.standard_normal((3, 2)) / np.sqrt(precision)
            trace.append(np.column_stack([weights, mu]))
        return trace[tune:]

    total = design.sum(axis=1)
    return harness.create_numpy_sampler(
        run_chain, lambda trace: {"weights": trace[..., 0], "mu": trace[..., 1:]}
    )


def create_numpy_covariance_gibbs(x, start, nu, draws, tune):
    """The log weights are linear in each point's products, so a sweep is two matrix products."""
    (component_count, feature_count), augmented = start.shape, np.c_[x, np.ones(len(x))]
    upper, eye = np.triu_indices(feature_count + 1), np.eye(feature_count)
    products, multiplicity = (
        augmented[:, upper[0]] * augmented[:, upper[1]],
        2 - (upper[0] == upper[1]),
    )

    def run_chain(rng):
        trace, z = [], ((x[:, None] - start) ** 2).sum(axis=2).argmin(axis=1)
        sums = np.zeros((component_count, feature_count + 1, feature_count + 1))
        for _ in range(tune + draws):
            indicator = sparse.csc_array(
                (np.ones(len(x)), z, np.arange(len(x) + 1)), (component_count, len(x))
            )
            sums[:, *upper] = sums[:, *upper[::-1]] = indicator @ products
            count, total = sums[:, -1, -1], sums[:, -1, :-1]
            mean = total / (0.01 + count[:, None])
            scatter = nu * eye + sums[:, :-1, :-1] - mean[:, :, None] * total[:, None]
            bartlett = np.tril(rng.standard_normal(scatter.shape), -1)
            bartlett += (
                eye
                * np.sqrt(rng.chisquare(nu + count[:, None] - np.arange(feature_count)))[:, None]
            )
            root = np.linalg.cholesky(scatter) @ np.linalg.inv(bartlett).mT
            mu = mean + np.matvec(root, rng.standard_normal(mean.shape)) / np.sqrt(
                0.01 + count[:, None]
            )
            weights, whiten = rng.dirichlet(2 + count), np.linalg.inv(root)
            form = np.concatenate([whiten, -whiten @ mu[..., None]], axis=2)
            log_weights = -((form.mT @ form)[:, *upper] * multiplicity / 2) @ products.T
            log_weights += (np.log(weights) + np.linalg.slogdet(whiten)[1])[:, None]
            odds = np.exp(log_weights - log_weights.max(axis=0)).cumsum(axis=0)
            z = (odds < rng.random(len(x)) * odds[-1]).sum(axis=0)
            trace.append(np.c_[weights, mu, (root @ root.mT).reshape(component_count, -1)])
        return trace[tune:]

    def unpack_trace(trace):
        covariance = trace[..., 1 + feature_count :].reshape(
            *trace.shape[:3], feature_count, feature_count
        )
        return {
            "weights": trace[..., 0],
            "mu": trace[..., 1 : 1 + feature_count],
            "covariance": covariance,
        }

    return harness.create_numpy_sampler(run_chain, unpack_trace)


def build_pymc_model(x, start, is_marginalized):
    with pm.Model() as model:
        weights = pm.Dirichlet("weights", np.full(3, 2.0))
        mu = pm.Normal("mu", 0, 10, shape=(3, 2), initval=start)
        if is_marginalized:
            odds = mu @ x.T + (pt.log(weights) - (mu**2).sum(axis=1) / 2)[:, None]
            pm.Potential("x", pt.log(pt.exp(odds).sum(axis=0)).sum())
        else:
            pm.Normal("x", mu[pm.Categorical("z", weights, size=len(x))], observed=x)
    return model


JAGS_SCRIPT = """
start <- matrix(c(-3, 2, 0, -1, 3, 3), 2)
nearest <- max.col(t(t(data %*% start) - colSums(start^2) / 2))
if (chain == 1) untimed(model <<- jags.model(textConnection('model {{
  w ~ ddirch(c(2, 2, 2))
  for (k in 1:3) {{ for (j in 1:2) {{ mu[j, k] ~ dnorm(0, 0.01) }} }}
  for (i in 1:n) {{ z[i] ~ dcat(w); for (j in 1:2) {{ x[i, j] ~ dnorm(mu[j, z[i]], 1) }} }}
}}'), list(x=data, n=nrow(data)), list(mu=start, z=nearest), n.adapt=0, quiet=TRUE))
update(model, {tune}, progress.bar='none')
draws <- as.matrix(coda.samples(model, c('mu', 'w'), {draws}, progress.bar='none'))
"""
BAYESM_SCRIPT = """
prior <- list(ncomp={k}, a=rep(2, {k}), Mubar=matrix(0, 1, ncol(data)), A=matrix(0.01), nu={nu},
              V={nu} * diag(ncol(data)))
fit <- rnmixGibbs(list(y=data), prior, list(R={tune} + {draws}, nprint=0))$nmix
part <- function(f) t(sapply(fit$compdraw, function(draw) unlist(lapply(draw, f))))
untimed(draws <- cbind(part(function(c) c$mu), fit$probdraw,
                       part(function(c) solve(tcrossprod(c$rooti))))[-(1:{tune}), ])
"""


def create_bayesm_sampler(x, component_count, nu, draws, tune):
    feature_count, code = (
        x.shape[1],
        BAYESM_SCRIPT.format(k=component_count, nu=nu, draws=draws, tune=tune),
    )
    shapes = {"mu": (component_count, feature_count), "weights": (component_count,)}
    return harness.create_r_sampler(
        "bayesm", code, x, shapes | {"covariance": (component_count, feature_count, feature_count)}
    )


def compare_samplers(problem, create_model, draws, tune, peers, extra_methods=()):
    methods = {"fit()": harness.create_fit_sampler(create_model, "auto", draws, tune)}
    methods |= {
        name: harness.create_fit_sampler(create_model, name, 2000, 500) for name in extra_methods
    }
    reference = harness.compute_reference_moments(
        create_model(), sort_by_first_coordinate, 3 * draws
    )
    harness.compare_samplers(problem, methods, peers, reference, sort_by_first_coordinate)
    return reference


def benchmark_known_sigma(problem, size, centers, draws, tune, jags_draws=None):
    """The Python and JAGS samplers start at the true centers, so they do no mode search."""
    x = bz.GaussianMixture.simulate(size, weights=WEIGHTS, mu=centers, sigma=1, random_seed=1).data
    peers = {
        "NumPy Gibbs": create_numpy_gibbs(x, centers, draws, tune),
        "nutpie": harness.create_nutpie_sampler(
            lambda: build_pymc_model(x, centers, True), draws // 2, tune // 2
        ),
        "bayesm": create_bayesm_sampler(x, 3, 10**6, draws // 2, tune // 2),
    }
    if jags_draws:
        code = JAGS_SCRIPT.format(draws=jags_draws, tune=jags_draws // 4)
        peers["JAGS"] = harness.create_r_sampler("rjags", code, x, {"mu": (3, 2), "weights": (3,)})

    def create_model():
        return bz.GaussianMixture(x, 3, **KNOWN_SIGMA_PRIORS)

    reference = compare_samplers(
        problem, create_model, draws, tune, peers, ["textbook"] * (size == 100)
    )
    if size == 100:
        steps = {
            "default steps": harness.create_pymc_sampler(
                lambda: build_pymc_model(x, centers, False)
            )
        }
        methods = {"pymc": harness.create_fit_sampler(create_model, "pymc")}
        harness.compare_samplers(
            "The same, in PyMC", methods, steps, reference, sort_by_first_coordinate
        )
    return x


def benchmark_unknown_covariances(problem, x, centers, draws, tune):
    component_count, nu = len(centers), x.shape[1] + 3

    def create_model():
        priors = {"concentration": 2, "mean_prior": (0, 10), "variance_prior": (nu, 1)}
        return bz.GaussianMixture(x, component_count, **priors)

    peers = {
        "NumPy Gibbs": create_numpy_covariance_gibbs(x, centers, nu, draws, tune),
        "bayesm": create_bayesm_sampler(
            x, component_count, nu, draws if component_count < 10 else 500, tune
        ),
    }
    compare_samplers(problem, create_model, draws, tune, peers)


def main():
    for size, draws, tune, jags_draws in ((100, 8000, 2000, 8000), (10_000, 2000, 500, 200)):
        x = benchmark_known_sigma(
            f"3 clusters of {size:,} points", size, CENTERS, draws, tune, jags_draws
        )
        benchmark_unknown_covariances("The same, covariances unknown", x, CENTERS, draws, tune)
    benchmark_known_sigma("3 overlapping clusters of 1,000 points", 1000, CENTERS / 2.2, 8000, 2000)
    centers = np.random.default_rng(1).normal(0, 1.5, (10, 20))
    centers[:, 0] = np.arange(10)
    x = bz.GaussianMixture.simulate(
        2000, weights=[0.1] * 10, mu=centers, sigma=1, random_seed=1
    ).data
    benchmark_unknown_covariances(
        "10 clusters of 2,000 points in 20 dimensions", x, centers, 2000, 500
    )
