"""A fit is accepted only by the class and the settings that produced it."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import user_models
from support.user_models import Location

import bayeszoo as bz

pytestmark = pytest.mark.filterwarnings("ignore::bayeszoo.BayeszooWarning")
Y = pd.Series([0.3, -0.6, 0.1, 2.2, 1.4, 2.9])
X = pd.DataFrame({"a": [1.0, 3, 2, 5, 4, 7], "b": [2.0, 1, 4, 3, 7, 5]})
FOLLOWS, TERMS = np.eye(3, dtype=int), [("a", 2), ("b", 3)]
BUILDERS = {
    "variance_prior": lambda value: bz.NormalVariance(Y, variance_prior=(value, 1)),
    "mean": lambda value: bz.NormalVariance(Y, value),
    "sigma": lambda value: bz.Changepoint(Y, 1, sigma=value),
    "mean_prior": lambda value: bz.GaussianMixture(Y, 1, sigma=1, mean_prior=(0, value)),
    "loading_prior": lambda value: bz.PPCA(X, 1, loading_prior=(value, 1)),
    "penalty": lambda value: bz.ElasticNet(X, Y, value, sigma=1),
    "follow": lambda value: bz.Matchmaking(FOLLOWS, FOLLOWS, (0.9, value / 10), (2, 1)),
    "concentration-table": lambda value: bz.CensoredMultinomial([[1, 2]], 3, concentration=value),
    "concentration-players": lambda value: bz.Hyperdirichlet(
        TERMS, concentration=[value, 5 - value]
    ),
    "prior": lambda value: Location(Y, np.array([0, value])),
}


def fit_quickly(model):
    return model.fit(draws=10, tune=0, compute_convergence_checks=False)


@pytest.mark.parametrize("case", BUILDERS)
def test_fit_with_other_settings_is_refused(case, tmp_path):
    model, other = BUILDERS[case](2), BUILDERS[case](3)
    bz.save(other, idata := fit_quickly(other), tmp_path / "other.nc")
    for fit in (idata, bz.load(tmp_path / "other.nc").idata):
        for use_fit in (
            lambda fit: bz.save(model, fit, tmp_path / "fit.nc"),
            lambda fit: bz.report(model, fit, tmp_path),
            model.estimate,
            model.describe,
            model.plot,
        ):
            with pytest.raises(bz.InputError, match=f"fitted with {case.partition('-')[0]}="):
                use_fit(fit)
    assert [path.name for path in tmp_path.iterdir()] == ["other.nc"]


@pytest.mark.parametrize(
    ("model", "other"),
    [
        [bz.NormalVariance(Y.rename(name)) for name in "ab"],
        [bz.Changepoint(Y.rename(name), 1, sigma=1) for name in "ab"],
        [bz.ElasticNet(X, Y.rename(name), 1, sigma=1) for name in "ab"],
        [bz.Matchmaking(FOLLOWS, FOLLOWS, (0.9, 0.1), (score, 1)) for score in (2, 3)],
        [bz.Hyperdirichlet(TERMS, concentration=value) for value in (2, [2, 2])],
        (
            bz.Hyperdirichlet(TERMS, ["a", "b"], concentration=[1, 4]),
            bz.Hyperdirichlet(TERMS, ["b", "a"], concentration=[4, 1]),
        ),
        [Location(Y, prior) for prior in ((0, 1), np.array([0.0, 1.0]))],
    ],
)
def test_fit_of_equivalent_model_is_accepted(model, other, tmp_path):
    bz.save(model, idata := fit_quickly(other), tmp_path / "fit.nc")
    loaded = bz.load(tmp_path / "fit.nc")
    xr.testing.assert_allclose(loaded.model.estimate(loaded.idata), model.estimate(idata))


def test_fit_of_other_class_is_refused():
    with pytest.raises(bz.InputError, match=r"fit of support\.user_models\.NormalVariance, but"):
        Location(Y).estimate(fit_quickly(user_models.NormalVariance(Y)))


def test_fit_without_record_is_accepted_and_gains_one(tmp_path):
    posterior = xr.Dataset({"mu": (("chain", "draw"), [[1.0, 3.0]])})
    bz.save(Location(Y), xr.DataTree.from_dict({"posterior": posterior}), tmp_path / "fit.nc")
    model, idata = bz.load(tmp_path / "fit.nc")
    assert model.estimate(idata)["mu"] == 2
    with pytest.raises(bz.InputError, match="fitted with prior="):
        Location(Y, (0, 2)).estimate(idata)


@pytest.mark.parametrize("model_class", [bz.NormalVariance, user_models.NormalVariance])
def test_classes_with_one_name_load_their_own_files(model_class, tmp_path):
    bz.save(model := model_class(Y), fit_quickly(model), tmp_path / "fit.nc")
    assert type(bz.load(tmp_path / "fit.nc").model) is model_class


def test_user_class_is_found_after_moving_but_never_replaced_by_built_in(tmp_path, monkeypatch):
    bz.save(model := user_models.NormalVariance(Y), fit_quickly(model), tmp_path / "fit.nc")
    monkeypatch.setattr(bz.Model, "registry", {"bayeszoo.NormalVariance": bz.NormalVariance})
    with pytest.raises(bz.InputError, match=r"user_models\.NormalVariance model\. Import"):
        bz.load(tmp_path / "fit.nc")
    moved_class = type("NormalVariance", (Location,), {"__module__": "moved"})
    assert type(bz.load(tmp_path / "fit.nc").model) is moved_class
