from unittest.mock import Mock

import arviz as az
import numpy as np
import pytest
import xarray as xr
from support.mixture_data import FIT_OPTIONS, simulate_points

import bayeszoo as bz
from bayeszoo.inference.mixture import relabeling


@pytest.mark.parametrize(
    "method", ["gibbs", *(pytest.param(m, marks=pytest.mark.slow) for m in ("pymc", "textbook"))]
)
def test_fit_aligns_components_with_equal_first_coordinates(method):
    covariances = [np.diag([1, 0.2]), np.diag([1, 2.0])]
    x, _ = simulate_points([(0, -5), (0, 5)], 120, covariances, weights=[0.3, 0.7])
    x[:, 0] -= np.where(x[:, 1] < 0, x[x[:, 1] < 0, 0].mean(), x[x[:, 1] > 0, 0].mean())
    idata = bz.GaussianMixture(x, 2).fit(method, 150, tune=20, chains=6, cores=1, **FIT_OPTIONS)
    posterior = idata.posterior.to_dataset()
    low = int(posterior["mu"][0, 0, :, 1].argmin("component"))
    assert (posterior["mu"][:, :, low, 1] < -4).all()
    assert (posterior["weights"][:, :, low] < 0.55).all()
    assert (posterior["covariance"][:, :, low, 1, 1] < 0.9).all()
    assert (posterior["z"][:, :, x[:, 1].argmin()] == low).all()


def test_align_reverses_switches_within_chains():
    model = bz.GaussianMixture(simulate_points([(-5, 0), (0, 5), (5, 0)], 90).data, 3)
    idata = model.fit(draws=200, **FIT_OPTIONS)
    order = np.random.default_rng(1).random((4, 200, 3)).argsort(axis=2)
    switched = {"z": np.take_along_axis(order.argsort(), idata.posterior["z"].to_numpy(), 2)}
    for name in ("weights", "mu", "covariance"):
        switched[name] = idata.posterior[name].to_numpy()[*np.ogrid[:4, :200, :1][:2], order]
    dims = {name: list(idata.posterior[name].dims[2:]) for name in switched}
    external_fit = az.from_dict(
        {"posterior": switched | {"added": switched["mu"]}}, dims=dims | {"added": dims["mu"]}
    )
    aligned = model.align(external_fit).posterior
    for name in switched:
        np.testing.assert_allclose(aligned[name], idata.posterior[name], atol=1e-12)
    np.testing.assert_allclose(aligned["added"], aligned["mu"], atol=1e-12)
    np.testing.assert_allclose(model.estimate(external_fit)["mu"], model.estimate(idata)["mu"])


def test_align_accepts_only_zero_based_or_one_based_z():
    model = bz.GaussianMixture(
        simulate_points([(0, 0), (5, 5)], 30).data, 2, sigma=1, mean_prior="flat"
    )
    idata = model.fit(draws=50, **FIT_OPTIONS)

    def build_fit(z):
        draws = {name: idata.posterior[name].to_numpy() for name in ("weights", "mu")}
        return az.from_dict({"posterior": draws | {"z": z}})

    z = idata.posterior["z"].to_numpy().astype(int)
    np.testing.assert_array_equal(model.align(build_fit(z + 1)).posterior["z"], z)
    np.testing.assert_allclose(model.membership(build_fit(z + 1)), model.membership(idata))
    for invalid_z in (z - 1, z + 2, 2 * z, z + 256, z * np.nan):
        with pytest.raises(bz.InputError, match=r"^z "):
            model.estimate(build_fit(invalid_z))
    with pytest.raises(bz.InputError, match=r"'z' must have shape \(30,\)"):
        model.estimate(build_fit(z[..., 1:]))


def test_align_and_estimate_ignore_stale_labels_attribute():
    x = bz.GaussianMixture.simulate(60, mu=[[-4], [4]], weights=[0.3, 0.7], sigma=1, random_seed=1)
    model = bz.GaussianMixture(x.data, 2)
    idata = model.fit(random_seed=1)
    swapped = idata.copy(deep=True)
    for name in ("weights", "mu", "covariance"):
        swapped.posterior[name].values[1] = idata.posterior[name].values[1, :, ::-1]
    swapped.posterior["z"].values[1] = 1 - idata.posterior["z"].values[1]
    xr.testing.assert_allclose(model.align(swapped).posterior, idata.posterior)
    xr.testing.assert_allclose(model.estimate(swapped), model.estimate(idata))


@pytest.fixture
def model():
    return bz.GaussianMixture(simulate_points([[-4], [4]], 60).data, 2)


@pytest.fixture
def idata(model):
    return model.fit(draws=50, tune=50, **FIT_OPTIONS)


def test_aligned_fit_does_not_copy_z_when_no_label_changes(model, idata):
    assert np.shares_memory(model._align_fit(idata).draws["z"], idata.posterior["z"].values)


def test_align_returns_independent_copy(model, idata):
    for name, variable in model.align(idata).posterior.data_vars.items():
        assert not np.shares_memory(variable.values, idata.posterior[name].values)


def test_align_does_not_modify_switched_input(model, idata):
    for name in ("weights", "mu", "covariance"):
        idata.posterior[name].values[:] = idata.posterior[name].values[:, :, ::-1]
    expected = idata.copy(deep=True)
    assert not model.align(idata).posterior["z"].equals(idata.posterior["z"])
    xr.testing.assert_identical(idata, expected)


@pytest.mark.parametrize("method_name", ["describe", "plot", "estimate"])
def test_summary_aligns_once(model, idata, method_name, monkeypatch):
    monkeypatch.setattr(relabeling, "find_labels", spy := Mock(wraps=relabeling.find_labels))
    getattr(model, method_name)(idata)
    spy.assert_called_once()
