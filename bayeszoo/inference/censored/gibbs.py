"""The compiled Gibbs sampler: p given the completed table, then each row's hidden cells jointly.

Data augmentation alone mixes slowly when two categories are nearly always hidden in the same rows,
since the imputed counts and p then determine each other. For such a pair (a, b), slice sampling
also updates p[a] / (p[a] + p[b]), with the split of their counts marginalized.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.progress import Progress
from bayeszoo.inference.censored import rows
from bayeszoo.inference.censored.bounds import CellBounds
from bayeszoo.inference.censored.pools import RowPools, draw_pooled_rows
from bayeszoo.inference.conjugate.dirichlet import MIN_PROBABILITY, draw_dirichlet
from bayeszoo.inference.mcmc.kernel import Draws, Kernel
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_inline
from bayeszoo.inference.numerics.vector_math import draw_key

type Pair[T] = tuple[T, T]
type Chain = tuple[State, Generator]

_MIN_IMPUTATION_RATIO = 3.0  # imputed over known counts; autocorrelation time grows in proportion
_MAX_PAIRED_CATEGORIES = 2000  # a matrix over all pairs then takes 32 MB
_MIN_SHARE, _MAX_SHARE = 1e-100, 1 - 1e-12  # keep log(share) and log(1 - share) finite
_MAX_SHRINKAGE_STEPS = 200


class State(NamedTuple):
    """`hidden` is the chain's position. The other fields are work arrays."""

    hidden: Ints
    counts: Ints  # by category, of the completed table
    row: rows.RowWorkspace
    log_p: Floats
    weights: Floats  # of one pool's completions


class CategoryPairs(NamedTuple):
    pairs: Ints
    updates_per_sweep: int
    cells: Ints  # by (category, row): the index of the hidden cell, or -1


