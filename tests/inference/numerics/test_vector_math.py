import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bayeszoo.inference.numerics import vector_math


@numba.njit
def exp(x):
    return vector_math.exp(x)


@numba.njit
def log(x):
    return vector_math.log(x)


@numba.njit
def compute_log_sum(x):
    return vector_math.exponentiate_weights(x)[1]


def test_exp_and_log_are_within_three_ulps():
    rng = np.random.default_rng(1)
    for x in [*rng.uniform(-707, 709, 2000), *rng.normal(size=2000), 0.0]:
        np.testing.assert_array_max_ulp(exp(x), np.exp(x), 3)
        np.testing.assert_array_max_ulp(log(np.exp(x)), np.log(np.exp(x)), 3)
    assert exp(-np.inf) == exp(-1e300) == exp(-709.0) == 0


@given(st.lists(st.floats(-1e30, 1e30) | st.just(-np.inf), max_size=70))
def test_log_sums_match_numpy(values):
    expected = np.logaddexp.reduce(values)
    np.testing.assert_allclose(
        compute_log_sum(np.array(values, float)), expected, rtol=1e-13, atol=1e-13
    )
