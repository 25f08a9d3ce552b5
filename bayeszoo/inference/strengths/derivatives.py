"""The log likelihood, its gradient and its information, in the log parameters."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_inline, jit_reduction
from bayeszoo.inference.numerics.vector_math import find_maximum, log
from bayeszoo.inference.strengths.layout import (
    BLOCK_SIZE,
    FACTOR_BITS,
    FACTOR_INDICES,
    MULTIPLIER,
    STRENGTHS,
    THETA,
    get_block_scales,
)
from bayeszoo.inference.strengths.rows import Rows, multiply_rows
from bayeszoo.inference.strengths.terms import Terms

_MAX_LOG_THETA = 100  # theta ** 4 occurs in the derivatives, and must not overflow


class Objective(NamedTuple):
    """A log likelihood that is invariant to the scale of the strengths."""

    rows: Rows
    power: Floats
    column_power: Floats
    log_constant: float
    drawn_count: float

    @classmethod
    def from_terms(cls, terms: Terms, rows: Rows) -> Self:
        return cls(rows, terms.power, terms.column_power, terms.log_constant, terms.drawn_count)


class Constraint(NamedTuple):
    """A linear map from one free parameter per group to the players' strengths.

    Strength i is ratio[i] times the parameter of group[i], plus share[i] times the sum of all those
    products. The parameter vector holds the groups' logs in place of the strengths' logs.
    """

    group: Ints
    ratio: Floats
    share: Floats
    is_estimated: Floats  # by factor: 1 if it is estimated, and otherwise 0

    @classmethod
    def create_identity(cls, terms: Terms) -> Self:
        size = terms.player_count
        is_estimated = np.array([name in terms.factors for name in FACTOR_INDICES], float)
        return cls(np.arange(size), np.ones(size), np.zeros(size), is_estimated)

    def set_strengths(self, players: list[int], values: Any) -> Self:
        """Return a copy that holds the normalized strengths of `players` at `values`."""
        ratio, share = self.ratio.copy(), self.share.copy()
        ratio[players], share[players] = 0, np.divide(values, max(1 - np.sum(values), 1e-15))
        return self._replace(ratio=ratio, share=share)

    def set_ratios(self, players: Ints | list[int], ratios: Any) -> Self:
        """Return a copy that holds the strengths of `players` proportional to `ratios`."""
        group, ratio = self.group.copy(), self.ratio.copy()
        group[players], ratio[players] = players[0], ratios
        return self._replace(group=group, ratio=ratio)


class Workspace(NamedTuple):
    """The log parameters `x`, and the outputs of `evaluate_objective` and `compute_gradient`."""

    objective: Objective
    constraint: Constraint
    x: Floats
    gradient: Floats
    diagonal: Floats  # approximates the diagonal of the information
    group_strength: Floats  # by group: exp(x), scaled so that the largest is one
    group_slope: Floats  # the derivative in `group_strength`
    p: Floats  # by player: the unnormalized strengths
    q: Floats  # by column: the strengths times the factors
    slope: Floats  # the derivative in `q`
    sums: Floats  # by row
    curvature: Floats  # the second derivative in `sums`
    scratch: Floats  # three values per column

    @classmethod
    def create_empty(cls, objective: Objective, constraint: Constraint, x: Floats) -> Self:
        n, rows = len(constraint.group), len(objective.power)
        columns = BLOCK_SIZE * n
        sizes = len(x), len(x), n, n, n, columns, columns, rows, rows, 3 * columns
        return cls(objective, constraint, x.copy(), *map(np.empty, sizes))


@jit_inline
def _compute_scales(x: Floats) -> tuple[float, float, float, float]:
    return get_block_scales(math.exp(x[MULTIPLIER]), math.exp(x[THETA]))


@jit_function
def _map_to_players(constraint: Constraint, group_values: Floats, player_values: Floats) -> None:
    total = 0.0
    for i in range(len(player_values)):
        player_values[i] = constraint.ratio[i] * group_values[constraint.group[i]]
        total += player_values[i]
    for i in range(len(player_values)):
        player_values[i] += constraint.share[i] * total


@jit_function
def _map_to_groups(constraint: Constraint, player_values: Floats, group_values: Floats) -> None:
    """Apply the transpose of `_map_to_players`."""
    shared = 0.0
    for i in range(len(player_values)):
        shared += constraint.share[i] * player_values[i]
        group_values[i] = 0.0
    for i in range(len(player_values)):
        group_values[constraint.group[i]] += constraint.ratio[i] * (player_values[i] + shared)


@jit_reduction
def _sum_weighted_logs(values: Floats, power: Floats) -> float:
    total, extreme_count = 0.0, 0
    for t in range(len(values)):
        total += power[t] * log(values[t])
        extreme_count += (power[t] != 0) & ~((values[t] > 1e-300) & (values[t] < 1e300))
    if extreme_count:  # the vectorized log is valid only for normal floats
        total = 0.0
        for t in range(len(values)):
            total += power[t] * np.log(values[t]) if power[t] else 0.0
    return total


@jit_entry_point
def evaluate_objective(work: Workspace) -> float:
    x, objective = work.x, work.objective
    scales, log_max = _compute_scales(x), find_maximum(x[STRENGTHS])
    for i in range(len(work.group_strength)):
        work.group_strength[i] = math.exp(x[i] - log_max)
    _map_to_players(work.constraint, work.group_strength, work.p)
    for column in range(len(work.q)):
        work.q[column] = work.p[column // BLOCK_SIZE] * scales[column % BLOCK_SIZE]
    multiply_rows(objective.rows, work.q, work.sums)
    value = _sum_weighted_logs(work.sums, objective.power)
    value += _sum_weighted_logs(work.q, objective.column_power)
    if objective.drawn_count:
        if not 0 < x[THETA] < _MAX_LOG_THETA:
            return -np.inf
        value += objective.drawn_count * math.log(math.expm1(2 * x[THETA]))
    return value + objective.log_constant


@jit_inline
def _differentiate_draw_term(drawn_count: float, log_theta: float) -> tuple[float, float]:
    """Return the first and minus the second derivative of drawn_count * log(theta ** 2 - 1)."""
    if not drawn_count:
        return 0.0, 0.0
    excess = math.expm1(2 * log_theta)
    return 2 * drawn_count * (1 + 1 / excess), 4 * drawn_count * (excess + 1) / excess**2


@jit_function
def _differentiate_sums(work: Workspace) -> None:
    """Write to `work.scratch` each column's slope, sum of absolute slopes, and curvature."""
    rows, power, out = work.objective.rows, work.objective.power, work.scratch
    slope = abs_slope = curvature = 0.0
    for i in range(len(out)):
        out[i] = 0.0
    for t in range(len(power) - 1, -1, -1):
        inverse = 1 / work.sums[t] if power[t] else 0.0
        work.curvature[t] = -power[t] * inverse * inverse
        slope += power[t] * inverse
        abs_slope += abs(power[t]) * inverse
        curvature += work.curvature[t]
        for entry in range(rows.start[t], rows.start[t + 1]):
            parts, weight = out[3 * rows.column[entry] :], rows.weight[entry]
            parts[0] += weight * slope
            parts[1] += weight * abs_slope
            parts[2] += weight * weight * curvature
        if not rows.is_nested[t]:
            slope = abs_slope = curvature = 0.0


