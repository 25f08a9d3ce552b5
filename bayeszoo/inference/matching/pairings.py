"""Cardinality-constrained assignments in order of decreasing score.

A pairing is a minimum-cost flow from a source, through rows and columns, to a sink. Successive
shortest paths find the optimum. Murty's (1968) partition finds the others: each subproblem bans one
pair of an earlier solution, and is solved by one more shortest path.
"""

import bisect
import heapq
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Bools, Floats, Ints
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function
from bayeszoo.inference.numerics.vector_math import find_maximum

type Pairs = tuple[Ints, Ints]  # rows in increasing order, and their columns

_UNMATCHED, _SINK = -1, 0


class Flow(NamedTuple):
    """Nodes are ordered as the sink, the columns, the source and the rows, which breaks ties."""

    mate: Ints
    potential: Floats
    is_fixed: Bools


@jit_function
def _relax_columns(
    cost: Floats, potential: Floats, priority: Floats, predecessor: Ints, row: int, offset: float
) -> None:
    for j in range(len(cost)):
        candidate = offset + potential[j] - cost[j]
        is_better = (candidate > priority[j]) & (predecessor[j] >= -1)
        priority[j] = candidate if is_better else priority[j]
        predecessor[j] = row if is_better else predecessor[j]


@jit_entry_point
def _augment_flow(
    cost: Floats, flow: Flow, start: int, end: int, limit: float, work: Floats, predecessor: Ints
) -> float:
    """Send one unit by Dijkstra's algorithm. Return its reduced cost, or infinity past `limit`.

    `priority` is the negated distance of an open node. `predecessor` is -1 for an unreached node,
    -2 for a fixed one, and -3 minus the predecessor for a closed one.
    """
    (mate, potential, is_fixed), priority, distance = flow, work[0], work[1]
    source, columns = cost.shape[1] + 1, slice(1, cost.shape[1] + 1)

    def relax_edge(node: int, neighbor: int, offset: float) -> None:
        candidate = offset + potential[neighbor]
        if candidate > priority[neighbor] and predecessor[neighbor] >= -1:
            priority[neighbor], predecessor[neighbor] = candidate, node

    for index in range(len(mate)):
        priority[index], distance[index] = -np.inf, np.inf
        predecessor[index] = -2 if is_fixed[index] else -1
    priority[start], predecessor[start], path_length = 0.0, start, 0.0
    while True:
        best = find_maximum(priority)
        if not -best < limit:
            return np.inf
        node = end if priority[end] == best else 0
        while priority[node] != best:
            node += 1
        path_length, offset = -best, best - potential[node]
        distance[node], priority[node], predecessor[node] = -best, -np.inf, -3 - predecessor[node]
        if node == end:
            break
        if node > source:
            costs, potentials = cost[node - source - 1], potential[columns]
            _relax_columns(costs, potentials, priority[columns], predecessor[columns], node, offset)
            if mate[node] != _UNMATCHED:
                relax_edge(node, source, offset)
        elif node in (source, _SINK):
            for neighbor in range(1, source) if node == _SINK else range(source + 1, len(mate)):
                if (mate[neighbor] == _UNMATCHED) == (node == source):
                    relax_edge(node, neighbor, offset)
        elif mate[node] == _UNMATCHED:
            relax_edge(node, _SINK, offset)
        else:
            relax_edge(node, mate[node], offset + cost[mate[node] - source - 1, node - 1])
    for index in range(len(mate)):
        potential[index] += min(distance[index], path_length)
    while node != start:
        previous = -3 - predecessor[node]
        if previous > source:
            mate[previous] = _UNMATCHED if node == source else node
        if _SINK < node < source:
            mate[node] = _UNMATCHED if previous == _SINK else previous
        node = previous
    return path_length


class _Solution(NamedTuple):
    loss: float
    flow: Flow
    banned: list[tuple[int, int]]
    open_rows: Ints  # the paired rows that are not fixed, as nodes


