import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bz.fdr([0.1, 1.2]), "of 1 must be .* got '1.2'"),
        (lambda: bz.fdr({"gene": "<0.001"}), "of gene must be .* got '<0.001'"),
        (lambda: bz.fdr([0.1], method="holm"), "'quadratic'"),
        (lambda: bz.fdr([0.1], level=5), "between 0 and 1"),
        (lambda: bz.mmd_test(np.eye(3), np.eye(4)), "columns must be a's, 3, got 4"),
        (lambda: bz.mmd_test([1], [2, 3]), "at least 2 rows each"),
        (lambda: bz.mmd_test(np.ones(9000), np.ones(9000)), "limit"),
        (lambda: bz.mean_tests({"a": [1, 2], "b": [1, 3]}, {"a": [1, 2], "c": [1, 3]}), "b, c"),
    ],
)
def test_invalid_input_raises_with_its_cause(call, message):
    with pytest.raises(bz.InputError, match=message):
        call()


def test_mean_tests_matches_reordered_integer_column_labels():
    a, b = (
        pd.DataFrame(part) for part in np.random.default_rng(6).normal([0, 9, 99], size=(2, 9, 3))
    )
    pd.testing.assert_series_equal(bz.mean_tests(a, b[[2, 0, 1]]), bz.mean_tests(a, b))
