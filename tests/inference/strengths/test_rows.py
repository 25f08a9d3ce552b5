import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from bayeszoo.inference.strengths.rows import Rows


@given(st.lists(st.lists(st.sampled_from([0, 0, 1, 1, 2.5]), min_size=4, max_size=4), min_size=1))
def test_compress_matrix_is_lossless_and_adds_no_entries(rows):
    matrix = sparse.csr_array(np.array(rows, float))
    nested = Rows.compress_matrix(matrix)
    np.testing.assert_array_equal(nested.to_matrix(4).toarray(), rows)
    assert len(nested.column) <= matrix.nnz
