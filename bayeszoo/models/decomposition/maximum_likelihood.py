"""The maximum-likelihood estimate of probabilistic PCA (Tipping and Bishop, 1999)."""

import math
from typing import Any

import numpy as np

from bayeszoo.core.errors import InputError
from bayeszoo.core.validation import create_argument_error
from bayeszoo.models.decomposition.data_matrix import DataMatrix
from bayeszoo.models.decomposition.reduction import Reduction

_MIN_RESIDUAL_FRACTION = 1e-13  # about 500 float64 rounding errors of the total sum of squares


class PPCAEstimate(Reduction):
    """The result of `PPCA.mle`. Its `scores` are the latent variables' conditional means.

    See `Reduction` for the shared attributes.

    Attributes
    ----------
    noise_variance : float
        The maximum-likelihood noise variance.
    loglik : float
        The maximum of the log likelihood.
    """

    title = "Probabilistic PCA"

    def __init__(self, matrix: DataMatrix) -> None:
        (n, q), k = matrix.values.shape, len(matrix.components)
        if k > (limit := min(n - 2, q - 1)):
            hint = "" if limit > 0 else "PPCA needs at least 3 points and 2 columns."
            requirement = f"at most {max(limit, 0):,} for {matrix}, since more leave no noise"
            raise create_argument_error("components", requirement, k, hint)
        super().__init__(matrix)
        directions, scores, squares, residual = self._axes
        if residual < _MIN_RESIDUAL_FRACTION * self._axes.total:
            raise InputError(
                f"components={k:,} leaves no noise, so the likelihood is unbounded. Reduce "
                "components, or rescale the columns if their units differ greatly."
            )
        # The divisor is q - k even if n < q, where most of those eigenvalues are zero.
        self.noise_variance, variances = residual / n / (q - k), squares / n
        norms = np.sqrt(np.maximum(variances - self.noise_variance, 0))
        self._backward_map = directions * norms
        self._forward_map = self._backward_map / variances
        self._training_scores = scores * (norms / variances)
        self.reconstruction_error = residual + float(squares @ (1 - norms**2 / variances) ** 2)
        log_determinant = np.log(variances).sum() + (q - k) * math.log(self.noise_variance)
        self.loglik = float(-n / 2 * (q * (math.log(2 * math.pi) + 1) + log_determinant))
        self._method_description = (
            f"{matrix}\nx ~ Normal(mean, loadings loadings' + noise_variance I)"
        )

    @property
    def loadings(self) -> Any:
        """An array or DataFrame by (feature, component), rotated onto the principal axes."""
        return self._matrix.label_weights(self._backward_map)

    def __repr__(self) -> str:
        return (
            f"The maximum-likelihood noise variance is {self.noise_variance:.8g}, and the log "
            f"likelihood is {self.loglik:,.3f}."
        )
