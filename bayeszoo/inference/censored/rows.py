"""One row's hidden cells given p: their marginal probability, and a joint draw, by convolution.

Multinomial counts are independent Poisson counts conditioned on their sum, at any common rate. The
rate is chosen so that the truncated counts sum to about the remainder. Each then needs only a
window around its mode. A term of the convolution is a cell whose bounds cut its window, or the sum
of all the other cells.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.inference.censored.bounds import CellBounds
from bayeszoo.inference.conjugate.dirichlet import MIN_PROBABILITY
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_inline, jit_reduction
from bayeszoo.inference.numerics.vector_math import select_weighted_index

_WINDOW_SDS, _WINDOW_MARGIN = 9.0, 25.0  # a Poisson has under 1e-18 of its mass outside the window
_MIN_TAIL_WEIGHT = 1e-25  # relative to the mode; the upper tail is truncated there
_FLUSH_THRESHOLD = 1e-100  # smaller weights become 0, since subnormal products are slow
_MAX_BISECTIONS = 200


class RowWorkspace(NamedTuple):
    """One row's cells, and the work arrays of their convolution."""

    p: Floats  # by cell, as are the next four
    lower: Ints
    upper: Ints
    counts: Ints  # the result of draw_cells
    term: Ints  # -1 if the cell is in the merged term
    support: Ints  # by term: its minimum and maximum, then those of the sum of the preceding terms
    pmf: Floats  # by term, from its minimum
    prefix_pmf: Floats  # likewise, of the sum of the preceding terms
    weights: Floats

    @classmethod
    def from_bounds(cls, bounds: CellBounds) -> Self:
        """Allocate for n cells that sum to `total`, the maxima over the rows."""
        n, total = max(int(np.diff(bounds.row_starts).max()), 2), int(bounds.remainder.max())
        window = min(total, int(2 * (_WINDOW_SDS * total**0.5 + _WINDOW_MARGIN))) + 3
        # By Cauchy-Schwarz, the cells' standard deviations sum to at most sqrt(n * total).
        half_width = _WINDOW_SDS * (n * (total + 1)) ** 0.5 + _WINDOW_MARGIN * n
        prefix_window = min(total, int(2 * half_width)) + 2 * n
        subject = f"The convolution of {n:,} hidden cells that sum to {total:,}"
        check_memory_limit(n * prefix_window, subject, "Merge some columns.")
        lower, upper, counts, term = np.empty((4, n), np.int64)
        pmfs = np.empty((n, window)), np.empty((n, prefix_window)), np.empty(window)
        return cls(np.empty(n), lower, upper, counts, term, np.empty((n, 4), np.int64), *pmfs)


@jit_inline
def load_cell(row: RowWorkspace, index: int, bounds: CellBounds, cell: int, p: float) -> None:
    row.p[index] = max(p, MIN_PROBABILITY)
    row.lower[index], row.upper[index] = bounds.lower[cell], bounds.upper[cell]


@jit_inline
def _compute_half_width(mean: float) -> float:
    return _WINDOW_SDS * math.sqrt(mean) + _WINDOW_MARGIN


@jit_inline
def _find_rate(row: RowWorkspace, cell_count: int, remainder: int) -> float:
    """Bisect for the rate at which the clipped Poisson means sum to within 0.5 of `remainder`."""
    total_p, min_p = 0.0, 1.0
    for cell in range(cell_count):
        total_p, min_p = total_p + row.p[cell], min(min_p, row.p[cell])
    low, rate, high = 0.25 / total_p, (remainder + 0.25) / total_p, (remainder + 1) / min_p
    for _ in range(_MAX_BISECTIONS):
        excess = -float(remainder)
        for cell in range(cell_count):
            excess += min(max(rate * row.p[cell], row.lower[cell]), row.upper[cell])
        if abs(excess) <= 0.5:
            break
        low, high = (low, rate) if excess > 0 else (rate, high)
        rate = math.sqrt(low) * math.sqrt(high)
    return rate


@jit_function
def _fill_pmf(row: RowWorkspace, term: int, mean: float, low: int, high: int) -> tuple[int, float]:
    """Store a Poisson truncated to [low, high]. Return its mode, and its mass over the mode's."""
    mode = int(min(max(mean, low), high))
    half_width = int(_compute_half_width(mode))
    low, high = max(low, mode - half_width), min(high, mode + half_width)
    pmf, mass = row.pmf[term], 1.0
    pmf[mode - low] = 1.0
    for count in range(mode + 1, high + 1):
        pmf[count - low] = pmf[count - low - 1] * (mean / count)
        mass += pmf[count - low]
        if pmf[count - low] < _MIN_TAIL_WEIGHT:
            high = count
            break
    for count in range(mode - 1, low - 1, -1):
        pmf[count - low] = pmf[count - low + 1] * ((count + 1) / mean)
        mass += pmf[count - low]
    for i in range(high - low + 1):
        pmf[i] = pmf[i] / mass if pmf[i] > _FLUSH_THRESHOLD else 0.0
    row.support[term, 0], row.support[term, 1] = low, high
    return mode, mass


@jit_reduction
def _convolve_term(row: RowWorkspace, term: int, total: int) -> tuple[int, int, float]:
    """Store in `row.weights` P(term = x, preceding terms = total - x), for x from first to last.

    Return first, last and the sum of the weights.
    """
    low, high = row.support[term, 0], row.support[term, 1]
    prefix_low, prefix_high = row.support[term, 2], row.support[term, 3]
    first, last = max(low, total - prefix_high), min(high, total - prefix_low)
    pmf, prefix_pmf, mass = row.pmf[term], row.prefix_pmf[term], 0.0
    offset, prefix_offset = np.uint64(first - low), np.uint64(total - first - prefix_low)
    for i in range(np.uint64(max(last - first + 1, 0))):  # unsigned indices vectorize
        row.weights[i] = weight = pmf[offset + i] * prefix_pmf[prefix_offset - i]
        mass += weight
    return first, last, mass


