"""The most probable locations for a given number of changes, by the Viterbi recursion."""

import math

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.progress import Progress
from bayeszoo.inference.changepoint.posterior import Posterior
from bayeszoo.inference.changepoint.scan import scan_changes
from bayeszoo.inference.changepoint.segments import POSITION, Segments, score_row, score_segments
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_inline
from bayeszoo.inference.numerics.vector_math import find_maximum

_MAX_SEARCH_TERMS = 2e8  # under a second
_MAX_CANDIDATES = 400  # for each change
# A bound costs as much as a search for two changes, so it is used only for more changes.
_CHANGES_PER_BOUND, _MAX_BOUNDS = 4, 8


@jit_inline
def _find_best_start(
    segments: Segments, node: int, first: int, prefix_scores: Floats, scratch: Floats
) -> tuple[float, int]:
    """Return the best score up to `node`, and the start of its last segment."""
    totals = scratch[: len(prefix_scores)]
    score_row(segments, node, first, totals)
    for i in range(len(totals)):
        totals[i] += prefix_scores[i]
    maximum, offset = find_maximum(totals), 0
    while offset < len(totals) - 1 and totals[offset] < maximum:
        offset += 1
    return maximum, first + offset


@jit_entry_point
def _run_viterbi(
    segments: Segments, layers: Ints, min_size: Ints, best: Floats, parents: Ints, scratch: Floats
) -> None:
    """The nodes from `layers[k]` to `layers[k + 1]` are the candidates for boundary k."""
    position = segments.table[POSITION]
    for layer in range(1, len(layers) - 1):
        first = stop = layers[layer - 1]
        for node in range(layers[layer], layers[layer + 1]):
            while stop < layers[layer] and position[node] - position[stop] >= min_size[layer - 1]:
                stop += 1
            prefixes = best[first:stop]
            best[node], parents[node] = _find_best_start(segments, node, first, prefixes, scratch)


@jit_entry_point
def _run_penalized_viterbi(
    segments: Segments, min_size: int, penalty: float, best: Floats, counts: Ints, scratch: Floats
) -> None:
    """Find the best score up to each node, less `penalty` per segment, and its segment count.

    The nodes may be in descending order.
    """
    position, stop = segments.table[POSITION], 0
    for node in range(1, len(best)):
        while abs(position[node] - position[stop]) >= min_size:
            stop += 1
        maximum, start = _find_best_start(segments, node, 0, best[:stop], scratch)
        best[node], counts[node] = maximum - penalty, counts[start] + 1


def _select_nodes(segments: Segments, positions: Ints) -> Segments:
    return segments._replace(table=segments.table.take(positions, axis=1))


