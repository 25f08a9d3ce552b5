"""The contract of every model. A model joins through `support/contract_cases.py`."""

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from matplotlib.figure import Figure
from support.contract_cases import CASES, get_truth, list_methods
from support.monte_carlo import assert_matches_exact, assert_mean

import bayeszoo as bz

QUIET = {"progressbar": False, "compute_convergence_checks": False}
for_every_method = pytest.mark.parametrize(
    ("case", "method"),
    [
        pytest.param(
            case, method, marks=[pytest.mark.slow] if method in ("pymc", "textbook") else []
        )
        for case in CASES
        for method in list_methods(case)
    ],
)


@pytest.fixture(params=CASES)
def case(request):
    return request.param


@pytest.fixture
def model(case):
    return CASES[case][0]()


@pytest.fixture
def idata(model):
    return model.fit(draws=300, random_seed=1)


@for_every_method
def test_draws_match_the_exact_posterior(case, model, method):
    draws = 15_000 if method == "textbook" and "hidden" in model.latent else 2500  # steps of one
    idata = model.fit(method, draws, tune=200, chains=2, cores=1, random_seed=1, **QUIET)
    assert idata.attrs["method"] == method
    assert_matches_exact(model.comparable(idata.posterior.to_dataset()), get_truth(case))

    if (default := model.fit(draws=draws, chains=2, random_seed=1)).attrs["method"] != method:
        layouts = (xr.zeros_like(fit.posterior.to_dataset()) for fit in (idata, default))
        xr.testing.assert_identical(*layouts)


@for_every_method
def test_a_seed_fixes_the_draws_on_any_number_of_cores(model, method):
    def draws(cores, seed):
        fit = model.fit(method, 40, tune=20, chains=3, cores=cores, random_seed=seed, **QUIET)
        return fit.posterior.to_dataset()

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first = draws(1, 7)
    xr.testing.assert_identical(first, draws(2, 7))
    assert not first.equals(draws(1, 8))
    assert not first.isel(chain=0, drop=True).equals(first.isel(chain=1, drop=True))
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


@pytest.mark.slow
def test_compare_judges_each_sampler_by_an_independent_reference(model):
    method = next(method for method in model.methods if method != "exact")
    slow_to_compile = "variance_prior" in model.priors and "z" in model.latent
    samplers = [method] if slow_to_compile else [method, "pymc-default"]
    table = bz.compare(model, samplers, draws=400, tune=200, chains=2, random_seed=1)
    assert table.loc[method, "verdict"] == "pass"
    assert f"by {method}." not in str(table.checks[method])
    assert (table["seconds"] > 0).all()
    bz.plot_comparison(table).canvas.draw()


def test_draws_do_not_depend_on_how_the_work_is_batched(model, monkeypatch):
    def draws():
        methods = sorted(set(model.methods) - {"pymc"})
        return [model.fit(m, 20, tune=20, random_seed=7, **QUIET).posterior for m in methods]

    default_draws = draws()
    monkeypatch.setattr("bayeszoo.core.progress._BATCH_SECONDS", 0)
    assert all(one.equals(other) for one, other in zip(default_draws, draws(), strict=True))


@pytest.mark.parametrize("progressbar", [True, False])
@pytest.mark.slow
def test_pymc_shows_its_progress_bar_on_request(model, progressbar, capfd):
    settings = {"progressbar": progressbar, "compute_convergence_checks": False}
    idata = model.fit("pymc", 10, tune=5, chains=1, **settings)
    assert ("Progress" in "".join(capfd.readouterr())) == progressbar
    assert model.describe(idata)
    assert 0 < idata["sample_stats"].attrs["sampling_time"] < idata.attrs["sampling_time"]


def test_list_methods_matches_the_model(case, model):
    assert list_methods(case) == model.methods


@pytest.mark.slow
def test_pymc_log_density_matches_the_oracle(case, model):
    declared = model.to_pymc()
    untransformed = pm.model.transform.conditioning.remove_value_transforms(declared)
    logp = untransformed.compile_logp()
    names = [variable.name for variable in declared.free_RVs]
    posterior = model.fit(draws=8, chains=1, random_seed=1, **QUIET).posterior.isel(chain=0)
    if set(names) <= set(posterior):
        values = [posterior[name].to_numpy() for name in names]
    else:
        values = pm.draw(declared.free_RVs, draws=8, random_seed=1)
    for one in zip(*values, strict=True):
        draw = dict(zip(names, one, strict=True))
        assert np.isfinite(logp(draw))
        assert logp(draw) == pytest.approx(CASES[case][1](model, draw), rel=1e-7)


