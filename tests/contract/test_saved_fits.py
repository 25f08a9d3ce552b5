"""Files of each format load completely. The files are never rewritten.

Each format's expected.json holds, for every numeric variable, its shape, first and last values and
position-weighted mean as plain h5py reads them.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import user_models
from support.contract_cases import CASES
from support.label_cases import SAVED_LABELS

import bayeszoo as bz

QUIET = {"compute_convergence_checks": False}
SAVED_DIRECTORY = Path(__file__).parents[1] / "saved"
FILES = sorted(SAVED_DIRECTORY.glob("format-*/*.nc"))
FORMATS = sorted({path.parent.name for path in FILES})


def get_test_id(path):
    return f"{path.parent.name}/{path.stem}"


@pytest.mark.parametrize("path", FILES, ids=get_test_id)
def test_loaded_values_equal_stored_numbers(path):
    idata = bz.load(path).idata
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    assert expected.keys() == {
        f"{node.path}/{name}" for node in idata.subtree for name in node.data_vars
    }
    for name, (shape, *statistics) in expected.items():
        assert list(idata[name].shape) == shape
        if (values := np.nan_to_num(idata[name].to_numpy().ravel())).size:
            mean = np.average(values, weights=np.arange(1, values.size + 1))
            assert [values[0], values[-1], mean] == pytest.approx(statistics, rel=1e-12)


@pytest.mark.parametrize("path", [path for path in FILES if path.stem in CASES], ids=get_test_id)
def test_loaded_model_equals_new_model(path):
    (model, idata), fresh = bz.load(path), CASES[path.stem][0]()
    assert repr(model) == repr(fresh)
    actual, expected = (one.fit(draws=20, random_seed=1, **QUIET) for one in (model, fresh))
    xr.testing.assert_allclose(actual.posterior.to_dataset(), expected.posterior.to_dataset())
    if "exact" in fresh.methods or isinstance(fresh, bz.Hyperdirichlet):
        xr.testing.assert_allclose(model.exact().mean, fresh.exact().mean)
    assert model.describe(idata) == fresh.describe(idata)


@pytest.mark.parametrize(
    "path", [path for path in FILES if path.stem in SAVED_LABELS], ids=get_test_id
)
def test_loaded_labels_equal_original_labels(path):
    actual, expected = bz.load(path).model.d.index, SAVED_LABELS[path.stem]
    assert (list(map(str, actual)), actual.name) == (list(map(str, expected)), expected.name)
    assert type(getattr(actual, "tz", None)) is type(getattr(expected, "tz", None))


@pytest.mark.parametrize("format_name", FORMATS)
def test_user_class_with_built_in_name_loads(format_name):
    model = bz.load(SAVED_DIRECTORY / format_name / "user-class.nc").model
    assert (type(model), list(model.prior)) == (user_models.NormalVariance, [0, 2])


def test_format_2_restores_object_labels():
    model = bz.load(SAVED_DIRECTORY / "format-2/object-labels.nc").model
    assert model.d.index.tolist() == [1, "1", ("a\0", None), pd.Interval(0, 1)]
    assert (model.d.index.name, model.d.name) == (7, ("a", 1))


def test_format_1_fit_is_refused_by_model_with_other_priors():
    model, idata = bz.load(SAVED_DIRECTORY / "format-1/variance-proper.nc")
    with pytest.raises(bz.InputError, match="fitted with variance_prior="):
        bz.NormalVariance(model.d, model.mean).estimate(idata)
