"""The Metropolis-within-Gibbs sampler as a textbook derives it, in plain NumPy."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bayeszoo.core.arrays import Array, Floats
from bayeszoo.inference.censored.bounds import CellBounds
from bayeszoo.inference.censored.rows import draw_initial_cells


def generate_draws(
    bounds: CellBounds, alpha: Floats, rng: np.random.Generator
) -> Iterator[dict[str, Array]]:
    """Draw p given the completed table, then propose to move one count in each pair of cells."""
    hidden = draw_initial_cells(bounds, rng)
    pairs = [pair for cells, _, _ in bounds.list_free_rows() for pair in pairwise(cells)]
    while True:
        counts = bounds.visible_counts + np.bincount(bounds.category, hidden, len(alpha))
        p = np.maximum(rng.dirichlet(alpha + counts), 1e-300)  # keeps log(p) finite
        for i, j in pairs:
            current, total = int(hidden[i]), int(hidden[i] + hidden[j])
            low = max(bounds.lower[i], total - bounds.upper[j])
            high = min(bounds.upper[i], total - bounds.lower[j])
            if low == high:
                continue
            # The step is +1 or -1 with equal probability, but always inward from a bound.
            step = 1 if current == low else -1 if current == high else 1 - 2 * (rng.random() < 0.5)
            proposal = current + step
            forward, backward = (1.0 if x in (low, high) else 0.5 for x in (current, proposal))

            # Given their total, cell i is binomial. The Hastings factor is backward / forward.
            log_odds = math.log(p[bounds.category[i]]) - math.log(p[bounds.category[j]])
            current_logp, proposal_logp = (
                x * log_odds - math.lgamma(x + 1) - math.lgamma(total - x + 1)
                for x in (current, proposal)
            )
            if -rng.exponential() < proposal_logp - current_logp + math.log(backward / forward):
                hidden[i], hidden[j] = proposal, total - proposal
        yield {"p": p, "hidden": hidden}