@jit_entry_point
def compute_gradient(work: Workspace) -> None:
    _differentiate_sums(work)
    objective, constraint = work.objective, work.constraint
    scales, gradient, diagonal = _compute_scales(work.x), work.gradient, work.diagonal
    for i in range(len(gradient)):
        gradient[i] = diagonal[i] = 0.0
    gradient[THETA], diagonal[THETA] = _differentiate_draw_term(
        objective.drawn_count, work.x[THETA]
    )
    for column, q in enumerate(work.q):
        i, parts = column // BLOCK_SIZE, work.scratch[3 * column :]
        sum_slope, abs_slope, curvature = parts[0], parts[1], parts[2]
        slope = sum_slope + (objective.column_power[column] / q if q > 0 else 0.0)
        work.slope[column] = slope
        # The lower bound applies where the slope and the curvature cancel to rounding error.
        size = q * max(abs(sum_slope + q * curvature), 1e-10 * abs_slope)
        gradient[i] += slope * scales[column % BLOCK_SIZE]
        if constraint.ratio[i] > 0:
            diagonal[constraint.group[i]] += size
        for bit, index in FACTOR_BITS:
            if column & bit:
                gradient[index] += slope * q
                diagonal[index] += size
    _map_to_groups(constraint, gradient[STRENGTHS], work.group_slope)
    for i in range(len(work.group_strength)):
        gradient[i] = work.group_strength[i] * work.group_slope[i]
    for _, index in FACTOR_BITS:
        gradient[index] *= constraint.is_estimated[index]
    for i in range(len(gradient)):  # so that a step along a flat direction is at most one
        diagonal[i] = max(diagonal[i], abs(gradient[i]) + 1e-100)


