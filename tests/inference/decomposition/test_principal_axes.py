import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg
from support.decomposition_cases import simulate_points

import bayeszoo as bz


def assert_pca_matches_svd(x, count):
    result = bz.pca(x, count)
    _, singular, axes = np.linalg.svd(centered := x - x.mean(axis=0), full_matrices=False)
    tolerance = 1e-24 * singular[0] ** 2 + 1e-27 * (x**2).sum()
    residual = (singular[count:] ** 2).sum()
    assert result.reconstruction_error == pytest.approx(residual, rel=1e-7, abs=tolerance)
    np.testing.assert_allclose(
        (result.scores**2).sum(axis=0), singular[:count] ** 2, 1e-7, tolerance
    )
    np.testing.assert_allclose(result.forward @ result.backward, np.eye(count), atol=1e-9)
    np.testing.assert_allclose(result.scores, centered @ result.backward, atol=1e-7 * singular[0])
    return result, axes[:count]


@given(st.integers(2, 12), st.integers(1, 12), st.data())
def test_pca_matches_truncated_svd_at_any_shape_and_scale(size, features, data):
    units = 10.0 ** np.array(
        data.draw(st.lists(st.integers(-4, 4), min_size=features, max_size=features))
    )
    x = (simulate_points(size, features) + data.draw(st.sampled_from([0, 30, 1e5]))) * units
    assert_pca_matches_svd(x, data.draw(st.integers(1, min(size, features))))


@pytest.mark.parametrize(
    ("shape", "rank"), [((900, 700), 6), ((700, 900), 6), ((900, 700), 0), ((400, 450), 0)]
)
def test_lanczos_axes_match_svd(shape, rank):
    result, axes = assert_pca_matches_svd(simulate_points(*shape, rank) + 50, 3)
    np.testing.assert_allclose(np.abs(result.forward @ axes.T), np.eye(3), atol=1e-6)


@pytest.mark.parametrize("shape", [(450, 400), (700, 600)], ids=["explicit Gram", "implicit Gram"])
@pytest.mark.parametrize(("unit", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e6)])
def test_lanczos_variances_do_not_depend_on_units_or_offset(shape, unit, offset):
    x = simulate_points(*shape, rank=2)
    np.testing.assert_allclose(bz.pca(x * unit + offset, 3).shares, bz.pca(x, 3).shares, 1e-7)


@pytest.mark.parametrize("width", [10, 50])
def test_lanczos_finds_both_copies_of_repeated_eigenvalues(width):
    """The nonconstant eigenvectors of a circulant covariance come in sine and cosine pairs."""
    assert_pca_matches_svd(linalg.circulant(np.exp(-((np.arange(-300, 300) / width) ** 2))), 4)
