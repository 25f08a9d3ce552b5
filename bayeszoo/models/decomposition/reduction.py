"""The base class of PCA, the autoencoder and the maximum-likelihood estimate of PPCA."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_count
from bayeszoo.core.lazy_types import Figure
from bayeszoo.core.validation import validate_integer
from bayeszoo.models.decomposition.data_matrix import DataMatrix, has_labels
from bayeszoo.models.measurements import validate_new_points
from bayeszoo.reporting.report import Picture, Report, Table


class Reduction:
    """A forward map from points to scores, and a backward map.

    Results are DataFrames if the data had labels, and arrays otherwise.

    Attributes
    ----------
    reconstruction_error : float
        The sum of squared errors over all points and features.
    """

    title: str
    reconstruction_error: float
    _training_scores: Floats
    _forward_map: Floats  # by (feature, component)
    _backward_map: Floats  # by (feature, component)
    _method_description: str

    def __init__(self, matrix: DataMatrix) -> None:
        self._matrix = matrix
        self._axes = matrix.compute_axes(len(matrix.components))

    @property
    def mean(self) -> Any:
        """The column means, as an array or Series."""
        matrix = self._matrix
        return pd.Series(matrix.mean, matrix.columns) if matrix.is_labeled else matrix.mean.copy()

    @cached_property
    def scores(self) -> Any:
        """The scores of the data, as an array or DataFrame by (point, component)."""
        return self._matrix.label_scores(self._training_scores)

    @property
    def explained(self) -> float:
        """The fraction of the total sum of squares that the reconstruction explains, as a float."""
        return 1 - self.reconstruction_error / self._axes.total

    def transform(self, x: Any) -> Any:
        """Apply the forward map to new points.

        Parameters
        ----------
        x : array_like or DataFrame
            One row per point. Named columns are matched by name.

        Returns
        -------
        ndarray or DataFrame
            The scores by (point, component).
        """
        return self._matrix.encode_new_rows(x, self._encode_points)

    def reconstruct(self, scores: Any = None) -> Any:
        """Apply the backward map.

        Parameters
        ----------
        scores : array_like or DataFrame, optional
            Scores by (point, component). The default is those of the data.

        Returns
        -------
        ndarray or DataFrame
            The reconstructed points, in the data's units.
        """
        matrix, scores = self._matrix, self.scores if scores is None else scores
        frame = validate_new_points(scores, matrix.components, "scores")
        values = matrix.mean + matrix.scale * self._decode_scores(frame.to_numpy())
        return pd.DataFrame(values, frame.index, matrix.columns) if has_labels(scores) else values

    def plot(self, labels: Any = None) -> Figure:
        """Plot the scores of the first four components.

        Parameters
        ----------
        labels : array_like or Series, optional
            One label per point, which sets its colour.

        Returns
        -------
        matplotlib.figure.Figure
            A scatter plot per pair of components, or a histogram of a single one.
        """
        from bayeszoo.models.decomposition.plotting import plot_scores

        return plot_scores(self._training_scores, self._matrix.align_labels(labels))

    def plot_scree(self, components: int = 20) -> Figure:
        """Plot the fraction of the variance along each principal axis.

        Parameters
        ----------
        components : int, default 20
            The number of axes. The retained ones are always included.

        Returns
        -------
        matplotlib.figure.Figure
            The scree plot.
        """
        from bayeszoo.models.decomposition.plotting import plot_variance_shares

        matrix, retained_count = self._matrix, len(self._matrix.components)
        count = max(validate_integer("components", components, 1), retained_count)
        axes = matrix.compute_axes(min(count, *matrix.values.shape))
        if not math.isclose(axes.total, self._axes.total, rel_tol=1e-6):
            raise InputError(
                "x has been changed in place since this result was computed. Recompute it."
            )
        return plot_variance_shares(axes.sums_of_squares / axes.total, retained_count)

    def __repr__(self) -> str:
        matrix = self._matrix
        return (
            f"{self.title} of {matrix}, with {format_count(len(matrix.components), 'component')}, "
            f"explains {self.explained:.4%} of the variance. The sum of squared errors is "
            f"{self.reconstruction_error:,.10g}."
        )

    def _build_report(self, labels: Any = None) -> Report:
        matrix = self._matrix
        scores = pd.DataFrame(np.asarray(self.scores), matrix.rows, matrix.components)
        weights = pd.DataFrame(self._backward_map, matrix.columns, matrix.components)
        summary = weights.add_prefix("component ").assign(mean=matrix.mean)
        return Report(
            title=self.title,
            headline=repr(self),
            model=self._method_description,
            pictures={
                "picture": Picture("Each point's scores.", lambda: self.plot(labels)),
                "scree": Picture("The variance along each principal axis.", self.plot_scree),
            },
            tables={
                "summary": Table("Feature means and backward map.", summary),
                "scores": Table("Each point's scores.", scores),
            },
        )

    def _encode_points(self, centered: Floats) -> Floats:
        return centered @ self._forward_map

    def _decode_scores(self, scores: Floats) -> Floats:
        return scores @ self._backward_map.T
