"""Every public call, with one argument at a time replaced: a finite result or an InputError."""

import contextlib
import functools
import inspect
import reprlib
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib import pyplot as plt
from support.invalid_input_cases import (
    ALWAYS_RAISING,
    CALL_GROUPS,
    CALLS,
    CONSTRUCTOR_ARGUMENTS,
    MAY_BE_NON_FINITE,
    RESULT_BUILDERS,
    SHORT,
    TABLE,
    TABULAR_MODELS,
    WINS,
    get_calls,
    get_fit,
    get_model,
    write_files,
)

import bayeszoo as bz

SCALARS = [
    None,
    0,
    -1,
    0.5,
    1e8,
    1e-8,
    1e300,
    1e-300,
    np.inf,
    np.nan,
    10**12,
    10**400,
    "text",
    "",
    True,
    2j,
]
CONTAINERS = [[], {}, [[]], [1], [[1, 2], [3]], {1, 2}, {"a": 1}, ["a", "b"], np.ones((2, 2, 2))]
CONTAINERS += [np.array(2), pd.NA, pd.DataFrame(), pd.Timestamp(0), xr.DataTree()]


def _replace_first(valid, value):
    if isinstance(valid, dict):
        return {name: _replace_first(values, value) for name, values in valid.items()}
    if isinstance(valid, pd.DataFrame):
        return valid.assign(**{valid.columns[-1]: [value, *valid.iloc[1:, -1]]})
    if isinstance(valid, list | np.ndarray | tuple):
        return [_replace_first(valid[0], value), *valid[1:]]
    return value


def _mask_first_row(valid):
    """The first row is masked, and would change the answer if it were read."""
    masked = np.ma.array(valid, copy=True)
    masked[0] = 1
    masked[0] = np.ma.masked
    return masked


def _as_type(valid, dtype):
    return (pd.DataFrame if np.ndim(valid) == 2 else pd.Series)(valid).astype(dtype)


def _generate_variants(valid):
    """Values that are nearly the valid one."""
    if isinstance(valid, xr.DataTree):
        yield from (valid.isel(draw=index, missing_dims="ignore") for index in ([0], [], 0))
        yield xr.DataTree.from_dict({"posterior": xr.Dataset()})
        yield from (
            xr.DataTree.from_dict({"posterior": f["posterior"]})
            for f in map(get_fit, CONSTRUCTOR_ARGUMENTS)
        )
    if not isinstance(valid, list | tuple | np.ndarray | pd.DataFrame | dict):
        return
    yield from (_replace_first(valid, value) for value in [*SCALARS, [1, 2]])
    if isinstance(valid, tuple):
        yield from ((*valid[:-1], value) for value in SCALARS)
    if isinstance(valid, dict):
        return
    yield from (valid[:0], valid[:1], (call_name for call_name in valid))
    with contextlib.suppress(ValueError, TypeError):
        array = np.array(valid, float)
        yield from (array * factor for factor in (0, -1, 1e300, 1e-300, 1e90, 1e-90, np.nan, 1j))
        yield from (np.ones_like(array), array[None], array[..., None], array.T, array > 0.4)
        yield from (_mask_first_row(array), array.astype(np.float32), array.astype(str))
        yield from (_as_type(array, t) for t in ("Float64", "string[python]", "category", object))
        yield _as_type(_mask_first_row(array).filled(np.nan), "Float64")


def _get_arguments(function, valid):
    parameters = inspect.signature(function).parameters.items()
    return {n: p.default for n, p in parameters if p.kind is not p.VAR_KEYWORD} | valid


def _iter_replacements(function, valid):
    """Yield every pair of an argument's name and an unusual value for it."""
    objects = [get_model("PPCA"), get_fit("PPCA"), get_fit("Changepoint")]
    for name, value in _get_arguments(function, valid).items():
        for replacement in [*SCALARS, *CONTAINERS, *objects, *_generate_variants(value)]:
            yield name, replacement


