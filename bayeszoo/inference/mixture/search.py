"""A stochastic search for the main mode, by restarts and by relocating or splitting components."""

from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.core.progress import Progress
from bayeszoo.inference.mixture.parameters import Parameters, Prior, copy_array, draw_parameters
from bayeszoo.inference.mixture.points import BLOCK_SIZE, score_points
from bayeszoo.inference.mixture.sweep import SweepState, run_sweeps, update_allocations
from bayeszoo.inference.numerics.jit import jit_entry_point, jit_function, jit_inline
from bayeszoo.inference.numerics.vector_math import find_maximum, select_weighted_index

_RESTART_COUNT, _SPHERICAL_SWEEPS, _TRIAL_SWEEPS = 4, 3, 10
_HALF_NORMAL_MEAN, _HALF_NORMAL_SD = 0.8, 0.6  # sqrt(2 / pi) and sqrt(1 - 2 / pi)


class _Search(NamedTuple):
    trial_count: int
    best: Parameters
    best_log_likelihood: Floats  # of length 1, so that it is mutable
    scores: Floats  # workspace, by point
    no_membership: Floats  # compiled code cannot allocate an empty array


def count_trials(prior: Prior) -> int:
    """Allow 3 relocations and 6 splits per extra component, and 4 splits along each feature."""
    component_count, d = prior.shape
    return _RESTART_COUNT + 9 * (component_count - 1) + 6 * d if component_count > 1 else 1


def find_main_mode(state: SweepState, rng: np.random.Generator, progress: Progress) -> None:
    """Move `state` to the trial with the highest likelihood."""
    best, scores = Parameters.create_empty(*state.prior.shape), np.empty(state.points.size)
    if state.prior.normal.kappa[0] == 0:  # the flat prior may reject the first allocations
        state.set_allocations(np.arange(len(scores)) % len(best.weights))
    search = _Search(count_trials(state.prior), best, np.full(1, -np.inf), scores, np.empty((0, 0)))
    for batch in progress.iter_batches(search.trial_count):
        _run_trials(state, rng, search, batch.start, batch.stop)


@jit_function
def _copy_parameters(source: Parameters, target: Parameters) -> None:
    copy_array(source.weights, target.weights)
    copy_array(source.mu, target.mu)
    copy_array(source.factor, target.factor)


@jit_function
def _relocate_component(
    state: SweepState, rng: np.random.Generator, search: _Search, k: int
) -> None:
    """Move component k to a point of low density under the others, as k-means++ does."""
    params, scores = state.params, search.scores
    params.weights[k] = 0.0
    score_points(state.points, params, False, scores, search.no_membership)
    log_max, total = find_maximum(scores), 0.0
    for p in range(len(scores)):
        scores[p] = (log_max - scores[p]) ** 2 + 1e-9  # positive even if all the points coincide
        total += scores[p]
    block, p = divmod(select_weighted_index(scores, rng.random() * total), BLOCK_SIZE)
    copy_array(state.points.blocks[block, :, p], params.mu[k])
    params.weights[k] = 1 / len(params.weights)


@jit_inline
def _split_component(params: Parameters, k: int, target: int, axis: int, is_known: bool) -> None:
    """Bisect component k along the residual of feature `axis`, and move one half to `target`."""
    weights, mu, factor = params
    weights[target] = weights[k] = weights[k] / 2
    copy_array(factor[k], factor[target])
    for i in range(mu.shape[1]):
        shift = _HALF_NORMAL_MEAN * factor[k, i, axis]
        mu[target, i], mu[k, i] = mu[k, i] + shift, mu[k, i] - shift
        if not is_known:
            factor[target, i, axis] = factor[k, i, axis] = _HALF_NORMAL_SD * factor[k, i, axis]


@jit_entry_point
def _run_trials(
    state: SweepState, rng: np.random.Generator, search: _Search, start: int, stop: int
) -> None:
    params, weights = state.params, state.params.weights
    (component_count, d), is_known = params.mu.shape, state.prior.normal.covariance_count == 0
    for trial in range(start, stop):
        _copy_parameters(search.best, params)
        moved, min_priority = 0, np.inf  # a random component, probably of low weight
        for k in range(component_count):
            priority = weights[k] * rng.random()
            if priority < min_priority:
                moved, min_priority = k, priority
        # Spherical components find separated clusters, and splits find merged ones.
        is_restart = trial < _RESTART_COUNT
        if is_spherical := is_restart or trial % 3 == 0:
            for k in range(component_count):
                weights[k] = 0.0 if is_restart else 1 / component_count
                for i in range(d):
                    for j in range(i + 1):
                        params.factor[k, i, j] = i == j
            for k in range(component_count):
                if is_restart or k == moved:
                    _relocate_component(state, rng, search, k)
            for _ in range(_SPHERICAL_SWEEPS):
                update_allocations(state, rng)
                draw_parameters(state.prior, state.stats, is_spherical, rng, params)
        else:
            remaining_weight, weights[moved] = 1 - weights[moved], 0.0
            source = select_weighted_index(weights, remaining_weight * rng.random())
            _split_component(params, source, moved, trial // 3 % d, is_known)
        update_allocations(state, rng)
        run_sweeps(state, rng, _TRIAL_SWEEPS)
        score_points(state.points, params, is_known, search.scores, search.no_membership)
        log_likelihood = 0.0
        for log_density in search.scores:
            log_likelihood += log_density
        if log_likelihood > search.best_log_likelihood[0]:
            search.best_log_likelihood[0] = log_likelihood
            _copy_parameters(params, search.best)
    if stop == search.trial_count:  # once only, so that the draws do not depend on the batching
        _copy_parameters(search.best, params)
        update_allocations(state, rng)
