import pandas as pd
import pytest
from support.monte_carlo import assert_mean
from support.regression_cases import simulate_data

import bayeszoo as bz


def test_predict_matches_columns_by_name():
    x, y = simulate_data(50, 3)
    model = bz.ElasticNet(frame := pd.DataFrame(x, columns=[*"abc"]), y, 0.01)
    new_rows = frame.iloc[[7, 2], ::-1]
    idata = model.predict(model.fit(random_seed=1), 2, x=new_rows)
    estimate = model.estimate(idata)
    for row in (7, 2):
        expected = float(estimate["intercept"] + estimate["beta"].to_numpy() @ x[row])
        assert_mean(idata.predictions["y"].sel(observation=row), expected)


@pytest.mark.slow
def test_fit_warns_when_posterior_overshrinks():
    x, y = bz.ElasticNet.simulate(100, beta=[2, -1] + [0] * 998, random_seed=1).data
    with pytest.warns(bz.ModelWarning, match="puts 0"):
        bz.ElasticNet(x, y).fit(
            draws=100, tune=100, compute_convergence_checks=False, random_seed=1
        )
