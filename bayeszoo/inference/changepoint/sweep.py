"""One sweep of the collapsed sampler.

Each position that is not a change becomes a *candidate* with probability q. Given the candidates,
the changes are a subset of them, in which a candidate has its prior weight divided by q. The exact
recursion then redraws that subset. This is a Gibbs step for any q, and since the candidates cover
the series, it can move any number of changes any distance.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bayeszoo.core.arrays import Bools, Floats, Ints
from bayeszoo.inference.changepoint.recursion import (
    Lattice,
    draw_start,
    get_source_layer,
    run_forward,
)
from bayeszoo.inference.changepoint.segments import Segments, draw_shared_parameters, score_segment
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function
from bayeszoo.inference.numerics.vector_math import search_sorted

# The number of changes that one move relocates, when their total is fixed.
_SMALL_MOVE_SIZE, LARGE_MOVE_SIZE = 6, 64
# Numba would compile a function again for each literal argument.
_ZERO: Any = np.int64(0)
_ONE: Any = np.int64(1)


class Proposal(NamedTuple):
    intensity: Floats  # q = 1 - exp(-intensity)
    cumulative_intensity: Floats
    window_size: int  # the number of adjacent candidates that are redrawn together
    large_move_probability: float


class SweepState(NamedTuple):
    """A chain's target, proposal and buffers."""

    segments: Segments
    log_odds: float
    proposal: Proposal
    bounds: Ints  # 0, the changes, T
    candidates: Ints  # also with both ends
    is_change: Bools  # by candidate
    node_candidate: Ints  # the candidate at each node of the lattice
    lattice: Lattice


@jit_function
def _shift_changes(state: SweepState, bounds: Ints, rng: np.random.Generator) -> None:
    """Update each change by random-walk Metropolis at a random scale."""
    segments, min_size, scratch = state.segments, state.lattice.min_size, state.lattice.scratch[0]
    last = len(min_size) - 1
    for i in range(1, len(bounds) - 1):
        left, current, right = bounds[i - 1], bounds[i], bounds[i + 1]
        uniform = 2 * rng.random() - 1
        proposed = current + int(math.copysign((right - left) ** (uniform * uniform), uniform))
        if left + min_size[min(i - 1, last)] <= proposed <= right - min_size[min(i, last)]:
            log_ratio = 0.0
            for location, sign in ((proposed, 1.0), (current, -1.0)):
                score = score_segment(segments, left, location, scratch)
                log_ratio += sign * (score + score_segment(segments, location, right, scratch))
            if log_ratio > -rng.standard_exponential():
                bounds[i] = proposed


@jit_function
def _draw_candidates(state: SweepState, bounds: Ints, rng: np.random.Generator) -> int:
    """Merge the changes with a Poisson process, and return the number of candidates."""
    cumulative, count, position = state.proposal.cumulative_intensity, 0, 0
    for bound in bounds:
        while position <= min(bound, len(cumulative) - 2):
            if position < bound:
                state.candidates[count], state.is_change[count] = position, False
                count += 1
            position = search_sorted(cumulative, cumulative[position] + rng.standard_exponential())
        state.candidates[count], state.is_change[count] = bound, True
        count += 1
    return count


@jit_function
def _redraw_changes(
    state: SweepState, node_count: int, offset: int, free_count: int, rng: np.random.Generator
) -> None:
    """Redraw the changes among the nodes, after `offset` changes. Marked changes are pinned."""
    lattice, pin = state.lattice, 0
    for node in range(node_count):
        position = state.candidates[state.node_candidate[node]]
        for row in range(len(state.segments.table)):
            lattice.segments.table[row, node] = state.segments.table[row, position]
        lattice.earliest_start[node], lattice.segment_offset[node] = pin, offset
        if state.is_change[state.node_candidate[node]]:
            pin, offset, lattice.log_weight[node] = node, offset + (node > 0), 0.0
        else:
            probability = -math.expm1(-state.proposal.intensity[position])
            lattice.log_weight[node] = state.log_odds - math.log(probability)
    lattice.earliest_start[node_count] = node_count - 1
    layer, node = free_count if lattice.is_counted else 0, node_count - 1
    run_forward(lattice, layer + 1, _ONE, node_count)
    while node > 0:
        start = draw_start(lattice, layer, node, rng.random())
        layer, node = get_source_layer(lattice, layer, node), start
        state.is_change[state.node_candidate[node]] = True


@jit_function
def _redraw_windows(state: SweepState, candidate_count: int, rng: np.random.Generator) -> None:
    """Redraw consecutive windows of candidates, each between its two enclosing changes."""
    window_size, last = state.proposal.window_size, candidate_count - 1
    left, right, offset, first = 0, 0, 0, 1
    stop = last if last - 1 <= 2 * window_size else 2 + int(rng.random() * window_size)
    while first < last:
        right, free_count = max(right, stop), 0
        while not state.is_change[right]:
            right += 1
        state.node_candidate[0], state.node_candidate[stop - first + 1] = left, right
        for candidate in range(first, stop):
            state.node_candidate[candidate - first + 1] = candidate
            free_count += state.is_change[candidate]
            state.is_change[candidate] = False
        if free_count > 0 or not state.lattice.is_counted:
            _redraw_changes(state, stop - first + 2, offset, free_count, rng)
        for candidate in range(first, stop):
            if state.is_change[candidate]:
                left, offset = candidate, offset + 1
        first, stop = stop, min(stop + window_size, last)


@jit_function
def _relocate_changes(
    state: SweepState, candidate_count: int, change_count: int, rng: np.random.Generator
) -> None:
    """Redraw a random subset of a fixed number of changes among all the candidates."""
    is_large = rng.random() < state.proposal.large_move_probability
    free_count = remaining = min(LARGE_MOVE_SIZE if is_large else _SMALL_MOVE_SIZE, change_count)
    for candidate in range(candidate_count):
        state.node_candidate[candidate] = candidate
        if 0 < candidate < candidate_count - 1 and state.is_change[candidate]:
            if rng.random() * change_count < remaining:
                state.is_change[candidate], remaining = False, remaining - 1
            change_count -= 1
    _redraw_changes(state, candidate_count, _ZERO, free_count, rng)


@jit_entry_point
def run_sweeps(
    state: SweepState, change_count: int, rng: np.random.Generator, counts: Ints, starts: Ints
) -> int:
    """Record sweeps until `counts` is full or `starts` may overflow, and return their number."""
    start_count = 0
    for sweep in range(len(counts)):
        if start_count + len(state.bounds) > len(starts):
            return sweep
        bounds = state.bounds[: change_count + 2]
        draw_shared_parameters(state.segments, bounds, rng)
        _shift_changes(state, bounds, rng)
        candidate_count = _draw_candidates(state, bounds, rng)
        if not state.lattice.is_counted or change_count > _SMALL_MOVE_SIZE:
            _redraw_windows(state, candidate_count, rng)
        if state.lattice.is_counted:
            _relocate_changes(state, candidate_count, change_count, rng)

        index = 0
        for candidate in range(candidate_count):
            if state.is_change[candidate]:
                state.bounds[index] = starts[start_count + index] = state.candidates[candidate]
                index += 1
        counts[sweep] = change_count = index - 2
        start_count += change_count + 1
    return len(counts)
