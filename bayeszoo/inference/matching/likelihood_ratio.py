"""The likelihood-ratio test that one candidate is every chooser's first choice.

A chooser's ratio depends only on whether they follow the candidate, and on their follow count. Its
distribution is the same at every null parameter, so the statistic is a sum of independent copies of
one discrete variable, and its null distribution is a convolution.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayeszoo.core.arrays import Floats
from bayeszoo.inference.matching.ranked_lists import ListPosterior, compute_log_binomials

MAX_TERMS = 4_000_000  # of the exact convolution, which is 32 MB per array
_LATTICE_SIZE = 2**22
_TOLERANCE = 1e-10  # statistics that differ by less are equal up to rounding
_CUTOFFS = 1e-300, 1e-24  # probabilities of omitted terms: near underflow, then negligible
_UNDERFLOW_MASS = 1e-280  # exceeds the mass that the first cutoff can omit
_LATTICE_FAILURE_PROBABILITY = 1e-8  # far above the rounding error of the FFT
_BATCH_VALUE_COUNT = 2_000_000


class NullDistribution(NamedTuple):
    """Approximates the statistic to within `max_error`, except with `failure_probability`."""

    values: Floats  # in increasing order
    pmf: Floats
    max_error: float = 0
    failure_probability: float = 0

    def compute_tail_bounds(self, observed: Floats) -> Floats:
        """Return a lower and an upper bound on P(statistic >= observed) along the first axis."""
        survival = np.append(self.pmf[::-1].cumsum()[::-1], 0)
        threshold = observed * (1 - _TOLERANCE) - _TOLERANCE
        low = survival[self.values.searchsorted(threshold + self.max_error)]
        high = survival[self.values.searchsorted(threshold - self.max_error)]
        low -= self.failure_probability if self.max_error else 0
        high[np.isfinite(observed)] += self.failure_probability
        return np.where(threshold <= 0, 1.0, np.clip([low, high], 0, 1))


def _convolve_counts(values: Floats, pmf: Floats, n: int, cutoff: float) -> NullDistribution | None:
    """Enumerate the multinomial counts of `values` in `n` rows. Return None past `MAX_TERMS`."""
    tail = pmf[::-1].cumsum()[::-1]
    remaining, total, log_mass, omitted = np.array([n]), np.zeros(1), np.zeros(1), 0.0
    for value, success, failure in zip(values, pmf / tail, tail[1:] / tail[:-1], strict=False):
        trials, inverse = np.unique(remaining, return_inverse=True)
        trials, counts = trials[:, None], np.arange(n + 1)
        binomial = compute_log_binomials(trials, counts)
        binomial += counts * math.log(success) + (trials - counts) * math.log(failure)
        counts = counts[binomial.max(axis=0) > math.log(cutoff)]
        if len(remaining) * len(counts) > MAX_TERMS:
            return None
        omitted += cutoff * len(remaining) * (n + 1)
        joint = log_mass[:, None] + binomial[:, counts][inverse]
        parent, column = np.nonzero(joint > math.log(cutoff))
        remaining, log_mass = remaining[parent] - counts[column], joint[parent, column]
        total = total[parent] + value * counts[column]
    order = np.argsort(total := total + remaining * values[-1])
    omitted = omitted if omitted > _UNDERFLOW_MASS else 0
    return NullDistribution(total[order], np.exp(log_mass[order]), 0, omitted)


def _convolve_on_lattice(values: Floats, pmf: Floats, n: int) -> NullDistribution:
    """Round `values`, convolve by FFT, and bound the summed errors by Hoeffding's inequality."""
    step = values.max() / ((_LATTICE_SIZE - 1) // n)
    nodes = np.rint(values / step).astype(int)
    errors, delta = values - nodes * step, _LATTICE_FAILURE_PROBABILITY
    spectrum = np.fft.rfft(np.bincount(nodes, pmf), _LATTICE_SIZE) ** n
    max_error = np.ptp(errors) * min(n, math.sqrt(n * math.log(4 / delta) / 2)) + 1e-12
    lattice = step * np.arange(_LATTICE_SIZE) + n * (pmf @ errors)
    return NullDistribution(lattice, np.fft.irfft(spectrum), float(max_error), delta)


class LikelihoodRatioTests:
    """The test of every candidate, from one group's follows.

    Attributes
    ----------
    log_ratio : ndarray
        One chooser's term, by (whether the candidate is followed, follow count).
    statistics : ndarray
        The sum for each candidate. It is infinite if a row is impossible under the null hypothesis.
    """

    def __init__(self, posterior: ListPosterior) -> None:
        self._likelihood = likelihood = posterior.likelihood
        self._chooser_count, self._candidate_count = posterior.follows.shape
        _, log_other_ranks = likelihood.maximize_hit_likelihood(range(1, likelihood.rank_count))
        null = likelihood.combine_terms(0, likelihood.log_unlisted, log_other_ranks).max(axis=2)
        unconstrained = null.max(axis=0)  # the first choice is either followed or not
        self.log_ratio = np.where(np.isfinite(unconstrained), unconstrained, 0) - null
        self.log_ratio[self.log_ratio < _TOLERANCE] = 0.0
        terms = posterior.expand_to_candidates(self.log_ratio[:, posterior.follow_counts])
        self.statistics: Floats = terms.sum(axis=0)

    @cached_property
    def null_distribution(self) -> NullDistribution:
        pmf = np.exp(self._likelihood.compute_log_joint(0, slice(None)))
        values, pmf = self.log_ratio[pmf > 0], pmf[pmf > 0]
        order = values.argsort()
        starts = np.flatnonzero(np.diff(values[order], prepend=-1) > _TOLERANCE)
        values, pmf = values[order][starts], np.add.reduceat(pmf[order], starts)
        # The most probable value goes last, where the other counts determine its count.
        values, pmf = values[pmf.argsort()], np.sort(pmf) / pmf.sum()
        for cutoff in _CUTOFFS:
            if distribution := _convolve_counts(values, pmf, self._chooser_count, cutoff):
                return distribution
        return _convolve_on_lattice(values, pmf, self._chooser_count)

    def simulate_p_values(self, count: int, rng: np.random.Generator) -> Floats:
        """Estimate every candidate's p-value from `count` data sets drawn under the null."""
        p, rank_count = self._likelihood.probabilities, self._likelihood.rank_count
        batch_size = max(_BATCH_VALUE_COUNT // (self._chooser_count * (rank_count + 2)), 1)
        simulated = np.empty(count)
        for batch in np.split(simulated, range(batch_size, count, batch_size)):
            shape = len(batch), self._chooser_count
            hits = rng.random((rank_count, *shape)) < p[:-1, None, None]
            unlisted = rng.binomial(self._candidate_count - rank_count, p[-1], shape)
            batch[:] = self.log_ratio[hits[0].astype(int), hits.sum(axis=0) + unlisted].sum(axis=1)
        empirical = NullDistribution(np.sort(simulated), np.full(count, 1 / count))
        return empirical.compute_tail_bounds(self.statistics)[0]
