import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeszoo as bz


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("unit", [1e-90, 1, 1e90])
def test_mean_tests_matches_scipy_and_isolates_degenerate_columns(pooled, unit):
    rng = np.random.default_rng(3)
    a, b = (
        pd.DataFrame(rng.normal(0, sd, (n, 7)), columns=[*"abcdefg"]) for n, sd in ((9, 1), (5, 3))
    )
    a.loc[[0, 4], "b"] = a["c"] = np.nan
    a["d"] = b["d"] = a["e"] = a["f"] = 0.1
    b["e"] = 0.3
    p = bz.mean_tests(a * unit, (b * unit).iloc[:, ::-1], pooled)
    for name in "abfg":
        first = a[name].dropna()
        summaries = first.mean(), first.std(), len(first), b[name].mean(), b[name].std(), len(b)
        assert p[name] == pytest.approx(stats.ttest_ind_from_stats(*summaries, pooled).pvalue)
    assert p[["c", "d"]].isna().all()
    assert p["e"] == pytest.approx(1 / 2002)  # one split of the 14 into 9 and 5
