"""Strongly connected components of the directed graph of wins."""

import graphlib

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from bayeszoo.core.arrays import Bools, Ints
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function
from bayeszoo.inference.strengths.layout import BLOCK_SIZE, NONE
from bayeszoo.inference.strengths.rows import Rows
from bayeszoo.inference.strengths.terms import Terms

_MAX_PASSES = 6


@jit_function
def _mark_losers(rows: Rows, winner: Ints, is_marked: Bools, count: int) -> int:
    """Mark the players who lost to a marked player, and return the updated `count` of marks."""
    has_lost = False
    for t in range(len(winner) - 1, -1, -1):
        has_lost |= winner[t] != NONE and is_marked[winner[t] // BLOCK_SIZE]
        if has_lost:
            for entry in range(rows.start[t], rows.start[t + 1]):
                count += not is_marked[rows.column[entry] // BLOCK_SIZE]
                is_marked[rows.column[entry] // BLOCK_SIZE] = True
        if count == len(is_marked):
            break
        has_lost &= rows.is_nested[t]
    return count


@jit_function
def _mark_winners(rows: Rows, winner: Ints, is_marked: Bools, count: int) -> int:
    """Mark the players who beat a marked player, and return the updated `count` of marks."""
    has_won = False
    for t in range(len(winner)):
        has_won &= rows.is_nested[t]
        for entry in range(rows.start[t], rows.start[t + 1]):
            has_won |= is_marked[rows.column[entry] // BLOCK_SIZE]
        if has_won and winner[t] != NONE:
            count += not is_marked[winner[t] // BLOCK_SIZE]
            is_marked[winner[t] // BLOCK_SIZE] = True
        if count == len(is_marked):
            break
    return count


@jit_entry_point
def _is_strongly_connected(rows: Rows, winner: Ints, is_marked: Bools) -> bool:
    """Return True if every player reaches player 0, and is reached from it, in `_MAX_PASSES`.

    This decides the common case without building a graph. With csgraph alone, `mle` takes 25% more
    CPU time on 200 games, 37% more on 100,000 games, and 3.4 times as much on 1,000 rankings.
    """
    is_descendant, is_ancestor = is_marked[0], is_marked[1]
    is_descendant[0] = is_ancestor[0] = True
    loser_count = winner_count = 1
    for _ in range(_MAX_PASSES):
        loser_count = _mark_losers(rows, winner, is_descendant, loser_count)
        winner_count = _mark_winners(rows, winner, is_ancestor, winner_count)
    return loser_count == winner_count == len(is_descendant)


def find_strong_components(terms: Terms) -> tuple[Ints, Bools]:
    """Return each player's group, in reverse topological order, and which groups are unbeaten."""
    is_marked = np.zeros((2, terms.player_count), bool)
    if _is_strongly_connected(terms.rows, terms.winner.astype(np.int32, copy=False), is_marked):
        return np.zeros(terms.player_count, int), np.ones(1, bool)
    # An edge runs from each row's winner to every player in the row's sum.
    winner = np.repeat(terms.winner, np.diff(terms.matrix.indptr))
    winner, loser = (
        column[winner != NONE] // BLOCK_SIZE for column in (winner, terms.matrix.indices)
    )
    ones = np.ones(len(winner), np.float32)
    graph = sparse.coo_array((ones, (winner, loser)), (terms.player_count, terms.player_count))
    count, group = csgraph.connected_components(graph, connection="strong")
    is_crossing = group[winner] != group[loser]
    upper, lower = group[winner[is_crossing]], group[loser[is_crossing]]
    sorter = graphlib.TopologicalSorter[int]({g: [] for g in range(count)})
    for edge in set(zip(upper.tolist(), lower.tolist(), strict=True)):
        sorter.add(*edge)
    order = list(sorter.static_order())
    return np.argsort(order).astype(np.int32)[group], ~np.isin(order, lower)
