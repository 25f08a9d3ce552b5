import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bayeszoo as bz


@given(
    st.lists(st.floats(0, 1) | st.sampled_from([0, 0.01, 0.02, 1]), min_size=1, max_size=15),
    st.sampled_from(["bh", "by", "quadratic"]),
    st.sampled_from([0.0513, 0.317]),
)
def test_fdr_matches_the_step_up_definition(p, method, level):
    m = len(p)
    shape = {
        "bh": lambda k: k,
        "by": lambda k: k / sum(1 / j for j in range(1, m + 1)),
        "quadratic": lambda k: k * (k + 1) / (2 * m),
    }[method]
    significant = [x for k, x in enumerate(sorted(p), 1) if x <= level * shape(k) / m]
    discoveries = bz.fdr([np.nan, *p], level, method)
    assert discoveries["rejected"].tolist() == [
        False,
        *(x <= max(significant, default=-1) for x in p),
    ]
    assert discoveries.largest_p == max(significant, default=None)
    if method != "quadratic":
        expected = stats.false_discovery_control(np.array(p, float), method=method)
        # Subnormal numbers have an absolute rounding error, not a relative one.
        np.testing.assert_allclose(discoveries["adjusted"][1:], expected, atol=1e-320)
