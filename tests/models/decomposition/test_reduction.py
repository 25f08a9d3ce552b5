import json

import numpy as np
import pandas as pd
import pytest
from support.decomposition_cases import simulate_points

import bayeszoo as bz
from bayeszoo.cli import main


@pytest.mark.slow
def test_reductions_match_known_usps_results(named_data):
    x = bz.data.load("usps", download=False).drop(columns="digit")
    result, optimum = bz.pca(x, 4), bz.PPCA(x, 4).mle()
    assert result.reconstruction_error == pytest.approx(537801.4613, abs=1e-4)
    assert result.explained == pytest.approx(0.38977737, abs=1e-8)
    assert optimum.noise_variance == pytest.approx(0.29270783, abs=1e-8)
    assert optimum.loglik == pytest.approx(-1554177.277, abs=1e-3)
    for activation in ("tanh", "logistic", "relu", "softplus"):
        assert 1 < bz.autoencoder(x, 4, activation).reconstruction_error / 537801.4613 < 1.005


@pytest.mark.slow
def test_commands_match_known_usps_results(real_data, capsys):
    def run_command(*command):
        file = str(real_data / "dimension_reduction/zip.train.gz")
        assert main([*command, file, "--components", "4", "--labels", "1", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert run_command("pca")["reconstruction_error"] == pytest.approx(537801.4613, abs=1e-4)
    assert run_command("autoencoder")["reconstruction_error"] < 1.005 * 537801.4613
    assert run_command("fit", "ppca")["mle"]["loglik"] == pytest.approx(-1554177.277, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "reduce",
    [
        bz.pca,
        bz.autoencoder,
        lambda x, k: bz.PPCA(x, k).mle(),
        lambda x, k: bz.pca(x, k, standardize=True),
    ],
)
def test_reduction_preserves_labels_and_matches_columns_by_name(reduce):
    x = pd.DataFrame(simulate_points(12, 4), list("abcdefghijkl"), list("wxyz"))
    x.loc["c"] = np.nan
    result = reduce(x, 2)
    assert result.scores.index.equals(x.index)
    assert result.scores.isna().any(axis=1).tolist() == x["w"].isna().tolist()
    new = x.iloc[[5, 1], ::-1].assign(note="ignored")
    pd.testing.assert_frame_equal(result.transform(new), result.scores.iloc[[5, 1]])
    assert result.reconstruct().columns.equals(x.columns)
    for labels in (None, list("pq") * 6, np.arange(12.0), pd.Series(range(12), x.index[::-1])):
        result.plot(labels).canvas.draw()
    result.plot_scree().canvas.draw()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bz.pca(simulate_points(3, 5), 4), "components must be at most 3 .* got 4"),
        (lambda: bz.pca(np.full((9, 3), 0.1), 1), "does not vary"),
        (lambda: bz.PPCA(simulate_points(4, 9), 3), "at most 2"),
        (lambda: bz.PPCA(np.outer(range(9), [1, 2, 3]), 1), "no noise"),
        (lambda: bz.autoencoder(simulate_points(9, 3), 1, "cosine"), "'tanh'"),
        (lambda: bz.pca(pd.DataFrame(simulate_points(30, 2)).reset_index(), 1), "numbers the rows"),
        (lambda: bz.pca(pd.DataFrame({"a": [1, 2, 4], "b": pd.Categorical([1, 2, 1])}), 1), "'b'"),
        (
            lambda: bz.pca(simulate_points(9, 3), 2).transform(simulate_points(2, 4)),
            "3 columns, got 4",
        ),
        (lambda: bz.plot_images(simulate_points(4, 15)), "shape="),
    ],
)
def test_invalid_input_raises_with_cause(call, message):
    with pytest.raises(bz.InputError, match=message):
        call()