@jit_function
def convolve_cells(
    row: RowWorkspace, cell_count: int, remainder: int, needs_log_mass: bool
) -> tuple[int, float]:
    """Return the number of terms, and log(sum over completions of prod(p ** count / count!))."""
    rate, term_count, merged_mean, log_mass = _find_rate(row, cell_count, remainder), 0, 0.0, 0.0
    for cell in range(cell_count + 1):  # the merged term is last
        if cell < cell_count:
            mean, lower, upper = rate * row.p[cell], row.lower[cell], row.upper[cell]
            half_width, row.term[cell] = _compute_half_width(mean), -1
            window_low = max(0, min(mean, remainder) - half_width)
            if lower <= window_low and upper >= min(remainder, mean + half_width):
                merged_mean += mean
                continue
            row.term[cell] = term_count
        elif merged_mean:
            mean, lower, upper = merged_mean, 0, remainder
        else:
            break
        mode, mass = _fill_pmf(row, term_count, mean, lower, upper)
        if needs_log_mass:
            log_mass += mode * math.log(mean) - math.lgamma(mode + 1.0) + math.log(mass)
        term_count += 1

    support, suffix_low, suffix_high = row.support, 0, 0
    for term in range(term_count):
        suffix_low, suffix_high = suffix_low + support[term, 0], suffix_high + support[term, 1]
    support[0, 2], support[0, 3], row.prefix_pmf[0, 0] = 0, 0, 1.0
    for term in range(term_count - 1):
        suffix_low, suffix_high = suffix_low - support[term, 0], suffix_high - support[term, 1]
        low = max(support[term, 2] + support[term, 0], remainder - suffix_high)
        high = min(support[term, 3] + support[term, 1], remainder - suffix_low)
        support[term + 1, 2], support[term + 1, 3] = low, high
        for total in range(low, high + 1):
            row.prefix_pmf[term + 1, total - low] = _convolve_term(row, term, total)[2]
    if needs_log_mass:
        mass = _convolve_term(row, term_count - 1, remainder)[2]
        log_mass += math.log(mass) - remainder * math.log(rate)
    return term_count, log_mass


@jit_function
def draw_cells(row: RowWorkspace, cell_count: int, total: int, rng: Generator) -> None:
    """Draw the terms by backward sampling, then split the merged one, into `row.counts`."""
    term_count = convolve_cells(row, cell_count, total, False)[0]
    values, cumulative_p = row.support[:, 0], row.prefix_pmf[:, 0]  # overwritten after their use
    for term in range(term_count - 1, -1, -1):
        first, last, mass = _convolve_term(row, term, total)
        weights = row.weights[: last - first + 1]
        values[term] = first + select_weighted_index(weights, mass * rng.random())
        total -= values[term]
    total, merged_p = values[term_count - 1], 0.0
    for cell in range(cell_count):
        merged_p += row.p[cell] if row.term[cell] < 0 else 0.0
        cumulative_p[cell] = merged_p  # subtraction from the sum would lose a very small p
    for cell in range(cell_count - 1, -1, -1):
        if row.term[cell] >= 0:
            row.counts[cell] = values[row.term[cell]]
        else:
            share = row.p[cell] / cumulative_p[cell]
            row.counts[cell] = rng.binomial(total, share) if total and share < 1 else total
            total -= row.counts[cell]


@jit_inline
def _load_row(row: RowWorkspace, bounds: CellBounds, index: int, p: Floats) -> int:
    """Return the number of cells."""
    start, stop = bounds.row_starts[index], bounds.row_starts[index + 1]
    for cell in range(start, stop):
        load_cell(row, cell - start, bounds, cell, p[bounds.category[cell]])
    return stop - start


@jit_entry_point
def draw_rows(
    bounds: CellBounds, rows: Ints, p: Floats, row: RowWorkspace, rng: Generator, out: Ints
) -> None:
    """Draw the hidden cells of `rows`. `p` has one row, or one for each row of the table."""
    for index in rows:
        cell_count = _load_row(row, bounds, index, p[index if len(p) > 1 else 0])
        start, remainder = bounds.row_starts[index], bounds.remainder[index]
        if cell_count > 1:
            draw_cells(row, cell_count, remainder, rng)
        for cell in range(cell_count):
            out[start + cell] = row.counts[cell] if cell_count > 1 else remainder


def draw_hidden_cells(
    bounds: CellBounds, p: Floats, rng: Generator, row: RowWorkspace | None = None
) -> Ints:
    """Draw every row given `p`, which is one vector or has one for each row."""
    p, hidden = np.array(p, float, order="C", ndmin=2), np.empty_like(bounds.lower)
    row = row or RowWorkspace.from_bounds(bounds)
    draw_rows(bounds, np.arange(len(bounds.remainder)), p, row, rng, hidden)
    return hidden


def draw_initial_cells(bounds: CellBounds, rng: Generator) -> Ints:
    """Draw given a uniformly random p, which disperses the chains."""
    return draw_hidden_cells(bounds, rng.dirichlet(np.ones(len(bounds.visible_counts))), rng)


@jit_entry_point
def add_log_likelihoods(bounds: CellBounds, p: Floats, row: RowWorkspace, out: Floats) -> None:
    """Add the hidden cells' contribution to `out`, by (draw, row)."""
    for draw in range(len(p)):
        for index, remainder in enumerate(bounds.remainder):
            cell_count = _load_row(row, bounds, index, p[draw])
            if cell_count:
                out[draw, index] += convolve_cells(row, cell_count, remainder, True)[1]