def _iter_float_arrays(result):
    """Every array of floats in a result. A model is fitted first, and then asked about its fit."""
    if isinstance(result, bz.Model):
        idata = result.fit(**SHORT, cores=1)
        assert "nan" not in f"{result} {result.describe(idata)}".split()
        yield from _iter_float_arrays([idata, result.priors])
        for method in (
            result.log_likelihood,
            functools.partial(result.predict, random_seed=1),
            lambda _: [(e := result.exact()).mean, e.sd],
        ):
            with contextlib.suppress(bz.InputError):
                yield from _iter_float_arrays(method(idata))
    elif isinstance(result, xr.DataTree):
        yield from _iter_float_arrays(
            [g.to_dataset() for n, g in result.children.items() if "_data" not in n]
        )
    elif isinstance(result, dict | xr.Dataset | pd.DataFrame):
        yield from _iter_float_arrays([values for _, values in result.items()])
    elif isinstance(result, list | tuple):
        for part in result:
            yield from _iter_float_arrays(part)
    elif isinstance(result, float | complex | np.ndarray | pd.Series | xr.DataArray):
        if (array := np.asarray(result)).dtype.kind in "fc":
            yield array
    elif isinstance(result, Exception) and not isinstance(result, bz.InputError):
        raise result
    elif type(result).__module__.startswith("bayeszoo"):
        assert " at 0x" not in repr(result)
        names = ("scores", "explained", "statistic", "p_value", "expected_score", "ranks")
        yield from _iter_float_arrays([getattr(result, name, None) for name in names])


def _has_missing_values(value):
    if isinstance(value, np.ma.MaskedArray):
        return True
    if isinstance(value, list | np.ndarray | pd.Series | pd.DataFrame):
        return pd.isna(np.array(value, object)).any()
    return False


def call_and_validate(group, call_name=None, /, **changed):
    """Assert that the result is finite, except in rows that were missing, and return its arrays."""
    call_name = call_name or group
    function, valid = get_calls(group)[call_name]
    arguments = {
        n: v.copy() if isinstance(v, xr.DataTree) else v for n, v in (valid | changed).items()
    }
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        warnings.simplefilter("error", RuntimeWarning)
        try:
            arrays = list(_iter_float_arrays(result := function(**arguments)))
        finally:
            plt.close("all")
    missing = any(map(_has_missing_values, changed.values())) and not isinstance(result, bz.Model)
    infinite = any("is given as infinite" in str(warning.message) for warning in raised)
    for array in arrays if call_name not in MAY_BE_NON_FINITE else ():
        assert (np.isfinite(array) | missing & np.isnan(array) | infinite & np.isinf(array)).all()
    return arrays


@pytest.fixture(scope="module", autouse=True)
def _write_input_files(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("inputs")):
        write_files()
        yield


def test_every_public_name_has_a_call():
    names = {*bz.__all__, *(f"data.{name}" for name in bz.data.__all__)} - {
        "data",
        "Model",
    }
    errors = {name for name in names if name.endswith(("Error", "Warning"))}
    assert names - errors <= CALLS.keys()


@pytest.mark.slow
@pytest.mark.parametrize("group", CALL_GROUPS)
def test_a_valid_call_returns_finite_values(group):
    for call_name in get_calls(group):
        is_raising = call_name in ALWAYS_RAISING
        with pytest.raises(bz.InputError) if is_raising else contextlib.nullcontext():
            call_and_validate(group, call_name)


@pytest.mark.slow
@pytest.mark.parametrize("group", CALL_GROUPS)
def test_every_replaced_argument_returns_finite_values_or_raises_input_error(group):
    failures = []
    for call_name, call in get_calls(group).items():
        for name, value in _iter_replacements(*call):
            try:
                _get_outcome(group, call_name, name, value)
            except Exception as error:
                failures.append(f"{call_name}({name}={reprlib.repr(value)}): {error!r}")
    assert not failures, "\n".join(failures)


def _get_outcome(group, call_name, name, value):
    try:
        return call_and_validate(group, call_name, **{name: value})
    except bz.InputError:
        return "InputError"


