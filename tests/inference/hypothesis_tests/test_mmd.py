import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.monte_carlo import assert_mean

import bayeszoo as bz

ignore_model_warnings = pytest.mark.filterwarnings("ignore::bayeszoo.ModelWarning")
small_samples = st.lists(
    st.lists(st.integers(0, 3), min_size=2, max_size=2), min_size=2, max_size=5
)


def compute_mmd(a, b, beta, unbiased=False):
    def compute_kernel_mean(first, second, skip_diagonal):
        pairs = itertools.product(enumerate(first), enumerate(second))
        retained = [(x, y) for (i, x), (j, y) in pairs if not (skip_diagonal and i == j)]
        return np.mean([np.exp(-beta * np.sum(np.subtract(x, y) ** 2)) for x, y in retained])

    return (
        compute_kernel_mean(a, a, unbiased)
        + compute_kernel_mean(b, b, unbiased)
        - 2 * compute_kernel_mean(a, b, False)
    )


def compute_split_statistics(a, b, beta):
    pooled = [*a, *b]
    return np.array(
        [
            compute_mmd(
                [pooled[i] for i in members],
                [x for i, x in enumerate(pooled) if i not in members],
                beta,
            )
            for members in itertools.combinations(range(len(pooled)), len(a))
        ]
    )


@pytest.mark.slow
@ignore_model_warnings
@given(small_samples, small_samples, st.sampled_from([None, 0.01, 0.9]), st.sampled_from([0, 1e9]))
def test_mmd_test_matches_enumeration_with_ties_and_unequal_sizes(a, b, beta, offset):
    result = bz.mmd_test(np.add(a, offset), np.add(b, offset), beta, level=0.2)
    if beta is None:
        distances = [
            np.sum(np.subtract(x, y) ** 2) for x, y in itertools.combinations(a + b, 2) if x != y
        ]
        assert result.beta == pytest.approx(1 / np.median(distances or [1]))
    null = compute_split_statistics(a, b, result.beta)
    assert result.exact
    assert result.statistic == pytest.approx(null[0], abs=1e-12)
    assert result.unbiased == pytest.approx(compute_mmd(a, b, result.beta, True), abs=1e-12)
    assert result.p_value == pytest.approx(np.mean(null >= null[0] - 1e-13))
    pooled = [*a, *b]
    splits = [
        (members, sorted({*range(len(pooled))} - {*members}))
        for members in itertools.combinations(range(len(pooled)), len(a))
    ]
    null = np.array(
        [
            compute_mmd(*(np.take(pooled, indices, 0) for indices in split), result.beta, True)
            for split in splits
        ]
    )
    assert result.unbiased_p_value == pytest.approx(np.mean(null >= null[0] - 1e-13))
    assert result.rejected == (result.statistic > result.critical_value)


def test_random_permutations_estimate_the_exact_p_value():
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(11, 2)), rng.normal(0.5, size=(6, 2))
    p = bz.mmd_test(a, b, permutations=20_000).p_value
    result = bz.mmd_test(a, b, permutations=10_000, random_seed=1)
    assert not result.exact
    assert_mean((result.null >= result.statistic)[None], p, np.sqrt(p * (1 - p)))
    assert result.p_value == bz.mmd_test(a, b, permutations=10_000, random_seed=1).p_value


@pytest.mark.slow
@ignore_model_warnings
def test_mmd_test_has_nominal_type_one_error():
    rng = np.random.default_rng(2)
    results = [
        bz.mmd_test(rng.normal(size=(30, 3)), rng.normal(size=(8, 3)), None, 99, random_seed=rng)
        for _ in range(1500)
    ]
    assert_mean([[result.rejected for result in results]], 0.05, np.sqrt(0.05 * 0.95))
    assert not any(result.bound_rejects for result in results)


def test_bound_matches_gretton_for_equal_sizes():
    result = bz.mmd_test(np.arange(200.0), np.arange(200.0) + 900, permutations=99, level=0.1)
    assert result.bound**0.5 == pytest.approx(np.sqrt(2 / 200) * (1 + np.sqrt(2 * np.log(10))))
    assert result.bound_rejects


@ignore_model_warnings
@pytest.mark.parametrize("beta", [1e-18, 30])
def test_p_value_is_accurate_for_extreme_beta(beta):
    """Every kernel value is within rounding of 1, or of 0."""
    a = np.arange(0, 12, 1.5)
    assert bz.mmd_test(a, a + 100, beta, 20_000).p_value == pytest.approx(2 / 12_870)


@pytest.mark.parametrize("row", [0, 1])
def test_statistic_is_accurate_with_extreme_outlier(row):
    rng = np.random.default_rng(7)
    a, b = rng.normal(size=(12, 3)), rng.normal(1, size=(12, 3))
    a[row, 0] = b[row, 0] = 999_999_999
    result = bz.mmd_test(a, b, 0.2, 99)
    assert result.statistic == pytest.approx(compute_mmd(a, b, 0.2), abs=0.02)