@pytest.mark.filterwarnings("ignore:The effect of Potentials")
@pytest.mark.slow
def test_pymc_predicts_and_scores_as_the_model_does(model):
    with model.to_pymc():
        expected = pm.sample(600, tune=100, chains=2, cores=1, random_seed=1, quiet=True, **QUIET)
        actual = model.predict(model.log_likelihood(expected.copy()), random_seed=1)
        pm.compute_log_likelihood(expected, progressbar=False)
        predicted = pm.sample_posterior_predictive(expected, random_seed=2, progressbar=False)
    for name, replicated in actual.posterior_predictive.data_vars.items():
        assert np.isfinite(expected.log_likelihood[name]).all()
        if isinstance(model, bz.GaussianMixture):
            continue  # PyMC conditions on z; the mixture's own tests use the marginalised model
        if not model.to_pymc().potentials and "hidden" not in model.latent:
            np.testing.assert_allclose(
                actual.log_likelihood[name], expected.log_likelihood[name], atol=1e-9
            )
        difference = replicated.to_numpy() - predicted.posterior_predictive[name].to_numpy()
        for index in np.ndindex(difference.shape[2:]):
            assert_mean(difference[..., *index], 0, what=f"{name}{index}")


@pytest.mark.filterwarnings("ignore:Estimated shape parameter", "ignore::FutureWarning")
@pytest.mark.slow
def test_arviz_reads_the_fit(model, idata):
    actual, expected = bz.summary(idata), az.summary(idata, round_to="none")
    np.testing.assert_allclose(np.sort(actual["mean"]), np.sort(expected["mean"]))
    assert isinstance(az.plot_trace(idata).get_viz("figure"), Figure)
    model.predict(model.log_likelihood(idata), random_seed=1)
    assert np.isfinite(az.loo(idata).elpd)
    assert isinstance(az.plot_ppc_dist(idata, kind="ecdf", num_samples=3).get_viz("figure"), Figure)


@pytest.mark.slow
def test_plots_render_with_data(model, idata):
    for figure in (model.plot(idata), bz.plot_trace(idata)):
        figure.canvas.draw()
        assert all(axes.has_data() for axes in figure.axes)


def test_load_returns_the_saved_model_and_fit(model, idata, tmp_path):
    model.log_likelihood(idata)
    bz.save(model, idata, tmp_path / "fit.nc")
    loaded_model, loaded_idata = bz.load(tmp_path / "fit.nc")
    xr.testing.assert_identical(loaded_idata, idata)
    assert (repr(loaded_model), loaded_model.priors) == (repr(model), model.priors)
    assert loaded_model.describe(loaded_idata) == model.describe(idata)
    xr.testing.assert_identical(loaded_model.estimate(loaded_idata), model.estimate(idata))
    xr.testing.assert_identical(
        loaded_model.fit(draws=300, random_seed=1).posterior, idata.posterior
    )
    with az.from_netcdf(tmp_path / "fit.nc") as plain_fit:
        pd.testing.assert_frame_equal(bz.summary(plain_fit), bz.summary(idata))


def _build_match_model(pairs):
    frame = pd.DataFrame(map(list, pairs), columns=["winner", "loser"])
    return bz.Hyperdirichlet.from_matches(frame)


@pytest.mark.parametrize(
    ("build_model", "data", "other_data"),
    [
        (_build_match_model, ["ab", "bc", "ca"], ["ab", "bc", "ac"]),
        (lambda power: bz.Hyperdirichlet([("a", power), ("b", 2)]), 1, 3),
        (lambda total: bz.CensoredMultinomial([[5, "*", "*"]], total), 9, 90),
        (lambda cell: bz.CensoredMultinomial([[5, cell, "*"]], 20), "<3", "<9"),
        (lambda last: bz.NormalVariance([1, 2, last]), 3, 4),
    ],
)
@pytest.mark.slow
def test_estimate_raises_for_a_fit_of_other_data(build_model, data, other_data):
    model, other_model = build_model(data), build_model(other_data)
    with model.to_pymc():
        plain_fit = pm.sample(5, tune=5, chains=1, random_seed=1, quiet=True, **QUIET)
    for fit in (model.fit(draws=5, random_seed=1, **QUIET), plain_fit):
        assert model.estimate(fit)
        with pytest.raises(bz.InputError, match="other data"):
            other_model.estimate(fit)
