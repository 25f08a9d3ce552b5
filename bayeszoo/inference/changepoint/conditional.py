"""Joint draws of the locations from each point's log likelihood in each segment, in O(K T)."""

import math

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_inline


@jit_inline
def _score_entry(
    log_likelihood: Floats, forward: Floats, segment: int, end: int, min_size: int
) -> float:
    """Return the log weight of the paths in which `segment` reaches `min_size` at `end`."""
    total = float(forward[segment, end - min_size])
    for t in range(end - min_size, end):
        total += log_likelihood[segment, t]
    return total


@jit_entry_point
def draw_locations(
    log_likelihood: Floats, min_size: Ints, uniforms: Floats, forward: Floats, out: Ints
) -> float:
    """Run forward filtering and backward sampling, and return the log total weight.

    `forward[k, t]` is the log weight of dividing the first t points into k complete segments.
    Cumulative sums are avoided, since a log likelihood may be minus infinity.
    """
    segment_count, size = log_likelihood.shape
    for k in range(segment_count + 1):
        for end in range(size + 1):
            forward[k, end] = -np.inf
    forward[0, 0] = 0.0
    for k in range(segment_count):
        for end in range(min_size[k], size + 1):
            log_stay = forward[k + 1, end - 1] + log_likelihood[k, end - 1]
            log_enter = _score_entry(log_likelihood, forward, k, end, min_size[k])
            difference = abs(log_stay - log_enter)
            correction = math.log1p(math.exp(-difference)) if difference < 40 else 0.0
            forward[k + 1, end] = max(log_stay, log_enter) + correction
    end = size
    for k in range(segment_count - 1, 0, -1):
        remaining, last_end = uniforms[k - 1], end
        log_continuation = -forward[k + 1, last_end]
        for end in range(last_end, min_size[k] - 1, -1):
            log_enter = _score_entry(log_likelihood, forward, k, end, min_size[k])
            probability = math.exp(log_continuation + log_enter)
            if probability > 0:
                out[k - 1], remaining = end - min_size[k], remaining - probability
                if remaining < 0:
                    break
            log_continuation += log_likelihood[k, end - 1]
        end = out[k - 1]
    return float(forward[segment_count, size])