@pytest.mark.slow
@pytest.mark.parametrize("group", CALL_GROUPS)
def test_a_masked_cell_is_treated_as_missing(group):
    for call_name, (_, valid) in get_calls(group).items():
        for name, value in valid.items():
            if isinstance(value, np.ndarray) and "plot" not in call_name:
                masked = _mask_first_row(value.astype(float))
                actual = _get_outcome(group, call_name, name, masked)
                expected = _get_outcome(group, call_name, name, masked.filled(np.nan))
                np.testing.assert_equal(actual, expected)


@pytest.mark.parametrize("dtype", ["Float64", "string[python]", object])
@pytest.mark.parametrize("call_name", TABULAR_MODELS)
def test_the_dtype_of_a_column_does_not_change_the_result(call_name, dtype):
    name, valid = next(iter(CONSTRUCTOR_ARGUMENTS[call_name].items()))
    valid = WINS + 3 if valid is TABLE else valid
    others = {"totals": None} if name == "table" else {}
    results = (
        call_and_validate(call_name, **{name: v}, **others) for v in (valid, _as_type(valid, dtype))
    )
    for expected, actual in zip(*results, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-9)


SIZES = {"draws", "tune", "chains", "permutations", "simulations", "size", "matches", "most_ties"}
LIMIT_MESSAGE = "limit|at most"


@pytest.mark.parametrize("group", [group for group in CALL_GROUPS if group != "check"])
def test_a_size_above_its_limit_raises(group):
    for call_name, call in get_calls(group).items():
        for name in SIZES & _get_arguments(*call).keys():
            with pytest.raises(bz.InputError, match=LIMIT_MESSAGE):
                call_and_validate(group, call_name, **{name: 10**9 if name == "chains" else 10**12})


@pytest.mark.parametrize("name", CONSTRUCTOR_ARGUMENTS)
def test_every_method_raises_when_the_draws_exceed_the_memory_limit(name):
    for method in get_model(name).methods:
        with pytest.raises(bz.InputError, match="GB"):
            get_model(name).fit(method, 10**8, chains=1000)


@pytest.mark.parametrize("call_name", [*TABULAR_MODELS, "pca"])
def test_oversized_data_raise_before_they_are_copied(call_name):
    with pytest.raises(bz.InputError, match=LIMIT_MESSAGE):
        call_and_validate(
            call_name, **{next(iter(CALLS[call_name][1])): np.broadcast_to(1.0, (10**12, 1))}
        )


def test_too_many_players_raise():
    with pytest.raises(bz.InputError, match=r"(limit is|at most) 1,000,000"):
        bz.Hyperdirichlet(players=range(1_000_001))


@pytest.mark.parametrize("name", RESULT_BUILDERS)
def test_a_result_has_a_readable_repr(name):
    assert " at 0x" not in repr(RESULT_BUILDERS[name]())


@pytest.mark.parametrize(
    ("model", "arguments", "unused"),
    [
        (bz.Changepoint, {"location": [3], "mu": [0, 1], "sigma": 1}, {"min_size": 0}),
        (bz.Changepoint, {"location": [3], "mu": [0, 1], "sigma": 1}, {"expected_changes": -1}),
        (bz.ElasticNet, {"beta": [1, 2]}, {"features": 3}),
        (bz.ElasticNet, {"beta": [1, 2]}, {"penalty": -1}),
        (bz.PPCA, {"loadings": [[1], [2]], "noise_variance": 1}, {"components": 2}),
        (bz.PPCA, {"loadings": [[1], [2]], "noise_variance": 1}, {"variance_prior": 3}),
        (bz.PPCA, {"loadings": [[1], [2]], "noise_variance": 1}, {"loading_prior": (0, 1)}),
    ],
)
def test_simulate_validates_an_argument_that_it_does_not_use(model, arguments, unused):
    model.simulate(10, **arguments)
    with pytest.raises(bz.InputError, match=next(iter(unused))):
        model.simulate(10, **arguments, **unused)