def _find_slow_pairs(bounds: CellBounds, alpha: Floats) -> CategoryPairs:
    (lower, upper), shape = bounds.compute_feasible_bounds(), (len(alpha), len(bounds.remainder))
    cells, minimum, width = np.full(shape, -1), np.zeros(shape), np.zeros(shape)
    index = bounds.category, bounds.row
    cells[index], minimum[index], width[index] = np.arange(len(lower)), lower, upper - lower
    known = alpha + bounds.visible_counts
    max_ratio = width.sum(axis=1) / known
    slowest = np.argsort(-max_ratio, kind="stable")[:_MAX_PAIRED_CATEGORIES]
    candidates = np.sort(slowest[max_ratio[slowest] > _MIN_IMPUTATION_RATIO])
    minimum, width = minimum[candidates], width[candidates]
    # Entry (a, b) is a's imputed count in rows where b is free, over its known count in the others.
    # There, as a heuristic, an eighth of a hidden cell's range counts as known.
    is_free = (width > 0).T.astype(float)
    ratio = width @ is_free / (known[candidates, None] + (minimum + width / 8) @ (1 - is_free))
    pairs = candidates[np.argwhere(np.triu(np.minimum(ratio, ratio.T) > _MIN_IMPUTATION_RATIO, 1))]
    return CategoryPairs(np.ascontiguousarray(pairs), len(np.unique(pairs)) // 2, cells)


@jit_inline
def _load_pair(bounds: CellBounds, state: State, cell_a: int, cell_b: int, share: float) -> int:
    """Load two cells as a row, and return their sum."""
    rows.load_cell(state.row, 0, bounds, cell_a, share)
    rows.load_cell(state.row, 1, bounds, cell_b, 1 - share)
    return state.hidden[cell_a] + state.hidden[cell_b]


@jit_function
def _compute_log_density(
    bounds: CellBounds, state: State, cells: Pair[Ints], powers: Pair[float], share: float
) -> float:
    """Return the unnormalized log density of the first category's share of a pair."""
    log_density = powers[0] * math.log(share) + powers[1] * math.log1p(-share)
    for cell_a, cell_b in zip(cells[0], cells[1]):  # noqa: B905 (Numba's zip has no strict)
        if min(cell_a, cell_b) >= 0:
            total = _load_pair(bounds, state, cell_a, cell_b, share)
            log_density += rows.convolve_cells(state.row, 2, total, True)[1] if total else 0.0
    return log_density


@jit_function
def _update_pair(
    bounds: CellBounds, alpha: Floats, pairs: CategoryPairs, state: State, rng: Generator, p: Floats
) -> None:
    """Slice-sample the share of a random pair (a, b), then draw the split of their counts."""
    a, b = pairs.pairs[int(rng.random() * len(pairs.pairs))]
    hidden, counts, cells = state.hidden, state.counts, (pairs.cells[a], pairs.cells[b])
    pair_p = p[a] + p[b]
    low, share, high = _MIN_SHARE, p[a] / pair_p, _MAX_SHARE
    if not low < share < high:
        return
    for cell_a, cell_b in zip(cells[0], cells[1]):  # noqa: B905
        if min(cell_a, cell_b) >= 0:
            counts[a] -= hidden[cell_a]
            counts[b] -= hidden[cell_b]
    powers = alpha[a] + counts[a] - 1, alpha[b] + counts[b] - 1
    level = _compute_log_density(bounds, state, cells, powers, share) - rng.standard_exponential()
    for _ in range(_MAX_SHRINKAGE_STEPS):
        proposal = low + (high - low) * rng.random()
        if _compute_log_density(bounds, state, cells, powers, proposal) > level:
            share = proposal
            break
        low, high = (proposal, high) if proposal < share else (low, proposal)
    p[a], p[b] = max(pair_p * share, MIN_PROBABILITY), max(pair_p * (1 - share), MIN_PROBABILITY)
    for cell_a, cell_b in zip(cells[0], cells[1]):  # noqa: B905
        if min(cell_a, cell_b) >= 0:
            rows.draw_cells(state.row, 2, _load_pair(bounds, state, cell_a, cell_b, share), rng)
            hidden[cell_a], hidden[cell_b] = state.row.counts[0], state.row.counts[1]
            counts[a] += hidden[cell_a]
            counts[b] += hidden[cell_b]


@jit_entry_point
def _run_sweeps(
    bounds: CellBounds,
    alpha: Floats,
    pairs: CategoryPairs,
    pools: RowPools,
    state: State,
    rng: Generator,
    p_draws: Floats,
    hidden_draws: Ints,
) -> None:
    for draw, p in enumerate(p_draws):
        for category, count in enumerate(bounds.visible_counts):
            state.counts[category] = count
        for cell, category in enumerate(bounds.category):
            state.counts[category] += state.hidden[cell]
        draw_dirichlet(alpha, state.counts, rng, p)
        for _ in range(pairs.updates_per_sweep):
            _update_pair(bounds, alpha, pairs, state, rng, p)
        for category in range(len(p)):
            state.log_p[category] = math.log(p[category])
        key = draw_key(rng)
        draw_pooled_rows(pools, bounds.category, state.log_p, state.weights, key, state.hidden)
        rows.draw_rows(
            bounds, pools.unpooled_rows, p_draws[draw : draw + 1], state.row, rng, state.hidden
        )
        for cell in range(hidden_draws.shape[1]):
            hidden_draws[draw, cell] = state.hidden[cell]


class GibbsKernel(Kernel[Chain]):
    def __init__(self, bounds: CellBounds, alpha: Floats) -> None:
        self.bounds, self.alpha = bounds, alpha
        self.pairs, self.pools = _find_slow_pairs(bounds, alpha), RowPools.from_bounds(bounds)

    def initialize_state(self, rng: Generator, progress: Progress) -> Chain:
        bounds, weights = self.bounds, np.empty_like(self.pools.log_coefficients)
        hidden, row = rows.draw_initial_cells(bounds, rng), rows.RowWorkspace.from_bounds(bounds)
        counts, log_p = np.empty_like(bounds.visible_counts), np.empty_like(self.alpha)
        return State(hidden, counts, row, log_p, weights), rng

    def allocate_draws(self, count: int, is_tuning: bool) -> Draws:
        hidden = np.empty((count, 0 if is_tuning else len(self.bounds.lower)), np.int64)
        return {"p": np.empty((count, len(self.alpha))), "hidden": hidden}

    def advance_state(self, state: Chain, out: Draws, is_tuning: bool) -> None:
        p, hidden = out["p"], out["hidden"]
        _run_sweeps(self.bounds, self.alpha, self.pairs, self.pools, *state, p, hidden)
