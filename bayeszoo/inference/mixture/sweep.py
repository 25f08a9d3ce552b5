"""The compiled Gibbs sweep."""

from typing import NamedTuple, Self

import numpy as np

from bayeszoo.core.arrays import Ints
from bayeszoo.inference.conjugate.normal_inverse_wishart import Statistics, compute_statistics
from bayeszoo.inference.mixture.parameters import (
    ParameterDraws,
    Parameters,
    Prior,
    copy_array,
    draw_parameters,
    store_draw,
)
from bayeszoo.inference.mixture.points import Points, draw_allocations, finalize_statistics
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function
from bayeszoo.inference.numerics.vector_math import draw_key


class SweepState(NamedTuple):
    """All that a sweep reads and writes."""

    prior: Prior
    points: Points
    params: Parameters
    z: Ints
    proposal: Ints
    stats: Statistics  # of z
    sums: Statistics  # of the latest pass over the points, about params.mu

    @classmethod
    def create_empty(cls, prior: Prior, points: Points) -> Self:
        z, proposal = np.empty((2, points.size), np.int8)
        stats, sums = (
            Statistics.create_empty(*prior.shape),
            Statistics.create_empty(*prior.shape),
        )
        params = Parameters.create_empty(*prior.shape)
        return cls(prior, points.with_new_workspace(), params, z, proposal, stats, sums)

    def set_allocations(self, z: Ints) -> None:
        self.z[:] = z
        stats = compute_statistics(self.points.to_array(), z, len(self.params.weights))
        for target, source in zip(self.stats, stats, strict=True):
            target[:] = source


@jit_function
def update_allocations(state: SweepState, rng: np.random.Generator) -> None:
    """Under the flat prior this is a Metropolis step, which rejects an empty component."""
    is_flat, is_known = state.prior.normal.kappa[0] == 0, state.prior.normal.covariance_count == 0
    z = state.proposal if is_flat else state.z
    draw_allocations(state.points, state.params, is_known, draw_key(rng), z, state.sums)
    if is_flat:
        for count in state.sums.counts:
            if count == 0:
                return
        copy_array(state.proposal, state.z)
    finalize_statistics(state.sums, state.params.mu, state.stats)


@jit_function
def run_sweeps(state: SweepState, rng: np.random.Generator, count: int) -> None:
    for _ in range(count):
        draw_parameters(state.prior, state.stats, False, rng, state.params)
        update_allocations(state, rng)


@jit_entry_point
def fill_draws(
    state: SweepState, rng: np.random.Generator, thinning: int, draws: ParameterDraws, z: Ints
) -> None:
    """Fill `draws`, and `z` unless it is empty."""
    for row in range(len(draws.weights)):
        run_sweeps(state, rng, thinning)
        store_draw(state.params, draws, row)
        if len(z):
            copy_array(state.z, z[row])
