import numpy as np
import pytest
from support.regression_cases import simulate_data

import bayeszoo as bz


def test_cross_validate_is_leave_one_out_when_folds_exceed_rows():
    x, y = simulate_data(9, 4)
    errors = [
        (y[i] - bz.ElasticNet(np.delete(x, i, 0), np.delete(y, i), 0.2).solve().predict(x[i])[0])
        ** 2
        for i in range(9)
    ]
    actual = bz.ElasticNet(x, y).cross_validate([0.2]).iloc[0]
    assert actual.tolist() == pytest.approx([np.mean(errors), np.std(errors, ddof=1) / 3], rel=1e-3)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("noise", [1, 1e-6])
def test_cross_validate_with_pooled_statistics_matches_separate_fits(noise, standardize, intercept):
    """The last column is constant in the fold that holds out row 7."""
    x, y = simulate_data(203, 4)
    x, y = np.c_[x + 3, np.where(np.arange(203) == 7, 5, 0.1)], x[:, 0] + 3 + noise * y
    arguments, penalties = {"standardize": standardize, "intercept": intercept}, [0.1, 1e-5 * noise]
    fold, errors = np.random.default_rng(0).permutation(203) % 5, np.empty((203, 2))
    for is_held_out in fold == np.arange(5)[:, None]:
        path = bz.ElasticNet(x[~is_held_out], y[~is_held_out], **arguments).path(
            penalties, tolerance=1e-13
        )
        errors[is_held_out] = (
            path.intercept.to_numpy() + x[is_held_out] @ path.to_numpy().T - y[is_held_out, None]
        )
    actual = bz.ElasticNet(x, y, **arguments).cross_validate(penalties, 5)["error"]
    np.testing.assert_allclose(actual, (errors**2).mean(axis=0), rtol=1e-3)


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
@pytest.mark.parametrize("standardize", [True, False])
def test_default_penalty_predicts_accurately_in_any_units(unit, standardize):
    """For y in large units the L2 term dominates, far below the path's first penalty."""
    x, y = simulate_data(400, 4)
    model = bz.ElasticNet(x * [1, 1e-3, 1e3, 1], y * unit, standardize=standardize)
    assert np.mean((model.solve().predict(model.x) / unit - y) ** 2) < 1.1
    if standardize:
        assert 0.9 < model.fit(random_seed=1).posterior["sigma"].mean() / unit < 1.1


def test_search_extends_the_grid_for_nearly_collinear_columns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 1)) + 1e-3 * rng.normal(size=(300, 20))
    actual = bz.ElasticNet(x, 1000 * (x[:, 0] - x[:, 1]) + 0.1 * rng.normal(size=300)).solve()
    np.testing.assert_allclose(actual[:2], [1000, -1000], atol=30)
