"""The behavior that every model inherits from `Model`."""

import numpy as np
import pytest
from support.user_models import Grouped

import bayeszoo as bz


@pytest.fixture
def model():
    y = np.random.default_rng(1).normal(size=60) + np.repeat([0, 1.2], 30)
    return bz.Changepoint(y, 1, sigma=1, mean_prior=(0, 1))


def test_save_preserves_an_existing_file_when_it_fails(model, tmp_path):
    path, idata = tmp_path / "fit.nc", model.fit(random_seed=2**80)
    path.write_text("existing")
    with pytest.raises(bz.InputError, match="already exists"):
        bz.save(model, idata, path)
    with pytest.raises(bz.InputError, match="not a saved fit"):
        bz.load(path)
    idata.attrs["unwritable"] = None
    with pytest.raises(bz.InputError, match="unwritable"):
        bz.save(model, idata, path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["existing"]
    del idata.attrs["unwritable"]
    bz.save(model, idata, path, overwrite=True)
    assert str(2**80) in bz.load(path).idata.attrs["fit_settings"]


@pytest.mark.parametrize(
    "settings",
    [{"draws": 0}, {"chains": 1.5}, {"random_seed": -1}, {"method": "nuts"}, {"draws": 10**10}],
)
def test_fit_names_an_invalid_setting(model, settings):
    with pytest.raises(bz.InputError, match=next(iter(settings))):
        model.fit(**settings)


def test_save_and_load_accept_string_data(tmp_path):
    model = Grouped(["north", "south"])
    bz.save(model, idata := model.fit(draws=20), tmp_path / "fit.nc")
    loaded, loaded_idata = bz.load(tmp_path / "fit.nc")
    assert loaded.estimate(loaded_idata)["noise"].item() == pytest.approx(
        idata.posterior["noise"].mean()
    )
    with pytest.raises(bz.InputError, match="other data"):
        Grouped(["north", "west"]).estimate(idata)


def test_describe_counts_the_entries_that_it_omits():
    model = Grouped([1, 2])
    assert model.describe(model.fit(draws=20)).endswith(" and 23 more.")
