"""Unusual settings, padded draws, damaged files and a damaged compile cache."""

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support.user_models import Location

import bayeszoo as bz


@pytest.fixture
def saved_path(tmp_path):
    model = bz.NormalVariance([1, 2, 4])
    bz.save(model, model.fit(random_seed=1), tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


@pytest.mark.parametrize(
    "prior",
    [
        np.float32(0.1),
        np.int64(2),
        np.eye(2, dtype=np.float32),
        (np.bool_(True), np.inf),
        {1: [np.nan], "__type__": "tuple"},
        pd.Series([1.5, 2], ["a", "b"], name="sd"),
    ],
    ids=lambda prior: type(prior).__name__,
)
def test_priors_are_loaded_with_their_types(prior, tmp_path):
    bz.save(model := Location([1], prior), model.fit(draws=5), tmp_path / "fit.nc")
    assert repr(bz.load(tmp_path / "fit.nc").model.prior) == repr(prior)


class MisnamedPrior(Location):
    @property
    def priors(self):
        return {"scale": self.prior}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Location([1], lambda: 0), "type function"),
        (Location(["a\0b"]), "NULL"),
        (Location(np.array(["a", None], object)), "'y'"),
        (MisnamedPrior([1]), "unexpected keyword argument 'scale'"),
    ],
)
def test_save_refuses_model_that_cannot_be_loaded(model, message, tmp_path):
    idata = model.fit(draws=5)
    with pytest.raises(bz.InputError, match=message):
        bz.save(model, idata, tmp_path / "fit.nc")
    assert not list(tmp_path.iterdir())


def test_save_refuses_nan_padding_and_accepts_trimmed_draws(tmp_path):
    idata = (model := bz.NormalVariance([1, 2, 4])).fit(draws=20)
    idata["posterior"]["variance"][1, 12:] = idata["posterior"]["variance"][2, 7:] = np.nan
    with pytest.raises(bz.InputError, match=r"idata\.isel\(draw=slice\(7\)\)"):
        bz.save(model, idata, tmp_path / "fit.nc")
    bz.save(model, idata.isel(draw=slice(7)), tmp_path / "fit.nc")
    assert bz.load(tmp_path / "fit.nc").idata["posterior"]["variance"].count() == 4 * 7


@pytest.mark.parametrize("fraction", [0, 0.01, 0.5, 0.999])
def test_load_refuses_truncated_file(fraction, saved_path):
    content = saved_path.read_bytes()
    saved_path.write_bytes(content[: int(fraction * len(content))])
    with pytest.raises(bz.InputError, match="damaged"):
        bz.load(saved_path)


def test_load_refuses_corrupt_draws(saved_path):
    with h5py.File(saved_path) as file:
        offset = file["posterior/variance"].id.get_chunk_info(0).byte_offset
    content = bytearray(saved_path.read_bytes())
    content[offset] ^= 1
    saved_path.write_bytes(content)
    with pytest.raises(bz.InputError, match="damaged"):
        bz.load(saved_path)


@pytest.mark.parametrize(
    "name",
    ["posterior", "observed_data", "constant_data", "posterior/variance", "constant_data/values"],
)
def test_load_refuses_file_without_group_or_variable(name, saved_path):
    with h5py.File(saved_path, "r+") as file:
        del file[name]
    with pytest.raises(bz.InputError, match="damaged"):
        bz.load(saved_path)


@pytest.mark.parametrize("value", [None, "{", 7.5])
@pytest.mark.parametrize("name", ["model_settings", "bayeszoo_format"])
def test_load_refuses_missing_or_invalid_attribute(name, value, saved_path):
    with h5py.File(saved_path, "r+") as file:
        del file.attrs[name]
        if value is not None:
            file.attrs[name] = value
    with pytest.raises(bz.InputError, match=r"damaged|not written by"):
        bz.load(saved_path)


def test_load_returns_missing_strings_in_sample_stats(tmp_path):
    """nutpie's divergence_message is None wherever there was no divergence."""
    model = bz.NormalVariance([1, 2, 3])
    idata = model.fit(draws=3, chains=1)
    messages = np.array([[None, "energy error", ""]], object)
    idata["sample_stats"] = xr.Dataset({"divergence_message": (("chain", "draw"), messages)})
    bz.save(model, idata, tmp_path / "fit.nc")
    actual = bz.load(tmp_path / "fit.nc").idata["sample_stats/divergence_message"][0]
    assert actual.isnull().values.tolist() == [True, False, False]
    assert actual.values[1:].tolist() == ["energy error", ""]
