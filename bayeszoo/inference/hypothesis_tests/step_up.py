"""Step-up procedures (Blanchard and Roquain, 2008).

Reject the k smallest of m p-values, for the largest k with p_(k) <= level * shape(k) / m.
"""

from collections.abc import Callable

import numpy as np

from bayeszoo.core.arrays import Floats

SHAPES: dict[str, Callable[[Floats], Floats]] = {  # of the ranks 1, ..., m
    "bh": lambda k: k,
    "by": lambda k: k / (1 / k).sum(),
    "quadratic": lambda k: k * (k + 1) / (2 * len(k)),
}


def adjust_p_values(p: Floats, method: str) -> Floats:
    """Return the smallest level at which each test is rejected. NaN is excluded from m."""
    order = np.argsort(p)[: np.count_nonzero(p == p)]
    levels = p[order] * (len(order) / SHAPES[method](np.arange(1.0, len(order) + 1)))
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.minimum.accumulate(levels[::-1])[::-1], 1)
    return adjusted
