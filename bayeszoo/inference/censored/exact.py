"""The exact posterior of a small table: a mixture with one Dirichlet for each completion."""

import math

import numpy as np
from numpy.random import Generator

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.inference.censored.bounds import CellBounds, enumerate_completions
from bayeszoo.inference.conjugate import dirichlet
from bayeszoo.inference.mcmc.kernel import Draws
from bayeszoo.inference.numerics.jit import jit_entry_point


@jit_entry_point
def _add_hidden_cells(category: Ints, hidden: Ints, counts: Ints, log_weights: Floats) -> None:
    """Add each completion to its category counts, and its 1 / count! to its weight."""
    for index in range(len(hidden)):
        for cell, count in enumerate(hidden[index]):
            counts[index, category[cell]] += count
            log_weights[index] -= math.lgamma(count + 1.0)


@jit_entry_point
def _draw_p(alpha: Floats, counts: Ints, indices: Ints, rng: Generator, p: Floats) -> None:
    for draw in range(len(p)):
        dirichlet.draw_dirichlet(alpha, counts[indices[draw]], rng, p[draw])


class DirichletMixture:
    """`log_evidence` omits the factorials of the totals and of the visible cells."""

    def __init__(self, bounds: CellBounds, alpha: Floats) -> None:
        self.alpha, self.hidden = alpha, enumerate_completions(bounds)
        self.counts = np.tile(bounds.visible_counts, (len(self.hidden), 1))
        log_weights = np.zeros(len(self.hidden))
        _add_hidden_cells(bounds.category, self.hidden, self.counts, log_weights)
        log_weights += dirichlet.compute_log_marginal_likelihood(alpha, self.counts)
        weights = np.exp(log_weights - log_weights.max())
        self.probability = weights / weights.sum()
        self.log_evidence = float(log_weights.max() + math.log(weights.sum()))

    def draw_posterior(self, count: int, rng: Generator) -> Draws:
        frequencies = rng.multinomial(count, self.probability)
        indices = rng.permutation(np.repeat(np.arange(len(frequencies)), frequencies))
        _draw_p(self.alpha, self.counts, indices, rng, p := np.empty((count, len(self.alpha))))
        return {"p": p, "hidden": self.hidden.take(indices, axis=0)}

    def compute_p_moments(self) -> tuple[Floats, Floats]:
        means, variances = dirichlet.compute_posterior_moments(self.alpha, self.counts)
        mean = self.probability @ means
        return mean, self.probability @ (variances + (means - mean) ** 2)

    def compute_hidden_moments(self) -> tuple[Floats, Floats]:
        offsets = self.hidden - self.hidden[0]  # a determined cell then has no rounding error
        mean = self.probability @ offsets
        return self.hidden[0] + mean, self.probability @ (offsets - mean) ** 2
