import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.oracles import elastic_net as oracle
from support.regression_cases import UNSCALED_NO_INTERCEPT, simulate_data

import bayeszoo as bz


def assert_optimal(model, path):
    for penalty, beta in path.iterrows():
        assert (
            oracle.compute_kkt_violation(model, beta.to_numpy(), path.intercept[penalty], penalty)
            < 1.01e-9
        )


@pytest.mark.slow
@given(
    st.integers(3, 25),
    st.integers(1, 40),
    st.sampled_from([0, 0.9, 0.9999, 1]),
    st.booleans(),
    st.booleans(),
    st.sampled_from([1e-6, 1, 1e6]),
)
def test_path_satisfies_kkt_conditions(
    row_count, feature_count, correlation, standardize, intercept, unit
):
    x, y = simulate_data(row_count, feature_count, correlation)
    x = np.column_stack([(x + 2) * np.geomspace(0.1, 30, feature_count), np.full(row_count, 0.1)])
    model = bz.ElasticNet(x, y * unit, standardize=standardize, intercept=intercept)
    path = model.path()
    assert_optimal(model, path)
    assert not path.iloc[0].abs().max() > 1e-12 * unit
    assert (np.diff(path.gamma) >= -1e-6 * path.gamma.max()).all()


@pytest.mark.parametrize("shape", [(80, 1500), (600, 150), (120, 120)])
def test_path_is_optimal_for_large_data_and_unsorted_penalties(shape):
    model = bz.ElasticNet(*simulate_data(*shape, 0.8))
    assert_optimal(model, model.path([1e-4, 3, 0.02]))


def test_path_is_optimal_for_square_data_and_dominant_l1_term():
    x, y = simulate_data(300, 300, 0.9)
    model = bz.ElasticNet(x, 1e-5 * y)
    assert_optimal(model, model.path([1e-12]))


@pytest.mark.filterwarnings("ignore::bayeszoo.ConvergenceWarning")
def test_solve_without_penalty_is_stable_for_nearly_collinear_columns():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x = 200 + rng.normal(size=(300, 1)) + 1e-6 * rng.normal(size=(300, 3))
        model = bz.ElasticNet(x, x[:, 0] - 200, 0, **UNSCALED_NO_INTERCEPT)
        assert oracle.compute_kkt_violation(model, model.solve().to_numpy(), 0, 0) < 1e-5
