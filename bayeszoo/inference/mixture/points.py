"""Vectorized passes over the points. Each inner loop covers one block.

`is_spherical` means that every covariance is I.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.conjugate.normal_inverse_wishart import Statistics
from bayeszoo.inference.mixture.parameters import ParameterDraws, Parameters, load_draw
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_inline, jit_reduction
from bayeszoo.inference.numerics.vector_math import (
    allocate_aligned,
    exp,
    fma,
    generate_uniform,
    log,
)

BLOCK_SIZE = 128
_MIN_QUEUE_COST = 100  # (components - 1) * features ** 2, above which queues are faster than masks


class Points(NamedTuple):
    """The data in blocks that fit the L1 cache, and one thread's workspace for a block."""

    blocks: Floats  # (block, feature, BLOCK_SIZE), padded with zeros
    size: int
    log_coefficient: Floats  # by component: log(weight / sqrt(det(covariance)))
    queues: Floats  # (component or none, feature, BLOCK_SIZE): points that are not yet summed
    queue_lengths: Ints
    density: Floats  # (component, BLOCK_SIZE): weighted, and divided by exp(log_max)
    residuals: Floats  # (feature, BLOCK_SIZE)
    log_max: Floats
    total: Floats  # of density, over the components
    labels: Floats  # NaN in the padding

    @classmethod
    def from_array(cls, x: Floats, component_count: int) -> Self:
        size, d = x.shape
        padded = np.pad(x, [(0, -size % BLOCK_SIZE), (0, 0)]).reshape(-1, BLOCK_SIZE, d)
        blocks = allocate_aligned((len(padded), d, BLOCK_SIZE))
        blocks[:] = padded.mT
        return cls._from_blocks(blocks, size, component_count)

    @classmethod
    def _from_blocks(cls, blocks: Floats, size: int, count: int) -> Self:
        d = blocks.shape[1]
        queue_count = count if (count - 1) * d**2 > _MIN_QUEUE_COST else 0
        queues = allocate_aligned((queue_count, d, BLOCK_SIZE)), np.zeros(queue_count, np.int64)
        rows = allocate_aligned((count + d + 3, BLOCK_SIZE))
        return cls(blocks, size, np.empty(count), *queues, rows[:count], rows[count:-3], *rows[-3:])

    def to_array(self) -> Floats:
        return self.blocks.mT.reshape(-1, self.blocks.shape[1])[: self.size]

    def with_new_workspace(self) -> Self:
        return self._from_blocks(self.blocks, self.size, len(self.density))


@jit_inline
def _set_log_coefficients(points: Points, params: Parameters, is_spherical: bool) -> None:
    for k in range(len(params.weights)):
        points.log_coefficient[k] = log(max(params.weights[k], 1e-300))
        for i in range(0 if is_spherical else params.mu.shape[1]):
            points.log_coefficient[k] -= log(params.factor[k, i, i])


@jit_inline
def _subtract_projections(residuals: Floats, factor: Floats, i: int) -> None:
    """Do row i of a forward substitution, unrolled by 4 to save loads and stores."""
    row = residuals[i]
    for j in range(0, i - 3, 4):
        a, b = -factor[i, j] / factor[j, j], -factor[i, j + 1] / factor[j + 1, j + 1]
        c, d = -factor[i, j + 2] / factor[j + 2, j + 2], -factor[i, j + 3] / factor[j + 3, j + 3]
        previous = residuals[j : j + 4]
        for p in range(BLOCK_SIZE):
            partial = fma(b, previous[1, p], fma(a, previous[0, p], row[p]))
            row[p] = fma(d, previous[3, p], fma(c, previous[2, p], partial))
    for j in range(i - i % 4, i):
        slope = -factor[i, j] / factor[j, j]
        for p in range(BLOCK_SIZE):
            row[p] = fma(slope, residuals[j, p], row[p])


@jit_function
def _compute_densities(points: Points, x: Floats, params: Parameters, is_spherical: bool) -> None:
    """Fill `density`, `log_max` and `total` for the block `x`."""
    component_count, d = params.mu.shape
    log_max, total, residuals = points.log_max, points.total, points.residuals
    for k in range(component_count):
        density, log_coefficient = points.density[k], points.log_coefficient[k]
        for p in range(BLOCK_SIZE):
            density[p] = log_coefficient
        for i in range(d):
            mu, row = params.mu[k, i], residuals[i]
            if is_spherical:
                for p in range(BLOCK_SIZE):
                    residual = x[i, p] - mu
                    density[p] = fma(-0.5 * residual, residual, density[p])
                continue
            for p in range(BLOCK_SIZE):
                row[p] = x[i, p] - mu
            _subtract_projections(residuals, params.factor[k], i)
            curvature = -0.5 / params.factor[k, i, i] ** 2
            for p in range(BLOCK_SIZE):
                density[p] = fma(curvature * row[p], row[p], density[p])
        for p in range(BLOCK_SIZE):
            log_max[p] = density[p] if k == 0 or density[p] > log_max[p] else log_max[p]
    for k in range(component_count):
        density = points.density[k]
        for p in range(BLOCK_SIZE):
            density[p] = scaled = exp(density[p] - log_max[p])
            total[p] = scaled + (total[p] if k else 0.0)


