"""The validated input of a reduction, and the labeling of its results."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_count
from bayeszoo.core.limits import MAX_MAGNITUDE
from bayeszoo.core.validation import create_argument_error, validate_bool, validate_integer
from bayeszoo.inference.decomposition.principal_axes import PrincipalAxes, compute_principal_axes
from bayeszoo.inference.numerics.centering import (
    compute_column_means,
    compute_column_sds,
    sum_column_squares,
)
from bayeszoo.models.arguments import as_cells
from bayeszoo.models.measurements import (
    has_values,
    reject_row_numbers,
    select_complete_rows,
    validate_measurements,
    validate_new_points,
)


def has_labels(x: Any) -> bool:
    return isinstance(x, pd.DataFrame | pd.Series | xr.DataArray | dict)


class DataMatrix:
    """Rows that are entirely missing are omitted from `values`, and get NaN scores.

    Unless `copy` is true, `values` may be the caller's array. `values - shift` is centered.
    """

    def __init__(
        self, x: Any, components: int, standardize: bool = False, copy: bool = False
    ) -> None:
        count = validate_integer("components", components, 1)
        reject_row_numbers(x)
        self.frame = frame = validate_measurements(x, copy=copy)
        self.rows, self.columns, self.is_labeled = frame.index, frame.columns, has_labels(x)
        self.is_observed, self.values = has_values(frame), select_complete_rows(frame)
        self.scale = np.ones(len(self.columns))
        self.mean = self.shift = compute_column_means(self.values)
        self.components = pd.RangeIndex(count, name="component")
        if count > min(self.values.shape):
            limit = f"at most {min(self.values.shape):,} for {self}"
            raise create_argument_error("components", limit, count, "Each point must be a row.")
        if validate_bool("standardize", standardize):
            centered = self.values - self.mean
            sd = compute_column_sds(sum_column_squares(centered) / len(centered), self.mean)
            self.scale = np.where(sd > 0, sd, 1)
            self.values = centered * ((sd > 0) / self.scale)
            self.shift = np.zeros(len(self.columns))
        blocks = self.values[:9], self.values  # the first rows nearly always suffice
        if not any(np.abs(block - self.shift).max() > 1 / MAX_MAGNITUDE for block in blocks):
            raise InputError(f"x does not vary by more than {1 / MAX_MAGNITUDE:g} in any column.")

    @cached_property
    def centered(self) -> Floats:
        return self.values - self.shift

    def compute_axes(self, count: int) -> PrincipalAxes:
        return compute_principal_axes(self.values, self.shift, count)

    def __str__(self) -> str:
        n, q = self.values.shape
        missing = "" if n == len(self.rows) else f" ({len(self.rows) - n:,} missing, omitted)"
        return f"{format_count(n, 'point')}{missing} in {format_count(q, 'dimension')}"

    def encode_new_rows(self, x: Any, encode: Callable[[Floats], Floats]) -> Any:
        """Apply the training data's centering and scaling to `x`, and then `encode`."""
        frame = validate_new_points(x, self.columns)
        scores = encode((frame.to_numpy() - self.mean) / self.scale)
        return pd.DataFrame(scores, frame.index, self.components) if has_labels(x) else scores

    def align_labels(self, labels: Any) -> pd.Series[Any] | None:
        """Return the labels of the observed rows, matched by index where both have one."""
        if labels is None:
            return None
        if isinstance(labels, pd.DataFrame) and labels.shape[1] == 1:
            labels = labels.iloc[:, 0]
        if (shape := as_cells("labels", labels).shape) != self.rows.shape:
            raise create_argument_error("The shape of labels", str(self.rows.shape), shape)
        has_index = isinstance(labels, pd.Series) and self.is_labeled and self.rows.is_unique
        if has_index and self.rows.isin(labels.index).all():
            labels = labels.loc[self.rows]
        return pd.Series(labels)[self.is_observed]

    def label_scores(self, scores: Floats) -> Any:
        padded = np.full((len(self.rows), scores.shape[1]), np.nan)
        padded[self.is_observed] = scores
        return pd.DataFrame(padded, self.rows, self.components) if self.is_labeled else padded

    def label_weights(self, weights: Floats) -> Any:
        """Return a copy of an array by (feature, component), as a DataFrame if `x` had labels."""
        weights = weights.copy()
        return pd.DataFrame(weights, self.columns, self.components) if self.is_labeled else weights
