import numpy as np
import pandas as pd
import pytest
from support.mixture_data import FIT_OPTIONS, simulate_points

import bayeszoo as bz


@pytest.fixture
def frame():
    x, _ = simulate_points([(0, 0), (6, 6)], 40)
    return pd.DataFrame(x, [f"r{i}" for i in range(40)], ["a", "b"])


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda x: x.assign(a=x["a"].mask(x.index == "r7")), "columns a, in the rows r7"),
        (lambda x: x.assign(b=np.inf), "'b' is 'inf' in row r0"),
        (lambda x: x.assign(kind="x"), "'kind' is 'x'"),
        (lambda x: x.assign(rownames=range(1, 41)), "'rownames' numbers the rows"),
        (lambda x: x.assign(c=5.0), "'c' is constant"),
        (lambda x: x.assign(total=x.sum(axis=1)), "'total' is a linear function"),
        (lambda x: [], "no values"),
        (lambda x: np.ones((3, 2, 2)), "must be a table"),
        (lambda x: np.ones((3, 300)), "limits"),
        (lambda x: x * 1e-110, "range must be 0 or at least 1e-100"),
    ],
)
def test_constructor_raises_when_data_are_invalid(frame, transform, message):
    with pytest.raises(bz.InputError, match=message):
        bz.GaussianMixture(transform(frame), 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"components": 0}, "components"),
        ({"sigma": "same"}, "sigma"),
        ({"sigma": [1, 2, 3]}, "each of the 2 columns"),
        ({"concentration": [1, 2]}, "interchangeable"),
        ({"mean_prior": "flat"}, "if sigma is a number"),
        ({"variance_prior": (1, 1)}, "must exceed 1"),
        ({"mean_prior": (0, [1, 2]), "variance_prior": (5, 1)}, "proportional"),
        ({"concentration": 1e7}, r"at most 1e\+06, got 10000000"),
        ({"sigma": 1, "variance_prior": (5, 1)}, r"None if sigma is a number, got \(5, 1\)"),
        ({"sigma": 1e-40}, r"/ sigma must be at most 1e\+30"),
    ],
)
def test_constructor_raises_when_argument_is_invalid(frame, arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.GaussianMixture(frame, **{"components": 2} | arguments)


def test_constructor_raises_when_flat_prior_has_too_few_points(frame):
    with pytest.raises(bz.InputError, match="a point for each"):
        bz.GaussianMixture(frame[:1], 2, sigma=1, mean_prior="flat")


@pytest.mark.parametrize("rows", [[], [0, 0], [40], [-1], 3])
def test_co_clustering_raises_when_rows_are_invalid(frame, rows):
    model = bz.GaussianMixture(frame, 2, sigma=1)
    with pytest.raises(bz.InputError, match="rows must be"):
        model.co_clustering(model.fit(draws=5, tune=5, **FIT_OPTIONS), rows)
