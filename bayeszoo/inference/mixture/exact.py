"""The exact posterior of a few points, by enumerating their partitions."""

import math

import numpy as np
from scipy import special

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.conjugate import normal_inverse_wishart as niw
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.inference.mixture.parameters import (
    ParameterDraws,
    Parameters,
    Prior,
    draw_parameters,
    store_draw,
)
from bayeszoo.inference.numerics.jit import jit_entry_point

type Moments = tuple[Floats, Floats]  # mean and variance

_LOG_EPSILON = -36  # of float64; smaller probabilities and abscissas are negligible


def compute_log_partition_count(size: int, component_count: int) -> float:
    """Return the log number of partitions of `size` points into at most that many blocks."""
    # Burnside's lemma: a permutation that fixes m labels fixes m ** size allocations.
    m = np.arange(1, component_count + 1)
    derangement_fraction = np.cumsum((-1.0) ** (m - 1) / special.factorial(m - 1))
    fraction = derangement_fraction[::-1] / special.factorial(m)
    return float(special.logsumexp(size * np.log(m), b=fraction))


def _enumerate_partitions(size: int, component_count: int) -> Ints:
    """Return the allocations whose blocks are numbered in order of their first point."""
    z = np.zeros((1, size), np.int8)
    for point in range(1, size if component_count > 1 else 0):
        parent, block = np.nonzero(np.arange(component_count) <= z.max(axis=1, keepdims=True) + 1)
        z = z[parent]
        z[:, point] = block
    return z


def _compute_log_joint(prior: Prior, batch: niw.Statistics) -> Floats:
    """Return log p(x, z) for one labeling of each partition."""
    alpha = prior.concentration
    total = (special.gammaln(alpha + batch.counts) - special.gammaln(alpha)).sum(axis=1)
    total += math.lgamma(alpha.sum()) - math.lgamma(alpha.sum() + batch.counts[0].sum())
    return total + niw.compute_log_marginal_likelihood(prior.normal, batch)


def _integrate_sorted_dirichlet(alpha: Floats) -> tuple[Floats, Floats]:
    """Return the first two raw moments of the order statistics of Dirichlet(alpha).

    Normalized gamma variables are independent of their sum, so it suffices to integrate the
    survival functions of the sorted gammas, by the trapezoidal rule in log t.
    """
    step = 0.1 / math.sqrt(1 + alpha.max())  # about a tenth of the least sd of a log gamma
    t = np.exp(np.arange(_LOG_EPSILON, math.log(2 * alpha.max() + 60), step))
    pmf = np.zeros((len(alpha) + 1, len(t)))  # of the number of gammas that exceed t
    pmf[0] = 1
    for exceedance in special.gammaincc(alpha[:, None], t):
        pmf = pmf * (1 - exceedance) + np.roll(pmf, 1, axis=0) * exceedance
    survival, total = np.cumsum(pmf[:0:-1], axis=0), alpha.sum()
    return survival @ t * step / total, survival @ t**2 * 2 * step / (total * (total + 1))


@jit_entry_point
def _fill_draws(
    prior: Prior,
    batch: niw.Statistics,
    indices: Ints,
    rng: np.random.Generator,
    params: Parameters,
    draws: ParameterDraws,
) -> None:
    for row, index in enumerate(indices):
        stats = niw.Statistics(batch.counts[index], batch.mean[index], batch.scatter[index])
        draw_parameters(prior, stats, False, rng, params)
        store_draw(params, draws, row)


class ExactPartitions:
    """Every partition `z` of the points `x`, with its posterior `probability`."""

    def __init__(self, prior: Prior, x: Floats) -> None:
        component_count = len(prior.concentration)
        z = _enumerate_partitions(len(x), component_count)
        if prior.normal.kappa[0] == 0:  # the flat prior forbids empty components
            z = z[z.max(axis=1) == component_count - 1]
        self.prior, self.z, self._batch = prior, z, niw.compute_statistics(x, z, component_count)
        self._log_joint = _compute_log_joint(prior, self._batch)

        empty_count = (self._batch.counts == 0).sum(axis=1)
        log_labeling_count = math.lgamma(component_count + 1) - special.gammaln(empty_count + 1)
        self.log_evidence = float(special.logsumexp(self._log_joint + log_labeling_count))
        self.probability = special.softmax(self._log_joint + log_labeling_count)

    def draw_posterior(self, count: int, rng: np.random.Generator, keep_z: bool) -> Draws:
        indices = rng.choice(len(self.z), count, p=self.probability)
        draws = ParameterDraws.create_empty(self.prior, count)
        params = Parameters.create_empty(*self.prior.shape)
        _fill_draws(self.prior, self._batch, indices, rng, params, draws)
        return draws._asdict() | ({"z": self.z[indices]} if keep_z else {})

    def compute_co_clustering(self, indices: Ints) -> Floats:
        z = self.z[:, indices]
        return np.minimum([self.probability @ (z == column[:, None]) for column in z.T], 1.0)

    def compute_sorted_weight_moments(self) -> Moments:
        if len(self.prior.concentration) == 1:
            return np.ones(1), np.zeros(1)
        counts, inverse = np.unique(np.sort(self._batch.counts), axis=0, return_inverse=True)
        moments = list(map(_integrate_sorted_dirichlet, self.prior.concentration + counts))
        first, second = np.tensordot(np.bincount(inverse, self.probability), moments, 1)
        return first, np.maximum(second - first**2, 0)

    def compute_assigned_mu_moments(self, indices: Ints) -> Moments:
        """Return the moments of `mu[z[indices]]`."""
        moments = niw.compute_mu_moments(self.prior.normal, self._batch)
        mean, variance = (np.take_along_axis(m, self.z[:, indices, None], 1) for m in moments)
        total_mean = np.tensordot(self.probability, mean, 1)
        return total_mean, np.tensordot(self.probability, variance + (mean - total_mean) ** 2, 1)

    def compute_density_moment(self, point: Floats, power: int) -> float:
        """Return E[f(point) ** power], the predictive density of `power` new points at `point`."""
        is_probable = self.probability > math.exp(_LOG_EPSILON)

        def sum_densities(batch: niw.Statistics, remaining: int) -> Floats:
            if not remaining:
                return np.exp(_compute_log_joint(self.prior, batch) - self._log_joint[is_probable])
            extensions = (niw.add_point(batch, k, point) for k in range(self.prior.shape[0]))
            return np.sum([sum_densities(extended, remaining - 1) for extended in extensions], 0)

        batch = niw.Statistics(*(array[is_probable] for array in self._batch))
        return self.probability[is_probable] @ sum_densities(batch, power)
