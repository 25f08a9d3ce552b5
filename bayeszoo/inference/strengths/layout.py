"""The layout of the parameter vector and of the likelihood's columns.

A parameter vector holds the strengths, the multiplier and the draw factor theta, in that order.
Each player has a block of four columns: the strength times 1, the multiplier, theta, and both.
"""

from typing import Any

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.numerics.jit import jit_inline

# The indices are negative, so they also apply to an array that holds only the two factors.
FACTOR_COUNT, MULTIPLIER, THETA = 2, -2, -1
STRENGTHS, FACTORS = slice(None, -FACTOR_COUNT), slice(-FACTOR_COUNT, None)
FACTOR_INDICES = {"multiplier": MULTIPLIER, "draw_factor": THETA}

BLOCK_SIZE, HOME, DRAW = 4, 1, 2  # a column is BLOCK_SIZE * player plus the bits of its factors
FACTOR_BITS = (HOME, MULTIPLIER), (DRAW, THETA)
NONE = -1  # the index of a missing winner, event or cluster

MULTIPLIER_PRIOR = 2.0, 1.0  # gamma shape and rate; theta - 1 is Exponential(1)


@jit_inline
def get_block_scales(multiplier: float, theta: float) -> tuple[float, float, float, float]:
    return 1.0, multiplier, theta, multiplier * theta


def compute_column_values(
    strength: Floats, multiplier: Any = 1.0, draw_factor: Any = 1.0
) -> Floats:
    """Map the last axis of `strength` from players to columns."""
    scales = np.stack(np.broadcast_arrays(1, multiplier, draw_factor, multiplier * draw_factor), -1)
    return (strength[..., None] * scales[..., None, :]).reshape(*strength.shape[:-1], -1)
