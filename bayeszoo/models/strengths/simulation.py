"""Simulation of matches, from given strengths or from the prior."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats, Seed
from bayeszoo.core.errors import InputError
from bayeszoo.core.limits import check_memory_limit
from bayeszoo.core.random import create_rng
from bayeszoo.core.validation import validate_integer, validate_positive, validate_prior_weight
from bayeszoo.inference.strengths.layout import MULTIPLIER_PRIOR, compute_column_values
from bayeszoo.inference.strengths.terms import Terms
from bayeszoo.models.arguments import validate_numbers
from bayeszoo.models.base import Simulation
from bayeszoo.models.strengths.players import MAX_PLAYERS


def simulate_matches(
    matches: int,
    players: int | None = None,
    *,
    strength: Any = None,
    concentration: float = 1,
    random_seed: Seed = None,
) -> Simulation:
    """Simulate matches between uniformly random pairs of players.

    Parameters
    ----------
    matches : int
        The number of matches.
    players : int, optional
        The number of players, required without `strength`.
    strength : array_like, optional
        The players' strengths. By default they are drawn from the prior.
    concentration : float, default 1
        The concentration of that Dirichlet prior.
    random_seed : int or numpy.random.Generator, optional
        The seed.

    Returns
    -------
    Simulation
        `data` is a DataFrame of `winner` and `loser`, and `truth` holds `strength`.
    """
    rng = create_rng(random_seed)
    matches = validate_integer("matches", matches, 1)
    check_memory_limit(6 * matches, "The matches", "Reduce matches.")
    concentration = validate_prior_weight("concentration", concentration)
    if strength is None:
        players = validate_integer("players", players, 2, MAX_PLAYERS)
        strength = rng.dirichlet([concentration] * players)
    else:
        strength = validate_numbers("strength", strength, validate_positive).ravel()
    if players is not None and validate_integer("players", players, 2) != len(strength):
        raise InputError(f"strength needs players={players:,} values, got {len(strength):,}.")
    size = validate_integer("players", len(strength), 2)
    first = rng.integers(size, size=matches)
    second = (first + rng.integers(1, size, size=matches)) % size
    won = rng.random(matches) * (strength[first] + strength[second]) < strength[first]
    results = {"winner": np.where(won, first, second), "loser": np.where(won, second, first)}
    return Simulation(pd.DataFrame(results), {"strength": strength / strength.sum()})


def resample_winners(
    terms: Terms, alpha: Floats, rng: np.random.Generator
) -> tuple[Terms, dict[str, Any]]:
    """Draw parameters from the prior, and new winners for the same pairings."""
    rows = terms.rows
    is_single_row = len(terms.power) == len(terms.events.frequency) and (terms.power == -1).all()
    is_unweighted = not rows.is_nested.any() and (rows.weight == 1).all()
    if not (is_single_row and is_unweighted and terms.is_ordered) or "draw_factor" in terms.factors:
        raise InputError(
            "from_prior supports only unweighted choices and one-on-one matches with no draws."
        )
    strength = rng.dirichlet(alpha)
    shape, rate = MULTIPLIER_PRIOR
    multiplier = rng.gamma(shape, 1 / rate, 1)
    weights = compute_column_values(strength, multiplier[0])[rows.column]
    row = np.repeat(terms.event, np.diff(rows.start.astype(int)))
    winners = np.lexsort((rng.exponential(size=len(row)) / weights, row))[rows.start[:-1]]
    truth = {"strength": strength[None], "multiplier": multiplier}
    return replace(terms, winner=rows.column[winners].astype(np.int32)), truth
