import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz


@pytest.mark.slow
def test_estimates_satisfy_totals_and_bounds():
    table, truth = bz.CensoredMultinomial.simulate(
        [30] * 40, p=np.arange(1, 13) / 78, random_seed=1
    )
    model = bz.CensoredMultinomial(table, 30)
    idata = model.fit(random_seed=1)
    cells, completed = model.hidden_cells(idata), truth["counts"].copy()
    completed[completed <= 4] = model.estimate(idata)["hidden"]
    assert (completed.sum(axis=1) == 30).all()
    assert cells["mode"].between(cells["least"], cells["most"]).all()
    assert (
        pd.Series(truth["hidden"], cells.index).between(cells["eti95_lb"], cells["eti95_ub"]).mean()
        > 0.93
    )
    with pytest.raises(bz.InputError, match=r"at least \d\.\de\d\d+ completions"):
        model.exact()
