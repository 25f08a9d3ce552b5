import numpy as np
import pytest
from scipy import special

from bayeszoo.inference.mixture.exact import compute_log_partition_count


@pytest.mark.parametrize(("size", "components"), [(1, 1), (3, 7), (12, 3), (20, 20), (9, 1)])
def test_log_partition_count_matches_stirling_numbers(size, components):
    count = special.stirling2(size, np.arange(1, components + 1), exact=True).sum()
    assert compute_log_partition_count(size, components) == pytest.approx(
        np.log(float(count)), abs=1e-9
    )
