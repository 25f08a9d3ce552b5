import functools
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support.contract_cases import CASES

import bayeszoo as bz

SETTINGS = {"random_seed": 1, "progressbar": False}


@pytest.fixture
def model():
    return bz.NormalVariance(np.ones(10), variance_prior=(6, 2))


@pytest.fixture(params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        distributed = pytest.importorskip("distributed")
        settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
        with (
            distributed.LocalCluster(host="127.0.0.1", **settings) as cluster,
            cluster.get_client() as client,
        ):
            yield client.get_executor()
    else:
        processes = functools.partial(ProcessPoolExecutor, mp_context=get_context("spawn"))
        with (ThreadPoolExecutor if request.param == "threads" else processes)(2) as pool:
            yield pool


@pytest.mark.slow
def test_fit_many_and_calibrate_do_not_depend_on_the_executor(model, executor):
    models = {
        name: CASES[name][0]() for name in ("changepoint-own", "mixture-own", "censored-wards")
    }
    models |= {
        "bad": functools.partial(bz.Changepoint, [1, np.inf]),
        "again": models["mixture-own"],
    }
    fits = []
    for candidate in (None, executor):
        with pytest.warns(bz.FitWarning, match=r"1 of 5 fits failed.*\(bad\).*must be finite"):
            fits.append(bz.fit_many(models, candidate, method="gibbs", **SETTINGS))
        assert isinstance(fits[-1].pop("bad"), bz.InputError)
    for name, fit in fits[0].items():
        xr.testing.assert_identical(fit.posterior, fits[1][name].posterior)
    assert not fits[0]["again"].posterior.equals(fits[0]["mixture-own"].posterior)
    ranks = [
        bz.calibrate(model, simulations=8, executor=e, **SETTINGS).ranks for e in (None, executor)
    ]
    pd.testing.assert_frame_equal(*ranks)


@pytest.mark.slow
def test_fit_many_emits_the_warnings_of_its_workers_once():
    trends = [bz.Changepoint(np.arange(200.0) + np.sin(np.arange(200) ** 2)) for _ in range(3)]
    with (
        ThreadPoolExecutor(2) as pool,
        pytest.warns(bz.ModelWarning, match="3 of 3 fits") as raised,
    ):
        fits = bz.fit_many(trends, pool, **SETTINGS)
    assert len(raised) == 1
    assert "trend" in fits[2].attrs["warnings"]


@pytest.mark.slow
def test_fit_many_passes_a_model_option_to_models_that_functions_build():
    script = (
        "import bayeszoo as bz\n"
        "models = [lambda: bz.GaussianMixture([1.0, 2, 8, 9], 2, sigma=1)]\n"
        "print(sorted(bz.fit_many(models, keep_allocations=False)[0].posterior.data_vars))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"['mu', 'weights']\n"


@pytest.mark.parametrize("name", ["options", "self", "keep_allocations"])
def test_fit_and_fit_many_reject_an_unknown_keyword(model, name):
    for fit in (model.fit, functools.partial(bz.fit_many, [model])):
        with pytest.raises(bz.InputError, match=f"no argument {name}"):
            fit(**{name: {}})