@jit_function
def _add_hessian_product(
    rows: Rows, curvature: Floats, vector: Floats, scratch: Floats, out: Floats
) -> None:
    """Add the Hessian in the columns times `vector` to `out`, in one pass over the runs."""
    total, first = 0.0, 0
    for t in range(len(curvature)):
        for entry in range(rows.start[t], rows.start[t + 1]):
            total += rows.weight[entry] * vector[rows.column[entry]]
        scratch[t - first] = curvature[t] * total
        if t + 1 == len(curvature) or not rows.is_nested[t + 1]:
            suffix_sum = 0.0
            for row in range(t, first - 1, -1):
                suffix_sum += scratch[row - first]
                for entry in range(rows.start[row], rows.start[row + 1]):
                    out[rows.column[entry]] += rows.weight[entry] * suffix_sum
            total, first = 0.0, t + 1


@jit_entry_point
def multiply_information(work: Workspace, v: Floats, out: Floats) -> None:
    """Write minus the Hessian times `v` to `out`. Overwrites `work.sums` and `work.scratch`."""
    columns, player_count, scales = len(work.q), len(work.p), _compute_scales(work.x)
    objective, constraint, scratch = work.objective, work.constraint, work.scratch
    delta_q, delta_slope = scratch[:columns], scratch[columns : 2 * columns]
    delta_p, delta = scratch[2 * columns :][:player_count], scratch[-player_count:]
    home = constraint.is_estimated[MULTIPLIER] * v[MULTIPLIER]
    draw = constraint.is_estimated[THETA] * v[THETA]
    rates = (0.0, home, draw, home + draw)
    for i in range(player_count):
        out[i], delta[i] = work.group_strength[i] * v[i], 0.0
    _map_to_players(constraint, out, delta_p)
    for column, q in enumerate(work.q):
        block, power = column % BLOCK_SIZE, objective.column_power[column]
        delta_q[column] = delta_p[column // BLOCK_SIZE] * scales[block] + q * rates[block]
        delta_slope[column] = -power / q * (delta_q[column] / q) if q > 0 else 0.0
    _add_hessian_product(objective.rows, work.curvature, delta_q, work.sums, delta_slope)
    out[MULTIPLIER] = 0.0
    out[THETA] = _differentiate_draw_term(objective.drawn_count, work.x[THETA])[1] * draw
    for column, q in enumerate(work.q):
        block, slope = column % BLOCK_SIZE, work.slope[column]
        delta[column // BLOCK_SIZE] += (slope * rates[block] + delta_slope[column]) * scales[block]
        for bit, index in FACTOR_BITS:
            if column & bit:
                change = slope * delta_q[column] + delta_slope[column] * q
                out[index] -= constraint.is_estimated[index] * change
    _map_to_groups(constraint, delta, out)
    for i in range(player_count):
        out[i] = -work.group_strength[i] * (v[i] * work.group_slope[i] + out[i])


@jit_entry_point
def _add_pairwise_information(work: Workspace, information: Floats) -> None:
    """Add the information of each pair of players to one of its two symmetric cells."""
    rows, last = work.objective.rows, len(work.curvature) - 1
    column = rows.column
    while last >= 0:
        first, suffix_sum = last, 0.0
        while rows.is_nested[first]:
            first -= 1
        for t in range(last, first - 1, -1):
            suffix_sum += work.curvature[t]
            for entry in range(rows.start[t], rows.start[t + 1]):
                player_row = information[column[entry] // BLOCK_SIZE]
                coefficient = suffix_sum * rows.weight[entry] * work.q[column[entry]]
                for other_entry in range(rows.start[first], entry):
                    j = column[other_entry]
                    player_row[j // BLOCK_SIZE] -= (
                        coefficient * rows.weight[other_entry] * work.q[j]
                    )
        last = first - 1


class Point:
    """The log likelihood `value` at the log parameters `x`, where the strengths are `p`."""

    def __init__(self, objective: Objective, constraint: Constraint, x: Floats) -> None:
        self.work = Workspace.create_empty(objective, constraint, x)
        self.x, self.p = self.work.x, self.work.p
        self.value, self.has_converged = evaluate_objective(self.work), False

    def compute_information(self) -> Floats:
        """Return minus the Hessian. The strengths must be unconstrained."""
        evaluate_objective(self.work)
        compute_gradient(self.work)
        information = np.zeros((len(self.x),) * 2)
        _add_pairwise_information(self.work, information)
        information += information.T
        information -= np.diag(information.sum(axis=1))  # by scale invariance, rows sum to zero
        for index in np.flatnonzero(self.work.constraint.is_estimated) + len(self.p):
            multiply_information(self.work, np.eye(1, len(self.x), index)[0], information[index])
            information[:, index] = information[index]
        return information
