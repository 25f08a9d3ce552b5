"""Correction of label switching.

Each draw's components are matched to reference components by least cross-entropy, weighted by
their weights, and the reference is the moment match of the draws so aligned. That is Stephens'
(2000) algorithm with a loss on the parameters, so it never reads the data.

`labels[row, k]` is the new label of component k in draw `row`.
"""

import math
from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.conjugate.dirichlet import MIN_PROBABILITY
from bayeszoo.inference.mixture.parameters import ParameterDraws
from bayeszoo.inference.numerics.jit import jit_entry_point

_REFERENCE_DRAW_COUNT, _MAX_ITERATIONS, _COST_BUFFER_SIZE = 400, 20, 200_000


class _Reference(NamedTuple):
    mean: Floats
    precision: Floats
    offset: Floats  # the terms of twice the cross-entropy that do not depend on the draw


@jit_entry_point
def _assign_labels(draws: ParameterDraws, reference: _Reference, cost: Floats, out: Ints) -> None:
    """Give each component its cheapest label. A draw in which two coincide is marked by -1."""
    (mean, precision, offset), covariance_count = reference, draws.covariance.shape[1]
    component_count, d = mean.shape
    for row in range(len(out)):
        has_conflict = False
        for k in range(component_count):
            best = 0
            for label in range(component_count):
                total = offset[label]
                for i in range(d):
                    residual = draws.mu[row, k, i] - mean[label, i]
                    for j in range(d):
                        moment = residual * (draws.mu[row, k, j] - mean[label, j])
                        if covariance_count:
                            moment += draws.covariance[row, min(k, covariance_count - 1), i, j]
                        total += precision[label, i, j] * moment
                cost[row, k, label] = draws.weights[row, k] * total
                best = label if cost[row, k, label] < cost[row, k, best] else best
            for earlier in range(k):
                has_conflict |= out[row, earlier] == best
            out[row, k] = best
        if has_conflict:
            out[row, 0] = -1


@jit_entry_point
def _scatter_components(values: Floats, labels: Ints, out: Floats) -> None:
    for row in range(len(values)):
        for k in range(values.shape[1]):
            for i in range(values.shape[2]):
                out[row, labels[row, k], i] = values[row, k, i]


def permute_components(values: Floats, labels: Ints) -> Floats:
    """Return `values` reordered along axis 1, unless the components share them."""
    if values.shape[1] != labels.shape[1]:
        return values
    out = np.empty(values.shape)
    _scatter_components(values.reshape(*labels.shape, -1), labels, out.reshape(*labels.shape, -1))
    return out


@jit_entry_point
def relabel_allocations(z: Ints, labels: Ints) -> None:
    for row in range(len(z)):
        allocations, mapping = z[row], labels[row]
        for p in range(len(allocations)):
            allocations[p] = mapping[np.uint8(allocations[p])]  # unsigned: no wraparound check


def _fit_reference(draws: ParameterDraws) -> _Reference:
    weights, identity = draws.weights + MIN_PROBABILITY, np.eye(draws.mu.shape[2])
    draw_weights, is_known = weights / weights.sum(axis=0), not draws.covariance.size
    mean = np.einsum("sk,ski->ki", draw_weights, draws.mu)
    residual = draws.mu - mean
    moment = residual[..., None] * residual[..., None, :]
    moment += identity if is_known else draws.covariance
    covariance = np.einsum("sk,skij->kij", draw_weights, moment) * (1 + 1e-12 * identity)  # jitter
    precision = np.linalg.inv(covariance)
    offset = np.linalg.slogdet(covariance)[1] - 2 * np.log(weights.mean(axis=0))
    return _Reference(mean, precision, offset + np.linalg.trace(precision) if is_known else offset)


def _match_labels(draws: ParameterDraws, reference: _Reference) -> Ints:
    draw_count, count = draws.weights.shape
    labels, batch_size = np.empty((draw_count, count), np.int8), _COST_BUFFER_SIZE // count**2
    cost = np.empty((min(batch_size, draw_count), count, count))
    for start in range(0, draw_count, batch_size):
        out = labels[rows := slice(start, start + batch_size)]
        _assign_labels(draws.select_draws(rows), reference, cost, out)
        if len(conflicts := np.flatnonzero(out[:, 0] < 0)):
            from scipy.optimize import linear_sum_assignment  # slow to import

            out[conflicts] = [linear_sum_assignment(matrix)[1] for matrix in cost[conflicts]]
    return labels


def find_labels(draws: ParameterDraws) -> Ints:
    """Return the labels that align the draws, ordered by the mean of the first feature."""
    sample = draws.select_draws(slice(None, None, math.ceil(len(draws.mu) / _REFERENCE_DRAW_COUNT)))
    # The draw with the most even weights has the fewest empty components.
    start = int(np.argmin((sample.weights**2).sum(axis=1)))
    reference, labels = (
        _fit_reference(sample.select_draws(slice(start, start + 1))),
        np.empty(0, int),
    )
    for _ in range(_MAX_ITERATIONS):
        previous, labels = labels, _match_labels(sample, reference)
        if np.array_equal(previous, labels):
            break
        reference = _fit_reference(ParameterDraws(*(permute_components(v, labels) for v in sample)))
    order = np.lexsort(reference.mean.T[::-1])
    return _match_labels(draws, _Reference(*(array[order] for array in reference)))
