"""The exact posterior of each chooser's ranked list.

A hit is a rank that holds a followed candidate. A list's likelihood depends only on which ranks are
hits, so every result is a table by follow count, and candidates are exchangeable given whether they
are followed.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeszoo.core.arrays import Bools, Floats, Ints
from bayeszoo.core.progress import Progress
from bayeszoo.inference.mcmc.kernel import Draws, Kernel
from bayeszoo.inference.mcmc.run import Run
from bayeszoo.inference.numerics.jit import jit_entry_point
from bayeszoo.inference.numerics.vector_math import select_weighted_index


def _multiply_log(count: Ints, log: float) -> Floats:
    """Return count * log where count is positive, and zero elsewhere even if log is -inf."""
    return np.multiply(count, np.where(count > 0, log, 0.0))


def compute_log_binomials(n: Ints | int, k: Ints) -> Floats:
    """Return log C(n, k), or -inf where k is outside 0 to n. This avoids importing SciPy."""
    log_factorials = np.array([math.lgamma(i + 1) for i in range(np.max(n) + 1)])
    logs = log_factorials[n] - log_factorials[k.clip(0, n)] - log_factorials[(n - k).clip(0, n)]
    return np.where((k >= 0) & (k <= n), logs, -np.inf)


class FollowLikelihood:
    """The likelihood of one chooser's follows.

    Attributes
    ----------
    probabilities : ndarray
        The probability of following each rank and, last, an unlisted candidate.
    log_pmf : ndarray
        Their logs by (whether followed, rank).
    log_unlisted : ndarray
        The log likelihood of the unlisted candidates' follows, by (follow count, hit count).
    log_unlisted_count : ndarray
        The same, summed over which unlisted candidates are followed.
    """

    def __init__(self, probabilities: Floats, candidate_count: int) -> None:
        self.rank_count = min(len(probabilities) - 1, candidate_count)
        self.probabilities = np.append(probabilities[: self.rank_count], probabilities[-1])
        with np.errstate(divide="ignore"):
            self.log_pmf = np.array([np.log1p(-self.probabilities), np.log(self.probabilities)])
        n, (log_failure, log_success) = candidate_count - self.rank_count, self.log_pmf[:, -1]
        k = np.arange(candidate_count + 1)[:, None] - np.arange(self.rank_count + 1)
        logs = _multiply_log(k, log_success) + _multiply_log(n - k, log_failure)
        log_binomials = compute_log_binomials(n, k)
        self.log_unlisted = np.where(np.isfinite(log_binomials), logs, -np.inf)
        self.log_unlisted_count = logs + log_binomials

    def compute_log_hit_pmf(self, ranks: Sequence[int]) -> Floats:
        """Return the log probability of 0 to `rank_count` hits among `ranks`."""
        logs = np.append(0.0, np.full(self.rank_count, -np.inf))
        for rank in ranks:
            log_miss, log_hit = self.log_pmf[:, rank]
            logs = np.logaddexp(logs + log_miss, np.append(-np.inf, logs[:-1]) + log_hit)
        return logs

    def maximize_hit_likelihood(self, ranks: Sequence[int]) -> tuple[Ints, Floats]:
        """Return `ranks` by decreasing probability, and the maximum log likelihood by hit count."""
        order = np.array(sorted(ranks, key=lambda rank: -self.probabilities[rank]), np.int64)
        log_miss, log_hit = self.log_pmf[:, order]
        return order, np.append(0, log_hit.cumsum()) + np.append(log_miss[::-1].cumsum()[::-1], 0)

    def combine_terms(self, rank: int, log_unlisted: Floats, log_other_ranks: Floats) -> Floats:
        """Sum the terms by (whether `rank` is a hit, row of `log_unlisted`, other ranks' hits)."""
        shifted = np.array([log_unlisted[:, :-1], log_unlisted[:, 1:]])
        return shifted + log_other_ranks + self.log_pmf[:, rank, None, None]

    def compute_log_joint(self, rank: int, follow_counts: Ints | slice) -> Floats:
        """Return the log probability by (whether `rank` is a hit, entry of `follow_counts`)."""
        log_hit_pmf = self.compute_log_hit_pmf([r for r in range(self.rank_count) if r != rank])
        terms = self.combine_terms(rank, self.log_unlisted_count[follow_counts], log_hit_pmf[:-1])
        return np.logaddexp.reduce(terms, axis=2)


@jit_entry_point
def _fill_lists(
    hit_count_pmf: Floats,
    hit_probability: Floats,
    orders: Ints,
    follow_counts: Ints,
    rng: np.random.Generator,
    lists: Ints,
) -> None:
    """Run a partial Fisher-Yates shuffle of the followed prefix and the suffix of each order."""
    for chooser in range(len(orders)):
        order = orders[chooser]
        for draw in range(len(lists)):
            remaining_hits = select_weighted_index(hit_count_pmf[chooser], rng.random())
            next_followed, next_unfollowed = 0, follow_counts[chooser]
            for rank in range(lists.shape[2]):
                if rng.random() < hit_probability[rank, remaining_hits]:
                    first, end = next_followed, follow_counts[chooser]
                    next_followed, remaining_hits = first + 1, remaining_hits - 1
                else:
                    first, end, next_unfollowed = next_unfollowed, len(order), next_unfollowed + 1
                selected = first + int(rng.random() * (end - first))
                order[first], order[selected] = order[selected], order[first]
                lists[draw, chooser, rank] = order[first]


class ListPosterior:
    """The posterior of one group's lists, given `follows` by (chooser, candidate)."""

    def __init__(self, follows: Bools, probabilities: Floats) -> None:
        self.follows, self.candidate_count = np.ascontiguousarray(follows), follows.shape[1]
        self.follow_counts = np.count_nonzero(follows, axis=1)
        self.likelihood = likelihood = FollowLikelihood(probabilities, self.candidate_count)
        self.rank_count, self._ranks = likelihood.rank_count, range(likelihood.rank_count)
        self._log_joint = likelihood.log_unlisted_count[self.follow_counts]  # by (chooser, hits)
        self._log_joint += likelihood.compute_log_hit_pmf(self._ranks)
        self._log_count_pmf = np.logaddexp.reduce(self._log_joint, axis=1)
        self.is_impossible: Bools = self._log_count_pmf == -np.inf

    @property
    def log_prior(self) -> float:
        return -math.log(math.perm(self.candidate_count, self.rank_count))

    @cached_property
    def log_evidence(self) -> Floats:
        """The log marginal likelihood of each chooser's row."""
        return self._log_count_pmf - compute_log_binomials(self.candidate_count, self.follow_counts)

    @cached_property
    def rank_probabilities(self) -> Floats:
        """The probability that a candidate holds a rank, by (whether followed, chooser, rank)."""
        logs = [self.likelihood.compute_log_joint(rank, self.follow_counts) for rank in self._ranks]
        class_sizes = np.maximum([self.candidate_count - self.follow_counts, self.follow_counts], 1)
        return np.moveaxis(np.exp(logs - self._log_count_pmf) / class_sizes, 0, 2)

    def expand_to_candidates(self, values: Floats, choosers: slice | Ints = slice(None)) -> Floats:
        """Convert `values` by (whether followed, chooser) to an array by (chooser, candidate)."""
        unfollowed, followed = values[:, choosers, None]
        return np.where(self.follows[choosers], followed, unfollowed)

    def compute_rank_pmf(self, rank: int, choosers: slice | Ints = slice(None)) -> Floats:
        return self.expand_to_candidates(self.rank_probabilities[..., rank], choosers)

    def compute_pmf(self, choosers: slice | Ints = slice(None)) -> Floats:
        """Return probabilities by (chooser, rank, candidate)."""
        return np.stack([self.compute_rank_pmf(rank, choosers) for rank in self._ranks], axis=1)

    def compute_log_posterior(self, chooser: int, lists: Ints) -> Floats:
        is_hit = self.follows[chooser][lists]
        listed = np.where(is_hit, *self.likelihood.log_pmf[::-1, :-1]).sum(axis=1)
        unlisted = self.likelihood.log_unlisted[self.follow_counts[chooser], is_hit.sum(axis=1)]
        return listed + unlisted + self.log_prior - self.log_evidence[chooser]

    def find_mode(self) -> Ints:
        """Return each chooser's most probable list. Ties go to the lowest candidate indices."""
        order, logs = self.likelihood.maximize_hit_likelihood(self._ranks)
        hit_counts = (self.likelihood.log_unlisted[self.follow_counts] + logs).argmax(axis=1)
        lists = np.empty((len(hit_counts), len(order)), np.int64)
        for favorites, row, count in zip(lists, self.follows, hit_counts, strict=True):
            favorites[np.sort(order[:count])] = np.flatnonzero(row)[:count]
            favorites[np.sort(order[count:])] = np.flatnonzero(~row)[: len(order) - count]
        return lists

    @cached_property
    def _sampling_tables(self) -> tuple[Floats, Floats]:
        """Each chooser's hit count pmf, and the hit probability by (rank, remaining hits)."""
        suffixes = [self._ranks[start:] for start in range(self.rank_count + 1)]
        logs = np.array([self.likelihood.compute_log_hit_pmf(suffix) for suffix in suffixes])
        log_hit = self.likelihood.log_pmf[1, :-1, None] + np.insert(logs[1:, :-1], 0, -np.inf, 1)
        hit_probability = np.exp(log_hit - np.where(np.isfinite(logs[:-1]), logs[:-1], 0))
        return np.exp(self._log_joint - self._log_count_pmf[:, None]), hit_probability

    def draw_lists(self, count: int, rng: np.random.Generator) -> Ints:
        """Return candidate indices by (draw, chooser, rank)."""
        orders = np.argsort(~self.follows, axis=1, kind="stable").astype(np.int16, order="C")
        lists = np.empty((count, len(orders), self.rank_count), np.int16)
        _fill_lists(*self._sampling_tables, orders, self.follow_counts, rng, lists)
        return lists


@dataclass(frozen=True)
class ExactListKernel(Kernel[None]):
    """Independent draws have no state to advance, so `finalize_draws` makes them all at once."""

    posteriors: Mapping[str, ListPosterior]

    def initialize_state(self, rng: np.random.Generator, progress: Progress) -> None: ...

    def allocate_draws(self, count: int, is_tuning: bool) -> Draws:
        return {}

    def advance_state(self, state: None, out: Draws, is_tuning: bool) -> None: ...

    def finalize_draws(self, states: object, draws: Draws, run: Run) -> Draws:
        return {name: p.draw_lists(run.total_draws, run.rng) for name, p in self.posteriors.items()}
