import arviz as az
import numpy as np
import pandas as pd
import pytest
from support.mixture_data import FIT_OPTIONS, compute_accuracy, simulate_points
from support.monte_carlo import assert_mean

import bayeszoo as bz


def simulate_two_clusters():
    return simulate_points([(0, 0), (6, 6)], 40).data


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_default_fit_matches_published_estimates(real_data, seed):
    def fit_and_estimate(name, components):
        x = bz.data.read_measurements(real_data / f"mixture/{name}.csv")
        model = bz.GaussianMixture(x, components)
        return model.estimate(model.fit(random_seed=seed))

    # The posterior means lie within one sd of these published maximum-likelihood estimates.
    faithful = fit_and_estimate("faithful", 2)
    np.testing.assert_allclose(faithful["weights"], [0.356, 0.644], atol=0.01)
    np.testing.assert_allclose(faithful["mu"], [[2.04, 54.5], [4.29, 80.0]], rtol=0.01)
    assert np.bincount(fit_and_estimate("galaxies", 3)["z"]).tolist() == [7, 72, 3]
    for name, column in (("iris", "Species"), ("penguins", "species")):
        species = pd.read_csv(real_data / f"mixture/{name}.csv")[column]
        assert compute_accuracy(fit_and_estimate(name, 3)["z"], species) > 0.95


def test_fit_warns_when_chains_are_in_different_modes():
    x, _ = simulate_points([(-20, -20), (-20, 20), (20, -20), (20, 20)], 80)
    x = np.vstack([x * signs for signs in ([1, 1], [1, -1], [-1, 1], [-1, -1])])
    model = bz.GaussianMixture(np.vstack([x, x[:, ::-1]]), 3, sigma=1)
    with pytest.warns(bz.ConvergenceWarning, match="R-hat"):
        model.fit(chains=8, random_seed=1)


@pytest.mark.parametrize("sigma", [None, "shared", 1])
@pytest.mark.parametrize(
    ("create_data", "components", "concentration"),
    [
        pytest.param(lambda: np.ones((30, 2)), 3, 1, id="constant"),
        pytest.param(lambda: np.repeat([[0, 0], [5, 5], [10, 10.0]], 20, 0), 3, 1, id="3 values"),
        pytest.param(
            lambda: np.vstack([np.zeros((80, 2)), simulate_points([(3, 3)], 40).data]),
            2,
            1,
            id="point mass",
        ),
        pytest.param(simulate_two_clusters, 50, 1, id="50 components", marks=pytest.mark.slow),
        pytest.param(simulate_two_clusters, 5, 0.001, id="sparse weights"),
        pytest.param(lambda: np.vstack([[1e9, 1e9], simulate_two_clusters()]), 3, 1, id="outlier"),
        pytest.param(lambda: [[1.0, 2, 3]], 2, 1, id="one point"),
    ],
)
def test_fit_is_finite_on_degenerate_data(create_data, components, concentration, sigma):
    model = bz.GaussianMixture(create_data(), components, sigma=sigma, concentration=concentration)
    idata = model.log_likelihood(model.fit(draws=100, tune=100, **FIT_OPTIONS))
    for group in (idata.posterior, idata.log_likelihood, model.estimate(idata)):
        assert all(np.isfinite(values).all() for values in group.data_vars.values())
    np.testing.assert_allclose(model.membership(idata).sum(axis=1), 1)


@pytest.mark.parametrize("method", ["gibbs", "textbook"])
def test_fit_occupies_every_component_under_flat_prior(method):
    model = bz.GaussianMixture(simulate_points([(0, 0)], 12).data, 4, sigma=1, mean_prior="flat")
    z = model.fit(method, 500, tune=0, **FIT_OPTIONS).posterior["z"].to_numpy()
    assert all((z == k).any(axis=2).all() for k in range(4))


@pytest.mark.slow
def test_fit_omits_large_z_unless_requested():
    x, truth = simulate_points([[0], [9]], 13_000)
    model = bz.GaussianMixture(x, 2)
    idata = model.fit(tune=10, **FIT_OPTIONS)
    assert "z" not in idata.posterior
    assert compute_accuracy(model.estimate(idata)["z"], truth["z"]) > 0.999
    assert model.co_clustering(idata, range(5)).shape == (5, 5)
    with pytest.raises(bz.InputError, match="rows="):
        model.co_clustering(idata)
    assert "z" in model.fit(draws=5, tune=5, **FIT_OPTIONS).posterior
    for method in ("gibbs", "pymc", "textbook"):
        small_fit = model.fit(method, 5, tune=5, chains=1, keep_allocations=False, **FIT_OPTIONS)
        assert "z" not in small_fit.posterior


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_log_likelihood_selects_true_component_count():
    x, _ = simulate_points([(0, 0), (5, 0), (0, 5)], 200)
    models = {str(k): bz.GaussianMixture(x, k) for k in (1, 2, 3)}
    table = az.compare({k: m.log_likelihood(m.fit(**FIT_OPTIONS)) for k, m in models.items()})
    assert table.index.tolist() == ["3", "2", "1"]


def test_missing_row_is_allocated_by_weights():
    x = pd.DataFrame(simulate_points([(0, 0), (6, 6)], 50, weights=[0.8, 0.2]).data)
    x.iloc[3] = np.nan
    model = bz.GaussianMixture(x, 2)
    idata = model.fit(random_seed=1)
    weights = model.estimate(idata)["weights"].to_numpy()
    np.testing.assert_allclose(model.membership(idata).iloc[3], weights)
    assert_mean(idata.posterior["z"][..., 3], weights[1])
    assert "1 row without values" in model.describe(idata)


@pytest.mark.parametrize("length", ["draws", "tune"])
def test_fit_raises_when_parameter_draws_exceed_memory_limit(length):
    model = bz.GaussianMixture(np.arange(30.0), 3, sigma=1)
    with pytest.raises(bz.InputError, match="GB"):
        model.fit(**{length: 10**8})


@pytest.mark.parametrize(("feature_count", "axes_count"), [(1, 1), (2, 1), (5, 6)])
def test_plot_has_one_panel_per_pair_of_up_to_four_features(feature_count, axes_count):
    x, _ = simulate_points(np.outer([0, 6], np.ones(feature_count)), 60)
    model = bz.GaussianMixture(x, 2, sigma="shared")
    figure = model.plot(model.fit(draws=20, tune=20, **FIT_OPTIONS))
    assert len(figure.axes) == axes_count
    assert [text.get_text()[:9] for text in figure.legends[0].texts] == ["0: weight", "1: weight"]
