"""Least-squares training of x -> h = a(F x + c) -> R h + b.

Given the hidden layer, the optimal R and b are a linear regression, so only F and c are optimized.
PCA's error is a lower bound on the network's, which gives the stopping rule.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.decomposition.principal_axes import PrincipalAxes

_MAX_ITERATIONS = 200  # of L-BFGS, per start
_INITIAL_SHRINKAGES = (1, 1 / 8, 1 / 64, 1 / 512)  # of the input scale, in successive starts
# Tuning constants for the initial input sd, which must keep the activation nearly linear.
_MAX_INPUT_SD, _INPUT_VARIANCE_FACTOR = 0.5, 300


class Activation(NamedTuple):
    function: Callable[[Floats], Floats]
    derivative: Callable[[Floats], Any]  # as a function of the activation's output
    initial_bias: float = 0  # the initial mean of the inputs


ACTIVATIONS = {
    "tanh": Activation(np.tanh, lambda h: 1 - h * h),
    "logistic": Activation(special.expit, lambda h: h * (1 - h)),
    "relu": Activation(lambda t: np.maximum(t, 0), lambda h: h > 0, 1),
    "softplus": Activation(lambda t: np.logaddexp(0, t), lambda h: -np.expm1(-h), 1),
    "identity": Activation(lambda t: t, lambda h: 1),
}


class Network(NamedTuple):
    """The weights for centered data."""

    encoder: Floats  # by (feature, unit)
    encoder_bias: Floats
    decoder: Floats  # by (unit, feature)
    decoder_bias: Floats
    iteration_count: int


def train_network(
    centered: Floats, axes: PrincipalAxes, activation: Activation, target_error: float
) -> Network:
    """Run L-BFGS from the principal axes until the squared error reaches `target_error`."""
    directions, squares = axes.directions, axes.sums_of_squares
    k, gain = len(squares), np.sqrt(len(centered) / squares)
    allowed_excess = target_error - axes.residual

    def whiten_weights(weights: Floats) -> Floats:
        """Precondition the weights so that every principal score has unit variance."""
        return gain[-1] * weights + directions * (gain - gain[-1]) @ (directions.T @ weights)

    def compute_layers(theta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        encoder = whiten_weights(theta[k:].reshape(directions.shape))
        hidden = activation.function(centered @ encoder + theta[:k])
        centered_hidden = hidden - hidden.mean(axis=0)
        return encoder, hidden, centered_hidden, np.linalg.pinv(centered_hidden) @ centered

    def compute_log_excess(theta: Floats) -> tuple[float, Floats]:
        """Return log(error - PCA's error), whose gradient does not vanish with the excess."""
        _, hidden, centered_hidden, decoder = compute_layers(theta)
        fitted = centered_hidden @ (decoder @ decoder.T)
        # The offset keeps the logarithm finite, and the target is reached where it is negative.
        excess = (
            np.maximum(squares.sum() - np.vdot(fitted, centered_hidden), 0) + allowed_excess / 100
        )
        delta = 2 * (fitted - centered @ decoder.T) * activation.derivative(hidden)
        gradient = np.append(delta.sum(axis=0), whiten_weights((delta.T @ centered).T))
        return float(np.log(excess / allowed_excess)), gradient / excess

    def stop_at_target(intermediate_result: Any) -> None:
        if intermediate_result.fun < 0:
            raise StopIteration

    # The tighter the target, the more nearly linear each unit must be, so the smaller its inputs.
    input_sd = np.minimum(_MAX_INPUT_SD, np.sqrt(_INPUT_VARIANCE_FACTOR * allowed_excess / squares))
    for shrinkage in _INITIAL_SHRINKAGES:
        solution = optimize.minimize(
            compute_log_excess,
            np.append(np.full(k, activation.initial_bias), directions * input_sd * shrinkage),
            jac=True,
            method="L-BFGS-B",
            callback=stop_at_target,
            options={"maxiter": _MAX_ITERATIONS, "ftol": 0, "gtol": 1e-12},
        )
        if solution.fun < 0:
            break
    encoder, hidden, _, decoder = compute_layers(solution.x)
    return Network(encoder, solution.x[:k], decoder, -hidden.mean(axis=0) @ decoder, solution.nit)
