"""The autoencoder with one hidden layer."""

from typing import Any

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import ConvergenceWarning, emit_warning
from bayeszoo.core.validation import create_argument_error, validate_choice, validate_positive
from bayeszoo.inference.decomposition.autoencoder import ACTIVATIONS, train_network
from bayeszoo.models.decomposition.data_matrix import DataMatrix
from bayeszoo.models.decomposition.reduction import Reduction

_RANK_TOLERANCE = 1e-20  # a ratio of squared singular values, so 1e-10 of the largest sd
_MIN_EXCESS = 1e-10  # over PCA's error, as a fraction of the total; less is rounding error


class Autoencoder(Reduction):
    """The result of `autoencoder`. See `Reduction` for the shared attributes.

    Attributes
    ----------
    activation : str
        The name of the hidden units' activation function.
    pca_error : float
        PCA's reconstruction error, which is a lower bound on the network's.
    iteration_count : int
        The number of L-BFGS iterations from the final starting point.
    """

    title = "An autoencoder"

    def __init__(self, matrix: DataMatrix, activation: str, tolerance: float) -> None:
        super().__init__(matrix)
        axes, squares = self._axes, self._axes.sums_of_squares
        if squares[-1] < _RANK_TOLERANCE * squares[0]:
            raise create_argument_error(
                "components", "at most the rank of centered x", len(squares)
            )
        target_error = axes.residual + max(tolerance * axes.residual, _MIN_EXCESS * axes.total)
        network = train_network(matrix.centered, axes, ACTIVATIONS[activation], target_error)
        self.activation, self.pca_error = activation, axes.residual
        self._network, self.iteration_count = network, network.iteration_count
        self._forward_map, self._backward_map = network.encoder, network.decoder.T
        self._training_scores = self._encode_points(matrix.centered)
        self._method_description = (
            f"The scores are h = {activation}(F x + c), and the reconstruction is R h + b.\n"
            f"Training from the principal axes took {self.iteration_count:,} L-BFGS iterations."
        )
        errors = matrix.centered - self._decode_scores(self._training_scores)
        self.reconstruction_error = float((errors**2).sum())
        if self.reconstruction_error > target_error:
            emit_warning(
                f"Training stopped at an error of {self.reconstruction_error:.7g}, where PCA's is "
                f"{axes.residual:.7g}. Try standardize=True or another activation.",
                ConvergenceWarning,
            )

    @property
    def encoder(self) -> tuple[Any, Floats]:
        """The tuple of F, by (component, feature), and c. The scores are activation(F x + c)."""
        weights = self._forward_map / self._matrix.scale[:, None]
        bias = self._network.encoder_bias - self._matrix.mean @ weights
        return self._matrix.label_weights(weights).T, bias

    @property
    def decoder(self) -> tuple[Any, Floats]:
        """The tuple of R, by (feature, component), and b. The reconstruction is R scores + b."""
        matrix = self._matrix
        bias = matrix.mean + matrix.scale * self._network.decoder_bias
        return matrix.label_weights(matrix.scale[:, None] * self._backward_map), bias

    def __repr__(self) -> str:
        return f"{super().__repr__()} PCA's, a lower bound, is {self.pca_error:,.10g}."

    def _encode_points(self, centered: Floats) -> Floats:
        inputs = centered @ self._forward_map + self._network.encoder_bias
        return ACTIVATIONS[self.activation].function(inputs)

    def _decode_scores(self, scores: Floats) -> Floats:
        return super()._decode_scores(scores) + self._network.decoder_bias


def autoencoder(
    x: Any,
    components: int,
    activation: str = "tanh",
    *,
    standardize: bool = False,
    tolerance: float = 1e-3,
) -> Autoencoder:
    """Train the network x -> h = activation(F x + c) -> R h + b by least squares.

    Training is deterministic. It emits a ConvergenceWarning if it does not reach `tolerance`.

    Parameters
    ----------
    x : array_like or DataFrame
        One row per point. A row may be entirely missing, but not partly.
    components : int
        The number of hidden units.
    activation : {"tanh", "logistic", "relu", "softplus", "identity"}, default "tanh"
        The activation function of the hidden units.
    standardize : bool, default False
        Divide each column by its standard deviation first, for columns in different units.
        Errors are then on that scale.
    tolerance : float, default 0.001
        Stop when the squared error exceeds PCA's by at most this fraction.

    Returns
    -------
    Autoencoder
        The scores, the weights and the reconstruction error.

    Examples
    --------
    >>> import bayeszoo as bz
    >>> x, _ = bz.PPCA.simulate(50, loadings=[[3], [2], [1]], noise_variance=0.1, random_seed=1)
    >>> network = bz.autoencoder(x, 1)
    >>> network.reconstruction_error <= 1.001 * network.pca_error
    True
    """
    activation = validate_choice("activation", activation, ACTIVATIONS)
    tolerance = validate_positive("tolerance", tolerance)
    return Autoencoder(DataMatrix(x, components, standardize), activation, tolerance)
