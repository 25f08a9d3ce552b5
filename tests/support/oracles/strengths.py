"""Reference probabilities of single matches and rankings."""

import itertools
import math

import numpy as np
from scipy import stats


def compute_match_probability(p, winner, loser, drawn=False, home=None, multiplier=1, theta=1):
    a, b = (
        sum(p[n] for n in np.ravel(side)) * (multiplier if side == home else 1)
        for side in (winner, loser)
    )
    win_probability, loss_probability = a / (a + theta * b), b / (b + theta * a)
    return 1 - win_probability - loss_probability if drawn else win_probability


def compute_ranking_probability(p, order):
    """Sum the Plackett-Luce probability over the permutations of each tie."""
    total = 0.0
    for parts in itertools.product(*(itertools.permutations(np.ravel(rank)) for rank in order)):
        strict = [p[name] for part in parts for name in part]
        total += math.prod(strength / sum(strict[k:]) for k, strength in enumerate(strict))
    return total


def create_log_density(likelihood):
    """`likelihood` takes the strengths by name, the multiplier and theta."""

    def compute_log_density(model, draw):
        multiplier, theta = draw.get("multiplier", 1), draw.get("draw_factor", 1)
        total = stats.dirichlet.logpdf(
            draw["strength"], np.resize(model.priors["concentration"], len(model.players))
        )
        total += stats.gamma.logpdf(multiplier, 2) if "multiplier" in draw else 0
        total += stats.expon.logpdf(theta, 1)
        return total + math.log(
            likelihood(dict(zip(model.players, draw["strength"], strict=True)), multiplier, theta)
        )

    return compute_log_density
