"""The compiled half of a segment model: segment scores in constant time from cumulative sums.

A *node* is a position at which a segment may start or end. The *score* of a segment is its log
marginal likelihood, less any terms whose total is the same for every segmentation.
"""

import math
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np
from numba.extending import overload
from scipy import special

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_inline
from bayeszoo.inference.numerics.vector_math import log

POSITION, COUNT, SUM = range(3)  # the first rows of a table; only POSITION is required
STIRLING_THRESHOLD = 256  # from here, the first omitted term of the series is below 1e-15


class Segments(Protocol):
    """A NamedTuple with `@jit_function` methods. The kernels are compiled once for each class.

    Numba identifies a NamedTuple by its class name and fields, so the name must be unique.
    """

    @property
    def table(self) -> Floats:
        """One column per node. The kernels select and reorder columns."""

    def _replace(self, *, table: Floats) -> Self: ...

    def score_row(self, anchor: int, first: int, out: Floats) -> None:
        """Score the segments between node `anchor` and each node from `first`, on either side."""

    def maximize_likelihood(self, start: int, end: int) -> float:
        """Return the maximum log likelihood on the scale of the scores, or any upper bound."""


def _dispatch_to_method[F: Callable[..., Any]](function: F) -> F:
    """Compile calls of `function` as calls of its first argument's method, if it has one."""

    @overload(function, jit_options={"_nrt": False, "forceinline": True}, strict=False)
    def select_method(segments: Any, *arguments: Any) -> Any:
        if method := getattr(segments.instance_class, function.__name__, None):
            return lambda segments, *arguments: method(segments, *arguments)
        return function

    return function


@_dispatch_to_method
def score_row(segments: Segments, anchor: int, first: int, out: Floats) -> None:
    segments.score_row(anchor, first, out)


@_dispatch_to_method
def maximize_likelihood(segments: Segments, start: int, end: int) -> float:
    return segments.maximize_likelihood(start, end)


@_dispatch_to_method
def draw_shared_parameters(segments: Segments, bounds: Ints, rng: np.random.Generator) -> None:
    """Redraw, in place, the parameters that all segments share. The method is optional."""


@jit_inline
def score_segment(segments: Segments, start: int, end: int, scratch: Floats) -> float:
    score_row(segments, start, end, scratch[:1])
    return float(scratch[0])


@jit_entry_point
def score_segments(segments: Segments, starts: Ints, ends: Ints, out: Floats) -> None:
    for i in range(len(starts)):
        score_row(segments, starts[i], ends[i], out[i : i + 1])


def build_table(*increments: Any) -> Floats:
    """Return the positions and the cumulative sums, which are exact for integers below 2^53."""
    table = np.zeros((1 + len(increments), len(increments[0]) + 1))
    table[POSITION] = np.arange(table.shape[1])
    for row, values in zip(table[1:], increments, strict=True):
        np.nancumsum(values, out=row[1:])
    return table


@jit_inline
def add_count_scores(
    count_scores: Floats, table: Floats, anchor: int, first: int, out: Floats
) -> None:
    """Add the terms that depend only on a segment's count. Lookups stop a loop from vectorizing."""
    counts, anchor_count = table[COUNT, first:], table[COUNT, anchor]
    for i in range(len(out)):
        out[i] += count_scores[np.uint64(np.int64(abs(counts[i] - anchor_count)))]


@jit_inline
def multiply_log_ratio(count: float, expected: float) -> float:
    return count * math.log(count / expected) if count else 0.0


def tabulate_stirling_remainders(offset: float) -> Floats:
    """Return log Gamma(x) - x log x + x at x = offset + count, and 0 at `STIRLING_THRESHOLD`."""
    x = offset + np.arange(STIRLING_THRESHOLD)
    return np.append(special.gammaln(x) - x * np.log(x) + x, 0.0)


@jit_inline
def compute_stirling_remainder(offset: float, count: float) -> float:
    """Return the same remainder by its series from `STIRLING_THRESHOLD`, and 0 below that."""
    x = offset + count
    series = 1 / (12 * x) - 1 / (360 * x**3) - 0.5 * log(x / (2 * math.pi))
    return series if count >= STIRLING_THRESHOLD else 0.0