class PairingSolver:
    """Scores must be integers stored as floats, so that sums are exact."""

    def __init__(self, score: Floats, pair_count: int) -> None:
        self.cost, self.pair_count = score.max() - score, pair_count
        self._first_row, node_count = score.shape[1] + 2, sum(score.shape) + 2
        self._workspace = np.empty((2, node_count)), np.empty(node_count, np.int64)

    def _create_solution(self, loss: float, flow: Flow, banned: list[tuple[int, int]]) -> _Solution:
        rows = slice(self._first_row, None)
        is_open = (flow.mate[rows] != _UNMATCHED) & ~flow.is_fixed[rows]
        return _Solution(loss, flow, banned, self._first_row + np.flatnonzero(is_open))

    def _solve_root(self) -> _Solution:
        size = len(self._workspace[1])
        flow = Flow(np.full(size, _UNMATCHED), np.zeros(size), np.zeros(size, bool))
        for _ in range(self.pair_count):
            _augment_flow(self.cost, flow, self._first_row - 1, _SINK, np.inf, *self._workspace)
        return self._create_solution(0.0, flow, [])

    def _solve_child(self, parent: _Solution, fixed_count: int, limit: float) -> _Solution | None:
        """Fix the parent's first `fixed_count` open pairs, ban the next, and solve."""
        flow, row = Flow._make(part.copy() for part in parent.flow), parent.open_rows[fixed_count]
        fixed_rows, column = parent.open_rows[:fixed_count], flow.mate[row]
        flow.is_fixed[fixed_rows] = flow.is_fixed[flow.mate[fixed_rows]] = True
        banned = [*parent.banned, (row - self._first_row, column - 1)]
        index = tuple(np.transpose(banned))
        costs, self.cost[index] = self.cost[index], np.inf
        # The loss without the banned pair, whose reduced cost is at most zero.
        loss = parent.loss - (costs[-1] + flow.potential[row] - flow.potential[column])
        loss += _augment_flow(self.cost, flow, row, column, limit - loss, *self._workspace)
        self.cost[index] = costs
        return None if math.isinf(loss) else self._create_solution(loss, flow, banned)

    def iter_ranked(self, tolerance: float, runner_up_count: int) -> Iterator[tuple[float, Pairs]]:
        """Yield (loss, pairs) for every loss up to `tolerance`, then for `runner_up_count` more."""
        solution: _Solution | None = self._solve_root()
        losses: list[float] = []  # the known losses above the tolerance, sorted
        # Entries: lower bound on the loss, LIFO tiebreaker, parent, fixed_count, is_solved.
        queue: list[tuple[float, int, _Solution, int, bool]] = []
        counter, remaining = itertools.count(0, -1), runner_up_count
        while True:
            if solution is not None:
                if solution.loss > tolerance and (remaining := remaining - 1) < 0:
                    return
                rows = np.flatnonzero(solution.flow.mate[self._first_row :] != _UNMATCHED)
                yield solution.loss, (rows, solution.flow.mate[self._first_row + rows] - 1)
                entry = (solution.loss, next(counter), solution, len(solution.open_rows) - 1, False)
                heapq.heappush(queue, entry)
            if not queue:
                return
            bound, _, parent, fixed_count, is_solved = heapq.heappop(queue)
            if fixed_count and not is_solved:
                heapq.heappush(queue, (bound, next(counter), parent, fixed_count - 1, False))
            limit = math.inf
            if not is_solved and len(losses) >= runner_up_count:
                limit = max([tolerance, *losses[:runner_up_count]]) + 1
            solution = self._solve_child(parent, fixed_count, limit)
            if solution is not None and not is_solved:
                if solution.loss > tolerance:
                    bisect.insort(losses, solution.loss)
                if solution.loss > bound:  # to save memory, queue only the loss and solve again
                    heapq.heappush(queue, (solution.loss, next(counter), parent, fixed_count, True))
                    solution = None


def enumerate_pairings(score: Floats, pair_count: int) -> Iterator[tuple[float, Pairs]]:
    """Yield (loss, pairs) for every pairing, in order of increasing loss."""
    rows = np.array(list(itertools.combinations(range(score.shape[0]), pair_count)))
    columns = np.array(list(itertools.permutations(range(score.shape[1]), pair_count)))
    total = np.zeros((len(rows), len(columns)))
    for pair in range(pair_count):
        total += score[rows[:, pair]][:, columns[:, pair]]
    loss = total.max() - total.ravel()
    for index in np.argsort(loss, kind="stable"):
        yield loss[index], (rows[index // len(columns)], columns[index % len(columns)])
