"""The latent-variable Gibbs sampler of Caron and Doucet (2012).

A sum to the power -n is a gamma integral, and a sum to a positive integer power has a multinomial
expansion. Given those latent variables, the unnormalized strengths are independent gammas.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.progress import Progress
from bayeszoo.inference.conjugate.dirichlet import MIN_PROBABILITY
from bayeszoo.inference.mcmc.kernel import Draws, Kernel
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function
from bayeszoo.inference.numerics.vector_math import draw_key, generate_uniform, log
from bayeszoo.inference.strengths.clusters import find_cluster_partitions
from bayeszoo.inference.strengths.layout import (
    BLOCK_SIZE,
    DRAW,
    FACTOR_COUNT,
    HOME,
    MULTIPLIER,
    MULTIPLIER_PRIOR,
    THETA,
    get_block_scales,
)
from bayeszoo.inference.strengths.rows import Rows, add_transposed_product, multiply_rows
from bayeszoo.inference.strengths.terms import Terms

_PROPOSAL_SCALE = 2.4  # in posterior sds: optimal for a random walk in one dimension
_MAX_THINNING, _THINNING_BUDGET = 5, 600  # sweeps, and rows plus players, per draw
_THETA_STEPS = 8
_MIN_SCALE = 1e-50  # a gamma draw with a tiny shape can underflow to zero


class Target(NamedTuple):
    denominator: Rows  # the sums with negative powers
    frequency: Floats  # minus those powers
    non_unit_rows: Ints  # the rows whose frequency is not one
    numerator: Rows  # the sums with positive powers
    numerator_power: Floats  # those powers
    column_power: Floats
    alpha: Floats
    drawn_count: float
    has_multiplier: bool
    cluster: Ints  # by (partition, player)
    row_cluster: Ints  # by (partition, denominator row)


class State(NamedTuple):
    x: Floats  # the strengths, the multiplier and the draw factor
    q: Floats  # by column: the value
    rate: Floats  # by column: the conditional rate
    wins: Floats  # by column: the conditional power
    latent: Floats  # by denominator row
    within_rate: Floats  # by column: the part of `rate` from rows within one cluster
    cluster_gamma: Floats  # by cluster: shape and rate


def supports_gibbs(terms: Terms) -> bool:
    """Return whether every positive power of a sum is an integer."""
    return bool((terms.scale_free.power.clip(0) % 1 == 0).all())


@jit_function
def _draw_latents(target: Target, state: State, rng: np.random.Generator) -> None:
    """Draw a gamma latent for each negative power, and accumulate the columns' rates."""
    x, q, rate, wins, latent, _, _ = state
    scales = get_block_scales(x[MULTIPLIER], x[THETA])
    for column, column_power in enumerate(target.column_power):
        q[column] = x[column // BLOCK_SIZE] * scales[column % BLOCK_SIZE]
        wins[column] = max(column_power, 0)
        rate[column] = rng.standard_gamma(-column_power) / q[column] if column_power < 0 else 0.0
    multiply_rows(target.denominator, q, latent)
    key = draw_key(rng)
    for t in range(len(latent)):  # shape one is exponential, which vectorizes
        exponential = -log(1 - generate_uniform(key, t))
        latent[t] = (exponential if target.frequency[t] == 1 else 1.0) / latent[t]
    for t in target.non_unit_rows:
        latent[t] *= rng.standard_gamma(target.frequency[t])
    add_transposed_product(target.denominator, latent, rate)


@jit_function
def _split_positive_powers(target: Target, state: State, rng: np.random.Generator) -> None:
    """Allocate each positive power to its columns, by sequential binomial draws."""
    rows, q = target.numerator, state.q
    for t in range(len(target.numerator_power)):
        remaining, end = int(target.numerator_power[t]), int(rows.start[t + 1])
        for entry in range(int(rows.start[t]), end):
            if not remaining:
                break
            remaining_sum = 0.0
            for later_entry in range(entry, end):
                remaining_sum += rows.weight[later_entry] * q[rows.column[later_entry]]
            share = rows.weight[entry] * q[rows.column[entry]] / remaining_sum
            allocated = rng.binomial(remaining, share) if share < 1 else remaining
            state.wins[rows.column[entry]] += allocated
            remaining -= allocated


@jit_function
def _rescale_clusters(
    target: Target, state: State, cluster: Ints, row_cluster: Ints, rng: np.random.Generator
) -> None:
    """Draw one scale per cluster, which multiplies its strengths and divides its rows' latents."""
    x, q, rate, wins, latent, within_rate, cluster_gamma = state
    for i in range(len(cluster)):
        cluster_gamma[i, 0] = cluster_gamma[i, 1] = 0.0
    for column in range(len(q)):
        within_rate[column] = 0.0
    for t in range(len(latent)):
        if row_cluster[t] < 0:
            latent[t] = 0.0
        else:
            cluster_gamma[row_cluster[t], 0] -= target.frequency[t]
    add_transposed_product(target.denominator, latent, within_rate)
    for column in range(len(q)):
        i, is_base = column // BLOCK_SIZE, column % BLOCK_SIZE == 0
        rate[column] = max(rate[column] - within_rate[column], 0.0)
        cluster_gamma[cluster[i], 0] += wins[column] + is_base * target.alpha[i]
        cluster_gamma[cluster[i], 1] += rate[column] * q[column] + is_base * x[i]
    for i in range(len(cluster)):
        shape = cluster_gamma[i, 0]
        cluster_gamma[i, 0] = 1.0  # the shape is replaced by the drawn scale
        if shape > 0:
            cluster_gamma[i, 0] = max(rng.standard_gamma(shape), _MIN_SCALE) / cluster_gamma[i, 1]
    for column in range(len(q)):
        rate[column] += within_rate[column] / cluster_gamma[cluster[column // BLOCK_SIZE], 0]


@jit_function
def _compute_factor_statistics(state: State, bit: int) -> tuple[float, float]:
    """Return a factor's power and its rate in the conditional likelihood."""
    x = state.x
    scales = get_block_scales(x[MULTIPLIER], x[THETA])
    power = slope = 0.0
    for column in range(len(state.q)):
        if column & bit:
            other_factor = scales[column % BLOCK_SIZE - bit]
            power += state.wins[column]
            slope += state.rate[column] * x[column // BLOCK_SIZE] * other_factor
    return power, slope


@jit_function
def _draw_strengths(target: Target, state: State, rng: np.random.Generator) -> None:
    scales = get_block_scales(state.x[MULTIPLIER], state.x[THETA])
    for i in range(len(target.alpha)):
        wins, rate = target.alpha[i], 1.0
        for block in range(BLOCK_SIZE):
            wins += state.wins[BLOCK_SIZE * i + block]
            rate += state.rate[BLOCK_SIZE * i + block] * scales[block]
        state.x[i] = max(rng.standard_gamma(wins) / rate, MIN_PROBABILITY)


@jit_function
def _update_theta(drawn_count: float, state: State, rng: np.random.Generator) -> None:
    """Run random-walk Metropolis steps in log(theta - 1)."""
    power, slope = _compute_factor_statistics(state, DRAW)
    for _ in range(_THETA_STEPS):
        step = _PROPOSAL_SCALE * rng.standard_normal() / math.sqrt(1 + drawn_count)
        current = state.x[THETA]
        proposal = 1 + (current - 1) * math.exp(step)
        log_ratio = (drawn_count + 1) * step
        log_ratio += drawn_count * math.log((proposal + 1) / (current + 1))
        log_ratio += power * math.log(proposal / current) - (slope + 1) * (proposal - current)
        if log_ratio > -rng.standard_exponential():
            state.x[THETA] = proposal


@jit_entry_point
def _run_sweeps(
    target: Target, state: State, rng: np.random.Generator, thinning: int, out: Floats
) -> None:
    x, player_count = state.x, len(target.alpha)
    for sweep in range(thinning * len(out)):
        _draw_latents(target, state, rng)
        _split_positive_powers(target, state, rng)
        if len(target.cluster):
            level = int(rng.random() * len(target.cluster))
            _rescale_clusters(target, state, target.cluster[level], target.row_cluster[level], rng)
        _draw_strengths(target, state, rng)
        if target.has_multiplier:
            power, slope = _compute_factor_statistics(state, HOME)
            shape, rate = MULTIPLIER_PRIOR
            x[MULTIPLIER] = rng.standard_gamma(shape + power) / (rate + slope)
        if target.drawn_count:
            _update_theta(target.drawn_count, state, rng)
        total = shape = 0.0
        for i in range(player_count):
            total += x[i]
            shape += target.alpha[i]
        # The likelihood is scale-invariant, so the total strength is drawn from its prior.
        scale = max(rng.standard_gamma(shape), _MIN_SCALE) / total
        draw = out[sweep // thinning]
        draw[MULTIPLIER], draw[THETA] = x[MULTIPLIER], x[THETA]
        for i in range(player_count):
            draw[i] = x[i] / total
            x[i] *= scale


def _build_target(terms: Terms, alpha: Floats) -> Target:
    matrix, power, column_power, _ = terms.scale_free
    denominator, frequency = matrix[power < 0], -power[power < 0]
    cluster, row_cluster = find_cluster_partitions(denominator, frequency)
    return Target(
        denominator=Rows.compress_matrix(denominator),
        frequency=frequency,
        non_unit_rows=np.flatnonzero(frequency != 1),
        numerator=Rows.from_matrix(matrix[power > 0]),
        numerator_power=power[power > 0],
        column_power=column_power,
        alpha=alpha,
        drawn_count=terms.drawn_count,
        has_multiplier="multiplier" in terms.factors,
        cluster=cluster,
        row_cluster=row_cluster,
    )


type _Chain = tuple[State, np.random.Generator]


class GibbsKernel(Kernel[_Chain]):
    """Runs several sweeps per retained draw when sweeps are cheap."""

    def __init__(self, terms: Terms, alpha: Floats) -> None:
        self._terms, self._target = terms, (target := _build_target(terms, alpha))
        size = len(target.frequency) + len(target.numerator_power) + len(alpha)
        min_thinning = 2 if len(target.cluster) else 1  # a sweep rescales only one partition
        self._thinning = min(max(_THINNING_BUDGET // size, min_thinning), _MAX_THINNING)

    def initialize_state(self, rng: np.random.Generator, progress: Progress) -> _Chain:
        size = self._terms.player_count
        strength, excess = rng.exponential(size=size), rng.exponential()
        x = np.append(strength, [1, 1 + excess if self._terms.drawn_count else 1])
        q, rate, wins, within_rate = np.empty((4, BLOCK_SIZE * size))
        latent = np.empty(len(self._target.frequency))
        return State(x, q, rate, wins, latent, within_rate, np.empty((size, 2))), rng

    def allocate_draws(self, count: int, is_tuning: bool) -> Draws:
        return {"x": np.empty((count, self._terms.player_count + FACTOR_COUNT))}

    def advance_state(self, state: _Chain, out: Draws, is_tuning: bool) -> None:
        _run_sweeps(self._target, *state, 1 if is_tuning else self._thinning, out["x"])

    def finalize_draws(self, states: Sequence[_Chain], draws: Draws, run: Run) -> Draws:
        return self._terms.split_parameters(draws["x"])
