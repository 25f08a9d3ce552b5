"""Integrating out a normal precision that every segment shares."""

import math
from collections.abc import Callable

import numpy as np

_NEGLIGIBLE = 32.0  # nodes this far below the best, on the log scale, are left out


def integrate_precision(
    log_total: Callable[[float], float], nu: float, points: float, max_scatter: float
) -> dict[float, float]:
    """Trapezoid nodes in log precision, with the log weight of each.

    The prior is Gamma(nu / 2, nu / 2). `log_total(precision)` is the log of a sum of terms
    c exp(-precision * scatter / 2), so it is convex: between two nodes it lies below their chord.
    That bound finds every node that matters, however many modes there are.
    """
    shape = (nu + points) / 2
    step = min(0.25, 0.75 / math.sqrt(shape))
    # The left tail is exp(shape u); E sigma^2 has the slower exp((shape - 1) u).
    left = 10 / math.sqrt(shape) + _NEGLIGIBLE / max(shape - 1, 0.5)
    right = 10 / math.sqrt(shape)
    low, high = math.log(2 * shape / (nu + max_scatter)), math.log(2 * shape / nu)
    log_precision = np.arange(low - left, high + right + step, step)
    precision = np.exp(log_precision)
    constant = math.log(step) + nu / 2 * math.log(nu / 2) - math.lgamma(nu / 2)
    log_prior = shape * log_precision - nu / 2 * precision + constant

    totals = {node: log_total(precision[node]) for node in (0, len(precision) - 1)}
    while True:
        evaluated = np.array(sorted(totals))
        bound = log_prior + np.interp(
            precision, precision[evaluated], [totals[n] for n in evaluated]
        )
        best = evaluated[bound[evaluated].argmax()]
        gap = bound - bound[best] + np.maximum(log_precision[best] - log_precision, 0)
        pending = np.setdiff1d(np.flatnonzero(gap > -_NEGLIGIBLE), evaluated)
        if not len(pending):
            return {
                float(precision[n]): float(bound[n]) for n in evaluated if gap[n] > -_NEGLIGIBLE
            }
        node = int(pending[gap[pending].argmax()])
        totals[node] = log_total(precision[node])
