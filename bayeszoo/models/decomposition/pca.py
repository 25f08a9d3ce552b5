"""Principal component analysis."""

from typing import Any

import pandas as pd

from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.models.decomposition.data_matrix import DataMatrix
from bayeszoo.models.decomposition.reduction import Reduction


class PrincipalComponents(Reduction):
    """The result of `pca`. See `Reduction` for the shared attributes."""

    title = "PCA"

    def __init__(self, matrix: DataMatrix) -> None:
        super().__init__(matrix)
        self._training_scores, self.reconstruction_error = self._axes.scores, self._axes.residual
        self._forward_map = self._backward_map = self._axes.directions
        scaled = " and divided by their sd" if (matrix.scale != 1).any() else ""
        self._method_description = (
            f"The columns are centred{scaled}.\n"
            "F and R minimise the sum over the points of |x - R F x|^2."
        )

    @property
    def forward(self) -> Any:
        """F, an array or DataFrame by (component, feature). A centered point's scores are F x."""
        return self.backward.T

    @property
    def backward(self) -> Any:
        """R, an array or DataFrame by (feature, component). The reconstruction is R F x."""
        return self._matrix.label_weights(self._backward_map)

    @property
    def shares(self) -> FloatSeries:
        """The fraction of the variance that each component explains, as a Series."""
        return pd.Series(self._axes.sums_of_squares / self._axes.total, self._matrix.components)


def pca(x: Any, components: int, *, standardize: bool = False) -> PrincipalComponents:
    """Compute the linear maps to fewer dimensions and back with the least squared error.

    Parameters
    ----------
    x : array_like or DataFrame
        One row per point. A row may be entirely missing, but not partly.
    components : int
        The number of principal components to retain.
    standardize : bool, default False
        Divide each column by its standard deviation first, for columns in different units.
        Errors are then on that scale.

    Returns
    -------
    PrincipalComponents
        The scores, both maps and the reconstruction error.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> x, _ = bz.PPCA.simulate(50, loadings=[[3], [2], [1]], noise_variance=0.1, random_seed=1)
    >>> result = bz.pca(x, 1)
    >>> result.scores.shape, result.explained > 0.95
    ((50, 1), True)
    """
    return PrincipalComponents(DataMatrix(x, components, standardize))
