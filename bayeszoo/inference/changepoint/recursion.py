"""The forward recursion over segmentations, and backward sampling from it.

The exact posterior runs it on every position, and the Gibbs sampler on a few candidates.
`forward[k, j]` is the log total weight of the segmentations that end at node j and have k free
changes. If the number of changes is unknown, they are not counted and `forward` has one layer.
A *pinned* node is a change in every segmentation.
"""

import math
from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.changepoint.segments import (
    POSITION,
    Segments,
    maximize_likelihood,
    score_row,
)
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_inline
from bayeszoo.inference.numerics.vector_math import (
    exponentiate_weights,
    search_sorted,
    select_weighted_index,
)

MIN_PROBABILITY = 1e-20  # the exact posterior omits less probable segments


class Lattice(NamedTuple):
    segments: Segments
    log_weight: Floats  # prior weight of a change at each node
    earliest_start: Ints  # start of a segment that ends at each node: the last pin, unless pruned
    segment_offset: Ints  # the number of changes before each node, excluding the free ones
    min_size: Ints  # by segment; the last entry applies to all later segments
    is_counted: bool
    forward: Floats
    scratch: Floats  # shape (2, nodes)

    @classmethod
    def from_segments(
        cls, segments: Segments, min_size: Ints, changes: int | None, log_odds: float
    ) -> Lattice:
        """Use all the nodes of `segments`, and pin only the two ends."""
        node_count = segments.table.shape[1]
        log_weight = np.full(node_count, log_odds)
        earliest = np.zeros(node_count + 1, np.int64)
        log_weight[-1], earliest[-1] = 0.0, node_count - 1
        forward = np.full(((changes or 0) + 1, node_count), -np.inf)
        forward[0, 0] = 0.0
        offset, scratch = np.zeros(node_count, np.int64), np.empty((2, node_count))
        is_counted = changes is not None
        return cls(segments, log_weight, earliest, offset, min_size, is_counted, forward, scratch)


@jit_inline
def get_source_layer(lattice: Lattice, layer: int, node: int) -> int:
    """Return the layer in which the segment that ends at this node starts."""
    return layer - 1 if lattice.is_counted and lattice.earliest_start[node + 1] != node else layer


@jit_inline
def _count_starts(lattice: Lattice, source: int, node: int) -> int:
    """Count the nodes, from the earliest, that can start a segment that ends at `node`."""
    first, position = lattice.earliest_start[node], lattice.segments.table[POSITION]
    segment = min(lattice.segment_offset[node] + source, len(lattice.min_size) - 1)
    stop = first + 1 if lattice.is_counted and source == 0 else node
    while stop > first and position[node] - position[stop - 1] < lattice.min_size[segment]:
        stop -= 1
    return int(stop - first)


@jit_inline
def _weight_starts(
    lattice: Lattice, source: int, node: int, scores: Floats
) -> tuple[Floats, float, float]:
    weights = lattice.scratch[1, : _count_starts(lattice, source, node)]
    log_prefix = lattice.forward[source, lattice.earliest_start[node] :]
    for i in range(len(weights)):
        weights[i] = log_prefix[i] + scores[i]
    total, log_total = exponentiate_weights(weights)
    return weights, total, log_total


@jit_entry_point
def run_forward(lattice: Lattice, layer_count: int, first_node: int, stop_node: int) -> None:
    for node in range(first_node, stop_node):
        first = lattice.earliest_start[node]
        is_first = lattice.is_counted and get_source_layer(lattice, layer_count - 1, node) <= 0
        scores = lattice.scratch[0, : 1 if is_first else node - first]
        score_row(lattice.segments, node, first, scores)
        for layer in range(layer_count):
            source = get_source_layer(lattice, layer, node)
            log_total = _weight_starts(lattice, source, node, scores)[2] if source >= 0 else -np.inf
            lattice.forward[layer, node] = log_total + lattice.log_weight[node]


@jit_entry_point
def run_pruned_forward(lattice: Lattice, first_node: int, stop_node: int) -> None:
    """As `run_forward` for an unknown number of changes, but prune negligible starts.

    For s < t < u, m(s, u) is at most m(t, u) times the maximum likelihood of the points from s to
    t. If that bound makes a start at s negligible against one at t, it is so for every end u.
    """
    log_prefix = lattice.forward[0]
    for node in range(first_node, stop_node):
        start, change = lattice.earliest_start[node - 1], node - lattice.min_size[0]
        while start < change and (
            log_prefix[start] + maximize_likelihood(lattice.segments, start, change)
            < log_prefix[change] + math.log(MIN_PROBABILITY)
        ):
            start += 1
        lattice.earliest_start[node] = start
        run_forward(lattice, 1, node, node + 1)


@jit_function
def _compute_start_weights(lattice: Lattice, layer: int, node: int) -> tuple[Floats, float]:
    source = get_source_layer(lattice, layer, node)
    scores = lattice.scratch[0, : _count_starts(lattice, source, node)]
    score_row(lattice.segments, node, lattice.earliest_start[node], scores)
    weights, total, _ = _weight_starts(lattice, source, node, scores)
    return weights, total


@jit_entry_point
def compute_start_probabilities(lattice: Lattice, layer: int, node: int, out: Floats) -> int:
    """Write the pmf of the start of the segment that ends at `node`. Return its length."""
    weights, total = _compute_start_weights(lattice, layer, node)
    for i in range(len(weights)):
        out[i] = weights[i] / total
    return len(weights)


@jit_inline
def draw_start(lattice: Lattice, layer: int, node: int, uniform: float) -> int:
    weights, total = _compute_start_weights(lattice, layer, node)
    return int(lattice.earliest_start[node] + select_weighted_index(weights, uniform * total))


@jit_entry_point
def draw_starts(lattice: Lattice, layer: int, end_nodes: Ints, uniforms: Floats, out: Ints) -> None:
    """As `draw_start` for many draws. Consecutive equal nodes share one row of weights."""
    cumulative = lattice.scratch[1]
    for draw in range(len(end_nodes)):
        if draw == 0 or end_nodes[draw] != end_nodes[draw - 1]:
            cumulative = _compute_start_weights(lattice, layer, end_nodes[draw])[0]
            for i in range(1, len(cumulative)):
                cumulative[i] += cumulative[i - 1]
        offset = search_sorted(cumulative, uniforms[draw] * cumulative[-1])
        out[draw] = lattice.earliest_start[end_nodes[draw]] + offset
