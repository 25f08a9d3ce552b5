import numpy as np
import pytest
from scipy import optimize
from support.decomposition_cases import simulate_points
from support.oracles import ppca

import bayeszoo as bz


@pytest.mark.parametrize("shape", [(40, 5), (5, 100)])
def test_mle_is_a_local_maximum_with_consistent_attributes(shape):
    x = simulate_points(*shape)
    optimum, mean = bz.PPCA(x, 2).mle(), x.mean(axis=0)
    w, noise = optimum.loadings, optimum.noise_variance
    assert optimum.loglik == pytest.approx(ppca.compute_log_likelihood(x, mean, w, noise))
    residual = (np.linalg.svd(x - mean)[1][2:] ** 2).sum() / len(x)
    assert noise == pytest.approx(residual / (shape[1] - 2))
    rng = np.random.default_rng(1)
    for _ in range(20):
        perturbed = w + rng.normal(0, 0.01, w.shape), noise * rng.lognormal(0, 0.01)
        assert ppca.compute_log_likelihood(x, mean, *perturbed) < optimum.loglik
    expected = (x - mean) @ np.linalg.solve(w @ w.T + noise * np.eye(shape[1]), w)
    np.testing.assert_allclose(optimum.scores, expected, atol=1e-9)
    assert optimum.reconstruction_error == pytest.approx(((x - optimum.reconstruct()) ** 2).sum())


def test_mle_matches_numerical_optimization():
    x = simulate_points(30, 3)
    result = optimize.minimize(
        lambda t: -ppca.compute_log_likelihood(x, t[:3], t[3:6, None], np.exp(t[6])),
        np.linspace(0.1, 1, 7),
    )
    assert -result.fun == pytest.approx(bz.PPCA(x, 1).mle().loglik, abs=1e-6)