@jit_reduction
def _sum_block(
    buffer: Floats, x: Floats, labels: Floats, center: Floats, is_spherical: bool, sums: Statistics
) -> None:
    """Accumulate moments about each component's `center`, which avoids cancellation."""
    for k in range(len(center)):
        count = 0.0
        for p in range(BLOCK_SIZE):
            count += 1.0 if labels[p] == k else 0.0
        sums.counts[k] += count
        for i in range(len(x) if count else 0):
            first_moment, origin, row = 0.0, center[k, i], buffer[i]
            for p in range(BLOCK_SIZE):
                residual = x[i, p] - origin
                row[p] = residual = residual if labels[p] == k else 0.0
                first_moment += residual
            sums.mean[k, i] += first_moment
            for j in range(0 if is_spherical else i + 1):
                second_moment = 0.0
                for p in range(BLOCK_SIZE):
                    second_moment += row[p] * buffer[j, p]
                sums.scatter[k, i, j] += second_moment


@jit_function
def _flush_queue(points: Points, k: int, center: Floats, sums: Statistics) -> None:
    labels = points.log_max  # free at this stage
    for p in range(BLOCK_SIZE):
        labels[p] = k if p < points.queue_lengths[k] else np.nan
    _sum_block(points.residuals, points.queues[k], labels, center, False, sums)
    points.queue_lengths[k] = 0


@jit_inline
def _add_block(
    points: Points, block: int, center: Floats, is_spherical: bool, sums: Statistics
) -> None:
    """Masking costs one pass per component, so with many features queue the points instead."""
    x = points.blocks[block]
    if is_spherical or not len(points.queue_lengths):
        _sum_block(points.residuals, x, points.labels, center, is_spherical, sums)
        return
    for p in range(min(BLOCK_SIZE, points.size - block * BLOCK_SIZE)):
        k = int(points.labels[p])
        queue, index = points.queues[k], np.uint64(points.queue_lengths[k])
        for i in range(len(x)):
            queue[i, index] = x[i, p]
        points.queue_lengths[k] += 1
        if points.queue_lengths[k] == BLOCK_SIZE:
            _flush_queue(points, k, center, sums)
    if block == len(points.blocks) - 1:
        for k in range(len(center)):
            _flush_queue(points, k, center, sums)


@jit_inline
def _clear_sums(sums: Statistics) -> None:
    sums.counts[:] = sums.mean[:] = sums.scatter[:] = 0.0


@jit_inline
def finalize_statistics(sums: Statistics, center: Floats, stats: Statistics) -> None:
    """Convert moments about `center` to means and central scatter matrices."""
    for k in range(len(center)):
        stats.counts[k] = sums.counts[k]
        for i in range(center.shape[1]):
            shift = sums.mean[k, i] / max(sums.counts[k], 1.0)
            stats.mean[k, i] = center[k, i] + shift
            for j in range(i + 1):
                stats.scatter[k, i, j] = sums.scatter[k, i, j] - shift * sums.mean[k, j]


@jit_function
def draw_allocations(
    points: Points,
    params: Parameters,
    is_spherical: bool,
    key: np.uint64,
    z: Ints,
    sums: Statistics,
) -> None:
    """Draw every allocation given the parameters, and sum each component's points about its mu."""
    _set_log_coefficients(points, params, is_spherical)
    _clear_sums(sums)
    labels, target = points.labels, points.total
    for block in range(len(points.blocks)):  # direct iteration loses the contiguous layout
        _compute_densities(points, points.blocks[block], params, is_spherical)
        start = block * BLOCK_SIZE
        for p in range(BLOCK_SIZE):
            target[p] *= generate_uniform(key, start + p)
            labels[p] = 0.0 if start + p < points.size else np.nan
        for k in range(len(params.weights) - 1):
            density = points.density[k]
            for p in range(BLOCK_SIZE):
                target[p] = remainder = target[p] - density[p]
                labels[p] += 1.0 if remainder >= 0 else 0.0
        out = z[start : start + BLOCK_SIZE]
        for p in range(len(out)):
            out[p] = np.int32(labels[p])
        _add_block(points, block, params.mu, is_spherical, sums)


@jit_function
def score_points(
    points: Points, params: Parameters, is_spherical: bool, log_density: Floats, membership: Floats
) -> None:
    """Fill `log_density`, and `membership` unless it is empty."""
    _set_log_coefficients(points, params, is_spherical)
    constant = 0.5 * math.log(2 * math.pi) * params.mu.shape[1]
    for block in range(len(points.blocks)):
        _compute_densities(points, points.blocks[block], params, is_spherical)
        block_slice = slice(block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE)
        out = log_density[block_slice]
        for p in range(len(out)):
            out[p] = points.log_max[p] + log(points.total[p]) - constant
        for k in range(len(membership)):
            out = membership[k][block_slice]
            for p in range(len(out)):
                out[p] = points.density[k, p] / points.total[p]


@jit_entry_point
def _fill_scores(
    points: Points,
    draws: ParameterDraws,
    params: Parameters,
    log_density: Floats,
    membership: Floats,
) -> None:
    for row in range(len(log_density)):
        load_draw(draws, row, params)
        score_points(points, params, not draws.covariance.size, log_density[row], membership[row])


def score_draws(
    points: Points, draws: ParameterDraws, with_membership: bool
) -> tuple[Floats, Floats]:
    """Return log densities by (draw, point), and memberships by (draw, component, point)."""
    draw_count, component_count, d = draws.mu.shape
    log_density = np.empty((draw_count, points.size))
    membership = np.empty((draw_count, component_count if with_membership else 0, points.size))
    _fill_scores(
        points, draws, Parameters.create_empty(component_count, d), log_density, membership
    )
    return log_density, membership
