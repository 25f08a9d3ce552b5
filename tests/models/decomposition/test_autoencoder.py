import numpy as np
import pytest
from support.decomposition_cases import simulate_points

import bayeszoo as bz


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu", "softplus", "identity"])
@pytest.mark.parametrize("units", [1, [1, 1, 1, 10, 1000]], ids=["alike", "mixed"])
def test_autoencoder_weights_reproduce_scores_and_error(activation, units):
    functions = {
        "tanh": np.tanh,
        "logistic": lambda t: 1 / (1 + np.exp(-t)),
        "relu": lambda t: t * (t > 0),
        "softplus": lambda t: np.log1p(np.exp(t)),
        "identity": lambda t: t,
    }
    x = (simulate_points(300, 5) + 4) * units
    result = bz.autoencoder(x, 2, activation)
    (f, c), (r, b) = result.encoder, result.decoder
    np.testing.assert_allclose(
        hidden := functions[activation](x @ f.T + c), result.scores, atol=1e-9
    )
    assert ((x - hidden @ r.T - b) ** 2).sum() == pytest.approx(result.reconstruction_error)
    assert 1 - 1e-9 < result.reconstruction_error / bz.pca(x, 2).reconstruction_error <= 1.001