def _prune_positions(posterior: Posterior, locations: Ints) -> Ints:
    """Return the positions that may occur in as many locations with a higher score.

    This is a Lagrangian relaxation: with a free number of segments and a penalty for each, the best
    score with a change at a position bounds that for a fixed number. Any penalty gives a bound, and
    one under which the fixed number is optimal gives a tight one.
    """
    size, changes = posterior.prior.size, len(locations)
    segments, min_size = posterior.maximize_shared(locations), int(posterior.prior.min_size.min())
    bounds, scores = np.array([0, *locations, size]), np.empty(changes + 1)
    score_segments(segments, bounds[:-1], bounds[1:], scores)
    lower_bound = scores.sum() - 1e-6 - 1e-9 * np.abs(scores).sum()  # less rounding error

    def maximize_prefixes(nodes: Ints, penalty: float) -> tuple[Floats, int]:
        best, counts = np.zeros(len(nodes)), np.zeros(len(nodes), np.int64)
        selected = _select_nodes(segments, nodes)
        _run_penalized_viterbi(selected, min_size, penalty, best, counts, np.empty(len(nodes)))
        return best, counts[-1] - 1

    nodes = np.arange(size + 1)
    penalty = step = math.log(size)
    for _ in range(min(changes // _CHANGES_PER_BOUND, _MAX_BOUNDS)):
        if _is_search_cheap(changes, len(nodes)):
            break
        before, count = maximize_prefixes(nodes, penalty)
        after = maximize_prefixes(nodes[::-1], penalty)[0][::-1]
        is_viable = before + after + penalty * (changes + 1) >= lower_bound
        nodes = np.union1d(nodes[is_viable], bounds)
        if count == changes:
            break
        penalty += step if count > changes else -step
        step /= 2
    return nodes[1:-1]


def _is_search_cheap(changes: int, node_count: int) -> bool:
    return (changes - 1) * node_count**2 / 2 < _MAX_SEARCH_TERMS


def _maximize_locations(posterior: Posterior, locations: Ints, candidates: list[Ints]) -> Ints:
    """Choose one of each sorted array of `candidates`, at the shared variables of `locations`."""
    candidates = [np.zeros(1, np.int64), *candidates, np.full(1, posterior.prior.size)]
    positions = np.concatenate(candidates)
    layers = np.cumsum([0, *map(len, candidates)])
    segments = _select_nodes(posterior.maximize_shared(locations), positions)
    min_size = np.array(posterior.prior.get_min_sizes(len(locations)))
    best, parents = np.zeros(len(positions)), np.zeros(len(positions), np.int64)
    _run_viterbi(segments, layers, min_size, best, parents, np.empty(len(positions)))
    nodes = [len(positions) - 1]
    for _ in locations:
        nodes.append(parents[nodes[-1]])
    return positions[nodes[:0:-1]]


def _refine_locations(posterior: Posterior, locations: Ints, candidates: list[Ints]) -> Ints:
    """Alternate between the locations and the shared variables until the weight stops rising."""
    weight = posterior.compute_log_weights(locations)[0]
    while True:
        proposed = _maximize_locations(posterior, locations, candidates)
        if not (proposed_weight := posterior.compute_log_weights(proposed)[0]) > weight:
            return locations
        if not posterior.model.shared_variables:
            return proposed
        locations, weight = proposed, proposed_weight


def _search_drawn_positions(posterior: Posterior, best: Ints, drawn: Ints) -> Ints:
    size, changes = posterior.prior.size, len(best)
    candidates = []
    for column, current in zip(drawn.T, best, strict=True):
        values, counts = np.unique(column, return_counts=True)
        candidates.append(np.union1d(values[np.argsort(-counts)[:_MAX_CANDIDATES]], [current]))
    if (drawn == best).all(axis=1).mean() < 0.05 and changes <= 10:
        # The mode of a diffuse posterior can be a narrow peak that no draw visited.
        probability = scan_changes(posterior.segments, -math.log(size), 1, Progress())
        peak_count = int(math.sqrt(_MAX_SEARCH_TERMS / changes / 2))
        peaks = np.argsort(-probability[1:-1])[:peak_count] + 1
        candidates = [np.union1d(positions, peaks) for positions in candidates]
    return _refine_locations(posterior, best, candidates)


def _run_coordinate_ascent(posterior: Posterior, best: Ints) -> Ints:
    while True:
        previous = best
        for parity in (0, 1):
            bounds = [0, *best, posterior.prior.size]
            candidates = [
                np.arange(bounds[i] + 1, bounds[i + 2]) if i % 2 == parity else best[i : i + 1]
                for i in range(len(best))
            ]
            best = _refine_locations(posterior, best, candidates)
        if np.array_equal(best, previous):
            return best


def find_mode(posterior: Posterior, drawn: Ints, exhaustive: bool = False) -> Ints:
    """Return the joint mode for the number of changes in `drawn`, of shape (draws, changes).

    If searching all the positions is slow, search the drawn positions and then apply coordinate
    ascent. An `exhaustive` search continues with every position that a bound cannot exclude.
    """
    size, changes = posterior.prior.size, drawn.shape[1]
    best = drawn[posterior.compute_log_weights(drawn).argmax()]
    if _is_search_cheap(changes, size) or (exhaustive and changes < _CHANGES_PER_BOUND):
        return _refine_locations(posterior, best, [np.arange(1, size)] * changes)
    best = _run_coordinate_ascent(posterior, _search_drawn_positions(posterior, best, drawn))
    while exhaustive:
        viable, previous = _prune_positions(posterior, best), best
        best = _refine_locations(posterior, best, [viable] * changes)
        # The bound depends on the shared variables, which depend on the locations.
        if not posterior.model.shared_variables or np.array_equal(best, previous):
            break
    return best
