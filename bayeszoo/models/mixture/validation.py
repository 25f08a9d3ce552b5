"""Validation of the mixture's columns and row selections."""

import math
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.validation import create_argument_error, validate_integer, validate_sequence

_SAMPLE_SIZE = 5000  # rows among which the distinct ones are counted
_RTOL, _ATOL = 1e-6, 1e-14  # of a residual sd, relative to a typical and to the largest deviation


def validate_row_indices(rows: Any, size: int) -> Ints:
    rows = validate_sequence("rows", rows, "indices")
    indices = [validate_integer("An index in rows", row, 0, size - 1) for row in rows]
    if not indices or len(set(indices)) < len(indices):
        raise create_argument_error("rows", "one or more distinct indices", indices)
    return np.array(indices)


def reject_redundant_columns(values: Floats, names: pd.Index, component_count: int) -> None:
    """A direction of zero variance favors large components, and so would merge the clusters."""
    size, d = values.shape
    sample = values[:: math.ceil(size / _SAMPLE_SIZE)]
    # A few distinct points can be linearly dependent by chance.
    if component_count == 1 or len(np.unique(sample, axis=0)) <= d + 5 * component_count:
        return
    if len(constant := names[np.ptp(values, axis=0) == 0]):
        raise InputError(f"Column {constant[0]!r} is constant, so its variance is 0. Drop it.")
    # The tolerance uses the median deviation: an outlier makes any two columns nearly proportional.
    scaled = values - np.median(values, axis=0)
    scaled /= np.abs(scaled).max(axis=0)
    r = np.linalg.qr(np.column_stack([np.ones(size), scaled]), mode="r")
    residual_sd = np.abs(np.diag(r))[1:] / np.sqrt(size)
    if len(redundant := names[residual_sd < _RTOL * np.median(np.abs(scaled), axis=0) + _ATOL]):
        raise InputError(
            f"Column {redundant[0]!r} is a linear function of the preceding columns, so the "
            "covariances would be singular. Drop it."
        )
